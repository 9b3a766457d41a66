//! Random expressions of a given type.
//!
//! The sign and payload of a NaN and the zero that `min` picks differ between devices, so no
//! expression lets them show.

use crate::generator::Generator;

pub const INTEGERS: [&str; 10] =
    ["i8", "i16", "i32", "i64", "isize", "u8", "u16", "u32", "u64", "usize"];
const FLOATS: [&str; 2] = ["f32", "f64"];

impl Generator {
    pub fn number_type(&mut self) -> &'static str {
        if self.one_in(4) { self.pick(&FLOATS) } else { self.pick(&INTEGERS) }
    }

    pub fn expression(&mut self, ty: &'static str, depth: u32) -> String {
        if depth == 0 {
            return self.leaf(ty);
        }
        let depth = depth - 1;
        match self.random.u8(..16) {
            0 => format!(
                "(if {} {{ {} }} else {{ {} }})",
                self.condition(depth),
                self.expression(ty, depth),
                self.leaf(ty)
            ),
            1 => {
                let (scrutinee, guard) = (self.expression("u8", depth), self.condition(0));
                let [a, b, c] = [(); 3].map(|()| self.leaf(ty));
                format!(
                    "(match {scrutinee} % 8 {{ 0 | 5 => {a}, 1..=3 if {guard} => {b}, _ => {c} }})"
                )
            }
            2 | 3 => {
                let from = self.number_type();
                format!("({} as {ty})", self.expression(from, depth))
            }
            4 => format!("({} as {ty})", self.element(depth)),
            5 => format!(
                "pick({}, ({}, {}))",
                self.condition(0),
                self.expression(ty, depth),
                self.leaf(ty)
            ),
            6 => self.effectful_expression(ty),
            _ if FLOATS.contains(&ty) => self.float(ty, depth),
            _ => self.integer(ty, depth),
        }
    }

    pub fn condition(&mut self, depth: u32) -> String {
        match self.random.u8(..8) {
            0 if depth > 0 => format!(
                "({} {} {})",
                self.condition(depth - 1),
                self.pick(&["&&", "||", "^", "=="]),
                self.condition(depth - 1)
            ),
            1 if depth > 0 => format!("!{}", self.condition(depth - 1)),
            2 => format!(
                "(i {} {})",
                self.pick(&["<", ">=", "!=", "% 3 =="]),
                self.pick(&["1", "2", "u", "64", "u / 2"])
            ),
            _ => {
                let (ty, op) =
                    (self.variable_type(), self.pick(&["<", "<=", ">", ">=", "==", "!="]));
                format!("({} {op} {})", self.expression(ty, depth.saturating_sub(1)), self.leaf(ty))
            }
        }
    }

    /// An index below `len`, unless the body is risky. Many depend on the item's id alone, so
    /// that interval analysis has something to prove.
    pub fn index(&mut self, len: &str, depth: u32) -> String {
        let raw = match self.random.u8(..6) {
            0 => format!(
                "(i {} {})",
                self.pick(&["+", "-", "*", "/", "%", ">>", "^"]),
                self.random.u8(1..5)
            ),
            1 => format!(
                "(i as i32 - {}).{} as usize",
                self.random.u8(..9),
                self.pick(&["max(0)", "abs()", "clamp(0, 9)", "rem_euclid(7)"])
            ),
            2 => format!("(if i >= 3 {{ i - 3 }} else {{ u {} i }})", self.pick(&["+", "-"])),
            _ => self.expression("usize", depth),
        };
        match self.random.u8(..4) {
            0 if self.risky => format!("({raw}) % ({len} + 1)"),
            1 => format!("({raw}).min({len} - 1)"),
            _ => format!("({raw}) % {len}"),
        }
    }

    fn element(&mut self, depth: u32) -> String {
        match self.random.u8(..6) {
            0 => format!("own[{}]", self.index("own.len()", depth)),
            1 => format!("private[{}]", self.index("5", depth)),
            2 => format!("PRIMES[{}]", self.index("PRIMES.len()", depth)),
            3 => format!(
                "{{ let at = {}; if at < table.len() {{ table[at] }} else {{ 7 }} }}",
                self.expression("usize", depth)
            ),
            4 if self.risky => {
                format!("table[i {} {}]", self.pick(&["+", "-", "*"]), self.pick(&["1", "u", "2"]))
            }
            _ => format!("table[{}]", self.index("table.len()", depth)),
        }
    }

    fn integer(&mut self, ty: &'static str, depth: u32) -> String {
        let (a, b) = (self.expression(ty, depth), self.operand(ty, depth));
        let divisor =
            if self.risky && self.one_in(3) { b.clone() } else { format!("({b} & 63 | 1)") };
        let signed = ty.starts_with('i');
        match self.random.u8(..16) {
            0 => format!("({a} {} {divisor})", self.pick(&["/", "%"])),
            1 => format!(
                "{a}.{}({divisor})",
                self.pick(&["div_euclid", "rem_euclid", "wrapping_rem", "saturating_div"])
            ),
            2 => {
                let amount = self.pick(&INTEGERS);
                format!("({a} {} {})", self.pick(&["<<", ">>"]), self.leaf(amount))
            }
            3 | 4 => {
                let methods = [
                    "min",
                    "max",
                    "saturating_add",
                    "saturating_sub",
                    "saturating_mul",
                    "midpoint",
                ];
                format!("{a}.{}({b})", self.pick(&methods))
            }
            5 => {
                let methods = [
                    "checked_add",
                    "checked_sub",
                    "checked_mul",
                    "checked_div",
                    "checked_rem_euclid",
                ];
                format!("{a}.{}({b}).unwrap_or({})", self.pick(&methods), self.leaf(ty))
            }
            6 => {
                let methods = [
                    "count_ones",
                    "leading_zeros",
                    "trailing_zeros",
                    "trailing_ones",
                    "swap_bytes",
                    "reverse_bits",
                ];
                format!("({a}.{}() as {ty})", self.pick(&methods))
            }
            7 => format!(
                "{a}.{}({} % 70)",
                self.pick(&["rotate_left", "rotate_right", "pow", "saturating_pow"]),
                self.leaf("u32")
            ),
            8 if signed => format!(
                "(-{a}).{}()",
                self.pick(&["abs", "signum", "saturating_abs", "wrapping_neg"])
            ),
            8 => format!(
                "(!{a}).{}",
                self.pick(&[
                    "isqrt()",
                    "next_power_of_two()",
                    "div_ceil(3)",
                    "next_multiple_of(5)"
                ])
            ),
            9 => format!("({a}.abs_diff({b}) as {ty})"),
            10 => format!("({} as {ty})", self.condition(depth)),
            _ => format!("({a} {} {b})", self.pick(&["+", "-", "*", "&", "|", "^", "+", "*"])),
        }
    }

    fn float(&mut self, ty: &'static str, depth: u32) -> String {
        let (a, b) = (self.expression(ty, depth), self.operand(ty, depth));
        match self.random.u8(..10) {
            0 | 1 => {
                let methods = [
                    "abs",
                    "sqrt",
                    "floor",
                    "ceil",
                    "round",
                    "round_ties_even",
                    "trunc",
                    "fract",
                    "recip",
                    "signum",
                ];
                format!("{a}.{}()", self.pick(&methods))
            }
            2 => format!("({a}.{}({b}) + 0.0)", self.pick(&["min", "max"])),
            3 => format!("{a}.mul_add({b}, {})", self.leaf(ty)),
            4 => format!("(-{a}).clamp(-2.5, 1e9)"),
            _ => format!("({a} {} {b})", self.pick(&["+", "-", "*", "/", "+", "*", "%"])),
        }
    }

    fn operand(&mut self, ty: &'static str, depth: u32) -> String {
        let depth = if self.one_in(2) { depth } else { 0 };
        self.expression(ty, depth)
    }

    fn variable_type(&mut self) -> &'static str {
        self.variables[self.random.usize(..self.variables.len())].1
    }

    pub fn leaf(&mut self, ty: &'static str) -> String {
        let alike: Vec<_> = self
            .variables
            .iter()
            .filter(|variable| variable.1 == ty)
            .map(|variable| variable.0.clone())
            .collect();
        match self.random.u8(..8) {
            0 => format!("{ty}::{}", self.pick(&["MIN", "MAX"])),
            1 | 2 if FLOATS.contains(&ty) => {
                format!("{}{ty}", self.pick(&["0.1", "1.0", "2.5", "1e-30", "3e9"]))
            }
            1 | 2 => format!("{}{ty}", self.pick(&[0, 1, 2, 3, 7, 8, 31, 64, 100])),
            3..7 if !alike.is_empty() => self.pick(&alike),
            _ => {
                format!("({} as {ty})", self.variables[self.random.usize(..self.variables.len())].0)
            }
        }
    }
}
