//! Keeps from LLVM the constants that are large, or that would crash their translation.

use super::data::{Data, LEAST_BYTES, bytes_in, elements};
use opsmith_builder::{Builder, ErrorKind, Op, Result};

/// Code reaches its constants through offsets of 32 bits.
const MOST_BYTES: usize = i32::MAX as usize;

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
    // MLIR translates no resource that is a scalar or complex.
    let awkward = (of.shape.is_empty() || of.element.is_complex()).then(|| value.to_string());
    let text = match awkward
        .as_ref()
        .and_then(|text| text.strip_prefix("dense_resource<")?.rsplit_once("> : "))
    {
        // MLIR divides the length of a resource by its number of elements.
        _ if length == 0 => "unit".into(),
        Some((key, tensor)) => {
            let bytes = value
                .as_bytes()
                .filter(|bytes| bytes.len() == length)
                .ok_or_else(|| {
                    global.error(
                        ErrorKind::Compilation,
                        format_args!("needs the resource `{key}`, with a size of {length} bytes"),
                    )
                })?;
            let digits: String = bytes.iter().map(|byte| format!("{byte:02X}")).collect();
            format!("dense<\"0x{digits}\"> : {tensor}")
        }
        None => return Ok(()),
    };
    builder.set_attribute(global, "initial_value", builder.parse_attribute(&text)?)
}
