//! Where differences say nothing: ties, zeros, masks and branches that are not taken. The values are PyTorch's.

use opsmith::ndarray::{Array1, Array2, Array3, arr0, array};
use opsmith::prelude::*;

#[op]
fn greatest<T: Float>(x: Tensor<T, N>, y: Out<T>) {
    y[[]] = max(|n| x[[n]]);
}

#[op]
fn kinks(a: Tensor<f64, N>, b: Tensor<f64, N>, y: Out<f64, N>) {
    y[[n]] = a[[n]].max(b[[n]]) + 10.0 * a[[n]].abs();
}

#[op]
fn multiplied(x: Tensor<f64, M, N>, y: Out<f64, M>) {
    y[[m]] = product(|n| x[[m, n]]);
}

#[op]
fn safe_root(x: Tensor<f64, N>, w: Tensor<f64, N>, y: Out<f64, N>) {
    y[[n]] = if x[[n]] > 0.0 {
        x[[n]].sqrt() * w[[n]]
    } else {
        x[[n]]
    };
}

#[op]
fn look_up(table: Tensor<f32, V>, ids: Tensor<i32, N>, y: Out<f32, N>) {
    y[[n]] = table[[ids[[n]]]];
}

#[test]
fn ties_share_the_gradient() -> Result<()> {
    let (y, dx) = greatest::vjp(&array![1f32, 3., 3., 0.], &arr0(6.))?;
    assert_eq!((y[[]], dx), (3., array![0., 3., 3., 0.]));
    let (_, da, db) = kinks::vjp(&array![0., 2., -1.], &array![0., 1., 1.], &Array1::ones(3))?;
    assert_eq!((da, db), (array![0.5, 11., -10.], array![0.5, 0., 1.]));
    Ok(())
}

#[test]
fn a_product_may_have_zeros() -> Result<()> {
    let (_, dx) = multiplied::vjp(
        &array![[2., 3., 4.], [2., 0., 4.], [0., 0., 4.]],
        &Array1::ones(3),
    )?;
    assert_eq!(dx, array![[12., 8., 6.], [0., 8., 0.], [0., 0., 0.]]);
    Ok(())
}

#[test]
fn a_branch_that_is_not_taken_gives_no_nan() -> Result<()> {
    let (_, dx, dw) = safe_root::vjp(&array![4., 0., -1.], &array![2., 2., 2.], &Array1::ones(3))?;
    assert_eq!((dx, dw), (array![0.5, 1., 1.], array![2., 0., 0.]));
    Ok(())
}

#[test]
fn a_repeated_index_gets_each_gradient() -> Result<()> {
    let (_, table) = look_up::vjp(
        &array![1., 2., 3.],
        &array![2, 0, 2, 2],
        &array![1., 2., 4., 8.],
    )?;
    assert_eq!(table, array![2., 0., 13.]);
    Ok(())
}

#[test]
fn a_row_that_is_fully_masked_has_gradients_of_zero() -> Result<()> {
    let text = r#"func.func @f(%q: T, %k: T, %v: T, %mask: tensor<2x2xi1>) -> T {
          %y = "nn.attention"(%q, %k, %v, %mask) : (T, T, T, tensor<2x2xi1>) -> T
          return %y : T }"#;
    let context = super::context();
    let mut module = Module::parse(&context, &text.replace('T', "tensor<2x2xf32>"))?;
    opsmith::gradient::Differentiation::new().apply(&mut module)?;
    let (x, mask) = (
        array![[1f32, 2.], [3., 4.]],
        array![[false, false], [true, false]],
    );
    for program in crate::support::both_paths(&module) {
        let (_, dq, dk, dv): (Array2<f32>, Array2<f32>, Array2<f32>, Array2<f32>) =
            program.call("f_vjp", (&x, &x, &x, &mask, &x))?;
        assert_eq!(
            [dq, dk, dv],
            [
                Array2::zeros((2, 2)),
                Array2::zeros((2, 2)),
                array![[3., 4.], [0., 0.]]
            ]
        );
    }
    Ok(())
}

#[test]
fn many_narrow_ties_are_counted() -> Result<()> {
    use opsmith::half::f16;
    let (_, dx) = greatest::vjp(
        &Array1::from_elem(65536, f16::ONE),
        &arr0(f16::from_f32(1024.0)),
    )?;
    assert!(dx.iter().all(|it| it.to_f32() == 1.0 / 64.0));
    Ok(())
}

#[op]
fn look_up_any<T: Float>(table: Tensor<T, V>, ids: Tensor<i32, N>, y: Out<T, N>) {
    y[[n]] = table[[ids[[n]]]];
}

