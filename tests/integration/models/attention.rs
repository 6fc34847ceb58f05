//! Cases of attention that other compilers have got wrong.

use crate::support::both_paths;
use opsmith::dialects::nn;
use opsmith::ndarray::{Array, Array2, Array4, ArrayD, Dimension, array};
use opsmith::prelude::*;
use opsmith::{ErrorKind, Native};

/// Attention with queries and keys of ones, on both paths and with static and dynamic lengths.
fn attend<T: Native, D: Dimension, M: Dimension>(
    query: &[usize],
    value: Array<f32, D>,
    mask: Array<T, M>,
) -> Result<Vec<f32>> {
    let mut key = value.shape().to_vec();
    key[query.len() - 1] = query[query.len() - 1];
    let (query, key) = (ArrayD::<f32>::ones(query), ArrayD::<f32>::ones(key));
    let (context, mut results) = (Context::new(), Vec::new());
    for is_dynamic in [false, true] {
        let mut module = Module::new(&context);
        let of = |shape: &[usize]| {
            tensor::<f32>((0..shape.len()).map(|axis| {
                if is_dynamic && axis + 2 >= shape.len() {
                    DYNAMIC
                } else {
                    shape[axis]
                }
            }))
        };
        let inputs = [
            of(query.shape()),
            of(key.shape()),
            of(value.shape()),
            tensor::<T>(mask.shape().iter().copied()),
        ];
        module.func("main", inputs, |f, [q, k, v, mask]| {
            Ok([f.emit(nn::attention(q, k, v).mask(mask))?])
        })?;
        module.verify()?;
        for program in both_paths(&module) {
            results.push(program.call::<ArrayD<f32>>("main", (&query, &key, &value, &mask))?);
        }
    }
    assert!(
        results.iter().all(|result| result == results[0]),
        "{results:?}"
    );
    Ok(results[0].iter().copied().collect())
}

#[test]
fn a_fully_masked_row_gives_zeros() -> Result<()> {
    let value = || array![[5., 6.]];
    assert_eq!(
        attend(&[1, 4], value(), array![[f32::NEG_INFINITY]])?,
        [0., 0.]
    );
    assert_eq!(attend(&[1, 4], value(), array![[false]])?, [0., 0.]);
    assert_eq!(attend(&[1, 4], value(), array![[-1e30f32]])?, [5., 6.]);
    let last_only = Array::from_shape_fn(200, |key| key == 199);
    assert_eq!(
        attend(
            &[1, 4],
            Array2::from_shape_fn((200, 1), |(key, _)| key as f32),
            last_only
        )?,
        [199.]
    );
    Ok(())
}

#[test]
fn a_mask_broadcasts_over_batch_and_heads() -> Result<()> {
    let value = Array4::from_shape_fn((2, 2, 2, 1), |(_, _, key, _)| [5., 7.][key]);
    assert_eq!(
        attend(&[2, 2, 1, 3], value, array![[[[0., f32::NEG_INFINITY]]]])?,
        [5.; 4]
    );
    Ok(())
}

#[test]
fn grouped_heads_take_a_mask_with_the_querys_heads() -> Result<()> {
    let value = || array![[[10.]], [[20.]]];
    assert_eq!(
        attend(&[4, 1, 3], value(), ArrayD::<f32>::zeros(vec![4, 1, 1]))?,
        [10., 10., 20., 20.]
    );
    let error = attend(&[3, 1, 3], value(), array![0f32]).unwrap_err();
    assert!(
        error.message().contains("heads are not a multiple"),
        "{error}"
    );
    Ok(())
}

#[test]
fn a_mask_that_does_not_fit_is_an_error() {
    let error = attend(&[1, 4], array![[5.], [6.]], array![0f32, 0., 0.]).unwrap_err();
    assert!(
        error.kind() == ErrorKind::Ir && error.message().contains("does not broadcast"),
        "{error}"
    );
    let error = attend(&[1, 4], array![[5.]], array![0i32]).unwrap_err();
    assert!(error.message().contains("needs floats or `i1`"), "{error}");
}
