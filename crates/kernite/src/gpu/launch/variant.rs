//! One specialised program, as a device has built it, and the ways to launch it.

use super::entry_point::EntryPoint;
use super::grid::{self, GroupShape};
use super::parts::Pace;
use super::support;
use super::tuning::{Tuning, Way};
use crate::drivers::Grid;
use crate::gpu::device::{Allocation, Gpu};
use crate::{DeviceKind, NdRange, Result};
use kernite_ir::interface::{Kernel, Parameter};
use kernite_ir::{Coarsening, Effort, Launch, Options, Program, Usage, WARP};
use std::collections::HashSet;
use std::sync::Arc;

/// A CPU's driver keeps the private arrays of a whole group on one thread's stack, and does not
/// check that they fit.
const CPU_STACK_BYTES: usize = 1 << 20;
/// The fewest threads that keep a large GPU busy.
const BUSY_THREADS: usize = 1 << 18;
/// A smaller launch takes little longer than an empty one, however it is laid out.
const MIN_ITEMS: usize = 1 << 16;
/// The same, if its items all update a few places.
const MIN_CONTENDING_ITEMS: usize = 1 << 12;

pub(super) struct Variant {
    /// It has the texts of the messages.
    pub program: Program,
    pub usage: Usage,
    /// The kernel with a thread for each work-item and then any coarse ones, or one that folds groups.
    pub forms: Vec<Form>,
    pub tuning: Tuning,
    /// Is there if long passes are launched in parts.
    pub pace: Option<Pace>,
}

pub(super) struct Form {
    pub entry_point: Arc<EntryPoint>,
    /// Each with its memory, if it is a table.
    pub parameters: Vec<(Parameter, Option<Arc<Allocation>>)>,
    coarsening: Option<Coarsening>,
    group: Option<[usize; 3]>,
}

/// How many forms are worth building for launches like this one.
pub(super) fn effort(gpu: &Gpu, usage: &Usage, launch: &Launch, is_tailored: bool) -> Effort {
    // A CPU's driver compiles each form again at its first launch.
    let is_thorough = is_tailored && gpu.properties.info.kind() != DeviceKind::Cpu;
    match items(launch.size) {
        _ if is_small(usage, launch) => Effort::Plain,
        _ if is_thorough => Effort::Thorough,
        items if usage.atomics || items >= 4 * BUSY_THREADS => Effort::Likeliest,
        _ => Effort::Plain,
    }
}

fn is_small(usage: &Usage, launch: &Launch) -> bool {
    items(launch.size) < if usage.atomics { MIN_CONTENDING_ITEMS } else { MIN_ITEMS }
}

fn items(size: [usize; 3]) -> usize {
    size.into_iter().fold(1, usize::saturating_mul)
}

impl Variant {
    pub fn build(gpu: &Gpu, program: &Program, options: Options) -> Result<Self> {
        let usage = Usage::of(program);
        let source = gpu.driver.write(program, options);
        support::check_text(gpu.properties, &source)?;
        let (module, signatures) = (gpu.driver.compile(&source)?, source.kernels);
        let with_table = |parameter| match &parameter {
            Parameter::Table(bytes) => {
                let table = Arc::new(gpu.allocate_with(bytes)?);
                Ok((parameter, Some(table)))
            }
            _ => Ok((parameter, None)),
        };
        let form = |Kernel { entry, parameters, coarsening, group }| {
            let entry_point = Arc::new(EntryPoint::new(module.clone(), entry)?);
            let parameters = parameters.into_iter().map(with_table).collect::<Result<_>>()?;
            Ok(Form { entry_point, parameters, coarsening, group })
        };
        let forms = signatures.into_iter().map(form).collect::<Result<_>>()?;
        let (pace, tuning) =
            (options.for_program(program).is_split.then(Pace::default), Tuning::default());
        Ok(Self { program: program.clone(), usage, forms, tuning, pace })
    }

