//! Which linalg a structured op matches, and which it never does.

use super::tool::context;
use super::{all_ops, count_prefixed, function, plain_loops};
use crate::demo_opt::demo;
use opsmith::dialect::lower_to_linalg;
use opsmith::ndarray::{Array1, Array2, array};
use opsmith::prelude::*;
use opsmith::rewrite::raise_from_linalg;

#[dialect]
mod own {
    #[op]
    fn add<T: Float>(a: Tensor<T, N>, b: Tensor<T, N>, y: Out<T, N>) {
        y[[n]] = a[[n]] + b[[n]];
    }

    #[op]
    fn convert<T: Number, U: Number>(x: Tensor<T, N>, y: Out<U, N>) {
        y[[n]] = x[[n]] as U;
    }

    #[op]
    fn total<T: Float>(x: Tensor<T, M, N>, y: Out<T>) {
        y[[]] = sum(|m, n| x[[m, n]]);
    }

    #[op]
    fn horner<T: Float>(x: Tensor<T, M, N>, y: Out<T>) {
        y[[]] = fold(0.0, |so_far, m, n| so_far * 2.0 + x[[m, n]]);
    }

    #[op]
    fn square<T: Float>(x: Tensor<T, N>, y: Out<T, N>) {
        y[[n]] = x[[n]].powi(2);
    }
}

/// Whether `$op` matches the last linalg op of a module.
macro_rules! is {
    ($op:ty, $module:expr) => {
        $module.read(|block| {
            let last = all_ops(block)
                .filter(|op| op.name().starts_with("linalg.") && op.region_count() == 1)
                .last();
            last.unwrap().is::<$op>()
        })
    };
}

/// A `linalg.generic` named `%r`. `loops` has a letter for each loop, in capitals for a reduction.
/// Each operand is a name, a type and subscripts, and the last is the output. The body sees each
/// operand's element under its name with a `_`, and ends with `%y`.
fn generic(loops: &str, operands: &[(&str, &str, &str)], body: &str) -> String {
    let list = |items: &mut dyn Iterator<Item = String>| items.collect::<Vec<_>>().join(", ");
    let element = |of: &str| {
        of.trim_end_matches('>')
            .rsplit(['x', '<'])
            .next()
            .unwrap()
            .to_owned()
    };
    let dimensions = list(&mut loops.to_lowercase().chars().map(String::from));
    let maps = list(
        &mut operands
            .iter()
            .map(|(.., at)| format!("affine_map<({dimensions}) -> ({at})>")),
    );
    let kinds = list(&mut loops.chars().map(|name| {
        if name.is_uppercase() {
            "\"reduction\""
        } else {
            "\"parallel\""
        }
        .to_owned()
    }));
    let arguments = list(
        &mut operands
            .iter()
            .map(|(name, of, _)| format!("{name}_: {}", element(of))),
    );
    let ((output, of, _), inputs) = operands.split_last().unwrap();
    let (names, types) = (
        list(&mut inputs.iter().map(|input| input.0.to_owned())),
        list(&mut inputs.iter().map(|input| input.1.to_owned())),
    );
    let (name, result) = if of.starts_with("tensor") {
        ("%r =", format!("-> {of}"))
    } else {
        ("", String::new())
    };
    format!(
        "{name} linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}} ins({names} : {types}) outs({output} : {of}) {{
         ^bb0({arguments}): {body}  linalg.yield %y : {} }} {result}\n",
        element(of)
    )
}

const SQUARE: &str = "tensor<4x4xf32>";
const MULTIPLY_ADD: &str = "%p = arith.mulf %a_, %b_ : f32  %y = arith.addf %c_, %p : f32";

