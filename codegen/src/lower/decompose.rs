//! Rewrites the ops that no stock pass lowers rightly, as ops that the safe entry can check.

use super::frame::RawMemory;
use crate::structured::{Access, Generic, all_ops, assign};
use opsmith_builder::half::f16;
use opsmith_builder::model::plan::FloatPredicate::{Oeq, Oge, Olt};
use opsmith_builder::model::plan::IntegerPredicate::{Eq, Ult};
use opsmith_builder::model::quantity::Variable;
use opsmith_builder::model::{Constant, Container, Element, Type};
use opsmith_builder::{Builder, Op, Result, Size, Value};

pub fn decompose(module: &Builder) -> Result<()> {
    for op in all_ops(module)? {
        let rewrite = match op.name() {
            "linalg.softmax" => softmax,
            "linalg.pack" => pack,
            "linalg.unpack" => unpack,
            "tensor.reshape" => reshape,
            "scf.index_switch" => switch,
            "math.sincos" => sine_and_cosine,
            "math.clampf" => clamp,
            "math.ipowi" | "math.fpowi" => index_power,
            "math.isinf" | "math.isnormal" => classify,
            _ => continue,
        };
        let is_plain =
            |value: Value| value.type_ref().to_type().is_some() && !value.type_ref().is_annotated();
        let builder = module.at(op);
        if op.operands().into_iter().chain(op.results()).all(is_plain)
            && let Some(results) = rewrite(&builder, op)?
        {
            builder.replace(op, &results)?;
        }
    }
    Ok(())
}

/// The values that replace an op, or `None` if it stays.
type Rewritten<'f> = Result<Option<Vec<Value<'f>>>>;

fn softmax<'f>(builder: &Builder<'f>, op: Op<'f>) -> Rewritten<'f> {
    let [input, output] = [0, 1].map(|position| Access::whole(op.operands()[position]));
    let (Some(axis), Some(of)) = (
        op.attribute("dimension").and_then(|axis| axis.as_integer()),
        input
            .value
            .type_ref()
            .to_type()
            .filter(|of| of.element.is_float()),
    ) else {
        return Ok(None);
    };
    let scalar = builder.element_type(of.element);
    if output.value.type_ref().element_type() != scalar
        || op.results().len() != usize::from(of.container == Container::Tensor)
    {
        return Ok(None);
    }
    let (mut sizes, mut subscripts) = (builder.dimensions(input.value)?, input.subscripts.clone());
    sizes.remove(axis as usize);
    subscripts.remove(axis as usize);
    let row = |identity| -> Result<Access> {
        let (identity, empty) = (
            builder.constant(Constant::Float(identity), scalar)?,
            builder.allocate(of.container, of.element, &sizes)?,
        );
        Ok(Access {
            value: assign(builder, identity, empty)?,
            subscripts: subscripts.clone(),
        })
    };
    type Body<'a, 'f> = &'a dyn Fn(&Builder<'f>, &[Value<'f>]) -> Result<Value<'f>>;
    let stage = |inputs: &[Access<'f>], output: Access<'f>, body: Body<'_, 'f>| -> Result<Access> {
        let reduces: Vec<_> = (0..of.shape.len())
            .map(|index| !output.has_loop(index))
            .collect();
        let Generic { op, .. } = Generic::build(
            builder,
            &reduces,
            inputs,
            std::slice::from_ref(&output),
            |inside, arguments| Ok(vec![body(inside, arguments)?]),
        )?;
        Ok(Access {
            value: op.results().next().unwrap_or(output.value),
            ..output
        })
    };
    let top = stage(
        std::slice::from_ref(&input),
        row(f64::NEG_INFINITY)?,
        &|inside, pair| inside.apply("arith.maximumf", pair),
    )?;
    let weights = stage(&[input, top], output, &|inside, values| {
        inside.apply("math.exp", &[inside.apply("arith.subf", &values[..2])?])
    })?;
    let total = stage(
        std::slice::from_ref(&weights),
        row(0.0)?,
        &|inside, pair| inside.apply("arith.addf", pair),
    )?;
    let result = stage(&[total], weights, &|inside, pair| {
        inside.apply("arith.divf", &[pair[1], pair[0]])
    })?;
    Ok(Some(op.results().map(|_| result.value).collect()))
}

/// How the dimensions of a packed value stand for those of a plain one.
struct Packing<'f> {
    /// The plain dimension of each outer one.
    outer: Vec<usize>,
    /// The plain dimension of each inner one, and the size of its tiles.
    inner: Vec<(usize, Value<'f>)>,
}

impl<'f> Packing<'f> {
    fn read(builder: &Builder<'f>, op: Op<'f>, packed: Value<'f>) -> Result<Self> {
        let axes = |name| -> Vec<usize> {
            let axes = op.attribute(name).and_then(|axes| axes.as_integers());
            axes.into_iter()
                .flatten()
                .map(|axis| axis as usize)
                .collect()
        };
        let (tiled, sizes, mut outer) = (
            axes("inner_dims_pos"),
            builder.dimensions(packed)?,
            axes("outer_dims_perm"),
        );
        let rank = sizes.len() - tiled.len();
        if outer.is_empty() {
            outer.extend(0..rank);
        }
        let inner = tiled
            .into_iter()
            .zip(&sizes[rank..])
            .map(|(axis, &size)| Ok((axis, builder.size(size)?)));
        Ok(Self {
            outer,
            inner: inner.collect::<Result<_>>()?,
        })
    }
}

/// Sets each element of `target` to what `element` makes of its position.
fn tabulate<'f>(
    builder: &Builder<'f>,
    target: Value<'f>,
    element: impl FnOnce(&Builder<'f>, Vec<Value<'f>>) -> Result<Value<'f>>,
) -> Rewritten<'f> {
    let rank = target.type_ref().shape().len();
    let Generic { op, .. } = Generic::build(
        builder,
        &vec![false; rank],
        &[],
        &[Access::whole(target)],
        |inside, _| {
            let position = (0..rank).map(|index| inside.loop_index(Variable::Index(index)));
            Ok(vec![element(inside, position.collect::<Result<_>>()?)?])
        },
    )?;
    Ok(Some(op.results().collect()))
}

