//! The parameters of an op: type variables, attributes, operands and their sizes.

use super::{Binding, Resolver};
use crate::declaration::{DeclaredOperand, Expression, Name, Role, Syntax};
use crate::error::{Result, count, fail};
use crate::formula::*;
use crate::quantity::{Quantity, Variable, solve};
use crate::{AttributeKind, AttributeValue, Declaration, Element};
use std::collections::{BTreeMap, BTreeSet};

impl Resolver<'_> {
    pub(super) fn signature(&mut self, declaration: &Declaration) -> Result<()> {
        check_names(declaration)?;
        for (position, (name, _)) in declaration.generics.iter().enumerate() {
            let slot = self.types.generic(position);
            self.frame.generics.push((name.text.clone(), slot));
        }
        for position in 0..declaration.attributes.len() {
            self.declare_attribute(declaration, position)?;
        }
        let names = self.declare_sizes(declaration)?;
        let mut batches = BTreeMap::new();
        for operand in &declaration.operands {
            let element = match &operand.element {
                Some(name) => self.element(name)?,
                None if operand.role == Role::Shape => self.types.fixed(Element::F32),
                None => fail!(
                    operand.name.origin,
                    "`{}` needs an element type",
                    operand.name
                ),
            };
            let shape = self.shape(operand, &mut batches)?;
            let tensor = self.temporary(&operand.name.text, element, shape);
            self.formula.tensors[tensor].role = Some(operand.role);
            let binding = match operand.role {
                Role::Scalar => Binding::Value(self.whole(tensor)),
                _ => Binding::Tensor(tensor),
            };
            self.frame.bind(&operand.name.text, binding);
            if operand.role == Role::Output {
                self.frame.writable.push((operand.name.clone(), tensor));
            }
        }
        self.frame.batches = batches;
        let fixed_by_any = self.solvable(|_| true);
        if let Some((name, _)) = names
            .iter()
            .find(|(_, size)| !fixed_by_any.contains_key(size))
        {
            fail!(
                name.origin,
                "nothing fixes the size `{name}`; use it alone as a size of an operand, make it a `usize` attribute, or write `self::{name}` for a Rust constant"
            );
        }
        let fixed_by_inputs = self.solvable(|role| role != Some(Role::Output));
        self.open_sizes
            .retain(|size| !fixed_by_inputs.contains_key(size));
        Ok(())
    }

    /// The sizes that the operands in the chosen roles fix.
    fn solvable(&self, chosen: impl Fn(Option<Role>) -> bool) -> BTreeMap<usize, Quantity> {
        let tensors = self
            .formula
            .tensors
            .iter()
            .filter(|tensor| chosen(tensor.role));
        let some_size = Quantity::size(self.formula.sizes.len());
        let equation = |dimension: &Dimension| match dimension {
            Dimension::Size(size) => Some((size.clone(), some_size.clone())),
            Dimension::Batch(_) => None,
        };
        let equations: Vec<_> = tensors
            .flat_map(|tensor| &tensor.shape)
            .filter_map(equation)
            .collect();
        solve(&equations, &self.open_sizes)
    }

    fn declare_attribute(&mut self, declaration: &Declaration, attribute: usize) -> Result<()> {
        let declared = &declaration.attributes[attribute];
        let name = &declared.name;
        match (&declared.default, declared.kind) {
            (_, AttributeKind::Function(0 | 4..)) => {
                fail!(
                    name.origin,
                    "the function `{name}` must take one, two or three arguments"
                )
            }
            (Some(AttributeValue::Array(items)), AttributeKind::Array(_, length))
                if items.len() != length =>
            {
                fail!(
                    name.origin,
                    "`{name}` takes {}, but its default has {}",
                    count(length, "item"),
                    items.len()
                )
            }
            (Some(default), kind) if !kind.admits(default) => {
                fail!(name.origin, "the default of `{name}` is not a `{kind}`")
            }
            _ => {}
        }
        let mut integer = |item, element: Element, signed| {
            let item = Variable::Attribute {
                attribute,
                item,
                signed,
            };
            match element {
                Element::Index => self.quantity(item.into()),
                _ => self.typed(NodeKind::Integer(item), element),
            }
        };
        let is_signed = |element: Element| element != Element::Index && !element.is_unsigned();
        let binding = match declared.kind {
            AttributeKind::Offset => Binding::Value(integer(0, Element::Index, true)),
            AttributeKind::Array(element, length) => Binding::Array(
                (0..length)
                    .map(|item| integer(item, element, is_signed(element)))
                    .collect(),
            ),
            AttributeKind::Scalar(element) if element.is_integer() || element == Element::Index => {
                Binding::Value(integer(0, element, is_signed(element)))
            }
            AttributeKind::Scalar(element) => {
                Binding::Value(self.typed(NodeKind::Attribute(attribute), element))
            }
            kind => Binding::Function(Operator::Attribute(attribute), kind),
        };
        self.frame.bind(&name.text, binding);
        Ok(())
    }

    /// Makes an open size of each name in a shape that is not an attribute or a constant.
    pub(super) fn declare_sizes(
        &mut self,
        declaration: &Declaration,
    ) -> Result<Vec<(Name, usize)>> {
        let mut pending: Vec<&Expression> = declaration
            .operands
            .iter()
            .flat_map(|operand| &operand.shape)
            .rev()
            .collect();
        let mut names = Vec::new();
        while let Some(expression) = pending.pop() {
            match &*expression.syntax {
                Syntax::Apply(_, _, arguments) => pending.extend(arguments.iter().rev()),
                Syntax::Name(text) if self.frame.lookup(text, false).is_none() => {
                    let is_type = self
                        .frame
                        .generics
                        .iter()
                        .any(|(generic, _)| generic == text);
                    if is_type || Element::from_name(text).is_some() {
                        fail!(
                            expression.origin,
                            "`{text}` is a type, not a size; the element type comes first, and only once"
                        );
                    }
                    if let Some(&value) = declaration.fixed_sizes.get(text) {
                        if !(0..=i64::MAX.into()).contains(&value) {
                            fail!(
                                expression.origin,
                                "the constant `{text}` is {value}, which no size can be"
                            );
                        }
                        let node = self.quantity(value.into());
                        self.frame.bind(text, Binding::Value(node));
                        continue;
                    }
                    let size = self.open_size(text);
                    let node = self.quantity(Quantity::size(size));
                    self.frame.bind(text, Binding::Value(node));
                    names.push((
                        Name {
                            text: text.clone(),
                            origin: expression.origin,
                        },
                        size,
                    ));
                }
                _ => {}
            }
        }
        Ok(names)
    }

    /// The declared shape of `operand`. A `[B]` that is not in `batches` is added to it.
    pub(super) fn shape(
        &mut self,
        operand: &DeclaredOperand,
        batches: &mut BTreeMap<String, Vec<Dimension>>,
    ) -> Result<Vec<Dimension>> {
        let (mut shape, mut batched) = (Vec::new(), false);
        for expression in &operand.shape {
            let Syntax::Batch(name) = &*expression.syntax else {
                let size = self.size(expression)?;
                if size.as_constant().is_some_and(|size| size < 0) {
                    fail!(expression.origin, "a size cannot be negative");
                }
                shape.push(Dimension::Size(size));
                continue;
            };
            if std::mem::replace(&mut batched, true) {
                fail!(
                    expression.origin,
                    "`{}` can have only one group of dimensions; name the other sizes",
                    operand.name
                );
            }
            shape.extend_from_slice(
                batches
                    .entry(name.clone())
                    .or_insert_with(|| vec![self.batch(name)]),
            );
        }
        Ok(shape)
    }

    pub(super) fn batch(&mut self, name: &str) -> Dimension {
        self.formula.batches.push(name.to_owned());
        Dimension::Batch(self.formula.batches.len() - 1)
    }

    pub(super) fn check_loop_order(&self, declaration: &Declaration) -> Result<()> {
        for (position, name) in declaration.loops.iter().enumerate() {
            if self
                .formula
                .indices
                .iter()
                .all(|index| index.name != name.text)
            {
                fail!(
                    name.origin,
                    "`{name}` is not an index of this op; list only the indices of its formula"
                );
            }
            if declaration.loops[..position]
                .iter()
                .any(|earlier| earlier.text == name.text)
            {
                fail!(name.origin, "`{name}` is listed twice; remove one");
            }
        }
        Ok(())
    }
}

