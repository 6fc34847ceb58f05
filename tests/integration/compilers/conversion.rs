//! Conversion turns one type into one, several or none, through all that passes values on.

use super::{check, context, flow};
use opsmith::dialects::{arith, func, scf};
use opsmith::prelude::*;
use opsmith::rewrite::Selector;

#[rewrite]
fn lower(op: Op, f: &Builder) -> Value {
    match op {
        flow::pack(a, b) => [a, b],
        flow::side { pair, side } if side < 2 => f.parts(pair)[side],
        flow::square(x) => arith::muli(x, x),
        flow::repeat {
            count,
            starts,
            body,
        } => {
            let starts = Vec::from_iter(starts.into_iter().flat_map(|start| f.parts(start)));
            scf::r#for(0, count, 1, starts).take_body(body)
        }
        flow::func {
            sym_name,
            function_type,
            body,
            ..
        } => func::func(sym_name, function_type).take_body(body),
    }
}

fn splitting() -> Conversion {
    Conversion::new().types(|_: flow::Pair| [scalar::<i32>(), scalar::<i64>()])
}

/// Each takes `%p` to `%q` by the step of `@step`, or leaves it as it is, and says how often it steps.
const WAYS: [(&str, u32); 8] = [
    ("%q = func.call @step(%p) : (PAIR) -> PAIR", 1),
    (
        "%q = scf.for %i# = %c0 to %c3 step %c1 iter_args(%s# = %p) -> PAIR {
           %t# = func.call @step(%s#) : (PAIR) -> PAIR
           scf.yield %t# : PAIR }",
        3,
    ),
    (
        "%q = flow.repeat %c3(%p) : (PAIR) -> PAIR { ^round#(%s#: PAIR):
           %t# = func.call @step(%s#) : (PAIR) -> PAIR
           flow.end %t# : PAIR }",
        3,
    ),
    (
        "%t# = func.call @step(%p) : (PAIR) -> PAIR
         cf.cond_br %no, ^join#(%p : PAIR), ^far#(%seven, %t# : i32, PAIR)
         ^join#(%q: PAIR): cf.br ^on#
         ^far#(%x#: i32, %u#: PAIR): cf.br ^join#(%u# : PAIR)
         ^on#:",
        1,
    ),
    (
        "%t# = func.call @step(%p) : (PAIR) -> PAIR
         cf.switch %seven : i32, [default: ^join#(%p : PAIR), 1: ^join#(%p : PAIR), 7: ^join#(%t# : PAIR)]
         ^join#(%q: PAIR):",
        1,
    ),
    (
        "%q = scf.if %no -> PAIR { %t# = ub.poison : PAIR
           scf.yield %t# : PAIR } else { scf.yield %p : PAIR }",
        0,
    ),
    ("%t# = func.call @step(%p) : (PAIR) -> PAIR\n%q = arith.select %no, %t#, %p : PAIR", 0),
    (
        "%q = scf.while (%s# = %p) : (PAIR) -> PAIR { scf.condition(%no) %s# : PAIR }
         do { ^again#(%t#: PAIR): scf.yield %t# : PAIR }",
        0,
    ),
];

fn program(ways: &[&str]) -> String {
    let mut body = String::new();
    for (step, way) in ways.iter().enumerate() {
        let way = way
            .replace('#', &step.to_string())
            .replace("%p", &format!("%v{step}"));
        body += &(way.replace("%q", &format!("%v{}", step + 1)) + "\n");
    }
    let text = format!(
        "func.func private @step(%p: PAIR {{test.mark}}) -> PAIR {{
           %a = flow.side %p[0] : (PAIR) -> i32
           %b = flow.side %p[1] : (PAIR) -> i64
           %wide = arith.extsi %a : i32 to i64
           %sum = arith.addi %wide, %b : i64
           %one = arith.constant 1 : i32
           %next = arith.addi %a, %one : i32
           %q = flow.pack %next, %sum : (i32, i64) -> PAIR
           return %q : PAIR
         }}
         flow.func @f(%v0: PAIR, %no: i1) -> PAIR {{
           %c0 = arith.constant 0 : index
           %c1 = arith.constant 1 : index
           %c3 = arith.constant 3 : index
           %seven = arith.constant 7 : i32
           {body} flow.end %v{} : PAIR
         }}",
        ways.len()
    );
    text.replace("PAIR", "!flow.pair<32>")
}

