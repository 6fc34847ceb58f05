//! Builds an op that has a signature and no formula.

use super::attributes::Guess;
use super::grow::Grower;
use super::knobs::Knob;
use super::pattern::{Form, Node, part};
use super::shapes;
use opsmith_builder::dialect::{Constraint, Count, Description, Draft, Implied, Port, Traits};
use opsmith_builder::ir::{Attribute, TypeRef};
use opsmith_builder::model::Container;
use opsmith_builder::rewrite::Slot;
use opsmith_builder::{IntoValues, Value};

/// How often the attributes and the result of one op on tensors are drawn, until they fit its operands.
const DRAWS: usize = 48;

/// The same on scalars, where only an attribute can be wrong.
const DRAWS_OF_ATTRIBUTES: usize = 4;

type Groups<'f> = Vec<Vec<Value<'f>>>;

/// Whether the first operand of an op is an element of the tensor that it gives.
fn takes_element(op: &Description) -> bool {
    matches!(
        op.name,
        "tensor.insert" | "tensor.splat" | "tensor.from_elements"
    )
}

impl<'f> Grower<'_, 'f> {
    pub fn described(
        &mut self,
        description: &'static Description,
        parts: &[(Slot, Node)],
        wanted: Option<TypeRef<'f>>,
    ) -> Option<Vec<Value<'f>>> {
        if !description.regions.is_empty()
            || description.results.is_empty()
            || !description.successors.is_empty()
        {
            return None;
        }
        let mut groups = Groups::new();
        for (position, port) in description.operands.iter().enumerate() {
            let node = part(
                parts,
                port.name,
                Some([position, description.operands.len()]),
            )
            .cloned()
            .unwrap_or_default();
            let mut values = Vec::new();
            for item in self.items(description, port, node, &groups)? {
                let of = self.operand_type(description, position, &groups, wanted);
                values.push(self.value(&item, of)?);
            }
            groups.push(values);
        }
        // A dialect may be wrong to call an op commutative.
        if description.dialect.is_some()
            && description.traits.has(Traits::COMMUTATIVE)
            && groups.len() == 2
            && self.choices.pick(&[false, true])?
        {
            groups.swap(0, 1);
        }
        let knobs = Vec::from_iter(description.attributes.iter().map(|slot| {
            self.plan
                .knobs
                .of(&self.builder, slot, part(parts, slot.name, None))
        }));
        let results = self.fit(description, parts, &groups, &knobs, wanted)?;
        let op = results.first()?.definition()?;
        for knob in knobs.into_iter().flatten() {
            self.knobs.push((
                op,
                if self.is_drawn() {
                    knob.starting_as(op)
                } else {
                    knob
                },
            ));
        }
        Some(results)
    }

    /// A node for each operand of a group.
    fn items(
        &mut self,
        description: &Description,
        port: &Port,
        node: Node,
        earlier: &Groups<'f>,
    ) -> Option<Vec<Node>> {
        let is_sizes = matches!(port.implied, Implied::Fixed(_)) && description.dialect.is_none();
        let (mut items, more): (_, &[usize]) = match (port.count, &node.form) {
            (_, Form::List(items, has_rest)) => {
                (items.clone(), if *has_rest { &[0, 1] } else { &[0] })
            }
            (Count::Optional, Form::Word("None")) => (Vec::new(), &[0]),
            (Count::Optional, Form::Any) => return Some(vec![node; self.choices.pick(&[0, 1])?]),
            (Count::Variadic, Form::Any) if is_sizes && port.name == "indices" => {
                let rank = earlier.last()?.first()?.type_ref().sizes()?.len();
                return Some(vec![Node::default(); rank]);
            }
            (Count::Variadic, Form::Any) if node.names.iter().all(|it| !it.is_empty()) => {
                (Vec::new(), if is_sizes { &[0] } else { &[1, 2, 3] })
            }
            _ => (vec![node], &[0]),
        };
        items.resize(items.len() + self.choices.pick(more)?, Node::default());
        Some(items)
    }

    /// The type that the earlier operands, or the `wanted` result, imply for the group at `position`.
    fn operand_type(
        &mut self,
        description: &Description,
        position: usize,
        earlier: &Groups<'f>,
        wanted: Option<TypeRef<'f>>,
    ) -> Option<TypeRef<'f>> {
        let (ports, first) = (description.operands, |group: usize| {
            Some(earlier.get(group)?.first()?.type_ref())
        });
        let follows = |port: &Port| port.implied == Implied::SameAs(position);
        let is_scalar = ports[position]
            .constraints
            .iter()
            .any(|it| matches!(it, Constraint::Container(Container::Scalar)));
        match ports[position].implied {
            _ if description.traits.has(Traits::SAME_TYPE) => first(0).or(wanted),
            Implied::Fixed(element) => Some(self.builder.element_type(element)),
            Implied::SameAs(group) if group < position => first(group),
            Implied::SameAs(group)
                if description
                    .results
                    .iter()
                    .any(|it| it.implied == Implied::SameAs(group)) =>
            {
                wanted
            }
            Implied::ElementOf(group) if group < position => {
                first(group).map(TypeRef::element_type)
            }
            _ if self.is_drawn() && position == 0 && takes_element(description) => {
                Some(wanted.map_or(self.element, TypeRef::element_type))
            }
            _ if let Some(follower) = ports[..position].iter().position(follows) => first(follower),
            _ if description.results.first().is_some_and(follows) && wanted.is_some() => wanted,
            _ => (self.is_drawn() && (is_scalar || position > 0 && self.choices.once_in(12)))
                .then_some(self.element),
        }
    }

    /// Finds attributes and result types with which the op verifies.
    fn fit(
        &mut self,
        description: &'static Description,
        parts: &[(Slot, Node)],
        groups: &Groups<'f>,
        knobs: &[Option<Knob>],
        wanted: Option<TypeRef<'f>>,
    ) -> Option<Vec<Value<'f>>> {
        let operands = groups.concat();
        let is_implied = description.result_types.is_some()
            || description.traits.has(Traits::SAME_TYPE) && !operands.is_empty()
            || description
                .results
                .iter()
                .all(|port| port.implied != Implied::No)
            || description.name == "arith.addui_extended";
        let shape = |value: Option<&Value>| {
            value
                .and_then(|it| it.type_ref().sizes())
                .unwrap_or_default()
        };
        let (from, last) = (shape(operands.first()), shape(operands.last()));
        let settled = if is_implied || self.is_drawn() && !operands.is_empty() {
            wanted
        } else {
            Some(self.type_or(wanted)?)
        };
        let draws = match self.is_drawn() {
            true if !is_implied || !description.attributes.is_empty() => DRAWS,
            _ => {
                if knobs.iter().flatten().all(Knob::is_harmless) {
                    1
                } else {
                    DRAWS_OF_ATTRIBUTES
                }
            }
        };
        // It is drawn once, or the usual element would always be the first to fit.
        let element = self.element_like(
            operands
                .last()
                .map_or(self.element, |it| it.type_ref().element_type()),
        )?;
        for _ in 0..draws {
            let shape = shapes::related(&mut self.choices.source, &from, &last);
            let result = settled.or_else(|| self.builder.tensor_type(shape, element, None).ok());
            let (builder, source, written) = (
                &self.builder,
                &mut self.choices.source,
                self.plan.premises.numbers,
            );
            let mut guess = Guess {
                builder,
                source,
                from: &from,
                last: &last,
                result,
                written,
                previous: Vec::new(),
            };
            let mut draft = groups
                .iter()
                .enumerate()
                .fold(Draft::new(description), |draft, (group, values)| {
                    draft.operands(group, &values[..])
                });
            for (slot, knob) in description.attributes.iter().zip(knobs) {
                let attribute: Option<Attribute<'f>> =
                    guess.attribute(slot, knob.as_ref(), part(parts, slot.name, None));
                draft = draft.attribute(slot.name, attribute);
            }
            for _ in description.results.iter().filter(|_| !is_implied) {
                draft = draft.result(result?);
            }
            if let Ok(results) = self
                .builder
                .transaction(|builder| draft.into_values(builder, &[]))
            {
                self.shape = results.first()?.type_ref().sizes().unwrap_or_default();
                return Some(results.into_vec());
            }
        }
        None
    }
}
