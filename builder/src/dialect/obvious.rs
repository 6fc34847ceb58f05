//! The result types of stock ops that their `.td` files leave to C++.
//!
//! MLIR's own inference trusts the operands and attributes, and crashes on wrong ones. These rules give
//! nothing for those, and MLIR's verifier then checks what they do give.

use crate::ir::{Attribute, Builder, TypeRef};
use opsmith_model::{Element, Shape};

/// The parts of an op that is about to be made.
pub(super) struct Parts<'a, 'f> {
    pub builder: &'a Builder<'f>,
    /// The types in each group of operands.
    pub groups: &'a [Vec<TypeRef<'f>>],
    pub attributes: &'a [(&'f str, Attribute<'f>)],
}

impl<'f> Parts<'_, 'f> {
    /// The result types of the stock op `name`, if they follow from these parts.
    pub fn result_types(&self, name: &str) -> Option<Vec<TypeRef<'f>>> {
        let builder = self.builder;
        Some(match name {
            "arith.addui_extended" => vec![self.operand(0)?, self.booleans(self.operand(0)?)?],
            "bufferization.dealloc" => {
                vec![builder.element_type(Element::Bool); self.groups.get(2)?.len()]
            }
            "bufferization.materialize_in_destination" | "vector.transfer_write" => {
                Vec::from_iter(self.operand(1).filter(|of| of.is_tensor()))
            }
            "vector.scatter" => Vec::from_iter(self.operand(0).filter(|of| of.is_tensor())),
            "func.call_indirect" => self.operand(0)?.signature()?.1,
            "memref.distinct_objects" => self.groups.first()?.clone(),
            "memref.extract_strided_metadata" => {
                let source = self.operand(0)?;
                let base = builder.memref_type(Shape::new(), source.element_type(), None);
                let mut types = vec![builder.index_type(); 2 + 2 * shape(source)?.len()];
                types[0] = base.ok()?;
                types
            }
            "scf.parallel" => self.groups.get(3)?.clone(),
            "vector.to_elements" => {
                let vector = self.operand(0).filter(|of| of.is_vector())?;
                vec![vector.element_type(); product(vector.shape())??]
            }
            _ => vec![self.only_result(name)?],
        })
    }

    fn only_result(&self, name: &str) -> Option<TypeRef<'f>> {
        let (builder, first) = (self.builder, self.operand(0));
        match name {
            "affine.load" | "vector.reduction" => Some(first?.element_type()),
            "arith.constant" => self.attribute("value")?.own_type(),
            "bufferization.clone" => first,
            "bufferization.to_tensor" => self.tensor(shape(first?)?, first?),
            "bufferization.to_buffer" => builder
                .memref_type(shape(first?)?, first?.element_type(), None)
                .ok(),
            "complex.constant" => self.complex(self.attribute("value")?.item(0)?.own_type()?),
            "complex.create" => self.complex(first?),
            "tensor.collapse_shape" => {
                let (sizes, groups) = (shape(first?)?, self.attribute("reassociation")?.as_list()?);
                let collapsed = |group: Attribute| product(picked(&sizes, &group.as_integers()?)?);
                let sizes = groups.into_iter().map(collapsed).collect::<Option<_>>()?;
                self.tensor(sizes, first?)
            }
            "tensor.concat" => self.concatenation("dim"),
            "tensor.expand_shape" => self.tensor(self.sizes("static_output_shape")?, first?),
            "tensor.extract_slice" => self.tensor(self.sizes("static_sizes")?, first?),
            "tensor.from_elements" => self.tensor(vec![Some(self.groups[0].len())], first?),
            "tensor.pad" => {
                let (low, high) = (self.sizes("static_low")?, self.sizes("static_high")?);
                let sides = shape(first?)?.into_iter().zip(low).zip(high);
                let padded = sides.map(|((size, low), high)| sum([size, low, high]));
                self.tensor(padded.collect::<Option<_>>()?, first?)
            }
            "tensor.scatter" => self.operand(1),
            "vector.contract" => self.operand(2),
            "vector.expandload" | "vector.gather" | "vector.maskedload" => {
                self.groups.last()?.first().copied()
            }
            "vector.extract" => {
                let depth = self.integers("static_position")?.len();
                match shape(first?)?.get(depth..)? {
                    [] => Some(first?.element_type()),
                    rest => self.vector(rest.to_vec(), first?),
                }
            }
            "vector.extract_strided_slice" => {
                let mut sizes = self.sizes("sizes")?;
                sizes.extend(shape(first?)?.get(sizes.len()..)?);
                self.vector(sizes, first?)
            }
            "vector.from_elements" => self.vector(vec![Some(self.groups[0].len())], first?),
            "vector.shuffle" => {
                let mut sizes = vec![Some(self.integers("mask")?.len())];
                sizes.extend(shape(first?)?.into_iter().skip(1));
                self.vector(sizes, first?)
            }
            "vector.transpose" => {
                let sizes = picked(&shape(first?)?, &self.integers("permutation")?)?;
                self.vector(sizes, first?)
            }
            _ => self.tosa(name.strip_prefix("tosa.")?),
        }
    }

    fn tosa(&self, name: &str) -> Option<TypeRef<'f>> {
        let first = self.operand(0);
        match name {
            "abs" | "bitwise_not" | "ceil" | "clamp" | "clz" | "cos" | "erf" | "exp" | "floor"
            | "identity" | "log" | "logical_not" | "negate" | "reciprocal" | "reverse"
            | "rsqrt" | "scatter" | "sigmoid" | "sin" | "tanh" => first,
            "add"
            | "arithmetic_right_shift"
            | "bitwise_and"
            | "bitwise_or"
            | "bitwise_xor"
            | "intdiv"
            | "logical_and"
            | "logical_left_shift"
            | "logical_or"
            | "logical_right_shift"
            | "logical_xor"
            | "maximum"
            | "minimum"
            | "pow"
            | "sub" => self.broadcast(2),
            // A product of narrow integers may be wider than they are.
            "mul"
                if first?
                    .element_type()
                    .integer_bits()
                    .is_none_or(|bits| bits >= 32) =>
            {
                self.broadcast(2)
            }
            "equal" | "greater" | "greater_equal" => self.booleans(self.broadcast(2)?),
            "select" => self.broadcast(3),
            "concat" => self.concatenation("axis"),
            "const" => self.attribute("values")?.own_type(),
            "reduce_all" | "reduce_any" | "reduce_max" | "reduce_min" | "reduce_product"
            | "reduce_sum" => {
                let mut sizes = shape(first?)?;
                *sizes.get_mut(self.axis("axis")?)? = Some(1);
                self.tensor(sizes, first?)
            }
            "transpose" => self.tensor(picked(&shape(first?)?, &self.integers("perms")?)?, first?),
            _ => None,
        }
    }

    /// The shape that the first `count` operands broadcast to, with the elements of the last.
    fn broadcast(&self, count: usize) -> Option<TypeRef<'f>> {
        let mut sizes = shape(self.operand(0)?)?;
        for group in 1..count {
            for (size, other) in sizes.iter_mut().zip(shape(self.operand(group)?)?) {
                if *size == Some(1) || size.is_none() && other != Some(1) {
                    *size = other;
                }
            }
        }
        self.tensor(sizes, self.operand(count - 1)?)
    }

    /// The first group of operands, joined along the axis that `attribute` gives.
    fn concatenation(&self, attribute: &str) -> Option<TypeRef<'f>> {
        let (axis, first) = (self.axis(attribute)?, self.operand(0)?);
        let mut sizes = shape(first)?;
        for &part in &self.groups[0][1..] {
            for (position, (size, other)) in sizes.iter_mut().zip(shape(part)?).enumerate() {
                *size = if position == axis {
                    sum([*size, other])?
                } else {
                    size.or(other)
                };
            }
        }
        self.tensor(sizes, first)
    }

    fn operand(&self, group: usize) -> Option<TypeRef<'f>> {
        self.groups.get(group)?.first().copied()
    }

    fn attribute(&self, name: &str) -> Option<Attribute<'f>> {
        Some(self.attributes.iter().find(|(own, _)| *own == name)?.1)
    }

    fn axis(&self, name: &str) -> Option<usize> {
        self.attribute(name)?.as_integer()?.try_into().ok()
    }

    fn integers(&self, name: &str) -> Option<Vec<i64>> {
        self.attribute(name)?.as_integers()
    }

    /// MLIR writes a dynamic size as a negative number.
    fn sizes(&self, name: &str) -> Option<Shape> {
        let sizes = self.integers(name)?.into_iter();
        Some(sizes.map(|size| size.try_into().ok()).collect())
    }

    fn booleans(&self, like: TypeRef<'f>) -> Option<TypeRef<'f>> {
        self.builder.with_element(like, Element::Bool).ok()
    }

    fn complex(&self, part: TypeRef<'f>) -> Option<TypeRef<'f>> {
        self.builder.parse_type(&format!("complex<{part}>")).ok()
    }

    /// A tensor of the elements of `like`.
    fn tensor(&self, sizes: Shape, like: TypeRef<'f>) -> Option<TypeRef<'f>> {
        let made = self
            .builder
            .tensor_type(sizes, like.element_type(), like.encoding());
        made.ok()
    }

    /// A vector of the elements of `like`.
    fn vector(&self, sizes: Shape, like: TypeRef<'f>) -> Option<TypeRef<'f>> {
        let sizes: Vec<_> = sizes.into_iter().collect::<Option<_>>()?;
        self.builder.vector_type(sizes, like.element_type()).ok()
    }
}

/// The shape of `of`, if it has one.
fn shape(of: TypeRef) -> Option<Shape> {
    (of.is_tensor() || of.is_memref() || of.is_vector()).then(|| of.shape())
}

/// The sizes at `axes`.
fn picked(sizes: &[Option<usize>], axes: &[i64]) -> Option<Shape> {
    let size = |&axis: &i64| sizes.get(usize::try_from(axis).ok()?).copied();
    axes.iter().map(size).collect()
}

fn sum<const N: usize>(sizes: [Option<usize>; N]) -> Option<Option<usize>> {
    combined(sizes, 0, usize::checked_add)
}

fn product(sizes: Shape) -> Option<Option<usize>> {
    combined(sizes, 1, usize::checked_mul)
}

/// A size that is dynamic if any of `sizes` is, or nothing if it overflows.
fn combined(
    sizes: impl IntoIterator<Item = Option<usize>>,
    start: usize,
    combine: fn(usize, usize) -> Option<usize>,
) -> Option<Option<usize>> {
    match sizes.into_iter().collect::<Option<Vec<_>>>() {
        Some(known) => known.into_iter().try_fold(start, combine).map(Some),
        None => Some(None),
    }
}
