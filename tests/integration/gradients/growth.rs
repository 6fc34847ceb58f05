//! Bodies with many reads, deep nests and long chains of blocks. Their gradients are right, and their IR stays in proportion.

use super::{check, context};
use fastrand::Rng;
use opsmith::gradient::Differentiation;
use opsmith::prelude::*;

const TENSORS: [&str; 2] = ["tensor<3x4xf64>", "tensor<?x?xf64>"];

/// How many times more lines the derivative has if `program` is made for twice the `size`.
fn growth(size: usize, program: impl Fn(usize) -> String) -> f64 {
    let [small, large] = [size, 2 * size].map(|size| {
        let context = context();
        let mut module = Module::parse(&context, &program(size)).unwrap();
        Differentiation::new().apply(&mut module).unwrap();
        module.to_string().lines().count() as f64
    });
    large / small
}

/// A generic in which the gradient of each read needs all the others. `%x` is 9 by 9, and `i`, `j` and `k` count to 3.
fn reads(subscripts: &[&str], reduces: bool) -> String {
    let (count, kind) = (
        subscripts.len(),
        ["parallel", "reduction"][usize::from(reduces)],
    );
    let (output, of) = [("i, j, k", "W"), ("i, j", "tensor<3x3xf64>")][usize::from(reduces)];
    let maps = subscripts.iter().chain(&["i, j, k"]).chain([&output]);
    let maps = Vec::from_iter(maps.map(|it| format!("affine_map<(i, j, k) -> ({it})>"))).join(", ");
    let arguments = String::from_iter((0..count).map(|it| format!("%a{it}: f64, ")));
    let step = |it| {
        let next = it + 1;
        format!(
            "%p{it} = math.fma %s{it}, %a{it}, %scale : f64\n%s{next} = math.sin %p{it} : f64\n"
        )
    };
    let (steps, values) = (
        String::from_iter((0..count).map(step)),
        "%x, ".repeat(count),
    );
    let text = format!(
        r#"func.func @f(%x: X, %w: W, %y: {of}) -> {of} {{
          %zero = arith.constant 0 : index
          %scale = tensor.extract %x[%zero, %zero] : X
          %z = linalg.generic {{indexing_maps = [{maps}], iterator_types = ["parallel", "parallel", "{kind}"]}}
            ins({values}%w : {}W) outs(%y : {of}) {{ ^each({arguments}%s0: f64, %old: f64):
            {steps}%new = arith.addf %old, %s{count} : f64
            linalg.yield %new : f64 }} -> {of}
          return %z : {of} }}"#,
        "X, ".repeat(count)
    );
    text.replace('X', "tensor<9x9xf64>")
        .replace('W', "tensor<3x3x3xf64>")
}

fn random_reads(random: &mut Rng, count: usize, reduces: bool) -> String {
    let forms = [
        "i + #",
        "2 * j + #",
        "k + #",
        "i + k + #",
        "# + 4 - j",
        "# + 1",
    ];
    let mut one = || {
        random
            .choice(forms)
            .unwrap()
            .replace('#', &random.usize(1..4).to_string())
    };
    let subscripts = Vec::from_iter((0..count).map(|_| format!("{}, {}", one(), one())));
    reads(
        &Vec::from_iter(subscripts.iter().map(String::as_str)),
        reduces,
    )
}

#[test]
fn many_reads_share_their_generics() {
    for reduces in [false, true] {
        let output: &[usize] = if reduces { &[3, 3] } else { &[3, 3, 3] };
        let program = |count| random_reads(&mut Rng::with_seed(1), count, reduces);
        check(&program(12), &[&[9, 9], &[3, 3, 3], output]);
        assert!(growth(60, program) < 2.2);
    }
}

/// The function of `body`, which makes `%y` of `%x0` and `%w`.
fn function(body: &str, of: &str) -> String {
    let text = format!(
        "func.func @f(%x0: T, %w: T) -> T {{
           %zero = arith.constant 0 : index
           %one = arith.constant 1 : index
           %two = arith.constant 2 : index
           %least = arith.constant -0.6 : f64
           {body}
           return %y : T }}"
    );
    text.replace('T', of)
}

