//! Raw memory: pointers, memrefs made from them, and frames.
//!
//! A frame is an array of machine words through which an entry or a kernel gets its arguments, so
//! that all of them have one signature.

use opsmith_builder::ir::TypeRef;
use opsmith_builder::model::{Constant, Element, ScalarOp};
use opsmith_builder::{Builder, Result, Size, Value};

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

impl<'f> RawMemory<'f> for Builder<'f> {
    fn pointer_to(&self, address: Value<'f>) -> Result<Value<'f>> {
        self.op("llvm.inttoptr")
            .operands(&[self.index_cast(address, Element::I64)?])
            .value(self.parse_type("!llvm.ptr")?)
    }

    fn address_of(&self, pointer: Value<'f>) -> Result<Value<'f>> {
        self.index_cast(
            self.op("llvm.ptrtoint")
                .operands(&[pointer])
                .value(self.element_type(Element::I64))?,
            Element::Index,
        )
    }

    fn offset(&self, pointer: Value<'f>, element: Element, offset: Value<'f>) -> Result<Value<'f>> {
        let of = match offset.type_ref().shape()[..] {
            [Some(lanes)] => self.parse_type(&format!("vector<{lanes}x!llvm.ptr>"))?,
            _ => pointer.type_ref(),
        };
        self.op("llvm.getelementptr")
            .operands(&[pointer, self.index_cast(offset, Element::I64)?])
            .attribute("rawConstantIndices", self.i32_array_attribute(&[i32::MIN]))
            .attribute(
                "elem_type",
                self.type_attribute(self.parse_type(&format!("i{}", element.bytes() * 8))?),
            )
            .value(of)
    }

    fn read(&self, pointer: Value<'f>, of: TypeRef<'f>) -> Result<Value<'f>> {
        self.op("llvm.load")
            .operands(&[pointer])
            .attribute("alignment", self.parse_attribute("1")?)
            .value(of)
    }

    fn write(&self, value: Value<'f>, pointer: Value<'f>) -> Result<()> {
        self.op("llvm.store")
            .operands(&[value, pointer])
            .attribute("alignment", self.parse_attribute("1")?)
            .build()
            .map(drop)
    }

    fn prefetch(&self, pointer: Value<'f>) -> Result<()> {
        let mut op = self.op("llvm.intr.prefetch").operands(&[pointer]);
        for (name, value) in [("rw", "0 : i32"), ("hint", "3 : i32"), ("cache", "1 : i32")] {
            op = op.attribute(name, self.parse_attribute(value)?);
        }
        op.build().map(drop)
    }

    fn memref_at(
        &self,
        of: TypeRef<'f>,
        pointer: Value<'f>,
        sizes: &[Size<'f>],
        steps: Option<&[Value<'f>]>,
    ) -> Result<Value<'f>> {
        let mut row_major = vec![Size::Static(1); sizes.len()];
        for axis in (1..sizes.len()).rev() {
            row_major[axis - 1] = match [row_major[axis], sizes[axis]] {
                // Only the steps of an empty array, or of one that is never allocated, can wrap.
                [Size::Static(step), Size::Static(size)] => Size::Static(step.wrapping_mul(size)),
                [step, size] => Size::Dynamic(
                    self.apply(ScalarOp::MulI, &[self.size(step)?, self.size(size)?])?,
                ),
            };
        }
        let steps = steps.map_or(row_major, |steps| {
            steps.iter().copied().map(Size::Dynamic).collect()
        });
        let word = |number: i64| {
            self.constant(
                Constant::Integer(number.into()),
                self.element_type(Element::I64),
            )
        };
        // Lowered code adds an offset that the type states, so the pointer must stand before it.
        let offset = of.strides().and_then(|strides| strides.offset).unwrap_or(0);
        let pointer = match offset {
            0 => pointer,
            _ => self.offset(
                pointer,
                of.element().unwrap_or(Element::I8),
                word(offset.wrapping_neg())?,
            )?,
        };
        let mut fields = vec![
            (vec![0], pointer),
            (vec![1], pointer),
            (vec![2], word(offset)?),
        ];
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

/// Walks over the words of a frame.
pub struct Frame<'f> {
    pointer: Value<'f>,
    next: usize,
}

impl<'f> Frame<'f> {
    pub fn new(pointer: Value<'f>) -> Self {
        Self { pointer, next: 0 }
    }

    /// Passes over the next word.
    pub fn skip(&mut self) {
        self.next += 1;
    }

    fn advance(&mut self, builder: &Builder<'f>) -> Result<Value<'f>> {
        let position = [self.next as i32];
        self.skip();
        builder
            .op("llvm.getelementptr")
            .operands(&[self.pointer])
            .attribute("rawConstantIndices", builder.i32_array_attribute(&position))
            .attribute(
                "elem_type",
                builder.type_attribute(builder.element_type(Element::I64)),
            )
            .value(self.pointer.type_ref())
    }

    /// Reads the next word, as a pointer or a scalar.
    pub fn take(&mut self, builder: &Builder<'f>, of: TypeRef<'f>) -> Result<Value<'f>> {
        let is_index = of.element() == Some(Element::Index);
        let stored = if is_index {
            builder.element_type(Element::I64)
        } else {
            of
        };
        let value = builder.read(self.advance(builder)?, stored)?;
        if let Some(load) = value.definition() {
            builder.set_attribute(load, UNCHANGING, builder.unit_attribute())?;
        }
        if is_index {
            builder.index_cast(value, Element::Index)
        } else {
            Ok(value)
        }
    }

    /// Writes the next word.
    pub fn put(&mut self, builder: &Builder<'f>, value: Value<'f>) -> Result<()> {
        let is_index = value.type_ref().element() == Some(Element::Index);
        builder.write(
            if is_index {
                builder.index_cast(value, Element::I64)?
            } else {
                value
            },
            self.advance(builder)?,
        )
    }
}
