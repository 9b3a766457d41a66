//! Passes that express a feature in simpler ones.

use super::{parse, snapshot};
use crate::lower::Meetings;
use crate::rewrite::Copier;
use crate::{Input, lower};

#[test]
fn a_float_update_becomes_a_loop_of_compare_exchange() {
    let text = r#"
        %old: f32 = atomic add @z[0_u64](1.5_f32)
        %older: f32 = atomic swap @z[1_u64](%old)
    "#;
    snapshot("float_atomics", "", text, |program| lower::float_atomics(program, false));
}

#[test]
fn a_native_float_sum_leaves_tiny_terms_to_the_loop() {
    let text = r#"
        %term: f32 = load @z[1_u64]
        %old: f32 = atomic add @z[0_u64](%term)
    "#;
    snapshot("native_float_sum", "", text, |program| lower::float_atomics(program, true));
}

#[test]
fn a_sum_becomes_a_tree_in_group_memory() {
    let text = r#"
        message #0(0) at "test":1
        %own: u32 = load @x[global_id(0)]
        %all: u32 = group add #0(%own)
        store @y[global_id(0)] = %all
    "#;
    snapshot("collectives", "groups", text, |program| {
        lower::collectives(program, Meetings::AtBarriers)
    });
    snapshot("shuffles", "groups", text, |program| {
        let fixed = (0..3).map(Input::GroupSize).zip([64, 1, 1]).collect();
        lower::collectives(&Copier::fixing(program, fixed).run(&mut ()), Meetings::InHardware)
    });
}

