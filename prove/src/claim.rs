//! That one function refines another: wherever the first is defined and gives no poison, the second gives the same.

use crate::execute::{
    Arithmetic, Array, Kind, Licence, Outcome, Side, entry, execute, lower, unsupported,
};
use crate::solver::Floats;
use opsmith_builder::ir::TypeRef;
use opsmith_builder::model::logic::{Logic, Operator, Sort, Term};
use opsmith_builder::model::meaning::{
    Scalar, compare_floats, compare_integers, from_bits, is_finite,
};
use opsmith_builder::model::plan::{FloatPredicate, IntegerPredicate};
use opsmith_builder::model::{Constant, Function};
use opsmith_builder::rewrite::{Assumption, Side as Operand};
use opsmith_builder::{Module, Result};
use rustc_hash::FxHashSet;

/// A function before and after a change.
pub struct Change<'a, 'c> {
    pub function: &'a str,
    pub before: Module<'c>,
    pub after: Module<'c>,
    /// After its results, `before` returns each value that these name, in their order.
    pub assumptions: &'static [Assumption],
}

impl Change<'_, '_> {
    pub fn lowered(mut self) -> Result<Self> {
        lower(&mut self.before)?;
        lower(&mut self.after)?;
        Ok(self)
    }
}

/// What is known of one element of the results.
pub struct Comparison<'l> {
    pub was_poison: Term<'l>,
    /// Only the ways in which it is poison now and was not before.
    pub is_poison: Term<'l>,
    pub differs: Term<'l>,
}

pub struct Claim<'l> {
    pub logic: &'l Logic,
    pub floats: Floats,
    pub arguments: Vec<Array<'l>>,
    pub before: Outcome<'l>,
    pub after: Outcome<'l>,
    /// Whether the first function is defined, and the assumptions hold.
    pub is_valid: Term<'l>,
    /// Whether the second is undefined.
    pub fails: Term<'l>,
    /// For each result, for each element.
    pub comparisons: Vec<Vec<Comparison<'l>>>,
}

/// Conditions that have been shown never to hold.
pub type Lemmas<'l> = FxHashSet<Term<'l>>;

impl<'l> Claim<'l> {
    /// The claim of a change that is lowered.
    pub fn new(logic: &'l Logic, change: &Change, floats: Floats) -> Result<Self> {
        let [arguments, others] = [&change.before, &change.after]
            .map(|module| arguments_of(logic, module, change.function));
        let (arguments, others) = (arguments?, others?);
        let is_same =
            |(a, b): (&Array<'l>, &Array<'l>)| a.shape == b.shape && a.elements == b.elements;
        if arguments.len() != others.len() || !arguments.iter().zip(&others).all(is_same) {
            return unsupported("the types of the arguments change");
        }
        let arithmetic = Arithmetic::new(floats, &change.before);
        let after = execute(
            logic,
            &change.after,
            change.function,
            &arguments,
            &arithmetic,
            Side::After,
        )?;
        let mut before = execute(
            logic,
            &change.before,
            change.function,
            &arguments,
            &arithmetic,
            Side::Before(Some(&after)),
        )?;
        let named = change
            .assumptions
            .iter()
            .flat_map(|it| it.sides)
            .filter(|it| matches!(it, Operand::Name(_)))
            .count();
        let mut tested = before
            .results
            .split_off(before.results.len() - named)
            .into_iter();
        let mut is_valid = !logic.any(before.faults.iter().map(|it| it.1));
        for assumption in change.assumptions {
            is_valid = is_valid & holds(logic, assumption, &mut tested)?;
        }
        if before.results.len() != after.results.len() {
            return unsupported("the number of the results changes");
        }
        let comparisons = before
            .results
            .iter()
            .zip(&after.results)
            .map(|(old, new)| compare(logic, old, new));
        let (comparisons, known) = (
            comparisons.collect::<Result<_>>()?,
            FxHashSet::from_iter(before.faults.iter().map(|it| it.1)),
        );
        let fails = logic.any(
            after
                .faults
                .iter()
                .map(|it| it.1)
                .filter(|it| !known.contains(it)),
        );
        Ok(Self {
            logic,
            floats,
            arguments,
            before,
            after,
            is_valid,
            fails,
            comparisons,
        })
    }

