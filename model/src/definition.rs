//! A checked op.

use crate::declaration::{Operand, Syntax};
use crate::error::Result;
use crate::formula::Formula;
use crate::interface::{Assumption, Port};
use crate::plan::{Plan, Signature};
use crate::{Declaration, Element, Elements, Origin, resolve};
use rustc_hash::FxHashMap;
use std::sync::{Arc, Mutex, PoisonError};

/// Attribute values are part of a plan's key, so without a limit the cache could grow for ever.
const MOST_PLANS: usize = 256;

/// An op whose names, types and ranges are resolved. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct Definition(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    declaration: Declaration,
    formula: Formula,
    needs_sizes: bool,
    plans: Mutex<FxHashMap<Signature, Arc<Plan>>>,
}

impl Definition {
    pub(crate) fn new(declaration: Declaration) -> Result<Self> {
        let formula = resolve::resolve(&declaration)?;
        let needs_sizes = Plan::needs_sizes(&formula);
        Ok(Self(Arc::new(Shared {
            declaration,
            formula,
            needs_sizes,
            plans: Mutex::default(),
        })))
    }

    /// The op's name.
    pub fn name(&self) -> &str {
        &self.declaration().name.text
    }

    /// The op as it was written.
    pub fn declaration(&self) -> &Declaration {
        &self.0.declaration
    }

    /// Whether static sizes change its maps or bodies. If not, a [`Signature`] can leave them
    /// out, and one plan serves every size.
    #[doc(hidden)]
    pub fn needs_sizes(&self) -> bool {
        self.0.needs_sizes
    }

    /// Whether the formula needs what the operand at `position` holds: it is an input, or an
    /// output that is accumulated into.
    #[doc(hidden)]
    pub fn reads(&self, position: usize) -> bool {
        let tensor = self.0.formula.tensors.get(position);
        tensor.is_some_and(|tensor| {
            tensor.role != Some(crate::declaration::Role::Output)
                || tensor.contents != crate::formula::Contents::Ignored
        })
    }

    /// The op at the given types, ranks and attributes. Plans are cached.
    ///
    /// # Errors
    ///
    /// If the signature does not fit the declaration.
    #[doc(hidden)]
    pub fn plan(&self, signature: Signature) -> Result<Arc<Plan>> {
        let mut plans = self.0.plans.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(plan) = plans.get(&signature) {
            return Ok(plan.clone());
        }
        let plan = Arc::new(Plan::new(self.declaration(), &self.0.formula, &signature)?);
        if plans.len() == MOST_PLANS {
            plans.clear();
        }
        plans.insert(signature, plan.clone());
        Ok(plan)
    }

    /// What its calls with no callee assume: the call, the token to blame, and the claim.
    #[doc(hidden)]
    pub fn assumptions(&self) -> &[(Origin, Origin, Assumption<String>)] {
        &self.0.formula.assumptions
    }
}

impl Declaration {
    /// The types that `name`, a type variable or an element type, can stand for.
    #[doc(hidden)]
    pub fn elements(&self, name: &str) -> Elements {
        let generic = self
            .generics
            .iter()
            .find(|(generic, _)| generic.text == name);
        let fixed = Element::from_name(name).map(Elements::only);
        generic
            .map(|(_, bound)| *bound)
            .or(fixed)
            .unwrap_or(Elements::ANY)
    }

    /// What `operand` takes the signless `element` for: signed, unless it is marked `unsigned` or
    /// the declaration has no signed reading.
    #[doc(hidden)]
    pub fn reading(&self, operand: &Operand, element: Element, unsigned: bool) -> Element {
        element.with_sign(
            !unsigned
                && self
                    .port(operand)
                    .elements
                    .contains(element.with_sign(true)),
        )
    }

    /// The types and ranks that `operand` takes.
    #[doc(hidden)]
    pub fn port(&self, operand: &Operand) -> Port {
        let batched = operand
            .shape
            .iter()
            .any(|size| matches!(*size.syntax, Syntax::Batch(_)));
        let elements = operand
            .element
            .as_ref()
            .map(|name| self.elements(&name.text));
        Port {
            elements: elements.unwrap_or(Elements::ANY.or(Elements::INDEX)),
            rank: operand.shape.len() - usize::from(batched),
            batched,
        }
    }
}
