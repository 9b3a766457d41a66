use kernite::kernel;

macro_rules! assert {
    ($test:expr) => {
        let _ = $test;
    };
}

mod renamed {
    use std::assert_ne as assert_eq;

    #[kernite::kernel]
    pub fn check(x: u32) {
        assert_eq!(x, 1);
    }
}

#[kernel]
pub fn check(x: u32) {
    assert!(x > 0);
}

fn main() {}
