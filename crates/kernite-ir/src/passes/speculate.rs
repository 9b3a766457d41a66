//! Turns cheap branches without effects into `Select`s.

use crate::Program;
use crate::builder::scope::Speculation;
use crate::rewrite::Copier;

/// Only those that give `bool`s, so that `&&` and `||` stop being branches.
pub(crate) fn flatten_conditions(program: &Program) -> Program {
    speculate(program, Speculation::Conditions)
}

/// All of them.
pub(crate) fn flatten(program: &Program) -> Program {
    speculate(program, Speculation::Values)
}

fn speculate(program: &Program, speculation: Speculation) -> Program {
    let mut copy = Copier::new(program);
    copy.builder.speculate(speculation);
    copy.run(&mut ())
}
