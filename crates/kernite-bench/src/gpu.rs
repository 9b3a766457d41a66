//! Kernel times on a GPU beside hand-written OpenCL C: resident data, the device's counters.
#![allow(unsafe_code)]

use crate::measure::{check_agreement, geometric_mean, medians, ms, on};
use crate::output::{out, outln};
use crate::plain::{self, Plain};
use crate::workloads::{self, Fast, Peer, Strict, Visitor, Workload};
use anyhow::Result;
use kernite::{Executor, Stage};
use ocl::{Event, Program};
use std::time::Duration;

const SOURCE: &str = include_str!("../peers/workloads.cl");

struct Comparison {
    executor: Executor,
    plain: Plain,
    /// Strict, then fast.
    programs: [Program; 2],
    ratios: [Vec<f64>; 2],
}

pub fn run() -> Result<()> {
    let Some((device, plain)) = Plain::gpu()? else { return Ok(()) };
    let programs = [plain.build(SOURCE, false)?, plain.build(SOURCE, true)?];
    let mut comparison =
        Comparison { executor: on(device), plain, programs, ratios: Default::default() };
    outln!(
        "{:16}{:>11}{:>11}{:>8}{:>11}{:>11}{:>8}",
        "kernel ms",
        "by hand",
        "kernite",
        "ratio",
        "fast hand",
        "kernite",
        "ratio"
    );
    workloads::visit(&mut comparison)?;
    let [strict, fast] = comparison.ratios.map(|ratios| geometric_mean(&ratios));
    outln!("{:16}{strict:30.2}{fast:30.2}", "geometric mean");
    Ok(())
}

impl Visitor for Comparison {
    fn visit<W: Workload>(&mut self) -> Result<()> {
        let Some(size) = W::GPU_SIZE else { return Ok(()) };
        let mut workload = W::new(size);
        for (peer, counts) in workload.peers().into_iter().zip([true, false]) {
            out!("{:16}", if counts { W::NAME } else { peer.entry });
            for fast in [false, true] {
                let [theirs, ours] = self.compare(&mut workload, &peer, fast)?;
                let ratio = theirs.div_duration_f64(ours);
                out!("{:11.3}{:11.3}{ratio:8.2}", ms(theirs), ms(ours));
                self.ratios[usize::from(fast)]
                    .extend((counts && peer.entry == W::NAME).then_some(ratio));
            }
            outln!();
        }
        Ok(())
    }
}

impl Comparison {
    fn compare<W: Workload>(
        &self,
        workload: &mut W,
        peer: &Peer,
        fast: bool,
    ) -> Result<[Duration; 2]> {
        let (queue, range, len) = (&self.plain.queue, workload.range(), workload.output().len());
        let output = ocl::Buffer::<W::Output>::builder().queue(queue.clone()).len(len).build()?;
        let upload = |data: &[f32]| {
            ocl::Buffer::builder()
                .queue(queue.clone())
                .len(data.len())
                .copy_host_slice(data)
                .build()
        };
        let inputs = workload.inputs()?.into_iter().map(upload).collect::<Result<Vec<_>, _>>()?;
        let mut builder = ocl::Kernel::builder();
        builder
            .program(&self.programs[usize::from(fast)])
            .name(peer.entry)
            .queue(queue.clone())
            .arg(&output);
        inputs.iter().for_each(|input| _ = builder.arg(input));
        peer.scalar.inspect(|&bits| _ = builder.arg(bits));
        builder
            .global_work_size([range.size(0) / peer.width, range.size(1)])
            .local_work_size(peer.group);
        // SAFETY: each scalar has the size of its parameter, and the buffers hold its elements.
        let kernel = unsafe { builder.disable_arg_type_check() }.build()?;

        let mut by_hand = || {
            let mut event = Event::empty();
            // SAFETY: the workload's buffers are as long as its hand-written kernel needs.
            unsafe { kernel.cmd().enew(&mut event).enq() }?;
            plain::duration(&event)
        };
        let mut by_kernite = || {
            let report = match fast {
                true => self.executor.execute(&mut Fast(workload), range),
                false => self.executor.execute(&mut Strict(workload), range),
            };
            Ok(report?.time(Stage::Kernel))
        };
        let times = medians(11, [&mut by_hand, &mut by_kernite])?;
        let mut theirs = vec![W::Output::default(); len];
        output.read(&mut theirs).enq()?;
        check_agreement(
            W::NAME,
            workload.output().read()?,
            &theirs,
            if fast { 1e-2 } else { 1e-6 },
        )?;
        Ok(times)
    }
}
