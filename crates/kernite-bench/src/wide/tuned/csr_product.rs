//! A banded sparse matrix, in compressed rows of different lengths, times a vector.

use crate::wide::prelude::*;

#[derive(KernelArgs)]
pub struct CsrProduct {
    starts: Buffer<u32>,
    columns: Buffer<u32>,
    values: Buffer<f32>,
    x: Buffer<f32>,
    y: Buffer<f32>,
}

#[kernel]
impl Kernel for CsrProduct {
    fn run(&mut self, item: WorkItem) {
        let row = item.global_id(0);
        let mut sum = 0.0;
        for k in self.starts[row] as usize..self.starts[row + 1] as usize {
            sum += self.values[k] * self.x[self.columns[k] as usize];
        }
        self.y[row] = sum;
    }
}

impl Program for CsrProduct {
    type Output = f32;

    fn new(size: Size) -> Self {
        let rows = size.count(500, 400_000, 3 << 20);
        let starts = offsets(1, rows, 4..=36);
        let len = starts[rows] as usize;
        let columns = generate(2, len, |k, random| ((k / 20 + random.usize(..2000)) % rows) as u32);
        Self {
            starts,
            columns,
            values: floats(3, len),
            x: floats(4, rows),
            y: Buffer::zeroed(rows),
        }
    }

    fn output(&mut self) -> &mut Buffer<f32> {
        &mut self.y
    }

    fn by_kernite(&mut self, launcher: &mut Launcher) -> Result<()> {
        launcher.launch(self, self.y.len())
    }

    fn by_rayon(&self, y: &mut [f32]) {
        let (columns, values, x) = (&self.columns[..], &self.values[..], &self.x[..]);
        y.par_iter_mut().zip(self.starts[..].par_windows(2)).for_each(|(y, ends)| {
            let row = ends[0] as usize..ends[1] as usize;
            let entries = values[row.clone()].iter().zip(&columns[row]);
            *y = entries.map(|(value, &column)| value * x[column as usize]).sum();
        });
    }

    fn by_hand(&self, peer: &mut Peer) -> Result<()> {
        let Self { starts, columns, values, x, y } = self;
        peer.launch("csr_product", [y.len()], [128], &[y, starts, columns, values, x, &y.len()])
    }
}
