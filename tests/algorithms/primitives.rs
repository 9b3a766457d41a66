//! Every primitive, on an Executor and on a Queue, against std.

use crate::support::devices;
use kernite::prelude::*;
use kernite::{ErrorKind, Number, Primitives, ProfileRegistry, Reduction, Result, View, ViewMut};

const LENGTHS: [usize; 9] = [0, 1, 2, 31, 64, 257, 1023, 4097, 20_011];

/// Runs the block with an `Executor`, and then with a `Queue`, of each device.
macro_rules! everywhere {
    ($on:ident, $device:ident, $body:block) => {
        for $device in devices() {
            let $on = Executor::on($device.clone()).with_registry(ProfileRegistry::new());
            $body
            let $on = $on.queue();
            $body
            $on.finish()?;
        }
    };
}

fn noise<T>(len: usize, cast: impl Fn(u64) -> T) -> Vec<T> {
    let mix = |x: u64| (x ^ x >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (1..=len as u64).map(|i| cast(mix(mix(mix(i))).rotate_left(32))).collect()
}

/// The product of the matrices `[[t, 1], [1, 0]]`, which do not commute. It counts its visits.
#[derive(KernelArgs)]
struct Matrices<'a>(View<'a, u32, 2>, &'a mut [u8]);

#[kernel]
impl Reduction for Matrices<'_> {
    type Value = [u32; 4];
    const IDENTITY: [u32; 4] = [1, 0, 0, 1];

    fn value(&mut self, item: WorkItem) -> [u32; 4] {
        let [y, x] = item.index();
        self.1[y * item.global_size(0) + x] += 1;
        [self.0[[y, x]], 1, 1, 0]
    }

    fn combine([a, b, c, d]: [u32; 4], [e, f, g, h]: [u32; 4]) -> [u32; 4] {
        [dot(a, e, b, g), dot(a, f, b, h), dot(c, e, d, g), dot(c, f, d, h)]
    }
}

#[kernel]
fn dot(a: u32, b: u32, c: u32, d: u32) -> u32 {
    a.wrapping_mul(b).wrapping_add(c.wrapping_mul(d))
}

/// The maps `x -> a * x + b`, applied from left to right.
#[derive(KernelArgs)]
struct Affine<'a>(&'a [[u32; 2]]);

#[kernel]
impl Reduction for Affine<'_> {
    type Value = [u32; 2];
    const IDENTITY: [u32; 2] = [1, 0];

    fn value(&mut self, item: WorkItem) -> [u32; 2] {
        self.0[item.global_id(0)]
    }

    fn combine(left: [u32; 2], right: [u32; 2]) -> [u32; 2] {
        [left[0].wrapping_mul(right[0]), dot(left[1], right[0], right[1], 1)]
    }
}

#[test]
fn reductions_and_scans_keep_the_order() -> Result<()> {
    for (len, rows) in LENGTHS.into_iter().zip([1, 1, 2, 1, 4, 1, 33, 17, 1]) {
        let (terms, maps) =
            (noise(len, |x| x as u32), noise(len, |x| [x as u32 | 1, (x >> 32) as u32]));
        let terms_2d = View::from(&terms).reshape([rows, len / rows])?;
        let product = terms.iter().fold([1, 0, 0, 1], |m, &t| Matrices::combine(m, [t, 1, 1, 0]));
        let mut want = maps.clone();
        (1..len).for_each(|i| want[i] = Affine::combine(want[i - 1], want[i]));
        everywhere!(on, device, {
            let (mut visits, mut scanned) = (vec![0; len], Buffer::zeroed(len));
            let mut three = Buffer::from(vec![[7; 2]; 3]);
            on.scan(&mut Affine(&maps), &mut scanned)?;
            on.reduce_into(&mut Affine(&maps), len, ViewMut::from(&mut three).slice(1..2)?)?;
            let got = on.reduce(&mut Matrices(terms_2d, &mut visits), terms_2d.range())?;
            assert!(got == product && visits == vec![1; len], "{len} on {device}");
            assert!(scanned.read()? == want, "{len} on {device}");
            assert_eq!(three.read()?, [[7; 2], *want.last().unwrap_or(&[1, 0]), [7; 2]]);
        });
    }
    Ok(())
}

