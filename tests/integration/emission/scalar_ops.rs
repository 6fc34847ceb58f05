//! The table of scalar ops agrees with MLIR's verifier, and with compiled code.

use crate::support::both_paths;
use opsmith::model::Element::{self, *};
use opsmith::model::{Elements, ScalarOp};
use opsmith::ndarray::{Array1, array};
use opsmith::prelude::*;

const TRIED: [Element; 8] = [Bool, I32, I64, Index, F32, F64, Complex32, Complex64];

/// Each way to pick one of `TRIED` for each of `sets`.
fn choices(sets: &[Elements]) -> Vec<Vec<Element>> {
    let mut all = vec![Vec::new()];
    for set in sets {
        let elements = TRIED.into_iter().filter(|&element| set.contains(element));
        all = elements
            .flat_map(|element| {
                all.iter()
                    .map(move |start| [&start[..], &[element]].concat())
            })
            .collect();
    }
    all
}

fn verifies(context: &Context, op: ScalarOp, operands: usize, elements: &[Element]) -> bool {
    let edit = |builder: &Builder| -> Result<()> {
        let types = Vec::from_iter(elements.iter().map(|&each| builder.element_type(each)));
        let (_, body) = builder.define_function("f", &types[..operands], &[])?;
        let (inside, arguments) = (builder.at_end(body), Vec::from_iter(body.arguments()));
        let mut new = inside
            .op(op)
            .operands(&arguments)
            .results(&types[operands..]);
        if matches!(op, ScalarOp::CmpF | ScalarOp::CmpI) {
            new = new.attribute("predicate", builder.parse_attribute("1")?);
        }
        new.build()?.verify()
    };
    Module::new(context).edit(edit).is_ok()
}

#[test]
fn each_op_verifies_with_its_types_and_no_others() {
    let context = Context::new();
    for &op in ScalarOp::ALL.iter().filter(|op| !op.operands().is_empty()) {
        assert_eq!(ScalarOp::from_name(op.name()), Some(op));
        let sets = [op.operands(), op.results()].concat();
        let passes =
            |elements: &Vec<Element>| verifies(&context, op, op.operands().len(), elements);
        let sound = choices(&sets).into_iter().find(passes);
        let sound = sound.unwrap_or_else(|| panic!("`{op}` verifies with none of its types"));
        for (position, set) in sets.iter().enumerate() {
            for stranger in TRIED.into_iter().filter(|&element| !set.contains(element)) {
                let mut changed = sound.clone();
                changed[position] = stranger;
                assert!(!passes(&changed), "`{op}` also takes {changed:?}");
            }
        }
    }
}

/// Whether `op` of its identity and each of `values` gives that value, in both orders.
fn check_identity<T: opsmith::Native + std::fmt::Debug>(
    op: ScalarOp,
    values: Array1<T>,
) -> Result<()> {
    let context = Context::new();
    let mut module = Module::new(&context);
    module.func("f", [tensor::<T>([values.len()])], |f, [x]| {
        let identity = f.constant(op.identity(T::ELEMENT).unwrap(), x.type_ref())?;
        Ok([f.apply(op, &[identity, f.apply(op, &[x, identity])?])?])
    })?;
    for program in both_paths(&module) {
        let found: Array1<T> = program.call("f", &values)?;
        assert_eq!(format!("{found:?}"), format!("{values:?}"), "`{op}`");
    }
    Ok(())
}

#[test]
fn an_identity_leaves_each_value_as_it_is() -> Result<()> {
    for &op in ScalarOp::ALL.iter().filter(|op| op.is_associative()) {
        if op.operands()[0].contains(F32) {
            check_identity(
                op,
                array![
                    0.0,
                    -0.0,
                    1.5,
                    f32::MIN,
                    f32::INFINITY,
                    -f32::INFINITY,
                    f32::NAN
                ],
            )?;
        } else if op.operands()[0].contains(I8) {
            check_identity(op, array![0, 1, -1, i8::MIN, i8::MAX])?;
            check_identity(op, array![false, true])?;
        }
    }
    Ok(())
}