#[test]
fn pairs_become_two_values_through_calls_loops_and_branches() {
    let (context, mut random) = (context(), fastrand::Rng::with_seed(0));
    let mixed = [(); 4].map(|()| Vec::from_iter((0..6).map(|_| random.choice(WAYS).unwrap())));
    for ways in WAYS.map(|way| vec![way]).into_iter().chain(mixed) {
        let text = program(&Vec::from_iter(ways.iter().map(|way| way.0)));
        let mut module = Module::parse(&context, &text).unwrap();
        let conversion = splitting().full().rules(lower());
        let conversion = ["arith", "cf", "func", "scf", "ub"]
            .into_iter()
            .fold(conversion, Conversion::legal);
        conversion.apply(&mut module).unwrap();
        check(
            &module.to_string(),
            &[
                "@step(%arg0: i32 {test.mark}, %arg1: i64 {test.mark})",
                "-NOT: flow",
            ],
        );
        module.run_passes("canonicalize").unwrap();
        let steps = ways.iter().map(|way| way.1).sum::<u32>() as i32;
        let expected = (5 + steps, 100 + (5..5 + steps).map(i64::from).sum::<i64>());
        let program = Program::compile(&module, &Target::host()).unwrap();
        assert_eq!(
            program
                .call::<(i32, i64)>("f", (5, 100_i64, false))
                .unwrap(),
            expected,
            "{module}"
        );
    }
}

#[track_caller]
fn converted(conversion: &Conversion, text: &str) -> Result<String> {
    let context = context();
    let mut module = Module::parse(&context, text).unwrap();
    let outcome = conversion.apply(&mut module);
    module.verify().unwrap();
    outcome.map(|()| module.to_string())
}

const WIDE: &str = "func.func @f(%x: i64, %t: tensor<2xi64>) -> (i64, i64, tensor<2xi64>) {
      %small = arith.constant 5 : i64
      %huge = arith.constant 0x100000000 : i64
      %y = flow.invert %small : i64
      return %y, %huge, %t : i64, i64, tensor<2xi64>
    }";

fn narrowing() -> Conversion {
    Conversion::new().types_with(|f, of| {
        (of.to_string() == "i64")
            .then(|| Ok(vec![f.integer_type(32)?]))
            .transpose()
    })
}

#[test]
fn a_partial_conversion_leaves_casts_and_changes_only_constants_that_fit() {
    let checks = [
        "(%arg0: i32, %arg1: tensor<2xi32>)",
        "constant 5 : i32",
        "constant 4294967296 : i64",
        "i32 to i64",
        "flow.invert {{.*}} : i64",
    ];
    check(&converted(&narrowing(), WIDE).unwrap(), &checks[..2]);
    let text = converted(&narrowing(), WIDE).unwrap();
    assert!(
        checks[2..4].iter().all(|part| text.contains(part)),
        "{text}"
    );
    check(&text, &checks[4..]);
    check(
        &converted(&narrowing().retyping("flow.invert"), WIDE).unwrap(),
        &["flow.invert %c5_i32 : i32"],
    );
}

#[test]
fn casts_that_are_left_are_materialised_or_named() {
    let full = narrowing().full().legal(Selector::test(|_| true));
    let error = converted(&full, WIDE).unwrap_err().to_string();
    assert!(error.contains("`flow.invert` needs [i64]"), "{error}");
    let spelt = full.materialize(|f, values, types| {
        let name = if types[0].integer_bits() == Some(64) {
            "arith.extsi"
        } else {
            "arith.trunci"
        };
        Ok(Some(vec![f.op(name).operands(values).value(types[0])?]))
    });
    check(
        &converted(&spelt, WIDE).unwrap(),
        &[
            "-NOT: unrealized",
            "arith.extsi",
            "flow.invert",
            "arith.trunci",
            "-NOT: unrealized",
        ],
    );
}

