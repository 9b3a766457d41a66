//! The driver's functions. A handle is the address of a box, and device memory is the host's.

use crate::faults::{self, Status, add, get};
use crate::launch::Launch;
use crate::parse::{self, Function, Module};
use std::alloc::{self, Layout};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::{CStr, c_char};
use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::SeqCst};
use std::sync::{Mutex, MutexGuard};
use std::time::Instant;

const INVALID_VALUE: Status = 1;
const OUT_OF_MEMORY: Status = 2;
const NO_DEVICE: Status = 100;
const INVALID_CONTEXT: Status = 201;
const INVALID_PTX: Status = 218;
const ILLEGAL_ADDRESS: Status = 700;
const MEMORY: usize = 4 << 30;
const SHARED_MEMORY: usize = 48 << 10;

/// The size of each allocation. Whoever holds the lock may run a command.
type Allocations = BTreeMap<u64, usize>;
static ALLOCATIONS: Mutex<Allocations> = Mutex::new(BTreeMap::new());

thread_local! {
    /// The numbers of the contexts that have been made current, from 1.
    static CURRENT: RefCell<Vec<usize>> = const { RefCell::new(Vec::new()) };
}

/// The status that the next wait gives.
type Stream = AtomicU32;
type Event = Mutex<Instant>;
type Graph = Vec<Launch>;
type Kernel = (&'static Module, &'static Function);

#[repr(C)]
struct KernelNode(&'static Kernel, [u32; 3], [u32; 3], u32, usize, &'static [*const usize; 5]);

/// Exports functions whose bodies give a `Result`. Those that `count` may be told to fail.
macro_rules! export {
    ($before:expr; $(fn $name:ident($($parameter:tt: $ty:ty),*) $body:block)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "system" fn $name($($parameter: $ty),*) -> Status {
            #[allow(unused_unsafe, clippy::unused_unit, reason = "not every body needs them")]
            // SAFETY: the caller keeps to CUDA's rules for this function.
            let body = |()| unsafe { let () = $body; Ok(()) };
            $before.and_then(body).err().unwrap_or(0)
        }
    )*};
}

fn allocations() -> MutexGuard<'static, Allocations> {
    ALLOCATIONS.lock().unwrap()
}

fn in_context() -> Result<(), Status> {
    // Handles are also given back while a thread ends.
    match CURRENT.try_with(|current| current.borrow().last().copied()) {
        Ok(None) => Err(INVALID_CONTEXT),
        Ok(Some(context)) if context as i64 <= get(&faults::losses) => Err(ILLEGAL_ADDRESS),
        _ => faults::count(false),
    }
}

fn create<T>(object: T) -> *mut T {
    add(&faults::handles, 1);
    Box::into_raw(Box::new(object))
}

/// # Safety
/// `create` made it.
unsafe fn destroy<T>(object: *mut T) {
    add(&faults::handles, -1);
    // SAFETY: as the caller promises.
    drop(unsafe { Box::from_raw(object) });
}

/// Runs `work`, whose failure the stream's next wait tells.
fn command(
    stream: Option<&Stream>,
    work: impl FnOnce(&Allocations) -> Result<(), Status>,
) -> Result<(), Status> {
    let outcome = faults::count(true).and_then(|()| work(&allocations()));
    let Some(stream) = stream else { return outcome };
    outcome.unwrap_or_else(|status| stream.store(status, SeqCst));
    Ok(())
}

/// # Safety
/// Both hold so many bytes.
unsafe fn copy(
    to: *mut u8,
    from: *const u8,
    bytes: usize,
    stream: Option<&Stream>,
) -> Result<(), Status> {
    command(stream, |_| {
        // SAFETY: as the caller promises.
        unsafe { to.copy_from(from, bytes) };
        Ok(())
    })
}

fn fill<T: Copy>(
    to: *mut T,
    pattern: T,
    count: usize,
    stream: Option<&Stream>,
) -> Result<(), Status> {
    command(stream, |all| {
        let end =
            all.range(..=to as u64).next_back().map_or(0, |(start, size)| start + *size as u64);
        (to.is_aligned() && to.wrapping_add(count) as u64 <= end)
            .then_some(())
            .ok_or(ILLEGAL_ADDRESS)?;
        // SAFETY: it lies in an allocation.
        unsafe { std::slice::from_raw_parts_mut(to, count) }.fill(pattern);
        Ok(())
    })
}

fn run(launch: Launch, stream: Option<&Stream>) -> Result<(), Status> {
    add(&faults::launches, 1);
    command(stream, |all| launch.run(|start| Some(start..start + *all.get(&start)? as u64)))
}

