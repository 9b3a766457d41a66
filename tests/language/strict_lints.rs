//! Expansions must pass the strictest lints that a user's crate may have.
#![forbid(unsafe_code)]
#![deny(warnings, unused, missing_debug_implementations, clippy::pedantic)]

use crate::support::on;
use kernite::prelude::*;

#[repr(u32)]
#[derive(Clone, Copy, Debug, Element)]
enum Sign {
    Plus,
    Minus,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Element)]
struct Term {
    sign: Sign,
    size: f32,
}

#[kernel]
trait Signed {
    fn value(&self) -> f32;
}

#[kernel]
impl Signed for Term {
    fn value(&self) -> f32 {
        match self.sign {
            Sign::Plus => self.size,
            Sign::Minus => -self.size,
        }
    }
}

#[kernel]
impl std::ops::Neg for Term {
    type Output = f32;

    fn neg(self) -> f32 {
        -self.value()
    }
}

#[kernel]
fn double(x: f32) -> f32 {
    assert!(x.is_finite(), "{x} is too large");
    x * 2.0
}

#[derive(Debug, KernelArgs)]
struct Negate<'a> {
    terms: &'a [Term],
    results: Vec<f32>,
}

#[kernel(fast_math)]
impl Kernel for Negate<'_> {
    fn run(&mut self, item: WorkItem) {
        let i = item.global_id(0);
        self.results[i] = double(-self.terms[i]);
    }
}

#[test]
fn such_a_crate_compiles_and_runs() {
    let terms = [Term { sign: Sign::Plus, size: 1.0 }, Term { sign: Sign::Minus, size: 2.0 }];
    let mut kernel = Negate { terms: &terms, results: vec![0.0; 2] };
    on(&Device::cpu()).execute(&mut kernel, 2).unwrap();
    assert_eq!(kernel.results, [-2.0, 4.0]);
}
