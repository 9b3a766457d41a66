//! The methods of `Option`, and those of `bool` that make one.

use super::native::{disguise, fail};
use crate::expansion::Data;
use kernite_macros::library;
use std::{mem, option};

#[library(BoolMethods)]
impl bool {
    fn then<T, F: FnOnce() -> T>(self, f: F) -> Option<T> {
        if self { Some(f()) } else { None }
    }

    fn then_some<T>(self, value: T) -> Option<T> {
        if self { Some(value) } else { None }
    }
}

#[library(OptionMethods)]
impl<T> Option<T> {
    fn is_some(&self) -> bool {
        matches!(self, Some(_))
    }

    fn is_none(&self) -> bool {
        matches!(self, None)
    }

    fn is_some_and<F: FnOnce(T) -> bool>(self, holds: F) -> bool {
        if let Some(value) = self { holds(value) } else { false }
    }

    fn is_none_or<F: FnOnce(T) -> bool>(self, holds: F) -> bool {
        if let Some(value) = self { holds(value) } else { true }
    }

    fn as_ref(&self) -> Option<&T> {
        if let Some(value) = self { Some(value) } else { None }
    }

    fn as_mut(&mut self) -> Option<&mut T> {
        if let Some(value) = self { Some(value) } else { None }
    }

    fn iter(&self) -> option::Iter<'_, T> {
        disguise(self.into_iter())
    }

    fn unwrap(self) -> T {
        let Some(value) = self else { return fail("called `Option::unwrap()` on a `None` value") };
        value
    }

    fn expect(self, message: &str) -> T {
        let Some(value) = self else { return fail(message) };
        value
    }

    fn unwrap_or(self, default: T) -> T {
        if let Some(value) = self { value } else { default }
    }

    fn unwrap_or_else<F: FnOnce() -> T>(self, default: F) -> T {
        if let Some(value) = self { value } else { default() }
    }

    fn unwrap_or_default(self) -> T
    where
        T: Data + Default,
    {
        if let Some(value) = self { value } else { T::default() }
    }

    fn map<U, F: FnOnce(T) -> U>(self, f: F) -> Option<U> {
        if let Some(value) = self { Some(f(value)) } else { None }
    }

    fn map_or<U, F: FnOnce(T) -> U>(self, default: U, f: F) -> U {
        if let Some(value) = self { f(value) } else { default }
    }

    fn map_or_else<U, D: FnOnce() -> U, F: FnOnce(T) -> U>(self, default: D, f: F) -> U {
        if let Some(value) = self { f(value) } else { default() }
    }

    fn and<U>(self, other: Option<U>) -> Option<U> {
        if let Some(_) = self { other } else { None }
    }

    fn and_then<U, F: FnOnce(T) -> Option<U>>(self, f: F) -> Option<U> {
        if let Some(value) = self { f(value) } else { None }
    }

    fn filter<P: FnOnce(&T) -> bool>(self, keeps: P) -> Option<T> {
        match self {
            Some(value) if keeps(&value) => Some(value),
            _ => None,
        }
    }

    fn or(self, other: Option<T>) -> Option<T> {
        if let Some(_) = self { self } else { other }
    }

    fn or_else<F: FnOnce() -> Option<T>>(self, other: F) -> Option<T> {
        if let Some(_) = self { self } else { other() }
    }

    fn xor(self, other: Option<T>) -> Option<T> {
        match (&self, &other) {
            (Some(_), Some(_)) => None,
            _ => self.or(other),
        }
    }

    fn zip<U>(self, other: Option<U>) -> Option<(T, U)> {
        Some((self?, other?))
    }

    fn ok_or<E>(self, error: E) -> Result<T, E> {
        if let Some(value) = self { Ok(value) } else { Err(error) }
    }

    fn ok_or_else<E, F: FnOnce() -> E>(self, error: F) -> Result<T, E> {
        if let Some(value) = self { Ok(value) } else { Err(error()) }
    }

    fn take(&mut self) -> Option<T> {
        mem::replace(self, None)
    }

    fn replace(&mut self, value: T) -> Option<T> {
        mem::replace(self, Some(value))
    }

    fn get_or_insert(&mut self, value: T) -> &mut T {
        self.get_or_insert_with(|| value)
    }

    fn get_or_insert_with<F: FnOnce() -> T>(&mut self, make: F) -> &mut T {
        if let None = self {
            *self = Some(make());
        }
        self.as_mut().unwrap()
    }
}

#[library(OptionOfReferenceMethods)]
impl<'a, T: 'a> Option<&'a T> {
    fn copied(self) -> Option<T>
    where
        T: Copy,
    {
        if let Some(value) = self { Some(*value) } else { None }
    }

    fn cloned(self) -> Option<T>
    where
        T: Clone,
    {
        if let Some(value) = self { Some(value.clone()) } else { None }
    }
}

#[library(NestedOptionMethods)]
impl<T> Option<Option<T>> {
    fn flatten(self) -> Option<T> {
        self?
    }
}
