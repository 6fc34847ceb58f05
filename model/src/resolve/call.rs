//! Calls of other ops and of scalar helpers, which are inlined.

use super::read::have_one_rank;
use super::{Binding, Frame, Resolver, Unseen};
use crate::declaration::{Attribute, CallSyntax, DeclaredOperand, Expression, Role, Syntax};
use crate::error::{Result, count, fail};
use crate::formula::*;
use crate::quantity::{Quantity, Variable, solve};
use crate::{AttributeKind, AttributeValue, Constant, Declaration, Element, Error, Origin};
use std::collections::BTreeMap;

impl Resolver<'_> {
    pub(super) fn call(&mut self, call: &CallSyntax, origin: Origin) -> Result<Binding> {
        let arguments: Result<Vec<_>> = call
            .arguments
            .iter()
            .enumerate()
            .map(|(position, argument)| self.argument(call, position, argument))
            .collect();
        let options: Result<Vec<_>> = call
            .options
            .iter()
            .map(|(_, option)| self.binding(option))
            .collect();
        let (mut arguments, options) = (arguments?, options?);
        let Some(callee) = &call.callee else {
            return self.unseen_call(call, &arguments, &options);
        };
        let name = &call.name;

        let inputs = callee.inputs().count();
        let arity = inputs
            + callee
                .attributes
                .iter()
                .filter(|attribute| attribute.default.is_none())
                .count();
        if arguments.len() != arity {
            fail!(
                origin,
                "`{name}` takes {}, but it is given {}",
                count(arity, "argument"),
                arguments.len()
            );
        }
        if let Some((option, _)) = call.options.iter().find(|(option, _)| {
            callee
                .attributes
                .iter()
                .all(|attribute| attribute.name.text != option.text)
        }) {
            fail!(option.origin, "`{name}` has no attribute `{option}`");
        }
        let mut required = arguments.split_off(inputs).into_iter();
        let mut attributes = Vec::new();
        for attribute in &callee.attributes {
            let given = match attribute.default {
                None => required.next(),
                Some(_) => None,
            };
            let chained = call
                .options
                .iter()
                .rposition(|(option, _)| option.text == attribute.name.text);
            attributes.push(chained.map(|position| options[position].clone()).or(given));
        }
        let is_scalar = |(operand, argument): (&DeclaredOperand, &Binding)| {
            operand.role == Role::Input && matches!(argument, Binding::Value(_))
        };
        let on_scalars = callee.returns.is_some() || callee.inputs().zip(&arguments).any(is_scalar);
        // An op runs before the statement that calls it, so of that one's target it reads the old elements.
        for argument in arguments.iter().filter(|_| !on_scalars) {
            if let (Binding::Value(node), Some(target)) = (argument, self.frame.target)
                && self
                    .formula
                    .reads(*node)
                    .any(|(_, read)| read.tensor == target)
            {
                self.mark_read(target, origin)?;
            }
        }
        let caller = std::mem::replace(
            &mut self.frame,
            Frame {
                inlined: true,
                on_scalars,
                ..Frame::default()
            },
        );
        let result = self.inline(callee, arguments, attributes, call.output);
        self.frame = caller;
        result.map_err(|error| Error {
            origin,
            message: format!("in `{name}`: {error}"),
            other: None,
        })
    }

    /// Where a name is both an index and a tensor, the callee decides which is meant.
    fn argument(
        &mut self,
        call: &CallSyntax,
        position: usize,
        argument: &Expression,
    ) -> Result<Binding> {
        let binding = self.binding(argument)?;
        let (Syntax::Name(name), &Binding::Value(node)) = (&*argument.syntax, &binding) else {
            return Ok(binding);
        };
        let tensor = self.named(name, true, argument.origin)?;
        let is_index = matches!(self.formula.nodes[node].kind, NodeKind::Quantity(_));
        if !is_index || matches!(tensor, Binding::Value(_)) {
            return Ok(binding);
        }
        let Some(callee) = &call.callee else {
            if let Binding::Tensor(tensor) = tensor {
                self.read.insert(tensor);
            }
            return Ok(Binding::Unseen(Unseen {
                call: call.name.origin,
                output: 0,
                scalars: vec![node],
            }));
        };
        match callee.inputs().nth(position) {
            Some(operand) if operand.role != Role::Scalar => Ok(tensor),
            _ => Ok(binding),
        }
    }

    fn inline(
        &mut self,
        callee: &Declaration,
        arguments: Vec<Binding>,
        attributes: Vec<Option<Binding>>,
        output: Option<usize>,
    ) -> Result<Binding> {
        for (name, bound) in &callee.generics {
            let slot = self.types.open(None);
            self.types.require(
                slot,
                *bound,
                format!("`{name}` of `{}`", callee.name),
                Origin::default(),
            );
            self.frame.generics.push((name.text.clone(), slot));
        }
        for (attribute, given) in callee.attributes.iter().zip(attributes) {
            let binding = self.pass_attribute(attribute, given)?;
            self.frame.bind(&attribute.name.text, binding);
        }
        let mut tensors = Vec::new();
        let sizes = self.declare_sizes(callee)?;
        for (operand, argument) in callee.inputs().zip(arguments) {
            let binding = self.pass_operand(operand, argument)?;
            if let Binding::Tensor(tensor) = binding {
                tensors.push((operand, tensor));
            }
            self.frame.bind(&operand.name.text, binding);
        }
        let (mut batches, solved) = self.match_shapes(
            &tensors,
            sizes.iter().map(|(_, size)| *size).collect(),
            callee,
        )?;
        for (name, size) in &sizes {
            if let Some(value) = solved.get(size) {
                self.formula.sizes[*size].inferred = Some(value.clone());
                let node = self.quantity(value.clone());
                self.frame.bind(&name.text, Binding::Value(node));
            }
        }
        let mut elements = Vec::new();
        for operand in callee.outputs() {
            let element = self.element(operand.element.as_ref().unwrap_or(&operand.name))?;
            elements.push(element);
            if !self.frame.on_scalars {
                let shape = self.shape(operand, &mut batches)?;
                let tensor =
                    self.temporary(&format!("{}.{}", callee.name, operand.name), element, shape);
                self.frame.bind(&operand.name.text, Binding::Tensor(tensor));
                self.frame.writable.push((operand.name.clone(), tensor));
            }
        }
        self.frame.batches = batches;
        if let Some(value) = self.body(callee)? {
            return Ok(Binding::Value(value));
        }
        let chosen = output
            .or((elements.len() == 1).then_some(0))
            .and_then(|output| callee.outputs().zip(elements).nth(output));
        let Some((operand, element)) = chosen else {
            fail!("choose one of its outputs, as in `{}(..).0`", callee.name)
        };
        let result = self.named(&operand.name.text, true, Origin::default())?;
        if let Binding::Value(node) = result {
            self.types
                .unify(element, self.type_of(node), Origin::default())?;
        }
        Ok(result)
    }

    fn pass_operand(&mut self, operand: &DeclaredOperand, argument: Binding) -> Result<Binding> {
        let name = &operand.name;
        let (found, binding) = match (
            argument,
            operand.role == Role::Scalar || self.frame.on_scalars,
        ) {
            (Binding::Tensor(tensor), false) => {
                if operand.role != Role::Shape {
                    self.mark_read(tensor, Origin::default())?;
                }
                self.read.insert(tensor);
                (
                    self.formula.tensors[tensor].element,
                    Binding::Tensor(tensor),
                )
            }
            (Binding::Value(node), true) if self.frame.on_scalars => {
                (self.type_of(node), Binding::Value(node))
            }
            (Binding::Value(node), true) if self.is_uniform(node) => {
                (self.type_of(node), Binding::Value(self.settle(node, name)?))
            }
            (Binding::Value(_), true) => {
                fail!("`{name}` is one scalar for the whole op, so it cannot depend on an index")
            }
            (_, true) => fail!("`{name}` needs a scalar"),
            (_, false) => fail!("`{name}` needs a tensor"),
        };
        if let Some(element) = &operand.element {
            let expected = self.element(element)?;
            self.types.unify(expected, found, Origin::default())?;
        }
        Ok(binding)
    }

    fn is_uniform(&self, node: NodeId) -> bool {
        let node = &self.formula.nodes[node];
        node.indices.is_empty() && node.accumulators.is_empty()
    }

    fn pass_attribute(&mut self, attribute: &Attribute, given: Option<Binding>) -> Result<Binding> {
        let Attribute {
            name,
            kind,
            default,
        } = attribute;
        let integer = |&value: &i128| Expression::from(Syntax::Integer(value));
        let given = match (given, default) {
            (Some(given), _) => given,
            (None, Some(AttributeValue::Array(items))) => {
                self.binding(&Syntax::List(items.iter().map(integer).collect()).into())?
            }
            (None, Some(AttributeValue::Scalar(value)))
                if *kind == AttributeKind::Scalar(Element::Bool) =>
            {
                self.binding(&Syntax::Bool(*value != Constant::Integer(0)).into())?
            }
            (None, Some(value)) => self.binding(&Syntax::Attribute(value.clone()).into())?,
            (None, None) => fail!("`{name}` needs a value"),
        };
        let mut item = |node: NodeId, element: Element, signed: bool| {
            if !self.is_uniform(node) && !self.frame.on_scalars {
                fail!("the attribute `{name}` cannot depend on an index");
            }
            let expected = self.types.fixed(element);
            self.types
                .unify(expected, self.type_of(node), Origin::default())?;
            let node = if element == Element::Index {
                self.as_index(node)
            } else {
                node
            };
            if let (NodeKind::Quantity(value), false) = (&self.formula.nodes[node].kind, signed) {
                let requirement = Requirement::new(
                    0.into(),
                    Relation::AtMost,
                    value.clone(),
                    format!("the attribute `{name}` is negative"),
                );
                if value.indices().is_empty() {
                    self.formula.requirements.push(requirement);
                }
            }
            Ok(node)
        };
        match (*kind, given) {
            (AttributeKind::Scalar(element), Binding::Value(node)) => {
                item(node, element, false).map(Binding::Value)
            }
            (AttributeKind::Offset, Binding::Value(node)) => {
                item(node, Element::Index, true).map(Binding::Value)
            }
            (AttributeKind::Array(element, length), Binding::Array(items))
                if items.len() == length =>
            {
                items
                    .into_iter()
                    .map(|node| item(node, element, false))
                    .collect::<Result<_>>()
                    .map(Binding::Array)
            }
            (_, Binding::Function(operator, found)) if found == *kind => {
                Ok(Binding::Function(operator, found))
            }
            _ => fail!("the attribute `{name}` needs a `{kind}`"),
        }
    }

    /// Solves the callee's `[B]` and `open` sizes from its arguments, and requires them to agree.
    fn match_shapes(
        &mut self,
        tensors: &[(&DeclaredOperand, TensorId)],
        open: std::collections::BTreeSet<usize>,
        callee: &Declaration,
    ) -> Result<Solution> {
        let (mut batches, mut equations, mut messages) = (BTreeMap::new(), Vec::new(), Vec::new());
        for &(operand, tensor) in tensors {
            let actual = self.formula.tensors[tensor].shape.clone();
            for (position, size) in operand.shape.iter().enumerate() {
                let covered = (actual.len() + position + 1)
                    .checked_sub(operand.shape.len())
                    .and_then(|end| actual.get(position..end));
                if let (Syntax::Batch(name), Some(covered)) = (&*size.syntax, covered) {
                    batches
                        .entry(name.clone())
                        .or_insert_with(|| covered.to_vec());
                }
            }
            let declared = self.shape(operand, &mut batches)?;
            let argument = &self.formula.tensors[tensor].name;
            if !have_one_rank(&declared, &actual) {
                fail!(
                    "`{}` has the shape `<{}>`, but `{argument}` has `<{}>`",
                    operand.name,
                    self.show_shape(&declared),
                    self.show_shape(&actual)
                );
            }
            for (axis, pair) in declared.into_iter().zip(actual).enumerate() {
                if let (Dimension::Size(declared), Dimension::Size(actual)) = pair {
                    messages.push(format!(
                        "dimension {axis} of `{argument}` is not the size `{}` of `{}` in `{}`",
                        self.show(&declared),
                        operand.name,
                        callee.name
                    ));
                    equations.push((declared, actual));
                }
            }
        }
        let solved = solve(&equations, &open);
        for ((declared, actual), message) in equations.into_iter().zip(messages) {
            let declared = declared.substitute(|variable| match variable {
                Variable::Size(size) => solved.get(&size).cloned(),
                _ => None,
            });
            self.formula
                .requirements
                .push(Requirement::equal(actual, declared, message));
        }
        Ok((batches, solved))
    }
}

/// The dimensions of each `[B]` of a callee, and the value of each of its sizes.
type Solution = (BTreeMap<String, Vec<Dimension>>, BTreeMap<usize, Quantity>);
