//! A queue gives what `execute` gives in the same order, and never loses a fault.

use crate::support::{devices, on};
use kernite::prelude::*;
use kernite::{ErrorKind, Primitives, ProfileReport, Queue, Result, Stage};
use kernite::{View, ViewMut};
use std::{sync::mpsc, thread};

const LEN: usize = 1009;

/// No two steps commute.
#[derive(KernelArgs)]
struct Step<'a>(u32, &'a mut Buffer<u32>);

#[kernel]
impl Kernel for Step<'_> {
    fn run(&mut self, item: WorkItem) {
        let i = item.global_id(0);
        self.1[i] = self.1[i].wrapping_mul(3).wrapping_add(self.0 ^ i as u32);
    }
}

fn step(queue: &Queue, k: u32, data: &mut Buffer<u32>) -> Result<()> {
    queue.enqueue(&mut Step(k, data), LEN)
}

/// What steps `0..count` make of zeroes.
fn after(count: u32) -> Vec<u32> {
    let one = |i| (0..count).fold(0u32, |v, k| v.wrapping_mul(3).wrapping_add(k ^ i));
    (0..LEN as u32).map(one).collect()
}

#[derive(KernelArgs)]
struct Carry<'a>(View<'a, u32>, ViewMut<'a, u32>);

#[kernel]
impl Kernel for Carry<'_> {
    fn run(&mut self, item: WorkItem) {
        self.1[item.global_id(0)] = self.0[item.global_id(0)];
    }
}

fn carry<'a>(queue: &Queue, from: View<'a, u32>, to: ViewMut<'a, u32>) -> Result<()> {
    queue.enqueue(&mut Carry(from, to), LEN)
}

#[test]
fn the_host_comes_after_queued_work_without_asking() -> Result<()> {
    for device in devices() {
        let queue = on(&device).queue();
        let [mut data, mut first, mut second] = [(); 3].map(|_| Buffer::zeroed(LEN));
        let mut slice = vec![0; LEN];
        (0..300).try_for_each(|k| step(&queue, k, &mut data))?;
        assert_eq!(data.get(LEN - 1)?, after(300)[LEN - 1], "{device}");
        (300..320).try_for_each(|k| step(&queue, k, &mut data))?;
        carry(&queue, (&data).into(), (&mut slice).into())?;
        assert!(slice == after(320), "a slice is back when `enqueue` returns, on {device}");
        (0..50).try_for_each(|k| step(&queue, k, &mut data))?;
        carry(&queue, (&slice).into(), (&mut data).into())?;
        slice.fill(0); // and one that was read is free to change

        (320..400).try_for_each(|k| step(&queue, k, &mut data))?;
        carry(&queue, (&data).into(), (&mut first).into())?;
        data.fill(0)?;
        (0..50).try_for_each(|k| step(&queue, k, &mut data))?;
        carry(&queue, (&data).into(), (&mut second).into())?;
        drop(data);
        on(&device).execute(&mut Step(7, &mut Buffer::zeroed(LEN)), LEN)?; // may reuse its memory
        assert!(first.read()? == after(400) && second.into_vec()? == after(50), "{device}");
        queue.finish()?;
    }
    Ok(())
}

#[test]
fn so_do_execute_and_other_queues_threads_and_devices() -> Result<()> {
    for one in devices() {
        for other in devices() {
            let (a, b, mut data) = (on(&one).queue(), on(&other).queue(), Buffer::zeroed(LEN));
            (0..20).try_for_each(|k| step(&a, k, &mut data))?;
            on(&other).execute(&mut Step(20, &mut data), LEN)?;
            (21..40).try_for_each(|k| step([&a, &b][k as usize / 3 % 2], k, &mut data))?;
            let elsewhere = move || (40..60).try_for_each(|k| step(&b, k, &mut data)).map(|_| data);
            let mut data = thread::spawn(elsewhere).join().unwrap()?;
            (60..70).try_for_each(|k| step(&a, k, &mut data))?;
            let same = || data.read().unwrap() == after(70);
            assert!(thread::scope(|s| s.spawn(same).join().unwrap()), "{one}, then {other}");
            a.finish()?;
        }
    }
    Ok(())
}

#[test]
fn a_fault_is_given_once_and_the_queue_recovers() -> Result<()> {
    for device in devices() {
        let (executor, mut sound) = (on(&device), Buffer::zeroed(LEN));
        let queue = executor.queue();
        for (k, (later, peek)) in (0..).zip([(0, true), (0, false), (40, false), (40, true)]) {
            let (mut spoilt, mut others) = (Buffer::zeroed(LEN), Vec::new());
            step(&queue, k, &mut sound)?;
            let mut error = queue.enqueue(&mut Step(0, &mut spoilt), LEN + 1).err();
            let seen = (peek && error.is_none()).then(|| spoilt.read().unwrap_err());
            for _ in 0..later {
                let (mut other, given) = (Buffer::zeroed(LEN), error.is_some());
                if let Err(now) = carry(&queue, (&sound).into(), (&mut other).into()) {
                    assert!(error.replace(now).is_none(), "given twice on {device}");
                    others.push((other, 0)); // it ran nothing
                } else if given {
                    others.push((other, after(k + 1)[0]));
                }
            }
            let last = if k % 2 == 0 { queue.finish() } else { queue.sum(&sound).map(drop) };
            let errors = Vec::from_iter(error.into_iter().chain(last.err()));
            assert_eq!(errors.len(), 1, "{errors:?} on {device}");
            for error in errors.iter().chain(&seen) {
                let text = error.to_string();
                assert_eq!(error.kind(), ErrorKind::KernelFault, "{text}");
                assert!(text.contains("Step") && text.contains("the index is 1009"), "{text}");
            }
            queue.finish()?;
            assert!(sound.read()? == after(k + 1) && spoilt.read().is_ok(), "{device}");
            assert!(others.iter().all(|(other, want)| other[0] == *want), "{device}");
        }
        let profile = executor.registry().profile::<Step>();
        assert_eq!((profile.count(), profile.failures()), (4, 4), "{device}");
    }
    Ok(())
}

#[test]
fn each_launch_is_a_run_that_observers_hear_in_order() -> Result<()> {
    for device in devices() {
        let (executor, (tell, heard)) = (on(&device), mpsc::channel());
        executor.registry().add_observer(move |run: &ProfileReport| {
            let is_step = run.kernel_name().contains("Step");
            tell.send((is_step, run.id(), run.time(Stage::Kernel), thread::current().id())).unwrap()
        });
        let (queue, mut data, mut want) = (executor.queue(), Buffer::zeroed(LEN), Vec::new());
        for k in 0..600 {
            step(&queue, k, &mut data)?;
            want.push((true, k as u64 + 1));
            if k % 250 == 0 {
                carry(&queue, (&data).into(), (&mut [0; LEN]).into())?;
                want.push((false, k as u64 / 250 + 1));
                let refused = queue.enqueue(&mut Step(0, &mut data), NdRange::new(LEN).group(2));
                assert_eq!(refused.unwrap_err().kind(), ErrorKind::InvalidRange, "{device}");
            }
        }
        queue.finish()?;
        let heard = Vec::from_iter(heard.try_iter());
        assert!(heard.iter().map(|run| (run.0, run.1)).eq(want), "{device}");
        assert!(heard.iter().all(|run| run.3 == thread::current().id()), "{device}");
        assert!(heard.iter().any(|run| run.0 && !run.2.is_zero()), "{device}");
        assert_eq!(executor.registry().profile::<Step>().count(), 600, "{device}");
        assert!(data.read()? == after(600), "{device}");
    }
    Ok(())
}
