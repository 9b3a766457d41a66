//! 128-bit integers.

use kernite::kernel;

const EDGES: [u128; 9] = [
    0,
    1,
    3,
    u64::MAX as u128,
    1 << 64,
    (1 << 103) + (1 << 79) + 1,
    i128::MAX as u128,
    1 << 127,
    u128::MAX,
];

#[kernel]
fn words(x: u128) -> [u64; 2] {
    [(x >> 64) as u64, x as u64]
}

macro_rules! operators {
    ($($test:ident: $ty:ty;)*) => {$(
        #[test]
        fn $test() {
            agree!(|i, data| -> [[[u64; 2]; 12]; 3] {
                std::array::from_fn(|round| {
                    let random = u128::from(data[i]).wrapping_mul(0x9E37_79B9_7F4A_7C15_F39C_C060_5CED_C835);
                    let edge = 3 * i + round;
                    let a = (if edge < 81 { EDGES[edge % 9] } else { random }) as $ty;
                    let b = (if edge < 81 { EDGES[edge / 9] } else { random >> (3 * i) }) as $ty;
                    let (divisor, mut all) = (if b == 0 { 7 } else { b }, a);
                    all ^= !b;
                    all *= b | 5;
                    [
                        a + b,
                        a - (b & 0xFF),
                        all,
                        a.wrapping_div(divisor),
                        a.wrapping_rem(divisor) + a % 1000,
                        (a << edge) ^ (b >> edge as u8),
                        a.wrapping_neg().max(b),
                        <$ty>::from(a < b) + <$ty>::from(a.leading_zeros() * 256 + b.trailing_zeros()) * 2,
                        (a as f32).to_bits().into(),
                        (a as f32 * -1.5) as $ty ^ (b as f32 * 0.7) as $ty,
                        (data[i] as i32) as $ty,
                        u64::try_from(a).map_or(9, <$ty>::from),
                    ]
                    .map(|x| words(x as u128))
                })
            });
        }
    )*};
}

operators! {
    unsigned_operators_are_those_of_rust: u128;
    signed_operators_are_those_of_rust: i128;
}
