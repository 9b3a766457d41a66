//! Prices of European calls: exponentials, logarithms and divisions.

use super::workload::{Body, Peer, Workload, floats};
use anyhow::Result;
use kernite::prelude::*;
use rayon::prelude::*;

#[derive(KernelArgs)]
pub struct BlackScholes {
    call: Buffer<f32>,
    spot: Buffer<f32>,
    strike: Buffer<f32>,
    years: Buffer<f32>,
}

/// Abramowitz and Stegun 26.2.17.
#[kernel]
fn normal_cdf(d: f32) -> f32 {
    let k = 1.0 / (1.0 + 0.2316419 * d.abs());
    let poly =
        k * (0.31938153 + k * (-0.35656378 + k * (1.7814779 + k * (-1.821256 + k * 1.3302744))));
    let tail = 0.3989423 * (-0.5 * d * d).exp() * poly;
    if d > 0.0 { 1.0 - tail } else { tail }
}

#[kernel]
fn price(spot: f32, strike: f32, years: f32) -> f32 {
    let spread = 0.3 * years.sqrt();
    let d1 = ((spot / strike).ln() + (0.02 + 0.5 * 0.3 * 0.3) * years) / spread;
    spot * normal_cdf(d1) - strike * (-0.02 * years).exp() * normal_cdf(d1 - spread)
}

#[kernel]
impl Body for BlackScholes {
    fn work(&mut self, item: WorkItem) {
        let i = item.global_id(0);
        self.call[i] = price(self.spot[i], self.strike[i], self.years[i]);
    }
}

impl Workload for BlackScholes {
    const NAME: &str = "black_scholes";
    const CPU_SIZES: [usize; 2] = [1 << 24, 1 << 20];
    const GPU_SIZE: Option<usize> = Some(1 << 26);
    type Output = f32;

    fn new(len: usize) -> Self {
        Self {
            call: Buffer::zeroed(len),
            spot: floats(1, len, 5.0, 30.0),
            strike: floats(2, len, 1.0, 100.0),
            years: floats(3, len, 0.25, 10.0),
        }
    }

    fn range(&self) -> NdRange {
        self.call.len().into()
    }

    fn output(&self) -> &Buffer<f32> {
        &self.call
    }

    fn by_rayon(&self, call: &mut [f32]) -> Result<()> {
        let options =
            (call, self.spot.read()?, self.strike.read()?, self.years.read()?).into_par_iter();
        options.for_each(|(call, &spot, &strike, &years)| *call = price(spot, strike, years));
        Ok(())
    }

    fn inputs(&self) -> Result<Vec<&[f32]>> {
        Ok(vec![self.spot.read()?, self.strike.read()?, self.years.read()?])
    }

    fn peers(&self) -> Vec<Peer> {
        vec![Peer::new(Self::NAME, [256, 1], None)]
    }
}