/// Defines `%c{name}`, a test that most values pass, and `%n{name}`, which is 0, 1 or 2.
fn tests(name: usize, tensor: &str, random: &mut Rng) -> String {
    let [row, column] = [(); 2].map(|()| random.choice(["%zero", "%one", "%two"]).unwrap());
    format!(
        "%e{name} = tensor.extract {tensor}[{row}, {column}] : T
         %c{name} = arith.cmpf ogt, %e{name}, %least : f64
         %n{name} = arith.select %c{name}, {row}, {column} : index\n"
    )
}

fn nested_branches(depth: usize, random: &mut Rng) -> String {
    let mut body = format!("%y{depth} = math.sin %x{depth} : T");
    for level in (0..depth).rev() {
        let (next, earlier) = (level + 1, random.usize(..=level));
        let deeper = format!(
            "{{ %x{next} = arith.mulf %x{level}, %w : T\n{body}
                %z{level} = arith.subf %y{next}, %x{earlier} : T\nscf.yield %z{level} : T }}"
        );
        let other = format!("{{ %o{level} = math.cos %x{earlier} : T\nscf.yield %o{level} : T }}");
        let branch = match random.usize(..4) {
            0 => format!("scf.index_switch %n{level} -> T case 2 {other} default {deeper}"),
            1 => format!("scf.execute_region -> T {deeper}"),
            _ => format!("scf.if %c{level} -> T {deeper} else {other}"),
        };
        body = format!(
            "{}%y{level} = {branch}",
            tests(level, &format!("%x{level}"), random)
        );
    }
    body + "\n%y = math.tanh %y0 : T"
}

/// Each block goes on to the next, or skips some.
fn blocks(count: usize, random: &mut Rng) -> String {
    let mut body = String::from("cf.br ^b1(%x0 : T)\n");
    for at in 1..count {
        let mut to = |value| format!("^b{}({value}{at} : T)", random.usize(at + 1..=count));
        let (next, [far, other]) = (format!("^b{}(%s{at} : T)", at + 1), [to("%p"), to("%x")]);
        let end = match random.usize(..4) {
            0 => format!(
                "%k{at} = arith.index_cast %n{at} : index to i32
                  cf.switch %k{at} : i32, [default: {next}, 0: {far}, 2: {other}]"
            ),
            1 => format!("cf.cond_br %c{at}, {next}, ^r{at}\n^r{at}: return %p{at} : T"),
            _ => format!("cf.cond_br %c{at}, {next}, {far}"),
        };
        body += &format!(
            "^b{at}(%x{at}: T): %p{at} = arith.mulf %x{at}, %w : T\n%s{at} = math.cos %p{at} : T\n{}{end}\n",
            tests(at, &format!("%x{at}"), random)
        );
    }
    body + &format!("^b{count}(%y: T):")
}

#[test]
fn deep_branches_and_many_blocks_become_a_row() {
    for shape in [nested_branches, blocks] {
        let program = |size, seed, of| function(&shape(size, &mut Rng::with_seed(seed)), of);
        for (seed, of) in (0..).zip(TENSORS) {
            check(&program(9, seed, of), &[&[3, 4], &[3, 4]]);
        }
        assert!(growth(60, |size| program(size, 0, TENSORS[0])) < 2.2);
    }
}

#[test]
fn a_few_blocks_may_return_early_or_never_run() {
    for (seed, of) in (0..).zip(TENSORS) {
        let text = function(&blocks(4, &mut Rng::with_seed(seed)), of);
        check(&text, &[&[3, 4], &[3, 4]]);
    }
    let early = "%c = arith.cmpi ult, %zero, %one : index
        cf.cond_br %c, ^more, ^join(%x0 : T)
        ^more: %s = math.sin %x0 : T
        cf.cond_br %c, ^join(%s : T), ^early
        ^early: END
        ^join(%j: T): %y = arith.mulf %j, %w : T";
    for end in [
        "return %s : T",
        "ub.unreachable",
        "return %s : T\n^never: cf.br ^join(%w : T)",
    ] {
        check(
            &function(&early.replace("END", end), TENSORS[1]),
            &[&[3, 4], &[3, 4]],
        );
    }
}

