//! The instructions in use, under their names in the Intel manual.
//!
//! A pair holds the forms for lanes of 32 and of 64 bits.

use crate::machine::Register;
use kernite_ir::Scalar;

/// A mandatory prefix, as VEX numbers it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Prefix {
    None,
    X66,
    Xf3,
    Xf2,
}

/// The bytes before the opcode, as VEX numbers them.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Map {
    Plain,
    X0f,
    X0f38,
    X0f3a,
}

/// When the W bit is set.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Wide {
    Never,
    Always,
    InEvex,
}

#[derive(Clone, Copy)]
pub(super) struct Opcode {
    pub prefix: Prefix,
    pub map: Map,
    pub byte: u8,
    pub wide: Wide,
}

/// A part of an opcode that stands in place of a register.
#[derive(Clone, Copy)]
pub(super) struct Digit(u8);

impl Register for Digit {
    fn number(self) -> u8 {
        self.0
    }
}

/// An opcode that takes a digit.
pub(super) type Extended = (Opcode, Digit);
pub(super) type Pair = [Opcode; 2];

/// The form for lanes that hold a `ty`.
pub(super) fn sized(pair: Pair, ty: Scalar) -> Opcode {
    pair[usize::from(ty.size() == 8)]
}

use Map::{Plain, X0f, X0f3a, X0f38};
use Prefix::{X66, Xf2, Xf3};
use Wide::{Always, InEvex, Never};
const NP: Prefix = Prefix::None;

const fn op(prefix: Prefix, map: Map, byte: u8, wide: Wide) -> Opcode {
    Opcode { prefix, map, byte, wide }
}

const fn quad(byte: u8) -> Opcode {
    op(NP, Plain, byte, Always)
}

const fn floats(byte: u8) -> Pair {
    [op(NP, X0f, byte, Never), op(X66, X0f, byte, InEvex)]
}

const fn by_w(map: Map, byte: u8) -> Pair {
    [op(X66, map, byte, Never), op(X66, map, byte, Always)]
}

const fn by_byte(map: Map, narrow: u8, wide: u8) -> Pair {
    [op(X66, map, narrow, Never), op(X66, map, wide, InEvex)]
}

/// An operation with a form `reg, r/m` and a form `r/m, imm32`.
#[derive(Clone, Copy)]
pub(super) struct Arithmetic(pub Opcode, pub Extended);

const fn arithmetic(digit: u8) -> Arithmetic {
    Arithmetic(quad(digit << 3 | 3), (quad(0x81), Digit(digit)))
}

pub(super) const ADD: Arithmetic = arithmetic(0);
pub(super) const OR: Arithmetic = arithmetic(1);
pub(super) const AND: Arithmetic = arithmetic(4);
pub(super) const SUB: Arithmetic = arithmetic(5);
pub(super) const XOR: Arithmetic = arithmetic(6);
pub(super) const CMP: Arithmetic = arithmetic(7);

/// The low four bits of `Jcc`, `SETcc` and `CMOVcc`.
#[derive(Clone, Copy)]
pub(super) enum Condition {
    Below = 2,
    AboveOrEqual = 3,
    Equal = 4,
    NotEqual = 5,
    BelowOrEqual = 6,
    Above = 7,
    Less = 12,
    GreaterOrEqual = 13,
    LessOrEqual = 14,
    Greater = 15,
}

pub(super) const fn setcc(condition: Condition) -> Extended {
    (op(NP, X0f, 0x90 | condition as u8, Never), Digit(0))
}

pub(super) const fn cmovcc(condition: Condition) -> Opcode {
    op(NP, X0f, 0x40 | condition as u8, Always)
}

pub(super) const fn jcc(condition: Condition) -> [u8; 2] {
    [0x0f, 0x80 | condition as u8]
}

macro_rules! instructions {
    ($($ty:ty { $($name:ident = $value:expr;)* })*) => {$($(
        pub(super) const $name: $ty = $value;
    )*)*};
}