    /// The way for this call, and whether its time could change that of later ones.
    pub fn way(&self, gpu: &Gpu, launch: &Launch, range: &NdRange) -> (Way, bool) {
        let fold = self.forms[0].coarsening;
        match is_small(&self.usage, launch) || fold.is_some() {
            true => (
                Way { form: 0, factor: fold.map_or(1, |how| how.factor), shape: GroupShape::USUAL },
                false,
            ),
            false => (self.tuning.pick(launch, || self.ways(gpu, launch, range)), true),
        }
    }

    /// The threads of a way, and whether there are more than its items need.
    pub fn grid(&self, way: Way, gpu: &Gpu, range: &NdRange) -> Result<(Grid, bool)> {
        let (form, mut threads) = (&self.forms[way.form], *range);
        if let Some(mut how) = form.coarsening {
            how.factor = way.factor;
            threads.size[how.dim] = how.threads(range.size[how.dim]);
            threads.group = range.group.filter(|_| self.program.uses_groups);
            threads.group.iter_mut().for_each(|group| group[how.dim] /= how.factor);
        }
        let max_items = |threads: &NdRange| {
            let most = form.entry_point.max_items(gpu, threads);
            match gpu.properties.info.kind() {
                DeviceKind::Cpu => {
                    most.min(CPU_STACK_BYTES / self.usage.private_bytes.max(1)).max(1)
                }
                _ => most,
            }
        };
        // A group that the kernel does not ask about must not keep it from running.
        if let Some(group) = threads.group.take_if(|_| !self.program.uses_groups) {
            threads.group = Some(group).filter(|&group| items(group) <= max_items(&threads));
        }
        let grid =
            grid::padded(&threads, gpu.properties, max_items(&threads), form.group, way.shape)?;
        Ok((grid, grid.size != threads.size))
    }

    /// The ways that suit a launch, the likeliest to be fastest first.
    fn ways(&self, gpu: &Gpu, launch: &Launch, range: &NdRange) -> Vec<Way> {
        let (count, way) =
            (items(launch.size), |form, factor| Way { form, factor, shape: GroupShape::USUAL });
        let (mut likely, mut others) = (Vec::new(), Vec::new());
        for (form, how) in self.forms.iter().map(|form| form.coarsening).enumerate() {
            let Some(how) = how.filter(|how| how.fits(launch)) else { continue };
            if how.is_serial {
                let most = how.factor.min(launch.size[how.dim].div_ceil(WARP));
                let factor = |threads: usize| (count / threads).clamp(1, most);
                likely.push(way(form, factor(BUSY_THREADS)));
                others.extend([BUSY_THREADS / 8, BUSY_THREADS * 8].map(|n| way(form, factor(n))));
            } else if !self.program.uses_groups || items(launch.group) / how.factor >= WARP {
                let fills = count / how.factor >= BUSY_THREADS;
                if fills { &mut likely } else { &mut others }.push(way(form, how.factor));
            }
        }
        // Unless updates are combined, an item a thread can take a thousand times as long.
        let is_combined =
            |way: &Way| self.forms[way.form].coarsening.is_some_and(|how| how.is_serial);
        // The plain form is tried second at the latest, which bounds the cost of a wrong guess.
        likely.insert(likely.len().min(1), way(0, 1));
        let mut ways = [likely, others].concat();
        ways.retain(|&way| self.grid(way, gpu, range).is_ok() || way.form == 0);
        if is_combined(&ways[0]) && !gpu.properties.sums_floats {
            ways.retain(is_combined);
        }
        let reshaped = |&way: &Way| GroupShape::OTHERS.map(|shape| Way { shape, ..way });
        let reshaped = Vec::from_iter(
            [ways[0], way(0, 1)].iter().filter(|way| ways.contains(way)).flat_map(reshaped),
        );
        ways.extend(reshaped);
        let mut seen = HashSet::new();
        ways.retain(|&way| seen.insert((way.form, way.factor, self.grid(way, gpu, range).ok())));
        ways
    }
}
