//! `ValueCheck` refutes rules that are wrong only at edges, and passes those that only regroup.

use super::folder::assert_contains;
use opsmith::dialects::{nn, raise};
use opsmith::prelude::*;

/// Puts the body of `@new` in the place of that of `@f`.
#[pass]
pub fn swap(module: &mut Module) -> Result<()> {
    module.edit(|builder| {
        let functions = Vec::from_iter(builder.block()?.ops());
        builder.erase(functions[0])?;
        builder.set_attribute(functions[1], "sym_name", builder.string_attribute("f"))?;
        builder.set_attribute(functions[1], "sym_visibility", None)
    })
}

/// What the check says of a pass that turns the body `old` into `new`.
pub fn exchange(signature: &str, old: &str, new: &str) -> Result<()> {
    let source = format!(
        "func.func @f{signature} {{ {old} }} func.func private @new{signature} {{ {new} }}"
    );
    let context = Context::new();
    let module =
        Module::parse(&context, &source).unwrap_or_else(|error| panic!("{error}\n{source}"));
    ValueCheck::new()
        .run(&Pipeline::new().pass(swap), &module)
        .map(drop)
}

#[track_caller]
pub fn assert_refuted(outcome: Result<()>, rule: &str) {
    let message = outcome.err().map(|error| error.to_string());
    assert_contains(&format!("{rule}: {message:?}"), "changes what `f` computes");
}

/// The ops of `expression`, which is in postfix, on the type that `of` makes of `element`. It also
/// gives the type of the result.
fn body(expression: &str, element: &str, of: fn(&str) -> String) -> (String, String) {
    let (number, truth) = (of(element), of("i1"));
    let (mut text, mut stack) = (String::new(), Vec::<(String, &String)>::new());
    for (position, word) in expression.split(' ').enumerate() {
        let mut take = |count| {
            let operands = stack.split_off(stack.len() - count);
            Vec::from_iter(operands.into_iter().map(|(name, _)| name)).join(", ")
        };
        let constant = |of: &String| match of.contains('<') {
            true => format!("arith.constant dense<{word}> : {of}"),
            false if of == "i1" => format!("arith.constant {word}"),
            false => format!("arith.constant {word} : {of}"),
        };
        let (op, result) = match word {
            "x" | "y" | "z" => {
                stack.push((format!("%{word}"), &number));
                continue;
            }
            "true" | "false" => (constant(&truth), &truth),
            _ if word.parse::<f64>().is_ok() => (constant(&number), &number),
            "select" => (
                format!("arith.select {} : {truth}, {number}", take(3)),
                &number,
            ),
            "negf" => (format!("arith.negf {} : {number}", take(1)), &number),
            "fma" => (format!("math.fma {} : {number}", take(3)), &number),
            "absi" | "absf" | "exp" | "log" | "sqrt" | "sin" | "erf" | "round" | "roundeven"
            | "ctlz" | "cttz" | "ctpop" => (format!("math.{word} {} : {number}", take(1)), &number),
            _ if word.ends_with('?') => {
                let kind = if element.contains('f') { "f" } else { "i" };
                let predicate = word.trim_end_matches('?');
                (
                    format!("arith.cmp{kind} {predicate}, {} : {number}", take(2)),
                    &truth,
                )
            }
            _ => (format!("arith.{word} {} : {number}", take(2)), &number),
        };
        text += &format!("%{position} = {op}\n");
        stack.push((format!("%{position}"), result));
    }
    let (name, result) = stack.pop().unwrap();
    (format!("{text}return {name} : {result}"), result.clone())
}

