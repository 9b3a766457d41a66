use kernite::prelude::*;

#[derive(KernelArgs)]
struct Scale<'a> {
    factor: f32,
    data: &'a mut [f32],
}

#[kernel]
impl Kernel for Scale<'_> {
    fn run(&mut self, item: WorkItem) {
        let i = item.global_id(0);
        let mut seen = Vec::new();
        seen.push(self.data[i]);
        self.data[i] = vec![1.0][0];
    }
}

fn main() {}
