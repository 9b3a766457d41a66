use kernite::prelude::*;

fn halve(x: f32) -> f32 {
    x / 2.0
}

#[derive(KernelArgs)]
struct Scale<'a> {
    factor: f32,
    data: &'a mut [f32],
}

#[kernel]
impl Kernel for Scale<'_> {
    fn run(&mut self, item: WorkItem) {
        let i = item.global_id(0);
        self.data[i] = halve(self.factor);
    }
}

fn main() {}
