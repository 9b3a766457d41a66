//! The builds of one program on one device, and the choice among them for each launch.
//!
//! A variant is the program specialised to some claims, and runs only launches of which they are
//! proved. The first is made for a typical launch, so that one build serves nearly every call. A
//! better one is built once the time spent in a slower one would have paid for it twice over.

use crate::analysis::{Claims, Facts, overwritten};
use crate::{Goal, Launch, Pipeline, Program, Usage};
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::fmt::Display;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

/// The most specialised builds of one program; the general one comes on top.
const MAX_VARIANTS: usize = 4;
/// The number of recent launches whose choice is remembered.
const REMEMBERED: usize = 8;

/// The builds, of type `T`, of one program.
pub struct Variants<T> {
    program: Arc<Program>,
    usage: Usage,
    wanted: Claims,
    typical: Claims,
    /// Held while a build runs, so that threads that need the same one wait for it.
    built: Mutex<Vec<(Claims, Arc<T>)>>,
    recent: Mutex<VecDeque<Recent<T>>>,
    /// Nanoseconds that slower variants may still run for before a better one is built.
    patience: AtomicU64,
    builds: AtomicU64,
    /// Why a better variant could not be built, after which no other is tried.
    setback: OnceLock<String>,
}

/// The build for a launch.
#[derive(Debug)]
pub struct Choice<T> {
    /// What `build` made of the specialised program.
    pub build: Arc<T>,
    /// Whether the launch overwrites each of [`Program::fields`] whole and reads none of it.
    pub overwritten: Vec<bool>,
    /// The error that kept a faster variant from being built, if one would suit the launch.
    pub setback: Option<String>,
    improvable: bool,
}

struct Recent<T> {
    launch: Launch,
    columns: Range<usize>,
    choice: Arc<Choice<T>>,
}

impl<T> Variants<T> {
    /// Builds nothing yet.
    pub fn new(program: Arc<Program>, goal: Goal) -> Self {
        let wanted = Claims::wanted(&program, goal);
        Self {
            usage: Usage::of(&program),
            typical: typical_claims(&program, &wanted, goal),
            wanted,
            program,
            built: Mutex::default(),
            recent: Mutex::default(),
            patience: AtomicU64::new(0),
            builds: AtomicU64::new(0),
            setback: OnceLock::new(),
        }
    }

    /// Whether a typical launch gains anything by [`Goal::Interior`].
    pub fn has_interior(program: &Program) -> bool {
        let wanted = Claims::wanted(program, Goal::Interior);
        let [whole, interior] =
            [Goal::Checks, Goal::Interior].map(|goal| typical_claims(program, &wanted, goal));
        interior.count() > whole.count()
    }

    /// The variant that a typical launch runs.
    pub fn typical_program(&self) -> Program {
        Pipeline::default().specialise(&self.program, &self.typical)
    }

    /// Each variant that could come to run these `columns` of `launch`, from the one that claims
    /// nothing to the one that claims all that is proved.
    pub fn candidates(&self, launch: &Launch, columns: Range<usize>) -> Vec<Program> {
        let facts = Facts::prove(&self.program, launch, columns);
        let none = Claims::none(&self.program);
        let mut all = vec![none, self.typical.upheld_by(&facts), self.wanted.shown_by(&facts)];
        all.dedup();
        all.iter().map(|claims| Pipeline::default().specialise(&self.program, claims)).collect()
    }

    /// Builds the typical and the general variant, after which no launch has to wait for a build.
    pub fn prepare<E>(&self, mut build: impl FnMut(&Program) -> Result<T, E>) -> Result<(), E> {
        let mut built = self.built.lock();
        for claims in [self.typical.clone(), Claims::none(&self.program)] {
            if built.iter().all(|(known, _)| *known != claims) {
                self.build(&mut built, claims, &mut build)?;
            }
        }
        Ok(())
    }

    /// What [`Self::choose`] would give, if that takes no work.
    pub fn remembered(&self, launch: &Launch, columns: &Range<usize>) -> Option<Arc<Choice<T>>> {
        let (due, recent) = (self.patience.load(Relaxed) == 0, self.recent.lock());
        let Recent { choice, .. } = recent.iter().find(|it| self.is_of(it, launch, columns))?;
        (!(due && choice.improvable)).then(|| choice.clone())
    }

