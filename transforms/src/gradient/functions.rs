//! Derives functions in a lowered copy of a module, and adds them to that module.

use super::calls::{Callees, OWN_DERIVATIVE, Request, check_own_derivatives};
use super::split::split;
use super::values::{contents, is_float, refuse};
use super::{backward, flat, has_own_derivative};
use crate::stock::ops::{erase_dead, function_type, is_defined_function};
use crate::{linalg, workarounds};
use opsmith_builder::ir::{Attribute, Mapping};
use opsmith_builder::{Builder, Error, ErrorKind, Module, Op, Result, Value};
use rustc_hash::FxHashMap;

/// Which gradients to derive. By default, those of each float argument of each public function.
#[derive(Clone, Debug, Default)]
pub struct Differentiation {
    functions: Option<Vec<String>>,
    wrt: Option<Vec<usize>>,
    is_split: bool,
}

impl Differentiation {
    /// The default.
    pub fn new() -> Self {
        Self::default()
    }

    /// Only the functions of these names.
    #[must_use]
    pub fn functions(self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        Self {
            functions: Some(names.into_iter().map(Into::into).collect()),
            ..self
        }
    }

    /// Only the arguments at these positions, in this order.
    #[must_use]
    pub fn wrt(self, positions: impl IntoIterator<Item = usize>) -> Self {
        Self {
            wrt: Some(positions.into_iter().collect()),
            ..self
        }
    }

    /// Adds `@f_forward` and `@f_backward` in place of `@f_vjp`. The first gives the results of `f`, and then some saved
    /// values. The second takes the arguments of `f`, those values and the cotangents, and gives the gradients.
    #[must_use]
    pub fn split(self) -> Self {
        Self {
            is_split: true,
            ..self
        }
    }

    /// Adds `@f_vjp` for each function `@f`. It takes the arguments of `f` and a cotangent for each float result. It
    /// gives the results of `f` and the gradients.
    ///
    /// # Errors
    ///
    /// If a list is empty, a function or an argument does not exist, an `opsmith.vjp` has the wrong type, or a gradient would have to pass an op that has no derivative. The
    /// module is then as it was.
    pub fn apply(&self, module: &mut Module) -> Result<()> {
        if self.functions.as_ref().is_some_and(Vec::is_empty)
            || self.wrt.as_ref().is_some_and(Vec::is_empty)
        {
            return Err(Error::new(
                ErrorKind::Setting,
                "`functions` and `wrt` cannot be empty; leave one out to choose all",
            ));
        }
        module.verify()?;
        let mut copy = module.clone();
        lower(&mut copy)?;
        copy.edit(|builder| self.derive_all(builder))?;
        let mut whole = module.clone();
        whole.append(copy)?;
        whole
            .verify()
            .map_err(|error| error.prefixed("a derivative is not valid"))?;
        *module = whole;
        Ok(())
    }

    /// Leaves only the new functions. They call the old ones as those were written.
    fn derive_all(&self, builder: &Builder) -> Result<()> {
        let (old, callees) = (
            Vec::from_iter(builder.block()?.ops()),
            Callees::of(builder.block()?),
        );
        let defined = old.iter().copied().filter(is_defined_function);
        let named: FxHashMap<_, _> = defined
            .clone()
            .filter_map(|op| Some((op.symbol()?.into_owned(), op)))
            .collect();
        check_own_derivatives(&old)?;
        let public = || {
            defined
                .filter(|op| op.is_public_function())
                .filter_map(|op| Some(op.symbol()?.into_owned()))
                .collect()
        };
        for name in self.functions.clone().unwrap_or_else(public) {
            let wrong = |problem| Err(Error::new(ErrorKind::Setting, problem));
            let endings = if self.is_split {
                &["forward", "backward"][..]
            } else {
                &["vjp"]
            };
            let derived = Vec::from_iter(endings.iter().map(|ending| format!("{name}_{ending}")));
            match named.get(&name) {
                Some(&function) if derived.iter().all(|name| callees.claim(name)) => {
                    let request = Request {
                        function: name,
                        wrt: self.positions(function)?,
                        is_guarded: false,
                    };
                    let new = derive(builder, &callees, function, &request, &derived[0])?;
                    builder.set_attribute(new, "sym_visibility", None)?;
                    if let ([forward, backward], (inputs, results)) =
                        (&derived[..], function_type(function))
                    {
                        split(
                            builder,
                            new,
                            [inputs.len(), results.len()],
                            [forward, backward],
                        )?;
                    }
                }
                Some(_) if self.functions.is_none() => {}
                Some(_) => {
                    return wrong(format!(
                        "the module has a `@{}` already",
                        derived.join("` or a `@")
                    ));
                }
                None => return wrong(format!("the module has no function `@{name}` with a body")),
            }
        }
        while let Some((request, name)) = callees.next() {
            let new = derive(builder, &callees, named[&request.function], &request, &name)?;
            builder.set_attribute(new, "sym_visibility", builder.string_attribute("private"))?;
        }
        old.into_iter().rev().try_for_each(|op| builder.erase(op))
    }

