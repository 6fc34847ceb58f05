//! Matching one op against the type that its constructor returns.

use crate::dialect::{Count, Description, Formula, Property, Ranges, Traits};
use crate::emit::Group;
use crate::ir::{Op, Value, matched};
use crate::recognize::{Recognized, recognize};
use crate::sign::{Readings, Tie};
use crate::{Region, Values};
use itertools::Itertools;
use opsmith_model::declaration::Role;
use opsmith_model::{AttributeValue, Constant, Definition, Function};
use smallvec::SmallVec;
use std::ops::Range;

/// An op, a structured op or a class of ops, as a pattern.
#[diagnostic::on_unimplemented(message = "`{Self}` is not an op that a pattern can match")]
pub trait Pattern<'f> {
    /// What is known of it.
    const DESCRIPTION: &'static Description;

    /// A tuple of its operands.
    type Operands;

    /// A struct of its operands and attributes.
    type Fields;

    /// What a tuple pattern sees of a match.
    fn operands(found: &Found<'f>) -> Option<Self::Operands>;

    /// What a struct pattern sees of a match.
    fn fields(found: &Found<'f>) -> Option<Self::Fields>;
}

impl<'f> Op<'f> {
    /// Whether it is a `P`: that op, an op of that class, or linalg that computes that formula.
    pub fn is<P: Pattern<'f>>(self) -> bool {
        !Found::all(P::DESCRIPTION, self, None, || true).is_empty()
    }

    /// Its operands and attributes by name, if it [`is`](Self::is) a `P`.
    pub fn fields<P: Pattern<'f>>(self) -> Option<P::Fields> {
        Found::all(P::DESCRIPTION, self, None, || true)
            .first()?
            .fields::<P>()
    }
}

impl<'f> Value<'f> {
    /// The operands and attributes by name, if this is the first result of a `P` with no effects.
    pub fn fields<P: Pattern<'f>>(self) -> Option<P::Fields> {
        Found::nested(P::DESCRIPTION, self, 0)
            .first()?
            .fields::<P>()
    }
}

/// One way in which an op matches, for a rule that does [its own matching](super::Rule::with_matcher).
pub struct Found<'f> {
    /// The op, then any others that it takes to compute a formula.
    pub(super) ops: SmallVec<[Op<'f>; 1]>,
    pub(super) operands: Values<'f>,
    /// Empty if each group has one operand.
    ranges: Vec<Range<usize>>,
    /// The attributes of a structured op.
    values: Vec<AttributeValue>,
    /// The signs that a structured op can be read with. The checks inside its ops are part of its
    /// formula, which its replacement takes over.
    pub(super) formula: Option<Box<Readings<'f>>>,
    /// The sign that the rest of the pattern reads its result with.
    sign: Option<bool>,
}

/// Every way in which an op matches.
pub type Ways<'f> = SmallVec<[Found<'f>; 2]>;