#[test]
fn many_narrow_uses_of_an_index_add_up() -> Result<()> {
    use opsmith::half::bf16;
    let ones = |count| Array1::from_elem(count, bf16::ONE);
    let (_, table) = look_up_any::vjp(&ones(2), &Array1::<i32>::ones(4096), &ones(4096))?;
    assert_eq!(table.mapv(bf16::to_f32), array![0., 4096.]);
    Ok(())
}

#[test]
fn a_minimum_that_is_written_as_a_choice_shares_its_tie() -> Result<()> {
    let text = "func.func @least(%a: f32, %b: f32) -> f32 { %c = arith.cmpf olt, %a, %b : f32
          %y = arith.select %c, %a, %b : f32
          return %y : f32 }
        func.func @relu(%a: f32) -> f32 { %zero = arith.constant 0.0 : f32
          %c = arith.cmpf ogt, %a, %zero : f32
          %y = arith.select %c, %a, %zero : f32
          return %y : f32 }";
    let context = super::context();
    let mut module = Module::parse(&context, text)?;
    opsmith::gradient::Differentiation::new().apply(&mut module)?;
    let program = Program::compile(&module, &Target::host())?;
    let least = |a: f32| program.call::<(f32, f32, f32)>("least_vjp", (a, 1f32, 4f32));
    assert_eq!(
        [least(0.)?, least(1.)?, least(2.)?],
        [(0., 4., 0.), (1., 2., 2.), (1., 0., 4.)]
    );
    assert_eq!(
        program.call::<(f32, f32)>("relu_vjp", (0f32, 4f32))?,
        (0., 0.)
    );
    Ok(())
}

#[op]
fn safe_sum(x: Tensor<f64, N>, w: Tensor<f64, K>, y: Out<f64, N>) {
    y[[n]] = if x[[n]] > 0.0 {
        2.0 * sum(|k| x[[n]].log2() * w[[k]])
    } else {
        0.0
    };
}

#[test]
fn a_sum_that_is_not_taken_gives_no_nan() -> Result<()> {
    let (_, dx, dw) = safe_sum::vjp(
        &array![0., 4., f64::NAN],
        &array![1., -1.],
        &Array1::ones(3),
    )?;
    assert_eq!((dx, dw), (Array1::zeros(3), array![4., 4.]));
    Ok(())
}

#[op]
fn masked_nest(x: Tensor<f64, N>, w: Tensor<f64, K>, keep: Tensor<bool, N>, y: Out<f64, N>) {
    y[[n]] = if keep[[n]] {
        sum(|j| w[[j]] * sum(|k| (x[[n]].log2() * w[[k]] + w[[j]]).min(8.0)))
    } else {
        0.0
    };
}

#[op]
fn finite_sum(x: Tensor<f64, N>, w: Tensor<f64, K>, y: Out<f64, N>) {
    total[[n]] = sum(|k| x[[n]].log2() * w[[k]]);
    y[[n]] = if total[[n]].is_finite() {
        total[[n]]
    } else {
        0.0
    };
}

#[test]
fn neither_does_a_nest_under_a_mask_or_a_sum_that_is_tested() -> Result<()> {
    let (x, w, ones) = (array![0., 4., -1.], array![1., 2.], Array1::ones(3));
    let (_, dx, dw) = masked_nest::vjp(&x, &w, &array![false, true, false], &ones)?;
    assert_eq!((dx[0], dx[2], dw), (0., 0., array![16., 20.]));
    let (_, dx, dw) = finite_sum::vjp(&x, &w, &ones)?;
    assert_eq!((dx[0], dx[2], dw), (0., 0., array![2., 2.]));
    Ok(())
}

#[op]
fn other_folds(x: Tensor<f64, N>, w: Tensor<f64, K>, y: Out<f64, N>) {
    y[[n]] = if x[[n]] > 0.0 {
        product(|k| x[[n]].log2() * w[[k]]) + fold(1.0, |all, k| all * x[[n]].log2() + w[[k]])
    } else {
        0.0
    };
}

#[test]
fn nor_does_any_other_fold() -> Result<()> {
    let (_, dx, dw) = other_folds::vjp(&array![0., 4., -1.], &array![1., 2.], &Array1::ones(3))?;
    assert_eq!((dx[0], dx[2], dw), (0., 0., array![10., 5.]));
    Ok(())
}

#[op]
fn masked_dot(a: Tensor<f64, N, K>, b: Tensor<f64, K>, keep: Tensor<bool, N>, y: Out<f64, N>) {
    y[[n]] = if keep[[n]] {
        sum(|k| a[[n, k]] * b[[k]])
    } else {
        0.0
    };
}

#[op]
fn causal_scores(q: Tensor<f64, M, K>, keys: Tensor<f64, N, K>, y: Out<f64, M, N>) {
    y[[m, n]] = if n <= m {
        sum(|k| q[[m, k]] * keys[[n, k]])
    } else {
        0.0
    };
}

