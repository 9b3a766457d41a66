//! Which checks the prover removes. Each case is tight: with one element fewer its check must stay.

use super::parse;
use crate::{Goal, Launch, Pipeline, Usage, Variants};

/// The items in dimensions 0 and 1, and the value of `n`.
const SIDE: usize = 100;

/// Asserts that `x[%i]`, where `text` says `ACCESS`, is proved in bounds of `len` elements but no fewer.
#[track_caller]
fn needs(len: usize, text: &str) {
    let access = "%outside: bool = le(len(x), %i)  if %outside { fault #0 }
        %loaded: u32 = load @x[%i]  store @y[0_u64] = %loaded";
    let text = text.replace("ACCESS", access).replace('N', "value(n, 0, u64)");
    let text = text.replace('X', "global_id(0)").replace('Y', "global_id(1)");
    let program = std::sync::Arc::new(parse("", &format!("message #0(0) at \"test\":1 {text}")));
    let variants = Variants::<()>::new(program.clone(), Goal::Checks);
    let is_checked = |len| {
        let read = |_, _, _| SIDE as u64;
        let launch = Launch::new(&program, [SIDE, SIDE, 1], [1; 3], 1, vec![len; 4], read);
        Usage::of(&variants.candidates(&mut Pipeline::default(), &launch, 0..SIDE)[2]).faults
    };
    assert_eq!([len, len - 1].map(is_checked), [false, true]);
}

#[test]
fn a_proof_does_not_depend_on_the_spelling_of_a_sum() {
    needs(SIDE * SIDE, "%0: u64 = mul(Y, N)  %i: u64 = add(%0, X) ACCESS");
    // `(y + 1) * n + x - n`, and `(y - 1) * n + x + n`, which wraps on the way.
    for (there, back) in [("add", "sub"), ("sub", "add")] {
        let steps = format!(
            "%0: u64 = {there}(Y, 1_u64)  %1: u64 = mul(%0, N)  %2: u64 = add(%1, X)
            %i: u64 = {back}(%2, N) ACCESS"
        );
        needs(SIDE * SIDE, &steps);
    }
}

#[test]
fn a_guard_reaches_an_index_through_a_long_chain() {
    let step = |from| format!("%{}: u64 = add(%{from}, 1_u64)", from + 1);
    let chain = Vec::from_iter((0..12).map(step)).join(" ");
    let text = format!(
        "%0: u64 = mul(X, 2_u64) {chain}  %i: u64 = add(%12, 1_u64)
        block 'done {{ %far: bool = le(10_u64, X)  if %far {{ jump 'done }} ACCESS jump 'done }}"
    );
    needs(2 * 9 + 13 + 1, &text);
}

#[test]
fn an_index_from_memory_is_bounded_by_what_is_done_to_it() {
    let loaded = "%0: u32 = load @y[0_u64]  %1: u64 = cast(%0)";
    needs(SIDE, &format!("{loaded} %i: u64 = rem(%1, N) ACCESS"));
    needs(SIDE + 1, &format!("{loaded} %i: u64 = min(%1, N) ACCESS"));
    needs(256, &format!("{loaded} %i: u64 = shr(%1, 24_u64) ACCESS"));
}

#[test]
fn the_middle_of_a_bisection_lies_between_its_ends() {
    let text = "block 'done {
        loop (%low: u64 = 0_u64, %high: u64 = N) {
            %over: bool = le(%high, %low)
            if %over { jump 'done }
            %0: u64 = sub(%high, %low)
            %1: u64 = div(%0, 2_u64)
            %i: u64 = add(%low, %1)
            ACCESS
            %below: bool = lt(%loaded, 7_u32)
            %2: u64 = add(%i, 1_u64)
            %3: u64 = select(%below, %2, %low)
            %4: u64 = select(%below, %high, %i)
        } next (%3, %4)
    }";
    needs(SIDE, text);
}
