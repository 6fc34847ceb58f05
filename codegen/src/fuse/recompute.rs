//! An outer product, such as the scores of attention, is far larger than what it is made of. A kernel holds only some rows of it,
//! but only while each reader reduces the same dimensions. A backward pass also reduces the others. So each run of readers
//! that agree gets a copy of the ops that make it, laid out for those readers.

mod copies;
mod pairs;
mod products;

use copies::Copies;
use opsmith_builder::{Builder, Op, Result, Value};
use opsmith_transforms::fusion::producers::{is_free, overwrites};
use opsmith_transforms::fusion::{for_each_generic, on_tensors};
use opsmith_transforms::stock::structured::{Access, Generic, innermost_loop, instructions};
use products::{Products, WHOLE, contracts, contracts_dynamically, elements, reduced};
use rustc_hash::FxHashMap;

/// From this size on, it costs less to compute a tensor again by contractions than to store it.
const LEAST_CONTRACTED_BYTES: f64 = 64.0 * 1024.0 * 1024.0;

/// The ops of one product, which bounds the copies, and the instructions of each element where there is no contraction.
const MOST_OPS: usize = 48;
const MOST_INSTRUCTIONS: usize = 100;

/// Products that are tied together, and the ops that reduce them.
#[derive(Default)]
struct Family<'f> {
    makers: Vec<Generic<'f>>,
    readers: Vec<Generic<'f>>,
}

pub fn recompute_products<'f>(builder: &Builder<'f>) -> Result<()> {
    // Dynamic sizes do not tell the scores of attention from a hidden layer, but their use does.
    let mut products = Products::guessing();
    for family in families(builder, &mut products)? {
        if family.makers.iter().any(contracts_dynamically)
            && (family.normalizes() || family.attends(&products))
        {
            family.serve(builder, &products)?;
        }
    }
    let mut products = Products::default();
    families(builder, &mut products)?
        .iter()
        .try_for_each(|family| family.serve(builder, &products))
}

/// The families that nothing else needs.
fn families<'f>(builder: &Builder<'f>, products: &mut Products<'f>) -> Result<Vec<Family<'f>>> {
    let mut generics = Vec::new();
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
    families.retain(|family| family.is_closed(products));
    Ok(families)
}

/// The loop that runs along the rows of what `input` reads, or of the tensor that it is a transposed copy of.
fn row_loop(input: &Access) -> Option<usize> {
    let copy =
        input.value.definition().and_then(on_tensors).filter(|it| {
            it.inputs.len() == 1 && it.outputs.len() == 1 && it.covers(0) && is_free(it)
        });
    match copy {
        Some(copy) => innermost_loop(&copy.inputs[0].at(&copy.loops_at(0, &input.subscripts))),
        None => innermost_loop(input),
    }
}

impl<'f> Family<'f> {
    fn serve(&self, builder: &Builder<'f>, products: &Products<'f>) -> Result<()> {
        let runs = Vec::from_iter(
            self.readers
                .chunk_by(|a, b| reduced(products, a) == reduced(products, b)),
        );
        if runs.len() > 1 && self.is_cheap() {
            for run in &runs[1..] {
                Copies::new(products, reduced(products, &run[0])).serve(
                    builder,
                    &self.makers,
                    run,
                )?;
            }
        } else if runs.len() > 1 && self.makers.iter().any(contracts) {
            // They are stored. A kernel of contractions takes a strip of rows in its lanes, so those go last.
            let (result, first) = (self.makers[0].op.result()?, reduced(products, &runs[0][0]));
            let kept = (0..result.shape().len())
                .map(|axis| products.root((result, axis)))
                .rfind(|it| !first.contains(it));
            Copies::new(products, kept.into_iter().collect())
                .serve_apart(builder, &self.readers)?;
        }
        Ok(())
    }

    /// Whether the keys and the values both have a row for each column of the scores. The weights of two layers differ in that.
    fn attends(&self, products: &Products<'f>) -> bool {
        let (Some(first), Some(reader)) = (
            self.makers.iter().find(|it| contracts(it)),
            self.readers.iter().find(|it| it.inputs.len() > 1),
        ) else {
            return false;
        };
        let mut values = reader
            .inputs
            .iter()
            .filter(|input| !products.sources.contains_key(&input.value));
        first
            .inputs
            .iter()
            .all(|input| row_loop(input).is_some_and(|index| first.reduces[index]))
            && values.all(|input| row_loop(input).is_some_and(|index| !reader.reduces[index]))
    }

    /// Whether a product is made with a reduction of another, or with a function of that.
    fn normalizes(&self) -> bool {
        let totals = Vec::from_iter(self.readers.iter().flat_map(|reader| reader.op.results()));
        let is_total = |value: Value<'f>| {
            totals.contains(&value)
                || value
                    .definition()
                    .is_some_and(|op| op.operands().iter().any(|it| totals.contains(it)))
        };
        self.makers
            .iter()
            .flat_map(|maker| &maker.inputs)
            .any(|input| is_total(input.value))
    }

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
