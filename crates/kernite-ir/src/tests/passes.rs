//! Passes that make a program faster or smaller.

use super::{apply, parse, snapshot};
use crate::{Goal, Launch, Program, Usage, Variants, passes};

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
    snapshot("unroll", "", text, passes::unroll);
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
    snapshot("coarsen", "", text, |program| passes::coarsen(program).unwrap());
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
fn a_better_variant_that_fails_to_build_is_reported_and_not_tried_again() {
    let text = r#"message #0(0) at "test":1
        %outside: bool = le(len(y), global_id(0))
        if %outside { fault #0 }
        store @y[global_id(0)] = 1_u32"#;
    let program: std::sync::Arc<Program> = parse("", text).into();
    let variants = Variants::new(program.clone(), Goal::Checks);
    let launch = |len| Launch::new(&program, [8, 1, 1], [1; 3], 1, vec![len; 4], |_, _, _| 0);
    // The first launch cannot prove the check away, and the later ones can.
    variants.choose(&launch(4), 0..8, |_| Ok::<_, &str>(())).unwrap();
    let slower = variants.choose(&launch(8), 0..8, |_| Err("too soon")).unwrap();
    assert_eq!(slower.setback, None);
    variants.charge(&slower, std::time::Duration::from_secs(60));
    for (len, error) in [(8, "no room"), (9, "tried again")] {
        let choice = variants.choose(&launch(len), 0..8, |_| Err(error)).unwrap();
        assert_eq!(choice.setback.as_deref(), Some("no room"));
    }
}
