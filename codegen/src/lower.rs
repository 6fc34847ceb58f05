//! The pipeline from a user's module to the LLVM dialect.

mod affine;
pub mod data;
mod decompose;
mod entry;
mod failure;
mod floats;
pub mod frame;
mod globals;
pub mod memory;
pub mod runtime;
pub mod views;

use crate::structured::all_ops;
use crate::{KernelProfile, Signature, Target, fuse, kernel, safety, tiling};
use opsmith_builder::outline::Outlining;
use opsmith_builder::{Builder, Error, ErrorKind, Module, Op, Result};

pub use affine::lower_to_affine;
pub use entry::entry_name;

/// A module in the LLVM dialect, and what it takes to call it.
pub struct Lowered<'c> {
    pub module: Module<'c>,
    /// The public functions. That at position `i` is entered through [`entry_name`]`(i)`.
    pub signatures: Vec<Signature>,
    /// The error of each code that the module can fail with.
    pub failures: Vec<Error>,
    /// What each launch computes, by its number.
    pub kernels: Vec<KernelProfile>,
    pub data: Vec<data::Data>,
}

const NORMALIZE: &str = "linalg-generalize-named-ops, lower-affine";
const SIMPLIFY: &str = "inline, resolve-shaped-type-result-dims, canonicalize, cse";
const BUFFERIZE: &str = "one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops \
    allow-unknown-ops function-boundary-type-conversion=identity-layout-map}, linalg-generalize-named-ops";
/// Unless it unrolls, `convert-vector-to-scf` takes more stack in each round of a loop.
const FLATTEN_VECTORS: &str = "func.func(lower-vector-multi-reduction, lower-vector-mask), \
    convert-vector-to-scf{full-unroll}";
const TO_LOOPS: &str =
    "convert-linalg-to-loops, convert-vector-to-scf, convert-complex-to-standard";
const TO_BRANCHES: &str =
    "convert-math-to-funcs, expand-strided-metadata, lower-affine, convert-scf-to-cf";
const TO_LLVM: &str = "convert-vector-to-llvm, convert-to-llvm, reconcile-unrealized-casts";

/// `trusted` skips the allow-list. The checks are added either way.
pub fn lower<'c>(original: &Module<'c>, target: &Target, trusted: bool) -> Result<Lowered<'c>> {
    let mut module = original.clone();
    if target.optimize {
        fuse::resolve_dynamic_shapes().apply(&mut module)?;
    }
    to_linalg(&mut module)?;
    module.edit(tiling::run_in_sequence)?;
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
    let mut data = Vec::new();
    if target.optimize {
        module.run_passes(SIMPLIFY)?;
        fuse::optimize(&mut module, target, &mut data)?;
    }
    module.edit(safety::initialize)?;
    module.run_passes(BUFFERIZE)?;
    module.edit(|builder| globals::legalize(builder, &mut data))?;
    module.edit(|builder| entry::wrap(builder, &signatures))?;
    memory::free_buffers(&mut module)?;
    let kernels = module.edit(|builder| {
        memory::expand_copies(builder)?;
        let kernels = match target.optimize {
            true => kernel::generate(builder, target)?,
            false => Vec::new(),
        };
        memory::use_runtime(builder).map(|()| kernels)
    })?;
    if trusted {
        module.run_passes(FLATTEN_VECTORS)?;
    }
    outline_loops(&mut module)?;
    module.run_passes(TO_LOOPS)?;
    module.edit(floats::legalize)?;
    module.edit(views::lower_expansions)?;
    module.run_passes(TO_BRANCHES)?;
    let failures = module.edit(failure::lower_assertions)?;
    module.run_passes(TO_LLVM)?;
    module.edit(check_lowered)?;
    Ok(Lowered {
        module,
        signatures,
        failures,
        kernels,
        data,
    })
}

/// Lowers whatever computes on whole tensors to linalg ops that have loops.
fn to_linalg(module: &mut Module) -> Result<()> {
    opsmith_builder::dialect::lower_to_linalg(module)?;
    module.run_passes("convert-elementwise-to-linalg")?;
    module.edit(decompose::decompose)
}

/// Gives each generic that stays plain loops a function. LLVM takes quadratic time on many in one.
fn outline_loops(module: &mut Module) -> Result<()> {
    // A check reports its own place, so only ops without one share a function.
    for can_fail in [true, false] {
        let outlining = Outlining::new("opsmith_loops").merge_identical(!can_fail);
        module.outline_each(outlining, |op| {
            op.name() == "linalg.generic"
                && op.walk().iter().any(|inner| inner.name() == "cf.assert") == can_fail
        })?;
    }
    Ok(())
}

/// MLIR's conversions leave what they do not know, and its translation then blames a cast.
fn check_lowered(builder: &Builder) -> Result<()> {
    let is_glue =
        |op: &Op| op.name().starts_with("builtin.") || op.name().starts_with("bufferization.to_");
    let left = all_ops(builder)?
        .into_iter()
        .filter(|op| !op.name().starts_with("llvm."));
    match left.min_by_key(is_glue) {
        Some(op) => Err(op.error(ErrorKind::Compilation, "cannot be lowered to machine code")),
        None => Ok(()),
    }
}
