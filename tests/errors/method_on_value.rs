use kernite::prelude::*;

#[derive(KernelArgs)]
struct Shuffle {
    order: [u32; 4],
}

#[kernel]
impl Kernel for Shuffle {
    fn run(&mut self, item: WorkItem) {
        self.order.swap(0, item.global_id(0));
    }
}

fn main() {}
