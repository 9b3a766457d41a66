//! Texts that a kernel gives the host: the causes of faults, and what it prints.

/// A place in the user's source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    /// As `file!()` gives it.
    pub file: &'static str,
    /// From 1.
    pub line: u32,
}

impl std::fmt::Display for Location {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// Makes a text of the canonical bits of its arguments.
pub type Formatter = std::sync::Arc<dyn Fn(&[u64]) -> String + Send + Sync>;

/// A text that the host formats from the values that a device hands back.
#[derive(Clone)]
pub struct Message {
    /// Where the user wrote what causes it.
    pub location: Location,
    /// The number of its arguments.
    pub arity: usize,
    /// Whether its last three arguments are the id to report, of an item that the thread stands for.
    pub names_item: bool,
    /// Gives the text, with its line break if a printed text has one.
    pub format: Formatter,
}

impl std::fmt::Debug for Message {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Message({})", self.location)
    }
}

/// What stopped a launch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// The global id of the work-item.
    pub item: [usize; 3],
    /// The cause, in Rust's own words.
    pub cause: String,
    /// Where it happened, if that is known.
    pub location: Option<Location>,
}

impl Message {
    /// A message of whichever item gives it.
    pub fn new(location: Location, arity: usize, format: Formatter) -> Self {
        Self { location, arity, names_item: false, format }
    }

    /// The fault of `item` with this message. `arguments` may be longer than the message needs.
    pub fn fault(&self, item: [usize; 3], arguments: &[u64]) -> Fault {
        let arguments = &arguments[..self.arity];
        let (arguments, item) = match arguments.split_last_chunk() {
            Some((shown, id)) if self.names_item => (shown, id.map(|id| id as usize)),
            _ => (arguments, item),
        };
        Fault { item, cause: (self.format)(arguments), location: Some(self.location) }
    }
}
