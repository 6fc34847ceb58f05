//! `--prove` and `Prover::run`, on stock passes and on rule sets.

use super::{prover, rules};
use crate::cli::folder::OPSMITH;
use crate::support::pipe;
use opsmith::ErrorKind;
use opsmith::prelude::*;

/// The status and standard error of `--prove`.
fn proving(passes: &[&str], text: &str) -> (Option<i32>, String) {
    let output = pipe(OPSMITH, &[passes, &["--prove"]].concat(), text);
    (
        output.status.code(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

fn twice(op: &str, [a, b]: [i8; 2], flags: &str) -> String {
    format!(
        "func.func @f(%x: i8) -> i8 {{
          %a = arith.constant {a} : i8
          %b = arith.constant {b} : i8
          %y = arith.{op} %x, %a {flags} : i8
          %z = arith.{op} %y, %b {flags} : i8
          return %z : i8 }}"
    )
}

#[test]
fn four_rewrites_of_canonicalize_are_refuted() {
    let cast = "func.func @f(%x: index) -> index {
          %y = arith.index_cast %x : index to i8
          %z = arith.index_cast %y : i8 to index
          return %z : index }";
    let comparison = "func.func @f(%x: index, %y: index) -> i1 {
          %zero = index.constant 0
          %d = index.sub %x, %y
          %z = index.cmp ule(%d, %zero)
          return %z : i1 }";
    for (text, expected) in [
        (
            twice("addi", [100, 100], "overflow<nsw>"),
            "poison after: `arith.addi` breaks the promise of its flag `nsw`",
        ),
        (
            twice("muli", [64, 2], "overflow<nsw>"),
            "poison after: `arith.muli` breaks the promise of its flag `nsw`",
        ),
        (cast.into(), "before, and"),
        (comparison.into(), "before, and"),
    ] {
        let (status, errors) = proving(&["--cse", "--canonicalize"], &text);
        assert_eq!(status, Some(1), "{errors}");
        for part in [
            "proved `cse` on `f`",
            "refuted: the pass `canonicalize`",
            expected,
            "argument 0 is",
        ] {
            assert!(errors.contains(part), "{errors}");
        }
    }
    assert_eq!(
        proving(&["--canonicalize"], &twice("addi", [100, 100], "")),
        (Some(0), "proved `canonicalize` on `f`\n".into())
    );
}

const MIXED: &str = "
    func.func private @pick(%t: tensor<2x3xi32>, %i: index) -> i32 {
      %one = arith.constant 1 : index
      %v = tensor.extract %t[%one, %i] : tensor<2x3xi32>
      return %v : i32 }
    func.func @f(%t: tensor<2x3xi32>, %i: index, %c: i1, %d: i32) -> (i32, tensor<7xi32>) {
      %zero = arith.constant 0 : i32
      %e = tensor.empty() : tensor<3x2xi32>
      %u = linalg.transpose ins(%t : tensor<2x3xi32>) outs(%e : tensor<3x2xi32>) permutation = [1, 0]
      %w = arith.addi %u, %u : tensor<3x2xi32>
      %flat = tensor.collapse_shape %w [[0, 1]] : tensor<3x2xi32> into tensor<6xi32>
      %part = tensor.extract_slice %flat[1][2][2] : tensor<6xi32> to tensor<2xi32>
      %put = tensor.insert_slice %part into %flat[3][2][1] : tensor<2xi32> into tensor<6xi32>
      %pad = tensor.pad %put low[1] high[0] { ^bb0(%k: index): tensor.yield %d : i32 } : tensor<6xi32> to tensor<7xi32>
      %p = func.call @pick(%t, %i) : (tensor<2x3xi32>, index) -> i32
      %three = arith.constant 3 : i32
      %step = arith.constant 1 : i32
      %sum = scf.for %k = %zero to %three step %step iter_args(%s = %p) -> i32 : i32 {
        %n = arith.addi %s, %k : i32
        scf.yield %n : i32 }
      %safe = arith.cmpi ne, %d, %zero : i32
      %q = scf.if %safe -> i32 { %r = arith.divui %sum, %d : i32
        scf.yield %r : i32 } else { scf.yield %p : i32 }
      cf.cond_br %c, ^a, ^b(%zero : i32)
    ^a:
      cf.br ^b(%q : i32)
    ^b(%y: i32):
      return %y, %pad : i32, tensor<7xi32> }";

#[test]
fn branches_loops_calls_and_tensors_are_proved() {
    let passes = [
        "--inline",
        "--convert-elementwise-to-linalg",
        "--linalg-generalize-named-ops",
        "--linalg-fuse-elementwise-ops",
        "--convert-scf-to-cf",
        "--canonicalize",
    ];
    let (status, errors) = proving(&passes, MIXED);
    assert_eq!(
        (
            status,
            errors.lines().filter(|it| it.starts_with("proved")).count()
        ),
        (Some(0), passes.len()),
        "{errors}"
    );
}

