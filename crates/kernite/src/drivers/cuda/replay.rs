//! Replays a chain of short launches that a stream has had again and again, as graphs.
//!
//! A *chain* is the launches between two waits. While one repeats those before it, its launches are
//! held back, and every [`LINKS`] of them go to the driver as one graph. Anything else that the
//! stream is asked to do first lets the held ones go. So at most a few short launches start late.

use super::api::{Api, Handle, call};
use super::module::Launch;
use crate::Result;
use std::ptr::null_mut;
use std::time::{Duration, Instant};

/// The launches of a graph. The device starts on the first graph while the host comes to the next.
const LINKS: usize = 32;
/// Fewer would gain less than a graph's own launch costs.
const MIN_LINKS: usize = 4;
/// Making a graph costs about what this many replays gain.
const REPEATS: u32 = 4;
/// The time for each launch of a chain beyond which the host is not what holds it up.
const SHORT: Duration = Duration::from_micros(25);
/// Bounds the memory of a record.
const MAX_CHAIN: usize = 4096;

#[derive(Default)]
pub(super) struct Replay {
    /// The last chain, as far as the present one has followed it.
    chain: Vec<Launch>,
    /// For each [`LINKS`] of it that have been replayed.
    graphs: Vec<Option<Handle>>,
    /// How often in a row it has been repeated, and been short.
    repeats: u32,
    /// The launches of the present chain, and those among them that the driver has had.
    asked: usize,
    given: usize,
    began: Option<Instant>,
    /// The launches of the last chain, which may have stopped short of the record.
    last_len: usize,
}

impl Replay {
    /// # Safety
    /// As [`Launch::start`], until the next [`Self::release`] has returned.
    pub unsafe fn launch(&mut self, api: &Api, stream: Handle, launch: &Launch) -> Result<()> {
        if self.began.is_none() {
            self.began = Some(Instant::now());
            if self.last_len < self.chain.len() {
                self.forget_from(api, self.last_len);
            }
        }
        if self.chain.get(self.asked) != Some(launch) {
            self.release(api, stream)?;
            self.forget_from(api, self.asked);
            // SAFETY: as the caller promises.
            unsafe { launch.start(api, stream) }?;
            self.chain.extend((self.asked < MAX_CHAIN).then(|| launch.clone()));
            (self.asked, self.given) = (self.asked + 1, self.given + 1);
            return Ok(());
        }
        self.asked += 1;
        let start = self.given - self.given % LINKS;
        let end = self.chain.len().min(start + LINKS);
        match self.repeats >= REPEATS && self.given == start && end - start >= MIN_LINKS {
            true if self.asked < end => Ok(()),
            true => self.replay(api, stream),
            false => self.release(api, stream),
        }
    }

    pub fn is_holding(&self) -> bool {
        self.given < self.asked
    }

    /// Gives the driver the launches that are held, one by one. After a failure none is held.
    pub fn release(&mut self, api: &Api, stream: Handle) -> Result<()> {
        let held = std::mem::replace(&mut self.given, self.asked)..self.asked;
        // SAFETY: whoever asked for each launch vouches for it until now.
        held.into_iter().try_for_each(|link| unsafe { self.chain[link].start(api, stream) })
    }

    fn replay(&mut self, api: &Api, stream: Handle) -> Result<()> {
        let piece = self.given / LINKS;
        self.graphs.resize(self.graphs.len().max(piece + 1), None);
        let known = self.graphs[piece].map(Ok);
        let graph = known.unwrap_or_else(|| instantiate(api, &self.chain[self.given..self.asked]));
        self.graphs[piece] = graph.as_ref().ok().copied();
        // SAFETY: it is of the very launches that are held.
        match graph.and_then(|graph| unsafe { call!(api, cuGraphLaunch(graph, stream)) }) {
            Ok(()) => self.given = self.asked,
            Err(reason) => {
                tracing::warn!(target: "kernite", %reason, "not replaying a chain as a graph");
                self.repeats = 0;
            }
        }
        self.release(api, stream)
    }

    /// Ends the present chain, whose launches have all ended or been given up.
    pub fn end(&mut self) {
        let Some(began) = self.began.take() else { return };
        let is_short = began.elapsed() < SHORT * self.asked as u32;
        let is_repeat = is_short && self.asked == self.chain.len();
        // The chain that makes the graphs is slow for that reason.
        self.repeats =
            if is_repeat || self.repeats == REPEATS { self.repeats.saturating_add(1) } else { 0 };
        (self.last_len, self.asked, self.given) = (self.asked, 0, 0);
    }

    /// Drops the record from this launch on.
    pub fn forget_from(&mut self, api: &Api, link: usize) {
        self.repeats = 0;
        self.chain.truncate(link);
        for graph in self.graphs.drain(self.graphs.len().min(link / LINKS)..).flatten() {
            // SAFETY: this is its last use. The driver keeps one that is running until it ends.
            unsafe { (api.cuGraphExecDestroy)(graph) };
        }
    }
}

/// A graph that runs `launches` in order.
fn instantiate(api: &Api, launches: &[Launch]) -> Result<Handle> {
    let [mut graph, mut last, mut instance] = [Handle::NULL; 3];
    // SAFETY: the handle has a place.
    unsafe { call!(api, cuGraphCreate(&mut graph, 0)) }?;
    let added = launches.iter().try_for_each(|launch| {
        let (before, count) = (last, usize::from(last != Handle::NULL));
        // SAFETY: the graph and its last node are live, and the driver copies the arguments.
        launch.as_node(|node| unsafe {
            call!(api, cuGraphAddKernelNode(&mut last, graph, &before, count, node))
        })
    });
    // SAFETY: the graph is live until the last call, and its instance does not need it.
    unsafe {
        let made = added.and_then(|()| {
            call!(api, cuGraphInstantiate(&mut instance, graph, null_mut(), null_mut(), 0))
        });
        (api.cuGraphDestroy)(graph);
        made.map(|()| instance)
    }
}
