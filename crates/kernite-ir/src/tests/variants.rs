//! Which variant a launch gets.

use super::parse;
use crate::{Goal, Input, Launch, Program, Variants};
use std::sync::Arc;
use std::time::Duration;

const LONG: Duration = Duration::from_secs(60);

fn program() -> Arc<Program> {
    let text = r#"message #0(0) at "test":1
        %i: u64 = rem(global_id(0), value(n, 0, u64))
        %outside: bool = le(len(y), %i)
        if %outside { fault #0 }
        store @y[%i] = 1_u32"#;
    parse("", text).into()
}

fn launch(program: &Program, len: usize, n: u64) -> Launch {
    Launch::new(program, [8, 1, 1], [1; 3], 1, vec![len; 4], |_, _, _| n)
}

/// Runs each of `divisors` for `time`, and gives the divisor that its build has as a constant.
fn baked(divisors: &[u64], time: Duration) -> Vec<Option<u64>> {
    let (program, n) = (program(), Input::Field { field: 0, offset: 0, ty: crate::Scalar::U64 });
    let variants = Variants::new(program.clone(), Goal::Checks);
    let run = |&divisor: &u64| {
        let build = |variant: &Program, _| Ok::<_, &str>(variant.fixed(n));
        let choice = variants.choose(&launch(&program, 8, divisor), 0..8, build).unwrap();
        variants.charge(&choice, time);
        *choice.build
    };
    divisors.iter().map(run).collect()
}

#[test]
fn a_variant_is_tailored_only_to_what_long_launches_share() {
    assert_eq!(baked(&[3, 3, 3], Duration::from_micros(1)), [None; 3]);
    assert_eq!(baked(&[3, 3, 3], LONG), [None, Some(3), Some(3)]);
    assert_eq!(baked(&[3, 5, 7], LONG), [None; 3]);
}

#[test]
fn a_tailored_variant_runs_no_other_launch() {
    assert_eq!(baked(&[3, 3, 5, 3], LONG), [None, Some(3), None, Some(3)]);
}

#[test]
fn a_better_variant_that_fails_to_build_is_reported_and_not_tried_again() {
    let program = program();
    let variants = Variants::new(program.clone(), Goal::Checks);
    let first = variants.choose(&launch(&program, 8, 8), 0..8, |_, _| Ok::<_, &str>(())).unwrap();
    assert_eq!(first.setback, None);
    variants.charge(&first, LONG);
    for (len, error) in [(8, "no room"), (9, "tried again")] {
        let choice = variants.choose(&launch(&program, len, 8), 0..8, |_, _| Err(error)).unwrap();
        assert_eq!(choice.setback.as_deref(), Some("no room"));
    }
}

/// Runs each launch for its time in turn, and gives what `build` made for each in the last turn.
fn in_turns<T: Clone>(
    program: &Arc<Program>,
    launches: [(u64, Duration); 2],
    build: fn(&Program) -> T,
) -> [T; 2] {
    let variants = Variants::new(program.clone(), Goal::Checks);
    let run = |(n, time)| {
        let build = |variant: &Program, _| Ok::<_, &str>(build(variant));
        let choice = variants.choose(&launch(program, 8, n), 0..8, build).unwrap();
        variants.charge(&choice, time);
        T::clone(&choice.build)
    };
    for _ in 0..9 {
        _ = launches.map(run);
    }
    launches.map(run)
}

#[test]
fn a_launch_that_takes_most_of_the_time_gets_a_variant_to_itself() {
    let n = |variant: &Program| {
        variant.fixed(Input::Field { field: 0, offset: 0, ty: crate::Scalar::U64 })
    };
    let short = Duration::from_micros(1);
    assert_eq!(in_turns(&program(), [(3, LONG), (5, short)], n), [Some(3), None]);
}

#[test]
fn a_shared_variant_keeps_the_proofs_of_code_that_only_some_launches_reach() {
    let text = r#"message #0(0) at "test":1
        %is_large: bool = lt(4_u64, value(n, 0, u64))
        block 'done {
            if %is_large {
                %beyond: bool = le(len(y), global_id(0))
                if %beyond { fault #0 }
                store @y[global_id(0)] = 1_u32
                jump 'done
            }
            jump 'done
        }"#;
    let is_checked = |variant: &Program| variant.to_string().contains("fault #");
    let turn = Duration::from_millis(7);
    assert_eq!(in_turns(&parse("", text).into(), [(5, turn), (3, turn)], is_checked), [false; 2]);
}
