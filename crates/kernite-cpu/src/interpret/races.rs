//! Finds two items that race, by remembering who has touched each scalar.
//!
//! Groups run one after another, and an *epoch* ends at each barrier and with each group. An access
//! is unordered with all those of earlier groups, and with those since the group's last barrier
//! unless they are its own warp's and that has met since.

use crate::runtime::{Pass, position};
use kernite_ir::{Fault, FieldKind, MemoryId, Scalar, Space, WARP};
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
    /// Two different items if there were several, so that one of them differs from any other. They
    /// are of different warps if they can be.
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
    /// The epoch that the group's last barrier began.
    group_met: u64,
    /// The same for each warp that has had a barrier of its own since.
    warps_met: Vec<u64>,
}

impl Shadow {
    pub fn start_group(&mut self) {
        self.group_memory.clear();
        self.pass_barrier();
        self.group_start = self.epoch;
    }

    pub fn pass_barrier(&mut self) {
        self.epoch += 1;
        self.group_met = self.epoch;
        self.warps_met.clear();
    }

    pub fn pass_warp_barrier(&mut self, warps: impl Iterator<Item = usize>) {
        self.epoch += 1;
        for warp in warps {
            self.warps_met.resize(self.warps_met.len().max(warp + 1), 0);
            self.warps_met[warp] = self.epoch;
        }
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
        let is_recent = |record: &Record| record.epoch >= self.group_met;
        let warp = |item: usize| match program.uses_warps {
            true => {
                let [x, y, z] = position(item, launch.size);
                let [width, height, depth] = launch.group;
                (x % width + width * (y % height + height * (z % depth))) / WARP
            }
            false => 0,
        };
        let have_met = |record: &Record, other: usize, item: usize| {
            let met = self.warps_met.get(warp(item)).is_some_and(|&met| record.epoch < met);
            met && is_recent(record) && warp(other) == warp(item)
        };
        for (id, index) in touches {
            let item = id[0] + launch.size[0] * (id[1] + launch.size[1] * id[2]);
            let page = |access| (key, ty.size(), index / PAGE, access);
            for &earlier in access.conflicts() {
                let record = pages.get(&page(earlier)).map(|page| &page[index % PAGE]);
                let unordered = record.filter(|r| is_recent(r) || of_earlier_group(r));
                let other = unordered.and_then(|r| {
                    r.items.into_iter().find(|&i| i != item && !have_met(r, i, item))
                });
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
            let [first, second] = record.items;
            if of_earlier_group(record) || is_recent(record) && warp(first) != warp(second) {
                // Whatever this access could race with races with one of those too.
            } else if !is_recent(record) || have_met(record, first, item) {
                *record = Record { epoch: self.epoch, items: [item; 2] };
            } else if first != item {
                record.items[1] = item;
            }
        }
        Ok(())
    }
}
