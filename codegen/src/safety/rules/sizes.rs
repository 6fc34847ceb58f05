//! MLIR takes the dynamic sizes of allocations, slices and reshapes on trust. These rules check them.

use crate::safety::checker::Checker;
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::model::{Container, ScalarOp, Shape};
use opsmith_builder::{Result, Value};
use opsmith_transforms::stock::ops::literal;
use opsmith_transforms::stock::shapes::reassociation;
use opsmith_transforms::stock::slices::{Amount, Slice, amounts, padding};
use opsmith_transforms::stock::structured::assign;
use opsmith_transforms::stock::symbols::product;

pub fn constant(checker: &mut Checker) -> Result<()> {
    let of = checker.op.result()?.type_ref();
    let contents = checker.op.attribute("value");
    let is_dense = contents.is_some_and(|contents| contents.is_dense());
    if of.is_memref() {
        checker.doubt("makes a memref")
    } else if of.is_tensor() && !is_dense {
        checker.doubt("needs dense contents")
    } else {
        checker.expand_splat()
    }
}

/// An op whose last operands are the dynamic sizes of its result.
pub fn new_tensor(checker: &mut Checker) -> Result<()> {
    let first = usize::from(checker.op.name() == "tensor.splat");
    let shape = checker.op.result()?.shape();
    let count = shape.iter().filter(|size| size.is_none()).count();
    for size in checker.op.operands().into_iter().skip(first).take(count) {
        let size = checker.symbols.signed(size);
        checker.is_size(&size)?;
    }
    Ok(())
}

pub fn slice(checker: &mut Checker) -> Result<()> {
    let Some(slice) = Slice::read(checker.op) else {
        return checker.doubt("has a slice that cannot be read");
    };
    let [offsets, counts, steps] =
        [&slice.offsets, &slice.sizes, &slice.steps].map(|list| checker.symbols.amounts(list));
    let shape = checker.shape(slice.whole)?;
    for count in &counts {
        checker.is_size(count)?;
    }
    checker.unless_empty = counts.clone();
    for (axis, size) in shape.iter().enumerate() {
        let (first, gaps) = (&offsets[axis], counts[axis].clone() - 1.into());
        let last = first.clone() + gaps * steps[axis].clone();
        let fault = format!("the slice of dimension {axis} is out of range");
        checker.inside(first, first, size, &fault)?;
        checker.inside(&last, &last, size, &fault)?;
    }
    checker.unless_empty.clear();
    Ok(())
}

pub fn insert_slice(checker: &mut Checker) -> Result<()> {
    slice(checker)?;
    let Some(slice) = Slice::read(checker.op) else {
        return Ok(());
    };
    let counts = checker.symbols.amounts(&slice.sizes);
    for (axis, step) in checker.symbols.amounts(&slice.steps).iter().enumerate() {
        checker.unless_empty = [&counts[..], &[counts[axis].clone() - 1.into()]].concat();
        let fault = format!("the slice of dimension {axis} has a step of zero");
        checker.nonzero(step, &fault)?;
    }
    checker.unless_empty.clear();
    let source = checker.op.operands()[0];
    let axes = slice.kept_axes(source);
    for (axis, found) in axes.into_iter().zip(checker.builder.dimensions(source)?) {
        let found = checker.symbols.amount(Amount::from(found));
        let size = checker.symbols.amount(slice.sizes[axis]);
        let fault = "the source does not have the size of the slice";
        checker.equal(&found, &size, fault)?;
    }
    Ok(())
}

pub fn cast(checker: &mut Checker) -> Result<()> {
    let shape = checker.shape(checker.op.operands()[0])?;
    checker.result_shape(&shape)
}

pub fn copy(checker: &mut Checker) -> Result<()> {
    checker.same_shapes(&checker.op.operands(), None)?;
    Ok(())
}

pub fn expand(checker: &mut Checker) -> Result<()> {
    let [sizes] = amounts(checker.op, 1, ["static_output_shape"]);
    let sizes = checker.symbols.amounts(&sizes);
    checker.result_shape(&sizes)?;
    let shape = checker.shape(checker.op.operands()[0])?;
    for (axis, (group, whole)) in reassociation(checker.op).iter().zip(shape).enumerate() {
        let joined = checker.joined_size(group, &sizes)?;
        let fault = format!("the new sizes do not multiply to dimension {axis}");
        checker.equal(&joined, &whole, &fault)?;
    }
    Ok(())
}

