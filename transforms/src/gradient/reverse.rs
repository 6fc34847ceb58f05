//! Takes gradients back through a list of ops that are in place. Each rule adds ops where the builder is.

use super::calls::{Bitcasts, Callees};
use super::guards::Guards;
use super::values::{added, captured, refuse, sum, unless_void, zeros_like};
use super::{branches, calls, loops, scalars, shifts, structured, tensors};
use crate::stock::structured::Generic;
use opsmith_builder::ir::Mapping;
use opsmith_builder::model::{Element, ScalarOp};
use opsmith_builder::{Builder, Op, Result, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::hash_map::Entry;

/// The gradient of a value so far.
#[derive(Clone, Copy)]
pub struct Adjoint<'f> {
    pub value: Value<'f>,
    /// For a scalar in a branch of a `select`: whether that branch is taken. If not, `value` counts as zero, even if it is NaN.
    pub guard: Option<Value<'f>>,
}

impl<'f> Adjoint<'f> {
    /// The gradient `value`, which was computed from this one. It is zero if this one is, even if a slope was infinite or NaN.
    pub fn passed(self, builder: &Builder<'f>, value: Value<'f>) -> Result<Self> {
        let value = unless_void(builder, &[self.value], value)?;
        Ok(Self { value, ..self })
    }

