//! To find the type of a loop's buffer, bufferization takes twice as long for each loop around it.
//!
//! It looks no further than a function, so this cuts a very deep nest into several.

use super::claims::is_tensor;
use crate::outline::Outliner;
use crate::stock::ops::all_ops;
use opsmith_builder::{Builder, Op, Result};

/// The most loops that carry tensors in one nest. A convolution as scalar loops has seven.
const DEEPEST: usize = 10;

pub fn outline_deep_loops(module: &Builder) -> Result<()> {
    let carries =
        |op: &Op| matches!(op.name(), "scf.for" | "scf.while") && op.results().any(is_tensor);
    let mut loops = all_ops(module)?;
    loops.retain(|op| {
        let around = || op.ancestors().skip(1).filter(carries).count();
        carries(op) && around() > 0 && around() % DEEPEST == 0
    });
    let mut outliner = Outliner::new(module, "opsmith_nest");
    for op in loops.into_iter().rev() {
        // What is refused is left as it was, which costs only time.
        drop(outliner.group(&[op]));
    }
    Ok(())
}