/// The result may state a size that dynamic ones must multiply to.
pub fn collapse(checker: &mut Checker) -> Result<()> {
    let source = checker.op.operands()[0];
    let (groups, shape) = (reassociation(checker.op), source.shape());
    let claimed = checker.op.result()?.shape();
    let is_dynamic = |group: &Vec<usize>| group.iter().any(|&axis| shape[axis].is_none());
    let mut claims = groups.iter().zip(claimed);
    if !claims.any(|(group, size)| size.is_some() && is_dynamic(group)) {
        return Ok(());
    }
    let sizes = checker.shape(source)?;
    let mut joined = Vec::new();
    for group in &groups {
        joined.push(checker.joined_size(group, &sizes)?);
    }
    checker.result_shape(&joined)
}

pub fn concat(checker: &mut Checker) -> Result<()> {
    let axis = checker.op.attribute("dim");
    let joined = axis.and_then(|axis| Some(axis.as_integer()? as usize));
    let whole = checker.same_shapes(&checker.op.operands(), joined)?;
    checker.result_shape(&whole)
}

/// A pad that may crop has become a slice and a pad by now, unless its tensor has an encoding.
pub fn pad(checker: &mut Checker) -> Result<()> {
    let [low, high] = padding(checker.op).map(|side| checker.symbols.amounts(&side));
    for padding in low.iter().chain(&high) {
        checker.not_negative(padding, "the padding is negative")?;
    }
    let shape = checker.shape(checker.op.operands()[0])?;
    let axes = shape.into_iter().zip(low).zip(high);
    let padded = axes.map(|((size, low), high)| size + low + high);
    checker.result_shape(&Vec::from_iter(padded))
}

impl<'f> Checker<'f> {
    /// The product of the sizes of a group. Each partial one is bounded, so that the next cannot wrap.
    fn joined_size(&self, group: &[usize], sizes: &[Quantity]) -> Result<Quantity> {
        let parts = |count| product(group[..count].iter().map(|&axis| sizes[axis].clone()));
        for count in 2..group.len() {
            self.is_size(&parts(count))?;
        }
        Ok(parts(group.len()))
    }

    /// Requires the sizes that the result's type claims to be those of `shape`.
    fn result_shape(&self, shape: &[Quantity]) -> Result<()> {
        let claims = self.op.result()?.type_ref().shape();
        for (axis, (size, claimed)) in shape.iter().zip(claims).enumerate() {
            if let Some(claimed) = claimed {
                let fault = format!("dimension {axis} is not {claimed}");
                self.equal(size, &(claimed as i128).into(), &fault)?;
            } else {
                self.is_size(size)?;
            }
        }
        Ok(())
    }

    /// Requires equal shapes, but for the dimension `joined`, and returns the shape of the whole.
    fn same_shapes(
        &mut self,
        operands: &[Value<'f>],
        joined: Option<usize>,
    ) -> Result<Vec<Quantity>> {
        let mut whole = self.shape(operands[0])?;
        for &operand in &operands[1..] {
            for (axis, size) in self.shape(operand)?.into_iter().enumerate() {
                if joined == Some(axis) {
                    whole[axis] = whole[axis].clone() + size;
                } else {
                    let fault = format!("the operands differ in dimension {axis}");
                    self.equal(&whole[axis], &size, &fault)?;
                }
            }
        }
        Ok(whole)
    }

    /// A splat takes a few bytes of text but may be too large for a global.
    fn expand_splat(&self) -> Result<()> {
        let builder = &self.builder;
        let result = self.op.result()?;
        let of = result.type_ref();
        if !of.is_tensor() || result.as_constant().is_none() {
            return Ok(());
        }
        let Some(element) = of.element() else {
            return Ok(());
        };
        let empty = builder.allocate(Container::Tensor, element, &builder.dimensions(result)?)?;
        let scalar = match literal(result) {
            Some(value) => builder.constant(value, of.element_type())?,
            None => {
                let single = builder.tensor_type(Shape::new(), of.element_type(), None)?;
                let splat = self.op.attribute("value");
                let Some(value) = splat.and_then(|splat| splat.reshaped(single)) else {
                    return Ok(());
                };
                let constant = builder.op(ScalarOp::Constant).attribute("value", value);
                builder.load(constant.value(single)?, &[])?
            }
        };
        builder.replace(self.op, &[assign(builder, scalar, empty)?])
    }
}
