//! The stages from a user's module to the LLVM dialect depend on their order, which is all in this file.

use crate::abi::data::{Constants, Data};
use crate::abi::fault::Fault;
use crate::abi::memory;
use crate::abi::profile::{KernelProfile, Remark};
use crate::abi::signature::Signature;
use crate::lower::{entry, failure, globals, halves, libm, parts};
use crate::progress::Stage;
use crate::safety::{self, Trust};
use crate::target::Target;
use crate::{fuse, kernel, split};
use opsmith_builder::model::ScalarOp;
use opsmith_builder::{Builder, ErrorKind, Module, Op, Result};
use opsmith_transforms::aliasing::order::order_overlaps;
use opsmith_transforms::buffers::copies::{expand_copies, inline_scopes};
use opsmith_transforms::buffers::lifetimes::free_buffers;
use opsmith_transforms::buffers::loops::lower_to_loops;
use opsmith_transforms::fusion::join_gathers_to_selects;
use opsmith_transforms::gradient::remove_marks;
use opsmith_transforms::linalg::to_linalg;
use opsmith_transforms::numerics::make_native;
use opsmith_transforms::stock::ops::{all_ops, run_if_needed};
use opsmith_transforms::workarounds::{
    bufferize, inline, lower_affine, resolve_sizes, simplify, views,
};

/// A module in the LLVM dialect, and what it takes to call it.
pub struct Lowered<'c> {
    pub module: Module<'c>,
    /// The public functions. That at position `i` is entered through [`entry::entry_name`]`(i)`.
    pub signatures: Vec<Signature>,
    /// The error of each code that the module can fail with.
    pub failures: Vec<Fault>,
    /// What each launch computes, by its number.
    pub kernels: Vec<KernelProfile>,
    pub remarks: Vec<Remark>,
    pub data: Vec<Data<'c>>,
}

/// Unless it unrolls, `convert-vector-to-scf` takes more stack in each round of a loop.
const FLATTEN_VECTORS: &str = "func.func(lower-vector-multi-reduction, lower-vector-mask), \
    convert-vector-to-scf{full-unroll}";
const TO_LLVM: &str = "convert-to-llvm, reconcile-unrealized-casts";

pub fn lower<'c>(original: &Module<'c>, target: &Target, trust: Trust) -> Result<Lowered<'c>> {
    let stages = || run_stages(original, target, trust);
    original.context().remembering_outlines(stages)
}

/// Runs each stage in turn on a copy of `original`. Plain loops skip those that only make code faster.
fn run_stages<'c>(original: &Module<'c>, target: &Target, trust: Trust) -> Result<Lowered<'c>> {
    let mut module = original.clone();
    let mut data = Constants::new(original.context());
    Stage::Checking.begin();
    normalize(&mut module, target)?;
    let signatures = make_safe(&mut module, trust)?;
    Stage::Fusing.begin();
    fuse_generics(&mut module, target, &mut data)?;
    Stage::Buffers.begin();
    give_memory(&mut module, target, &signatures, &mut data)?;
    Stage::Kernels.begin();
    let has_own_vectors = module.has_any(uses_vectors);
    let mut remarks = Vec::new();
    let kernels = generate_kernels(&mut module, target, &mut remarks)?;
    Stage::Lowering.begin();
    expand_to_scalars(&mut module, has_own_vectors)?;
    let failures = convert_to_llvm(&mut module, has_own_vectors)?;
    let data = module.edit(|builder| data.used_in(builder))?;
    Stage::MachineCode.begin();
    Ok(Lowered {
        module,
        signatures,
        failures,
        kernels,
        remarks,
        data,
    })
}

/// Leaves only linalg, and scalar types that a machine has. Nothing that folds may come before the guards.
fn normalize(module: &mut Module, target: &Target) -> Result<()> {
    if target.optimize {
        fuse::resolve_dynamic_shapes().apply(module)?;
    }
    to_linalg(module)?;
    module.edit(remove_marks)?;
    make_native(module)?;
    lower_affine(module)?;
    // This removes what is unused.
    module.apply_passes("cse")
}

/// Refuses or guards each op, and gives each public function an entry. Returns what those take.
fn make_safe(module: &mut Module, trust: Trust) -> Result<Vec<Signature>> {
    let signatures = module.edit(|builder| -> Result<_> {
        inline_scopes(builder)?;
        let signatures = entry::signatures(builder)?;
        safety::admit_all(builder, trust)?;
        join_gathers_to_selects(builder, |op| safety::guard_shape(builder, op))?;
        safety::guard(builder, trust)?;
        views::lower_slices(builder)?;
        entry::separate(builder, &signatures)?;
        Ok(signatures)
    })?;
    module.apply_passes("symbol-dce")?;
    module.edit(globals::check_resources)?;
    Ok(signatures)
}

