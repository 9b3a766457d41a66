//! Runs a program that is on its way to a GPU in the interpreter.

use crate::case::{Call, Outcome};
use kernite_cpu::testing::check_races;
use kernite_ir::report::{PRINT_WORDS, decode_fault, decode_prints, fault_words};
use kernite_ir::{Coarsening, Extra, Input, Launch, Options, Program};

/// The groups into which a range that gives none is padded.
const PADDED_GROUP: [usize; 3] = [8, 2, 1];
/// The items of each thread of a serial form.
const SERIAL_FACTOR: usize = 3;

/// The threads that a GPU starts for a call.
pub struct Grid {
    pub size: [usize; 3],
    pub group: [usize; 3],
    pub is_padded: bool,
}

impl Grid {
    /// Nothing if the coarsening does not fit the call. `own` is the only group that the form takes.
    pub fn of(
        coarsening: Option<Coarsening>,
        own: Option<[usize; 3]>,
        may_pad: bool,
        call: &Call,
    ) -> Option<Self> {
        let Call { mut size, mut group, passes, .. } = *call;
        if let Some(mut how) = coarsening {
            how.fits(&Launch { size, group, passes, lens: Vec::new(), inputs: Vec::new() })
                .then_some(())?;
            how.factor = if how.is_serial { SERIAL_FACTOR } else { how.factor };
            size[how.dim] = how.threads(size[how.dim]);
            group[how.dim] = group[how.dim].div_ceil(how.factor);
        }
        if !may_pad {
            return Some(Self { size, group, is_padded: false });
        }
        let group = own.unwrap_or(PADDED_GROUP);
        let padded = std::array::from_fn(|dim| size[dim].next_multiple_of(group[dim]));
        Some(Self { size: padded, group, is_padded: padded != size })
    }
}

/// `options` for a device that may flush, divide loosely or be too small for the group of `call`.
/// Variants take turns at those.
pub fn with_shortcomings(mut options: Options, variant: &Program, call: &Call) -> Options {
    let (turn, items) = (variant.values.len() % 5, call.group.iter().product::<usize>());
    options.flaws.flushes |= turn < 2;
    options.flaws.is_loose |= turn == 1 || turn == 2;
    let is_folded = variant.uses_groups && items > 1 && turn % 2 == 1;
    options.fold = is_folded.then(|| Coarsening::folding(call.group, items / 2)).flatten();
    options
}

/// The bytes that the host supplies as `extra`.
pub fn supply(extra: Extra, form: &Program, launch: &Launch, grid: &Grid) -> Vec<u8> {
    match extra {
        Extra::Padded => u32::from(grid.is_padded).to_le_bytes().into(),
        Extra::Launch => 7_u32.to_le_bytes().into(),
        Extra::Factor => (SERIAL_FACTOR as u32).to_le_bytes().into(),
        Extra::GroupLen(memory) => {
            (form.group_memory_len(memory, launch) as u32).to_le_bytes().into()
        }
        Extra::Fault => vec![0; 8 * fault_words(form)],
        Extra::Prints => vec![0; 8 * PRINT_WORDS],
    }
}

/// Adds what `extra` holds after a launch to `outcome`.
pub fn collect(extra: Extra, form: &Program, bytes: &[u8], outcome: &mut Outcome) {
    let words = bytes.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word));
    match extra {
        Extra::Fault => {
            outcome.fault = outcome.fault.take().or(decode_fault(form, &Vec::from_iter(words)))
        }
        Extra::Prints => {
            let asked = words.clone().next().unwrap_or(0) as usize;
            outcome.printed.push(decode_prints(form, &Vec::from_iter(words.take(1 + asked))).text);
        }
        Extra::Padded | Extra::Factor | Extra::Launch | Extra::GroupLen(_) => {}
    }
}

/// What comes of `call`, unless the form does not fit it.
pub fn run(form: &Program, call: &Call, expected: &Outcome, is_finished: bool) -> Option<Outcome> {
    let may_pad =
        form.extras.contains(&Extra::Padded) || form.coarsening.is_some_and(|how| how.is_serial);
    let mut grid = Grid::of(form.coarsening, form.fixed_threads(), may_pad, call)?;
    if !may_pad && !form.uses_groups {
        grid.group = [1; 3];
    }
    let (own, mut call) = (call.fields.len(), call.clone());
    // No length of group memory depends on an extra, so any bytes do until those are known.
    call.fields.resize(form.fields.len(), vec![0; 8]);
    let sizes = call.launch(form);
    let extra = |&extra| match extra {
        // The whole buffer would take longer to copy than the program to run.
        Extra::Prints if expected.fault.is_none() => {
            vec![0; 8 + expected.printed.len() * 8 * fault_words(form)]
        }
        _ => supply(extra, form, &sizes, &grid),
    };
    call.fields.splice(own.., form.extras.iter().map(extra));
    let mut launch = Launch { size: grid.size, group: grid.group, ..call.launch(form) };
    for (input, bits) in form.inputs.iter().zip(&mut launch.inputs) {
        if let Input::GroupSize(dim) = *input {
            let coarse =
                form.coarsening.filter(|how| form.uses_groups && how.dim == usize::from(dim));
            *bits = (grid.group[usize::from(dim)] * coarse.map_or(1, |how| how.factor)) as u64;
        }
    }
    let mut outcome = check_races(form, &launch, &call.fields);
    assert!(!is_finished || outcome.fault.is_none(), "a finished form has {:?}", outcome.fault);
    // Until it is in rounds, the items that a lowered fault leaves behind fail at their next barrier.
    let record = form.extras.iter().position(|&extra| extra == Extra::Fault);
    if outcome.fault.is_some()
        && record.is_some_and(|record| outcome.fields[own + record][..8] != [0; 8])
    {
        return None;
    }
    for (&extra, bytes) in form.extras.iter().zip(outcome.fields.split_off(own)) {
        collect(extra, form, &bytes, &mut outcome);
    }
    if is_finished && outcome.fault.is_some() {
        let longer =
            check_races(form, &Launch { passes: launch.passes + 2, ..launch }, &call.fields);
        assert!(longer.fields[..own] == outcome.fields, "a pass has run after a fault");
    }
    Some(outcome)
}