#[test]
fn a_matmul_matches_in_any_order_and_no_other_contraction_does() {
    let context = context();
    let module = |of: &str, body: &str| {
        function(
            &context,
            &format!("(%a: {of}, %b: {of}, %c: {of})"),
            &format!("{body} return"),
        )
    };
    for of in [
        SQUARE,
        "tensor<?x?xf32>",
        "memref<4x4xf32>",
        "memref<?x?xf32>",
    ] {
        let matches = |loops, [a, b, c]: [&str; 3], body| {
            is!(
                demo::matmul,
                module(
                    of,
                    &generic(loops, &[("%a", of, a), ("%b", of, b), ("%c", of, c)], body)
                )
            )
        };
        let maps = ["m, k", "k, n", "m, n"];
        for loops in ["mnK", "mKn", "nmK", "nKm", "Kmn", "Knm"] {
            assert!(matches(loops, maps, MULTIPLY_ADD), "{of} {loops}");
        }
        assert!(matches(
            "mnK",
            maps,
            "%p = arith.mulf %b_, %a_ : f32  %y = arith.addf %p, %c_ : f32"
        ));
        assert!(matches("mnK", ["k, n", "m, k", "m, n"], MULTIPLY_ADD));
        for maps in [
            ["k, m", "k, n", "m, n"],
            ["m, k", "n, k", "m, n"],
            ["m, k", "k, n", "n, m"],
            ["m, k", "k, k", "m, n"],
        ] {
            assert!(!matches("mnK", maps, MULTIPLY_ADD), "{of} {maps:?}");
        }
        for loops in ["mnk", "MnK", "MNK"] {
            assert!(!matches(loops, maps, MULTIPLY_ADD), "{of} {loops}");
        }
        for last in [
            "subf %c_, %p",
            "addf %p, %p",
            "addf %a_, %p",
            "maximumf %c_, %p",
        ] {
            assert!(!is!(
                demo::matmul,
                module(
                    of,
                    &generic(
                        "mnK",
                        &[("%a", of, "m, k"), ("%b", of, "k, n"), ("%c", of, "m, n")],
                        &MULTIPLY_ADD.replace("addf %c_, %p", last)
                    )
                )
            ));
        }
    }
    assert!(is!(
        demo::matmul,
        module(
            SQUARE,
            &format!(
                "%r = linalg.matmul ins(%a, %b : {SQUARE}, {SQUARE}) outs(%c : {SQUARE}) -> {SQUARE}"
            )
        )
    ));
}

#[test]
fn swapped_operands_are_bound_to_their_roles() -> Result<()> {
    let context = context();
    let body = generic(
        "Knm",
        &[
            ("%b", SQUARE, "k, n"),
            ("%a", SQUARE, "m, k"),
            ("%c", SQUARE, "m, n"),
        ],
        MULTIPLY_ADD,
    );
    let mut module = function(
        &context,
        &format!("(%a: {SQUARE}, %b: {SQUARE}, %c: {SQUARE}) -> {SQUARE}"),
        &format!("{body} return %r : {SQUARE}"),
    );
    raise_from_linalg(&mut module, &[super::tool::described("demo.matmul")])?;
    assert!(
        module
            .to_string()
            .contains("\"demo.matmul\"(%arg0, %arg1, %arg2)"),
        "{module}"
    );
    Ok(())
}

#[test]
fn a_signed_op_does_not_match_an_unsigned_or_boolean_body() {
    let context = context();
    let matches = |from: &str, to: &str, body: &str| {
        let (from, to) = (format!("tensor<2x2x{from}>"), format!("tensor<2x2x{to}>"));
        let body = generic(
            "mnK",
            &[
                ("%a", &from, "m, k"),
                ("%b", &from, "k, n"),
                ("%c", &to, "m, n"),
            ],
            body,
        );
        is!(
            demo::matmul,
            function(
                &context,
                &format!("(%a: {from}, %b: {from}, %c: {to})"),
                &format!("{body} return")
            )
        )
    };
    for (left, right) in [("s", "s"), ("s", "u"), ("u", "s"), ("u", "u")] {
        let body = format!(
            "%l = arith.ext{left}i %a_ : i16 to i32  %w = arith.ext{right}i %b_ : i16 to i32
             %p = arith.muli %l, %w : i32  %y = arith.addi %c_, %p : i32"
        );
        assert_eq!(matches("i16", "i32", &body), (left, right) == ("s", "s"));
    }
    assert!(!matches(
        "i1",
        "i1",
        "%p = arith.muli %a_, %b_ : i1  %y = arith.addi %c_, %p : i1"
    ));
}

