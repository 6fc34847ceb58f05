//! A new generic over the loops of an old one, which keeps only the inputs that it uses.

use super::values::prune_block;
use crate::stock::shapes::empty;
use crate::stock::structured::{Access, Generic};
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::{Builder, Result, Size, Value};

#[derive(Clone)]
pub struct Statement<'f> {
    pub extents: Vec<Size<'f>>,
    pub inputs: Vec<Access<'f>>,
}

impl<'f> Statement<'f> {
    /// Adds an input, unless it has that. Returns its position.
    pub fn input(&mut self, access: Access<'f>) -> usize {
        self.inputs
            .iter()
            .position(|input| *input == access)
            .unwrap_or_else(|| {
                self.inputs.push(access);
                self.inputs.len() - 1
            })
    }

    /// Whether several points write one element at `subscripts`.
    pub fn reduces(&self, subscripts: &[Quantity]) -> Vec<bool> {
        let is_own = |index| subscripts.iter().any(|it| it.as_index() == Some(index));
        let extents = self.extents.iter().enumerate();
        extents
            .map(|(index, extent)| !is_own(index) && extent.known() != Some(1))
            .collect()
    }

    /// Builds it. `body` gets the element of each input, and then that of `output`. If it gives `None`, so does this.
    pub fn build(
        &self,
        builder: &Builder<'f>,
        output: Access<'f>,
        body: impl FnOnce(&Builder<'f>, &[Value<'f>]) -> Result<Option<Value<'f>>>,
    ) -> Result<Option<Value<'f>>> {
        let (reduces, outputs, mut next) = (self.reduces(&output.subscripts), [output], None);
        let draft = Generic::build(
            builder,
            &reduces,
            &self.inputs,
            &outputs,
            |inside, elements| {
                next = body(inside, elements)?;
                Ok(Vec::from_iter(next))
            },
        )?;
        prune_block(builder, draft.body)?;
        let elements = Vec::from_iter(draft.body.arguments());
        let used = Vec::from_iter((0..self.inputs.len()).filter(|&it| !elements[it].is_unused()));
        let mut inputs = Vec::from_iter(used.iter().map(|&it| self.inputs[it].clone()));
        let result = match inputs[..] {
            _ if next.is_none() => None,
            [ref only] if next == Some(elements[used[0]]) && is_same(only, &outputs[0]) => {
                Some(only.value)
            }
            _ => {
                inputs.extend(self.missing_extents(builder, &inputs, &outputs[0])?);
                let built = Generic::build(builder, &reduces, &inputs, &outputs, |inside, own| {
                    let mut arguments = elements.clone();
                    used.iter()
                        .zip(own)
                        .for_each(|(&position, &element)| arguments[position] = element);
                    arguments[self.inputs.len()] = own[inputs.len()];
                    draft.inline_body(inside, &[], arguments)
                })?;
                Some(built.op.result()?)
            }
        };
        builder.erase(draft.op)?;
        Ok(result)
    }

    /// An operand that only gives their extents to the loops that no other has, as the window of a pooling does.
    fn missing_extents(
        &self,
        builder: &Builder<'f>,
        inputs: &[Access<'f>],
        output: &Access<'f>,
    ) -> Result<Option<Access<'f>>> {
        let is_missing = |&index: &usize| {
            !inputs
                .iter()
                .chain([output])
                .any(|access| access.has_loop(index))
        };
        let loops = Vec::from_iter((0..self.extents.len()).filter(is_missing));
        if loops.is_empty() {
            return Ok(None);
        }
        let sizes = Vec::from_iter(loops.iter().map(|&index| self.extents[index]));
        let value = empty(builder, output.value.type_ref().element_type(), &sizes)?;
        Ok(Some(Access {
            value,
            subscripts: loops.into_iter().map(Quantity::index).collect(),
        }))
    }
}

fn is_same<'f>(read: &Access<'f>, written: &Access<'f>) -> bool {
    read.subscripts == written.subscripts
        && read.value.type_ref() == written.value.type_ref()
        && read.is_projection()
}
