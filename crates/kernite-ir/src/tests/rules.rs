//! The validator and the parser refuse what they should, and say why.

use super::parse;
use crate::{Program, validate};

#[test]
fn each_broken_rule_is_named() {
    for (text, rule) in [
        ("%0: u32 = add(1_u32, 1_u64)", "an operation suits its types"),
        ("%0: u32 = sqrt(1_u32)", "an operation suits its types"),
        ("%0: u32 = atomic add @x[0_u64](1_u32)", "an operation suits its types"),
        ("store @x[0_u64] = 1_u32", "a store is to writable memory"),
        ("store @y[0_u8] = 1_u32", "a store is to writable memory"),
        ("if 1_u32 { fault #0 }", "a condition is a bool"),
        ("if true { barrier #0 }", "the body of an `If` does not run off its end"),
        ("block 'a { barrier #0 }", "the body of a block does not run off its end"),
        ("fault #0 barrier #0", "each statement is reachable"),
        ("block 'a { fault #0 } barrier #0", "each statement is reachable"),
        ("loop { fault #0 }", "a loop repeats"),
        ("loop (%0: u32 = 0_u32) {} next (1_u8)", "an argument suits its type"),
        ("block 'a { jump 'a } jump 'a", "a jump leaves an enclosing block"),
        ("block 'a { jump 'a } block 'a { jump 'a }", "each label is defined once"),
        ("block 'a -> (%0: u8) { jump 'a }", "a jump gives each result"),
        ("block 'a -> (%0: u8) { jump 'a(%0) }", "each operand is visible"),
        (
            "block 'a { %0: u32 = not(1_u32) jump 'a } store @y[0_u64] = %0",
            "each operand is visible",
        ),
        ("%0: u32 = not(1_u32) routine 'r { store @y[0_u64] = %0 }", "each operand is visible"),
        ("print #0(1_u8)", "a message gets its arguments"),
        ("routine 'r { barrier #0 }", "no routine has a barrier"),
        ("routine 'r { call 'r }", "a call follows its routine"),
        ("routine 'r { routine 's {} }", "routines are not nested"),
        ("store @y[0_u64] = value(n, 8, u32)", "each input exists"),
    ] {
        let program = parse("", &format!("message #0(0) at \"test\":1 {text}"));
        assert_eq!(validate(&program).map_err(|invalid| invalid.rule), Err(rule), "{text}");
    }
}

#[test]
fn a_syntax_error_has_its_line() {
    for (text, error) in [
        ("%0: u32 = not(%1)", "line 3: expected a value that is defined, found `%1`"),
        ("%0: u8 = not(256_u8)", "line 3: expected an operand, found `256_u8`"),
        ("loop {\n", "line 4: expected a statement, found ``"),
    ] {
        let parsed = format!("kernel \"test\"\n\n{text}").parse::<Program>();
        assert_eq!(parsed.unwrap_err().to_string(), error);
    }
}

#[test]
fn a_users_names_stay_text() {
    let mut program = parse("", "%value: u32 = load @x[0_u64]  store @y[0_u64] = %value");
    program.name = r#"Odd<'"', '\\'> {"#.into();
    program.fields[1].name = "graph.r#loop".into();
    program.values.iter_mut().for_each(|value| value.name = Some("1 größe)".into()));
    let reread: Program = program.to_string().parse().unwrap();
    assert_eq!((&reread.name, reread.to_string()), (&program.name, program.to_string()));
}
