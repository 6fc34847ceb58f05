//! Each reduction is a start, and a generic of its own. One whose range depends on an index runs in a
//! loop over that index, so that only its points cost time, unless it covers a [triangle](super::triangle).

use super::access::Place;
use super::bind::Planner;
use super::body::FloatPredicate;
use super::body_builder::Scalar;
use super::stage::{Condition, Stage};
use crate::error::{Result, fail};
use crate::formula::*;
use crate::quantity::Quantity;
use crate::{Constant, Element, Function};
use std::collections::BTreeSet;
use std::slice::from_ref;

impl<'a> Planner<'a> {
    /// Computes the reduction of `node` into new temporaries over `indices`.
    pub fn reduce_apart(
        &mut self,
        reduce: &Reduce,
        node: NodeId,
        indices: &[IndexId],
        conditions: &[Condition],
    ) -> Result<Vec<Place>> {
        let count = match &reduce.combiner {
            Combiner::Fold(parts, _) => parts.len(),
            _ => 1,
        };
        let nodes = (reduce.first_node(node)..).take(count);
        let places =
            Vec::from_iter(nodes.map(|node| self.temporary(self.element_of(node), indices)));
        self.reduce_into(&places, reduce, conditions)?;
        Ok(places)
    }

    /// Overwrites `places`, one for each accumulator, with a reduction, computed only where `conditions` hold.
    pub fn reduce_into(
        &mut self,
        places: &[Place],
        reduce: &Reduce,
        conditions: &[Condition],
    ) -> Result<()> {
        match &reduce.combiner {
            Combiner::With(operator)
                if conditions.is_empty()
                    && let Some(triangle) = self.running(&places[0], reduce) =>
            {
                self.running_totals(&places[0], self.function(*operator), reduce.body, &triangle)
            }
            Combiner::With(operator) => {
                self.fill_with_identity(&places[0], self.function(*operator))?;
                self.accumulate(&places[0], self.function(*operator), reduce, conditions)
            }
            Combiner::Fold(parts, _) => {
                for (place, &[start, _]) in places.iter().zip(parts) {
                    self.elementwise(place, start, conditions)?;
                }
                self.over_ranges(
                    places,
                    reduce,
                    &reduce.indices,
                    conditions,
                    &|stage, conditions| {
                        let mut yields = Vec::new();
                        for (slot, &[_, next]) in parts.iter().enumerate() {
                            let accumulator = stage.output(slot);
                            yields.push(stage.guarded(conditions, next, accumulator)?);
                        }
                        Ok(yields)
                    },
                )
            }
            Combiner::Best(comparison) => {
                self.best_position(&places[0], *comparison, reduce, conditions)
            }
        }
    }

    pub fn fill_with_identity(&mut self, place: &Place, function: Function) -> Result<()> {
        self.fill(
            place,
            identity(function, self.plan.arrays[place.array].element)?,
        )
    }

    pub fn accumulate(
        &mut self,
        place: &Place,
        function: Function,
        reduce: &Reduce,
        conditions: &[Condition],
    ) -> Result<()> {
        let (mut indices, mut body) = (reduce.indices.clone(), reduce.body);
        while let NodeKind::Reduce(inner) = &self.formula.nodes[body].kind
            && inner.lengths.is_empty()
            && matches!(inner.combiner, Combiner::With(combiner) if self.function(combiner) == function)
            && self.formula.nodes[body].indices.len() >= place.indices.len() + indices.len()
        {
            indices.extend(&inner.indices);
            body = inner.body;
        }
        if let Some(triangle) = self.triangle(reduce, body)
            && conditions.is_empty()
        {
            return self.accumulate_triangle(place, function, (&indices, body), triangle);
        }
        let element = self.element_of(body);
        self.over_ranges(
            from_ref(place),
            reduce,
            &indices,
            conditions,
            &|stage, conditions| {
                let neutral = stage.body.constant(identity(function, element)?, element);
                let operands = [stage.output(0), stage.guarded(conditions, body, neutral)?];
                Ok(vec![
                    stage.body.checked_apply(function, &operands, element)?,
                ])
            },
        )
    }

    /// Adds the generic that reduces over `indices`. `step` gives the next accumulators where the conditions hold.
    fn over_ranges(
        &mut self,
        places: &[Place],
        reduce: &Reduce,
        indices: &[IndexId],
        conditions: &[Condition],
        step: Step<'_, 'a>,
    ) -> Result<()> {
        let generic = |planner: &mut Self, conditions: &[Condition]| {
            planner.unless_empty(indices, &mut |planner| {
                planner.generic(places, indices, |stage| step(stage, conditions))
            })
        };
        if reduce.lengths.is_empty() {
            return generic(self, conditions);
        }
        // Where a condition fails, the range is empty.
        let lengths = reduce.lengths.iter().map(|&(_, length)| length);
        let users = lengths.chain(conditions.iter().map(|&(condition, _)| condition));
        let needed = BTreeSet::from_iter(users.flat_map(|node| &self.formula.nodes[node].indices));
        let ways = Vec::from_iter(needed.into_iter().map(|&index| (index, Direction::Up)));
        self.hoist_invariants(reduce.body, false, &|_| false)?;
        self.repeat(&ways, &mut |planner| {
            for &(index, length) in &reduce.lengths {
                let length =
                    planner.let_scalar(|stage| stage.length(reduce, length, conditions))?;
                planner.scope.lengths.insert(index, length);
            }
            generic(planner, &[])
        })
    }

