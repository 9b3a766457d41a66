//! Where a value lies while the code runs.

/// One of the processor's general registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct GeneralReg(pub u8);

/// One of the processor's vector registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct VectorReg(pub u8);

/// What can stand in the field of an instruction that names a register.
pub(crate) trait Register: Copy {
    fn number(self) -> u8;
}

impl Register for GeneralReg {
    fn number(self) -> u8 {
        self.0
    }
}

impl Register for VectorReg {
    fn number(self) -> u8 {
        self.0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Location {
    Nowhere,
    General(GeneralReg),
    Vector(VectorReg),
    /// At this offset in the frame.
    Slot(i32),
    Immediate(u64),
    Constant(Ramp),
    /// In the register that points to the frame.
    Frame,
}

/// A constant vector whose lane `i`, of `size` bytes, is `first + i * step`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Ramp {
    pub size: u8,
    pub first: u64,
    pub step: u64,
}
