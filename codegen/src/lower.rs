//! The pipeline from a user's module to the LLVM dialect.

mod affine;
mod bufferize;
pub mod data;
mod decompose;
mod entry;
mod failure;
pub mod frame;
mod globals;
mod halves;
mod libm;
mod lifetimes;
mod loops;
pub mod memory;
mod parts;
pub mod runtime;
mod screens;
mod state;
mod tosa;
pub mod views;

use crate::ops::all_ops;
use crate::safety::Trust;
use crate::simplify::{INLINE, lower_affine, resolve_sizes, simplify};
use crate::{KernelProfile, Signature, Target, fuse, kernel, numerics, safety, tiling};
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

/// Unless it unrolls, `convert-vector-to-scf` takes more stack in each round of a loop.
const FLATTEN_VECTORS: &str = "func.func(lower-vector-multi-reduction, lower-vector-mask), \
    convert-vector-to-scf{full-unroll}";
const TO_LLVM: &str = "convert-to-llvm, reconcile-unrealized-casts";

/// `trusted` skips the allow-list. The checks are added either way.
pub fn lower<'c>(original: &Module<'c>, target: &Target, trusted: bool) -> Result<Lowered<'c>> {
    let mut module = original.clone();
    if target.optimize {
        fuse::resolve_dynamic_shapes().apply(&mut module)?;
    }
    to_linalg(&mut module)?;
    numerics::make_native(&mut module)?;
    // Nothing that folds may come before the guards. `cse` removes what is unused.
    lower_affine(&mut module)?;
    module.run_passes("cse")?;
    let signatures = module.edit(|builder| {
        memory::inline_scopes(builder)?;
        let signatures = entry::signatures(builder)?;
        let trust = if trusted {
            Trust::Vouched
        } else {
            Trust::Checked
        };
        safety::admit_all(builder, trust)?;
        fuse::join_gathers_to_selects(builder, |op| safety::guard_shape(builder, op))?;
        safety::guard(builder, trust)?;
        views::lower_slices(builder)?;
        entry::separate(builder).map(|()| signatures)
    })?;
    module.run_passes("symbol-dce")?;
    module.edit(globals::check_resources)?;
    let mut data = Vec::new();
    if target.optimize {
        module.run_passes(INLINE)?;
        resolve_sizes(&mut module)?;
        simplify(&mut module)?;
        module.run_passes("cse")?;
        fuse::optimize(&mut module, target, &mut data)?;
    }
    module.edit(safety::initialize)?;
    if target.optimize {
        module.edit(|builder| {
            memory::expand_copies(builder).and_then(|()| safety::order_overlaps(builder, |_| true))
        })?;
    }
    let boundaries = bufferize::bufferize(&mut module)?;
    module.edit(views::lower_slices)?;
    // This also folds casts and sizes into the ops that use them.
    module.run_passes("linalg-generalize-named-ops")?;
    module.edit(|builder| {
        globals::legalize(builder, &mut data)?;
        memory::leave_stack(builder)?;
        entry::wrap(builder, &signatures)?;
        lifetimes::free_buffers(builder, &boundaries)
    })?;
    // Kernels use only the vector ops that have a direct form in LLVM.
    let has_own_vectors = module.has_any(|op| {
        op.name().starts_with("vector.") || op.results().any(|result| result.type_ref().is_vector())
    });
    let kernels = module.edit(|builder| {
        memory::expand_copies(builder)?;
        let kernels = match target.optimize {
            true => kernel::generate(builder, target)?,
            false => Vec::new(),
        };
        memory::use_runtime(builder).map(|()| kernels)
    })?;
    if has_own_vectors {
        module.run_passes(FLATTEN_VECTORS)?;
    }
    parts::outline_loops(&mut module)?;
    module.edit(loops::lower_to_loops)?;
    run_if_needed(&mut module, "convert-complex-to-standard", &["complex."])?;
    module.edit(halves::widen_all)?;
    module.edit(libm::call_libm)?;
    module.edit(views::lower_reshapes)?;
    run_if_needed(
        &mut module,
        "convert-math-to-funcs",
        &["math.ipowi", "math.fpowi"],
    )?;
    // This also folds and removes what is unused, so that less passes between the parts.
    module.run_passes("expand-strided-metadata")?;
    module.edit(parts::outline_long_blocks)?;
    module.run_passes("lower-affine, convert-scf-to-cf")?;
    let failures = module.edit(failure::lower_assertions)?;
    if has_own_vectors {
        module.run_passes("convert-vector-to-llvm")?;
    }
    module.run_passes(TO_LLVM)?;
    // The folder of `memref.extract_strided_metadata` makes constants behind the conversion's back.
    run_if_needed(&mut module, TO_LLVM, &["arith."])?;
    module.edit(check_lowered)?;
    Ok(Lowered {
        module,
        signatures,
        failures,
        kernels,
        data,
    })
}

/// Runs `pass` if the name of some op has one of `starts`. It would take most of its time either way.
fn run_if_needed(module: &mut Module, pass: &str, starts: &[&str]) -> Result<()> {
    if module.has_any(|op| starts.iter().any(|start| op.name().starts_with(start))) {
        module.run_passes(pass)?;
    }
    Ok(())
}

/// Lowers whatever computes on whole tensors to linalg ops that have loops.
fn to_linalg(module: &mut Module) -> Result<()> {
    module.edit(numerics::sums::widen_scans)?;
    opsmith_builder::dialect::lower_to_linalg(module)?;
    module.edit(|builder| {
        decompose::crop_all(builder).and_then(|()| state::lower_globals(builder))
    })?;
    tosa::lower_tosa(module)?;
    run_if_needed(module, "convert-shape-to-std", &["shape."])?;
    module.edit(opsmith_builder::dialect::erase_signs)?;
    screens::convert_elementwise(module)?;
    numerics::make_accurate(module)?;
    module.edit(tiling::run_in_sequence)?;
    module.edit(decompose::decompose)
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
