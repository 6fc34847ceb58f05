//! Reads what the lowerings share: the dimension of an op, and the function that its region is.

use crate::arith::{CmpFPredicate, CmpIPredicate};
use crate::loops::Order;
use opsmith_builder::ir::Mapping;
use opsmith_builder::model::ScalarOp;
use opsmith_builder::{Builder, ErrorKind, Op, Result, Value};

pub fn dimension(op: Op) -> usize {
    op.property("dimension").unwrap_or_default()
}

/// Copies the region of `op` to the insertion point, and returns what it yields for `arguments`.
pub fn evaluate<'f>(f: &Builder<'f>, op: Op<'f>, arguments: &[Value<'f>]) -> Result<Value<'f>> {
    let malformed = || op.error(ErrorKind::Ir, "needs a region that yields a value");
    let block = op.body(0).ok_or_else(malformed)?;
    let mut mapping: Mapping = block.arguments().zip(arguments.iter().copied()).collect();
    for inner in block.ops().filter(|inner| !inner.is_terminator()) {
        f.copy(inner, &mut mapping)?;
    }
    let yielded = block
        .last()
        .and_then(|end| end.operand(0))
        .ok_or_else(malformed)?;
    Ok(mapping.get(&yielded).copied().unwrap_or(yielded))
}

/// The position of the pair of arguments that the region of `op` compares, if all it does is an
/// `arith.cmpf`. A NaN then ties with everything, which is no order that a sort can keep.
pub fn compared_floats(op: Op) -> Option<usize> {
    let block = op.body(0)?;
    let comparison = block.last()?.operand(0)?.definition()?;
    let pair = |side| {
        let value = comparison.operand(side)?;
        block
            .arguments()
            .position(|argument| argument == value)
            .map(|position| position / 2)
    };
    pair(0).filter(|&first| comparison.scalar() == Some(ScalarOp::CmpF) && Some(first) == pair(1))
}

/// The position of the pair of numbers that the region of `op` compares, and the order in which it
/// finds them, if it does nothing else. A NaN counts as the greatest number.
pub fn comparison(op: Op) -> Option<(usize, Order)> {
    let block = op.body(0).filter(|block| block.ops().count() == 2)?;
    let test = block.last()?.operand(0)?.definition()?;
    let position = |side| {
        let value = test.operand(side)?;
        block.arguments().position(|argument| argument == value)
    };
    let (left, right) = (position(0)?, position(1)?);
    let (is_greater, is_unsigned) = match test.scalar()? {
        ScalarOp::CmpF => {
            use CmpFPredicate::*;
            match test.property("predicate")? {
                Ogt | Oge | Ugt | Uge => (true, false),
                Olt | Ole | Ult | Ule => (false, false),
                _ => return None,
            }
        }
        ScalarOp::CmpI => {
            use CmpIPredicate::*;
            match test.property("predicate")? {
                Sgt | Sge => (true, false),
                Slt | Sle => (false, false),
                Ugt | Uge => (true, true),
                Ult | Ule => (false, true),
                Eq | Ne => return None,
            }
        }
        _ => return None,
    };
    let is_descending = is_greater == (left < right);
    let order = Order {
        is_descending,
        is_unsigned,
        is_nan_first: is_descending,
    };
    (left ^ right == 1 && Order::applies_to(test.operand(0)?)).then_some((left / 2, order))
}
