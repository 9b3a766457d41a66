//! A thread's own copy of a field that the kernel only accumulates into.

use super::memory::Region;
use kernite_ir::{Atomic, Place, Reduction, Scalar};

/// Sets each place of `copy` to its identity.
pub(crate) fn start(reduction: &Reduction, copy: Region) {
    each_place(reduction, copy, |place, index| copy.store(place.ty, index, place.identity));
}

/// Combines what `copy` has gathered with the field itself.
pub(crate) fn merge(reduction: &Reduction, copy: Region, field: Region) {
    each_place(reduction, copy, |Place { ty, op, identity, .. }, index| {
        let result = copy.load(ty, index);
        if result != identity {
            field.atomic(Atomic::Update(op), ty, index, result, 0);
        }
    });
}

#[inline(always)]
fn each_place(reduction: &Reduction, copy: Region, mut act: impl FnMut(Place, usize)) {
    for &(mut place) in &reduction.places {
        let ty = place.ty;
        super::lanes::specialise!(ty: Scalar[I32, U32, U64, F32, F64] => {
            place.ty = ty;
            let indices = place.offset / ty.size()..copy.len() / ty.size();
            indices.step_by(reduction.period / ty.size()).for_each(|index| act(place, index));
        });
    }
}
