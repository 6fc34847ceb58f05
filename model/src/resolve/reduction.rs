//! Reductions: `sum`, `max`, `argmax`, `fold` and their kin.

use super::{Binding, Resolver, Rest};
use crate::declaration::{Name, Reducer, Reduction};
use crate::error::{Result, count, fail};
use crate::formula::*;
use crate::quantity::{self, Quantity};
use crate::{AttributeKind, Element, Elements, Function, Origin};

impl Resolver<'_> {
    pub(super) fn reduction(&mut self, reduction: &Reduction, origin: Origin) -> Result<NodeId> {
        let Reduction {
            reducer,
            ranges,
            indices: names,
            body: expression,
        } = reduction;
        if names.is_empty() {
            fail!(origin, "a reduction needs an index, as in `sum(|k| ..)`");
        }
        if let Some((extra, _)) = ranges.get(names.len()) {
            fail!(
                extra.origin,
                "this reduction has {}, more than it has indices",
                count(ranges.len(), "range")
            );
        }
        let ranges: Result<Vec<_>> = ranges
            .iter()
            .map(|(start, end)| Ok((self.size(start)?, self.size(end)?)))
            .collect();
        let ranges = ranges?;
        let start = match reducer {
            Reducer::Fold(start, _) => Some(self.value(start)?),
            _ => None,
        };
        let outer_rest = names
            .iter()
            .any(|name| name.text == "..")
            .then(|| std::mem::replace(&mut self.frame.rest, Rest::Open));
        let bound = self.bind_indices(names, &ranges)?;
        if let (Reducer::Fold(_, accumulator), Some(start)) = (reducer, start) {
            let Some(first) = bound[0] else {
                fail!(
                    names[0].origin,
                    "`fold` runs in order, so its first index needs a name"
                )
            };
            let node = self.node(NodeKind::Accumulator(first), self.type_of(start));
            self.frame.bind(&accumulator.text, Binding::Value(node));
        }
        let body = self.value(expression)?;
        let indices = self.reduced_indices(names, &bound, ranges.len(), body)?;
        self.frame.rest = outer_rest.unwrap_or_else(|| self.frame.rest.clone());
        if self.formula.nodes[body]
            .accumulators
            .iter()
            .any(|fold| start.is_none() || *fold != indices[0])
        {
            fail!(
                origin,
                "a reduction inside a `fold` cannot use its accumulator; combine the two outside this reduction"
            );
        }

        let values = self.type_of(body);
        let (combiner, element) = match (reducer, start) {
            (Reducer::ArgMax | Reducer::ArgMin, _) => {
                return self.arg_best(reduction, indices, body, ranges.first(), origin);
            }
            (_, Some(start)) => {
                self.types
                    .unify(self.type_of(start), values, expression.origin)?;
                (Combiner::Fold(start), values)
            }
            _ => (
                Combiner::With(self.combiner(reducer, body, origin)?),
                values,
            ),
        };
        Ok(self.node(
            NodeKind::Reduce(Reduce {
                combiner,
                indices,
                body,
            }),
            element,
        ))
    }

    /// Binds each index. Returns it, or `None` for `..`.
    fn bind_indices(
        &mut self,
        names: &[Name],
        ranges: &[(Quantity, Quantity)],
    ) -> Result<Vec<Option<IndexId>>> {
        let mut bound = Vec::new();
        for (position, name) in names.iter().enumerate() {
            if name.text != "_"
                && names[..position]
                    .iter()
                    .any(|earlier| earlier.text == name.text)
            {
                fail!(name.origin, "`{name}` is bound twice; rename one");
            }
            let (index, start) = match (name.text == "..", ranges.get(position).cloned()) {
                (true, Some(_)) => fail!(
                    name.origin,
                    "`..` takes no range; put it after the indices that do"
                ),
                (true, None) => {
                    bound.push(None);
                    continue;
                }
                (false, None) => (self.open_index(&name.text), 0.into()),
                (false, Some((start, end))) => {
                    let extent = (end - start.clone()).apply(quantity::Operator::Max, 0.into());
                    (self.index(&name.text, Dimension::Size(extent)), start)
                }
            };
            let node = self.quantity(Quantity::index(index) + start);
            self.frame.bind(&name.text, Binding::Value(node));
            bound.push(Some(index));
        }
        Ok(bound)
    }

    /// Checks that `body` uses each index, and infers the ranges after the first `given`.
    fn reduced_indices(
        &mut self,
        names: &[Name],
        bound: &[Option<IndexId>],
        given: usize,
        body: NodeId,
    ) -> Result<Vec<IndexId>> {
        let mut indices = Vec::new();
        for (position, (name, index)) in names.iter().zip(bound).enumerate() {
            let is_used = |index| self.formula.nodes[body].indices.contains(index);
            match (index, &self.frame.rest) {
                (None, Rest::Indices(rest)) => indices.extend(rest),
                (Some(index), _)
                    if position < given && (is_used(index) || name.text.starts_with('_')) =>
                {
                    indices.push(*index)
                }
                (Some(index), _) if is_used(index) => {
                    self.infer_reduced(*index, body, name.origin)?;
                    indices.push(*index);
                }
                _ => fail!(
                    name.origin,
                    "the index `{name}` is never used; use it in the reduction, or remove it"
                ),
            }
        }
        Ok(indices)
    }

    fn combiner(&mut self, reducer: &Reducer, body: NodeId, origin: Origin) -> Result<Operator> {
        let (function, domain, user) = match reducer {
            Reducer::Any => (Function::Or, Elements::BOOL, "any"),
            Reducer::All => (Function::And, Elements::BOOL, "all"),
            Reducer::With(Function::Add) => (Function::Add, Function::Add.domain(), "sum"),
            Reducer::With(Function::Mul) => (Function::Mul, Function::Mul.domain(), "product"),
            Reducer::With(function) => (*function, function.domain(), function.spelling()),
            Reducer::Attribute(name) => match self.named(&name.text, false, name.origin)? {
                Binding::Function(operator, AttributeKind::Function(2)) => return Ok(operator),
                _ => fail!(
                    name.origin,
                    "`reduce` combines with a `BinaryFn` attribute, and `{name}` is not one"
                ),
            },
            _ => fail!(origin, "this reduction has no combining function"),
        };
        self.types
            .require(self.type_of(body), domain, format!("`{user}`"), origin);
        Ok(Operator::Fixed(function))
    }

    /// `argmax` or `argmin`.
    fn arg_best(
        &mut self,
        reduction: &Reduction,
        indices: Vec<IndexId>,
        body: NodeId,
        range: Option<&(Quantity, Quantity)>,
        origin: Origin,
    ) -> Result<NodeId> {
        let (comparison, user) = match reduction.reducer {
            Reducer::ArgMax => (Function::Gt, "`argmax`"),
            _ => (Function::Lt, "`argmin`"),
        };
        let last = &reduction.indices[reduction.indices.len() - 1];
        if reduction.indices.len() > 1 || last.text == ".." {
            fail!(
                last.origin,
                "{user} gives one position, so it takes one named index"
            );
        }
        self.types
            .require(self.type_of(body), comparison.domain(), user.into(), origin);
        let element = self.types.open(Some(Element::I64));
        self.types.require(
            element,
            Elements::INTEGER.or(Elements::INDEX),
            format!("the result of {user}"),
            origin,
        );
        let best = self.node(
            NodeKind::Reduce(Reduce {
                combiner: Combiner::Best(comparison),
                indices,
                body,
            }),
            element,
        );
        let Some((start, _)) = range.filter(|(start, _)| start.as_constant() != Some(0)) else {
            return Ok(best);
        };
        let start = self.quantity(start.clone());
        let start = self.node(
            NodeKind::Apply(Operator::Fixed(Function::Cast), vec![start]),
            element,
        );
        Ok(self.node(
            NodeKind::Apply(Operator::Fixed(Function::Add), vec![best, start]),
            element,
        ))
    }
}
