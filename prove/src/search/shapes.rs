//! Draws small shapes, most of them related to one that is there, since only those fit an op.

use fastrand::Rng;

const MOST_ELEMENTS: usize = 24;

pub fn fresh(source: &mut Rng) -> Vec<usize> {
    loop {
        let rank = [0, 1, 1, 2, 2, 2, 2, 3, 3, 4][source.usize(..10)];
        let shape = Vec::from_iter((0..rank).map(|_| {
            if source.usize(..64) == 0 {
                0
            } else {
                [1, 2, 2, 3][source.usize(..4)]
            }
        }));
        if shape.iter().product::<usize>() <= MOST_ELEMENTS {
            return shape;
        }
    }
}

/// What an op may make of `first`, and of its `last` operand.
pub fn related(source: &mut Rng, first: &[usize], last: &[usize]) -> Vec<usize> {
    let (mut shape, rank) = (first.to_vec(), first.len());
    let axis = source.usize(..rank.max(1));
    match source.usize(..14) {
        0 => shape.insert(source.usize(..=rank), 1),
        1 => shape.extend(last.last()),
        2 => return fresh(source),
        _ if rank == 0 => {}
        3 | 4 => source.shuffle(&mut shape),
        5 if axis + 1 < rank => shape[axis] *= shape.remove(axis + 1),
        5 | 6 => drop(shape.remove(axis)),
        7 => shape[axis] = 1,
        8 => shape[axis] = source.usize(1..=2 * first[axis].max(1)),
        9 => shape[axis] += last.get(axis).unwrap_or(&1),
        10 => shape[rank - 1] = *last.last().unwrap_or(&1),
        11 => shape
            .iter_mut()
            .filter(|it| **it == 1)
            .for_each(|it| *it = source.usize(1..=3)),
        12 if first[axis].is_multiple_of(2) => {
            drop(shape.splice(axis..=axis, [2, first[axis] / 2]))
        }
        12 => shape.clear(),
        _ => return last.to_vec(),
    }
    if shape.iter().product::<usize>() > 2 * MOST_ELEMENTS {
        first.to_vec()
    } else {
        shape
    }
}
