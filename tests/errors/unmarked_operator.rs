use kernite::prelude::*;

#[repr(C)]
#[derive(Clone, Copy, PartialEq, Element)]
struct Metres(f32);

impl std::ops::Neg for Metres {
    type Output = Self;

    fn neg(self) -> Self {
        Self(-self.0)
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
        self.data[i] = (-Metres(self.factor)).0;
    }
}

fn main() {}