#[test]
fn a_relu_matches_wherever_its_zero_is() {
    let context = context();
    let matches = |loops, before: &str, zero: &[(&str, &str, &str)], body: &str| {
        let operands = [&[("%a", SQUARE, "i, j")], zero, &[("%c", SQUARE, "i, j")]].concat();
        let body = format!("{before} {} return", generic(loops, &operands, body));
        is!(
            demo::relu,
            function(
                &context,
                &format!("(%a: {SQUARE}, %c: {SQUARE}, %m: memref<f32>)"),
                &body
            )
        )
    };
    let (zero, maximum) = (
        "%z_ = arith.constant 0.0 : f32",
        "%y = arith.maximumf %z_, %a_ : f32",
    );
    assert!(matches("ij", zero, &[], maximum));
    assert!(matches("ji", "", &[], &format!("{zero} {maximum}")));
    assert!(matches(
        "ij",
        "%z = arith.constant 0.0 : f32",
        &[("%z", "f32", "")],
        maximum
    ));
    assert!(matches(
        "ij",
        &format!("%z = arith.constant dense<0.0> : {SQUARE}"),
        &[("%z", SQUARE, "i, j")],
        maximum
    ));
    let fill = format!(
        "%o = arith.constant 0.0 : f32  %z = linalg.fill ins(%o : f32) outs(%c : {SQUARE}) -> {SQUARE}"
    );
    assert!(matches("ij", &fill, &[("%z", SQUARE, "i, j")], maximum));
    let select = |test| {
        format!("%t = arith.cmpf {test}, %a_, %z_ : f32  %y = arith.select %t, %a_, %z_ : f32")
    };
    assert!(matches("ij", zero, &[], &select("ugt")));

    // Each of these differs at a NaN or at a zero, or does more.
    for body in [
        select("ogt"),
        select("uge"),
        maximum.replace("maximumf", "maxnumf"),
        format!("{maximum}  memref.store %y, %m[] : memref<f32>"),
    ] {
        assert!(!matches("ij", zero, &[], &body), "{body}");
    }
    assert!(!matches("ij", &zero.replace("0.0", "-0.0"), &[], maximum));
    assert!(!matches("iJ", zero, &[], maximum));
    assert!(!matches(
        "ij",
        zero,
        &[],
        &format!("{maximum}  %t = arith.cmpf ord, %y, %y : f32  cf.assert %t, \"NaN\"")
    ));
}

#[test]
fn only_a_plain_reduction_matches_in_another_order() {
    let context = context();
    let module = |loops, start: &str, body: &str| {
        let body = generic(
            loops,
            &[("%a", SQUARE, "m, n"), ("%c", "tensor<f32>", "")],
            body,
        );
        let constants = format!(
            "%two = arith.constant 2.0 : f32  %c = arith.constant dense<{start}> : tensor<f32>"
        );
        function(
            &context,
            &format!("(%a: {SQUARE})"),
            &format!("{constants} {body} return"),
        )
    };
    let (add, step) = (
        "%y = arith.addf %c_, %a_ : f32",
        "%d = arith.mulf %c_, %two : f32  %y = arith.addf %d, %a_ : f32",
    );
    assert!(is!(own::total, module("MN", "0.0", add)) && is!(own::total, module("NM", "0.0", add)));
    assert!(!is!(own::total, module("MN", "1.0", add)));
    assert!(is!(own::horner, module("MN", "0.0", step)));
    assert!(!is!(own::horner, module("NM", "0.0", step)));
}

