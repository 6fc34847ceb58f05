//! A run-time error should give the numbers that are to blame.
//!
//! A `cf.assert` carries only a fixed text, and checks must stay stock IR. So the numbers are taken
//! from the comparison that it tests, by code that runs only once it has failed.

use opsmith_builder::model::plan::IntegerPredicate::{self, *};
use opsmith_builder::model::{Element, ScalarOp};
use opsmith_builder::{Builder, Error, ErrorKind, Op, Result, Value};
use opsmith_transforms::stock::ops::integer;
use rustc_hash::FxHashSet;

/// Each comparison whose numbers tell something, and how they read when it is false.
const WORDINGS: [(IntegerPredicate, &str); 6] = [
    (Ult, "the index is $0, but the size is $1"),
    (Eq, "$0 != $1"),
    (Sle, "$0 > $1"),
    (Sge, "$0 < $1"),
    (Slt, "$0 >= $1"),
    (Sgt, "$0 <= $1"),
];

pub fn message_of(assertion: Op) -> String {
    let message = assertion.attribute("msg").and_then(|text| text.as_text());
    message.unwrap_or_default().into()
}

/// What a failure code stands for.
pub struct Fault {
    /// The error without any numbers.
    pub error: Error,
    /// How the numbers read, if it has any.
    pub wording: Option<&'static str>,
}

impl Fault {
    pub fn new(assertion: Op, evidence: Option<&Evidence>) -> Self {
        let error = Error::new(ErrorKind::Runtime, message_of(assertion));
        Self {
            error: error.at(assertion.location().place()),
            wording: evidence.map(|evidence| evidence.wording),
        }
    }

    pub fn error_with(&self, numbers: [isize; 2]) -> Error {
        let Some(wording) = self.wording else {
            return self.error.clone();
        };
        let message = opsmith_runtime::process::explain(self.error.message(), wording, numbers);
        Error::new(ErrorKind::Runtime, message).at(self.error.place().cloned())
    }
}

/// Comparisons of one kind, of which at least one is false whenever an assertion fails.
pub struct Evidence<'f> {
    pub predicate: IntegerPredicate,
    wording: &'static str,
    /// The two sides of each.
    pub comparisons: Vec<[Value<'f>; 2]>,
}

impl<'f> Evidence<'f> {
    pub fn of(assertion: Op<'f>) -> Option<Self> {
        // Our checks name their op first. The message of any other stays word for word.
        if !message_of(assertion).starts_with('`') {
            return None;
        }
        let (mut tests, mut seen) = (Vec::new(), FxHashSet::default());
        let mut pending = vec![assertion.operand(0)?];
        while let Some(condition) = pending.pop() {
            if !seen.insert(condition) || condition.as_integer().is_some_and(|truth| truth != 0) {
                continue;
            }
            let op = condition.definition()?;
            match op.scalar()? {
                ScalarOp::CmpI => tests.push(op),
                // The other side is an excuse, such as that a loop is empty.
                ScalarOp::OrI => pending.push(op.operand(0)?),
                ScalarOp::AndI => pending.extend(op.operands()),
                ScalarOp::Select => pending.extend_from_slice(&op.operands()[1..]),
                _ => return None,
            }
        }
        let (mut kind, mut comparisons) = (None, Vec::new());
        for test in tests {
            let mut number = test.attribute("predicate")?.as_integer()?;
            let mut sides = [test.operand(0)?, test.operand(1)?];
            // Folding turns a comparison round if its left side is constant.
            if number == Ugt as i64 {
                number = Ult as i64;
                sides.reverse();
            }
            let own = (number, sides[0].type_ref());
            // An excuse is all that is left of a check that has folded to false.
            let is_excuse = number == Eq as i64 && sides[1].as_integer() == Some(0);
            if is_excuse || *kind.get_or_insert(own) != own {
                return None;
            }
            comparisons.push(sides);
        }
        let (number, _) = kind?;
        let (predicate, wording) = WORDINGS.into_iter().find(|row| row.0 as i64 == number)?;
        Some(Self {
            predicate,
            wording,
            comparisons,
        })
    }

    /// The sides of a comparison that is false, given that one is. `read` gives the value of a side.
    pub fn sides(
        &self,
        builder: &Builder<'f>,
        read: impl Fn(Value<'f>) -> Result<Value<'f>>,
    ) -> Result<[Value<'f>; 2]> {
        let [left, right] = self.comparisons[0];
        let mut chosen = [read(left)?, read(right)?];
        for &[left, right] in &self.comparisons[1..] {
            let sides = [read(left)?, read(right)?];
            let holds = builder.compare_integers(self.predicate, sides[0], sides[1])?;
            for (chosen, side) in chosen.iter_mut().zip(sides) {
                *chosen = builder.apply(ScalarOp::Select, &[holds, *chosen, side])?;
            }
        }
        Ok(chosen)
    }
}

/// `number` as an index. One that is too wide saturates.
pub fn to_word<'f>(builder: &Builder<'f>, mut number: Value<'f>) -> Result<Value<'f>> {
    if number.type_ref().integer_bits() > Some(i64::BITS) {
        for (op, limit) in [(ScalarOp::MinSI, i64::MAX), (ScalarOp::MaxSI, i64::MIN)] {
            let limit = integer(builder, limit.into(), number.type_ref())?;
            number = builder.apply(op, &[number, limit])?;
        }
    }
    builder.index_cast(number, Element::Index)
}