    /// `argmax` and `argmin`. The first best value wins, and NaN beats every number.
    fn best_position(
        &mut self,
        place: &Place,
        comparison: Function,
        reduce: &Reduce,
        conditions: &[Condition],
    ) -> Result<()> {
        let (element, greatest) = (self.element_of(reduce.body), comparison == Function::Gt);
        let values = self.temporary(element, &place.indices);
        self.fill_with_identity(
            &values,
            if greatest {
                Function::Max
            } else {
                Function::Min
            },
        )?;
        self.fill(place, Constant::Integer(0))?;
        let places = [values, place.clone()];
        self.over_ranges(
            &places,
            reduce,
            &reduce.indices,
            conditions,
            &|stage, conditions| {
                let (best, position) = (stage.output(0), stage.output(1));
                let value = stage.guarded(conditions, reduce.body, best)?;
                let here = stage.quantity(&Quantity::index(reduce.indices[0]));
                let body = &mut stage.body;
                let wins = if element.is_float() {
                    let predicate = if greatest {
                        FloatPredicate::Ugt
                    } else {
                        FloatPredicate::Ult
                    };
                    let tests = [
                        body.compare_floats(predicate, value, best),
                        body.compare_floats(FloatPredicate::Ord, best, best),
                    ];
                    body.apply(Function::And, &tests)
                } else {
                    body.apply(comparison, &[value, best])
                };
                let here = body.cast(here, position.element);
                let next: [Scalar; 2] = [[value, best], [here, position]]
                    .map(|[new, old]| body.apply(Function::Select, &[wins, new, old]));
                Ok(next.into())
            },
        )
    }

    /// Whether `root` holds a gather, an integer division, or the best of a range that may be empty.
    pub fn can_fail(&self, root: NodeId) -> bool {
        let mut nodes = self.formula.descendants(root).into_iter();
        nodes.any(|node| self.can_fail_itself(node))
    }

    /// Whether `node` can fail where its parts do not.
    pub fn can_fail_itself(&self, node: NodeId) -> bool {
        use Function::*;
        let formula = self.formula;
        match &formula.nodes[node].kind {
            NodeKind::Read(read) => {
                read.guard == Guard::Branch || !formula.nodes[node].children().is_empty()
            }
            NodeKind::Quantity(quantity) => !quantity.divisors().is_empty(),
            NodeKind::Reduce(reduce) => !reduce.lengths.is_empty(),
            NodeKind::Apply(operator, _) => {
                let divides = matches!(
                    self.function(*operator),
                    Div | Rem | DivUnsigned | DivFloor | DivCeil | RemEuclid | Pow
                );
                divides && !self.element_of(node).part().is_float()
            }
            _ => false,
        }
    }
}

type Step<'s, 'a> = &'s dyn Fn(&mut Stage<'_, 'a>, &[Condition]) -> Result<Vec<Scalar>>;

impl Stage<'_, '_> {
    /// How many points a dependent range has, which is none unless all `conditions` hold.
    fn length(
        &mut self,
        reduce: &Reduce,
        length: NodeId,
        conditions: &[Condition],
    ) -> Result<Scalar> {
        if let [(condition, side), rest @ ..] = conditions {
            return self.branch(*condition, |stage, taken| {
                if taken != *side {
                    return Ok(stage.body.integer(0, Element::Index));
                }
                stage.length(reduce, length, rest)
            });
        }
        let length = self.value(length)?;
        if let Combiner::Best(_) = reduce.combiner {
            let (op, index) = (
                &self.planner.declaration.name,
                &self.planner.formula.indices[reduce.indices[0]].name,
            );
            let holds = self.body.with_number(Function::Lt, 0, length);
            self.body.assert(
                holds,
                format!("`{op}`: the range of `{index}` is empty, so it has no best position"),
            );
        }
        Ok(self.body.with_number(Function::Max, 0, length))
    }
}

pub fn identity(function: Function, element: Element) -> Result<Constant> {
    let name = function.spelling();
    match function.identity(element) {
        _ if !function.domain().contains(element) => {
            fail!("`{name}` needs {}, not `{element}`", function.domain())
        }
        Some(identity) => Ok(identity),
        None => fail!(
            "`{name}` cannot combine a reduction, since its result depends on the order; use `fold`"
        ),
    }
}