    fn positions(&self, function: Op) -> Result<Vec<usize>> {
        let inputs = function_type(function).0;
        let has_floats = |position: &usize| {
            inputs
                .get(*position)
                .is_some_and(|of| of.element().is_some_and(|it| it.is_float()))
        };
        let positions = self
            .wrt
            .clone()
            .unwrap_or_else(|| (0..inputs.len()).filter(has_floats).collect());
        for (count, position) in positions.iter().enumerate() {
            let name = function.symbol().unwrap_or_default();
            let wrong = |problem| {
                Err(Error::new(ErrorKind::Setting, problem).at(function.location().place()))
            };
            if !has_floats(position) {
                return wrong(format!("`@{name}` has no float argument {position}"));
            } else if positions[..count].contains(position) {
                return wrong(format!(
                    "`wrt` names argument {position} of `@{name}` twice"
                ));
            } else if !is_float(inputs[*position]) {
                return refuse(
                    function,
                    &format!("its argument {position} is neither a scalar nor a ranked tensor"),
                );
            }
        }
        Ok(positions)
    }
}

/// Leaves linalg, `tensor`, `scf` and scalar ops, and the ops that have a derivative of their own.
fn lower(module: &mut Module) -> Result<()> {
    let lower_all = |builder: &Builder| {
        builder.block()?.ops().try_for_each(|op| {
            opsmith_builder::dialect::lower_op_except(builder, op, has_own_derivative)
        })
    };
    module.edit(lower_all)?;
    linalg::stock_to_linalg(module)?;
    workarounds::lower_affine(module)?;
    module.edit(flat::join_blocks)?;
    if module.has_any(|op| op.successors().next().is_some()) {
        module.run_passes("lift-cf-to-scf")?;
        // It passes poison along the ways that lack a value.
        module.edit(workarounds::restate_all)?;
    }
    Ok(())
}

/// Appends the function `name`, which gives the gradients of `function` that `request` asks for.
fn derive<'f>(
    builder: &Builder<'f>,
    callees: &Callees,
    function: Op<'f>,
    request: &Request,
    name: &str,
) -> Result<Op<'f>> {
    let new = builder.copy(function, &mut Mapping::default())?;
    let Some((body, end)) = new
        .body(0)
        .filter(|it| it.next().is_none())
        .and_then(|it| Some((it, it.last()?)))
    else {
        return refuse(function, "its branches do not form a tree");
    };
    let (arguments, inside) = (Vec::from_iter(body.arguments()), &builder.at(end));
    let (mut ops, mut results) = contents(body);
    if function.attribute(OWN_DERIVATIVE).is_some() {
        let call = inside.call(
            &function.symbol().unwrap_or_default(),
            &arguments,
            &function_type(function).1,
        )?;
        (results, ops) = (call.results().collect(), vec![call]);
        builder.set_attribute(new, OWN_DERIVATIVE, None)?;
    }
    let cotangent = |result: &Value<'f>| {
        is_float(result.type_ref()).then(|| inside.add_argument(body, result.type_ref()))
    };
    let cotangents = results
        .iter()
        .map(|result| cotangent(result).transpose())
        .collect::<Result<Vec<_>>>()?;
    let sources = Vec::from_iter(request.wrt.iter().map(|&position| arguments[position]));
    let (mut results, gradients) = backward(
        inside,
        callees,
        (&ops, &results),
        &cotangents,
        &sources,
        request.is_guarded,
    )?;
    results.extend(gradients);
    inside.op("func.return").operands(&results).build()?;
    builder.erase(end)?;
    erase_dead(builder, body)?;
    let (inputs, results) = (
        Vec::from_iter(body.arguments().map(Value::type_ref)),
        Vec::from_iter(results.iter().map(|it| it.type_ref())),
    );
    for (list, count) in [("arg_attrs", inputs.len()), ("res_attrs", results.len())] {
        if let Some(mut entries) = new.attribute(list).and_then(Attribute::as_list) {
            entries.resize(count, builder.dictionary_attribute(&[]));
            builder.set_attribute(new, list, builder.list_attribute(&entries))?;
        }
    }
    builder.set_attribute(
        new,
        "function_type",
        builder.type_attribute(builder.function_type(&inputs, &results)),
    )?;
    builder.set_attribute(new, "sym_name", builder.string_attribute(name))?;
    Ok(new)
}
