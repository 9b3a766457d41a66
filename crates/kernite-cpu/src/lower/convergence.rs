//! Proves that a group's items meet at every barrier, so that nothing need check that they do.

use kernite_ir::{Expr, Id, Program, Space, Statement, Uniformity, Usage};

/// Whether each barrier is reached by all items of a group or by none, until one of them faults.
pub(super) fn barriers_converge(program: &Program, usage: &Usage) -> bool {
    let uniformity = Uniformity::of(program, |expr| match expr {
        Expr::Id(id) => matches!(id, Id::Global(_) | Id::Local(_)),
        // Gangs that race may read different values at one address.
        Expr::Load(at) => match program[at.memory].space {
            Space::Field(field) => usage.fields[field].written,
            Space::Constant(_) => false,
            Space::Private | Space::Group(_) => true,
        },
        _ => false,
    });
    let mut faultless = program.clone();
    drop_checks(&mut faultless.body);
    uniformity.barriers_converge(&faultless)
}

/// A gang that faults stops its whole group at once, so no other is left waiting for it.
fn drop_checks(body: &mut Vec<Statement>) {
    body.retain(|s| !matches!(s, Statement::If(_, body) if Statement::always_faults(body)));
    for statement in body {
        if let Statement::If(_, body)
        | Statement::Block { body, .. }
        | Statement::Loop { body, .. } = statement
        {
            drop_checks(body);
        }
    }
}
