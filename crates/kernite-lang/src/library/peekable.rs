//! `Peekable`.

use super::native::{adapter, along, disguise, remaining};
use kernite_macros::library;
use std::iter::Peekable;

#[library(PeekableAdapter)]
impl<I: Iterator> I {
    fn peekable(self) -> Peekable<I> {
        adapter(
            (self, None::<Option<I::Item>>),
            |(inner, peeked), backwards, give| {
                if backwards && !matches!(peeked, Some(None)) {
                    for item in along(inner, true) {
                        give(item);
                    }
                }
                match peeked.take() {
                    Some(Some(item)) => give(item),
                    Some(None) => return,
                    None => {}
                }
                if !backwards {
                    for item in inner {
                        give(item);
                    }
                }
            },
            |(inner, peeked)| remaining(inner) + usize::from(matches!(peeked, Some(Some(_)))),
        )
    }
}

#[library(PeekableMethods)]
impl<I: Iterator> Peekable<I> {
    fn peek(&mut self) -> Option<&I::Item> {
        let ((inner, peeked), ..): &mut ((I, Option<Option<I::Item>>), (), ()) = disguise(self);
        peeked.get_or_insert_with(|| inner.next()).as_ref()
    }

    fn next_if<P: FnOnce(&I::Item) -> bool>(&mut self, holds: P) -> Option<I::Item> {
        if self.peek().is_some_and(holds) { self.next() } else { None }
    }

    fn next_if_eq<T: ?Sized>(&mut self, expected: &T) -> Option<I::Item>
    where
        I::Item: PartialEq<T>,
    {
        self.next_if(|item| item == expected)
    }
}
