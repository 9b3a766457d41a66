//! Compares every device with the body as written, bit for bit, on random kernels.
//!
//! The build script writes the kernels. A body that uses its group cannot run as written, so the
//! race checker's interpreter stands in for it. The arguments name the devices; the default is all.
//! Drivers compile on one thread, so `KERNITE_FUZZ_SHARD=2/8` lets a process take one share in eight.

mod kernels;

use kernels::{BATCHES, Batch, Body, Data, OWN};
use kernite::{Device, ErrorKind, Executor};
use rayon::prelude::*;
use std::num::NonZeroUsize;
use std::panic::{self, AssertUnwindSafe};
use std::process::ExitCode;

/// The number of items, the size of their groups where there are any, and the uniform argument.
const LAUNCHES: [(usize, usize, usize); 2] = [(144, 48, 77), (35, 5, 2)];

fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    let named =
        std::env::args().skip(1).map(|spec| Device::find(&spec)).collect::<Result<Vec<_>, _>>()?;
    let devices = if named.is_empty() { every_device() } else { named };
    let shard = std::env::var("KERNITE_FUZZ_SHARD").unwrap_or("1/1".into());
    let (share, shares) = shard.split_once('/').ok_or("a shard is written as 2/8")?;
    let batches = BATCHES.iter().skip(share.parse::<NonZeroUsize>()?.get() - 1);
    let batches: Vec<_> = batches.step_by(shares.parse::<NonZeroUsize>()?.get()).collect();
    let differences = differences(&batches, &devices);
    differences.iter().for_each(|difference| println!("{difference}"));
    let bodies: usize = batches.iter().map(|batch| batch.bodies.len()).sum();
    let names = Vec::from_iter(devices.iter().map(Device::name)).join(", ");
    println!("{bodies} bodies on {names}: {} differences", differences.len());
    Ok(ExitCode::from(u8::from(!differences.is_empty())))
}

fn every_device() -> Vec<Device> {
    Device::all().into_iter().chain([Device::race_checker()]).collect()
}

fn differences(batches: &[&Batch], devices: &[Device]) -> Vec<String> {
    // The bodies' own panics are expected, and many.
    let hook = panic::take_hook();
    panic::set_hook(Box::new(|info| {
        if !info
            .location()
            .is_some_and(|at| at.file().contains("kernels.rs") || at.file().contains("/library/"))
        {
            eprintln!("{info}");
        }
    }));
    let check = |(batch, device): (&Batch, &Device)| {
        let cases = batch.bodies.iter().flat_map(|body| LAUNCHES.map(|launch| (body, launch)));
        let check = |(&(seed, body), launch)| {
            let difference = compare(batch, seed, body, launch, device).err()?;
            Some(format!("body {seed} with {launch:?} on {device}: {difference}"))
        };
        cases.filter_map(check).collect::<Vec<_>>()
    };
    let work: Vec<_> = batches
        .iter()
        .flat_map(|&batch| devices.iter().map(move |device| (batch, device)))
        .collect();
    let differences = work.into_par_iter().with_max_len(1).flat_map(check).collect();
    panic::set_hook(hook);
    differences
}

fn compare(
    batch: &Batch,
    seed: u64,
    body: Option<Body>,
    launch: (usize, usize, usize),
    device: &Device,
) -> Result<(), String> {
    let (items, group, uniform) = launch;
    let run = |device: &Device| {
        let mut data = Data::new(seed, items, uniform);
        (batch.run)(&Executor::on(device.clone()), &mut data, body.is_none().then_some(group))
            .map(|()| data)
    };
    let (expected, faults) = match body {
        Some(body) => as_written(body, Data::new(seed, items, uniform)),
        None => match run(&Device::race_checker()) {
            Ok(data) => (data, Vec::new()),
            Err(error) if error.to_string().contains("data race") => return Err(error.to_string()),
            Err(_) => (Data::new(seed, items, uniform), vec![[String::new(), String::new()]]),
        },
    };
    match run(device) {
        Ok(_) if !faults.is_empty() => {
            Err(format!("no fault, where there should be {:?}", faults[0]))
        }
        Ok(data) => {
            (0..items).find(|&i| data.of_item(i) != expected.of_item(i)).map_or(Ok(()), |i| {
                Err(format!(
                    "item {i} gives {:x?}, not {:x?}",
                    data.of_item(i),
                    expected.of_item(i)
                ))
            })
        }
        // Any one of the items that fault may be the one that is reported.
        Err(error) => {
            let text = error.to_string();
            let known = faults.iter().any(|words| words.iter().all(|word| text.contains(word)));
            if known && error.kind() == ErrorKind::KernelFault {
                Ok(())
            } else {
                Err(format!("{text}; expected {:?}", faults.first()))
            }
        }
    }
}

/// The data after every item has run, and the id and the cause of each item that panicked.
fn as_written(body: Body, mut data: Data) -> (Data, Vec<[String; 2]>) {
    let mut faults = Vec::new();
    for (i, own) in data.own.chunks_mut(OWN).enumerate() {
        match panic::catch_unwind(AssertUnwindSafe(|| {
            body(i, data.uniform, data.seeds[i], &data.table, own)
        })) {
            Ok(result) => data.results[i] = result,
            Err(payload) => {
                let cause = payload
                    .downcast_ref::<String>()
                    .cloned()
                    .or_else(|| payload.downcast_ref::<&str>().map(|&s| s.into()));
                faults.push([format!("[{i}, 0, 0]"), cause.unwrap_or_default()]);
            }
        }
    }
    (data, faults)
}

#[test]
fn every_device_agrees_with_the_body_as_written() {
    let devices = every_device();
    if !devices.iter().any(Device::is_opencl) {
        assert!(std::env::var_os("KERNITE_REQUIRE_OPENCL").is_none(), "there is no OpenCL device");
        std::io::Write::write_all(
            &mut std::io::stderr(),
            b"random kernels: skipped OpenCL, as there is no device\n",
        )
        .unwrap();
    }
    assert_eq!(differences(&Vec::from_iter(BATCHES), &devices), [""; 0]);
}
