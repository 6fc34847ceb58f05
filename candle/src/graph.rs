//! A custom op of candle has at most three inputs. So more inputs join a tree of scalar tokens, whose root is the output.
//! candle walks a graph by recursion, and a tree keeps that shallow.
//!
//! On the way back, the root computes all gradients at once, and each node hands out those of its own inputs.

use crate::arguments::Receiver;
use candle_core::{CpuStorage, CustomOp3, Device, Error, Layout, Result, Shape, Tensor, bail};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};

const MOST_CHILDREN: usize = 3;

/// The gradients that wait for their node, by position. Several threads may go back through one graph at once.
type Waiting = Arc<Mutex<HashMap<(ThreadId, usize), Tensor>>>;

/// Gives the gradients that are wanted, by position, for a cotangent of the output.
type Backward = Box<dyn Fn(&Tensor) -> Result<Vec<(usize, Tensor)>> + Send + Sync>;

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// What an operand of a node is.
#[derive(Clone, Copy)]
enum Child {
    /// The input at this position.
    Input(usize),
    Token,
    /// It only fills a place.
    Nothing,
}

/// `output` as a tensor. Given its cotangent, `vjp` gives the output again, and then a gradient for each of `receivers`.
pub fn connect(
    output: (CpuStorage, Shape),
    receivers: Vec<Receiver>,
    vjp: impl Fn(&Tensor) -> Result<Vec<Tensor>> + Send + Sync + 'static,
) -> Result<Tensor> {
    let (waiting, mut is_wanted, mut children) = (Waiting::default(), Vec::new(), Vec::new());
    for (position, receiver) in receivers.into_iter().enumerate() {
        let input = receiver.tensor().filter(Tensor::track_op);
        is_wanted.push(input.is_some());
        children.extend(input.map(|input| (Child::Input(position), input)));
    }
    while children.len() > MOST_CHILDREN {
        let token = |group| {
            let zero = (CpuStorage::F32(vec![0.0]), Shape::from(()));
            Ok((Child::Token, Node::apply(group, zero, None, &waiting)?))
        };
        children = children
            .chunks(MOST_CHILDREN)
            .map(token)
            .collect::<Result<_>>()?;
    }
    let backward = move |cotangent: &Tensor| {
        let gradients = vjp(cotangent)?.split_off(1);
        if gradients.len() != is_wanted.len() {
            let (floats, found) = (is_wanted.len(), gradients.len());
            bail!("the op has {floats} arguments that are floats, but {found} gradients");
        }
        Ok(gradients
            .into_iter()
            .enumerate()
            .filter(|it| is_wanted[it.0])
            .collect())
    };
    Node::apply(&children, output, Some(Box::new(backward)), &waiting)
}

struct Node {
    children: [Child; MOST_CHILDREN],
    result: Mutex<Option<(CpuStorage, Shape)>>,
    /// Only the root has it.
    backward: Option<Backward>,
    waiting: Waiting,
}

impl Node {
    /// `result`, as the result of an op on `children`.
    fn apply(
        children: &[(Child, Tensor)],
        result: (CpuStorage, Shape),
        backward: Option<Backward>,
        waiting: &Waiting,
    ) -> Result<Tensor> {
        let filler = match children.first() {
            Some((_, tensor)) => tensor.clone(),
            None => Tensor::new(0f32, &Device::Cpu)?,
        };
        let [first, second, third] =
            [0, 1, 2].map(|it| children.get(it).map_or(&filler, |it| &it.1));
        let node = Self {
            children: [0, 1, 2].map(|it| children.get(it).map_or(Child::Nothing, |it| it.0)),
            result: Mutex::new(Some(result)),
            backward,
            waiting: waiting.clone(),
        };
        first.apply_op3(second, third, node)
    }
}

impl CustomOp3 for Node {
    fn name(&self) -> &'static str {
        "opsmith"
    }

    fn cpu_fwd(
        &self,
        _: &CpuStorage,
        _: &Layout,
        _: &CpuStorage,
        _: &Layout,
        _: &CpuStorage,
        _: &Layout,
    ) -> Result<(CpuStorage, Shape)> {
        let result = lock(&self.result).take();
        result.ok_or_else(|| Error::msg("the output has been taken"))
    }

    fn bwd(
        &self,
        first: &Tensor,
        second: &Tensor,
        third: &Tensor,
        _: &Tensor,
        cotangent: &Tensor,
    ) -> Result<(Option<Tensor>, Option<Tensor>, Option<Tensor>)> {
        let gradients = self
            .backward
            .as_ref()
            .map(|backward| backward(cotangent))
            .transpose()?;
        let (thread, mut waiting) = (thread::current().id(), lock(&self.waiting));
        waiting.extend(
            gradients
                .into_iter()
                .flatten()
                .map(|(position, it)| ((thread, position), it)),
        );
        let given = [0, 1, 2].map(|place| match self.children[place] {
            Child::Input(position) => waiting.remove(&(thread, position)),
            Child::Token => Some([first, second, third][place].detach()),
            Child::Nothing => None,
        });
        Ok(given.into())
    }
}
