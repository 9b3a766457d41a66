use kernite::prelude::*;

#[derive(KernelArgs)]
struct Forger;

impl Kernel for Forger {
    fn run(&mut self, _: WorkItem) {}

    fn __twin() -> Option<kernite::__private::Twin<Self>> {
        Some(kernite::__private::Twin::new(|| panic!(), kernite::__private::Math::Strict))
    }
}

fn main() {}
