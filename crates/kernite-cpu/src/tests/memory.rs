//! Layouts, access patterns and launches that the random programs do not reach.

use super::*;
use Scalar::{F32, F64, I32, U8, U16, U64};
use kernite_ir::{Binary, Compare, Input, Math, Unary};

#[test]
fn strided_and_reversed_accesses_touch_only_their_own_scalars() {
    const ITEMS: usize = 77;
    for ty in NUMBERS {
        for stride in [-3i64, -1, 1, 2, 300] {
            let place =
                |item: usize| (stride.min(0) * -(ITEMS as i64) + stride * item as i64) as usize + 5;
            let (mut b, fields) = begin(&[ty, ty, F32]);
            let item = id(&mut b, Id::Global(0));
            let scaled = b.binary_with(Binary::Mul, item, stride as u64);
            let index = b.binary_with(Binary::Add, scaled, place(0) as u64);
            let value = load(&mut b, fields[0], index);
            b.store(Address { memory: fields[1], index }, value);
            // Work that is worth lanes, so that the accesses above are gathers and scatters.
            let number = b.cast(item, F32);
            let sine = b.unary(Unary::Math(Math::Sin), number);
            b.store(Address { memory: fields[2], index: item }, sine);

            let len = place(0).max(place(ITEMS - 1)) + 1;
            let source: Vec<_> = (1..=len as u64).map(|n| ty.wrap(n * 0x0101_0101_0101)).collect();
            let mut expected = vec![0; len];
            (0..ITEMS).map(place).for_each(|index| expected[index] = source[index]);
            let data = vec![source, vec![0; len], vec![0; ITEMS]];
            for (name, kernel) in kernels(b.finish()) {
                let got = run(&kernel, [ITEMS, 1, 1], [1; 3], &data).unwrap();
                assert!(got[1] == expected, "{ty:?} at stride {stride} on {name}");
            }
        }
    }
}

#[test]
fn a_private_struct_keeps_scalars_of_different_sizes_apart() {
    let parts = [(0, F64), (8, I32), (12, U16), (14, U8), (15, U8)];
    let layout = parts.iter().map(|&(offset, ty)| (offset, Layout::Scalar(ty))).collect();
    let array = Layout::Array(Box::new(Layout::Struct { size: 16, parts: layout }), 3);
    let (mut b, fields) = begin(&[U64]);
    let (memory, item) = (memory(&mut b, array, Space::Private), id(&mut b, Id::Global(0)));
    let place = |b: &mut Builder, element, (offset, ty): (u64, Scalar)| {
        let start = b.binary_with(Binary::Mul, element, 16 / ty.size() as u64);
        Address { memory, index: b.binary_with(Binary::Add, start, offset / ty.size() as u64) }
    };
    let parts = parts.map(|(offset, ty)| (offset as u64, ty));
    for (element, part) in (0..3).flat_map(|element| parts.map(|part| (element, part))) {
        let (number, element) =
            (b.binary_with(Binary::Add, item, element + part.0), b.constant(U64, element));
        let (at, value) = (place(&mut b, element, part), b.cast(number, part.1));
        b.store(at, value);
    }
    let (element, mut sum) = (b.binary_with(Binary::Rem, item, 3), b.constant(U64, 0));
    for part in parts {
        let at = place(&mut b, element, part);
        let value = b.emit(part.1, Expr::Load(at));
        let value = b.cast(value, U64);
        sum = b.binary(Binary::Add, sum, value);
    }
    b.store(Address { memory: fields[0], index: item }, sum);
    let expected: Vec<_> = (0..150).map(|item| 5 * (item + item % 3) + 49).collect();
    for (name, kernel) in kernels(b.finish()) {
        let got = run(&kernel, [150, 1, 1], [1; 3], &vec![vec![0; 150]]).unwrap();
        assert_eq!(got[0], expected, "{name}");
    }
}