impl<'f> Found<'f> {
    /// The ways in which `op` matches as the root of a rule. It may have effects only if it is
    /// named outright, since the rule then knows what it replaces.
    pub fn root(description: &'static Description, op: Op<'f>) -> Ways<'f> {
        let is_named =
            description.has_member.is_none() || description.traits.has(Traits::LINALG_FORM);
        Self::all(description, op, None, || {
            is_named && may_be_root(op) || op.is_effect_free()
        })
    }

    /// `op` as the root of a rule that matches anything, if it has no effects.
    pub fn any(op: Op<'f>) -> Option<Self> {
        op.is_effect_free().then(|| Self::plain(op, Values::new()))
    }

    /// `op` if it is called `name`: as a root, or else as what gives `result`.
    pub(super) fn named(name: &str, op: Op<'f>, result: Option<Value<'f>>) -> Option<Self> {
        let is_allowed = match result {
            Some(value) => value.position() == 0 && op.is_effect_free(),
            None => may_be_root(op),
        };
        if op.name() != name || !is_allowed {
            return None;
        }
        let mut operands = op.operands();
        Tie::label(op, &mut operands, result);
        Some(Self::plain(op, operands))
    }

    #[inline]
    fn plain(op: Op<'f>, operands: Values<'f>) -> Self {
        Self {
            ops: [op].into(),
            operands,
            ranges: Vec::new(),
            values: Vec::new(),
            formula: None,
            sign: None,
        }
    }

    /// The ways in which `value` is the result `position` of a match. That has no effects, since a
    /// rule could drop, repeat or move them.
    pub fn nested(
        description: &'static Description,
        value: Value<'f>,
        position: usize,
    ) -> Ways<'f> {
        match value.definition() {
            Some(op) => Self::all(description, op, Some((value, position)), || {
                op.is_effect_free()
            }),
            None => Ways::new(),
        }
    }

    /// An op with no formula matches only if `effects_allow` it.
    #[inline]
    fn all(
        description: &'static Description,
        op: Op<'f>,
        result: Option<(Value<'f>, usize)>,
        effects_allow: impl FnOnce() -> bool,
    ) -> Ways<'f> {
        let is_result = result.is_none_or(|(value, position)| value.position() == position);
        let is_named = match description.has_member {
            Some(has_member) => has_member(op),
            None => op.name() == description.name,
        };
        let mut ways = Ways::new();
        match description.formula {
            Some(formula) => Self::add_structured(
                &mut ways,
                formula,
                op,
                result,
                (is_named && description.dialect.is_some()).then_some(is_result),
            ),
            None if is_named && is_result && effects_allow() => {
                Self::add_plain(&mut ways, description, op, result.map(|(value, _)| value))
            }
            None => {}
        }
        ways
    }

    fn add_plain(
        ways: &mut Ways<'f>,
        description: &Description,
        op: Op<'f>,
        result: Option<Value<'f>>,
    ) {
        let mut operands = op.operands();
        Tie::label(op, &mut operands, result);
        let is_simple = !description.traits.has(Traits::OPERAND_SEGMENTS)
            && description
                .operands
                .iter()
                .all(|port| port.count == Count::One);
        let ranges = if is_simple {
            (operands.len() == description.operands.len()).then(Vec::new)
        } else {
            description.operand_ranges(op).map(Ranges::into_vec)
        };
        let Some(ranges) = ranges else { return };
        let swapped = match operands[..] {
            [left, right] if left != right && description.commutes(Some(op)) => {
                Some((Values::from_slice(&[right, left]), ranges.clone()))
            }
            _ => None,
        };
        let found = |operands, ranges| Self {
            ranges,
            sign: result.and_then(Value::given_sign),
            ..Self::plain(op, operands)
        };
        ways.push(found(operands, ranges));
        if let Some((operands, ranges)) = swapped {
            ways.push(found(operands, ranges));
        }
    }

    /// If `op` is the named form, `named` says whether the wanted result is the one that is given.
    fn add_structured(
        ways: &mut Ways<'f>,
        formula: Formula,
        op: Op<'f>,
        result: Option<(Value<'f>, usize)>,
        named: Option<bool>,
    ) {
        let Ok(definition) = (formula.definition)() else {
            return;
        };
        let recognized = |(binding, readings)| Recognized {
            binding,
            ops: vec![op],
            readings,
        };
        let found = match named {
            Some(true) => Vec::from_iter(
                Formula::read_with_signs(&definition, op)
                    .into_iter()
                    .map(recognized),
            ),
            Some(false) => return,
            None => recognize(&definition, op, result),
        };
        for mut way in found {
            if let Some((value, _)) = result
                && let Some(signed) = value.given_sign()
            {
                way.readings.require(value, signed);
            }
            if way.readings.is_possible() {
                ways.push(Self::structured(&definition, way));
            }
        }
    }

    fn structured(definition: &Definition, way: Recognized<'f>) -> Self {
        let Recognized {
            mut binding,
            ops,
            readings,
        } = way;
        readings.label(definition, &mut binding.operands);
        let mut read = Vec::from_iter(binding.operands.into_iter().enumerate());
        read.retain(|(position, _)| definition.reads(*position));
        let declared = &definition.declaration().operands;
        read.sort_by_key(|(position, _)| declared[*position].role == Role::Output);
        let operands = read.into_iter().filter_map(|(_, value)| value).collect();
        Self {
            ops: ops.into(),
            operands,
            ranges: Vec::new(),
            values: binding.attributes,
            formula: Some(Box::new(readings)),
            sign: None,
        }
    }

    /// The op that matched.
    pub fn op(&self) -> Op<'f> {
        self.ops[0]
    }

    fn fields<P: Pattern<'f>>(&self) -> Option<P::Fields> {
        self.note_disguise();
        P::fields(self)
    }

    /// Keeps `like` from copying linalg that is only a part of the formula, or that
    /// has the formula's operands in other places.
    pub(super) fn note_disguise(&self) {
        let op = self.op();
        if self.formula.is_some() && op.name().starts_with("linalg.") {
            let is_plain = op.operands().starts_with(&self.operands)
                && (op.name() != "linalg.generic" || self.operands.iter().all_unique());
            if !is_plain {
                matched::note_disguised(op);
            }
        }
    }

    /// `ways`, in which a constant is read with the sign that a literal needs to equal it.
    pub fn for_literal(mut ways: Ways<'f>, signed: bool) -> Ways<'f> {
        for way in &mut ways {
            way.sign = Some(signed);
        }
        ways
    }

    /// The number of an `arith.constant`, as the op that uses it reads it.
    pub fn number(&self) -> Option<Constant> {
        self.op().results().next()?.matched_constant(self.sign)
    }

    /// The operands in `group`.
    #[inline]
    pub fn operands<T: Group<'f>>(&self, group: usize) -> Option<T> {
        let range = self.ranges.get(group).cloned().unwrap_or(group..group + 1);
        T::from_values(self.operands.get(range)?)
    }

    /// The attribute `name`, or `Some(None)` if the op has none. `None` if it is not a `T`.
    pub fn attribute<T: Property<'f>>(&self, name: &str) -> Option<Option<T>> {
        match self.op().attribute(name) {
            Some(found) => T::read(found).map(Some),
            None => Some(None),
        }
    }

    /// The attribute at `position` of a structured op.
    pub fn value<T: FromAttributeValue>(&self, position: usize) -> Option<T> {
        T::from_value(self.values.get(position)?)
    }
}

