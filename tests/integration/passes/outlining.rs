//! Outlining of ops, groups, blocks and regions.

use super::{compile, count, functions};
use crate::support::stock;
use opsmith::dialects::linalg;
use opsmith::ndarray::{Array0, Array1, array};
use opsmith::outline::outline_ops;
use opsmith::prelude::*;

const SCALE: &str = "
#id = affine_map<(i) -> (i)>
func.func @f(%s: f32, %x: tensor<2xf32>) -> tensor<2xf32> {
  %one = arith.constant 1.0 : f32
  %e = tensor.empty() : tensor<2xf32>
  %y = linalg.generic {indexing_maps = [#id, #id, #id], iterator_types = [\"parallel\"]}
      ins(%x, %x : tensor<2xf32>, tensor<2xf32>) outs(%e : tensor<2xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %c = arith.cmpf ogt, %s, %one : f32
    %p = scf.if %c -> f32 { scf.yield %s : f32 } else { scf.yield %one : f32 }
    %q = arith.mulf %a, %p : f32
    linalg.yield %q : f32
  } -> tensor<2xf32>
  return %y : tensor<2xf32>
}";

fn find<'f>(builder: &Builder<'f>, name: &str) -> Op<'f> {
    let mut ops = builder.block().unwrap().ops().flat_map(Op::walk);
    ops.find(|op| op.name() == name).unwrap()
}

/// Outlines the ops that have the attribute `pick`. A refusal must change nothing.
fn outline_picked(module: &mut Module) -> Result<()> {
    let before = module.to_string();
    let outcome = module.edit(|builder| {
        let ops = builder.block()?.ops().flat_map(Op::walk);
        let mut picked: Vec<_> = ops.filter(|op| op.attribute("pick").is_some()).collect();
        picked.reverse();
        Outliner::new(builder, "part").group(&picked).map(drop)
    });
    assert_eq!(outcome.is_err(), module.to_string() == before);
    stock("mlir-opt", &[], &module.to_string());
    outcome
}

fn check_scale(module: &Module) {
    stock("mlir-opt", &[], &module.to_string());
    let y: Array1<f32> = compile(module)
        .call("f", (3f32, &array![1f32, 2.]))
        .unwrap();
    assert_eq!(y, array![3., 6.]);
}

fn value_at(module: &Module, x: f32) -> f32 {
    let y: Array0<f32> = compile(module).call("f", (x,)).unwrap();
    y.into_scalar()
}

#[test]
fn operands_come_first_and_each_capture_once() -> Result<()> {
    let context = Context::new();
    for (passes, tail, constants) in [(false, "f32", 1), (true, "f32, f32", 1)] {
        let mut module = Module::parse(&context, SCALE)?;
        let options = Outlining::new("kernel").pass_constants(passes);
        assert_eq!(
            module.outline_each(options, |op| op.is::<linalg::generic>())?,
            ["kernel_0"]
        );
        let expected = format!("kernel_0: (tensor<2xf32>, tensor<2xf32>, {tail}) -> tensor<2xf32>");
        assert_eq!(functions(&module)[1], expected);
        assert_eq!(count(&module, "arith.constant"), constants);
        assert!(module.to_string().contains("func.func private @kernel_0"));
        check_scale(&module);
    }
    Ok(())
}

#[test]
fn a_region_that_only_yields_a_capture_is_outlined() -> Result<()> {
    let context = Context::new();
    let mut module = Module::parse(&context, SCALE)?;
    module.edit(|builder| -> Result<()> {
        let (mut outliner, choice) = (Outliner::new(builder, "part"), find(builder, "scf.if"));
        outliner.region(choice, 0)?;
        outliner.region(choice, 1)?;
        assert!(outliner.region(choice, 2).is_err());
        outliner.op(choice)?;
        outliner
            .block(find(builder, "linalg.generic").body(0).unwrap())
            .map(drop)
    })?;
    let expected = [
        "part_0: (f32) -> f32",
        "part_1: () -> f32",
        "part_2: (i1, f32) -> f32",
        "part_3: (f32, f32) -> f32",
    ];
    assert_eq!(functions(&module)[1..], expected);
    check_scale(&module);

    let mut module = Module::parse(&context, SCALE)?;
    module.outline_each("choice", |op| op.name() == "scf.if")?;
    assert_eq!(functions(&module)[1], "choice_0: (i1, f32) -> f32");
    check_scale(&module);
    Ok(())
}

