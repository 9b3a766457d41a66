//! Compares a body on every device with the body as written.

/// Runs `body` for a range of `i`, on every device and as written, and compares what it gives.
/// `data` is 40 words.
macro_rules! agree {
    (|$i:ident, $data:ident| -> $ty:ty $body:block) => {{
        #[kernite::kernel]
        #[allow(unused_variables)]
        fn subject($i: usize, $data: &[u32]) -> $ty $body

        #[derive(kernite::KernelArgs)]
        struct Subject<'a> {
            data: &'a [u32],
            results: Vec<$ty>,
        }

        #[kernite::kernel]
        impl kernite::Kernel for Subject<'_> {
            fn run(&mut self, item: kernite::WorkItem) {
                self.results[item.global_id(0)] = subject(item.global_id(0), self.data);
            }
        }

        let data = crate::words();
        let expected: Vec<$ty> = (0..crate::ITEMS).map(|i| subject(i, &data)).collect();
        for device in crate::every_device() {
            let mut kernel = Subject { data: &data, results: vec![Default::default(); crate::ITEMS] };
            crate::support::on(&device).execute(&mut kernel, crate::ITEMS).unwrap();
            assert_eq!(format!("{:?}", kernel.results), format!("{expected:?}"), "on {device}");
        }
    }};
}

pub const ITEMS: usize = 37;

pub fn words() -> Vec<u32> {
    let mut random = fastrand::Rng::with_seed(1);
    [0, 1, u32::MAX, 1 << 31]
        .into_iter()
        .chain((4..40).map(|i| random.u32(..) >> (i % 32)))
        .collect()
}

pub fn every_device() -> Vec<kernite::Device> {
    crate::support::devices().into_iter().chain([kernite::Device::race_checker()]).collect()
}
