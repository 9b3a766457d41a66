//! Conjugate gradients for Poisson's equation on a square, in `f64`: three small launches a step.

use crate::wide::prelude::*;

const GROUP: usize = 256;
const STEPS: usize = 40;

#[kernel]
#[inline]
fn laplacian(p: &[f64], side: usize, x: usize, y: usize) -> f64 {
    let i = y * side + x;
    let west = if x > 0 { p[i - 1] } else { 0.0 };
    let east = if x + 1 < side { p[i + 1] } else { 0.0 };
    let north = if y > 0 { p[i - side] } else { 0.0 };
    let south = if y + 1 < side { p[i + side] } else { 0.0 };
    4.0 * p[i] - west - east - north - south
}

#[kernel]
fn accumulate(item: WorkItem, total: &mut f64, value: f64) {
    let sum = item.group_sum(value);
    if item.local_id(0) == 0 {
        atomic::add(total, sum);
    }
}

#[derive(KernelArgs)]
pub struct Poisson {
    side: usize,
    b: Buffer<f64>,
    x: Buffer<f64>,
    r: Buffer<f64>,
    p: Buffer<f64>,
    q: Buffer<f64>,
    /// The dot products of each step.
    rr: Buffer<f64>,
    pq: Buffer<f64>,
}

#[derive(KernelArgs)]
struct Start<'a> {
    solver: &'a mut Poisson,
}

/// Guesses zero.
#[kernel]
impl Kernel for Start<'_> {
    fn run(&mut self, item: WorkItem) {
        let (s, i) = (&mut *self.solver, item.global_id(0));
        let b = s.b[i];
        (s.x[i], s.r[i], s.p[i]) = (0.0, b, b);
        accumulate(item, &mut s.rr[0], b * b);
    }
}

#[derive(KernelArgs)]
struct Apply<'a> {
    solver: &'a mut Poisson,
    step: usize,
}

/// Multiplies the direction by the matrix.
#[kernel]
impl Kernel for Apply<'_> {
    fn run(&mut self, item: WorkItem) {
        let (s, i) = (&mut *self.solver, item.global_id(0));
        s.q[i] = laplacian(&s.p[..], s.side, i % s.side, i / s.side);
        accumulate(item, &mut s.pq[self.step], s.p[i] * s.q[i]);
    }
}

#[derive(KernelArgs)]
struct Advance<'a> {
    solver: &'a mut Poisson,
    step: usize,
}

/// Moves along the direction.
#[kernel]
impl Kernel for Advance<'_> {
    fn run(&mut self, item: WorkItem) {
        let (s, i) = (&mut *self.solver, item.global_id(0));
        let alpha = s.rr[self.step] / s.pq[self.step];
        s.x[i] += alpha * s.p[i];
        s.r[i] -= alpha * s.q[i];
        accumulate(item, &mut s.rr[self.step + 1], s.r[i] * s.r[i]);
    }
}

#[derive(KernelArgs)]
struct Turn<'a> {
    solver: &'a mut Poisson,
    step: usize,
}

/// Chooses the next direction.
#[kernel]
impl Kernel for Turn<'_> {
    fn run(&mut self, item: WorkItem) {
        let (s, i) = (&mut *self.solver, item.global_id(0));
        s.p[i] = s.r[i] + s.rr[self.step + 1] / s.rr[self.step] * s.p[i];
    }
}

impl Program for Poisson {
    type Output = f64;

    fn new(size: Size) -> Self {
        let side = size.count(1000, 64 << 10, 16 << 10).isqrt().next_multiple_of(GROUP.isqrt());
        let b = generate(1, side * side, |_, random| random.f64() - 0.5);
        let [x, r, p, q] = [side * side; 4].map(Buffer::zeroed);
        Self { side, b, x, r, p, q, rr: Buffer::zeroed(STEPS + 1), pq: Buffer::zeroed(STEPS) }
    }

    fn output(&mut self) -> &mut Buffer<f64> {
        &mut self.x
    }

    fn by_kernite(&mut self, launcher: &mut Launcher) -> Result<()> {
        let range = NdRange::new(self.b.len()).group(GROUP);
        self.rr.fill(0.0)?;
        self.pq.fill(0.0)?;
        launcher.launch(&mut Start { solver: self }, range)?;
        for step in 0..STEPS {
            launcher.launch(&mut Apply { solver: self, step }, range)?;
            launcher.launch(&mut Advance { solver: self, step }, range)?;
            launcher.launch(&mut Turn { solver: self, step }, range)?;
        }
        Ok(())
    }

    fn by_rayon(&self, x: &mut [f64]) {
        let (side, b) = (self.side, &self.b[..]);
        let (mut r, mut p, mut q) = (b.to_vec(), b.to_vec(), vec![0.0; b.len()]);
        x.fill(0.0);
        let mut rr: f64 = b.par_iter().map(|b| b * b).sum();
        for _ in 0..STEPS {
            let apply = |(y, row): (usize, &mut [f64])| -> f64 {
                let cells = row.iter_mut().zip(&p[y * side..]).enumerate();
                cells
                    .map(|(x, (q, own))| {
                        *q = laplacian(&p, side, x, y);
                        own * *q
                    })
                    .sum()
            };
            let alpha = rr / q.par_chunks_mut(side).enumerate().map(apply).sum::<f64>();
            let cells = (&mut *x, &mut r, &p, &q).into_par_iter();
            let next: f64 = cells
                .map(|(x, r, p, q)| {
                    *x += alpha * p;
                    *r -= alpha * q;
                    *r * *r
                })
                .sum();
            let beta = next / rr;
            p.par_iter_mut().zip(&r).for_each(|(p, r)| *p = r + beta * *p);
            rr = next;
        }
    }

    fn by_hand(&self, peer: &mut Peer) -> Result<()> {
        let Self { side, b, x, r, p, q, rr, pq } = self;
        peer.clear(rr)?;
        peer.clear(pq)?;
        peer.launch("start", [b.len()], [GROUP], &[x, r, p, b, rr])?;
        for step in 0..STEPS {
            peer.launch("apply", [b.len()], [GROUP], &[q, p, pq, side, &step])?;
            peer.launch("advance", [b.len()], [GROUP], &[x, r, p, q, rr, pq, &step])?;
            peer.launch("turn", [b.len()], [GROUP], &[p, r, rr, &step])?;
        }
        Ok(())
    }

    fn agree(ours: f64, theirs: f64) -> bool {
        is_near(ours, theirs, 1e-8)
    }
}
