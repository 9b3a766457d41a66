//! The text of one function, its registers, and the names of types and constants.

use crate::{Compare, Scalar};
use std::fmt::{Arguments, Write};

/// Appends an instruction without its result, and gives the new register that gets that.
macro_rules! define {
    ($code:expr, $ty:expr, $($text:tt)*) => { $code.define($ty, format_args!($($text)*)) };
}

/// Appends a whole instruction.
macro_rules! emit {
    ($code:expr, $($text:tt)*) => { $code.line(format_args!($($text)*)) };
}

pub(super) use {define, emit};

/// The prefix and the type of each class of registers.
const CLASSES: [(char, &str); 3] = [('p', "pred"), ('r', "b32"), ('d', "b64")];

#[derive(Default)]
pub(super) struct Code {
    text: String,
    registers: [u32; CLASSES.len()],
    labels: u32,
}

impl Code {
    /// The number of a new register for a `ty`.
    pub fn number(&mut self, ty: Scalar) -> u32 {
        self.registers[class(ty)] += 1;
        self.registers[class(ty)] - 1
    }

    pub fn register(&mut self, ty: Scalar) -> String {
        register(ty, self.number(ty))
    }

    pub fn define(&mut self, ty: Scalar, instruction: Arguments<'_>) -> String {
        let result = self.register(ty);
        self.assign(&result, instruction);
        result
    }

    /// Appends `instruction` with `result` ahead of its operands.
    pub fn assign(&mut self, result: &str, instruction: Arguments<'_>) {
        let instruction = instruction.to_string();
        let (opcode, operands) = instruction.split_once(' ').expect("it has operands");
        emit!(self, "{opcode} {result}, {operands}");
    }

    pub fn copy(&mut self, ty: Scalar, to: &str, from: &str) {
        if to != from {
            emit!(self, "mov.{} {to}, {from}", held(ty));
        }
    }

    pub fn line(&mut self, instruction: Arguments<'_>) {
        _ = writeln!(self.text, "    {instruction};");
    }

    pub fn comment(&mut self, words: &str) {
        _ = writeln!(self.text, "    // {words}");
    }

    pub fn label(&mut self, purpose: &str) -> String {
        self.labels += 1;
        format!("{purpose}{}", self.labels)
    }

    pub fn place(&mut self, label: &str) {
        _ = writeln!(self.text, "{label}:");
    }

    /// The function with this head.
    pub fn finish(self, head: &str) -> String {
        let used = CLASSES.iter().zip(self.registers).filter(|(_, count)| *count > 0);
        let registers: String = used
            .map(|((prefix, ty), count)| format!("    .reg .{ty} %{prefix}<{count}>;\n"))
            .collect();
        format!("{head}\n{{\n{registers}{}    ret;\n}}\n", self.text)
    }
}

fn class(ty: Scalar) -> usize {
    match ty {
        Scalar::Bool => 0,
        _ => 1 + ty.size() / 8,
    }
}

pub(super) fn register(ty: Scalar, number: u32) -> String {
    format!("%{}{number}", CLASSES[class(ty)].0)
}

/// The bits of the register that holds a number of type `ty`.
pub(super) fn width(ty: Scalar) -> u32 {
    ty.bits().max(32)
}

/// The name of `ty` in memory.
pub(super) fn stored(ty: Scalar) -> String {
    format!("{}{}", sort(ty), ty.bits())
}

/// Its name in a register.
pub(super) fn held(ty: Scalar) -> String {
    if ty == Scalar::Bool { "pred".into() } else { format!("{}{}", sort(ty), width(ty)) }
}

/// Its name in an instruction that knows only bits.
pub(super) fn untyped(ty: Scalar) -> &'static str {
    CLASSES[class(ty)].1
}

fn sort(ty: Scalar) -> char {
    match ty {
        _ if ty.is_float() => 'f',
        _ if ty.is_signed() => 's',
        _ => 'u',
    }
}

/// The immediate of a number with these canonical bits.
pub(super) fn literal(ty: Scalar, bits: u64) -> String {
    match ty {
        Scalar::F32 => format!("0f{bits:08X}"),
        Scalar::F64 => format!("0d{bits:016X}"),
        _ if ty.integer(bits).abs() > 0xff_ffff => {
            format!("{:#x}", bits & u64::MAX >> (64 - width(ty)))
        }
        _ => ty.integer(bits).to_string(),
    }
}

/// The `setp` that compares two numbers of type `ty`.
pub(super) fn comparison(op: Compare, ty: Scalar) -> String {
    let relation = match op {
        Compare::Eq => "eq",
        Compare::Ne if ty.is_float() => "neu",
        Compare::Ne => "ne",
        Compare::Lt => "lt",
        Compare::Le => "le",
    };
    format!("setp.{relation}.{}", held(ty))
}
