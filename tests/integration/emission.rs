//! The IR that ops emit.

mod constructors;
mod errors;
mod form;
mod inferred;
mod melior;
mod scalar_ops;
mod stock;

use opsmith::prelude::*;

/// A module of one function, as stock `mlir-opt` prints it after `passes`.
fn emitted<const N: usize, const M: usize>(
    inputs: [Type; N],
    passes: &[&str],
    body: impl for<'f> FnOnce(&Builder<'f>, [Value<'f>; N]) -> Result<[Value<'f>; M]>,
) -> String {
    let context = Context::new();
    let mut module = Module::new(&context);
    module.func("main", inputs, body).unwrap();
    let arguments = [passes, &["--mlir-print-local-scope"]].concat();
    crate::support::stock("mlir-opt", &arguments, &module.to_string())
}
