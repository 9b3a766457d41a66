//! What is particular to CUDA devices, on a simulator of the driver.
#![cfg(target_os = "linux")]

mod shim;
mod support;

use kernite::prelude::*;
use kernite::{ErrorKind, OpenClSource, ProfileRegistry};
use shim::Shim;
use shim::sweep::Sweep;
use support::{assert_error, on};

/// Runs `body` in a fresh process whose only driver is the simulator.
fn simulated(body: impl FnOnce()) {
    if shim::is_loaded() { body() } else { print!("{}", Shim::simulator().rerun(&[])) }
}

fn cuda() -> Device {
    Device::find("cuda").unwrap()
}

fn best() -> Executor {
    Executor::new().unwrap().with_registry(ProfileRegistry::new())
}

#[kernel(struct Add)]
fn add(item: WorkItem, amount: u32, y: &mut Buffer<u32>) {
    y[item.global_id(0)] += amount;
}

/// Asserts that kernels run on the CPU, and that asking for CUDA tells why.
#[track_caller]
fn assert_absent(words: &str) {
    let report = best().execute(&mut Add { amount: 1, y: &mut Buffer::zeroed(4) }, 4).unwrap();
    assert_eq!(report.device(), Device::cpu().as_ref());
    let error = Device::find("cuda").unwrap_err();
    assert!(
        error.kind() == ErrorKind::UnknownDevice && error.to_string().contains(words),
        "{error}"
    );
}

#[test]
fn a_card_without_opencl_is_the_default() {
    simulated(|| {
        let device = Device::find(" CUDA:0 ").unwrap();
        assert!(device.is_cuda() && !device.is_opencl() && !Device::cpu().is_cuda());
        assert_eq!(Device::all(), [cuda(), Device::cpu(), Device::sequential()]);
        assert_eq!(
            [Device::find("gpu").unwrap(), Device::find("simulator").unwrap()],
            [cuda(), cuda()]
        );
        assert!(["cuda:1", "cuda:x", "opencl"].iter().all(|spec| Device::find(spec).is_err()));
        let (executor, y) = (best(), &mut Buffer::zeroed(4));
        let report = executor.execute(&mut Add { amount: 3, y }, 4).unwrap();
        assert_eq!((report.device().name(), y.get(3).unwrap()), ("simulator (CUDA)", 3));
        let explanation = executor.explain(&mut Add { amount: 3, y }, 4).unwrap();
        assert!(explanation.code().contains(".visible .entry Add_("), "{}", explanation.code());
    });
}

#[test]
fn a_card_with_opencl_keeps_that_as_its_default() {
    const TYPE: u32 = 0x1000;
    const EXTENSIONS: u32 = 0x1030;
    const UUID: u32 = 0x106A;
    if !shim::is_loaded() {
        let simulator = std::env::current_exe().unwrap().with_file_name("libcuda_simulator.so");
        let variables = [("KERNITE_CUDA_LIBRARY", simulator.to_str().unwrap())];
        return Shim::build().iter().for_each(|shim| _ = shim.rerun(&variables));
    }
    shim::answer(TYPE, 4_u64.to_ne_bytes());
    shim::answer(EXTENSIONS, "cl_khr_device_uuid");
    shim::answer(UUID, [7; 16]);
    assert!(Device::find("gpu").unwrap().is_opencl() && !Device::all().iter().any(Device::is_cuda));
    assert_ne!(cuda(), Device::find("gpu").unwrap());
}

#[test]
fn no_driver_is_named() {
    support::isolated(
        &[("KERNITE_CUDA_LIBRARY", "absent.so"), ("KERNITE_OPENCL_LIBRARY", "-")],
        || {
            assert_absent("there is no CUDA: absent.so");
        },
    );
}

#[test]
fn a_library_that_lacks_a_function_is_too_old() {
    support::isolated(
        &[("KERNITE_CUDA_LIBRARY", "libc.so.6"), ("KERNITE_OPENCL_LIBRARY", "-")],
        || {
            assert_absent("older than CUDA 10.0: it lacks cuInit");
        },
    );
}