#[test]
fn each_change_to_such_a_function_is_refuted() -> Result<()> {
    let context = Context::new();
    for (old, new) in [
        ("%flat[1][2][2]", "%flat[1][2][1]"),
        ("%flat[3][2][1]", "%flat[2][2][1]"),
        ("low[1] high[0]", "low[0] high[1]"),
        ("[%one, %i]", "[%i, %i]"),
        ("constant 3", "constant 2"),
        ("cmpi ne, %d, %zero", "cmpi eq, %d, %d"),
        ("^a, ^b(%zero : i32)", "^b(%zero : i32), ^a"),
    ] {
        let change = Pass::module("change", "", move |module, _| {
            *module = Module::parse(module.context(), &MIXED.replace(old, new))?;
            Ok(())
        });
        let error = prover()
            .run(
                &Pipeline::new().pass(change),
                &Module::parse(&context, MIXED)?,
            )
            .unwrap_err();
        assert!(error.message().starts_with("refuted"), "{new}: {error}");
    }
    Ok(())
}

#[test]
fn the_rule_is_named_and_what_cannot_be_proved_is_unknown() -> Result<()> {
    let context = Context::new();
    let pipeline = Pipeline::new().pass(rules::corners);
    let text = "func.func @f(%x: T) -> T { %y = arith.subf %x, %x : T\n return %y : T }";
    let error = prover()
        .run(
            &pipeline,
            &Module::parse(&context, &text.replace('T', "f32"))?,
        )
        .unwrap_err();
    assert!(
        error
            .to_string()
            .contains("the rule `arith::subf(x, x)` of `corners`"),
        "{error}"
    );
    let fast = text
        .replace("%x, %x", "%x, %x fastmath<fast>")
        .replace('T', "f32");
    prover().run(&pipeline, &Module::parse(&context, &fast)?)?;
    let dynamic = Module::parse(&context, &text.replace('T', "tensor<?xf32>"))?;
    let error = prover()
        .run(
            &Pipeline::new().stock("convert-elementwise-to-linalg"),
            &dynamic,
        )
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
    assert!(
        error.message().ends_with("whose shape is not static"),
        "{error}"
    );
    Ok(())
}

#[test]
fn nothing_beside_a_wrong_change_hides_it() {
    let cast = "%y = arith.index_cast %x : index to i8\n %z = arith.index_cast %y : i8 to index";
    for other in [
        "mulf %a, %a fastmath<contract>",
        "mulf %a, %zero fastmath<nsz>",
    ] {
        let text = format!(
            "func.func @f(%x: index, %a: f32) -> (index, f32) {{
              {cast}
              %zero = arith.constant 0.0 : f32
              %b = arith.{other} : f32
              %nan = math.isnan %a : f32
              %chosen = arith.select %nan, %z, %x : index
              return %chosen, %b : index, f32 }}"
        );
        let (status, errors) = proving(&["--canonicalize"], &text);
        assert!(status == Some(1) && errors.contains("refuted"), "{errors}");
    }
    let nested = format!(
        "func.func @f(%x: index) -> index {{ return %x : index }}
        module @inner {{ func.func @f(%x: index) -> index {{ {cast}\n return %z : index }} }}"
    );
    assert!(
        proving(&["--canonicalize"], &nested)
            .1
            .contains("unknown `canonicalize` on `f`: it is in a nested module")
    );
}

#[test]
fn a_new_flag_a_wrong_rank_and_a_scalable_vector_are_unknown() -> Result<()> {
    let context = Context::new();
    let sum = "func.func @f(%x: T) -> T { %y = arith.addf %x, %x : T\n return %y : T }";
    let rank = "func.func @f(%x: tensor<2xf32>) -> tensor<?xf32> {
      %any = tensor.cast %x : tensor<2xf32> to tensor<*xf32>
      %two = tensor.cast %any : tensor<*xf32> to tensor<?x?xf32>
      %one = tensor.collapse_shape %two [[0, 1]] : tensor<?x?xf32> into tensor<?xf32>
      %y = arith.addf %one, %one : tensor<?xf32>
      return %y : tensor<?xf32> }";
    for (text, expected) in [
        (sum.replace('T', "f32"), "it adds the flag `reassoc`"),
        (sum.replace('T', "vector<[2]xf32>"), "has no fixed length"),
        (rank.into(), "sizes that do not fit"),
    ] {
        let flagged = text
            .replace("%x, %x", "%x, %x fastmath<reassoc>")
            .replace("%one, %one", "%one, %one fastmath<reassoc>");
        let change = Pass::module("change", "", move |module, _| {
            *module = Module::parse(module.context(), &flagged)?;
            Ok(())
        });
        let error = prover()
            .run(
                &Pipeline::new().pass(change),
                &Module::parse(&context, &text)?,
            )
            .unwrap_err();
        assert!(error.message().contains(expected), "{error}");
    }
    Ok(())
}

#[test]
fn a_fraction_that_becomes_a_bit_stays_true() -> Result<()> {
    let context = crate::support::ttir_context();
    let text = r#"func.func @f(%x: tensor<2xi1>, %n: tensor<1xi8>) -> (tensor<1xi1>, tensor<1xi1>) {
      %mean = "ttir.mean"(%x) <{dim_arg = [0 : i32], keep_dim = true}> : (tensor<2xi1>) -> tensor<1xi1>
      %inverse = "ttir.reciprocal"(%n) : (tensor<1xi8>) -> tensor<1xi1>
      return %mean, %inverse : tensor<1xi1>, tensor<1xi1> }"#;
    let mut sets = opsmith::prove::own_rule_sets().into_iter();
    let truth = sets
        .find(|it| it.rules()[0].set == "explicit_truth")
        .unwrap();
    let changed = prover().run(
        &Pipeline::new().pass(truth),
        &Module::parse(&context, text)?,
    )?;
    assert_eq!(changed.to_string().matches("ttir.ne").count(), 2);
    Ok(())
}
