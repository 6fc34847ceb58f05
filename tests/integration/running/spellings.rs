//! The spellings that exporters and users give everyday ops are restated, and give what plain loops give.

use super::{assert_close, vector_targets, whole_numbers};
use crate::support::both_paths;
use fastrand::Rng;
use opsmith::ndarray::{Array1, Array2, ArrayD, IxDyn};
use opsmith::prelude::*;
use opsmith::{Arguments, ErrorKind, KernelProfile};

/// Checks `f` against plain loops, and returns the default path's program and its kernels.
#[track_caller]
pub(super) fn compare<'a>(
    module: &Module,
    arguments: impl Arguments<'a> + Clone,
) -> (Program, Vec<KernelProfile>) {
    let [plain, mut fast] = both_paths(module);
    let expected: ArrayD<f32> = plain.call("f", arguments.clone()).unwrap();
    let (found, kernels) = fast.profile(|program| program.call("f", arguments));
    assert_close(&found.unwrap(), &expected);
    (fast, kernels)
}

/// Ops that compute `%p` from `%i` as an `i64`, as exporters do, and how many `%i` there are.
fn random_positions(random: &mut Rng, size: usize) -> (String, usize) {
    let constant = |name: &str, value: i64| format!("%{name} = arith.constant {value} : i64\n");
    let (edge, start) = (
        random.usize(0..4).min(size - 1),
        constant("last", size as i64 - 1),
    );
    let shifted = constant("edge", edge as i64) + "%s = arith.subi %i, %edge : i64\n";
    let (ops, length) = match random.u8(..6) {
        0 => ("%p = arith.subi %last, %i : i64".into(), size),
        1 => ("%p = arith.minsi %i, %last : i64".into(), size - edge),
        2 => {
            let clamp = "%a = arith.maxsi %s, %zero : i64\n%p = arith.minsi %a, %last : i64";
            (shifted + &constant("zero", 0) + clamp, size + 2 * edge)
        }
        3 => {
            let mirror = "%a = math.absi %s : i64\n%b = arith.subi %last, %a : i64
                %c = math.absi %b : i64\n%p = arith.subi %last, %c : i64";
            (shifted + mirror, size + 2 * edge)
        }
        _ => {
            let scale = random
                .choice([0.2, 0.3, 0.5, 0.7, 1.5, 2.0, 3.0, 3.3])
                .unwrap();
            let ops = format!(
                "%scale = arith.constant {scale:?} : f32\n%a = arith.sitofp %i : i64 to f32
                %b = arith.divf %a, %scale : f32\n%c = arith.fptosi %b : f32 to i64
                %p = arith.minsi %c, %last : i64"
            );
            (ops, ((size as f64 * scale) as usize).max(1))
        }
    };
    (start + &ops, length)
}

/// Ops that make `%x{step + 1}` of `%x{step}`, with the `positions` along `axis`.
fn resample(
    step: usize,
    [from, to]: [&str; 2],
    sizes: &str,
    axis: usize,
    positions: &str,
) -> String {
    let place = [["%at", "%d1"].join(", "), ["%d0", "%at"].join(", ")];
    format!(
        r#"%e{step} = tensor.empty({sizes}) : {to}
        %x{} = linalg.generic {{indexing_maps = [affine_map<(i, j) -> (i, j)>],
          iterator_types = ["parallel", "parallel"]}} outs(%e{step} : {to}) {{
        ^bb0(%o: T):
          %d0 = linalg.index 0 : index
          %d1 = linalg.index 1 : index
          %i = arith.index_cast %d{axis} : index to i64
          {positions}
          %at = arith.index_cast %p : i64 to index
          %r = tensor.extract %x{step}[{}] : {from}
          linalg.yield %r : T
        }} -> {to}
        "#,
        step + 1,
        place[axis]
    )
}

