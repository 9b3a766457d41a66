use kernite::prelude::*;

#[derive(KernelArgs)]
pub struct Idle;

impl Kernel for Idle {
    #[kernel]
    fn run(&mut self, _: WorkItem) {}
}

fn main() {}
