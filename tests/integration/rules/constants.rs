//! Constants of every width and format, against MLIR's own folders.

use super::{function, keeps, rewrites};
use opsmith::dialects::arith::{self, CmpFPredicate, CmpIPredicate};
use opsmith::prelude::*;

#[rewrite]
fn identities(op: Op) -> Value {
    match op {
        arith::addi(x, arith::constant(0)) | arith::mulf(x, arith::constant(1.0)) => x,
        arith::andi(x, arith::constant(-1)) | arith::minui(x, arith::constant(15)) => x,
    }
}

#[test]
fn a_literal_matches_at_any_type() {
    for (name, constant, of) in [
        ("addi", "0", "i4"),
        ("addi", "0", "i24"),
        ("addi", "0", "i128"),
        ("addi", "dense<0>", "vector<4xi300>"),
        ("andi", "-1", "i300"),
        ("andi", "15", "i4"),
        ("minui", "-1", "i4"),
        ("mulf", "1.0", "f8E4M3FN"),
        ("mulf", "1.0", "f128"),
        ("mulf", "dense<1.0>", "tensor<2xtf32>"),
    ] {
        let before = format!(
            "%c = arith.constant {constant} : {of}\n%r = arith.{name} %x, %c : {of}\nreturn %r : {of}"
        );
        rewrites(
            identities(),
            &format!("(%x: {of}) -> {of}"),
            &before,
            &format!("return %x : {of}"),
        );
    }
    // The first is 0 in its low 128 bits, and the second rounds to 1.0 as an `f64`.
    for (name, constant, of) in [
        ("addi", "0x100000000000000000000000000000000", "i200"),
        ("mulf", "0x3FFF0000000000000000000000000001", "f128"),
    ] {
        let body = format!(
            "%c = arith.constant {constant} : {of}\n%r = arith.{name} %x, %c : {of}\nreturn %r : {of}"
        );
        keeps(identities(), &format!("(%x: {of}) -> {of}"), &body);
    }
}

#[rewrite]
fn fold_constants(op: Op) -> Value {
    match op {
        arith::addi(arith::constant(a), arith::constant(b)) => arith::constant(a + b),
        arith::subi(arith::constant(a), arith::constant(b)) => arith::constant(a + -b),
        arith::muli(arith::constant(a), arith::constant(b)) => arith::constant(a * (b - 1) + a),
        arith::xori(arith::constant(a), arith::constant(b)) => arith::constant((a | b) & !(a & b)),
        arith::addf(arith::constant(a), arith::constant(b)) => arith::constant(a + b),
        arith::divf(arith::constant(a), arith::constant(b)) => arith::constant(a / b),
        arith::extsi(arith::constant(n)) | arith::extui(arith::constant(n)) => arith::constant(n),
    }
}

#[rewrite]
fn fold_numbers(op: Op) -> Value {
    match op {
        arith::addi(arith::number(a), arith::number(b)) => arith::constant(a + b),
        arith::subi(arith::number(a), arith::number(b)) => arith::constant(a + !b + 1),
        arith::muli(arith::number(a), arith::number(b)) => arith::constant(a * b),
        arith::xori(arith::number(a), arith::number(b)) => arith::constant(a ^ b),
        arith::divsi(arith::number(a), arith::number(b)) => arith::constant(a.div_signed(b)),
        arith::divui(arith::number(a), arith::number(b)) => arith::constant(a.div_unsigned(b)),
        arith::remsi(arith::number(a), arith::number(b)) => arith::constant(a.rem_signed(b)),
        arith::remui(arith::number(a), arith::number(b)) => arith::constant(a.rem_unsigned(b)),
        arith::shli(arith::number(a), arith::number(b)) => arith::constant(a << b),
        arith::shrsi(arith::number(a), arith::number(b)) => arith::constant(a.shr_signed(b)),
        arith::shrui(arith::number(a), arith::number(b)) => arith::constant(a.shr_unsigned(b)),
        arith::addf(arith::number(a), arith::number(b)) => arith::constant(a + b),
        arith::subf(arith::number(a), arith::number(b)) => arith::constant(a + -b),
        arith::mulf(arith::number(a), arith::number(b)) => arith::constant(a * b),
        arith::divf(arith::number(a), arith::number(b)) => arith::constant(a / b),
        arith::extsi(arith::number(n)) => arith::constant(n.resize(op.result()?.type_ref(), true)),
        arith::extui(arith::number(n)) => arith::constant(n.resize(op.result()?.type_ref(), false)),
        arith::cmpi {
            predicate: CmpIPredicate::Slt,
            lhs: arith::number(a),
            rhs: arith::number(b),
        } => a
            .compare_signed(b)
            .map(|order| arith::constant(order.is_lt())),
        arith::cmpi {
            predicate: CmpIPredicate::Uge,
            lhs: arith::number(a),
            rhs: arith::number(b),
        } => a
            .compare_unsigned(b)
            .map(|order| arith::constant(order.is_ge())),
        arith::cmpf {
            predicate: CmpFPredicate::Ogt,
            lhs: arith::number(a),
            rhs: arith::number(b),
            ..
        } => arith::constant(a.compare_floats(b).is_some_and(|order| order.is_gt())),
    }
}

