//! Many transforms spell out one scalar op as a formula of others. This is what they write it with.

pub mod format;
pub mod number;

use format::Format;
use opsmith_builder::ir::TypeRef;
use opsmith_builder::model::ScalarOp;
use opsmith_builder::{Builder, Result, Value};

/// A float or a complex number, extended or rounded to the type `to`.
pub fn convert<'f>(builder: &Builder<'f>, value: Value<'f>, to: TypeRef<'f>) -> Result<Value<'f>> {
    let from = value.type_ref();
    if from == to {
        return Ok(value);
    }
    if let (Some(old), Some(new)) = (from.element(), to.element())
        && new.is_complex()
    {
        let part = |name| {
            let part = builder.convert(name, value, old.part())?;
            convert(builder, part, builder.element_type(new.part()))
        };
        let parts = [part(ScalarOp::ComplexRe)?, part(ScalarOp::ComplexIm)?];
        let create = builder.op(ScalarOp::ComplexCreate);
        return create.operands(&parts).value(to);
    }
    let bits = |of| Format::of(of).map(Format::bits);
    let name = if bits(from) < bits(to) {
        ScalarOp::ExtF
    } else {
        ScalarOp::TruncF
    };
    builder.op(name).operands(&[value]).value(to)
}
