//! Finds what a closure captures: the variables around it, field by field as rustc does.

use crate::facts::{Fact, Function};
use crate::syntax::{Binding, Closure, Condition, Expr, Mutability, Pattern, Slot, Statement};

/// What a closure does with a variable or with one of its fields.
#[derive(Clone, Copy, Default)]
pub(super) struct Uses {
    /// Whether it takes the whole by value.
    pub consumes: bool,
    /// Whether it may change some part.
    pub mutates: bool,
    /// Whether it may give the whole a new value.
    pub assigns: bool,
}

const BORROWS: Uses = Uses { consumes: false, mutates: false, assigns: false };
const CONSUMES: Uses = Uses { consumes: true, ..BORROWS };
const MUTATES: Uses = Uses { mutates: true, ..BORROWS };
const ASSIGNS: Uses = Uses { assigns: true, ..MUTATES };

/// The paths that `closure` uses, of which none starts with another.
pub(super) fn captures(
    closure: &'static Closure,
    function: &Function,
) -> Vec<(&'static Expr, Uses)> {
    let (first_slot, is_whole) = (closure.first_slot, closure.is_move);
    let mut search = Search { facts: &function.facts, first_slot, is_whole, found: Vec::new() };
    search.visit(&closure.body, CONSUMES);
    search.found
}

/// Whether two expressions are the same variable, or the same field of one.
pub(super) fn is_same_path(a: &Expr, b: &Expr) -> bool {
    match (a, b) {
        (Expr::Local(a), Expr::Local(b)) => a == b,
        (Expr::Field(a, first), Expr::Field(b, second)) => first == second && is_same_path(a, b),
        (Expr::Deref(a, _), Expr::Deref(b, _)) => is_same_path(a, b),
        _ => false,
    }
}

/// `path` and the shorter paths in it, down to its variable if it starts with one.
pub(super) fn prefixes(path: &Expr) -> impl Iterator<Item = &Expr> {
    std::iter::successors(Some(path), |path| match **path {
        Expr::Field(base, _) | Expr::Deref(base, _) => Some(base),
        _ => None,
    })
}

struct Search<'f> {
    facts: &'f [Fact],
    first_slot: Slot,
    /// Whether this is inside a `move` closure, which copies whole variables.
    is_whole: bool,
    found: Vec<(&'static Expr, Uses)>,
}

