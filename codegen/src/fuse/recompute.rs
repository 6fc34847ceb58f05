//! An outer product, such as the scores of attention, is far larger than what it is made of. A kernel holds only some rows of it,
//! but only while each reader reduces the same dimensions. A backward pass also reduces the others. So each run of readers
//! that agree gets a copy of the ops that make it, laid out for those readers.

use super::with_accesses;
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::{Builder, Op, Result, Value};
use opsmith_transforms::fusion::producers::{is_free, overwrites};
use opsmith_transforms::fusion::{for_each_generic, on_tensors};
use opsmith_transforms::stock::ops::is_plain;
use opsmith_transforms::stock::structured::{Access, Generic, instructions, is_arithmetic};
use rustc_hash::{FxHashMap, FxHashSet};

/// An outer product has this many times the elements of the largest tensor that it is made of.
const LEAST_RATIO: f64 = 4.0;

/// From these sizes on, it costs less to compute a tensor again than to store it: by element, and by contractions.
const LEAST_BYTES: f64 = 4.0 * 1024.0 * 1024.0;
const LEAST_CONTRACTED_BYTES: f64 = 64.0 * 1024.0 * 1024.0;

/// The ops of one product, which bounds the copies, and the instructions of each element where there is no contraction.
const MOST_OPS: usize = 48;
const MOST_INSTRUCTIONS: usize = 100;

/// A dynamic size may be large.
const LONG_EXTENT: usize = 4096;

/// A reduction this short is unrolled.
const SHORT_EXTENT: usize = 4;

fn elements(value: Value) -> f64 {
    value
        .shape()
        .into_iter()
        .map(|size| size.unwrap_or(LONG_EXTENT) as f64)
        .product()
}

fn contracts(generic: &Generic) -> bool {
    let is_long = |index| {
        generic
            .static_extent(index)
            .is_none_or(|extent| extent > SHORT_EXTENT)
    };
    (0..generic.reduces.len()).any(|index| generic.reduces[index] && is_long(index))
}

/// The op that fills `value` with one scalar.
fn fill_of(value: Value<'_>) -> Option<Generic<'_>> {
    let is_scalar = |input: &Access| input.subscripts.is_empty();
    on_tensors(value.definition()?).filter(|it| {
        it.outputs.len() == 1 && is_free(it) && it.inputs.iter().all(is_scalar) && overwrites(it, 0)
    })
}

/// The outer products of a module.
#[derive(Default)]
struct Products<'f> {
    /// For each, the elements of the largest tensor that it is made of.
    sources: FxHashMap<Value<'f>, f64>,
    /// Sets of dimensions that run together, each as a tree.
    parents: FxHashMap<(Value<'f>, usize), (Value<'f>, usize)>,
}

/// Stands for a whole tensor among the dimensions.
const WHOLE: usize = usize::MAX;

impl<'f> Products<'f> {
    fn root(&self, mut dimension: (Value<'f>, usize)) -> (Value<'f>, usize) {
        while let Some(&parent) = self.parents.get(&dimension) {
            dimension = parent;
        }
        dimension
    }

    fn join(&mut self, old: (Value<'f>, usize), new: (Value<'f>, usize)) {
        let (old, new) = (self.root(old), self.root(new));
        if old != new {
            self.parents.insert(new, old);
        }
    }

    fn reads<'a>(&self, generic: &'a Generic<'f>) -> Vec<&'a Access<'f>> {
        generic
            .inputs
            .iter()
            .filter(|input| self.sources.contains_key(&input.value))
            .collect()
    }

