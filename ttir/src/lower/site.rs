//! The op that is being lowered. It notes which attributes have been read, so that none is ignored.

use super::formula::{element, index, read, whole};
use crate::attributes::is_remark;
use crate::build::each;
use crate::constants::converted;
use crate::precision::working;
use crate::shape::{axis, rank, shape, volume};
use opsmith_builder::dialect::{Property, wire};
use opsmith_builder::ir::Attribute;
use opsmith_builder::model::declaration::Expression;
use opsmith_builder::model::{Constant, Container, Declaration, Element};
use opsmith_builder::{Builder, Call, Error, ErrorKind, Op, Result, Size, Value};
use std::cell::RefCell;
use std::rc::Rc;

/// An op, with signless operands, and the shape and the element of the tensor to make.
#[derive(Clone)]
pub struct Site<'f> {
    pub f: Builder<'f>,
    pub op: Op<'f>,
    pub operands: Vec<Value<'f>>,
    pub shape: Vec<usize>,
    pub element: Element,
    consumed: Rc<RefCell<Vec<String>>>,
}

impl<'f> Site<'f> {
    /// Starts to lower `op`, which makes a tensor like `result`.
    pub fn new(f: &Builder<'f>, op: Op<'f>, result: Value<'f>) -> Result<Self> {
        let operands = each(&op.operands(), |value| signless(f, op, value))?;
        Ok(Self {
            f: *f,
            op,
            operands,
            shape: shape(result),
            element: element_of(op, result)?,
            consumed: Rc::default(),
        })
    }

    /// Notes attributes that the lowering obeys without [`get`](Self::get): the verifier ties them
    /// to the types, a helper reads them, or each of their values asks for what it does anyway.
    pub fn accept(&self, names: &[&str]) {
        let names = names.iter().map(|&name| name.to_owned());
        self.consumed.borrow_mut().extend(names);
    }

    /// Fails if the op has an attribute that its lowering has not looked at.
    pub fn check_attributes(&self) -> Result<()> {
        let consumed = self.consumed.borrow();
        for (name, value) in self.op.attributes() {
            if consumed.iter().all(|known| known != name) && !is_remark(self.op, name, value) {
                let problem =
                    format_args!("has the attribute `{name}`, whose meaning is not known");
                return Err(self.mistake(problem));
            }
        }
        Ok(())
    }

    pub fn mistake(&self, problem: impl std::fmt::Display) -> Error {
        let problem = format_args!("cannot be lowered: it {problem}");
        self.op.error(ErrorKind::Unsupported, problem)
    }