/// The constant that each function returns, if it does.
fn answers(module: &Module) -> Vec<Option<String>> {
    module.read(|body| {
        let answer = |function: Op| {
            let returned = function.body(0)?.last()?.operand(0)?.definition()?;
            Some(returned.attribute("value")?.to_string())
        };
        body.ops().map(answer).collect()
    })
}

/// Checks that `rules` fold each of `names`, on each pair of `numbers`, just as `canonicalize` does.
fn folds_as_mlir(context: &Context, rules: RuleSet, names: &[&str], of: &str, numbers: &[String]) {
    let mut cases = Vec::new();
    for name in names {
        let (operands, result) = match &name[..3] {
            "cmp" => (format!("%a, %b : {of}"), "i1"),
            "ext" => (format!("%a : {of} to i400"), "i400"),
            _ => (format!("%a, %b : {of}"), of),
        };
        for (a, b) in numbers
            .iter()
            .flat_map(|a| numbers.iter().map(move |b| (a, b)))
        {
            cases.push(format!(
                "func.func @f{}() -> {result} {{ %a = arith.constant {a} : {of}\n%b = arith.constant {b} : {of}
                 %r = arith.{name} {operands}\nreturn %r : {result} }}",
                cases.len()
            ));
        }
    }
    let mut ours = Module::parse(context, &cases.join("\n")).unwrap();
    let mut stock = ours.clone();
    rules.apply(&mut ours).unwrap();
    stock.run_passes("canonicalize").unwrap();
    for ((ours, stock), case) in answers(&ours).into_iter().zip(answers(&stock)).zip(cases) {
        assert_eq!(ours, stock, "{case}");
    }
}

/// Some small numbers, and the extremes of `bits` bits.
fn integers(bits: usize) -> Vec<String> {
    let top = 1 << ((bits - 1) % 4);
    let digits = (bits - 1) / 4;
    let least = format!("0x{top:X}{}", "0".repeat(digits));
    let greatest = format!("0x{:X}{}", top - 1, "F".repeat(digits));
    let small = ["0", "-1", "3", "-5"].into_iter().take(bits.max(2));
    small.map(String::from).chain([least, greatest]).collect()
}

#[test]
fn integers_wrap_and_compare_at_their_width() {
    let context = Context::new();
    let plain = ["addi", "subi", "muli", "xori", "extsi", "extui"];
    let others = [
        "divsi",
        "divui",
        "remsi",
        "remui",
        "shli",
        "shrsi",
        "shrui",
        "cmpi slt,",
        "cmpi uge,",
    ];
    for bits in [1, 4, 8, 24, 64, 65, 127, 128, 300] {
        let (of, numbers) = (format!("i{bits}"), integers(bits));
        folds_as_mlir(&context, fold_numbers(), &plain, &of, &numbers);
        // A true bit is both 1 and -1, and MLIR folds -1 / -1 as if it were a division by 1.
        let others = &others[usize::from(bits == 1)..];
        folds_as_mlir(&context, fold_numbers(), others, &of, &numbers);
        // A `Constant` holds no unsigned number of 128 bits.
        let held = &plain[..plain.len() - usize::from(bits == 128)];
        if bits <= 128 {
            folds_as_mlir(&context, fold_constants(), held, &of, &numbers);
        }
    }
}

