//! A generic finds the least key of each block of a row, so that most elements are only seen in vectors.
//!
//! The first `k` elements of a row lie in the `k` blocks with the least keys, or after the last whole
//! block. None has a greater key than the last of those blocks.

use super::rows::{Row, Rows};
use super::{nest, only_if, written};
use crate::{Access, Builder, Generic, Result, Size, Value};
use opsmith_model::Element::I8;
use opsmith_model::ScalarOp::{AddI, DivUI, MinSI, MulI, RemUI};
use opsmith_model::quantity::Quantity;

pub(super) struct Blocks<'f> {
    pub width: usize,
    /// How many whole blocks a row has, and how many elements follow them.
    pub count: Size<'f>,
    rest: Size<'f>,
    least: Value<'f>,
}

/// Takes the least key of a block and its number, and the state, and says whether to look into it.
type Test<'a, 'f> = &'a dyn Fn(&Builder<'f>, [Value<'f>; 2], &[Value<'f>]) -> Result<Value<'f>>;

/// Takes the key of an element and its position, and updates the state.
type Visit<'a, 'f> = &'a dyn Fn(&Builder<'f>, [Value<'f>; 2], &mut [Value<'f>]) -> Result<()>;

impl<'f> Blocks<'f> {
    pub fn new(f: &Builder<'f>, rows: &Rows<'f>, width: usize) -> Result<Self> {
        let (keys, mut sizes) = (rows.keys, rows.sizes.clone());
        let [count, rest] = match rows.length {
            Size::Static(length) => [length / width, length % width].map(Size::Static),
            Size::Dynamic(length) => {
                let part = |name| f.apply_with(name, length, width as i128).map(Size::Dynamic);
                [part(DivUI)?, part(RemUI)?]
            }
        };
        sizes[keys.axis] = count;
        let start = f.fill(keys.limit(f)?, rows.new_array(f, keys.element(), &sizes)?)?;
        let (within, mut input) = (Quantity::index(sizes.len()), Access::whole(keys.array));
        input.subscripts[keys.axis] =
            Quantity::index(keys.axis) * (width as i128).into() + within.clone();
        let window = Access {
            value: rows.new_array(f, I8, &[Size::Static(width)])?,
            subscripts: vec![within],
        };
        let reduces = Vec::from_iter((0..=sizes.len()).map(|index| index == sizes.len()));
        let (inputs, outputs) = ([input, window], [Access::whole(start)]);
        let least = Generic::build(f, &reduces, &inputs, &outputs, |f, elements| {
            let key = keys.of(f, elements[0])?;
            Ok(vec![f.apply(MinSI, &[elements[2], key])?])
        })?;
        Ok(Self {
            width,
            count,
            rest,
            least: written(&least)[0],
        })
    }

    pub fn least(&self, f: &Builder<'f>, row: &Row<'f>, block: Value<'f>) -> Result<Value<'f>> {
        row.load(f, self.least, block)
    }

    /// Visits in order the elements of each block that passes `test`, and those after the last block.
    pub fn search(
        &self,
        f: &Builder<'f>,
        row: &Row<'f>,
        state: &mut [Value<'f>],
        test: Test<'_, 'f>,
        visit: Visit<'_, 'f>,
    ) -> Result<()> {
        let visit_all = |f: &Builder<'f>, block, count, state: &mut [Value<'f>]| {
            let start = f.apply_with(MulI, block, self.width as i128)?;
            nest(f, &[(0, count)], state, &mut |f, index, state| {
                let position = f.apply(AddI, &[start, index[0]])?;
                visit(f, [row.key(f, position)?, position], state)
            })
        };
        nest(f, &[(0, self.count)], state, &mut |f, block, state| {
            let passes = test(f, [self.least(f, row, block[0])?, block[0]], state)?;
            let count = only_if(f, passes, Size::Static(self.width))?;
            visit_all(f, block[0], count, state)
        })?;
        if self.rest == Size::Static(0) {
            return Ok(());
        }
        visit_all(f, f.size(self.count)?, self.rest, state)
    }
}
