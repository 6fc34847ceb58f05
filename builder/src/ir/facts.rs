//! What follows for a value from all that it is computed from, worked out once.

use super::{Builder, Op, Value};
use std::any::{Any, TypeId};

/// The facts of a session, by their type and their value. One that is being worked out is `None`.
pub(super) type Facts = rustc_hash::FxHashMap<(TypeId, usize), Option<Box<dyn Any>>>;

/// Something that follows for a value from the same thing about the operands of its op.
pub trait Fact: Clone + 'static {
    /// That of `value`. A block argument has no `operands`, and one that closes a cycle is left out.
    fn of(value: Value, operands: &[Self]) -> Self;
}

impl<'f> Builder<'f> {
    /// The fact `F` about `value`. Asking about every value of a function takes linear time.
    ///
    /// Facts are remembered until a rule set starts a sweep or ends, or the builder's closure ends.
    /// So choose those that rewrites keep true.
    pub fn fact<F: Fact>(&self, value: Value<'f>) -> F {
        let facts = &self.session.facts;
        let key = |value: Value| (TypeId::of::<F>(), value.address());
        let known = |value| -> Option<F> {
            let facts = facts.borrow();
            facts.get(&key(value))?.as_ref()?.downcast_ref().cloned()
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
                facts.borrow_mut().insert(key(value), Some(Box::new(fact)));
            } else if !facts.borrow().contains_key(&key(value)) {
                facts.borrow_mut().insert(key(value), None);
                pending.push((value, true));
                pending.extend(operands(value).into_iter().map(|each| (each, false)));
            }
        }
        known(value).unwrap_or_else(|| derive(value))
    }

    pub(crate) fn forget_facts(&self) {
        self.session.facts.borrow_mut().clear();
    }
}
