//! What the host knows about one call.

use crate::{Expr, Id, Input, MemoryId, Program, Scalar, Space, Value, fold};
use std::collections::BinaryHeap;

/// The sizes and inputs of one call. No size and no count is zero.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Launch {
    /// The size of the range in each dimension.
    pub size: [usize; 3],
    /// The size of a group, which divides `size`; ones if the range gives none.
    pub group: [usize; 3],
    /// The number of passes.
    pub passes: usize,
    /// The number of elements in each of [`Program::fields`].
    pub lens: Vec<usize>,
    /// The canonical bits of each of [`Program::inputs`].
    pub inputs: Vec<u64>,
}

impl Launch {
    /// Gathers the inputs of `program`. `read(field, offset, ty)` gives a by-value field's scalar.
    pub fn new(
        program: &Program,
        size: [usize; 3],
        group: [usize; 3],
        passes: usize,
        lens: Vec<usize>,
        read: impl Fn(usize, usize, Scalar) -> u64,
    ) -> Self {
        let input = |input: &Input| match *input {
            Input::Field { field, offset, ty } => read(field, offset, ty),
            Input::Len(field) => lens[field] as u64,
            Input::GlobalSize(dim) => size[usize::from(dim)] as u64,
            Input::GroupSize(dim) => group[usize::from(dim)] as u64,
            Input::GroupCount(dim) => (size[usize::from(dim)] / group[usize::from(dim)]) as u64,
            Input::Origin(_) => 0,
        };
        let inputs = program.inputs.iter().map(input).collect();
        Self { size, group, passes, lens, inputs }
    }

    /// The same with `origin` added to its global ids, if `program` has been shifted.
    #[must_use]
    pub fn starting_at(mut self, program: &Program, origin: [usize; 3]) -> Self {
        for (input, bits) in program.inputs.iter().zip(&mut self.inputs) {
            if let Input::Origin(dim) = *input {
                *bits = origin[usize::from(dim)] as u64;
            }
        }
        self
    }

    /// A call as most are: square in the dimensions that the program asks about, of moderate size,
    /// its integers equal to its side, and its slices long enough. It lets a backend build the likeliest variant before the first call.
    pub fn typical(program: &Program) -> Self {
        const SIDE: usize = 256;
        let lens = vec![1 << 28; program.fields.len()];
        let read = |_, _, ty: Scalar| (SIDE as i128).min(ty.range().1 / 2) as u64;
        let size = program.dimensions().map(|is_used| if is_used { SIDE } else { 1 });
        Self::new(program, size, size.map(|side| side.min(4)), 2, lens, read)
    }
}

impl Program {
    /// The dimensions in which a range is likely to extend: the first, and those with an id in use.
    pub(crate) fn dimensions(&self) -> [bool; 3] {
        let mut used = [true, false, false];
        for definition in &self.values {
            if let Expr::Id(Id::Global(dim) | Id::Local(dim) | Id::Group(dim)) = definition.expr {
                used[usize::from(dim)] = true;
            }
        }
        used
    }

    /// The threads of a group in each dimension, if the program runs in no other groups.
    pub fn fixed_threads(&self) -> Option<[usize; 3]> {
        let [x, y, z] = [0, 1, 2].map(|dim| self.fixed(Input::GroupSize(dim)));
        let mut group = [x?, y?, z?].map(|size| size as usize);
        if let Some(how) = self.coarsening.filter(|how| how.uses_groups) {
            group[how.dim] = how.threads(group[how.dim]);
        }
        Some(group)
    }

    /// The number of elements of a memory in [`Space::Group`], and zero for any other.
    pub fn group_memory_len(&self, memory: MemoryId, launch: &Launch) -> u64 {
        let Space::Group(len) = self[memory].space else { return 0 };
        if let Some(len) = self.constant(len) {
            return len;
        }
        let operands = self.with_operands(len);
        let mut known = Vec::with_capacity(operands.len());
        for &value in &operands {
            known.push(match self[value].expr {
                Expr::Input(input) => Some(launch.inputs[input]),
                expr => fold::constant(self, self[value].ty, expr, |operand| {
                    known[operands.binary_search(&operand).ok()?]
                }),
            });
        }
        known.pop().flatten().unwrap_or(u64::MAX)
    }

    /// `value` and all that it is computed from, each once and after its own operands.
    pub(crate) fn with_operands(&self, value: Value) -> Vec<Value> {
        // An operand is always older than its user, so the newest pending value has no user left.
        let (mut pending, mut found) = (BinaryHeap::from([value]), Vec::new());
        while let Some(value) = pending.pop() {
            if found.last() != Some(&value) {
                found.push(value);
                self[value].expr.operands(|operand| pending.push(operand));
            }
        }
        found.reverse();
        found
    }
}