#[test]
fn random_pads_flips_and_resizes_read_the_right_elements() {
    for seed in 0..36 {
        let (mut random, is_dynamic) = (Rng::with_seed(seed), seed % 3 == 0);
        let first = [
            random.usize(1..20),
            random.choice([1, 7, 9, 33, 70, 150]).unwrap(),
        ];
        let of = |[rows, columns]: [usize; 2]| match is_dynamic {
            true => "tensor<?x?xT>".into(),
            false => format!("tensor<{rows}x{columns}xT>"),
        };
        let (mut shape, mut ops, steps) = (first, String::new(), random.usize(1..4));
        for step in 0..steps {
            let (axis, from) = (usize::from(step != 1), of(shape));
            let (positions, length) = random_positions(&mut random, shape[axis]);
            shape[axis] = length;
            ops += &format!("%m{step} = arith.constant {} : index\n", shape[0]);
            ops += &format!("%n{step} = arith.constant {} : index\n", shape[1]);
            let sizes = if is_dynamic {
                format!("%m{step}, %n{step}")
            } else {
                String::new()
            };
            ops += &resample(step, [&from, &of(shape)], &sizes, axis, &positions);
        }
        let (from, to, is_narrow) = (of(first), of(shape), seed % 2 == 0);
        let text = format!("func.func @f(%x0: {from}) -> {to} {{ {ops} return %x{steps} : {to} }}");
        let (context, x) = (
            Context::new(),
            Array2::from_shape_simple_fn(first, || random.i8(..)),
        );
        let text = text.replace('T', if is_narrow { "i8" } else { "f32" });
        let module = Module::parse(&context, &text).unwrap();
        let target = vector_targets()[random.usize(..3)].clone();
        let [expected, found] = [Target::host().plain_loops(), target].map(|target| {
            let program = Program::compile(&module, &target).unwrap();
            match is_narrow {
                true => program.call::<Array2<i8>>("f", &x).unwrap().mapv(f32::from),
                false => program.call("f", &x.mapv(f32::from)).unwrap(),
            }
        });
        assert_eq!(found, expected, "seed {seed}");
    }
}

#[op]
fn pick_columns(x: Tensor<f32, H, W>, at: Tensor<i64, N>, y: Out<f32, H, N>) {
    y[[h, n]] = x[[h, at[[n]] + 1]];
}

#[test]
fn a_table_of_positions_is_checked_only_if_it_is_read() {
    let x = Array2::from_shape_fn((9, 40), |(h, w)| (100 * h + w) as f32);
    for step in [0, 1, 3, 11] {
        let at = Array1::from_shape_fn(50, |n| (n as i64 * step) % 39 - 1);
        let expected = Array2::from_shape_fn((9, 50), |(h, n)| x[[h, (at[n] + 1) as usize]]);
        assert_eq!(pick_columns::run(&x, &at).unwrap(), expected);
    }
    for wrong in [39, -2, 1 << 32] {
        let mut at = Array1::zeros(50);
        at[17] = wrong;
        assert_eq!(
            pick_columns::run(&x, &at).unwrap_err().kind(),
            ErrorKind::Runtime
        );
        assert_eq!(
            pick_columns::run(&Array2::zeros((0, 40)), &at)
                .unwrap()
                .dim(),
            (0, 50)
        );
    }
}

#[test]
fn a_transposed_convolution_multiplies_no_inserted_zero() {
    for seed in 0..12 {
        let mut random = Rng::with_seed(seed);
        let [size, step, taps, before, after] = [1..12, 1..5, 1..6, 0..5, 0..5]
            .map(|range| [(); 2].map(|()| random.usize(range.clone())));
        let step = [step[0], step[1].max(2)];
        let wide =
            [0, 1].map(|at| (before[at] + (size[at] - 1) * step[at] + 1 + after[at]).max(taps[at]));
        let out = [0, 1].map(|at| wide[at] - taps[at] + 1);
        let shapes = [(1, 3, size), (1, 3, wide), (5, 3, taps), (1, 5, out)]
            .map(|(a, b, [c, d])| [a, b, c, d]);
        let [x, z, w, y] = shapes.map(|[a, b, c, d]| format!("tensor<{a}x{b}x{c}x{d}xf32>"));
        let lists = [(0, 0, before), (1, 3, size), (1, 1, step)]
            .map(|(a, b, [c, d])| format!("[{a}, {b}, {c}, {d}]"));
        let text = format!(
            "func.func @f(%x: {x}, %w: {w}, %y: {y}) -> {y} {{
              %zero = arith.constant 0.0 : f32
              %e = tensor.empty() : {z}
              %zeros = linalg.fill ins(%zero : f32) outs(%e : {z}) -> {z}
              %z = tensor.insert_slice %x into %zeros{} : {x} into {z}
              %r = linalg.conv_2d_nchw_fchw ins(%z, %w : {z}, {w}) outs(%y : {y}) -> {y}
              return %r : {y}
            }}",
            lists.join(" ")
        );
        let [x, w, y] = [0, 2, 3].map(|at| whole_numbers(&mut random, &shapes[at]));
        let (_, kernels) = compare(
            &Module::parse(&Context::new(), &text).unwrap(),
            (&x, &w, &y),
        );
        let operations: u128 = kernels.iter().map(|kernel| kernel.operations).sum();
        let most = [0, 1].map(|at| out[at] * taps[at].div_ceil(step[at]));
        assert!(
            operations <= (2 * 15 * most[0] * most[1]) as u128,
            "seed {seed}"
        );
    }
}

