//! Follows a call as far as the choice of its code, and tells what that would be.

use super::policy::Stakes;
use super::{Executor, route};
use crate::any_kernel::AnyKernel;
use crate::catalog::KernelType;
use crate::dispatch::{Dispatch, Progress};
use crate::recorder::Recorder;
use crate::{Explanation, Kernel, NdRange, Result};
use kernite_ir::explain::Description;
use kernite_profile::recording::Account;

impl Executor {
    /// Describes the best code for this call on the device that would take it, with a remark on
    /// each line that costs more than it needs to. Nothing runs, and nothing is recorded.
    ///
    /// ```
    /// use kernite::{RemarkKind, prelude::*};
    ///
    /// #[kernel(struct Column)]
    /// fn column(item: WorkItem, matrix: &[f32], first: &mut [f32]) {
    ///     let row = item.global_id(0);
    ///     first[row] = matrix[row * 64];
    /// }
    ///
    /// let mut kernel = Column { matrix: &[0.0; 64 * 64], first: &mut [0.0; 64] };
    /// let explanation = Executor::on(Device::cpu()).explain(&mut kernel, 64)?;
    /// assert_eq!(explanation.remarks()[0].kind, RemarkKind::Strided);
    /// println!("{explanation}");
    /// # Ok::<(), kernite::Error>(())
    /// ```
    ///
    /// # Errors
    /// Those of [`Self::execute`] that are known before anything is built or run.
    pub fn explain<K: Kernel>(
        &self,
        kernel: &mut K,
        range: impl Into<NdRange>,
    ) -> Result<Explanation> {
        let account = || Account::of::<K>(&self.registry);
        self.explain_any(KernelType::of::<K>(), kernel, range.into(), &account)
    }

    fn explain_any(
        &self,
        ty: &'static KernelType,
        kernel: &mut dyn AnyKernel,
        range: NdRange,
        account: &dyn Fn() -> Account,
    ) -> Result<Explanation> {
        let ty = ty.for_range(&range);
        let (name, progress) = (&ty.blueprint.short_name, Progress::default());
        range.check().map_err(|error| error.context(name))?;
        let mut dispatch = Dispatch::new(range, Recorder::start(false), &progress);
        let choice = self.choose(ty.blueprint, kernel, &mut dispatch, account, Stakes::None);
        let (device, fallbacks, description) = self.first_able(
            name,
            self.order(Some(ty.blueprint), choice.as_ref()),
            |device, has_next| {
                dispatch.can_fall_back = has_next;
                match range.is_empty() {
                    true => Ok(Description::bare("the range is empty, so nothing runs")),
                    false => route::describe(device.backend, ty, kernel, &mut dispatch),
                }
            },
        )?;
        Ok(Explanation::new(name, device.as_ref().clone(), fallbacks, description))
    }
}
