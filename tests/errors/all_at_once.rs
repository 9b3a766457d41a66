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
        let words = vec![0; i];
        dbg!(words);
        self.data[i] = unsafe { self.factor.to_int_unchecked::<u8>() }.into();
    }
}

fn main() {}
