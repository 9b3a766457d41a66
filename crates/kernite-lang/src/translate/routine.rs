//! Calls that stay calls: builds routines, and passes values to and from them as scalars.

use super::code::Site;
use super::outline::{Contents, Outline, Passing};
use super::state::{Flow, Stop, Translator};
use super::value::{Place, Value};
use crate::facts::Function;
use crate::types::Type;
use kernite_ir::{self as ir, Location, Space};
use std::any::TypeId;
use std::rc::Rc;

/// Borrowed private memory of up to this many scalars is copied to a routine and back.
const MAX_COPIED_SCALARS: usize = 64;
/// Larger memory is passed in place, until its function has this many routines.
const MAX_ROUTINES_IN_PLACE: usize = 4;

/// A part of a value that is no record.
struct Leaf {
    value: Value,
    /// Whether it is inside an enum, where a reference may point nowhere.
    is_optional: bool,
}

impl Translator {
    /// Calls `function` as a routine, or inlines it if its arguments cannot be passed to one.
    pub fn call_routine(&mut self, function: Function, arguments: Vec<Value>) -> Flow<Value> {
        if !std::mem::replace(&mut self.outlines.is_over_budget, true) {
            return Err(Stop::Restart);
        }
        let (id, leaves) = (function.id, leaves(&arguments));
        let signature: Option<Vec<_>> = leaves.iter().map(|leaf| self.passing(id, leaf)).collect();
        let Some(signature) = signature else { return self.inline(function, arguments) };
        let mut scalars = Vec::new();
        for (leaf, passing) in leaves.iter().zip(&signature) {
            self.pack(&leaf.value, matches!(passing, Passing::Copied(_)), &mut scalars);
        }
        let known = &self.outlines.functions[&id].outlines;
        let outline = match known.iter().find(|outline| outline.signature == signature) {
            Some(outline) => outline.clone(),
            None => self.outline(function, &arguments, signature, &scalars)?,
        };

        let copied = || {
            leaves
                .iter()
                .zip(&outline.copies)
                .filter_map(|(leaf, copy)| Some((&leaf.value, leaf.value.place()?, copy.as_ref()?)))
        };
        for (_, place, copy) in copied() {
            self.transfer(&like(place, copy), place)?;
        }
        let mut results = self.builder().call(&outline.routine, &scalars).into_iter();
        for (_, place, copy) in copied().filter(|(value, ..)| matches!(value, Value::Reference(_)))
        {
            self.transfer(place, &like(place, copy))?;
        }
        // The next call overwrites the arrays of the result, so loading them copies them.
        self.map_leaves(&outline.result, &mut |this, leaf| match unpack(leaf, None, &mut results) {
            Value::Array(array) => this.load(&array),
            value => Ok(value),
        })
    }

    /// Starts the translation again if this is inside a routine, to inline what holds it.
    pub fn forbid_in_routines(&mut self) -> Flow<()> {
        if self.outlines.open.is_empty() {
            return Ok(());
        }
        self.outlines.unfit.extend(&self.outlines.open);
        Err(Stop::Restart)
    }

    fn outline(
        &mut self,
        function: Function,
        arguments: &[Value],
        signature: Vec<Passing>,
        scalars: &[ir::Value],
    ) -> Flow<Rc<Outline>> {
        let (id, first_own) = (function.id, self.builder().program().memories.len());
        let types: Vec<_> = scalars.iter().map(|&scalar| self.builder().ty(scalar)).collect();
        let mut parameters = self.builder().begin_routine(&types).into_iter();
        let mut copies = Vec::new();
        let mut receive = |this: &mut Self, leaf: &Value| {
            let is_copied = matches!(signature[copies.len()], Passing::Copied(_));
            let ty = leaf.place().filter(|_| is_copied).map(|place| this.room_for(place));
            copies.push(ty.map(|ty| this.allocate(&ty, "")));
            Ok(unpack(leaf, copies.last().and_then(Option::as_ref), &mut parameters))
        };
        let arguments = arguments.iter().map(|argument| self.map_leaves(argument, &mut receive));
        let arguments = arguments.collect::<Flow<_>>()?;

        self.outlines.open.push(id);
        // It serves every call, so its faults can name none.
        let (loops, site) = (std::mem::take(&mut self.loops), self.code.site.get());
        let location = Location { file: function.syntax.file, line: function.syntax.line };
        self.code.site.set(Site { location, call: None, ..site });
        let result = self.attempt(|this| this.inline(function, arguments))?;
        self.loops = loops;
        self.code.site.set(site);
        self.outlines.open.pop();
        let outlives_call = |leaf: &Leaf| match &leaf.value {
            Value::Reference(place) if place.memories.iter().any(|m| m.index() >= first_own) => {
                false
            }
            value => can_pass(value),
        };
        let leaves = leaves(result.as_slice());
        let Some(result) = result.filter(|_| leaves.iter().all(outlives_call)) else {
            self.outlines.unfit.insert(id);
            return Err(Stop::Restart);
        };
        let mut results = Vec::new();
        leaves.iter().for_each(|leaf| self.pack(&leaf.value, false, &mut results));
        let routine = self.builder().end_routine(&results);
        let outline = Rc::new(Outline { signature, copies, routine, result });
        self.outlines.functions.entry(id).or_default().outlines.push(outline.clone());
        Ok(outline)
    }

