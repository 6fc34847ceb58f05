//! A new generic over the loops of an old one, which keeps only the inputs that it uses.

use super::values::prune_block;
use crate::stock::shapes::empty;
use crate::stock::structured::{Access, Generic};
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::{Builder, Op, Result, Size, Value};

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

    /// Builds it. `body` gets the element of each input, and then that of `output`.
    pub fn build(
        &self,
        builder: &Builder<'f>,
        output: Access<'f>,
        body: impl FnOnce(&Builder<'f>, &[Value<'f>]) -> Result<Value<'f>>,
    ) -> Result<Value<'f>> {
        let (reduces, outputs) = (self.reduces(&output.subscripts), [output]);
        let body = |inside: &Builder<'f>, elements: &[Value<'f>]| Ok(vec![body(inside, elements)?]);
        let draft = Generic::build(builder, &reduces, &self.inputs, &outputs, body)?;
        prune_block(builder, draft.body)?;
        let elements = Vec::from_iter(draft.body.arguments());
        let used = Vec::from_iter((0..self.inputs.len()).filter(|&it| !elements[it].is_unused()));
        let inputs = used.iter().map(|&it| self.inputs[it].clone());
        let lean = Self::new(self.extents.clone(), inputs);
        let result = match lean.inputs[..] {
            [ref only] if draft.yields() == [elements[used[0]]] && is_same(only, &outputs[0]) => {
                only.value
            }
            _ => {
                let built = lean.build_many(builder, &outputs, |inside, own, old| {
                    let mut arguments = elements.clone();
                    for (&position, &element) in used.iter().zip(own) {
                        arguments[position] = element;
                    }
                    arguments[self.inputs.len()] = old[0];
                    draft.inline_body(inside, &[], arguments)
                });
                built?.result()?
            }
        };
        builder.erase(draft.op)?;
        Ok(result)
    }

    /// Builds it with all its inputs. `body` gets their elements, and those of `outputs`.
    pub fn build_many(
        &self,
        builder: &Builder<'f>,
        outputs: &[Access<'f>],
        body: impl FnOnce(&Builder<'f>, &[Value<'f>], &[Value<'f>]) -> Result<Vec<Value<'f>>>,
    ) -> Result<Op<'f>> {
        let each = Vec::from_iter(
            outputs
                .iter()
                .map(|output| self.reduces(&output.subscripts)),
        );
        let reduces = (0..self.extents.len()).map(|index| each.iter().any(|own| own[index]));
        let mut inputs = self.inputs.clone();
        inputs.extend(self.missing_extents(builder, outputs)?);
        let body = |inside: &Builder<'f>, elements: &[Value<'f>]| {
            body(
                inside,
                &elements[..self.inputs.len()],
                &elements[inputs.len()..],
            )
        };
        Ok(Generic::build(builder, &Vec::from_iter(reduces), &inputs, outputs, body)?.op)
    }

    /// An operand that only gives their extents to the loops that no other has, as the window of a pooling does.
    fn missing_extents(
        &self,
        builder: &Builder<'f>,
        outputs: &[Access<'f>],
    ) -> Result<Option<Access<'f>>> {
        let is_missing = |&index: &usize| {
            !self
                .inputs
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
