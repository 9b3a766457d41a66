use kernite::prelude::*;

#[derive(KernelArgs)]
pub struct Search {
    pub name: String,
}

fn main() {}