    /// Whether the function has no known meaning even before `change`.
    pub fn is_meaningless(logic: &'l Logic, change: &Change) -> bool {
        let run = |arguments: Vec<_>| {
            execute(
                logic,
                &change.before,
                change.function,
                &arguments,
                &Arithmetic::default(),
                Side::Before(None),
            )
        };
        arguments_of(logic, &change.before, change.function)
            .and_then(run)
            .is_err()
    }

    fn elements(&self) -> impl Iterator<Item = &Comparison<'l>> {
        self.comparisons.iter().flatten()
    }

    /// All that the first function computes on the way to an element that may change, or to a fault.
    fn sources(&self) -> FxHashSet<Term<'l>> {
        let changed = self.elements().filter(|it| {
            it.differs.as_truth() != Some(false) || it.is_poison.as_truth() != Some(false)
        });
        let mut pending = Vec::from_iter(
            changed
                .flat_map(|it| [it.differs, it.was_poison, it.is_poison])
                .chain([self.is_valid, self.fails]),
        );
        let mut sources = FxHashSet::default();
        while let Some(term) = pending.pop() {
            if sources.insert(term) {
                pending.extend(term.operands());
            }
        }
        sources
    }

    /// Whether an op that matters to the change has a freedom that the terms leave out. A constant may have been folded into one that matters.
    pub fn is_free(&self) -> Term<'l> {
        let sources = self.sources();
        let matters =
            |value: Term<'l>| sources.contains(&value) || value.operands().next().is_none();
        self.logic.any(
            self.before
                .freedoms
                .iter()
                .filter(|it| matters(it.0))
                .map(|it| it.1),
        )
    }

    /// Whether the change replaces an op whose flags let it round in another way.
    pub fn may_round_otherwise(&self) -> bool {
        let sources = self.sources();
        let is_replaced =
            |value| sources.contains(value) && !self.after.licences.contains_key(value);
        self.before
            .licences
            .iter()
            .any(|(value, licence)| licence.allows_rounding() && is_replaced(value))
    }

    /// Why equal values prove nothing, if the change gives an op a flag that allows others, and that no op which it replaces had.
    pub fn new_licence(&self) -> Option<String> {
        let surplus = |own: &Outcome<'l>, other: &Outcome<'l>| {
            let beyond = |(value, licence): (_, &Licence)| {
                licence.without(other.licences.get(value).copied().unwrap_or_default())
            };
            own.licences
                .iter()
                .map(beyond)
                .fold(Licence::default(), |all, it| all | it)
        };
        let gained = surplus(&self.after, &self.before).without(surplus(&self.before, &self.after));
        let flag = gained
            .flags()
            .next()
            .filter(|_| self.floats == Floats::Ieee)?;
        Some(format!(
            "it adds the flag `{flag}`, which lets later passes change the result"
        ))
    }

    /// Whether the change is wrong in a way that real numbers cannot show: it loses a NaN, an infinity or the sign of a zero.
    /// Each argument is one of those or 1, so that rounding plays no part.
    pub fn loses_special_value(&self) -> Term<'l> {
        let is_float = |part: &Term| matches!(part.sort(), Sort::Float(_));
        let parts = |arrays: &[Array<'l>]| {
            Vec::from_iter(arrays.iter().flat_map(|it| it.elements.iter()).copied())
        };
        let is_special = |part: Term<'l>| !is_finite(part) | part.is(0) | part.is(1) | part.is(-1);
        let arguments = parts(&self.arguments)
            .into_iter()
            .flat_map(Scalar::parts)
            .filter(is_float);
        let results = parts(&self.before.results)
            .into_iter()
            .zip(parts(&self.after.results));
        let is_lost = |((old, new), element): ((Scalar<'l>, Scalar<'l>), &Comparison<'l>)| {
            let is_loose = old.is_loose;
            let pairs = old.parts().zip(new.parts()).filter(|it| is_float(&it.0));
            let is_special = self
                .logic
                .any(pairs.map(|(old, new)| !is_finite(old) | old.is(0) & new.is(0) & !is_loose));
            !element.was_poison & element.differs & is_special
        };
        let is_lost = self.is_valid & self.logic.any(results.zip(self.elements()).map(is_lost));
        self.logic.all(arguments.map(is_special)) & (is_lost | self.is_worse())
    }

    /// Whether the second function is undefined or gives poison, where the first does neither.
    pub fn is_worse(&self) -> Term<'l> {
        self.is_valid
            & (self.fails
                | self
                    .logic
                    .any(self.elements().map(|it| !it.was_poison & it.is_poison)))
    }

    /// Whether the claim is false.
    pub fn is_broken(&self, lemmas: &Lemmas<'l>) -> Term<'l> {
        let open = self.elements().filter(|it| {
            it.differs.as_truth() != Some(false) && !lemmas.contains(&self.lemma(it).0)
        });
        self.is_worse() | self.is_valid & self.logic.any(open.map(|it| !it.was_poison & it.differs))
    }

    /// What a proof of it shows. The same ops with more flags then need no proof of their values.
    pub fn lemmas(&self) -> impl Iterator<Item = Term<'l>> {
        self.elements()
            .map(|it| self.lemma(it))
            .filter(|it| it.1)
            .map(|it| it.0)
    }

    /// That an element differs although no argument is poison, and whether nothing else makes it poison.
    fn lemma(&self, element: &Comparison<'l>) -> (Term<'l>, bool) {
        let is_argument = |term: &Term| matches!(term.operator(), Operator::Variable(_));
        let (arguments, others): (Vec<_>, Vec<_>) = element
            .was_poison
            .alternatives()
            .into_iter()
            .partition(is_argument);
        (
            self.is_valid & !self.logic.any(arguments) & element.differs,
            others.is_empty(),
        )
    }
}

