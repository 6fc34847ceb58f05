//! A generic always runs its loops from zero to the ends of its operands. To run only a part of them,
//! it needs views that hold just that part.

use super::sizes::Sizes;
use crate::kernel::stated_layout;
use opsmith_builder::ir::Strides;
use opsmith_builder::model::quantity::{Quantity, Variable};
use opsmith_builder::model::{Container, Element};
use opsmith_builder::{Builder, Op, Result, Size, Value};
use opsmith_transforms::aliasing::order::IN_ORDER;
use opsmith_transforms::stock::layouts::metadata;
use opsmith_transforms::stock::ops::{cast, erase_dead};
use opsmith_transforms::stock::slices::{Amount, build_with_lists};
use opsmith_transforms::stock::structured::{Access, Generic};
use opsmith_transforms::stock::symbols::product;
use rustc_hash::FxHashMap;

/// A range of each loop.
#[derive(Clone)]
pub struct Piece {
    pub starts: Vec<Quantity>,
    pub extents: Vec<Quantity>,
}

impl Piece {
    pub fn whole(extents: &[Quantity]) -> Self {
        Self {
            starts: vec![Quantity::default(); extents.len()],
            extents: extents.to_vec(),
        }
    }

    /// The same piece, with another range of the loop `index`.
    pub fn with(&self, index: usize, start: Quantity, extent: Quantity) -> Self {
        let mut piece = self.clone();
        (piece.starts[index], piece.extents[index]) = (start, extent);
        piece
    }

    pub fn static_extents(&self) -> Vec<Option<i128>> {
        self.extents.iter().map(Quantity::as_constant).collect()
    }

    /// Whether it has no point, whatever the sizes are.
    pub fn is_empty(&self) -> bool {
        self.static_extents().contains(&Some(0))
    }
}

/// Where the elements of a memref are in its buffer.
struct Layout {
    offset: Quantity,
    sizes: Vec<Quantity>,
    steps: Vec<Quantity>,
}

/// Builds pieces of one generic.
pub struct Cutter<'f> {
    pub sizes: Sizes<'f>,
    layouts: FxHashMap<Value<'f>, Layout>,
}

/// How far `subscript` moves with each loop in it, if it moves evenly.
pub fn slopes(subscript: &Quantity) -> Option<Vec<(usize, i128)>> {
    let slope = |index| {
        let (slope, _) = subscript.split(Variable::Index(index))?;
        Some((index, slope.as_constant()?))
    };
    subscript.indices().into_iter().map(slope).collect()
}

/// Whether a view can give `access` a later start in the loop `index`.
pub fn can_shift(access: &Access, index: usize) -> bool {
    let is_fit = |each: &Quantity| !each.indices().contains(&index) || slopes(each).is_some();
    access.subscripts.iter().all(is_fit)
}

impl<'f> Cutter<'f> {
    /// `generic` must have a kernel, so that each of its memrefs has strides.
    pub fn new(sizes: Sizes<'f>, generic: &Generic<'f>) -> Result<Self> {
        let mut cutter = Self::empty(sizes);
        cutter.include_all(generic)?;
        Ok(cutter)
    }

    /// One that knows no memref yet. It leaves an access to an unknown one as it is.
    pub fn empty(sizes: Sizes<'f>) -> Self {
        Self {
            sizes,
            layouts: FxHashMap::default(),
        }
    }

    pub fn include_all(&mut self, generic: &Generic<'f>) -> Result<()> {
        for value in generic.op.used_values() {
            if value.type_ref().is_memref() && !self.layouts.contains_key(&value) {
                self.layouts
                    .insert(value, Layout::of(&mut self.sizes, value)?);
            }
        }
        Ok(())
    }

