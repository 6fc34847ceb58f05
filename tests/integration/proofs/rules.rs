//! Rules whose verdicts are known.

use opsmith::dialects::arith::{self, CmpFPredicate, CmpIPredicate};
use opsmith::dialects::{complex, index, linalg, math, tensor, tosa};
use opsmith::prelude::*;

fn width(value: Value) -> u32 {
    value.type_ref().integer_bits().unwrap_or(0)
}

fn has_flag(op: Op, flag: &str) -> bool {
    op.attributes().iter().any(|(_, value)| {
        value
            .to_string()
            .rsplit('<')
            .next()
            .is_some_and(|it| it.contains(flag))
    })
}

/// Each is right for most inputs.
#[rewrite]
pub fn corners(op: Op, f: &Builder) -> Value {
    match op {
        arith::addf(x, arith::constant(0.0)) => x,
        arith::subf(x, x) => arith::constant(0.0),
        arith::mulf(_, zero @ arith::constant(0.0)) => zero,
        arith::divf(x, x) => arith::constant(1.0),
        arith::negf(arith::subf(a, b)) => arith::subf(b, a),
        arith::subf(arith::constant(0.0), x) => arith::negf(x),
        arith::cmpf {
            predicate: CmpFPredicate::Oeq,
            lhs: x,
            rhs: x,
            ..
        } => arith::constant(true),
        arith::select(
            arith::cmpf {
                predicate: CmpFPredicate::Ogt,
                lhs: a,
                rhs: b,
                ..
            },
            a,
            b,
        ) => arith::maximumf(a, b),
        math::sqrt(arith::mulf(x, x)) => math::absf(x),
        math::exp(math::log(x)) => x,
        arith::extf(arith::truncf(x)) if x.type_ref() == op.result()?.type_ref() => x,
        arith::fptosi(arith::sitofp(x)) if x.type_ref() == op.result()?.type_ref() => x,
        arith::divsi(x, arith::constant(2)) if width(x) > 2 => arith::shrsi(x, 1),
        arith::divui(arith::muli(x, arith::constant(2)), arith::constant(2)) => x,
        arith::cmpi {
            predicate: CmpIPredicate::Sge,
            lhs: math::absi(x),
            rhs: arith::constant(0),
        } if width(x) > 1 => arith::constant(true),
        arith::cmpi {
            predicate: CmpIPredicate::Sgt,
            lhs: arith::addi(x, arith::constant(1)),
            rhs: x,
        } if width(x) > 1 => arith::constant(true),
        arith::shli(arith::shli(x, arith::number(a)), arith::number(b)) => arith::shli(x, a + b),
        arith::addi(inner @ arith::addi(x, arith::number(a)), arith::number(b))
            if inner.definition().is_some_and(|it| has_flag(it, "nsw"))
                && has_flag(op, "nsw")
                && !has_flag(op, "nuw") =>
        {
            like(
                op,
                [x, f.emit(arith::constant(a + b).result(x.type_ref()))?],
            )
        }
        arith::select(test, x, arith::constant(false))
            if width(x) == 1 && test.type_ref() == x.type_ref() =>
        {
            arith::andi(test, x)
        }
        arith::remsi(a, b) => arith::subi(a, arith::muli(arith::divsi(a, b), b)),
        arith::muli(x, arith::constant(n)) if n == 1 || n == 77 => x,
        arith::ori(x, arith::number(n)) if n.as_signed().is_some_and(|it| it as i32 == 0) => x,
        math::fpowi(x, count) if let Some(count @ (1 | 3)) = count.as_integer() => {
            if count == 1 {
                x
            } else {
                f.emit(arith::negf(x))?
            }
        }
        index::castu(index::casts(x)) if x.type_ref() == op.result()?.type_ref() => x,
        complex::re(complex::mul(a, b)) => arith::mulf(complex::re(a), complex::re(b)),
    }
}

