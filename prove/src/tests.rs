//! Each entry of the model's table agrees with compiled code on corners, both as it folds and as the solver reads it.

use crate::corners;
use crate::counterexample::Input;
use crate::execute::Kind;
use crate::solver::{Floats, Solver};
use fastrand::Rng;
use opsmith_builder::model::ScalarOp::{self, *};
use opsmith_builder::model::logic::{Logic, Operator, Sort, Term};
use opsmith_builder::model::meaning::{Flag, Meaning, Scalar, Settings};
use opsmith_builder::model::{Constant, Element, Elements};
use opsmith_builder::num_complex::Complex64;
use opsmith_builder::{Context, Module, scalar};
use opsmith_check::values::{Number, from_output};
use opsmith_codegen::{Output, Program, Target};
use std::time::Duration;

const TRIALS: usize = 160;

/// One way to use an op.
#[derive(Debug, PartialEq)]
struct Case {
    op: ScalarOp,
    operands: Vec<Element>,
    results: Vec<Element>,
    settings: (&'static str, i64),
}

fn cases() -> Vec<Case> {
    use Element::*;
    let families = [
        [I8, F32, Complex32],
        [I64, F64, Complex64],
        [I16, F16, Complex32],
        [Index, BF16, Complex32],
        [I32, F32, Complex32],
    ];
    let typed = |kinds: &[Elements], family: [Element; 3], first: usize| {
        let each = |kind: &Elements| {
            family
                .into_iter()
                .cycle()
                .skip(first)
                .take(3)
                .find(|&it| kind.contains(it))
                .unwrap_or(Bool)
        };
        Vec::from_iter(kinds.iter().map(each))
    };
    let mut cases = Vec::new();
    for &op in ScalarOp::ALL.iter().filter(|op| !op.operands().is_empty()) {
        let (name, count) = match op {
            CmpI => ("predicate", 10),
            CmpF => ("predicate", 16),
            TruncF => ("roundingmode", 5),
            _ => ("", 1),
        };
        let converts = op.operands().len() == 1 && op.name().starts_with("arith.") && op != NegF;
        for (from, to) in (0..5)
            .flat_map(|from| (0..5).map(move |to| (from, to)))
            .filter(|(from, to)| converts || from == to && *from < 3)
        {
            for number in 0..count {
                let (operands, results) = (
                    typed(op.operands(), families[from], 0),
                    typed(op.results(), families[to], usize::from(op == Bitcast)),
                );
                let case = Case {
                    op,
                    operands,
                    results,
                    settings: (name, number),
                };
                cases.extend((!cases.contains(&case)).then_some(case));
            }
        }
    }
    cases
}

/// Adds the function `name`, if the case verifies.
fn define(module: &mut Module, name: &str, case: &Case) -> bool {
    let types = Vec::from_iter(
        case.operands
            .iter()
            .map(|&element| opsmith_builder::model::Type {
                element,
                ..scalar::<f32>()
            }),
    );
    let built = module.variadic_func(name, &types, |builder, operands| {
        let results = Vec::from_iter(case.results.iter().map(|&it| builder.element_type(it)));
        let mut op = builder.op(case.op).operands(operands).results(&results);
        if let (name @ ("predicate" | "roundingmode"), number) = case.settings {
            let of = builder.element_type(if name == "predicate" {
                Element::I64
            } else {
                Element::I32
            });
            op = op.attribute(
                name,
                builder.number_attribute(Constant::Integer(number.into()), of)?,
            );
        }
        let op = op.build()?;
        op.verify()?;
        Ok(op.results().collect())
    });
    built.is_ok()
}

fn kind(element: Element) -> Kind {
    let sort = if element.part().is_float() {
        Sort::Float(element.part())
    } else {
        Sort::Bits(element.bits())
    };
    Kind {
        sort,
        is_complex: element.is_complex(),
    }
}

fn draw(source: &mut Rng, element: Element) -> Number {
    let all = corners::of(kind(element).sort, &[]);
    let mut part = || {
        source
            .choice(if source.clone().bool() || all.rest.is_empty() {
                &all.first
            } else {
                &all.rest
            })
            .copied()
            .unwrap()
    };
    match (part(), part()) {
        (Constant::Float(real), Constant::Float(imaginary)) => Number::Float(Complex64::new(
            real,
            if element.is_complex() { imaginary } else { 0.0 },
        )),
        (Constant::Integer(whole), _) => Number::Integer(whole as i64),
        _ => unreachable!(),
    }
}

fn constant(logic: &Logic, number: Number, element: Element) -> Scalar<'_> {
    let part = |constant| kind(element).constant(logic, constant);
    match number {
        Number::Integer(whole) => Scalar::new(part(Constant::Integer(whole.into()))),
        Number::Float(float) => Scalar {
            imaginary: element
                .is_complex()
                .then(|| part(Constant::Float(float.im))),
            ..Scalar::new(part(Constant::Float(float.re)))
        },
    }
}

