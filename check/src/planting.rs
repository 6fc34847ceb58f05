//! Few trials cannot try each edge everywhere. This plants edges in ordinary inputs, by several
//! patterns in turn.

use crate::edges::{Edge, Reach};
use crate::values::{Data, Number};
use fastrand::Rng;
use opsmith_builder::num_complex::Complex64;

/// The greatest constant that is too small to make a sum cancel badly.
const GREATEST_PINNED: f64 = 16.0;

/// The first trial that fills each argument with one edge.
const FIRST_UNIFORM: usize = 11;

/// What has been planted in the inputs of one trial.
#[derive(Clone, Copy, Default)]
pub struct Planted {
    pub reach: Reach,
    pub has_non_finite: bool,
    /// A constant of the module among ordinary numbers. Rounding cannot explain what it does to a
    /// comparison with itself.
    pub pinned: Option<Number>,
}

impl Planted {
    fn plant(&mut self, edge: Edge, input: &mut Data, position: usize) {
        self.reach = self.reach.max(edge.reach);
        self.has_non_finite |= !edge.number.real().is_finite();
        // The parts of a complex number take turns.
        let number = match (edge.number, input.get(position)) {
            (Number::Float(new), Number::Float(old)) if input.element().is_complex() => {
                let [part, other] = [new.re, old.re];
                Number::Float(match position % 3 {
                    0 => Complex64::new(part, 0.0),
                    1 => Complex64::new(other, part),
                    _ => Complex64::new(part, part),
                })
            }
            (number, _) => number,
        };
        input.set(position, number);
    }
}

pub struct Planter {
    /// The edges of each argument.
    edges: Vec<Vec<Edge>>,
    random: Rng,
    /// How many points of the grid, and how many single edges, have been planted.
    points: usize,
    singles: usize,
}

impl Planter {
    pub fn new(edges: Vec<Vec<Edge>>, random: Rng) -> Self {
        Self {
            edges,
            random,
            points: 0,
            singles: 0,
        }
    }

    /// The trials that it takes to give two scalars each pair of edges. One in three is of the grid.
    pub fn trials_for_all_pairs(&self) -> usize {
        3 * self.longest().pow(self.edges.len().min(2) as u32)
    }

    fn longest(&self) -> usize {
        self.edges.iter().map(Vec::len).max().unwrap_or_default()
    }

    /// Plants for the trial `number`.
    pub fn plant(&mut self, number: usize, inputs: &mut [Data]) -> Planted {
        // Sums are compared only on inputs of some reach, so not every trial may have extremes.
        let limit = [Reach::Small, Reach::Large, Reach::Extreme][number / 6 % 3];
        match number % 6 {
            0 | 3 => self.grid(inputs),
            1 | 4 => self.single(inputs),
            2 => self.mixed(inputs, limit),
            _ if (number / 6).is_multiple_of(2) => self.equal(inputs),
            _ => self.uniform(inputs, limit, number == FIRST_UNIFORM),
        }
    }

    /// The next points of a grid, one at each position. The first arguments start out equal, and
    /// then the second moves on by one edge in each round.
    fn grid(&mut self, inputs: &mut [Data]) -> Planted {
        let mut planted = Planted::default();
        let side = self.longest();
        for (argument, (input, edges)) in inputs.iter_mut().zip(&self.edges).enumerate() {
            if edges.is_empty() {
                continue;
            }
            for position in 0..input.count() {
                let point = self.points + position;
                let offset = match (argument, point / side) {
                    (0, _) | (_, 0) => 0,
                    (1, round) => round,
                    _ => self.random.usize(..side),
                };
                let edge = edges[(point + offset) % side % edges.len()];
                planted.plant(edge, input, position);
            }
        }
        let counts = inputs.iter().map(|input| input.count());
        self.points += counts.min().unwrap_or_default().max(1);
        planted
    }

    /// The next edge, in one argument: once, or at one position in eight.
    fn single(&mut self, inputs: &mut [Data]) -> Planted {
        let (argument, turn) = (self.singles % inputs.len(), self.singles / inputs.len());
        self.singles += 1;
        let mut planted = Planted::default();
        let (input, edges) = (&mut inputs[argument], &self.edges[argument]);
        if edges.is_empty() || input.count() == 0 {
            return planted;
        }
        // With many arguments and few trials, each should still get another edge.
        let edge = edges[(turn + argument) % edges.len()];
        let is_finite = edge.number.real().is_finite();
        let repeats = if is_finite { input.count() / 8 } else { 0 };
        for _ in 0..=repeats {
            planted.plant(edge, input, self.random.usize(..input.count()));
        }
        let is_pinned = edge.is_constant && edge.number.real().abs() <= GREATEST_PINNED;
        planted.pinned = is_pinned.then_some(edge.number);
        planted
    }

    /// Any edges, at half of the positions. One NaN spoils a whole sum, so most trials have none.
    fn mixed(&mut self, inputs: &mut [Data], limit: Reach) -> Planted {
        let mut planted = Planted::default();
        let may_spoil = limit != Reach::Large && self.random.bool();
        for (input, edges) in inputs.iter_mut().zip(&self.edges) {
            let suits =
                |edge: &&Edge| edge.reach <= limit && (may_spoil || edge.number.real().is_finite());
            let edges = Vec::from_iter(edges.iter().filter(suits));
            for position in 0..input.count() {
                if let Some(&&edge) = self.random.choice(&edges)
                    && self.random.bool()
                {
                    planted.plant(edge, input, position);
                }
            }
        }
        planted
    }

    /// One edge in every position of an argument. The first is -0.0, since no other terms sum to that.
    fn uniform(&mut self, inputs: &mut [Data], limit: Reach, is_first: bool) -> Planted {
        let mut planted = Planted::default();
        for (input, edges) in inputs.iter_mut().zip(&self.edges) {
            let edges = Vec::from_iter(edges.iter().filter(|edge| edge.reach <= limit));
            let is_due =
                |edge: &&Edge| is_first && edge.number.real().to_bits() == (-0f64).to_bits();
            let due = edges.iter().copied().find(is_due);
            if let Some(&edge) = due.or(self.random.choice(edges)) {
                for position in 0..input.count() {
                    planted.plant(edge, input, position);
                }
            }
        }
        planted
    }

    /// Each argument repeats the first that is like it.
    fn equal(&self, inputs: &mut [Data]) -> Planted {
        let pattern = |edge: &Edge| edge.number.real().to_bits();
        let numbers = |argument: usize| self.edges[argument].iter().map(pattern);
        for argument in 1..inputs.len() {
            let is_like = |&other: &usize| {
                inputs[other].element() == inputs[argument].element()
                    && numbers(other).eq(numbers(argument))
            };
            if let Some(model) = (0..argument).find(is_like) {
                for position in 0..inputs[argument].count().min(inputs[model].count()) {
                    let number = inputs[model].get(position);
                    inputs[argument].set(position, number);
                }
            }
        }
        Planted::default()
    }
}