fn pack<'f>(builder: &Builder<'f>, op: Op<'f>) -> Rewritten<'f> {
    let operands = op.operands();
    let (source, packing) = (operands[0], Packing::read(builder, op, operands[1])?);
    let segments = op
        .attribute("operandSegmentSizes")
        .and_then(|sizes| sizes.as_integers());
    let padding = segments
        .is_some_and(|sizes| sizes.get(2) == Some(&1))
        .then(|| operands[2]);
    let sizes = builder.dimensions(source)?;
    tabulate(builder, operands[1], |inside, packed| {
        let mut position = packed[..packing.outer.len()].to_vec();
        for (&axis, &index) in packing.outer.iter().zip(&packed) {
            position[axis] = index;
        }
        let mut fits = inside.constant(Constant::Integer(1), inside.element_type(Element::Bool))?;
        for (&(axis, tile), &index) in packing.inner.iter().zip(&packed[packing.outer.len()..]) {
            position[axis] = inside.apply(
                "arith.addi",
                &[inside.apply("arith.muli", &[position[axis], tile])?, index],
            )?;
            fits = inside.apply(
                "arith.andi",
                &[
                    fits,
                    inside.compare_integers(Ult, position[axis], inside.size(sizes[axis])?)?,
                ],
            )?;
        }
        let Some(padding) = padding else {
            return inside.load(source, &position);
        };
        let branch = |inside: &Builder<'f>, fits| {
            Ok(vec![if fits {
                inside.load(source, &position)?
            } else {
                padding
            }])
        };
        Ok(inside.if_else(fits, &[padding.type_ref()], branch)?[0])
    })
}

fn unpack<'f>(builder: &Builder<'f>, op: Op<'f>) -> Rewritten<'f> {
    let operands = op.operands();
    let packing = Packing::read(builder, op, operands[0])?;
    tabulate(builder, operands[1], |inside, mut plain| {
        let mut within = Vec::new();
        for &(axis, tile) in &packing.inner {
            within.push(inside.apply("arith.remui", &[plain[axis], tile])?);
            plain[axis] = inside.apply("arith.divui", &[plain[axis], tile])?;
        }
        let position: Vec<_> = packing
            .outer
            .iter()
            .map(|&axis| plain[axis])
            .chain(within)
            .collect();
        inside.load(operands[0], &position)
    })
}

