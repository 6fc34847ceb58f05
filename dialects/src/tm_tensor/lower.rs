//! Lowers attention and scans to linalg. Each op has been verified.

use super::region::{dimension, evaluate};
use crate::loops::{results, scanned};
use crate::nn::attend::{Options, attend};
use opsmith_builder::{Builder, Op, Result, Value};

pub fn attention<'f>(f: &Builder<'f>, op: Op<'f>) -> Result<Vec<Value<'f>>> {
    let options = Options {
        scale: op.property("scale"),
        causal: false,
        zero_masked_rows: true,
    };
    let output = op.operand_group("outputs").first().copied();
    let result = attend(f, &op.operand_group("inputs"), output, &options)?;
    Ok(results(vec![result]))
}

pub fn scan<'f>(f: &Builder<'f>, op: Op<'f>) -> Result<Vec<Value<'f>>> {
    let (input, outputs) = (op.operand_group("inputs")[0], op.operand_group("outputs"));
    let is_inclusive = op.property("inclusive") == Some(true);
    let combine = |f: &Builder<'f>, pair: [Value<'f>; 2]| evaluate(f, op, &pair);
    scanned(
        f,
        input,
        [outputs[0], outputs[1]],
        dimension(op),
        is_inclusive,
        &combine,
    )
    .map(|state| results(state.into()))
}
