//! Where did the time go? One kernel on slices, the same on a `Buffer`, and what the profile says.
//!
//! `KERNITE_DEVICE=opencl cargo run --release --example profile_tour`

use kernite::prelude::*;

const LEN: usize = 1 << 22;
const STEPS: usize = 50;

#[derive(KernelArgs)]
struct OnSlices<'a> {
    speed: &'a [f32],
    position: &'a mut [f32],
}

#[kernel]
impl Kernel for OnSlices<'_> {
    fn run(&mut self, item: WorkItem) {
        let i = item.global_id(0);
        self.position[i] += self.speed[i];
    }
}

#[derive(KernelArgs)]
struct OnBuffers {
    speed: Buffer<f32>,
    position: Buffer<f32>,
}

#[kernel]
impl Kernel for OnBuffers {
    fn run(&mut self, item: WorkItem) {
        let i = item.global_id(0);
        self.position[i] += self.speed[i];
    }
}

fn main() -> kernite::Result<()> {
    let executor = Executor::new()?;
    let (speed, mut position) = (vec![0.5; LEN], vec![0.0; LEN]);
    for _ in 0..STEPS {
        executor.execute(&mut OnSlices { speed: &speed, position: &mut position }, LEN)?;
    }

    executor.compile::<OnBuffers>()?;
    let mut resident = OnBuffers { speed: speed.into(), position: Buffer::zeroed(LEN) };
    for _ in 0..STEPS {
        executor.execute(&mut resident, LEN)?;
    }
    assert!(position.iter().all(|&x| x == 0.5 * STEPS as f32));
    assert!(resident.position.read()? == position);

    let registry = executor.registry();
    let report = registry.profile::<OnSlices>().last_report().expect("it has run");
    println!("{registry}\n\n{report}");
    println!("{:>10}{:>10}{:>10}{:>10}{:>10}", "queued", "submitted", "started", "ended", "bytes");
    for command in report.commands() {
        for time in [command.queued, command.submitted, command.started, command.ended] {
            print!("{time:>10.2?}");
        }
        println!("{:>10}  {:?} {}", command.bytes, command.kind, command.label);
    }
    Ok(())
}
