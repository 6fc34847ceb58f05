//! Converts Toy to affine loops on memrefs: first all that computes, and then what prints.

use crate::dialect::{count, toy};
use opsmith::dialects::{affine, arith, func, memref};
use opsmith::ir::AffineMap;
use opsmith::model::quantity::{Operator, Quantity};
use opsmith::prelude::*;

type Body<'f> = Box<dyn FnOnce(&Builder<'f>, &[Value<'f>]) -> Result<()> + 'f>;

fn sizes(shaped: Value) -> Vec<usize> {
    shaped.shape().into_iter().flatten().collect()
}

fn map<'f>(f: &Builder<'f>, dimensions: usize, results: Vec<Quantity>) -> Result<Attribute<'f>> {
    f.affine_map_attribute(&AffineMap {
        dimensions,
        results,
    })
}

/// Runs `body` at each position of `shape` that starts with `outer`.
fn each_position<'f>(
    f: &Builder<'f>,
    shape: Vec<usize>,
    mut outer: Vec<Value<'f>>,
    body: Body<'f>,
) -> Result<()> {
    let Some(&size) = shape.get(outer.len()) else {
        return body(f, &outer);
    };
    let [first, end] = [0, size].map(|bound| map(f, 0, vec![(bound as i128).into()]));
    let none: [Value; 0] = [];
    let each = affine::r#for(none, none, none, first?, end?, 1).body(
        &[f.index_type()],
        move |f, index| {
            outer.push(index[0]);
            each_position(f, shape, outer, body)?;
            f.emit(affine::r#yield(none))
        },
    );
    f.emit(each).map(drop)
}

/// The subscripts that are the loop indices themselves.
fn same(rank: usize) -> Vec<Quantity> {
    (0..rank).map(Quantity::index).collect()
}

/// How many elements come before the present position of `shape`.
fn flattened(shape: &[usize]) -> Quantity {
    let step = |before: Quantity, (axis, &size): (usize, &usize)| {
        before * (size as i128).into() + Quantity::index(axis)
    };
    shape.iter().enumerate().fold(Quantity::default(), step)
}

/// The subscripts of the element of `shape` that has `before` others before it.
fn unflattened(mut before: Quantity, shape: &[usize]) -> Vec<Quantity> {
    let mut subscripts = Vec::new();
    for &size in shape.iter().rev() {
        subscripts.insert(
            0,
            before.clone().apply(Operator::Mod, (size as i128).into()),
        );
        before = before.apply(Operator::FloorDiv, (size as i128).into());
    }
    subscripts
}

fn load<'f>(
    f: &Builder<'f>,
    from: Value<'f>,
    at: &[Value<'f>],
    subscripts: Vec<Quantity>,
) -> Result<Value<'f>> {
    let load = affine::load(from, at, map(f, at.len(), subscripts)?);
    f.emit(load.result(scalar::<f64>()))
}

fn store<'f>(
    f: &Builder<'f>,
    value: Value<'f>,
    to: Value<'f>,
    at: &[Value<'f>],
    subscripts: Vec<Quantity>,
) -> Result<()> {
    f.emit(affine::store(value, to, at, map(f, at.len(), subscripts)?))
}

fn allocate<'f>(f: &Builder<'f>, op: Op<'f>) -> Result<Value<'f>> {
    let none: [Value; 0] = [];
    f.emit(memref::alloc(none, none).result(memref::<f64>(sizes(op.result()?))))
}

/// A memref for the result of `op`, which has what `element` computes at each position.
fn fill<'f>(
    f: &Builder<'f>,
    op: Op<'f>,
    element: impl FnOnce(&Builder<'f>, &[Value<'f>]) -> Result<Value<'f>> + 'f,
) -> Result<Value<'f>> {
    let result = allocate(f, op)?;
    let body = move |f: &Builder<'f>, at: &[Value<'f>]| {
        store(f, element(f, at)?, result, at, same(at.len()))
    };
    each_position(f, sizes(result), Vec::new(), Box::new(body))?;
    Ok(result)
}

#[rewrite]
fn computations(op: Op, f: &Builder) -> Value {
    match op {
        toy::func {
            sym_name,
            function_type,
            body,
            ..
        } => func::func(sym_name, function_type).take_body(body),
        toy::add(a, b) => fill(f, op, move |f, at| {
            f.emit(arith::addf(
                load(f, a, at, same(at.len()))?,
                load(f, b, at, same(at.len()))?,
            ))
        }),
        toy::mul(a, b) => fill(f, op, move |f, at| {
            f.emit(arith::mulf(
                load(f, a, at, same(at.len()))?,
                load(f, b, at, same(at.len()))?,
            ))
        }),
        toy::transpose(x) => fill(f, op, move |f, at| {
            load(f, x, at, same(at.len()).into_iter().rev().collect())
        }),
        toy::reshape(x) => {
            let subscripts = unflattened(flattened(&sizes(op.result()?)), &sizes(x));
            fill(f, op, move |f, at| load(f, x, at, subscripts))
        }
        toy::constant { value } if let Some(dense) = value.as_dense() => {
            let result = allocate(f, op)?;
            for (before, &number) in (0..count(result) as i128).zip(dense.numbers().iter().cycle())
            {
                store(
                    f,
                    f.emit(arith::constant(number))?,
                    result,
                    &[],
                    unflattened(before.into(), dense.shape()),
                )?;
            }
            result
        }
    }
}

/// A partial conversion. `toy.print` stays, and takes a memref.
#[pass]
pub fn toy_to_affine(module: &mut Module) -> Result<()> {
    Conversion::new()
        .types_with(|f, of| {
            of.is_tensor()
                .then(|| Ok(vec![f.memref_type(of.shape(), of.element_type(), None)?]))
                .transpose()
        })
        .illegal(toy::dialect())
        .retyping("toy.print")
        .rules(computations())
        .apply(module)
}

#[rewrite]
fn printing(op: Op, f: &Builder) -> Value {
    match op {
        toy::print { input, offset }
            if let Some(output) = op.block().and_then(|body| body.arguments().next()) =>
        {
            let place = flattened(&sizes(input)) + (offset as i128).into();
            let body = Box::new(move |f: &_, at: &[_]| {
                store(
                    f,
                    load(f, input, at, same(at.len()))?,
                    output,
                    at,
                    vec![place],
                )
            });
            each_position(f, sizes(input), Vec::new(), body)
        }
    }
}

/// A full conversion. `main` gets an argument, to which it writes all that it prints. Returns the shapes of those tensors.
pub fn print_to_memory(module: &mut Module) -> Result<Vec<Vec<usize>>> {
    let shapes = module.edit(|f| -> Result<_> {
        let (mut shapes, mut offset) = (Vec::new(), 0);
        for main in f.block()?.ops() {
            let Some(body) = main.body(0) else { continue };
            for (op, print) in body
                .ops()
                .filter_map(|op| Some((op, op.fields::<toy::print>()?)))
            {
                f.set_attribute(op, "offset", opsmith::dialect::Property::write(offset, f)?)?;
                offset += count(print.input);
                shapes.push(sizes(print.input));
            }
            let output = f.add_argument(body, f.type_ref(&memref::<f64>([offset]))?)?;
            f.set_attribute(
                main,
                "function_type",
                f.type_attribute(f.function_type(&[output.type_ref()], &[])),
            )?;
        }
        Ok(shapes)
    })?;
    let stock = ["affine", "arith", "func", "memref"];
    stock
        .into_iter()
        .fold(Conversion::new().full(), Conversion::legal)
        .rules(printing())
        .apply(module)?;
    Ok(shapes)
}
