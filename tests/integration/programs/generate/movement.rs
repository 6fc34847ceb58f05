//! Slices, pads, concats, reshapes and casts.

use super::Generator;
use super::operands::INDEX;
use crate::programs::tree::{Container, Element, Layout, Op, Slice, Static, Type, Value};

fn sum(left: Static, right: Static) -> Static {
    Some(left? + right?)
}

/// As in MLIR's layouts, zero times anything is static.
fn product(left: Static, right: Static) -> Static {
    match (left, right) {
        (Some(0), _) | (_, Some(0)) => Some(0),
        _ => Some(left? * right?),
    }
}

/// The type of a slice, as MLIR infers it.
fn slice_type(whole: &Type, slice: &Slice) -> Type {
    let mut of = whole.with_shape(slice.kept.iter().map(|&axis| slice.sizes[axis]).collect());
    if let Container::Memref(layout) = &mut of.container {
        let stride = |axis: usize| {
            let inner = whole.shape[axis + 1..].iter();
            inner.map(|size| size.filter(|&size| size > 0)).product()
        };
        let Layout { strides, offset } = layout.take().unwrap_or_else(|| Layout {
            strides: (0..whole.shape.len()).map(stride).collect(),
            offset: Some(0),
        });
        let skipped = slice.offsets.iter().zip(&strides);
        let step = |&axis: &usize| product(strides[axis], slice.strides[axis]);
        *layout = Some(Layout {
            offset: skipped.fold(offset, |all, (&first, &stride)| {
                sum(all, product(first, stride))
            }),
            strides: slice.kept.iter().map(step).collect(),
        });
    }
    of
}

impl Generator {
    /// A slice of `whole` that has `sizes`, with its dynamic operands.
    fn slice(
        &mut self,
        whole: &Value,
        sizes: &[i64],
        kept: Vec<usize>,
    ) -> Option<(Slice, Vec<Value>)> {
        let mut slice = Slice {
            kept,
            ..Slice::default()
        };
        let (mut dynamic, mut steps) = (Vec::new(), Vec::new());
        for (axis, (&size, room)) in sizes.iter().zip(self.machine.sizes(whole)).enumerate() {
            let span = |step: i64| if size == 0 { 0 } else { (size - 1) * step + 1 };
            let step = self
                .pick(&[1, 1, 1, 2, 2, 3])
                .filter(|&step| span(step) <= room);
            let step = step.unwrap_or(1);
            let last = Some(room - span(step)).filter(|&last| last >= 0)?;
            let first = self.random.i64(0..=last);
            // MLIR verifies that a static offset is in range, even that of an empty slice.
            let offset = self.maybe_static(first).filter(|&first| first < room);
            if offset.is_none() {
                dynamic.push(self.index_up_to(last)?);
            }
            slice.offsets.push(offset);
            slice.sizes.push(match slice.kept.contains(&axis) {
                true => self.maybe_static(size),
                false => Some(1),
            });
            slice
                .strides
                .push(self.maybe_static(step).or(self.chance(70).then_some(step)));
            steps.push(step);
        }
        dynamic.extend(self.indices(&slice.sizes, sizes)?);
        dynamic.extend(self.indices(&slice.strides, &steps)?);
        Some((slice, dynamic))
    }

    fn any_slice(&mut self, whole: &Value) -> Option<(Slice, Vec<Value>, Vec<i64>)> {
        let (mut sizes, mut kept) = (self.machine.sizes(whole), Vec::new());
        for (axis, size) in sizes.iter_mut().enumerate() {
            if *size > 0 && self.chance(65) {
                *size = self.random.i64(1..=*size) * i64::from(!self.chance(self.empty_share));
            }
            kept.extend((*size != 1 || self.chance(55)).then_some(axis));
        }
        let part = kept.iter().map(|&axis| sizes[axis]).collect();
        let (slice, dynamic) = self
            .slice(whole, &sizes, kept)
            .filter(|_| !sizes.is_empty())?;
        Some((slice, dynamic, part))
    }

