//! The state of the generator within one body.

pub struct Generator {
    pub random: fastrand::Rng,
    /// The variables in scope: name, type, and whether it is `mut`.
    pub variables: Vec<(String, &'static str, bool)>,
    /// The labels of the open loops.
    pub loops: Vec<String>,
    /// Whether this body may fault.
    pub risky: bool,
    /// Whether this body uses its group, and so leaves nothing early.
    pub grouped: bool,
    names: usize,
    parts: u32,
}

impl Generator {
    pub fn new(seed: u64, grouped: bool) -> Self {
        let mut random = fastrand::Rng::with_seed(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let variables = ["i", "u", "x", "y", "z"].map(|name| (name.into(), "usize", false)).into();
        Self {
            risky: random.u8(..4) == 0,
            random,
            variables,
            loops: Vec::new(),
            grouped,
            names: 0,
            parts: 0,
        }
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    pub fn one_in(&mut self, count: u32) -> bool {
        self.random.u32(..count) == 0
    }

    pub fn name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    pub fn mutable(&mut self) -> (String, &'static str) {
        let mutable: Vec<_> =
            self.variables.iter().filter(|variable| variable.2).cloned().collect();
        let (name, ty, _) = self.pick(&mutable);
        (name, ty)
    }

    /// `statement`, under a condition that lets it be omitted. A declaration has to stay.
    pub fn omissible(&mut self, statement: String) -> String {
        if self.parts == u64::BITS || statement.starts_with("let ") {
            return statement;
        }
        self.parts += 1;
        format!("if keep(omitted, {0}) {{\n{statement}}} // {0}\n", self.parts - 1)
    }
}
