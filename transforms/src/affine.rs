//! The pipeline from a user's module to affine loops on memrefs.

mod forms;
mod raise;

use crate::buffers::copies::expand_copies;
use crate::buffers::{lifetimes, loops};
use crate::fusion::join_gathers_to_selects;
use crate::linalg::to_linalg;
use crate::stock::ops::{all_ops, copy_for_each_use, function_type, is_defined_function};
use crate::workarounds::keep_unwritten_elements;
use crate::workarounds::{WRITABLE, bufferize};
use crate::workarounds::{lower_affine, simplify};
use opsmith_builder::ir::Attribute;
use opsmith_builder::{Builder, Module, Op, Result, Value};

const MANUAL: &str = "bufferization.manual_deallocation";

/// Lowers declared ops, tensors and linalg to affine loops on memrefs.
///
/// Functions take and return row-major memrefs, and write no argument that was a tensor. What cannot
/// be affine, such as a gather, stays in `scf` and `memref`. Each buffer is freed after its last use,
/// unless it is a memref of the input that goes to an external function, which may keep it. The caller
/// of a public function frees each result that was a tensor.
///
/// # Errors
///
/// If the module does not verify, or has an op on tensors that cannot be bufferized.
pub fn lower_to_affine(module: &mut Module) -> Result<()> {
    to_linalg(module)?;
    if module.has_any(hides_buffers) {
        lower_affine(module)?;
    }
    module.edit(|builder| join_gathers_to_selects(builder, |_| Ok(())))?;
    simplify(module)?;
    module.run_passes("cse")?;
    module.edit(|builder| {
        keep_unwritten_elements(builder)?;
        unshare_starts(builder)?;
        mark_arguments(builder, true)
    })?;
    let boundaries = bufferize(module)?;
    // Equal views become one, which shows that a slice was computed in place.
    module.run_passes("cse")?;
    module.edit(|builder| {
        mark_arguments(builder, false)?;
        expand_copies(builder)?;
        lifetimes::free_buffers(builder, &boundaries)
    })?;
    module.edit(loops::lower_to_loops)?;
    module.edit(raise::raise)?;
    module.edit(mark_freed)?;
    module.run_passes("cse")
}

/// Bufferization does not know that an affine loop repeats, nor what such an op yields.
fn hides_buffers(op: Op) -> bool {
    let has_tensor = |op: &Op| op.results().any(|result| result.type_ref().is_tensor());
    op.name().starts_with("affine.")
        && op.region_count() > 0
        && (op.results().any(|result| result.type_ref().is_memref())
            || op.walk().iter().any(has_tensor))
}

/// Gives each use of an empty or filled tensor one of its own, which then needs no copy.
fn unshare_starts(builder: &Builder) -> Result<()> {
    let is_fill = |op: &Op| {
        let is_scalar = |input: Value| input.type_ref() == input.type_ref().element_type();
        let first_step = op.body(0).and_then(|body| body.first());
        op.name() == "linalg.generic"
            && matches!(op.operands()[..], [input, _] if is_scalar(input))
            && first_step.is_some_and(Op::is_terminator)
    };
    for is_start in [is_fill, |op: &Op| op.name() == "tensor.empty"] {
        let is_shared = |op: &Op| is_start(op) && op.results().any(|result| result.use_count() > 1);
        for op in all_ops(builder)?.into_iter().filter(is_shared) {
            copy_for_each_use(builder, op, |_, own, _| Ok(own))?;
        }
    }
    Ok(())
}

/// Tells MLIR's `buffer-deallocation-pipeline` that it has nothing to free. It would free what a call
/// returns all the same, so a module with such a call is left for it to refuse.
fn mark_freed(builder: &Builder) -> Result<()> {
    let ops = all_ops(builder)?;
    let gives_memref = |op: &Op| {
        op.name() == "func.call" && op.results().any(|result| result.type_ref().is_memref())
    };
    if ops.iter().any(gives_memref) {
        return Ok(());
    }
    let is_returned = |buffer: Value| {
        buffer
            .uses()
            .iter()
            .any(|(user, _)| user.name() == "func.return")
    };
    for op in ops {
        let is_own = op.name() == "memref.alloc" && !is_returned(op.result()?);
        if is_own || op.name() == "memref.dealloc" {
            builder.set_attribute(op, MANUAL, builder.unit_attribute())?;
        }
    }
    Ok(())
}

/// Marks the tensor arguments of functions as read-only, or takes the marks off again.
fn mark_arguments(builder: &Builder, is_marked: bool) -> Result<()> {
    let read_only = builder.parse_attribute("false")?;
    for function in all_ops(builder)?.into_iter().filter(is_defined_function) {
        let (present, mut marks) = (function.attribute("arg_attrs"), Vec::new());
        for (position, of) in function_type(function).0.into_iter().enumerate() {
            let own = present.and_then(|list| list.item(position));
            let mut entries = own.map(Attribute::entries).unwrap_or_default();
            entries.retain(|(name, _)| *name != WRITABLE);
            if is_marked && of.is_tensor() {
                entries.push((WRITABLE, read_only));
            }
            marks.push(builder.dictionary_attribute(&entries));
        }
        let is_needed = marks.iter().any(|mark| !mark.entries().is_empty());
        let list = is_needed.then(|| builder.list_attribute(&marks));
        builder.set_attribute(function, "arg_attrs", list)?;
    }
    Ok(())
}
