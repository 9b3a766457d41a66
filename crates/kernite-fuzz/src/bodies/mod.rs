//! Random bodies in Rust, which the build script writes. The body as written says what each should
//! give. One that uses its group cannot run as written, so the interpreter stands in for it.

mod library;

pub use generated::BODIES;

use crate::case::{Call, Case, Outcome, cause};
use crate::shrink::Omitted;
use bytemuck::{cast_slice, pod_collect_to_vec as typed};
use kernite::{Executor, Kernel, NdRange, WorkItem};
use kernite_cpu::testing::check_races;
use kernite_ir::{Fault, Program, Scalar};
use library::{OWN, Subject, Uniform};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// The size of each call and of its groups, where it has any, and its uniform number.
const RANGES: [([usize; 3], [usize; 3], u64); 3] =
    [([144, 1, 1], [48, 1, 1], 77), ([10, 4, 1], [5, 2, 1], 2), ([4, 3, 2], [4, 1, 1], 5)];

/// The fields after a call, and each fault that it met.
type Ran = (Vec<Vec<u8>>, Vec<Fault>);

/// One generated kernel.
pub struct Body {
    pub seed: u64,
    /// Its text. A statement that can be omitted lies between `if keep(omitted, n) {` and `} // n`.
    source: &'static str,
    translate: fn() -> Program,
    run: fn(&Call, Way) -> Ran,
}

impl Body {
    /// The statements that are left to omit, and the text with only those.
    pub fn without(&self, omitted: &Omitted) -> (Vec<u64>, String) {
        let (mut parts, mut text, mut skipping) = (Vec::new(), String::new(), None);
        for line in self.source.lines() {
            let number =
                |before, after| line.strip_prefix(before)?.strip_suffix(after)?.parse::<u64>().ok();
            match (skipping, number("if keep(omitted, ", ") {"), number("} // ", "")) {
                (Some(part), _, end) => skipping = (end != Some(part)).then_some(part),
                (None, Some(part), _) if omitted.contains(&part) => skipping = Some(part),
                (None, Some(part), _) => parts.push(part),
                (None, None, None) => text += &format!("{line}\n"),
                (None, None, Some(_)) => {}
            }
        }
        (parts, text)
    }
}

#[derive(Clone, Copy)]
enum Way<'a> {
    /// Item by item, going on after a panic.
    AsWritten,
    On(&'a Executor, NdRange),
}

/// A body, without some of its statements.
pub struct Written {
    body: &'static Body,
    program: Program,
    calls: Vec<Call>,
}

impl Written {
    pub fn new(body: &'static Body, omitted: &Omitted) -> Self {
        let mask = omitted.iter().map(|part| 1 << part).sum();
        let calls =
            RANGES.map(|(size, group, number)| call(body.seed, size, group, [mask, number])).into();
        Self { body, program: (body.translate)(), calls }
    }

    /// What comes of `call` by the public way, in whichever variant the executor picks.
    pub fn execute(&self, executor: &Executor, call: &Call) -> Outcome {
        let range = NdRange::new(call.size);
        let range = if self.program.uses_groups { range.group(call.group) } else { range };
        let (fields, mut faults) = (self.body.run)(call, Way::On(executor, range));
        Outcome { fields, printed: Vec::new(), fault: faults.pop() }
    }
}

impl Case for Written {
    fn program(&self) -> &Program {
        &self.program
    }

    fn calls(&self) -> &[Call] {
        &self.calls
    }

    fn expected(&self, call: &Call) -> Outcome {
        if self.program.uses_groups {
            return check_races(&self.program, &call.launch(&self.program), &call.fields);
        }
        let (fields, mut faults) = (self.body.run)(call, Way::AsWritten);
        Outcome { fields, printed: Vec::new(), fault: faults.pop() }
    }

    fn allows(&self, call: &Call, fault: &Fault) -> bool {
        // An executor's error has the item and the cause in its text.
        let text = format!("{:?}: {}", fault.item, fault.cause);
        let is_it = |panic: &Fault| {
            text.contains(&format!("{:?}", panic.item)) && text.contains(&panic.cause)
        };
        self.program.uses_groups || (self.body.run)(call, Way::AsWritten).1.iter().any(is_it)
    }
}

fn call(seed: u64, size: [usize; 3], group: [usize; 3], uniform: [u64; 2]) -> Call {
    let (mut random, items) = (fastrand::Rng::with_seed(seed), size.iter().product::<usize>());
    let mut numbers = |ty: Scalar, len: usize| -> Vec<u8> {
        (0..len)
            .flat_map(|_| {
                crate::number::random(&mut random, ty).to_le_bytes().into_iter().take(ty.size())
            })
            .collect()
    };
    let (wide, narrow) = (Scalar::U64, Scalar::U32);
    let fields = vec![
        cast_slice(&uniform).into(),
        numbers(wide, 3 * items),
        numbers(narrow, items + 1),
        numbers(wide, OWN * items),
        numbers(narrow, 4),
        numbers(wide, items),
    ];
    Call { size, group, passes: 1, fields }
}

fn translate<const SEED: u64>() -> Program
where
    Subject<SEED>: Kernel,
{
    let twin = Subject::<SEED>::__twin().expect("the kernel is marked");
    twin.translate(&format!("body{SEED}")).unwrap_or_else(|error| panic!("{error}"))
}

fn run<const SEED: u64>(call: &Call, way: Way) -> Ran
where
    Subject<SEED>: Kernel,
{
    let (mut fields, uniform) = (call.fields.clone(), typed::<_, u64>(&call.fields[0]));
    let mut kernel = Subject::<SEED> {
        uniform: Uniform { omitted: uniform[0], number: uniform[1] as usize },
        seeds: typed(&fields[1]).into(),
        table: typed(&fields[2]).into(),
        own: typed(&fields[3]),
        counters: typed(&fields[4]),
        results: typed(&fields[5]),
    };
    let faults = match way {
        Way::AsWritten => panics(call.size, &mut |item| kernel.run(item)),
        Way::On(executor, range) => {
            Vec::from_iter(executor.execute(&mut kernel, range).err().map(fault))
        }
    };
    fields.splice(
        3..,
        [cast_slice(&kernel.own), cast_slice(&kernel.counters), cast_slice(&kernel.results)]
            .map(Vec::from),
    );
    (fields, faults)
}

fn panics(size: [usize; 3], run: &mut dyn FnMut(WorkItem)) -> Vec<Fault> {
    let panic = |index: usize| {
        let item = [index % size[0], index / size[0] % size[1], index / size[0] / size[1]];
        let payload =
            catch_unwind(AssertUnwindSafe(|| run(WorkItem::__new(item, size, [1; 3], 0)))).err()?;
        Some(Fault { item, cause: cause(payload), location: None })
    };
    (0..size.iter().product()).filter_map(panic).collect()
}

fn fault(error: kernite::Error) -> Fault {
    assert_eq!(error.kind(), kernite::ErrorKind::KernelFault, "{error}");
    Fault { item: [usize::MAX; 3], cause: error.to_string(), location: None }
}

#[allow(warnings, arithmetic_overflow, unconditional_panic, clippy::all)]
mod generated {
    use super::library::*;
    use super::{Body, run, translate};
    use kernite::Number;
    use kernite::prelude::*;

    include!(concat!(env!("OUT_DIR"), "/bodies.rs"));
}
