//! Growth: ten times the usual size, and more than 2^32 items.

use crate::measure::{medians, ms, on, wall};
use crate::output::outln;
use crate::workloads::{Strict, Triad, Workload};
use anyhow::{Result, ensure};
use kernite::prelude::*;

pub fn run() -> Result<()> {
    outln!("{:40}{:>13}{:>11}{:>11}{:>13}", "triad", "items", "call ms", "ns an item", "host MB");
    for device in [Device::cpu()].into_iter().chain(Device::find("gpu")) {
        for items in [Triad::cpu_size(), 10 * Triad::cpu_size()] {
            let (executor, before) = (on(device.clone()), resident_bytes());
            let mut triad = Triad::new(items);
            let [time] = medians(
                5,
                [&mut || wall(|| Ok(executor.execute(&mut Strict(&mut triad), items)?))],
            )?;
            let grown = resident_bytes()
                .zip(before)
                .map(|(now, before)| now.saturating_sub(before) / 1_000_000);
            let (each, grown) =
                (ms(time) * 1e6 / items as f64, grown.map_or("?".into(), |mb| mb.to_string()));
            outln!("{:40}{items:13}{:11.2}{each:11.4}{grown:>13}", device.name(), ms(time));
        }
    }
    Device::find("gpu").map_or(Ok(()), past_32_bits)
}

/// On Linux.
fn resident_bytes() -> Option<usize> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:"))?;
    line.trim().trim_end_matches(" kB").parse().ok().map(|kilobytes: usize| kilobytes * 1024)
}

#[derive(KernelArgs)]
struct Number<'a> {
    bytes: &'a mut Buffer<u8>,
}

#[kernel]
impl Kernel for Number<'_> {
    fn run(&mut self, item: WorkItem) {
        let i = item.global_id(0);
        self.bytes[i] += (i % 251) as u8;
    }
}

fn past_32_bits(gpu: Device) -> Result<()> {
    let len = (1 << 32) + 1009;
    if gpu.limits().max_allocation < len {
        outln!("skipped {len} items: {gpu} cannot hold them");
        return Ok(());
    }
    let mut bytes = Buffer::zeroed(len);
    let report = on(gpu).execute(&mut Number { bytes: &mut bytes }, len)?;
    ensure!(
        bytes.read()?.iter().zip((0..251).cycle()).all(|(&byte, expected)| byte == expected),
        "a byte is wrong"
    );
    outln!(
        "{len} items, each with a byte of one buffer: all right, kernel {:.1?}",
        report.time(kernite::Stage::Kernel)
    );
    Ok(())
}
