//! Reads the statements of the text form, exactly as they stand: nothing is folded or validated.

use super::names::{self, IDS, Names, SIZES, find};
use super::tokens::{Parsed, Tokens};
use crate::{
    Address, Atomic, Binary, Carried, Collective, Compare, Definition, Expr, Id, InWarp, Input,
    Label, MemoryId, MessageId, Program, Scalar, Soft, Statement, Unary, Value,
};
use std::collections::HashMap;

pub(super) struct Parser<'t> {
    pub tokens: Tokens<'t>,
    pub program: Program,
    pub fields: HashMap<&'t str, usize>,
    pub memories: HashMap<&'t str, MemoryId>,
    values: HashMap<&'t str, Value>,
    ambient: HashMap<(Scalar, Expr), Value>,
    labels: HashMap<&'t str, Label>,
}

impl<'t> Parser<'t> {
    pub fn new(text: &'t str, program: Program) -> Self {
        let (fields, memories, values, ambient, labels) = Default::default();
        Self { tokens: Tokens::new(text), program, fields, memories, values, ambient, labels }
    }

    /// The statements up to the token `end`, which stays.
    pub fn statements(&mut self, end: &str) -> Parsed<Vec<Statement>> {
        let mut body = Vec::new();
        while self.tokens.peek() != end {
            body.push(self.statement()?);
        }
        Ok(body)
    }

    fn body(&mut self) -> Parsed<Vec<Statement>> {
        self.tokens.expect("{")?;
        let body = self.statements("}")?;
        self.tokens.expect("}").map(|()| body)
    }

    fn statement(&mut self) -> Parsed<Statement> {
        let keyword = self.tokens.peek();
        let rest: fn(&mut Self) -> Parsed<Statement> = match keyword {
            _ if keyword.starts_with('%') => return self.evaluation().map(Statement::Let),
            "store" => |this| {
                let at = this.address()?;
                this.tokens.expect("=")?;
                Ok(Statement::Store(at, this.operand()?, None))
            },
            "if" => |this| Ok(Statement::If(this.operand()?, this.body()?)),
            "block" => |this| {
                let label = this.label()?;
                this.tokens.accept("->");
                Ok(Statement::Block {
                    label,
                    results: this.list("()", Self::merge)?,
                    body: this.body()?,
                })
            },
            "loop" => Self::repetition,
            "jump" => |this| Ok(Statement::Jump(this.label()?, this.arguments()?)),
            "fault" => |this| Ok(Statement::Fault(this.message()?, this.arguments()?)),
            "print" => |this| Ok(Statement::Print(this.message()?, this.arguments()?)),
            "barrier" => |this| this.message().map(Statement::Barrier),
            "warp_barrier" => |this| this.message().map(Statement::WarpBarrier),
            "routine" => |this| Ok(Statement::Routine(this.label()?, this.body()?)),
            "call" => |this| this.label().map(Statement::Call),
            "note" => |this| Ok(Statement::Note(this.tokens.string()?.leak())),
            _ => return Err(self.tokens.unexpected("a statement")),
        };
        self.tokens.expect(keyword)?;
        rest(self)
    }

    fn repetition(&mut self) -> Parsed<Statement> {
        let mut carried = self.list("()", |this| {
            let value = this.merge()?;
            this.tokens.expect("=")?;
            Ok(Carried { value, first: this.operand()?, next: value })
        })?;
        let body = self.body()?;
        if !carried.is_empty() {
            self.tokens.expect("next")?;
            let next = self.arguments()?;
            if next.len() != carried.len() {
                return Err(self.tokens.unexpected("as many next values as first ones"));
            }
            carried.iter_mut().zip(next).for_each(|(carried, next)| carried.next = next);
        }
        Ok(Statement::Loop { carried, body })
    }

    pub fn evaluation(&mut self) -> Parsed<Value> {
        let (name, ty) = self.declaration()?;
        self.tokens.expect("=")?;
        let expr = self.expression()?;
        Ok(self.define(name, ty, expr))
    }

    fn merge(&mut self) -> Parsed<Value> {
        self.declaration().map(|(name, ty)| self.define(name, ty, Expr::Merge))
    }

