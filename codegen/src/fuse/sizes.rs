//! Works out sizes as polynomials in the sizes of a function's arguments, to tell when two are equal.

use opsmith_builder::model::plan::IntegerPredicate;
use opsmith_builder::model::quantity::{Quantity, Variable};
use opsmith_builder::model::{Element, ScalarOp};
use opsmith_builder::{Op, Size, Value};
use opsmith_transforms::stock::shapes::{expanded_sizes, reassociation, result_sizes};
use opsmith_transforms::stock::structured::Generic;
use opsmith_transforms::stock::symbols::product;

/// How many definitions one question may look through. What is left then counts as unknown.
const MOST_STEPS: usize = 150;

#[derive(Default)]
pub struct Sizes<'f> {
    /// What each variable stands for: a dimension of a value, or the value itself.
    unknowns: Vec<(Value<'f>, Option<usize>)>,
    steps: usize,
}

/// `op`'s operands, if it compares integers by `predicate`.
pub fn compared(op: Op<'_>, predicate: IntegerPredicate) -> Option<[Value<'_>; 2]> {
    let is_wanted = op.scalar() == Some(ScalarOp::CmpI)
        && op.attribute("predicate")?.as_integer()? == predicate as i64;
    is_wanted.then_some([op.operand(0)?, op.operand(1)?])
}

impl<'f> Sizes<'f> {
    pub fn dimension(&mut self, shaped: Value<'f>, axis: usize) -> Quantity {
        self.steps = 0;
        self.follow_dimension(shaped, axis)
    }

    pub fn shape(&mut self, shaped: Value<'f>) -> Vec<Quantity> {
        (0..shaped.shape().len())
            .map(|axis| self.dimension(shaped, axis))
            .collect()
    }

    pub fn integer(&mut self, value: Value<'f>) -> Quantity {
        self.steps = 0;
        self.follow_integer(value)
    }

    fn unknown(&mut self, value: Value<'f>, axis: Option<usize>) -> Quantity {
        let position = self
            .unknowns
            .iter()
            .position(|&known| known == (value, axis))
            .unwrap_or_else(|| {
                self.unknowns.push((value, axis));
                self.unknowns.len() - 1
            });
        match axis {
            Some(_) => Quantity::size(position),
            None => Variable::Attribute {
                attribute: position,
                item: 0,
                signed: true,
            }
            .into(),
        }
    }

    fn definition(&mut self, value: Value<'f>) -> Option<Op<'f>> {
        self.steps += 1;
        value.definition().filter(|_| self.steps < MOST_STEPS)
    }

    fn follow_size(&mut self, size: Size<'f>) -> Quantity {
        match size {
            Size::Static(size) => (size as i128).into(),
            Size::Dynamic(value) => self.follow_integer(value),
        }
    }

    fn follow_dimension(&mut self, shaped: Value<'f>, axis: usize) -> Quantity {
        if let Some(Some(size)) = shaped.shape().get(axis) {
            return (*size as i128).into();
        }
        let found = self.definition(shaped).and_then(|op| {
            Some(match op.name() {
                "tensor.empty" => {
                    self.follow_size(*result_sizes(shaped.type_ref(), &op.operands()).get(axis)?)
                }
                "tensor.cast" => self.follow_dimension(op.operand(0)?, axis),
                "tensor.expand_shape" => self.follow_size(*expanded_sizes(op)?.get(axis)?),
                "tensor.reshape" => self.follow_integer(*listed_sizes(op)?.get(axis)?),
                "tensor.collapse_shape" => {
                    let (source, groups) = (op.operand(0)?, reassociation(op));
                    product(
                        groups
                            .get(axis)?
                            .iter()
                            .map(|&part| self.follow_dimension(source, part)),
                    )
                }
                _ => self.follow_dimension(
                    Generic::read(op)?.outputs.get(shaped.position())?.value,
                    axis,
                ),
            })
        });
        found.unwrap_or_else(|| self.unknown(shaped, Some(axis)))
    }

    fn follow_integer(&mut self, value: Value<'f>) -> Quantity {
        let is_word = |value: Value| {
            matches!(
                value.type_ref().element(),
                Some(Element::Index | Element::I64)
            ) && !value.type_ref().is_tensor()
        };
        let found = self
            .definition(value)
            .filter(|_| is_word(value))
            .and_then(|op| {
                Some(match (op.name(), &op.operands()[..]) {
                    ("arith.constant", _) => value.as_integer()?.into(),
                    ("tensor.dim", &[shaped, axis]) => {
                        self.follow_dimension(shaped, axis.as_integer()?.try_into().ok()?)
                    }
                    ("arith.index_cast", &[source]) if is_word(source) => {
                        self.follow_integer(source)
                    }
                    ("arith.muli", &[left, right]) => {
                        self.follow_integer(left) * self.follow_integer(right)
                    }
                    // An exporter infers a size that is negative, but a size never is.
                    ("arith.select", &[test, _, otherwise]) => {
                        let [size, zero] = compared(test.definition()?, IntegerPredicate::Slt)?;
                        let is_size = zero.as_integer() == Some(0)
                            && Quantity::default().is_at_most(&self.follow_integer(size));
                        is_size.then(|| self.follow_integer(otherwise))?
                    }
                    _ => return None,
                })
            });
        found.unwrap_or_else(|| self.unknown(value, None))
    }
}

/// The sizes that a `tensor.reshape` is given, if they are listed one by one.
pub fn listed_sizes(reshape: Op<'_>) -> Option<Vec<Value<'_>>> {
    let list = reshape.operand(1)?.definition()?;
    (list.name() == "tensor.from_elements").then(|| list.operands().to_vec())
}
