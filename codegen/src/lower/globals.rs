//! Keeps from LLVM the constants that would crash their translation.

use opsmith_builder::model::Type;
use opsmith_builder::{Builder, ErrorKind, Module, Op, Result};

/// Code reaches its constants through offsets of 32 bits.
const MOST_BYTES: usize = i32::MAX as usize;

pub fn legalize(module: &mut Module) -> Result<()> {
    let has_awkward = module.read(|block| block.ops().any(|op| awkward_resource(op).is_some()));
    let resources = if has_awkward {
        print_awkward_resources(module)?
    } else {
        String::new()
    };
    module.edit(|builder| {
        builder
            .block()?
            .ops()
            .try_for_each(|op| legalize_global(builder, op, &resources))
    })
}

fn global_type(op: Op) -> Option<Type> {
    op.attribute("type")
        .filter(|_| op.name() == "memref.global")?
        .as_type()?
        .to_type()
}

/// The key and type of a global's resource, if it is a scalar or complex, which MLIR cannot translate.
fn awkward_resource(op: Op) -> Option<(String, String)> {
    global_type(op).filter(|of| of.shape.is_empty() || of.element.is_complex())?;
    let text = op.attribute("initial_value")?.to_string();
    let (key, of) = text.strip_prefix("dense_resource<")?.rsplit_once("> : ")?;
    Some((key.into(), of.into()))
}

/// The C API reads a resource without checking that it has data. The printer checks.
fn print_awkward_resources(module: &Module) -> Result<String> {
    let mut copy = module.clone();
    copy.edit(|builder| {
        let others: Vec<_> = builder
            .block()?
            .ops()
            .filter(|&op| awkward_resource(op).is_none())
            .collect();
        others.into_iter().try_for_each(|op| builder.erase(op))
    })?;
    Ok(copy.to_string())
}

fn legalize_global<'f>(builder: &Builder<'f>, global: Op<'f>, resources: &str) -> Result<()> {
    let Some(of) = global_type(global) else {
        return Ok(());
    };
    let bytes = of
        .shape
        .iter()
        .flatten()
        .copied()
        .fold(of.element.bytes(), usize::saturating_mul);
    // A splat of any size takes a few bytes of text.
    if bytes > MOST_BYTES {
        return Err(global.error(
            ErrorKind::Compilation,
            "holds 2 GiB or more; pass its contents as an argument",
        ));
    }
    let contents = if bytes == 0 && global.attribute("initial_value").is_some() {
        // MLIR divides the length of a resource by its number of elements.
        "unit".into()
    } else if let Some((key, of)) = awkward_resource(global) {
        // A blob starts with four bytes that give its alignment.
        let digits = resources
            .split_once(&format!(" {key}: \"0x"))
            .and_then(|(_, rest)| rest.split('"').next()?.get(8..));
        let digits = digits
            .filter(|digits| digits.len() == 2 * bytes)
            .ok_or_else(|| {
                global.error(
                    ErrorKind::Compilation,
                    format_args!("needs the resource `{key}`, with a size of {bytes} bytes"),
                )
            })?;
        format!("dense<\"0x{digits}\"> : {of}")
    } else {
        return Ok(());
    };
    builder.set_attribute(global, "initial_value", builder.parse_attribute(&contents)?)
}
