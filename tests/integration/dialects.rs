//! Declared and imported dialects.

mod canonical;
mod custom;
mod hooks;
mod imported;
mod named;
mod passes;
mod registering;
mod signatures;
mod stock;
mod syntax;
mod tm_tensor;
mod unranked;

use crate::support::count;
use opsmith::dialect::Dialect;
use opsmith::melior::ir::operation::{OperationLike, OperationPrintingFlags};
use opsmith::prelude::*;

pub fn context(dialect: &'static Dialect) -> Context {
    let context = Context::new();
    context.register(dialect).unwrap();
    context
}

/// A function `@f` of `arguments` that does `body` and returns nothing.
fn function(arguments: &str, body: &str) -> String {
    format!("func.func @f({arguments}) {{\n{body}\nreturn\n}}")
}

fn generic_text(module: &Module) -> String {
    let flags = OperationPrintingFlags::new().print_generic_operation_form();
    let mut copy = module.clone();
    copy.as_melior()
        .as_operation()
        .to_string_with_flags(flags)
        .unwrap()
}

/// Checks that each line of `body` is printed as it is written, also by way of the generic syntax.
#[track_caller]
fn round_trips(context: &Context, arguments: &str, body: &str) {
    let module = Module::parse(context, &function(arguments, body)).unwrap();
    let text = module.to_string();
    let mut printed = text.lines().map(str::trim);
    for line in body.lines().map(str::trim) {
        assert!(printed.any(|each| each == line), "no `{line}` in\n{text}");
    }
    let again = Module::parse(context, &generic_text(&module)).unwrap();
    assert_eq!(again.to_string(), text);
}

/// Checks that each body is refused with a place, and with a message that holds the text beside it.
#[track_caller]
fn refuses(context: &Context, arguments: &str, cases: &[(&str, &str)]) {
    let is_wrong =
        |&(body, fault): &(&str, &str)| match Module::parse(context, &function(arguments, body)) {
            Err(error) if error.place().is_some() && error.message().contains(fault) => None,
            outcome => Some(format!(
                "{body}\n  should give `{fault}`, but gives {outcome:?}"
            )),
        };
    let wrong: Vec<_> = cases.iter().filter_map(is_wrong).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// Such a source is parsed on another thread, which must still find the syntax and report errors.
#[test]
fn a_large_source_parses_and_fails_as_a_small_one_does() {
    // A context renames the resources that it has seen before, so each parse gets a new one.
    let outcome = |text: &str| {
        let context = opsmith::Context::new();
        context
            .register(opsmith::dialects::tm_tensor::dialect())
            .unwrap();
        let module = opsmith::Module::parse(&context, text);
        module
            .map(|module| module.to_string())
            .map_err(|error| error.to_string())
    };
    let small = include_str!("../../examples/llama.mlir");
    let broken = small.replace("tm_tensor.scan dimension(1)", "tm_tensor.scan dimension(7)");
    assert!(outcome(small).is_ok() && outcome(&broken).is_err());
    for text in [small, &broken] {
        assert_eq!(
            outcome(&format!("{text}//{}", " ".repeat(2 << 20))),
            outcome(text)
        );
    }
}