#[test]
fn floats_round_as_their_format_does() {
    let context = Context::new();
    let numbers = ["0.5", "-1.5", "3.0", "0.7", "6.0"].map(String::from);
    for of in [
        "f4E2M1FN",
        "f6E3M2FN",
        "f8E4M3FN",
        "f8E5M2",
        "f8E4M3FNUZ",
        "bf16",
        "f16",
        "tf32",
        "f32",
        "f64",
        "f80",
        "f128",
    ] {
        folds_as_mlir(
            &context,
            fold_numbers(),
            &["addf", "subf", "mulf", "divf", "cmpf ogt,"],
            of,
            &numbers,
        );
        folds_as_mlir(&context, fold_constants(), &["addf", "divf"], of, &numbers);
    }
}

#[test]
fn a_number_that_its_type_lacks_is_not_built() {
    #[rewrite]
    fn misfits(op: Op) -> Value {
        match op {
            arith::addi(_, _) => arith::constant(16),
            arith::subi(_, arith::constant(n)) => arith::constant(n / 2),
            arith::muli(_, arith::number(n)) => arith::constant(n * 0.5),
        }
    }
    for name in ["addi", "subi", "muli"] {
        let body =
            format!("%c = arith.constant 2 : i4\n%r = arith.{name} %x, %c : i4\nreturn %r : i4");
        keeps(misfits(), "(%x: i4) -> i4", &body);
    }
    for (name, constant, of) in [("divf", "0.0", "f4E2M1FN"), ("subf", "2.0", "f8E8M0FNU")] {
        let body = format!(
            "%c = arith.constant {constant} : {of}\n%r = arith.{name} %c, %c : {of}\nreturn %r : {of}"
        );
        keeps(fold_numbers(), &format!("() -> {of}"), &body);
    }
}

#[test]
fn a_calculation_takes_the_type_of_its_place() {
    #[rewrite]
    fn gather(op: Op) -> Value {
        match op {
            arith::addi(arith::addi(x, arith::constant(a)), arith::constant(b)) => {
                arith::addi(x, a + b)
            }
            arith::sitofp(arith::constant(a)) => arith::uitofp(a + 1),
        }
    }
    let of = "tensor<3xi4>";
    let before = format!(
        "%c = arith.constant dense<7> : {of}\n%a = arith.addi %x, %c : {of}\n%r = arith.addi %a, %c : {of}\nreturn %r : {of}"
    );
    let after = format!(
        "%c = arith.constant dense<-2> : {of}\n%r = arith.addi %x, %c : {of}\nreturn %r : {of}"
    );
    rewrites(gather(), &format!("(%x: {of}) -> {of}"), &before, &after);

    let context = Context::new();
    let body = "%c = arith.constant 7 : i4\n%r = arith.sitofp %c : i4 to f32\nreturn %r : f32";
    let error = gather()
        .apply(&mut function(&context, "() -> f32", body))
        .unwrap_err();
    assert!(
        error.to_string().contains("nothing implies the type"),
        "{error}"
    );
}

#[test]
fn a_literal_count_of_a_shift_does_not_wrap() {
    use opsmith::dialects::math;
    #[rewrite]
    fn shift(op: Op) -> Value {
        match op {
            math::absi(arith::number(n)) => arith::constant(n << 16),
            math::ctpop(arith::constant(n)) => arith::constant(n << 16),
        }
    }
    for name in ["absi", "ctpop"] {
        let body = format!("%c = arith.constant 3 : i4\n%r = math.{name} %c : i4\nreturn %r : i4");
        keeps(shift(), "() -> i4", &body);
    }
}
