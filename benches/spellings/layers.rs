//! The layers of sequence models.

use crate::spellings::{Input, Spellings, floats, signed};
use opsmith::dialects::{arith, linalg, nn, tm_tensor};
use opsmith::model::{Container, Element};
use opsmith::prelude::*;

pub fn run() {
    softmax();
    layer_norm();
    rotary_pairs();
    rotary_halves();
    cumulative_sum();
    transposition();
    embedding();
    one_hot();
}

fn softmax() {
    #[op]
    fn expression(x: Tensor<f32, M, N>, y: Out<f32, M, N>) {
        y[[m, n]] = (x[[m, n]] - max(|j| x[[m, j]])).exp()
            / sum(|k| (x[[m, k]] - max(|j| x[[m, j]])).exp());
    }
    #[op]
    fn greatest(x: Tensor<f32, M, N>, y: Out<f32, M>) {
        y[[m]] = max(|n| x[[m, n]]);
    }
    Spellings::of("softmax", [floats(&[512, 1000])])
        .with("nn op", |f, [x]| f.emit(nn::softmax(x)))
        .with("named op", |f, [x]| {
            let (named, last) = (f.op("linalg.softmax"), f.parse_attribute("1 : i64")?);
            let named = named.operands(&[x, x]).attribute("dimension", last);
            named.value(x.type_ref())
        })
        .with("one expression", |f, [x]| f.emit(expression(x)))
        .with("five ops", |f, [x]| {
            let by_row = |function, all, each| {
                let maps = [vec![0, 1], vec![0], vec![0, 1]];
                f.emit(linalg::elementwise(function, [all, each], maps))
            };
            let weights = f.emit(linalg::exp(by_row(BinaryFn::Sub, x, f.emit(greatest(x))?)?))?;
            by_row(BinaryFn::Div, weights, f.emit(einsum("mn->m", [weights]))?)
        })
        .compare::<f32>();
}

fn layer_norm() {
    #[op]
    fn formula(x: Tensor<f32, M, N>, w: Tensor<f32, N>, b: Tensor<f32, N>, y: Out<f32, M, N>) {
        centered[[m, n]] = x[[m, n]] - sum(|j| x[[m, j]]) / N as f32;
        y[[m, n]] = centered[[m, n]] / (sum(|j| centered[[m, j]].powi(2)) / N as f32 + 1e-5).sqrt()
            * w[[n]]
            + b[[n]];
    }
    #[op]
    fn moments(x: Tensor<f32, M, N>, w: Tensor<f32, N>, b: Tensor<f32, N>, y: Out<f32, M, N>) {
        mean[[m]] = sum(|n| x[[m, n]]) / N as f32;
        variance[[m]] = sum(|n| x[[m, n]].square()) / N as f32 - mean[[m]].square();
        y[[m, n]] = (x[[m, n]] - mean[[m]]) * (variance[[m]] + 1e-5).rsqrt() * w[[n]] + b[[n]];
    }
    #[op]
    fn welford(x: Tensor<f32, M, N>, w: Tensor<f32, N>, b: Tensor<f32, N>, y: Out<f32, M, N>) {
        y[[m, n]] = {
            let (mean, total) = fold((0.0, 0.0), |(mean, squares), j| {
                let next = mean + (x[[m, j]] - mean) / (j + 1) as f32;
                (next, squares + (x[[m, j]] - mean) * (x[[m, j]] - next))
            });
            (x[[m, n]] - mean) * (total / N as f32 + 1e-5).rsqrt() * w[[n]] + b[[n]]
        };
    }
    let inputs = [floats(&[512, 768]), floats(&[768]), floats(&[768])];
    Spellings::of("layer_norm", inputs)
        .with("nn op", |f, [x, w, b]| f.emit(nn::layer_norm(x, w, b)))
        .with("centered, over sqrt", |f, [x, w, b]| {
            f.emit(formula(x, w, b))
        })
        .with("mean of squares", |f, [x, w, b]| f.emit(moments(x, w, b)))
        .with("Welford's fold", |f, [x, w, b]| f.emit(welford(x, w, b)))
        .compare::<f32>();
}

/// Heads of 128 features, and the cosines and sines of `angles` for each place in the sequence.
fn rotary_inputs(angles: usize) -> [Input; 3] {
    let table = || Input::new(&[256, angles], &[1], signed);
    [Input::new(&[16, 256, 128], &[2], signed), table(), table()]
}