    pub fn unguarded(self, builder: &Builder<'f>) -> Result<Value<'f>> {
        match self.guard {
            Some(guard) => builder.apply(
                ScalarOp::Select,
                &[guard, self.value, zeros_like(builder, self.value)?],
            ),
            None => Ok(self.value),
        }
    }
}

/// One backward pass.
pub struct Reverse<'a, 'f> {
    pub callees: &'a Callees,
    /// Whether the ops may belong to a branch that is not taken. A product then passes a cotangent of zero as zero.
    pub is_guarded: bool,
    pub guards: Guards<'f>,
    /// The values that may change with those whose gradients are wanted.
    active: FxHashSet<Value<'f>>,
    /// The integers that may hold their bits. An op that makes floats of those would lose a gradient, so it is in `opaque`.
    bits: FxHashSet<Value<'f>>,
    opaque: FxHashSet<Op<'f>>,
    adjoints: FxHashMap<Value<'f>, Adjoint<'f>>,
    /// Each loop that has got a twin, which also saves what its backward pass needs.
    twins: Vec<(Op<'f>, Vec<Value<'f>>)>,
}

impl<'a, 'f> Reverse<'a, 'f> {
    /// Prepares for the gradients of `sources`, from those of `results`, through `ops`.
    pub fn new(
        callees: &'a Callees,
        sources: &[Value<'f>],
        ops: &[Op<'f>],
        results: &[Value<'f>],
    ) -> Result<Self> {
        let (guards, bits, opaque, adjoints, twins) = Default::default();
        let mut reverse = Self {
            callees,
            is_guarded: false,
            guards,
            active: sources.iter().copied().collect(),
            bits,
            opaque,
            adjoints,
            twins,
        };
        reverse.mark(ops, &shifts::cancelled(ops, results))?;
        Ok(reverse)
    }

    pub fn is_active(&self, value: Value<'f>) -> bool {
        self.active.contains(&value)
    }

    /// The active values that the regions of `op` use from outside it.
    pub fn active_captures(&self, op: Op<'f>) -> Vec<Value<'f>> {
        let mut values = captured(op);
        values.retain(|&value| self.is_active(value));
        values
    }

    fn mark(&mut self, ops: &[Op<'f>], cancelled: &FxHashSet<Value<'f>>) -> Result<()> {
        for &op in ops {
            let inputs = [op.operands().into_vec(), captured(op)].concat();
            let [has_floats, has_bits] =
                [&self.active, &self.bits].map(|set| inputs.iter().any(|it| set.contains(it)));
            if !has_floats && !has_bits || op.name() == "tensor.dim" {
                continue;
            }
            let inner = op.walk();
            if let Some(&stray) = inner
                .iter()
                .find(|&&it| has_floats && self.callees.has_state(it))
            {
                return refuse(stray, "gradients do not pass through memory");
            }
            let (own, called) = (Bitcasts::of(inner.iter().copied()), self.callees.bitcasts);
            let calls = inner.iter().any(|it| it.name() == "func.call");
            let gives_bits = has_bits || own.take_floats || calls && called.take_floats;
            let is_opaque = own.make_floats && gives_bits
                || calls && called.make_floats && (has_bits || gives_bits && op.region_count() > 0);
            self.opaque.extend(is_opaque.then_some(op));
            for result in op
                .results()
                .filter(|it| it.element() != Some(Element::Bool) && !cancelled.contains(it))
            {
                match is_integer(result) {
                    true => self.bits.extend(gives_bits.then_some(result)),
                    false => self
                        .active
                        .extend((has_floats || is_opaque).then_some(result)),
                }
            }
        }
        Ok(())
    }

    /// Adds `gradient` to that of `value`.
    pub fn add(
        &mut self,
        builder: &Builder<'f>,
        value: Value<'f>,
        gradient: Value<'f>,
    ) -> Result<()> {
        self.add_guarded(
            builder,
            value,
            Adjoint {
                value: gradient,
                guard: None,
            },
        )
    }

    pub fn add_guarded(
        &mut self,
        builder: &Builder<'f>,
        value: Value<'f>,
        mut new: Adjoint<'f>,
    ) -> Result<()> {
        if !self.is_active(value) {
            return Ok(());
        }
        match self.adjoints.remove(&value) {
            Some(old) if old.guard == new.guard => new.value = sum(builder, old.value, new.value)?,
            Some(old) => {
                let either = old
                    .guard
                    .zip(new.guard)
                    .map(|(a, b)| builder.apply(ScalarOp::OrI, &[a, b]));
                let value = sum(builder, old.unguarded(builder)?, new.unguarded(builder)?)?;
                new = Adjoint {
                    value,
                    guard: either.transpose()?,
                };
            }
            None => {}
        }
        self.adjoints.insert(value, new);
        Ok(())
    }

    pub fn take_guarded(&mut self, value: Value<'f>) -> Option<Adjoint<'f>> {
        self.adjoints.remove(&value)
    }

    /// Removes the gradient of `value`, so that a rule can pass it on, or update it in place.
    pub fn take(&mut self, builder: &Builder<'f>, value: Value<'f>) -> Result<Option<Value<'f>>> {
        self.take_guarded(value)
            .map(|it| it.unguarded(builder))
            .transpose()
    }

    pub fn take_or_zeros(&mut self, builder: &Builder<'f>, value: Value<'f>) -> Result<Value<'f>> {
        self.take(builder, value)?
            .map_or_else(|| zeros_like(builder, value), Ok)
    }

    pub fn run(&mut self, builder: &Builder<'f>, ops: &[Op<'f>]) -> Result<()> {
        self.guards.find(ops);
        for &op in ops.iter().rev() {
            if op
                .results()
                .any(|result| self.adjoints.contains_key(&result))
            {
                self.step(&builder.located(op.location()), op)?;
            }
        }
        Ok(())
    }

    fn step(&mut self, builder: &Builder<'f>, op: Op<'f>) -> Result<()> {
        if self.opaque.contains(&op) {
            return refuse(op, "it makes a float of the bits of another");
        } else if let Some(scalar) = op
            .scalar()
            .filter(|_| op.results().all(|it| !it.type_ref().is_tensor()))
        {
            return scalars::reverse(self, builder, op, scalar);
        } else if op.name() == "tensor.extract" {
            return tensors::reverse_extract(self, builder, op);
        }
        // These rules take a cotangent of zero for a guard that fails, and give such zeros to any op before them. So this stays on.
        let has_guard = |it| self.adjoints.get(&it).is_some_and(|it| it.guard.is_some());
        let gives_scalars = op.results().all(|it| !it.type_ref().is_tensor());
        self.is_guarded |= op.results().any(has_guard) || gives_scalars && op.region_count() > 1;
        let cotangents = op
            .results()
            .map(|result| self.take(builder, result))
            .collect::<Result<Vec<_>>>()?;
        match op.name() {
            _ if op.description().is_some() => {
                calls::reverse_declared(self, builder, op, &cotangents)
            }
            _ if let Some(generic) = Generic::read(op) => {
                structured::reverse(self, builder, &generic, &cotangents)
            }
            "func.call" => calls::reverse(self, builder, op, &cotangents),
            "scf.for" => loops::reverse(self, builder, op, &cotangents),
            "scf.if" | "scf.index_switch" | "scf.execute_region" => {
                branches::reverse(self, builder, op, &cotangents)
            }
            "scf.while" => refuse(
                op,
                "only `scf.for` and `affine.for` can run backwards, and a loop of `cf` branches counts as an `scf.while`",
            ),
            _ if let [Some(cotangent)] = cotangents[..] => {
                tensors::reverse(self, builder, op, cotangent)
            }
            _ => refuse(op, "it has no known derivative"),
        }
    }

    /// Takes `cotangents` back through what `build` adds, which computes the results of `op` in other terms.
    pub fn through(
        &mut self,
        builder: &Builder<'f>,
        op: Op<'f>,
        cotangents: &[Option<Value<'f>>],
        build: impl FnOnce() -> Result<Vec<Value<'f>>>,
    ) -> Result<()> {
        let (ops, results) = added(builder, build)?;
        self.mark(&ops, &FxHashSet::default())?;
        self.guards.inherit(self.guards.of(op), &results);
        self.seed(builder, &results, cotangents)?;
        self.run(builder, &ops)
    }

    pub fn seed(
        &mut self,
        builder: &Builder<'f>,
        values: &[Value<'f>],
        cotangents: &[Option<Value<'f>>],
    ) -> Result<()> {
        for (&value, cotangent) in values.iter().zip(cotangents) {
            cotangent.map_or(Ok(()), |cotangent| self.add(builder, value, cotangent))?;
        }
        Ok(())
    }

    /// Notes that `results` are to replace those of `op`. That waits, since rules still hold those.
    pub fn replace_later(&mut self, op: Op<'f>, results: Vec<Value<'f>>) {
        self.twins.push((op, results));
    }

    /// [`finish`](Self::finish), with zeros for each source that has got no gradient.
    pub fn finish_with_zeros(
        mut self,
        builder: &Builder<'f>,
        sources: &[Value<'f>],
    ) -> Result<(Vec<Value<'f>>, Mapping<'f>)> {
        let mut gradients = FxHashMap::default();
        for &source in sources {
            if let Entry::Vacant(entry) = gradients.entry(source) {
                entry.insert(self.take_or_zeros(builder, source)?);
            }
        }
        Ok((
            sources.iter().map(|source| gradients[source]).collect(),
            self.finish(builder, &[])?.1,
        ))
    }

    /// Gives the gradients of `sources`, and the values that have replaced some of the forward pass.
    pub fn finish(
        mut self,
        builder: &Builder<'f>,
        sources: &[Value<'f>],
    ) -> Result<(Vec<Option<Value<'f>>>, Mapping<'f>)> {
        let gradients = sources
            .iter()
            .map(|&source| self.take(builder, source))
            .collect::<Result<_>>()?;
        let mut replaced = Mapping::default();
        for (op, results) in self.twins {
            replaced.extend(op.results().zip(results.iter().copied()));
            builder.replace(op, &results)?;
        }
        Ok((gradients, replaced))
    }
}

fn is_integer(value: Value) -> bool {
    value.type_ref().element_type().integer_bits().is_some()
        || value.element() == Some(Element::Index)
}