instructions! {
    &[u8] {
        JMP = &[0xe9];
        RET = &[0xc3];
        LOCK = &[0xf0];
        CQO = &[0x48, 0x99];
        VZEROUPPER = &[0xc5, 0xf8, 0x77];
        ENDBR64 = &[0xf3, 0x0f, 0x1e, 0xfa];
    }
    Opcode {
        MOV = quad(0x8b);
        MOV_32 = op(NP, Plain, 0x8b, Never);
        MOV_STORE = quad(0x89);
        MOV_STORE_32 = op(NP, Plain, 0x89, Never);
        MOV_STORE_16 = op(X66, Plain, 0x89, Never);
        MOV_STORE_8 = quad(0x88);
        MOV_IMM64 = quad(0xb8);
        MOVSXD = quad(0x63);
        MOVSX_8 = op(NP, X0f, 0xbe, Always);
        MOVSX_16 = op(NP, X0f, 0xbf, Always);
        MOVZX_8 = op(NP, X0f, 0xb6, Always);
        MOVZX_16 = op(NP, X0f, 0xb7, Always);
        LEA = quad(0x8d);
        IMUL = op(NP, X0f, 0xaf, Always);
        IMUL_IMM = quad(0x69);
        POPCNT = op(Xf3, X0f, 0xb8, Always);
        TZCNT = op(Xf3, X0f, 0xbc, Always);
        LZCNT = op(Xf3, X0f, 0xbd, Always);
        SHLX = op(X66, X0f38, 0xf7, Always);
        SHRX = op(Xf2, X0f38, 0xf7, Always);
        SARX = op(Xf3, X0f38, 0xf7, Always);
        PUSH = op(NP, Plain, 0x50, Never);
        POP = op(NP, Plain, 0x58, Never);

        KMOVW_FROM_GENERAL = op(NP, X0f, 0x92, Never);
        KMOVW_TO_GENERAL = op(NP, X0f, 0x93, Never);
        VMOVQ_FROM_GENERAL = op(X66, X0f, 0x6e, Always);
        VMOVQ_TO_GENERAL = op(X66, X0f, 0x7e, Always);
        VMOVQ_STORE = op(X66, X0f, 0xd6, InEvex);
        VPMULUDQ = op(X66, X0f, 0xf4, InEvex);
        VCVTDQ2PS = op(NP, X0f, 0x5b, Never);
        VCVTTPS2DQ = op(Xf3, X0f, 0x5b, Never);
        VCVTDQ2PD = op(Xf3, X0f, 0xe6, Never);
        VCVTTPD2DQ = op(X66, X0f, 0xe6, InEvex);
        VCVTPS2PD = op(NP, X0f, 0x5a, Never);
        VCVTPD2PS = op(X66, X0f, 0x5a, InEvex);
        VPMOVSXBD = op(X66, X0f38, 0x21, Never);
        VPMOVSXWD = op(X66, X0f38, 0x23, Never);
        VPMOVSXDQ = op(X66, X0f38, 0x25, Never);
        VPMOVZXBD = op(X66, X0f38, 0x31, Never);
        VPMOVZXWD = op(X66, X0f38, 0x33, Never);
        VPMOVZXDQ = op(X66, X0f38, 0x35, Never);
        VPMOVDB = op(Xf3, X0f38, 0x31, Never);
        VPMOVDW = op(Xf3, X0f38, 0x33, Never);
        VPMOVQD = op(Xf3, X0f38, 0x35, Never);
        VPACKUSDW = op(X66, X0f38, 0x2b, Never);
        VPACKUSWB = op(X66, X0f, 0x67, Never);
        VPSHUFD = op(X66, X0f, 0x70, Never);
        VPEXTRB = op(X66, X0f3a, 0x14, Never);
        VPEXTRW = op(X66, X0f3a, 0x15, Never);
        VPEXTRD = op(X66, X0f3a, 0x16, Never);
        VPEXTRQ = op(X66, X0f3a, 0x16, Always);
        VPERMD = op(X66, X0f38, 0x36, Never);
        VPERMI2D = op(X66, X0f38, 0x76, Never);
        VPBLENDD = op(X66, X0f3a, 0x02, Never);
        VPERMQ = op(X66, X0f3a, 0x00, Always);
        VINSERTI128 = op(X66, X0f3a, 0x38, Never);
        VEXTRACTI128 = op(X66, X0f3a, 0x39, Never);
        VINSERTI64X4 = op(X66, X0f3a, 0x3a, Always);
        VEXTRACTI64X4 = op(X66, X0f3a, 0x3b, Always);
    }
    Extended {
        MOV_IMM32 = (quad(0xc7), Digit(0));
        TEST_IMM32 = (quad(0xf7), Digit(0));
        NEG = (quad(0xf7), Digit(3));
        MUL_WIDE = (quad(0xf7), Digit(4));
        IMUL_WIDE = (quad(0xf7), Digit(5));
        DIV = (quad(0xf7), Digit(6));
        IDIV = (quad(0xf7), Digit(7));
        SHL = (quad(0xc1), Digit(4));
        SHR = (quad(0xc1), Digit(5));
        SAR = (quad(0xc1), Digit(7));
        PREFETCHT0 = (op(NP, X0f, 0x18, Never), Digit(1));
        CALL_INDIRECT = (op(NP, Plain, 0xff, Never), Digit(2));
        JMP_INDIRECT = (op(NP, Plain, 0xff, Never), Digit(4));
    }
    (Pair, Digit) {
        VPSLL = (by_byte(X0f, 0x72, 0x73), Digit(6));
        VPSRL = (by_byte(X0f, 0x72, 0x73), Digit(2));
        VPSRA = (by_w(X0f, 0x72), Digit(4));
    }
    Pair {
        XADD = [op(NP, X0f, 0xc1, Never), op(NP, X0f, 0xc1, Always)];
        CMPXCHG = [op(NP, X0f, 0xb1, Never), op(NP, X0f, 0xb1, Always)];
        VMOVS_STORE = [op(Xf3, X0f, 0x11, Never), op(Xf2, X0f, 0x11, InEvex)];
        VPUNPCKL = by_byte(X0f, 0x62, 0x6c);
        VPUNPCKH = by_byte(X0f, 0x6a, 0x6d);
        VMOVUP = floats(0x10);
        VMOVUP_STORE = floats(0x11);
        VMOVMSKP = floats(0x50);
        VSQRTP = floats(0x51);
        VADDP = floats(0x58);
        VMULP = floats(0x59);
        VSUBP = floats(0x5c);
        VMINP = floats(0x5d);
        VDIVP = floats(0x5e);
        VMAXP = floats(0x5f);
        VCMPP = floats(0xc2);
        VROUNDP = by_byte(X0f3a, 0x08, 0x09);
        VFMADD213P = by_w(X0f38, 0xa8);
        VFMADD231P = by_w(X0f38, 0xb8);
        VPADD = by_byte(X0f, 0xfe, 0xd4);
        VPSUB = by_byte(X0f, 0xfa, 0xfb);
        VPMULL = by_w(X0f38, 0x40);
        VPAND = by_byte(X0f, 0xdb, 0xdb);
        VPOR = by_byte(X0f, 0xeb, 0xeb);
        VPXOR = by_byte(X0f, 0xef, 0xef);
        VPMINS = by_w(X0f38, 0x39);
        VPMINU = by_w(X0f38, 0x3b);
        VPMAXS = by_w(X0f38, 0x3d);
        VPMAXU = by_w(X0f38, 0x3f);
        VPSRLV = by_w(X0f38, 0x45);
        VPSRAV = by_w(X0f38, 0x46);
        VPSLLV = by_w(X0f38, 0x47);
        VPCMPEQ = [op(X66, X0f, 0x76, Never), op(X66, X0f38, 0x29, InEvex)];
        VPCMPGT = [op(X66, X0f, 0x66, Never), op(X66, X0f38, 0x37, InEvex)];
        VPCMPU = by_w(X0f3a, 0x1e);
        VPCMP = by_w(X0f3a, 0x1f);
        VBLENDVP = by_byte(X0f3a, 0x4a, 0x4b);
        VBLENDMP = by_w(X0f38, 0x65);
        VPINSR = [op(X66, X0f3a, 0x22, Never), op(X66, X0f3a, 0x22, Always)];
        VPBROADCAST = by_byte(X0f38, 0x58, 0x59);
        VPBROADCAST_GENERAL = by_w(X0f38, 0x7c);
        VPMASKMOV = by_w(X0f38, 0x8c);
        VPMASKMOV_STORE = by_w(X0f38, 0x8e);
        VPGATHERD = by_w(X0f38, 0x90);
        VPSCATTERD = by_w(X0f38, 0xa0);
    }
}
