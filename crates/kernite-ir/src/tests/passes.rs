//! Passes that make a program faster or smaller.

use super::{apply, parse, snapshot};
use crate::{Effort, Goal, Launch, Program, Usage, Variants, passes};

#[test]
fn a_variable_that_a_loop_changes_becomes_a_carried_value() {
    let text = r#"
        memory @sum: u32 = private
        store @sum[0_u64] = 0_u32
        block 'done {
            loop (%i: u64 = 0_u64) {
                %over: bool = le(len(x), %i)
                if %over { jump 'done }
                %0: u32 = load @sum[0_u64]
                %1: u32 = load @x[%i]
                %2: u32 = add(%0, %1)
                store @sum[0_u64] = %2
                %3: u64 = add(%i, 1_u64)
            } next (%3)
        }
        %4: u32 = load @sum[0_u64]
        store @y[global_id(0)] = %4
    "#;
    snapshot("promote", "", text, passes::promote);
}

#[test]
fn a_variable_that_a_routine_shares_stays_in_memory() {
    let text = r#"
        memory @argument: u32 = private
        memory @own: u32 = private
        routine 'put {
            %0: u32 = load @argument[0_u64]
            store @own[0_u64] = %0
            %1: u32 = load @own[0_u64]
            store @y[global_id(0)] = %1
        }
        store @argument[0_u64] = 7_u32
        call 'put
    "#;
    snapshot("promote_routine", "", text, passes::promote);
}

#[test]
fn a_cheap_branch_becomes_a_select_and_a_division_keeps_its_guard() {
    let text = r#"
        %a: u32 = load @x[global_id(0)]
        %zero: bool = eq(%a, 0_u32)
        block 'cheap -> (%b: u32) {
            if %zero { jump 'cheap(9_u32) }
            %0: u32 = add(%a, 1_u32)
            jump 'cheap(%0)
        }
        block 'guarded -> (%c: u32) {
            if %zero { jump 'guarded(0_u32) }
            %1: u32 = div(%b, %a)
            jump 'guarded(%1)
        }
        store @y[global_id(0)] = %c
    "#;
    snapshot("flatten", "", text, passes::flatten);
}

#[test]
fn a_load_ahead_of_a_branch_does_not_keep_it_from_becoming_a_select() {
    let text = "block 'filter -> (%count: u32) {
            %0: u32 = load @x[global_id(0)]
            %1: bool = lt(%0, 9_u32)
            if %1 { jump 'filter(1_u32) }
            jump 'filter(0_u32)
        }
        store @y[global_id(0)] = %count";
    let text = apply("", text, passes::flatten).to_string();
    assert!(text.contains("select") && !text.contains("block"), "{text}");
}

#[test]
fn a_short_loop_is_written_out() {
    let text = r#"
        block 'done -> (%total: u32) {
            loop (%i: u64 = 0_u64, %sum: u32 = 0_u32) {
                %over: bool = le(3_u64, %i)
                if %over { jump 'done(%sum) }
                %0: u32 = load @x[%i]
                %1: u32 = add(%sum, %0)
                %2: u64 = add(%i, 1_u64)
            } next (%2, %1)
        }
        store @y[global_id(0)] = %total
    "#;
    snapshot("unroll", "", text, |program| passes::unroll(program, false));
}

#[test]
fn a_loop_of_a_constant_length_counts_from_zero() {
    let text = r#"
        %i: i32 = cast(global_id(0))
        %start: i32 = exact mul(%i, 8_i32)
        %0: i32 = exact add(%i, 1_i32)
        %end: i32 = exact mul(%0, 8_i32)
        block 'done {
            loop (%k: i32 = %start) {
                %over: bool = le(%end, %k)
                if %over { jump 'done }
                store @y[%k] = 1_u32
                %1: i32 = exact add(%k, 1_i32)
            } next (%1)
        }
    "#;
    snapshot("count_from_zero", "", text, passes::count_from_zero);
    // Its end may lie below its start.
    let wrapping = text.replace("exact mul", "mul");
    assert!(apply("", &wrapping, passes::count_from_zero).to_string().contains("le(%end, %k)"));
}