#[test]
fn a_factor_under_a_mask_may_be_nan() -> Result<()> {
    let (a, ones) = (array![[1., 2.], [f64::NAN, f64::INFINITY]], Array1::ones(2));
    let (_, da, db) = masked_dot::vjp(&a, &array![3., 4.], &array![true, false], &ones)?;
    assert_eq!((da, db), (array![[3., 4.], [0., 0.]], array![1., 2.]));
    let q = array![[3., 4.], [5., 6.]];
    let (_, dq, keys) = causal_scores::vjp(&q, &a, &array![[1., 1.], [1., 0.]])?;
    assert_eq!(
        (dq, keys),
        (array![[1., 2.], [1., 2.]], array![[8., 10.], [0., 0.]])
    );
    // One that is taken is not hidden.
    let (_, dq, _) = causal_scores::vjp(&q, &a, &Array2::ones((2, 2)))?;
    assert_eq!(dq.row(0), array![1., 2.]);
    assert!(dq.row(1).iter().all(|it| !it.is_finite()));
    Ok(())
}

#[op]
fn chosen_prefix(x: Tensor<f64, N>, w: Tensor<f64, N>, y: Out<f64, N>) {
    y[[n]] = (x[[n]] > 0.0).select(sum(0..n + 1, |k| x[[n]].log2() * w[[k]]), 0.0);
}

#[op]
fn chosen_triangle(
    a: Tensor<f64, M, K>,
    b: Tensor<f64, K, N>,
    c: Tensor<f64, M>,
    y: Out<f64, M, N>,
) {
    y[[m, n]] = (c[[m]] > 0.0).select(sum(0..=m, |k| a[[m, k]] * b[[k, n]]), 0.0);
}

#[test]
fn a_ranged_sum_that_is_not_selected_gives_no_nan() -> Result<()> {
    let (_, dx, dw) = chosen_prefix::vjp(&array![-1., 4., 0.], &Array1::ones(3), &Array1::ones(3))?;
    assert_eq!((dx[0], dx[2], dw), (0., 0., array![2., 2., 0.]));
    let (a, ones) = (array![[1., 1.], [f64::NAN, f64::NAN]], Array2::ones((2, 2)));
    let (_, _, db, _) = chosen_triangle::vjp(&a, &ones, &array![1., -1.], &ones)?;
    assert_eq!(db, array![[1., 1.], [0., 0.]]);
    Ok(())
}

#[test]
fn a_call_or_a_branch_that_is_not_taken_gives_no_nan() -> Result<()> {
    let callees = "func.func private @term(%x: f64, %w: f64) -> f64 { %l = math.log2 %x : f64
          %p = arith.mulf %l, %w : f64
          return %p : f64 }
        func.func private @own(%x: f64, %w: f64) -> f64 attributes {opsmith.vjp = @slope} { return %w : f64 }
        func.func private @slope(%x: f64, %w: f64, %g: f64) -> (f64, f64, f64) { %l = math.log2 %x : f64
          %p = arith.mulf %l, %g : f64
          return %l, %g, %p : f64, f64, f64 }";
    for body in [
        "%t = func.call @term(%x, %w) : (f64, f64) -> f64\n%y = arith.select %c, %t, %zero : f64",
        "%t = func.call @own(%x, %w) : (f64, f64) -> f64\n%y = arith.select %c, %t, %zero : f64",
        "%l = math.log2 %x : f64\n%t = arith.mulf %l, %w : f64
         %y = scf.if %c -> f64 { scf.yield %t : f64 } else { scf.yield %zero : f64 }",
    ] {
        let text = format!(
            "{callees} func.func @f(%x: f64, %w: f64) -> f64 {{ %zero = arith.constant 0.0 : f64
               %c = arith.cmpf ogt, %x, %zero : f64\n{body}\nreturn %y : f64 }}"
        );
        let context = super::context();
        let mut module = Module::parse(&context, &text)?;
        opsmith::gradient::Differentiation::new().apply(&mut module)?;
        let program = Program::compile(&module, &Target::host())?;
        let at = |x: f64| program.call::<(f64, f64, f64)>("f_vjp", (x, 3.0, 1.0));
        assert_eq!((at(-1.)?, at(4.)?.2), ((0., 0., 0.), 2.), "{body}");
    }
    Ok(())
}

#[op]
fn scaled_scores(a: Tensor<f64, M, K>, b: Tensor<f64, N, K>, t: Scalar<f64>, y: Out<f64, M, N>) {
    y[[m, n]] = if t > 0.0 {
        sum(|k| a[[m, k]] * b[[n, k]] * t)
    } else {
        0.0
    };
}

