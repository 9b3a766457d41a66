//! `num_complex::Complex`, of `f32` and of `f64`.

use crate::Float;
use crate::expansion::Described;
use crate::expansion::stand_in::twin;
use crate::library::consumers::summands;
use kernite_macros::library;
use num_complex::Complex;

#[library(ComplexMethods)]
impl<T: Float> Complex<T>
where
    Complex<T>: Described,
{
    fn new(re: T, im: T) -> Complex<T> {
        Complex { re, im }
    }

    fn i() -> Complex<T> {
        Complex { re: T::ZERO, im: T::ONE }
    }

    fn conj(&self) -> Complex<T> {
        Complex { re: self.re, im: -self.im }
    }

    fn norm_sqr(&self) -> T {
        self.re * self.re + self.im * self.im
    }

    fn l1_norm(&self) -> T {
        self.re.abs() + self.im.abs()
    }

    fn scale(&self, factor: T) -> Complex<T> {
        Complex { re: self.re * factor, im: self.im * factor }
    }

    fn unscale(&self, divisor: T) -> Complex<T> {
        Complex { re: self.re / divisor, im: self.im / divisor }
    }

    fn inv(&self) -> Complex<T> {
        self.conj().unscale(self.norm_sqr())
    }

    fn is_nan(self) -> bool {
        self.re.is_nan() | self.im.is_nan()
    }

    fn is_finite(self) -> bool {
        self.re.is_finite() & self.im.is_finite()
    }

    fn norm(self) -> T {
        self.re.hypot(self.im)
    }

    fn arg(self) -> T {
        self.im.atan2(self.re)
    }

    fn to_polar(self) -> (T, T) {
        (self.norm(), self.arg())
    }

    fn cis(angle: T) -> Complex<T> {
        Complex { re: angle.cos(), im: angle.sin() }
    }

    fn from_polar(size: T, angle: T) -> Complex<T> {
        Complex { re: size * angle.cos(), im: size * angle.sin() }
    }

    fn exp(self) -> Complex<T> {
        let (size, has_no_angle) = (self.re.exp(), !self.im.is_finite());
        if self.re == T::NEG_INFINITY && has_no_angle {
            Complex { re: T::ZERO, im: T::ZERO }
        } else if self.re == T::INFINITY && has_no_angle {
            Complex { re: size, im: T::NAN }
        } else if self.im == T::ZERO && !self.re.is_finite() {
            Complex { re: size, im: self.im }
        } else {
            Complex { re: size * self.im.cos(), im: size * self.im.sin() }
        }
    }

    fn ln(self) -> Complex<T> {
        Complex { re: self.norm().ln(), im: self.arg() }
    }
}

/// Writes functions of two operands, each a complex number `Z` or a real one `T`.
macro_rules! formulas {
    ($($name:ident($a:ident: $left:ty, $b:ident: $right:ty) = $re:expr, $im:expr;)*) => {$(
        #[library]
        fn $name<T: Float>($a: $left, $b: $right) -> Z<T>
        where
            Z<T>: Described,
        {
            Z { re: $re, im: $im }
        }
    )*};
}

type Z<T> = Complex<T>;

formulas! {
    mul(z: Z<T>, w: Z<T>) = z.re * w.re - z.im * w.im, z.re * w.im + z.im * w.re;
    div(z: Z<T>, w: Z<T>) =
        (z.re * w.re + z.im * w.im) / w.norm_sqr(), (z.im * w.re - z.re * w.im) / w.norm_sqr();
    add_real(z: Z<T>, x: T) = z.re + x, z.im;
    sub_real(z: Z<T>, x: T) = z.re - x, z.im;
    real_add(x: T, z: Z<T>) = x + z.re, z.im;
    real_sub(x: T, z: Z<T>) = x - z.re, T::ZERO - z.im;
    real_div(x: T, z: Z<T>) = x * z.re / z.norm_sqr(), T::ZERO - x * z.im / z.norm_sqr();
}

#[library]
fn from_real<T: Float>(re: T) -> Z<T>
where
    Z<T>: Described,
{
    Z { re, im: T::ZERO }
}

macro_rules! complex {
    ($($real:ident)*) => {$(
        elements!(Complex<$real> { re, im }: $real, derives Eq, |it| [it.re, it.im], Complex::new;);
        summands!(Z<$real>: Z::new(0.0, 0.0), Z::new(1.0, 0.0););
        operators! { Z<$real>, Z<$real>:
            Add, Sub, Neg, AddAssign, SubAssign,
            Mul => twin!(mul<$real>), MulAssign => twin!(mul<$real>).assigned(),
            Div => twin!(div<$real>), DivAssign => twin!(div<$real>).assigned()
        }
        operators! { Z<$real>, $real:
            Mul, Div, MulAssign, DivAssign,
            Add => twin!(add_real<$real>), AddAssign => twin!(add_real<$real>).assigned(),
            Sub => twin!(sub_real<$real>), SubAssign => twin!(sub_real<$real>).assigned()
        }
        operators! { $real, Z<$real>:
            Mul, Add => twin!(real_add<$real>), Sub => twin!(real_sub<$real>), Div => twin!(real_div<$real>)
        }
        operators!(@one From: Z<$real>, $real, operator::Marked, twin!(from_real<$real>));
        operators!(@one PartialEq: Z<$real>, Z<$real>, operator::Derived);
    )*};
}

complex!(f32 f64);