#[test]
fn an_old_driver_is_named() {
    simulated(|| {
        shim::DRIVER_VERSION.set(9020);
        assert_absent("older than CUDA 10.0: it is CUDA 9.2");
    });
}

#[test]
fn no_card_is_named() {
    simulated(|| {
        shim::HAS_NO_CARD.set(true);
        assert_absent("cuInit gave CUDA_ERROR_NO_DEVICE");
    });
}

#[test]
fn an_old_card_is_named() {
    simulated(|| {
        shim::CAPABILITY.set(3);
        assert_absent("has compute capability 3");
    });
}

#[test]
fn a_card_before_volta_gets_none_of_its_instructions() {
    #[kernel(struct Sums)]
    fn sums(item: WorkItem, total: &mut f64) {
        atomic::add(total, item.subgroup().sum(item.global_id(0) as f64));
    }
    simulated(|| {
        shim::CAPABILITY.set(5);
        let (executor, range, total) = (on(&cuda()), NdRange::new(64).group(64), &mut 0.0);
        let code = executor.explain(&mut Sums { total }, range).unwrap().code().to_owned();
        assert!(code.contains("sm_50") && !code.contains("shfl") && !code.contains(".add.f64"));
        executor.execute(&mut Sums { total }, range).unwrap();
        assert_eq!(*total, 32.0 * 2016.0);
    });
}

#[test]
fn a_full_card_is_an_error_or_a_reported_fallback() {
    simulated(|| {
        shim::BUDGET.set(1 << 16);
        let y = &mut Buffer::from(vec![1; 1 << 16]);
        let result = on(&cuda()).execute(&mut Add { amount: 1, y }, 4);
        assert_error(result, ErrorKind::OutOfMemory, &["Add on simulator", "OUT_OF_MEMORY"]);
        let report = best().execute(&mut Add { amount: 1, y }, 4).unwrap();
        assert_eq!((report.fallbacks().len(), y.get(0).unwrap()), (1, 2));
    });
}

#[test]
fn a_lost_context_is_named_and_made_anew() {
    simulated(|| {
        let add = || on(&cuda()).execute(&mut Add { amount: 1, y: &mut Buffer::zeroed(4) }, 4);
        add().unwrap();
        shim::LOSSES.set(1);
        assert_error(add(), ErrorKind::Driver, &["CUDA_ERROR_ILLEGAL_ADDRESS"]);
        add().unwrap();
    });
}

#[test]
fn opencl_c_is_not_for_this_device() {
    #[derive(KernelArgs)]
    struct Mark<const ONLY: bool>(Vec<u32>);
    #[kernel]
    impl<const ONLY: bool> Kernel for Mark<ONLY> {
        fn run(&mut self, _: WorkItem) {
            self.0[0] = 1;
        }

        #[allow(unsafe_code)]
        fn opencl_source() -> Option<OpenClSource<Self>> {
            // SAFETY: it is run only with an element.
            let source =
                unsafe { OpenClSource::new("kernel void k(global uint *y) { *y = 2; }", "k") };
            Some(if ONLY { source.only() } else { source })
        }
    }
    simulated(|| {
        let mut mark = Mark::<false>(vec![0]);
        on(&cuda()).execute(&mut mark, 1).unwrap();
        assert_eq!(mark.0, [1]);
        let result = on(&cuda()).execute(&mut Mark::<true>(vec![0]), 1);
        assert_error(result, ErrorKind::Unsupported, &["only as OpenCL C"]);
    });
}

#[test]
fn ids_go_on_past_the_most_groups_of_a_launch_and_across_parts() {
    #[kernel(struct Rows)]
    fn rows(item: WorkItem, ids: &mut [[usize; 2]]) {
        for id in &mut ids[item.global_id(1)..][..item.group_size(0)] {
            *id = [item.global_id(1), item.group_id(1)];
        }
    }
    simulated(|| {
        shim::HAS_WATCHDOG.set(true);
        for len in [2 * 70_000, 2 * 140_000] {
            let mut ids = vec![[0; 2]; len];
            let range = NdRange::new([1, len]).group([1, 2]);
            let launches = shim::LAUNCHES
                .growth(|| _ = on(&cuda()).execute(&mut Rows { ids: &mut ids }, range).unwrap());
            assert!(launches > 1 && ids.iter().zip(0..).all(|(id, i)| *id == [i, i / 2]));
        }
    });
}

