//! A rule keeps the signs of integers, however it reaches a value.

use super::{all_ops, function, keeps, plain_loops, rewrites};
use opsmith::dialects::{arith, linalg, tensor as tensors};
use opsmith::model::Element;
use opsmith::ndarray::{Array1, array};
use opsmith::prelude::*;
use opsmith::rewrite::{raise_from_linalg, replace_users};

#[dialect]
mod q {
    #[op]
    fn copy<T: Real>(x: Tensor<T, N>, y: Out<T, N>) {
        y[[n]] = x[[n]];
    }

    #[op]
    fn add<T: Real>(a: Tensor<T, N>, b: Tensor<T, N>, y: Out<T, N>) {
        y[[n]] = a[[n]] + b[[n]];
    }

    #[op]
    fn larger<T: Real>(a: Tensor<T, N>, b: Tensor<T, N>, y: Out<T, N>) {
        y[[n]] = a[[n]].max(b[[n]]);
    }

    #[op]
    fn smaller<T: Real>(a: Tensor<T, N>, b: Tensor<T, N>, y: Out<T, N>) {
        y[[n]] = a[[n]].min(b[[n]]);
    }

    #[op]
    fn convert<T: Real, U: Real>(x: Tensor<T, N>, y: Out<U, N>) {
        y[[n]] = x[[n]] as U;
    }

    #[op]
    fn to_float<T: Integer>(x: Tensor<T, N>, y: Out<f64, N>) {
        y[[n]] = x[[n]] as f64;
    }

    #[op]
    fn add_to_float<T: Integer>(a: Tensor<T, N>, b: Tensor<T, N>, y: Out<f64, N>) {
        y[[n]] = (a[[n]] + b[[n]]) as f64;
    }

    #[op]
    fn larger_to_float<T: Integer>(a: Tensor<T, N>, b: Tensor<T, N>, y: Out<f64, N>) {
        y[[n]] = a[[n]].max(b[[n]]) as f64;
    }

    #[op]
    fn narrow<U: Integer>(x: Tensor<f64, N>, y: Out<U, N>) {
        y[[n]] = x[[n]] as U;
    }

    #[op]
    fn neg(x: Tensor<f64, N>, y: Out<f64, N>) {
        y[[n]] = -x[[n]];
    }
}

