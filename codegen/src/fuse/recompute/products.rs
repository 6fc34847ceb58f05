//! Finds the outer products of a module, and which of their dimensions run together.

use opsmith_builder::Value;
use opsmith_transforms::fusion::on_tensors;
use opsmith_transforms::fusion::producers::{is_free, overwrites};
use opsmith_transforms::stock::ops::is_plain;
use opsmith_transforms::stock::structured::{Access, Generic, is_arithmetic};
use rustc_hash::{FxHashMap, FxHashSet};

/// From this size on, it costs less to compute a tensor again, element by element, than to store it.
const LEAST_BYTES: f64 = 4.0 * 1024.0 * 1024.0;

/// An outer product has this many times the elements of the largest tensor that it is made of.
const LEAST_RATIO: f64 = 4.0;

/// A dynamic size may be large.
const LONG_EXTENT: usize = 4096;

/// A reduction this short is unrolled.
const SHORT_EXTENT: usize = 4;

pub fn elements(value: Value) -> f64 {
    value
        .shape()
        .into_iter()
        .map(|size| size.unwrap_or(LONG_EXTENT) as f64)
        .product()
}

pub fn contracts(generic: &Generic) -> bool {
    let is_long = |index| {
        generic
            .static_extent(index)
            .is_none_or(|extent| extent > SHORT_EXTENT)
    };
    (0..generic.reduces.len()).any(|index| generic.reduces[index] && is_long(index))
}

pub fn contracts_dynamically(generic: &Generic) -> bool {
    let is_dynamic =
        |index: usize| generic.reduces[index] && generic.static_extent(index).is_none();
    (0..generic.reduces.len()).any(is_dynamic)
}

/// The op that fills `value` with one scalar.
pub fn fill_of(value: Value<'_>) -> Option<Generic<'_>> {
    let is_scalar = |input: &Access| input.subscripts.is_empty();
    on_tensors(value.definition()?).filter(|it| {
        it.outputs.len() == 1 && is_free(it) && it.inputs.iter().all(is_scalar) && overwrites(it, 0)
    })
}

/// The outer products of a module.
#[derive(Default)]
pub struct Products<'f> {
    /// For each, the elements of the largest tensor that it is made of.
    pub sources: FxHashMap<Value<'f>, f64>,
    /// Whether a contraction over a dynamic size is taken to be short, as that over a head is.
    guesses: bool,
    /// Sets of dimensions that run together, each as a tree.
    parents: FxHashMap<(Value<'f>, usize), (Value<'f>, usize)>,
}

/// Stands for a whole tensor among the dimensions.
pub const WHOLE: usize = usize::MAX;

impl<'f> Products<'f> {
    pub fn guessing() -> Self {
        Self {
            guesses: true,
            ..Self::default()
        }
    }

    pub fn root(&self, mut dimension: (Value<'f>, usize)) -> (Value<'f>, usize) {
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

    pub fn reads<'a>(&self, generic: &'a Generic<'f>) -> Vec<&'a Access<'f>> {
        generic
            .inputs
            .iter()
            .filter(|input| self.sources.contains_key(&input.value))
            .collect()
    }

    /// Notes the result of `generic` if it is a product, and which dimensions of products it ties together.
    pub fn visit(&mut self, generic: &Generic<'f>) {
        let source = |input: &Access<'f>| {
            self.sources
                .get(&input.value)
                .copied()
                .unwrap_or(elements(input.value))
        };
        let mut largest = generic
            .inputs
            .iter()
            .filter(|it| fill_of(it.value).is_none())
            .map(source)
            .fold(1.0, f64::max);
        let mut tied = Vec::from_iter(self.reads(generic).into_iter().cloned());
        if self.guesses && tied.is_empty() && contracts_dynamically(generic) {
            // So a result as large as its operands passes the test below.
            largest /= LEAST_RATIO;
        }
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

/// The dimensions of products that `reader` reduces.
pub fn reduced<'f>(products: &Products<'f>, reader: &Generic<'f>) -> FxHashSet<(Value<'f>, usize)> {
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
