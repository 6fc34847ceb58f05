//! Tensors that hold only 0 and 1, whatever their type.

use crate::attributes::has_unknown;
use crate::build::is_bit;
use crate::caches::is_written;
use crate::constants::splat;
use crate::shape::shape;
use crate::*;
use opsmith_builder::ir::TypeRef;
use opsmith_builder::{Builder, Op, Result, Value};

/// Whether `op` gives 0 or 1 in any type.
pub fn gives_truth(op: Op) -> bool {
    let is_reduction = || op.is::<reduce_and>() || op.is::<reduce_or>();
    (op.is::<comparison>() || op.is::<logical>() || is_reduction()) && !has_unknown(op)
}

pub fn is_bitwise(op: Op) -> bool {
    op.is::<bitwise_and>() || op.is::<bitwise_or>() || op.is::<bitwise_xor>()
}

pub fn is_shift(op: Op) -> bool {
    op.is::<logical_left_shift>() || op.is::<logical_right_shift>() || op.is::<right_shift>()
}

/// Whether each element of `value` is 0 or 1.
pub fn is_boolean(value: Value) -> bool {
    let is_made_so = splat(value).is_some_and(|number| number == 0 || number == 1)
        || value.definition().is_some_and(gives_truth);
    is_bit(value) || is_made_so && !is_written(value)
}

/// `x != 0`, in the type `of`.
pub fn nonzero<'f>(f: &Builder<'f>, x: Value<'f>, of: TypeRef<'f>) -> Result<Value<'f>> {
    let zero = f.emit(zeros(shape(x)).result(x.type_ref()))?;
    f.emit(ne(x, zero).result(of))
}

/// `x` with 1 in place of each element that is not zero.
pub fn as_boolean<'f>(f: &Builder<'f>, x: Value<'f>) -> Result<Value<'f>> {
    if is_boolean(x) {
        Ok(x)
    } else {
        nonzero(f, x, x.type_ref())
    }
}
