//! Converts the ops that only pass values on, such as functions, calls, branches and loops. They need no rules.

use super::casts::{Converted, cast};
use super::types::Types;
use crate::ir::{Attribute, Block, Builder, CAST, Op, SIGNATURE, TypeRef, Value};
use crate::region::dialect_of;
use crate::{Result, Values};
use opsmith_model::ScalarOp;
use smallvec::smallvec;

/// The attributes that divide an op's operands among groups. Each later one divides the last group of the one before.
const SEGMENTS: [&str; 2] = ["operandSegmentSizes", "case_operand_segments"];

/// The ops whose first operand chooses a way, and so keeps its type if that is a scalar.
const CHOOSERS: [&str; 6] = [
    "arith.select",
    "cf.cond_br",
    "cf.switch",
    "scf.condition",
    "scf.if",
    "scf.index_switch",
];

/// Whether `op` means the same whatever its types are. The ops of `llvm` and `async` need types of their own.
pub fn passes_values_on(op: Op) -> bool {
    let is_listed = matches!(
        op.name(),
        "func.constant" | "arith.select" | "ub.poison" | "tensor.parallel_insert_slice"
    );
    let is_function = op.is_function() && op.signature().is_some();
    (is_listed || is_function || op.is_control_flow() || op.is_return_like())
        && !matches!(dialect_of(op), "llvm" | "async")
}

/// Gives `value` the type `of`, and its users a cast to the old one, where `builder` inserts.
fn relabel<'f>(builder: &Builder<'f>, value: Value<'f>, of: TypeRef<'f>) -> Result<()> {
    let old = value.type_ref();
    if old == of {
        return Ok(());
    }
    builder.set_type(value, of)?;
    if value.is_unused() {
        return Ok(());
    }
    builder.interpose(value, || builder.op(CAST).operands(&[value]).value(old))
}

fn types_of<'f>(values: impl IntoIterator<Item = Value<'f>>) -> impl Iterator<Item = TypeRef<'f>> {
    values.into_iter().map(Value::type_ref)
}

/// Gives `op` converted operands and results, and returns the op that then stands for it. That is
/// `op` itself if each type becomes one.
pub fn retype<'f>(builder: &Builder<'f>, types: &mut Types<'_, 'f>, op: Op<'f>) -> Result<Op<'f>> {
    if !types.changes_any(types_of(op.operands().into_iter().chain(op.results())))? {
        return Ok(op);
    }
    let (builder, results) = (&builder.at(op), Converted::of(types, op.results())?);
    let mut groups = Vec::new();
    for (position, operand) in op.operands().into_iter().enumerate() {
        groups.push(match position {
            0 if CHOOSERS.contains(&op.name())
                && operand.type_ref().element_type() == operand.type_ref() =>
            {
                smallvec![operand]
            }
            _ => cast(builder, &[operand], &types.convert(operand.type_ref())?)?,
        });
    }
    if results.is_one_for_one() && groups.iter().all(|group| group.len() == 1) {
        for (position, group) in groups.iter().enumerate() {
            builder.set_operand(op, position, group[0])?;
        }
        for (result, &of) in op.results().zip(&results.types) {
            relabel(&builder.after(op), result, of)?;
        }
        return Ok(op);
    }
    let mut values = Values::new();
    let mut new = op;
    if let (Some(ScalarOp::Select), [condition, then, otherwise]) = (op.scalar(), &groups[..]) {
        for (&then, &otherwise) in then.iter().zip(otherwise) {
            values.push(builder.apply(
                ScalarOp::Select,
                &[&condition[..], &[then, otherwise]].concat(),
            )?);
        }
    } else if op.name() == "ub.poison" {
        for &of in &results.types {
            values.push(builder.remake(op).value(of)?);
        }
    } else {
        let operands = Vec::from_iter(groups.iter().flatten().copied());
        let draft = builder
            .remake(op)
            .operands(&operands)
            .results(&results.types);
        new = draft
            .successors(&Vec::from_iter(op.successors()))
            .regions(op.region_count())
            .build()?;
        resize_segments(builder, new, &groups)?;
        repeat_entries(
            builder,
            types,
            new,
            [op.operands().to_vec(), op.results().collect()].map(|it| types_of(it).collect()),
        )?;
        for region in 0..op.region_count() {
            builder.move_blocks((op, region), (new, region))?;
        }
        values.extend(new.results());
    }
    builder.replace(op, &results.cast_to(builder, op.results(), &values)?)?;
    Ok(new)
}

