//! The constants, sizes and types of a module tell which inputs suit its functions, so this collects them.

use opsmith_builder::ir::{Attribute, Block};
use opsmith_builder::model::{Constant, Element};
use opsmith_builder::{Module, Op, Place, Value};
use std::collections::{BTreeSet, HashMap};

/// A tensor with more elements is data, such as weights, and holds no threshold.
const MOST_LISTED: usize = 64;

/// What a dynamic size counts as in an estimate of work.
const USUAL_SIZE: usize = 6;

pub struct Survey {
    pub functions: HashMap<String, Contents>,
    /// What is in no public function, and so may serve any.
    pub shared: Contents,
    /// The relative error that its coarsest float type explains.
    pub tolerance: f64,
    /// Its static sizes, which a dynamic one may have to equal.
    pub sizes: Vec<usize>,
}

#[derive(Default)]
pub struct Contents {
    pub place: Option<Place>,
    pub constants: Vec<Constant>,
    /// Roughly the elements that a call computes.
    pub work: usize,
}

impl Survey {
    pub fn of(module: &Module) -> Self {
        module.read(|body| {
            let (public, others): (Vec<_>, Vec<_>) =
                body.ops().partition(|op| op.is_public_function());
            let mut sizes = BTreeSet::new();
            let mut tolerance = 0f64;
            for op in body.ops().flat_map(Op::walk) {
                let values = op.results().chain(op.blocks().flat_map(Block::arguments));
                for of in values.filter_map(|value| value.r#type()) {
                    sizes.extend(of.shape.iter().flatten());
                    tolerance = tolerance.max(tolerance_of(of.element));
                }
            }
            let function = |op: Op| Some((op.symbol()?.into_owned(), Contents::of(&[op])));
            Self {
                functions: public.into_iter().filter_map(function).collect(),
                shared: Contents::of(&others),
                tolerance,
                sizes: sizes.into_iter().collect(),
            }
        })
    }
}

fn tolerance_of(element: Element) -> f64 {
    match element.part() {
        Element::BF16 => 5e-2,
        Element::F16 => 1e-2,
        Element::F32 => 1e-4,
        _ => 1e-10,
    }
}

impl Contents {
    fn of(roots: &[Op]) -> Self {
        let mut contents = Self {
            place: roots.first().and_then(|op| op.location().place()),
            ..Self::default()
        };
        // Many dialects have ops of these names.
        let holders = ["constant", "const", "global", "switch", "clamp"];
        for op in roots.iter().flat_map(|root| root.walk()) {
            if holders.iter().any(|end| op.name().ends_with(end)) {
                for (_, value) in op.attributes() {
                    contents.constants.extend(numbers(value));
                }
            }
            contents.work = contents.work.saturating_add(work(op));
        }
        contents
    }
}

fn numbers(attribute: Attribute) -> Vec<Constant> {
    if let Some(number) = attribute.as_constant() {
        vec![number]
    } else if let Some(of) = attribute.tensor_type() {
        if elements(&of.shape()) > MOST_LISTED {
            return Vec::new();
        }
        let dense = attribute.as_dense();
        dense.map_or(Vec::new(), |dense| dense.numbers().into())
    } else if let Some(items) = attribute.as_list() {
        items.into_iter().flat_map(numbers).collect()
    } else {
        let items = attribute.as_integers().into_iter().flatten();
        items.map(|item| Constant::Integer(item.into())).collect()
    }
}

fn elements(shape: &[Option<usize>]) -> usize {
    let sizes = shape.iter().map(|size| size.unwrap_or(USUAL_SIZE));
    sizes.fold(1, usize::saturating_mul)
}

/// The elements of the largest value that `op` touches, times the trips of the loops around it.
fn work(op: Op) -> usize {
    let mut work = 1;
    if op.name().starts_with("linalg.") || op.is_elementwise() {
        let shapes = op.operands().into_iter().map(Value::shape);
        work = shapes.map(|shape| elements(&shape)).max().unwrap_or(1);
    }
    for holder in op.ancestors().filter(|op| op.name().ends_with(".for")) {
        work = work.saturating_mul(trips(holder).unwrap_or(USUAL_SIZE));
    }
    work
}

/// Roughly the rounds of a loop, if its end and its step are constant.
fn trips(op: Op) -> Option<usize> {
    let (end, step) = (op.operand(1)?.as_integer()?, op.operand(2)?.as_integer()?);
    end.checked_div(step)?.try_into().ok()
}