    /// The build for the items of `launch` whose global id in dimension 0 is in `columns`, which is
    /// not empty. Calls `build` at most once. [`Choice::overwritten`] is set only for whole rows.
    pub fn choose<E: Display>(
        &self,
        launch: &Launch,
        columns: Range<usize>,
        build: impl FnOnce(&Program) -> Result<T, E>,
    ) -> Result<Arc<Choice<T>>, E> {
        if let Some(choice) = self.remembered(launch, &columns) {
            return Ok(choice);
        }
        let facts = Facts::prove(&self.program, launch, columns.clone());
        let overwritten = match columns.len() == launch.size[0] {
            true => overwritten(&self.program, &self.usage, launch, &facts),
            false => vec![false; launch.lens.len()],
        };
        let (build, improvable) = self.best(&facts, build)?;
        let setback = self.setback.get().filter(|_| improvable).cloned();
        let improvable = improvable && setback.is_none();
        let choice = Arc::new(Choice { build, overwritten, setback, improvable });
        let mut recent = self.recent.lock();
        recent.retain(|recent| !self.is_of(recent, launch, &columns));
        recent.truncate(REMEMBERED - 1);
        recent.push_front(Recent { launch: launch.clone(), columns, choice: choice.clone() });
        Ok(choice)
    }

    /// How many builds have ended, well or not. If it grows during [`Self::choose`], that call has
    /// built, or has waited for another thread's build.
    pub fn builds(&self) -> u64 {
        self.builds.load(Relaxed)
    }

    /// Counts the time for which `choice` ran towards a better build.
    pub fn charge(&self, choice: &Choice<T>, time: Duration) {
        if choice.improvable {
            let spend = |left: u64| Some(left.saturating_sub(time.as_nanos() as u64));
            self.patience.fetch_update(Relaxed, Relaxed, spend).ok();
        }
    }

    /// The fastest build that `facts` allow, and whether a faster one could still be made.
    fn best<E: Display>(
        &self,
        facts: &Facts,
        build: impl FnOnce(&Program) -> Result<T, E>,
    ) -> Result<(Arc<T>, bool), E> {
        let ideal = self.wanted.shown_by(facts);
        let mut built = self.built.lock();
        let room = built.len() < MAX_VARIANTS;
        let fitting = built.iter().filter(|(claims, _)| claims.hold(facts));
        let fitting =
            fitting.map(|(claims, build)| (claims.shown_by(facts).count(), build.clone()));
        let (count, build) = match fitting.max_by_key(|(count, _)| *count) {
            Some((count, known)) if room && count < ideal.count() && self.is_due() => {
                // The launch can do without the better build, so its failure only ends the trying.
                self.build(&mut built, ideal.clone(), build)
                    .map(|new| (ideal.count(), new))
                    .unwrap_or_else(|error| {
                        self.setback.get_or_init(|| error.to_string());
                        (count, known)
                    })
            }
            Some(known) => known,
            None => {
                let claims =
                    if room { self.typical.upheld_by(facts) } else { Claims::none(&self.program) };
                (claims.shown_by(facts).count(), self.build(&mut built, claims, build)?)
            }
        };
        Ok((build, count < ideal.count() && built.len() < MAX_VARIANTS))
    }

    fn is_due(&self) -> bool {
        self.patience.load(Relaxed) == 0 && self.setback.get().is_none()
    }

    fn build<E>(
        &self,
        built: &mut Vec<(Claims, Arc<T>)>,
        claims: Claims,
        build: impl FnOnce(&Program) -> Result<T, E>,
    ) -> Result<Arc<T>, E> {
        let start = Instant::now();
        let outcome = build(&Pipeline::default().specialise(&self.program, &claims));
        self.builds.fetch_add(1, Relaxed);
        let new = Arc::new(outcome?);
        self.patience.store(2 * start.elapsed().as_nanos() as u64 + 1, Relaxed);
        built.push((claims, new.clone()));
        Ok(new)
    }

    /// Whether the same facts hold of both launches; floats play no part in any.
    fn is_of(&self, recent: &Recent<T>, b: &Launch, columns: &Range<usize>) -> bool {
        let a = &recent.launch;
        let mut inputs = self.program.inputs.iter().zip(a.inputs.iter().zip(&b.inputs));
        recent.columns == *columns
            && (a.size, a.group, a.passes, &a.lens) == (b.size, b.group, b.passes, &b.lens)
            && inputs.all(|(input, (a, b))| a == b || input.ty().is_float())
    }
}

impl<T> std::fmt::Debug for Variants<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Variants").field("program", &self.program.name).finish_non_exhaustive()
    }
}

fn typical_claims(program: &Program, wanted: &Claims, goal: Goal) -> Claims {
    let launch = Launch::typical(program);
    let margin = if goal == Goal::Interior { launch.size[0] / 4 } else { 0 };
    wanted.shown_by(&Facts::guess(program, &launch, margin..launch.size[0] - margin))
}