#[test]
fn integers_are_summed_compared_and_selected() -> Result<()> {
    for len in LENGTHS {
        let (input, keep) = (noise(len, |x| x as i32), noise(len, |x| x >> 40 & 3 > 0));
        let (resident, mut sums) = (Buffer::from(&input[..]), vec![0i32]);
        (0..len).for_each(|i| sums.push(sums[i].wrapping_add(input[i])));
        let kept = Vec::from_iter((0..len).filter(|&i| keep[i]).map(|i| input[i]));
        everywhere!(on, device, {
            let (mut exact, mut longer) = (vec![-1; len], Buffer::from(vec![-1; len + 1]));
            on.prefix_sum(&input, &mut exact)?;
            on.prefix_sum(&resident, &mut longer)?;
            assert!(exact == sums[..len] && longer.read()? == sums, "{len} on {device}");
            let want = (sums[len], input.iter().copied().min(), input.iter().copied().max());
            assert_eq!((on.sum(&resident)?, on.min(&input)?, on.max(&resident)?), want, "{device}");
            let count = on.select(&resident, &keep, &mut longer)?;
            assert!(longer[..count] == kept && longer[count..] == sums[count..], "{device}");
            assert_eq!(on.select(&input, &keep, &mut exact[..count])?, count, "just long enough");
        });
    }
    Ok(())
}

#[test]
fn floats_are_summed_accurately_and_to_the_same_bits_everywhere() -> Result<()> {
    for len in LENGTHS {
        let (input, mut first) = (noise(len, |x| 0.1 + (x % 4) as f32 * 0.2), None);
        everywhere!(on, device, {
            let (mut sums, mut exact) = (vec![0.0; len], 0.0);
            on.prefix_sum(&input, &mut sums)?;
            sums.push(on.sum(&input)?);
            for (&sum, &next) in sums.iter().zip(input.iter().chain(&[0.0])) {
                assert!((sum as f64 - exact).abs() <= 1e-5 * exact, "{sum}, {exact} on {device}");
                exact += next as f64;
            }
            let bits = Vec::from_iter(sums.into_iter().map(f32::to_bits));
            assert!(*first.get_or_insert(bits.clone()) == bits, "{len} on {device}");
            let odd = [f32::NAN, 3.0, -f32::NAN, -2.0, f32::NAN];
            assert_eq!((on.min(&odd)?, on.max(&odd)?), (Some(-2.0), Some(3.0)), "{device}");
            assert!(on.min(&odd[..1])?.is_none_or(f32::is_nan), "{device}");
            assert_eq!(on.max(&[f32::NEG_INFINITY])?, Some(f32::NEG_INFINITY), "{device}");
        });
    }
    Ok(())
}

/// `rank` gives each key's place in the order, and differs where the bits do.
fn sorts<T: Number>(keys: Vec<T>, rank: impl Fn(T) -> i128) -> Result<()> {
    let mut order = Vec::from_iter(0..keys.len());
    order.sort_by_key(|&i| rank(keys[i]));
    let sorted = |got: &[T]| got.iter().map(|&k| rank(k)).eq(order.iter().map(|&i| rank(keys[i])));
    everywhere!(on, device, {
        let (mut alone, mut paired) = (keys.clone(), Buffer::from(&keys[..]));
        let mut places = Buffer::from_iter(0..keys.len());
        on.sort(&mut alone)?;
        on.sort_by_key(&mut paired, &mut places)?;
        let case = format!("{} of {} on {device}", keys.len(), std::any::type_name::<T>());
        assert!(sorted(&alone) && sorted(paired.read()?), "{case}");
        assert!(places.read()? == order, "not stable: {case}");
    });
    Ok(())
}

#[test]
fn keys_of_any_length_and_type_are_sorted_stably() -> Result<()> {
    for len in LENGTHS {
        sorts(noise(len, |x| x as u32 & 0xc183_0307), i128::from)?;
    }
    sorts(noise(1500, |x| x as i8), i128::from)?;
    let odd = [f64::NAN, 0.0, -0.0, -f64::NAN, f64::INFINITY, -f64::INFINITY, 1e-40, -1e-310];
    let float = |x: u64| *odd.get(x as usize % 32).unwrap_or(&(x as i64 as f64 / 1e15));
    let total = |bits: i64| (if bits < 0 { bits ^ i64::MAX } else { bits }) as i128;
    sorts(noise(1500, float), |key| total(key.to_bits() as i64))
}

