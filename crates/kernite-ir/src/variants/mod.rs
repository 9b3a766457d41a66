//! The builds of one program on one device, and the choice among them for each launch.
//!
//! A variant is the program specialised to some claims, and runs only launches of which they are
//! proved. The first claims what most launches share, so that one build serves nearly every call.
//! Once launches have run for as long as a build takes, a variant is *tailored* to all that they
//! had in common, down to the values of their inputs.

mod window;

use crate::analysis::{Claims, Facts, guess, overwritten, prove};
use crate::{Goal, Launch, Pipeline, Program, Usage};
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::fmt::Display;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};
use window::{Ideal, Window};

/// The most variants that are tailored, and the most others besides the one that claims nothing.
const MAX_VARIANTS: usize = 4;
/// The number of recent launches whose choice is remembered.
const REMEMBERED: usize = 8;

/// The builds, of type `T`, of one program.
pub struct Variants<T> {
    program: Arc<Program>,
    goal: Goal,
    usage: Usage,
    common: Claims,
    particular: Claims,
    typical: Claims,
    /// Held while a build runs, so that threads that need the same one wait for it.
    built: Mutex<Vec<Built<T>>>,
    recent: Mutex<VecDeque<Recent<T>>>,
    window: Mutex<Window>,
    is_due: AtomicBool,
    builds: AtomicU64,
    /// Why a tailored variant could not be built, after which no other is tried.
    setback: OnceLock<String>,
}

/// The build for a launch.
#[derive(Debug)]
pub struct Choice<T> {
    /// What `build` made of the specialised program.
    pub build: Arc<T>,
    /// The first launch that it was chosen for. Later ones differ only in inputs that decide nothing.
    pub launch: Arc<Launch>,
    /// Whether the launch overwrites each of [`Program::fields`] whole and reads none of it.
    pub overwritten: Vec<bool>,
    /// The error that kept a faster variant from being built, if one would suit the launch.
    pub setback: Option<String>,
    /// All that holds of the launch, unless the build claims as much.
    ideal: Option<Arc<Ideal>>,
}

struct Built<T> {
    claims: Claims,
    is_tailored: bool,
    build: Arc<T>,
}

struct Recent<T> {
    columns: Range<usize>,
    choice: Arc<Choice<T>>,
}

impl<T> Variants<T> {
    /// Builds nothing yet.
    pub fn new(program: Arc<Program>, goal: Goal) -> Self {
        let common = Claims::common(&program, goal);
        Self {
            usage: Usage::of(&program),
            typical: typical_claims(&program, &common, goal),
            particular: common.and_particular(&program),
            common,
            program,
            goal,
            built: Mutex::default(),
            recent: Mutex::default(),
            window: Mutex::default(),
            is_due: false.into(),
            builds: 0.into(),
            setback: OnceLock::new(),
        }
    }

    /// Whether a typical launch gains anything by [`Goal::Interior`].
    pub fn has_interior(program: &Program) -> bool {
        let wanted = Claims::common(program, Goal::Interior);
        let [whole, interior] =
            [Goal::Checks, Goal::Interior].map(|goal| typical_claims(program, &wanted, goal));
        interior.count() > whole.count()
    }

    /// The variant that a typical launch runs.
    pub fn typical_program(&self) -> Program {
        Pipeline::default().specialise(&self.program, &self.typical)
    }

    /// Each variant that could come to run these `columns` of `launch`: the one that claims nothing,
    /// the first that it would get, and the one that is tailored to it.
    pub fn candidates(
        &self,
        pipeline: &mut Pipeline,
        launch: &Launch,
        columns: Range<usize>,
    ) -> [Program; 3] {
        let facts = prove(&self.program, launch, columns, self.goal);
        let ideal = self.particular.shown_by(&facts, launch);
        let all = [Claims::none(&self.program), self.first_claims(&facts, &ideal), ideal];
        all.map(|claims| pipeline.specialise(&self.program, &claims))
    }

    /// The variant that is tailored to these `columns` of `launch`.
    pub fn tailored(&self, launch: &Launch, columns: Range<usize>) -> Program {
        let facts = prove(&self.program, launch, columns, self.goal);
        Pipeline::default().specialise(&self.program, &self.particular.shown_by(&facts, launch))
    }

    /// Builds the typical and the general variant, after which every launch has one.
    pub fn prepare<E>(&self, mut build: impl FnMut(&Program) -> Result<T, E>) -> Result<(), E> {
        let mut built = self.built.lock();
        for claims in [self.typical.clone(), Claims::none(&self.program)] {
            if built.iter().all(|known| known.claims != claims) {
                self.build(&mut built, claims, false, |program, _| build(program))?;
            }
        }
        Ok(())
    }

    /// What [`Self::choose`] would give, if that takes no work.
    pub fn remembered(&self, launch: &Launch, columns: &Range<usize>) -> Option<Arc<Choice<T>>> {
        let recent = self.recent.lock();
        let Recent { choice, .. } = recent.iter().find(|it| self.is_of(it, launch, columns))?;
        let is_next = |ideal: &Ideal| self.is_due.load(Relaxed) && self.window.lock().suits(ideal);
        (!choice.ideal.as_deref().is_some_and(is_next)).then(|| choice.clone())
    }

