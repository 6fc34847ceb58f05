//! The Python in the page for users of OpDSL computes what the Rust beside it does.

use super::pages::{Block, Page};
use crate::cli::folder::{assert_contains, success};
use crate::support::{peer_python, pipe};
use opsmith::ndarray::{Array2, array};
use opsmith::prelude::*;

const PAGE: &str = "docs/from-opdsl.md";

pub fn is_example(page: &Page, block: &Block) -> bool {
    page.path == PAGE && block.language == "python" && block.number == 1
}

/// The doctest of the Rust block asserts its result. This checks that OpDSL's is that one.
#[test]
fn both_give_the_same_values() -> Result<()> {
    let Some(python) = peer_python() else {
        return Ok(());
    };
    let page = Page::read(PAGE);
    let [source, rust] = ["python", "rust"].map(|name| &page.blocks_in(name).next().unwrap().text);
    // MLIR's bindings are not on PyPI under their own name.
    let source = source.replace("from mlir", "from iree.compiler");
    let context = Context::new();
    let module = Module::parse(&context, &success(pipe(python, &["-"], &source)))?;

    let image = array![[-3i8, 1, -4, -2, -5, -7, -6]];
    let (window, start) = (array![0f32, 0., 0.], array![[-9, -9, 0]]);
    let program = Program::compile(&module, &Target::host())?;
    let pooled: Array2<i32> = program.call("main", (&image, &window, &start))?;
    assert_contains(rust, &format!("let image: Array2<i8> = array!{image};"));
    assert_contains(rust, &format!("let start = array!{start};"));
    assert_contains(rust, &format!("assert_eq!(pooled, array!{pooled});"));
    Ok(())
}
