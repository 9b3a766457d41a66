//! An offset moves the global ids, and nothing else.

use crate::support::{assert_error, devices, on};
use kernite::prelude::*;
use kernite::{ErrorKind, Primitives, Reduction};

#[derive(KernelArgs)]
struct Mark<'a>(&'a mut [[u8; 4]]);

#[kernel]
impl Kernel for Mark<'_> {
    fn run(&mut self, item: WorkItem) {
        let [y, x] = item.index();
        self.0[y][x] += (item.global_size(0) + item.global_id(2)) as u8;
    }

    fn host_algorithm() -> Option<fn(&mut Self, &NdRange)> {
        Some(|_, _| unreachable!("it could not know the offset"))
    }
}

#[test]
fn ids_and_faults_count_from_the_offset() {
    for device in devices().into_iter().chain([Device::race_checker()]) {
        let (executor, mut grid) = (on(&device), [[0; 4]; 3]);
        let mut mark =
            |origin| executor.execute(&mut Mark(&mut grid), NdRange::new([2, 1]).offset(origin));
        mark([1, 2]).unwrap();
        assert_error(mark([usize::MAX, 0]), ErrorKind::InvalidRange, &["overflows"]);
        assert_eq!(grid, [[0; 4], [0; 4], [0, 2, 2, 0]], "on {device}");
        let past = executor.execute(&mut Mark(&mut grid), NdRange::new(2).offset(3));
        assert_error(past, ErrorKind::KernelFault, &["work-item [4, 0, 0]", "index is 4"]);
    }
}

#[test]
fn groups_and_reductions_start_at_the_offset() {
    #[kernel(struct Places)]
    fn places(item: WorkItem, found: &mut [[usize; 2]]) {
        found[item.global_id(0)] = [item.group_id(0), item.local_id(0)];
    }
    #[derive(KernelArgs)]
    struct Ids;
    #[kernel]
    impl Reduction for Ids {
        type Value = usize;
        const IDENTITY: usize = 0;

        fn value(&mut self, item: WorkItem) -> usize {
            item.global_id(0)
        }

        fn combine(left: usize, right: usize) -> usize {
            left + right
        }
    }
    for device in devices() {
        let mut found = [[9; 2]; 5];
        on(&device)
            .execute(&mut Places { found: &mut found }, NdRange::new(4).group(2).offset(1))
            .unwrap();
        assert_eq!(found, [[9, 9], [0, 0], [0, 1], [1, 0], [1, 1]], "on {device}");
    }
    assert_eq!(on(&Device::cpu()).reduce(&mut Ids, NdRange::new(3).offset(10)).unwrap(), 33);
    assert_eq!(NdRange::new(5).offset(0), NdRange::new([5, 1]));
}