#[test]
fn a_fault_claims_the_record_and_ends_the_item() {
    let text = r#"
        message #0(1) at "test":1
        %value: f32 = load @z[global_id(0)]
        %negative: bool = lt(%value, 0.0_f32)
        if %negative { fault #0(%value) }
        store @y[global_id(0)] = 1_u32
    "#;
    snapshot("faults", "", text, |program| {
        lower::stop_after_fault(&lower::faults(program, Meetings::InRounds))
    });
}

#[test]
fn a_fault_ahead_of_a_barrier_takes_the_group_along() {
    let text = r#"
        message #0(0) at "test":1
        %outside: bool = le(len(y), global_id(0))
        if %outside { fault #0 }
        barrier #0
        store @y[global_id(0)] = 1_u32
    "#;
    snapshot("votes", "groups", text, |program| lower::faults(program, Meetings::AtBarriers));
}

#[test]
fn a_print_takes_room_for_its_record() {
    let text = r#"
        message #0(1) at "test":1
        print #0(-1_i8)
    "#;
    snapshot("prints", "", text, lower::prints);
}

#[test]
fn values_outlast_a_round_in_variables() {
    let text = r#"
        message #0(0) at "test":1
        %limit: u32 = load @x[global_id(0)]
        block 'done {
            loop (%i: u32 = 0_u32) {
                %over: bool = le(%limit, %i)
                if %over { jump 'done }
                barrier #0
                store @y[global_id(0)] = %i
                %0: u32 = add(%i, 1_u32)
            } next (%0)
        }
    "#;
    snapshot("rounds", "groups", text, |program| lower::rounds(program, false));
}

#[test]
fn calls_become_jumps_in_a_loop() {
    let text = r#"
        memory @value: u32 = private
        routine 'double {
            %0: u32 = load @value[0_u64]
            %1: u32 = add(%0, %0)
            store @value[0_u64] = %1
        }
        %first: u32 = load @x[global_id(0)]
        store @value[0_u64] = %first
        call 'double
        %between: u32 = load @value[0_u64]
        call 'double
        %last: u32 = load @value[0_u64]
        %2: u32 = add(%between, %last)
        store @y[global_id(0)] = %2
    "#;
    snapshot("link", "", text, lower::link);
}

#[test]
fn the_group_clears_its_memory_together() {
    let text = r#"
        memory @tile: [u16; 2] = group(value(n, 0, u64))
        store @tile[0_u64] = 1_u16
    "#;
    snapshot("zero_group_memory", "groups", text, |program| {
        lower::zero_group_memory(program, program.memories.len())
    });
}

#[test]
fn threads_outside_the_range_do_nothing() {
    let text = r#"
        store @y[global_id(0)] = 1_u32
    "#;
    snapshot("skip_padding", "", text, lower::skip_padding);
}

#[test]
fn rounds_are_for_barriers_that_may_be_missed() {
    let needs = |text: &str| {
        let tests = "%some: bool = eq(local_id(0), 0_u64)  %all: bool = eq(group_id(0), 0_u64)";
        let program = parse("groups", &format!("message #0(0) at \"test\":1 {tests} {text}"));
        Meetings::choose(&program, crate::Options::default()) == Meetings::InRounds
    };
    assert!(!needs("if %some { fault #0 }"));
    assert!(!needs("block 'b { if %some { jump 'b } jump 'b } barrier #0"));
    assert!(!needs("barrier #0  if %some { fault #0 }"));
    assert!(!needs("block 'b { if %all { jump 'b } barrier #0 jump 'b }"));
    assert!(!needs("block 'b { loop { barrier #0  if %all { jump 'b } } }"));
    assert!(needs("block 'b { loop { barrier #0  if %some { jump 'b } } }"));
    assert!(!needs("if %some { fault #0 } barrier #0"));
}

#[test]
fn nvidia_gives_the_bits_of_a_computed_nan_as_the_host_could() {
    let is_mended = |operation: &str| {
        let text = format!(
            "%0: f32 = load @z[0_u64]  %1: f32 = {operation}
             %2: u32 = bitcast(%1)  store @y[0_u64] = %2"
        );
        let options = crate::Options { has_ptx: true, ..crate::Options::default() };
        crate::opencl::write(&parse("", &text), options).text.contains("0x7fc00000u")
    };
    assert!(is_mended("add(%0, %0)") && is_mended("sqrt(%0)"));
    assert!(!is_mended("abs(%0)") && !is_mended("load @z[1_u64]"));
}

#[test]
fn a_driver_is_not_shown_a_wide_shift_by_31() {
    let source = |operation: &str| {
        let text = format!("%0: u64 = {operation}  %1: f32 = cast(%0)  store @z[0_u64] = %1");
        crate::opencl::write(&parse("", &text), crate::Options::default()).text
    };
    assert!(source("shl(len(x), 31_u64)").contains("<< (ulong)(31ul | opaque_zero())"));
    assert!(source("mul(len(x), 2147483648_u64)").contains("(0x80000000ul | opaque_zero())"));
    assert!(!source("shl(len(x), 30_u64)").contains("opaque_zero"));
}

#[test]
fn narrow_integers_are_computed_in_32_bits() {
    let text = r#"
        memory @bytes: [i8; 4] = private
        %a: i8 = load @bytes[global_id(0)]
        %b: i8 = mul(%a, 3_i8)
        %c: i8 = shr(%b, %a)
        %float: f32 = load @z[0_u64]
        %d: i8 = cast(%float)
        %e: i8 = min(%c, %d)
        store @bytes[global_id(0)] = %e
    "#;
    snapshot("widen", "", text, lower::widen);
}

#[test]
fn ptx_has_one_access_for_neighbours_that_are_aligned() {
    let ptx = |first: u64, between: &str| {
        let mut text = "%i: u64 = mul(global_id(0), 4_u64)\n".to_owned();
        for lane in 0..4 {
            text += &format!("%at{lane}: u64 = add(%i, {}_u64)\n", first + lane);
            text += &format!("%word{lane}: u32 = load @x[%at{lane}]\n");
            text += &format!("store @y[%at{lane}] = %word{lane}\n{between}\n");
        }
        let text = crate::ptx::write(&parse("", &text), crate::Options::default()).text;
        ["ld.global.nc.v4", "st.global.v4", "st.global.v2"]
            .map(|opcode| text.matches(opcode).count())
    };
    assert_eq!([ptx(4, ""), ptx(1, "")], [[1, 1, 0], [1, 0, 1]]);
    assert_eq!(ptx(4, "store @y[value(n, 0, u64)] = 7_u32"), [1, 0, 0]);
}
