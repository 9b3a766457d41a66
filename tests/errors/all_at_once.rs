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
        let letter = 'a';
        dbg!(letter);
        self.data[i] = self.factor;
        #[cfg(test)]
        println!();
    }
}

fn main() {}