fn arguments_of<'l>(logic: &'l Logic, module: &Module, function: &str) -> Result<Vec<Array<'l>>> {
    module.read(|body| {
        inputs(
            logic,
            entry(body, function)?.arguments().map(|it| it.type_ref()),
        )
    })
}

/// A variable for each element. A scalar may be poison, since another op may have made it.
fn inputs<'l, 'f>(
    logic: &'l Logic,
    types: impl Iterator<Item = TypeRef<'f>>,
) -> Result<Vec<Array<'l>>> {
    let mut numbers = 0..;
    let mut fresh = |sort| logic.variable(numbers.next().unwrap_or_default(), sort);
    let mut arguments = Vec::new();
    for of in types {
        let (kind, is_scalar) = (Kind::of(of)?, of == of.element_type());
        let Some(shape) = (if is_scalar {
            Some(Vec::new())
        } else {
            of.sizes()
        }) else {
            return unsupported(format!(
                "an argument is a `{of}`, whose shape is not static"
            ));
        };
        arguments.push(Array::new(&shape, |_| {
            let mut part = || from_bits(fresh(Sort::Bits(kind.sort.bits())), kind.sort);
            let (value, imaginary) = (part(), kind.is_complex.then(part));
            let poison = if is_scalar {
                fresh(Sort::Truth)
            } else {
                logic.truth(false)
            };
            Ok(Scalar {
                imaginary,
                poison,
                ..Scalar::new(value)
            })
        })?);
    }
    Ok(arguments)
}

