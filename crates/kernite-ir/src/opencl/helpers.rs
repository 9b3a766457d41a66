//! Functions that the kernel calls where OpenCL C has no one operation with Rust's meaning.

use super::mailbox::PRINT_WORDS;
use super::type_name;
use crate::{Atomic, Binary, Collective, Scalar};

pub(super) const BARRIER: &str = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);";

/// A function's name and its definition.
pub(super) type Helper = (String, String);

/// `convert_T_sat` gives the least integer for a NaN on some devices.
pub(super) fn saturate(from: Scalar, to: Scalar) -> Helper {
    let (from, to) = (type_name(from), type_name(to));
    let name = format!("{from}_as_{to}");
    let text =
        format!("{to} {name}({from} x) {{\n    return isnan(x) ? 0 : convert_{to}_sat(x);\n}}\n");
    (name, text)
}

/// No launch has an offset, which a compiler cannot know.
pub(super) fn opaque_zero() -> Helper {
    let text = "int opaque_zero(void) {\n    return get_global_offset(0);\n}\n";
    ("opaque_zero".into(), text.into())
}

pub(super) fn report_fault() -> Helper {
    let text = "bool faulted_earlier(global ulong *fault, ulong pass) {
    if (pass == 0 || fault[4 + pass % 2] == 0) return false;
    fault[5 - pass % 2] = 1;
    return true;
}

bool claim_fault(global ulong *fault, ulong pass, uint message) {
    if (atomic_cmpxchg((volatile global uint *)fault, 0u, message + 1u) != 0u) return false;
    for (int dim = 0; dim < 3; dim++) fault[1 + dim] = get_global_id(dim);
    fault[5 - pass % 2] = 1;
    return true;
}
";
    ("claim_fault".into(), text.into())
}

/// The count stops growing once it is past the end, so it cannot wrap round.
pub(super) fn claim_print() -> Helper {
    let text = format!(
        "global ulong *claim_print(global ulong *prints, uint message, uint arguments) {{
    volatile global uint *asked = (volatile global uint *)prints;
    if (atomic_add(asked, 0u) >= {PRINT_WORDS}u) return 0;
    const uint at = 1u + atomic_add(asked, 1u + arguments);
    if (at >= {PRINT_WORDS}u) return 0;
    prints[at] = message + 1u;
    return at + arguments < {PRINT_WORDS}u ? prints + at + 1 : 0;
}}
"
    );
    ("claim_print".into(), text)
}

pub(super) fn local_index() -> Helper {
    let text = "uint local_index(void) {
    return (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
}

uint local_count(void) {
    return get_local_size(0) * get_local_size(1) * get_local_size(2);
}
";
    ("local_index".into(), text.into())
}

/// `a op b` for the operations of atomics and collectives; integers wrap.
fn combine(op: Binary, ty: Scalar, a: &str, b: &str) -> String {
    let (name, unsigned) = (type_name(ty), type_name(ty.unsigned()));
    let sign = if op == Binary::Sub { '-' } else { '+' };
    match op {
        Binary::Min | Binary::Max => {
            format!("{}{}({a}, {b})", if ty.is_float() { "f" } else { "" }, word(op))
        }
        _ if ty.is_float() => format!("{a} {sign} {b}"),
        _ => format!("({name})(({unsigned}){a} {sign} ({unsigned}){b})"),
    }
}

fn word(op: Binary) -> String {
    format!("{op:?}").to_lowercase()
}

/// The function takes the place, the expected value of a compare-exchange, and the operand.
pub(super) fn atomic(op: Atomic, ty: Scalar, space: &str) -> Helper {
    let (t, bits) = (type_name(ty), type_name(if ty.is_float() { ty.unsigned() } else { ty }));
    let builtin = if ty.size() == 8 { "atom" } else { "atomic" };
    let (verb, expected, body) = match op {
        Atomic::Update(op) if ty.is_float() => {
            let new = combine(op, ty, &format!("as_{t}(old)"), "x");
            let body = format!(
                "{bits} old = {builtin}_add(at, 0), seen;
    while ((seen = {builtin}_cmpxchg(at, old, as_{bits}({new}))) != old) old = seen;
    return as_{t}(old);"
            );
            (word(op), String::new(), body)
        }
        Atomic::Update(op) => {
            (word(op), String::new(), format!("return {builtin}_{}(at, x);", word(op)))
        }
        Atomic::Swap => (
            "swap".into(),
            String::new(),
            format!("return as_{t}({builtin}_xchg(at, as_{bits}(x)));"),
        ),
        Atomic::Load => {
            ("load".into(), String::new(), format!("return as_{t}({builtin}_add(at, 0));"))
        }
        Atomic::CompareExchange(_) => {
            let body =
                format!("return as_{t}({builtin}_cmpxchg(at, as_{bits}(current), as_{bits}(x)));");
            ("compare_exchange".into(), format!("{t} current, "), body)
        }
    };
    let name = format!("{space}_{t}_{verb}");
    let text = format!(
        "{t} {name}({space} {t} *place, {expected}{t} x) {{
    volatile {space} {bits} *at = (volatile {space} {bits} *)place;
    {body}
}}
"
    );
    (name, text)
}

/// The lines of a [`Collective`] on the variable `x`, which they replace with the result. They need
/// `uint`s `i`, `n` and `step`. `wait` gives each barrier; the last frees the scratch memory.
pub(super) fn collective_lines(
    op: Collective,
    ty: Scalar,
    x: &str,
    mut wait: impl FnMut() -> String,
) -> Vec<String> {
    let at = |index: &str| format!("((local {} *)scratch)[{index}]", type_name(ty));
    let mut lines = vec![format!("{} = {x};", at("i")), wait()];
    match op {
        Collective::Reduce(op) => lines.extend([
            "for (step = (1u << (32 - clz(n - 1u))) / 2u; step > 0u; step /= 2u) {".into(),
            format!(
                "    if (i < step && i + step < n) {} = {};",
                at("i"),
                combine(op, ty, &at("i"), &at("i + step"))
            ),
            format!("    {}", wait()),
            "}".into(),
            format!("{x} = {};", at("0")),
        ]),
        Collective::PrefixSum => lines.extend([
            "for (step = 1u; step < n; step *= 2u) {".into(),
            format!("    if (i >= step) {x} = {};", combine(Binary::Add, ty, &at("i - step"), x)),
            format!("    {}", wait()),
            format!("    {} = {x};", at("i")),
            format!("    {}", wait()),
            "}".into(),
            format!("{x} = i > 0u ? {} : 0;", at("i - 1u")),
        ]),
    }
    lines.push(wait());
    lines
}

pub(super) fn collective(op: Collective, ty: Scalar) -> Helper {
    let verb = if let Collective::Reduce(op) = op { word(op) } else { "prefix_sum".into() };
    let (t, lines) =
        (type_name(ty), collective_lines(op, ty, "x", || BARRIER.into()).join("\n    "));
    let name = format!("group_{verb}_{t}");
    let text = format!(
        "{t} {name}(local ulong *scratch, {t} x) {{
    uint i = local_index(), n = local_count(), step;
    {lines}
    return x;
}}
"
    );
    (name, text)
}
