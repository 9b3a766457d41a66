use kernite::prelude::*;

struct Point {
    x: f32,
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
        let point = Point { x: self.factor };
        self.data[i] = point.x;
    }
}

fn main() {}