#[test]
fn a_type_may_become_none() {
    let dropping = Conversion::new().types(|_: flow::Pair| None);
    let text = "func.func @f(%p: !flow.pair<1>, %x: i1) -> (!flow.pair<1>, i1) {
          %r:2 = call @f(%p, %x) : (!flow.pair<1>, i1) -> (!flow.pair<1>, i1)
          return %r#0, %r#1 : !flow.pair<1>, i1
        }";
    check(
        &converted(&dropping, text).unwrap(),
        &[
            "@f(%arg0: i1) -> i1",
            "-NEXT: %0 = call @f(%arg0)",
            "-NEXT: return %0",
        ],
    );
}

#[test]
fn a_failure_names_the_op_and_the_rules_that_were_tried() {
    let text = "func.func @f(%p: !flow.pair<32>) -> i32 {
          %x = flow.side %p[2] : (!flow.pair<32>) -> i32
          return %x : i32
        }";
    let error = converted(&splitting().illegal(flow::dialect()).rules(lower()), text)
        .unwrap_err()
        .to_string();
    let parts = [
        ":2:",
        "`flow.side` must go",
        "the guard `side < 2` does not hold",
    ];
    assert!(
        parts.iter().all(|part| error.contains(part)) && !error.contains("flow::pack"),
        "{error}"
    );
}

#[rewrite]
fn endless(op: Op) -> Value {
    match op {
        flow::invert(x) => flow::invert(x),
    }
}

#[test]
fn rules_and_types_without_end_are_errors() {
    let error = converted(&Conversion::new().illegal("flow").rules(endless()), WIDE).unwrap_err();
    assert!(error.message().contains("without end"), "{error}");
    let growing = Conversion::new().types_with(|f, of| {
        of.integer_bits()
            .map(|bits| Ok(vec![f.integer_type(bits + 1)?]))
            .transpose()
    });
    assert!(
        converted(&growing, WIDE)
            .unwrap_err()
            .message()
            .contains("without end")
    );
}

#[test]
fn the_op_that_is_converted_within_keeps_its_own_types() {
    let context = context();
    let text = "func.func @f(%p: !flow.pair<32>) -> !flow.pair<32> {
          cf.br ^next(%p : !flow.pair<32>)
        ^next(%q: !flow.pair<32>):
          %r = call @f(%q) : (!flow.pair<32>) -> !flow.pair<32>
          return %r : !flow.pair<32>
        }";
    let mut module = Module::parse(&context, text).unwrap();
    let before = module.to_string();
    let conversion = splitting().keeping("func.call");
    module
        .edit(|f| conversion.apply_within(f, f.block()?.first().unwrap()))
        .unwrap();
    assert_eq!(module.to_string(), before);
}

#[test]
fn what_cannot_take_other_types_keeps_its_own() {
    let text = "llvm.func @g(%x: i64) -> i64 { llvm.return %x : i64 }
        func.func @f(%x: i64) -> i64 {
          %y = llvm.call @g(%x) : (i64) -> i64
          cf.switch %y : i64, [default: ^end(%x : i64), 0x100000000: ^end(%y : i64)]
        ^end(%z: i64):
          return %z : i64
        }";
    let checks = [
        "@g(%arg0: i64) -> i64",
        "@f(%arg0: i32) -> i32",
        "cf.switch {{.*}} : i64",
        "^bb1(%arg0 : i32)",
    ];
    check(&converted(&narrowing(), text).unwrap(), &checks);
}

