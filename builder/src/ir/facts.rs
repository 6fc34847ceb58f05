//! What is known of a value from all that it is computed from, or from all that uses it.

mod graph;
mod interfaces;
mod lattice;
mod reader;
mod solver;

pub use lattice::{Backward, Flow, Lattice};

use super::session::{Rights, Session};
use super::{Builder, Op, Value, matched};
use rustc_hash::FxHashMap;
use std::any::{Any, TypeId};

/// Something that is known of each value.
pub trait Fact: Clone + 'static {
    /// How it spreads. To follow branches, loops and calls, it must be a [`Lattice`].
    const FLOW: Flow<Self> = Flow::LOCAL;

    /// That of `value`, from those of the operands of its op.
    ///
    /// - For a local fact, a block argument has no `operands`, and one that closes a cycle is left out.
    /// - Going forward, it is asked only about the results of ops that neither branch, call nor have regions.
    /// - Going backward, it gives the fact of a value that nothing uses, and `operands` is empty.
    fn of(value: Value, operands: &[Self]) -> Self;
}

/// A change of the IR, as an analysis needs to know it. Erasing an op makes no fact untrue.
#[derive(Clone, Copy)]
pub(super) enum Change<'f> {
    Inserted(Op<'f>),
    /// This operand is now another value of the same type.
    Operand(Op<'f>, usize),
    /// Anything else about the op, its blocks or its place.
    Other(Op<'f>),
}

/// The solved facts of a type that flows. `Any` needs its handles to be `'static`, but they never leave
/// the session, and that frees no op while it keeps facts.
trait Analysis<F> {
    fn update(&mut self, session: &Session, changes: &[Change<'static>]);
    fn get(&self, value: Value<'static>) -> Option<F>;
}

/// The facts of a session.
#[derive(Default)]
pub(super) struct Facts {
    /// By their type and their value. One that is being worked out is `None`.
    local: FxHashMap<(TypeId, usize), Option<Box<dyn Any>>>,
    /// The [`Analysis`] of each type, and the changes that it has not seen.
    flowing: FxHashMap<TypeId, (Box<dyn Any>, Vec<Change<'static>>)>,
}

impl Facts {
    pub fn is_empty(&self) -> bool {
        self.local.is_empty() && self.flowing.is_empty()
    }
}

impl Session<'_> {
    /// Whether any analysis needs to hear of changes.
    #[inline]
    pub(super) fn is_watched(&self) -> bool {
        !self.facts.borrow().flowing.is_empty()
    }

    /// Tells the analyses of the change that `describe` makes of `op`.
    #[inline]
    pub(super) fn note(&self, op: Op, describe: impl Fn(Op<'static>) -> Change<'static>) {
        if self.is_watched() {
            for (_, changes) in self.facts.borrow_mut().flowing.values_mut() {
                changes.push(describe(Op::wrap(op.raw)));
            }
        }
    }

    /// Tells the analyses that the operand of `user` at `position`, which is `old`, becomes `new`.
    pub(super) fn note_operand<'f>(
        &self,
        user: Op<'f>,
        position: usize,
        old: Value<'f>,
        new: Value<'f>,
    ) {
        self.note(user, |user| match old.type_ref() == new.type_ref() {
            true => Change::Operand(user, position),
            false => Change::Other(user),
        });
    }
}

impl<'f> Builder<'f> {
    /// The fact `F` about `value`. Asking about every value takes linear time.
    ///
    /// A fact that [flows](Fact::FLOW) is true of the IR as it is now. A local fact is remembered until a
    /// rule set starts a sweep or ends, or the builder's closure ends, so choose those that rewrites keep true.
    pub fn fact<F: Fact>(&self, value: Value<'f>) -> F {
        match F::FLOW.0 {
            None => self.local_fact(value),
            // The signs of the present match must not get into facts that outlast it.
            Some(flowing) => matched::scope(|| self.flowing_fact(value, flowing.start))
                .unwrap_or_else(|| (flowing.unknown)(value)),
        }
    }

    fn flowing_fact<F: Fact>(&self, value: Value<'f>, start: lattice::Start<F>) -> Option<F> {
        let (session, block) = (self.session, value.block()?);
        // While MLIR is at work, other threads may be changing the rest of the module.
        if matches!(session.rights.get(), Rights::None) || session.is_erased(block) {
            return None;
        }
        let kept = session
            .facts
            .borrow_mut()
            .flowing
            .remove(&TypeId::of::<F>());
        let (mut kept, mut changes) = match kept {
            Some(kept) => kept,
            None => {
                let root = block.parent()?.ancestors().last()?;
                (
                    Box::new(start(session, Op::wrap(root.raw))) as _,
                    Vec::new(),
                )
            }
        };
        let analysis = kept.downcast_mut::<Box<dyn Analysis<F>>>()?;
        analysis.update(session, &changes);
        changes.clear();
        let fact = analysis.get(Value::wrap(value.raw));
        session
            .facts
            .borrow_mut()
            .flowing
            .insert(TypeId::of::<F>(), (kept, changes));
        fact
    }

    fn local_fact<F: Fact>(&self, value: Value<'f>) -> F {
        let facts = &self.session.facts;
        let key = |value: Value| (TypeId::of::<F>(), value.address());
        let known = |value| -> Option<F> {
            let facts = facts.borrow();
            facts
                .local
                .get(&key(value))?
                .as_ref()?
                .downcast_ref()
                .cloned()
        };
        let operands = |value: Value<'f>| value.definition().map(Op::operands).unwrap_or_default();
        let derive = |value| {
            let inputs = operands(value).into_iter().filter_map(known);
            F::of(value, &inputs.collect::<Vec<_>>())
        };
        // A chain can be far longer than the stack is deep.
        let mut pending = vec![(value, false)];
        while let Some((value, is_ready)) = pending.pop() {
            if is_ready {
                let fact = derive(value);
                facts
                    .borrow_mut()
                    .local
                    .insert(key(value), Some(Box::new(fact)));
            } else if !facts.borrow().local.contains_key(&key(value)) {
                facts.borrow_mut().local.insert(key(value), None);
                pending.push((value, true));
                pending.extend(operands(value).into_iter().map(|each| (each, false)));
            }
        }
        known(value).unwrap_or_else(|| derive(value))
    }

    pub(crate) fn forget_facts(&self) {
        self.session.facts.take();
    }
}
