//! Statements: assignments to outputs and temporaries, and `let`.

use super::{Binding, Resolver, Rest};
use crate::declaration::{Expression, Name, Role, Statement, Syntax};
use crate::error::{Result, fail};
use crate::formula::*;
use crate::quantity::Quantity;
use crate::{Declaration, Function, Origin};

impl Resolver<'_> {
    /// Resolves the statements. Returns the value of a helper.
    pub(super) fn body(&mut self, declaration: &Declaration) -> Result<Option<NodeId>> {
        let outputs = self.frame.writable.len();
        for statement in &declaration.statements {
            match statement {
                Statement::Let(name, value) => {
                    let binding = match self.binding(value)? {
                        Binding::Value(node) if !self.frame.on_scalars => {
                            Binding::Value(self.settle(node, name)?)
                        }
                        other => other,
                    };
                    self.frame.bind(&name.text, binding);
                }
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
            if !self.written.contains(tensor) {
                fail!(
                    name.origin,
                    "the output `{name}` is never written; assign `{name}[[..]] = ..`, or make it a `Tensor`"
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
        self.record(Assignment {
            target,
            indices: Vec::new(),
            value,
        })?;
        Ok(self.whole(target))
    }

    fn assign(
        &mut self,
        target: &Name,
        subscripts: &[Expression],
        operator: Option<Function>,
        expression: &Expression,
    ) -> Result<()> {
        let known = self
            .frame
            .writable
            .iter()
            .find(|(name, _)| name.text == target.text)
            .map(|(_, tensor)| *tensor);
        if known.is_none() && self.frame.lookup(&target.text, true).is_some() {
            fail!(
                target.origin,
                "`{target}` is not an output, so it cannot be written; declare it as `Out<..>`, or choose a new name"
            );
        }
        if known.is_none() && operator.is_some() {
            fail!(
                target.origin,
                "`{target}` has no value to accumulate into; assign it with `=` first, or declare it as `Out<..>`"
            );
        }
        let (indices, mut value) = self.nested(target.origin, |resolver| {
            let groups = resolver.bind_target(target, known, subscripts)?;
            let value = resolver.value(expression)?;
            Ok((resolver.target_indices(groups, subscripts)?, value))
        })?;
        self.infer_target(&indices, value, known.is_none())?;
        let tensor = match known {
            Some(tensor) => tensor,
            None => {
                let shape = indices
                    .iter()
                    .map(|&(index, _)| self.formula.indices[index].extent.clone())
                    .collect();
                let tensor = self.temporary(&target.text, self.type_of(value), shape);
                self.frame.bind(&target.text, Binding::Tensor(tensor));
                self.frame.writable.push((target.clone(), tensor));
                tensor
            }
        };
        let indices: Vec<_> = indices.into_iter().map(|(index, _)| index).collect();
        if let Some(function) = operator {
            let previous = self.previous(tensor, &indices, function, target.origin);
            value = self.apply(
                function,
                &[(previous, target.origin), (value, expression.origin)],
                target.origin,
            )?;
        }
        self.types.unify(
            self.formula.tensors[tensor].element,
            self.type_of(value),
            expression.origin,
        )?;
        self.record(Assignment {
            target: tensor,
            indices,
            value,
        })
    }

    /// Binds the indices on the left. Returns one for each name, and `None` for `..`.
    fn bind_target(
        &mut self,
        target: &Name,
        tensor: Option<TensorId>,
        subscripts: &[Expression],
    ) -> Result<Vec<Option<IndexId>>> {
        let spread = tensor
            .map(|tensor| self.spread(tensor, &target.text, subscripts, target.origin))
            .transpose()?;
        self.frame.rest = Rest::Absent;
        let mut groups = Vec::new();
        for (position, subscript) in subscripts.iter().enumerate() {
            let dimensions = spread.as_ref().map(|spread| &spread[position][..]);
            let origin = subscript.origin;
            groups.push(match (&*subscript.syntax, dimensions) {
                (Syntax::Rest, _) if !matches!(self.frame.rest, Rest::Absent) => fail!(origin, "`..` can stand only once among the subscripts"),
                (Syntax::Rest, _) => {
                    self.frame.rest = dimensions.map_or(Rest::Open, |dimensions| Rest::Indices(self.rest_indices(dimensions)));
                    None
                }
                (Syntax::Name(name), _) => {
                    if matches!(self.frame.lookup(name, false), Some(Binding::Value(_))) {
                        fail!(origin, "`{name}` already has a meaning here; each subscript on the left is a new index");
                    }
                    let index = match dimensions {
                        Some(dimensions) => self.index(name, dimensions[0].clone()),
                        None => self.open_index(name),
                    };
                    let node = self.quantity(Quantity::index(index));
                    self.frame.bind(name, Binding::Value(node));
                    Some(index)
                }
                (Syntax::Integer(0), Some([only])) if *only == Dimension::Size(1.into()) => Some(self.index("0", only.clone())),
                _ => fail!(origin, "a subscript on the left must be a plain index, so that each element is written once; move the arithmetic to the right"),
            });
        }
        Ok(groups)
    }

    /// The indices on the left with their places, now that `..` has its meaning.
    fn target_indices(
        &mut self,
        groups: Vec<Option<IndexId>>,
        subscripts: &[Expression],
    ) -> Result<Vec<(IndexId, Origin)>> {
        let rest = std::mem::take(&mut self.frame.rest);
        let mut indices = Vec::new();
        for (group, subscript) in groups.into_iter().zip(subscripts) {
            match (group, &rest) {
                (Some(index), _) => indices.push((index, subscript.origin)),
                (None, Rest::Indices(rest)) => {
                    indices.extend(rest.iter().map(|&index| (index, subscript.origin)))
                }
                (None, _) => fail!(
                    subscript.origin,
                    "nothing fixes the dimensions of `..`; use it in a read on the right"
                ),
            }
        }
        Ok(indices)
    }

    /// The element that a compound assignment starts from.
    fn previous(
        &mut self,
        tensor: TensorId,
        indices: &[IndexId],
        function: Function,
        origin: Origin,
    ) -> NodeId {
        let target = &mut self.formula.tensors[tensor];
        if !self.written.contains(&tensor) && target.contents == Contents::Ignored {
            target.contents = match function {
                Function::Add | Function::Sub => Contents::Accumulated(Function::Add),
                Function::Mul | Function::Div => Contents::Accumulated(Function::Mul),
                Function::And
                | Function::Or
                | Function::Xor
                | Function::Max
                | Function::Min
                | Function::MaxUnsigned
                | Function::MinUnsigned => Contents::Accumulated(function),
                _ => Contents::Required,
            };
        }
        let element = target.element;
        let subscripts = indices
            .iter()
            .map(|&index| self.formula.plain(index))
            .collect();
        let read = Read {
            tensor,
            subscripts,
            guard: Guard::Sizes,
            origins: vec![origin; indices.len()],
        };
        self.node(NodeKind::Read(read), element)
    }

    fn record(&mut self, assignment: Assignment) -> Result<()> {
        let Assignment {
            target,
            indices,
            value,
        } = &assignment;
        let elsewhere = |read: &&Read| {
            read.tensor == *target && !self.formula.is_same_element(&read.subscripts, indices)
        };
        if let Some(read) = self
            .formula
            .reads(*value)
            .map(|(_, read)| read)
            .find(elsewhere)
        {
            let name = &self.formula.tensors[*target].name;
            fail!(
                read.origins[0],
                "`{name}` is read at another position while it is written, and a formula has no recurrences; write a running total as a reduction, as in `sum(|j| if j <= i {{ x[[j]] }} else {{ 0 }})`"
            );
        }
        self.require_in_range(indices, *value)?;
        self.written.insert(*target);
        self.formula.assignments.push(assignment);
        Ok(())
    }
}

pub(super) fn is_rest(expression: &Expression) -> bool {
    matches!(*expression.syntax, Syntax::Rest)
}
