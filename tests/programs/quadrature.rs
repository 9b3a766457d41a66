//! Simpson's rule, generic over the float type and over the function to integrate.

use crate::support::devices;
use kernite::{Float, Number, prelude::*};
use std::f64::consts::PI;
use std::marker::PhantomData;

const ITEMS: usize = 64;

#[kernel]
trait Integrand {
    fn at<T: Float>(x: T) -> T;

    /// Simpson's estimate for one panel.
    fn panel<T: Float>(left: T, width: T) -> T {
        let middle = Self::at(left + 0.5.cast::<T>() * width);
        let ends = Self::at(left) + Self::at(left + width);
        width * (ends + 4.cast::<T>() * middle) / 6.cast::<T>()
    }
}

/// `1 / (1 + x^2)`, the slope of the arctangent.
struct Witch;

#[kernel]
impl Integrand for Witch {
    fn at<T: Float>(x: T) -> T {
        T::ONE / x.mul_add(x, T::ONE)
    }
}

/// `exp(-x^2)`
struct Gaussian;

#[kernel]
impl Integrand for Gaussian {
    fn at<T: Float>(x: T) -> T {
        (-x * x).exp()
    }
}

#[derive(KernelArgs)]
struct Simpson<'a, T: Float, F: Integrand> {
    low: T,
    high: T,
    panels: usize,
    integral: &'a mut T,
    /// The greatest value at the left end of any panel.
    peak: &'a mut T,
    integrand: PhantomData<F>,
}

#[kernel]
impl<T: Float, F: Integrand> Kernel for Simpson<'_, T, F> {
    fn run(&mut self, item: WorkItem) {
        let width = (self.high - self.low) / self.panels.cast::<T>();
        let (mut sum, mut peak) = (T::ZERO, T::MIN);
        for panel in (item.global_id(0)..self.panels).step_by(item.global_size(0)) {
            let left = self.low + panel.cast::<T>() * width;
            sum += F::panel(left, width);
            peak = peak.max(F::at(left));
        }
        atomic::add(self.integral, sum);
        atomic::max(self.peak, peak);
    }
}

/// Returns the integral and the peak.
fn integrate<T: Float, F: Integrand>(
    device: &Device,
    low: f64,
    high: f64,
    panels: usize,
) -> kernite::Result<(f64, f64)> {
    let (mut integral, mut peak) = (T::ZERO, T::MIN);
    let mut kernel = Simpson::<T, F> {
        low: low.cast(),
        high: high.cast(),
        panels,
        integral: &mut integral,
        peak: &mut peak,
        integrand: PhantomData,
    };
    Executor::on(device.clone()).execute(&mut kernel, ITEMS)?;
    Ok((integral.cast(), peak.cast()))
}

/// Both functions peak at 1 where `x` is 0, which is the left end of a panel.
fn check<T: Float>(device: &Device, tolerance: f64) -> kernite::Result<()> {
    for ((integral, peak), expected) in [
        (integrate::<T, Witch>(device, 0.0, 1.0, 1009)?, PI / 4.0),
        (integrate::<T, Gaussian>(device, -8.0, 8.0, 2048)?, PI.sqrt()),
        // Fewer panels than items: one panel gives (1 + 4 * 4/5 + 1/2) / 6.
        (integrate::<T, Witch>(device, 0.0, 1.0, 1)?, 47.0 / 60.0),
    ] {
        assert!(
            (integral - expected).abs() < tolerance,
            "{integral} is not {expected} on {device}"
        );
        assert!((peak - 1.0).abs() < tolerance, "the peak is {peak} on {device}");
    }
    Ok(())
}

#[test]
fn single_precision() -> kernite::Result<()> {
    for device in devices() {
        check::<f32>(&device, 1e-5)?;
    }
    Ok(())
}

#[test]
fn double_precision_where_the_device_has_it() -> kernite::Result<()> {
    for device in devices() {
        let (limits, result) = (device.limits(), check::<f64>(&device, 1e-13));
        if limits.f64 && limits.atomics_64 {
            result?;
        } else {
            assert_eq!(result.unwrap_err().kind(), kernite::ErrorKind::Unsupported, "on {device}");
        }
    }
    Ok(())
}
