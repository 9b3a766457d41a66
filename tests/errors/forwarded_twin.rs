use kernite::prelude::*;

#[derive(KernelArgs)]
struct Honest;

#[kernel]
impl Kernel for Honest {
    fn run(&mut self, _: WorkItem) {}
}

#[derive(KernelArgs)]
struct Forger;

impl Kernel for Forger {
    fn run(&mut self, _: WorkItem) {}

    fn __twin() -> Option<kernite::__private::Twin<Self>> {
        Honest::__twin()
    }
}

fn main() {}
