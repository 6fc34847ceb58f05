//! Scalars, tensors and memrefs alike, as strided views of buffers.

use crate::programs::tree::Data;

/// Every position in an array of `sizes`, in row-major order.
pub fn positions(sizes: &[i64]) -> impl Iterator<Item = Vec<i64>> + use<> {
    let (sizes, strides) = (sizes.to_vec(), row_major(sizes));
    (0..sizes.iter().product()).map(move |count: i64| {
        let digit = |(stride, size)| count / stride % size;
        strides.iter().zip(&sizes).map(digit).collect()
    })
}

fn row_major(sizes: &[i64]) -> Vec<i64> {
    let stride = |axis: usize| sizes[axis + 1..].iter().product();
    (0..sizes.len()).map(stride).collect()
}

#[derive(Clone, Debug)]
pub struct View {
    pub buffer: usize,
    pub offset: i64,
    pub sizes: Vec<i64>,
    pub strides: Vec<i64>,
}

impl View {
    /// Where `position` is in the buffer, if it is in range.
    pub fn address(&self, position: &[i64]) -> Option<usize> {
        let mut address = self.offset;
        for ((index, &size), stride) in position.iter().zip(&self.sizes).zip(&self.strides) {
            address += (0..size).contains(index).then(|| index * stride)?;
        }
        Some(address as usize)
    }

    pub fn addresses(&self) -> impl Iterator<Item = usize> {
        positions(&self.sizes).filter_map(|position| self.address(&position))
    }

    /// The same elements with other sizes. The view must be row-major.
    pub fn reshaped(&self, sizes: Vec<i64>) -> Option<Self> {
        let count = |sizes: &[i64]| sizes.iter().product::<i64>();
        (count(&sizes) == count(&self.sizes)).then(|| Self {
            strides: row_major(&sizes),
            sizes,
            ..*self
        })
    }

    pub fn slice(&self, [offsets, sizes, steps]: &[Vec<i64>; 3], kept: &[usize]) -> Option<Self> {
        let mut offset = self.offset;
        for (axis, &whole) in self.sizes.iter().enumerate() {
            let (first, size) = (offsets[axis], sizes[axis]);
            let is_sane = (0..=whole).contains(&first) && (0..=whole).contains(&size);
            if !is_sane || steps[axis] < 1 || size > 0 && first + (size - 1) * steps[axis] >= whole
            {
                return None;
            }
            offset += first * self.strides[axis];
        }
        let stride = |&axis: &usize| self.strides[axis] * steps[axis];
        Some(Self {
            buffer: self.buffer,
            offset,
            sizes: kept.iter().map(|&axis| sizes[axis]).collect(),
            strides: kept.iter().map(stride).collect(),
        })
    }
}

/// A cell that was never written holds `None`.
#[derive(Default)]
pub struct Memory(Vec<Vec<Option<i64>>>);

impl Memory {
    pub fn allocate(&mut self, sizes: &[i64], cells: Vec<Option<i64>>) -> View {
        self.0.push(cells);
        View {
            buffer: self.0.len() - 1,
            offset: 0,
            sizes: sizes.to_vec(),
            strides: row_major(sizes),
        }
    }

    pub fn cell(&mut self, view: &View, position: &[i64]) -> Option<&mut Option<i64>> {
        Some(&mut self.0[view.buffer][view.address(position)?])
    }

    pub fn cells(&self, view: &View) -> Vec<Option<i64>> {
        let cell = |address: usize| self.0[view.buffer][address];
        view.addresses().map(cell).collect()
    }

    pub fn duplicate(&mut self, view: &View) -> View {
        self.allocate(&view.sizes, self.cells(view))
    }

    /// Fails if the sizes differ or the views overlap.
    pub fn copy(&mut self, source: &View, target: &View) -> Option<()> {
        let written: Vec<_> = target.addresses().collect();
        let overlaps = source.buffer == target.buffer
            && source.addresses().any(|read| written.contains(&read));
        if overlaps || source.sizes != target.sizes {
            return None;
        }
        for (address, cell) in written.into_iter().zip(self.cells(source)) {
            self.0[target.buffer][address] = cell;
        }
        Some(())
    }

    pub fn data(&self, view: &View) -> Option<Data> {
        Some(Data {
            sizes: view.sizes.clone(),
            numbers: self.cells(view).into_iter().collect::<Option<_>>()?,
        })
    }
}
