//! Looks 64-bit keys up in a table with linear probing. Half of them are there.

use crate::wide::prelude::*;

const EMPTY: u64 = 0;
const SLOTS: usize = 1 << 18;

/// The slot that holds `key`, or the empty one where it would go.
#[kernel]
#[inline]
fn find(table: &[u64], key: u64) -> usize {
    let mixed = (key ^ (key >> 31)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mask = table.len() - 1;
    let mut slot = (mixed >> 32) as usize & mask;
    while table[slot] != key && table[slot] != EMPTY {
        slot = (slot + 1) & mask;
    }
    slot
}

#[kernel]
#[inline]
fn get(table: &[u64], values: &[u32], key: u64) -> Option<u32> {
    let slot = find(table, key);
    if table[slot] == key { Some(values[slot]) } else { None }
}

#[derive(KernelArgs)]
pub struct HashProbe {
    table: Buffer<u64>,
    values: Buffer<u32>,
    keys: Buffer<u64>,
    found: Buffer<u32>,
}

#[kernel]
impl Kernel for HashProbe {
    fn run(&mut self, item: WorkItem) {
        let i = item.global_id(0);
        self.found[i] = get(&self.table[..], &self.values[..], self.keys[i]).unwrap_or(u32::MAX);
    }
}

impl Program for HashProbe {
    type Output = u32;

    fn new(size: Size) -> Self {
        let len = size.count(1000, 500_000, 24 << 20);
        let known = &generate(1, SLOTS * 6 / 5, |_, random| random.u64(1..))[..];
        let mut table = vec![EMPTY; SLOTS];
        for &key in &known[..known.len() / 2] {
            let slot = find(&table, key);
            table[slot] = key;
        }
        let values = generate(2, SLOTS, |_, random| random.u32(..u32::MAX));
        let keys = generate(3, len, |_, random| known[random.usize(..known.len())]);
        Self { table: table.into(), values, keys, found: Buffer::zeroed(len) }
    }

    fn output(&mut self) -> &mut Buffer<u32> {
        &mut self.found
    }

    fn by_kernite(&mut self, launcher: &mut Launcher) -> Result<()> {
        launcher.launch(self, self.keys.len())
    }

    fn by_rayon(&self, found: &mut [u32]) {
        let (table, values) = (&self.table[..], &self.values[..]);
        found.par_iter_mut().zip(&self.keys[..]).for_each(|(found, &key)| {
            *found = get(table, values, key).unwrap_or(u32::MAX);
        });
    }

    fn by_hand(&self, peer: &mut Peer) -> Result<()> {
        let (Self { table, values, keys, found }, len) = (self, self.keys.len());
        peer.launch("hash_probe", [len], [256], &[found, keys, table, values, &len, &SLOTS])
    }
}
