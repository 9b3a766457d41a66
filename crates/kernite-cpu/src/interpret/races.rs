//! Finds two items that race, by remembering who has touched each scalar.
//!
//! Groups run one after another, and an *epoch* ends at each barrier and with each group. An access
//! is unordered with those of its own epoch and with all those of earlier groups.

use crate::runtime::{Pass, position};
use kernite_ir::{Fault, FieldKind, MemoryId, Scalar, Space};
use std::collections::BTreeMap;

/// The scalars whose records are allocated together.
const PAGE: usize = 128;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Access {
    Read,
    Write,
    AtomicRead,
    AtomicWrite,
}

impl Access {
    fn conflicts(self) -> &'static [Self] {
        match self {
            Self::Read => &[Self::Write, Self::AtomicWrite],
            Self::Write => &[Self::Write, Self::Read, Self::AtomicWrite, Self::AtomicRead],
            Self::AtomicRead => &[Self::Write],
            Self::AtomicWrite => &[Self::Write, Self::Read],
        }
    }

    fn verb(self) -> &'static str {
        match self {
            Self::Read => "reads",
            Self::Write => "writes",
            Self::AtomicRead => "atomically reads",
            Self::AtomicWrite => "atomically writes",
        }
    }
}

/// Who has made one kind of access to one scalar. Epoch zero means nobody.
#[derive(Clone, Copy, Default)]
struct Record {
    epoch: u64,
    /// Two different items if there were several, so that one of them differs from any other.
    items: [usize; 2],
}

/// Pages of records, by memory, size of scalar, page number and kind of access.
type Pages = BTreeMap<(usize, usize, usize, Access), Box<[Record; PAGE]>>;

#[derive(Default)]
pub(super) struct Shadow {
    fields: Pages,
    group_memory: Pages,
    epoch: u64,
    /// The first epoch of the running group.
    group_start: u64,
}

impl Shadow {
    pub fn start_group(&mut self) {
        self.group_memory.clear();
        self.epoch += 1;
        self.group_start = self.epoch;
    }

    pub fn pass_barrier(&mut self) {
        self.epoch += 1;
    }

    /// Records an access by each of `touches`, a global id with an index, and fails at a race.
    pub fn record(
        &mut self,
        pass: &Pass,
        access: Access,
        memory: MemoryId,
        ty: Scalar,
        touches: impl Iterator<Item = ([usize; 3], usize)>,
    ) -> Result<(), Fault> {
        let Pass { program, launch, .. } = *pass;
        let (pages, key, name) = match program[memory].space {
            Space::Field(field) if program.fields[field].kind == FieldKind::Exclusive => {
                (&mut self.fields, field, &*program.fields[field].name)
            }
            Space::Group(_) => (&mut self.group_memory, memory.index(), &*program[memory].name),
            _ => return Ok(()),
        };
        let of_earlier_group = |record: &Record| (1..self.group_start).contains(&record.epoch);
        for (id, index) in touches {
            let item = id[0] + launch.size[0] * (id[1] + launch.size[1] * id[2]);
            let page = |access| (key, ty.size(), index / PAGE, access);
            for &earlier in access.conflicts() {
                let record = pages.get(&page(earlier)).map(|page| &page[index % PAGE]);
                let unordered = record.filter(|r| r.epoch == self.epoch || of_earlier_group(r));
                let other = unordered.and_then(|r| r.items.into_iter().find(|&i| i != item));
                if let Some(other) = other {
                    let element = index * ty.size() / program[memory].element.size();
                    let name = if name.is_empty() { "group memory" } else { name };
                    let cause = format!(
                        "data race on `{name}[{element}]`: work-item {id:?} {} it and work-item \
                         {:?} {} it, with no barrier between them",
                        access.verb(),
                        position(other, launch.size),
                        earlier.verb(),
                    );
                    return Err(Fault { item: id, cause, location: None });
                }
            }
            let blank = || Box::new([Record::default(); PAGE]);
            let record = &mut pages.entry(page(access)).or_insert_with(blank)[index % PAGE];
            if record.epoch == self.epoch && record.items[0] != item {
                record.items[1] = item;
            } else if record.epoch != self.epoch && !of_earlier_group(record) {
                *record = Record { epoch: self.epoch, items: [item; 2] };
            }
        }
        Ok(())
    }
}
