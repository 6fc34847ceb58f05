//! The allow-list of the safe entry.

use super::Aliases;
use crate::ops::{all_ops, callee};
use crate::structured::is_arithmetic;
use opsmith_builder::ir::{Block, TypeRef};
use opsmith_builder::{Builder, Error, ErrorKind, Op, Result};
use rustc_hash::{FxHashMap, FxHashSet};

/// Beside scalar arithmetic. Named linalg ops and the affine dialect are already rewritten to these.
const ALLOWED: &[(&str, &[&str])] = &[
    ("func", &["func", "call", "return"]),
    ("linalg", &["generic", "yield"]),
    ("cf", &["assert", "br", "cond_br", "switch"]),
    (
        "scf",
        &[
            "for",
            "while",
            "condition",
            "if",
            "index_switch",
            "execute_region",
            "yield",
        ],
    ),
    (
        "tensor",
        &[
            "empty",
            "splat",
            "from_elements",
            "generate",
            "yield",
            "dim",
            "extract",
            "insert",
            "cast",
            "extract_slice",
            "insert_slice",
            "expand_shape",
            "collapse_shape",
            "concat",
            "pad",
        ],
    ),
    (
        "memref",
        &[
            "alloc",
            "alloca",
            "global",
            "get_global",
            "dim",
            "load",
            "store",
            "copy",
            "cast",
            "subview",
            "expand_shape",
            "collapse_shape",
        ],
    ),
];

/// Refuses a module that could do harm, and removes the attributes that could steer its lowering.
pub fn admit(builder: &Builder) -> Result<()> {
    let module = builder.block()?;
    let aliases = Aliases::new(module);
    for op in all_ops(builder)? {
        if let Some(reason) = objection(op, &aliases) {
            return Err(refusal(op, &reason));
        }
    }
    check_recursion(module)?;
    for op in all_ops(builder)?.into_iter().chain(module.parent()) {
        let kept = |name: &str| match op.name() {
            "func.func" => matches!(name, "sym_name" | "sym_visibility" | "function_type"),
            // An alignment is a promise about an address, which nothing checks.
            _ => !name.contains('.') && name != "alignment",
        };
        for (name, _) in op.attributes().into_iter().filter(|(name, _)| !kept(name)) {
            builder.set_attribute(op, name, None)?;
        }
    }
    Ok(())
}

fn refusal(op: Op, reason: &str) -> Error {
    op.error(ErrorKind::Refused, reason).with_note(
        None,
        "the unsafe `Program::compile_trusted` takes IR that you vouch for",
    )
}

fn objection<'f>(op: Op<'f>, aliases: &Aliases<'f>) -> Option<String> {
    let (dialect, name) = op.name().split_once('.').unwrap_or_default();
    let is_listed = ALLOWED
        .iter()
        .any(|(listed, names)| *listed == dialect && names.contains(&name));
    if !(is_listed || is_arithmetic(op) && dialect != "llvm") {
        return Some("is not an op that the safe entry can check".into());
    }
    if op.ancestors().count() == 2 && !matches!(op.name(), "func.func" | "memref.global") {
        return Some("is outside every function".into());
    }
    let mut types = op
        .results()
        .chain(op.blocks().flat_map(Block::arguments))
        .map(|value| value.type_ref());
    if let Some(of) = types.find(|&of| {
        of.to_type().is_none() || of.is_annotated() || of.is_memref() && of.strides().is_none()
    }) {
        return Some(format!(
            "uses `{of}`, which is not a type that the safe entry can check"
        ));
    }
    let (operands, result) = (op.operands(), op.results().next());
    let reason = match (dialect, name) {
        ("func", "func") if op.body(0).is_none() => "declares an external function",
        ("memref", "global") if op.attribute("constant").is_none() => {
            "is a global that can change, which threads would share"
        }
        ("memref", "global")
            if op
                .attribute("initial_value")
                .is_none_or(|value| !value.is_dense()) =>
        {
            "has no contents"
        }
        ("memref", "global") if !op.attribute("type")?.as_type()?.is_row_major() => {
            "is not row-major"
        }
        ("memref", "get_global") if aliases.may_write(result?) => {
            "gives a constant that may be written"
        }
        ("memref", "alloc" | "alloca") if !result?.type_ref().is_row_major() => {
            "allocates a layout that is not row-major"
        }
        ("memref", "collapse_shape") if !operands[0].type_ref().is_row_major() => {
            "collapses a memref that may not be contiguous"
        }
        ("memref", "cast") if !keeps_layout(operands[0].type_ref(), result?.type_ref()) => {
            "assumes a layout"
        }
        (_, "dim")
            if operands[1].as_integer().is_none_or(|axis| {
                !(0..operands[0].type_ref().shape().len() as i128).contains(&axis)
            }) =>
        {
            "needs a constant dimension that is in range"
        }
        ("arith", "constant") if result?.type_ref().is_memref() => "makes a memref",
        ("arith", "constant")
            if result?.type_ref().is_tensor() && !op.attribute("value")?.is_dense() =>
        {
            "needs dense contents"
        }
        ("arith", _) if name != "select" && result?.type_ref().is_memref() => {
            "reinterprets a memref"
        }
        _ => return None,
    };
    Some(reason.into())
}

/// Whether a cast claims nothing of the strides and offset that its source does not already.
fn keeps_layout(from: TypeRef, to: TypeRef) -> bool {
    let Some((source, target)) = from.strides().zip(to.strides()) else {
        return false;
    };
    let mut pairs = source
        .steps
        .iter()
        .chain([&source.offset])
        .zip(target.steps.iter().chain([&target.offset]));
    match to.is_row_major() {
        true => {
            from.is_row_major()
                || pairs.all(|(source, target)| source.is_some() && source == target)
        }
        false => pairs.all(|(source, target)| target.is_none() || source == target),
    }
}

/// Recursion could overflow the stack. Peels off the functions whose callees are all peeled.
fn check_recursion(module: Block) -> Result<()> {
    let (mut callers, mut waiting) = (FxHashMap::<_, Vec<_>>::default(), FxHashMap::default());
    for function in module.ops() {
        let callees: FxHashSet<_> = function.walk().into_iter().filter_map(callee).collect();
        waiting.insert(function, callees.len());
        callees
            .into_iter()
            .for_each(|callee| callers.entry(callee).or_default().push(function));
    }
    let mut ready: Vec<_> = module
        .ops()
        .filter(|function| waiting[function] == 0)
        .collect();
    while let Some(function) = ready.pop() {
        for caller in function
            .symbol()
            .and_then(|name| callers.remove(&name))
            .unwrap_or_default()
        {
            waiting.entry(caller).and_modify(|callees| *callees -= 1);
            ready.extend((waiting[&caller] == 0).then_some(caller));
        }
    }
    match module.ops().find(|function| waiting[function] > 0) {
        Some(function) => Err(refusal(
            function,
            "leads to recursion, which could overflow the stack",
        )),
        None => Ok(()),
    }
}