#[test]
fn retyping_all_ops_adds_no_casts_and_keeps_their_handles() {
    let text = "func.func private @g(i64) -> i64
        func.func @f(%x: i64) -> i64 {
          %y = call @g(%x) : (i64) -> i64
          cf.br ^last(%y : i64)
        ^middle:
          return %w : i64
        ^last(%z: i64):
          %w = arith.addi %z, %x : i64
          cf.br ^middle
        }";
    let context = context();
    let mut module = Module::parse(&context, text).unwrap();
    module.edit(|f| {
        let ops = Vec::from_iter(f.block().unwrap().walk());
        narrowing().retyping(Selector::ALL).apply_here(f).unwrap();
        assert_eq!(Vec::from_iter(f.block().unwrap().walk()), ops);
    });
    let expected = Module::parse(&context, &text.replace("i64", "i32")).unwrap();
    assert_eq!(module.to_string(), expected.to_string());
}

#[test]
fn a_conversion_removes_only_the_ops_that_it_replaces() {
    let text = "func.func @f(%x: i32) {
          %unused = arith.addi %x, %x : i32
          %y = flow.square %unused : i32
          return
        }";
    check(
        &converted(&Conversion::new().rules(lower()), text).unwrap(),
        &["arith.addi", "-NEXT: arith.muli"],
    );
}

#[test]
fn a_holder_of_converted_elements_is_converted_in_turn() {
    let buffers = narrowing().types_with(|f, of| {
        let is_narrow = of.to_string() == "tensor<4xi32>";
        is_narrow
            .then(|| Ok(vec![f.parse_type("memref<4xi32>")?]))
            .transpose()
    });
    check(
        &converted(&buffers, "func.func private @f(tensor<4xi64>)").unwrap(),
        &["@f(memref<4xi32>)"],
    );
}

const SHARED: &str = "func.func @f(%x: tensor<1xT>, %y: tensor<4xT>) -> tensor<4xT> {
      %r = scf.forall (%i) in (4) shared_outs(%o = %y) -> tensor<4xT> {
        scf.forall.in_parallel { tensor.parallel_insert_slice %x into %o[%i][1][1] : tensor<1xT> into tensor<4xT> }
      }
      return %r : tensor<4xT>
    }";

#[test]
fn a_parallel_loop_takes_new_types_and_keeps_its_signs_in_a_lowering() {
    check(
        &converted(&narrowing(), &SHARED.replace('T', "i64")).unwrap(),
        &["-NOT: i64"],
    );
    let context = context();
    let mut module = Module::parse(&context, &SHARED.replace('T', "ui8")).unwrap();
    opsmith::dialect::lower_to_linalg(&mut module).unwrap();
    module.verify().unwrap();
}

#[test]
fn casts_that_were_there_cancel_with_new_ones() {
    let text = "func.func @f(%x: i64) -> i16 {
          %y = builtin.unrealized_conversion_cast %x : i64 to i16
          return %y : i16
        }";
    let alike = Conversion::new().types_with(|f, of| {
        of.integer_bits()
            .map(|_| Ok(vec![f.integer_type(32)?]))
            .transpose()
    });
    check(
        &converted(&alike, text).unwrap(),
        &["@f", "-NEXT: return %arg0 : i32"],
    );
}

#[test]
fn mistakes_are_put_in_terms_of_the_conversion() {
    for name in ["flow.invret", "flwo"] {
        let error = converted(&narrowing().illegal(name), WIDE).unwrap_err();
        assert!(error.message().contains("no dialect and no op"), "{error}");
    }
    #[rewrite]
    fn too_narrow(op: Op) -> Value {
        match op {
            flow::invert(x) => arith::trunci(x).result(scalar::<i8>()),
        }
    }
    let context = context();
    let error = narrowing()
        .rules(too_narrow())
        .apply(&mut Module::parse(&context, WIDE).unwrap())
        .unwrap_err();
    assert!(
        error
            .message()
            .contains("needs [i32] in this conversion, but [i8]"),
        "{error}"
    );
}