    /// A view of `memref` that has only the position `at` of `axis`.
    pub fn row(
        &mut self,
        builder: &Builder<'f>,
        memref: Value<'f>,
        axis: usize,
        at: Value<'f>,
    ) -> Result<Value<'f>> {
        let start = self.sizes.symbols.size(Size::Dynamic(at));
        let piece = Piece::whole(self.shape(memref)).with(axis, start, 1.into());
        Ok(self.view(builder, &Access::whole(memref), &piece)?.value)
    }

    /// A view of the row-major `memref` in which the last two dimensions are one.
    pub fn flat_rows(&self, builder: &Builder<'f>, memref: Value<'f>) -> Result<Value<'f>> {
        let mut sizes = self.shape(memref).to_vec();
        let length = product(sizes.split_off(sizes.len() - 2));
        sizes.push(length);
        let flat = Layout::row_major(sizes);
        let amounts =
            |all: &[Quantity]| Result::from_iter(all.iter().map(|it| self.amount(builder, it)));
        self.reinterpret(
            builder,
            memref,
            &flat.offset,
            [amounts(&flat.sizes)?, amounts(&flat.steps)?],
        )
    }

    /// The sizes of one of its memrefs.
    pub fn shape(&self, memref: Value<'f>) -> &[Quantity] {
        &self.layouts[&memref].sizes
    }

    /// Lets pieces use one more memref, which is row-major.
    pub fn include(&mut self, memref: Value<'f>, sizes: &[Quantity]) {
        self.layouts
            .insert(memref, Layout::row_major(sizes.to_vec()));
    }

    /// New memory that pieces can use.
    pub fn allocate(
        &mut self,
        builder: &Builder<'f>,
        element: Element,
        sizes: &[Quantity],
    ) -> Result<Value<'f>> {
        let memref =
            builder.allocate(Container::MemRef, element, &self.sizes_of(builder, sizes)?)?;
        self.include(memref, sizes);
        Ok(memref)
    }

    pub fn sizes_of(&self, builder: &Builder<'f>, sizes: &[Quantity]) -> Result<Vec<Size<'f>>> {
        let size = |size| Ok(self.amount(builder, size)?.as_size());
        sizes.iter().map(size).collect()
    }

    /// Builds a generic over `piece`. The accesses are in terms of the whole loops. `body` takes the
    /// index in each of those, and the block arguments.
    pub fn build(
        &mut self,
        builder: &Builder<'f>,
        piece: &Piece,
        reduces: &[bool],
        [inputs, outputs]: [&[Access<'f>]; 2],
        body: impl FnOnce(&Builder<'f>, &[Value<'f>], &[Value<'f>]) -> Result<Vec<Value<'f>>>,
    ) -> Result<Op<'f>> {
        let mut piece = piece.clone();
        for quantity in piece.starts.iter_mut().chain(&mut piece.extents) {
            *quantity = self.sizes.settle(builder, quantity)?;
        }
        let (all, mut views) = ([inputs, outputs].concat(), Vec::<Access>::new());
        for access in &all {
            // An op that works in place must be seen to read just what it writes.
            views.push(
                match all[..views.len()].iter().position(|it| it == access) {
                    Some(earlier) => views[earlier].clone(),
                    None => self.view(builder, access, &piece)?,
                },
            );
        }
        let (inputs, outputs) = views.split_at(inputs.len());
        let generic = Generic::build(builder, reduces, inputs, outputs, |inside, arguments| {
            let mut indices = Vec::new();
            for (index, start) in piece.starts.iter().enumerate() {
                let shifted = Quantity::index(index) + start.clone();
                indices.push(inside.quantity(&shifted, |variable| match variable {
                    Variable::Index(_) => inside.loop_index(variable),
                    _ => self.sizes.symbols.value(variable),
                })?);
            }
            body(inside, &indices, arguments)
        })?;
        // A loop whose index the body takes is never merged, even if nothing comes of that index.
        erase_dead(builder, generic.body)?;
        Ok(generic.op)
    }

    /// A view with a dimension for each loop that `access` moves evenly with. A dimension with any other
    /// subscript stays whole.
    fn view(
        &self,
        builder: &Builder<'f>,
        access: &Access<'f>,
        piece: &Piece,
    ) -> Result<Access<'f>> {
        let Some(layout) = self.layouts.get(&access.value) else {
            return Ok(access.clone());
        };
        let mut offset = layout.offset.clone();
        let (mut subscripts, mut sizes, mut steps) = (Vec::new(), Vec::new(), Vec::new());
        for (axis, subscript) in access.subscripts.iter().enumerate() {
            let step = &layout.steps[axis];
            let Some(slopes) = slopes(subscript) else {
                subscripts.push(subscript.clone());
                sizes.push(self.amount(builder, &layout.sizes[axis])?);
                steps.push(self.amount(builder, step)?);
                continue;
            };
            offset = offset + subscript.at(&piece.starts) * step.clone();
            for (index, slope) in slopes {
                subscripts.push(Quantity::index(index));
                sizes.push(self.amount(builder, &piece.extents[index])?);
                steps.push(self.amount(builder, &(step.clone() * slope.into()))?);
            }
        }
        let value = self.reinterpret(builder, access.value, &offset, [sizes, steps])?;
        Ok(Access { value, subscripts })
    }

    /// The real or the imaginary parts of the complex `memref`, or else both along one more dimension.
    pub fn part_of(
        &self,
        builder: &Builder<'f>,
        memref: Value<'f>,
        part: Option<i128>,
    ) -> Result<Value<'f>> {
        let (layout, of) = (&self.layouts[&memref], memref.type_ref());
        let (mut sizes, mut steps) = (Vec::new(), Vec::new());
        for (size, step) in layout.sizes.iter().zip(&layout.steps) {
            sizes.push(self.amount(builder, size)?);
            steps.push(self.amount(builder, &(step.clone() * 2.into()))?);
        }
        if part.is_none() {
            sizes.push(Amount::Static(2));
            steps.push(Amount::Static(1));
        }
        // Memrefs of one rank are alike in machine code, whatever their elements are.
        let real = of.element_type().complex_part().expect("it is complex");
        let reals = builder.memref_type(of.shape(), real, None)?;
        let reals = cast(builder, "builtin.unrealized_conversion_cast", memref, reals)?;
        let offset = layout.offset.clone() * 2.into() + part.unwrap_or(0).into();
        self.reinterpret(builder, reals, &offset, [sizes, steps])
    }

    fn reinterpret(
        &self,
        builder: &Builder<'f>,
        memref: Value<'f>,
        offset: &Quantity,
        [sizes, steps]: [Vec<Amount<'f>>; 2],
    ) -> Result<Value<'f>> {
        let strides = Strides {
            steps: steps.iter().map(|step| step.known()).collect(),
            offset: None,
        };
        let shape = sizes.iter().map(|size| size.as_size().known());
        let of = builder.memref_type(shape, memref.type_ref().element_type(), Some(&strides))?;
        let offset = Amount::Dynamic(self.sizes.symbols.compute(builder, offset)?);
        let lists = [&vec![offset], &sizes, &steps];
        build_with_lists(builder, "memref.reinterpret_cast", &[memref], lists, of)
    }

    fn amount(&self, builder: &Builder<'f>, quantity: &Quantity) -> Result<Amount<'f>> {
        Ok(match quantity.as_constant() {
            Some(number) if number.abs() <= i64::MAX.into() => Amount::Static(number as i64),
            _ => Amount::Dynamic(self.sizes.symbols.compute(builder, quantity)?),
        })
    }
}

impl Layout {
    fn row_major(sizes: Vec<Quantity>) -> Self {
        let steps = (1..=sizes.len()).map(|inner| product(sizes[inner..].to_vec()));
        Self {
            offset: Quantity::default(),
            steps: steps.collect(),
            sizes,
        }
    }

    fn of<'f>(sizes: &mut Sizes<'f>, memref: Value<'f>) -> Result<Self> {
        let (of, shape) = (memref.type_ref(), sizes.shape(memref)?);
        let Some(strides) = of.strides().filter(|_| !of.is_row_major()) else {
            return Ok(Self::row_major(shape));
        };
        let (metadata, mut steps) = (metadata(&sizes.builder, memref)?, Vec::new());
        let offset = sizes.symbols.signed(metadata[1]);
        let stated = stated_layout(memref).map(|[_, steps]| steps);
        for (axis, step) in strides.steps.into_iter().enumerate() {
            steps.push(match (step, &stated) {
                (Some(step), _) => i128::from(step).into(),
                (None, Some(steps)) => sizes.number(steps[axis].value(&sizes.builder)?)?,
                (None, None) => sizes.symbols.signed(metadata[2 + shape.len() + axis]),
            });
        }
        Ok(Self {
            offset,
            sizes: shape,
            steps,
        })
    }
}

/// Keeps the kernels from a piece that has too little to gain from one.
pub fn leave_to_plain_loops<'f>(builder: &Builder<'f>, generic: Op<'f>) -> Result<()> {
    builder.set_attribute(generic, IN_ORDER, builder.unit_attribute())
}
