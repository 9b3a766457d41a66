//! Numerical programs, as they would be written for the host.

use kernite::kernel;
use std::array;
use std::ops::{Add, AddAssign, Index, IndexMut, Mul, Sub};

#[kernel]
fn unit(word: u32) -> f64 {
    f64::from(word.wrapping_mul(0x9E37_79B9) >> 8) / f64::from(1 << 24)
}

mod linear_algebra {
    use super::*;

    #[kernel]
    #[derive(Clone, Copy, Debug, PartialEq)]
    struct Matrix<const N: usize>([[f64; N]; N]);

    #[kernel]
    impl<const N: usize> Index<(usize, usize)> for Matrix<N> {
        type Output = f64;

        fn index(&self, (row, column): (usize, usize)) -> &f64 {
            &self.0[row][column]
        }
    }

    #[kernel]
    impl<const N: usize> IndexMut<(usize, usize)> for Matrix<N> {
        fn index_mut(&mut self, (row, column): (usize, usize)) -> &mut f64 {
            &mut self.0[row][column]
        }
    }

    #[kernel]
    #[derive(Debug)]
    struct Singular;

    #[kernel]
    impl<const N: usize> Matrix<N> {
        fn from_fn(mut f: impl FnMut(usize, usize) -> f64) -> Self {
            Self(array::from_fn(|row| array::from_fn(|column| f(row, column))))
        }

        fn solve(mut self, mut b: [f64; N]) -> Result<[f64; N], Singular> {
            for k in 0..N {
                let pivot = (k..N)
                    .max_by(|&a, &b| self[(a, k)].abs().partial_cmp(&self[(b, k)].abs()).unwrap())
                    .filter(|&row| self[(row, k)] != 0.0)
                    .ok_or(Singular)?;
                self.0.swap(k, pivot);
                b.swap(k, pivot);
                let (top, below) = self.0.split_at_mut(k + 1);
                for (offset, row) in below.iter_mut().enumerate() {
                    let factor = row[k] / top[k][k];
                    row.iter_mut().zip(&top[k]).for_each(|(x, y)| *x -= factor * y);
                    b[k + 1 + offset] -= factor * b[k];
                }
            }
            for k in (0..N).rev() {
                let known: f64 = (k + 1..N).map(|j| self[(k, j)] * b[j]).sum();
                b[k] = (b[k] - known) / self[(k, k)];
            }
            Ok(b)
        }
    }

    #[test]
    fn gaussian_elimination() {
        agree!(|i, data| -> [f64; 3] {
            let mut matrix =
                Matrix::<3>::from_fn(|r, c| (unit(data[(i + 3 * r + c) % 40]) * 3.0).floor());
            matrix[(0, 0)] += 0.5;
            matrix.solve([1.0, 2.0, 3.0]).unwrap_or([0.0; 3])
        });
    }
}

mod statistics {
    use super::*;

    #[kernel]
    #[derive(Clone, Copy, Debug, Default)]
    struct Moments {
        count: usize,
        mean: f64,
        squares: f64,
    }

    #[kernel]
    impl Moments {
        fn push(&mut self, x: f64) {
            self.count += 1;
            let delta = x - self.mean;
            self.mean += delta / self.count as f64;
            self.squares += delta * (x - self.mean);
        }

        fn of<'a>(samples: impl IntoIterator<Item = &'a f64>) -> Self {
            samples.into_iter().fold(Self::default(), |mut moments, &x| {
                moments.push(x);
                moments
            })
        }

        fn deviation(&self) -> Option<f64> {
            (self.count > 1).then(|| (self.squares / (self.count - 1) as f64).sqrt())
        }
    }

    #[test]
    fn robust_summary() {
        agree!(|i, data| -> [f64; 4] {
            let mut buffer = [0.0; 12];
            let samples = &mut buffer[..1 + i % 12];
            for (sample, word) in samples.iter_mut().zip(data.iter().cycle().skip(30 + i)) {
                *sample = unit(*word);
            }
            samples.sort_by(|a, b| a.partial_cmp(b).expect("no NaNs"));
            let (least, most) =
                samples.iter().fold((f64::MAX, f64::MIN), |(lo, hi), &x| (lo.min(x), hi.max(x)));
            let inliers = Moments::of(samples.iter().filter(|x| (0.1..=0.9).contains(*x)));
            let mut bins = [0_u32; 4];
            samples.iter().for_each(|x| bins[(x * 4.0) as usize] += 1);
            let mode =
                bins.iter().enumerate().max_by_key(|&(k, &n)| (n, std::cmp::Reverse(k))).unwrap().0;
            [
                samples[samples.len() / 2],
                most - least,
                inliers.deviation().unwrap_or(f64::NAN),
                mode as f64,
            ]
        });
    }
}

mod orbits {
    use super::*;

    #[kernel]
    #[derive(Clone, Copy, Default)]
    struct Point {
        x: f32,
        y: f32,
    }

    macro_rules! componentwise {
        ($($name:ident $method:ident $sign:tt),*) => {$(
            #[kernel]
            impl $name for Point {
                type Output = Point;

                fn $method(self, other: Point) -> Point {
                    Point { x: self.x $sign other.x, y: self.y $sign other.y }
                }
            }
        )*};
    }
    componentwise!(Add add +, Sub sub -);

