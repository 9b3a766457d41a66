//! The methods of `Iterator` that stop at a `None` or an `Err`.

use super::native::{Any, disguise};
use kernite_macros::library;

/// What `?` makes a `T` of.
#[diagnostic::on_unimplemented(
    message = "in a kernel, this closure must give an `Option` or a `Result`"
)]
pub trait Fallible<T> {
    /// Which of the two it is.
    const IS_OPTION: bool;
}

impl<T> Fallible<T> for Option<T> {
    const IS_OPTION: bool = true;
}

impl<T, E> Fallible<T> for Result<T, E> {
    const IS_OPTION: bool = false;
}

#[library(FallibleConsumers)]
impl<I: Iterator> I {
    fn try_fold<B, F: FnMut(B, I::Item) -> R, R: Fallible<B>>(
        &mut self,
        mut total: B,
        mut f: F,
    ) -> R {
        for item in self {
            let step = f(total, item);
            total = match R::IS_OPTION {
                true => match disguise::<_, Option<B>>(step) {
                    Some(total) => total,
                    None => return disguise(None::<Any>),
                },
                false => match disguise::<_, Result<B, Any>>(step) {
                    Ok(total) => total,
                    Err(error) => return disguise(Err::<Any, Any>(error)),
                },
            };
        }
        if R::IS_OPTION { disguise(Some(total)) } else { disguise(Ok::<B, Any>(total)) }
    }

    fn try_for_each<F: FnMut(I::Item) -> R, R: Fallible<()>>(&mut self, mut f: F) -> R {
        self.try_fold((), |(), item| f(item))
    }
}
