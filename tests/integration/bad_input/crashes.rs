//! What stock MLIR crashes on.

use super::refuses;
use crate::support::stock;
use opsmith::dialects::{linalg, tm_tensor};
use opsmith::prelude::*;

/// A function that applies `op`, on its second line, to tensors of the rank 3 and these elements.
fn applying(op: &str, elements: &[&str]) -> String {
    let types: Vec<_> = elements
        .iter()
        .map(|element| format!("tensor<2x2x2x{element}>"))
        .collect();
    let names: Vec<_> = (0..types.len())
        .map(|position| format!("%a{position}"))
        .collect();
    let arguments: Vec<_> = names
        .iter()
        .zip(&types)
        .map(|(name, of)| format!("{name}: {of}"))
        .collect();
    let last = types.len() - 1;
    format!(
        "func.func @f({}) {{\n%r = {op} ins({} : {}) outs({} : {of}) -> {of}\nreturn }}",
        arguments.join(", "),
        names[..last].join(", "),
        types[..last].join(", "),
        names[last],
        of = types[last]
    )
}

fn elementwise(kind: &str, elements: &[&str]) -> String {
    applying(
        &format!("linalg.elementwise kind=#linalg.elementwise_kind<{kind}>"),
        elements,
    )
}

#[test]
fn a_named_op_names_the_elements_that_it_cannot_compute_with() {
    for (text, fault) in [
        (
            elementwise("exp", &["i32"; 2]),
            "`linalg.elementwise` cannot compute `exp` with the element types `i32, i32`",
        ),
        (elementwise("max_unsigned", &["f32"; 3]), "`max_unsigned`"),
        (elementwise("div_unsigned", &["f32"; 3]), "`div_unsigned`"),
        (elementwise("sub", &["i1"; 3]), "`i1, i1, i1`"),
        (elementwise("add", &["index"; 3]), "`index, index, index`"),
        (
            elementwise("add", &["f32", "i32", "f32"]),
            "`f32, i32, f32`",
        ),
        (
            applying("linalg.batch_matmul", &["index"; 3]),
            "`linalg.batch_matmul` cannot compute with",
        ),
        (
            applying("linalg.batch_matmul", &["complex<f32>", "f32", "f32"]),
            "`complex<f32>, f32, f32`",
        ),
        (
            applying("linalg.batch_reduce_matmul", &["vector<2xf32>"; 3]),
            "vector<2xf32>",
        ),
        (
            applying("linalg.copy", &["f32", "complex<i32>"]),
            "`f32, complex<i32>`",
        ),
    ] {
        refuses(&text, 2, fault);
    }
}

#[test]
fn an_error_in_an_implied_body_has_the_place_of_its_op() {
    refuses(
        &elementwise("exp", &["f32", "f64"]),
        2,
        "type of yield operand",
    );
}

#[test]
fn aliases_and_blanks_hide_nothing() {
    let text = "#kind = #linalg<elementwise_kind<exp>> !element = i32
        !vector = tensor < ? x !element > !again = !vector
        func.func @f(%x: !again) {
          %y = linalg.elementwise // kind = add
            kind = #kind ins ( %x : !again ) outs(%x : !again) -> !again
          return
        }";
    refuses(
        text,
        4,
        "cannot compute `exp` with the element types `i32, i32`",
    );
    Module::parse(&Context::new(), &text.replace("i32", "f32")).unwrap();
}

#[test]
fn rare_but_valid_elements_parse_as_in_mlir_opt() {
    for text in [
        elementwise("exp", &["f8E4M3FN"; 2]),
        elementwise("tanh", &["tf32"; 2]),
        elementwise("max_signed", &["i1"; 3]),
        elementwise("min_unsigned", &["i7"; 3]),
        elementwise("div", &["complex<f16>"; 3]),
        elementwise("select", &["i1", "index", "index", "index"]),
        applying("linalg.batch_matmul", &["index", "i1", "i64"]),
        applying("linalg.batch_matmul", &["i8", "bf16", "f64"]),
        applying("linalg.copy", &["complex<i32>"; 2]),
        applying("linalg.copy", &["vector<2xf32>"; 2]),
    ] {
        let printed = Module::parse(&Context::new(), &text).unwrap().to_string();
        assert_eq!(printed.trim(), stock("mlir-opt", &[], &text).trim());
    }
}