fn meaning<'l>(
    op: ScalarOp,
    operands: &[Scalar<'l>],
    sort: Sort,
    settings: &Settings,
) -> Option<Meaning<'l>> {
    op.meaning(operands, sort, settings, |zero| zero.logic().truth(false))
}

/// Whether the entry contradicts `found`, which is `None` if the code failed.
fn contradicts<'l>(case: &Case, operands: &[Scalar<'l>], found: Option<&[Scalar<'l>]>) -> Term<'l> {
    use opsmith_builder::model::logic::Rounding::*;
    let (name, predicate) = case.settings;
    let rounding =
        [NearestEven, Downward, Upward, TowardZero, NearestAway][if name == "roundingmode" {
            predicate as usize
        } else {
            0
        }];
    let meaning = meaning(
        case.op,
        operands,
        kind(case.results[0]).sort,
        &Settings {
            predicate,
            rounding,
            ..Settings::default()
        },
    )
    .unwrap();
    let (Some(found), logic) = (found, meaning.undefined.logic()) else {
        return !meaning.undefined;
    };
    let is_known = |term: Term| {
        term.parts(|_| true)
            .iter()
            .all(|it| !matches!(it.operator(), Operator::Function(..)))
    };
    let differs = |(own, found): (&Scalar<'l>, &Scalar<'l>)| {
        // Only the bits of a NaN that is an argument are known, and those of a constant are not.
        let parts = own.parts().zip(found.parts()).filter(|it| is_known(it.0));
        !own.poison & !own.is_loose & logic.any(parts.map(|(own, found)| !own.same(found)))
    };
    meaning.undefined | logic.any(meaning.results.iter().zip(found).map(differs))
}

#[test]
fn each_entry_agrees_with_compiled_code() {
    let (context, mut source, mut solver) =
        (Context::new(), Rng::with_seed(0), Solver::start().unwrap());
    let (mut module, lacking) = (
        Module::new(&context),
        [ScalingExtF, ScalingTruncF, ComplexBitcast],
    );
    let mut cases = Vec::from_iter(
        cases()
            .into_iter()
            .enumerate()
            .map(|(number, case)| (format!("f{number}"), case)),
    );
    cases.retain(|(name, case)| !lacking.contains(&case.op) && define(&mut module, name, case));
    let untested = ScalarOp::ALL
        .iter()
        .filter(|&&op| cases.iter().all(|it| it.1.op != op) && !lacking.contains(&op));
    assert_eq!(
        Vec::from_iter(untested),
        [&ScalarOp::Constant, &ComplexConstant]
    );
    let (program, mut wrong) = (
        Program::compile(&module, &Target::host().plain_loops()).unwrap(),
        Vec::new(),
    );
    for (name, case) in &cases {
        let (logic, mut variables) = (Logic::default(), 0..);
        let mut contradictions = logic.truth(false);
        for _ in 0..TRIALS {
            let numbers = Vec::from_iter(case.operands.iter().map(|&it| draw(&mut source, it)));
            let input = |(&number, &element)| {
                Input {
                    element,
                    shape: Vec::new(),
                    numbers: vec![number],
                    is_poison: false,
                }
                .data()
                .unwrap()
            };
            let mut arrays = Vec::from_iter(numbers.iter().zip(&case.operands).map(input));
            let results = program.call::<Vec<Output>>(
                name,
                Vec::from_iter(arrays.iter_mut().map(|it| it.argument())),
            );
            let result =
                |(output, &element)| constant(&logic, from_output(output).unwrap().get(0), element);
            let found = results
                .ok()
                .map(|all| Vec::from_iter(all.into_iter().zip(&case.results).map(result)));
            let folded = Vec::from_iter(
                numbers
                    .iter()
                    .zip(&case.operands)
                    .map(|(&number, &element)| constant(&logic, number, element)),
            );
            contradictions = contradictions | contradicts(case, &folded, found.as_deref());
            let mut pins = logic.truth(true);
            let open = Vec::from_iter(folded.iter().map(|&known| match known.value.sort() {
                sort @ Sort::Bits(_) => {
                    let variable = logic.variable(variables.next().unwrap(), sort);
                    pins = pins & variable.same(known.value);
                    Scalar::new(variable)
                }
                _ => known,
            }));
            // Each pinned trial is a query of its own, so that the solver can put the numbers in.
            if variables.start < 24
                && open != folded
                && !solver
                    .rules_out(
                        pins & contradicts(case, &open, found.as_deref()),
                        Floats::Ieee,
                        Duration::from_secs(60),
                    )
                    .unwrap()
            {
                wrong.push(format!(
                    "{case:?} on {}, which gives {:?}",
                    arrays[0],
                    found.map(|it| it[0].value.operator())
                ));
            }
        }
        if !solver
            .rules_out(contradictions, Floats::Ieee, Duration::from_secs(60))
            .unwrap()
        {
            wrong.push(format!("{case:?}"));
        }
    }
    assert_eq!(wrong, [""; 0]);
}

/// Compiled code drops flags, so Rust's checked arithmetic is the oracle here.
#[test]
fn flags_give_poison_just_where_their_promise_is_broken() {
    type Holds = fn(i8, i8) -> bool;
    let shifts = |by: i8| (0..8).contains(&by);
    let table: [(ScalarOp, Flag, Holds); 12] = [
        (AddI, Flag::Nsw, |a, b| a.checked_add(b).is_some()),
        (AddI, Flag::Nuw, |a, b| {
            (a as u8).checked_add(b as u8).is_some()
        }),
        (SubI, Flag::Nsw, |a, b| a.checked_sub(b).is_some()),
        (SubI, Flag::Nuw, |a, b| {
            (a as u8).checked_sub(b as u8).is_some()
        }),
        (MulI, Flag::Nsw, |a, b| a.checked_mul(b).is_some()),
        (MulI, Flag::Nuw, |a, b| {
            (a as u8).checked_mul(b as u8).is_some()
        }),
        (ShlI, Flag::Nsw, |a, b| {
            i8::try_from(i32::from(a) << b).is_ok()
        }),
        (ShlI, Flag::Nuw, |a, b| {
            u8::try_from(u32::from(a as u8) << b).is_ok()
        }),
        (ShrSI, Flag::Exact, |a, b| a.trailing_zeros() >= b as u32),
        (ShrUI, Flag::Exact, |a, b| a.trailing_zeros() >= b as u32),
        (DivSI, Flag::Exact, |a, b| a.wrapping_rem(b) == 0),
        (DivUI, Flag::Exact, |a, b| (a as u8).is_multiple_of(b as u8)),
    ];
    let (logic, mut source) = (Logic::default(), Rng::with_seed(0));
    for (op, flag, holds) in table {
        for (a, b) in (0..2000)
            .map(|_| (source.i8(..), source.i8(..) >> source.u8(..8)))
            .filter(|it| it.1 != 0)
        {
            let operands = [a, b].map(|it| Scalar::new(logic.integer(it.into(), 8)));
            let found = meaning(
                op,
                &operands,
                Sort::Bits(8),
                &Settings {
                    flags: vec![flag],
                    ..Settings::default()
                },
            )
            .unwrap();
            let is_in_range = !matches!(op, ShlI | ShrSI | ShrUI) || shifts(b);
            assert_eq!(
                found.results[0].poison.as_truth(),
                Some(!(is_in_range && holds(a, b))),
                "{op} {flag:?} {a} {b}"
            );
        }
    }
}