    /// Notes the result of `generic` if it is a product, and which dimensions of products it ties together.
    fn visit(&mut self, generic: &Generic<'f>) {
        let source = |input: &Access<'f>| {
            self.sources
                .get(&input.value)
                .copied()
                .unwrap_or(elements(input.value))
        };
        let largest = generic
            .inputs
            .iter()
            .filter(|it| fill_of(it.value).is_none())
            .map(source)
            .fold(1.0, f64::max);
        let mut tied = Vec::from_iter(self.reads(generic).into_iter().cloned());
        if let ([written], Ok(result)) = (&generic.outputs[..], generic.op.result())
            && elements(result) >= LEAST_RATIO * largest
            && 4.0 * elements(result) >= LEAST_BYTES
            && is_plain(result)
            && written.is_projection()
            && fill_of(result).is_none()
            && (overwrites(generic, 0) || fill_of(written.value).is_some())
            && generic.scalar_ops().all(is_arithmetic)
        {
            self.sources.insert(result, largest);
            tied.push(Access {
                value: result,
                ..written.clone()
            });
        }
        let mut loops = FxHashMap::default();
        for access in &tied {
            self.join((tied[0].value, WHOLE), (access.value, WHOLE));
            for (axis, subscript) in access.subscripts.iter().enumerate() {
                if let Some(index) = subscript.as_index() {
                    self.join(
                        *loops.entry(index).or_insert((access.value, axis)),
                        (access.value, axis),
                    );
                }
            }
        }
    }
}

/// Products that are tied together, and the ops that reduce them.
#[derive(Default)]
struct Family<'f> {
    makers: Vec<Generic<'f>>,
    readers: Vec<Generic<'f>>,
}

pub fn recompute_products<'f>(builder: &Builder<'f>) -> Result<()> {
    let (mut products, mut generics) = (Products::default(), Vec::new());
    for_each_generic(builder, |generic| {
        products.visit(&generic);
        generics.push(generic);
        Ok(())
    })?;
    let (mut families, mut numbers) = (Vec::<Family>::new(), FxHashMap::default());
    for generic in generics {
        let made = generic
            .op
            .results()
            .find(|result| products.sources.contains_key(result));
        let Some(value) = made.or(products.reads(&generic).first().map(|read| read.value)) else {
            continue;
        };
        let number = *numbers
            .entry(products.root((value, WHOLE)))
            .or_insert(families.len());
        families.resize_with(families.len().max(number + 1), Family::default);
        let Family { makers, readers } = &mut families[number];
        if made.is_some() { makers } else { readers }.push(generic);
    }
    for family in families.iter().filter(|family| family.is_closed(&products)) {
        let runs = Vec::from_iter(
            family
                .readers
                .chunk_by(|a, b| reduced(&products, a) == reduced(&products, b)),
        );
        if runs.len() > 1 && family.is_cheap() {
            for run in &runs[1..] {
                Copies::new(&products, reduced(&products, &run[0])).serve(builder, family, run)?;
            }
        } else if runs.len() > 1 && family.makers.iter().any(contracts) {
            // They are stored. A kernel of contractions takes a strip of rows in its lanes, so those go last.
            let maker = &family.makers[0];
            let (result, first) = (maker.op.result()?, reduced(&products, &runs[0][0]));
            let kept = (0..result.shape().len())
                .map(|axis| products.root((result, axis)))
                .rfind(|it| !first.contains(it));
            Copies::new(&products, kept.into_iter().collect())
                .serve_apart(builder, &family.readers)?;
        }
    }
    Ok(())
}

/// The dimensions of products that `reader` reduces.
fn reduced<'f>(products: &Products<'f>, reader: &Generic<'f>) -> FxHashSet<(Value<'f>, usize)> {
    let mut dimensions = FxHashSet::default();
    for read in products.reads(reader) {
        let is_reduced = |axis: &usize| {
            read.subscripts[*axis]
                .indices()
                .iter()
                .any(|&index| reader.reduces[index])
        };
        dimensions.extend(
            (0..read.subscripts.len())
                .filter(is_reduced)
                .map(|axis| products.root((read.value, axis))),
        );
    }
    dimensions
}

