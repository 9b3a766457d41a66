//! The primitives of `cpu`, on rayon. They follow the same trees as the kernels.

mod scan;
mod select;
mod sort;

use super::reduction::{Addition, Monoid};
use crate::executor::Steps;
use crate::{Element, Kernel, KernelArgs, NdRange, Number, Result, View, ViewMut, WorkItem};

/// Declares a kernel that is only a host algorithm, and binds the names of its fields in `$body`.
macro_rules! algorithm {
    ($name:ident[$($parameter:ident: $bound:ident),*] { $($field:ident: $ty:ty),* } $body:block) => {
        #[derive(KernelArgs)]
        struct $name<'a, $($parameter: $bound),*> {
            $($field: $ty),*
        }

        impl<$($parameter: $bound),*> $name<'_, $($parameter),*> {
            fn whole(&mut self, _: &NdRange) {
                let Self { $($field),* } = self;
                $body
            }
        }

        impl<$($parameter: $bound),*> Kernel for $name<'_, $($parameter),*> {
            fn run(&mut self, _: WorkItem) {
                self.whole(&NdRange::new(1));
            }

            fn host_algorithm() -> Option<fn(&mut Self, &NdRange)> {
                Some(Self::whole)
            }
        }
    };
}

algorithm!(Total[M: Monoid] { input: View<'a, M::Value>, result: &'a mut [M::Value] } {
    result[0] = scan::total::<M>(input.as_slice());
});

algorithm!(PrefixSum[T: Number] { input: View<'a, T>, output: ViewMut<'a, T> } {
    scan::exclusive::<Addition<T>>(input.as_slice(), output.as_mut_slice(), T::ZERO);
});

algorithm!(Sort[T: Number, U: Element] { keys: ViewMut<'a, T>, values: ViewMut<'a, U> } {
    let keys = keys.as_mut_slice();
    match values.as_mut_slice() {
        [] => sort::sort(keys, &mut vec![[0_u8; 0]; keys.len()]),
        values => sort::sort(keys, values),
    }
});

algorithm!(Select[T: Element] { input: View<'a, T>, keep: View<'a, bool>, output: ViewMut<'a, T>, kept: &'a mut usize } {
    **kept = select::select(input.as_slice(), keep.as_slice(), output.as_mut_slice());
});

pub(super) fn total<M: Monoid>(
    steps: &mut Steps<'_>,
    input: View<'_, M::Value>,
) -> Result<M::Value> {
    let mut result = [M::IDENTITY];
    steps.launch(&mut Total::<M> { input, result: &mut result }, 1).map(|()| result[0])
}

pub(super) fn prefix_sum<'a, T: Number>(
    steps: &mut Steps<'_>,
    input: View<'a, T>,
    output: ViewMut<'a, T>,
) -> Result<()> {
    steps.launch(&mut PrefixSum { input, output }, 1)
}

pub(super) fn sort<'a, T: Number, U: Element>(
    steps: &mut Steps<'_>,
    keys: ViewMut<'a, T>,
    values: Option<ViewMut<'a, U>>,
) -> Result<()> {
    let values = values.unwrap_or_else(|| <&mut [U]>::default().into());
    steps.launch(&mut Sort { keys, values }, 1)
}

pub(super) fn select<'a, T: Element>(
    steps: &mut Steps<'_>,
    input: View<'a, T>,
    keep: View<'a, bool>,
    output: ViewMut<'a, T>,
) -> Result<usize> {
    let (room, mut kept) = (output.len(), 0);
    steps.launch(&mut Select { input, keep, output, kept: &mut kept }, 1)?;
    super::select::check_room(kept, room).map(|()| kept)
}