fn compare<'l>(logic: &'l Logic, old: &Array<'l>, new: &Array<'l>) -> Result<Vec<Comparison<'l>>> {
    let never = logic.truth(false);
    if old.shape != new.shape {
        return Ok(vec![Comparison {
            was_poison: never,
            is_poison: never,
            differs: !never,
        }]);
    }
    let element = |(old, new): (&Scalar<'l>, &Scalar<'l>)| {
        if !old.parts().map(Term::sort).eq(new.parts().map(Term::sort)) {
            return unsupported("the type of a result changes");
        }
        let agrees = |(a, b): (Term<'l>, Term<'l>)| match old.is_loose.as_truth() {
            Some(false) => a.same(b),
            _ => a.same(b) | old.is_loose & a.is(0) & b.is(0),
        };
        let known = FxHashSet::from_iter(old.poison.alternatives());
        let is_poison = logic.any(
            new.poison
                .alternatives()
                .into_iter()
                .filter(|it| !known.contains(it)),
        );
        Ok(Comparison {
            was_poison: old.poison,
            is_poison,
            differs: !logic.all(old.parts().zip(new.parts()).map(agrees)),
        })
    };
    old.elements
        .iter()
        .zip(new.elements.iter())
        .map(element)
        .collect()
}

/// Whether `assumption` holds of each element of the next of `tested`. Integers compare as signed.
fn holds<'l>(
    logic: &'l Logic,
    assumption: &Assumption,
    tested: &mut impl Iterator<Item = Array<'l>>,
) -> Result<Term<'l>> {
    let named = Vec::from_iter(
        assumption
            .sides
            .iter()
            .filter(|it| matches!(it, Operand::Name(_)))
            .filter_map(|_| tested.next()),
    );
    let misfit = || {
        unsupported(format!(
            "`{}` does not fit the types of its values",
            assumption.text
        ))
    };
    let mut all = logic.truth(true);
    for position in 0..named[0].elements.len() {
        let (mut arrays, sort) = (named.iter(), named[0].elements[position].value.sort());
        let side = |side: &Operand| match *side {
            Operand::Name(_) => arrays
                .next()
                .filter(|it| it.shape == named[0].shape)
                .map(|it| it.elements[position].value),
            Operand::Number(Constant::Integer(whole)) if matches!(sort, Sort::Bits(_)) => {
                Some(logic.integer(whole, i128::BITS))
            }
            Operand::Number(number) => matches!(sort, Sort::Float(_)).then(|| {
                Kind {
                    sort,
                    is_complex: false,
                }
                .constant(logic, number)
            }),
        };
        match assumption
            .sides
            .iter()
            .map(side)
            .collect::<Option<Vec<_>>>()
            .and_then(|sides| test(assumption.test, &sides))
        {
            Some(truth) => all = all & if assumption.is_negated { !truth } else { truth },
            None => return misfit(),
        }
    }
    Ok(all)
}

fn test<'l>(test: Function, sides: &[Term<'l>]) -> Option<Term<'l>> {
    use opsmith_builder::model::logic::Sign::Signed;
    use {FloatPredicate as F, IntegerPredicate as I};
    let (a, b) = (*sides.first()?, *sides.last()?);
    let (float, integer) = match (test, a.sort()) {
        (Function::Eq, _) => (F::Oeq, I::Eq),
        (Function::Ne, _) => (F::Une, I::Ne),
        (Function::Lt, _) => (F::Olt, I::Slt),
        (Function::Le, _) => (F::Ole, I::Sle),
        (Function::Gt, _) => (F::Ogt, I::Sgt),
        (Function::Ge, _) => (F::Oge, I::Sge),
        (Function::IsNan, Sort::Float(_)) => return Some(a.test(Operator::IsNan)),
        (Function::IsInfinite, Sort::Float(_)) => return Some(a.test(Operator::IsInfinite)),
        (Function::IsNormal, Sort::Float(_)) => return Some(a.test(Operator::IsNormal)),
        (Function::IsFinite, Sort::Float(_)) => return Some(is_finite(a)),
        _ => return None,
    };
    match (a.sort(), b.sort()) {
        (Sort::Bits(_), Sort::Bits(_)) => compare_integers(
            integer as i64,
            a.resize(i128::BITS, Signed),
            b.resize(i128::BITS, Signed),
        ),
        (own, other) if own == other => compare_floats(float as i64, a, b),
        _ => None,
    }
}
