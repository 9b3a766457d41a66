//! What every workload provides.

use anyhow::Result;
use kernite::Number;
use kernite::prelude::*;
use rayon::prelude::*;

/// A kernel's body, apart from the arithmetic in which it runs.
#[kernel]
pub trait Body {
    fn work(&mut self, item: WorkItem);
}

/// A body in Rust's arithmetic.
#[derive(KernelArgs)]
pub struct Strict<'a, W: KernelArgs>(pub &'a mut W);

#[kernel]
impl<W: Body + KernelArgs> Kernel for Strict<'_, W> {
    fn run(&mut self, item: WorkItem) {
        self.0.work(item);
    }
}

/// A body in fast math.
#[derive(KernelArgs)]
pub struct Fast<'a, W: KernelArgs>(pub &'a mut W);

#[kernel(fast_math)]
impl<W: Body + KernelArgs> Kernel for Fast<'_, W> {
    fn run(&mut self, item: WorkItem) {
        self.0.work(item);
    }
}

/// A body with its data, and the hand-written code that does the same.
pub trait Workload: Body + KernelArgs + Send + Sync {
    const NAME: &str;
    /// The size on a CPU, and a smaller one for an unoptimised build.
    const CPU_SIZES: [usize; 2];
    const GPU_SIZE: Option<usize> = None;
    type Output: Number + ocl::OclPrm;

    /// With the same random data each time.
    fn new(size: usize) -> Self;
    fn range(&self) -> NdRange;
    fn output(&self) -> &Buffer<Self::Output>;
    fn by_rayon(&self, output: &mut [Self::Output]) -> Result<()>;

    /// The buffers that its peers take after the output.
    fn inputs(&self) -> Result<Vec<&[f32]>> {
        Ok(Vec::new())
    }

    /// Its kernels in `peers/workloads.cl`, the plain one first.
    fn peers(&self) -> Vec<Peer> {
        Vec::new()
    }

    fn cpu_size() -> usize {
        Self::CPU_SIZES[usize::from(cfg!(debug_assertions))]
    }
}

/// How to launch a hand-written kernel.
pub struct Peer {
    pub entry: &'static str,
    pub group: [usize; 2],
    /// The elements in dimension 0 that one of its items covers.
    pub width: usize,
    /// The bits of its last parameter.
    pub scalar: Option<u32>,
}

impl Peer {
    pub(super) fn new(entry: &'static str, group: [usize; 2], scalar: Option<usize>) -> Self {
        Self { entry, group, width: 1, scalar: scalar.map(|scalar| scalar as u32) }
    }
}

/// `len` random floats from `low` to `high`; `seed` tells one input from another.
pub(super) fn floats(seed: u64, len: usize, low: f32, high: f32) -> Buffer<f32> {
    let mut values = vec![0.0; len];
    values.par_chunks_mut(1 << 16).enumerate().for_each(|(chunk, values)| {
        let mut random = fastrand::Rng::with_seed(seed << 32 | chunk as u64);
        values.fill_with(|| low + (high - low) * random.f32());
    });
    values.into()
}