#[test]
fn the_cpu_shares_long_inputs_between_threads_with_the_same_results() -> Result<()> {
    let (cpu, len) = (Executor::on(Device::cpu()), 300_007);
    let mut keys = noise(len, |x| x as i32 >> 9);
    let mut pairs = Vec::from_iter(keys.iter().copied().zip(0..len));
    let mut places = Vec::from_iter(0..len);
    pairs.sort();
    cpu.sort_by_key(&mut keys, &mut places)?;
    assert!(keys.into_iter().zip(places).eq(pairs));

    let floats = noise(len, |x| (x % 1000) as f32 * 0.01);
    let sums = Vec::from_iter(devices().into_iter().map(Executor::on).map(|on| {
        let mut sums = vec![0.0; len + 1];
        on.prefix_sum(&floats, &mut sums).and_then(|()| Ok((on.sum(&floats)?, sums))).unwrap()
    }));
    assert!(sums.iter().all(|each| *each == sums[0]));
    Ok(())
}

#[test]
fn no_kernel_of_a_primitive_has_a_race() -> Result<()> {
    let (on, len) = (Executor::on(Device::race_checker()), 4200);
    let (mut keys, mut starts) = (noise(len, |x| x as u8), vec![0; len]);
    let (mut places, keep) = (Vec::from_iter(0..len as u32), noise(len, |x| x & 1 == 0));
    on.sort_by_key(&mut keys, &mut places)?;
    on.prefix_sum(&places, &mut starts)?;
    assert!(keys.is_sorted() && starts[len - 1] + places[len - 1] == on.sum(&places)?);
    assert_eq!(on.select(&places, &keep, &mut starts)?, keep.iter().filter(|&&it| it).count());
    Ok(())
}

#[test]
fn a_fault_in_a_reduction_names_its_item_and_no_line_of_the_library() {
    for device in devices() {
        let error = Executor::on(device).reduce(&mut Affine(&[[3, 1]; 5000]), 5001).unwrap_err();
        let text = error.to_string();
        assert!(text.starts_with("Affine on ") && text.contains("[5000, 0, 0]"), "{text}");
        assert!(text.contains("algorithms/primitives.rs:") && !text.contains("crates/"), "{text}");
    }
}

#[test]
fn a_refused_call_changes_nothing_and_any_other_is_one_run() -> Result<()> {
    let (mut keys, mut pairs) = (Buffer::from(vec![3u32, 1, 2]), [[5; 2]; 2]);
    let maps = &mut Affine(&[[3, 1]; 4]);
    everywhere!(on, device, {
        let refused = [
            on.prefix_sum(&[1; 4], &mut keys),
            on.prefix_sum(&[1], &mut keys),
            on.sort_by_key(&mut keys, &mut pairs),
            on.select(&[7; 3], &[true; 2], &mut keys).map(drop),
            on.select(&[7; 4], &[true; 4], &mut keys).map(drop),
            on.reduce_into(maps, 4, &mut pairs),
            on.reduce_into(maps, NdRange::new(4).group(2), &mut pairs[..1]),
            on.reduce(maps, NdRange::new(4).passes(2)).map(drop),
        ];
        let kinds = refused.map(|result| result.err().map(|error| error.kind()));
        assert_eq!(kinds, [Some(ErrorKind::InvalidRange); 8], "{device}");
        assert_eq!((keys.read()?, pairs), (&[3, 1, 2][..], [[5; 2]; 2]), "{device}");
        assert_eq!(on.reduce(maps, 5).unwrap_err().kind(), ErrorKind::KernelFault, "{device}");
    });
    for device in devices() {
        let on = Executor::on(device).with_registry(ProfileRegistry::new());
        on.sort(&mut noise(5000, |x| x as u32))?;
        on.scan(&mut Affine(&[[3, 1]; 5000]), &mut Buffer::zeroed(5000))?;
        let rows = on.registry().profiles();
        assert!(rows.iter().any(|row| row.kernel_name().ends_with("Sort<u32>")));
        let runs = (on.registry().profile::<Affine>().count(), on.registry().snapshot().count());
        assert_eq!(runs, (1, 2));
    }
    Ok(())
}
