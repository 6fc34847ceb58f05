//! The casts between converted values and the others: how they are made, and how they go.

use super::Conversion;
use super::types::{Parts, Types};
use crate::error::guarded;
use crate::ir::{Block, Builder, CAST, Op, Replacing, TypeRef, Value};
use crate::rewrite::right_side::fit;
use crate::{Error, ErrorKind, Result, Values};
use smallvec::SmallVec;

/// How many casts in a row may cancel. In a graph region they can form a ring.
const LONGEST_CHAIN: usize = 16;

/// The types that stand for those of an op's results.
#[derive(Clone)]
pub struct Converted<'f> {
    pub types: Parts<'f>,
    /// How many stand for each.
    counts: SmallVec<[usize; 2]>,
    /// Whether a user may need the old types.
    pub needs_casts: bool,
}

impl<'f> Converted<'f> {
    pub fn of(types: &mut Types<'_, 'f>, values: impl Iterator<Item = Value<'f>>) -> Result<Self> {
        let mut converted = Self {
            types: Parts::new(),
            counts: SmallVec::new(),
            needs_casts: true,
        };
        for value in values {
            let parts = types.convert(value.type_ref())?;
            converted.counts.push(parts.len());
            converted.types.extend(parts);
        }
        Ok(converted)
    }

    pub fn is_one_for_one(&self) -> bool {
        self.counts.iter().all(|&count| count == 1)
    }

    /// What takes the place of the results of `root`, if a rule has given `values`.
    pub fn fit(
        &self,
        builder: &Builder<'f>,
        root: Op<'f>,
        values: Values<'f>,
    ) -> Result<Values<'f>> {
        let old = Parts::from_iter(root.results().map(Value::type_ref));
        match have_types(&values, &self.types) {
            true if !self.needs_casts && builder.replacing().get() == Replacing::Results => {
                Ok(values)
            }
            true => fit(
                builder,
                root,
                self.cast_to(builder, root.results(), &values)?,
            ),
            false
                if values.is_empty()
                    || self.types[..] == old[..]
                    || builder.replacing().get() != Replacing::Results =>
            {
                fit(builder, root, values)
            }
            false => {
                let (wanted, found) = (
                    &self.types[..],
                    Vec::from_iter(values.iter().map(|it| it.type_ref())),
                );
                let problem =
                    format!("needs {wanted:?} in this conversion, but {found:?} would replace it");
                fit(builder, root, values).map_err(|_| root.error(ErrorKind::Ir, problem))
            }
        }
    }

    /// `values`, which have the converted types, as the types of `old`.
    pub fn cast_to(
        &self,
        builder: &Builder<'f>,
        old: impl Iterator<Item = Value<'f>>,
        mut values: &[Value<'f>],
    ) -> Result<Values<'f>> {
        let mut all = Values::new();
        for (old, &count) in old.zip(&self.counts) {
            let parts = values.split_off(..count).unwrap_or_default();
            all.extend(cast(builder, parts, &[old.type_ref()])?);
        }
        Ok(all)
    }
}

fn have_types<'f>(values: &[Value<'f>], types: &[TypeRef<'f>]) -> bool {
    values
        .iter()
        .map(|value| value.type_ref())
        .eq(types.iter().copied())
}

/// The values that all of `values` were cast from.
fn sources<'f>(values: &[Value<'f>]) -> Option<Values<'f>> {
    let op = values
        .first()?
        .definition()
        .filter(|op| op.name() == CAST)?;
    op.results()
        .eq(values.iter().copied())
        .then(|| op.operands())
}

/// `values` as `types`. A cast that would undo another is not made.
pub fn cast<'f>(
    builder: &Builder<'f>,
    values: &[Value<'f>],
    types: &[TypeRef<'f>],
) -> Result<Values<'f>> {
    if have_types(values, types) {
        return Ok(values.into());
    }
    match sources(values).filter(|sources| have_types(sources, types)) {
        _ if types.is_empty() => Ok(Values::new()),
        Some(sources) => Ok(sources),
        None => Ok(builder
            .op(CAST)
            .operands(values)
            .results(types)
            .build()?
            .results()
            .collect()),
    }
}

impl<'f> Builder<'f> {
    /// In a conversion, the values that stand for an operand whose type became several types, or none.
    /// Any other value stands for itself.
    pub fn parts(&self, operand: Value<'f>) -> Vec<Value<'f>> {
        let parts = sources(&[operand]).filter(|parts| parts.len() != 1);
        parts.map_or(vec![operand], Values::into_vec)
    }
}

/// Cancels the pairs among the casts inside `root`, and spells out the others. Returns those that are left.
pub fn resolve<'f>(
    conversion: &Conversion,
    builder: &Builder<'f>,
    root: Op<'f>,
) -> Result<Vec<Op<'f>>> {
    let mut casts = Vec::new();
    gather(root, &mut casts);
    for &op in &casts {
        let types = Vec::from_iter(op.results().map(Value::type_ref));
        let earlier = std::iter::successors(Some(op.operands()), |values| sources(values));
        if let Some(values) = earlier
            .take(LONGEST_CHAIN)
            .find(|it| have_types(it, &types))
        {
            op.results()
                .zip(values)
                .try_for_each(|(old, new)| builder.replace_uses(old, new))?;
        }
    }
    let mut pending = casts.clone();
    while let Some(op) = pending.pop() {
        if op.name() == CAST && !builder.is_erased(op) && op.results().all(Value::is_unused) {
            pending.extend(op.operands().into_iter().filter_map(Value::definition));
            builder.erase(op)?;
        }
    }
    for &op in casts.iter().filter(|&&op| !builder.is_erased(op)) {
        materialize(conversion, &builder.at(op), op)?;
    }
    casts.retain(|&op| !builder.is_erased(op));
    Ok(casts)
}

/// Finds the casts in one pass over memory, where a walk would take three.
fn gather<'f>(root: Op<'f>, casts: &mut Vec<Op<'f>>) {
    for op in root.blocks().flat_map(Block::ops) {
        if op.name() == CAST {
            casts.push(op);
        } else if op.region_count() > 0 {
            gather(op, casts);
        }
    }
}

fn materialize<'f>(conversion: &Conversion, builder: &Builder<'f>, op: Op<'f>) -> Result<()> {
    let types = Vec::from_iter(op.results().map(Value::type_ref));
    for build in &conversion.materializers {
        if let Some(values) =
            builder.transaction(|builder| guarded(|| build(builder, &op.operands(), &types)))?
        {
            if !have_types(&values, &types) {
                let problem =
                    format!("`materialize` must give {types:?}, but gave values of other types");
                return Err(Error::new(ErrorKind::Rewrite, problem).at(op.location().place()));
            }
            return builder.replace(op, &values);
        }
    }
    Ok(())
}
