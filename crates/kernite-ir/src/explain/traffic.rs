//! Counts the bytes that a launch has to move to and from its fields.
//!
//! A scalar counts once for being read and once for being written, however many items do so: the
//! rest can come from a cache. The count is of the values that the indices can take.

use super::frequency::frequencies;
use crate::analysis::{Reach, reaches};
use crate::{Atomic, Expr, Launch, Program, Space, Statement};
use std::collections::BTreeMap;

/// How much the accesses that depend on data may add, for the count to stand.
const TOLERANCE: f64 = 1.05;

/// The bytes of all passes of `launch`, unless they depend on data. `variant` is tailored to it.
pub fn traffic(variant: &Program, launch: &Launch) -> Option<u64> {
    let reaches = reaches(variant, &Launch { passes: 1, ..launch.clone() });
    let items: f64 = launch.size.iter().map(|&size| size as f64).product();
    // For each field and direction: the accesses that are sure to happen, and all that may.
    let mut footprints = BTreeMap::<_, [Footprint; 2]>::new();
    for (statement, frequency) in frequencies(variant) {
        let Some((at, ty)) = variant.access(statement) else { continue };
        let (Space::Field(field), Some(reach)) =
            (&variant[at.memory].space, reaches.get(&std::ptr::from_ref(statement)))
        else {
            continue;
        };
        let bytes = (launch.lens[*field] * variant.fields[*field].element.size()) as f64;
        let Reach { low, high, distinct } = *reach;
        let size = ty.size() as f64;
        let own = Footprint {
            start: (low * size).max(0.0),
            end: ((high + 1.0) * size).min(bytes),
            bytes: distinct.unwrap_or(f64::INFINITY).min(items * frequency.most) * size,
        };
        for &writes in directions(variant, statement) {
            let [sure, all] = footprints.entry((*field, writes)).or_default();
            all.add(own);
            if frequency.is_sure && distinct.is_some() {
                sure.add(own);
            }
        }
    }
    let [least, most] =
        [0, 1].map(|side| footprints.values().map(|it| it[side].bytes()).sum::<f64>());
    (least > 0.0 && most <= least * TOLERANCE).then_some((least * launch.passes as f64) as u64)
}

/// Whether an access writes, for each way in which it moves data.
fn directions(program: &Program, access: &Statement) -> &'static [bool] {
    match *access {
        Statement::Let(value) => match program[value].expr {
            Expr::Atomic(op, ..) if op != Atomic::Load => &[false, true],
            _ => &[false],
        },
        _ => &[true],
    }
}

/// Some accesses to one field: where they lie, and their bytes if none overlap.
#[derive(Clone, Copy)]
struct Footprint {
    start: f64,
    end: f64,
    bytes: f64,
}

impl Default for Footprint {
    fn default() -> Self {
        Self { start: f64::INFINITY, end: 0.0, bytes: 0.0 }
    }
}

impl Footprint {
    fn add(&mut self, other: Self) {
        self.start = self.start.min(other.start);
        self.end = self.end.max(other.end);
        self.bytes += other.bytes;
    }

    fn bytes(self) -> f64 {
        self.bytes.min(self.end - self.start).max(0.0)
    }
}
