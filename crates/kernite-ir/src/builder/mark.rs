//! Takes back what was built, so that the translator can try a loop again.

use super::Builder;
use super::scope::Kind;

/// A point in the body that is open.
#[derive(Debug)]
pub struct Mark {
    statements: usize,
    shadowed: usize,
    /// For each open scope, the number of jumps that leave it.
    jumps: Vec<usize>,
    reachable: bool,
}

impl Builder {
    /// The current point, which must be inside some block.
    pub fn mark(&mut self) -> Mark {
        assert!(self.scopes.len() > 1, "routines join the root, and must stay");
        let jumps = self.scopes.iter().map(|scope| match &scope.kind {
            Kind::Block(_, jumps, _) => jumps.len(),
            _ => 0,
        });
        let (jumps, reachable, scope) = (jumps.collect(), self.reachable, self.scope());
        Mark {
            statements: scope.statements.len(),
            shadowed: scope.shadowed.len(),
            jumps,
            reachable,
        }
    }

    /// Drops the statements since `mark`, which is in the same body. Memories and routines stay.
    pub fn rewind(&mut self, mark: &Mark) {
        assert_eq!(self.scopes.len(), mark.jumps.len(), "a body is still open");
        for (scope, &len) in self.scopes.iter_mut().zip(&mark.jumps) {
            if let Kind::Block(_, jumps, _) = &mut scope.kind {
                jumps.truncate(len);
            }
        }
        self.scope().statements.truncate(mark.statements);
        for (key, before) in self.scope().shadowed.split_off(mark.shadowed).into_iter().rev() {
            match before {
                Some(value) => self.numbered.insert(key, value),
                None => self.numbered.remove(&key),
            };
        }
        self.reachable = mark.reachable;
    }
}
