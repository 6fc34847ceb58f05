//! What some of MLIR's verifiers and passes assume of valid-looking IR, and crash without.

use super::{Attribute, Module, Op, TypeRef, Value, ffi};
use crate::{Error, Result};
use mlir_sys::*;

/// The passes that look for every use of a symbol. MLIR gives up on that at an op of an unknown
/// dialect with one region, which might be a symbol table, and they do not notice.
const NEED_SYMBOL_USES: [&str; 4] = [
    "duplicate-function-elimination",
    "inline",
    "normalize-memrefs",
    "remove-dead-values",
];

/// The passes that ask each op for its dialect.
const NEED_DIALECTS: [&str; 2] = ["math-extend-to-supported-types", "xegpu-vector-linearize"];

/// The attribute that the verifier of an op relies on, a test for what it would crash on, and the
/// complaint.
type Assumption = (&'static str, fn(Attribute) -> bool, &'static str);

/// Refuses the types that the verifier of `op` would crash on.
pub fn check_types(op: &str, operands: &[Value], results: &[TypeRef]) -> Result<()> {
    let is_scalar = |of: TypeRef| of == of.element_type();
    if op == "arith.select"
        && operands.first().is_some_and(|it| !is_scalar(it.type_ref()))
        && results.iter().any(|&it| is_scalar(it))
    {
        return Err(Error::ir(
            "`arith.select` needs a scalar condition to choose between scalars",
        ));
    }
    Ok(())
}

fn assumption(op: &str) -> Option<Assumption> {
    fn is_shorter(list: Attribute, length: usize) -> bool {
        list.as_list().is_some_and(|items| items.len() < length)
    }

    Some(match op {
        "linalg.transpose" => (
            "permutation",
            |axes| axes.as_integers().is_some_and(|axes| axes.is_empty()),
            "needs at least one dimension in MLIR 22; use `linalg.copy`",
        ),
        "linalg.matmul" | "linalg.batch_matmul" | "linalg.batch_reduce_matmul" => (
            "indexing_maps",
            |maps| is_shorter(maps, 3) || maps.as_list().into_iter().flatten().any(is_empty_map),
            "needs three indexing maps, each with a result",
        ),
        "tensor.concat" => (
            "dim",
            |axis| axis.as_integer().is_some_and(i64::is_negative),
            "needs a `dim` that is not negative",
        ),
        "tensor.expand_shape" | "tensor.collapse_shape" => (
            "reassociation",
            |groups| (groups.as_list().iter().flatten()).any(|&group| is_shorter(group, 1)),
            "needs a dimension in each group",
        ),
        _ => return None,
    })
}

/// Fails if the verifier of `op` would crash on this attribute. The error has no place.
pub fn check_attribute(op: &str, name: &str, value: Attribute) -> Result<()> {
    match assumption(op) {
        Some((assumed, is_fatal, problem)) if assumed == name && is_fatal(value) => {
            Err(Error::ir(format!("`{op}` {problem}")))
        }
        _ => Ok(()),
    }
}

fn is_empty_map(map: Attribute) -> bool {
    // SAFETY: The attribute is live, and the accessor follows the test for its kind.
    unsafe {
        mlirAttributeIsAAffineMap(map.raw)
            && mlirAffineMapGetNumResults(mlirAffineMapAttrGetValue(map.raw)) == 0
    }
}

fn has_dialect(op: Op) -> bool {
    // SAFETY: The op is live.
    unsafe { ffi::opsmithHasDialect(op.raw) }
}

impl Module<'_> {
    /// Takes in ops that no builder has made: checks their attributes, and notes their dialects.
    pub(super) fn admit(&self) -> Result<()> {
        let mut unknown = self.context.unknown_dialects.borrow_mut();
        for op in Op::wrap(self.op()).walk() {
            let name = op.name();
            if let Some((assumed, ..)) = assumption(name)
                && let Some(value) = op.attribute(assumed)
            {
                check_attribute(name, assumed, value)
                    .map_err(|error| error.at(op.location().place()))?;
            } else if !has_dialect(op) {
                unknown.insert(name.split('.').next().unwrap_or(name).to_owned());
            }
        }
        Ok(())
    }

    /// A pass in the text that `pipeline` gives that can crash on an op of an unknown dialect. That
    /// op is reported to the context.
    pub(super) fn endangered_pass(&self, pipeline: impl FnOnce() -> String) -> Option<String> {
        if !self.context.allows_unregistered_dialects() {
            return None;
        }
        let pipeline = pipeline();
        let words = || pipeline.split(|each: char| !each.is_alphanumeric() && each != '-');
        let first = |passes: &[&str]| words().find(|word| passes.contains(word));
        let (needs_uses, needs_dialects) = (first(&NEED_SYMBOL_USES), first(&NEED_DIALECTS));
        Op::wrap(self.op()).walk().into_iter().find_map(|op| {
            let pass = needs_dialects.or(needs_uses.filter(|_| op.region_count() == 1))?;
            if has_dialect(op) {
                return None;
            }
            let problem =
                format!("this op's dialect is not registered, so `{pass}` can crash on it");
            op.location().report(&problem);
            Some(pass.to_owned())
        })
    }
}
