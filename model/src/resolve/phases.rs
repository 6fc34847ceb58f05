//! A scatter such as `y[[i / 2]] += x[[i]]` comes back to each element, so `i` would be a scalar loop. The
//! even values of `i` write each element once, though, and then the odd ones do.

use super::Resolver;
use super::moved::{Moves, move_subscript};
use crate::formula::*;
use crate::quantity::{Operator::FloorDiv, Quantity};

/// Each phase has its own code.
const MOST_PHASES: i128 = 16;

impl Resolver<'_> {
    pub(super) fn split_phases(&mut self) {
        for action in std::mem::take(&mut self.formula.actions) {
            match &action {
                Action::Assign(assignment) if let Some(periods) = self.periods(assignment) => {
                    self.in_phases(assignment, &periods);
                }
                _ => self.formula.actions.push(action),
            }
        }
    }

    /// What each index is divided by, if each subscript is the next index or its quotient, and some is that.
    fn periods(&self, assignment: &Assignment) -> Option<Vec<i128>> {
        let (formula, indices) = (&self.formula, &assignment.indices);
        let period = |(&index, subscript): (&IndexId, &Subscript)| {
            let quotient = |period: i128| Quantity::index(index).apply(FloorDiv, period.into());
            match subscript {
                Subscript::Affine(own) => (1..=MOST_PHASES).find(|&it| quotient(it) == *own),
                _ => (*subscript == formula.plain(index)).then_some(1),
            }
        };
        let periods = indices.iter().zip(&assignment.subscripts).map(period);
        let periods: Vec<_> = periods.collect::<Option<_>>()?;
        let reads = formula.reads_of(assignment, assignment.target);
        let phases = periods.iter().copied().fold(1, i128::saturating_mul);
        let is_fit = indices.len() == assignment.subscripts.len()
            && (2..=MOST_PHASES).contains(&phases)
            && assignment.order.loops.is_empty()
            && reads
                .iter()
                .all(|(_, read)| read.subscripts == assignment.subscripts)
            && self.can_move(assignment.value);
        is_fit.then_some(periods)
    }

    /// The last index changes fastest, so the writes to one element keep their order.
    fn in_phases(&mut self, whole: &Assignment, periods: &[i128]) {
        for mut number in 0..periods.iter().product() {
            let (mut indices, mut moves) = (whole.indices.clone(), Moves::new());
            for (index, &period) in indices.iter_mut().zip(periods).rev().filter(|it| *it.1 > 1) {
                let phase: i128 = number % period;
                number /= period;
                let reach = self.extent(*index) + (period - 1 - phase).into();
                let name = self.formula.indices[*index].name.clone();
                let new = self.index(&name, Dimension::Size(reach.apply(FloorDiv, period.into())));
                let old = std::mem::replace(index, new);
                moves.insert(old, Quantity::index(new) * period.into() + phase.into());
            }
            let subscripts = whole.subscripts.iter();
            let assignment = Assignment {
                target: whole.target,
                indices,
                subscripts: subscripts.map(|it| move_subscript(it, &moves)).collect(),
                value: self.moved(whole.value, &moves),
                order: Order::default(),
            };
            self.formula.actions.push(Action::Assign(assignment));
        }
    }
}
