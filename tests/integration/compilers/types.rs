//! Declared types have their own syntax and checks, and equal parameters make one type.

use opsmith::dialect::IntoType;
use opsmith::prelude::*;

#[dialect]
mod shapes {
    #[mlir_attribute]
    enum Order {
        Rows,
        Columns,
    }

    #[mlir_type(format = "`<` $order `,` $element `[` $sizes `]` `>`", verify = has_sizes)]
    struct Grid<'f> {
        sizes: Vec<i64>,
        order: Order,
        element: TypeRef<'f>,
    }

    #[mlir_type(name = "ring")]
    struct Plain {
        degree: i64,
    }

    fn has_sizes(grid: &Grid) -> Result<(), String> {
        (!grid.sizes.is_empty())
            .then_some(())
            .ok_or("a grid needs a size".into())
    }
}

fn reprinted(of: &str) -> Result<String> {
    let context = Context::new();
    context.register(shapes::dialect())?;
    Module::new(&context).edit(|f| Ok(f.parse_type(of)?.to_string()))
}

#[test]
fn types_print_as_their_formats_say_also_inside_others() {
    for of in [
        "!shapes.grid<rows, f32[2, 3]>",
        "memref<4x!shapes.grid<columns, i1[7]>>",
        "tensor<?x!shapes.ring<3 : i64>>",
    ] {
        assert_eq!(reprinted(of).unwrap(), of);
    }
}

#[test]
fn equal_parameters_make_one_type() {
    assert_eq!(
        reprinted("!shapes.ring<3 : i32>").unwrap(),
        reprinted("!shapes.ring<3>").unwrap()
    );
}

#[test]
fn wrong_parameters_are_refused_in_text_and_in_rust() {
    for (of, expected) in [
        ("!shapes.ring<true>", "not the parameters"),
        ("!shapes.ring", "not the parameters"),
        ("!shapes.grid<rows, f32[]>", "needs a size"),
        ("!shapes.grid<diagonal, f32[1]>", "`rows`, `columns`"),
        ("!shapes.grid<rows f32[1]>", "expected `,`"),
    ] {
        let error = reprinted(of).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
    let context = Context::new();
    Module::new(&context).edit(|f| {
        let grid = shapes::Grid {
            sizes: Vec::new(),
            order: shapes::Order::Rows,
            element: f.index_type(),
        };
        assert!(
            grid.into_type(f)
                .unwrap_err()
                .message()
                .contains("needs a size")
        );
    });
}
