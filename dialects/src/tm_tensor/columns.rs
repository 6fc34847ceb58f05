//! torch-mlir flattens the elements of a scatter into rows, and builds a table with a column for each
//! subscript. That table takes longer to write than the scatter takes to run.
//!
//! So the rows are counted by the loops that they were flattened from, and each element is read from
//! where it came. That also shows when each round of the outer loop keeps to its own part of the output.

use super::sizes::require_equal;
use crate::loops::Range;
use opsmith_builder::ir::Mapping;
use opsmith_builder::model::ScalarOp::{AddI, Constant, DivSI, IndexCast, MulI, RemSI};
use opsmith_builder::{Access, Builder, Generic, Op, Result, Size, Value};

/// How many ops an element is followed back through.
const DEEPEST: usize = 16;

/// The extents of the loops that count the rows, the outermost first.
pub struct Rows<'f>(Vec<Size<'f>>);

/// One round of those loops.
pub struct Row<'a, 'f> {
    extents: &'a [Size<'f>],
    counters: &'a [Value<'f>],
    pub number: Value<'f>,
}

impl<'f> Rows<'f> {
    pub fn of(f: &Builder<'f>, updates: Value<'f>) -> Result<Self> {
        let flat = column_source(updates, 0).unwrap_or(updates);
        let shape = |whole: Value| {
            whole
                .shape()
                .iter()
                .map(|it| it.map(Size::Static))
                .collect()
        };
        match (flattened(flat).and_then(shape)).or_else(|| divisors(flat)) {
            Some(extents) => Ok(Self(extents)),
            None => Ok(Self(vec![f.dimension(updates, 0)?])),
        }
    }

    pub fn ranges(&self) -> Vec<Range<'f>> {
        self.0.iter().map(|&extent| (0, extent)).collect()
    }

    pub fn at<'a>(&'a self, f: &Builder<'f>, counters: &'a [Value<'f>]) -> Result<Row<'a, 'f>> {
        let mut number = counters.first().map_or_else(|| f.index(0), |&it| Ok(it))?;
        for (&counter, &extent) in counters.iter().zip(&self.0).skip(1) {
            let before = f.apply(MulI, &[number, f.size(extent)?])?;
            number = f.apply(AddI, &[before, counter])?;
        }
        Ok(Row {
            extents: &self.0,
            counters,
            number,
        })
    }
}

impl<'f> Row<'_, 'f> {
    /// The element of `table` in this row and in `column`.
    pub fn element(&self, f: &Builder<'f>, table: Value<'f>, column: usize) -> Result<Value<'f>> {
        let (mut table, mut column) = (table, column);
        for _ in 0..DEEPEST {
            if let Some(source) = column_source(table, column) {
                (table, column) = (source, 0);
            } else if inserted_column(table).is_some()
                && let Some(before) = table.definition().and_then(|op| op.operand(1))
            {
                table = before;
            } else {
                break;
            }
        }
        if let Some(whole) = flattened(table)
            && (whole.shape().iter().map(|it| it.map(Size::Static))).eq(self
                .extents
                .iter()
                .copied()
                .map(Some))
        {
            return element_at(f, whole, self.counters, DEEPEST);
        }
        if let Some(generic) = generator(table) {
            return Ok(self.generate(f, &generic)?[table.position()]);
        }
        let mut position = vec![self.number];
        for _ in 1..table.shape().len() {
            position.push(f.index(column as i128)?);
        }
        f.load(table, &position)
    }

    /// Runs the body of a [`generator`], with a counter for each digit that it takes of the row's number.
    fn generate(&self, f: &Builder<'f>, generic: &Generic<'f>) -> Result<Vec<Value<'f>>> {
        let (mut mapping, digits) = (Mapping::default(), digits(generic));
        let bases = digits.iter().rev().map(|&digit| base(digit));
        let are_counters = bases.eq(self.extents.iter().copied().map(Some));
        for op in generic.scalar_ops() {
            let digit = digits.iter().rev().position(|&digit| digit == op);
            if let Some(digit) = digit.filter(|_| are_counters) {
                mapping.insert(op.result()?, self.counters[digit]);
            } else if op.loop_index().is_some() {
                mapping.insert(op.result()?, self.number);
            } else {
                f.copy(op, &mut mapping)?;
            }
        }
        let copy = |value: &Value<'f>| *mapping.get(value).unwrap_or(value);
        Ok(generic.yields().iter().map(copy).collect())
    }
}