#[test]
fn a_search_tests_its_counter_once_in_as_many_rounds_as_divide_its_length() {
    let loads_and_tests = |rounds: u32| {
        let text = format!(
            "block 'done {{
                loop (%k: u64 = 0_u64) {{
                    %over: bool = le({rounds}_u64, %k)
                    if %over {{ jump 'done }}
                    %0: u32 = load @x[%k]
                    %found: bool = eq(%0, 7_u32)
                    if %found {{ jump 'done }}
                    %1: u64 = add(%k, 1_u64)
                }} next (%1)
            }}"
        );
        let text = apply("", &text, passes::batch_rounds).to_string();
        ["load", "= le("].map(|word| text.matches(word).count())
    };
    assert_eq!([256, 100, 101].map(loads_and_tests), [[16, 1], [10, 1], [1, 1]]);
}

#[test]
fn a_long_inner_loop_is_written_out_only_if_it_rereads_the_items_row() {
    let loads = |row: &str, rounds: u32| {
        let text = format!(
            "loop (%j: u64 = 0_u64) {{
                block 'done {{
                    loop (%k: u64 = 0_u64) {{
                        %over: bool = le({rounds}_u64, %k)
                        if %over {{ jump 'done }}
                        %0: u64 = add({row}, %k)
                        %1: u32 = load @x[%0]
                        store @y[%j] = %1
                        %2: u64 = add(%k, 1_u64)
                    }} next (%2)
                }}
                %3: u64 = add(%j, 1_u64)
            }} next (%3)"
        );
        apply("", &text, passes::unroll_rereads).to_string().matches("load").count()
    };
    assert_eq!(
        [loads("global_id(0)", 128), loads("global_id(0)", 129), loads("%j", 128)],
        [128, 1, 1]
    );
}

