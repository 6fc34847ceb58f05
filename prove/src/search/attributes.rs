//! Draws the attributes of an op that is to turn one shape into another. Its verifier has the last word.

use super::knobs::{Knob, Setting};
use super::pattern::{Form, Node};
use crate::corners;
use crate::execute::Kind;
use fastrand::Rng;
use opsmith_builder::Builder;
use opsmith_builder::dialect::{AttributeSlot, Property};
use opsmith_builder::ir::{Attribute, Dense, TypeRef};
use opsmith_builder::model::Constant;
use opsmith_builder::model::logic::Sort;

pub struct Guess<'a, 'f> {
    pub builder: &'a Builder<'f>,
    pub source: &'a mut Rng,
    /// The shapes of the first operand and of the last.
    pub from: &'a [usize],
    pub last: &'a [usize],
    pub result: Option<TypeRef<'f>>,
    pub written: &'a [Constant],
    /// The list of the attribute before this one.
    pub previous: Vec<i64>,
}

fn signed(shape: &[usize]) -> Vec<i64> {
    shape.iter().map(|&size| size as i64).collect()
}

/// Corners as the elements of `of`.
pub fn dense<'f>(
    builder: &Builder<'f>,
    source: &mut Rng,
    of: TypeRef<'f>,
    written: &[Constant],
) -> Option<Attribute<'f>> {
    let (shape, sort) = (of.sizes()?, Kind::of(of).ok()?.sort);
    let corners = corners::of(sort, written).first;
    let is_splat = source.bool();
    let mut draw = || {
        corners[source
            .usize(..corners.len())
            .min(source.usize(..corners.len()))]
    };
    let dense = match is_splat {
        true => Dense::splat(&shape, draw()),
        false => Dense::new(&shape, (0..Dense::count(&shape)?).map(|_| draw()).collect())?,
    };
    builder
        .dense_attribute(&dense, of)
        .ok()
        .filter(|_| sort != Sort::Truth)
}

impl<'f> Guess<'_, 'f> {
    /// A value for `slot`, which has `knob` if it is no list. `None` leaves it out.
    pub fn attribute(
        &mut self,
        slot: &AttributeSlot,
        knob: Option<&Knob>,
        pattern: Option<&Node>,
    ) -> Option<Attribute<'f>> {
        let builder = self.builder;
        if let Some(knob) = knob {
            let small = Setting::Number(Constant::Integer(self.source.i128(-1..=3)));
            let is_small = knob.is_number && knob.settings.len() > 1 && self.source.usize(..4) > 0;
            let small = small.fitted(builder, slot).filter(|_| is_small);
            return small.or_else(|| {
                knob.settings[self.source.usize(..knob.corners)].fitted(builder, slot)
            });
        } else if !slot.required && (slot.default.is_some() || self.source.bool()) {
            return slot.default.and_then(|default| default(builder).ok());
        }
        let fitted = |attribute: Option<Attribute<'f>>| (slot.normalize)(builder, attribute?);
        if fitted(Some(builder.unit_attribute())).is_some()
            && matches!(slot.name, "value" | "values")
        {
            return dense(builder, self.source, self.result?, self.written);
        } else if fitted(Some(builder.unit_attribute())).is_some() && !slot.required {
            return None;
        }
        let to = self
            .result
            .map_or(self.last.to_vec(), |it| it.sizes().unwrap_or_default());
        self.previous = self.list(slot.name, &to, pattern);
        let groups = || {
            self.groups(&to)
                .into_iter()
                .map(|group| builder.i64_array_attribute(&group))
        };
        let nested = builder.list_attribute(&Vec::from_iter(groups()));
        fitted(self.previous.clone().write(builder).ok())
            .or_else(|| fitted(Some(nested)))
            .or_else(|| Setting::Word("").fitted(builder, slot))
    }

    /// Names are only a hint, so a list is sometimes of another kind than its name says.
    fn list(&mut self, name: &str, to: &[usize], pattern: Option<&Node>) -> Vec<i64> {
        const HINTS: [&[&str]; 7] = [
            &["perm"],
            &["shape", "size"],
            &["step", "strid", "dilat"],
            &["begin", "offset", "start"],
            &["end"],
            &["repeat", "broadcast", "multipl"],
            &["dim", "axes"],
        ];
        let hinted = HINTS
            .iter()
            .position(|words| words.iter().any(|word| name.contains(word)));
        let kind = hinted
            .filter(|_| self.source.usize(..16) > 0)
            .unwrap_or_else(|| self.source.usize(..HINTS.len() + 3));
        let (from, source) = (self.from, &mut *self.source);
        let pairs = from
            .iter()
            .zip(to)
            .map(|(&from, &to)| (from as i64, to as i64));
        let mut list: Vec<i64> = match kind {
            0 => {
                let mut axes = Vec::from_iter(0..from.len());
                source.shuffle(&mut axes);
                let take = |size| {
                    Some(axes.remove(axes.iter().position(|&axis| from[axis] == size)?) as i64)
                };
                to.iter().copied().filter_map(take).collect()
            }
            1 if source.usize(..4) == 0 => signed(from),
            1 => signed(to),
            2 => vec![
                1;
                if source.usize(..4) == 0 {
                    2
                } else {
                    from.len()
                }
            ],
            3 => pairs
                .map(|(from, to)| source.i64(0..=(from - to).abs()))
                .collect(),
            4 => signed(to)
                .iter()
                .zip(self.previous.iter().chain([&0; 8]))
                .map(|(size, begin)| size + begin)
                .collect(),
            5 => pairs.map(|(from, to)| to / from.max(1)).collect(),
            6 => (0..from.len() as i64).filter(|_| source.bool()).collect(),
            7 => (0..2 * from.len()).map(|_| source.i64(0..=3) / 3).collect(),
            8 => vec![0; [2, 4, from.len()][source.usize(..3)]],
            _ => from.iter().map(|_| source.i64(-1..=3)).collect(),
        };
        if let Some(Form::List(items, has_rest)) = pattern.map(|it| &it.form) {
            list.resize(
                if *has_rest {
                    list.len().max(items.len())
                } else {
                    items.len()
                },
                1,
            );
            for (item, node) in list.iter_mut().zip(items) {
                if let Form::Number(number) = node.form {
                    *item = number as i64;
                }
            }
        }
        list
    }

    /// The dimensions of the longer shape that multiply to each of the shorter.
    fn groups(&self, to: &[usize]) -> Vec<Vec<i64>> {
        let (short, long) = if to.len() < self.from.len() {
            (to, self.from)
        } else {
            (self.from, to)
        };
        let (mut axes, mut groups) = (0..long.len(), Vec::new());
        for &size in short {
            let (mut group, mut product) = (Vec::new(), 1);
            while let Some(axis) = (group.is_empty() || product < size)
                .then(|| axes.next())
                .flatten()
            {
                group.push(axis as i64);
                product *= long[axis];
            }
            groups.push(group);
        }
        if let Some(last) = groups.last_mut() {
            last.extend(axes.map(|axis| axis as i64));
        }
        groups
    }
}
