//! Windows and resizes of images.

use crate::spellings::{Input, Spellings, signed};
use opsmith::Size;
use opsmith::dialects::{linalg, tensor as stock};
use opsmith::model::{Container, Element};
use opsmith::prelude::*;

pub fn run() {
    blur();
    convolution();
    pooling();
    upsampling();
}

fn blur() {
    #[op]
    fn along(x: Tensor<u8, H, W, C>, y: Out<u16, H, W, C>) {
        y[[h, w, c]] = sum(|j| [1, 4, 6, 4, 1][j] * x.clamped([h, w + j - 2, c]) as u16);
    }
    #[op]
    fn down(x: Tensor<u16, H, W, C>, y: Out<u8, H, W, C>) {
        y[[h, w, c]] = (sum(|i| [1, 4, 6, 4, 1][i] * x.clamped([h + i - 2, w, c])) >> 8) as u8;
    }
    #[op]
    fn bounded(x: Tensor<u8, H, W, C>, y: Out<u8, H, W, C>) {
        let wide: Tensor<u16, H, W, C>;
        wide[[h, w, c]] = sum(|j| {
            [1, 4, 6, 4, 1][j] * x.get([h, (w + j - 2).max(0).min(W - 1), c]).unwrap() as u16
        });
        y[[h, w, c]] =
            (sum(|i| [1, 4, 6, 4, 1][i] * wide.get([(h + i - 2).max(0).min(H - 1), w, c]).unwrap())
                / 256) as u8;
    }
    #[op]
    fn written_out(x: Tensor<u8, H, W, C>, y: Out<u8, H, W, C>) {
        wide[[h, w, c]] = x.clamped([h, w - 2, c]) as u16
            + 4 * x.clamped([h, w - 1, c]) as u16
            + 6 * x[[h, w, c]] as u16
            + 4 * x.clamped([h, w + 1, c]) as u16
            + x.clamped([h, w + 2, c]) as u16;
        y[[h, w, c]] = ((wide.clamped([h - 2, w, c])
            + 4 * wide.clamped([h - 1, w, c])
            + 6 * wide[[h, w, c]]
            + 4 * wide.clamped([h + 1, w, c])
            + wide.clamped([h + 2, w, c]))
            >> 8) as u8;
    }
    #[op]
    fn padded(x: Tensor<u8, H, W, C>, y: Out<u8, H, W, C>) {
        let large: Tensor<u8, { H + 4 }, { W + 4 }, C>;
        large[[h, w, c]] = x.clamped([h - 2, w - 2, c]);
        wide[[h, w, c]] = sum(|j| [1, 4, 6, 4, 1][j] * large[[h, w + j, c]] as u16);
        y[[h, w, c]] = (sum(|i| [1, 4, 6, 4, 1][i] * wide[[h + i, w, c]]) >> 8) as u8;
    }
    #[op]
    fn square(x: Tensor<u8, H, W, C>, y: Out<u8, H, W, C>) {
        y[[h, w, c]] = (sum(|i, j| {
            [1, 4, 6, 4, 1][i] * [1, 4, 6, 4, 1][j] * x.clamped([h + i - 2, w + j - 2, c]) as u16
        }) >> 8) as u8;
    }
    Spellings::of(
        "blur",
        [Input::new(&[720, 1280, 3], &[], || fastrand::u8(..))],
    )
    .with("two clamped ops", |f, [x]| f.emit(down(along(x))))
    .with("min and max", |f, [x]| f.emit(bounded(x)))
    .with("taps written out", |f, [x]| f.emit(written_out(x)))
    .with("pad, then filter", |f, [x]| f.emit(padded(x)))
    .with("one sum of 25 taps", |f, [x]| f.emit(square(x)))
    .compare::<u8>();
}

fn named_convolution<'f>(f: &Builder<'f>, x: Value<'f>, w: Value<'f>) -> Result<Value<'f>> {
    f.emit(
        linalg::conv_2d_nhwc_hwcf(x, w)
            .result(scalar::<f32>())
            .named(),
    )
}

/// `x` with a border of zeros around its second and third dimensions.
fn stock_pad<'f>(f: &Builder<'f>, x: Value<'f>) -> Result<Value<'f>> {
    let (border, element) = ([0, 1, 1, 0], x.type_ref().element_type());
    let sizes = x.shape().into_iter().zip(border);
    let sizes = sizes.map(|(size, border)| Some(size? + 2 * border as usize));
    let pad = f.op("tensor.pad").operands(&[x]).segments(&[1, 0, 0]);
    let pad = pad
        .attribute("static_low", f.i64_array_attribute(&border))
        .attribute("static_high", f.i64_array_attribute(&border));
    let of = f.tensor_type(sizes, element, None)?;
    let pad = pad.results(&[of]).regions(1).build()?;
    let inside = f.at_end(f.add_block(pad, 0, &[f.index_type(); 4])?);
    inside.emit(stock::r#yield(
        inside.constant(Constant::Float(0.0), element)?,
    ))?;
    pad.result()
}

