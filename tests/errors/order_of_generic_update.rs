use kernite::{Number, kernel};

#[kernel]
pub fn push<T: Number>(stack: &mut [T], mut top: usize, value: T) -> usize {
    stack[top] += {
        top += 1;
        value
    };
    top
}

fn main() {}
