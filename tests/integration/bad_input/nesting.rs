//! The limits on nesting. What is within them fits the stack of a test's thread.

use super::refuses;
use opsmith::prelude::*;

fn holding(attribute: &str) -> String {
    format!("module attributes {{my.value = {attribute}}} {{}}")
}

/// `count` aliases, each on its line. `link` has a `#` in the place of the one before.
fn chain(first: &str, link: &str, count: usize) -> String {
    let define = |last: usize| {
        format!(
            "#a{} = {}\n",
            last + 1,
            link.replace('#', &format!("#a{last}"))
        )
    };
    let links: String = (0..count - 1).map(define).collect();
    format!(
        "#a0 = {first}\n{links}{}",
        holding(&format!("#a{}", count - 1))
    )
}

fn regions(depth: usize) -> String {
    "module {".repeat(depth) + &"}".repeat(depth)
}

fn map(step: &str, count: usize) -> String {
    holding(&format!("affine_map<(i)[n] -> (i{})>", step.repeat(count)))
}

#[test]
fn what_is_within_the_limits_is_read_and_printed() {
    for text in [
        regions(200),
        map(" floordiv n", 1000),
        chain("[]", "[#]", 1000),
        chain("loc(unknown)", "loc(\"n\"(#))", 500),
    ] {
        let context = Context::new();
        let mut module = Module::parse(&context, &text).unwrap();
        module.run_passes("canonicalize").unwrap();
        assert!(module.to_string_with_locations().len() > 1000);
    }
}

#[test]
fn what_is_past_them_is_refused() {
    let comparisons = "[affine_set<(i) : (i > = 0, i > = 0, i > = 0)>, ".repeat(100_000);
    for text in [regions(201), holding(&comparisons)] {
        refuses(&text, 1, "200 levels of brackets");
    }
    for step in [" + n", " floordiv(n)", " mod\tn"] {
        refuses(&map(step, 1001), 1, "1000 operators in a row");
    }
    refuses(
        &chain("[]", "[#]", 1001),
        1001,
        "1000 levels through aliases",
    );
    refuses(&chain("[]", "[#, #]", 60), 18, "times as much text");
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