/// A right side must account for the effects in the root's regions. In a linalg op, those are checks that it cannot see.
fn may_be_root(op: Op) -> bool {
    op.region_count() == 0
        || !op.name().starts_with("linalg.")
        || !op.regions().any(Region::has_effects)
}

/// What an attribute of a structured op is in a pattern.
pub trait FromAttributeValue: Sized {
    /// It, if `value` is of this type.
    fn from_value(value: &AttributeValue) -> Option<Self>;
}

macro_rules! from_values {
    ($($($native:ty)*: $pattern:pat => $result:expr;)*) => {$($(
        impl FromAttributeValue for $native {
            fn from_value(value: &AttributeValue) -> Option<Self> {
                if let $pattern = *value { $result } else { None }
            }
        }
    )*)*};
}

from_values! {
    i8 i16 i32 i64 isize u8 u16 u32 u64 usize: AttributeValue::Scalar(Constant::Integer(whole)) => whole.try_into().ok();
    f32 f64: AttributeValue::Scalar(Constant::Float(float)) => Some(float as Self);
    bool: AttributeValue::Scalar(Constant::Integer(whole)) => Some(whole != 0);
    Function: AttributeValue::Function(function) => Some(function);
}

impl<T: TryFrom<i128>, const N: usize> FromAttributeValue for [T; N] {
    fn from_value(value: &AttributeValue) -> Option<Self> {
        let AttributeValue::Array(items) = value else {
            return None;
        };
        let items = items.iter().map(|&item| item.try_into().ok());
        items.collect::<Option<Vec<T>>>()?.try_into().ok()
    }
}