/// # Safety
/// Its last entry points to the arguments and to their size.
unsafe fn launch(
    &KernelNode(&(module, function), groups, threads, shared, _, extra): &KernelNode,
) -> Result<Launch, Status> {
    // SAFETY: as the caller promises.
    let parameters =
        unsafe { std::slice::from_raw_parts(extra[1].cast::<u8>(), *extra[3]) }.to_vec();
    let is_valid = parameters.len() == 8 * function.interface.len()
        && parameters.len() <= 4096
        && groups[1].max(groups[2]) <= 65_535
        && threads.iter().product::<u32>() <= 1024
        && function.required_threads.is_none_or(|required| required == threads)
        && function.shared_bytes + shared as usize <= SHARED_MEMORY;
    let launch =
        Launch { module, function, groups, threads, shared_bytes: shared as usize, parameters };
    is_valid.then_some(launch).ok_or(INVALID_VALUE)
}

/// Gives the complaints of NVIDIA's assembler, if it is at hand and refuses `text`.
fn assemble(text: &str) -> Option<Vec<u8>> {
    let mut ptxas = Command::new(std::env::var_os("KERNITE_PTXAS")?);
    ptxas
        .args(["-arch=sm_90", "-O0", "-o", "/dev/null", "-"])
        .stdin(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = ptxas.spawn().expect("KERNITE_PTXAS names a program");
    child.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    (!output.status.success()).then_some(output.stderr)
}

export! {
    Ok::<_, Status>(());
    fn cuGetErrorName(status: Status, name: &mut *const c_char) {
        *name = match status {
            OUT_OF_MEMORY => c"CUDA_ERROR_OUT_OF_MEMORY".as_ptr(),
            NO_DEVICE => c"CUDA_ERROR_NO_DEVICE".as_ptr(),
            ILLEGAL_ADDRESS => c"CUDA_ERROR_ILLEGAL_ADDRESS".as_ptr(),
            _ => std::ptr::null(),
        }
    }
    fn cuCtxPushCurrent_v2(context: usize) { _ = CURRENT.try_with(|it| it.borrow_mut().push(context)) }
    fn cuCtxPopCurrent_v2(_: usize) { _ = CURRENT.try_with(|it| it.borrow_mut().pop()) }
    fn cuCtxDestroy_v2(_: usize) { add(&faults::handles, -1) }
    fn cuMemFree_v2(start: u64) {
        let bytes = allocations().remove(&start).ok_or(INVALID_VALUE)?;
        add(&faults::handles, -1);
        add(&faults::bytes, -(bytes as i64));
        alloc::dealloc(start as *mut u8, Layout::from_size_align(bytes, 256).unwrap());
    }
    fn cuMemHostUnregister(_: usize) { add(&faults::pins, -1) }
    fn cuModuleUnload(_: usize) { add(&faults::handles, -1) }
    fn cuStreamDestroy_v2(stream: *mut Stream) { destroy(stream) }
    fn cuEventDestroy_v2(event: *mut Event) { drop(Box::from_raw(event)) }
    fn cuGraphDestroy(graph: *mut Graph) { destroy(graph) }
    fn cuGraphExecDestroy(graph: *mut Graph) { destroy(graph) }
}

export! {
    faults::count(false);
    fn cuInit(_: u32) { (get(&faults::has_no_card) == 0).then_some(()).ok_or(NO_DEVICE)? }
    fn cuDriverGetVersion(version: &mut i32) {
        *version = Some(get(&faults::driver_version) as i32).filter(|it| *it != 0).unwrap_or(12_040)
    }
    fn cuDeviceGetCount(count: &mut i32) { *count = 1 }
    fn cuDeviceGet(device: &mut i32, ordinal: i32) { *device = ordinal }
    fn cuDeviceGetName(name: &mut [u8; 10], _: i32, _: i32) { *name = *b"simulator\0" }
    fn cuDeviceGetUuid(uuid: &mut [u8; 16], _: i32) { *uuid = [7; 16] }
    fn cuDeviceTotalMem_v2(bytes: &mut usize, _: i32) { *bytes = MEMORY }
    fn cuDeviceGetAttribute(value: &mut i32, attribute: u32, _: i32) {
        *value = match attribute {
            1..=3 => 1024,
            4 => 64,
            8 => SHARED_MEMORY as i32,
            16 => 2,
            17 => get(&faults::has_watchdog) as i32,
            75 => Some(get(&faults::capability) as i32).filter(|it| *it != 0).unwrap_or(9),
            _ => 0,
        }
    }
    fn cuCtxCreate_v2(context: &mut usize, _: u32, _: i32) {
        static MADE: AtomicUsize = AtomicUsize::new(0);
        add(&faults::handles, 1);
        *context = MADE.fetch_add(1, SeqCst) + 1;
        cuCtxPushCurrent_v2(*context);
    }
}

export! {
    in_context();
    fn cuMemAlloc_v2(start: &mut u64, bytes: usize) {
        let budget = Some(get(&faults::budget)).filter(|it| *it != 0).unwrap_or(MEMORY as i64);
        (get(&faults::bytes) + bytes as i64 <= budget).then_some(()).ok_or(OUT_OF_MEMORY)?;
        let memory = alloc::alloc(Layout::from_size_align(bytes, 256).unwrap());
        memory.write_bytes(0xa5, bytes);
        add(&faults::handles, 1);
        add(&faults::bytes, bytes as i64);
        *start = memory as u64;
        allocations().insert(*start, bytes);
    }
    fn cuMemHostRegister_v2(_: usize, _: usize, _: u32) { add(&faults::pins, 1) }
    fn cuMemcpyHtoDAsync_v2(to: *mut u8, from: *const u8, bytes: usize, stream: Option<&Stream>) {
        copy(to, from, bytes, stream)?
    }
    fn cuMemcpyDtoHAsync_v2(to: *mut u8, from: *const u8, bytes: usize, stream: Option<&Stream>) {
        // Nothing runs after a command that has failed.
        let is_stuck = stream.is_some_and(|stream| stream.load(SeqCst) != 0);
        copy(to, from, if is_stuck { 0 } else { bytes }, stream)?
    }
    fn cuMemcpyDtoDAsync_v2(to: *mut u8, from: *const u8, bytes: usize, stream: Option<&Stream>) {
        copy(to, from, bytes, stream)?
    }
    fn cuMemsetD8Async(to: *mut u8, it: u8, count: usize, stream: Option<&Stream>) { fill(to, it, count, stream)? }
    fn cuMemsetD16Async(to: *mut u16, it: u16, count: usize, stream: Option<&Stream>) { fill(to, it, count, stream)? }
    fn cuMemsetD32Async(to: *mut u32, it: u32, count: usize, stream: Option<&Stream>) { fill(to, it, count, stream)? }
    fn cuModuleLoadDataEx(module: &mut *mut Module, text: *const c_char, _: u32, _: usize, log: &(*mut u8, usize)) {
        let text = CStr::from_ptr(text).to_str().unwrap();
        add(&faults::builds, 1);
        if let Some(complaints) = assemble(text) {
            log.0.copy_from(complaints.as_ptr(), complaints.len().min(log.1));
            Err(INVALID_PTX)?;
        }
        *module = create(parse::module(text));
    }
    fn cuModuleGetFunction(kernel: &mut &'static Kernel, module: &'static Module, name: *const c_char) {
        *kernel = Box::leak(Box::new((module, &module.functions[CStr::from_ptr(name).to_str().unwrap()])))
    }
    fn cuFuncGetAttribute(threads: &mut i32, _: u32, _: usize) { *threads = 1024 }
    fn cuLaunchKernel(
        kernel: &'static Kernel, x: u32, y: u32, z: u32, i: u32, j: u32, k: u32, shared: u32,
        stream: Option<&Stream>, _: usize, extra: &'static [*const usize; 5]
    ) {
        run(launch(&KernelNode(kernel, [x, y, z], [i, j, k], shared, 0, extra))?, stream)?
    }
    fn cuStreamCreate(stream: &mut *mut Stream, _: u32) { *stream = create(Stream::new(0)) }
    fn cuStreamQuery(_: usize) {}
    fn cuStreamSynchronize(stream: Option<&Stream>) {
        stream.map(|stream| stream.swap(0, SeqCst)).filter(|status| *status != 0).map_or(Ok(()), Err)?
    }
    // A stream keeps its events for later commands, so they are not counted as handles.
    fn cuEventCreate(event: &mut *mut Event, _: u32) { *event = Box::into_raw(Box::new(Instant::now().into())) }
    fn cuEventRecord(event: &Event, _: usize) { *event.lock().unwrap() = Instant::now() }
    fn cuEventSynchronize(_: usize) {}
    fn cuEventElapsedTime(milliseconds: &mut f32, start: &Event, end: &Event) {
        let start = *start.lock().unwrap();
        *milliseconds = end.lock().unwrap().duration_since(start).as_secs_f32() * 1e3
    }
    fn cuGraphCreate(graph: &mut *mut Graph, _: u32) { *graph = create(Graph::new()) }
    fn cuGraphAddKernelNode(added: &mut usize, graph: &mut Graph, before: &usize, count: usize, node: &KernelNode) {
        // Only chains are simulated.
        (count * *before == graph.len()).then_some(()).ok_or(INVALID_VALUE)?;
        graph.push(launch(node)?);
        *added = graph.len();
    }
    fn cuGraphInstantiate(instance: &mut *mut Graph, graph: &Graph, _: usize, _: usize, _: usize) {
        *instance = create(graph.clone())
    }
    fn cuGraphLaunch(graph: &Graph, stream: Option<&Stream>) {
        add(&faults::graph_launches, 1);
        graph.iter().try_for_each(|launch| run(launch.clone(), stream))?
    }
}