#[test]
fn a_narrow_index_is_checked_against_all_bits_of_a_length() {
    let (mut b, fields) = begin(&[Scalar::U32, U64, U8, U8]);
    let (index, zero) = (id(&mut b, Id::Global(0)), b.constant(U64, 0));
    let (key, len) = (load(&mut b, fields[0], index), load(&mut b, fields[1], zero));
    let key = b.cast(key, U64);
    let tests = [b.compare(Compare::Lt, key, len), b.compare(Compare::Le, len, key)];
    for (test, &memory) in tests.into_iter().zip(&fields[2..]) {
        let flag = b.cast(test, U8);
        b.store(Address { memory, index }, flag);
    }
    let edges = [0, 4, 5, 1 << 31, u32::MAX.into()];
    let keys: Vec<u64> = edges.into_iter().cycle().take(70).collect();
    for (name, kernel) in kernels(b.finish()) {
        for len in edges.into_iter().chain([1 << 32, (1 << 32) + 5, u64::MAX]) {
            let data = vec![keys.clone(), vec![len], vec![2; 70], vec![2; 70]];
            let got = run(&kernel, [70, 1, 1], [1; 3], &data).unwrap();
            let flags = |inside| {
                keys.iter().map(|&key| u64::from((key < len) == inside)).collect::<Vec<_>>()
            };
            assert_eq!(got[2..], [flags(true), flags(false)], "{len} on {name}");
        }
    }
}

/// On Arm its branches, spills and constants all lie beyond the reach of one instruction.
#[test]
fn a_huge_kernel_reaches_all_its_code_and_data() {
    const ROWS: u64 = 9000;
    const ITEMS: u64 = 7;
    let (mut b, fields) = begin(&[U64, U64]);
    let item = id(&mut b, Id::Global(0));
    let own = load(&mut b, fields[0], item);
    let values: Vec<_> = (0..ROWS).map(|row| b.binary_with(Binary::Xor, own, row << 20)).collect();
    let limit = b.constant(U64, 3);
    let is_small = b.compare(Compare::Lt, own, limit);
    for (row, &value) in (0..).zip(&values) {
        let index = b.binary_with(Binary::Add, item, row * ITEMS);
        b.store(Address { memory: fields[1], index }, value);
    }
    let end = b.begin_block();
    b.jump_if(is_small, end);
    for (row, &value) in (0..).zip(values.iter().rev()) {
        let index = b.binary_with(Binary::Add, item, row * ITEMS);
        b.store(Address { memory: fields[1], index }, value);
    }
    b.jump(end, vec![]);
    b.end_block();

    let own: Vec<u64> = vec![0, 1, 2, 0, 5, 1, 6];
    let element = |row, own| own ^ (if own < 3 { row } else { ROWS - 1 - row }) << 20;
    let expected: Vec<_> =
        (0..ROWS).flat_map(|row| own.iter().map(move |&own| element(row, own))).collect();
    let data = vec![own, vec![0; expected.len()]];
    for (name, kernel) in kernels(b.finish()) {
        let got = run(&kernel, [ITEMS as usize, 1, 1], [1; 3], &data).unwrap();
        assert!(got[1] == expected, "{name}");
    }
}

/// `f1[x] = f0[min(x + 10, last)] + f0[x - 1 or 0]`, with a bounds check on the store.
pub(super) fn stencil() -> Program {
    let (mut b, fields) = begin(&[U64, U64]);
    let (x, width) = (id(&mut b, Id::Global(0)), b.input(Input::GlobalSize(0)));
    let (last, ahead) = (b.binary_with(Binary::Sub, width, 1), b.binary_with(Binary::Add, x, 10));
    let raised = b.binary_with(Binary::Max, x, 1);
    let indices = [b.binary(Binary::Min, ahead, last), b.binary_with(Binary::Sub, raised, 1)];
    let [right, left] = indices.map(|index| load(&mut b, fields[0], index));
    let (sum, len) = (b.binary(Binary::Add, left, right), b.input(Input::Len(1)));
    let (outside, text) = (b.compare(Compare::Le, len, x), message(&mut b, "outside", 2));
    b.begin_if(outside);
    b.fault(text, vec![len, x]);
    b.end_if();
    b.store(Address { memory: fields[1], index: x }, sum);
    b.finish()
}

