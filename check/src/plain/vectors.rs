//! Safe code has no vectors, so they become tensors, and the ops on them become loops over their lanes.

use super::lanes::{self, fold, generate, read, shifted, sizes, write};
use super::reductions::Reduction;
use super::{defined, transfers};
use opsmith_builder::ir::{Block, TypeRef};
use opsmith_builder::model::ScalarOp;
use opsmith_builder::model::plan::IntegerPredicate::Slt;
use opsmith_builder::rewrite::{Conversion, Selector};
use opsmith_builder::{Builder, ErrorKind, Module, Op, Result, Value};
use opsmith_transforms::stock::ops::integer_list;

pub fn turn_into_tensors(module: &mut Module) -> Result<()> {
    let is_concerned =
        |op: Op| op.name() == "ub.poison" || defined(op).any(|value| value.type_ref().is_vector());
    if !module.has_any(is_concerned) {
        return Ok(());
    }
    module.edit(|builder| {
        let mut ops = Vec::from_iter(builder.block()?.walk());
        for &op in &ops {
            let is_scalable = |of: &TypeRef| of.is_vector() && of.to_string().contains('[');
            if let Some(of) = defined(op).map(Value::type_ref).find(is_scalable) {
                let problem = format!("uses the scalable `{of}`");
                return Err(op.error(ErrorKind::Unsupported, problem));
            }
        }
        Conversion::new()
            .types_with(as_tensor)
            .retyping(Selector::ALL)
            .apply_here(builder)?;
        ops.retain(|&op| {
            !builder.is_erased(op) && op.parent().is_none_or(|op| op.name() != "vector.mask")
        });
        ops.into_iter()
            .try_for_each(|op| restate(&builder.at(op), op))
    })
}

fn as_tensor<'f>(builder: &Builder<'f>, of: TypeRef<'f>) -> Result<Option<Vec<TypeRef<'f>>>> {
    if !of.is_vector() {
        return Ok(None);
    }
    Ok(Some(vec![builder.tensor_type(
        of.shape(),
        of.element_type(),
        None,
    )?]))
}

fn restate<'f>(builder: &Builder<'f>, op: Op<'f>) -> Result<()> {
    if op.scalar() == Some(ScalarOp::Constant) {
        return retype_constant(builder, op);
    }
    let new = match op.name() {
        // Any value will do, and the vectoriser pads with it.
        "ub.poison" => vec![lanes::zeros(builder, op.result()?.type_ref())?],
        "vector.mask" => masked(builder, op)?,
        "vector.to_elements" => {
            let vector = op.operands()[0];
            let mut elements = Vec::new();
            for count in 0..op.results().len() as i128 {
                let at = unflattened(builder, builder.index(count)?, vector)?;
                elements.push(read(builder, vector, &at)?);
            }
            elements
        }
        name if name.starts_with("vector.") => vec![computed(builder, op, None)?],
        _ => return Ok(()),
    };
    // A write to a memref has no result.
    builder.replace(op, &new[..op.results().len()])
}

fn retype_constant<'f>(builder: &Builder<'f>, op: Op<'f>) -> Result<()> {
    let of = op.result()?.type_ref();
    if let Some(old) = op.attribute("value")
        && old.tensor_type().is_none()
        && of.is_tensor()
    {
        // The elements may be of a type that only MLIR's printer and parser know.
        let text = old.to_string();
        let contents = text.rsplit_once(" : ").unwrap_or_default().0;
        let new = builder.parse_attribute(&format!("{contents} : {of}"))?;
        builder.set_attribute(op, "value", new)?;
    }
    Ok(())
}

fn masked<'f>(builder: &Builder<'f>, op: Op<'f>) -> Result<Vec<Value<'f>>> {
    let operands = op.operands();
    let inner = Vec::from_iter(op.blocks().flat_map(Block::ops));
    let mut results = match inner[..] {
        [inner, _] => vec![computed(builder, inner, Some(operands[0]))?],
        _ => inner[0].operands().to_vec(),
    };
    if let [mask, others] = operands[..] {
        results[0] = builder.apply(ScalarOp::Select, &[mask, results[0], others])?;
    }
    Ok(results)
}

