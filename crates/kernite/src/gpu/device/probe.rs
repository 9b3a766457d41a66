//! Finds out whether a context works, and what one tick of its counters is.

use crate::Result;
use crate::drivers::{Clock, Counters, Driver};
use std::thread;
use std::time::{Duration, Instant};

/// Long beside a command, so that the host's readings around two tell their distance.
const PAUSE: Duration = Duration::from_micros(500);

/// The nanoseconds of one tick, as a fraction.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Tick(u64, u64);

impl Tick {
    /// What the specification demands, and what Apple's processors count in.
    const KNOWN: [Self; 2] = [Self::NANOSECOND, Self(125, 3)];
    pub const NANOSECOND: Self = Self(1, 1);

    pub fn nanos(self, counters: Counters) -> Counters {
        counters
            .map(|ticks| (ticks / self.1).saturating_mul(self.0) + ticks % self.1 * self.0 / self.1)
    }

    /// The one by which so many ticks took between these two times, give or take a tenth.
    fn fitting(ticks: u64, least: Duration, most: Duration) -> Option<Self> {
        let possible = least.mul_f64(0.9)..=most.mul_f64(1.1);
        let fits =
            |tick: &Self| possible.contains(&Duration::from_nanos(tick.nanos([ticks; 4])[0]));
        Self::KNOWN.into_iter().find(fits)
    }
}

/// Fails unless the driver runs a command.
pub(super) fn works(driver: &dyn Driver) -> Result<()> {
    ends(driver, Clock::Host, 1).map(drop)
}

/// `None` if the counters keep no time that is known.
pub(super) fn tick(driver: &dyn Driver) -> Result<Option<Tick>> {
    // A driver's first command may take any time.
    let [_, first, second] = ends(driver, Clock::Device, 3)?[..] else { return Ok(None) };
    let ticks = second.counter.zip(first.counter).and_then(|(end, start)| end.checked_sub(start));
    let (least, most) = (second.queued - first.seen, second.seen - first.queued);
    Ok(ticks.and_then(|ticks| Tick::fitting(ticks, least, most)))
}

/// When a command ended by the device's counter, and the host's times on either side of that.
#[derive(Clone, Copy)]
struct End {
    queued: Instant,
    counter: Option<u64>,
    seen: Instant,
}

/// Runs so many tiny commands, with a pause before the third.
fn ends(driver: &dyn Driver, clock: Clock, commands: usize) -> Result<Vec<End>> {
    let (memory, mut stream) = (driver.allocate(4)?, driver.stream(clock)?);
    let run = |command| {
        thread::sleep(if command == 2 { PAUSE } else { Duration::ZERO });
        let queued = Instant::now();
        stream.write([0_u8; 4][..].into(), (&*memory, 0))?;
        stream.wait()?;
        let (seen, counters) = (Instant::now(), stream.counters(command));
        Ok(End { queued, counter: counters.map(|at| at[3]), seen })
    };
    (0..commands).map(run).collect()
}

#[test]
fn a_tick_is_told_by_the_hosts_clock() {
    let [least, most] = [500, 600].map(Duration::from_micros);
    let ticks = [550_000, 13_200, 550, 0].map(|ticks| Tick::fitting(ticks, least, most));
    assert_eq!(ticks, [Some(Tick(1, 1)), Some(Tick(125, 3)), None, None]);
}
