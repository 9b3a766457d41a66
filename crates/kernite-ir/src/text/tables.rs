//! Reads a program from the text form: its tables, and then its statements.
//!
//! Programs borrow some texts and lists from the user's binary, so the parser leaks those. It is
//! for tests and tools.

use super::names::{EXTRAS, KINDS, Names, find};
use super::parse::Parser;
use super::tokens::{Parsed, SyntaxError};
use crate::{
    Builder, Coarsening, Extra, Field, Layout, Location, Memory, MemoryId, Message, Program, Space,
};
use std::sync::Arc;

impl std::str::FromStr for Program {
    type Err = SyntaxError;

    fn from_str(text: &str) -> Parsed<Self> {
        let mut parser = Parser::new(text, Builder::new("", Vec::new()).finish());
        parser.header()?;
        // The length of a memory may be a field, and memories come after fields.
        let mut lengths = Vec::new();
        while parser.tokens.accept("field") {
            lengths.extend(parser.field_entry()?);
        }
        while parser.tokens.accept("fixed") {
            let input = parser.input()?.ok_or_else(|| parser.tokens.unexpected("an input"))?;
            let bits = parser.tokens.expect("=").and_then(|()| parser.tokens.number())?;
            parser.program.fixed.push((input, bits));
        }
        while parser.tokens.accept("memory") {
            parser.memory_entry()?;
        }
        for (extra, name) in lengths {
            let missing = || parser.tokens.unexpected(&format!("the memory `{name}`"));
            parser.program.extras[extra] =
                Extra::GroupLen(*parser.memories.get(name).ok_or_else(missing)?);
        }
        while parser.tokens.accept("message") {
            parser.message_entry()?;
        }
        let body = parser.statements("")?;
        Ok(Self { body, ..parser.program })
    }
}

impl<'t> Parser<'t> {
    fn header(&mut self) -> Parsed {
        self.tokens.expect("kernel")?;
        self.program.name = self.tokens.string()?;
        self.program.fast_math = self.tokens.accept("fast_math");
        self.program.relaxed_math = self.tokens.accept("relaxed_math");
        self.program.uses_groups = self.tokens.accept("groups");
        self.program.uses_warps = self.tokens.accept("warps");
        if self.tokens.accept("coarse") {
            let dim = self.dimension()?.into();
            let factor = self.tokens.expect("by").and_then(|()| self.tokens.number())?;
            let [is_spread, is_serial, is_ragged, reduces] =
                ["spread", "serial", "ragged", "reduces"].map(|flag| self.tokens.accept(flag));
            let uses_groups = self.program.uses_groups;
            self.program.coarsening = Some(Coarsening {
                dim,
                factor,
                is_spread,
                is_serial,
                is_ragged,
                uses_groups,
                reduces,
            });
        }
        Ok(())
    }

    /// Gives the field's position among the extras and a memory's name, if it is that one's length.
    fn field_entry(&mut self) -> Parsed<Option<(usize, &'t str)>> {
        let name = self.tokens.take("a name", Some)?;
        self.tokens.expect(":")?;
        let (kind, element) =
            (self.tokens.take("a kind of field", |kind| find(KINDS, kind))?, self.layout()?);
        self.fields.insert(name, self.program.fields.len());
        self.program.fields.push(Field { name: Names::stem(name).into(), element, kind });
        if !self.tokens.accept("=") {
            return Ok(None);
        }
        let position = self.program.extras.len();
        let (extra, memory) = match self.tokens.accept("len") {
            true => (Extra::GroupLen(MemoryId(0)), Some(self.tokens.take("a memory", Some)?)),
            false => (self.tokens.take("an extra", |extra| find(EXTRAS, extra))?, None),
        };
        self.program.extras.push(extra);
        Ok(memory.map(|memory| (position, memory)))
    }

    fn memory_entry(&mut self) -> Parsed {
        let name =
            self.tokens.take("a memory", |name| Some(name).filter(|name| name.starts_with('@')))?;
        let element = self.tokens.expect(":").and_then(|()| self.layout())?;
        self.tokens.expect("=")?;
        let space = if self.tokens.accept("field") {
            Space::Field(self.field()?)
        } else if self.tokens.accept("constant") {
            Space::Constant(self.list("[]", |this| this.tokens.number())?.into())
        } else if self.tokens.peek() == "group" {
            Space::Group(self.call(Self::length)?)
        } else {
            self.tokens.expect("private").map(|()| Space::Private)?
        };
        self.memories.insert(name, MemoryId(self.program.memories.len() as u32));
        self.program.memories.push(Memory { name: Names::stem(&name[1..]).into(), element, space });
        Ok(())
    }

    /// Steps, of which the last gives the length, or else an operand.
    fn length(&mut self) -> Parsed<crate::Value> {
        self.list("{}", Self::evaluation)?.pop().map_or_else(|| self.operand(), Ok)
    }

    fn message_entry(&mut self) -> Parsed {
        let number = self.program.messages.len();
        let arity = self.call(|this| this.tokens.number())?;
        let file = self.tokens.expect("at").and_then(|()| self.tokens.string())?.leak();
        let line = self.tokens.expect(":").and_then(|()| self.tokens.number())?;
        let format = Arc::new(move |arguments: &[u64]| format!("#{number} {arguments:?}\n"));
        self.program.messages.push(Message::new(Location { file, line }, arity, format));
        Ok(())
    }

    fn layout(&mut self) -> Parsed<Layout> {
        if self.tokens.accept("enum") {
            let variant = |this: &mut Self| {
                let discriminant = this.tokens.number()?;
                this.tokens.expect(":")?;
                Ok((discriminant, this.layout()?))
            };
            Ok(Layout::Enum { tag: self.scalar()?, variants: self.list("()", variant)? })
        } else if self.tokens.accept("[") {
            let element = self.layout()?.into();
            let len = self.tokens.expect(";").and_then(|()| self.tokens.number())?;
            self.tokens.expect("]").map(|()| Layout::Array(element, len))
        } else if self.tokens.accept("struct") {
            let part = |this: &mut Self| {
                let offset = this.tokens.number()?;
                this.tokens.expect(":")?;
                Ok((offset, this.layout()?))
            };
            Ok(Layout::Struct { size: self.tokens.number()?, parts: self.list("()", part)? })
        } else {
            self.scalar().map(Layout::Scalar)
        }
    }
}
