//! Black-Scholes prices of European options, and implied volatilities by bisection.

use crate::support::devices;
use kernite::prelude::*;
use std::f64::consts::TAU;

#[repr(C)]
#[derive(Clone, Copy, Element)]
struct Contract {
    is_call: bool,
    spot: f64,
    strike: f64,
    rate: f64,
    years: f64,
}

mod normal {
    use super::*;

    /// The standard normal distribution function, by series 26.2.11 of Abramowitz and Stegun.
    #[kernel]
    pub fn cdf(x: f64) -> f64 {
        if x.abs() > 8.0 {
            return if x.is_sign_negative() { 0.0 } else { 1.0 };
        }
        let (mut sum, mut term, mut odd) = (x, x, 1.0);
        loop {
            odd += 2.0;
            term *= x * x / odd;
            if sum + term == sum {
                break;
            }
            sum += term;
        }
        0.5 + sum * (-0.5 * x * x).exp() / TAU.sqrt()
    }
}

#[kernel]
impl Contract {
    fn price(self, volatility: f64) -> f64 {
        assert!(volatility > 0.0);
        let deviation = volatility * self.years.sqrt();
        let discounted = self.strike * (-self.rate * self.years).exp();
        let d1 = (self.spot / discounted).ln() / deviation + 0.5 * deviation;
        let sign = if self.is_call { 1.0 } else { -1.0 };
        sign * (self.spot * normal::cdf(sign * d1)
            - discounted * normal::cdf(sign * (d1 - deviation)))
    }
}

#[derive(KernelArgs)]
struct Price<'a> {
    contracts: &'a [Contract],
    volatility: f64,
    prices: &'a mut [f64],
}

#[kernel]
impl Kernel for Price<'_> {
    fn run(&mut self, item: WorkItem) {
        let i = item.global_id(0);
        self.prices[i] = self.contracts[i].price(self.volatility);
    }
}

#[derive(KernelArgs)]
struct Imply<'a> {
    contracts: &'a [Contract],
    prices: &'a [f64],
    volatilities: &'a mut [f64],
}

#[kernel]
impl Kernel for Imply<'_> {
    fn run(&mut self, item: WorkItem) {
        let i = item.global_id(0);
        let (mut low, mut high) = (0.0, 4.0);
        while high - low > 1e-12 {
            let middle = 0.5 * (low + high);
            if self.contracts[i].price(middle) < self.prices[i] {
                low = middle;
            } else {
                high = middle;
            }
        }
        self.volatilities[i] = low;
    }
}

/// Hull, Options, Futures, and Other Derivatives: at 20% volatility the call is 4.76, the put 0.81.
const CALL: Contract = Contract { is_call: true, spot: 42.0, strike: 40.0, rate: 0.1, years: 0.5 };
const PUT: Contract = Contract { is_call: false, ..CALL };

#[test]
fn prices_match_the_textbook() -> kernite::Result<()> {
    for device in accurate_devices() {
        let mut prices = [0.0; 2];
        let mut kernel = Price { contracts: &[CALL, PUT], volatility: 0.2, prices: &mut prices };
        Executor::on(device.clone()).execute(&mut kernel, 2)?;
        // The further digits are those in SageMath's documentation of `finance.black_scholes`.
        for (price, expected) in prices.into_iter().zip([4.759422392871532, 0.8085993729000958]) {
            assert!((price - expected).abs() < 1e-11, "{price} is not {expected} on {device}");
        }
    }
    Ok(())
}

#[test]
fn implied_volatility_inverts_the_price() -> kernite::Result<()> {
    let contracts: Vec<_> = (0..301)
        .map(|i| Contract { is_call: i % 2 == 0, strike: 30.0 + 0.1 * i as f64, ..CALL })
        .collect();
    let n = contracts.len();
    for device in accurate_devices() {
        let executor = Executor::on(device.clone());
        let (mut prices, mut volatilities) = (vec![0.0; n], vec![0.0; n]);
        executor.execute(
            &mut Price { contracts: &contracts, volatility: 0.3, prices: &mut prices },
            n,
        )?;
        executor.execute(
            &mut Imply { contracts: &contracts, prices: &prices, volatilities: &mut volatilities },
            n,
        )?;
        assert!(volatilities.iter().all(|v| (v - 0.3).abs() < 1e-9), "on {device}");
    }
    Ok(())
}

#[test]
fn a_negative_volatility_is_a_fault() {
    for device in accurate_devices() {
        let mut kernel = Price { contracts: &[CALL], volatility: -0.2, prices: &mut [0.0] };
        let kind =
            Executor::on(device.clone()).execute(&mut kernel, 1).err().map(|error| error.kind());
        assert_eq!(kind, Some(kernite::ErrorKind::KernelFault), "on {device}");
    }
}

/// Mesa's functions of `f64` are refused.
fn accurate_devices() -> impl Iterator<Item = Device> {
    devices().into_iter().filter(|device| !device.__lowering().is_some_and(|it| it.for_mesa))
}
