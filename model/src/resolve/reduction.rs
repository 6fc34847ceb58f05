//! Reductions: `sum`, `max`, `argmax`, `fold` and their kin.

use super::{Binding, Resolver, Rest};
use crate::declaration::{Expression, Name, Reducer, Reduction};
use crate::error::{Result, count, fail};
use crate::formula::*;
use crate::quantity::{self, Quantity};
use crate::{AttributeKind, Element, Elements, Function, Origin};

/// A range that a reduction is given.
#[derive(Clone, Copy)]
struct Range {
    start: NodeId,
    /// Its end less its start.
    length: NodeId,
}

impl Resolver<'_> {
    pub(super) fn reduction(&mut self, reduction: &Reduction, origin: Origin) -> Result<Binding> {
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
        let ranges = ranges.iter().map(|(start, end)| self.range(start, end));
        let ranges = ranges.collect::<Result<Vec<_>>>()?;
        let mut fold = None;
        if let Reducer::Fold(start, accumulator) = reducer {
            let form = self.binding(start)?;
            fold = Some((self.scalars(&form, start.origin)?, form, accumulator));
        }
        let mut outer_rest = None;
        if names.iter().any(|name| name.text == "..") {
            outer_rest = Some(std::mem::replace(&mut self.frame.rest, Rest::Open));
        }
        let bound = self.bind_indices(names, &ranges)?;
        let bodies = match &fold {
            Some((starts, form, accumulator)) => {
                let Some(first) = bound[0] else {
                    fail!(
                        names[0].origin,
                        "`fold` runs in order, so its first index needs a name"
                    )
                };
                if starts.is_empty() {
                    fail!(origin, "`fold` needs something to accumulate");
                }
                let starts_at = starts.iter().enumerate();
                let mut nodes = starts_at.map(|(slot, &start)| {
                    self.node(NodeKind::Accumulator(first, slot), self.type_of(start))
                });
                let binding = form.with_scalars(&mut nodes);
                self.frame.bind(&accumulator.text, binding);
                self.scalars_like(form, starts, expression)?
            }
            None => vec![self.value(expression)?],
        };
        let indices = self.reduced_indices(names, &bound, ranges.len(), &bodies)?;
        if let Some(rest) = outer_rest {
            self.frame.rest = rest;
        }
        let mut lengths = Vec::from_iter(
            indices
                .iter()
                .copied()
                .zip(ranges.iter().map(|range| range.length)),
        );
        lengths.retain(|&(index, _)| self.formula.indices[index].is_dependent);
        let starts = fold.iter().flat_map(|(starts, ..)| starts);
        let parts = bodies
            .iter()
            .chain(starts)
            .chain(lengths.iter().map(|(_, length)| length));
        let mut accumulators = parts.flat_map(|&part| &self.formula.nodes[part].accumulators);
        if accumulators.any(|&first| fold.is_none() || first != indices[0]) {
            fail!(
                origin,
                "a reduction inside a `fold` cannot use its accumulator; combine the two outside this reduction"
            );
        }
        let reduce = |combiner, body| {
            NodeKind::Reduce(Reduce {
                combiner,
                indices: indices.clone(),
                body,
                lengths: lengths.clone(),
            })
        };
        let body = bodies[0];
        if let Some((starts, form, _)) = fold {
            let parts = Vec::from_iter(starts.into_iter().zip(bodies.clone()).map(<[_; 2]>::from));
            let node = |(slot, body)| {
                self.node(
                    reduce(Combiner::Fold(parts.clone(), slot), body),
                    self.type_of(body),
                )
            };
            return Ok(form.with_scalars(&mut bodies.into_iter().enumerate().map(node)));
        }
        if let Reducer::ArgMax | Reducer::ArgMin = reducer {
            let (comparison, element) = self.best(reduction, body, origin)?;
            let best = self.node(reduce(Combiner::Best(comparison), body), element);
            return Ok(Binding::Value(self.counted_from(best, ranges.first())));
        }
        let combiner = Combiner::With(self.combiner(reducer, body, origin)?);
        Ok(Binding::Value(
            self.node(reduce(combiner, body), self.type_of(body)),
        ))
    }

    fn range(&mut self, start: &Expression, end: &Expression) -> Result<Range> {
        let (start, mut end) = (self.subscript(start)?, self.subscript(end)?);
        // Ends from data may be so far the wrong way round that their difference wraps.
        let [first, last] = [start, end].map(|side| self.formula.as_quantity(side));
        if first != Some(0.into()) && first.zip(last).is_none() {
            end = self.compute(Function::Max, &[end, start]);
        }
        let length = self.compute(Function::Sub, &[end, start]);
        Ok(Range { start, length })
    }

    /// The index that counts the steps of `range`.
    fn ranged_index(&mut self, name: &str, range: Range) -> IndexId {
        let length = self.formula.as_quantity(range.length);
        if let Some(length) = length
            && length.indices().is_empty()
        {
            return self.index(
                name,
                Dimension::Size(length.apply(quantity::Operator::Max, 0.into())),
            );
        }
        // Only an access that is checked as it runs can use the index, so its extent is never asked for.
        let index = self.index(name, Dimension::Size(1.into()));
        self.formula.indices[index].is_dependent = true;
        index
    }

    /// Binds each index. Returns it, or `None` for `..`.
    fn bind_indices(&mut self, names: &[Name], ranges: &[Range]) -> Result<Vec<Option<IndexId>>> {
        let mut bound = Vec::new();
        for (position, name) in names.iter().enumerate() {
            if name.text != "_"
                && names[..position]
                    .iter()
                    .any(|earlier| earlier.text == name.text)
            {
                fail!(name.origin, "`{name}` is bound twice; rename one");
            }
            let (index, start) = match (name.text == "..", ranges.get(position)) {
                (true, Some(_)) => fail!(
                    name.origin,
                    "`..` takes no range; put it after the indices that do"
                ),
                (true, None) => {
                    bound.push(None);
                    continue;
                }
                (false, None) => (self.open_index(&name.text), None),
                (false, Some(&range)) => (self.ranged_index(&name.text, range), Some(range.start)),
            };
            let mut node = self.quantity(Quantity::index(index));
            if let Some(start) = start {
                node = self.compute(Function::Add, &[start, node]);
            }
            self.frame.bind(&name.text, Binding::Value(node));
            bound.push(Some(index));
        }
        Ok(bound)
    }

    /// Checks that `bodies` use each index, and infers the ranges after the first `given`.
    fn reduced_indices(
        &mut self,
        names: &[Name],
        bound: &[Option<IndexId>],
        given: usize,
        bodies: &[NodeId],
    ) -> Result<Vec<IndexId>> {
        let mut indices = Vec::new();
        for (position, (name, index)) in names.iter().zip(bound).enumerate() {
            let is_used = |index| {
                bodies
                    .iter()
                    .any(|&body| self.formula.nodes[body].indices.contains(index))
            };
            match (index, &self.frame.rest) {
                (None, Rest::Indices(rest)) => indices.extend(rest),
                (Some(index), _)
                    if position < given && (is_used(index) || name.text.starts_with('_')) =>
                {
                    indices.push(*index)
                }
                (Some(index), _) if is_used(index) => {
                    self.infer_reduced(*index, bodies, name.origin)?;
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

    /// The comparison of an `argmax` or `argmin`, and the type of its result.
    fn best(
        &mut self,
        reduction: &Reduction,
        body: NodeId,
        origin: Origin,
    ) -> Result<(Function, TypeSlot)> {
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
        Ok((comparison, element))
    }

    /// The position that is `steps` into `range`.
    fn counted_from(&mut self, steps: NodeId, range: Option<&Range>) -> NodeId {
        match range {
            Some(range) if self.formula.as_quantity(range.start) != Some(0.into()) => {
                let cast = NodeKind::Apply(Operator::Fixed(Function::Cast), vec![range.start]);
                let start = self.node(cast, self.type_of(steps));
                self.compute(Function::Add, &[steps, start])
            }
            _ => steps,
        }
    }
}
