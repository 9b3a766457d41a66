//! Routines: code that is built once and called from several places.
//!
//! A routine uses no value from outside it but constants, inputs and ids. It may use any memory, so
//! a reference passes as its index into a memory that the routine knows. It may fault, print and
//! call earlier routines. It has no barrier and no collective: a function with one is inlined.
//!
//! A call costs about as much as a few dozen operations, its arguments and results are opaque to
//! proofs, and a kernel with calls is never coarsened. So routines are for functions that are both
//! large once inlined and called from several places; then their callers should be routines too.

use super::Builder;
use super::scope::{Kind, Variable};
use crate::{Label, Scalar, Statement, Value};

/// A routine that can be called.
#[derive(Clone, Debug)]
pub struct Routine {
    label: Label,
    parameters: Vec<Variable>,
    results: Vec<Variable>,
}

impl Builder {
    /// Opens a routine and gives its parameters. Any bodies may be open, other routines too, and
    /// the place must be reachable.
    pub fn begin_routine(&mut self, parameters: &[Scalar]) -> Vec<Value> {
        assert!(self.reachable, "a routine is begun where no item gets");
        let parameters: Vec<_> =
            parameters.iter().map(|&ty| self.variable("argument", ty)).collect();
        let outer = std::mem::take(&mut self.numbered);
        self.open(Kind::Routine(outer, parameters.clone()));
        parameters.into_iter().map(|parameter| self.read(parameter)).collect()
    }

    /// Closes a routine, which gives `results` if its end is reachable.
    pub fn end_routine(&mut self, results: &[Value]) -> Routine {
        let give = |&result: &Value| {
            let variable = self.variable("result", self.ty(result));
            self.write(variable, result);
            variable
        };
        let (results, label) = (results.iter().map(give).collect(), self.label());
        let scope = self.close(false);
        let Kind::Routine(outer, parameters) = scope.kind else { panic!("no routine is open") };
        self.numbered = outer;
        // The bodies that are still open join the root later, so it precedes all its calls.
        self.scopes[0].statements.push(Statement::Routine(label, scope.statements));
        Routine { label, parameters, results }
    }

    /// Calls `routine` and gives its results.
    pub fn call(&mut self, routine: &Routine, arguments: &[Value]) -> Vec<Value> {
        assert_eq!(arguments.len(), routine.parameters.len());
        for (&parameter, &argument) in routine.parameters.iter().zip(arguments) {
            self.write(parameter, argument);
        }
        self.push(Statement::Call(routine.label));
        routine.results.iter().map(|&result| self.read(result)).collect()
    }
}

impl Routine {
    pub(crate) fn label(&self) -> Label {
        self.label
    }
}
