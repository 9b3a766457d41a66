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
        let seen: Vec<f32> = Vec::new();
        let _ = i.to_string();
        self.data[i] = *Box::new(1.0) + seen.len() as f32;
    }
}

fn main() {}
