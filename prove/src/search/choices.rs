//! The decisions that make one function: either each combination in turn, or at random.

use fastrand::Rng;

pub struct Choices {
    /// While listing: each decision so far, and how many ways it has.
    path: Option<Vec<(usize, usize)>>,
    depth: usize,
    /// For the details that are never listed.
    pub source: Rng,
}

impl Choices {
    pub fn listing() -> Self {
        Self {
            path: Some(Vec::new()),
            ..Self::drawing()
        }
    }

    pub fn drawing() -> Self {
        Self {
            path: None,
            depth: 0,
            source: Rng::with_seed(0),
        }
    }

    pub fn pick<T: Copy>(&mut self, ways: &[T]) -> Option<T> {
        let Some(path) = &mut self.path else {
            return self.source.choice(ways).copied();
        };
        if self.depth == path.len() {
            path.push((0, ways.len()));
        }
        self.depth += 1;
        ways.get(path[self.depth - 1].0).copied()
    }

    /// Whether something that happens once in `times` happens now.
    pub fn once_in(&mut self, times: usize) -> bool {
        self.source.usize(..times) == 0
    }

    /// Moves to the next combination, if there is one. A function that was given up early skips all that start as it did.
    pub fn advance(&mut self) -> bool {
        let Some(path) = &mut self.path else {
            return true;
        };
        path.truncate(std::mem::take(&mut self.depth));
        while let Some((taken, ways)) = path.pop() {
            if taken + 1 < ways {
                path.push((taken + 1, ways));
                return true;
            }
        }
        false
    }
}
