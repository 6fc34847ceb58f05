//! Takes gradients through calls, and through the ops and functions that bring their own derivative.

use super::reverse::Reverse;
use super::values::{added, is_float, prune, refuse, unless_void, zeros_like};
use crate::stock::ops::{callee, function_type};
use opsmith_builder::ir::Block;
use opsmith_builder::{Builder, ErrorKind, Op, Result, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::RefCell;

/// The attribute of a function that names another, which takes and gives what its `_vjp` would.
pub const OWN_DERIVATIVE: &str = "opsmith.vjp";

/// A function to derive: the gradients of the arguments `wrt` of `function`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Request {
    pub function: String,
    pub wrt: Vec<usize>,
    /// Whether the call may belong to a branch that is not taken.
    pub is_guarded: bool,
}

/// What some ops do to floats by bitcasts.
#[derive(Clone, Copy, Default)]
pub struct Bitcasts {
    pub take_floats: bool,
    pub make_floats: bool,
}

impl Bitcasts {
    pub fn of<'f>(ops: impl Iterator<Item = Op<'f>>) -> Self {
        let mut found = Self::default();
        for op in ops.filter(|op| op.name().ends_with(".bitcast")) {
            found.take_floats |= op.operands().iter().any(|it| is_float(it.type_ref()));
            found.make_floats |= op.results().any(|it| is_float(it.type_ref()));
        }
        found
    }
}

/// The functions of a module, and those that calls have asked for.
#[derive(Default)]
pub struct Callees {
    /// Each function that has a body or a derivative of its own, with the name of that.
    known: FxHashMap<String, Option<String>>,
    pub bitcasts: Bitcasts,
    /// The functions that use memory, or call one that does.
    stateful: FxHashSet<String>,
    taken: RefCell<FxHashSet<String>>,
    named: RefCell<FxHashMap<Request, String>>,
    pending: RefCell<Vec<(Request, String)>>,
}

impl Callees {
    pub fn of(module: Block) -> Self {
        let mut callees = Self {
            bitcasts: Bitcasts::of(module.walk()),
            ..Self::default()
        };
        for (op, name) in module
            .ops()
            .filter_map(|op| Some((op, op.symbol()?.into_owned())))
        {
            let own = op
                .attribute(OWN_DERIVATIVE)
                .and_then(|it| Some(it.as_text()?.into_owned()));
            if op.name() == "func.func" && (own.is_some() || op.body(0).is_some()) {
                callees.known.insert(name.clone(), own);
            }
            callees.taken.get_mut().insert(name);
        }
        callees.stateful = stateful(module);
        callees
    }

    /// Whether `op` itself uses memory, or calls a function that does. To run it again could give other values.
    pub fn has_state(&self, op: Op) -> bool {
        uses_memory(op)
            || op.name() == "func.call"
                && callee(op).is_some_and(|name| self.stateful.contains(&*name))
    }

    /// Whether `name` was free. It is taken from now on.
    pub fn claim(&self, name: &str) -> bool {
        self.taken.borrow_mut().insert(name.to_owned())
    }

    /// A function that has been asked for and is yet to be derived, with its name.
    pub fn next(&self) -> Option<(Request, String)> {
        self.pending.borrow_mut().pop()
    }

    fn ask(&self, request: Request) -> String {
        let add = |request: &Request| {
            let names = (0..).map(|number| format!("{}_vjp_{number}", request.function));
            let name = names
                .into_iter()
                .find(|name| self.claim(name))
                .unwrap_or_default();
            self.pending
                .borrow_mut()
                .push((request.clone(), name.clone()));
            name
        };
        self.named
            .borrow_mut()
            .entry(request)
            .or_insert_with_key(add)
            .clone()
    }
}

/// Checks that each own derivative among `symbols` exists, and has the type of a `_vjp`.
pub fn check_own_derivatives(symbols: &[Op]) -> Result<()> {
    let functions = symbols.iter().filter(|op| op.name() == "func.func");
    let named = FxHashMap::from_iter(functions.clone().filter_map(|&op| Some((op.symbol()?, op))));
    for &function in functions {
        let Some(own) = function.attribute(OWN_DERIVATIVE) else {
            continue;
        };
        let (inputs, results) = function_type(function);
        let [takes, gives] = [(&inputs, &results), (&results, &inputs)].map(|(all, others)| {
            Vec::from_iter(
                all.iter()
                    .chain(others.iter().filter(|&&it| is_float(it)))
                    .copied(),
            )
        });
        let found = own
            .as_text()
            .and_then(|name| named.get(&name))
            .map(|&it| function_type(it));
        if found.is_none_or(|found| found.0 != takes || found.1 != gives) {
            let [takes, gives] = [takes, gives]
                .map(|types| Vec::from_iter(types.iter().map(ToString::to_string)).join(", "));
            let problem = format!(
                "needs its `{OWN_DERIVATIVE}`, `{own}`, to be a function of the type `({takes}) -> ({gives})`"
            );
            return Err(function.error(ErrorKind::Setting, problem));
        }
    }
    Ok(())
}

pub fn uses_memory(op: Op) -> bool {
    let mut values = op.operands().into_iter().chain(op.results());
    values.any(|it| it.type_ref().is_any_memref())
        || matches!(
            op.name(),
            "ml_program.global_load" | "ml_program.global_store"
        )
}

