//! The op that is being lowered, and the pieces that its formulas are made of.

use crate::ttir::shape::{axis, rank, shape, volume};
use opsmith_builder::dialect::Property;
use opsmith_builder::ir::Attribute;
use opsmith_builder::model::declaration::{Expression, Reducer, Reduction, Syntax};
use opsmith_builder::model::{Constant, Container, Declaration, Element, Function};
use opsmith_builder::rewrite::rounded;
use opsmith_builder::{Builder, Call, Error, ErrorKind, Op, Result, Size, Value};

/// An op, with signless operands, and the shape and the element of the tensor to make.
#[derive(Clone)]
pub struct Site<'f> {
    pub f: Builder<'f>,
    pub op: Op<'f>,
    pub operands: Vec<Value<'f>>,
    pub shape: Vec<usize>,
    pub element: Element,
}

impl<'f> Site<'f> {
    pub fn mistake(&self, problem: impl std::fmt::Display) -> Error {
        let problem = format_args!("cannot be lowered: it {problem}");
        self.op.error(ErrorKind::Unsupported, problem)
    }

    pub fn get<T: Property<'f>>(&self, name: &str) -> Result<T> {
        let found = self.op.property(name);
        found.ok_or_else(|| self.mistake(format_args!("has no valid `{name}`")))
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
        common(
            self.operands
                .iter()
                .copied()
                .map(element)
                .chain([self.element]),
        )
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
        let scalar = self.f.constant(rounded(number, self.element), of)?;
        let filled = self.f.fill(scalar, self.empty()?)?;
        Ok(filled.with_sign(!self.element.is_unsigned()))
    }

    /// `value` with elements of the site's type.
    pub fn convert(&self, value: Value<'f>) -> Result<Value<'f>> {
        if element(value) == self.element {
            return Ok(value);
        }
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
            let all = format!("{:?}", Vec::from_iter(0..rank));
            let groups = f.parse_attribute(&format!("[{}]", all.repeat(flat.len())))?;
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

/// The element of a signless tensor, with its sign.
pub fn element(value: Value) -> Element {
    value.element().expect("a site has only tensors of numbers")
}

/// A type that holds all of `elements`. Halves are computed in `f32`, and `bool`s as integers.
pub fn common(elements: impl IntoIterator<Item = Element>) -> Element {
    let numbers = elements.into_iter().filter(|&each| each != Element::Bool);
    let join = |left: Element, right: Element| match (left, right) {
        _ if left == right => left,
        (Element::F64, _) | (_, Element::F64) => Element::F64,
        _ if left.is_float() || right.is_float() => Element::F32,
        _ => Element::I64,
    };
    numbers.reduce(join).unwrap_or(Element::I64).wide()
}

/// [`common`], for a function that only floats have.
pub fn float(element: Element) -> Element {
    match element.is_float() {
        true => element,
        false => Element::F64,
    }
}

pub fn whole(number: usize) -> Expression {
    Syntax::Integer(number as i128).into()
}

pub fn literal(number: Constant, of: Element) -> Expression {
    let syntax = match number {
        Constant::Integer(whole) => Syntax::Integer(whole),
        Constant::Float(float) => Syntax::Float(float),
    };
    Expression::from(syntax).cast(of.name())
}

pub fn apply<const N: usize>(function: Function, arguments: [Expression; N]) -> Expression {
    Expression::apply(function, arguments)
}

/// The index along one dimension of the result.
pub fn index(axis: usize) -> Expression {
    Syntax::Name(format!("d{axis}")).into()
}

/// The input at `position`.
pub fn input(position: usize) -> Expression {
    Syntax::Name(format!("x{position}")).into()
}

pub fn read(position: usize, subscripts: Vec<Expression>) -> Expression {
    Expression::read(input(position), subscripts)
}

/// The last of `subscripts`, with 0 for each dimension of `shape` that is broadcast.
pub fn stretched(shape: &[usize], subscripts: &[Expression]) -> Vec<Expression> {
    let last = &subscripts[subscripts.len().saturating_sub(shape.len())..];
    let subscript = |(&extent, subscript): (_, &Expression)| match extent {
        1 => whole(0),
        _ => subscript.clone(),
    };
    shape.iter().zip(last).map(subscript).collect()
}

/// Combines `body` over new indices, which have the ranges `extents`.
pub fn over(
    reducer: Reducer,
    extents: &[usize],
    body: impl FnOnce(&[Expression]) -> Expression,
) -> Expression {
    // A reduction needs an index, and the `_` lets one go unused.
    let ranges = if extents.is_empty() { &[1] } else { extents };
    let names: Vec<_> = (0..ranges.len()).map(|each| format!("_k{each}")).collect();
    let indices: Vec<Expression> = names.iter().map(|name| name.as_str().into()).collect();
    let reduction = Reduction {
        reducer,
        ranges: ranges.iter().map(|&end| (whole(0), whole(end))).collect(),
        body: body(&indices[..extents.len()]),
        indices: names.into_iter().map(Into::into).collect(),
    };
    Syntax::Reduce(reduction).into()
}

pub fn sum(extents: &[usize], body: impl FnOnce(&[Expression]) -> Expression) -> Expression {
    over(Reducer::With(Function::Add), extents, body)
}

/// The subscripts that have each of `indices` at the dimension that `axes` gives for it.
pub fn placed(axes: &[&[usize]], indices: &[&[Expression]]) -> Vec<Expression> {
    let mut pairs: Vec<_> = axes.concat().into_iter().zip(indices.concat()).collect();
    pairs.sort_by_key(|&(axis, _)| axis);
    pairs.into_iter().map(|(_, index)| index).collect()
}