/// Flattens the source and expands that. The casts let either side have static sizes.
fn reshape<'f>(builder: &Builder<'f>, op: Op<'f>) -> Rewritten<'f> {
    let (source, shape, of) = (op.operands()[0], op.operands()[1], op.result()?.type_ref());
    let (from, to, Some(element)) = (
        source.type_ref().shape().len(),
        of.shape().len(),
        of.element(),
    ) else {
        return Ok(None);
    };
    if from == 0 || to == 0 {
        return Ok(None);
    }
    let dynamic = |rank| {
        builder.type_ref(&Type {
            container: Container::Tensor,
            element,
            shape: vec![None; rank],
        })
    };
    let group = |rank| builder.parse_attribute(&format!("[{:?}]", Vec::from_iter(0..rank)));
    let cast = |value, of| builder.op("tensor.cast").operands(&[value]).value(of);
    let flat = builder
        .op("tensor.collapse_shape")
        .operands(&[cast(source, dynamic(from)?)?])
        .attribute("reassociation", group(from)?)
        .value(dynamic(1)?)?;
    let size = |axis| {
        builder.index_cast(
            builder.load(shape, &[builder.size(Size::Static(axis))?])?,
            Element::Index,
        )
    };
    if to == 1 {
        // An expansion to the same rank folds away before it can be checked.
        let fits =
            builder.compare_integers(Eq, size(0)?, builder.size(builder.dimension(flat, 0)?)?)?;
        builder.assert(
            fits,
            "`tensor.reshape`: the new sizes do not multiply to the number of elements",
        )?;
    }
    let expanded = builder
        .op("tensor.expand_shape")
        .operands(&[flat])
        .operands(&(0..to).map(size).collect::<Result<Vec<_>>>()?)
        .attribute("reassociation", group(to)?)
        .attribute(
            "static_output_shape",
            builder.i64_array_attribute(&vec![i64::MIN; to]),
        )
        .value(dynamic(to)?)?;
    Ok(Some(vec![cast(expanded, of)?]))
}

/// Stock lowering compares only the low 32 bits, so the cases are numbered from zero first.
fn switch<'f>(builder: &Builder<'f>, op: Op<'f>) -> Rewritten<'f> {
    let cases = op
        .attribute("cases")
        .and_then(|cases| cases.as_integers())
        .unwrap_or_default();
    let numbers: Vec<_> = (0..cases.len() as i64).collect();
    let mut chosen = builder.index(-1)?;
    for (case, &number) in cases.into_iter().zip(&numbers) {
        let matches =
            builder.compare_integers(Eq, op.operands()[0], builder.index(case.into())?)?;
        chosen = builder.apply(
            "arith.select",
            &[matches, builder.index(number.into())?, chosen],
        )?;
    }
    builder.set_operand(op, 0, chosen)?;
    builder
        .set_attribute(op, "cases", builder.i64_array_attribute(&numbers))
        .map(|()| None)
}

fn sine_and_cosine<'f>(builder: &Builder<'f>, op: Op<'f>) -> Rewritten<'f> {
    let angle = op.operands();
    Ok(Some(vec![
        builder.apply("math.sin", &angle)?,
        builder.apply("math.cos", &angle)?,
    ]))
}

fn clamp<'f>(builder: &Builder<'f>, op: Op<'f>) -> Rewritten<'f> {
    let operands = op.operands();
    let raised = builder.apply("arith.maximumf", &operands[..2])?;
    Ok(Some(vec![
        builder.apply("arith.minimumf", &[raised, operands[2]])?,
    ]))
}

/// Stock lowering needs an exponent with a width.
fn index_power<'f>(builder: &Builder<'f>, op: Op<'f>) -> Rewritten<'f> {
    let is_index = |value: Value<'f>| value.type_ref() == builder.element_type(Element::Index);
    let (base, exponent) = (op.operands()[0], op.operands()[1]);
    if !is_index(exponent) {
        return Ok(None);
    }
    let exponent = builder.index_cast(exponent, Element::I64)?;
    if !is_index(base) {
        return builder.set_operand(op, 1, exponent).map(|()| None);
    }
    let power = builder.apply(
        "math.ipowi",
        &[builder.index_cast(base, Element::I64)?, exponent],
    )?;
    Ok(Some(vec![builder.index_cast(power, Element::Index)?]))
}

fn classify<'f>(builder: &Builder<'f>, op: Op<'f>) -> Rewritten<'f> {
    let size = builder.apply("math.absf", &op.operands())?;
    let compare = |predicate, bound| {
        builder.compare_floats(
            predicate,
            size,
            builder.constant(Constant::Float(bound), size.type_ref())?,
        )
    };
    if op.name() == "math.isinf" {
        return Ok(Some(vec![compare(Oeq, f64::INFINITY)?]));
    }
    let least = match size.type_ref().element() {
        Some(Element::F16) => f16::MIN_POSITIVE.into(),
        Some(Element::F64) => f64::MIN_POSITIVE,
        _ => f32::MIN_POSITIVE.into(),
    };
    Ok(Some(vec![builder.apply(
        "arith.andi",
        &[compare(Oge, least)?, compare(Olt, f64::INFINITY)?],
    )?]))
}
