//! The layers of neural networks, with PyTorch's meanings. `f16` and `bf16` are computed in `f32`.

pub(crate) mod attend;
pub(crate) mod raise;
mod verify;

pub use ops::*;

#[opsmith_macros::dialect(name = "nn")]
mod ops {
    /// Softmax over the last dimension. A row of -∞ gives NaN.
    #[op]
    pub fn softmax<T: Float>(x: Tensor<T, [B], N>, y: Out<T, [B], N>) {
        top[[..]] = max(|n| x[[.., n]] as T::Wide);
        weight[[.., n]] = (x[[.., n]] as T::Wide - top[[..]]).exp();
        y[[.., n]] = (weight[[.., n]] / sum(|j| weight[[.., j]])) as T;
    }

    /// The logarithm of softmax over the last dimension.
    #[op]
    pub fn log_softmax<T: Float>(x: Tensor<T, [B], N>, y: Out<T, [B], N>) {
        top[[..]] = max(|n| x[[.., n]] as T::Wide);
        total[[..]] = sum(|n| (x[[.., n]] as T::Wide - top[[..]]).exp()).ln();
        y[[.., n]] = (x[[.., n]] as T::Wide - top[[..]] - total[[..]]) as T;
    }

    /// Gives each row a mean of zero and a variance of one, then scales and shifts it.
    #[op]
    pub fn layer_norm<T: Float>(
        x: Tensor<T, [B], N>,
        weight: Tensor<T, N>,
        bias: Tensor<T, N>,
        y: Out<T, [B], N>,
        #[default(1e-5)] eps: f64,
    ) {
        mean[[..]] = sum(|n| x[[.., n]] as T::Wide) / N as T::Wide;
        variance[[..]] = sum(|n| (x[[.., n]] as T::Wide - mean[[..]]).square()) / N as T::Wide;
        scale[[..]] = (variance[[..]] + eps as T::Wide).rsqrt();
        y[[.., n]] = ((x[[.., n]] as T::Wide - mean[[..]]) * scale[[..]] * weight[[n]] as T::Wide
            + bias[[n]] as T::Wide) as T;
    }

    /// Gives each row a root mean square of one, then scales it.
    #[op]
    pub fn rms_norm<T: Float>(
        x: Tensor<T, [B], N>,
        weight: Tensor<T, N>,
        y: Out<T, [B], N>,
        #[default(1e-6)] eps: f64,
    ) {
        power[[..]] = sum(|n| (x[[.., n]] as T::Wide).square()) / N as T::Wide;
        scale[[..]] = (power[[..]] + eps as T::Wide).rsqrt();
        y[[.., n]] = (x[[.., n]] as T::Wide * scale[[..]] * weight[[n]] as T::Wide) as T;
    }

    /// Normalises each channel by its running statistics, as in inference.
    #[op]
    pub fn batch_norm<T: Float>(
        x: Tensor<T, N, C, [B]>,
        mean: Tensor<T, C>,
        variance: Tensor<T, C>,
        weight: Tensor<T, C>,
        bias: Tensor<T, C>,
        y: Out<T, N, C, [B]>,
        #[default(1e-5)] eps: f64,
    ) {
        scale[[c]] = (variance[[c]] as T::Wide + eps as T::Wide).rsqrt();
        y[[n, c, ..]] = ((x[[n, c, ..]] as T::Wide - mean[[c]] as T::Wide)
            * scale[[c]]
            * weight[[c]] as T::Wide
            + bias[[c]] as T::Wide) as T;
    }

    /// The Gaussian error linear unit.
    #[op]
    pub fn gelu<T: Float>(x: Tensor<T, [B]>, y: Out<T, [B]>) {
        y[[..]] = {
            let v = x[[..]] as T::Wide;
            (v * (0.5 * (1.0 + (v / std::f64::consts::SQRT_2).erf()))) as T
        };
    }

    /// `gelu`, approximated with `tanh`.
    #[op]
    pub fn gelu_tanh<T: Float>(x: Tensor<T, [B]>, y: Out<T, [B]>) {
        y[[..]] = {
            let v = x[[..]] as T::Wide;
            let inner = 0.797_884_560_802_865_4 * (v + 0.044715 * v * v * v);
            (0.5 * v * (1.0 + inner.tanh())) as T
        };
    }

    /// `x` times its sigmoid.
    #[op]
    pub fn silu<T: Float>(x: Tensor<T, [B]>, y: Out<T, [B]>) {
        y[[..]] = {
            let v = x[[..]] as T::Wide;
            (v * (1.0 / (1.0 + (-v).exp()))) as T
        };
    }

    /// Rotary position embedding as in Llama, which pairs each feature with the one half a row on.
    #[op]
    pub fn rotary<T: Float>(
        x: Tensor<T, [B], S, { 2 * H }>,
        cos: Tensor<T, S, { 2 * H }>,
        sin: Tensor<T, S, { 2 * H }>,
        y: Out<T, [B], S, { 2 * H }>,
    ) {
        y[[.., s, d]] = {
            let partner = x[[.., s, (d + H) % (2 * H)]] as T::Wide;
            let turned = if d < H { -partner } else { partner };
            (x[[.., s, d]] as T::Wide * cos[[s, d]] as T::Wide + turned * sin[[s, d]] as T::Wide)
                as T
        };
    }

    /// Looks up rows of `table`. An id out of range is an error when the code runs.
    #[op]
    pub fn embedding<T, I: Integer>(
        table: Tensor<T, V, D>,
        ids: Tensor<I, [B]>,
        rows: Out<T, [B], D>,
    ) {
        rows[[.., d]] = table[[ids[[..]], d]];
    }

    /// The first position of the largest element of each row.
    #[op]
    pub fn argmax<T: Real>(x: Tensor<T, [B], N>, position: Out<i64, [B]>) {
        position[[..]] = argmax(|n| x[[.., n]]);
    }

    /// The mean cross-entropy of the rows whose target is not `ignore_index`.
    #[op]
    pub fn cross_entropy<T: Float>(
        logits: Tensor<T, N, C>,
        target: Tensor<i64, N>,
        loss: Out<T>,
        #[default(-100)] ignore_index: i64,
    ) {
        wide[[n, c]] = logits[[n, c]] as T::Wide;
        let likelihood = log_softmax(wide);
        counts[[n]] = target[[n]] != ignore_index;
        loss[[]] = (sum(|n| {
            if counts[[n]] {
                -likelihood[[n, target[[n]]]]
            } else {
                0.0
            }
        }) / sum(|n| counts[[n]] as T::Wide)) as T;
    }

    /// Scaled dot-product attention: `query` is `[.., M, D]`, `key` `[.., N, D]`, `value` `[.., N, E]`.
    ///
    /// - `mask` broadcasts to `[.., M, N]`. A float is added to the scores; a `bool` says what may be seen.
    /// - `scale` is `1 / sqrt(D)` by default. With `causal`, query `m` sees keys up to `m`.
    /// - `key` and `value` may have fewer heads than `query`; each then serves consecutive ones.
    /// - A query that sees no key gives zeros, or NaN without `zero_masked_rows`.
    #[op(
        verify = verify::attention,
        result_types = verify::result_types,
        lower = attend::lower
    )]
    pub fn attention(
        query: Value<Tensor, Float>,
        key: Value<Tensor, Float>,
        value: Value<Tensor, Float>,
        mask: Option<Value<Tensor>>,
        scale: Option<f64>,
        #[default(false)] causal: bool,
        #[default(true)] zero_masked_rows: bool,
    ) -> Value<Tensor, Float>;
}
