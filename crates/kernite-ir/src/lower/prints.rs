//! A print becomes a record in [`Extra::Prints`], as [`crate::report`] lays it out.

use crate::report::PRINT_WORDS;
use crate::rewrite::{Copier, Pass};
use crate::{Address, Atomic, Binary, Builder, Compare, Expr, Extra, Program, Scalar, Statement};

pub(crate) fn prints(program: &Program) -> Program {
    Copier::new(program).run(&mut Prints)
}

struct Prints;

impl Pass for Prints {
    fn statement(&mut self, copy: &mut Copier, statement: &Statement) {
        let Statement::Print(message, arguments) = statement else {
            return copy.statement(self, statement);
        };
        let arguments = copy.values(arguments.iter().copied());
        let memory = copy.builder.extra_memory(Extra::Prints, "prints");
        copy.builder.block(|b, done| {
            // Gives up unless `words` more fit after the `used` ones.
            let need = |b: &mut Builder, used, words: usize| {
                let room = b.constant(Scalar::U32, (PRINT_WORDS - 1 - words) as u64);
                let full = b.compare(Compare::Lt, room, used);
                b.jump_if(full, done);
            };
            let (count, words) = (b.address(memory, 0), 1 + arguments.len());
            let asking = b.constant(Scalar::U32, words as u64);
            // The count stops growing once it is past the end, so it cannot wrap round.
            let asked = b.emit(Scalar::U32, Expr::Atomic(Atomic::Load, count, asking));
            need(b, asked, 0);
            let used =
                b.emit(Scalar::U32, Expr::Atomic(Atomic::Update(Binary::Add), count, asking));
            need(b, used, words);
            let start = b.cast(used, Scalar::U64);
            let number = b.constant(Scalar::U64, message.index() as u64 + 1);
            for (offset, word) in (1..).zip([number].into_iter().chain(arguments)) {
                let (index, bits) = (b.binary_with(Binary::Add, start, offset), b.canonical(word));
                b.store(Address { memory, index }, bits);
            }
        });
    }
}