#[test]
fn code_for_one_launch_never_runs_another_that_it_does_not_fit() {
    for (name, kernel) in kernels(stencil()) {
        assert_eq!(kernel.prepare(), Ok(name != "portable"));
        assert_eq!(kernel.prepare(), Ok(false));
        for width in [300, 1, 48, 47, 81, 9, 1000] {
            let squares: Vec<_> = (0..width as u64).map(|x| x * x).collect();
            let sum = |x: usize| squares[(x + 10).min(width - 1)] + squares[x.saturating_sub(1)];
            let data = vec![squares.clone(), vec![0; width]];
            let got = run(&kernel, [width, 1, 1], [1; 3], &data).unwrap();
            assert!(got[1].iter().copied().eq((0..width).map(sum)), "{width} on {name}");

            let (last, short) = (width - 1, vec![squares.clone(), vec![0; width - 1]]);
            let fault = run(&kernel, [width, 1, 1], [1; 3], &short).unwrap_err();
            assert_eq!(
                (fault.item, fault.cause),
                ([last, 0, 0], format!("outside {:?}", [last; 2]))
            );
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn an_index_may_need_more_than_32_bits() {
    const FAR: u64 = (1 << 32) + 12_345;
    let (mut b, fields) = begin(&[U8]);
    let item = id(&mut b, Id::Global(0));
    let (square, mark) = (b.binary(Binary::Mul, item, item), b.cast(item, F32));
    let (index, root) = (b.binary_with(Binary::Xor, square, FAR), b.unary(Unary::Sqrt, mark));
    let mark = b.cast(root, U8);
    b.store(Address { memory: fields[0], index }, mark);
    for (name, kernel) in kernels(b.finish()) {
        let mut options = memmap2::MmapOptions::new();
        let mut bytes = options.len((1 << 32) + (1 << 16)).no_reserve_swap().map_anon().unwrap();
        let launch =
            Launch::new(kernel.program(), [100, 1, 1], [1; 3], 1, vec![bytes.len()], |_, _, _| 0);
        // SAFETY: The squares are below 2^14, so every index is in the mapping.
        unsafe { kernel.plan(&launch).unwrap().run(0, &[bytes.as_mut_ptr()], &drop) }.unwrap();
        let is_marked = |item: u64| bytes[((item * item) ^ FAR) as usize] == item.isqrt() as u8;
        assert!((0..100).all(is_marked), "{name}");
    }
}

#[test]
fn inputs_tables_and_the_pass_reach_the_items() {
    let field = |kind| Field { name: String::new(), element: Layout::Scalar(F32), kind };
    let mut b = Builder::new("test", vec![field(FieldKind::Value), field(FieldKind::Exclusive)]);
    let out = memory(&mut b, Layout::Scalar(F32), Space::Field(1));
    let bytes = [3u16, 50, 700, 9000].into_iter().flat_map(u16::to_ne_bytes).collect();
    let table = Layout::Array(Box::new(Layout::Scalar(U16)), 4);
    let table = memory(&mut b, table, Space::Constant(bytes));
    let (item, pass) = (id(&mut b, Id::Global(0)), id(&mut b, Id::Pass));
    let shifted = b.binary(Binary::Add, item, pass);
    let position = b.binary_with(Binary::And, shifted, 3);
    let entry = load(&mut b, table, position);
    let (entry, scale) =
        (b.cast(entry, F32), b.input(Input::Field { field: 0, offset: 0, ty: F32 }));
    let scaled = b.binary(Binary::Mul, entry, scale);
    b.store(Address { memory: out, index: item }, scaled);
    for (name, kernel) in kernels(b.finish()) {
        for (pass, mut scale, expected) in
            [(0, 1f32, [3., 50., 700., 9000.]), (2, 0.5, [350., 4500., 1.5, 25.])]
        {
            let (mut out, bits) = ([0f32; 100], scale.to_bits().into());
            let launch =
                Launch::new(kernel.program(), [100, 1, 1], [1; 3], 3, vec![1, 100], |_, _, _| bits);
            let fields = [(&raw mut scale).cast(), out.as_mut_ptr().cast()];
            // SAFETY: The pointers are to the fields, and each item writes its own element.
            unsafe { kernel.plan(&launch).unwrap().run(pass, &fields, &drop) }.unwrap();
            assert_eq!(out[..], expected.repeat(25), "{name}");
        }
    }
}
