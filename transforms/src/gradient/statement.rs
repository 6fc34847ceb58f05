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
    pub fn new(extents: Vec<Size<'f>>, inputs: impl IntoIterator<Item = Access<'f>>) -> Self {
        let inputs = inputs.into_iter().collect();
        Self { extents, inputs }
    }

    /// Adds an input. Returns its position.
    pub fn input(&mut self, access: Access<'f>) -> usize {
        self.inputs.push(access);
        self.inputs.len() - 1
    }

    /// Whether several points write one element at `subscripts`.
    pub fn reduces(&self, subscripts: &[Quantity]) -> Vec<bool> {
        let is_own = |index| subscripts.iter().any(|it| it.as_index() == Some(index));
        let extents = self.extents.iter().enumerate();
        extents
            .map(|(index, extent)| !is_own(index) && extent.known() != Some(1))
            .collect()
    }

    /// Builds it with one output. `body` gets the element of each input, and that of `output`.
    pub fn build(
        &self,
        builder: &Builder<'f>,
        output: Access<'f>,
        body: impl FnOnce(&Builder<'f>, &[Value<'f>], Value<'f>) -> Result<Value<'f>>,
    ) -> Result<Value<'f>> {
        let results = self.build_all(builder, &[output], |inside, elements, old| {
            Ok(vec![body(inside, elements, old[0])?])
        });
        Ok(results?[0])
    }

    /// Builds it. `body` gets the element of each input, and those of `outputs`.
    pub fn build_all(
        &self,
        builder: &Builder<'f>,
        outputs: &[Access<'f>],
        body: impl FnOnce(&Builder<'f>, &[Value<'f>], &[Value<'f>]) -> Result<Vec<Value<'f>>>,
    ) -> Result<Vec<Value<'f>>> {
        let each = Vec::from_iter(
            outputs
                .iter()
                .map(|output| self.reduces(&output.subscripts)),
        );
        let reduces = (0..self.extents.len()).map(|index| each.iter().any(|own| own[index]));
        let (reduces, count) = (Vec::from_iter(reduces), self.inputs.len());
        let draft = Generic::build(builder, &reduces, &self.inputs, outputs, |inside, all| {
            body(inside, &all[..count], &all[count..])
        })?;
        prune_block(builder, draft.body)?;
        let mut arguments = Vec::from_iter(draft.body.arguments());
        let used = Vec::from_iter((0..count).filter(|&it| !arguments[it].is_unused()));
        let mut inputs = Vec::from_iter(used.iter().map(|&it| self.inputs[it].clone()));
        let results = match (&inputs[..], outputs) {
            ([read], [written])
                if draft.yields() == [arguments[used[0]]] && is_same(read, written) =>
            {
                vec![read.value]
            }
            _ => {
                inputs.extend(self.missing_extents(builder, &inputs, outputs)?);
                let built = Generic::build(builder, &reduces, &inputs, outputs, |inside, own| {
                    for (&position, &element) in used.iter().zip(own) {
                        arguments[position] = element;
                    }
                    arguments[count..].copy_from_slice(&own[inputs.len()..]);
                    draft.inline_body(inside, &[], arguments)
                })?;
                built.op.results().collect()
            }
        };
        builder.erase(draft.op)?;
        Ok(results)
    }

    /// An operand that only gives their extents to the loops that no other has, as the window of a pooling does.
    fn missing_extents(
        &self,
        builder: &Builder<'f>,
        inputs: &[Access<'f>],
        outputs: &[Access<'f>],
    ) -> Result<Option<Access<'f>>> {
        let is_missing = |&index: &usize| {
            !inputs
                .iter()
                .chain(outputs)
                .any(|access| access.has_loop(index))
        };
        let loops = Vec::from_iter((0..self.extents.len()).filter(is_missing));
        if loops.is_empty() {
            return Ok(None);
        }
        let sizes = Vec::from_iter(loops.iter().map(|&index| self.extents[index]));
        let value = empty(builder, outputs[0].value.type_ref().element_type(), &sizes)?;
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