    #[kernel]
    impl Mul<f32> for Point {
        type Output = Point;

        fn mul(self, factor: f32) -> Point {
            Point { x: self.x * factor, y: self.y * factor }
        }
    }

    #[kernel]
    impl AddAssign for Point {
        fn add_assign(&mut self, other: Self) {
            *self = *self + other;
        }
    }

    #[kernel]
    impl std::iter::Sum for Point {
        fn sum<I: Iterator<Item = Self>>(points: I) -> Self {
            points.fold(Point::default(), Add::add)
        }
    }

    #[kernel]
    fn midpoint<S>(state: S, step: f32, slope: impl Fn(S) -> S) -> S
    where
        S: Copy + Add<Output = S> + Mul<f32, Output = S>,
    {
        state + slope(state + slope(state) * (step / 2.0)) * step
    }

    #[test]
    fn drift_among_attractors() {
        const SUNS: [(Point, f32); 2] =
            [(Point { x: 1.0, y: 0.0 }, 2.0), (Point { x: -1.0, y: 0.5 }, 1.0)];
        agree!(|i, data| -> [f32; 2] {
            let pull = |at: Point| -> Point {
                let towards = SUNS.iter().map(|&(sun, mass)| (sun - at, mass));
                towards.map(|(d @ Point { x, y }, mass)| d * (mass / (x * x + y * y + 0.1))).sum()
            };
            let mut at = Point { x: i as f32 * 0.1, ..Default::default() };
            at += Point { x: 0.0, y: 1.0 };
            let path = std::iter::successors(Some(at), |&at| Some(midpoint(at, 0.01, pull)));
            let Point { x, y } = path.take(20).last().unwrap();
            [x, y]
        });
    }
}

mod signals {
    use super::*;

    #[kernel]
    struct Ring<T, const N: usize> {
        items: [T; N],
        next: usize,
    }

    #[kernel]
    impl<T: Copy + Default, const N: usize> Ring<T, N> {
        fn new() -> Self {
            Ring { items: [T::default(); N], next: 0 }
        }

        fn push(&mut self, item: T) {
            self.items[self.next] = item;
            self.next = (self.next + 1) % N;
        }

        fn newest_first(&self) -> impl Iterator<Item = &T> + '_ {
            let (new, old) = self.items.split_at(self.next);
            old.iter().chain(new).rev()
        }
    }

    #[kernel]
    impl<'a, T, const N: usize> IntoIterator for &'a Ring<T, N> {
        type Item = &'a T;
        type IntoIter = std::slice::Iter<'a, T>;

        fn into_iter(self) -> Self::IntoIter {
            self.items.iter()
        }
    }

    #[test]
    fn filter_and_count_crossings() {
        const TAPS: [i32; 4] = [4, 3, 2, -1];
        agree!(|i, data| -> [i32; 3] {
            let mut history = Ring::<i32, 4>::new();
            let filtered = data[i..].iter().map(|&word| {
                history.push(i32::from(word as i8));
                history.newest_first().zip(TAPS).map(|(x, tap)| x * tap).sum::<i32>() >> 3
            });
            let (mut crossings, mut peak, mut last) = (0, 0, None);
            for x in filtered {
                crossings +=
                    i32::from(last.replace(x).is_some_and(|last: i32| last.signum() != x.signum()));
                peak = std::cmp::max(peak, x.abs());
            }
            let mut energy = 0;
            for x in &history {
                energy += x.pow(2);
            }
            [crossings, peak, energy]
        });
    }
}

mod finance {
    use super::*;

    #[kernel]
    trait Payoff {
        fn at(&self, price: f64) -> f64;

        fn best(&self, prices: &[f64]) -> f64 {
            prices.iter().map(|&price| self.at(price)).fold(f64::NEG_INFINITY, f64::max)
        }
    }

    #[kernel]
    #[derive(Clone, Copy)]
    enum Contract {
        Call { strike: f64 },
        Put { strike: f64 },
        Spread(f64, f64),
    }

    #[kernel]
    impl Payoff for Contract {
        fn at(&self, price: f64) -> f64 {
            use Contract::*;
            match *self {
                Call { strike } => (price - strike).max(0.0),
                Put { strike } => (strike - price).max(0.0),
                Spread(low, high) => price.clamp(low, high) - low,
            }
        }
    }

    #[kernel]
    fn american(payoff: &impl Payoff, spot: f64) -> f64 {
        const STEPS: usize = 10;
        let price = |step: usize, ups: usize| spot * 1.1_f64.powi(2 * ups as i32 - step as i32);
        let mut values = array::from_fn::<_, { STEPS + 1 }, _>(|ups| payoff.at(price(STEPS, ups)));
        for step in (0..STEPS).rev() {
            for ups in 0..=step {
                let held = values[ups..=ups + 1].iter().sum::<f64>() / 2.02;
                values[ups] = held.max(payoff.at(price(step, ups)));
            }
        }
        values[0] + payoff.best(&values[..2]) * size_of::<f64>() as f64
    }

    #[test]
    fn binomial_tree() {
        agree!(|i, data| -> [f64; 3] {
            let strike = 50.0 + 100.0 * unit(data[i]);
            [Contract::Call { strike }, Contract::Put { strike }, Contract::Spread(40.0, strike)]
                .map(|contract| american(&contract, 100.0))
        });
    }
}
