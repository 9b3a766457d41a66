//! The instructions in use, under their names in the Arm manual, with their operand fields zero.
//!
//! General ones work on 64 bits. A pair holds the forms for lanes of 32 and of 64 bits.

use kernite_ir::Scalar;

pub(super) type Opcode = u32;
pub(super) type Pair = [Opcode; 2];

/// The form for lanes that hold a `ty`.
pub(super) fn sized(pair: Pair, ty: Scalar) -> Opcode {
    pair[usize::from(ty.size() == 8)]
}

const fn integers(opcode: Opcode) -> Pair {
    [opcode | 2 << 22, opcode | 3 << 22]
}

const fn floats(opcode: Opcode) -> Pair {
    [opcode, opcode | 1 << 22]
}

#[derive(Clone, Copy)]
pub(super) enum Condition {
    Equal = 0,
    NotEqual = 1,
    Lower = 3,
    LowerOrSame = 9,
    Less = 11,
    LessOrEqual = 13,
}

/// A load or a store of `1 << scale` bytes, in its form with an unscaled offset.
#[derive(Clone, Copy)]
pub(super) struct Transfer {
    pub opcode: Opcode,
    pub scale: u32,
}

const fn transfer(kind: Opcode, bytes: usize) -> Transfer {
    let scale = bytes.ilog2();
    Transfer { opcode: kind | (scale & 3) << 30 | scale >> 2 << 23, scale }
}

/// The load that gives canonical bits.
pub(super) const fn ldr(ty: Scalar) -> Transfer {
    transfer(if ty.is_signed() && ty.size() < 8 { 0x3880_0000 } else { 0x3840_0000 }, ty.size())
}

pub(super) const fn str(ty: Scalar) -> Transfer {
    transfer(0x3800_0000, ty.size())
}

/// Fills the low bytes of a vector.
pub(super) const fn ldr_vector(bytes: usize) -> Transfer {
    transfer(0x3c40_0000, bytes)
}

pub(super) const fn str_vector(bytes: usize) -> Transfer {
    transfer(0x3c00_0000, bytes)
}

/// An instruction that names one lane, of those that hold a `ty`.
pub(super) fn at_lane(pair: Pair, ty: Scalar, lane: u32) -> Opcode {
    sized(pair, ty) | ((2 * lane + 1) * ty.size().max(4) as u32) << 16
}

/// Doubles the size of the low lanes, which have `bytes` bytes.
pub(super) fn xtl(signed: bool, bytes: usize) -> Opcode {
    (if signed { SSHLL } else { USHLL }) | (8 * bytes as u32) << 16
}

/// Cuts the lanes to half their size, which is `bytes` bytes.
pub(super) fn xtn(bytes: usize) -> Opcode {
    0x0e21_2800 | bytes.ilog2() << 22
}

/// `UBFM`, `SBFM` or a logical instruction with an immediate, with its `immr` and `imms`.
pub(super) fn bitfield(opcode: Opcode, rotation: u32, last: u32) -> Opcode {
    opcode | (rotation % 64) << 16 | last << 10
}

pub(super) fn conditional(opcode: Opcode, condition: Condition) -> Opcode {
    opcode | (condition as u32) << 12
}

/// Branches if the condition holds.
pub(super) fn b_if(condition: Condition) -> Opcode {
    B_COND | condition as u32
}

/// The conditional branch that is taken when this one is not.
pub(super) fn opposite(branch: Opcode) -> Opcode {
    branch ^ if branch & 0xff00_0000 == B_COND { 1 } else { CBZ ^ CBNZ }
}

macro_rules! instructions {
    ($($ty:ty { $($name:ident = $value:expr;)* })*) => {$($(
        pub(super) const $name: $ty = $value;
    )*)*};
}

