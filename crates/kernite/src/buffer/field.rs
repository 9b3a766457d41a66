//! Makes a `Buffer` a field that a kernel can have. References and `Arc` follow from this.
#![allow(unsafe_code)]

use super::Buffer;
use crate::Element;
use kernite_lang::args::{Argument, By, Field, FieldType, Hold};
use kernite_lang::expansion::BufferMethods;
use kernite_lang::expansion::view::ToIter;

// SAFETY: one field and one argument, a storage of `T`s. It is written only through a field that
// is not `Shared`, and then the kernel's exclusive borrow covers the `Buffer`.
#[diagnostic::do_not_recommend]
unsafe impl<T: Element> Field<By<'b'>> for Buffer<T> {
    fn ty(hold: Hold) -> FieldType {
        FieldType::slice::<T>(hold)
    }

    #[inline]
    fn bind<'a>(&'a self, arguments: &mut Vec<Argument<'a>>) {
        arguments.push(Argument::Resident(&self.storage, 0..self.len()));
    }

    #[inline]
    fn bind_mut<'a>(&'a mut self, arguments: &mut Vec<Argument<'a>>) {
        let whole = 0..self.len();
        arguments.push(Argument::ResidentMut(&mut self.storage, whole));
    }
}

impl<T: Element> BufferMethods for Buffer<T> {}
impl<T: Element> ToIter<T> for Buffer<T> {}
