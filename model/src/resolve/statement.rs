//! A formula's statements run in order. This resolves each in turn, and checks that none is wasted.

use super::{Binding, Resolver};
use crate::Declaration;
use crate::declaration::{DeclaredOperand, Expression, Name, Role, Statement, Syntax};
use crate::error::{Result, fail};
use crate::formula::*;

impl Resolver<'_> {
    /// Resolves the statements. Returns the value of a helper.
    pub(super) fn body(&mut self, declaration: &Declaration) -> Result<Option<NodeId>> {
        let outputs = self.frame.writable.len();
        for statement in &declaration.statements {
            match statement {
                Statement::Let(name, value) => {
                    let mut binding = self.binding(value)?;
                    if !self.frame.on_scalars {
                        binding = self.settle_all(binding, name)?;
                    }
                    self.frame.bind(&name.text, binding);
                }
                Statement::Temporary(_) if self.frame.on_scalars => {}
                Statement::Temporary(declared) => self.declare_temporary(declared)?,
                Statement::Assign {
                    target,
                    indices,
                    operator: None,
                    value,
                } if self.frame.on_scalars && indices.iter().all(is_rest) => {
                    let node = self.value(value)?;
                    self.frame.bind(&target.text, Binding::Value(node));
                }
                Statement::Assign { target, .. } if self.frame.on_scalars => {
                    fail!(
                        target.origin,
                        "`{}` works on scalars here, so it cannot assign the tensor `{target}`",
                        declaration.name
                    )
                }
                Statement::Assign {
                    target,
                    indices,
                    operator,
                    value,
                } => self.assign(target, indices, *operator, value)?,
            }
        }
        for (position, (name, tensor)) in self.frame.writable.iter().enumerate() {
            if position >= outputs && !self.written.contains(tensor) {
                fail!(
                    name.origin,
                    "the temporary `{name}` is never written; assign `{name}[[..]] = ..`, or remove it"
                );
            }
            if !self.written.contains(tensor) {
                fail!(
                    name.origin,
                    "the output `{name}` is never written; assign `{name}[[..]] = ..`, or make it a `Tensor`"
                );
            }
            if position >= outputs && self.formula.tensors[*tensor].contents == Contents::Required {
                fail!(
                    name.origin,
                    "an element of `{name}` is read before it is written; assign it first, or read only the elements before it"
                );
            }
            if position >= outputs && !self.read.contains(tensor) {
                fail!(
                    name.origin,
                    "the temporary `{name}` is never read; use it, or declare it as an `Out<..>` parameter"
                );
            }
        }
        let Some((element, expression)) = &declaration.returns else {
            return Ok(None);
        };
        let (element, value) = (self.element(element)?, self.value(expression)?);
        self.types
            .unify(element, self.type_of(value), expression.origin)?;
        Ok(Some(value))
    }

    fn declare_temporary(&mut self, declared: &DeclaredOperand) -> Result<()> {
        let (name, mut batches) = (&declared.name, self.frame.batches.clone());
        if self.frame.lookup(&name.text, true).is_some() {
            fail!(name.origin, "`{name}` is declared twice; rename one");
        }
        for size in &declared.shape {
            if let Syntax::Batch(batch) = &*size.syntax
                && !batches.contains_key(batch)
            {
                fail!(
                    size.origin,
                    "nothing fixes the dimensions `[{batch}]`; use them in the shape of an operand"
                );
            }
        }
        let element = self.element(declared.element.as_ref().unwrap_or(name))?;
        let shape = self.shape(declared, &mut batches)?;
        self.add_temporary(name, element, shape);
        Ok(())
    }

    /// A temporary that statements can name.
    pub(super) fn add_temporary(
        &mut self,
        name: &Name,
        element: TypeSlot,
        shape: Vec<Dimension>,
    ) -> TensorId {
        let tensor = self.temporary(&name.text, element, shape);
        self.frame.bind(&name.text, Binding::Tensor(tensor));
        self.frame.writable.push((name.clone(), tensor));
        tensor
    }

    fn settle_all(&mut self, binding: Binding, name: &Name) -> Result<Binding> {
        match binding {
            Binding::Value(node) => self.settle(node, name).map(Binding::Value),
            Binding::Tuple(parts) => {
                let parts = parts.into_iter().map(|part| self.settle_all(part, name));
                parts.collect::<Result<_>>().map(Binding::Tuple)
            }
            other => Ok(other),
        }
    }

    /// Computes a value with no indices here and once, if it is costly or if a later statement
    /// could change what it reads.
    pub(super) fn settle(&mut self, value: NodeId, name: &Name) -> Result<NodeId> {
        let is_unsettled = |&node: &NodeId| match &self.formula.nodes[node].kind {
            NodeKind::Read(read) => matches!(
                self.formula.tensors[read.tensor].role,
                None | Some(Role::Output)
            ),
            kind => matches!(kind, NodeKind::Reduce(_)),
        };
        if !self.formula.descendants(value).iter().any(is_unsettled) {
            return Ok(value);
        }
        let target = self.temporary(&name.text, self.type_of(value), Vec::new());
        self.assign_whole(target, Vec::new(), value)?;
        Ok(self.whole(target))
    }
}

pub(super) fn is_rest(expression: &Expression) -> bool {
    matches!(*expression.syntax, Syntax::Rest)
}
