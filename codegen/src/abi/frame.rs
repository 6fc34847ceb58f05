//! Arguments arrive as raw memory. This builds pointers, the memrefs that are made from them, and frames.
//!
//! A frame is an array of machine words through which an entry or a kernel gets its arguments, so
//! that all of them have one signature.

use opsmith_builder::ir::{Attribute, TypeRef};
use opsmith_builder::model::{Constant, Element, ScalarOp};
use opsmith_builder::{Builder, Result, Size, Value};
use opsmith_transforms::stock::ops::integer_list;

/// Marks the op that makes a memref from a pointer. If such a memref is written, no other overlaps it.
pub const DISTINCT: &str = "opsmith.distinct";

/// Marks a load from a frame. No word is written after it is read, so the load may come later.
pub const UNCHANGING: &str = "opsmith.unchanging";

pub trait RawMemory<'f> {
    fn pointer_to(&self, address: Value<'f>) -> Result<Value<'f>>;
    fn address_of(&self, pointer: Value<'f>) -> Result<Value<'f>>;
    /// `pointer` plus `offset` elements. A vector of offsets gives a vector of pointers.
    fn offset(&self, pointer: Value<'f>, element: Element, offset: Value<'f>) -> Result<Value<'f>>;
    fn read(&self, pointer: Value<'f>, of: TypeRef<'f>) -> Result<Value<'f>>;
    fn write(&self, value: Value<'f>, pointer: Value<'f>) -> Result<()>;
    /// Asks the cache for the memory at `pointer`, which need not be valid.
    fn prefetch(&self, pointer: Value<'f>) -> Result<()>;
    /// A memref of the type `of` whose first element is at `pointer`. With no `steps` it is row-major.
    fn memref_at(
        &self,
        of: TypeRef<'f>,
        pointer: Value<'f>,
        sizes: &[Size<'f>],
        steps: Option<&[Value<'f>]>,
    ) -> Result<Value<'f>>;
}

/// How an element is kept in memory.
pub fn stored(element: Element) -> Element {
    match element {
        Element::Bool => Element::I8,
        Element::Index => Element::I64,
        other => other,
    }
}

pub fn pointer_type<'f>(builder: &Builder<'f>) -> Result<TypeRef<'f>> {
    builder.parse_type("!llvm.ptr")
}

fn number<'f>(builder: &Builder<'f>, value: i128, element: Element) -> Result<Attribute<'f>> {
    builder.number_attribute(Constant::Integer(value), builder.element_type(element))
}