impl<'f> Family<'f> {
    /// Whether nothing else needs the products.
    fn is_closed(&self, products: &Products<'f>) -> bool {
        let all = || self.makers.iter().chain(&self.readers);
        if all().count() > MOST_OPS {
            return false;
        }
        let results = Vec::from_iter(self.makers.iter().flat_map(|maker| maker.op.results()));
        let is_read = |(user, position): (Op<'f>, usize)| {
            all().any(|it| {
                it.op == user
                    && (position < it.inputs.len() || overwrites(it, position - it.inputs.len()))
            })
        };
        let is_simple = |it: &Generic<'f>| {
            it.op.block() == self.makers[0].op.block()
                && products.reads(it).iter().all(|read| read.is_projection())
        };
        results.iter().flat_map(|result| result.uses()).all(is_read)
            && all().all(is_simple)
            && self
                .readers
                .iter()
                .all(|reader| !reduced(products, reader).is_empty())
    }

    /// Whether the products cost less to compute again than to store.
    fn is_cheap(&self) -> bool {
        let results = self.makers.iter().flat_map(|maker| maker.op.results());
        let bytes = results
            .map(|result| 4.0 * elements(result))
            .fold(0.0, f64::max);
        let cost: usize = self
            .makers
            .iter()
            .flat_map(Generic::scalar_ops)
            .map(instructions)
            .sum();
        bytes >= LEAST_CONTRACTED_BYTES
            || cost <= MOST_INSTRUCTIONS && !self.makers.iter().any(contracts)
    }
}

/// The products, made again for one run of readers.
struct Copies<'a, 'f> {
    products: &'a Products<'f>,
    /// The dimensions that go last.
    last: FxHashSet<(Value<'f>, usize)>,
    copies: FxHashMap<Value<'f>, Value<'f>>,
}

impl<'a, 'f> Copies<'a, 'f> {
    fn new(products: &'a Products<'f>, last: FxHashSet<(Value<'f>, usize)>) -> Self {
        Self {
            products,
            last,
            copies: FxHashMap::default(),
        }
    }

    /// Gives `readers` their copies. A kernel can start with only one contraction, so two that they need become one op.
    fn serve(
        &mut self,
        builder: &Builder<'f>,
        family: &Family<'f>,
        readers: &[Generic<'f>],
    ) -> Result<()> {
        let mut needed = FxHashSet::from_iter(
            readers
                .iter()
                .flat_map(|it| &it.inputs)
                .map(|input| input.value),
        );
        let mut starts = Vec::new();
        for maker in family
            .makers
            .iter()
            .rev()
            .filter_map(|maker| on_tensors(maker.op))
        {
            if needed.contains(&maker.op.result()?) {
                needed.extend(maker.inputs.iter().map(|input| input.value));
                starts.extend(
                    (contracts(&maker) && self.products.reads(&maker).is_empty()).then_some(maker),
                );
            }
        }
        if let [second, first] = &starts[..]
            && second.op.is_before(readers[0].op)
            && let Some(places) = self.places(first, second)
        {
            self.copy_pair(&builder.at(readers[0].op), [first, second], &places)?;
        }
        self.serve_apart(builder, readers)
    }

    fn serve_apart(&mut self, builder: &Builder<'f>, readers: &[Generic<'f>]) -> Result<()> {
        // An operand of a reader may have been replaced.
        for reader in readers.iter().filter_map(|reader| on_tensors(reader.op)) {
            let builder = &builder.at(reader.op);
            let inputs = self.inputs(builder, &reader)?;
            builder.replace(
                reader.op,
                &with_accesses(builder, &reader, &inputs, &reader.outputs)?,
            )?;
        }
        Ok(())
    }

    /// The loop of `first` for each loop of `second`, if the two have the same loops.
    fn places(&self, first: &Generic<'f>, second: &Generic<'f>) -> Option<Vec<Quantity>> {
        let kinds = |generic: &Generic<'f>| {
            let kind = |index| {
                let axis = generic.outputs[0]
                    .subscripts
                    .iter()
                    .position(|it| it.as_index() == Some(index));
                match axis {
                    Some(axis) => Some(Ok(self.products.root((generic.op.result().ok()?, axis)))),
                    None => Some(Err(generic.static_extent(index)?)),
                }
            };
            (0..generic.reduces.len())
                .map(kind)
                .collect::<Option<Vec<_>>>()
        };
        let (ours, theirs) = (kinds(first)?, kinds(second)?);
        let places = theirs
            .iter()
            .map(|kind| ours.iter().position(|it| it == kind))
            .collect::<Option<Vec<_>>>()?;
        (FxHashSet::from_iter(&places).len() == ours.len() && places.len() == ours.len())
            .then(|| places.into_iter().map(Quantity::index).collect())
    }

