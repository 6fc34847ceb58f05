//! Runs programs from an object.

use super::arrays::whole;
use crate::language::number::{Exact, Number};
use crate::linked::{self, Call, Returned};
use crate::programs::interpret::Outcome;
use crate::programs::tree::{Data, Element, Program, Value};
use opsmith::Object;
use opsmith::model::{self, Container};
use opsmith::ndarray::ArrayD;

fn type_of(Value { of, .. }: &Value) -> model::Type {
    let size = |size: &Option<i64>| size.map(|size| size as usize);
    model::Type {
        // C passes a memref as it does a tensor.
        container: match of.is_scalar() {
            true => Container::Scalar,
            false => Container::Tensor,
        },
        element: match of.element {
            Element::I1 => model::Element::Bool,
            Element::Index => model::Element::Index,
            other => model::Element::from_name(&other.to_string()).unwrap(),
        },
        shape: of.shape.iter().map(size).collect(),
    }
}

fn call(program: &Program) -> Call {
    let argument = |(value, data): (&Value, &Data)| {
        let sizes = Vec::from_iter(data.sizes.iter().map(|&size| size as usize));
        let numbers = data.numbers.iter().map(|number| number.exact()).collect();
        let array = ArrayD::from_shape_vec(sizes, numbers).unwrap();
        (type_of(value), array)
    };
    let arguments = program.body.arguments.iter().zip(&program.inputs);
    Call {
        function: program.name(),
        arguments: arguments.map(argument).collect(),
        results: program.body.results.iter().map(type_of).collect(),
    }
}

fn data((value, array): (&Value, &ArrayD<Exact>)) -> Data {
    let number = |&number: &Exact| match value.of.element {
        Element::F32 => whole(f32::from_exact(number)),
        Element::I1 => -i64::from_exact(number),
        _ => i64::from_exact(number),
    };
    Data {
        sizes: array.shape().iter().map(|&size| size as i64).collect(),
        numbers: array.iter().map(number).collect(),
    }
}

fn outcome(Program { body, .. }: &Program, returned: Returned) -> Outcome {
    let results = body.results.iter().zip(&returned.results);
    let arguments = body.arguments.iter().zip(&returned.arguments);
    Outcome {
        results: results.map(data).collect(),
        arguments: arguments.map(data).collect(),
    }
}

pub fn call_all(
    object: &Object,
    programs: &[&Program],
) -> Result<Vec<Result<Outcome, String>>, String> {
    let calls = Vec::from_iter(programs.iter().copied().map(call));
    let pairs = programs.iter().zip(linked::call_all(object, &calls)?);
    Ok(pairs
        .map(|(program, returned)| Ok(outcome(program, returned?)))
        .collect())
}