/// A function that brings its own derivative answers for its memory.
fn stateful(module: Block) -> FxHashSet<String> {
    let (mut callers, mut pending) = (FxHashMap::<String, Vec<String>>::default(), Vec::new());
    for function in module
        .ops()
        .filter(|op| op.attribute(OWN_DERIVATIVE).is_none())
    {
        let name = function.symbol().unwrap_or_default().into_owned();
        for op in function.walk() {
            match callee(op) {
                _ if uses_memory(op) => pending.push(name.clone()),
                Some(callee) => callers
                    .entry(callee.into_owned())
                    .or_default()
                    .push(name.clone()),
                None => {}
            }
        }
    }
    let mut found = FxHashSet::default();
    while let Some(name) = pending.pop() {
        pending.extend(callers.remove(&name).unwrap_or_default());
        found.insert(name);
    }
    found
}

/// A cotangent for each float result of `op`.
fn filled<'f>(
    builder: &Builder<'f>,
    op: Op<'f>,
    cotangents: &[Option<Value<'f>>],
) -> Result<Vec<Value<'f>>> {
    let mut filled = Vec::new();
    for (result, cotangent) in op.results().zip(cotangents) {
        match (is_float(result.type_ref()), cotangent) {
            (true, _) => filled.push(cotangent.map_or_else(|| zeros_like(builder, result), Ok)?),
            (false, Some(_)) => {
                return refuse(op, "it has a result that is complex, or has no rank");
            }
            (false, None) => {}
        }
    }
    Ok(filled)
}

/// The derived function computes the results again. A `Program` inlines both calls, and then computes them once.
pub fn reverse<'f>(
    outer: &mut Reverse<'_, 'f>,
    builder: &Builder<'f>,
    op: Op<'f>,
    cotangents: &[Option<Value<'f>>],
) -> Result<()> {
    let (function, operands) = (callee(op).unwrap_or_default().into_owned(), op.operands());
    let Some(own) = outer.callees.known.get(&function) else {
        return refuse(
            op,
            &format!("`@{function}` has no body, and no attribute `{OWN_DERIVATIVE}`"),
        );
    };
    if operands
        .iter()
        .any(|&it| outer.is_active(it) && !is_float(it.type_ref()))
    {
        return refuse(op, "it takes a value that is complex, or has no rank");
    }
    let is_wanted = |&position: &usize| {
        is_float(operands[position].type_ref())
            && (own.is_some() || outer.is_active(operands[position]))
    };
    let wrt = Vec::from_iter((0..operands.len()).filter(is_wanted));
    let name = own.clone().unwrap_or_else(|| {
        outer.callees.ask(Request {
            function,
            wrt: wrt.clone(),
            is_guarded: outer.is_guarded,
        })
    });
    let (count, cotangents) = (cotangents.len(), filled(builder, op, cotangents)?);
    let arguments = [&operands[..], &cotangents].concat();
    let sources = wrt.iter().map(|&position| operands[position]);
    let types = Vec::from_iter(op.results().chain(sources.clone()).map(Value::type_ref));
    let gradients = builder
        .call(&name, &arguments, &types)?
        .results()
        .skip(count);
    let gradients = Vec::from_iter(sources.zip(gradients));
    match own {
        Some(_) => add_own(outer, builder, &cotangents, &gradients),
        None => (gradients.into_iter()).try_for_each(|(source, it)| outer.add(builder, source, it)),
    }
}

/// Adds the gradients that a user's derivative has given. That knows nothing of branches that are not taken, so in one
/// a scalar that is NaN counts only if some cotangent is not zero.
fn add_own<'f>(
    outer: &mut Reverse<'_, 'f>,
    builder: &Builder<'f>,
    cotangents: &[Value<'f>],
    gradients: &[(Value<'f>, Value<'f>)],
) -> Result<()> {
    let is_scalar = |value: &Value| !value.type_ref().is_tensor();
    let is_guarded = outer.is_guarded && cotangents.iter().all(is_scalar);
    for &(source, mut gradient) in gradients {
        if is_guarded && is_scalar(&gradient) {
            gradient = unless_void(builder, cotangents, gradient)?;
        }
        outer.add(builder, source, gradient)?;
    }
    Ok(())
}

pub fn reverse_declared<'f>(
    outer: &mut Reverse<'_, 'f>,
    builder: &Builder<'f>,
    op: Op<'f>,
    cotangents: &[Option<Value<'f>>],
) -> Result<()> {
    let Some(description) = op
        .description()
        .filter(|it| it.vjp.is_some() && outer.active_captures(op).is_empty())
    else {
        return refuse(
            op,
            "it has no formula, no `lower` function and no `vjp` function for its operands",
        );
    };
    let cotangents = filled(builder, op, cotangents)?;
    let (ops, gradients) = added(builder, || {
        description.differentiate(builder, op, &cotangents)
    })?;
    let operands = op.operands();
    let fits = |(operand, gradient): (&Value<'f>, &Option<Value<'f>>)| {
        gradient.is_none_or(|it| it.type_ref() == operand.type_ref())
    };
    if gradients.len() != operands.len() || !operands.iter().zip(&gradients).all(fits) {
        prune(builder, &ops)?;
        return Err(op.error(ErrorKind::Rewrite, "needs its `vjp` function to give `None` or a gradient of the same type for each operand"));
    }
    let given = operands
        .into_iter()
        .zip(gradients)
        .filter_map(|(operand, it)| Some((operand, it?)));
    add_own(outer, builder, &cotangents, &Vec::from_iter(given))
}