/// The verdicts on `rule`, as in `x x subi => 0`, for scalars and for tensors.
pub fn verdicts(rule: &str, element: &str) -> [Result<()>; 2] {
    let (old, new) = rule.split_once(" => ").unwrap();
    let types: [fn(&str) -> String; 2] =
        [str::to_owned, |element| format!("tensor<2x3x{element}>")];
    types.map(|of| {
        let ((old, result), (new, _)) = (body(old, element, of), body(new, element, of));
        let names = ["x", "y", "z"]
            .into_iter()
            .filter(|name| rule.split(' ').any(|word| word == *name));
        let arguments = Vec::from_iter(names.map(|name| format!("%{name}: {}", of(element))));
        exchange(
            &format!("({}) -> {result}", arguments.join(", ")),
            &old,
            &new,
        )
    })
}

#[track_caller]
pub fn assert_all_refuted(element: &str, rules: &[&str]) {
    for rule in rules {
        verdicts(rule, element)
            .into_iter()
            .for_each(|verdict| assert_refuted(verdict, rule));
    }
}

#[track_caller]
pub fn assert_all_pass(element: &str, rules: &[&str]) {
    for rule in rules {
        for verdict in verdicts(rule, element) {
            verdict.unwrap_or_else(|error| panic!("{rule} at {element}: {error}"));
        }
    }
}

#[test]
fn unsound_rules_on_integers_are_refuted() {
    assert_all_refuted(
        "i32",
        &[
            "x 1 addi x sgt? => true",
            "x 1 subi x slt? => true",
            "x 6 minsi => x",
            "x 2147483646 minsi => x",
            "x 2 muli 2 divsi => x",
            "x y eq? => false",
            "x absi 0 sge? => true",
            "0 x subi 0 slt? => x 0 sgt?",
            "x y subi 0 slt? => x y slt?",
            "x 12345 eq? => false",
            "x 1000 sgt? => x 1000 sge?",
            "x 1000 sle? => x 1001 sle?",
            "x 2 divsi => x 1 shrsi",
            "x y maxsi => x y maxui",
            "x y addi 2 divsi => x y x subi 2 divsi addi",
            "x 70000 eq? y -900 eq? z x select x select => x",
        ],
    );
}

#[test]
fn unsound_rules_on_floats_are_refuted() {
    assert_all_refuted(
        "f32",
        &[
            "x x subf => 0.0",
            "x 1.0 addf x ogt? => true",
            "x 6.0 minimumf => x",
            "x 1.0e30 minimumf => x",
            "x 0.0 addf => x",
            "0.0 x subf => x negf",
            "x 0.0 mulf => 0.0",
            "x x divf => 1.0",
            "x 2.0 mulf 2.0 divf => x",
            "x y addf y subf => x",
            "x y oeq? => false",
            "x x oeq? => true",
            "x y olt? => x y ult?",
            "x y ogt? x y select => y x ogt? y x select",
            "x y maximumf => x y maxnumf",
            "x absf 0.0 oge? => true",
            "x 0.0 olt? x negf x select => x absf",
            "x 37.3 ogt? => x 37.3 oge?",
            "x 37.3 ole? => x 37.300003 ole?",
            "x x mulf sqrt => x absf",
            "x exp log => x",
            "x round => x roundeven",
            "x y mulf z addf 6.5e3 minimumf => x y z fma",
        ],
    );
}

#[test]
fn each_float_type_has_its_own_edges() {
    for element in ["f16", "bf16", "f64"] {
        let rules = [
            "x 2.0 mulf 2.0 divf => x",
            "x 0.0 addf => x",
            "x 37.3 ogt? => x 37.3 oge?",
        ];
        assert_all_refuted(element, &rules);
    }
}

#[test]
fn exact_rules_pass() {
    assert_all_pass(
        "i32",
        &[
            "x x subi => 0",
            "x y addi z addi => x y z addi addi",
            "x 2 muli => x 1 shli",
        ],
    );
    assert_all_pass(
        "f32",
        &[
            "x -0.0 addf => x",
            "x 2.0 mulf => x x addf",
            "x y negf subf => x y addf",
            "x y maximumf => y x maximumf",
            "x y maxnumf => y x maxnumf",
            "x 3.0 divf => x 0.33333334 mulf",
        ],
    );
}

