//! Questions about what an expression contains.

use super::tokens::is_update;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Ident};

/// Calls `visit` with `expr` and every expression inside it.
fn each(expr: &mut Expr, visit: impl FnMut(&mut Expr)) {
    struct Walk<F>(F);
    impl<F: FnMut(&mut Expr)> VisitMut for Walk<F> {
        fn visit_expr_mut(&mut self, expr: &mut Expr) {
            self.0(expr);
            visit_mut::visit_expr_mut(self, expr);
        }
    }
    Walk(visit).visit_expr_mut(expr);
}

fn name(expr: &Expr) -> Option<&Ident> {
    if let Expr::Path(path) = expr { path.path.get_ident() } else { None }
}

pub fn binds_or_indexes(test: &mut Expr) -> bool {
    let mut found = false;
    each(test, |expr| found |= matches!(expr, Expr::Let(_) | Expr::Index(_)));
    found
}

/// The variables that `value` assigns to or borrows mutably.
pub fn assigned_by(value: &mut Expr) -> Vec<Ident> {
    let mut names = Vec::new();
    each(value, |expr| {
        let place = match expr {
            Expr::Assign(assign) => &assign.left,
            Expr::Reference(borrow) if borrow.mutability.is_some() => &borrow.expr,
            Expr::Binary(binary) if is_update(&binary.op) => &binary.left,
            _ => return,
        };
        names.extend(name(place).cloned());
    });
    names
}

/// Whether an index in `place` mentions `variable`.
pub fn is_index_of(variable: &Ident, place: &mut Expr) -> bool {
    let mut found = false;
    each(place, |expr| {
        if let Expr::Index(index) = expr {
            each(&mut index.index, |part| found |= name(part) == Some(variable));
        }
    });
    found
}
