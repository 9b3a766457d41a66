//! The order of the passes.

use crate::analysis::Claims;
use crate::lower::Meetings;
use crate::passes::Overlap;
use crate::{Coarsening, Flaws, MemoryId, Program, Usage, lower, passes, validate};
use std::collections::BTreeSet;

/// What a driver wants of a program for a GPU.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Which coarse forms to add.
    pub effort: Effort,
    /// Whether to keep to the control flow that PoCL compiles faithfully.
    pub for_pocl: bool,
    /// Whether to hide from the compiler what Mesa's gets wrong: float zeroes and narrow integers.
    pub for_mesa: bool,
    /// Whether the device has NVIDIA's shuffles, atomic sums of floats and 255 registers a thread.
    pub has_ptx: bool,
    /// Whether the text goes to an assembler, which optimises less than a compiler does.
    pub is_assembled: bool,
    /// Where fields start in their buffers.
    pub offsets: Offsets,
    /// What has to be mended of its `f32`s.
    pub flaws: Flaws,
    /// How a group that is too large for the device is dealt to fewer threads. That is then the
    /// only form.
    pub fold: Option<Coarsening>,
    /// Whether a pass may be launched in parts, each with its offset into the range.
    pub is_split: bool,
    /// The bytes of parameters that the device takes, beyond the 1,024 that all do.
    pub spare_parameter_bytes: usize,
}

impl Options {
    /// Without what `variant` cannot use.
    pub fn for_program(self, variant: &Program) -> Self {
        let flaws = self.flaws.affecting(variant);
        // Without a loop, no pass that fits in memory takes seconds.
        let is_split = self.is_split && Usage::of(variant).loops;
        match self.fold {
            // A thread's items are not the lanes of a warp.
            Some(_) => Self { flaws, is_split, effort: Effort::Plain, has_ptx: false, ..self },
            None => Self { flaws, is_split, ..self },
        }
    }
}

/// How far into their buffers the fields of a launch may start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Offsets {
    /// Not at all.
    #[default]
    None,
    /// By multiples of [`Self::ALIGNMENT`].
    Aligned,
    /// By any number of elements.
    Any,
}

impl Offsets {
    /// The bytes that a GPU loads at once.
    pub const ALIGNMENT: usize = 16;

    /// The least that allows an offset of so many bytes.
    pub fn allowing(bytes: usize) -> Self {
        match bytes {
            0 => Self::None,
            _ if bytes.is_multiple_of(Self::ALIGNMENT) => Self::Aligned,
            _ => Self::Any,
        }
    }
}

/// How many forms of a program are worth a build.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Effort {
    /// Only the one with a thread for each work-item.
    #[default]
    Plain,
    /// Also the coarse one that is likeliest to be faster.
    Likeliest,
    /// All that might be fastest.
    Thorough,
}

/// A stretch of the pipeline. A translation is optimised and readied for parallel devices once, and
/// specialised for each variant. That is unrolled, and goes to the CPU, or to a GPU in several forms.
#[derive(Clone, Copy)]
enum Stage<'a> {
    Optimise,
    Shift,
    Parallel,
    Specialise(&'a Claims),
    Unroll { in_lanes: bool, has_ptx: bool },
    Cpu { in_lanes: bool },
    Gpu { options: Options, coarsening: Option<Coarsening>, in_rounds: bool },
}

/// Runs passes. With debug assertions, it validates the program after each.
#[derive(Default)]
pub struct Pipeline<'o> {
    observer: Option<&'o mut Observer<'o>>,
}

/// Is told the name of a pass, and what that made of the program.
pub type Observer<'o> = dyn FnMut(&'static str, &Program) + 'o;

impl<'o> Pipeline<'o> {
    /// A pipeline that shows `observer` each step.
    pub fn observed(observer: &'o mut Observer<'o>) -> Self {
        Self { observer: Some(observer) }
    }

