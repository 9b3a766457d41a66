//! Cuts the text form into words, quoted strings and punctuation.

use std::str::FromStr;

const PUNCTUATION: &str = "(){}[],:;=";

/// Why a text is no program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    /// From 1.
    pub line: usize,
    /// What was expected, and what was found.
    pub problem: String,
}

impl std::fmt::Display for SyntaxError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "line {}: {}", self.line, self.problem)
    }
}

impl std::error::Error for SyntaxError {}

pub(super) type Parsed<T = ()> = Result<T, SyntaxError>;

pub(super) struct Tokens<'t> {
    text: &'t str,
    rest: &'t str,
}

impl<'t> Tokens<'t> {
    pub fn new(text: &'t str) -> Self {
        Self { text, rest: text.trim_start() }
    }

    /// The next token, which is empty at the end.
    pub fn peek(&self) -> &'t str {
        let mut escaped = false;
        let closes = |c: char| {
            let plain = !escaped;
            escaped = plain && c == '\\';
            plain && c == '"'
        };
        let len = match self.rest.chars().next() {
            Some('"') => self.rest[1..].find(closes).map(|end| end + 2),
            Some(c) if PUNCTUATION.contains(c) => Some(1),
            _ => self.rest.find(|c: char| c.is_whitespace() || PUNCTUATION.contains(c)),
        };
        &self.rest[..len.unwrap_or(self.rest.len())]
    }

    /// Takes the next token, if `understand` makes something of it.
    pub fn take<T>(
        &mut self,
        wanted: &str,
        understand: impl FnOnce(&'t str) -> Option<T>,
    ) -> Parsed<T> {
        let token = self.peek();
        let meaning = Some(token).filter(|token| !token.is_empty()).and_then(understand);
        let meaning = meaning.ok_or_else(|| self.unexpected(wanted))?;
        self.rest = self.rest[token.len()..].trim_start();
        Ok(meaning)
    }

    pub fn unexpected(&self, wanted: &str) -> SyntaxError {
        let line = 1 + self.text[..self.text.len() - self.rest.len()].matches('\n').count();
        SyntaxError { line, problem: format!("expected {wanted}, found `{}`", self.peek()) }
    }

    /// Takes the next token if it is this one.
    pub fn accept(&mut self, token: &str) -> bool {
        self.peek() == token && self.expect(token).is_ok()
    }

    pub fn expect(&mut self, token: &str) -> Parsed {
        self.take(&format!("`{token}`"), |found| (found == token).then_some(()))
    }

    pub fn number<T: FromStr>(&mut self) -> Parsed<T> {
        self.take("a number", |token| token.parse().ok())
    }

    pub fn string(&mut self) -> Parsed<String> {
        let inner = self.take("a string", |token| token.strip_prefix('"')?.strip_suffix('"'))?;
        Ok(Vec::from_iter(inner.split(r"\\").map(|part| part.replace("\\\"", "\""))).join("\\"))
    }
}
