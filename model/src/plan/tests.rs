//! Formulas become the loops, maps and bodies that linalg's own definitions have.

use super::*;
use crate::declaration::{Expression, Reducer};
use crate::{Constant, Definition, Elements, Function, Planning, ScalarOp};
use std::sync::Arc;

/// The plan for inputs of these ranks, and one output that is not given.
fn plan(definition: &Definition, element: Element, ranks: &[usize]) -> Result<Arc<Plan>> {
    let given = |&rank: &usize| Given {
        element: Some(element),
        signless: false,
        shape: Some(vec![Axis::Symbolic; rank]),
        passed: true,
    };
    definition.plan(Signature {
        operands: ranks.iter().map(given).chain([Given::default()]).collect(),
        attributes: Vec::new(),
    })
}

fn last_generic(plan: &Plan) -> &Generic {
    match plan.steps.last() {
        Some(PlannedOp::Generic(generic)) => generic,
        other => panic!("the plan ends with {other:?}"),
    }
}

fn scalar_ops(generic: &Generic) -> Vec<ScalarOp> {
    let op = |&slot: &usize| match generic.body.instructions[slot].kind {
        InstructionKind::Operation(op) => Some(op),
        _ => None,
    };
    generic.body.block.order.iter().filter_map(op).collect()
}

fn product(reducer: Function, left: [&str; 2]) -> Result<Definition> {
    let term = Expression::read("a", left) * Expression::read("b", ["k", "n"]);
    Declaration::new("product")
        .generic("T", Elements::REAL)
        .input("a", "T", ["M", "K"])
        .input("b", "T", ["K", "N"])
        .output("c", "T", ["M", "N"])
        .assign(
            "c",
            ["m", "n"],
            Expression::reduce(Reducer::With(reducer), ["k"], term),
        )
        .resolve()
}

#[test]
fn a_matrix_product_is_a_fill_and_one_generic() -> Result<()> {
    let plan = plan(&product(Function::Add, ["m", "k"])?, Element::F32, &[2, 2])?;
    assert!(matches!(
        plan.steps[..],
        [PlannedOp::Fill(2, Constant::Float(0.0)), _]
    ));
    let generic = last_generic(&plan);
    let reduces = Vec::from_iter(generic.loops.iter().map(|each| each.reduces));
    assert_eq!(reduces, [false, false, true]);
    let accesses = generic.inputs.iter().chain(&generic.outputs);
    let maps = Vec::from_iter(accesses.map(|access| access.subscripts.clone()));
    assert_eq!(
        maps,
        [[0, 2], [2, 1], [0, 1]].map(|loops| loops.map(Quantity::index))
    );
    assert_eq!(scalar_ops(generic), [ScalarOp::MulF, ScalarOp::AddF]);
    let depth = plan
        .extents
        .iter()
        .find(|extent| extent.name == "K")
        .unwrap();
    assert_eq!(depth.sources, [(0, 1), (1, 0)]);
    Ok(())
}

#[test]
fn the_element_type_picks_the_op_and_the_start_of_a_reduction() -> Result<()> {
    let definition = product(Function::Max, ["m", "k"])?;
    for (element, op, start) in [
        (
            Element::F64,
            ScalarOp::MaximumF,
            Constant::Float(f64::NEG_INFINITY),
        ),
        (Element::I8, ScalarOp::MaxSI, Constant::Integer(-128)),
        (Element::U8, ScalarOp::MaxUI, Constant::Integer(0)),
    ] {
        let plan = plan(&definition, element, &[2, 2])?;
        assert!(matches!(plan.steps[0], PlannedOp::Fill(_, found) if found == start));
        assert_eq!(scalar_ops(last_generic(&plan))[1], op);
    }
    Ok(())
}

#[test]
fn a_convolution_gets_the_largest_output_that_stays_in_range() -> Result<()> {
    let term =
        Expression::read("x", [Expression::from("o") * 2 + "k"]) * Expression::read("w", ["k"]);
    let definition = Declaration::new("convolution")
        .input("x", "f32", ["N"])
        .input("w", "f32", ["K"])
        .output("y", "f32", ["O"])
        .assign("y", ["o"], Expression::sum(["k"], term))
        .resolve()?;
    let plan = plan(&definition, Element::F32, &[1, 1])?;
    for (length, window, outputs) in [(10, 3, 4), (11, 3, 5), (3, 3, 1)] {
        let known = |variable| match variable {
            Variable::Size(extent) if plan.extents[extent].name == "N" => Some(length),
            _ => Some(window),
        };
        assert_eq!(plan.arrays[2].shape[0].evaluate(known), Some(outputs));
    }
    Ok(())
}

#[test]
fn a_mistake_is_named_when_the_formula_is_resolved_or_planned() -> Result<()> {
    let unknown = product(Function::Add, ["m", "j"]).unwrap_err();
    assert!(unknown.to_string().contains("`j`"), "{unknown}");
    let definition = product(Function::Add, ["m", "k"])?;
    for (element, ranks, culprit) in [
        (Element::Bool, [2, 2], "`bool`"),
        (Element::F32, [2, 3], "`b`"),
    ] {
        let error = plan(&definition, element, &ranks).unwrap_err();
        assert!(error.to_string().contains(culprit), "{error}");
    }
    Ok(())
}

#[test]
fn a_plan_is_made_once() -> Result<()> {
    let definition = product(Function::Add, ["m", "k"])?;
    let [first, second, other] = [Element::F32, Element::F32, Element::F64]
        .map(|element| plan(&definition, element, &[2, 2]).unwrap());
    assert!(Arc::ptr_eq(&first, &second) && !Arc::ptr_eq(&first, &other));
    Ok(())
}

/// Builds each function and each cast at each type, and compares its ops with their table.
#[test]
fn each_function_gives_its_ops_the_types_that_they_take() {
    let mut built = 0;
    for (function, from, to) in Function::all().flat_map(|function| {
        Element::all().flat_map(move |from| Element::all().map(move |to| (function, from, to)))
    }) {
        let has_other_types = matches!(
            function,
            Function::Select | Function::Powi | Function::Complex
        );
        if has_other_types || !function.is_cast() && from != to {
            continue;
        }
        let mut builder = body_builder::BodyBuilder::new(Some("op".into()));
        let input = |position| builder.push(InstructionKind::Input(position), &[], from);
        let arguments = Vec::from_iter((0..function.arity()).map(input));
        let Ok(result) = builder.checked_apply(function, &arguments, to) else {
            assert!(!function.domain().contains(from) || function == Function::Bitcast);
            continue;
        };
        let body = builder.finish(&[result], &[0, 1, 2]);
        for instruction in &body.instructions {
            if let InstructionKind::Operation(op) = instruction.kind {
                let operands = instruction
                    .operands
                    .iter()
                    .map(|&slot| body.instructions[slot].element);
                let (found, allowed) = (
                    Vec::from_iter(operands.chain([instruction.element])),
                    [op.operands(), op.results()].concat(),
                );
                let fits = found.len() == allowed.len()
                    && allowed
                        .iter()
                        .zip(&found)
                        .all(|(set, &element)| set.contains(element));
                assert!(fits, "{function:?} of {from} has `{op}` on {found:?}");
                built += 1;
            }
        }
    }
    assert!(built > 1000);
}