    fn run(&mut self, stage: Stage, source: &Program) -> Program {
        let mut p = Progress { pipeline: self, program: source.clone() };
        match stage {
            Stage::Optimise => {
                p.check("translate");
                p.pass("promote", passes::promote);
                p.pass("flatten conditions", passes::flatten_conditions);
                p.pass("thread jumps", passes::thread_jumps);
                p.pass("unroll over private arrays", passes::unroll_over_private_arrays);
                p.pass("promote", passes::promote);
                p.pass("flatten conditions", passes::flatten_conditions);
                p.pass("overlay", passes::overlay);
            }
            Stage::Shift => p.pass("shift", passes::shift),
            Stage::Parallel => p.pass("catch lost updates", passes::catch_lost_updates),
            Stage::Specialise(claims) => {
                p.pass("specialise", |p| passes::specialise(p, claims));
                p.pass("count from zero", passes::count_from_zero);
            }
            Stage::Unroll { in_lanes, has_ptx } => {
                if has_ptx {
                    p.pass("unroll rereads", passes::unroll_rereads);
                }
                p.pass("unroll", |p| passes::unroll(p, has_ptx));
                if in_lanes {
                    p.pass("scalarise", passes::scalarise);
                }
                p.pass("promote", passes::promote);
                p.pass("flatten", passes::flatten);
            }
            Stage::Cpu { in_lanes } => {
                p.pass("distribute", passes::distribute);
                p.pass("hoist", |p| {
                    passes::hoist(p, if in_lanes { Overlap::Rows } else { Overlap::None })
                });
                p.pass("reassociate", passes::reassociate);
                p.pass("divide by constants", passes::divide_by_constants);
                p.pass("link", lower::link);
                p.pass("reuse loads", passes::reuse_loads);
            }
            Stage::Gpu { options, coarsening, in_rounds } => {
                if let Some(how) = coarsening {
                    p.pass("coarsen", |p| passes::coarsen(p, how));
                }
                let usage = Usage::of(&p.program);
                if usage.private_bytes > 0 {
                    p.pass("fill lazily", passes::fill_lazily);
                }
                if options.is_assembled && usage.loops {
                    p.pass("forward loads", passes::forward_loads);
                }
                if usage.faults || options.is_assembled {
                    let overlap = if options.is_assembled { Overlap::All } else { Overlap::Checks };
                    p.pass("reuse loads", passes::reuse_loads);
                    p.pass("hoist", |p| passes::hoist(p, overlap));
                    p.pass("sink", passes::sink);
                }
                if options.is_assembled && usage.loops {
                    p.pass("batch rounds", passes::batch_rounds);
                }
                if usage.barriers {
                    p.pass("prefetch", passes::prefetch);
                }
                p.pass("link", lower::link);
                p.pass("combine atomics", passes::combine_atomics);
                // Asked before the lowerings hide which values the group shares.
                let meetings = if in_rounds {
                    Meetings::InRounds
                } else {
                    Meetings::choose(&p.program, options)
                };
                let needs_rounds = meetings == Meetings::InRounds;
                if meetings == Meetings::InHardware && usage.warps {
                    p.pass("faults of warps", lower::faults_of_warps);
                }
                p.pass("faults", |p| lower::faults(p, meetings));
                let zeroed = p.program.memories.len();
                p.pass("float atomics", |p| lower::float_atomics(p, options.has_ptx));
                p.pass("prints", lower::prints);
                p.pass("collectives", |p| lower::collectives(p, meetings));
                if needs_rounds {
                    p.pass("rounds", |p| lower::rounds(p, options.for_pocl));
                }
                p.pass("zero group memory", |p| lower::zero_group_memory(p, zeroed));
                p.pass("stop after fault", lower::stop_after_fault);
                p.pass("skip padding", lower::skip_padding);
                if options.for_pocl && !needs_rounds {
                    p.pass("feign divergence", lower::feign_divergence);
                }
                if let Some(how) = options.fold {
                    p.pass("fold group", |p| passes::fold_group(p, how));
                }
                if options.is_assembled && usage.barriers && !needs_rounds {
                    p.pass("unroll barriers", passes::unroll_barriers);
                }
                if options.is_assembled || options.for_mesa {
                    p.pass("widen", lower::widen);
                }
                if options.is_assembled {
                    p.pass("divide by constants", passes::divide_by_constants);
                }
                let flaws = options.flaws.affecting(&p.program);
                if flaws.flushes || flaws.is_loose {
                    p.pass("mend", |p| lower::mend(p, flaws));
                }
            }
        }
        p.program
    }

    /// Cleans up a fresh translation, for every backend.
    pub fn optimise(&mut self, program: &Program) -> Program {
        self.run(Stage::Optimise, program)
    }

