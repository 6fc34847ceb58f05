//! Ops on tensors and memrefs.

use crate::ir::{Builder, TypeRef, Value};
use crate::{Error, Result};
use opsmith_model::{Container, Element, Type};

/// A size that is known now, or only when the code runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size<'f> {
    /// Known now.
    Static(usize),
    /// A value of type `index`.
    Dynamic(Value<'f>),
}

/// What a slice takes of one dimension.
#[derive(Clone, Copy)]
pub(crate) struct Section<'f> {
    pub offset: Size<'f>,
    pub size: Size<'f>,
    pub step: i64,
}

impl<'f> Size<'f> {
    /// The size, if it is known now.
    pub fn known(self) -> Option<usize> {
        match self {
            Self::Static(size) => Some(size),
            Self::Dynamic(_) => None,
        }
    }

    /// The values of those among `sizes` that are dynamic.
    pub fn dynamic(sizes: &[Self]) -> Vec<Value<'f>> {
        let value = |size: &Self| match size {
            Self::Dynamic(value) => Some(*value),
            Self::Static(_) => None,
        };
        sizes.iter().filter_map(value).collect()
    }
}

impl<'f> Builder<'f> {
    /// The size of one dimension of a tensor or a memref.
    pub fn dimension(&self, shaped: Value<'f>, axis: usize) -> Result<Size<'f>> {
        if let Some(Some(size)) = shaped.type_ref().shape().get(axis) {
            return Ok(Size::Static(*size));
        }
        self.dimension_at(shaped, self.index(axis as i128)?)
            .map(Size::Dynamic)
    }

    /// `tensor.dim` or `memref.dim`
    pub(crate) fn dimension_at(&self, shaped: Value<'f>, axis: Value<'f>) -> Result<Value<'f>> {
        // A generic's start has the size of its result. Another use of that would keep rules from fusing it.
        let start = shaped
            .definition()
            .filter(|op| op.name() == "linalg.generic")
            .and_then(|op| {
                op.operand(op.operand_count().checked_sub(op.results().len())? + shaped.position())
            });
        let shaped = start
            .filter(|start| start.type_ref() == shaped.type_ref())
            .unwrap_or(shaped);
        let name = if shaped.type_ref().is_memref() {
            "memref.dim"
        } else {
            "tensor.dim"
        };
        self.apply(name, &[shaped, axis])
    }