    pub fn get<T: Property<'f>>(&self, name: &str) -> Result<T> {
        self.accept(&[name]);
        let found = self.op.property(name);
        found.ok_or_else(|| self.mistake(format_args!("has no valid `{name}`")))
    }

    pub fn optional<T: Property<'f>>(&self, name: &str) -> Result<Option<T>> {
        self.op.attribute(name).map(|_| self.get(name)).transpose()
    }

    /// An attribute that is an integer or a float.
    pub fn number(&self, name: &str) -> Result<Constant> {
        let found = self.get::<Attribute>(name)?.as_constant();
        found.ok_or_else(|| self.mistake(format_args!("needs a number in `{name}`")))
    }

    /// The dimension of the first operand that the attribute `name` names.
    pub fn axis(&self, name: &str) -> Result<usize> {
        Ok(axis(self.get(name)?, rank(self.operands[0])))
    }

    /// The same site, making an intermediate tensor.
    pub fn making(&self, shape: &[usize], element: Element) -> Self {
        Self {
            shape: shape.to_vec(),
            element,
            ..self.clone()
        }
    }

    /// The indices of the element that a formula gives.
    pub fn indices(&self) -> Vec<Expression> {
        (0..self.shape.len()).map(index).collect()
    }

    /// The type to compute in, which holds all operands and the result.
    pub fn working_type(&self) -> Element {
        working(self.operands.iter().copied().map(element), self.element)
    }

    /// The tensor whose element at [`indices`](Self::indices) is `value`, converted.
    pub fn compute(&self, inputs: &[Value<'f>], value: Expression) -> Result<Value<'f>> {
        let sizes = |shape: &[usize]| Vec::from_iter(shape.iter().copied().map(whole));
        let mut declaration = Declaration::new(self.op.name());
        for (position, &input) in inputs.iter().enumerate() {
            let (name, of) = (format!("x{position}"), element(input).name());
            declaration = declaration.input(&name, of, sizes(&shape(input)));
        }
        let definition = declaration
            .output("y", self.element.name(), sizes(&self.shape))
            .assign("y", self.indices(), value.cast(self.element.name()))
            .resolve()
            .map_err(|error| self.mistake(format_args!("has no formula: {}", error.message)))?;
        let call = Call::new(&definition, inputs.iter().copied());
        Ok(call.emit_here(&self.f)?[0])
    }

    pub fn empty(&self) -> Result<Value<'f>> {
        let sizes: Vec<_> = self.shape.iter().copied().map(Size::Static).collect();
        let empty = self.f.allocate(Container::Tensor, self.element, &sizes)?;
        Ok(empty.with_sign(!self.element.is_unsigned()))
    }

    pub fn fill(&self, number: Constant) -> Result<Value<'f>> {
        let of = self.f.element_type(self.element);
        let scalar = self.f.constant(converted(number, self.element), of)?;
        let filled = self.f.fill(scalar, self.empty()?)?;
        Ok(filled.with_sign(!self.element.is_unsigned()))
    }

    /// `value` with elements of the site's type.
    pub fn convert(&self, value: Value<'f>) -> Result<Value<'f>> {
        if element(value) == self.element {
            Ok(value)
        } else {
            self.copy(value)
        }
    }

    /// [`convert`](Self::convert), which always gives a new value.
    pub fn copy(&self, value: Value<'f>) -> Result<Value<'f>> {
        let site = self.making(&shape(value), self.element);
        site.compute(&[value], read(0, site.indices()))
    }

    /// The elements of `value` in the shape `to`.
    pub fn reshape(&self, value: Value<'f>, to: &[usize]) -> Result<Value<'f>> {
        let (from, f) = (shape(value), &self.f);
        if from == to {
            return Ok(value);
        } else if volume(&from) != volume(to) {
            return Err(self.mistake(format_args!("cannot make {to:?} of the shape {from:?}")));
        }
        // Both go by way of one dimension, or of none for a lone element.
        let flat = Vec::from_iter(Some(volume(to)).filter(|&count| count != 1));
        let regroup = |name, source, result: &[usize], rank: usize| {
            let groups = vec![Vec::from_iter(0..rank as i64); flat.len()];
            let groups = wire::Groups(groups).write(f)?;
            let of = f.tensor_type(result.to_vec(), value.type_ref().element_type(), None)?;
            let op = f.op(name).operands(&[source]).results(&[of]);
            op.attribute("reassociation", groups).build()
        };
        let mut result = value;
        if from != flat {
            result = regroup("tensor.collapse_shape", result, &flat, from.len())?.result()?;
        }
        if to != flat {
            let op = regroup("tensor.expand_shape", result, to, to.len())?;
            f.set_attribute(op, "static_output_shape", to.to_vec().write(f)?)?;
            result = op.result()?;
        }
        Ok(result.with_sign(!element(value).is_unsigned()))
    }
}

/// The element of an operand or a result of `op`.
pub fn element_of(op: Op, value: Value) -> Result<Element> {
    let of = value.type_ref();
    let is_plain = of.is_tensor() && of.encoding().is_none() && of.sizes().is_some();
    of.number().filter(|_| is_plain).ok_or_else(|| {
        let needs = "static tensors of floats or integers, with no encoding";
        let problem = format_args!("cannot be lowered at the type `{of}`; it needs {needs}");
        op.error(ErrorKind::Unsupported, problem)
    })
}

/// `value` in a type that linalg takes. It remembers its sign.
fn signless<'f>(f: &Builder<'f>, op: Op<'f>, value: Value<'f>) -> Result<Value<'f>> {
    let element = element_of(op, value)?;
    let of = f.with_element(value.type_ref(), element)?;
    Ok(f.bitcast(value, of)?.with_sign(!element.is_unsigned()))
}
