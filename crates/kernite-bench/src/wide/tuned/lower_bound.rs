//! The place of each key in a sorted table, by binary search.

use crate::wide::prelude::*;

#[derive(KernelArgs)]
pub struct LowerBound {
    table: Buffer<u32>,
    keys: Buffer<u32>,
    places: Buffer<u32>,
}

#[kernel]
impl Kernel for LowerBound {
    fn run(&mut self, item: WorkItem) {
        let i = item.global_id(0);
        let key = self.keys[i];
        let (mut low, mut high) = (0, self.table.len());
        while low < high {
            let middle = (low + high) / 2;
            if self.table[middle] < key {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        self.places[i] = low as u32;
    }
}

impl Program for LowerBound {
    type Output = u32;

    fn new(size: Size) -> Self {
        let (len, entries) = (size.count(1000, 200_000, 16 << 20), 200_000);
        let table = generate(1, entries, |i, random| 16 * i as u32 + random.u32(..16));
        let keys = generate(2, len, |_, random| random.u32(..16 * entries as u32));
        Self { table, keys, places: Buffer::zeroed(len) }
    }

    fn output(&mut self) -> &mut Buffer<u32> {
        &mut self.places
    }

    fn by_kernite(&mut self, launcher: &mut Launcher) -> Result<()> {
        launcher.launch(self, self.keys.len())
    }

    fn by_rayon(&self, places: &mut [u32]) {
        let table = &self.table[..];
        places.par_iter_mut().zip(&self.keys[..]).for_each(|(place, key)| {
            *place = table.partition_point(|entry| entry < key) as u32;
        });
    }

    fn by_hand(&self, peer: &mut Peer) -> Result<()> {
        let (Self { table, keys, places }, len) = (self, self.keys.len());
        peer.launch("lower_bound", [len], [256], &[places, keys, table, &len, &table.len()])
    }
}