    /// The size of each dimension of a tensor or a memref.
    pub fn dimensions(&self, shaped: Value<'f>) -> Result<Vec<Size<'f>>> {
        (0..shaped.type_ref().shape().len())
            .map(|axis| self.dimension(shaped, axis))
            .collect()
    }

    /// `tensor.empty` or `memref.alloc`
    pub fn allocate(
        &self,
        container: Container,
        element: Element,
        sizes: &[Size<'f>],
    ) -> Result<Value<'f>> {
        let of = self.type_ref(&Type {
            container,
            element,
            shape: sizes.iter().map(|size| size.known()).collect(),
        })?;
        self.allocate_as(of, sizes)
    }

    /// [`allocate`](Self::allocate), with the kind and the elements of `like`, which may be of any type.
    pub fn allocate_like(&self, like: Value<'f>, sizes: &[Size<'f>]) -> Result<Value<'f>> {
        let (of, shape) = (like.type_ref(), sizes.iter().map(|size| size.known()));
        if of.is_memref() {
            return self.allocate_as(self.memref_type(shape, of.element_type(), None)?, sizes);
        }
        self.allocate_as(self.tensor_type(shape, of.element_type(), None)?, sizes)
    }

    fn allocate_as(&self, of: TypeRef<'f>, sizes: &[Size<'f>]) -> Result<Value<'f>> {
        let dynamic = Size::dynamic(sizes);
        let op = if of.is_memref() {
            self.op("memref.alloc").segments(&[dynamic.len(), 0])
        } else {
            self.op("tensor.empty")
        };
        op.operands(&dynamic).value(of)
    }

    /// `linalg.fill`. Returns the new tensor, or the memref itself.
    pub fn fill(&self, value: Value<'f>, target: Value<'f>) -> Result<Value<'f>> {
        let results = &[target.type_ref()][..usize::from(target.type_ref().is_tensor())];
        let op = self
            .op("linalg.fill")
            .operands(&[value, target])
            .segments(&[1, 1])
            .results(results)
            .regions(1)
            .build()?;
        let block = self.add_block(op, 0, &[value.type_ref(); 2])?;
        self.at_end(block)
            .op("linalg.yield")
            .operands(&block.arguments().take(1).collect::<Vec<_>>())
            .build()?;
        Ok(op.results().next().unwrap_or(target))
    }

    /// One element of a tensor or a memref.
    pub fn load(&self, shaped: Value<'f>, position: &[Value<'f>]) -> Result<Value<'f>> {
        let name = if shaped.type_ref().is_memref() {
            "memref.load"
        } else {
            "tensor.extract"
        };
        self.op(name)
            .operands(&[shaped])
            .operands(position)
            .value(shaped.type_ref().element_type())
    }

    /// Writes one element. Returns the new tensor, or the memref itself.
    pub fn store(
        &self,
        element: Value<'f>,
        shaped: Value<'f>,
        position: &[Value<'f>],
    ) -> Result<Value<'f>> {
        let write = |name| {
            self.op(name)
                .operands(&[element, shaped])
                .operands(position)
        };
        if shaped.type_ref().is_tensor() {
            return write("tensor.insert").value(shaped.type_ref());
        }
        write("memref.store").build()?;
        Ok(shaped)
    }

    /// A part of a tensor or a memref, with the same rank.
    pub(crate) fn slice(&self, shaped: Value<'f>, sections: &[Section<'f>]) -> Result<Value<'f>> {
        let (whole, shape) = (
            shaped.type_ref(),
            sections.iter().map(|each| each.size.known()),
        );
        if whole.is_tensor() {
            let of = self.tensor_type(shape, whole.element_type(), None)?;
            return self.with_sections("tensor.extract_slice", &[shaped], sections, of);
        }
        let Some(mut layout) = whole.strides() else {
            return Err(Error::ir(format!("`{whole}` cannot be sliced")));
        };
        // As in MLIR, zero times anything is static.
        let times = |left: Option<i64>, right: Option<i64>| match (left, right) {
            (Some(0), _) | (_, Some(0)) => Some(0),
            _ => left?.checked_mul(right?),
        };
        for (stride, section) in layout.steps.iter_mut().zip(sections) {
            let skipped = times(section.offset.known().map(|offset| offset as i64), *stride);
            layout.offset = layout
                .offset
                .zip(skipped)
                .and_then(|(offset, skipped)| offset.checked_add(skipped));
            *stride = times(*stride, Some(section.step));
        }
        let of = self.memref_type(shape, whole.element_type(), Some(&layout))?;
        self.with_sections("memref.subview", &[shaped], sections, of)
    }

    /// The tensor `whole`, with `part` in place of a [`slice`](Self::slice).
    pub(crate) fn insert_slice(
        &self,
        part: Value<'f>,
        whole: Value<'f>,
        sections: &[Section<'f>],
    ) -> Result<Value<'f>> {
        self.with_sections(
            "tensor.insert_slice",
            &[part, whole],
            sections,
            whole.type_ref(),
        )
    }

    fn with_sections(
        &self,
        name: &str,
        leading: &[Value<'f>],
        sections: &[Section<'f>],
        of: TypeRef<'f>,
    ) -> Result<Value<'f>> {
        let (mut op, mut segments) = (self.op(name).operands(leading), vec![1; leading.len()]);
        let (offsets, sizes): (Vec<_>, Vec<_>) =
            sections.iter().map(|each| (each.offset, each.size)).unzip();
        for (name, amounts) in [("static_offsets", offsets), ("static_sizes", sizes)] {
            let listed = amounts
                .iter()
                .map(|each| each.known().map_or(i64::MIN, |each| each as i64));
            let dynamic = Size::dynamic(&amounts);
            segments.push(dynamic.len());
            op = op
                .operands(&dynamic)
                .attribute(name, self.i64_array_attribute(&Vec::from_iter(listed)));
        }
        segments.push(0);
        let steps =
            self.i64_array_attribute(&Vec::from_iter(sections.iter().map(|each| each.step)));
        op.attribute("static_strides", steps)
            .segments(&segments)
            .value(of)
    }
}
