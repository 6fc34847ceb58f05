//! What a group and a region share: whether ops can live in another function, and what they capture.

use super::{Outlining, has_implicit_body, refusal};
use crate::Result;
use crate::ir::{Block, Builder, Mapping, Op, TypeRef, Value};
use opsmith_model::ScalarOp;
use rustc_hash::FxHashSet;

const OTHER_CONSTANTS: [&str; 4] = [
    "index.constant",
    "llvm.mlir.constant",
    "tosa.const",
    "ub.poison",
];

pub(super) fn is_constant(op: Op) -> bool {
    matches!(
        op.scalar(),
        Some(ScalarOp::Constant | ScalarOp::ComplexConstant)
    ) || OTHER_CONSTANTS.contains(&op.name())
}

/// The nearest module around `op`. In a function pass there is none.
pub(super) fn module_of(op: Op) -> Result<Op> {
    let is_module = |op: &Op| matches!(op.name(), "builtin.module" | "gpu.module");
    let reason = "a function pass cannot add functions to the module; use a module pass";
    op.ancestors()
        .find(is_module)
        .ok_or_else(|| refusal(op, reason))
}

/// The body of the module that gets the function, if `op` may be replaced by a call to one.
pub fn module_around<'f>(builder: &Builder<'f>, op: Op<'f>) -> Result<Block<'f>> {
    if builder.is_erased(op) {
        return Err(refusal(op, "it has been erased"));
    }
    let module = module_of(op)?;
    match (op.parent(), module.body(0)) {
        (Some(parent), _)
            if has_implicit_body(parent) || parent.name() == "scf.forall.in_parallel" =>
        {
            let reason = format_args!("`{}` cannot hold a call", parent.name());
            Err(refusal(op, reason))
        }
        (Some(parent), Some(body)) if parent != module && op != module => Ok(body),
        _ => Err(refusal(op, "it is not inside a function")),
    }
}

/// Fails if one of `ops` means something else in a function that gives `results`.
pub fn check_contents<'f>(ops: &[Op<'f>], results: &[Value<'f>]) -> Result<()> {
    let is_plain = |of: TypeRef| {
        of.is_tensor() || !of.is_memref() && !of.is_unranked() && of.element().is_some()
    };
    let gives_memory = !results.iter().all(|value| is_plain(value.type_ref()));
    let is_on_stack = |op: &Op| matches!(op.name(), "memref.alloca" | "llvm.alloca");
    for &op in ops {
        if op.symbol().is_some() {
            return Err(refusal(op, "it defines a symbol"));
        } else if op.name() == "linalg.index" {
            return Err(refusal(op, "it reads a loop of the op around it"));
        } else if gives_memory && let Some(allocation) = op.walk().into_iter().find(is_on_stack) {
            let reason = "its memory would end with the new function, and a result may point to it";
            return Err(refusal(allocation, reason));
        }
    }
    Ok(())
}

/// The values that some ops use and do not define.
pub struct Captures<'f> {
    /// The operands in their order, then what nested regions use. Each comes once.
    pub arguments: Vec<Value<'f>>,
    constants: Vec<Op<'f>>,
    /// The ops, and then those inside them.
    users: Vec<Op<'f>>,
}

impl<'f> Captures<'f> {
    /// The arguments of `blocks` count as defined.
    pub fn new(ops: &[Op<'f>], blocks: &[Block<'f>], options: &Outlining) -> Self {
        let mut users = ops.to_vec();
        users.extend(ops.iter().flat_map(|op| op.walk().into_iter().skip(1)));
        let blocks = users
            .iter()
            .flat_map(|op| op.blocks())
            .chain(blocks.iter().copied());
        let mut seen = FxHashSet::with_capacity_and_hasher(8 * ops.len(), Default::default());
        seen.extend(blocks.flat_map(Block::arguments));
        seen.extend(users.iter().flat_map(|op| op.results()));
        let (mut arguments, mut constants) = (Vec::new(), Vec::new());
        let used = users.iter().flat_map(|op| op.operands());
        for value in used.filter(|&value| seen.insert(value)) {
            match value.definition() {
                Some(op) if !options.passes_constants && is_constant(op) => {
                    constants.push(op);
                }
                _ => arguments.push(value),
            }
        }
        Self {
            arguments,
            constants,
            users,
        }
    }

    /// Makes the ops use new arguments of `entry`, and copies of the constants at its start.
    pub fn bind(&self, builder: &Builder<'f>, entry: Block<'f>) -> Result<()> {
        let (start, mut mapping) = (builder.at_start(entry), Mapping::default());
        for &value in &self.arguments {
            mapping.insert(value, builder.add_argument(entry, value.type_ref())?);
        }
        for &constant in &self.constants {
            start.copy(constant, &mut mapping)?;
        }
        for &user in &self.users {
            for (position, operand) in user.operands().iter().enumerate() {
                if let Some(&inside) = mapping.get(operand) {
                    builder.set_operand(user, position, inside)?;
                }
            }
        }
        for &constant in &self.constants {
            if constant.results().all(Value::is_unused) {
                builder.erase(constant)?;
            }
        }
        Ok(())
    }
}

/// The type of each value.
pub fn types<'f>(values: &[Value<'f>]) -> Vec<TypeRef<'f>> {
    values.iter().map(|value| value.type_ref()).collect()
}