#[test]
fn a_scalar_factor_may_be_nan_too() -> Result<()> {
    let ones = Array2::ones((2, 2));
    let (_, da, db, dt) = scaled_scores::vjp(&ones, &ones, f64::NAN, &ones)?;
    assert_eq!((da, db, dt[[]]), (&ones * 0., &ones * 0., 0.));
    Ok(())
}

#[test]
fn a_masked_product_may_start_from_any_value() -> Result<()> {
    let text = "func.func @f(%a: T, %b: T, %start: T, %c: i1) -> T {
          %s = linalg.matmul ins(%a, %b : T, T) outs(%start : T) -> T
          %y = arith.select %c, %s, %start : T
          return %y : T }";
    let context = super::context();
    let mut module = Module::parse(&context, &text.replace('T', "tensor<?x?xf64>"))?;
    opsmith::gradient::Differentiation::new()
        .wrt([1])
        .apply(&mut module)?;
    let (program, ones) = (
        Program::compile(&module, &Target::host())?,
        Array2::<f64>::ones((2, 2)),
    );
    let start = array![[f64::NAN, f64::INFINITY], [0., f64::NEG_INFINITY]];
    let db = |a: &Array2<f64>, is_taken: bool| {
        let found = program
            .call::<(Array2<f64>, Array2<f64>)>("f_vjp", (a, &ones, &start, is_taken, &ones));
        found.map(|it| it.1)
    };
    let infinite = array![[f64::INFINITY, 1.], [1., 1.]];
    assert_eq!(
        (db(&ones, true)?, db(&infinite, false)?),
        (&ones * 2., &ones * 0.)
    );
    assert!(db(&infinite, true)?.row(0).iter().all(|it| !it.is_finite()));
    Ok(())
}

#[test]
fn a_choice_guards_a_sum_from_another_region_or_as_a_relu() -> Result<()> {
    let text = r#"func.func @f(%x: M, %w: V, %c: i1) -> V {
          %zero = arith.constant 0.0 : f64
          %zeros = arith.constant dense<0.0> : V
          %s = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i)>],
            iterator_types = ["parallel", "reduction"]} ins(%x, %w : M, V) outs(%zeros : V) { ^each(%a: f64, %b: f64, %o: f64):
            %l = math.log2 %a : f64
            %p = arith.mulf %l, %b : f64
            %n = arith.addf %o, %p : f64
            linalg.yield %n : f64 } -> V
          BODY
          return %y : V }"#;
    let choice = |test: &str| {
        format!(
            "linalg.map ins(%s : V) outs(%zeros : V) (%a: f64, %o: f64) {{ %t = arith.cmpf {test}, %a, %zero : f64
               %r = arith.select %t, %a, %zero : f64\nlinalg.yield %r : f64 }}"
        )
    };
    let jumps =
        String::from_iter((0..9).map(|it| format!("cf.cond_br %c, ^b{it}, ^b{it}\n^b{it}: ")));
    for body in [
        format!("%y = {}", choice("ugt")),
        format!("{jumps}%y = {}", choice("ogt")),
        format!(
            "%y = scf.if %c -> V {{ %z = {}\nscf.yield %z : V }} else {{ scf.yield %zeros : V }}",
            choice("ogt")
        ),
    ] {
        let text = text.replace("BODY", &body).replace('M', "tensor<2x2xf64>");
        let context = super::context();
        let mut module = Module::parse(&context, &text.replace('V', "tensor<2xf64>"))?;
        opsmith::gradient::Differentiation::new().apply(&mut module)?;
        let (x, ones) = (array![[0., 2.], [2., 4.]], Array1::<f64>::ones(2));
        let (_, _, dw): (Array1<f64>, Array2<f64>, Array1<f64>) =
            Program::compile(&module, &Target::host())?.call("f_vjp", (&x, &ones, true, &ones))?;
        assert_eq!(dw, array![1., 2.], "{body}");
    }
    Ok(())
}

#[op]
fn embed(table: Tensor<f32, V, D>, ids: Tensor<i32, B, N>, y: Out<f32, B, N, D>) {
    y[[b, n, d]] = table[[ids[[b, n]], d]];
}

#[test]
fn a_repeated_row_gets_each_gradient() -> Result<()> {
    let ids = array![[2, 0, 2], [3, 2, 0]];
    for length in [0, 1, 37] {
        let cotangent =
            Array3::from_shape_fn((2, 3, length), |(b, n, d)| (100 * b + 10 * n + d) as f32);
        let mut expected = Array2::zeros((4, length));
        for ((b, n, d), term) in cotangent.indexed_iter() {
            expected[[ids[[b, n]] as usize, d]] += term;
        }
        assert_eq!(embed::vjp(&expected, &ids, &cotangent)?.1, expected);
    }
    Ok(())
}
