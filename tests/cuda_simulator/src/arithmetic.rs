//! What PTX's instructions compute. An approximation is exact here.

/// A register's bits above those of its type are ignored.
#[derive(Clone, Copy, PartialEq)]
pub struct Type {
    sort: u8,
    pub bits: u32,
}

impl Type {
    pub fn named(name: &str) -> Option<Self> {
        match name.as_bytes() {
            b"pred" => Some(Self { sort: b'u', bits: 1 }),
            &[sort @ (b's' | b'u' | b'b' | b'f'), ..] => {
                Some(Self { sort, bits: name[1..].parse().ok()? })
            }
            _ => None,
        }
    }

    pub fn integer(self, raw: u64) -> i128 {
        let high = raw << (64 - self.bits);
        if self.sort == b's' {
            (high as i64 >> (64 - self.bits)).into()
        } else {
            (high >> (64 - self.bits)).into()
        }
    }

    fn float(self, raw: u64) -> f64 {
        if self.bits == 32 { f32::from_bits(raw as u32).into() } else { f64::from_bits(raw) }
    }

    /// NVIDIA's arithmetic on 32 bits has one NaN.
    fn rounded(self, number: f64) -> u64 {
        match self.bits {
            32 if number.is_nan() => 0x7fff_ffff,
            32 => (number as f32).to_bits().into(),
            _ => number.to_bits(),
        }
    }
}

type Compute = fn(Type, Type, [u64; 3]) -> u64;

/// An instruction with its first and its last type.
pub struct Arithmetic(Compute, Type, Type);

/// An `f64` has digits enough that rounding twice does no harm, but to a fused product.
macro_rules! floats {
    (|$a:ident, $b:pat_param| $result:expr) => {
        |t, _, [a, b, _]| {
            let ($a, $b) = (t.float(a), t.float(b));
            t.rounded($result)
        }
    };
}

macro_rules! integers {
    (|$t:pat_param, $a:ident, $b:pat_param| $result:expr) => {
        |t, _, [a, b, _]| {
            let ($t, $a, $b) = (t, t.integer(a), t.integer(b));
            ($result) as u64
        }
    };
}

macro_rules! comparison {
    ($op:tt) => {
        |t, _, [a, b, _]| match t.sort {
            b'f' => (t.float(a) $op t.float(b)).into(),
            _ => (t.integer(a) $op t.integer(b)).into(),
        }
    };
}

impl Arithmetic {
    pub fn new(parts: &[&str]) -> Self {
        let types = Vec::from_iter(parts.iter().filter_map(|part| Type::named(part)));
        let (first, last) = (types[0], types[types.len() - 1]);
        let compute: Compute = match *parts {
            ["mov" | "cvta", ..] => |_, _, [a, ..]| a,
            ["selp", _] => |_, _, [a, b, test]| if test & 1 != 0 { a } else { b },
            ["exch", _] => |_, _, [_, new, _]| new,
            ["cas", _] => |t, _, [old, current, new]| {
                if t.integer(old) == t.integer(current) { new } else { old }
            },
            ["setp", "eq", _] => comparison!(==),
            ["setp", "lt", _] => comparison!(<),
            ["setp", "le", _] => comparison!(<=),
            ["setp", "neu", _] if first.sort == b'f' => comparison!(!=),
            ["setp", "ne", _] if first.sort != b'f' => comparison!(!=),
            ["cvt", mode, ..] => conversion(mode, first, last),
            _ if first.sort == b'f' => of_floats(parts),
            _ => of_integers(parts),
        };
        Self(compute, first, last)
    }

    #[inline]
    pub fn apply(&self, operands: [u64; 3]) -> u64 {
        self.0(self.1, self.2, operands)
    }
}

fn conversion(mode: &str, to: Type, from: Type) -> Compute {
    match (to.sort == b'f', from.sort == b'f', mode) {
        (true, true, "rmi") => floats!(|a, _| a.floor()),
        (true, true, "rpi") => floats!(|a, _| a.ceil()),
        (true, true, "rzi") => floats!(|a, _| a.trunc()),
        (true, true, "rni") => floats!(|a, _| a.round_ties_even()),
        (true, true, _) => |to, from, [a, ..]| to.rounded(from.float(a)),
        (true, false, _) if to.bits == 32 => {
            |_, from, [a, ..]| (from.integer(a) as f32).to_bits().into()
        }
        (true, false, _) => |_, from, [a, ..]| (from.integer(a) as f64).to_bits(),
        (false, true, _) => |to, from, [a, ..]| {
            let (number, half) = (from.float(a), 1_i128 << (to.bits - 1));
            let low = if to.sort == b's' { -half } else { 0 };
            match number.is_nan() && to.bits.max(from.bits) == 64 {
                true => half as u64,
                false => (number as i128).clamp(low, low + 2 * half - 1) as u64,
            }
        },
        (false, false, _) => |_, from, [a, ..]| from.integer(a) as u64,
    }
}

