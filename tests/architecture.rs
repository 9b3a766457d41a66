//! The stages that the manual shows are the ones that the pipeline makes.

use kernite::prelude::*;
use kernite_ir::{Goal, Options, Pipeline, Program, Variants};

const PAGE: &str = include_str!("../docs/architecture.md");

#[derive(KernelArgs)]
struct Mark<'a> {
    keys: &'a [u32],
    seen: &'a mut [u32],
}

#[kernel]
impl Kernel for Mark<'_> {
    fn run(&mut self, item: WorkItem) {
        let mut key = self.keys[item.global_id(0)];
        if key & 1 == 1 {
            key -= 1;
        }
        self.seen[key as usize] = 1;
    }
}

/// The statements of a program, after its tables.
fn statements(program: &Program) -> String {
    program.to_string().split_once("\n\n").unwrap().1.into()
}

#[test]
fn the_page_shows_each_stage_of_one_kernel() {
    let optimised = Mark::__twin().unwrap().translate("Mark").unwrap();
    let variant = Variants::<()>::new(optimised.clone().into(), Goal::Threads).typical_program();
    let cpu = Pipeline::default().for_cpu(&variant, true);
    let gpu = Pipeline::default().for_gpu(&variant, Options::default()).remove(0);
    let stages = [&optimised, &variant, &cpu, &gpu].map(statements);
    for text in stages.iter().chain([&kernite::opencl_source::<Mark>().unwrap()]) {
        assert!(PAGE.contains(&format!("\n{text}```")), "the page lacks:\n{text}");
    }

    // The translator does not show its own output, so the page's must optimise to the same.
    let shown = PAGE.split("```text\n").find(|block| block.starts_with("kernel")).unwrap();
    let translated: Program = shown.split("```").next().unwrap().parse().unwrap();
    assert_eq!(statements(&kernite_ir::optimise(&translated)), stages[0]);
}