#[test]
fn a_malformed_op_is_an_error() {
    let both = "ins(%m : !m) outs(%m : !m)";
    for (op, fault) in [
        (
            format!("linalg.transpose {both} permutation = [1 0]"),
            "needs a list such as `[1, 0]`",
        ),
        (
            format!("linalg.transpose {both} permutation = [1, 0"),
            "after `permutation =`",
        ),
        (
            format!("linalg.broadcast {both} dimensions = 0"),
            "after `dimensions =`",
        ),
        (
            format!("linalg.reduce {{ arith.addf }} {both} dimensions = [99999999999999999999]"),
            "needs a list",
        ),
        (
            "linalg.reduce { arith.addf } dimensions = [0]".into(),
            "needs tensors or memrefs",
        ),
        (
            "linalg.map { math.exp } ins(%s : f32) outs(%m : !m)".into(),
            "needs tensors or memrefs",
        ),
        (
            format!("linalg.copy <1> {both}"),
            "needs a dictionary of properties",
        ),
        (
            format!("linalg.transpose {both} permutation = [1, 0x]"),
            "needs a list such as",
        ),
        (
            r#"linalg.generic {"iterator_types" = [#linalg.iterator_type<parallel>]}"#.into(),
            "needs strings",
        ),
        (
            "linalg.generic {iterator_types = [#linalg.iterator_type<parallel>]}".into(),
            "needs strings such as \"parallel\"",
        ),
        (
            "linalg.matmul indexing_maps = [] ins(%m, %m : !m, !m) outs(%m : !m) -> !m".into(),
            "needs three indexing maps",
        ),
        (
            format!(
                "linalg.matmul indexing_maps = [{}] ins(%z, %z : !z, !z) outs(%z : !z) -> !z",
                ["affine_map<(i, j, k) -> ()>"; 3].join(", ")
            ),
            "each with a result",
        ),
        (
            "linalg.transpose ins(%z : !z) outs(%z : !z) permutation = []".into(),
            "needs at least one dimension",
        ),
        (
            "tensor.concat dim(-1) %m : (!m) -> !m".into(),
            "needs a `dim` that is not negative",
        ),
        (
            "tensor.expand_shape %m [[], []] output_shape [2, 2, 1] : !m into tensor<2x2x1xf32>"
                .into(),
            "needs a dimension in each group",
        ),
    ] {
        let types = "!m = tensor<2x2xf32> !z = tensor<f32>";
        refuses(
            &format!("{types} func.func @f(%m: !m, %z: !z, %s: f32) {{\n%r = {op}\nreturn }}"),
            2,
            fault,
        );
    }
    refuses(
        "{-# dialect_resources: { builtin: {\nw: \"0x000000000000803F\" } } #-}",
        2,
        "alignment of zero",
    );
    refuses(
        "{-# dialect_resources: { builtin: {\nw:",
        2,
        "ends inside its resources",
    );
}

#[test]
fn a_transpose_of_no_dimensions_cannot_be_built() {
    let context = Context::new();
    let mut module = Module::new(&context);
    let built = module.func("f", [tensor::<f32>([])], |f, [x]| {
        Ok([f.emit(linalg::transpose(x, []).named())?])
    });
    let changed = module.edit(|f| {
        let op = f.op("linalg.transpose").build()?;
        f.set_attribute(op, "permutation", f.i64_array_attribute(&[]))
    });
    for error in [built.unwrap_err(), changed.unwrap_err()] {
        assert!(
            error.message().contains("needs at least one dimension"),
            "{error}"
        );
    }
}

/// A context of melior's that takes unregistered dialects.
fn permissive() -> Context {
    let context = opsmith::melior::Context::new();
    context.set_allow_unregistered_dialects(true);
    context.into()
}

#[test]
fn a_pass_that_would_crash_on_an_unregistered_op_fails() {
    let context = permissive();
    let calling = |op: &str| {
        let text = format!(
            "func.func private @g() {{\n\"my.op\"() {op} : () -> ()\nreturn }}
             func.func @f() {{ call @g() : () -> () return }}"
        );
        Module::parse(&context, &text).unwrap()
    };
    for pass in [
        "inline",
        "duplicate-function-elimination",
        "normalize-memrefs",
        "remove-dead-values",
    ] {
        let mut module = calling("({})");
        let errors = [
            module.run_passes(pass),
            Pipeline::new().stock("cse").stock(pass).run(&mut module),
        ];
        for error in errors.map(Result::unwrap_err) {
            assert!(
                error
                    .message()
                    .contains(&format!("not registered, so `{pass}`")),
                "{error}"
            );
            assert_eq!(error.place().unwrap().line, 2);
        }
        calling("").run_passes(pass).unwrap();
    }
    calling("")
        .run_passes("math-extend-to-supported-types")
        .unwrap_err();
}

#[test]
fn a_dialect_cannot_be_registered_under_its_unregistered_ops() {
    let context = permissive();
    let module = Module::parse(&context, r#""tm_tensor.yield"() : () -> ()"#).unwrap();
    let error = context.register(tm_tensor::dialect()).unwrap_err();
    assert!(
        error.message().contains("must be registered before"),
        "{error}"
    );
    assert!(module.to_string().contains("tm_tensor.yield"));
}

#[test]
fn a_file_that_is_cut_anywhere_is_an_error() {
    let text = "func.func @f(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
      %w = arith.constant dense_resource<w> : tensor<f32>
      %y = linalg.transpose ins(%x : tensor<2x2xf32>) outs(%x : tensor<2x2xf32>) permutation = [1, 0]
      %z = linalg.reduce { arith.addf } ins(%y : tensor<2x2xf32>) outs(%w : tensor<f32>) dimensions = [0, 1]
      return %y : tensor<2x2xf32>
    }";
    let context = Context::new();
    let blobs = r#"{-# dialect_resources: { builtin: { w: "0x040000000000803F" } } #-}"#;
    let whole = format!("{text}{blobs}");
    let mut bytecode = Vec::new();
    let module = Module::parse(&context, &whole).unwrap();
    module.write_bytecode(&mut bytecode).unwrap();
    for file in [whole.as_bytes(), &bytecode] {
        for end in (1..file.len()).filter(|&end| file[..end] != *text.as_bytes()) {
            assert!(
                Module::parse_bytes(&context, &file[..end], "f").is_err(),
                "{end}"
            );
        }
    }
}