fn of_floats(parts: &[&str]) -> Compute {
    match *parts {
        ["add", "rz", _] => |t, _, [a, b, _]| {
            let (a, b) = (t.float(a), t.float(b));
            let nearest = t.rounded(a + b);
            let (long, short) = if a.abs() < b.abs() { (b, a) } else { (a, b) };
            let lost = short - (t.float(nearest) - long);
            nearest - u64::from(lost * (a + b).signum() < 0.0)
        },
        ["add", ..] => floats!(|a, b| a + b),
        ["sub", ..] => floats!(|a, b| a - b),
        ["mul", ..] => floats!(|a, b| a * b),
        ["div", ..] => floats!(|a, b| a / b),
        ["fma", "rn", "f32"] => |t, _, operands| {
            let [a, b, c] = operands.map(|bits| f32::from_bits(bits as u32));
            t.rounded(a.mul_add(b, c).into())
        },
        ["fma", "rn", _] => |t, _, [a, b, c]| t.float(a).mul_add(t.float(b), t.float(c)).to_bits(),
        ["min", _] => floats!(|a, b| a.min(b)),
        ["max", _] => floats!(|a, b| a.max(b)),
        ["neg", _] => |t, _, [a, ..]| a ^ 1 << (t.bits - 1),
        ["abs", _] => |t, _, [a, ..]| a & !(1 << (t.bits - 1)),
        ["copysign", _] => |t, _, [sign, size, _]| size ^ (size ^ sign) & 1 << (t.bits - 1),
        ["sqrt", ..] => floats!(|a, _| a.sqrt()),
        ["rsqrt", ..] => floats!(|a, _| a.sqrt().recip()),
        ["rcp", ..] => floats!(|a, _| a.recip()),
        ["ex2", ..] => floats!(|a, _| a.exp2()),
        ["lg2", ..] => floats!(|a, _| a.log2()),
        ["sin", ..] => floats!(|a, _| a.sin()),
        ["cos", ..] => floats!(|a, _| a.cos()),
        _ => panic!("the simulator lacks {parts:?}"),
    }
}

fn of_integers(parts: &[&str]) -> Compute {
    match *parts {
        ["add", _] => integers!(|_, a, b| a + b),
        ["sub", _] => integers!(|_, a, b| a - b),
        ["mul", "lo" | "wide", _] => integers!(|_, a, b| a.wrapping_mul(b)),
        ["mul", "hi", _] => integers!(|t, a, b| a.wrapping_mul(b) >> t.bits),
        ["mad", "lo" | "wide", _] => {
            |t, _, [a, b, c]| (t.integer(a).wrapping_mul(t.integer(b)) as u64).wrapping_add(c)
        }
        ["div", _] => integers!(|_, a, b| a.checked_div(b).unwrap_or(-1)),
        ["rem", _] => integers!(|_, a, b| a.checked_rem(b).unwrap_or(-1)),
        ["min", _] => integers!(|_, a, b| a.min(b)),
        ["max", _] => integers!(|_, a, b| a.max(b)),
        ["and", _] => integers!(|_, a, b| a & b),
        ["or", _] => integers!(|_, a, b| a | b),
        ["xor", _] => integers!(|_, a, b| a ^ b),
        ["shl", _] => integers!(|t, a, b| a << (b as u32).min(t.bits)),
        ["shr", _] => integers!(|t, a, b| a >> (b as u32).min(t.bits)),
        ["neg", _] => integers!(|_, a, _| -a),
        ["abs", _] => integers!(|_, a, _| a.unsigned_abs()),
        ["not", _] => integers!(|_, a, _| !a),
        ["popc", _] => integers!(|_, a, _| a.count_ones()),
        ["clz", _] => integers!(|t, a, _| a.leading_zeros() + t.bits - 128),
        _ => panic!("the simulator lacks {parts:?}"),
    }
}