/// One change to each rule of `examples/canonical.rs`, in their order.
pub fn mutants() -> RuleSet {
    #[rewrite]
    fn mutants(op: Op) -> Value {
        match op {
            arith::addi(x, arith::constant(1)) => x,
            arith::addi(arith::subi(_, b), b) => b,
            arith::subi(x, x) => arith::constant(1),
            arith::subi(arith::constant(0), x) => x,
            arith::subi(arith::addi(a, b), b) => arith::subi(a, b),
            arith::subi(arith::subi(a, b), a) => b,
            arith::muli(x, arith::constant(0)) => x,
            arith::muli(_, one @ arith::constant(1)) => one,
            arith::divui(arith::constant(1), x) => x,
            arith::divsi(x, arith::constant(-1)) => x,
            arith::ceildivui(x, arith::constant(1)) => arith::addi(x, 1),
            arith::floordivsi(x, arith::constant(2)) => arith::divsi(x, 2),
            arith::remui(x, arith::constant(1)) => x,
            arith::remsi(_, arith::constant(2)) => arith::constant(0),
            arith::andi(x, arith::constant(1)) => x,
            arith::andi(x, arith::xori(x, arith::constant(-2))) => arith::constant(0),
            arith::andi(arith::andi(a, _), a) => a,
            arith::ori(x, arith::constant(-1)) => x,
            arith::ori(x, arith::xori(x, arith::constant(-1))) => x,
            arith::xori(x, x) => x,
            arith::xori(arith::xori(_, a), a) => a,
            arith::shli(x, arith::constant(0))
            | arith::shrui(x, arith::constant(0))
            | arith::shrsi(x, arith::constant(1)) => x,
            arith::maxsi(x, x) | arith::minsi(x, x) | arith::maxui(x, x) | arith::minui(x, _) => x,
            arith::maxsi(x, arith::constant(0)) | arith::minui(x, arith::constant(-1)) => x,
            arith::addi(arith::addi(x, arith::number(a)), arith::number(b)) => {
                arith::addi(x, a | b)
            }
            arith::addi(arith::subi(x, arith::number(a)), arith::number(b)) => {
                arith::addi(x, a - b)
            }
            arith::addi(arith::subi(arith::number(a), x), arith::number(b)) => {
                arith::subi(x, a + b)
            }
            arith::addi(x, arith::muli(y, arith::constant(-1))) => arith::subi(y, x),
            arith::subi(arith::addi(x, arith::number(a)), arith::number(b)) => {
                arith::addi(x, b - a)
            }
            arith::subi(arith::number(b), arith::addi(x, arith::number(a))) => {
                arith::subi(b + a, x)
            }
            arith::subi(arith::subi(x, arith::number(a)), arith::number(b)) => {
                arith::subi(x, a ^ b)
            }
            arith::subi(arith::subi(arith::number(a), x), arith::number(b)) => {
                arith::addi(a - b, x)
            }
            arith::subi(arith::number(b), arith::subi(x, arith::number(a))) => {
                arith::subi(b - a, x)
            }
            arith::subi(arith::number(b), arith::subi(arith::number(a), x)) => {
                arith::subi(x, b - a)
            }
            arith::muli(arith::muli(x, arith::number(a)), arith::number(b)) => {
                arith::muli(x, a + b)
            }
            arith::select(arith::number(test), a, b) => {
                if test.as_unsigned() == Some(0) {
                    a
                } else {
                    b
                }
            }
            arith::select(arith::xori(test, arith::constant(true)), a, b) => {
                arith::select(test, a, b)
            }
            arith::select(test, arith::select(test, _, b), c) => arith::select(test, b, c),
            arith::select(test, a, arith::select(test, b, _)) => arith::select(test, a, b),
            arith::select(
                arith::cmpi {
                    predicate: CmpIPredicate::Eq,
                    lhs: a,
                    rhs: b,
                },
                a,
                b,
            ) => a,
            arith::select(_, x, _) => x,
            arith::xori(
                arith::cmpi {
                    predicate,
                    lhs,
                    rhs,
                },
                arith::constant(true),
            ) => arith::cmpi(rhs, lhs, predicate),
            arith::cmpi {
                predicate,
                lhs: arith::extui(a),
                rhs: arith::extui(b),
            } if a.type_ref() == b.type_ref() => arith::cmpi(a, b, predicate),
            arith::extui(arith::extui(x)) | arith::extui(arith::extsi(x)) => arith::extui(x),
            arith::extsi(arith::extsi(x)) => arith::extui(x),
            arith::trunci(arith::trunci(x)) => arith::trunci(arith::shrui(x, 1)),
            arith::extsi(arith::trunci(x)) if x.type_ref() == op.result()?.type_ref() => x,
            arith::index_cast(arith::extui(x)) => arith::index_cast(x),
            arith::xori(arith::extui(a), arith::extui(b)) if a.type_ref() == b.type_ref() => {
                arith::extsi(arith::xori(a, b))
            }
            arith::andi(arith::extsi(a), arith::extsi(b)) if a.type_ref() == b.type_ref() => {
                arith::extsi(arith::ori(a, b))
            }
        }
    }
    mutants()
}

