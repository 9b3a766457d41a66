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
        if i < 8 {
            let tile = item.local::<f32, 8>();
            self.data[i] = tile[i];
        }
    }
}

fn main() {}
