//! To tell when two sizes are equal, this works them out as polynomials in the sizes of the arguments.

use opsmith_builder::model::plan::IntegerPredicate;
use opsmith_builder::model::quantity::Quantity;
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
        let axes = 0..shaped.shape().len();
        axes.map(|axis| self.dimension(shaped, axis)).collect()
    }

    pub fn integer(&mut self, value: Value<'f>) -> Quantity {
        self.steps = 0;
        self.follow_integer(value)
    }

    fn unknown(&mut self, value: Value<'f>, axis: Option<usize>) -> Quantity {
        let earlier = self.unknowns.iter().position(|&each| each == (value, axis));
        let position = earlier.unwrap_or(self.unknowns.len());
        if earlier.is_none() {
            self.unknowns.push((value, axis));
        }
        match axis {
            Some(_) => Quantity::size(position),
            None => Quantity::scalar(position),
        }
    }

    fn definition(&mut self, value: Value<'f>) -> Option<Op<'f>> {
        self.steps += 1;
        if self.steps >= MOST_STEPS {
            return None;
        }
        value.definition()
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
        let found = self.defined_dimension(shaped, axis);
        found.unwrap_or_else(|| self.unknown(shaped, Some(axis)))
    }

    /// What the op that makes `shaped` tells of one of its sizes.
    fn defined_dimension(&mut self, shaped: Value<'f>, axis: usize) -> Option<Quantity> {
        let op = self.definition(shaped)?;
        Some(match op.name() {
            "tensor.empty" => {
                self.follow_size(*result_sizes(shaped.type_ref(), &op.operands()).get(axis)?)
            }
            "tensor.cast" => self.follow_dimension(op.operand(0)?, axis),
            "tensor.expand_shape" => self.follow_size(*expanded_sizes(op)?.get(axis)?),
            "tensor.reshape" => self.follow_integer(*listed_sizes(op)?.get(axis)?),
            "tensor.collapse_shape" => {
                let (source, groups) = (op.operand(0)?, reassociation(op));
                let parts = groups.get(axis)?.iter();
                product(parts.map(|&part| self.follow_dimension(source, part)))
            }
            _ => {
                let start = Generic::read(op)?.outputs.get(shaped.position())?.value;
                self.follow_dimension(start, axis)
            }
        })
    }

    fn follow_integer(&mut self, value: Value<'f>) -> Quantity {
        let found = self.defined_integer(value);
        found.unwrap_or_else(|| self.unknown(value, None))
    }

    /// What the op that makes `value` tells of it.
    fn defined_integer(&mut self, value: Value<'f>) -> Option<Quantity> {
        let op = self.definition(value)?;
        if !is_word(value) {
            return None;
        }
        Some(match (op.scalar(), &op.operands()[..]) {
            (None, &[shaped, axis]) if op.name() == "tensor.dim" => {
                self.follow_dimension(shaped, axis.as_integer()?.try_into().ok()?)
            }
            (Some(ScalarOp::Constant), _) => value.as_integer()?.into(),
            (Some(ScalarOp::IndexCast), &[source]) if is_word(source) => {
                self.follow_integer(source)
            }
            (Some(ScalarOp::MulI), &[left, right]) => {
                self.follow_integer(left) * self.follow_integer(right)
            }
            // An exporter infers a size that is negative, but a size never is.
            (Some(ScalarOp::Select), &[test, _, otherwise]) => {
                let [size, zero] = compared(test.definition()?, IntegerPredicate::Slt)?;
                let is_size = zero.as_integer() == Some(0)
                    && Quantity::default().is_at_most(&self.follow_integer(size));
                is_size.then(|| self.follow_integer(otherwise))?
            }
            _ => return None,
        })
    }
}

fn is_word(value: Value) -> bool {
    let of = value.type_ref();
    matches!(of.element(), Some(Element::Index | Element::I64)) && !of.is_tensor()
}

/// The sizes that a `tensor.reshape` is given, if they are listed one by one.
pub fn listed_sizes(reshape: Op<'_>) -> Option<Vec<Value<'_>>> {
    let list = reshape.operand(1)?.definition()?;
    (list.name() == "tensor.from_elements").then(|| list.operands().to_vec())
}
