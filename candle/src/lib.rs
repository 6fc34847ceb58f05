//! Makes a function that opsmith ships, and its gradient, an op on candle's CPU tensors. See [`apply!`].

mod arguments;
mod graph;

#[doc(hidden)]
pub mod support {
    pub use crate::arguments::{Argument, Arrays, blamed, storage};
    pub use crate::graph::connect;
    pub use candle_core::{Error, Result};
}

/// Calls a shipped function on tensors, and gives its one output as a tensor that `backward()` passes through.
///
/// The first two arguments name the function and its `_vjp`. The others are what the function takes: a `Tensor` or a
/// `Var` for each array, and a number for each scalar. A contiguous tensor is not copied.
///
/// ```
/// use candle_core::{Device, Var};
///
/// let x = Var::new(&[[3f32, 4.]], &Device::Cpu)?;
/// let weight = Var::new(&[1f32, 2.], &Device::Cpu)?;
/// let y = opsmith_candle::apply!(shipped::rms_norm, shipped::rms_norm_vjp, x, weight)?;
/// let gradients = y.sum_all()?.backward()?;
/// assert_eq!(gradients.get(&weight).unwrap().dims(), [2]);
/// # Ok::<(), candle_core::Error>(())
/// ```
///
/// It is an error if a tensor is not on the CPU, or has another element type or rank than the function takes. The
/// gradients have no gradients of their own.
#[macro_export]
macro_rules! apply {
    (@keep $run:path, $vjp:path, [$($kept:ident $given:expr,)*] $first:expr, $($rest:expr,)*) => {{
        let kept = $crate::support::Argument::keep(&$first);
        $crate::apply!(@keep $run, $vjp, [$($kept $given,)* kept $first,] $($rest,)*)
    }};
    (@keep $run:path, $vjp:path, [$($kept:ident $given:expr,)*]) => {
        (move || -> $crate::support::Result<_> {
            let output = $run($($crate::support::blamed($kept.lend().view(), stringify!($run), stringify!($given))?),*).map_err($crate::support::Error::wrap)?;
            let receivers = [$($kept.receiver()),*];
            $crate::support::connect($crate::support::storage(output), receivers.into_iter().flatten().collect(), move |cotangent| {
                let cotangent = $crate::support::Argument::keep(cotangent);
                let results = $vjp($($kept.lend().view()?,)* cotangent.lend().view()?).map_err($crate::support::Error::wrap)?;
                $crate::support::Arrays::into_tensors(results)
            })
        })()
    };
    ($run:path, $vjp:path, $($argument:expr),+ $(,)?) => {
        $crate::apply!(@keep $run, $vjp, [] $($argument,)+)
    };
}
