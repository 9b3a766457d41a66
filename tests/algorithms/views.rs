//! Views: one kernel on host memory and on Buffers, whole or in part, with a shape.

use crate::support::devices;
use kernite::prelude::*;
use kernite::{ErrorKind, ProfileRegistry, Result, View, ViewMut};
use ndarray::{Array2, Array4, s};

#[derive(KernelArgs)]
struct Add<'a>(View<'a, u32>, ViewMut<'a, u32>);

#[kernel]
impl Kernel for Add<'_> {
    fn run(&mut self, item: WorkItem) {
        let [i] = item.index();
        self.1[i] += self.0[[i]];
    }
}

/// `y += x`. Returns the bytes that went up and down.
fn add<'a>(
    on: &Executor,
    x: impl Into<View<'a, u32>>,
    y: impl Into<ViewMut<'a, u32>>,
) -> Result<(u64, u64)> {
    let x = x.into();
    let report = on.execute(&mut Add(x, y.into()), x.range())?;
    Ok((report.bytes_uploaded(), report.bytes_downloaded()))
}

/// Transposes, and adds what lay below, the last of its row and the last of all.
#[derive(KernelArgs)]
struct Turn<'a>(View<'a, u32, 2>, ViewMut<'a, u32, 2>);

#[kernel]
fn around(grid: View<'_, u32, 2>, [y, x]: [usize; 2]) -> u32 {
    let below = grid.get([y + 1, x]).copied().unwrap_or(1000);
    grid[[y, x]] + below + grid.row(y)[grid.shape()[1] - 1] + grid.as_slice()[grid.len() - 1]
}

#[kernel]
fn put(grid: &mut ViewMut<'_, u32, 2>, [y, x]: [usize; 2], value: u32) {
    grid.row_mut(y)[x] = value;
}

#[kernel]
impl Kernel for Turn<'_> {
    fn run(&mut self, item: WorkItem) {
        let [y, x] = item.index();
        put(&mut self.1, [x, y], around(self.0, [y, x]));
    }
}

#[test]
fn one_kernel_takes_any_memory_whole_or_in_part() -> Result<()> {
    for device in devices() {
        let on = Executor::on(device.clone());
        let (mut vec, mut array) = (vec![10; 6], [100; 3]);
        let (mut buffer, ramp) = (Buffer::zeroed(6), Buffer::from_iter(0..9));
        add(&on, &[1, 2, 3, 4, 5, 6], &mut vec)?;
        add(&on, &vec, &mut buffer)?;
        add(&on, View::from(&ramp).slice(7..)?, ViewMut::from(&mut buffer).slice(1..=2)?)?;
        add(&on, View::from(&buffer).slice(1..)?.slice(..3)?, &mut array)?;
        add(&on, &array[1..], &mut vec[3..5])?;
        add(&on, View::from(&ramp).slice(9..)?, ViewMut::from(&mut buffer).slice(3..3)?)?;
        assert_eq!((vec, array), (vec![11, 12, 13, 135, 129, 16], [119, 121, 114]), "{device}");

        let mut middle = ViewMut::from(&mut buffer).slice(1..5)?;
        ViewMut::from(&mut middle).slice(3..)?.fill(7)?;
        add(&on, &[1; 4], &mut middle)?;
        ViewMut::from(&mut middle).slice(..1)?.copy_from(View::from(&ramp).slice(3..4)?)?;
        assert_eq!(middle.view().slice(1..)?.to_vec()?, [22, 15, 8], "{device}");
        assert_eq!(buffer.read()?, [11, 3, 22, 15, 8, 16], "{device}");
    }
    Ok(())
}

#[test]
fn ndarrays_and_rows_of_them_have_their_shape() -> Result<()> {
    let whole = Array2::from_shape_fn((40, 67), |(y, x)| (y * 131 + x * x) as u32);
    let part = whole.slice(s![3..38, ..]);
    let want = Array2::from_shape_fn((67, 35), |(x, y)| {
        part[[y, x]] + part.get([y + 1, x]).unwrap_or(&1000) + part[[y, 66]] + part[[34, 66]]
    });
    let resident = Buffer::from_iter(whole.iter().copied());
    for device in devices() {
        for from in [View::try_from(whole.view())?, View::from(&resident).reshape([40, 67])?] {
            let (from, mut turned) = (from.slice(3..38)?, Array2::zeros((67, 35)));
            assert_eq!((from.shape(), from.range()), ([35, 67], NdRange::new([67, 35])));
            let to = ViewMut::try_from(turned.view_mut())?;
            Executor::on(device.clone()).execute(&mut Turn(from, to), from.range())?;
            assert!(turned == want, "{device}");
        }
    }
    assert_eq!(View::try_from(Array4::<f32>::zeros((2, 3, 4, 5)).view())?.shape(), [2, 3, 4, 5]);
    for other_layout in [whole.t(), whole.slice(s![.., ..5]), whole.slice(s![..;-1, ..])] {
        invalid(View::try_from(other_layout), &["as_standard_layout"]);
    }
    Ok(())
}