fn rotary_pairs() {
    #[op]
    fn divided(
        x: Tensor<f32, B, S, D>,
        cos: Tensor<f32, S, H>,
        sin: Tensor<f32, S, H>,
        y: Out<f32, B, S, D>,
    ) {
        y[[b, s, d]] = {
            let (even, odd) = (x[[b, s, d / 2 * 2]], x[[b, s, d / 2 * 2 + 1]]);
            if d % 2 == 0 {
                even * cos[[s, d / 2]] - odd * sin[[s, d / 2]]
            } else {
                even * sin[[s, d / 2]] + odd * cos[[s, d / 2]]
            }
        };
    }
    #[op]
    fn scattered(
        x: Tensor<f32, B, S, D>,
        cos: Tensor<f32, S, H>,
        sin: Tensor<f32, S, H>,
        y: Out<f32, B, S, D>,
    ) {
        y[[b, s, 2 * h]] = x[[b, s, 2 * h]] * cos[[s, h]] - x[[b, s, 2 * h + 1]] * sin[[s, h]];
        y[[b, s, 2 * h + 1]] = x[[b, s, 2 * h]] * sin[[s, h]] + x[[b, s, 2 * h + 1]] * cos[[s, h]];
    }
    #[op]
    fn partnered(
        x: Tensor<f32, B, S, D>,
        cos: Tensor<f32, S, H>,
        sin: Tensor<f32, S, H>,
        y: Out<f32, B, S, D>,
    ) {
        y[[b, s, d]] = {
            let turned = if d % 2 == 0 {
                -x.get([b, s, d + 1]).unwrap()
            } else {
                x.get([b, s, d - 1]).unwrap()
            };
            x[[b, s, d]] * cos[[s, d / 2]] + turned * sin[[s, d / 2]]
        };
    }
    Spellings::of("rotary_pairs", rotary_inputs(64))
        .with("d / 2 and d % 2", |f, [x, cos, sin]| {
            f.emit(divided(x, cos, sin))
        })
        .with("two scatters", |f, [x, cos, sin]| {
            f.emit(scattered(x, cos, sin))
        })
        .with("d + 1 or d - 1", |f, [x, cos, sin]| {
            f.emit(partnered(x, cos, sin))
        })
        .compare::<f32>();
}

fn rotary_halves() {
    #[op]
    fn turned(x: Tensor<f32, B, S, { 2 * H }>, y: Out<f32, B, S, { 2 * H }>) {
        y[[b, s, d]] = if d < H {
            -x.get([b, s, d + H]).unwrap()
        } else {
            x.get([b, s, d - H]).unwrap()
        };
    }
    #[op]
    fn mixed(
        x: Tensor<f32, B, S, D>,
        other: Tensor<f32, B, S, D>,
        cos: Tensor<f32, S, D>,
        sin: Tensor<f32, S, D>,
        y: Out<f32, B, S, D>,
    ) {
        y[[b, s, d]] = x[[b, s, d]] * cos[[s, d]] + other[[b, s, d]] * sin[[s, d]];
    }
    #[op]
    fn scattered(
        x: Tensor<f32, B, S, { 2 * H }>,
        cos: Tensor<f32, S, { 2 * H }>,
        sin: Tensor<f32, S, { 2 * H }>,
        y: Out<f32, B, S, { 2 * H }>,
    ) {
        first[[b, s, h]] = x[[b, s, h]] * cos[[s, h]] - x[[b, s, h + H]] * sin[[s, h]];
        second[[b, s, h]] = x[[b, s, h + H]] * cos[[s, h + H]] + x[[b, s, h]] * sin[[s, h + H]];
        y[[b, s, d]] = if d < H {
            first.get([b, s, d]).unwrap()
        } else {
            second.get([b, s, d - H]).unwrap()
        };
    }
    Spellings::of("rotary_halves", rotary_inputs(128))
        .with("nn op", |f, [x, cos, sin]| f.emit(nn::rotary(x, cos, sin)))
        .with("turn, then mix", |f, [x, cos, sin]| {
            f.emit(mixed(x, turned(x), cos, sin))
        })
        .with("halves, then join", |f, [x, cos, sin]| {
            f.emit(scattered(x, cos, sin))
        })
        .compare::<f32>();
}

