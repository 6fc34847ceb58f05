//! The transforms that must keep a program's values, with random options.

use fastrand::Rng;
use opsmith::prelude::*;
use opsmith::{Structured, lower_to_affine};
use std::hash::{DefaultHasher, Hash, Hasher};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Transform {
    Outline,
    Tile,
    Vectorize,
    Affine,
}

impl Transform {
    pub fn apply(self, module: &mut Module) -> Result<()> {
        match self {
            Self::Outline => module.outline_each("outlined", is_outlined).map(drop),
            Self::Tile => module.tile_each(|op| tiling(op, false)),
            Self::Vectorize => module.tile_each(|op| tiling(op, true)),
            Self::Affine => lower_to_affine(module),
        }
    }
}

/// Choices for `op` that are the same in any batch, and mostly so in a shrunk program.
fn random_for(op: Op) -> Rng {
    let mut hasher = DefaultHasher::new();
    let function = op.ancestors().find_map(|outer| outer.symbol());
    (function, op.name()).hash(&mut hasher);
    op.operands()
        .iter()
        .for_each(|operand| operand.shape().hash(&mut hasher));
    Rng::with_seed(hasher.finish())
}

fn is_outlined(op: Op) -> bool {
    let is_in = |op: Op, dialects: &[&str]| dialects.iter().any(|name| op.name().starts_with(name));
    let is_among_statements = op
        .ancestors()
        .nth(1)
        .is_some_and(|parent| is_in(parent, &["func.", "scf."]));
    is_among_statements
        && is_in(op, &["linalg.", "tensor.", "memref.", "scf."])
        && !op.is_terminator()
        && !op.name().ends_with(".dim")
        && !op.name().ends_with("parallel_insert_slice")
        && random_for(op).u8(..3) > 0
}

fn tiling(op: &Structured, vectorizes: bool) -> Option<Tiling> {
    let mut random = random_for(**op);
    let written = op
        .parts()
        .outputs
        .iter()
        .flat_map(|output| &output.subscripts);
    // The manual rules out tiles of a loop that an output reverses.
    if written
        .into_iter()
        .any(|subscript| subscript.as_index().is_none())
    {
        return None;
    }
    if random.u8(..5) == 0 {
        return None;
    }
    // Each tiled loop and each row of a vector takes time to compile.
    let mut room = 8;
    let mut size = |extent: &Option<usize>| {
        let size = match (vectorizes, extent) {
            (false, _) => random.choice([0, 0, 1, 2, 3, 4])?,
            (true, &Some(extent)) if extent <= room && random.bool() => {
                room /= extent.max(1);
                return Some(0);
            }
            (true, _) => random.usize(1..=room.min(4)),
        };
        room = (room / size.max(1)).max(1);
        Some(size)
    };
    let mut sizes: Vec<_> = op
        .loop_sizes()
        .iter()
        .rev()
        .map(&mut size)
        .collect::<Option<_>>()?;
    sizes.reverse();
    let mut order: Vec<_> = (0..sizes.len()).collect();
    random.shuffle(&mut order);
    let mut tiling = Tiling::new(sizes);
    if random.bool() {
        tiling = tiling.order(order);
    }
    if random.bool() {
        tiling = tiling.fuse_producers();
    }
    if random.u8(..4) == 0 {
        tiling = tiling.threads();
    }
    Some(if vectorizes {
        tiling.vectorize()
    } else {
        tiling
    })
}
