//! A program with its calls, and what should come of them.

pub use kernite_cpu::testing::Outcome;
use kernite_ir::{Fault, Launch, Program};

/// The range and the data of one call.
#[derive(Clone, Debug)]
pub struct Call {
    pub size: [usize; 3],
    pub group: [usize; 3],
    pub passes: usize,
    /// The bytes of each field.
    pub fields: Vec<Vec<u8>>,
}

impl Call {
    pub fn launch(&self, program: &Program) -> Launch {
        let lens = self.fields.iter().zip(&program.fields);
        let lens = lens.map(|(bytes, field)| bytes.len() / field.element.size()).collect();
        Launch::new(program, self.size, self.group, self.passes, lens, |field, offset, ty| {
            ty.read(&self.fields[field][offset..])
        })
    }
}

/// A translation, and what it should do.
pub trait Case {
    fn program(&self) -> &Program;

    fn calls(&self) -> &[Call];

    fn expected(&self, call: &Call) -> Outcome;

    /// Whether a call that should fault may report this one. Any item that faults may be first.
    fn allows(&self, call: &Call, fault: &Fault) -> bool;

    /// How `got` differs from `expected`. After a fault, only the fault is specified.
    fn difference(&self, call: &Call, expected: &Outcome, got: &Outcome) -> Option<String> {
        match (&expected.fault, &got.fault) {
            (Some(expected), Some(fault)) if expected == fault || self.allows(call, fault) => {
                return None;
            }
            (None, None) => {}
            (expected, fault) => return Some(format!("the fault is {fault:?}, not {expected:?}")),
        }
        let mut fields = self.program().fields.iter().zip(expected.fields.iter().zip(&got.fields));
        let wrong = fields.find_map(|(field, (expected, got))| {
            let size = field.element.size();
            let mut elements = expected.chunks(size).zip(got.chunks(size)).enumerate();
            let (index, (expected, got)) = elements.find(|(_, (expected, got))| expected != got)?;
            Some(format!("`{}[{index}]` is {got:02x?}, not {expected:02x?}", field.name))
        });
        // Items print in any order.
        let [expected, got] = [expected, got].map(|outcome| {
            let mut lines = Vec::from_iter(outcome.printed.iter().flat_map(|text| text.lines()));
            lines.sort_unstable();
            lines
        });
        wrong.or_else(|| (expected != got).then(|| format!("it prints {got:?}, not {expected:?}")))
    }
}

/// The text of a panic.
pub fn cause(payload: Box<dyn std::any::Any + Send>) -> String {
    let text = payload.downcast_ref::<String>().map(String::as_str);
    text.or(payload.downcast_ref::<&str>().copied()).unwrap_or_default().into()
}