/// Joins generics on tensors, across calls, and packs constant weights into `data`.
fn fuse_generics(module: &mut Module, target: &Target, data: &mut Constants) -> Result<()> {
    if !target.optimize {
        return Ok(());
    }
    inline(module)?;
    resolve_sizes(module)?;
    simplify(module)?;
    module.apply_passes("cse")?;
    module.edit(split::mark_written)?;
    fuse::optimize(module, target, data)
}

/// Turns tensors into buffers, each of which is written before it is read, and freed after.
fn give_memory(
    module: &mut Module,
    target: &Target,
    signatures: &[Signature],
    data: &mut Constants,
) -> Result<()> {
    module.edit(safety::initialize)?;
    if target.optimize {
        module.edit(expand_copies)?;
        module.edit(|builder| order_overlaps(builder, |_| true))?;
    }
    let boundaries = bufferize(module)?;
    module.edit(views::lower_slices)?;
    // This also folds casts and sizes into the ops that use them.
    module.apply_passes("linalg-generalize-named-ops")?;
    if target.optimize {
        // Here the IR still shows the sizes of the results, and no buffer is freed yet.
        split::restate(module, target, data)?;
    }
    module.edit(|builder| {
        globals::legalize(builder, data)?;
        memory::leave_stack(builder)?;
        entry::wrap(builder, signatures)?;
        free_buffers(builder, &boundaries)
    })
}

/// Kernels use only the vector ops that have a direct form in LLVM, but a module may come with any.
fn uses_vectors(op: Op) -> bool {
    op.name().starts_with("vector.") || op.results().any(|result| result.type_ref().is_vector())
}

/// Replaces generics with launches of vectorised functions, and allocations with calls of the runtime.
fn generate_kernels(
    module: &mut Module,
    target: &Target,
    remarks: &mut Vec<Remark>,
) -> Result<Vec<KernelProfile>> {
    module.edit(|builder| {
        expand_copies(builder)?;
        let mut kernels = Vec::new();
        if target.optimize {
            kernel::copy_rows_in_rounds(builder)?;
            safety::check_ahead(builder)?;
            kernels = kernel::generate(builder, target, remarks)?;
        }
        memory::use_runtime(builder)?;
        Ok(kernels)
    })
}

/// Spells out the generics that are left, and each op that has no instruction.
fn expand_to_scalars(module: &mut Module, has_own_vectors: bool) -> Result<()> {
    if has_own_vectors {
        module.run_passes(FLATTEN_VECTORS)?;
    }
    parts::outline_loops(module)?;
    module.edit(lower_to_loops)?;
    run_if_needed(module, "convert-complex-to-standard", &["complex."])?;
    module.edit(halves::widen_all)?;
    module.edit(libm::call_libm)?;
    module.edit(views::lower_reshapes)?;
    let powers = [ScalarOp::IPowI.name(), ScalarOp::FPowI.name()];
    run_if_needed(module, "convert-math-to-funcs", &powers)?;
    module.edit(parts::bypass_descriptors)?;
    // This also folds and removes what is unused, so that less passes between the parts.
    module.apply_passes("expand-strided-metadata")?;
    module.edit(parts::outline_long_blocks)
}

/// Leaves only the LLVM dialect. Returns the error of each assertion.
fn convert_to_llvm(module: &mut Module, has_own_vectors: bool) -> Result<Vec<Fault>> {
    module.apply_passes("lower-affine, convert-scf-to-cf")?;
    let failures = module.edit(failure::lower_assertions)?;
    if has_own_vectors {
        module.apply_passes("convert-vector-to-llvm")?;
    }
    module.apply_passes(TO_LLVM)?;
    // The folder of `memref.extract_strided_metadata` makes constants behind the conversion's back.
    run_if_needed(module, TO_LLVM, &["arith."])?;
    module.edit(check_lowered)?;
    module.verify()?;
    Ok(failures)
}

/// MLIR's conversions leave what they do not know, and its translation then blames a cast.
fn check_lowered(builder: &Builder) -> Result<()> {
    let is_glue =
        |op: &Op| op.name().starts_with("builtin.") || op.name().starts_with("bufferization.to_");
    let mut left = all_ops(builder)?;
    left.retain(|op| !op.name().starts_with("llvm."));
    match left.into_iter().min_by_key(is_glue) {
        Some(op) => Err(op.error(ErrorKind::Compilation, "cannot be lowered to machine code")),
        None => Ok(()),
    }
}