#[test]
fn regrouping_passes() {
    for element in ["f32", "f64"] {
        assert_all_pass(
            element,
            &[
                "x y addf z addf => x y z addf addf",
                "x y mulf z mulf => x y z mulf mulf",
                "x y mulf z addf => x y z fma",
                "x y mulf x addf sin => x y x fma sin",
                "x 0.5 mulf x erf 1.0 addf mulf => x x erf 1.0 addf mulf 0.5 mulf",
            ],
        );
    }
}

#[test]
fn distributing_may_turn_a_zero_and_other_rules_on_chains_may_not() {
    for element in ["f32", "f64"] {
        assert_all_pass(
            element,
            &[
                "x y mulf x z mulf addf => x y z addf mulf",
                "x y z subf mulf => x y mulf x z mulf subf",
                "x y addf y mulf x y addf z mulf addf => x y addf y z addf mulf",
            ],
        );
        assert_all_refuted(
            element,
            &[
                "x y mulf x z mulf addf => x y z subf mulf",
                "x y mulf x z mulf addf 0.0 addf => x y z addf mulf",
                "x y addf z addf 0.0 addf => x y addf z addf",
                "x y subf negf z mulf => y x subf z mulf",
            ],
        );
    }
}

#[test]
fn small_results_are_held_to_their_own_size() {
    for (element, tiny) in [
        ("f32", "e-7"),
        ("f32", "e-20"),
        ("bf16", "e-7"),
        ("f64", "e-15"),
    ] {
        for rule in [
            "x erf 1.0? mulf => x erf 5.0? mulf",
            "x sin y sin addf 1.0? mulf => x sin y sin addf 5.0? mulf",
            "x 1.0? maximumf => x 5.0? maximumf",
            "x 1.0? addf => x 5.0? addf",
            "x x mulf 1.0? addf => x x mulf 5.0? addf",
        ] {
            assert_all_refuted(element, &[&rule.replace('?', tiny)]);
        }
        for rule in [
            "x y addf z addf 1.0? mulf => x y z addf addf 1.0? mulf",
            "x y mulf z addf 1.0? addf => x y z fma 1.0? addf",
        ] {
            assert_all_pass(element, &[&rule.replace('?', tiny)]);
        }
    }
}

#[test]
fn a_result_that_is_mostly_rounding_error_may_be_regrouped() {
    assert_all_pass(
        "f32",
        &["x sin y sin addf x sin subf y sin subf => x sin y sin addf y sin subf x sin subf"],
    );
}

