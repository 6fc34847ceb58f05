//! Checks a tiling against its op, and writes it in the transform dialect.

use super::{Structured, Tiling, unsuited, vectors};
use crate::stock::structured::Generic;
use opsmith_builder::Result;

/// Marks the op that a script tiles.
pub const ROOT: &str = "opsmith.tile";

/// Larger than any loop, and small enough that no bound overflows.
const LARGEST_TILE: usize = 1 << 40;

/// LLVM takes minutes over vectors much larger than this.
const MOST_LANES: usize = 4096;

const HANDLE: &str = "!transform.any_op";

/// A tiling, with an entry for each loop.
pub struct LoopTiling {
    pub sizes: Vec<usize>,
    order: Vec<usize>,
    is_thread: Vec<bool>,
    /// The shape of the vectors, if there are to be any.
    pub lanes: Option<Vec<usize>>,
}

impl LoopTiling {
    pub fn new(target: &Structured, tiling: &Tiling) -> Result<Self> {
        let (extents, given) = (target.loop_sizes(), tiling.sizes.len());
        let loops = extents.len();
        let Some(spare) = loops.checked_sub(given) else {
            return Err(unsuited(format!(
                "it has {loops} loop(s), but there are {given} tile sizes"
            )));
        };
        let mut sizes = [tiling.sizes.clone(), vec![0; spare]].concat();
        sizes.rotate_right(if tiling.is_innermost { spare } else { 0 });
        for (size, extent) in sizes.iter_mut().zip(extents) {
            *size = extent.unwrap_or(LARGEST_TILE).min(*size);
        }
        let order = tiling.order.clone().unwrap_or_else(|| (0..loops).collect());
        if order.len() != loops || !(0..loops).all(|index| order.contains(&index)) {
            return Err(unsuited(format!(
                "the order {order:?} does not list each of its {loops} loop(s) once"
            )));
        }
        if tiling.vectorizes {
            vectors::check(target.parts())?;
        }
        // Two threads must not write one element, whatever the op calls its loops.
        let is_thread = |index: usize| {
            let mut outputs = target.parts().outputs.iter();
            tiling.is_threaded
                && !target.reductions()[index]
                && outputs.all(|output| output.has_loop(index))
        };
        let has_lanes = tiling.vectorizes && loops > 0;
        Ok(Self {
            lanes: has_lanes.then(|| lanes(&sizes, extents)).transpose()?,
            is_thread: (0..loops).map(is_thread).collect(),
            sizes,
            order,
        })
    }

    pub fn is_tiled(&self, index: usize) -> bool {
        self.sizes[index] > 0
    }

    /// Whether some element of an output is no longer computed by one run of the op.
    pub fn splits_reduction(&self, generic: &Generic) -> bool {
        let mut split =
            (0..self.sizes.len()).filter(|&index| self.lanes.is_some() || self.is_tiled(index));
        split.any(|index| generic.outputs.iter().any(|output| !output.has_loop(index)))
    }

    pub fn script(&self, fuses: bool) -> String {
        let mut steps = vec![format!(
            "%op0 = transform.structured.match attributes {{{ROOT}}} in %function : ({HANDLE}) -> {HANDLE}"
        )];
        for threads in [true, false] {
            let kept = |(&size, &is_thread)| if is_thread == threads { size } else { 0 };
            let sizes: Vec<usize> = self.sizes.iter().zip(&self.is_thread).map(kept).collect();
            let tiled = sizes.iter().filter(|&&size| size > 0).count();
            if tiled == 0 {
                continue;
            }
            let (new, old, order) = (steps.len(), steps.len() - 1, &self.order);
            let (name, options) = match (fuses, threads) {
                (true, true) => ("fuse", "{use_forall}".into()),
                (true, false) => ("fuse", format!("interchange {order:?}")),
                (false, true) => ("tile_using_forall", String::new()),
                (false, false) => ("tile_using_for", format!("interchange = {order:?}")),
            };
            let transform = format!("{name} %op{old} tile_sizes {sizes:?} {options}");
            let loops = if threads { 1 } else { tiled };
            let results = vec![HANDLE; loops + 1].join(", ");
            steps.push(format!("%op{new}, %loops{new}:{loops} = transform.structured.{transform} : ({HANDLE}) -> ({results})"));
        }
        // A fused producer would otherwise still be computed whole, only to be asked its sizes.
        format!(
            "transform.named_sequence @tile(%function: {HANDLE} {{transform.readonly}}) {{
                {}
                transform.apply_patterns to %function {{
                    transform.apply_patterns.memref.resolve_ranked_shaped_type_result_dims
                }} {{apply_cse}} : {HANDLE}
                transform.yield
            }}",
            steps.join("\n")
        )
    }
}

/// The shape of the vector that holds a whole tile.
fn lanes(sizes: &[usize], extents: &[Option<usize>]) -> Result<Vec<usize>> {
    let mut lanes = Vec::new();
    for (index, (&size, &extent)) in sizes.iter().zip(extents).enumerate() {
        match (size, extent) {
            (0, None) => {
                let problem =
                    format!("loop {index} is dynamic, so it needs a tile size to be vectorised");
                return Err(unsuited(problem));
            }
            (0, Some(size)) | (size, _) => lanes.push(size),
        }
    }
    match lanes.iter().copied().fold(1, usize::saturating_mul) {
        ..=MOST_LANES => Ok(lanes),
        _ => Err(unsuited(format!(
            "a tile of {lanes:?} is too large for a vector; the limit is {MOST_LANES} elements"
        ))),
    }
}