    fn copy_pair(
        &mut self,
        builder: &Builder<'f>,
        [first, second]: [&Generic<'f>; 2],
        places: &[Quantity],
    ) -> Result<()> {
        let inputs = Vec::from_iter(
            first
                .inputs
                .iter()
                .cloned()
                .chain(second.inputs.iter().map(|input| input.at(places))),
        );
        let outputs = [
            self.output(builder, first)?,
            self.output(builder, second)?.at(places),
        ];
        let both = Generic::build(
            &builder.located(first.op.location()),
            &first.reduces,
            &inputs,
            &outputs,
            |inside, all| {
                let ((ours, theirs), totals) = (
                    all[..inputs.len()].split_at(first.inputs.len()),
                    &all[inputs.len()..],
                );
                let next = first.inline_body(inside, &[], [ours, &totals[..1]].concat())?;
                Ok([
                    next,
                    second.inline_body(inside, places, [theirs, &totals[1..]].concat())?,
                ]
                .concat())
            },
        )?;
        self.copies.extend(
            [first.op.result()?, second.op.result()?]
                .into_iter()
                .zip(both.op.results()),
        );
        Ok(())
    }

    /// The dimensions of `product`, in the order of its copy.
    fn order(&self, product: Value<'f>) -> Vec<usize> {
        let mut axes = Vec::from_iter(0..product.shape().len());
        axes.sort_by_key(|&axis| self.last.contains(&self.products.root((product, axis))));
        axes
    }

    fn inputs(&mut self, builder: &Builder<'f>, generic: &Generic<'f>) -> Result<Vec<Access<'f>>> {
        let mut inputs = generic.inputs.clone();
        for input in inputs
            .iter_mut()
            .filter(|input| self.products.sources.contains_key(&input.value))
        {
            let subscripts = self
                .order(input.value)
                .into_iter()
                .map(|axis| input.subscripts[axis].clone())
                .collect();
            *input = Access {
                value: self.copy(builder, input.value)?,
                subscripts,
            };
        }
        Ok(inputs)
    }

    fn copy(&mut self, builder: &Builder<'f>, product: Value<'f>) -> Result<Value<'f>> {
        let (None, Some(maker)) = (
            self.copies.get(&product),
            product.definition().and_then(on_tensors),
        ) else {
            return Ok(*self.copies.get(&product).unwrap_or(&product));
        };
        let (inputs, output) = (self.inputs(builder, &maker)?, self.output(builder, &maker)?);
        let copy = with_accesses(
            &builder.located(maker.op.location()),
            &maker,
            &inputs,
            &[output],
        )?[0];
        self.copies.insert(product, copy);
        Ok(copy)
    }

    /// What the copy of `maker` writes.
    fn output(&self, builder: &Builder<'f>, maker: &Generic<'f>) -> Result<Access<'f>> {
        let (written, order) = (&maker.outputs[0], self.order(maker.op.result()?));
        let sizes = builder.dimensions(written.value)?;
        let mut value = builder.allocate_like(
            written.value,
            &Vec::from_iter(order.iter().map(|&axis| sizes[axis])),
        )?;
        if let Some(fill) = fill_of(written.value).filter(|_| !overwrites(maker, 0)) {
            value = with_accesses(builder, &fill, &fill.inputs, &[Access::whole(value)])?[0];
        }
        Ok(Access {
            value,
            subscripts: order
                .iter()
                .map(|&axis| written.subscripts[axis].clone())
                .collect(),
        })
    }
}
