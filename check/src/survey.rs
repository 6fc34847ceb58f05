//! What a module tells about the inputs that suit its functions.

use opsmith_builder::ir::Attribute;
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
            let ops: Vec<_> = body.ops().flat_map(Op::walk).collect();
            let arguments = ops
                .iter()
                .flat_map(|op| op.blocks())
                .flat_map(|block| block.arguments());
            let values = ops.iter().flat_map(|op| op.results()).chain(arguments);
            let types: Vec<_> = values.filter_map(|value| value.r#type()).collect();
            let sizes: BTreeSet<_> = types
                .iter()
                .flat_map(|of| of.shape.iter().flatten().copied())
                .collect();
            let tolerance = |element: Element| match element.part() {
                Element::BF16 => 5e-2,
                Element::F16 => 1e-2,
                Element::F32 => 1e-4,
                _ => 1e-10,
            };
            let function = |op: Op| Some((op.symbol()?.into_owned(), Contents::of(&[op])));
            Self {
                functions: public.into_iter().filter_map(function).collect(),
                shared: Contents::of(&others),
                tolerance: types
                    .iter()
                    .map(|of| tolerance(of.element))
                    .fold(0.0, f64::max),
                sizes: sizes.into_iter().collect(),
            }
        })
    }
}

impl Contents {
    fn of(roots: &[Op]) -> Self {
        let ops = Vec::from_iter(roots.iter().flat_map(|root| root.walk()));
        let holds_numbers = |op: &&Op| {
            let ends = ["constant", "const", "global", "switch", "clamp"];
            ends.iter().any(|end| op.name().ends_with(end))
        };
        let attributes = ops
            .iter()
            .filter(holds_numbers)
            .flat_map(|op| op.attributes());
        Self {
            place: roots.first().and_then(|op| op.location().place()),
            constants: attributes.flat_map(|(_, value)| numbers(value)).collect(),
            work: ops
                .iter()
                .map(|&op| work(op))
                .fold(0, usize::saturating_add),
        }
    }
}

fn numbers(attribute: Attribute) -> Vec<Constant> {
    let is_short = |of: opsmith_builder::ir::TypeRef| elements(&of.shape()) <= MOST_LISTED;
    if let Some(number) = attribute.as_constant() {
        vec![number]
    } else if let Some(of) = attribute.tensor_type() {
        let dense = is_short(of).then(|| attribute.as_dense()).flatten();
        dense.map_or(Vec::new(), |dense| dense.numbers().into())
    } else if let Some(items) = attribute.as_list() {
        items.into_iter().flat_map(numbers).collect()
    } else {
        let items = attribute.as_integers().unwrap_or_default();
        items
            .into_iter()
            .map(|item| Constant::Integer(item.into()))
            .collect()
    }
}

fn elements(shape: &[Option<usize>]) -> usize {
    let sizes = shape.iter().map(|size| size.unwrap_or(USUAL_SIZE));
    sizes.fold(1, usize::saturating_mul)
}

/// The elements of the largest value that `op` touches, times the trips of the loops around it.
fn work(op: Op) -> usize {
    let is_whole = op.name().starts_with("linalg.") || op.is_elementwise();
    let values = op.operands().into_iter().filter(|_| is_whole);
    let own = values
        .map(|value| elements(&value.shape()))
        .max()
        .unwrap_or(1);
    let bound = |op: Op, position| op.operand(position).and_then(Value::as_integer);
    let trips = |op: Op| {
        let trips = bound(op, 1)
            .zip(bound(op, 2))
            .and_then(|(end, step)| end.checked_div(step));
        trips
            .and_then(|trips| usize::try_from(trips).ok())
            .unwrap_or(USUAL_SIZE)
    };
    let loops = op.ancestors().filter(|op| op.name().ends_with(".for"));
    loops.map(trips).fold(own, usize::saturating_mul)
}