    fn declaration(&mut self) -> Parsed<(&'t str, Scalar)> {
        let is_new = |name: &&str| !self.values.contains_key(name);
        let name =
            self.tokens.take("a new value", |token| token.strip_prefix('%').filter(is_new))?;
        self.tokens.expect(":")?;
        Ok((name, self.scalar()?))
    }

    fn define(&mut self, name: &'t str, ty: Scalar, expr: Expr) -> Value {
        let value = Value(self.program.values.len() as u32);
        self.values.insert(name, value);
        let name = Some(Names::stem(name)).filter(|stem| !stem.is_empty()).map(Into::into);
        self.program.values.push(Definition { ty, expr, name, location: None });
        value
    }

    fn expression(&mut self) -> Parsed<Expr> {
        let operation = self.tokens.take("an operation", Some)?;
        let expr = match operation {
            "load" => Some(Expr::Load(self.address()?)),
            "atomic" => {
                let (op, at) = (self.tokens.take("an operation", Some)?, self.address()?);
                let simple =
                    Binary::ALL.map(Atomic::Update).into_iter().chain([Atomic::Swap, Atomic::Load]);
                match (op, &self.arguments()?[..]) {
                    ("compare_exchange", &[current, a]) => {
                        Some(Expr::Atomic(Atomic::CompareExchange(current), at, a))
                    }
                    (_, &[a]) => find(simple, op).map(|op| Expr::Atomic(op, at, a)),
                    _ => None,
                }
            }
            "group" | "warp" => {
                let name = format!("{operation} {}", self.tokens.take("a collective", Some)?);
                match (self.message()?, &self.arguments()?[..]) {
                    (place, &[lane, a]) if name == "warp shuffle" => {
                        Some(Expr::Collective(Collective::Warp(InWarp::Shuffle(lane)), a, place))
                    }
                    (place, &[a]) => names::collectives()
                        .find(|&op| names::collective(op) == name)
                        .map(|op| Expr::Collective(op, a, place)),
                    _ => None,
                }
            }
            "soft" => match (self.tokens.take("an operation", Some)?, &self.arguments()?[..]) {
                ("sqrt", &[a]) => Some(Soft::Sqrt(a)),
                ("muladd", &[a, b, c]) => Some(Soft::MulAdd(a, b, c)),
                (op, &[a, b]) => find(Binary::ALL, op).map(|op| Soft::Binary(op, a, b)),
                _ => None,
            }
            .map(Expr::Soft),
            "exact" => {
                let op = self.tokens.take("an operation", |op| find(Binary::ALL, op))?;
                if let [a, b] = self.arguments()?[..] { Some(Expr::Exact(op, a, b)) } else { None }
            }
            _ => match (operation, &self.arguments()?[..]) {
                ("cast", &[a]) => Some(Expr::Cast(a)),
                ("widen", &[a]) => Some(Expr::Widen(a)),
                ("bitcast", &[a]) => Some(Expr::Bitcast(a)),
                ("select", &[test, a, b]) => Some(Expr::Select(test, a, b)),
                ("muladd", &[a, b, c]) => Some(Expr::MulAdd(a, b, c)),
                (_, &[a]) => find(Unary::all(), operation).map(|op| Expr::Unary(op, a)),
                (_, &[a, b]) => (find(Binary::ALL, operation).map(|op| Expr::Binary(op, a, b)))
                    .or(find(Compare::ALL, operation).map(|op| Expr::Compare(op, a, b))),
                _ => None,
            },
        };
        expr.ok_or_else(|| {
            self.tokens.unexpected(&format!("another operation than `{operation}` before this"))
        })
    }

