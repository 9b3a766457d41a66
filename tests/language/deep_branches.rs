//! Branches that nest far deeper than a thread's stack could follow.

use crate::every_device;
use crate::support::{is_refused, on};
use kernite::prelude::*;

/// rustc checks a thousand of these far faster than as many `const` blocks.
struct Number<const N: u32>;

impl<const N: u32> Number<N> {
    const IT: u32 = N;
}

/// Doubles the arms for each `x`, and then makes them the chain of `else if`s in `tier`.
macro_rules! chain {
    ([x $($more:tt)*] $($limit:expr),*) => { chain!([$($more)*] $(2 * $limit, 2 * $limit + 1),*); };
    ([] $($limit:expr),*) => {
        #[kernel]
        fn tier(value: u32) -> u32 {
            $(if value <= Number::<{ $limit }>::IT { value ^ Number::<{ 7 * $limit }>::IT } else)* { value / 2 }
        }
    };
}

chain!([x x x x x x x x x] 1);

#[test]
fn a_chain_of_512_branches_runs_on_a_thread_of_the_usual_stack() {
    #[derive(KernelArgs)]
    struct Tiers(Vec<u32>);
    #[kernel]
    impl Kernel for Tiers {
        fn run(&mut self, item: WorkItem) {
            self.0[item.global_id(0)] = tier(self.0[item.global_id(0)]);
        }
    }
    let run = || {
        let values = Vec::from_iter((500..1100).step_by(7));
        for device in every_device() {
            let mut kernel = Tiers(values.clone());
            if is_refused(&device, on(&device).execute(&mut kernel, values.len())) {
                continue;
            }
            assert_eq!(kernel.0, Vec::from_iter(values.iter().copied().map(tier)), "on {device}");
        }
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(run).unwrap().join().unwrap();
}
