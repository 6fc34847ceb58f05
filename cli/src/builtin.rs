//! The passes that every tool has.

use opsmith_builder::pass::Pass;
use opsmith_builder::{Error, ErrorKind, Module, Result};
use opsmith_transforms::gradient::Differentiation;

pub fn passes() -> Vec<Pass> {
    vec![
        differentiate(),
        lower_to_linalg(),
        lower_to_affine(),
        raise_from_linalg(),
        opsmith_transforms::outline::outline_ops(),
    ]
}

/// Adds `@f_vjp` beside each chosen function `@f`, which also gives the gradients of its arguments.
#[opsmith_macros::pass]
fn differentiate(
    module: &mut Module,
    /// The names of the functions, between commas. The default is each public one.
    functions: Option<Vec<String>>,
    /// The positions of the arguments, from 0. The default is each one that is a float.
    wrt: Option<Vec<usize>>,
    /// Adds `@f_forward` and `@f_backward` in place of `@f_vjp`.
    split: bool,
) -> Result<()> {
    let mut chosen = Differentiation::new();
    if let Some(names) = functions {
        chosen = chosen.functions(names);
    }
    if let Some(positions) = wrt {
        chosen = chosen.wrt(positions);
    }
    if split {
        chosen = chosen.split();
    }
    chosen.apply(module)
}

/// Replaces declared ops with the linalg that computes them.
#[opsmith_macros::pass]
fn lower_to_linalg(module: &mut Module) -> Result<()> {
    opsmith_builder::dialect::lower_to_linalg(module)?;
    Ok(())
}

/// Lowers declared ops, tensors and linalg to affine loops on memrefs.
#[opsmith_macros::pass]
fn lower_to_affine(module: &mut Module) -> Result<()> {
    opsmith_transforms::lower_to_affine(module)
}

/// Replaces the linalg that computes any of `ops` with that op.
#[opsmith_macros::pass]
fn raise_from_linalg(
    module: &mut Module,
    /// The full names of the ops, between commas.
    ops: Vec<String>,
) -> Result<()> {
    let mistake = |message: String| Error::new(ErrorKind::Setting, message);
    if ops.is_empty() {
        return Err(mistake(
            "name the ops to raise, as `ops=DIALECT.OP,...`".into(),
        ));
    }
    let find = |name: &String| {
        let found = module.context().declared_op(name);
        found.ok_or_else(|| mistake(format!("no dialect of this tool declares `{name}`")))
    };
    let ops = ops.iter().map(find).collect::<Result<Vec<_>>>()?;
    opsmith_transforms::raise::raise(module, &ops)
}
