//! The limit on nesting. What is within it fits the stack of a test's thread.

use super::refuses;
use opsmith::prelude::*;

fn holding(attribute: &str) -> String {
    format!("module attributes {{my.value = {attribute}}} {{}}")
}

fn regions(depth: usize) -> String {
    "module {".repeat(depth) + &"}".repeat(depth)
}

#[test]
fn what_is_within_the_limit_is_read_and_printed() {
    let context = Context::new();
    let mut module = Module::parse(&context, &regions(200)).unwrap();
    module.run_passes("canonicalize").unwrap();
    assert!(module.to_string_with_locations().len() > 1000);
}

#[test]
fn what_is_past_it_is_refused() {
    let comparisons = "[affine_set<(i) : (i > = 0, i > = 0, i > = 0)>, ".repeat(100_000);
    for text in [regions(201), holding(&comparisons)] {
        refuses(&text, 1, "200 levels of brackets");
    }
}

#[dialect]
mod infix {
    #[op(effects, format = "$left `<` $right attr-dict")]
    fn less(left: Value<f32>, right: Value<f32>);
}

#[test]
fn a_comparison_in_custom_syntax_opens_nothing() -> Result<()> {
    let context = Context::new();
    context.register(infix::dialect())?;
    let ops = "infix.less %x < %x\n".repeat(300);
    let module = Module::parse(
        &context,
        &format!("func.func @f(%x: f32) {{ {ops} return }}"),
    )?;
    assert_eq!(crate::support::count(&module, "infix.less"), 300);
    Ok(())
}

#[test]
fn strings_and_comments_do_not_count() {
    let noise = "[ linalg.transpose permutation = ".repeat(300);
    let text = format!("// {noise}\n{}", holding(&format!("\"\\\"{noise}\"")));
    assert!(
        Module::parse(&Context::new(), &text)
            .unwrap()
            .to_string()
            .contains(&noise)
    );
}
