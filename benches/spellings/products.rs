//! Sums over pairs of elements.

use crate::spellings::{Input, Spellings, floats, signed};
use opsmith::dialects::linalg;
use opsmith::prelude::*;

pub fn run() {
    matmul();
    chain();
    triangle();
    distance();
    nibbles();
    complex_filter();
}

fn named_product<'f>(f: &Builder<'f>, [a, b]: [Value<'f>; 2]) -> Result<Value<'f>> {
    f.emit(linalg::matmul(a, b).result(scalar::<f32>()).named())
}

fn matmul() {
    #[op]
    fn formula(a: Tensor<f32, M, K>, b: Tensor<f32, K, N>, y: Out<f32, M, N>) {
        y[[m, n]] = sum(|k| a[[m, k]] * b[[k, n]]);
    }
    #[op]
    fn folded(a: Tensor<f32, M, K>, b: Tensor<f32, K, N>, y: Out<f32, M, N>) {
        y[[m, n]] = fold(0.0, |total, k| a[[m, k]].mul_add(b[[k, n]], total));
    }
    Spellings::of("matmul", [floats(&[384, 512]), floats(&[512, 448])])
        .with("formula", |f, [a, b]| f.emit(formula(a, b)))
        .with("einsum", |f, both| f.emit(einsum("mk,kn->mn", both)))
        .with("named op", named_product)
        .with("fold of mul_add", |f, [a, b]| f.emit(folded(a, b)))
        .with("transposed twice", |f, [a, b]| {
            let turned = f.emit(einsum("kn,mk->nm", [b, a]))?;
            f.emit(linalg::transpose(turned, [1, 0]))
        })
        .with("all products, then sums", |f, both| {
            let products = f.emit(einsum("mk,kn->mnk", both))?;
            f.emit(einsum("mnk->mn", [products]))
        })
        .compare::<f32>();
}

fn chain() {
    #[op]
    fn flat(a: Tensor<f32, I, J>, b: Tensor<f32, J, K>, c: Tensor<f32, K, L>, y: Out<f32, I, L>) {
        y[[i, l]] = sum(|j, k| a[[i, j]] * b[[j, k]] * c[[k, l]]);
    }
    #[op]
    fn nested(a: Tensor<f32, I, J>, b: Tensor<f32, J, K>, c: Tensor<f32, K, L>, y: Out<f32, I, L>) {
        y[[i, l]] = sum(|k| sum(|j| a[[i, j]] * b[[j, k]]) * c[[k, l]]);
    }
    Spellings::of("chain", [(); 3].map(|()| floats(&[256, 256])))
        .with("one sum", |f, [a, b, c]| f.emit(flat(a, b, c)))
        .with("nested sums", |f, [a, b, c]| f.emit(nested(a, b, c)))
        .with("einsum", |f, all| f.emit(einsum("ij,jk,kl->il", all)))
        .with("two named ops", |f, [a, b, c]| {
            named_product(f, [named_product(f, [a, b])?, c])
        })
        .compare::<f32>();
}

fn triangle() {
    #[op]
    fn guarded(l: Tensor<f32, N, N>, x: Tensor<f32, N, M>, y: Out<f32, N, M>) {
        y[[i, m]] = sum(|j| if j <= i { l[[i, j]] * x[[j, m]] } else { 0.0 });
    }
    #[op]
    fn ranged(l: Tensor<f32, N, N>, x: Tensor<f32, N, M>, y: Out<f32, N, M>) {
        y[[i, m]] = sum(0..=i, |j| l[[i, j]] * x[[j, m]]);
    }
    #[op]
    fn weighted(l: Tensor<f32, N, N>, x: Tensor<f32, N, M>, y: Out<f32, N, M>) {
        y[[i, m]] = sum(|j| (j <= i) as f32 * l[[i, j]] * x[[j, m]]);
    }
    #[op]
    fn lower(l: Tensor<f32, N, N>, y: Out<f32, N, N>) {
        y[[i, j]] = if j <= i { l[[i, j]] } else { 0.0 };
    }
    Spellings::of("triangle", [floats(&[768, 768]), floats(&[768, 256])])
        .with("if in the sum", |f, [l, x]| f.emit(guarded(l, x)))
        .with("range 0..=i", |f, [l, x]| f.emit(ranged(l, x)))
        .with("times the condition", |f, [l, x]| f.emit(weighted(l, x)))
        .with("tril, then matmul", |f, [l, x]| {
            named_product(f, [f.emit(lower(l))?, x])
        })
        .compare::<f32>();
}

fn distance() {
    #[op]
    fn formula(a: Tensor<f32, M, K>, b: Tensor<f32, N, K>, y: Out<f32, M, N>) {
        y[[m, n]] = sum(|k| (a[[m, k]] - b[[n, k]]).square()).sqrt();
    }
    #[op]
    fn powers(a: Tensor<f32, M, K>, b: Tensor<f32, N, K>, y: Out<f32, M, N>) {
        y[[m, n]] = sum(|k| (a[[m, k]] - b[[n, k]]).powf(2.0)).powf(0.5);
    }
    #[op]
    fn differences(a: Tensor<f32, M, K>, b: Tensor<f32, N, K>, y: Out<f32, M, N, K>) {
        y[[m, n, k]] = a[[m, k]] - b[[n, k]];
    }
    #[op]
    fn expanded(a: Tensor<f32, M, K>, b: Tensor<f32, N, K>, y: Out<f32, M, N>) {
        y[[m, n]] = (sum(|k| a[[m, k]].square()) + sum(|k| b[[n, k]].square())
            - 2.0 * sum(|k| a[[m, k]] * b[[n, k]]))
        .sqrt();
    }
    Spellings::of("distance", [floats(&[512, 64]), floats(&[640, 64])])
        .with("formula", |f, [a, b]| f.emit(formula(a, b)))
        .with("powf", |f, [a, b]| f.emit(powers(a, b)))
        .with("differences, then einsum", |f, [a, b]| {
            let all = f.emit(differences(a, b))?;
            f.emit(linalg::sqrt(f.emit(einsum("mnk,mnk->mn", [all, all]))?))
        })
        .with("norms less products", |f, [a, b]| f.emit(expanded(a, b)))
        .compare::<f32>();
}

fn nibbles() {
    #[op]
    fn chosen(w: Tensor<u8, N, H>, x: Tensor<f32, K>, y: Out<f32, N>) {
        y[[n]] = sum(|k| {
            let byte = w[[n, k / 2]];
            let nibble = if k % 2 == 0 { byte & 15 } else { byte >> 4 };
            (nibble as f32 - 8.0) * x[[k]]
        });
    }
    #[op]
    fn shifted(w: Tensor<u8, N, H>, x: Tensor<f32, K>, y: Out<f32, N>) {
        y[[n]] = sum(|k| (((w[[n, k / 2]] >> (k % 2 * 4) as u8) & 15) as f32 - 8.0) * x[[k]]);
    }
    #[op]
    fn by_bytes(w: Tensor<u8, N, H>, x: Tensor<f32, { 2 * H }>, y: Out<f32, N>) {
        y[[n]] = sum(|h| {
            ((w[[n, h]] & 15) as f32 - 8.0) * x[[2 * h]]
                + ((w[[n, h]] >> 4) as f32 - 8.0) * x[[2 * h + 1]]
        });
    }
    #[op]
    fn decode(w: Tensor<u8, N, H>, y: Out<f32, N, { 2 * H }>) {
        y[[n, k]] = ((w[[n, k / 2]] >> (k % 2 * 4) as u8) & 15) as f32 - 8.0;
    }
    let weights = Input::new(&[2048, 1024], &[], || fastrand::u8(..));
    Spellings::of("nibbles", [weights, floats(&[2048])])
        .with("if k % 2", |f, [w, x]| f.emit(chosen(w, x)))
        .with("shift by k % 2", |f, [w, x]| f.emit(shifted(w, x)))
        .with("sum over bytes", |f, [w, x]| f.emit(by_bytes(w, x)))
        .with("decode, then einsum", |f, [w, x]| {
            f.emit(einsum("nk,k->n", [f.emit(decode(w))?, x]))
        })
        .compare::<f32>();
}

fn complex_filter() {
    #[op]
    fn formula(x: Tensor<Complex32, N>, taps: Tensor<Complex32, K>, y: Out<Complex32, P>) {
        y[[i]] = sum(|k| x[[i + k]] * taps[[k]]);
    }
    #[op]
    fn planes(x: Tensor<Complex32, N>, taps: Tensor<Complex32, K>, y: Out<Complex32, P>) {
        re[[n]] = x[[n]].re;
        im[[n]] = x[[n]].im;
        y[[i]] =
            sum(|k| re[[i + k]] * taps[[k]].re - im[[i + k]] * taps[[k]].im).complex(sum(|k| {
                re[[i + k]] * taps[[k]].im + im[[i + k]] * taps[[k]].re
            }));
    }
    let numbers = |length| Input::new(&[length], &[], || Complex32::new(signed(), signed()));
    Spellings::of("complex_filter", [numbers(100_000), numbers(64)])
        .with("formula", |f, [x, taps]| f.emit(formula(x, taps)))
        .with("named op", |f, [x, taps]| {
            f.emit(
                linalg::conv_1d(x, taps)
                    .result(scalar::<Complex32>())
                    .named(),
            )
        })
        .with("parts by hand", |f, [x, taps]| f.emit(planes(x, taps)))
        .compare::<Complex32>();
}
