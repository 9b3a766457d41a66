//! Checks and times one program beside its peer.

use super::data::Size;
use super::peer::Peer;
use super::program::{Launcher, Program};
use crate::measure::{medians, wall};
use crate::plain::Plain;
use anyhow::{Context, Result, bail, ensure};
use kernite::Executor;
use rayon::prelude::*;
use std::cell::RefCell;
use std::time::{Duration, Instant};

pub struct Method {
    pub executor: Executor,
    /// Where the hand-written OpenCL C runs. Without it the peer is rayon, and whole calls count.
    pub plain: Option<Plain>,
    pub size: Size,
    /// How long kernite runs after its first call, as it builds better code for what runs often.
    pub warming: Duration,
    /// With none, the first call is the only one.
    pub rounds: usize,
}

/// A program in a set.
pub struct Entry {
    pub name: &'static str,
    opencl: &'static str,
    compare: fn(&Method, &str) -> Result<[Duration; 2]>,
}

impl Entry {
    pub const fn new<P: Program>(name: &'static str, opencl: &'static str) -> Self {
        Self { name, opencl, compare: compare::<P> }
    }

    /// The times of the peer and of kernite.
    pub fn compare(&self, method: &Method) -> Result<[Duration; 2]> {
        (self.compare)(method, self.opencl)
    }
}

/// Lists programs under the names of their modules, each with the `.cl` file of that name.
macro_rules! entries {
    ($($module:ident::$program:ident),* $(,)?) => {
        &[$(Entry::new::<$module::$program>(
            stringify!($module),
            include_str!(concat!(stringify!($module), ".cl")),
        )),*]
    };
}

pub(super) use entries;

fn compare<P: Program>(method: &Method, opencl: &str) -> Result<[Duration; 2]> {
    let mut program = P::new(method.size);
    let mut expected = vec![P::Output::default(); program.output().len()];
    let mut peer = method.plain.as_ref().map(|plain| Peer::new(plain, opencl)).transpose()?;
    if let Some(peer) = &mut peer {
        program.by_hand(peer)?;
        peer.run()?;
        peer.download(program.output(), &mut expected)?;
    } else {
        program.by_rayon(&mut expected);
    }
    let first = check(&mut program, method, &expected).context("on the first call")?;
    if method.rounds == 0 {
        return Ok([Duration::ZERO, first]);
    }

    let start = Instant::now();
    while start.elapsed() < method.warming {
        by_kernite(&mut program, method)?;
    }
    let shared = RefCell::new(&mut program);
    let mut theirs = || match &peer {
        Some(peer) => peer.run(),
        None => wall(|| {
            shared.borrow().by_rayon(&mut expected);
            Ok(())
        }),
    };
    let mut ours = || by_kernite(*shared.borrow_mut(), method);
    let times = medians(method.rounds, [&mut theirs, &mut ours])?;

    if let Some(peer) = &peer {
        peer.download(program.output(), &mut expected)?;
    }
    check(&mut program, method, &expected).context("after the timed rounds")?;
    Ok(times)
}

fn by_kernite(program: &mut impl Program, method: &Method) -> Result<Duration> {
    let mut launcher = Launcher { executor: &method.executor, kernel_time: Duration::ZERO };
    let call_time = wall(|| program.by_kernite(&mut launcher))?;
    Ok(if method.plain.is_some() { launcher.kernel_time } else { call_time })
}

/// Calls kernite on a blank output, so that an earlier result cannot stand in for this one.
fn check<P: Program>(program: &mut P, method: &Method, expected: &[P::Output]) -> Result<Duration> {
    let blank = P::Output::default();
    ensure!(expected.iter().any(|&value| value != blank), "the peer's result is blank");
    program.output().fill(blank)?;
    let time = by_kernite(program, method)?;
    let ours = program.output().read()?;
    if let Some(i) = ours.par_iter().zip(expected).position_first(|(&a, &b)| !P::agree(a, b)) {
        bail!("element {i} is {:?}, but the peer's is {:?}", ours[i], expected[i]);
    }
    Ok(time)
}