#[test]
fn regions_of_many_blocks_may_nest() {
    let program = |depth: usize| {
        let mut body = format!("%y{depth} = math.sin %x0 : T");
        for level in (0..depth).rev() {
            let jumps = String::from_iter((0..9).map(|it| format!("cf.br ^b{it}\n^b{it}: ")));
            body = format!(
                "%y{level} = scf.execute_region -> T {{ {jumps}{body}
                   %z{level} = arith.mulf %y{}, %w : T\nscf.yield %z{level} : T
                 ^never: cf.br ^b8 }}",
                level + 1
            );
        }
        function(&(body + "\n%y = math.cos %y0 : T"), TENSORS[0])
    };
    check(&program(3), &[&[3, 4], &[3, 4]]);
    assert!(growth(10, program) < 2.2);
}

#[test]
fn many_extremes_and_products_count_together() {
    let program = |count: usize| {
        let list = |item: &dyn Fn(usize) -> String| Vec::from_iter((0..count).map(item)).join(", ");
        let step = |it: usize| {
            let (next, fold) = (it + 1, ["maximumf", "mulf", "minimumf"][it % 3]);
            format!(
                "%s{next} = math.sin %s{it} : f64\n%m{it} = arith.{fold} %o{it}, %s{next} : f64\n"
            )
        };
        let types = list(&|_| "tensor<3xf64>".into());
        format!(
            r#"func.func @f(%x: tensor<3x4xf64>, %y: tensor<3xf64>) -> ({types}) {{
              %r:{count} = linalg.generic {{indexing_maps = [affine_map<(i, j) -> (i, j)>, {}],
                iterator_types = ["parallel", "reduction"]}} ins(%x : tensor<3x4xf64>) outs({} : {types}) {{
                ^each(%s0: f64, {}): {} linalg.yield {} : {} }} -> ({types})
              return {} : {types} }}"#,
            list(&|_| "affine_map<(i, j) -> (i)>".into()),
            list(&|_| "%y".into()),
            list(&|it| format!("%o{it}: f64")),
            String::from_iter((0..count).map(step)),
            list(&|it| format!("%m{it}")),
            list(&|_| "f64".into()),
            list(&|it| format!("%r#{it}")),
        )
    };
    check(&program(3), &[&[3, 4], &[3]]);
    assert!(growth(60, program) < 2.2);
}

#[test]
fn nested_loops_on_tensors_do_not_multiply_the_code() {
    let nest = |depth: usize, of| {
        let mut body = format!("%y{depth} = math.sin %x{depth} : T");
        for level in (0..depth).rev() {
            let (next, part) = (level + 1, format!("[1, 0][1, %i{level}][1, 1]"));
            body = format!(
                "%y{level} = scf.for %i{level} = %zero to %two step %one iter_args(%x{next} = %x{level}) -> T {{ {body}
                   %r{level} = tensor.extract_slice %y{next}{part} : T to tensor<?xf64>
                   %s{level} = math.cos %r{level} : tensor<?xf64>
                   %z{level} = tensor.insert_slice %s{level} into %y{next}{part} : tensor<?xf64> into T
                   scf.yield %z{level} : T }}"
            );
        }
        function(&(body + "\n%y = arith.mulf %y0, %w : T"), of)
    };
    for of in TENSORS {
        check(&nest(2, of), &[&[3, 4], &[3, 4]]);
        assert!(growth(6, |depth| nest(depth, of)) < 8.0);
    }
}

#[test]
fn a_tape_has_a_limit() {
    let text = "func.func @f(%x: T, %n: index) -> T {
           %y = scf.for %i = %n to %n step %n iter_args(%s = %x) -> T { %t = math.sin %s : T\nscf.yield %t : T }
           return %y : T }";
    let derive = |rank| {
        let (context, of) = (context(), format!("tensor<{}f32>", "2x".repeat(rank)));
        let mut module = Module::parse(&context, &text.replace('T', &of)).unwrap();
        Differentiation::new()
            .apply(&mut module)
            .map_err(|error| error.to_string())
    };
    assert_eq!(derive(17), Ok(()));
    assert!(derive(18).unwrap_err().contains("over 18 dimensions"));
}
