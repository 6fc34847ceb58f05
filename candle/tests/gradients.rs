//! The adapter against candle's own ops.

mod cases;

use candle_core::{DType, Device, Result, Tensor, Var};
use cases::{Op, cases, filled};
use ndarray::{Array0, Array1, ArrayView1, arr0};
use opsmith_candle::apply;

/// The output of `op`, and the gradient of each input when the output has the gradient `cotangent`.
fn step(op: Op, inputs: &[Var], cotangent: &Tensor) -> Result<Vec<Tensor>> {
    let output = op(inputs)?;
    let mut gradients = output.mul(cotangent)?.backward()?;
    Ok([output]
        .into_iter()
        .chain(inputs.iter().filter_map(|it| gradients.remove(it)))
        .collect())
}

#[track_caller]
fn assert_close(ours: &Tensor, theirs: &Tensor) {
    assert_eq!(ours.dims(), theirs.dims());
    let [ours, theirs] =
        [ours, theirs].map(|it| it.flatten_all().unwrap().to_vec1::<f32>().unwrap());
    // The inputs are near one, so a smaller result has lost digits to cancellation on both sides.
    let scale = theirs.iter().fold(1_f32, |most, it| most.max(it.abs()));
    assert!(
        ours.iter()
            .zip(&theirs)
            .all(|(a, b)| (a - b).abs() <= 2e-5 * scale),
        "{ours:?}\n{theirs:?}"
    );
}

#[test]
fn outputs_and_gradients_are_those_of_candles_ops() -> Result<()> {
    for (matrix, heads) in [
        ([1, 2], [1, 2, 1]),
        ([7, 33], [2, 19, 5]),
        ([130, 257], [3, 70, 32]),
    ] {
        for case in cases(matrix, heads)? {
            let cotangent = filled(case.inputs[0].dims(), 9)?;
            let (ours, theirs) = (
                step(case.ours, &case.inputs, &cotangent)?,
                step(case.theirs, &case.inputs, &cotangent)?,
            );
            assert_eq!(ours.len(), case.inputs.len() + 1, "{}", case.name);
            ours.iter()
                .zip(&theirs)
                .for_each(|(a, b)| assert_close(a, b));
        }
    }
    Ok(())
}

#[test]
fn views_of_any_layout_pass_their_gradients_on() -> Result<()> {
    let x = Var::from_tensor(&filled(&[6, 5], 1)?)?;
    for view in [
        x.t()?,
        x.narrow(0, 2, 3)?,
        x.narrow(1, 1, 3)?,
        x.get(1)?.broadcast_as((4, 5))?,
    ] {
        let cotangent = filled(view.dims(), 2)?;
        let gradient = |y: Tensor| {
            Ok::<_, candle_core::Error>(y.mul(&cotangent)?.backward()?.remove(&x).unwrap())
        };
        let theirs = view.exp()?.broadcast_div(&view.exp()?.sum_keepdim(1)?)?;
        assert_close(
            &gradient(apply!(shipped::softmax, shipped::softmax_vjp, view)?)?,
            &gradient(theirs)?,
        );
    }
    Ok(())
}

type Row<'a> = ArrayView1<'a, f32>;
type Gradients = (
    Array1<f32>,
    Array1<f32>,
    Array0<f32>,
    Array1<f32>,
    Array1<f32>,
    Array1<f32>,
);

fn mix(a: Row, scale: f32, b: Row, _: ArrayView1<u32>, c: Row, d: Row) -> Result<Array1<f32>> {
    Ok(&a * scale + &b * 2.0 + &c * &d)
}

fn mix_vjp(
    a: Row,
    scale: f32,
    b: Row,
    ids: ArrayView1<u32>,
    c: Row,
    d: Row,
    dy: Row,
) -> Result<Gradients> {
    Ok((
        mix(a, scale, b, ids, c, d)?,
        &dy * scale,
        arr0(dy.dot(&a)),
        &dy * 2.0,
        &dy * &d,
        &dy * &c,
    ))
}

#[test]
fn many_arguments_of_each_kind_get_their_own_gradients() -> Result<()> {
    let (x, w) = (
        Var::new(&[1f32, 2.], &Device::Cpu)?,
        Var::new(&[3f32, 4.], &Device::Cpu)?,
    );
    let (fixed, ids) = (
        Tensor::new(&[10f32, 20.], &Device::Cpu)?,
        Tensor::new(&[0u32], &Device::Cpu)?,
    );
    let y = apply!(mix, mix_vjp, x, 5.0, &w, ids, x, fixed)?;
    assert_eq!(y.to_vec1::<f32>()?, [21., 58.]);
    for _ in 0..2 {
        let gradients = y.backward()?;
        assert_eq!(gradients.get(&x).unwrap().to_vec1::<f32>()?, [15., 25.]);
        assert_eq!(gradients.get(&w).unwrap().to_vec1::<f32>()?, [2., 2.]);
    }
    Ok(())
}

#[test]
fn inputs_beyond_three_get_their_gradients_through_a_chain() -> Result<()> {
    let [x, b, c, d] = [1f32, 2., 3., 4.].map(|it| Var::new(&[it], &Device::Cpu).unwrap());
    let (ids, mut y) = (Tensor::new(&[0u32], &Device::Cpu)?, x.as_tensor().clone());
    for _ in 0..100 {
        y = apply!(mix, mix_vjp, y, 1.0, b, ids, c, &&d)?;
    }
    let gradients = y.backward()?;
    let found = [x, b, c, d].map(|it| gradients.get(&it).unwrap().to_vec1::<f32>().unwrap()[0]);
    assert_eq!(found, [1., 200., 400., 300.]);
    Ok(())
}

#[test]
fn a_tensor_that_does_not_fit_is_an_error() -> Result<()> {
    let x = filled(&[2, 3], 0)?;
    let error = |x: Tensor, weight: &Tensor| {
        apply!(shipped::rms_norm, shipped::rms_norm_vjp, x, weight)
            .unwrap_err()
            .to_string()
    };
    let wrong_type = error(x.to_dtype(DType::F64)?, &x.get(0)?);
    assert!(wrong_type.contains("rms_norm`, argument `x`") && wrong_type.contains("F64"));
    assert!(
        error(x.clone(), &x).contains("a tensor of 1 dimensions, but this has the shape [2, 3]")
    );
    assert!(error(x.t()?, &x.get(0)?).contains("`rms_norm`"));
    Ok(())
}