#[dialect]
pub mod bits {
    /// Rotates to the left.
    #[op(same_type, lower = super::rotation)]
    fn rotate(x: Value, by: u8) -> Value;

    #[op]
    fn shifted<T: Num>(x: Tensor<T, N>, y: Out<T, N>, by: i32) {
        y[[n]] = x[[n]] + by as T;
    }

    #[op]
    fn reversed<T: Num>(x: Tensor<T, N>, y: Out<T, N>) {
        y[[n]] = x[[N - 1 - n]];
    }

    #[op]
    fn total<T: Num>(x: Tensor<T, N>, y: Out<T>) {
        y[[]] = sum(|n| x[[n]]);
    }

    /// It has no meaning.
    #[op(same_type)]
    fn opaque(x: Value) -> Value;
}

fn rotation<'f>(f: &Builder<'f>, op: Op<'f>) -> Result<Vec<Value<'f>>> {
    let (x, by) = (
        op.operands()[0],
        i64::from(op.property::<u8>("by").unwrap_or(0)),
    );
    let bits = i64::from(width(x));
    if bits < 8 {
        return Err(op.unsupported("it takes integers of 8 bits or more"));
    }
    Ok(vec![f.emit(arith::ori(
        arith::shli(x, by % bits),
        arith::shrui(x, (bits - by % bits) % bits),
    ))?])
}

#[rewrite]
pub fn sound(op: Op) -> Value {
    match op {
        arith::addf(x, arith::constant(-0.0)) | arith::mulf(x, arith::constant(1.0)) => x,
        arith::negf(arith::negf(x)) => x,
        arith::addf(x, arith::constant(0.0)) if has_flag(op, "nsz") => x,
        arith::subf(x, x) if has_flag(op, "nnan") => arith::constant(0.0),
        math::absf(arith::negf(x)) => math::absf(x),
        math::exp(arith::subf(a, arith::negf(b))) => math::exp(arith::addf(b, a)),
        arith::divui(product @ arith::muli(x, arith::constant(2)), arith::constant(2))
            if product.definition().is_some_and(|it| has_flag(it, "nuw")) =>
        {
            x
        }
        index::sub(index::add(a, b), b) => a,
        complex::conj(complex::conj(z)) => z,
        complex::im(complex::create(_, im)) => im,
        bits::rotate { x, by: 0 } => x,
        bits::reversed(bits::reversed(x)) => x,
        linalg::transpose {
            input:
                linalg::transpose {
                    input,
                    permutation: p,
                    ..
                },
            permutation: q,
            ..
        } if (0..).zip(&q).all(|(to, &from)| p[from as usize] == to) => input,
        tensor::collapse_shape {
            src: tensor::expand_shape { src, .. },
            ..
        } if src.type_ref() == op.result()?.type_ref() => src,
    }
}