#[test]
fn a_proved_check_goes_and_one_on_data_stays() {
    let text = r#"
        message #0(0) at "test":1
        %i: u64 = add(global_id(0), 1_u64)
        %0: bool = le(len(x), %i)
        if %0 { fault #0 }
        %1: u32 = load @x[%i]
        %j: u64 = cast(%1)
        %2: bool = le(len(y), %j)
        if %2 { fault #0 }
        store @y[%j] = 1_u32
    "#;
    snapshot("specialise", "", text, |program| {
        Variants::<()>::new(program.clone().into(), Goal::Checks).typical_program()
    });
}

#[test]
fn four_items_share_a_thread_and_their_uniform_load() {
    let text = r#"
        %scale: u32 = load @x[0_u64]
        %0: u32 = cast(global_id(0))
        %1: u32 = mul(%0, %scale)
        store @y[global_id(0)] = %1
    "#;
    snapshot("coarsen", "", text, likeliest_coarse);
}

fn likeliest_coarse(program: &Program) -> Program {
    passes::coarsen(program, passes::coarsenings(program, Effort::Likeliest)[0])
}

#[test]
fn a_thread_and_then_its_group_combine_updates_of_one_place() {
    let text = r#"
        %0: u32 = load @x[global_id(0)]
        %unused: u32 = atomic add @y[0_u64](%0)
    "#;
    snapshot("combine_atomics", "", text, |it| passes::combine_atomics(&likeliest_coarse(it)));
}

#[test]
fn a_test_moves_to_the_jumps_that_settle_it() {
    let text = r#"
        block 'done {
            block 'and -> (%both: bool) {
                %outside: bool = le(len(x), global_id(0))
                if %outside { jump 'and(false) }
                %0: u32 = load @x[global_id(0)]
                %1: bool = eq(%0, 7_u32)
                jump 'and(%1)
            }
            if %both { jump 'done }
            store @y[global_id(0)] = 1_u32
            jump 'done
        }
    "#;
    snapshot("thread_jumps", "", text, passes::thread_jumps);
}

#[test]
fn a_jump_that_makes_a_variant_goes_to_its_arm() {
    let text = r#"
        %0: u32 = load @x[global_id(0)]
        block 'made -> (%tag: u32, %field: u32) {
            %small: bool = lt(%0, 7_u32)
            if %small { jump 'made(0_u32, 0_u32) }
            jump 'made(1_u32, %0)
        }
        block 'match -> (%result: u32) {
            %is_first: bool = eq(%tag, 0_u32)
            if %is_first { jump 'match(5_u32) }
            %1: u32 = mul(%field, 3_u32)
            jump 'match(%1)
        }
        store @y[global_id(0)] = %result
    "#;
    snapshot("thread_match", "", text, passes::thread_jumps);
}

/// The sum of `x[INDEX]` for each `%i` below `n`.
const SUM: &str = r#"
    message #0(0) at "test":1
    block 'done -> (%total: u32) {
        loop (%i: u64 = 0_u64, %sum: u32 = 0_u32) {
            %over: bool = le(value(n, 0, u64), %i)
            if %over { jump 'done(%sum) }
            INDEX
            %outside: bool = le(len(x), %j)
            if %outside { fault #0 }
            %0: u32 = load @x[%j]
            %1: u32 = add(%sum, %0)
            %2: u64 = add(%i, 1_u64)
        } next (%2, %1)
    }
    store @y[global_id(0)] = %total
"#;

#[test]
fn a_growing_index_is_checked_ahead_of_its_loop() {
    let text = SUM.replace("INDEX", "%j: u64 = add(global_id(0), %i)");
    snapshot("hoist", "", &text, |program| passes::hoist(program, passes::Overlap::None));
}

#[test]
fn rounds_that_keep_a_check_run_four_at_once() {
    let text = SUM.replace("INDEX", "%j: u64 = xor(global_id(0), %i)");
    snapshot("overlap", "", &text, |program| passes::hoist(program, passes::Overlap::Checks));
}

#[test]
fn a_loaded_value_is_not_used_until_the_next_load_has_begun() {
    let text = r#"
        message #0(0) at "test":1
        %a: u32 = load @x[0_u64]
        %thrice: u32 = mul(%a, 3_u32)
        %outside: bool = le(len(x), global_id(0))
        if %outside { fault #0 }
        %b: u32 = load @x[global_id(0)]
        %sum: u32 = add(%thrice, %b)
        %short: bool = le(len(y), global_id(0))
        if %short { fault #0 }
        store @y[global_id(0)] = %sum
    "#;
    snapshot("sink", "", text, passes::sink);
}

#[test]
fn a_division_by_a_constant_becomes_a_product() {
    let text = r#"
        %0: u32 = load @x[global_id(0)]
        %1: u32 = div(%0, 10_u32)
        store @y[global_id(0)] = %1
    "#;
    snapshot("divide_by_constants", "", text, passes::divide_by_constants);
}

#[test]
fn neighbouring_accesses_come_to_share_an_index() {
    let text = r#"
        %i: i32 = cast(global_id(0))
        %0: i32 = exact mul(%i, 3_i32)
        %1: i32 = exact add(%i, 1_i32)
        %2: i32 = exact mul(%1, 3_i32)
        %3: u32 = load @x[%2]
        store @y[%0] = %3
    "#;
    snapshot("reassociate", "", text, passes::reassociate);
}

#[test]
fn a_small_array_with_one_varying_index_becomes_values() {
    let text = r#"
        memory @pair: [u32; 2] = private
        store @pair[0_u64] = 5_u32
        store @pair[1_u64] = 9_u32
        %odd: u64 = and(global_id(0), 1_u64)
        %0: u32 = load @pair[%odd]
        store @y[global_id(0)] = %0
    "#;
    snapshot("scalarise", "", text, |program| passes::promote(&passes::scalarise(program)));
}

/// Two arrays of 1,024 bytes, the second of which is used where `text` says `B`.
fn private_bytes(text: &str) -> usize {
    let arrays = "memory @a: [u32; 256] = private  memory @b: [u8; 1024] = private";
    let b = "store @b[0_u64] = 1_u8  %b: u8 = load @b[global_id(0)]  store @y[1_u64] = 2_u32
        %wide: u32 = cast(%b)  store @y[2_u64] = %wide";
    let text = text.replace("WRITE", "store @a[0_u64] = 1_u32").replace('B', b);
    let text = text.replace("READ", "%a: u32 = load @a[global_id(0)]  store @y[0_u64] = %a");
    Usage::of(&apply("", &format!("{arrays} {text}"), passes::overlay)).private_bytes
}

#[test]
fn arrays_share_memory_only_if_they_are_never_in_use_together() {
    assert_eq!(private_bytes("WRITE READ B"), 1024);
    assert_eq!(private_bytes("loop { WRITE READ B }"), 1024);
    assert_eq!(private_bytes("WRITE B READ"), 2048);
    assert_eq!(private_bytes("WRITE loop { READ B }"), 2048);
    let leave = "%over: bool = eq(pass, 1_u64)  if %over { jump 'out }";
    assert_eq!(private_bytes(&format!("block 'out {{ loop {{ B {leave} WRITE }} }} READ")), 2048);
    assert_eq!(private_bytes("routine 'idle {} WRITE call 'idle READ B"), 2048);
}

#[test]
fn a_length_with_shared_operands_is_evaluated_and_copied_once() {
    let double = |step| format!("%{}: u64 = add(%{step}, %{step})", step + 1);
    let steps = Vec::from_iter((0..60).map(double)).join(", ");
    let tile =
        format!("memory @tile: u8 = group({{%0: u64 = min(group_size(0), 1_u64), {steps}}})");
    let program = crate::optimise(&parse("groups", &format!("{tile} store @tile[0_u64] = 1_u8")));
    let (tile, _) = program.each_memory().last().unwrap();
    assert_eq!(program.group_memory_len(tile, &Launch::typical(&program)), 1 << 60);
}

#[test]
fn a_place_is_loaded_again_only_if_it_may_have_changed() {
    let text = r#"
        %0: u32 = load @x[global_id(0)]
        %1: u32 = load @y[0_u64]
        store @y[global_id(0)] = %1
        %2: u32 = load @x[global_id(0)]
        %3: u32 = load @y[global_id(0)]
        %4: u32 = load @y[0_u64]
        %5: u32 = add(%0, %2)
        %6: u32 = add(%3, %4)
        %7: u32 = add(%5, %6)
        store @y[1_u64] = %7
    "#;
    snapshot("reuse_loads", "", text, passes::reuse_loads);
}

#[test]
fn a_load_is_reused_however_its_index_is_spelled_but_not_in_a_routine() {
    let text = "%0: u64 = add(global_id(0), 2_u64)  %1: u64 = sub(%0, 2_u64)
        %2: u32 = load @x[global_id(0)]  %3: u32 = load @x[%1]
        store @y[0_u64] = %2  store @y[1_u64] = %3
        routine 'r { %4: u32 = load @x[global_id(0)]  store @y[2_u64] = %4 }
        call 'r";
    let text = apply("", text, passes::reuse_loads).to_string();
    assert_eq!(text.matches("load").count(), 2, "{text}");
}

#[test]
fn the_next_tile_is_loaded_after_the_first_barrier() {
    let text = r#"
        memory @tile: u32 = group(group_size(0))
        message #0(0) at "":1
        block 'done {
            loop (%i: u64 = local_id(0)) {
                %over: bool = le(len(x), %i)
                if %over { jump 'done }
                %own: u32 = load @x[%i]
                store @tile[local_id(0)] = %own
                barrier #0
                %first: u32 = load @tile[0_u64]
                store @y[%i] = %first
                barrier #0
                %next: u64 = add(%i, 32_u64)
            } next (%next)
        }
    "#;
    snapshot("prefetch", "groups", text, passes::prefetch);
}

#[test]
fn a_loop_is_split_only_if_its_sums_are_independent() {
    let loops = |partner: fn(usize) -> usize| {
        let each = |part: &dyn Fn(usize) -> String, between| {
            Vec::from_iter((0..48).map(part)).join(between)
        };
        let list = |part: &dyn Fn(usize) -> String| each(part, ", ");
        let text = format!(
            "block 'done -> ({}) {{ loop (%i: u64 = 0_u64, {}) {{
                %over: bool = le(len(x), %i)  if %over {{ jump 'done({}) }}
                %j: u64 = add(%i, 1_u64)  {}
            }} next (%j, {}) }} {}",
            list(&|k| format!("%r{k}: u32")),
            list(&|k| format!("%s{k}: u32 = 3_u32")),
            list(&|k| format!("%s{k}")),
            each(&|k| format!("%t{k}: u32 = mul(%s{k}, %s{})", partner(k)), " "),
            list(&|k| format!("%t{k}")),
            each(&|k| format!("store @y[{k}_u64] = %r{k}"), " "),
        );
        apply("", &text, passes::distribute).to_string().matches("loop").count()
    };
    assert_eq!([loops(|own| own), loops(|own| (own + 1) % 48)], [3, 1]);
}

#[test]
fn a_row_and_a_column_give_back_their_index() {
    let text = "%row: u64 = div(global_id(0), len(x))  %column: u64 = rem(global_id(0), len(x))
        %start: u64 = mul(len(x), %row)  %i: u64 = add(%column, %start)  store @y[%i] = 1_u32";
    let text = apply("", text, passes::promote).to_string();
    assert!(text.ends_with("\n\nstore @y[global_id(0)] = 1_u32\n"), "{text}");
}

#[test]
fn the_scalars_of_a_small_element_are_loaded_together() {
    let text = r#"
        kernel "test"  field pairs: shared [u32; 2]  field y: exclusive u32
        memory @pairs: [u32; 2] = field pairs  memory @y: u32 = field y
        %first: u64 = mul(global_id(0), 2_u64)
        %0: u32 = load @pairs[%first]
        store @y[0_u64] = %0
        %second: u64 = add(%first, 1_u64)
        %1: u32 = load @pairs[%second]
        store @y[1_u64] = %1
    "#;
    let after = passes::reuse_loads(&text.parse().unwrap()).to_string();
    assert!(after.rfind("load").unwrap() < after.find("store").unwrap(), "{after}");
}

#[test]
fn a_stack_is_filled_only_as_far_as_it_is_used() {
    let text = r#"
        memory @stack: [u32; 64] = private
        block 'filled {
            loop (%i: u64 = 0_u64) {
                %over: bool = le(64_u64, %i)
                if %over { jump 'filled }
                store @stack[%i] = 9_u32
                %next: u64 = add(%i, 1_u64)
            } next (%next)
        }
        store @stack[pass] = 1_u32
        loop {
            %top: u32 = load @stack[global_id(0)]
            store @y[0_u64] = %top
        }
    "#;
    snapshot("fill_lazily", "", text, |program| passes::promote(&passes::fill_lazily(program)));
}

#[test]
fn a_search_gives_the_element_that_it_has_found() {
    let text = r#"
        block 'found -> (%slot: u64) {
            loop (%at: u64 = global_id(0)) {
                %entry: u32 = load @x[%at]
                %is_free: bool = eq(%entry, 0_u32)
                if %is_free {
                    jump 'found(%at)
                }
                %next: u64 = add(%at, 1_u64)
            } next (%next)
        }
        %again: u32 = load @x[%slot]
        store @y[%slot] = %again
    "#;
    snapshot("forward_loads", "", text, passes::forward_loads);
}