fn is_column(array: Value) -> bool {
    let shape = array.shape();
    !shape.is_empty() && shape[1..].iter().all(|&size| size == Some(1))
}

/// The tensor that `table` took a whole `column` from.
fn column_source(table: Value<'_>, column: usize) -> Option<Value<'_>> {
    let op = table.definition()?;
    match op.name() {
        "tensor.insert_slice" if inserted_column(table) == Some(column) => op.operand(0),
        "tensor.expand_shape" => op
            .operand(0)
            .filter(|&it| is_column(table) && is_column(it)),
        "tensor.concat" if op.property("dim") == Some(1usize) => {
            let are_columns = op.operands().into_iter().all(is_column);
            op.operand(column).filter(|_| are_columns)
        }
        _ => None,
    }
}

/// The column that `table` has had replaced, in all its rows.
fn inserted_column(table: Value) -> Option<usize> {
    let op = (table.definition()).filter(|op| op.name() == "tensor.insert_slice")?;
    let list = |name| op.property::<Vec<i64>>(name);
    let (offsets, sizes, steps) = (
        list("static_offsets")?,
        list("static_sizes")?,
        list("static_strides")?,
    );
    let (&[0, column @ (0..)], &[rows, 1], [1, 1]) = (&offsets[..], &sizes[..], &steps[..]) else {
        return None;
    };
    let rows = match usize::try_from(rows) {
        Ok(rows) => Size::Static(rows),
        Err(_) => Size::Dynamic(op.operand(2)?),
    };
    (is_column(op.operand(0)?) && row_count(table)? == rows).then_some(column as usize)
}

/// The first size of `tensor`, as it was given where the tensor was made.
fn row_count(mut tensor: Value<'_>) -> Option<Size<'_>> {
    if let Some(rows) = *tensor.shape().first()? {
        return Some(Size::Static(rows));
    }
    loop {
        let op = tensor.definition()?;
        tensor = match op.name() {
            "tensor.empty" => return op.operand(0).map(Size::Dynamic),
            "tensor.insert_slice" => op.operand(1)?,
            _ => Generic::read(op)?.outputs.get(tensor.position())?.value,
        };
    }
}

/// The tensor of which `column` has all the elements.
fn flattened(column: Value<'_>) -> Option<Value<'_>> {
    let op = column.definition().filter(|_| is_column(column))?;
    op.operand(0)
        .filter(|_| op.name() == "tensor.collapse_shape")
}

/// The generic that makes `column`, if it has one loop, and does no more than compute positions and read there.
fn generator(column: Value<'_>) -> Option<Generic<'_>> {
    let generic = Generic::read(column.definition()?)?;
    let is_cheap = |op: Op| {
        matches!(op.name(), "linalg.index" | "tensor.extract")
            || matches!(op.scalar(), Some(Constant | IndexCast | DivSI | RemSI))
    };
    let output = generic.outputs.get(column.position())?;
    (generic.reduces == [false]
        && is_column(column)
        && output.is_projection()
        && output.subscripts[0].as_index() == Some(0)
        && generic.body.arguments().all(Value::is_unused)
        && generic.scalar_ops().all(is_cheap))
    .then_some(generic)
}

/// The remainders that the body takes of its index and of each quotient in turn, the lowest digit first.
fn digits<'f>(generic: &Generic<'f>) -> Vec<Op<'f>> {
    let find = |is_wanted: &dyn Fn(Op<'f>) -> bool| generic.scalar_ops().find(|&op| is_wanted(op));
    let (mut digits, mut rest) = (Vec::new(), find(&|op| op.loop_index().is_some()));
    while let Some(number) = rest.and_then(|op| op.result().ok())
        && let Some(digit) = find(&|op| op.scalar() == Some(RemSI) && op.operands()[0] == number)
    {
        digits.push(digit);
        rest = find(&|op| op.scalar() == Some(DivSI) && op.operands() == digit.operands());
    }
    digits
}

/// `value`, if it is a constant or the size of a tensor, and so is not negative.
fn as_size(value: Value<'_>) -> Option<Size<'_>> {
    match value.as_integer() {
        Some(number) => number.try_into().ok().map(Size::Static),
        None => (value.definition()?.name() == "tensor.dim").then_some(Size::Dynamic(value)),
    }
}

fn base(digit: Op<'_>) -> Option<Size<'_>> {
    as_size(digit.operand(1)?)
}

/// The bases of the digits that the generator of `column` takes, if their product is its number of rows.
fn divisors<'f>(column: Value<'f>) -> Option<Vec<Size<'f>>> {
    let bases = digits(&generator(column)?).into_iter().rev().map(base);
    let bases = bases.collect::<Option<Vec<_>>>()?;
    let (mut factors, mut pending) = (Vec::new(), vec![row_count(column)?]);
    while factors.len() + pending.len() < DEEPEST
        && let Some(factor) = pending.pop()
    {
        match factor {
            Size::Dynamic(value) => match value.definition() {
                Some(op) if op.scalar() == Some(MulI) => {
                    pending.extend(op.operands().into_iter().map(Size::Dynamic))
                }
                _ => factors.push(as_size(value)?),
            },
            known => factors.push(known),
        }
    }
    let constant = |sizes: &[Size]| {
        let mut known = sizes.iter().filter_map(|size| size.known());
        known.try_fold(1, usize::checked_mul)
    };
    let [ours, theirs] = [&bases, &factors].map(|sizes| Size::dynamic(sizes));
    let times = |all: &[Value<'f>], one| all.iter().filter(|&&each| each == one).count();
    let is_product = pending.is_empty()
        && constant(&bases)? == constant(&factors)?
        && ours.len() == theirs.len()
        && ours
            .iter()
            .all(|&it| times(&ours, it) == times(&theirs, it));
    is_product.then_some(bases)
}

/// An element of `tensor`, from its source if a generic only copies, broadcasts or counts to make it.
fn element_at<'f>(
    f: &Builder<'f>,
    tensor: Value<'f>,
    position: &[Value<'f>],
    depth: usize,
) -> Result<Value<'f>> {
    let generic = tensor.definition().and_then(Generic::read);
    let Some(generic) = generic.filter(|generic| {
        let is_whole = |output: &Access| *output == Access::whole(output.value);
        depth > 0 && generic.reduces.len() == position.len() && generic.outputs.iter().all(is_whole)
    }) else {
        return f.load(tensor, position);
    };
    let element = generic.yields()[tensor.position()];
    if let Some(cast) = element.definition()
        && cast.scalar() == Some(IndexCast)
        && let Some(index) = cast.operands()[0].definition()
        && let Some(index) = index
            .loop_index()
            .filter(|_| index.block() == Some(generic.body))
    {
        let counter = [(cast.operands()[0], position[index])];
        return f.copy(cast, &mut Mapping::from_iter(counter))?.result();
    }
    let mut inputs = generic.inputs.iter().zip(generic.body.arguments());
    if let Some((input, _)) = inputs.find(|&(_, argument)| argument == element)
        && input.value.type_ref().is_tensor()
        && let subscripts = input.subscripts.iter()
        && let Some(position) =
            (subscripts.map(|each| Some(position[each.as_index()?]))).collect::<Option<Vec<_>>>()
    {
        // The generic is dropped, and its checks with it.
        for (axis, index) in input
            .subscripts
            .iter()
            .filter_map(|it| it.as_index())
            .enumerate()
        {
            let sizes = [
                f.dimension(input.value, axis)?,
                f.dimension(generic.outputs[0].value, index)?,
            ];
            require_equal(
                f,
                sizes,
                "`linalg.generic`: the sizes of its operands differ",
            )?;
        }
        return element_at(f, input.value, &position, depth - 1);
    }
    f.load(tensor, position)
}
