//! Finds out what the names of types in hand-written OpenCL C stand for.
//!
//! A driver gives only the spelling. For a name that is not built in, a kernel is added after the
//! user's text, which has the compiler answer.

use super::parameters::Declaration;
use super::source::stored_type;
use kernite_ir::Scalar;
use std::fmt;

/// The name of that kernel. It writes two words for each parameter that it is about.
pub(super) const ENTRY: &str = "kernite_types";

const LANES: [usize; 6] = [1, 2, 3, 4, 8, 16];
/// What a kernel takes by value, though it stands for an object of the driver's.
const OBJECTS: [&str; 4] = ["sampler_t", "queue_t", "clk_event_t", "reserve_id_t"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Type {
    /// A scalar, or a vector of so many.
    Numbers(Scalar, usize),
    /// A struct or the like, of so many bytes.
    Sized(usize),
    Void,
    Object,
}

impl Type {
    pub fn size(self) -> Option<usize> {
        match self {
            Self::Numbers(scalar, lanes) => Some(scalar.size() * lanes.next_power_of_two()),
            Self::Sized(bytes) => Some(bytes),
            Self::Void | Self::Object => None,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Numbers(scalar, 1) => f.write_str(stored_type(scalar)),
            Self::Numbers(scalar, lanes) => write!(f, "{}{lanes}", stored_type(scalar)),
            Self::Sized(bytes) => write!(f, "a type of {bytes} bytes"),
            Self::Void => f.write_str("void"),
            Self::Object => f.write_str(OBJECTS[0]),
        }
    }
}

/// Every type that has a name, but for the objects of later versions of OpenCL C.
fn named() -> impl Iterator<Item = Type> {
    let scalars = Scalar::ALL.into_iter().filter(|&scalar| scalar != Scalar::Bool);
    let numbers = scalars.flat_map(|scalar| LANES.map(|lanes| Type::Numbers(scalar, lanes)));
    numbers.chain([Type::Void, Type::Object])
}

/// The type of this name in any program.
pub(super) fn built_in(name: &str) -> Option<Type> {
    match name {
        _ if OBJECTS.contains(&name) => Some(Type::Object),
        "half" => Some(Type::Sized(2)),
        _ => named().find(|ty| ty.to_string() == name),
    }
}

/// The kernel that tells the types of `parameters`.
pub(super) fn kernel(parameters: &[&Declaration], has_f64: bool) -> String {
    let mut text = format!("kernel void {ENTRY}(global uint *kernite_words) {{\n");
    for (word, parameter) in (0..).step_by(2).zip(parameters) {
        let ty = match parameter.hides_pointer() {
            true => format!("__typeof__(*({})0)", parameter.ty),
            false => parameter.ty.clone(),
        };
        let candidates = named()
            .zip(1..)
            .filter(|(it, _)| has_f64 || !matches!(it, Type::Numbers(Scalar::F64, _)));
        let tests = candidates
            .map(|(it, number)| format!("__builtin_types_compatible_p({ty}, {it}) * {number}"));
        let number = Vec::from_iter(tests).join(" + ");
        text += &format!(
            "kernite_words[{word}] = {number};\nkernite_words[{word} + 1] = sizeof({ty});\n"
        );
    }
    text + "}\n"
}

/// The type that two words of that kernel stand for.
pub(super) fn decode([number, size]: [u32; 2]) -> Type {
    let found = (number as usize).checked_sub(1).and_then(|position| named().nth(position));
    found.unwrap_or(Type::Sized(size as usize))
}
