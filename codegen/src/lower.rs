//! The pipeline from a user's module to the LLVM dialect.

mod entry;
mod failure;
mod floats;
pub mod frame;
pub mod memory;
pub mod runtime;

use crate::{Signature, Target, fuse, kernel, safety};
use opsmith_builder::{Error, Module, Result};

pub use entry::entry_name;

/// A module in the LLVM dialect, and what it takes to call it.
pub struct Lowered<'c> {
    pub module: Module<'c>,
    /// The public functions. That at position `i` is entered through [`entry_name`]`(i)`.
    pub signatures: Vec<Signature>,
    /// The error of each code that the module can fail with.
    pub failures: Vec<Error>,
}

const NORMALIZE: &str = "convert-elementwise-to-linalg, linalg-generalize-named-ops, lower-affine";
const SIMPLIFY: &str = "inline, resolve-shaped-type-result-dims, canonicalize, cse";
const BUFFERIZE: &str = "one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops \
    function-boundary-type-conversion=identity-layout-map}, linalg-generalize-named-ops";
const TO_LOOPS: &str =
    "convert-linalg-to-loops, convert-vector-to-scf, convert-complex-to-standard";
const TO_BRANCHES: &str =
    "convert-math-to-funcs, expand-strided-metadata, lower-affine, convert-scf-to-cf";
const TO_LLVM: &str = "convert-vector-to-llvm, convert-to-llvm, reconcile-unrealized-casts";

/// `trusted` skips the allow-list. The checks are added either way.
pub fn lower<'c>(original: &Module<'c>, target: &Target, trusted: bool) -> Result<Lowered<'c>> {
    original.verify()?;
    let mut module = original.clone();
    module.run_passes(NORMALIZE)?;
    let signatures = module.edit(|builder| {
        let signatures = entry::signatures(builder)?;
        if !trusted {
            safety::admit(builder)?;
        }
        safety::guard(builder)?;
        entry::separate(builder).map(|()| signatures)
    })?;
    module.run_passes("symbol-dce")?;
    if target.optimize {
        module.run_passes(SIMPLIFY)?;
        module.edit(fuse::fuse)?;
    }
    module.edit(safety::initialize)?;
    module.run_passes(BUFFERIZE)?;
    module.edit(|builder| entry::wrap(builder, &signatures))?;
    memory::free_buffers(&mut module)?;
    module.edit(|builder| {
        memory::use_runtime(builder)?;
        if target.optimize {
            kernel::generate(builder, target)
        } else {
            Ok(())
        }
    })?;
    module.run_passes(TO_LOOPS)?;
    module.edit(floats::legalize)?;
    module.run_passes(TO_BRANCHES)?;
    let failures = module.edit(failure::lower_assertions)?;
    module.run_passes(TO_LLVM)?;
    Ok(Lowered {
        module,
        signatures,
        failures,
    })
}