#[test]
fn a_region_with_branches_becomes_one_function() -> Result<()> {
    let context = Context::new();
    let mut module = Module::parse(
        &context,
        "func.func @f(%x: f32) -> f32 {
      %zero = arith.constant 0.0 : f32
      %y = scf.execute_region -> f32 {
        %c = arith.cmpf olt, %x, %zero : f32
        cf.cond_br %c, ^negative(%x : f32), ^other
      ^negative(%v: f32):
        %n = arith.negf %v : f32
        scf.yield %n : f32
      ^other:
        scf.yield %x : f32
      }
      return %y : f32 }",
    )?;
    module.edit(|builder| {
        let mut outliner = Outliner::new(builder, "part");
        outliner.region(find(builder, "scf.execute_region"), 0)?;
        outliner.region(find(builder, "func.func"), 0).map(drop)
    })?;
    assert_eq!(
        functions(&module)[1..],
        ["part_0: (f32) -> f32", "part_1: (f32) -> f32"]
    );
    assert_eq!([value_at(&module, -2.), value_at(&module, 3.)], [2., 3.]);
    Ok(())
}

const INCREMENT: &str = "func.func private @g(%v: f32) -> f32 {
  %one = arith.constant 1.0 : f32
  %r = arith.addf %v, %one : f32
  return %r : f32 }";

#[test]
fn a_path_that_leaves_a_group_and_comes_back_is_refused() -> Result<()> {
    let context = Context::new();
    let mut module = Module::parse(
        &context,
        &format!(
            "{INCREMENT} func.func @f(%x: f32) -> f32 {{
      %a = arith.mulf %x, %x {{pick}} : f32
      %b = call @g(%a) : (f32) -> f32
      %c = arith.addf %a, %b {{pick}} : f32
      return %c : f32 }}"
        ),
    )?;
    let problem = outline_picked(&mut module).unwrap_err();
    assert!(
        problem
            .message()
            .contains("`arith.addf` cannot be outlined: it needs the result of `func.call`")
    );
    assert_eq!(
        problem.notes()[0].0.as_ref().map(|place| place.line),
        Some(6)
    );
    assert_eq!(value_at(&module, 2.), 9.);
    Ok(())
}

#[test]
fn ops_between_those_of_a_group_go_to_the_side_that_they_must() -> Result<()> {
    let context = Context::new();
    let mut module = Module::parse(
        &context,
        &format!(
            "{INCREMENT} func.func @f(%x: f32) -> f32 {{
      %a = arith.mulf %x, %x {{pick}} : f32
      %early = call @g(%x) : (f32) -> f32
      %late = call @g(%a) : (f32) -> f32
      %inner = arith.addf %a, %early {{pick}} : f32
      %c = arith.mulf %inner, %x {{pick}} : f32
      %d = arith.subf %c, %late : f32
      return %d : f32 }}"
        ),
    )?;
    outline_picked(&mut module)?;
    assert_eq!(functions(&module)[2], "part_0: (f32, f32) -> (f32, f32)");
    assert_eq!(value_at(&module, 2.), 9.);
    Ok(())
}

#[test]
fn effects_keep_their_order() -> Result<()> {
    let context = Context::new();
    let mut module = Module::parse(
        &context,
        "func.func @f(%x: f32) -> f32 {
      %m = memref.alloc() : memref<f32>
      memref.store %x, %m[] {pick} : memref<f32>
      %read = memref.load %m[] : memref<f32>
      %n = arith.mulf %x, %x {pick} : f32
      %d = arith.addf %n, %read : f32
      return %d : f32 }",
    )?;
    outline_picked(&mut module)?;
    assert_eq!(value_at(&module, 3.), 12.);
    Ok(())
}