#[test]
fn a_stack_takes_each_layer_in_turn() {
    for (count, length) in [(2, 1), (2, 37), (3, 50), (4, 9), (5, 20)] {
        let (part, whole) = (
            format!("tensor<3x{length}x1xf32>"),
            format!("tensor<3x{length}x{count}xf32>"),
        );
        let layers = (1..count).map(|n| format!("%x{n} = arith.addf %x{}, %x0 : {part}\n", n - 1));
        let (layers, names) = (
            String::from_iter(layers),
            Vec::from_iter((0..count).map(|n| format!("%x{n}"))),
        );
        let text = format!(
            "func.func @f(%x0: {part}) -> {whole} {{ {layers}
              %r = tensor.concat dim(2) {} : ({}) -> {whole}
              return %r : {whole}
            }}",
            names.join(", "),
            vec![&part[..]; count].join(", ")
        );
        let x = whole_numbers(&mut Rng::with_seed(0), &[3, length, 1]);
        compare(&Module::parse(&Context::new(), &text).unwrap(), &x);
    }
}

#[test]
fn a_sum_of_products_runs_in_its_cheapest_order() {
    let (mut random, context) = (Rng::with_seed(0), Context::new());
    for (equation, shapes, least) in [
        (
            "ij,jk,kl->il",
            [[60, 50], [50, 40], [40, 3]],
            50 * 40 * 3 + 60 * 50 * 3,
        ),
        (
            "ij,jk,kl->il",
            [[3, 50], [50, 40], [40, 60]],
            3 * 50 * 40 + 3 * 40 * 60,
        ),
        ("ij,jk,ki->", [[60, 50], [50, 40], [40, 60]], 60 * 50 * 40),
        (
            "ij,kl,jk->li",
            [[30, 31], [32, 33], [31, 32]],
            30 * 31 * 32 + 30 * 32 * 33,
        ),
    ] {
        let mut module = Module::new(&context);
        let built = module.func("f", shapes.map(tensor::<f32>), |f, all| {
            Ok([f.emit(einsum(equation, all))?])
        });
        built.unwrap();
        let [a, b, c] = shapes.map(|shape| whole_numbers(&mut random, &shape));
        let (_, kernels) = compare(&module, (&a, &b, &c));
        let operations: u128 = kernels.iter().map(|kernel| kernel.operations).sum();
        assert!(operations <= 3 * least, "{equation}: {operations}");
    }
}

#[op]
fn chain(a: Tensor<i32, I, J>, b: Tensor<i32, J, K>, c: Tensor<i32, K, L>, y: Out<i32, I, L>) {
    y[[i, l]] = sum(|j, k| a[[i, j]] * b[[j, k]] * c[[k, l]] * 3);
}

#[test]
fn an_ordered_product_takes_any_dynamic_sizes() {
    for [i, j, k, l] in [
        [5, 7, 3, 9],
        [2, 0, 3, 4],
        [2, 3, 0, 4],
        [0, 3, 3, 1],
        [20, 33, 17, 40],
    ] {
        let mut random = Rng::with_seed(0);
        let [a, b, c] = [(i, j), (j, k), (k, l)]
            .map(|it| Array2::from_shape_simple_fn(it, || random.i32(-9..9)));
        assert_eq!(chain::run(&a, &b, &c).unwrap(), a.dot(&b).dot(&c) * 3);
    }
}

#[op]
fn squares(x: Tensor<f32, M, N>, y: Out<f32>) {
    y[[]] = sum(|m, n| x[[m, n]] * x[[m, n]]);
}

