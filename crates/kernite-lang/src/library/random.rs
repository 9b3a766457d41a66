//! Random numbers that are the same in kernels and on the host.

use kernite_macros::library;

/// A generator of random numbers, for kernels and for the host: Philox4x32-10.
///
/// Each pair of a seed and a stream has its own sequence, which costs nothing to start. So give
/// every work-item its own stream. It is not for cryptography.
///
/// ```
/// # use kernite_lang::Rng;
/// let mut rng = Rng::new(0, 0);
/// assert_eq!(rng.next_u32(), 0x6627_e8d5);
/// assert!(rng.below(6) < 6);
/// ```
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, kernite_macros::Element)]
pub struct Rng {
    key: [u32; 2],
    /// The number of the next block and the stream, low words first.
    counter: [u32; 4],
    /// What is left of the last block, from its next word on.
    words: [u32; 3],
    left: u32,
}

#[library]
impl Rng {
    /// The generator of one stream of a seed.
    #[must_use]
    pub fn new(seed: u64, stream: u64) -> Self {
        let key = [seed as u32, (seed >> 32) as u32];
        Self { key, counter: [0, 0, stream as u32, (stream >> 32) as u32], words: [0; 3], left: 0 }
    }

    /// The next word.
    #[inline]
    pub fn next_u32(&mut self) -> u32 {
        let [word, second, third, fourth] = match self.left {
            0 => self.next_block(),
            _ => [self.words[0], self.words[1], self.words[2], 0],
        };
        (self.words, self.left) = ([second, third, fourth], self.left.wrapping_sub(1) % 4);
        word
    }

    /// The next two words, the low one first.
    #[inline]
    pub fn next_u64(&mut self) -> u64 {
        u64::from(self.next_u32()) | u64::from(self.next_u32()) << 32
    }

    /// A number in [0, 1), from the top 24 bits of a word.
    #[inline]
    pub fn f32(&mut self) -> f32 {
        (self.next_u32() >> 8) as f32 * (0.5 * f32::EPSILON)
    }

    /// A number in [0, 1), from the top 53 bits of [`next_u64`](Self::next_u64).
    #[inline]
    pub fn f64(&mut self) -> f64 {
        (self.next_u64() >> 11) as f64 * (0.5 * f64::EPSILON)
    }

    /// A number below `bound`, without bias. It nearly always takes one word.
    ///
    /// # Panics
    /// If `bound` is 0.
    #[inline]
    pub fn below(&mut self, bound: u32) -> u32 {
        assert!(bound > 0, "there is no number below 0");
        loop {
            // The high half of a product; low halves under 2^32 % bound would favour some.
            let product = u64::from(self.next_u32()) * u64::from(bound);
            if product as u32 >= bound || product as u32 >= bound.wrapping_neg() % bound {
                return (product >> 32) as u32;
            }
        }
    }

    /// A number from the standard normal distribution, from two words. Devices agree on it as they
    /// do on `ln` and `cos`.
    #[inline]
    pub fn normal(&mut self) -> f32 {
        let radius = (-2.0 * (1.0 - self.f32()).ln()).sqrt();
        radius * (std::f32::consts::TAU * self.f32()).cos()
    }

    #[inline]
    fn next_block(&mut self) -> [u32; 4] {
        let ([mut low_key, mut high_key], [mut a, mut b, mut c, mut d]) = (self.key, self.counter);
        self.counter[0] = a.wrapping_add(1);
        self.counter[1] = b.wrapping_add(u32::from(a == u32::MAX));
        for _ in 0..10 {
            let (first, second) = (u64::from(a) * 0xD251_1F53, u64::from(c) * 0xCD9E_8D57);
            (a, b) = ((second >> 32) as u32 ^ b ^ low_key, second as u32);
            (c, d) = ((first >> 32) as u32 ^ d ^ high_key, first as u32);
            (low_key, high_key) =
                (low_key.wrapping_add(0x9E37_79B9), high_key.wrapping_add(0xBB67_AE85));
        }
        [a, b, c, d]
    }
}
