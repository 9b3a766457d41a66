//! Which of an executor's devices a call tries first.
//!
//! `forecast` bounds the time of the call on each device. The one with the soonest likely end gets
//! it, unless a challenger has earned its turn. A challenger is a device that may be clearly faster,
//! but is untried at this size or lacks the `Buffer`s. Each call that it misses credits it with what
//! it might have saved, and a turn has a price: compiling, moving the `Buffer`s, and many times what
//! the turn may lose. So what goes on trials is a fraction of what was spent without them.

mod demand;
mod forecast;
#[cfg(test)]
mod tests;

pub(super) use demand::candidates;

use crate::{Choice, DeviceInfo};
use forecast::{Candidate, Forecast};
use kernite_profile::recording::{self, Account, Reason};
use std::time::Duration;

/// How an [`Executor`](super::Executor) chooses among its devices.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Policy {
    /// The first device that can run the call.
    #[default]
    InOrder,
    /// The device that should finish soonest, judged by the registry's latest runs of the kernel,
    /// the size of the range and where the call's `Buffer`s are. Now and then a call is a trial of
    /// another device; none runs twice. [`ProfileReport::choice`](crate::ProfileReport::choice)
    /// gives the reason. If the chosen device fails, the others follow in order.
    Fastest,
}

/// A challenger must be able to take this share of the favourite's time, or less.
const WORTH_TRYING: f64 = 0.75;
/// How many times over a trial pays for what it may lose.
const CAUTION: f64 = 8.0;
/// No credit buys a turn that may take this many times as long as usual, plus [`UNNOTICED`].
const FAR_SLOWER: f64 = 4.0;
/// In seconds.
const UNNOTICED: f64 = 0.02;

/// Chooses among `candidates`, if there are any, for a call of `items` work-items.
pub(super) fn fastest(
    account: &Account,
    candidates: &[Candidate<'_>],
    items: u64,
) -> Option<Choice> {
    let forecast = |candidate| Forecast::new(candidate, account, items);
    let mut forecasts: Vec<_> = candidates.iter().map(forecast).collect();
    // The sort is stable, so the executor's order breaks ties.
    forecasts.sort_by(|a, b| a.end().total_cmp(&b.end()));
    let (favourite, others) = forecasts.split_first()?;
    let choose =
        |chosen: &Forecast<'_>, reason| Some(recording::choice(chosen.device().clone(), reason));
    let Some(usual) = favourite.likely() else {
        let strongest = forecasts.iter().rev().max_by_key(|forecast| forecast.promise());
        return choose(strongest?, Reason::Untimed);
    };

    for challenger in others {
        let (low, high) = challenger.bounds(favourite);
        if low > usual * WORTH_TRYING {
            continue;
        }
        // The credit is still due, as it can buy a turn at a smaller call.
        let price = match high > usual * FAR_SLOWER + UNNOTICED {
            true => f64::INFINITY,
            false => challenger.entry_cost() + CAUTION * (high - usual).max(0.0),
        };
        if earn(account, challenger.device(), usual - low, price) {
            let rival = favourite.device().clone();
            return match challenger.is_certain() {
                true => choose(challenger, Reason::Move(rival)),
                false => choose(challenger, Reason::Trial(rival, duration(favourite.end()))),
            };
        }
    }
    let runner_up = others.first().filter(|other| other.likely().is_some());
    let runner_up = runner_up.map(|other| (other.device().clone(), duration(other.end())));
    choose(favourite, Reason::Soonest(duration(favourite.end()), runner_up))
}

/// Credits `device` with `gain`, then pays `price` if that is covered.
fn earn(account: &Account, device: &DeviceInfo, gain: f64, price: f64) -> bool {
    account.with_credit(device, |credit| {
        // This call's gain is still a hope, so what is left of it does not carry over.
        let has_earned = *credit + gain >= price;
        *credit = if has_earned { (*credit - price).max(0.0) } else { *credit + gain };
        has_earned
    })
}

fn duration(seconds: f64) -> Duration {
    Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX)
}