#[test]
fn a_reduction_to_one_element_runs_in_chunks_whatever_the_threads() {
    let (mut random, context) = (Rng::with_seed(0), Context::new());
    for shape in [
        [1, 300_007],
        [300_007, 1],
        [1001, 701],
        [100_003, 3],
        [0, 1000],
        [7, 9],
    ] {
        let x = Array2::from_shape_simple_fn(shape, || random.f32());
        let expected = ArrayD::from_elem(
            IxDyn(&[]),
            x.fold(0.0, |sum, &x| sum + f64::from(x * x)) as f32,
        );
        assert_close(&squares::run(&x).unwrap().into_dyn(), &expected);
        let mut module = Module::new(&context);
        module
            .func("f", [tensor::<f32>(shape)], |f, [x]| {
                Ok([f.emit(squares(x))?])
            })
            .unwrap();
        let [alone, shared] = [1, 4].map(|threads| {
            let mut program = Program::compile(&module, &Target::host().threads(threads)).unwrap();
            let (y, kernels) = program.profile(|program| program.call::<ArrayD<f32>>("f", &x));
            assert_eq!(
                kernels
                    .iter()
                    .any(|it| !it.summary.starts_with("1 ") && it.summary != "1"),
                x.len() > 100
            );
            y.unwrap()
        });
        assert_close(&alone, &expected);
        assert_eq!(alone, shared);
    }
}

#[op]
fn diagonal(x: Tensor<f32, N, N>, y: Out<f32, N>) {
    y[[i]] = x[[i, i]];
}

#[test]
fn a_remark_names_what_gathers_or_stays_scalar() {
    let context = Context::new();
    let mut module = Module::new(&context);
    module
        .func("f", [tensor::<f32>([5000, 5000])], |f, [x]| {
            Ok([f.emit(diagonal(x))?])
        })
        .unwrap();
    let inputs = [tensor::<f32>([90, 90]), tensor::<i64>([90])];
    module
        .func("g", inputs, |f, [x, at]| Ok([f.emit(pick_columns(x, at))?]))
        .unwrap();
    let powers = "func.func @f(%x: tensor<5000xi32>) -> tensor<5000xi32> {
      %y = math.ipowi %x, %x : tensor<5000xi32>
      return %y : tensor<5000xi32>
    }";
    let remarks = |module: &Module| {
        let program = Program::compile(module, &Target::host()).unwrap();
        assert!(
            program
                .remarks()
                .iter()
                .all(|remark| remark.place.is_some())
        );
        Vec::from_iter(program.remarks().iter().map(|remark| remark.text.clone()))
    };
    let gathers = [
        "a gather, since the elements at [d0, d0] are not consecutive along d0",
        "a gather, since the position in dimension 1 does not count up with d1",
    ];
    assert_eq!(remarks(&module), gathers);
    let scalar = ["scalar loops, since `math.ipowi` has no vector form"];
    assert_eq!(remarks(&Module::parse(&context, powers).unwrap()), scalar);
    assert!(
        remarks(&Module::parse(&context, &powers.replace("math.ipowi", "arith.muli")).unwrap())
            .is_empty()
    );
}

#[test]
fn an_op_on_a_broadcast_is_computed_once() {
    let (context, mut random) = (Context::new(), Rng::with_seed(0));
    for (copies, first, is_shrunk) in [(16, 0, true), (16, 1, true), (3, 1, false), (7, 0, false)] {
        let (whole, part) = (
            format!("tensor<{copies}x5x2xf32>"),
            format!("tensor<{copies}x2x1xf32>"),
        );
        let text = format!(
            "func.func @f(%x: tensor<5x2xf32>, %z: {part}) -> {part} {{
              %wide = tensor.empty() : {whole}
              %all = linalg.broadcast ins(%x : tensor<5x2xf32>) outs(%wide : {whole}) dimensions = [0]
              %some = tensor.extract_slice %all[0, 1, {first}] [{copies}, 2, 1] [1, 2, 1] : {whole} to {part}
              %out = tensor.empty() : {part}
              %power = linalg.exp ins(%some : {part}) outs(%out : {part}) -> {part}
              %sum = linalg.add ins(%power, %z : {part}, {part}) outs(%out : {part}) -> {part}
              return %sum : {part}
            }}"
        );
        let [x, z] = [&[5, 2][..], &[copies, 2, 1]].map(|shape| whole_numbers(&mut random, shape));
        let (_, kernels) = compare(&Module::parse(&context, &text).unwrap(), (&x, &z));
        let has_small_op = kernels.iter().any(|kernel| kernel.summary == "2");
        assert_eq!(has_small_op, is_shrunk, "{kernels:?}");
    }
}
