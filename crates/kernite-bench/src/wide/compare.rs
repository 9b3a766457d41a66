//! Checks and times one program beside its peer.

use super::data::Size;
use super::peer::Peer;
use super::program::{Launcher, Program};
use crate::measure::{medians, wall, warm};
use crate::plain::Plain;
use anyhow::{Context, Result, bail, ensure};
use kernite::Executor;
use rayon::prelude::*;
use std::cell::RefCell;
use std::time::Duration;

pub struct Method {
    pub executor: Executor,
    pub rival: Rival,
    pub size: Size,
    /// How long kernite runs after its first call, besides its builds.
    pub warming: Duration,
    /// With none, the first call is the only one.
    pub rounds: usize,
}

/// What kernite is timed beside.
pub enum Rival {
    /// Whole calls count.
    Rayon,
    /// The hand-written OpenCL C, on this device.
    ByHand(Plain),
    /// kernite on another device.
    Other(Executor),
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
    let (mut peer, mut others_time) = (None, None);
    match &method.rival {
        Rival::Rayon => program.by_rayon(&mut expected),
        Rival::ByHand(plain) => {
            let peer = peer.insert(Peer::new(plain, opencl)?);
            program.by_hand(peer)?;
            peer.run()?;
            peer.download(program.output(), &mut expected)?;
        }
        // Taking turns would move the data between the two.
        Rival::Other(executor) => {
            warm(method.warming, || Ok(launch(&mut program, executor)?.compile_time))?;
            let mut theirs = || Ok(launch(&mut program, executor)?.kernel_time);
            others_time = Some(medians(method.rounds, [&mut theirs])?[0]);
            expected.copy_from_slice(program.output().read()?);
        }
    }
    let first = check(&mut program, method, &expected).context("on the first call")?;
    if method.rounds == 0 {
        return Ok([Duration::ZERO, first]);
    }

    warm(method.warming, || Ok(launch(&mut program, &method.executor)?.compile_time))?;
    let shared = RefCell::new(&mut program);
    let mut theirs = || match (&peer, others_time) {
        (Some(peer), _) => peer.run(),
        (_, Some(time)) => Ok(time),
        _ => wall(|| {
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

fn launch<'a>(program: &mut impl Program, executor: &'a Executor) -> Result<Launcher<'a>> {
    let mut launcher =
        Launcher { executor, kernel_time: Duration::ZERO, compile_time: Duration::ZERO };
    program.by_kernite(&mut launcher).map(|()| launcher)
}

fn by_kernite(program: &mut impl Program, method: &Method) -> Result<Duration> {
    match method.rival {
        Rival::Rayon => wall(|| launch(program, &method.executor)),
        _ => Ok(launch(program, &method.executor)?.kernel_time),
    }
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
