//! The rows of a sort lie along any axis of any number of dimensions. Here they are numbered, so that
//! one loop runs over them all and writes one row of a table in each round, which threads can share.

use super::keys::Keys;
use super::{moved, nest, new_array, only_if, store, written};
use crate::{Access, Builder, Generic, Result, Size, Value};
use opsmith_model::Element;
use opsmith_model::ScalarOp::{AddI, AndI, DivUI, MulI, RemUI};
use opsmith_model::plan::IntegerPredicate::Ne;
use opsmith_model::quantity::Variable;

pub(super) struct Rows<'f> {
    pub keys: Keys<'f>,
    /// The elements of each row, and how many of them are wanted.
    pub length: Size<'f>,
    pub count: Size<'f>,
    /// The shape of the result.
    pub sizes: Vec<Size<'f>>,
    total: Size<'f>,
}

/// One of the [`Rows`].
pub(super) struct Row<'f> {
    keys: Keys<'f>,
    start: Vec<Value<'f>>,
}

/// Gives the position of the element that has some rank in a row.
pub(super) type Ranking<'f> = Box<dyn Fn(&Builder<'f>, Value<'f>) -> Result<Value<'f>> + 'f>;

impl<'f> Row<'f> {
    /// The element `index` of this row of `array`.
    pub fn load(&self, f: &Builder<'f>, array: Value<'f>, index: Value<'f>) -> Result<Value<'f>> {
        f.load(array, &moved(&self.start, self.keys.axis, index))
    }

    pub fn key(&self, f: &Builder<'f>, index: Value<'f>) -> Result<Value<'f>> {
        self.keys.of(f, self.load(f, self.keys.array, index)?)
    }
}

impl<'f> Rows<'f> {
    pub fn new(
        f: &Builder<'f>,
        keys: Keys<'f>,
        length: Size<'f>,
        sizes: Vec<Size<'f>>,
    ) -> Result<Self> {
        let mut total = Size::Static(1);
        for axis in (0..sizes.len()).filter(|&axis| axis != keys.axis) {
            total = match (total, sizes[axis]) {
                (Size::Static(1), size) => size,
                (Size::Static(left), Size::Static(right)) if left.checked_mul(right).is_some() => {
                    Size::Static(left * right)
                }
                (left, right) => Size::Dynamic(f.apply(MulI, &[f.size(left)?, f.size(right)?])?),
            };
        }
        Ok(Self {
            keys,
            length,
            count: sizes[keys.axis],
            sizes,
            total,
        })
    }

    /// The dimensions that number the rows, the outermost first.
    fn across(&self) -> Vec<usize> {
        Vec::from_iter((0..self.sizes.len()).filter(|&axis| axis != self.keys.axis))
    }

    pub fn new_array(&self, f: &Builder<'f>, of: Element, sizes: &[Size<'f>]) -> Result<Value<'f>> {
        new_array(f, self.keys.array, of, sizes)
    }

    /// An array for the positions of all rows.
    pub fn table(&self, f: &Builder<'f>) -> Result<Value<'f>> {
        self.new_array(f, Element::Index, &[self.total, self.count])
    }

    /// Fills `table` with what `rank` finds of each row, if the `i1` value `runs` holds.
    pub fn rank_each(
        &self,
        f: &Builder<'f>,
        runs: Value<'f>,
        table: &mut Value<'f>,
        rank: impl Fn(&Builder<'f>, &Row<'f>) -> Result<Ranking<'f>>,
    ) -> Result<()> {
        let (zero, mut rounds) = (f.index(0)?, self.total);
        if runs.as_integer() != Some(1) || self.count.known().is_none() {
            let is_wanted = f.compare_integers(Ne, f.size(self.count)?, zero)?;
            let runs = f.apply(AndI, &[runs, is_wanted])?;
            rounds = only_if(f, runs, rounds)?;
        }
        let table = std::slice::from_mut(table);
        nest(f, &[(0, rounds)], table, &mut |f, round, table| {
            let position_of = rank(f, &self.row(f, round[0])?)?;
            nest(f, &[(0, self.count)], table, &mut |f, slot, table| {
                let position = position_of(f, slot[0])?;
                store(f, position, &mut table[0], &[round[0], slot[0]])
            })
        })
    }

    fn row(&self, f: &Builder<'f>, mut number: Value<'f>) -> Result<Row<'f>> {
        let (across, mut start) = (self.across(), vec![number; self.sizes.len()]);
        for pair in across.windows(2).rev() {
            let size = f.size(self.sizes[pair[1]])?;
            start[pair[1]] = f.apply(RemUI, &[number, size])?;
            number = f.apply(DivUI, &[number, size])?;
            start[pair[0]] = number;
        }
        let keys = self.keys;
        Ok(Row { keys, start })
    }

    /// The positions of `table`, in the shape of the result.
    pub fn unflatten(&self, f: &Builder<'f>, table: Value<'f>) -> Result<Value<'f>> {
        if self.across() == [0] {
            return Ok(table);
        }
        let output = Access::whole(self.new_array(f, Element::Index, &self.sizes)?);
        let copy = Generic::build(f, &vec![false; self.sizes.len()], &[], &[output], |f, _| {
            let (index, mut number) = (|axis| f.loop_index(Variable::Index(axis)), f.index(0)?);
            for axis in self.across() {
                let before = f.apply(MulI, &[number, f.size(self.sizes[axis])?])?;
                number = f.apply(AddI, &[before, index(axis)?])?;
            }
            Ok(vec![f.load(table, &[number, index(self.keys.axis)?])?])
        })?;
        Ok(written(&copy)[0])
    }
}
