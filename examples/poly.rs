//! A compiler for polynomials with `i32` coefficients: a dialect that stock passes can fold, hoist and sink,
//! and its conversion to tensors.
#![forbid(unsafe_code)]

use opsmith::dialects::{arith, complex, scf, tensor};
use opsmith::prelude::*;
use opsmith::rewrite::Dense;
use std::process::ExitCode;

#[dialect(canonicalize = simplify)]
pub(crate) mod poly {
    /// A polynomial modulo `x^terms - 1`, with the lowest power first.
    #[mlir_type(format = "`<` $terms `>`", verify = has_terms)]
    struct Poly {
        terms: u32,
    }

    #[op(constant, verify = has_integers, format = "$coefficients attr-dict `:` type($result)")]
    fn constant(coefficients: Attribute) -> Value<Poly>;

    #[op(pure, fold = fold_tensor, format = "$input attr-dict `:` type($input) `->` type($result)")]
    fn from_tensor(input: Value<Tensor, i32>) -> Value<Poly>;

    #[op(pure, format = "$input attr-dict `:` type($input) `->` type($result)")]
    fn to_tensor(input: Value<Poly>) -> Value<Tensor, i32>;

    #[op(pure, same_type, commutative, fold = fold_arithmetic, format = "$a `,` $b attr-dict `:` type($result)")]
    fn add(a: Value, b: Value) -> Value;

    #[op(pure, same_type, fold = fold_arithmetic, format = "$a `,` $b attr-dict `:` type($result)")]
    fn sub(a: Value, b: Value) -> Value;

    #[op(pure, same_type, commutative, fold = fold_arithmetic, format = "$a `,` $b attr-dict `:` type($result)")]
    fn mul(a: Value, b: Value) -> Value;

    /// The value of `input` at `point`.
    #[op(pure, verify = has_point, format = "$input `,` $point attr-dict `:` functional-type(operands, results)")]
    fn eval(input: Value<Poly>, point: Value) -> Value;
}

fn has_terms(of: &poly::Poly) -> Result<(), String> {
    (of.terms > 0)
        .then_some(())
        .ok_or("a polynomial needs at least one term".into())
}

fn has_integers(op: Op) -> Result<(), String> {
    let found = op.attribute("coefficients").and_then(coefficients);
    found.map(drop).ok_or("needs a list of integers".into())
}

fn has_point(op: Op) -> Result<(), String> {
    let of = op.operands()[1].type_ref();
    if of.to_string() != "i32" && of.complex_part().is_none() {
        return Err("needs its point to be a 32-bit integer or a complex number".into());
    }
    let is_alike = op.results().all(|result| result.type_ref() == of);
    is_alike
        .then_some(())
        .ok_or("must give the type of its point".into())
}

fn terms(value: Value) -> Option<usize> {
    Some(poly::Poly::of(value.type_ref())?.terms as usize)
}

fn coefficients(list: Attribute) -> Option<Vec<i32>> {
    let dense = list.as_dense()?;
    let &[length] = dense.shape() else {
        return None;
    };
    let integer = |number: &Constant| match *number {
        Constant::Integer(whole) => Some(whole as i32),
        Constant::Float(_) => None,
    };
    dense
        .numbers()
        .iter()
        .cycle()
        .take(length)
        .map(integer)
        .collect()
}

/// The sum of each `coefficient * x^power`, modulo `x^terms - 1`. It ends at the highest power that occurs.
fn collect<'f>(
    f: &Builder<'f>,
    terms: usize,
    all: impl Iterator<Item = (usize, i32)>,
) -> Result<Attribute<'f>> {
    let mut sums = Vec::<i32>::new();
    for (power, coefficient) in all {
        sums.resize(sums.len().max(power % terms + 1), 0);
        sums[power % terms] = sums[power % terms].wrapping_add(coefficient);
    }
    let numbers = Vec::from_iter(sums.iter().map(|&sum| Constant::Integer(sum.into())));
    f.dense_attribute(
        &Dense::from(numbers),
        f.type_ref(&tensor::<i32>([sums.len()]))?,
    )
}

fn fold_tensor<'f>(
    _: &Builder<'f>,
    _: Op<'f>,
    constants: &[Option<Attribute<'f>>],
) -> Option<Folded<'f>> {
    constants[0].map(Folded::Attribute)
}

fn fold_arithmetic<'f>(
    f: &Builder<'f>,
    op: Op<'f>,
    constants: &[Option<Attribute<'f>>],
) -> Option<Folded<'f>> {
    let powers = |side: usize| {
        Some(Vec::from_iter(
            coefficients(constants[side]?)?.into_iter().enumerate(),
        ))
    };
    let (a, b, terms) = (powers(0)?, powers(1)?, terms(op.result().ok()?)?);
    let sum = if op.is::<poly::mul>() {
        let times =
            |&(i, x): &(usize, i32)| b.iter().map(move |&(j, y)| (i + j, x.wrapping_mul(y)));
        collect(f, terms, a.iter().flat_map(times))
    } else {
        let sign = if op.is::<poly::sub>() { -1 } else { 1 };
        collect(
            f,
            terms,
            a.into_iter()
                .chain(b.into_iter().map(|(j, y)| (j, y.wrapping_mul(sign)))),
        )
    };
    sum.ok().map(Folded::Attribute)
}

