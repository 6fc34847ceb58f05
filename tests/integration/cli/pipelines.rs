//! Pipelines from text, and Rust passes in melior's pass manager.

use super::demo::{add_function, mark};
use super::folder::assert_contains;
use crate::demo_opt::simplify;
use opsmith::melior;
use opsmith::prelude::*;
use opsmith_builder::pass::{IntoPass, PipelineStep, stock_passes};
use proptest::prelude::*;

#[test]
fn text_gives_one_step_for_each_pass() {
    let text =
        " builtin.module ( cse , func.func(mark{text='})'}, canonicalize{top-down}, simplify) ) ";
    let pipeline = Pipeline::parse(text, &[mark(), simplify.into_pass()]).unwrap();
    let names: Vec<_> = pipeline.steps().iter().map(PipelineStep::name).collect();
    assert_eq!(names, ["cse", "mark", "canonicalize", "simplify"]);
}

#[test]
fn a_rule_set_in_a_function_anchor_leaves_other_ops() {
    let context = Context::new();
    let source = "%x = arith.constant 1 : i8\n%y = arith.subi %x, %x : i8";
    for (text, is_kept) in [("func.func(simplify)", true), ("simplify", false)] {
        let mut module = Module::parse(&context, source).unwrap();
        Pipeline::parse(text, &[simplify.into_pass()])
            .unwrap()
            .run(&mut module)
            .unwrap();
        assert_eq!(module.to_string().contains("subi"), is_kept, "{text}");
    }
}

#[test]
fn a_mistake_is_found_before_any_pass_runs() {
    let context = Context::new();
    let mut module = Module::new(&context);
    let error = Pipeline::new()
        .pass(add_function)
        .stock("func.fnuc(cse)")
        .run(&mut module)
        .unwrap_err();
    assert_contains(error.message(), "did you mean `func.func`?");
    assert!(!module.to_string().contains("added"));
}

#[test]
fn the_stock_passes_are_those_of_mlir_opt_and_each_can_be_added() {
    let (context, listed) = (
        Context::new(),
        crate::support::stock("mlir-opt", &["--help"], ""),
    );
    assert!(stock_passes().count() > 250);
    for pass in stock_passes() {
        assert_contains(&listed, &format!("  --{} ", pass.name));
        Pipeline::new().stock(pass.name).check(&context).unwrap();
    }
}

#[test]
fn any_text_parses_or_is_an_error() {
    let piece =
        prop::sample::select(&["cse", "func.func", "(", ")", "{", "}", ",", "'", " ", "é"][..]);
    let mut runner = proptest::test_runner::TestRunner::deterministic();
    let check = |pieces: Vec<&str>| {
        let text = pieces.concat();
        match Pipeline::parse(&text, &[]) {
            Ok(pipeline) => prop_assert!(
                pipeline.steps().iter().all(|step| step.name() == "cse"),
                "{text}"
            ),
            Err(error) => prop_assert_eq!(error.kind(), opsmith::ErrorKind::Setting),
        }
        Ok(())
    };
    runner
        .run(&prop::collection::vec(piece, 0..7), check)
        .unwrap();
}

#[test]
fn rust_passes_run_in_a_melior_pass_manager() {
    let owner = melior::Context::new();
    let context = Context::borrow(&owner);
    let mut module =
        melior::ir::Module::parse(&owner, "module @kept { func.func @f() { return } }").unwrap();
    let manager = melior::pass::PassManager::new(&owner);
    add_function().add_to(&context, &manager);
    manager.add_pass(melior::pass::transform::create_cse());
    mark().add_to(&context, &manager);
    manager.run(&mut module).unwrap();
    let text = module.as_operation().to_string();
    assert_contains(&text, "module @kept");
    assert_eq!(text.matches("demo.mark").count(), 2, "{text}");
    assert!(!text.contains("negf"), "{text}");

    let (sender, messages) = std::sync::mpsc::channel();
    owner.attach_diagnostic_handler(move |diagnostic| sender.send(diagnostic.to_string()).is_ok());
    let manager = melior::pass::PassManager::new(&owner);
    let reckless = Pass::module("reckless", "", |module, _| {
        *module = Module::new(module.context());
        panic!("on purpose")
    });
    reckless.add_to(&context, &manager);
    manager.run(&mut module).unwrap_err();
    assert_contains(
        &messages.try_recv().unwrap(),
        "the pass `reckless` failed: it panicked: on purpose",
    );
    assert_eq!(module.as_operation().to_string(), text);
}
