//! Gives tensors memory with MLIR's `one-shot-bufferize`, and mends what that gets wrong.

mod chains;
mod claims;
mod nests;
mod pieces;
pub mod unwritten;

use super::sizes::misleads_about_size;
use crate::aliasing::overlap::root;
use crate::stock::control::drop_unchanged;
use crate::stock::layouts::{keeps_layout, row_major_copy};

use crate::stock::ops::{all_ops, callee, function_type, is_defined_function, tensor_copy};
use crate::stock::slices::Slice;
use opsmith_builder::{Builder, Module, Op, Result, Value};
use rustc_hash::{FxHashMap, FxHashSet};

const PASS: &str = "one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops \
    allow-unknown-ops function-boundary-type-conversion=identity-layout-map}";

/// The attribute by which a function says that it may not write an argument.
pub const WRITABLE: &str = "bufferization.writable";

/// The attribute that gives the memory of a tensor argument a layout.
pub const LAYOUT: &str = "bufferization.buffer_layout";

/// Marks a `memref.cast` that the module came with, whose layout is checked or vouched for.
const OWN_CAST: &str = "opsmith.own_cast";

/// Where functions took and gave tensors, which tells who frees their buffers.
pub struct Boundaries {
    /// For each function, which of its results were tensors.
    pub tensor_results: FxHashMap<String, Vec<bool>>,
    /// The external functions that get no memory but that of tensors, and so cannot keep it.
    pub borrowers: FxHashSet<String>,
}

/// Turns the tensors of `module` into memrefs, and returns where its functions had tensors.
pub fn bufferize(module: &mut Module) -> Result<Boundaries> {
    let boundaries = module.edit(|builder| -> Result<_> {
        nests::outline_deep_loops(builder)?;
        prepare(builder)?;
        Ok(Boundaries {
            tensor_results: tensor_results(builder)?,
            borrowers: borrowers(builder)?,
        })
    })?;
    module.run_passes(PASS)?;
    module.edit(mend)?;
    Ok(boundaries)
}

fn borrowers(builder: &Builder) -> Result<FxHashSet<String>> {
    let is_external = |op: &Op| op.name() == "func.func" && !is_defined_function(op);
    let externals = builder.block()?.ops().filter(is_external);
    let mut names = FxHashSet::from_iter(externals.filter_map(|op| op.symbol().map(String::from)));
    let may_be_kept = |operand: Value| {
        let maker = root(operand).definition().map(Op::name);
        root(operand).type_ref().is_memref()
            && !matches!(maker, Some("bufferization.to_buffer" | "memref.get_global"))
    };
    for call in all_ops(builder)? {
        if let Some(name) = callee(call)
            && call.operands().into_iter().any(may_be_kept)
        {
            names.remove(&*name);
        }
    }
    Ok(names)
}

fn tensor_results(builder: &Builder) -> Result<FxHashMap<String, Vec<bool>>> {
    let mut functions = FxHashMap::default();
    for function in builder.block()?.ops().filter(is_defined_function) {
        let (name, (_, results)) = (
            function.symbol().unwrap_or_default(),
            function_type(function),
        );
        let are_tensors = results.into_iter().map(|of| of.is_tensor());
        functions.insert(name.into_owned(), are_tensors.collect());
    }
    Ok(functions)
}

fn prepare(module: &Builder) -> Result<()> {
    for op in all_ops(module)? {
        let builder = module.at(op);
        match op.name() {
            "memref.cast" => builder.set_attribute(op, OWN_CAST, builder.unit_attribute())?,
            // A write in place to one element of a slice with a step of zero would change the others.
            "tensor.extract_slice" if Slice::read(op).is_some_and(|slice| slice.may_repeat()) => {
                let slice = op.result()?;
                builder.interpose(slice, || tensor_copy(&builder.after(op), slice))?
            }
            "linalg.generic" if misleads_about_size(op) => hide_results(&builder, op)?,
            _ => {}
        }
        pieces::assemble(&builder, op)?;
    }
    chains::cut_all(module)?;
    claims::claim_passed_tensors(module)
}

/// Behind a cast, the copy of a result gets its sizes from the buffer, and not from the op.
fn hide_results<'f>(builder: &Builder<'f>, op: Op<'f>) -> Result<()> {
    for result in op.results() {
        builder.interpose(result, || builder.after(op).apply("tensor.cast", &[result]))?;
    }
    Ok(())
}

fn mend(module: &Builder) -> Result<()> {
    for op in all_ops(module)?.into_iter().rev() {
        match op.name() {
            "linalg.generic" if claims::is_claim(op) => module.erase(op)?,
            "memref.cast" if op.attribute(OWN_CAST).is_some() => {
                module.set_attribute(op, OWN_CAST, None)?
            }
            "memref.cast" => copy_unless_laid_out(&module.at(op), op)?,
            "scf.for" => drop_unchanged(module, op)?,
            _ => {}
        }
    }
    Ok(())
}

/// Where a function wants a row-major memref, bufferization casts any view whose strides are not
/// known to differ.
fn copy_unless_laid_out<'f>(builder: &Builder<'f>, cast: Op<'f>) -> Result<()> {
    let (view, of) = (cast.operands()[0], cast.result()?.type_ref());
    if of.is_unranked() || view.type_ref().is_unranked() || keeps_layout(view.type_ref(), of) {
        return Ok(());
    }
    builder.set_operand(cast, 0, row_major_copy(builder, view)?)
}
