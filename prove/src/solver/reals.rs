//! Writes floats as real numbers, and adds the laws of the functions that occur.

use super::Floats;
use super::text::{Query, call, name};
use opsmith_builder::model::ScalarOp::{Exp, Log};
use opsmith_builder::model::logic::Operator::*;
use opsmith_builder::model::logic::{Rounding, Term};

/// The laws of two uses of a function are stated for only this many, since their number grows with the square.
const MOST_PAIRED: usize = 6;

/// Enough digits to write any `f64` exactly.
const DIGITS: usize = 1074;

/// `None` leaves a term uninterpreted.
pub fn text(term: Term) -> Option<String> {
    let operands = Vec::from_iter(term.operands());
    let [a, b, c] = [0, 1, 2].map(|position| {
        operands
            .get(position)
            .copied()
            .map(name)
            .unwrap_or_default()
    });
    // An infinity stands only as the start of a maximum, or as a bound.
    let beyond = |position: usize| {
        operands
            .get(position)?
            .as_float()
            .filter(|it| it.is_infinite())
    };
    Some(match term.operator() {
        Constant(_) => number(term.as_float().filter(|it| it.is_finite())?),
        FloatLess | FloatEqual if let Some(sides) = infinite_side(beyond) => {
            (term.operator() == FloatLess && sides[0] < sides[1]).to_string()
        }
        Add => call("+", term),
        Mul => call("*", term),
        Div => call("/", term),
        Neg => call("-", term),
        FloatLess => call("<", term),
        FloatEqual => call("=", term),
        Fma => format!("(+ (* {a} {b}) {c})"),
        Abs => format!("(ite (< {a} 0.0) (- {a}) {a})"),
        HasSignBit => format!("(< {a} 0.0)"),
        Convert(_) => a,
        ToIntegral(Rounding::Downward) => format!("(to_real (to_int {a}))"),
        ToIntegral(Rounding::Upward) => format!("(- (to_real (to_int (- {a}))))"),
        IsNan => "false".into(),
        IsInfinite => beyond(0).is_some().to_string(),
        IsNormal => format!("(not (= {a} 0.0))"),
        _ => return None,
    })
}

/// Both sides of a comparison, with a zero for a finite one, if just one is infinite.
fn infinite_side(beyond: impl Fn(usize) -> Option<f64>) -> Option<[f64; 2]> {
    let sides = [0, 1].map(|position| beyond(position).unwrap_or(0.0));
    (sides[0] != sides[1]).then_some(sides)
}

fn number(value: f64) -> String {
    let digits = format!("{:.DIGITS$}", value.abs());
    let digits = format!("{}0", digits.trim_end_matches('0'));
    if value < 0.0 {
        format!("(- {digits})")
    } else {
        digits
    }
}

/// What is true of the roots, the exponentials and the logarithms among `parts`, as conjuncts.
pub fn laws(parts: &[Term], query: &mut Query) -> String {
    let uses = |operator| {
        Vec::from_iter(
            parts
                .iter()
                .filter_map(|&it| Some((name(it.under(operator)?), name(it)))),
        )
    };
    let mut laws = String::new();
    for (x, root) in uses(Sqrt) {
        laws += &format!(" (=> (>= {x} 0.0) (and (>= {root} 0.0) (= (* {root} {root}) {x})))");
    }
    let (powers, logarithms) = (uses(Function(Exp, 0)), uses(Function(Log, 0)));
    let Some(real) = parts
        .iter()
        .find(|it| matches!(it.operator(), Function(Exp | Log, _)))
        .map(|it| it.sort())
    else {
        return laws;
    };
    let [exp, log] =
        [Exp, Log].map(|op| query.function(Function(op, 0), &[real], real, Floats::Real));
    laws += &format!(" (= ({exp} 0.0) 1.0) (= ({log} 1.0) 0.0)");
    for (x, power) in &powers {
        laws += &format!(" (> {power} 0.0) (= ({log} {power}) {x})");
        for (y, other) in powers.iter().filter(|_| powers.len() <= MOST_PAIRED) {
            laws += &format!(
                " (= ({exp} (+ {x} {y})) (* {power} {other})) (= (* ({exp} (- {x} {y})) {other}) {power})"
            );
        }
    }
    for (x, logarithm) in &logarithms {
        laws += &format!(" (=> (> {x} 0.0) (= ({exp} {logarithm}) {x}))");
        for (y, other) in logarithms
            .iter()
            .filter(|_| logarithms.len() <= MOST_PAIRED)
        {
            let sums = format!(
                "(= ({log} (* {x} {y})) (+ {logarithm} {other})) (= ({log} (/ {x} {y})) (- {logarithm} {other}))"
            );
            laws += &format!(" (=> (and (> {x} 0.0) (> {y} 0.0)) (and {sums}))");
        }
    }
    laws
}