fn row_major_steps<'f>(builder: &Builder<'f>, sizes: &[Size<'f>]) -> Result<Vec<Size<'f>>> {
    let mut steps = vec![Size::Static(1); sizes.len()];
    for axis in (1..sizes.len()).rev() {
        steps[axis - 1] = match [steps[axis], sizes[axis]] {
            // Only the steps of an empty array, or of one that is never allocated, can wrap.
            [Size::Static(step), Size::Static(size)] => Size::Static(step.wrapping_mul(size)),
            [step, size] => {
                let factors = [builder.size(step)?, builder.size(size)?];
                Size::Dynamic(builder.apply(ScalarOp::MulI, &factors)?)
            }
        };
    }
    Ok(steps)
}

impl<'f> RawMemory<'f> for Builder<'f> {
    fn pointer_to(&self, address: Value<'f>) -> Result<Value<'f>> {
        self.op("llvm.inttoptr")
            .operands(&[self.index_cast(address, Element::I64)?])
            .value(pointer_type(self)?)
    }

    fn address_of(&self, pointer: Value<'f>) -> Result<Value<'f>> {
        let cast = self.op("llvm.ptrtoint").operands(&[pointer]);
        let address = cast.value(self.element_type(Element::I64))?;
        self.index_cast(address, Element::Index)
    }

    fn offset(&self, pointer: Value<'f>, element: Element, offset: Value<'f>) -> Result<Value<'f>> {
        let of = match offset.type_ref().shape()[..] {
            [Some(lanes)] => self.vector_type([lanes], pointer_type(self)?)?,
            _ => pointer.type_ref(),
        };
        let unit = self.integer_type(element.bytes() as u32 * 8)?;
        self.op("llvm.getelementptr")
            .operands(&[pointer, self.index_cast(offset, Element::I64)?])
            .attribute("rawConstantIndices", self.i32_array_attribute(&[i32::MIN]))
            .attribute("elem_type", self.type_attribute(unit))
            .value(of)
    }

    fn read(&self, pointer: Value<'f>, of: TypeRef<'f>) -> Result<Value<'f>> {
        self.op("llvm.load")
            .operands(&[pointer])
            .attribute("alignment", number(self, 1, Element::I64)?)
            .value(of)
    }

    fn write(&self, value: Value<'f>, pointer: Value<'f>) -> Result<()> {
        self.op("llvm.store")
            .operands(&[value, pointer])
            .attribute("alignment", number(self, 1, Element::I64)?)
            .build()?;
        Ok(())
    }

    fn prefetch(&self, pointer: Value<'f>) -> Result<()> {
        let mut op = self.op("llvm.intr.prefetch").operands(&[pointer]);
        for (name, value) in [("rw", 0), ("hint", 3), ("cache", 1)] {
            op = op.attribute(name, number(self, value, Element::I32)?);
        }
        op.build()?;
        Ok(())
    }

    fn memref_at(
        &self,
        of: TypeRef<'f>,
        mut pointer: Value<'f>,
        sizes: &[Size<'f>],
        steps: Option<&[Value<'f>]>,
    ) -> Result<Value<'f>> {
        let row_major = row_major_steps(self, sizes)?;
        let steps = match steps {
            Some(steps) => steps.iter().copied().map(Size::Dynamic).collect(),
            None => row_major,
        };
        let word_type = self.element_type(Element::I64);
        let word = |number: i64| self.constant(Constant::Integer(number.into()), word_type);
        // Lowered code adds an offset that the type states, so the pointer must stand before it.
        let offset = of.strides().and_then(|strides| strides.offset).unwrap_or(0);
        if offset != 0 {
            let element = of.element().unwrap_or(Element::I8);
            pointer = self.offset(pointer, element, word(offset.wrapping_neg())?)?;
        }
        let offset = word(offset)?;
        let mut fields = vec![(vec![0], pointer), (vec![1], pointer), (vec![2], offset)];
        for (field, values) in [(3, sizes), (4, &steps)] {
            for (axis, &value) in (0..).zip(values) {
                let value = match value {
                    Size::Static(number) => word(number as i64)?,
                    Size::Dynamic(value) => self.index_cast(value, Element::I64)?,
                };
                fields.push((vec![field, axis], value));
            }
        }
        let arrays = if sizes.is_empty() {
            String::new()
        } else {
            format!(", array<{} x i64>", sizes.len()).repeat(2)
        };
        let descriptor_type = self.parse_type(&format!("!llvm.struct<(ptr, ptr, i64{arrays})>"))?;
        let mut descriptor = self.op("llvm.mlir.poison").value(descriptor_type)?;
        for (position, value) in fields {
            descriptor = self
                .op("llvm.insertvalue")
                .operands(&[descriptor, value])
                .attribute("position", self.i64_array_attribute(&position))
                .value(descriptor_type)?;
        }
        self.op("builtin.unrealized_conversion_cast")
            .operands(&[descriptor])
            .attribute(DISTINCT, self.unit_attribute())
            .value(of)
    }
}

/// The pointer of a memref that [`RawMemory::memref_at`] has made.
pub fn pointer_of(memref: Value<'_>) -> Option<Value<'_>> {
    let cast = memref
        .definition()
        .filter(|op| op.attribute(DISTINCT).is_some());
    let fields = std::iter::successors(cast, |op| op.operand(0)?.definition()).skip(1);
    let mut fields = fields.take_while(|op| op.name() == "llvm.insertvalue");
    fields
        .find(|&op| integer_list(op, "position") == [1])?
        .operand(1)
}

/// Walks over the words of a frame.
pub struct Frame<'f> {
    pointer: Value<'f>,
    next: usize,
}

impl<'f> Frame<'f> {
    pub fn new(pointer: Value<'f>) -> Self {
        Self { pointer, next: 0 }
    }

    /// Starts at the word `position`.
    pub fn at(pointer: Value<'f>, position: usize) -> Self {
        Self {
            pointer,
            next: position,
        }
    }

    /// Passes over the next word.
    pub fn skip(&mut self) {
        self.next += 1;
    }

    fn advance(&mut self, builder: &Builder<'f>) -> Result<Value<'f>> {
        let position = [self.next as i32];
        self.skip();
        let word = builder.element_type(Element::I64);
        builder
            .op("llvm.getelementptr")
            .operands(&[self.pointer])
            .attribute("rawConstantIndices", builder.i32_array_attribute(&position))
            .attribute("elem_type", builder.type_attribute(word))
            .value(self.pointer.type_ref())
    }

    /// Reads the next word, as a pointer or a scalar.
    pub fn take(&mut self, builder: &Builder<'f>, of: TypeRef<'f>) -> Result<Value<'f>> {
        if of.element() == Some(Element::Index) {
            let word = self.take(builder, builder.element_type(Element::I64))?;
            return builder.index_cast(word, Element::Index);
        }
        let value = builder.read(self.advance(builder)?, of)?;
        if let Some(load) = value.definition() {
            builder.set_attribute(load, UNCHANGING, builder.unit_attribute())?;
        }
        Ok(value)
    }

    /// Writes the next word.
    pub fn put(&mut self, builder: &Builder<'f>, mut value: Value<'f>) -> Result<()> {
        if value.type_ref().element() == Some(Element::Index) {
            value = builder.index_cast(value, Element::I64)?;
        }
        builder.write(value, self.advance(builder)?)
    }
}
