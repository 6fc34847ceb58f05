//! Canonicalisations of MLIR's `arith`, stated as rules. `cargo run --release --example canonical -- prove` proves them.

use opsmith::dialects::arith::{self, CmpIPredicate};
use opsmith::ir::Number;
use opsmith::prelude::*;
use std::process::ExitCode;

/// Drops ops that change nothing.
#[rewrite]
pub(crate) fn identities(op: Op) -> Value {
    match op {
        arith::addi(x, arith::constant(0)) => x,
        arith::addi(arith::subi(a, b), b) => a,
        arith::subi(x, x) => arith::constant(0),
        arith::subi(x, arith::constant(0)) => x,
        arith::subi(arith::addi(a, b), b) => a,
        arith::subi(arith::subi(a, b), a) => arith::subi(0, b),
        arith::muli(_, zero @ arith::constant(0)) => zero,
        arith::muli(x, arith::constant(1)) => x,
        arith::divui(x, arith::constant(1)) => x,
        arith::divsi(x, arith::constant(1)) => x,
        arith::ceildivui(x, arith::constant(1)) => x,
        arith::floordivsi(x, arith::constant(1)) => x,
        arith::remui(_, arith::constant(1)) => arith::constant(0),
        arith::remsi(_, arith::constant(1)) => arith::constant(0),
        arith::andi(x, arith::constant(-1)) => x,
        arith::andi(x, arith::xori(x, arith::constant(-1))) => arith::constant(0),
        arith::andi(inner @ arith::andi(a, _), a) => inner,
        arith::ori(x, arith::constant(0)) => x,
        arith::ori(x, arith::xori(x, ones @ arith::constant(-1))) => ones,
        arith::xori(x, x) => arith::constant(0),
        arith::xori(arith::xori(x, a), a) => x,
        arith::shli(x, arith::constant(0))
        | arith::shrui(x, arith::constant(0))
        | arith::shrsi(x, arith::constant(0)) => x,
        arith::maxsi(x, x) | arith::minsi(x, x) | arith::maxui(x, x) | arith::minui(x, x) => x,
        arith::maxui(x, arith::constant(0)) | arith::minui(x, arith::constant(-1)) => x,
    }
}

/// Joins constants, and moves signs. No new op promises not to overflow, since the joined constant may.
#[rewrite]
pub(crate) fn reassociations(op: Op) -> Value {
    match op {
        arith::addi(arith::addi(x, arith::number(a)), arith::number(b)) => arith::addi(x, a + b),
        arith::addi(arith::subi(x, arith::number(a)), arith::number(b)) => arith::addi(x, b - a),
        arith::addi(arith::subi(arith::number(a), x), arith::number(b)) => arith::subi(a + b, x),
        arith::addi(x, arith::muli(y, arith::constant(-1))) => arith::subi(x, y),
        arith::subi(arith::addi(x, arith::number(a)), arith::number(b)) => arith::addi(x, a - b),
        arith::subi(arith::number(b), arith::addi(x, arith::number(a))) => arith::subi(b - a, x),
        arith::subi(arith::subi(x, arith::number(a)), arith::number(b)) => arith::subi(x, a + b),
        arith::subi(arith::subi(arith::number(a), x), arith::number(b)) => arith::subi(a - b, x),
        arith::subi(arith::number(b), arith::subi(x, arith::number(a))) => arith::subi(a + b, x),
        arith::subi(arith::number(b), arith::subi(arith::number(a), x)) => arith::addi(x, b - a),
        arith::muli(arith::muli(x, arith::number(a)), arith::number(b)) => arith::muli(x, a * b),
    }
}

/// Simplifies choices and comparisons.
#[rewrite]
pub(crate) fn choices(op: Op) -> Value {
    match op {
        arith::select(_, x, x) => x,
        arith::select(arith::number(test), a, b) => {
            if is_zero(test) {
                b
            } else {
                a
            }
        }
        arith::select(arith::xori(test, arith::constant(true)), a, b) => arith::select(test, b, a),
        arith::select(test, arith::select(test, a, _), c) => arith::select(test, a, c),
        arith::select(test, a, arith::select(test, _, c)) => arith::select(test, a, c),
        arith::select(
            arith::cmpi {
                predicate: CmpIPredicate::Eq,
                lhs: a,
                rhs: b,
            },
            a,
            b,
        ) => b,
        arith::xori(
            arith::cmpi {
                predicate,
                lhs,
                rhs,
            },
            arith::constant(true),
        ) => arith::cmpi(lhs, rhs, opposite(predicate)),
        arith::cmpi {
            predicate: predicate @ (CmpIPredicate::Eq | CmpIPredicate::Ne),
            lhs: arith::extsi(a),
            rhs: arith::extsi(b),
        } if a.type_ref() == b.type_ref() => arith::cmpi(a, b, predicate),
    }
}

/// Merges casts, and moves them behind bitwise ops.
#[rewrite]
pub(crate) fn casts(op: Op) -> Value {
    match op {
        arith::extui(arith::extui(x)) | arith::extsi(arith::extui(x)) => arith::extui(x),
        arith::extsi(arith::extsi(x)) => arith::extsi(x),
        arith::trunci(arith::trunci(x)) => arith::trunci(x),
        arith::trunci(arith::extsi(x) | arith::extui(x))
            if x.type_ref() == op.result()?.type_ref() =>
        {
            x
        }
        arith::index_cast(arith::extsi(x)) => arith::index_cast(x),
        arith::xori(arith::extui(a), arith::extui(b)) if a.type_ref() == b.type_ref() => {
            arith::extui(arith::xori(a, b))
        }
        arith::andi(arith::extsi(a), arith::extsi(b)) if a.type_ref() == b.type_ref() => {
            arith::extsi(arith::andi(a, b))
        }
    }
}

fn is_zero(number: Number) -> bool {
    number.as_unsigned() == Some(0)
}

fn opposite(predicate: CmpIPredicate) -> CmpIPredicate {
    use CmpIPredicate::*;
    match predicate {
        Eq => Ne,
        Ne => Eq,
        Slt => Sge,
        Sle => Sgt,
        Sgt => Sle,
        Sge => Slt,
        Ult => Uge,
        Ule => Ugt,
        Ugt => Ule,
        Uge => Ult,
    }
}

fn main() -> ExitCode {
    Tool::new("canonical")
        .pass(identities)
        .pass(reassociations)
        .pass(choices)
        .pass(casts)
        .main()
}