    fn view(&mut self, whole: &Value, slice: Slice, dynamic: Vec<Value>) -> Option<Value> {
        let of = slice_type(&whole.of, &slice);
        self.emit(
            Op::Slice(slice),
            [vec![whole.clone()], dynamic].concat(),
            of,
        )
    }

    /// A slice that has `sizes`, without the first dimensions of `whole` if that has more.
    pub(super) fn part_of(&mut self, whole: &Value, sizes: &[i64]) -> Option<Value> {
        let rank = whole.of.shape.len();
        let dropped = rank - sizes.len();
        let sizes = [&vec![1; dropped], sizes].concat();
        let (slice, dynamic) = self.slice(whole, &sizes, (dropped..rank).collect())?;
        self.view(whole, slice, dynamic)
    }

    pub(super) fn extract_slice(&mut self, whole: &Value) -> Option<()> {
        let (slice, dynamic, _) = self.any_slice(whole)?;
        let part = self.view(whole, slice, dynamic)?;
        self.show([part])
    }

    /// For a memref, a copy to a view.
    pub(super) fn insert_slice(&mut self, whole: &Value) -> Option<()> {
        let (slice, dynamic, sizes) = self.any_slice(whole)?;
        let source = self.array(whole.of.is_memref(), whole.of.element, &sizes)?;
        if whole.of.is_memref() {
            let operands = vec![source, self.view(whole, slice, dynamic)?];
            return self
                .emit_all(Op::Copy, operands, Vec::new(), Vec::new())
                .map(drop);
        }
        let source = self.cast(source, &slice_type(&whole.of, &slice))?;
        let operands = [vec![source, whole.clone()], dynamic].concat();
        let result = self.emit(Op::InsertSlice(slice), operands, whole.of.clone())?;
        self.show([result])
    }

    pub(super) fn pad(&mut self, source: &Value) -> Option<()> {
        let sizes = Some(self.machine.sizes(source)).filter(|sizes| !sizes.is_empty())?;
        let least = if self.chance(30) { -2 } else { 0 };
        let mut amount = || self.random.i64(least..=2) * i64::from(self.chance(70));
        let [before, after] = [(); 2].map(|()| Vec::from_iter(sizes.iter().map(|_| amount())));
        let (low, high) = (
            self.maybe_all_static(&before),
            self.maybe_all_static(&after),
        );
        let dynamic = [self.indices(&low, &before)?, self.indices(&high, &after)?];
        let mut of = source.of.clone();
        for (axis, size) in of.shape.iter_mut().enumerate() {
            let claimed = self
                .chance(15)
                .then_some(before[axis] + sizes[axis] + after[axis]);
            *size = sum(*size, sum(low[axis], high[axis])).or(claimed);
        }
        let outer = self.scalar(of.element)?;
        let filler =
            self.element_block(&vec![Element::Index; sizes.len()], |generator, position| {
                Some(vec![match generator.chance(80) {
                    true => outer,
                    false => generator.expression(of.element, position)?,
                }])
            })?;
        let operands = [vec![source.clone()], dynamic.concat()].concat();
        let results = self.emit_all(Op::Pad { low, high }, operands, vec![filler], vec![of])?;
        self.show(results)
    }

    pub(super) fn concat(&mut self, first: &Value) -> Option<()> {
        let (mut sizes, mut of) = (self.machine.sizes(first), first.of.clone());
        let (axis, mut parts) = (self.random.choice(0..sizes.len())?, vec![first.clone()]);
        for _ in 0..self.pick(&[0, 1, 1, 1, 1, 2, 2])? {
            if self.chance(50) {
                sizes[axis] = self.size();
            }
            let part = self.array(false, of.element, &sizes)?;
            of.shape[axis] = sum(of.shape[axis], part.of.shape[axis]);
            parts.insert(self.random.usize(..=parts.len()), part);
        }
        let result = self.emit(Op::Concat(axis), parts, of)?;
        self.show([result])
    }

