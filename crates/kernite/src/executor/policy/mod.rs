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

use crate::Choice;
use forecast::{Candidate, Forecast};
use kernite_profile::recording::{self, Account, Doubt, Reason};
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

/// Whether a choice is for a call that will run.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stakes {
    Real,
    /// It is only asked about, and changes no credit.
    None,
}

/// A challenger must be able to take this share of the favourite's time, or less.
const WORTH_TRYING: f64 = 0.75;
/// How many times over a trial pays for what it may lose.
const CAUTION: f64 = 8.0;
/// No credit buys a weaker device a turn that may take this many times as long as usual, plus
/// [`UNNOTICED`].
const FAR_SLOWER: f64 = 4.0;
/// In seconds.
const UNNOTICED: f64 = 0.02;

/// Chooses among `candidates`, if there are any, for a call of `items` work-items.
pub(super) fn fastest(
    account: &Account,
    candidates: &[Candidate<'_>],
    items: u64,
    stakes: Stakes,
) -> Option<Choice> {
    let forecast = |candidate| Forecast::new(candidate, account, items);
    let mut forecasts: Vec<_> = candidates.iter().map(forecast).collect();
    // The sort is stable, so the executor's order breaks ties.
    forecasts.sort_by(|a, b| a.end().total_cmp(&b.end()));
    let (favourite, others) = forecasts.split_first()?;
    let choose = |chosen: &Forecast<'_>, reason, doubts: Vec<_>| {
        Some(recording::choice(chosen.device().clone(), reason, doubts.into()))
    };
    let Some(usual) = favourite.likely() else {
        let strongest = forecasts.iter().rev().max_by_key(|forecast| forecast.promise());
        return choose(strongest?, Reason::Untimed, Vec::new());
    };

    let runner_up = others.first().filter(|other| other.likely().is_some());
    let mut doubts = Vec::new();
    for (position, challenger) in others.iter().enumerate() {
        let Some(doubt) = challenge(account, challenger, (favourite, usual), stakes) else {
            let rival = favourite.device().clone();
            let reason = match challenger.is_certain() {
                true => Reason::Move(rival),
                false => Reason::Trial(rival, duration(favourite.end())),
            };
            return choose(challenger, reason, Vec::new());
        };
        if position > 0 || runner_up.is_none() {
            doubts.push((challenger.device().clone(), doubt));
        }
    }
    let runner_up = runner_up.map(|other| (other.device().clone(), duration(other.end())));
    choose(favourite, Reason::Soonest(duration(favourite.end()), runner_up), doubts)
}

/// Credits `challenger` for this call, and tells why that does not buy it a turn, unless it does.
/// The favourite takes the `usual` time.
fn challenge(
    account: &Account,
    challenger: &Forecast<'_>,
    (favourite, usual): (&Forecast<'_>, f64),
    stakes: Stakes,
) -> Option<Doubt> {
    let (low, high) = challenger.bounds(favourite);
    if low > usual * WORTH_TRYING {
        return Some(match challenger.likely() {
            Some(_) => Doubt::Slower(duration(challenger.end())),
            None => Doubt::Hopeless(duration(low)),
        });
    }
    let is_risky = challenger.is_weaker(favourite) && high > usual * FAR_SLOWER + UNNOTICED;
    let (gain, price) = (usual - low, challenger.entry_cost() + CAUTION * (high - usual).max(0.0));
    account.with_credit(challenger.device(), |credit| {
        let lack = price - (*credit + gain);
        let has_earned = lack <= 0.0 && !is_risky;
        if stakes == Stakes::Real {
            // A risky device's credit can still buy a turn at a smaller call. This call's gain is
            // only a hope, so what is left of it does not carry over.
            *credit = if has_earned { (*credit - price).max(0.0) } else { *credit + gain };
        }
        (!has_earned).then(|| match is_risky {
            true => Doubt::Risky(duration(high)),
            false => Doubt::Waiting((lack / gain).ceil() as u64),
        })
    })
}

fn duration(seconds: f64) -> Duration {
    Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX)
}
