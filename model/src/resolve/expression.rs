//! Scalar expressions: names, literals, operators, casts and conditionals.

use super::{Binding, Resolver, Unseen};
use crate::declaration::{Expression, Name, Syntax};
use crate::error::{Result, count, fail};
use crate::formula::*;
use crate::interface::{Assumption, OperandType};
use crate::quantity::{self, Quantity};
use crate::{AttributeKind, AttributeValue, Constant, Element, Elements, Function, Limit, Origin};

/// An argument and its place.
pub(super) type Argument = (NodeId, Origin);

impl Resolver<'_> {
    /// Resolves an expression of any kind: a scalar, a tensor, an array or a function.
    pub(super) fn binding(&mut self, expression: &Expression) -> Result<Binding> {
        let origin = expression.origin;
        self.nested(origin, |resolver| match &*expression.syntax {
            Syntax::Name(name) => resolver.named(name, false, origin),
            Syntax::Call(call) => resolver.call(call, origin),
            Syntax::List(items) => resolver.list(items),
            Syntax::Tuple(parts) => {
                let parts = parts.iter().map(|part| resolver.binding(part));
                parts.collect::<Result<_>>().map(Binding::Tuple)
            }
            Syntax::Field(tuple, position) => resolver.field(tuple, *position, origin),
            Syntax::Arity(tuple, fields) => resolver.arity(tuple, *fields, origin),
            Syntax::Sort(sorting) => resolver.sort(sorting, origin),
            Syntax::If(condition, then, otherwise) => resolver.choice(condition, then, otherwise),
            Syntax::Reduce(reduction) => resolver.reduction(reduction, origin),
            Syntax::Attribute(AttributeValue::Function(function)) => {
                let kind = if function.is_cast() {
                    AttributeKind::Cast
                } else {
                    AttributeKind::Function(function.arity())
                };
                Ok(Binding::Function(Operator::Fixed(*function), kind))
            }
            Syntax::Let(name, value, body) => {
                let value = resolver.binding(value)?;
                resolver.frame.bind(&name.text, value);
                resolver.binding(body)
            }
            syntax => resolver.scalar(syntax, origin).map(Binding::Value),
        })
    }

    pub(super) fn named(&self, name: &str, tensor: bool, origin: Origin) -> Result<Binding> {
        match self.frame.lookup(name, tensor) {
            Some(binding) => Ok(binding.clone()),
            None if tensor => fail!(
                origin,
                "unknown tensor `{name}`; declare it as a parameter, or assign it in an earlier statement"
            ),
            None if name.starts_with(char::is_uppercase) => {
                fail!(
                    origin,
                    "`{name}` is no size of an operand; for a Rust constant, write `self::{name}`; for a size, use it in the shape of an operand, or make it a `usize` attribute"
                )
            }
            None => fail!(
                origin,
                "`{name}` is not bound; put it among the subscripts on the left, or reduce over it with `sum(|{name}| ..)`"
            ),
        }
    }

    /// Resolves an expression that must be a scalar.
    pub(super) fn value(&mut self, expression: &Expression) -> Result<NodeId> {
        let binding = self.binding(expression)?;
        self.as_value(binding, expression.origin)
    }

    pub(super) fn as_value(&mut self, binding: Binding, origin: Origin) -> Result<NodeId> {
        match binding {
            Binding::Value(node) => Ok(node),
            Binding::Tensor(tensor) => {
                let name = &self.formula.tensors[tensor].name;
                fail!(
                    origin,
                    "`{name}` is a tensor; read an element of it, as in `{name}[[i]]`"
                )
            }
            Binding::Tuple(_) => fail!(
                origin,
                "this is a tuple; take one field of it, as in `pair.0`"
            ),
            Binding::Array(_) | Binding::Table(..) => fail!(
                origin,
                "this is an array; take one item of it, as in `strides[0]`"
            ),
            Binding::Function(..) => fail!(origin, "this is a function; call it"),
            Binding::Unseen(Unseen {
                call,
                output,
                scalars,
            }) => {
                let scalar = OperandType {
                    elements: Elements::ANY,
                    rank: 0,
                    batched: false,
                };
                self.formula.assumptions.push((
                    call,
                    origin,
                    Assumption::OutputRank(output, scalar),
                ));
                let element = self.types.unseen();
                Ok(self.node(
                    NodeKind::Apply(Operator::Fixed(Function::Cast), scalars),
                    element,
                ))
            }
        }
    }

    fn arguments(&mut self, expressions: &[Expression]) -> Result<Vec<Argument>> {
        expressions
            .iter()
            .map(|expression| Ok((self.value(expression)?, expression.origin)))
            .collect()
    }

    fn scalar(&mut self, syntax: &Syntax, origin: Origin) -> Result<NodeId> {
        match syntax {
            Syntax::Integer(value) => Ok(self.literal(Constant::Integer(*value), origin)),
            Syntax::Float(value) => Ok(self.literal(Constant::Float(*value), origin)),
            Syntax::Attribute(AttributeValue::Scalar(value)) => Ok(self.literal(*value, origin)),
            Syntax::Bool(value) => Ok(self.typed(
                NodeKind::Literal(Constant::Integer((*value).into())),
                Element::Bool,
            )),
            Syntax::Limit(element, limit) => {
                let element = self.element(element)?;
                let domain = if matches!(limit, Limit::Min | Limit::Max) {
                    Elements::REAL
                } else {
                    Elements::FLOAT
                };
                self.types
                    .require(element, domain, "this constant".into(), origin);
                Ok(self.node(NodeKind::Limit(*limit), element))
            }
            Syntax::Item(name, item) => match self.named(&name.text, true, name.origin)? {
                Binding::Array(items) if *item < items.len() => Ok(items[*item]),
                Binding::Array(items) => fail!(
                    origin,
                    "`{name}` has {}, so it has no item {item}; they count from 0",
                    count(items.len(), "item")
                ),
                Binding::Tensor(_) => fail!(
                    origin,
                    "a tensor takes double brackets: write `{name}[[{item}]]`"
                ),
                _ => fail!(origin, "`{name}` is not an array"),
            },
            Syntax::Read(tensor, subscripts) => self.read(tensor, subscripts),
            Syntax::Get(tensor, subscripts, padding) => {
                self.get(tensor, subscripts, padding.as_ref())
            }
            Syntax::Apply(function, Some(element), arguments) if function.is_cast() => {
                let arguments = self.arguments(arguments)?;
                self.cast(Operator::Fixed(*function), element, &arguments, origin)
            }
            Syntax::Apply(Function::WithDerivative, _, written) if !written.is_empty() => {
                let mut arguments = self.arguments(written)?;
                // The first of a chain replaces the derivative, and each later one adds to it.
                if !matches!(
                    *written[0].syntax,
                    Syntax::Apply(Function::WithDerivative, ..)
                ) {
                    arguments[0].0 = self.apply(Function::StopGradient, &arguments[..1], origin)?;
                }
                self.apply(Function::WithDerivative, &arguments, origin)
            }
            Syntax::Apply(function, _, arguments) => {
                let arguments = self.arguments(arguments)?;
                self.apply(*function, &arguments, origin)
            }
            Syntax::Invoke(name, element, arguments) => {
                self.invoke(name, element.as_ref(), arguments)
            }
            Syntax::Beyond(border, tensor, subscripts) => self.beyond(*border, tensor, subscripts),
            Syntax::Lookup(table, subscripts) => self.look_up(table, subscripts),
            Syntax::Rest => fail!(origin, "`..` can stand only among subscripts"),
            _ => fail!(origin, "this is not a scalar value"),
        }
    }

    fn literal(&mut self, value: Constant, origin: Origin) -> NodeId {
        let element = self.types.literal(value, origin);
        self.node(NodeKind::Literal(value), element)
    }

    pub(super) fn require_bool(&mut self, node: NodeId, origin: Origin) -> Result<()> {
        let boolean = self.types.fixed(Element::Bool);
        self.types.unify(boolean, self.type_of(node), origin)
    }

    fn cast(
        &mut self,
        operator: Operator,
        element: &Name,
        arguments: &[Argument],
        origin: Origin,
    ) -> Result<NodeId> {
        let [(value, _)] = *arguments else {
            fail!(origin, "a cast takes one argument")
        };
        let target = self.element(element)?;
        if let Operator::Fixed(function @ (Function::Bitcast | Function::SaturatingCast)) = operator
        {
            for slot in [self.type_of(value), target] {
                let user = format!("`{}`", function.spelling());
                self.types.require(slot, function.domain(), user, origin);
            }
        }
        if operator == Operator::Fixed(Function::Cast)
            && self.types.elements(target) == Some(Elements::INDEX)
        {
            return Ok(self.as_index(value));
        }
        Ok(self.node(NodeKind::Apply(operator, vec![value]), target))
    }

    /// `value as usize`, seeing through literals and integer attributes.
    pub(super) fn as_index(&mut self, value: NodeId) -> NodeId {
        match &self.formula.nodes[value].kind {
            NodeKind::Quantity(_) => value,
            NodeKind::Literal(Constant::Integer(number)) => self.quantity((*number).into()),
            NodeKind::Integer(item) => self.quantity((*item).into()),
            _ => self.typed(
                NodeKind::Apply(Operator::Fixed(Function::Cast), vec![value]),
                Element::Index,
            ),
        }
    }

    fn invoke(
        &mut self,
        name: &Name,
        element: Option<&Name>,
        arguments: &[Expression],
    ) -> Result<NodeId> {
        let Binding::Function(operator, kind) = self.named(&name.text, false, name.origin)? else {
            fail!(
                name.origin,
                "`{name}` is not a function; to read a tensor, write `{name}[[i]]`"
            )
        };
        let arguments = self.arguments(arguments)?;
        match (kind, element, operator) {
            (AttributeKind::Cast, Some(element), _) => {
                self.cast(operator, element, &arguments, name.origin)
            }
            (AttributeKind::Cast, None, _) => fail!(
                name.origin,
                "a cast needs its type: write `{name}::<T>(..)`"
            ),
            (_, Some(element), _) => fail!(element.origin, "only a `CastFn` takes a type"),
            (_, _, Operator::Fixed(function)) => self.apply(function, &arguments, name.origin),
            _ if kind != AttributeKind::Function(arguments.len()) => {
                fail!(
                    name.origin,
                    "`{name}` is a `{kind}`, but it is given {}",
                    count(arguments.len(), "argument")
                )
            }
            _ => {
                // The first of three may be the condition of a `select`; the plan checks it.
                let element = self.common_type(&arguments[arguments.len() / 3..])?;
                Ok(self.node(
                    NodeKind::Apply(
                        operator,
                        arguments.iter().map(|argument| argument.0).collect(),
                    ),
                    element,
                ))
            }
        }
    }

    fn common_type(&mut self, arguments: &[Argument]) -> Result<TypeSlot> {
        let first = self.type_of(arguments[0].0);
        for &(argument, origin) in &arguments[1..] {
            self.types.unify(first, self.type_of(argument), origin)?;
        }
        Ok(first)
    }

    pub(super) fn apply(
        &mut self,
        function: Function,
        arguments: &[Argument],
        origin: Origin,
    ) -> Result<NodeId> {
        use Function::*;
        let user = format!("`{}`", function.spelling());
        if arguments.len() != function.arity() || function.is_cast() {
            let others = ["y", "z"][..function.arity() - 1].join(", ");
            let form = match function.spelling() {
                name if function == Complex => format!("; write `{name}(re, im)`"),
                name if name.starts_with(char::is_alphabetic) => {
                    format!("; write `x.{name}({others})`")
                }
                _ => String::new(),
            };
            fail!(
                origin,
                "{user} takes {}{form}",
                count(function.arity(), "argument")
            );
        }
        if let Some(quantity) = self.index_arithmetic(function, arguments) {
            return Ok(self.quantity(quantity));
        }
        let operands = match function {
            Shl | Shr | Powi => {
                let (amount, origin) = arguments[1];
                self.types.require(
                    self.type_of(amount),
                    Elements::INTEGER.or(Elements::INDEX),
                    user.clone(),
                    origin,
                );
                self.type_of(arguments[0].0)
            }
            Select => {
                self.require_bool(arguments[0].0, arguments[0].1)?;
                self.common_type(&arguments[1..])?
            }
            _ => self.common_type(arguments)?,
        };
        self.types
            .require(operands, function.domain(), user.clone(), origin);
        let element = match function {
            IsNan | IsInfinite | IsFinite | IsNormal => self.types.fixed(Element::Bool),
            _ if function.is_comparison() => self.types.fixed(Element::Bool),
            Re | Im | Norm | Arg => self.types.part(operands),
            Complex => {
                let single = self.types.elements(operands) == Some(Elements::only(Element::F32));
                let element = self.types.open(Some(if single {
                    Element::Complex32
                } else {
                    Element::Complex64
                }));
                self.types.require(
                    element,
                    Elements::COMPLEX,
                    format!("the result of {user}"),
                    origin,
                );
                element
            }
            _ => operands,
        };
        Ok(self.node(
            NodeKind::Apply(
                Operator::Fixed(function),
                arguments.iter().map(|argument| argument.0).collect(),
            ),
            element,
        ))
    }

    /// Keeps arithmetic on indices and sizes symbolic, so that it can become an affine map.
    pub(super) fn index_arithmetic(
        &self,
        function: Function,
        arguments: &[Argument],
    ) -> Option<Quantity> {
        let kinds = arguments
            .iter()
            .map(|&(node, _)| &self.formula.nodes[node].kind);
        kinds
            .clone()
            .find(|kind| matches!(kind, NodeKind::Quantity(_)))?;
        let mut operands = kinds.map(|kind| match kind {
            NodeKind::Quantity(quantity) => Some(quantity.clone()),
            NodeKind::Literal(Constant::Integer(number)) => Some((*number).into()),
            _ => None,
        });
        let left = operands.next()??;
        let mut right = || operands.next()?;
        Some(match function {
            Function::Neg => -left,
            Function::Add => left + right()?,
            Function::Sub => left - right()?,
            Function::Mul => left * right()?,
            Function::Div | Function::DivFloor => {
                left.apply(quantity::Operator::FloorDiv, right()?)
            }
            Function::DivCeil => {
                // This form grows with `left`, which ranges need, but is wrong below zero.
                let divisor = right().filter(Quantity::is_never_negative)?;
                (left - 1.into()).apply(quantity::Operator::FloorDiv, divisor) + 1.into()
            }
            Function::Rem | Function::RemEuclid => left.apply(quantity::Operator::Mod, right()?),
            Function::Min => left.apply(quantity::Operator::Min, right()?),
            Function::Max => left.apply(quantity::Operator::Max, right()?),
            _ => return None,
        })
    }
}