    fn passing(&mut self, function: TypeId, leaf: &Leaf) -> Option<Passing> {
        let place = match &leaf.value {
            value if !can_pass(value) => return None,
            &Value::Scalar(scalar) => return Some(Passing::Scalar(self.builder().ty(scalar))),
            Value::Arguments(fields) => {
                return Some(Passing::Ambient(Some(Rc::as_ptr(fields).cast())));
            }
            Value::Array(place) | Value::Reference(place) => place,
            Value::Absent => return Some(Passing::Absent),
            _ => return Some(Passing::Ambient(None)),
        };
        let (is_borrowed, is_slice) =
            (matches!(leaf.value, Value::Reference(_)), place.len.is_some());
        let program = self.code.builder().program();
        let is_private = place.memories.iter().all(|&m| matches!(program[m].space, Space::Private));
        let (room, history) = (self.room_for(place), &self.outlines.functions[&function]);
        // Nothing else reaches what a reference points to during the call, so a copy will do
        // unless the result may point into it.
        let may_copy = !leaf.is_optional && !history.gives_references;
        let pays =
            room.scalars() <= MAX_COPIED_SCALARS || history.outlines.len() >= MAX_ROUTINES_IN_PLACE;
        Some(match is_private && (!is_borrowed || may_copy && pays) {
            true => Passing::Copied(Contents { layout: room.layout(), is_slice, is_borrowed }),
            false => {
                let contents = Contents { layout: place.ty.layout(), is_slice, is_borrowed };
                Passing::InPlace(place.memories.clone(), contents)
            }
        })
    }

    /// A type that can hold a copy of private `place`.
    fn room_for(&mut self, place: &Place) -> Type {
        if place.len.is_none() {
            return place.ty.clone();
        }
        let program = self.builder().program();
        let bytes = place.memories.iter().map(|&memory| program[memory].element.size()).max();
        Type::Array(place.ty.clone().into(), bytes.unwrap_or(0) / place.ty.size().max(1))
    }

    /// Appends the scalars that stand for `leaf`, in the order in which [`unpack`] takes them.
    fn pack(&mut self, leaf: &Value, is_copied: bool, scalars: &mut Vec<ir::Value>) {
        if let &Value::Scalar(scalar) = leaf {
            scalars.push(scalar);
        }
        let Some(place) = leaf.place() else { return };
        scalars.extend(place.len);
        if !is_copied {
            scalars.extend(place.selector.filter(|_| place.memories.len() > 1));
            scalars.push(self.offset(place, place.ty.align()));
        }
    }

    fn transfer(&mut self, to: &Place, from: &Place) -> Flow<()> {
        match from.sized() {
            None => self.copy(to, from),
            Some(_) => self.copy_value(to, from.clone()),
        }
    }

    fn map_leaves(
        &mut self,
        value: &Value,
        map: &mut dyn FnMut(&mut Self, &Value) -> Flow<Value>,
    ) -> Flow<Value> {
        let Value::Record(form, parts) = value else { return map(self, value) };
        let parts = parts.iter().map(|part| self.map_leaves(part, map));
        Ok(Value::Record(form.clone(), parts.collect::<Flow<_>>()?))
    }
}

fn leaves(values: &[Value]) -> Vec<Leaf> {
    fn gather(value: &Value, is_optional: bool, leaves: &mut Vec<Leaf>) {
        let Value::Record(form, parts) = value else {
            return leaves.push(Leaf { value: value.clone(), is_optional });
        };
        let is_optional = is_optional || form.enumeration().is_some();
        parts.iter().for_each(|part| gather(part, is_optional, leaves));
    }
    let mut leaves = Vec::new();
    values.iter().for_each(|value| gather(value, false, &mut leaves));
    leaves
}

/// References in memory cannot be: what they may point to differs from call to call.
fn can_pass(leaf: &Value) -> bool {
    match leaf {
        Value::Array(place) | Value::Reference(place) => place.ty.is_plain(),
        _ => matches!(leaf, Value::Scalar(_) | Value::Absent | Value::Item | Value::Arguments(_)),
    }
}

/// A leaf like `leaf`, made of the next of `scalars`. It lies in `copy` if there is one.
fn unpack(
    leaf: &Value,
    copy: Option<&Place>,
    scalars: &mut impl Iterator<Item = ir::Value>,
) -> Value {
    let mut next = || scalars.next().expect("the leaf was packed");
    let mut moved = |place: &Place| {
        let place = Place { len: place.len.map(|_| next()), ..place.clone() };
        match copy {
            Some(copy) => like(&place, copy),
            None => Place {
                selector: (place.memories.len() > 1).then(&mut next),
                offset: 0,
                steps: vec![(next(), place.ty.align())],
                ..place
            },
        }
    };
    match leaf {
        Value::Array(place) => Value::Array(moved(place)),
        Value::Reference(place) => Value::Reference(moved(place)),
        Value::Scalar(_) => Value::Scalar(next()),
        _ => leaf.clone(),
    }
}

/// The start of `memory`, with the type and length of `place`.
fn like(place: &Place, memory: &Place) -> Place {
    Place { len: place.len, ..memory.part(0, &place.ty) }
}