fn cumulative_sum() {
    #[op]
    fn recurrence(x: Tensor<f32, M, N>, y: Out<f32, M, N>) {
        y[[m, n]] = y.get([m, n - 1]).unwrap_or(0.0) + x[[m, n]];
    }
    #[op]
    fn started(x: Tensor<f32, M, N>, y: Out<f32, M, N>) {
        y[[m, 0]] = x[[m, 0]];
        y[[m, n + 1]] = y[[m, n]] + x[[m, n + 1]];
    }
    #[op]
    fn guarded(x: Tensor<f32, M, N>, y: Out<f32, M, N>) {
        y[[m, n]] = if n == 0 {
            x[[m, n]]
        } else {
            y.get([m, n - 1]).unwrap() + x[[m, n]]
        };
    }
    #[op]
    fn ranged(x: Tensor<f32, M, N>, y: Out<f32, M, N>) {
        y[[m, n]] = sum(0..=n, |j| x[[m, j]]);
    }
    Spellings::of("cumulative_sum", [floats(&[500, 1000])])
        .with("recurrence", |f, [x]| f.emit(recurrence(x)))
        .with("first, then the rest", |f, [x]| f.emit(started(x)))
        .with("if n == 0", |f, [x]| f.emit(guarded(x)))
        .with("range 0..=n", |f, [x]| f.emit(ranged(x)))
        .with("tm_tensor.scan", |f, [x]| {
            let sizes = f.dimensions(x)?;
            let empty = |sizes| f.allocate(Container::Tensor, Element::F32, sizes);
            let scan = tm_tensor::scan([x], [empty(&sizes)?, empty(&sizes[..1])?], 1, true);
            let sums = scan.body(&[x.type_ref().element_type(); 2], |f, pair| {
                f.emit(tm_tensor::r#yield((arith::addf(pair[0], pair[1]),)))
            });
            Ok(f.emit(sums)?[0])
        })
        .compare::<f32>();
}

fn transposition() {
    #[op]
    fn formula(x: Tensor<f32, M, N>, y: Out<f32, N, M>) {
        y[[n, m]] = x[[m, n]];
    }
    #[op]
    fn checked(x: Tensor<f32, M, N>, y: Out<f32, N, M>) {
        y[[n, m]] = x.get([m, n]).unwrap();
    }
    Spellings::of("transposition", [floats(&[600, 1000])])
        .with("formula", |f, [x]| f.emit(formula(x)))
        .with("einsum", |f, [x]| f.emit(einsum("mn->nm", [x])))
        .with("named op", |f, [x]| {
            f.emit(linalg::transpose(x, [1, 0]).named())
        })
        .with("get", |f, [x]| f.emit(checked(x)))
        .compare::<f32>();
}

const CLASSES: usize = 1000;

fn ids() -> Input {
    Input::new(&[1024], &[], || fastrand::i64(0..CLASSES as i64))
}

fn embedding() {
    #[op]
    fn clamped(table: Tensor<f32, V, D>, ids: Tensor<i64, N>, y: Out<f32, N, D>) {
        y[[n, d]] = table.clamped([ids[[n]], d]);
    }
    #[op]
    fn padded(table: Tensor<f32, V, D>, ids: Tensor<i64, N>, y: Out<f32, N, D>) {
        y[[n, d]] = table.get([ids[[n]], d]).unwrap_or(0.0);
    }
    Spellings::of("embedding", [floats(&[CLASSES, 384]), ids()])
        .with("nn op", |f, [table, ids]| f.emit(nn::embedding(table, ids)))
        .with("clamped", |f, [table, ids]| f.emit(clamped(table, ids)))
        .with("get or zero", |f, [table, ids]| f.emit(padded(table, ids)))
        .compare::<f32>();
}

fn one_hot() {
    #[op]
    fn converted(ids: Tensor<i64, N>, y: Out<f32, N, CLASSES>) {
        y[[n, c]] = (ids[[n]] == c as i64) as f32;
    }
    #[op]
    fn chosen(ids: Tensor<i64, N>, y: Out<f32, N, CLASSES>) {
        y[[n, c]] = if ids[[n]] as usize == c { 1.0 } else { 0.0 };
    }
    #[op]
    fn scattered(ids: Tensor<i64, N>, y: Out<f32, N, CLASSES>) {
        y[[n, ids[[n]]]] = 1.0;
    }
    Spellings::of("one_hot", [ids()])
        .with("comparison as f32", |f, [ids]| f.emit(converted(ids)))
        .with("if", |f, [ids]| f.emit(chosen(ids)))
        .with("scatter", |f, [ids]| f.emit(scattered(ids)))
        .compare::<f32>();
}
