//! Text in, text out. Each snapshot holds a program and what one pass makes of it, and
//! `INSTA_UPDATE=always` rewrites them. That passes keep a program's meaning is the fuzzer's to show.

mod folding;
mod lost_updates;
mod lowerings;
mod passes;
mod proofs;
mod rules;
mod variants;

use crate::{Program, validate};

/// The tables that every program here starts with.
const TABLES: &str = "
field n: value u64
field x: shared u32
field y: exclusive u32
field z: exclusive f32
memory @x: u32 = field x
memory @y: u32 = field y
memory @z: f32 = field z
";

/// The program of `text`, which may start with memories and messages of its own.
fn parse(flags: &str, text: &str) -> Program {
    format!("kernel \"test\" {flags}{TABLES}{text}")
        .parse()
        .unwrap_or_else(|error| panic!("{error}"))
}

/// `text` after `pass`, which takes and gives a valid program.
fn apply(flags: &str, text: &str, pass: impl Fn(&Program) -> Program) -> Program {
    let before = parse(flags, text);
    let after = crate::passes::prune(pass(&before));
    assert_eq!((validate(&before), validate(&after)), (Ok(()), Ok(())), "{after}");
    after
}

fn snapshot(name: &str, flags: &str, text: &str, pass: impl Fn(&Program) -> Program) {
    let own = |program: Program| {
        let text = program.to_string();
        Vec::from_iter(text.lines().filter(|line| line.is_empty() || !TABLES.contains(line)))
            .join("\n")
    };
    let both = format!(
        "{}\n\n---- becomes ----\n\n{}",
        own(parse(flags, text)),
        own(apply(flags, text, pass))
    );
    insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
        insta::assert_snapshot!(name, both);
    });
}
