//! Keeps from LLVM the constants that are large, or that their translation would fail on.

use crate::abi::data::{Data, LEAST_BYTES, bytes_in, elements};
use opsmith_builder::model::{Constant, Element};
use opsmith_builder::rewrite::Dense;
use opsmith_builder::{Builder, Error, ErrorKind, Op, Result};
use opsmith_transforms::stock::ops::all_ops;

/// Code reaches its constants through offsets of 32 bits.
const MOST_BYTES: usize = i32::MAX as usize;

/// Fails if a constant that is used has a resource that is elided, missing or of another size.
pub fn check_resources(builder: &Builder) -> Result<()> {
    let is_used = |op: &Op| op.results().all(|result| !result.is_unused());
    let mut used = all_ops(builder)?.into_iter().filter(is_used);
    used.try_for_each(|op| resource_fault(op).map_or(Ok(()), Err))
}

fn resource_fault(op: Op) -> Option<Error> {
    let value = match op.name() {
        "arith.constant" => op.attribute("value"),
        "memref.global" => op.attribute("initial_value"),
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

pub fn legalize(builder: &Builder, data: &mut Vec<Data>) -> Result<()> {
    let mut globals = builder
        .block()?
        .ops()
        .filter(|op| op.name() == "memref.global");
    globals.try_for_each(|global| legalize_global(builder, global, data))
}

fn legalize_global<'f>(builder: &Builder<'f>, global: Op<'f>, data: &mut Vec<Data>) -> Result<()> {
    let of = global
        .attribute("type")
        .and_then(|of| of.as_type()?.to_type());
    let (Some(of), Some(value)) = (of, global.attribute("initial_value")) else {
        return Ok(());
    };
    let (length, contents) = (bytes_in(&of), elements(value, &of));
    // A splat of any size takes a few bytes of text.
    if length > MOST_BYTES {
        return Err(global.error(
            ErrorKind::Compilation,
            "holds 2 GiB or more; pass its contents as an argument",
        ));
    }
    if let Some(contents) =
        contents.filter(|_| length >= LEAST_BYTES && global.attribute("constant").is_some())
    {
        return Data::bind(
            builder,
            global,
            length,
            |memory| memory.copy_from_slice(contents),
            data,
        );
    }
    if let (Some(tensor), Some(bytes)) = (value.tensor_type(), value.as_bytes())
        && value.is_resource()
        && of.element == Element::Bool
        && length > 0
    {
        // MLIR translates no resource of `i1`, which has a byte for each.
        let bits = bytes
            .iter()
            .map(|&byte| Constant::Integer((byte != 0).into()));
        let dense = Dense::new(&tensor.sizes().unwrap_or_default(), bits.collect());
        let listed = dense
            .map(|dense| builder.dense_attribute(&dense, tensor))
            .transpose()?;
        return builder.set_attribute(global, "initial_value", listed);
    }
    let text = match (value.tensor_type(), value.as_bytes()) {
        // MLIR divides the length of a resource by its number of elements.
        _ if length == 0 => "unit".into(),
        // It translates no resource that is a scalar or complex.
        (Some(tensor), Some(bytes))
            if value.is_resource() && (of.shape.is_empty() || of.element.is_complex()) =>
        {
            let digits: String = bytes.iter().map(|byte| format!("{byte:02X}")).collect();
            format!("dense<\"0x{digits}\"> : {tensor}")
        }
        _ => return Ok(()),
    };
    builder.set_attribute(global, "initial_value", builder.parse_attribute(&text)?)
}
