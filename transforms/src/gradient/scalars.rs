//! Takes a gradient through a scalar op, by its entry in the model's table.

use super::marks;
use super::reverse::{Adjoint, Reverse};
use super::values::{is_float, number, refuse};
use opsmith_builder::ir::TypeRef;
use opsmith_builder::model::Constant;
use opsmith_builder::model::ScalarOp::{self, AndI, CmpF, Fma, MulF, OrI, Select, XorI};
use opsmith_builder::model::derivative::{Derivative, Mark, Relation, Term};
use opsmith_builder::model::plan::FloatPredicate::{Oeq, Ogt, Olt};
use opsmith_builder::{Builder, Op, Result, Value};

pub fn reverse<'f>(
    reverse: &mut Reverse<'_, 'f>,
    builder: &Builder<'f>,
    op: Op<'f>,
    scalar: ScalarOp,
) -> Result<()> {
    let (result, operands) = (op.result()?, op.operands());
    let derivative = scalar.derivative().filter(|_| is_float(result.type_ref()));
    let (Some(derivative), Some(adjoint)) = (derivative, reverse.take_guarded(result)) else {
        return refuse(op, "it has no known derivative");
    };
    match op.mark() {
        Some(Mark::Stop) => return Ok(()),
        Some(Mark::Slope) => return marks::reverse(reverse, builder, op, adjoint),
        None => {}
    }
    let (terms, is_singular) = match derivative {
        Derivative::Flat => return Ok(()),
        Derivative::Choice => return reverse_choice(reverse, builder, op, adjoint),
        Derivative::Terms(terms) => (terms, reverse.is_guarded && matches!(scalar, MulF | Fma)),
        Derivative::Singular(terms) => (terms, true),
    };
    for (&operand, term) in operands.iter().zip(terms) {
        let Some(term) = term.filter(|_| reverse.is_active(operand)) else {
            continue;
        };
        let (cotangent, of) = (adjoint.value, operand.type_ref());
        let value = Use {
            builder,
            op,
            cotangent,
            of,
        }
        .compute(&term)?;
        let gradient = match is_singular && (reverse.is_guarded || !is_polynomial(op, scalar)) {
            true => adjoint.passed(builder, value)?,
            false => Adjoint { value, ..adjoint },
        };
        reverse.add_guarded(builder, operand, gradient)?;
    }
    Ok(())
}

fn reverse_choice<'f>(
    reverse: &mut Reverse<'_, 'f>,
    builder: &Builder<'f>,
    op: Op<'f>,
    adjoint: Adjoint<'f>,
) -> Result<()> {
    let (operands, mut value) = (op.operands(), adjoint.value);
    let mut taken = [
        operands[0],
        builder.apply(XorI, &[operands[0], builder.truth(true)?])?,
    ];
    if is_extreme(op) {
        let is_tied = builder.compare_floats(Oeq, operands[1], operands[2])?;
        let half = builder.apply(MulF, &[value, number(builder, 0.5, value.type_ref())?])?;
        value = builder.apply(Select, &[is_tied, half, value])?;
        taken[0] = builder.apply(OrI, &[taken[0], is_tied])?;
    }
    for (&branch, taken) in operands[1..].iter().zip(taken) {
        let guard = adjoint
            .guard
            .map_or(Ok(taken), |guard| builder.apply(AndI, &[guard, taken]))?;
        reverse.add_guarded(
            builder,
            branch,
            Adjoint {
                value,
                guard: Some(guard),
            },
        )?;
    }
    Ok(())
}

/// Whether a `select` is how torch-mlir writes `minimum` or `maximum`. Smooth functions such as `logsigmoid` are made of
/// those and `abs`, and are right at zero only if a tie is shared. A ReLU compares with a constant, and shares nothing.
fn is_extreme<'f>(select: Op<'f>) -> bool {
    let operands = select.operands();
    let is_strict = |test: Op| {
        [Olt, Ogt].iter().any(|&it| {
            test.attribute("predicate").and_then(|it| it.as_integer()) == Some(it as i64)
        })
    };
    let compares_branches = |test: Op<'f>| {
        test.scalar() == Some(CmpF) && is_strict(test) && test.operands()[..] == operands[1..]
    };
    operands[0].definition().is_some_and(compares_branches)
        && operands[1..].iter().all(|it| it.as_constant().is_none())
}

/// Whether the second operand is a constant with which the op is a polynomial, whose slope is finite.
fn is_polynomial(op: Op, scalar: ScalarOp) -> bool {
    match (scalar, op.operand(1).and_then(Value::as_constant)) {
        (ScalarOp::DivF, Some(Constant::Float(divisor))) => divisor.is_normal(),
        (ScalarOp::PowF, Some(Constant::Float(power))) => power >= 1.0 && power.fract() == 0.0,
        (ScalarOp::FPowI, Some(Constant::Integer(power))) => power >= 1,
        _ => false,
    }
}

/// One use of an op, for the gradient of one operand.
struct Use<'a, 'f> {
    builder: &'a Builder<'f>,
    op: Op<'f>,
    cotangent: Value<'f>,
    /// The type of that operand.
    of: TypeRef<'f>,
}

impl<'f> Use<'_, 'f> {
    fn compute(&self, term: &Term) -> Result<Value<'f>> {
        let builder = self.builder;
        let all = |terms: &[Term]| {
            terms
                .iter()
                .map(|term| self.compute(term))
                .collect::<Result<Vec<_>>>()
        };
        match term {
            Term::Cotangent => Ok(self.cotangent),
            Term::Operand(position) => Ok(self.op.operands()[*position]),
            Term::Result => self.op.result(),
            Term::Number(value) => number(builder, *value, self.cotangent.type_ref()),
            Term::Apply(op, terms) => builder.apply(*op, &all(terms)?),
            Term::If(relation, terms) => {
                let predicate = match relation {
                    Relation::Less => Olt,
                    Relation::Equal => Oeq,
                };
                let values = all(&terms[..])?;
                builder.apply(
                    Select,
                    &[
                        builder.compare_floats(predicate, values[0], values[1])?,
                        values[2],
                        values[3],
                    ],
                )
            }
            Term::Converted(term) => {
                let value = self.compute(term)?;
                let name = match self.op.scalar() {
                    Some(ScalarOp::ExtF) => ScalarOp::TruncF,
                    Some(ScalarOp::TruncF) => ScalarOp::ExtF,
                    _ => ScalarOp::SIToFP,
                };
                builder.op(name).operands(&[value]).value(self.of)
            }
        }
    }
}