#[test]
fn what_cannot_be_outlined_is_refused_with_its_reason() -> Result<()> {
    let cases = [
        ("", "there is no op"),
        ("scf.if %c { scf.yield {pick} }", "it ends its block"),
        ("%a = arith.addi %i, %i {pick} : index scf.if %c { %b = arith.addi %i, %i {pick} : index }", "in one block"),
        ("%a = memref.alloca() {pick} : memref<f32> %b = memref.load %a[] : memref<f32>", "its memory would end"),
        ("memref.store %x, %m[%i] {pick} : memref<4xf32>
          %a = memref.load %m[%i] : memref<4xf32>
          memref.store %x, %m[%i] {pick} : memref<4xf32>", "it must come after `memref.load`"),
        ("%a = arith.xori %c, %c {pick} : i1
          cf.assert %a, \"zero\"
          %b = arith.divsi %i, %i {pick} : index", "it must come after `cf.assert`"),
        ("linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = [\"parallel\"]} outs(%m : memref<4xf32>) {
          ^bb0(%o: f32): %a = linalg.index 0 {pick} : index linalg.yield %o : f32 }", "it reads a loop"),
        ("affine.for %k = 0 to 2 { %a = affine.apply affine_map<(i) -> (i + 1)>(%k) {pick}
          %b = affine.load %m[%a] : memref<4xf32> }", "`affine.load` cannot be indexed"),
        ("return } func.func @other() attributes {pick} {", "not inside a function"),
    ];
    let context = Context::new();
    for (body, reason) in cases {
        let source = format!(
            "func.func @f(%c: i1, %i: index, %x: f32, %m: memref<4xf32>) {{ {body}\n return }}"
        );
        let problem = outline_picked(&mut Module::parse(&context, &source)?).unwrap_err();
        assert!(problem.message().contains(reason), "{problem}");
    }
    Ok(())
}

#[test]
fn one_refusal_keeps_every_op_in_place() -> Result<()> {
    let context = Context::new();
    let mut module = Module::parse(&context, SCALE)?;
    let before = module.to_string();
    assert!(
        module
            .outline_each("part", |op| matches!(
                op.name(),
                "tensor.empty" | "func.return"
            ))
            .is_err()
    );
    assert_eq!(module.to_string(), before);
    Ok(())
}

#[test]
fn names_are_unique_in_each_module_and_identical_functions_merge() -> Result<()> {
    let function = "func.func @part_1(%x: f32, %y: f32) -> f32 {
      %two = arith.constant 2.0 : f32
      %three = arith.constant 3.0 : f32
      %a = arith.subf %x, %y : f32
      %b = arith.subf %y, %a : f32
      %c = arith.subf %b, %b : f32
      %d = arith.subf %c, %two : f32
      %e = arith.subf %d, %three : f32
      %f = arith.subf %two, %e : f32
      %g = arith.subf %f, %two : f32
      %h = arith.subf %g, %x fastmath<fast> : f32
      return %h : f32 }";
    let context = Context::new();
    for (merges, numbers) in [
        (false, [0, 2, 3, 4, 5, 6, 7, 8]),
        (true, [0, 0, 2, 3, 4, 5, 3, 6]),
    ] {
        let mut module = Module::parse(&context, &format!("{function} module {{ {function} }}"))?;
        let options = Outlining::new("part").merge_identical(merges);
        let names = module.outline_each(options, |op| op.name() == "arith.subf")?;
        let expected = numbers.map(|number| format!("part_{number}"));
        assert_eq!(names, [expected.clone(), expected].concat());
        stock("mlir-opt", &[], &module.to_string());
    }
    Ok(())
}

#[test]
fn unregistered_ops_merge_only_if_their_properties_are_equal() -> Result<()> {
    let text = r#"func.func @f(%x: f32) -> f32 {
      %a = "other.scale"(%x) <{by = 2}> : (f32) -> f32
      %b = "other.scale"(%a) <{by = 3}> : (f32) -> f32
      %c = "other.scale"(%b) <{by = 2}> : (f32) -> f32
      %d = "other.scale"(%c) : (f32) -> f32
      return %d : f32 }"#;
    let context = Context::new();
    context.allow_unregistered_dialects();
    let mut module = Module::parse(&context, text)?;
    let options = Outlining::new("part").merge_identical(true);
    let names = module.outline_each(options, |op| op.name() == "other.scale")?;
    assert_eq!(names, ["part_0", "part_1", "part_0", "part_2"]);
    module.verify()
}

#[test]
fn two_outliners_do_not_take_the_same_name() -> Result<()> {
    let context = Context::new();
    let mut module = Module::parse(&context, SCALE)?;
    module.edit(|builder| {
        let [mut one, mut other] = [(); 2].map(|()| Outliner::new(builder, "part"));
        one.op(find(builder, "arith.cmpf"))?;
        other.op(find(builder, "scf.if"))?;
        one.op(find(builder, "arith.mulf")).map(drop)
    })?;
    assert_eq!(functions(&module).len(), 4);
    check_scale(&module);
    Ok(())
}

#[test]
fn the_pass_takes_names_and_refuses_a_misspelt_one() -> Result<()> {
    let context = Context::new();
    let mut module = Module::parse(&context, SCALE)?;
    let problem = outline_ops()
        .option("ops", "linalg.generik")?
        .run(&mut module)
        .unwrap_err();
    assert!(
        problem
            .message()
            .ends_with("did you mean `linalg.generic`?")
    );
    outline_ops()
        .option("ops", "linalg.matmul,linalg.generic,tensor.*")?
        .run(&mut module)?;
    assert_eq!(functions(&module)[1], "outlined_0: () -> tensor<2xf32>");
    assert_eq!(count(&module, "func.call"), 2);
    check_scale(&module);
    Ok(())
}