    /// The build for the items of `launch` whose global id in dimension 0 is in `columns`, which is
    /// not empty. Calls `build` at most once, and tells it whether the variant is tailored.
    /// [`Choice::overwritten`] is set only for whole rows.
    pub fn choose<E: Display>(
        &self,
        launch: &Launch,
        columns: Range<usize>,
        build: impl FnOnce(&Program, bool) -> Result<T, E>,
    ) -> Result<Arc<Choice<T>>, E> {
        if let Some(choice) = self.remembered(launch, &columns) {
            return Ok(choice);
        }
        let facts = prove(&self.program, launch, columns.clone(), self.goal);
        let overwritten = match columns.len() == launch.size[0] {
            true => overwritten(&self.program, &self.usage, launch, &facts),
            false => vec![false; launch.lens.len()],
        };
        let (build, ideal) = self.best(&facts, launch, build)?;
        let setback = self.setback.get().filter(|_| ideal.is_some()).cloned();
        let ideal = ideal.filter(|_| setback.is_none()).map(Arc::new);
        let choice =
            Arc::new(Choice { build, launch: launch.clone().into(), overwritten, setback, ideal });
        let mut recent = self.recent.lock();
        recent.retain(|recent| !self.is_of(recent, launch, &columns));
        recent.truncate(REMEMBERED - 1);
        recent.push_front(Recent { columns, choice: choice.clone() });
        Ok(choice)
    }

    /// How many builds have ended, well or not. If it grows during [`Self::choose`], that call has
    /// built, or has waited for another thread's build.
    pub fn builds(&self) -> u64 {
        self.builds.load(Relaxed)
    }

    /// Counts the time for which `choice` ran towards a tailored variant.
    pub fn charge(&self, choice: &Choice<T>, time: Duration) {
        let Some(ideal) = choice.ideal.as_ref().filter(|_| !time.is_zero()) else { return };
        if self.window.lock().charge(ideal, time) {
            self.is_due.store(true, Relaxed);
        }
    }

    /// The fastest build that `facts` allow, and all that holds if that claims less.
    fn best<E: Display>(
        &self,
        facts: &Facts,
        launch: &Launch,
        build: impl FnOnce(&Program, bool) -> Result<T, E>,
    ) -> Result<(Arc<T>, Option<Ideal>), E> {
        let shown = self.particular.shown_by(facts, launch);
        let (most, upheld) = ((true, shown.count()), self.particular.upheld_at(facts, launch));
        let ideal = Ideal { shown, upheld };
        let mut built = self.built.lock();
        let fitting = built.iter().filter(|known| known.claims.hold(facts, launch));
        let rank =
            |known: &Built<T>| (known.is_tailored, known.claims.shown_by(facts, launch).count());
        let best = fitting.map(|known| (rank(known), known.build.clone())).max_by_key(|it| it.0);
        let Some((mut rank, mut best)) = best else {
            let claims = match built.iter().filter(|known| !known.is_tailored).count() {
                0 => self.first_claims(facts, &ideal.shown),
                1..MAX_VARIANTS => self.typical.upheld_by(facts),
                _ => Claims::none(&self.program),
            };
            return Ok((self.build(&mut built, claims, false, build)?, Some(ideal)));
        };
        if rank < most
            && let Some(claims) = self.close_window(&ideal)
            && let tailored = (true, claims.shown_by(facts, launch).count())
            && rank < tailored
        {
            // The launch can do without this build, so its failure only ends the trying.
            match self.build(&mut built, claims, true, build) {
                Ok(new) => (rank, best) = (tailored, new),
                Err(error) => _ = self.setback.set(error.to_string()),
            }
            self.recent.lock().clear();
        }
        Ok((best, (rank < most).then_some(ideal)))
    }

    fn first_claims(&self, facts: &Facts, ideal: &Claims) -> Claims {
        let mut claims = self.typical.upheld_by(facts);
        claims.expect_like(&self.program, ideal, &self.common);
        claims
    }

    /// The claims of another variant, if it is time for one that suits such a launch.
    fn close_window(&self, ideal: &Ideal) -> Option<Claims> {
        let mut window = self.window.lock();
        let is_due = window.suits(ideal) && self.is_due.swap(false, Relaxed);
        (is_due && self.setback.get().is_none()).then(|| window.close(ideal))
    }

    fn build<E>(
        &self,
        built: &mut Vec<Built<T>>,
        claims: Claims,
        is_tailored: bool,
        build: impl FnOnce(&Program, bool) -> Result<T, E>,
    ) -> Result<Arc<T>, E> {
        let start = Instant::now();
        let outcome = build(&Pipeline::default().specialise(&self.program, &claims), is_tailored);
        self.builds.fetch_add(1, Relaxed);
        let build = Arc::new(outcome?);
        self.window.lock().cost = start.elapsed();
        built.push(Built { claims, is_tailored, build: build.clone() });
        let mut tailored = (0..built.len()).rev().filter(|&known| built[known].is_tailored);
        tailored.nth(MAX_VARIANTS).map(|oldest| built.remove(oldest));
        Ok(build)
    }

    /// Whether the same claims hold of both launches.
    fn is_of(&self, recent: &Recent<T>, b: &Launch, columns: &Range<usize>) -> bool {
        let a = &recent.choice.launch;
        let mut inputs = self.particular.inputs().iter().zip(a.inputs.iter().zip(&b.inputs));
        recent.columns == *columns
            && (a.size, a.group, a.passes, &a.lens) == (b.size, b.group, b.passes, &b.lens)
            && inputs.all(|(decides, (a, b))| a == b || decides.is_none())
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
    wanted.shown_by(&guess(program, &launch, margin..launch.size[0] - margin, goal), &launch)
}
