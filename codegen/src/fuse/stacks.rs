//! To stack tensors along the last dimension would store each with gaps, after it has been computed.
//! As one generic, the stack fuses with the ops around it, and a tile stores whole vectors.

use opsmith_builder::model::ScalarOp;
use opsmith_builder::model::plan::IntegerPredicate::Eq;
use opsmith_builder::model::quantity::{Quantity, Variable};
use opsmith_builder::{Builder, Result, Size, Value};
use opsmith_transforms::fusion::producers::LONGEST_SHARED_LOOP;
use opsmith_transforms::stock::ops::{is_plain, ops_named};
use opsmith_transforms::stock::structured::{Access, Generic};

pub fn restate_stacks<'f>(module: &Builder<'f>) -> Result<()> {
    for op in ops_named(module, "tensor.concat")? {
        let (builder, parts, whole) = (module.at(op), op.operands(), op.result()?);
        let (count, last) = (parts.len(), whole.shape().len() - 1);
        let is_layer = |&part: &Value| is_plain(part) && part.shape()[last] == Some(1);
        let is_stack = (2..=LONGEST_SHARED_LOOP).contains(&count)
            && whole.shape()[last] == Some(count)
            && whole.shape()[..last] == parts[0].shape()[..last]
            && is_plain(whole)
            && parts.iter().all(is_layer);
        if !is_stack {
            continue;
        }
        let mut sizes = builder.dimensions(parts[0])?;
        sizes[last] = Size::Static(count);
        let output = Access::whole(builder.allocate_like(parts[0], &sizes)?);
        let mut first = output.subscripts.clone();
        first[last] = Quantity::default();
        let inputs = Vec::from_iter(parts.iter().map(|&part| Access::whole(part).at(&first)));
        let body = |inside: &Builder<'f>, elements: &[Value<'f>]| {
            let (layer, mut chosen) = (inside.loop_index(Variable::Index(last))?, elements[0]);
            for (number, &element) in (1..).zip(&elements[1..count]) {
                let is_due = inside.compare_integers(Eq, layer, inside.index(number)?)?;
                chosen = inside.apply(ScalarOp::Select, &[is_due, element, chosen])?;
            }
            Ok(vec![chosen])
        };
        let stack = Generic::build(&builder, &vec![false; last + 1], &inputs, &[output], body)?;
        builder.replace(op, &[stack.op.result()?])?;
    }
    Ok(())
}