/// Declares sets of one rule each, and lists them in `routes()`.
macro_rules! routes {
    ($op:ident, $f:ident; $($name:ident { $($arm:tt)* })*) => {
        $(#[rewrite] fn $name($op: Op, $f: &Builder) -> Value { match $op { $($arm)* } })*

        fn routes() -> Vec<RuleSet> {
            vec![$($name()),*]
        }
    };
}

fn source(value: Value<'_>) -> Value<'_> {
    value.definition().unwrap().operand(0).unwrap()
}

routes! { op, f;
    fuse_add { q::to_float(q::add(a, b)) => q::add_to_float(a, b) }
    fuse_larger { q::to_float(q::larger(a, b)) => q::larger_to_float(a, b) }
    by_binding { q::to_float(q::copy(a)) => q::to_float(a) }
    by_operand { q::to_float(c @ q::copy(_)) => q::to_float(source(c)) }
    by_guard { q::to_float(c) if c.definition().is_some_and(Op::is::<q::copy>) => q::to_float(source(c)) }
    by_fields { q::to_float(c) if let Some(sum) = c.fields::<q::add>() => q::add_to_float(sum.a, sum.b) }
    by_like { q::to_float(q::copy(a)) => like(op, [a]) }
    by_inner_like {
        q::to_float(c @ q::add(q::copy(a), b)) if let Some(sum) = c.definition() => {
            q::to_float(like(sum, [a, b]))
        }
    }
    by_result {
        q::to_float(q::add(q::copy(a), b)) => {
            let sum = f.emit(q::add(a, b).generic())?;
            q::to_float(sum.definition().unwrap().result()?)
        }
    }
    by_users {
        q::add(a, b) if op.result()?.all_users(Op::is::<q::to_float>) => replace_users(q::add_to_float(a, b))
    }
    by_class {
        q::to_float(linalg::elementwise { kind: opsmith::model::Function::Add, inputs: [a, b], .. }) => q::add_to_float(a, b)
    }
    from_neutral { q::add(q::copy(a), b) => q::add(q::larger(a, b), q::smaller(a, b)) }
    by_root { q::narrow(q::neg(q::neg(x))) => q::narrow(x) }
    by_root_type {
        q::narrow(q::neg(q::neg(x))) if op.result()?.is_signed().is_some() => q::narrow(x).result(op.result()?.r#type().unwrap())
    }
}

const KINDS: [Element; 6] = {
    use Element::*;
    [U8, I8, U16, I16, U32, I32]
};

fn vector(element: Element) -> Type {
    Type {
        element,
        ..tensor::<f64>([6])
    }
}

fn wrapped(number: i128, element: Element) -> i128 {
    let (least, greatest) = element.range();
    (number - least).rem_euclid(greatest - least + 1) + least
}

/// A value of the IR, with the numbers that it must hold.
#[derive(Clone)]
struct Known<'f>(Value<'f>, Vec<i128>);

/// Emits an op of `q` in its named form or as linalg.
macro_rules! either {
    ($f:expr, $random:expr, $op:expr) => {
        match $random.bool() {
            true => $f.emit($op)?,
            false => $f.emit($op.generic())?,
        }
    };
}

/// Builds `@f`, which narrows two inputs and computes on them. Returns what it must give.
fn random_function(
    module: &mut Module,
    random: &mut fastrand::Rng,
    inputs: &[Array1<f64>; 2],
) -> Result<Vec<f64>> {
    let (mut element, mut expected) = (KINDS[random.usize(..KINDS.len())], Vec::new());
    module.func(
        "f",
        [vector(Element::F64), vector(Element::F64)],
        |f, arguments| {
            let mut known = Vec::new();
            for (x, numbers) in arguments.into_iter().zip(inputs) {
                let negated = either!(f, random, q::neg(x));
                let x = either!(f, random, q::neg(negated));
                let (least, greatest) = element.range();
                let numbers = numbers
                    .iter()
                    .map(|&number| (number as i128).clamp(least, greatest));
                let narrowed = either!(f, random, q::narrow(x).result(vector(element)));
                known.push(Known(narrowed, numbers.collect()));
            }
            let (Known(mut a, mut left), Known(mut b, mut right)) =
                (known[0].clone(), known[1].clone());
            for _ in 0..random.usize(1..=3) {
                let combined = |function: fn(i128, i128) -> i128| -> Vec<_> {
                    let pairs = left.iter().zip(&right);
                    pairs
                        .map(|(&x, &y)| wrapped(function(x, y), element))
                        .collect()
                };
                (a, left) = match random.usize(..5) {
                    0 | 1 => (either!(f, random, q::copy(a)), left),
                    2 | 3 => (either!(f, random, q::add(a, b)), combined(|x, y| x + y)),
                    _ => (either!(f, random, q::larger(a, b)), combined(i128::max)),
                };
                // The same bits with the other sign. As linalg, such a cast looks like a copy.
                if random.usize(..4) == 0 {
                    let signed = element.is_unsigned();
                    element = element.with_sign(signed);
                    a = match random.bool() {
                        true => a.with_sign(signed),
                        false => either!(f, random, q::convert(a).result(vector(element))),
                    };
                    b = b.with_sign(signed);
                    for number in left.iter_mut().chain(&mut right) {
                        *number = wrapped(*number, element);
                    }
                }
            }
            expected = left.iter().map(|&number| number as f64).collect();
            Ok([either!(f, random, q::to_float(a))])
        },
    )?;
    Ok(expected)
}

/// Does something to `module` that may lose what it says of signs.
fn disturb(module: &mut Module, random: &mut fastrand::Rng) -> Result<()> {
    match random.usize(..6) {
        0 => *module = Module::parse(module.context(), &module.to_string())?,
        1 => opsmith::dialect::lower_to_linalg(module)?,
        2 => _ = raise_from_linalg(module, q::dialect().ops)?,
        3 => _ = module.outline_each("part", |op| op.is::<q::add>())?,
        4 => Pipeline::new().stock("cse").run(module)?,
        _ => {}
    }
    Ok(())
}

#[test]
fn no_route_changes_a_result() -> Result<()> {
    let context = Context::new();
    context.register(q::dialect())?;
    let inputs = [
        array![200., 100., -5., 4e4, 3e9, 1.],
        array![10., 100., 255., 3e4, 7., 4e9],
    ];
    let mut fired: Vec<_> = routes().iter().map(|rules| (rules.name(), 0)).collect();
    for seed in 0..120 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut module = Module::new(&context);
        let expected = random_function(&mut module, &mut random, &inputs)?;
        disturb(&mut module, &mut random)?;
        let before = module.to_string();
        let mut order: Vec<_> = routes().into_iter().enumerate().collect();
        random.shuffle(&mut order);
        // A rule can take away what another needs, so those that seldom fire go first.
        order.sort_by_key(|(number, _)| fired[*number].1);
        let mut applied = Vec::new();
        for (number, rules) in order {
            let count = rules.apply(&mut module)?.total();
            fired[number].1 += count;
            applied.extend((count > 0).then(|| rules.name()));
        }
        let found: Array1<f64> = plain_loops(&module).call("f", (&inputs[0], &inputs[1]))?;
        assert_eq!(
            found.to_vec(),
            expected,
            "seed {seed}, {applied:?}\n{before}\n{module}"
        );
    }
    assert!(fired.iter().all(|&(_, count)| count > 0), "{fired:?}");
    Ok(())
}

#[test]
fn rules_fire_on_unsigned_linalg_and_keep_it_unsigned() -> Result<()> {
    let context = Context::new();
    let (a, b) = (array![200u8, 100, 1], array![10u8, 100, 255]);
    let (sums, copies) = (array![210., 200., 0.], array![200., 100., 1.]);
    for (rules, adds) in [
        (fuse_add(), true),
        (by_fields(), true),
        (by_users(), true),
        (by_class(), true),
        (by_binding(), false),
        (by_operand(), false),
        (by_guard(), false),
    ] {
        let mut module = Module::new(&context);
        module.func("f", [tensor::<u8>([3]), tensor::<u8>([3])], |f, [a, b]| {
            let inner = match adds {
                true => f.emit(q::add(a, b).generic())?,
                false => f.emit(q::copy(a).generic())?,
            };
            Ok([f.emit(q::to_float(inner).generic())?])
        })?;
        assert_eq!(rules.apply(&mut module)?.total(), 1, "{}", rules.name());
        let found: Array1<f64> = plain_loops(&module).call("f", (&a, &b))?;
        assert_eq!(
            &found,
            if adds { &sums } else { &copies },
            "{}",
            rules.name()
        );
    }
    Ok(())
}

#[test]
fn a_result_that_is_inferred_from_the_root_has_its_sign() -> Result<()> {
    let context = Context::new();
    for is_named in [true, false] {
        let mut module = Module::new(&context);
        module.func("f", [tensor::<f64>([3])], |f, [x]| {
            let narrow = q::narrow(q::neg(q::neg(x))).result(scalar::<u8>());
            Ok([f.emit(if is_named { narrow } else { narrow.generic() })?])
        })?;
        assert_eq!(by_root().apply(&mut module)?.total(), 1);
        let found: Array1<u8> = plain_loops(&module).call("f", &array![200., -5., 300.])?;
        assert_eq!(found, array![200, 0, 255]);
    }
    Ok(())
}

#[rewrite]
fn like_a_sum(op: Op) -> Value {
    match op {
        q::add(a, b) => like(op, [b, a]),
    }
}

#[rewrite]
fn like_a_sum_in_guard(op: Op) -> Value {
    match op {
        q::to_float(c)
            if let Some(sum) = c.fields::<q::add>()
                && let Some(model) = c.definition() =>
        {
            q::to_float(like(model, [sum.b, sum.a]))
        }
    }
}

/// The copy has two operands, as the formula has, but the second is its `outs`.
#[test]
fn linalg_that_only_matches_a_formula_has_no_like() -> Result<()> {
    let context = Context::new();
    for rules in [like_a_sum(), like_a_sum_in_guard()] {
        let mut module = Module::new(&context);
        module.func("f", [tensor::<u8>([3]), tensor::<u8>([3])], |f, [a, b]| {
            let copy = q::copy(q::add(a, b).generic()).generic();
            Ok([f.emit(q::to_float(copy))?])
        })?;
        assert_eq!(rules.apply(&mut module)?.total(), 0, "{module}");
        let why = rules.explain(&module, |_| true);
        let is_reason = |why: String| why.contains("from its own operands");
        assert!(why.iter().map(ToString::to_string).any(is_reason));
    }
    Ok(())
}

#[rewrite]
fn through_stock_ops(op: Op) -> Value {
    match op {
        arith::maxui(a, b) | arith::maxsi(a, b) => q::larger(a, b),
        q::to_float(tensors::cast(a)) => q::to_float(a),
        arith::addi(a, b) => q::add(a, b),
        arith::ori(a, b) => q::larger(a, b),
    }
}

#[test]
fn stock_ops_give_their_signs_and_an_unknown_one_declines() -> Result<()> {
    let context = Context::new();
    let signature = "(%a: tensor<2xi8>, %b: tensor<2xi8>) -> tensor<2xi8>";
    let module = |name| {
        let body = format!("%r = arith.{name} %a, %b : tensor<2xi8>\nreturn %r : tensor<2xi8>");
        function(&context, signature, &body)
    };
    for (name, expected) in [("maxui", [-1i8, 5]), ("maxsi", [1, 5]), ("addi", [0, 8])] {
        let mut module = module(name);
        assert_eq!(through_stock_ops().apply(&mut module)?.total(), 1);
        let inputs = (&array![-1i8, 5], &array![1i8, 3]);
        let found: Array1<i8> = plain_loops(&module).call("f", inputs)?;
        assert_eq!(found.to_vec(), expected, "{name}");
    }
    let why = through_stock_ops().explain(&module("ori"), |op| op.is::<arith::ori>());
    assert!(
        why[3].to_string().contains("the sign of `a` is not known"),
        "{}",
        why[3]
    );
    Ok(())
}

#[test]
fn a_pass_reads_signs_from_marks_and_does_not_guess() -> Result<()> {
    let context = Context::new();
    let mut module = Module::new(&context);
    module.func("f", [tensor::<u8>([3])], |f, [x]| {
        let moved = f.emit(tensors::cast(q::copy(x).generic()).result(tensor::<u8>([DYNAMIC])))?;
        assert_eq!(moved.element(), Some(Element::U8));
        Ok([f.emit(q::copy(x))?, moved])
    })?;
    Module::parse(&context, &module.to_string())?.edit(|f| {
        let find = |name| {
            all_ops(f.block().unwrap())
                .find(|op| op.name() == name)
                .unwrap()
        };
        let (named, generic) = (find("q.copy"), find("linalg.generic"));
        assert_eq!(named.operand(0).unwrap().element(), Some(Element::U8));
        assert_eq!(named.result()?.r#type(), Some(tensor::<u8>([3])));
        let error = f
            .after(generic)
            .emit(q::to_float(generic.result()?))
            .unwrap_err();
        assert!(
            error.message().contains("the sign of `x` is not known"),
            "{error}"
        );
        Ok(())
    })
}

#[rewrite]
fn fold_extensions(op: Op) -> Value {
    match op {
        arith::extsi(arith::constant(n)) | arith::extui(arith::constant(n)) => arith::constant(n),
    }
}

#[rewrite]
fn fold_extensions_in_guard(op: Op) -> Value {
    match op {
        arith::extsi(_) | arith::extui(_) if let Some(n) = op.operands()[0].as_constant() => {
            arith::constant(n)
        }
    }
}

#[test]
fn a_constant_is_read_as_its_user_reads_it() {
    for (constant, of, signed, unsigned) in [
        ("true", "i1", -1, 1),
        ("false", "i1", 0, 0),
        ("-1 : i8", "i8", -1, 255),
        ("1 : i8", "i8", 1, 1),
        ("-32768 : i16", "i16", -32768, 32768),
    ] {
        for (name, value) in [("extsi", signed), ("extui", unsigned)] {
            let before = format!(
                "%c = arith.constant {constant}\n%r = arith.{name} %c : {of} to i32\nreturn %r : i32"
            );
            let after = format!("%r = arith.constant {value} : i32\nreturn %r : i32");
            rewrites(fold_extensions(), "() -> i32", &before, &after);
            rewrites(fold_extensions_in_guard(), "() -> i32", &before, &after);
        }
    }
}

#[rewrite]
fn literals(op: Op) -> Value {
    match op {
        arith::xori(arith::xori(x, arith::constant(-1)), arith::constant(-1)) => x,
        arith::andi(x, arith::constant(1)) | arith::minui(x, arith::constant(-1)) => x,
        arith::extsi(arith::constant(1)) => arith::constant(1),
        arith::ori(_, arith::constant(true)) => arith::constant(-1),
    }
}

#[test]
fn a_true_bit_equals_the_literals_that_its_user_allows() {
    let (signature, start) = ("(%x: i1) -> i1", "%t = arith.constant true\n");
    for body in [
        "%a = arith.xori %x, %t : i1\n%r = arith.xori %a, %t : i1",
        "%r = arith.andi %x, %t : i1",
        "%r = arith.minui %x, %t : i1",
    ] {
        let before = format!("{start}{body}\nreturn %r : i1");
        rewrites(literals(), signature, &before, "return %x : i1");
    }
    let before = format!("{start}%r = arith.ori %x, %t : i1\nreturn %r : i1");
    rewrites(
        literals(),
        signature,
        &before,
        &format!("{start}return %t : i1"),
    );
    let extended = format!("{start}%r = arith.extsi %t : i1 to i8\nreturn %r : i8");
    keeps(literals(), "() -> i8", &extended);
}