#[test]
fn a_dynamic_operand_that_is_read_in_part_is_not_the_operand() {
    let context = context();
    let matches = |of: &str, at| {
        let operands = [
            ("%a", "tensor<1xf32>", "n"),
            ("%b", of, at),
            ("%c", "tensor<1xf32>", "n"),
        ];
        let body = generic("n", &operands, "%y = arith.addf %a_, %b_ : f32");
        is!(
            own::add,
            function(
                &context,
                &format!("(%a: tensor<1xf32>, %b: {of}, %c: tensor<1xf32>)"),
                &format!("{body} return")
            )
        )
    };
    assert!(matches("tensor<?xf32>", "n") && matches("tensor<1xf32>", "0"));
    assert!(!matches("tensor<?xf32>", "0") && !matches("tensor<2xf32>", "0"));
}

#[test]
fn a_conversion_keeps_its_sign_and_its_rounding() -> Result<()> {
    let context = context();
    context.register(own::dialect())?;
    let module = |from: &str, to: &str, conversion: &str| {
        let (input, output) = (format!("tensor<1x{from}>"), format!("tensor<1x{to}>"));
        let body = generic(
            "n",
            &[("%a", &input, "n"), ("%c", &output, "n")],
            &format!("%y = arith.{conversion} : {from} to {to}"),
        );
        function(
            &context,
            &format!("(%a: {input}) -> {output}"),
            &format!("%c = tensor.empty() : {output} {body} return %r : {output}"),
        )
    };
    assert!(is!(own::convert, module("f64", "f32", "truncf %a_")));
    assert!(!is!(
        own::convert,
        module("f64", "f32", "truncf %a_ toward_zero")
    ));

    let mut widened = module("i8", "f32", "uitofp %a_");
    assert_eq!(raise_from_linalg(&mut widened, own::dialect().ops)?, 1);
    assert_eq!(
        plain_loops(&widened).call::<Array1<f32>>("f", &array![200u8])?,
        array![200.]
    );

    let mut narrowed = Module::new(&context);
    narrowed.func("f", [tensor::<f32>([1])], |f, [x]| {
        Ok([f.emit(own::convert(x).result(tensor::<u8>([1])))?])
    })?;
    lower_to_linalg(&mut narrowed)?;
    assert_eq!(raise_from_linalg(&mut narrowed, own::dialect().ops)?, 1);
    assert_eq!(
        plain_loops(&narrowed).call::<Array1<u8>>("f", &array![200f32])?,
        array![200]
    );
    Ok(())
}

#[test]
fn an_op_that_has_another_spelling_matches_its_own() -> Result<()> {
    let context = context();
    let mut module = Module::new(&context);
    module.func("f", [tensor::<f32>([3])], |f, [x]| {
        Ok([f.emit(own::square(x))?])
    })?;
    lower_to_linalg(&mut module)?;
    assert!(is!(own::square, module), "{module}");
    Ok(())
}

fn lowered_embed(context: &Context) -> Result<Module<'_>> {
    let mut module = Module::new(context);
    module.func(
        "f",
        [tensor::<f32>([5, 3]), tensor::<i64>([2])],
        |f, [table, ids]| Ok([f.emit(demo::embed(table, ids))?]),
    )?;
    lower_to_linalg(&mut module)?;
    Ok(module)
}

#[test]
fn a_check_of_another_condition_is_not_the_formulas() -> Result<()> {
    let context = context();
    let mut module = lowered_embed(&context)?;
    assert!(is!(demo::embed, module));
    module.edit(|builder| {
        let check = all_ops(builder.block()?)
            .find(|op| op.name() == "cf.assert")
            .unwrap();
        let never = builder
            .before(check)
            .emit(opsmith::dialects::arith::constant(false))?;
        builder.set_operand(check, 0, never)
    })?;
    assert!(!is!(demo::embed, module), "{module}");
    Ok(())
}