impl Search<'_> {
    fn visit(&mut self, expr: &'static Expr, uses: Uses) {
        let in_part = Uses { mutates: uses.mutates, ..BORROWS };
        match *expr {
            Expr::Local(_) | Expr::Field(..) | Expr::Deref(..) => match prefixes(expr).last() {
                Some(root @ &Expr::Local(slot)) if slot < self.first_slot => match self.is_whole {
                    true if !std::ptr::eq(root, expr) => {
                        self.note(root, Uses { consumes: true, ..in_part })
                    }
                    true => self.note(root, Uses { consumes: true, ..uses }),
                    false => self.note(expr, uses),
                },
                Some(Expr::Local(_)) | None => {}
                Some(base) => self.visit(base, in_part),
            },
            Expr::Constant(..) | Expr::Discard | Expr::Continue(_) => {}
            // On the left of an assignment, these take its value apart.
            Expr::Tuple(parts) | Expr::Array(parts) => {
                let uses = if uses.assigns { ASSIGNS } else { CONSUMES };
                parts.iter().for_each(|part| self.visit(part, uses));
            }
            Expr::Struct(_, _, fields, base) => {
                let uses = if uses.assigns { ASSIGNS } else { CONSUMES };
                fields.iter().for_each(|(_, field)| self.visit(field, uses));
                self.values(base);
            }
            Expr::Range(range) => self.values(range.start.iter().chain(&range.end)),
            Expr::Index(base, index, ..) => {
                self.visit(base, in_part);
                self.values([index]);
            }
            Expr::Borrow(place, Mutability::Shared) => self.visit(place, BORROWS),
            Expr::Borrow(place, Mutability::Mutable) => self.visit(place, ASSIGNS),
            Expr::Repeat(inner, _) | Expr::Cast(inner, _) | Expr::Unary(_, inner, _) => {
                self.values([inner])
            }
            Expr::Try(inner, ..) | Expr::Labelled(inner) => self.values([inner]),
            Expr::Binary(_, a, b, ..)
            | Expr::And(a, b)
            | Expr::Or(a, b)
            | Expr::For(_, a, b, ..) => {
                self.values([a, b]);
            }
            Expr::Assign(place, value, _) | Expr::Update(_, place, value, ..) => {
                self.visit(place, ASSIGNS);
                self.values([value]);
            }
            Expr::Call(ref call) => self.values(call.arguments),
            Expr::MethodCall(ref call) => {
                let uses = match self.facts.get(call.target) {
                    Some(Fact::Link(link)) if link.receiver.is_none() => CONSUMES,
                    Some(Fact::Link(link)) if link.receiver == Some(Mutability::Shared) => BORROWS,
                    _ => MUTATES,
                };
                self.visit(&call.arguments[0], uses);
                self.values(&call.arguments[1..]);
            }
            Expr::Apply(callee, arguments, _) => {
                self.visit(callee, MUTATES);
                self.values(arguments);
            }
            Expr::Closure(inner) => {
                let outer = self.is_whole;
                self.is_whole |= inner.is_move;
                self.values([&inner.body]);
                self.is_whole = outer;
            }
            Expr::Block(statements, tail) => {
                statements.iter().for_each(|statement| self.statement(statement));
                self.values(tail);
            }
            Expr::If(conditions, then, otherwise) => {
                self.conditions(conditions);
                self.values([then].into_iter().chain(otherwise));
            }
            Expr::While(conditions, body) => {
                self.conditions(conditions);
                self.values([body]);
            }
            Expr::Match(scrutinee, arms) => {
                for arm in arms {
                    self.matched(&arm.pattern, scrutinee);
                    self.conditions(arm.guard);
                    self.values([&arm.body]);
                }
            }
            Expr::Break(_, value) | Expr::Return(value) => self.values(value),
            Expr::Panic(_, shown, _) | Expr::Print(_, shown, _) => {
                shown.iter().for_each(|value| self.visit(value, BORROWS));
            }
        }
    }

    fn values(&mut self, exprs: impl IntoIterator<Item = &'static Expr>) {
        exprs.into_iter().for_each(|expr| self.visit(expr, CONSUMES));
    }

    fn statement(&mut self, statement: &'static Statement) {
        match statement {
            Statement::Let(pattern, value, otherwise) => {
                value.iter().for_each(|value| self.matched(pattern, value));
                self.values(otherwise);
            }
            Statement::Expr(expr) => self.values([expr]),
        }
    }

    fn conditions(&mut self, conditions: &'static [Condition]) {
        conditions.iter().for_each(|condition| match condition {
            Condition::Holds(test) => self.values([test]),
            Condition::Matches(pattern, value) => self.matched(pattern, value),
        });
    }

    fn matched(&mut self, pattern: &Pattern, value: &'static Expr) {
        let is_lent = |it: &(Slot, &str, Binding)| it.2 == Binding::Reference(Mutability::Mutable);
        let is_place =
            matches!(value, Expr::Local(_) | Expr::Field(..) | Expr::Deref(..) | Expr::Index(..));
        let is_lent = is_place && super::pattern::variables(pattern).iter().any(is_lent);
        self.visit(value, if is_lent { ASSIGNS } else { CONSUMES });
    }

    fn note(&mut self, path: &'static Expr, mut uses: Uses) {
        let starts_with = |long: &Expr, short| prefixes(long).any(|it| is_same_path(it, short));
        if let Some((known, earlier)) = self.found.iter_mut().find(|it| starts_with(path, it.0)) {
            let is_whole = is_same_path(known, path);
            earlier.mutates |= uses.mutates;
            earlier.consumes |= is_whole && uses.consumes;
            earlier.assigns |= is_whole && uses.assigns;
            return;
        }
        self.found.retain(|&(known, earlier)| {
            uses.mutates |= starts_with(known, path) && earlier.mutates;
            !starts_with(known, path)
        });
        self.found.push((path, uses));
    }
}
