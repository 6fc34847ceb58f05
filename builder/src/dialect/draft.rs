//! An op with no formula, before it is emitted. Its typed constructor wraps one of these.

use super::port::element_of;
use super::{Count, Description, Implied, IntoType, Property, Traits};
use crate::emit::Group;
use crate::ir::{Attribute, Block, Builder, Op, TypeRef, Value, is_arithmetic};
use crate::sign::Tie;
use crate::{Error, ErrorKind, IntoValues, Operand, Operands, Result, Values};
use itertools::Itertools;
use smallvec::SmallVec;
use std::panic::Location;

type Later<'f, T> = Box<dyn FnOnce(&Builder<'f>) -> Result<T> + 'f>;
type Body<'f> = Box<dyn FnOnce(&Builder<'f>, Op<'f>, usize) -> Result<()> + 'f>;

/// The parts of an op that is still to be emitted.
#[must_use = "an op does nothing until it is emitted"]
pub struct Draft<'f> {
    description: &'static Description,
    /// Each with its group.
    operands: SmallVec<[(usize, Operand<'f>); 3]>,
    attributes: Vec<(&'static str, Later<'f, Attribute<'f>>)>,
    results: Vec<Later<'f, TypeRef<'f>>>,
    bodies: Vec<Body<'f>>,
    successors: Vec<Block<'f>>,
    site: &'static Location<'static>,
}

impl<'f> Draft<'f> {
    /// An op with nothing given yet.
    #[track_caller]
    pub fn new(description: &'static Description) -> Self {
        let (operands, attributes, results, bodies, successors) = Default::default();
        Self {
            description,
            operands,
            attributes,
            results,
            bodies,
            successors,
            site: Location::caller(),
        }
    }

    /// Adds operands to a group.
    pub fn operands(mut self, group: usize, operands: impl Operands<'f>) -> Self {
        operands.each(|operand| self.operands.push((group, operand)));
        self
    }

    /// Sets an attribute, or with `None` leaves it out.
    pub fn attribute(mut self, name: &'static str, value: Option<impl Property<'f> + 'f>) -> Self {
        self.attributes.retain(|(earlier, _)| *earlier != name);
        self.attributes.extend(value.map(|value| {
            (
                name,
                Box::new(move |builder: &Builder<'f>| value.write(builder)) as Later<'f, _>,
            )
        }));
        self
    }

    /// Gives the type of the next result.
    pub fn result(mut self, of: impl IntoType<'f>) -> Self {
        self.results.push(Box::new(|builder| of.into_type(builder)));
        self
    }

    /// Fills the next region with a block. `build` gets its arguments, and must end it.
    pub fn body(
        mut self,
        arguments: &[TypeRef<'f>],
        build: impl FnOnce(&Builder<'f>, &[Value<'f>]) -> Result<()> + 'f,
    ) -> Self {
        let types = arguments.to_vec();
        self.bodies.push(Box::new(move |builder, op, region| {
            let block = builder.add_block(op, region, &types)?;
            build(
                &builder.at_end(block),
                &block.arguments().collect::<Vec<_>>(),
            )
        }));
        self
    }

    /// Adds a block to branch to.
    pub fn successor(mut self, block: Block<'f>) -> Self {
        self.successors.push(block);
        self
    }

    /// Emits it, and gives its results as a `T`: `()`, a value, an array or a `Vec` of them.
    ///
    /// # Errors
    ///
    /// If it does not verify, or a result's type is neither given nor implied.
    pub fn emit<T: Group<'f>>(self, builder: &Builder<'f>) -> Result<T> {
        let name = self.description.name;
        T::from_values(&self.into_values(builder, &[])?).ok_or_else(|| {
            Error::new(
                ErrorKind::Emission,
                format!("`{name}` is given too many or too few result types"),
            )
        })
    }

    /// Emits the operands. A number goes last, so that it can take its type from the others.
    fn emit_operands(
        &mut self,
        builder: &Builder<'f>,
        expected: &[TypeRef<'f>],
    ) -> Result<(Values<'f>, SmallVec<[usize; 4]>)> {
        let description = self.description;
        let is_uniform = description.traits.has(Traits::SAME_TYPE);
        let class = |group: usize| match description.operands.get(group).map(|port| port.implied) {
            _ if is_uniform => 0,
            Some(Implied::SameAs(other)) => other,
            _ => group,
        };
        let mut operands: SmallVec<[_; 3]> = std::mem::take(&mut self.operands)
            .into_iter()
            .enumerate()
            .collect();
        operands.sort_by_key(|(_, (_, operand))| {
            [
                matches!(operand, Operand::Number(..)),
                matches!(operand, Operand::Op(_)),
            ]
        });
        let mut emitted = SmallVec::<[(usize, usize, Value<'f>); 4]>::new();
        for (position, (group, operand)) in operands {
            let implied = || match description.operands.get(group).map(|port| port.implied) {
                Some(Implied::Fixed(element)) => Some(builder.element_type(element)),
                Some(Implied::ElementOf(whole)) => emitted
                    .iter()
                    .find(|(other, ..)| *other == whole)
                    .map(|(.., value)| element_of(builder, value.type_ref())),
                _ => {
                    let sibling = emitted.iter().find(|(other, ..)| {
                        class(*other) == class(group) && (*other != group || is_uniform)
                    });
                    sibling
                        .map(|(.., value)| value.type_ref())
                        .or(expected.first().copied().filter(|_| is_uniform))
                }
            };
            let implied = if matches!(operand, Operand::Value(_)) {
                None
            } else {
                implied()
            };
            emitted.push((group, position, operand.emit(builder, implied)?));
        }
        emitted.sort_by_key(|&(group, position, _)| (group, position));
        let sizes = (0..description.operands.len())
            .map(|group| emitted.iter().filter(|(other, ..)| *other == group).count());
        Ok((
            emitted.iter().map(|(.., value)| *value).collect(),
            sizes.collect(),
        ))
    }

    fn result_types(
        &self,
        builder: &Builder<'f>,
        operands: &[Value<'f>],
        sizes: &[usize],
        attributes: &[(&'f str, Attribute<'f>)],
        expected: &[TypeRef<'f>],
    ) -> Result<SmallVec<[TypeRef<'f>; 2]>> {
        let (description, mut types) = (
            self.description,
            operands.iter().map(|operand| operand.type_ref()),
        );
        if description.result_types.is_some()
            && let Some(inferred) =
                description.infer(builder, &types.clone().collect::<Vec<_>>(), || {
                    attributes.to_vec()
                })
        {
            return inferred.map(Into::into);
        }
        if let ([only], Some(first), true) = (
            description.results,
            operands.first(),
            description.traits.has(Traits::SAME_TYPE),
        ) && only.count == Count::One
        {
            return Ok(smallvec::smallvec![first.type_ref()]);
        }
        let groups: Vec<Vec<_>> = sizes
            .iter()
            .map(|&size| types.by_ref().take(size).collect())
            .collect();
        match description
            .results
            .iter()
            .map(|port| Description::implied(builder, port, &groups))
            .collect::<Option<Vec<_>>>()
        {
            Some(implied) => Ok(implied.concat().into()),
            None if description
                .results
                .iter()
                .any(|port| port.count != Count::One) =>
            {
                Ok(expected.into())
            }
            None => expected
                .get(..description.results.len())
                .map(Into::into)
                .ok_or_else(|| {
                    Error::new(
                        ErrorKind::Emission,
                        format!(
                            "nothing implies the result type of `{}`; give it with `.result(..)`",
                            description.name
                        ),
                    )
                }),
        }
    }

    /// Its operands, if it is arithmetic on values of one type with nothing else given. Most
    /// right sides of rules are, and they need none of the general steps.
    fn plain_operands(&self) -> Option<Values<'f>> {
        let Description {
            name,
            traits,
            results,
            ..
        } = self.description;
        let is_plain = traits.0 & !Traits::COMMUTATIVE.0 == Traits::SAME_TYPE.0
            && is_arithmetic(name)
            && results.len() == 1
            && self.attributes.len()
                + self.results.len()
                + self.bodies.len()
                + self.successors.len()
                == 0;
        let mut values = Values::new();
        for (position, (group, operand)) in self.operands.iter().enumerate() {
            match *operand {
                Operand::Value(value)
                    if is_plain
                        && *group == position
                        && values
                            .first()
                            .is_none_or(|first| first.type_ref() == value.type_ref()) =>
                {
                    values.push(value)
                }
                _ => return None,
            }
        }
        (!values.is_empty()).then_some(values)
    }

    fn build(mut self, builder: &Builder<'f>, expected: &[TypeRef<'f>]) -> Result<Values<'f>> {
        let description = self.description;
        description.ensure_registered(builder)?;
        let given = self
            .results
            .drain(..)
            .map(|of| of(builder))
            .collect::<Result<SmallVec<[_; 2]>>>()?;
        let (operands, sizes) =
            self.emit_operands(builder, if given.is_empty() { expected } else { &given })?;
        let attributes = self
            .attributes
            .drain(..)
            .map(|(name, value)| Ok((name, value(builder)?)))
            .collect::<Result<Vec<_>>>()?;
        let results = if given.is_empty() {
            self.result_types(builder, &operands, &sizes, &attributes, expected)?
        } else {
            given
        };
        let regions = description
            .regions
            .iter()
            .filter(|port| port.count == Count::One)
            .count()
            .max(self.bodies.len());
        let mut op = builder
            .op(description.name)
            .operands(&operands)
            .results(&results)
            .successors(&self.successors)
            .regions(regions);
        if description.traits.has(Traits::OPERAND_SEGMENTS) {
            op = op.segments(&sizes);
        }
        let op = attributes
            .into_iter()
            .fold(op, |op, (name, value)| op.attribute(name, value))
            .build()?;
        if regions == 1 && self.bodies.is_empty() && description.name.starts_with("linalg.") {
            builder.build_named_body(op, sizes.last().copied().unwrap_or(0))?;
        }
        self.bodies
            .into_iter()
            .enumerate()
            .try_for_each(|(region, body)| body(builder, op, region))?;
        // The driver verifies a rule's ops, and a terminator's checks need its finished parent.
        if !builder.is_in_rule() && !op.is_terminator() {
            op.verify()?;
        }
        Ok(results_of(op, &operands))
    }
}

/// The results of `op`. They are unsigned if it only moves or sums `operands` that are.
fn results_of<'f>(op: Op<'f>, operands: &[Value<'f>]) -> Values<'f> {
    let is_unsigned = |value: &Value| value.given_sign() == Some(false);
    let tie = operands.iter().any(is_unsigned).then(|| Tie::of(op));
    let Some(tie) = tie.flatten().filter(|tie| tie.sign != Some(true)) else {
        return op.results().collect();
    };
    let tied = operands
        .iter()
        .filter(|operand| tie.values.contains(operand));
    let mut signs = tied.filter_map(|operand| operand.is_signed()).dedup();
    let stays_unsigned = signs.next() == Some(false) && signs.next().is_none();
    let label = |result: Value<'f>| match stays_unsigned && tie.values.contains(&result) {
        true => result.with_sign(false),
        false => result,
    };
    op.results().map(label).collect()
}

impl<'f> IntoValues<'f> for Draft<'f> {
    fn into_values(self, builder: &Builder<'f>, expected: &[TypeRef<'f>]) -> Result<Values<'f>> {
        if builder.is_in_rule()
            && let Some(operands) = self.plain_operands()
        {
            let (name, of) = (self.description.name, operands[0].type_ref());
            let op = builder
                .op(name)
                .operands(&operands)
                .results(&[of])
                .build()?;
            builder.verify_kind(op, name, of);
            return Ok(Values::from_slice(&[op.result()?]));
        }
        let builder = builder.called_from(self.site);
        self.build(&builder, expected)
            .map_err(|error| error.at(builder.location().place()))
    }
}
