//! Walks an allocated function, and leaves to an instruction set only what differs between them.

use super::allocate::Allocation;
use super::frame::Word;
use super::function::Function;
use super::instruction::{Class, Label, Op};
use super::location::{GeneralReg, Location, VectorReg};

/// Encodes instructions for one instruction set.
pub(crate) trait Emit {
    fn bind(&mut self, label: Label);

    fn jump(&mut self, label: Label);

    /// [`Op::Exit`]
    fn exit(&mut self);

    /// [`Op::Suspend`]
    fn suspend(&mut self, next: Word);

    /// [`Op::Callout`], across which these registers must keep their values.
    fn callout(&mut self, site: u32, mask: Location, live: (&[GeneralReg], &[VectorReg]));

    fn move_vector(&mut self, to: Location, from: Location);

    /// Any other instruction.
    fn compute(&mut self, op: Op, result: Location, operands: [Location; 4]);
}

/// Emits the instructions of `function`, the cold ones last.
pub(crate) fn emit_body(function: &Function, allocation: &Allocation, out: &mut impl Emit) {
    let layout = function.layout();
    for (order, &position) in layout.iter().enumerate() {
        let instruction = function.code[position];
        let result = allocation.location(instruction.result);
        let operands = instruction.operands.map(|operand| allocation.location(operand));
        let next = layout.get(order + 1).map(|&next| function.code[next].op);
        match instruction.op {
            Op::Declare | Op::Open(_) | Op::Close(_) => {}
            Op::Label(label) => out.bind(label),
            Op::Jump(label) if next == Some(Op::Label(label)) => {}
            Op::Jump(label) => out.jump(label),
            Op::Exit => out.exit(),
            Op::Suspend(next) => out.suspend(next),
            Op::Callout(site) => {
                let (generals, vectors) = allocation.live_after(position);
                out.callout(site, operands[0], (&generals, &vectors));
            }
            Op::Move if result == operands[0] => {}
            Op::Move if function.class(instruction.result) == Class::Vector => {
                out.move_vector(result, operands[0]);
            }
            op => out.compute(op, result, operands),
        }
    }
}
