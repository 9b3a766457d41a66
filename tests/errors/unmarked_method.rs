use kernite::prelude::*;

#[repr(C)]
#[derive(Clone, Copy, PartialEq, Element)]
struct Metres(f32);

impl Metres {
    fn feet(self) -> f32 {
        self.0 / 0.3048
    }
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
        self.data[i] = Metres(self.factor).feet();
    }
}

fn main() {}