fn computed<'f>(builder: &Builder<'f>, op: Op<'f>, mask: Option<Value<'f>>) -> Result<Value<'f>> {
    if let Some(new) = transfers::restate(builder, op, mask)? {
        return Ok(new);
    }
    let problem = "is not an op whose values can be checked";
    let unknown = || op.error(ErrorKind::Unsupported, problem);
    let operands = op.operands();
    let of = op.results().next().ok_or_else(unknown)?.type_ref();
    let numbers = |name| integer_list(op, name);
    let indices = |name| -> Result<Vec<_>> {
        let index = |number: i64| builder.index(number.into());
        numbers(name).into_iter().map(index).collect()
    };
    match (op.name().trim_start_matches("vector."), &operands[..]) {
        ("fma", all) => builder.apply(ScalarOp::Fma, all),
        ("from_elements", all) => builder.op("tensor.from_elements").operands(all).value(of),
        ("step", []) => generate(builder, of, |_, lane| Ok(lane[0])),
        ("create_mask", ends) => box_mask(builder, of, ends),
        ("constant_mask", []) => box_mask(builder, of, &indices("mask_dim_sizes")?),
        ("broadcast", &[source]) => generate(builder, of, |builder, lane| {
            let mut at = lane[lane.len() - source.shape().len()..].to_vec();
            for (index, size) in at.iter_mut().zip(sizes(source)) {
                if size == 1 {
                    *index = builder.index(0)?;
                }
            }
            read(builder, source, &at)
        }),
        ("transpose", &[source]) => generate(builder, of, |builder, lane| {
            let mut at = lane.to_vec();
            for (axis, &index) in numbers("permutation").into_iter().zip(lane) {
                at[axis as usize] = index;
            }
            read(builder, source, &at)
        }),
        ("shape_cast", &[source]) => generate(builder, of, |builder, lane| {
            let mut count = builder.index(0)?;
            for (&index, size) in lane.iter().zip(sizes(op.result()?)) {
                let before = builder.apply_with(ScalarOp::MulI, count, size as i128)?;
                count = builder.apply(ScalarOp::AddI, &[before, index])?;
            }
            read(builder, source, &unflattened(builder, count, source)?)
        }),
        ("extract", &[source, ref dynamic @ ..]) => {
            let start = position(builder, &numbers("static_position"), dynamic)?;
            generate(builder, of, |builder, lane| {
                read(builder, source, &[&start, lane].concat())
            })
        }
        ("insert", &[part, whole, ref dynamic @ ..]) => {
            let mut start = position(builder, &numbers("static_position"), dynamic)?;
            start.resize(whole.shape().len(), builder.index(0)?);
            insert(builder, part, whole, &start)
        }
        ("extract_strided_slice", &[source]) => {
            let mut start = indices("offsets")?;
            start.resize(source.shape().len(), builder.index(0)?);
            generate(builder, of, |builder, lane| {
                read(builder, source, &shifted(builder, &start, lane)?)
            })
        }
        ("insert_strided_slice", &[part, whole]) => {
            insert(builder, part, whole, &indices("offsets")?)
        }
        ("shuffle", &[left, right]) if !left.shape().is_empty() => {
            shuffle(builder, of, [left, right], &numbers("mask"))
        }
        _ => match Reduction::of(op) {
            Some(reduction) => reduction.build(builder, op, mask),
            None => Err(unknown()),
        },
    }
}

/// A mask that is set below `ends`.
fn box_mask<'f>(builder: &Builder<'f>, of: TypeRef<'f>, ends: &[Value<'f>]) -> Result<Value<'f>> {
    generate(builder, of, |builder, lane| {
        let lane = lane.iter().copied().chain([builder.index(0)?]);
        let mut tests = Vec::new();
        for (index, &end) in lane.zip(ends) {
            tests.push(builder.compare_integers(Slt, index, end)?);
        }
        lanes::all(builder, &tests)
    })
}

/// The position of the element of `vector` that has `count` before it.
fn unflattened<'f>(
    builder: &Builder<'f>,
    mut count: Value<'f>,
    vector: Value<'f>,
) -> Result<Vec<Value<'f>>> {
    let mut at = Vec::new();
    for size in sizes(vector).into_iter().rev() {
        at.insert(0, builder.apply_with(ScalarOp::RemUI, count, size as i128)?);
        count = builder.apply_with(ScalarOp::DivUI, count, size as i128)?;
    }
    Ok(at)
}

/// MLIR marks with the least number where it takes the next of `dynamic`.
fn position<'f>(
    builder: &Builder<'f>,
    fixed: &[i64],
    dynamic: &[Value<'f>],
) -> Result<Vec<Value<'f>>> {
    let mut dynamic = dynamic.iter();
    let mut at = Vec::new();
    for &number in fixed {
        if number == i64::MIN
            && let Some(&index) = dynamic.next()
        {
            at.push(index);
        } else {
            at.push(builder.index(number.into())?);
        }
    }
    Ok(at)
}

fn insert<'f>(
    builder: &Builder<'f>,
    part: Value<'f>,
    whole: Value<'f>,
    start: &[Value<'f>],
) -> Result<Value<'f>> {
    fold(builder, &sizes(part), whole, &|builder, lane, whole| {
        let element = read(builder, part, lane)?;
        write(builder, element, whole, &shifted(builder, start, lane)?)
    })
}

fn shuffle<'f>(
    builder: &Builder<'f>,
    of: TypeRef<'f>,
    [left, right]: [Value<'f>; 2],
    rows: &[i64],
) -> Result<Value<'f>> {
    let shape = sizes(left);
    let mut result = builder.op("tensor.empty").value(of)?;
    for (to, &from) in (0..).zip(rows) {
        // A negative row may hold anything.
        let (source, from) = match i128::from(from.max(0)) {
            from if from < shape[0] as i128 => (left, from),
            from => (right, from - shape[0] as i128),
        };
        let (from, to) = (builder.index(from)?, builder.index(to)?);
        result = fold(builder, &shape[1..], result, &|builder, lane, result| {
            let element = read(builder, source, &[&[from], lane].concat())?;
            write(builder, element, result, &[&[to], lane].concat())
        })?;
    }
    Ok(result)
}