    /// An optimised program for ranges that have an origin. It has further inputs.
    pub fn shift(&mut self, program: &Program) -> Program {
        self.run(Stage::Shift, program)
    }

    /// An optimised program for devices whose items run at once. It may have further inputs, and a
    /// launch that is made for it also serves its source.
    pub fn for_parallel(&mut self, program: &Program) -> Program {
        self.run(Stage::Parallel, program)
    }

    pub(crate) fn specialise(&mut self, program: &Program, claims: &Claims) -> Program {
        self.run(Stage::Specialise(claims), program)
    }

    /// A variant as SIMD lanes and GPUs get it, before their ways part.
    pub(crate) fn unroll(&mut self, variant: &Program) -> Program {
        self.run(Stage::Unroll { in_lanes: true, has_ptx: false }, variant)
    }

    /// The memories whose atomic updates some form of [`Self::for_gpu`] combines.
    pub fn combined_on_gpu(variant: &Program, options: Options) -> BTreeSet<MemoryId> {
        let mut combined = BTreeSet::new();
        let mut observer = |pass, program: &Program| {
            if pass == "link" {
                combined.extend(passes::combined(program));
            }
        };
        if Usage::of(variant).atomics {
            Pipeline::observed(&mut observer).for_gpu(variant, options);
        }
        combined
    }

    /// A variant without calls, for a backend with no compiler behind it, to run in SIMD lanes or one
    /// item at a time.
    pub fn for_cpu(&mut self, variant: &Program, in_lanes: bool) -> Program {
        let unrolled = self.run(Stage::Unroll { in_lanes, has_ptx: false }, variant);
        self.run(Stage::Cpu { in_lanes }, &unrolled)
    }

    /// A variant with a thread for each work-item, and then any coarse ones. They have no calls,
    /// faults or prints, and only such collectives and atomic floats as the device has. The whole
    /// group reaches each of their barriers, and they clear their own group memory.
    pub fn for_gpu(&mut self, variant: &Program, options: Options) -> Vec<Program> {
        let options = options.for_program(variant);
        let usage = Usage::of(variant);
        // Otherwise the driver's own compiler unrolls as well as we would, from a shorter text.
        let needs_unrolling = usage.faults
            || usage.private_bytes > 0
            || options.is_assembled
            || options.has_ptx && passes::has_rereads(variant);
        let unroll = Stage::Unroll { in_lanes: true, has_ptx: options.has_ptx };
        let unrolled =
            (needs_unrolling || options.effort != Effort::Plain).then(|| self.run(unroll, variant));
        let unrolled = unrolled.as_ref().unwrap_or(variant);
        let plain = (if needs_unrolling { unrolled } else { variant }, None);
        let coarse = passes::coarsenings(unrolled, options.effort).into_iter();
        let forms = [plain].into_iter().chain(coarse.map(|how| (unrolled, Some(how))));
        let lower = |(program, coarsening)| {
            let mut lower =
                |in_rounds| self.run(Stage::Gpu { options, coarsening, in_rounds }, program);
            let form = lower(false);
            // In rounds, no barrier lies where items may part.
            if options.fold.is_some() && form.coarsening.is_none() { lower(true) } else { form }
        };
        forms.map(lower).collect()
    }
}

impl std::fmt::Debug for Pipeline<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Pipeline").finish_non_exhaustive()
    }
}

/// [`Pipeline::optimise`], unobserved.
pub fn optimise(program: &Program) -> Program {
    Pipeline::default().optimise(program)
}

/// A program on its way through a stage.
struct Progress<'a, 'o> {
    pipeline: &'a mut Pipeline<'o>,
    program: Program,
}

impl Progress<'_, '_> {
    /// Runs `pass`, and removes the dead code that it leaves.
    fn pass(&mut self, name: &'static str, pass: impl FnOnce(&Program) -> Program) {
        self.program = passes::prune(pass(&self.program));
        self.check(name);
    }

    fn check(&mut self, name: &'static str) {
        if cfg!(debug_assertions)
            && let Err(error) = validate(&self.program)
        {
            panic!("kernite made an invalid program in `{name}`: {error}\n{}", self.program);
        }
        if let Some(observer) = &mut self.pipeline.observer {
            observer(name, &self.program);
        }
    }
}
