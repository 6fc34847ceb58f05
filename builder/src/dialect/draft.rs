//! An op with no formula, before it is emitted. Its typed constructor wraps one of these.

use super::obvious::Parts;
use super::port::element_of;
use super::{Count, Description, Implied, IntoType, Port, Property, Traits};
use crate::emit::Group;
use crate::ir::{Attribute, Block, Builder, Op, TypeRef, Value, is_arithmetic};
use crate::sign::Tie;
use crate::{Error, ErrorKind, IntoValues, Operand, Operands, Region, Result, Values};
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
        if let Some(value) = value {
            let write = move |builder: &Builder<'f>| value.write(builder);
            self.attributes.push((name, Box::new(write)));
        }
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
            build(&builder.at_end(block), &Vec::from_iter(block.arguments()))
        }));
        self
    }

    /// In a rule, fills the next region with the blocks of `region`.
    pub fn take_body(mut self, region: Region<'f>) -> Self {
        self.bodies.push(Box::new(move |builder, op, position| {
            builder.take_body(region, op, position)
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
            let problem = format!("`{name}` is given too many or too few result types");
            Error::new(ErrorKind::Emission, problem)
        })
    }

    /// Emits the operands. A number goes last, so that it can take its type from the others.
    fn emit_operands(
        &mut self,
        builder: &Builder<'f>,
        expected: &[TypeRef<'f>],
    ) -> Result<(Values<'f>, SmallVec<[usize; 4]>)> {
        let ports = self.description.operands;
        let is_uniform = self.description.traits.has(Traits::SAME_TYPE);
        let implied = |group: usize| ports.get(group).map(|port| port.implied);
        let class = |group: usize| match implied(group) {
            _ if is_uniform => 0,
            Some(Implied::SameAs(other)) => other,
            _ => group,
        };
        let mut operands: SmallVec<[_; 3]> = self.operands.drain(..).enumerate().collect();
        operands.sort_by_key(|(_, (_, operand))| match operand {
            Operand::Value(_) => 0,
            Operand::Op(_) => 1,
            Operand::Number(..) => 2,
        });
        let mut emitted = SmallVec::<[(usize, usize, Value<'f>); 4]>::new();
        for (position, (group, operand)) in operands {
            let mut earlier = emitted
                .iter()
                .map(|&(other, _, value)| (other, value.type_ref()));
            let of = match implied(group) {
                _ if matches!(operand, Operand::Value(_)) => None,
                Some(Implied::Fixed(element)) => Some(builder.element_type(element)),
                Some(Implied::ElementOf(whole)) => earlier
                    .find(|&(other, _)| other == whole)
                    .map(|(_, of)| element_of(builder, of)),
                _ => earlier
                    .find(|&(other, _)| {
                        class(other) == class(group) && (other != group || is_uniform)
                    })
                    .map(|(_, of)| of)
                    .or(expected.first().copied().filter(|_| is_uniform)),
            };
            emitted.push((group, position, operand.emit(builder, of)?));
        }
        emitted.sort_by_key(|&(group, position, _)| (group, position));
        let size = |group| emitted.iter().filter(|(other, ..)| *other == group).count();
        let values = emitted.iter().map(|(.., value)| *value).collect();
        Ok((values, (0..ports.len()).map(size).collect()))
    }

    fn result_types(
        &self,
        builder: &Builder<'f>,
        operands: &[Value<'f>],
        sizes: &[usize],
        attributes: &[(&'f str, Attribute<'f>)],
        expected: &[TypeRef<'f>],
    ) -> Result<SmallVec<[TypeRef<'f>; 2]>> {
        let (description, ports) = (self.description, self.description.results);
        let mut types = operands.iter().map(|operand| operand.type_ref());
        if description.result_types.is_some()
            && let Some(inferred) =
                description.infer(builder, &Vec::from_iter(types.clone()), || {
                    attributes.to_vec()
                })
        {
            return inferred.map(Into::into);
        }
        let has_fixed_count = ports.iter().all(|port| port.count == Count::One);
        if let ([_], Some(first)) = (ports, operands.first())
            && has_fixed_count
            && description.traits.has(Traits::SAME_TYPE)
        {
            return Ok(smallvec::smallvec![first.type_ref()]);
        }
        let group = |&size: &usize| Vec::from_iter(types.by_ref().take(size));
        let groups = Vec::from_iter(sizes.iter().map(group));
        let is_stock = description.dialect.is_none();
        // One type for a variadic result does not say how many there are.
        let is_counted = |port: &Port| {
            port.count == Count::One
                || matches!(port.implied, Implied::Tensors(_) | Implied::Each(_))
        };
        let implied = |port| {
            let applies = !is_stock || expected.is_empty() || is_counted(port);
            Description::implied(builder, port, &groups).filter(|_| applies)
        };
        let parts = Parts {
            builder,
            groups: &groups,
            attributes,
        };
        if is_stock
            && expected.is_empty()
            && let Some(obvious) = parts.result_types(description.name)
        {
            Ok(obvious.into())
        } else if let Some(implied) = ports.iter().map(implied).collect::<Option<Vec<_>>>() {
            Ok(implied.concat().into())
        } else if !has_fixed_count {
            Ok(expected.into())
        } else if let Some(types) = expected.get(..ports.len()) {
            Ok(types.into())
        } else {
            let name = description.name;
            let problem =
                format!("nothing implies the result type of `{name}`; give it with `.result(..)`");
            Err(Error::new(ErrorKind::Emission, problem))
        }
    }

    /// Its operands, if it is arithmetic on values of one type with nothing else given. Most
    /// right sides of rules are, and they need none of the general steps.
    fn plain_operands(&self) -> Option<Values<'f>> {
        let description = self.description;
        let is_plain = description.traits.0 & !Traits::COMMUTATIVE.0 == Traits::SAME_TYPE.0
            && is_arithmetic(description.name)
            && description.results.len() == 1
            && self.attributes.is_empty()
            && self.results.is_empty()
            && self.bodies.is_empty()
            && self.successors.is_empty();
        let mut values = Values::new();
        for (position, (group, operand)) in self.operands.iter().enumerate() {
            let &Operand::Value(value) = operand else {
                return None;
            };
            let differs = |first: &Value<'f>| first.type_ref() != value.type_ref();
            if !is_plain || *group != position || values.first().is_some_and(differs) {
                return None;
            }
            values.push(value);
        }
        (!values.is_empty()).then_some(values)
    }

    fn build(mut self, builder: &Builder<'f>, expected: &[TypeRef<'f>]) -> Result<Values<'f>> {
        let description = self.description;
        description.ensure_registered(builder)?;
        let given = self.results.drain(..).map(|of| of(builder));
        let given: SmallVec<[_; 2]> = given.collect::<Result<_>>()?;
        let (operands, sizes) =
            self.emit_operands(builder, if given.is_empty() { expected } else { &given })?;
        let mut attributes = Vec::new();
        for (name, value) in self.attributes.drain(..) {
            attributes.push((name, value(builder)?));
        }
        let results = if given.is_empty() {
            self.result_types(builder, &operands, &sizes, &attributes, expected)?
        } else {
            given
        };
        let needed = (description.regions.iter()).filter(|port| port.count == Count::One);
        let regions = needed.count().max(self.bodies.len());
        let mut op = builder
            .op(description.name)
            .operands(&operands)
            .results(&results)
            .successors(&self.successors)
            .regions(regions);
        if description.traits.has(Traits::OPERAND_SEGMENTS) {
            op = op.segments(&sizes);
        }
        for (name, value) in attributes {
            op = op.attribute(name, value);
        }
        let op = op.build()?;
        if regions == 1 && self.bodies.is_empty() && description.name.starts_with("linalg.") {
            builder.build_named_body(op, sizes.last().copied().unwrap_or(0))?;
        }
        for (region, body) in self.bodies.into_iter().enumerate() {
            body(builder, op, region)?;
        }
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
    let mut results: Values = op.results().collect();
    if operands.iter().any(is_unsigned)
        && let Some(tie) = Tie::of(op).filter(|tie| tie.sign != Some(true))
    {
        let tied = operands.iter().filter(|each| tie.values.contains(each));
        if tied.filter_map(|each| each.is_signed()).all_equal_value() == Ok(false) {
            for result in results.iter_mut().filter(|each| tie.values.contains(each)) {
                *result = result.with_sign(false);
            }
        }
    }
    results
}

impl<'f> IntoValues<'f> for Draft<'f> {
    fn into_values(self, builder: &Builder<'f>, expected: &[TypeRef<'f>]) -> Result<Values<'f>> {
        if builder.is_in_rule()
            && let Some(operands) = self.plain_operands()
        {
            let (name, of) = (self.description.name, operands[0].type_ref());
            let op = builder.op(name).operands(&operands).results(&[of]);
            let op = op.build()?;
            builder.verify_kind(op, name, of);
            return Ok(Values::from_slice(&[op.result()?]));
        }
        let builder = builder.called_from(self.site);
        self.build(&builder, expected)
            .map_err(|error| error.at(builder.location().place()))
    }
}