/// Saves a product, and moves conjugates out of the way.
#[rewrite]
fn simplify(op: Op) -> Value {
    match op {
        poly::sub(left @ poly::mul(x, x), right @ poly::mul(y, y))
            if left.has_one_use() && right.has_one_use() =>
        {
            poly::mul(poly::add(x, y), poly::sub(x, y))
        }
        poly::eval(input, complex::conj(z)) => {
            complex::conj(poly::eval(input, z).result(z.type_ref()))
        }
    }
}

/// A `tensor<Nxi32>` is a polynomial of `N` terms.
fn length(coefficients: Value) -> Option<usize> {
    let &[length] = &coefficients.shape()[..] else {
        return None;
    };
    length
}

/// `list`, with zeros up to the length `terms`.
fn padded<'f>(f: &Builder<'f>, list: Value<'f>, terms: Option<usize>) -> Result<Value<'f>> {
    let Some((length, terms)) = length(list)
        .zip(terms)
        .filter(|(length, terms)| length <= terms)
    else {
        return decline();
    };
    if length == terms {
        return Ok(list);
    }
    let zero = f.emit(arith::constant(0))?;
    let none: [Value; 0] = [];
    let pad = tensor::pad(list, none, none, [0], [(terms - length) as i64]);
    let pad = pad.body(&[f.index_type()], move |f, _| f.emit(tensor::r#yield(zero)));
    f.emit(pad.result(tensor::<i32>([terms])))
}

/// A loop that takes `start` through `step`, which gets the counter and the value so far.
fn repeat<'f>(
    f: &Builder<'f>,
    [first, end, stride]: [Value<'f>; 3],
    start: Value<'f>,
    step: impl FnOnce(&Builder<'f>, Value<'f>, Value<'f>) -> Result<Value<'f>> + 'f,
) -> Result<Value<'f>> {
    let types = [first.type_ref(), start.type_ref()];
    let each = scf::r#for(first, end, stride, [start]).body(&types, |f, arguments| {
        f.emit(scf::r#yield([step(f, arguments[0], arguments[1])?]))
    });
    Ok(f.emit(each)?[0])
}

fn product<'f>(f: &Builder<'f>, a: Value<'f>, b: Value<'f>, terms: usize) -> Result<Value<'f>> {
    let zeros = f.emit(arith::constant(0).result(a.type_ref()))?;
    let bounds @ [_, end, _] = [f.index(0)?, f.index(terms as i128)?, f.index(1)?];
    repeat(f, bounds, zeros, move |f, i, sums| {
        repeat(f, bounds, sums, move |f, j, sums| {
            let power = f.emit(arith::remui(arith::addi(i, j), end))?;
            let term = arith::muli(tensor::extract(a, [i]), tensor::extract(b, [j]));
            let sum = arith::addi(term, tensor::extract(sums, [power]));
            f.emit(tensor::insert(f.emit(sum)?, sums, [power]))
        })
    })
}

/// Horner's method.
fn evaluate<'f>(
    f: &Builder<'f>,
    list: Value<'f>,
    point: Value<'f>,
    terms: usize,
) -> Result<Value<'f>> {
    let [one, count, end] = [
        f.index(1)?,
        f.index(terms as i128)?,
        f.index(terms as i128 + 1)?,
    ];
    let zero = f.constant(Constant::Integer(0), point.type_ref())?;
    repeat(f, [one, end, one], zero, move |f, step, total| {
        let coefficient = tensor::extract(list, [f.emit(arith::subi(count, step))?]);
        let Some(real) = point.type_ref().complex_part() else {
            return f.emit(arith::addi(arith::muli(point, total), coefficient));
        };
        let parts = complex::create(
            arith::sitofp(coefficient).result(real),
            arith::constant(0.0).result(real),
        );
        f.emit(complex::add(
            complex::mul(point, total),
            parts.result(point.type_ref()),
        ))
    })
}

#[rewrite]
fn lower(op: Op, f: &Builder) -> Value {
    match op {
        poly::add(a, b) => arith::addi(a, b),
        poly::sub(a, b) => arith::subi(a, b),
        poly::mul(a, b) if let Some(terms) = length(a) => product(f, a, b, terms),
        poly::eval(list, point) if let Some(terms) = length(list) => {
            evaluate(f, list, point, terms)
        }
        poly::to_tensor(list) => list,
        poly::from_tensor(list) => padded(f, list, terms(op.result()?)),
        poly::constant { coefficients: list }
            if let Some((all, terms)) = coefficients(list).zip(terms(op.result()?)) =>
        {
            let list = collect(f, terms, all.into_iter().enumerate())?;
            let of = list.tensor_type().expect("it is dense");
            padded(
                f,
                f.emit(arith::constant_from(list).result(of))?,
                Some(terms),
            )
        }
    }
}

/// Turns each polynomial into a tensor of its coefficients.
#[pass]
pub(crate) fn poly_to_standard(module: &mut Module) -> Result<()> {
    Conversion::new()
        .types(|of: poly::Poly| [tensor::<i32>([of.terms as usize])])
        .illegal(poly::dialect())
        .rules(lower())
        .apply(module)
}

pub(crate) fn tool() -> Tool {
    Tool::new("poly")
        .dialect(poly::dialect())
        .pass(poly_to_standard)
}

fn main() -> ExitCode {
    tool().main()
}
