//! Runs the ops of `arith`, `math` and `complex`, by the model's table.

use super::licence::{Licence, words};
use super::{Array, Kind, Machine, meaningless, unsupported};
use opsmith_builder::ir::Attribute;
use opsmith_builder::model::logic::{Operator, Rounding, Sort, Term};
use opsmith_builder::model::meaning::{Cause, Flag, Scalar, Settings};
use opsmith_builder::model::{Constant, ScalarOp};
use opsmith_builder::{Op, Result};
use std::rc::Rc;

/// The functions that stand for strict ops are numbered from here, after those of the model's table.
const FIRST_OPAQUE: usize = 2;

/// Makes each of `results` some function of `operands`.
fn hide<'l>(
    results: &mut [Scalar<'l>],
    op: ScalarOp,
    settings: &Settings,
    operands: &[Scalar<'l>],
) {
    let mut operands = operands.to_vec();
    if op.is_commutative() {
        operands.sort_by_key(|it| it.value.id());
    }
    let parts = Vec::from_iter(operands.iter().flat_map(|it| it.parts()));
    // No op has both a predicate and a rounding, nor more than two parts in all its results.
    let first = FIRST_OPAQUE + 2 * (settings.predicate as usize + settings.rounding as usize);
    let terms = results
        .iter_mut()
        .flat_map(|it| [&mut it.value].into_iter().chain(&mut it.imaginary));
    for (term, number) in terms.zip(first..) {
        *term = term
            .logic()
            .make(Operator::Function(op, number), &parts, term.sort());
    }
}

fn settings(op: Op, is_real: bool) -> Settings {
    let mut flags = Vec::from_iter(op.attribute("isExact").map(|_| Flag::Exact));
    for word in words(op, "overflowFlags")
        .into_iter()
        .chain(words(op, "fastmath"))
    {
        flags.extend_from_slice(match word.as_str() {
            "nsw" => &[Flag::Nsw],
            "nuw" => &[Flag::Nuw],
            "nnan" => &[Flag::Nnan],
            "ninf" => &[Flag::Ninf],
            "nsz" => &[Flag::Nsz],
            "fast" => &[Flag::Nnan, Flag::Ninf, Flag::Nsz],
            _ => &[],
        });
    }
    let number = |name| op.attribute(name).and_then(Attribute::as_integer);
    let rounding = match number("roundingmode") {
        Some(1) => Rounding::Downward,
        Some(2) => Rounding::Upward,
        Some(3) => Rounding::TowardZero,
        Some(4) => Rounding::NearestAway,
        _ => Rounding::NearestEven,
    };
    Settings {
        flags,
        predicate: number("predicate").unwrap_or(0),
        rounding,
        is_real,
    }
}

fn number(attribute: Attribute) -> Option<Constant> {
    let number = attribute.as_number()?;
    number
        .as_signed()
        .map(Constant::Integer)
        .or(number.as_float().map(Constant::Float))
}

impl<'l, 'f> Machine<'l, 'f> {
    pub(super) fn scalar(&mut self, op: Op<'f>) -> Result<Vec<Array<'l>>> {
        match op.scalar() {
            _ if op.operand_count() == 0 => Ok(vec![self.constant(op)?]),
            Some(scalar) => self.elementwise(op, scalar),
            None => meaningless(op),
        }
    }

    pub(super) fn elementwise(&mut self, op: Op<'f>, scalar: ScalarOp) -> Result<Vec<Array<'l>>> {
        let (operands, arithmetic) = (self.operands(op)?, &self.arithmetic);
        let read = || {
            let licence = Licence::of(op);
            (
                settings(op, arithmetic.is_real && !arithmetic.is_opaque(op, licence)),
                licence,
            )
        };
        let (settings, licence) = self.settings.entry(op).or_insert_with(read).clone();
        let is_opaque = arithmetic.is_opaque(op, licence);
        let (Some(last), Some(first)) = (operands.last(), op.results().next()) else {
            return meaningless(op);
        };
        if operands
            .iter()
            .any(|it| !it.shape.is_empty() && it.shape != last.shape)
        {
            return unsupported(format!("`{}` has operands of different sizes", op.name()));
        }
        let (sort, mut results) = (
            Kind::of(first.type_ref())?.sort,
            vec![Vec::new(); op.results().len()],
        );
        self.spend(last.elements.len().saturating_sub(1))?;
        for position in 0..last.elements.len() {
            let elements = Vec::from_iter(
                operands
                    .iter()
                    .map(|it| it.elements[position % it.elements.len()]),
            );
            let Some(mut meaning) =
                scalar.meaning(&elements, sort, &settings, |zero| self.flips(zero))
            else {
                return meaningless(op);
            };
            self.fault(op, "divides by zero, or overflows", meaning.undefined);
            if is_opaque {
                hide(&mut meaning.results, scalar, &settings, &elements);
            }
            for part in meaning.results.iter().flat_map(|it| it.parts()) {
                self.note_freedom(part, meaning.is_free, licence);
            }
            for (cause, holds) in meaning
                .causes
                .into_iter()
                .filter(|it| it.1.as_truth() != Some(false))
            {
                let what = match cause {
                    Cause::Flag(flag) => format!(
                        "breaks the promise of its flag `{}`",
                        format!("{flag:?}").to_lowercase()
                    ),
                    Cause::Range => "has an operand that is out of its range".into(),
                };
                self.outcome
                    .poisons
                    .push((format!("`{}` {what}", op.name()), holds));
            }
            results
                .iter_mut()
                .zip(meaning.results)
                .for_each(|(all, element)| all.push(element));
        }
        Ok(results
            .into_iter()
            .map(|it| Array {
                shape: last.shape.clone(),
                elements: Rc::new(it),
            })
            .collect())
    }

    fn note_freedom(&mut self, value: Term<'l>, is_free: Term<'l>, licence: Licence) {
        if is_free.as_truth() != Some(false) {
            self.outcome.freedoms.push((value, self.reach & is_free));
        }
        if licence != Licence::default() {
            let known = self.outcome.licences.entry(value).or_default();
            *known = *known | licence;
        }
    }

    fn flips(&mut self, zero: Term<'l>) -> Term<'l> {
        if self
            .chosen
            .as_ref()
            .is_some_and(|chosen| !chosen.contains(&zero))
        {
            return self.logic.truth(false);
        }
        self.outcome.zeros.insert(zero);
        self.logic
            .make(Operator::Choice(zero.id()), &[], Sort::Truth)
    }

    fn constant(&mut self, op: Op<'f>) -> Result<Array<'l>> {
        let of = op.result()?.type_ref();
        let (kind, logic, shape) = (Kind::of(of)?, self.logic, of.sizes().unwrap_or_default());
        let (value, part) = (op.attribute("value"), |number| kind.constant(logic, number));
        let element = match op.name() {
            "ub.poison" => self.poison(op, kind, "gives it"),
            _ if let Some(number) = value.and_then(number) => Scalar::new(part(number)),
            _ if let Some(&[real, imaginary]) = value.and_then(Attribute::as_list).as_deref()
                && let Some((real, imaginary)) = number(real).zip(number(imaginary)) =>
            {
                Scalar {
                    imaginary: Some(part(imaginary)),
                    ..Scalar::new(part(real))
                }
            }
            _ if let Some(dense) = value
                .filter(|_| Array::positions(&shape).is_ok())
                .and_then(Attribute::as_dense) =>
            {
                let elements = dense
                    .numbers()
                    .iter()
                    .map(|&number| Scalar::new(part(number)));
                return Ok(Array {
                    shape,
                    elements: Rc::new(elements.collect()),
                });
            }
            _ => {
                return unsupported(format!(
                    "the value of this `{}` of `{of}` cannot be read",
                    op.name()
                ));
            }
        };
        Array::new(&shape, |_| Ok(element))
    }

    /// An element that is always poison.
    pub(super) fn poison(&mut self, op: Op, kind: Kind, why: &str) -> Scalar<'l> {
        self.outcome
            .poisons
            .push((format!("`{}` {why}", op.name()), self.logic.truth(true)));
        kind.poison(self.logic)
    }
}
