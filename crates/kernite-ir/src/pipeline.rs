//! The order of the passes.

use crate::analysis::Claims;
use crate::{Program, lower, passes, validate};

/// What a driver wants of a program for a GPU.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Whether to add the program's coarse form, if it has one.
    pub coarse: bool,
    /// Whether to keep to the control flow that PoCL compiles faithfully.
    pub for_pocl: bool,
}

/// A stretch of the pipeline. A translation is optimised and readied for parallel devices once, and specialised for each variant,
/// which then goes to the CPU, or to a GPU both as it is and coarsened.
#[derive(Clone, Copy)]
enum Stage<'a> {
    Optimise,
    Parallel,
    Specialise(&'a Claims),
    Cpu,
    Coarsen,
    Gpu(Options),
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
                p.pass("unroll over private arrays", passes::unroll_over_private_arrays);
                p.pass("promote", passes::promote);
                p.pass("flatten conditions", passes::flatten_conditions);
                p.pass("overlay", passes::overlay);
            }
            Stage::Parallel => p.pass("catch lost updates", passes::catch_lost_updates),
            Stage::Specialise(claims) => p.pass("specialise", |p| passes::specialise(p, claims)),
            Stage::Cpu | Stage::Coarsen => {
                p.pass("unroll", passes::unroll);
                p.pass("promote", passes::promote);
                p.pass("flatten", passes::flatten);
                if let Stage::Cpu = stage {
                    p.pass("link", lower::link);
                } else {
                    p.pass("coarsen", |p| passes::coarsen(p).unwrap_or_else(|| p.clone()));
                }
            }
            Stage::Gpu(options) => {
                p.pass("link", lower::link);
                // Asked before the lowerings hide which values the group shares.
                let needs_rounds = lower::may_miss_barriers(&p.program)
                    || options.for_pocl && lower::will_have_barriers(&p.program);
                p.pass("float atomics", lower::float_atomics);
                p.pass("prints", lower::prints);
                p.pass("collectives", lower::collectives);
                p.pass("faults", lower::faults);
                if needs_rounds {
                    p.pass("rounds", |p| lower::rounds(p, options.for_pocl));
                }
                p.pass("zero group memory", |p| lower::zero_group_memory(p, source.memories.len()));
                p.pass("stop after fault", lower::stop_after_fault);
                p.pass("skip padding", lower::skip_padding);
                if options.for_pocl && !needs_rounds {
                    p.pass("feign divergence", lower::feign_divergence);
                }
            }
        }
        p.program
    }

    /// Cleans up a fresh translation, for every backend.
    pub fn optimise(&mut self, program: &Program) -> Program {
        self.run(Stage::Optimise, program)
    }

    /// An optimised program for devices whose items run at once. It may have further inputs, and a
    /// launch that is made for it also serves its source.
    pub fn for_parallel(&mut self, program: &Program) -> Program {
        self.run(Stage::Parallel, program)
    }

    pub(crate) fn specialise(&mut self, program: &Program, claims: &Claims) -> Program {
        self.run(Stage::Specialise(claims), program)
    }

    /// A variant without calls, for a backend with no compiler behind it.
    pub fn for_cpu(&mut self, variant: &Program) -> Program {
        self.run(Stage::Cpu, variant)
    }

    /// A variant with a thread for each work-item, and then perhaps a coarse one. They have no
    /// calls, faults, prints, collectives or atomic floats, the whole group reaches each of their
    /// barriers, and they clear their own group memory.
    pub fn for_gpu(&mut self, variant: &Program, options: Options) -> Vec<Program> {
        let mut forms = vec![self.run(Stage::Gpu(options), variant)];
        if options.coarse && passes::may_coarsen(variant) {
            let coarse = self.run(Stage::Coarsen, variant);
            forms.extend(coarse.coarsening.map(|_| self.run(Stage::Gpu(options), &coarse)));
        }
        forms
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
