//! Names for values in printed IR. MLIR keeps them as locations.

use super::{Builder, Module, Op, Style, ffi};
use crate::Result;
use mlir_sys::*;

impl<'f> Builder<'f> {
    /// Replaces the location of `op` with a name for its result, or with none.
    ///
    /// # Errors
    ///
    /// If `op` is erased.
    pub fn set_name(&self, op: Op<'f>, name: Option<&str>) -> Result<()> {
        self.session.check_change(op)?;
        let context = self.context().raw;
        // SAFETY: The context and the op are live, and MLIR copies the name.
        unsafe {
            let unknown = mlirLocationUnknownGet(context);
            let named = |name| mlirLocationNameGet(context, ffi::string(name), unknown);
            mlirOperationSetLocation(op.raw, name.map_or(unknown, named));
        }
        Ok(())
    }
}

impl Module<'_> {
    /// Its text, in which a value whose location is a name has that name.
    pub fn to_string_with_names(&self) -> String {
        ffi::print(|write, data| {
            // SAFETY: The module and the flags are live, and the callback comes with its data.
            Style::default().with_flags(|flags| unsafe {
                mlirOpPrintingFlagsPrintNameLocAsPrefix(flags);
                mlirOperationPrintWithFlags(self.op(), flags, write, data);
            });
        })
    }
}