    pub fn operand(&mut self) -> Parsed<Value> {
        let token = self.tokens.peek();
        if let Some(name) = token.strip_prefix('%') {
            return self.tokens.take("a value that is defined", |_| self.values.get(name).copied());
        }
        let (ty, expr) = if let Some((_, id)) = IDS.iter().find(|(word, _)| *word == token) {
            (Scalar::U64, Expr::Id(id(self.call(Self::dimension)?)))
        } else if let Some(input) = self.input()? {
            let inputs = &mut self.program.inputs;
            if !inputs.contains(&input) {
                inputs.push(input);
            }
            (input.ty(), Expr::Input(inputs.iter().take_while(|known| **known != input).count()))
        } else if self.tokens.accept("pass") {
            (Scalar::U64, Expr::Id(Id::Pass))
        } else {
            self.tokens.take("an operand", constant).map(|(ty, bits)| (ty, Expr::Constant(bits)))?
        };
        let value =
            self.ambient.get(&(ty, expr)).copied().unwrap_or_else(|| self.define("", ty, expr));
        self.ambient.insert((ty, expr), value);
        Ok(value)
    }

    pub fn input(&mut self) -> Parsed<Option<Input>> {
        Ok(Some(match self.tokens.peek() {
            "len" => Input::Len(self.call(Self::field)?),
            "value" => self.call(|this| {
                let field = this.field()?;
                let offset = this.tokens.expect(",").and_then(|()| this.tokens.number())?;
                this.tokens.expect(",")?;
                Ok(Input::Field { field, offset, ty: this.scalar()? })
            })?,
            token => match SIZES.iter().find(|(word, _)| *word == token) {
                Some((_, size)) => size(self.call(Self::dimension)?),
                None => return Ok(None),
            },
        }))
    }

    /// A word, and what `inner` reads between the parentheses after it.
    pub fn call<T>(&mut self, inner: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.tokens.take("a word", Some)?;
        self.tokens.expect("(")?;
        let result = inner(self)?;
        self.tokens.expect(")").map(|()| result)
    }

    /// Items between a pair of `brackets`, which an empty list may lack.
    pub fn list<T>(
        &mut self,
        brackets: &str,
        item: impl Fn(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let ((open, close), mut items) = (brackets.split_at(1), Vec::new());
        if self.tokens.accept(open) {
            while !self.tokens.accept(close) {
                if !items.is_empty() {
                    self.tokens.expect(",")?;
                }
                items.push(item(self)?);
            }
        }
        Ok(items)
    }

    fn arguments(&mut self) -> Parsed<Vec<Value>> {
        self.list("()", Self::operand)
    }

    fn address(&mut self) -> Parsed<Address> {
        let memory = self.tokens.take("a memory", |name| self.memories.get(name).copied())?;
        let index = self.tokens.expect("[").and_then(|()| self.operand())?;
        self.tokens.expect("]").map(|()| Address { memory, index })
    }

    pub fn dimension(&mut self) -> Parsed<u8> {
        self.tokens.take("a dimension", |token| token.parse().ok().filter(|dim| *dim < 3))
    }

    pub fn field(&mut self) -> Parsed<usize> {
        self.tokens.take("a field", |name| self.fields.get(name).copied())
    }

    pub fn scalar(&mut self) -> Parsed<Scalar> {
        self.tokens.take("a type", |token| find(Scalar::ALL, token))
    }

    fn message(&mut self) -> Parsed<MessageId> {
        self.tokens.take("a message", |token| token.strip_prefix('#')?.parse().ok().map(MessageId))
    }

    fn label(&mut self) -> Parsed<Label> {
        let name = self.tokens.take("a label", |token| token.strip_prefix('\''))?;
        let label = *self.labels.entry(name).or_insert(Label(self.program.labels as u32));
        self.program.labels = self.labels.len();
        Ok(label)
    }
}

fn constant(token: &str) -> Option<(Scalar, u64)> {
    if let Ok(truth) = token.parse::<bool>() {
        return Some((Scalar::Bool, truth.into()));
    }
    let (number, ty) = token.rsplit_once('_')?;
    let ty = find(Scalar::ALL, ty)?;
    let bits = match (number.strip_prefix("0x"), ty) {
        (Some(digits), _) => u64::from_str_radix(digits, 16).ok()?,
        (_, Scalar::F32) => number.parse::<f32>().ok()?.to_bits().into(),
        (_, Scalar::F64) => number.parse::<f64>().ok()?.to_bits(),
        _ => number.parse::<i128>().ok().filter(|n| (ty.range().0..=ty.range().1).contains(n))?
            as u64,
    };
    Some((ty, ty.wrap(bits)))
}
