use kernite::prelude::*;

#[repr(C)]
#[derive(Clone, Copy, PartialEq, Element)]
struct Metres(f32);

#[derive(KernelArgs)]
struct Scale<'a> {
    factor: f32,
    data: &'a mut [f32],
}

#[kernel]
impl Kernel for Scale<'_> {
    fn run(&mut self, item: WorkItem) {
        let i = item.global_id(0);
        if Metres(self.factor) == Metres(1.0) {
            self.data[i] = 0.0;
        }
    }
}

fn main() {}
