//! Reverse-mode differentiation of linalg on tensors. Formulas and imported models both become that, so they share this.

mod body;
mod branches;
mod calls;
mod flat;
mod folds;
mod functions;
mod guards;
mod loops;
mod marks;
mod points;
mod reads;
mod reverse;
mod rows;
mod scalars;
mod seeds;
mod shares;
mod shifts;
mod split;
mod statement;
mod structured;
mod tallies;
mod tapes;
mod tensors;
mod undo;
mod values;
mod windows;

pub use functions::Differentiation;
pub use marks::remove_marks;

use crate::stock::ops::cast;
use calls::Callees;
use opsmith_builder::dialect::lower_op_except;
use opsmith_builder::ir::TypeRef;
use opsmith_builder::model::plan::IntegerPredicate::Eq;
use opsmith_builder::model::shapes_can_be_equal;
use opsmith_builder::{Builder, Error, ErrorKind, Op, Result, Value};
use reverse::Reverse;
use values::{added, is_float, look_up, prune, refuse};

/// Emits what `forward` builds, and its backward pass. Returns the results of `forward`, and the gradient of each of `wrt`.
///
/// `cotangents` has one value for each result that is a float. To differentiate through calls, use a [`Differentiation`].
///
/// # Errors
///
/// If `forward` fails, a value has the wrong type, or a gradient would have to pass an op that has no derivative. The
/// block is then as it was.
pub fn vjp<'f>(
    builder: &Builder<'f>,
    wrt: &[Value<'f>],
    cotangents: &[Value<'f>],
    forward: impl FnOnce(&Builder<'f>) -> Result<Vec<Value<'f>>>,
) -> Result<(Vec<Value<'f>>, Vec<Value<'f>>)> {
    builder.transaction(|builder| {
        let wrong = |problem: String| {
            Error::new(ErrorKind::Emission, problem).at(builder.location().place())
        };
        // Lowering replaces values, so an op holds on to the results meanwhile.
        let (ops, holder) = added(builder, || {
            let (ops, results) = added(builder, || forward(builder))?;
            let holder = builder
                .op("builtin.unrealized_conversion_cast")
                .operands(&results)
                .build()?;
            ops.into_iter()
                .try_for_each(|op| lower_op_except(builder, op, has_own_derivative))?;
            Ok(holder)
        })?;
        let results = holder.operands();
        builder.erase(holder)?;
        let floats = Vec::from_iter(
            results
                .iter()
                .map(|it| it.type_ref())
                .filter(|&of| is_float(of)),
        );
        let given = Vec::from_iter(cotangents.iter().map(|it| it.type_ref()));
        let fits = |(a, b): (&TypeRef<'f>, &TypeRef<'f>)| {
            a == b
                || a.is_tensor()
                    && b.is_tensor()
                    && a.element_type() == b.element_type()
                    && shapes_can_be_equal(&a.shape(), &b.shape())
        };
        if floats.len() != given.len() || !floats.iter().zip(&given).all(fits) {
            return Err(wrong(format!(
                "the cotangents must have the types {floats:?}, but have {given:?}"
            )));
        } else if let Some(odd) = wrt.iter().find(|it| !is_float(it.type_ref())) {
            return Err(wrong(format!("a `{}` has no gradient", odd.type_ref())));
        }
        let mut given = cotangents.iter();
        let seed =
            |result: &Value<'f>| is_float(result.type_ref()).then(|| given.next().copied())?;
        let seeds = Vec::from_iter(results.iter().map(seed));
        backward(
            builder,
            &Callees::default(),
            (&ops[..ops.len() - 1], &results),
            &seeds,
            wrt,
            false,
        )
    })
}

/// `cotangent` as the type of `result`, which must have its sizes.
fn like<'f>(
    builder: &Builder<'f>,
    cotangent: Value<'f>,
    (position, result): (usize, Value<'f>),
) -> Result<Value<'f>> {
    let sizes = builder
        .dimensions(cotangent)?
        .into_iter()
        .zip(builder.dimensions(result)?);
    for (axis, (given, wanted)) in sizes.enumerate() {
        if given != wanted {
            let is_equal =
                builder.compare_integers(Eq, builder.size(given)?, builder.size(wanted)?)?;
            let problem = format!(
                "a cotangent must have the sizes of its result, but that of result {position} differs in dimension {axis}"
            );
            builder.assert(is_equal, &problem)?;
        }
    }
    cast(builder, "tensor.cast", cotangent, result.type_ref())
}

fn has_own_derivative(op: Op) -> bool {
    op.description()
        .is_some_and(|description| description.vjp.is_some())
}

/// Takes `cotangents` of the `results` of `ops` back to `sources`. Gives the results, which may now be other values, and the gradients.
fn backward<'f>(
    builder: &Builder<'f>,
    callees: &Callees,
    (ops, results): (&[Op<'f>], &[Value<'f>]),
    cotangents: &[Option<Value<'f>>],
    sources: &[Value<'f>],
    is_guarded: bool,
) -> Result<(Vec<Value<'f>>, Vec<Value<'f>>)> {
    let fit = |(cotangent, result): (&Option<Value<'f>>, (usize, Value<'f>))| {
        cotangent.map(|it| like(builder, it, result)).transpose()
    };
    let cotangents = &cotangents
        .iter()
        .zip(results.iter().copied().enumerate())
        .map(fit)
        .collect::<Result<Vec<_>>>()?;
    let (new, (holder, replaced)) = added(builder, || {
        let mut reverse = Reverse::new(callees, sources, ops, results)?;
        reverse.is_guarded = is_guarded;
        let odd = results
            .iter()
            .filter(|it| reverse.is_active(**it) && !is_float(it.type_ref()));
        if let Some(op) = odd.filter_map(|it| it.definition()).next() {
            return refuse(
                op,
                "it gives a result that is complex, has no rank, or is a float of under 16 bits",
            );
        }
        reverse.seed(builder, results, cotangents)?;
        reverse.run(builder, ops)?;
        let (gradients, replaced) = reverse.finish_with_zeros(builder, sources)?;
        Ok((
            builder
                .op("builtin.unrealized_conversion_cast")
                .operands(&gradients)
                .build()?,
            replaced,
        ))
    })?;
    prune(builder, &new[..new.len() - 1])?;
    let gradients = holder.operands().into_vec();
    builder.erase(holder)?;
    Ok((
        results
            .iter()
            .map(|&result| look_up(&replaced, result))
            .collect(),
        gradients,
    ))
}
