//! A CUDA driver with one card, which interprets the PTX that kernite writes and fails to order.
//!
//! `KERNITE_CUDA_LIBRARY` names it. Commands run before their call returns. It checks what a real
//! driver would take on trust: the current context, and each access's bounds and alignment. If
//! `KERNITE_PTXAS` names NVIDIA's assembler, that must accept each module too.
#![allow(unsafe_code)]

mod api;
mod arithmetic;
mod faults;
mod launch;
mod parse;