#[test]
fn accesses_that_are_joined_into_vectors_keep_their_order() {
    /// Each octal digit is a load or a store of one lane.
    #[kernel(struct Accesses)]
    fn accesses<const STEPS: u32>(item: WorkItem, pairs: &mut [[u32; 2]], seen: &mut [u32]) {
        let (i, mut total) = (item.global_id(0), 1);
        for step in 0..4 {
            let (digit, lane) = (STEPS >> (3 * step), (STEPS >> (3 * step)) as usize & 1);
            if digit & 2 == 0 {
                total = total * 16 + pairs[i][lane];
            } else {
                pairs[i][lane] = total + step;
            }
        }
        seen[i] = total;
    }
    fn agrees<const STEPS: u32>() {
        let [own, right] = [cuda(), Device::sequential()].map(|device| {
            let (mut pairs, mut seen) = ([[5, 7]; 3], [0; 3]);
            let mut kernel = Accesses::<STEPS> { pairs: &mut pairs, seen: &mut seen };
            on(&device).execute(&mut kernel, 3).unwrap();
            (pairs, seen)
        });
        assert_eq!(own, right, "{STEPS:o}");
    }
    simulated(|| {
        agrees::<0o0312>();
        agrees::<0o1203>();
        agrees::<0o3120>();
        agrees::<0o1230>();
    });
}

/// Of each call in a chain. They make its launches short even in a debug build.
const PASSES: u32 = 10;

/// Adds each amount in a call of its own, and then waits.
fn chain(executor: &Executor, y: &mut Buffer<u32>, amounts: &[u32]) -> kernite::Result<()> {
    let (queue, range) = (executor.queue(), NdRange::new(1).passes(PASSES as usize));
    let enqueued =
        amounts.iter().try_for_each(|&amount| queue.enqueue(&mut Add { amount, y }, range));
    queue.finish().and(enqueued)
}

#[test]
fn a_repeated_chain_is_replayed_and_any_other_is_not() {
    simulated(|| {
        let (executor, y) = (on(&cuda()).with_device_counters(false), &mut Buffer::from(vec![0]));
        let (mut total, mut runs) = (0, 0);
        let mut graphs = |amounts: &[u32]| {
            total += PASSES * amounts.iter().sum::<u32>();
            runs += amounts.len() as u64;
            let graphs = shim::GRAPH_LAUNCHES.growth(|| chain(&executor, y, amounts).unwrap());
            let counted = executor.registry().profile::<Add>().count();
            assert_eq!((y.get(0).unwrap(), counted), (total, runs));
            graphs
        };
        for (other, replayed) in [
            (&[1, 2, 3, 4, 5, 6][..], 1),
            (&[1, 2, 3, 4, 9, 6, 7], 1),
            (&[1, 2, 3, 4, 5, 6, 7, 8], 3),
            (&[9, 2, 3, 4, 5, 6, 7], 0),
        ] {
            // A busy machine may hold a chain up, and its count then starts over.
            assert!((0..2000).any(|_| graphs(&[1, 2, 3, 4, 5, 6, 7]) == 3));
            assert!(graphs(other) <= replayed);
        }
    });
}

#[test]
fn a_failure_as_a_chain_comes_to_be_replayed_is_an_error_or_does_no_harm() {
    Sweep::warm().briefly().of_cuda().run(|trial| {
        let (executor, y) = (on(&cuda()).with_device_counters(false), &mut Buffer::from(vec![0]));
        match trial.under_fault(|| (0..7).try_for_each(|_| chain(&executor, y, &[1]))) {
            Ok(()) => assert_eq!(y.get(0).unwrap(), 7 * PASSES),
            Err(error) => {
                assert!(trial.is_faulty() && error.to_string().contains(" gave "), "{error}")
            }
        }
        // Another chain drops the graph.
        chain(&executor, &mut Buffer::from(vec![0]), &[0]).unwrap();
    });
}
