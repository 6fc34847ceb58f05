//! LLVM is slow on large constants, and MLIR's translation fails on some others. This keeps both from them.

use crate::abi::data::{BYTES_AT_ONCE, Constants, LEAST_BYTES, MOST_EMBEDDED_BYTES, bytes_in};
use opsmith_builder::model::{Constant, Element, ScalarOp};
use opsmith_builder::rewrite::Dense;
use opsmith_builder::{Builder, Error, ErrorKind, Op, Result};
use opsmith_transforms::stock::ops::all_ops;

/// Fails if a constant that is used has a resource that is elided, missing or of another size.
pub fn check_resources(builder: &Builder) -> Result<()> {
    for op in all_ops(builder)? {
        if op.results().all(|result| !result.is_unused())
            && let Some(fault) = resource_fault(op)
        {
            return Err(fault);
        }
    }
    Ok(())
}

fn resource_fault(op: Op) -> Option<Error> {
    let value = match op.scalar() {
        Some(ScalarOp::Constant) => op.attribute("value"),
        None if op.name() == "memref.global" => op.attribute("initial_value"),
        _ => None,
    };
    let value = value.filter(|value| value.is_resource())?;
    let of = value.tensor_type()?;
    let expected = bytes_in(&of.to_type()?);
    let found = value.as_bytes().map_or(0, <[u8]>::len);
    if found == expected {
        return None;
    }
    let text = value.to_string();
    let (key, _) = text.strip_prefix("dense_resource<")?.rsplit_once("> : ")?;
    let state = match found {
        0 if key.starts_with("__elided__") => "was elided when the module was printed".into(),
        0 => "is missing or empty".into(),
        _ => format!("has a size of {found} bytes"),
    };
    let problem =
        format!("needs {expected} bytes for its `{of}`, but the resource `{key}` {state}");
    Some(op.error(ErrorKind::Compilation, problem))
}

pub fn legalize(builder: &Builder, data: &mut Constants) -> Result<()> {
    for op in builder.block()?.ops() {
        if op.name() == "memref.global" {
            legalize_global(builder, op, data)?;
        }
    }
    Ok(())
}

fn legalize_global<'f>(builder: &Builder<'f>, global: Op<'f>, data: &mut Constants) -> Result<()> {
    let of = global.attribute("type");
    let of = of.and_then(|of| of.as_type()?.to_type());
    let (Some(of), Some(value)) = (of, global.attribute("initial_value")) else {
        return Ok(());
    };
    let length = bytes_in(&of);
    if length >= LEAST_BYTES
        && global.attribute("constant").is_some()
        && let Some(contents) = data.elements(value, &of)
    {
        let pages = data.context.mapped_pages();
        let fill = move |memory: &mut [u8]| {
            let sources = contents.chunks(BYTES_AT_ONCE);
            for (target, source) in memory.chunks_mut(BYTES_AT_ONCE).zip(sources) {
                target.copy_from_slice(source);
                pages.release(source);
            }
        };
        return data.bind(builder, global, length, fill);
    }
    // A splat of any size takes a few bytes of text.
    if length > MOST_EMBEDDED_BYTES {
        let problem = "holds 2 GiB or more; pass its contents as an argument";
        return Err(global.error(ErrorKind::Compilation, problem));
    }
    if length == 0 {
        // MLIR divides the length of a resource by its number of elements.
        return builder.set_attribute(global, "initial_value", builder.unit_attribute());
    }
    if !value.is_resource() {
        return Ok(());
    }
    let (Some(tensor), Some(bytes)) = (value.tensor_type(), value.as_bytes()) else {
        return Ok(());
    };
    let listed = if of.element == Element::Bool {
        // MLIR translates no resource of `i1`, which has a byte for each.
        let bit = |&byte: &u8| Constant::Integer((byte != 0).into());
        let shape = tensor.sizes().unwrap_or_default();
        match Dense::new(&shape, bytes.iter().map(bit).collect()) {
            Some(dense) => Some(builder.dense_attribute(&dense, tensor)?),
            None => None,
        }
    } else if of.shape.is_empty() || of.element.is_complex() {
        // It translates no resource that is a scalar or complex. Only its parser lists complex numbers.
        let digits: String = bytes.iter().map(|byte| format!("{byte:02X}")).collect();
        Some(builder.parse_attribute(&format!("dense<\"0x{digits}\"> : {tensor}"))?)
    } else {
        return Ok(());
    };
    builder.set_attribute(global, "initial_value", listed)
}