/// `@f` reduces each row of `%x` with `op`, from `start`, and then does `rest` to `%r`.
fn rows(element: &str, op: &str, start: &str, order: &str, rest: &str) -> String {
    format!(
        "%start = arith.constant dense<{start}> : tensor<3x{element}>
        %r = linalg.generic {{
          indexing_maps = [affine_map<(i, k) -> (i, {order})>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>],
          iterator_types = [\"parallel\", \"reduction\"]
        }} ins(%x, %w : tensor<3x40x{element}>, tensor<40x{element}>) outs(%start : tensor<3x{element}>) {{
        ^bb0(%a: {element}, %unused: {element}, %before: {element}):
          %after = arith.{op} %before, %a : {element}
          linalg.yield %after : {element}
        }} -> tensor<3x{element}>
        {rest} : tensor<3x{element}>"
    )
}

fn rows_signature(element: &str) -> String {
    format!("(%x: tensor<3x40x{element}>, %w: tensor<40x{element}>) -> tensor<3x{element}>")
}

#[test]
fn a_reduction_may_run_backwards_and_start_from_either_zero() {
    for element in ["f32", "f64"] {
        for (op, [old, new]) in [("addf", ["0.0", "-0.0"]), ("mulf", ["1.0", "1.0"])] {
            let [old, new] = [(old, "k"), (new, "39 - k")]
                .map(|(start, order)| rows(element, op, start, order, "return %r"));
            exchange(&rows_signature(element), &old, &new).unwrap();
        }
    }
}

#[test]
fn a_sum_does_not_hide_an_unsound_rule_after_it() {
    for (op, constant) in [("minimumf", "dense<1.0e20>"), ("mulf", "dense<0.0>")] {
        let constant = format!("%k = arith.constant {constant} : tensor<3xf32>");
        let old = format!("{constant} %y = arith.{op} %r, %k : tensor<3xf32> return %y");
        let new = format!(
            "{constant} return {}",
            if op == "mulf" { "%k" } else { "%r" }
        );
        let [old, new] = [old, new].map(|rest| rows("f32", "addf", "0.0", "k", &rest));
        let verdict = exchange(&rows_signature("f32"), &old, &new);
        assert_refuted(verdict, op);
    }
}

#[test]
fn a_zero_that_is_added_to_a_sum_matters_if_that_can_be_a_negative_zero() {
    let of = "tensor<3xf32>";
    let filled = format!(
        "%c = arith.constant 0.0 : f32 %k = linalg.fill ins(%c : f32) outs(%r : {of}) -> {of}"
    );
    for (zero, add) in [
        (
            format!("%k = arith.constant dense<0.0> : {of}"),
            format!("arith.addf %s, %k : {of}"),
        ),
        (
            filled,
            format!("linalg.add ins(%s, %k : {of}, {of}) outs(%r : {of}) -> {of}"),
        ),
    ] {
        let verdict = |start, step| {
            let [old, new] =
                [format!("{zero} %y = {add} return %y"), "return %s".into()].map(|end| {
                    rows(
                        "f32",
                        "addf",
                        start,
                        "k",
                        &format!("%s = {step} %r : {of} {end}"),
                    )
                });
            exchange(&rows_signature("f32"), &old, &new)
        };
        verdict("0.0", "math.sin").unwrap();
        assert_refuted(verdict("-0.0", "math.sin"), "a sum from -0.0");
        assert_refuted(verdict("0.0", "arith.negf"), "a negated sum");
    }
}

#[test]
fn a_small_sum_is_held_to_its_own_size() {
    let scaled = |factor, order| {
        let rest = format!(
            "%k = arith.constant dense<{factor}> : tensor<3xf32> %s = math.erf %r : tensor<3xf32>
            %y = arith.mulf %s, %k : tensor<3xf32> return %y"
        );
        rows("f32", "addf", "0.0", order, &rest)
    };
    let verdict = |new: String| exchange(&rows_signature("f32"), &scaled("1.0e-9", "k"), &new);
    verdict(scaled("1.0e-9", "39 - k")).unwrap();
    assert_refuted(verdict(scaled("5.0e-9", "k")), "five times");
}

#[test]
fn an_argument_that_counts_a_loop_stays_small_and_the_others_do_not() {
    let body = |step| {
        format!(
            "%c0 = arith.constant 0 : i64 %c1 = arith.constant 1 : i64 %six = arith.constant 6000 : i64
            %r = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x) -> i64 : i64 {{
              %b = arith.minsi %a, {step} : i64
              %c = arith.xori %b, %i : i64
              scf.yield %c : i64
            }}
            return %r : i64"
        )
    };
    let signature = "(%n: i64, %x: i64) -> i64";
    exchange(signature, &body("%six"), &body("%six")).unwrap();
    assert_refuted(exchange(signature, &body("%six"), &body("%a")), "min");
}

#[pass]
fn raise_layers(module: &mut Module) -> Result<()> {
    raise(module, nn::dialect().ops)
}

/// Runs the reductions of each op in tiles, with the last loop outermost.
#[pass]
fn tile_backwards(func: &mut Func) -> Result<()> {
    func.tile_each(|op| {
        let loops = op.loop_sizes().len();
        (loops > 1).then(|| Tiling::new(vec![3; loops]).order(Vec::from_iter((0..loops).rev())))
    })
}

