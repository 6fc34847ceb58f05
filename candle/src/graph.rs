//! A custom op of candle has at most three inputs. So each input joins a chain of scalar tokens, and the output hangs on the last.
//!
//! On the way back, the output's op computes all gradients at once, and each link of the chain hands out one.

use crate::arguments::Receiver;
use candle_core::{
    CpuStorage, CustomOp1, CustomOp2, DType, Device, Error, Layout, Result, Shape, Tensor, bail,
};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};

/// The gradients that wait for their link, by position. Several threads may go back through one graph at once.
type Waiting = Arc<Mutex<HashMap<(ThreadId, usize), Tensor>>>;

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// `output` as a tensor. Given its cotangent, `vjp` gives the output again, and then a gradient for each of `receivers`.
pub fn connect(
    output: (CpuStorage, Shape),
    receivers: Vec<Receiver>,
    vjp: impl Fn(&Tensor) -> Result<Vec<Tensor>> + Send + Sync + 'static,
) -> Result<Tensor> {
    let waiting = Waiting::default();
    let mut token = Tensor::zeros((), DType::F32, &Device::Cpu)?;
    let mut is_wanted = vec![false; receivers.len()];
    for (position, receiver) in receivers.iter().enumerate() {
        if let Receiver::Tensor(input) = receiver
            && input.track_op()
        {
            token = token.apply_op2(
                input,
                Link {
                    position,
                    waiting: waiting.clone(),
                },
            )?;
            is_wanted[position] = true;
        }
    }
    token.apply_op1(Output {
        output: Mutex::new(Some(output)),
        vjp,
        is_wanted,
        waiting,
    })
}

struct Link {
    position: usize,
    waiting: Waiting,
}

impl CustomOp2 for Link {
    fn name(&self) -> &'static str {
        "opsmith-input"
    }

    fn cpu_fwd(
        &self,
        _: &CpuStorage,
        _: &Layout,
        _: &CpuStorage,
        _: &Layout,
    ) -> Result<(CpuStorage, Shape)> {
        Ok((CpuStorage::F32(vec![0.0]), Shape::from(())))
    }

    fn bwd(
        &self,
        token: &Tensor,
        _: &Tensor,
        _: &Tensor,
        _: &Tensor,
    ) -> Result<(Option<Tensor>, Option<Tensor>)> {
        let gradient = lock(&self.waiting).remove(&(thread::current().id(), self.position));
        Ok((token.track_op().then(|| token.detach()), gradient))
    }
}

struct Output<F> {
    output: Mutex<Option<(CpuStorage, Shape)>>,
    vjp: F,
    is_wanted: Vec<bool>,
    waiting: Waiting,
}

impl<F: Fn(&Tensor) -> Result<Vec<Tensor>>> CustomOp1 for Output<F> {
    fn name(&self) -> &'static str {
        "opsmith-output"
    }

    fn cpu_fwd(&self, _: &CpuStorage, _: &Layout) -> Result<(CpuStorage, Shape)> {
        lock(&self.output)
            .take()
            .ok_or_else(|| Error::msg("the output has been taken"))
    }

    fn bwd(&self, token: &Tensor, _: &Tensor, cotangent: &Tensor) -> Result<Option<Tensor>> {
        let gradients = (self.vjp)(cotangent)?.split_off(1);
        if gradients.len() != self.is_wanted.len() {
            bail!(
                "the op has {} arguments that are floats, but {} gradients",
                self.is_wanted.len(),
                gradients.len()
            );
        }
        let wanted = gradients
            .into_iter()
            .enumerate()
            .filter(|it| self.is_wanted[it.0]);
        lock(&self.waiting).extend(
            wanted.map(|(position, gradient)| ((thread::current().id(), position), gradient)),
        );
        Ok(Some(token.detach()))
    }
}