    pub(super) fn collapse(&mut self, source: &Value) -> Option<()> {
        let (shape, mut groups) = (&source.of.shape, Vec::<Vec<usize>>::new());
        for axis in 0..shape.len() {
            match groups.last_mut() {
                Some(group) if self.chance(70) => group.push(axis),
                _ => groups.push(vec![axis]),
            }
        }
        if shape.iter().all(|&size| size == Some(1)) && self.chance(50) {
            groups.clear();
        }
        if source.of.is_strided() || groups.len() == shape.len() {
            return None;
        }
        let size = |group: &Vec<usize>| group.iter().map(|&axis| shape[axis]).product();
        let of = source.of.with_shape(groups.iter().map(size).collect());
        let result = self.emit(Op::Collapse(groups), vec![source.clone()], of)?;
        self.show([result])
    }

    /// Two sizes whose product is `size`.
    fn factors(&mut self, size: i64) -> Option<[i64; 2]> {
        let divisors = (1..=size.max(2)).filter(|divisor| size % divisor == 0);
        let divisor = self.pick(&Vec::from_iter(divisors))?;
        self.pick(&[[divisor, size / divisor], [size / divisor, divisor]])
    }

    pub(super) fn expand(&mut self, source: &Value) -> Option<()> {
        let (mut sizes, mut shape) = (self.machine.sizes(source), source.of.shape.clone());
        if source.of.is_strided() || sizes.len() > 3 {
            return None;
        }
        let mut groups = Vec::new();
        if let Some(split) = self.random.choice(0..sizes.len()) {
            let group = |axis: usize| {
                Vec::from_iter(axis + usize::from(axis > split)..=axis + usize::from(axis >= split))
            };
            groups.extend((0..sizes.len()).map(group));
            let factors = self.factors(sizes[split])?;
            let [outer, inner] = factors.map(Some);
            let known = match shape[split] {
                Some(_) => [outer, inner],
                None => self.pick(&[[None, inner], [outer, None], [None, None]])?,
            };
            sizes.splice(split..=split, factors);
            shape.splice(split..=split, known);
        } else {
            shape.push(Some(1));
        }
        let operands = [vec![source.clone()], self.indices(&shape, &sizes)?].concat();
        let result = self.emit(Op::Expand(groups), operands, source.of.with_shape(shape))?;
        self.show([result])
    }

    pub(super) fn reshape(&mut self, source: &Value) -> Option<()> {
        let old = Some(self.machine.sizes(source)).filter(|sizes| !sizes.is_empty())?;
        let mut sizes = vec![old.iter().product()];
        for _ in 0..self.random.usize(..3) {
            let last = sizes.pop()?;
            sizes.extend(self.factors(last)?);
        }
        let list = Type {
            container: Container::Tensor,
            ..INDEX.with_shape(vec![Some(sizes.len() as i64)])
        };
        let list = match self.chance(self.dynamic_share) {
            true => {
                let items = self.indices(&vec![None; sizes.len()], &sizes)?;
                self.emit(Op::FromElements, items, list)
            }
            false => self.emit(Op::Constant(sizes.clone()), Vec::new(), list),
        };
        let of = self.array_type(false, source.of.element, &sizes);
        let result = self.emit(Op::Reshape, vec![source.clone(), list?], of)?;
        self.show([result])
    }

    pub(super) fn recast(&mut self, source: &Value) -> Option<()> {
        let mut of = self.loosened(&source.of);
        let sizes = self.machine.sizes(source).into_iter();
        of.shape = sizes.map(|size| self.chance(50).then_some(size)).collect();
        let result = self.emit(Op::Cast, vec![source.clone()], of)?;
        self.show([result])
    }
}