#[test]
fn a_chain_of_stock_ops_is_a_dense_layer() -> Result<()> {
    let context = context();
    let of = "tensor<2x2xf32>";
    let module = |start, axis| {
        let body = format!(
            "%z = arith.constant {start} : f32  %e = tensor.empty() : {of}
             %f = linalg.fill ins(%z : f32) outs(%e : {of}) -> {of}
             %p = linalg.matmul ins(%x, %w : {of}, {of}) outs(%f : {of}) -> {of}
             %s = linalg.broadcast ins(%b : tensor<2xf32>) outs(%e : {of}) dimensions = [{axis}]
             %r = linalg.add ins(%s, %p : {of}, {of}) outs(%e : {of}) -> {of}
             return %r : {of}"
        );
        function(
            &context,
            &format!("(%x: {of}, %w: {of}, %b: tensor<2xf32>) -> {of}"),
            &body,
        )
    };
    assert!(!is!(demo::dense, module("1.0", 0)) && !is!(demo::dense, module("0.0", 1)));
    let mut layer = module("0.0", 0);
    assert_eq!(
        raise_from_linalg(&mut layer, &[super::tool::described("demo.dense")])?,
        1
    );
    assert_eq!(
        (
            count_prefixed(&layer, "linalg."),
            count_prefixed(&layer, "tensor.")
        ),
        (0, 0),
        "{layer}"
    );
    let arguments = (
        &array![[1f32, 2.], [3., 4.]],
        &array![[0f32, 1.], [1., 0.]],
        &array![10f32, 20.],
    );
    assert_eq!(
        plain_loops(&layer).call::<Array2<f32>>("f", arguments)?,
        array![[12., 21.], [14., 23.]]
    );
    Ok(())
}

#[test]
fn attributes_are_read_from_the_maps() {
    let context = context();
    let attributes = |width: usize, at| {
        let signal = format!("tensor<{width}xf32>");
        let body = generic(
            "xK",
            &[
                ("%a", &signal, at),
                ("%b", "tensor<2xf32>", "k"),
                ("%c", "tensor<2xf32>", "x"),
            ],
            MULTIPLY_ADD,
        );
        let body = format!("%c = arith.constant dense<0.0> : tensor<2xf32> {body} return");
        function(
            &context,
            &format!("(%a: {signal}, %b: tensor<2xf32>)"),
            &body,
        )
        .read(|block| {
            all_ops(block)
                .find_map(|op| op.fields::<demo::conv_1d>())
                .map(|found| (found.stride, found.dilation))
        })
    };
    assert_eq!(attributes(3, "x + k"), Some((1, 1)));
    assert_eq!(attributes(7, "k * 3 + x * 2"), Some((2, 3)));
    // The op would give a longer result, or start earlier.
    assert_eq!(
        (attributes(4, "x + k"), attributes(4, "x + k + 1")),
        (None, None)
    );
}

#[test]
fn on_memrefs_accumulating_is_not_overwriting() {
    let context = context();
    let signature = "(%a: memref<3xf32>, %b: memref<2xf32>, %c: memref<2xf32>)";
    let (taps, output) = (("%b", "memref<2xf32>", "k"), ("%c", "memref<2xf32>", "x"));
    let body = generic(
        "xK",
        &[("%a", "memref<3xf32>", "x + k"), taps, output],
        MULTIPLY_ADD,
    );
    assert!(!is!(
        demo::conv_1d,
        function(&context, signature, &format!("{body} return"))
    ));

    let body = generic(
        "x",
        &[("%b", "memref<2xf32>", "x"), output],
        "%y = arith.maximumf %b_, %z : f32",
    );
    let mut module = function(
        &context,
        signature,
        &format!("%z = arith.constant 0.0 : f32 {body} return"),
    );
    assert_eq!(
        raise_from_linalg(&mut module, &[super::tool::described("demo.relu")]).unwrap(),
        1
    );
    assert!(
        module.to_string().contains("\"demo.relu\"(%arg1, %arg2)"),
        "{module}"
    );
    assert_eq!(count_prefixed(&module, "linalg."), 0);
}

#[test]
fn a_gather_from_a_buffer_that_may_change_does_not_match() -> Result<()> {
    let context = context();
    let module = lowered_embed(&context)?;
    let text = module
        .to_string()
        .replace("tensor<5x3xf32>", "memref<5x3xf32>")
        .replace("tensor.extract", "memref.load");
    assert!(!is!(demo::embed, Module::parse(&context, &text)?));
    Ok(())
}