fn check_names(declaration: &Declaration) -> Result<()> {
    let generics = declaration.generics.iter().map(|(name, _)| name);
    let operands = declaration.operands.iter().map(|operand| &operand.name);
    let attributes = declaration
        .attributes
        .iter()
        .map(|attribute| &attribute.name);
    let mut seen = BTreeSet::new();
    if let Some(name) = generics
        .clone()
        .chain(operands)
        .chain(attributes)
        .find(|name| !seen.insert(&name.text))
    {
        fail!(name.origin, "`{name}` is declared twice; rename one");
    }
    let returned = declaration.returns.iter().map(|(element, _)| element);
    let used = declaration
        .operands
        .iter()
        .flat_map(|operand| &operand.element)
        .chain(returned);
    if let Some(name) = generics
        .into_iter()
        .find(|name| used.clone().all(|element| element.text != name.text))
    {
        fail!(
            name.origin,
            "nothing fixes the type `{name}`; use it as the element type of an operand"
        );
    }
    let name = &declaration.name;
    let tensor = declaration
        .operands
        .iter()
        .find(|operand| operand.role != Role::Scalar);
    match (&declaration.returns, tensor) {
        (Some(_), Some(DeclaredOperand { name, .. })) => {
            fail!(
                name.origin,
                "a helper that returns a value takes only scalars; an op writes to an `Out<..>` instead"
            )
        }
        (None, _) if declaration.outputs().next().is_none() => fail!(
            name.origin,
            "`{name}` has no output; add an `Out<..>` parameter"
        ),
        _ => {}
    }
    match declaration
        .operands
        .iter()
        .find(|operand| operand.role == Role::Scalar && !operand.shape.is_empty())
    {
        Some(operand) => fail!(
            operand.shape[0].origin,
            "a scalar has no sizes; use `Tensor<..>`"
        ),
        None => Ok(()),
    }
}
