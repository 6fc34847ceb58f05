//! A formula is checked once and then emitted at many types. A [`Definition`] holds what the check found,
//! and keeps the plans that are made from it.

use crate::declaration::{CallSyntax, Expression, Role, Syntax};
use crate::error::Result;
use crate::formula::{Contents, Formula};
use crate::interface::Assumption;
use crate::plan::{Plan, Signature};
use crate::{Declaration, Error, Origin, resolve};
use rustc_hash::FxHashMap;
use std::sync::{Arc, Mutex, PoisonError};

/// Attribute values are part of a plan's key, so without a limit the cache could grow for ever.
const MOST_PLANS: usize = 256;

/// An op whose names, types and ranges are resolved. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct Definition(Arc<Resolved>);

#[derive(Debug)]
struct Resolved {
    declaration: Arc<Declaration>,
    formula: Formula,
    needs_sizes: bool,
    plans: Mutex<FxHashMap<Signature, Arc<Plan>>>,
}

impl Declaration {
    /// Checks the op and resolves its names, types and ranges.
    ///
    /// # Errors
    ///
    /// The first mistake, as `#[op]` would report it.
    pub fn resolve(self) -> std::result::Result<Definition, Error> {
        let formula = resolve::resolve(&self)?;
        Ok(Definition(Arc::new(Resolved {
            declaration: Arc::new(self),
            needs_sizes: Plan::needs_sizes(&formula),
            formula,
            plans: Mutex::default(),
        })))
    }
}

impl Definition {
    /// The op's name.
    pub fn name(&self) -> &str {
        &self.declaration().name.text
    }

    /// The op as it was written.
    pub fn declaration(&self) -> &Declaration {
        &self.0.declaration
    }

    /// Whether the formula needs what the operand at `position` holds: it is an input, or an
    /// output that is accumulated into.
    pub fn reads(&self, position: usize) -> bool {
        let tensor = self.0.formula.tensors.get(position);
        tensor.is_some_and(|tensor| {
            tensor.role != Some(Role::Output) || tensor.contents != Contents::Ignored
        })
    }
}

/// The op as the callee of a [`CallSyntax`].
impl From<&Definition> for Arc<Declaration> {
    fn from(definition: &Definition) -> Self {
        definition.0.declaration.clone()
    }
}

impl Expression {
    /// `callee(arguments)`
    pub fn call(callee: &Definition, arguments: impl IntoIterator<Item: Into<Self>>) -> Self {
        Self::from(Syntax::Call(CallSyntax {
            name: callee.name().into(),
            callee: Some(callee.into()),
            arguments: arguments.into_iter().map(Into::into).collect(),
            options: Vec::new(),
            output: None,
        }))
    }
}

/// What the emitter, the matcher and the macros ask of a [`Definition`]. `opsmith` does not export it.
pub trait Planning {
    /// Whether static sizes change its maps or bodies. If not, a [`Signature`] can leave them
    /// out, and one plan serves every size.
    fn needs_sizes(&self) -> bool;

    /// The op at the given types, ranks and attributes. Plans are cached.
    ///
    /// # Errors
    ///
    /// If the signature does not fit the declaration.
    fn plan(&self, signature: Signature) -> Result<Arc<Plan>>;

    /// What its calls with no callee assume: the call, the token to blame, and the claim.
    fn assumptions(&self) -> &[(Origin, Origin, Assumption<String>)];
}

impl Planning for Definition {
    fn needs_sizes(&self) -> bool {
        self.0.needs_sizes
    }

    fn plan(&self, signature: Signature) -> Result<Arc<Plan>> {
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

    fn assumptions(&self) -> &[(Origin, Origin, Assumption<String>)] {
        &self.0.formula.assumptions
    }
}
