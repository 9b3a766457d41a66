//! An observer that flags each run whose kernel takes far longer than is usual for it.

use kernite::prelude::*;
use kernite::{KernelProfile, ProfileReport, ReportObserver, Stage};
use std::sync::mpsc;

const ITEMS: usize = 4096;

struct SlowRuns {
    profile: KernelProfile,
    flagged: mpsc::Sender<u64>,
}

impl ReportObserver for SlowRuns {
    fn on_report(&self, report: &ProfileReport) {
        // An observer holds no lock, so it may ask the registry anything.
        let figures = self.profile.device_profile(report.device());
        if let Some(median) = figures.and_then(|figures| figures.quantile(Stage::Kernel, 0.5))
            && report.time(Stage::Kernel) > 10 * median
        {
            println!("slow, as the median kernel takes {median:.1?}: {report}");
            self.flagged.send(report.id()).ok();
        }
    }
}

#[derive(KernelArgs)]
struct Stir {
    rounds: u32,
    state: Buffer<u32>,
}

#[kernel]
impl Kernel for Stir {
    fn run(&mut self, item: WorkItem) {
        let state = &mut self.state[item.global_id(0)];
        for round in 0..self.rounds {
            *state = (*state ^ (*state >> 15) ^ round).wrapping_mul(0x2c1b_3c6d);
        }
    }
}

fn main() -> kernite::Result<()> {
    let (executor, (flagged, flags)) = (Executor::new()?, mpsc::channel());
    let profile = executor.registry().profile::<Stir>();
    profile.add_observer(SlowRuns { profile: profile.clone(), flagged });

    let mut stir = Stir { rounds: 0, state: (0..ITEMS as u32).collect() };
    for run in 1..=30 {
        stir.rounds = if run == 20 { 200_000 } else { 10 };
        executor.execute(&mut stir, ITEMS)?;
    }
    assert!(flags.try_iter().any(|run| run == 20));
    Ok(())
}
