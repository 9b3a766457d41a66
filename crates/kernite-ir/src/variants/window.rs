//! Decides when a variant is tailored, and to which launches.

use crate::analysis::Claims;
use std::sync::Arc;
use std::time::Duration;

/// No variant is tailored to launches that have run for less.
const MIN_PATIENCE: Duration = Duration::from_millis(10);

/// All that a variant could claim of some launches.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Ideal {
    /// What holds of all, and was put to the test in some.
    pub shown: Claims,
    /// Also what holds only because none reaches the code.
    pub upheld: Claims,
}

/// The launches since a variant was last considered, as far as they could have been faster.
#[derive(Default)]
pub(super) struct Window {
    /// That of all of them, and of the last.
    ideals: Option<(Ideal, Arc<Ideal>)>,
    /// The launch that may have taken most of the time, and its lead in Boyer and Moore's vote.
    majority: Option<(Arc<Ideal>, Duration)>,
    spent: Duration,
    /// How long the last build took.
    pub cost: Duration,
    /// Each window is longer than the last, lest a program that keeps changing keep building.
    earlier: u32,
}

impl Ideal {
    fn join(&mut self, other: &Self) {
        self.upheld.intersect(&other.upheld);
        self.shown.unite(&other.shown);
        self.shown.intersect(&self.upheld);
    }
}

impl Window {
    /// Adds a launch, and tells whether it is time for another variant.
    pub fn charge(&mut self, ideal: &Arc<Ideal>, time: Duration) -> bool {
        let (all, last) = self.ideals.get_or_insert_with(|| ((**ideal).clone(), ideal.clone()));
        if !Arc::ptr_eq(last, ideal) {
            all.join(ideal);
            *last = ideal.clone();
        }
        match &mut self.majority {
            Some((leader, lead)) if leader == ideal => *lead += time,
            Some((_, lead)) if *lead >= time => *lead -= time,
            Some((leader, lead)) => (*leader, *lead) = (ideal.clone(), time - *lead),
            None => self.majority = Some((ideal.clone(), time)),
        }
        self.spent += time;
        self.spent >= self.cost.max(MIN_PATIENCE) * (self.earlier + 1)
    }

    /// Whether the next variant is for such a launch.
    pub fn suits(&self, ideal: &Ideal) -> bool {
        self.favourite().is_none_or(|favourite| favourite == ideal)
    }

    /// Starts the next window. Gives the claims for this one's launches and one more that it suits.
    pub fn close(&mut self, ideal: &Ideal) -> Claims {
        let mut all = ideal.clone();
        if let (None, Some((earlier, _))) = (self.favourite(), &self.ideals) {
            all.join(earlier);
        }
        *self = Self { cost: self.cost, earlier: self.earlier + 1, ..Self::default() };
        all.shown
    }

    /// A launch that has taken three quarters of the time. It gets a variant to itself.
    fn favourite(&self) -> Option<&Ideal> {
        let (leader, lead) = self.majority.as_ref()?;
        (2 * *lead >= self.spent).then_some(leader)
    }
}