#[rewrite]
pub fn declared(op: Op) -> Value {
    match op {
        bits::rotate {
            x: bits::rotate { x, by: a },
            by: b,
        } if let Some(by) = a.checked_add(b) => bits::rotate(x, by % 8),
        bits::shifted {
            x: bits::shifted { x, by: a },
            by: b,
        } => bits::shifted(x, a.wrapping_add(b)),
        bits::total(bits::reversed(x)) => bits::total(x),
        linalg::transpose {
            input: linalg::transpose { input, .. },
            ..
        } if input.type_ref() == op.result()?.type_ref() => input,
    }
}

#[rewrite]
pub fn assuming(op: Op) -> Value {
    match op {
        #[assume(real)]
        arith::addf(arith::mulf(a, c), arith::mulf(b, c)) => arith::mulf(arith::addf(a, b), c),
        #[assume(real, x > 0.0)]
        math::exp(math::log(x)) => x,
        #[assume(real)]
        bits::total(bits::reversed(x)) => bits::total(x),
        #[assume(x.is_finite())]
        arith::subf(x, x) => arith::constant(0.0),
        #[assume(x >= 0)]
        arith::divsi(x, arith::constant(4)) if width(x) > 3 => arith::shrui(x, 2),
    }
}

#[rewrite]
pub fn assuming_too_little(op: Op) -> Value {
    match op {
        #[assume(real)]
        math::sqrt(arith::mulf(x, x)) => x,
        #[assume(!x.is_nan())]
        arith::subf(x, x) => arith::constant(0.0),
        #[assume(x > -2)]
        arith::divsi(x, arith::constant(4)) if width(x) > 3 => arith::shrsi(x, 2),
    }
}

#[rewrite]
pub fn undecided(op: Op) -> Value {
    match op {
        arith::addi(x, _) if width(x) == 7 => x,
        bits::opaque(bits::opaque(x)) => x,
        math::cos(arith::negf(x)) => math::cos(x),
        #[assume(x > 0, x < 0)]
        arith::subi(x, _) => x,
    }
}

/// The second rule is wrong only where the first applies.
#[rewrite]
pub fn ordered(op: Op) -> Value {
    match op {
        arith::muli(_, zero @ arith::constant(0)) => zero,
        arith::muli(x, arith::constant(n)) if n == 0 || n == 1 => x,
    }
}

/// Each is wrong only for certain indices, offsets, element types or uses.
#[rewrite]
pub fn rarely_wrong(op: Op) -> Value {
    match op {
        tensor::extract(tensor::insert(value, _, _), _) => value,
        tensor::extract_slice {
            source: tensor::insert_slice { source, .. },
            ..
        } if source.type_ref() == op.result()?.type_ref() => source,
        tosa::cast(tosa::cast(x)) if x.type_ref() == op.result()?.type_ref() => x,
        arith::andi(inner @ arith::ori(x, _), x) if inner.has_one_use() => x,
        arith::andi(inner @ arith::ori(x, _), x) => inner,
    }
}

#[rewrite]
pub fn licensed(op: Op) -> Value {
    match op {
        arith::addf(inner @ arith::addf(a, b), c)
            if has_flag(op, "fast")
                && inner.definition().is_some_and(|it| has_flag(it, "fast")) =>
        {
            arith::addf(a, arith::addf(b, c))
        }
    }
}

/// Each holds for real numbers, and has a flag that allows only part of that.
#[rewrite]
pub fn unlicensed(op: Op) -> Value {
    match op {
        arith::subf(x, x) if has_flag(op, "contract") => arith::constant(0.0),
        arith::divf(x, x) if has_flag(op, "reassoc") => arith::constant(1.0),
        arith::addf(arith::mulf(a, b), arith::mulf(a, c)) if has_flag(op, "fast") => {
            arith::mulf(a, arith::addf(b, c))
        }
    }
}