fn convolution() {
    #[op]
    fn formula(x: Tensor<f32, N, H, W, C>, k: Tensor<f32, 3, 3, C, F>, y: Out<f32, N, H, W, F>) {
        y[[n, h, w, f]] =
            sum(|i, j, c| x.get([n, h + i - 1, w + j - 1, c]).unwrap_or(0.0) * k[[i, j, c, f]]);
    }
    #[op]
    fn read_pad(x: Tensor<f32, N, H, W, C>, y: Out<f32, N, { H + 2 }, { W + 2 }, C>) {
        y[[n, h, w, c]] = x.get([n, h - 1, w - 1, c]).unwrap_or(0.0);
    }
    #[op]
    fn write_pad(x: Tensor<f32, N, H, W, C>, y: Out<f32, N, { H + 2 }, { W + 2 }, C>) {
        y[[n, h + 1, w + 1, c]] = x[[n, h, w, c]];
    }
    #[op]
    fn patches(x: Tensor<f32, N, H, W, C>, y: Out<f32, N, H, W, 3, 3, C>) {
        y[[n, h, w, i, j, c]] = x.get([n, h + i - 1, w + j - 1, c]).unwrap_or(0.0);
    }
    let inputs = [
        Input::new(&[1, 56, 56, 64], &[3], signed),
        Input::new(&[3, 3, 64, 64], &[0, 1, 2, 3], signed),
    ];
    Spellings::of("convolution", inputs)
        .with("tensor.pad, named op", |f, [x, k]| {
            named_convolution(f, stock_pad(f, x)?, k)
        })
        .with("get or zero in the sum", |f, [x, k]| f.emit(formula(x, k)))
        .with("pad by get, named op", |f, [x, k]| {
            named_convolution(f, f.emit(read_pad(x))?, k)
        })
        .with("pad by scatter, named op", |f, [x, k]| {
            named_convolution(f, f.emit(write_pad(x))?, k)
        })
        .with("patches, then einsum", |f, [x, k]| {
            f.emit(einsum("nhwijc,ijcf->nhwf", [f.emit(patches(x))?, k]))
        })
        .compare::<f32>();
}

fn pooling() {
    #[op]
    fn formula(x: Tensor<f32, N, C, H, W>, y: Out<f32, N, C, P, Q>) {
        y[[n, c, p, q]] = max(0..2, 0..2, |i, j| x[[n, c, 2 * p + i, 2 * q + j]]);
    }
    #[op]
    fn written_out(x: Tensor<f32, N, C, H, W>, y: Out<f32, N, C, P, Q>) {
        y[[n, c, p, q]] = x[[n, c, 2 * p, 2 * q]]
            .max(x[[n, c, 2 * p, 2 * q + 1]])
            .max(x[[n, c, 2 * p + 1, 2 * q]].max(x[[n, c, 2 * p + 1, 2 * q + 1]]));
    }
    #[op]
    fn separable(x: Tensor<f32, N, C, H, W>, y: Out<f32, N, C, P, Q>) {
        rows[[n, c, h, q]] = max(0..2, |j| x[[n, c, h, 2 * q + j]]);
        y[[n, c, p, q]] = max(0..2, |i| rows[[n, c, 2 * p + i, q]]);
    }
    #[op]
    fn scattered(x: Tensor<f32, N, C, H, W>, y: Out<f32, N, C, { H / 2 }, { W / 2 }>) {
        y[[n, c, h / 2, w / 2]].max_assign(x[[n, c, h, w]]);
    }
    Spellings::of("pooling", [Input::new(&[1, 64, 112, 112], &[], signed)])
        .with("formula", |f, [x]| f.emit(formula(x)))
        .with("named op", |f, [x]| {
            let window = f.allocate(Container::Tensor, Element::F32, &[Size::Static(2); 2])?;
            let pool = linalg::pooling_nchw_max(x, window).strides([2, 2]);
            f.emit(pool.result(scalar::<f32>()).named())
        })
        .with("taps written out", |f, [x]| f.emit(written_out(x)))
        .with("rows, then columns", |f, [x]| f.emit(separable(x)))
        .with("scatter to h / 2", |f, [x]| f.emit(scattered(x)))
        .compare::<f32>();
}

fn upsampling() {
    #[op]
    fn divided(x: Tensor<f32, C, H, W>, y: Out<f32, C, { 2 * H }, { 2 * W }>) {
        y[[c, h, w]] = x[[c, h / 2, w / 2]];
    }
    #[op]
    fn scaled(x: Tensor<f32, C, H, W>, y: Out<f32, C, { 2 * H }, { 2 * W }>) {
        y[[c, h, w]] = x.clamped([c, (h as f32 * 0.5) as usize, (w as f32 * 0.5) as usize]);
    }
    #[op]
    fn separable(x: Tensor<f32, C, H, W>, y: Out<f32, C, { 2 * H }, { 2 * W }>) {
        wide[[c, h, w]] = x[[c, h, w / 2]];
        y[[c, h, w]] = wide[[c, h / 2, w]];
    }
    #[op]
    fn scattered(x: Tensor<f32, C, H, W>, y: Out<f32, C, { 2 * H }, { 2 * W }>) {
        y[[c, 2 * h, 2 * w]] = x[[c, h, w]];
        y[[c, 2 * h, 2 * w + 1]] = x[[c, h, w]];
        y[[c, 2 * h + 1, 2 * w]] = x[[c, h, w]];
        y[[c, 2 * h + 1, 2 * w + 1]] = x[[c, h, w]];
    }
    Spellings::of("upsampling", [Input::new(&[32, 80, 80], &[], signed)])
        .with("h / 2", |f, [x]| f.emit(divided(x)))
        .with("positions as floats", |f, [x]| f.emit(scaled(x)))
        .with("rows, then columns", |f, [x]| f.emit(separable(x)))
        .with("four scatters", |f, [x]| f.emit(scattered(x)))
        .compare::<f32>();
}