/// Gives a constant its converted type, if that is one type which holds its numbers exactly.
pub fn retype_constant<'f>(
    builder: &Builder<'f>,
    types: &mut Types<'_, 'f>,
    op: Op<'f>,
) -> Result<()> {
    let (builder, results) = (&builder.at(op), Converted::of(types, op.results())?);
    let (&[of], Some(old)) = (&results.types[..], op.attribute("value")) else {
        return Ok(());
    };
    let new = match old.as_constant() {
        _ if of == op.result()?.type_ref() => None,
        _ if old.own_type() == Some(of) => Some(old),
        Some(number) => builder
            .number_attribute(number, of)
            .ok()
            .filter(|it| it.as_constant() == Some(number)),
        None => old.as_dense().and_then(|dense| {
            let new = builder.dense_attribute(&dense, of).ok()?;
            (new.as_dense()? == dense).then_some(new)
        }),
    };
    let Some(new) = new else { return Ok(()) };
    builder.set_attribute(op, "value", new)?;
    relabel(&builder.after(op), op.result()?, of)
}

fn resize_segments<'f>(builder: &Builder<'f>, op: Op<'f>, groups: &[Values<'f>]) -> Result<()> {
    for name in SEGMENTS {
        let Some(sizes) = op.attribute(name).and_then(Attribute::as_i32_array) else {
            continue;
        };
        let covered = sizes.iter().sum::<i64>() as usize;
        let mut rest = groups[groups.len().saturating_sub(covered)..].iter();
        let resized = |&size: &i64| {
            rest.by_ref()
                .take(size as usize)
                .map(Values::len)
                .sum::<usize>() as i32
        };
        let sizes = Vec::from_iter(sizes.iter().map(resized));
        builder.set_attribute(op, name, builder.i32_array_attribute(&sizes))?;
    }
    Ok(())
}

/// Gives each part of an argument or a result the attributes of the whole, which had these types.
fn repeat_entries<'f>(
    builder: &Builder<'f>,
    types: &mut Types<'_, 'f>,
    op: Op<'f>,
    old: [Vec<TypeRef<'f>>; 2],
) -> Result<()> {
    for (name, old) in ["arg_attrs", "res_attrs"].into_iter().zip(old) {
        let Some(entries) = op.attribute(name).and_then(Attribute::as_list) else {
            continue;
        };
        let mut repeated = Vec::new();
        for (entry, of) in entries.into_iter().zip(old) {
            repeated.extend(types.convert(of)?.iter().map(|_| entry));
        }
        builder.set_attribute(op, name, builder.list_attribute(&repeated))?;
    }
    Ok(())
}

/// Converts the arguments of the blocks of `op`, and its signature if it is a function.
pub fn retype_regions<'f>(
    builder: &Builder<'f>,
    types: &mut Types<'_, 'f>,
    op: Op<'f>,
) -> Result<()> {
    let builder = &builder.at(op);
    if let Some((inputs, results)) = op.signature() {
        let new = [
            types.convert_all(inputs.clone())?,
            types.convert_all(results.clone())?,
        ];
        builder.set_attribute(
            op,
            SIGNATURE,
            builder.function_type(&new[0], &new[1]).as_attribute(),
        )?;
        repeat_entries(builder, types, op, [inputs, results])?;
    }
    for block in Vec::from_iter(op.blocks()) {
        let converted = Converted::of(types, block.arguments())?;
        if converted.is_one_for_one() {
            for (argument, &of) in block.arguments().zip(&converted.types) {
                relabel(&builder.at_start(block), argument, of)?;
            }
        } else {
            builder.replace_arguments(block, &converted.types, |start, new| {
                Ok(converted.cast_to(start, block.arguments(), new)?.into_vec())
            })?;
        }
    }
    Ok(())
}

/// Converts the operands of the ops that end the blocks of `op` and only pass them on.
pub fn retype_ends<'f>(builder: &Builder<'f>, types: &mut Types<'_, 'f>, op: Op<'f>) -> Result<()> {
    let ends = op.blocks().filter_map(Block::last);
    for end in Vec::from_iter(ends.filter(|&end| end.is_terminator() && passes_values_on(end))) {
        retype(builder, types, end)?;
    }
    Ok(())
}