instructions! {
    Opcode {
        ADD = 0x8b00_0000;
        SUB = 0xcb00_0000;
        SUBS = 0xeb00_0000;
        AND = 0x8a00_0000;
        ORR = 0xaa00_0000;
        EOR = 0xca00_0000;
        MUL = 0x9b00_7c00;
        MSUB = 0x9b00_8000;
        SMULH = 0x9b40_7c00;
        UMULH = 0x9bc0_7c00;
        UDIV = 0x9ac0_0800;
        SDIV = 0x9ac0_0c00;
        LSLV = 0x9ac0_2000;
        LSRV = 0x9ac0_2400;
        ASRV = 0x9ac0_2800;
        CSEL = 0x9a80_0000;
        CLZ = 0xdac0_1000;
        RBIT = 0xdac0_0000;
        UBFM = 0xd340_0000;
        SBFM = 0x9340_0000;

        ADD_IMM = 0x9100_0000;
        SUB_IMM = 0xd100_0000;
        SUBS_IMM = 0xf100_0000;
        AND_IMM = 0x9240_0000;
        ORR_IMM = 0xb240_0000;
        EOR_IMM = 0xd240_0000;
        MOVZ = 0xd280_0000;
        MOVN = 0x9280_0000;
        MOVK = 0xf280_0000;

        ADR = 0x1000_0000;
        B = 0x1400_0000;
        B_COND = 0x5400_0000;
        CBZ = 0xb400_0000;
        CBNZ = 0xb500_0000;
        TBZ = 0x3600_0000;
        BR = 0xd61f_0000;
        BLR = 0xd63f_0000;
        RET = 0xd65f_03c0;
        UDF = 0;

        AND_VECTOR = 0x4e20_1c00;
        BIC_VECTOR = 0x4e60_1c00;
        ORR_VECTOR = 0x4ea0_1c00;
        EOR_VECTOR = 0x6e20_1c00;
        BSL = 0x6e60_1c00;
        BIT = 0x6ea0_1c00;
        BIF = 0x6ee0_1c00;
        MUL_4S = 0x4ea0_9c00;
        SMAX_4S = 0x4ea0_6400;
        SMIN_4S = 0x4ea0_6c00;
        UMAX_4S = 0x6ea0_6400;
        UMIN_4S = 0x6ea0_6c00;
        UMULL_2D = 0x2ea0_c000;
        SHL = 0x4f00_5400;
        SSHR = 0x4f00_0400;
        USHR = 0x6f00_0400;
        SSHLL = 0x0f00_a400;
        USHLL = 0x2f00_a400;
        FCVTL_2D = 0x0e61_7800;
        FCVTN_2S = 0x0e61_6800;
        TBL_2 = 0x4e00_2000;
        CNT_8B = 0x0e20_5800;
        ADDV_8B = 0x0e31_b800;
    }
    Pair {
        LDXR = [0x885f_7c00, 0xc85f_7c00];
        STXR = [0x8800_7c00, 0xc800_7c00];

        ADD_VECTOR = integers(0x4e20_8400);
        SUB_VECTOR = integers(0x6e20_8400);
        NEG_VECTOR = integers(0x6e20_b800);
        SSHL = integers(0x4e20_4400);
        USHL = integers(0x6e20_4400);
        CMEQ = integers(0x6e20_8c00);
        ZIP1 = integers(0x4e00_3800);
        ZIP2 = integers(0x4e00_7800);
        CMTST = integers(0x4e20_8c00);
        CMGT = integers(0x4e20_3400);
        CMGE = integers(0x4e20_3c00);
        CMHI = integers(0x6e20_3400);
        CMHS = integers(0x6e20_3c00);
        ADDV_OR_ADDP = [0x4eb1_b800, 0x5ef1_b800];

        FADD = floats(0x4e20_d400);
        FSUB = floats(0x4ea0_d400);
        FMUL = floats(0x6e20_dc00);
        FDIV = floats(0x6e20_fc00);
        FMLA = floats(0x4e20_cc00);
        FSQRT = floats(0x6ea1_f800);
        FCMEQ = floats(0x4e20_e400);
        FCMGE = floats(0x6e20_e400);
        FCMGT = floats(0x6ea0_e400);
        FRINTN = floats(0x4e21_8800);
        FRINTM = floats(0x4e21_9800);
        FRINTP = floats(0x4ea1_8800);
        FRINTZ = floats(0x4ea1_9800);
        SCVTF = floats(0x4e21_d800);
        FCVTZS = floats(0x4ea1_b800);

        DUP_GENERAL = [0x4e00_0c00; 2];
        DUP_LANE = [0x4e00_0400; 2];
        INS = [0x4e00_1c00; 2];
        UMOV = [0x0e00_3c00, 0x4e00_3c00];
        SMOV = [0x4e00_2c00; 2];
    }
    Transfer {
        LDR_X = ldr(Scalar::U64);
        STR_X = str(Scalar::U64);
        LDR_Q = ldr_vector(16);
        STR_Q = str_vector(16);
        PRFM = transfer(0x3880_0000, 8);
    }
}