#[test]
fn a_long_sum_of_equal_terms_may_be_tiled() {
    let source = "func.func @f(%x: tensor<500xf32>, %zero: tensor<f32>) -> tensor<f32> {
      %empty = tensor.empty() : tensor<400x500xf32>
      %rows = linalg.broadcast ins(%x : tensor<500xf32>) outs(%empty : tensor<400x500xf32>) dimensions = [0]
      %sum = linalg.reduce { arith.addf } ins(%rows : tensor<400x500xf32>) outs(%zero : tensor<f32>) dimensions = [0, 1]
      return %sum : tensor<f32>
    }";
    let context = Context::new();
    let (pipeline, module) = (
        Pipeline::new().pass(tile_backwards),
        Module::parse(&context, source).unwrap(),
    );
    for seed in 0..4 {
        let tiled = ValueCheck::new()
            .seed(seed)
            .run(&pipeline, &module)
            .unwrap();
        assert_contains(&tiled.to_string(), "scf.for");
    }
}

#[test]
fn exported_models_may_be_raised_tiled_and_fused() {
    let context = Context::new();
    context.register(nn::dialect()).unwrap();
    for source in [
        include_str!("../../pytorch/softmax.mlir"),
        include_str!("../../pytorch/plain_attention.mlir"),
        include_str!("../../pytorch/safe_attention.mlir"),
        include_str!("../../pytorch/dynamic_attention.mlir"),
    ] {
        let module = Module::parse(&context, source).unwrap();
        for pipeline in [
            Pipeline::new().pass(raise_layers),
            Pipeline::new().pass(tile_backwards),
            Pipeline::new().stock("linalg-generalize-named-ops,linalg-fuse-elementwise-ops"),
        ] {
            let changed = ValueCheck::new().run(&pipeline, &module).unwrap();
            assert_ne!(changed.to_string(), module.to_string());
        }
    }
}

#[test]
fn dynamic_sizes_and_moved_thresholds_have_edges() {
    let size = "%axis = arith.constant 0 : index %n = tensor.dim %x, %axis : tensor<?xi32>";
    for (op, bound) in [("maxui", 1), ("minui", 64)] {
        let old = format!(
            "{size} %k = arith.constant {bound} : index %r = arith.{op} %n, %k : index return %r : index"
        );
        let new = format!("{size} return %n : index");
        assert_refuted(exchange("(%x: tensor<?xi32>) -> index", &old, &new), op);
    }
    let [old, new] = ["sle", "slt"].map(|predicate| {
        format!(
            "%step = arith.constant 1000 : i32 %limit = arith.constant 77777 : i32
            %sum = arith.addi %x, %step : i32 %r = arith.cmpi {predicate}, %sum, %limit : i32 return %r : i1"
        )
    });
    assert_refuted(exchange("(%x: i32) -> i1", &old, &new), "<= to <");
}

#[test]
fn a_promise_not_to_overflow_excuses_just_its_own_op() -> Result<()> {
    let (signature, always) = (
        "(%x: i32, %y: i32) -> i1",
        "%r = arith.constant true return %r : i1",
    );
    // Each compares the op with the same in 64 bits.
    for (op, flag, extend) in ["addi", "subi", "muli"]
        .into_iter()
        .flat_map(|op| [(op, "nsw", "extsi"), (op, "nuw", "extui")])
    {
        let exact = |flags: &str| {
            format!(
                "%narrow = arith.{op} %x, %y {flags} : i32
                %a = arith.{extend} %x : i32 to i64 %b = arith.{extend} %y : i32 to i64
                %wide = arith.{op} %a, %b : i64 %found = arith.{extend} %narrow : i32 to i64
                %r = arith.cmpi eq, %wide, %found : i64 return %r : i1"
            )
        };
        let other = if flag == "nsw" { "nuw" } else { "nsw" };
        exchange(signature, &exact(&format!("overflow<{flag}>")), always)?;
        assert_refuted(
            exchange(signature, &exact(&format!("overflow<{other}>")), always),
            op,
        );
    }
    Ok(())
}
