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
        self.data[i] = self.data.iter().sum();
        for k in (0..i).chain(0..i) {
            self.data[k] = 0.0;
        }
    }
}

fn main() {}
