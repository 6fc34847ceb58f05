//! The backward pass of a norm reduces one tensor along its rows and along its columns. The ops on rows can share a pass over
//! it, unless a sum of columns stands between them.

use opsmith_builder::{Builder, Op, Result};
use opsmith_transforms::fusion::on_tensors;
use opsmith_transforms::stock::structured::{Access, Generic};

/// How many ops one may move past, which keeps a long block linear.
const FARTHEST: usize = 64;

/// The inputs that run along every loop of `generic`.
fn full_inputs<'a, 'f>(generic: &'a Generic<'f>) -> impl Iterator<Item = &'a Access<'f>> {
    generic
        .inputs
        .iter()
        .filter(|input| input.subscripts.len() == generic.reduces.len() && input.is_projection())
}

fn reduces_outermost(generic: &Generic, input: &Access) -> bool {
    input
        .subscripts
        .first()
        .and_then(|it| it.as_index())
        .is_some_and(|index| generic.reduces[index])
}

/// Moves `generic`, if it reduces columns, after the ops that read the same tensor by rows.
pub fn postpone<'f>(builder: &Builder<'f>, generic: &Generic<'f>) -> Result<()> {
    let columns = Vec::from_iter(
        full_inputs(generic)
            .filter(|it| reduces_outermost(generic, it))
            .map(|it| it.value),
    );
    if columns.is_empty() || !generic.op.is_effect_free() {
        return Ok(());
    }
    let results = Vec::from_iter(generic.op.results());
    let is_independent = |op: &Op<'f>| {
        !op.is_terminator() && !op.used_values().iter().any(|it| results.contains(it))
    };
    let reads_rows = |op: &Op<'f>| {
        on_tensors(*op).is_some_and(|other| {
            full_inputs(&other)
                .any(|input| columns.contains(&input.value) && !reduces_outermost(&other, input))
        })
    };
    let later = std::iter::successors(generic.op.next(), |op| op.next()).take(FARTHEST);
    match later.take_while(is_independent).filter(reads_rows).last() {
        Some(last) => builder.after(last).move_here(generic.op),
        None => Ok(()),
    }
}
