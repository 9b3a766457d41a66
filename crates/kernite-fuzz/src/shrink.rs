//! Makes a failing case smaller, by leaving out one part after another.

use std::collections::BTreeSet;

/// The parts that a case goes without.
pub type Omitted = BTreeSet<u64>;

/// Omits all that it can. `fails` gives the parts that are left, outer ones first, if the case
/// still fails without those that it is given.
pub fn shrink(mut fails: impl FnMut(&Omitted) -> Option<Vec<u64>>) -> Omitted {
    let mut omitted = Omitted::new();
    let mut parts = fails(&omitted).unwrap_or_default();
    loop {
        let before = omitted.len();
        for part in parts.clone() {
            if parts.contains(&part) && omitted.insert(part) {
                match fails(&omitted) {
                    Some(left) => parts = left,
                    None => drop(omitted.remove(&part)),
                }
            }
        }
        if omitted.len() == before {
            return omitted;
        }
    }
}

#[test]
fn only_the_parts_that_matter_are_left() {
    // Part 7 is needed only while part 9 is there.
    let fails = |omitted: &Omitted| {
        let has = |part| !omitted.contains(&part);
        (has(2) && has(5) && (has(7) || !has(9)))
            .then(|| (0..10).filter(|&part| has(part)).collect())
    };
    assert_eq!(fails(&shrink(fails)), Some(vec![2, 5]));
}