#[test]
fn each_axis_is_checked_against_the_view_and_not_its_buffer() -> Result<()> {
    let (from, mut to) = (Buffer::zeroed(20), Buffer::zeroed(25));
    let from = View::from(&from).reshape([5, 4])?.slice(..3)?;
    for device in devices() {
        for (range, index) in [([5, 1], "[0, 4]"), ([1, 4], "[3, 0]")] {
            let mut kernel = Turn(from, ViewMut::from(&mut to).reshape([5, 5])?);
            let error = Executor::on(device.clone()).execute(&mut kernel, range).err().unwrap();
            let words = format!("out of bounds: the shape is [3, 4] but the index is {index}");
            assert_eq!(error.kind(), ErrorKind::KernelFault, "{error}");
            assert!(error.to_string().contains(&words), "{error}");
        }
    }
    Ok(())
}

#[test]
fn only_the_part_that_a_view_covers_travels() -> Result<()> {
    for device in devices().into_iter().filter(Device::is_opencl) {
        let on = Executor::on(device.clone()).with_registry(ProfileRegistry::new());
        let fetched = || on.registry().profile::<Add>().buffer_reads_on(&device).bytes();
        let (host, mut out) = (vec![1; 5000], vec![2; 5000]);
        let (x, mut y) = (Buffer::from(host.clone()), Buffer::from(out.clone()));
        let part = View::from(&host).slice(101..301)?;
        assert_eq!(add(&on, part, ViewMut::from(&mut out).slice(7..207)?)?, (1600, 800));
        for moved in [(1600, 0), (0, 0)] {
            let part = View::from(&x).slice(101..301)?;
            assert_eq!(add(&on, part, ViewMut::from(&mut y).slice(7..207)?)?, moved, "{device}");
        }
        assert_eq!(View::from(&y).slice(5..9)?.to_vec()?, [2, 2, 4, 4], "{device}");
        let mut z = Buffer::zeroed(5000);
        add(&on, &x, &mut y)?;
        add(&on, &y, &mut z)?;
        ViewMut::from(&mut z).slice(1000..)?.copy_from(View::from(&y).slice(..4000)?)?;
        assert_eq!(add(&on, &y, &mut z)?, (0, 0), "{device}");
        assert!(fetched() <= 16, "{} bytes came back from {device}", fetched());
        assert_eq!(View::from(&z).slice(1005..1009)?.to_vec()?, [6, 6, 8, 8], "{device}");
    }
    Ok(())
}

#[track_caller]
fn invalid<T>(result: Result<T>, words: &[&str]) {
    let error = result.err().expect("it does not fit");
    assert_eq!(error.kind(), ErrorKind::InvalidRange, "{error}");
    assert!(words.iter().all(|word| error.to_string().contains(word)), "{error}");
}

#[test]
fn what_does_not_fit_is_refused_with_both_sizes() -> Result<()> {
    let (ones, mut zeros) = ([1u8; 12], Buffer::zeroed(12));
    let view = View::from(&ones);
    invalid(view.reshape([15]), &["12", "15"]);
    invalid(view.reshape([(1 << 63) + 6, 2]), &[]); // the product wraps to 12
    invalid(view.slice(5..17), &["12", "17"]);
    invalid(view.slice(13..), &["12", "13"]);
    invalid(view.slice(..=usize::MAX), &[]);
    invalid(view.reshape([3, 4])?.slice(..4), &[]);
    invalid(ViewMut::from(&mut zeros).copy_from(&ones[1..]), &["11", "12"]);
    invalid(ViewMut::from(&mut zeros).reshape([4, 3])?.copy_from(view.reshape([3, 4])?), &[]);
    assert!(view.slice(12..)?.reshape([7, 0])?.is_empty());
    assert_eq!(zeros.read()?, [0; 12]);
    Ok(())
}
