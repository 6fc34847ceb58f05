//! A loop that writes only parts of a tensor need not save the whole for each round. It saves the parts that it overwrites,
//! and the backward loop puts those back into the loop's result.

use super::values::{contents, look_up};
use crate::stock::slices::Slice;
use opsmith_builder::ir::{Block, Mapping};
use opsmith_builder::{Builder, Op, Result, Value};

pub struct Undo<'f> {
    /// The tensor's place among the values that the loop carries.
    pub position: usize,
    /// The tensor at the start of a round.
    pub argument: Value<'f>,
    /// Each insertion, from the last to the first, with what it overwrites.
    steps: Vec<(Op<'f>, Value<'f>)>,
}

impl<'f> Undo<'f> {
    /// If `body` only inserts into the tensor at `position`, this adds the ops that read the old parts.
    pub fn new(
        builder: &Builder<'f>,
        body: Block<'f>,
        position: usize,
        argument: Value<'f>,
    ) -> Result<Option<Self>> {
        let is_insertion = |op: &Op<'f>| {
            op.block() == Some(body) && matches!(op.name(), "tensor.insert" | "tensor.insert_slice")
        };
        let (mut tensor, mut insertions) = (contents(body).1[position], Vec::new());
        while let Some(op) = tensor.definition().filter(is_insertion) {
            insertions.push(op);
            tensor = op.operands()[1];
        }
        if tensor != argument {
            return Ok(None);
        }
        let mut steps = Vec::new();
        for op in insertions {
            let (before, operands) = (&builder.before(op), op.operands());
            let old = match Slice::read(op) {
                Some(slice) => slice.build(
                    before,
                    "tensor.extract_slice",
                    &[operands[1]],
                    operands[0].type_ref(),
                )?,
                None => before.load(operands[1], &operands[2..])?,
            };
            steps.push((op, old));
        }
        Ok(Some(Self {
            position,
            argument,
            steps,
        }))
    }

    /// The values of the body that [`restore`](Self::restore) needs.
    pub fn needs(&self) -> Vec<Value<'f>> {
        let mut values = Vec::new();
        for &(op, old) in &self.steps {
            values.extend(
                op.operands()[2..]
                    .iter()
                    .filter(|it| it.block() == op.block()),
            );
            values.push(old);
        }
        values
    }

    /// The tensor before a round, from that `after` it.
    pub fn restore(
        &self,
        builder: &Builder<'f>,
        mapping: &Mapping<'f>,
        after: Value<'f>,
    ) -> Result<Value<'f>> {
        self.steps.iter().try_fold(after, |tensor, &(op, old)| {
            let mut operands = vec![mapping[&old], tensor];
            operands.extend(op.operands()[2..].iter().map(|&it| look_up(mapping, it)));
            builder
                .remake(op)
                .operands(&operands)
                .value(tensor.type_ref())
        })
    }
}
