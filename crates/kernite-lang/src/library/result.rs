//! The methods of `Result` and of `Ordering`.

use super::native::fail;
use crate::expansion::Data;
use kernite_macros::library;
use std::cmp::Ordering;

#[library(ResultMethods)]
impl<T, E> Result<T, E> {
    fn is_ok(&self) -> bool {
        matches!(self, Ok(_))
    }

    fn is_err(&self) -> bool {
        matches!(self, Err(_))
    }

    fn is_ok_and<F: FnOnce(T) -> bool>(self, holds: F) -> bool {
        if let Ok(value) = self { holds(value) } else { false }
    }

    fn is_err_and<F: FnOnce(E) -> bool>(self, holds: F) -> bool {
        if let Err(error) = self { holds(error) } else { false }
    }

    fn ok(self) -> Option<T> {
        if let Ok(value) = self { Some(value) } else { None }
    }

    fn err(self) -> Option<E> {
        if let Err(error) = self { Some(error) } else { None }
    }

    fn map<U, F: FnOnce(T) -> U>(self, f: F) -> Result<U, E> {
        Ok(f(self?))
    }

    fn map_err<G, F: FnOnce(E) -> G>(self, f: F) -> Result<T, G> {
        match self {
            Ok(value) => Ok(value),
            Err(error) => Err(f(error)),
        }
    }

    fn map_or<U, F: FnOnce(T) -> U>(self, default: U, f: F) -> U {
        if let Ok(value) = self { f(value) } else { default }
    }

    fn map_or_else<U, D: FnOnce(E) -> U, F: FnOnce(T) -> U>(self, default: D, f: F) -> U {
        match self {
            Ok(value) => f(value),
            Err(error) => default(error),
        }
    }

    fn and_then<U, F: FnOnce(T) -> Result<U, E>>(self, f: F) -> Result<U, E> {
        f(self?)
    }

    fn or_else<G, F: FnOnce(E) -> Result<T, G>>(self, f: F) -> Result<T, G> {
        match self {
            Ok(value) => Ok(value),
            Err(error) => f(error),
        }
    }

    fn unwrap(self) -> T {
        let Ok(value) = self else { return fail("called `Result::unwrap()` on an `Err` value") };
        value
    }

    fn expect(self, message: &str) -> T {
        let Ok(value) = self else { return fail(message) };
        value
    }

    fn unwrap_err(self) -> E {
        let Err(error) = self else {
            return fail("called `Result::unwrap_err()` on an `Ok` value");
        };
        error
    }

    fn unwrap_or(self, default: T) -> T {
        if let Ok(value) = self { value } else { default }
    }

    fn unwrap_or_else<F: FnOnce(E) -> T>(self, default: F) -> T {
        match self {
            Ok(value) => value,
            Err(error) => default(error),
        }
    }

    fn unwrap_or_default(self) -> T
    where
        T: Data + Default,
    {
        if let Ok(value) = self { value } else { T::default() }
    }
}

#[library(OrderingMethods)]
impl Ordering {
    fn is_eq(self) -> bool {
        self as i32 == 0
    }

    fn is_ne(self) -> bool {
        self as i32 != 0
    }

    fn is_lt(self) -> bool {
        (self as i32) < 0
    }

    fn is_le(self) -> bool {
        self as i32 <= 0
    }

    fn is_gt(self) -> bool {
        self as i32 > 0
    }

    fn is_ge(self) -> bool {
        self as i32 >= 0
    }

    fn reverse(self) -> Ordering {
        0.cmp(&(self as i32))
    }

    fn then(self, other: Ordering) -> Ordering {
        if self.is_eq() { other } else { self }
    }

    fn then_with<F: FnOnce() -> Ordering>(self, other: F) -> Ordering {
        if self.is_eq() { other() } else { self }
    }
}
