//! `#[pass]`: scopes, options, failures and threads.

use super::functions;
use opsmith::prelude::*;
use std::collections::HashSet;
use std::path::Path;
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

const SOURCE: &str = "
func.func @first(%x: f32) -> f32 { %y = call @second(%x) : (f32) -> f32
  return %y : f32 }
func.func private @external()
func.func @second(%x: f32) -> f32 { %y = arith.negf %x : f32
  return %y : f32 }
module @inner { func.func @third() { return } }";

/// Adds a function.
#[pass]
fn add_function(module: &mut Module, #[default("added")] name: &str) -> Result<()> {
    module.func(name, [scalar::<f32>()], |f, [x]| {
        f.apply("arith.negf", &[x])?;
        Ok([x])
    })
}

/// Marks each function with the options.
#[pass]
fn mark(
    func: &mut Func,
    /// How deep to go.
    #[default(2)]
    max_depth: usize,
    verbose: bool,
    #[default([4, 8])] sizes: &[u32],
    #[default("a/b")] folder: &Path,
    scale: Option<f64>,
) -> Result<()> {
    let text = format!(
        "{max_depth} {verbose} {sizes:?} {} {scale:?}",
        folder.display()
    );
    let builder = func.builder();
    builder.set_attribute(func.op(), "test.mark", builder.string_attribute(&text))
}

#[pass]
fn needs_count(_: &mut Module, count: u8) {
    assert_eq!(count, 3, "a wrong count");
}

fn run(pipeline: Pipeline) -> Result<String> {
    let context = Context::new();
    let mut module = Module::parse(&context, SOURCE)?;
    let before = functions(&module);
    let outcome = pipeline.run(&mut module);
    assert!(
        before
            .iter()
            .all(|function| functions(&module).contains(function))
    );
    outcome.map(|()| module.to_string())
}

fn failure(pass: Pass) -> String {
    run(Pipeline::new().pass(pass)).unwrap_err().to_string()
}

#[test]
fn the_declaration_gives_the_name_scope_help_and_options() {
    assert!(mark().is_function_pass() && !add_function().is_function_pass());
    assert_eq!(add_function().name(), "add-function");
    assert_eq!(add_function().doc(), "Adds a function.");
    let option = &mark().options()[0];
    assert_eq!(
        (option.name, option.type_name, option.default, option.doc),
        ("max-depth", "usize", Some("2"), "How deep to go.")
    );
}

#[test]
fn later_passes_see_a_new_function() -> Result<()> {
    let text = run(Pipeline::new()
        .pass(add_function)
        .pass(mark)
        .stock("func.func(cse)"))?;
    assert!(text.contains("@added"));
    assert_eq!(
        text.matches("test.mark = \"2 false [4, 8] a/b None\"")
            .count(),
        4
    );
    assert_eq!(text.matches("arith.negf").count(), 1);
    Ok(())
}

#[test]
fn options_are_read_as_their_types() -> Result<()> {
    let given = [
        ("max_depth", "7"),
        ("verbose", ""),
        ("sizes", "1, 2,3"),
        ("folder", "c"),
        ("scale", "0.5"),
    ];
    let pass = given
        .into_iter()
        .try_fold(mark(), |pass, (name, value)| pass.option(name, value))?;
    assert!(run(Pipeline::new().pass(pass))?.contains("\"7 true [1, 2, 3] c Some(0.5)\""));
    Ok(())
}

#[test]
fn a_wrong_or_missing_option_is_named() {
    let problem = |name, value| mark().option(name, value).unwrap_err().to_string();
    assert_eq!(
        problem("max-dept", "1"),
        "`mark`: there is no option `max-dept`; did you mean `max-depth`?"
    );
    assert!(problem("max-depth", "-1").contains("needs a `usize`, not `-1`"));
    assert_eq!(
        failure(needs_count()),
        "the pass `needs-count` failed: the option `count`: it needs a value"
    );
}

#[test]
fn an_error_or_a_panic_names_the_pass() -> Result<()> {
    let taken = failure(add_function().option("name", "first")?);
    assert!(taken.contains("the pass `add-function` failed: the module already has a symbol"));
    let panic = failure(needs_count().option("count", 4)?);
    assert!(
        panic.starts_with("the pass `needs-count` failed: it panicked")
            && panic.contains("a wrong count")
    );

    #[pass]
    fn dislike(func: &mut Func) {
        assert!(func.name() == "first", "no");
    }
    let panic = failure(dislike());
    assert!(
        panic.contains("the pass `dislike` failed: it panicked: no"),
        "{panic}"
    );
    assert!(panic.ends_with("in the function `second`"), "{panic}");
    Ok(())
}

#[test]
fn invalid_ir_names_the_pass_that_left_it() {
    #[pass]
    fn nest_function(func: &mut Func) -> Result<()> {
        func.builder()
            .declare_function("helper", &[], &[])
            .map(drop)
    }
    assert!(failure(nest_function()).contains("the pass `nest-function` left invalid IR"));
}

#[test]
fn nothing_leads_from_a_function_to_the_module() {
    #[pass]
    fn reach_out(func: &mut Func) -> Result<()> {
        let (op, builder) = (func.op(), func.builder());
        assert!(op.parent().is_none() && op.next().is_none() && op.previous().is_none());
        assert!(builder.before(op).declare_function("a", &[], &[]).is_err());
        assert!(builder.after(op).declare_function("a", &[], &[]).is_err());
        assert!(builder.erase(op).is_err() && builder.move_here(op).is_err());
        Outliner::new(&builder, "part").op(func.ops()[0]).map(drop)
    }
    let problem = failure(reach_out());
    assert!(
        problem.contains("cannot add functions to the module; use a module pass"),
        "{problem}"
    );
}

/// Each thread waits for a second one, which comes only if they run at once.
#[test]
fn functions_run_at_once_unless_threads_are_off() -> Result<()> {
    let has_cores = std::thread::available_parallelism().is_ok_and(|cores| cores.get() > 1);
    for threads in [has_cores, false] {
        let state = Arc::new((Mutex::new(HashSet::new()), Condvar::new()));
        let shared = state.clone();
        let meet = Pass::function("meet", "", move |_, _| {
            let mut seen = shared.0.lock().unwrap();
            seen.insert(std::thread::current().id());
            shared.1.notify_all();
            let patience = Duration::from_secs(10);
            drop(
                shared
                    .1
                    .wait_timeout_while(seen, patience, |seen| threads && seen.len() < 2),
            );
            Ok(())
        });
        let text = run(Pipeline::new().threads(threads).pass(meet))?;
        assert_eq!(state.0.lock().unwrap().len() > 1, threads);
        assert_eq!(text, run(Pipeline::new())?);
    }
    Ok(())
}
