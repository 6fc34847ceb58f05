//! Builds one function from a pattern, from its leaves to its root. A choice that does not fit gives the function up.

use super::attributes::dense;
use super::choices::Choices;
use super::knobs::{Knob, Knobs};
use super::pattern::{Form, Members, Node};
use super::shapes;
use super::skeleton::{FUNCTION, Skeleton, Spot, end_function};
use crate::execute::Kind;
use opsmith_builder::dialect::{Description, Traits};
use opsmith_builder::ir::{Block, TypeRef};
use opsmith_builder::model::logic::Sort;
use opsmith_builder::model::{Constant, Element, ScalarOp};
use opsmith_builder::rewrite::{Pattern, Premises, Slot};
use opsmith_builder::{Builder, Context, Module, Op, Value};
use opsmith_dialects::any;

/// The most leaves of one function that are a constant or another leaf, and not an argument of their own.
const MOST_SPECIAL_LEAVES: usize = 2;

/// The elements of drawn tensors. One that is listed twice is drawn twice as often.
const ELEMENTS: [&str; 10] = [
    "f32", "f32", "f32", "i32", "i32", "i8", "i1", "bf16", "ui8", "i64",
];

/// Stands for the result of the root in the op that uses it. No pattern can have this name.
const ROOT: &str = "";

#[derive(Clone, Copy)]
pub enum Style {
    /// Each value has one of these types.
    Listed(&'static [&'static str]),
    /// Values are small tensors. Neighbours are ops around the pattern, which a guard may look for.
    Drawn { has_neighbours: bool },
}

pub struct Plan<'a> {
    pub root: &'a Node,
    pub premises: Premises,
    pub vocabulary: &'a [&'static Description],
    pub knobs: &'a Knobs,
    pub members: &'a Members,
    pub style: Style,
}

#[derive(Clone, Copy)]
enum Leaf {
    Argument,
    Constant,
    Repeat,
    Neighbour,
}

pub struct Grower<'a, 'f> {
    pub builder: Builder<'f>,
    pub plan: &'a Plan<'a>,
    pub choices: &'a mut Choices,
    pub knobs: Vec<(Op<'f>, Knob)>,
    /// The element that most tensors have, and the shape that was drawn last.
    pub element: TypeRef<'f>,
    pub shape: Vec<usize>,
    /// The element that most others have. With only two, a type often comes back after a change.
    other_element: TypeRef<'f>,
    /// One tensor in so many has another element than usual.
    mixing: usize,
    body: Block<'f>,
    named: Vec<(&'static str, Value<'f>)>,
    special_leaves: usize,
}

pub fn grow<'c>(context: &'c Context, plan: &Plan, choices: &mut Choices) -> Option<Skeleton<'c>> {
    let (mut module, is_drawn) = (
        Module::new(context),
        matches!(plan.style, Style::Drawn { .. }),
    );
    let (root, knobs, names, types, tensors, widest) = module.edit(|builder| {
        let body = builder.define_function(FUNCTION, &[], &[]).ok()?.1;
        let (element, shape) = (
            builder.parse_type(choices.source.choice(ELEMENTS)?).ok()?,
            shapes::fresh(&mut choices.source),
        );
        let (builder, knobs, named) = (builder.at_end(body), Vec::new(), Vec::new());
        let other_element = builder.parse_type(choices.source.choice(ELEMENTS)?).ok()?;
        let mixing = choices.source.choice([2, 8])?;
        let mut grower = Grower {
            other_element,
            mixing,
            builder,
            plan,
            choices,
            knobs,
            element,
            shape,
            body,
            named,
            special_leaves: 0,
        };
        let root = grower.function()?;
        let ops = Vec::from_iter(body.ops());
        let position = |op| ops.iter().position(|&it| it == op);
        let mut knobs = Vec::from_iter(
            grower
                .knobs
                .into_iter()
                .filter_map(|(op, knob)| Some((position(op)?, knob))),
        );
        knobs.sort_by_key(|it| !it.1.is_number);
        let names = Vec::from_iter(grower.named.iter().map(|&(name, value)| {
            (
                name,
                Spot {
                    op: value.definition().and_then(position),
                    position: value.position(),
                },
            )
        }));
        let (mut types, mut tensors, mut widest) = (Vec::new(), Vec::new(), 0);
        for of in body
            .arguments()
            .chain(ops.iter().flat_map(|op| op.results()))
            .map(Value::type_ref)
        {
            widest = widest.max(Kind::of(of).ok()?.sort.bits());
            if !types.contains(&of.to_string()) {
                types.push(of.to_string());
                tensors.push((
                    of.sizes().unwrap_or_default(),
                    of.element_type().to_string(),
                ));
            }
        }
        Some((position(root)?, knobs, names, types, tensors, widest))
    })?;
    Some(Skeleton {
        module,
        root,
        knobs,
        names,
        types,
        tensors,
        widest,
        is_drawn,
        witness: None,
    })
}

impl<'f> Grower<'_, 'f> {
    /// Fills the function, and gives the op that the rule is tried at.
    fn function(&mut self) -> Option<Op<'f>> {
        let any_op = Node::op(any::op::DESCRIPTION, Vec::new());
        let pattern = match self.plan.root.form {
            Form::Any if self.is_drawn() => {
                &Node::op(self.choices.pick(self.plan.vocabulary)?, Vec::new())
            }
            Form::Any => &any_op,
            _ => self.plan.root,
        };
        let mut results = self.results(pattern, None)?;
        let (first, root) = (*results.first()?, results.first()?.definition()?);
        self.named.extend(
            self.plan
                .root
                .names
                .iter()
                .chain([&ROOT])
                .map(|&name| (name, first)),
        );
        if self.wants_neighbour() {
            let user = Node::op(
                self.choices.pick(self.plan.vocabulary)?,
                vec![(
                    Slot::Position(0),
                    Node {
                        names: vec![ROOT],
                        ..Node::default()
                    },
                )],
            );
            results = self.results(&user, None).filter(|_| !first.is_unused())?;
        }
        results.extend(self.second_uses(root)?);
        end_function(&self.builder, self.body, &results).ok()?;
        Some(root)
    }

    /// Some functions also return what the ops before `root` give, which a rule must then leave as it is.
    fn second_uses(&mut self, root: Op<'f>) -> Option<Vec<Value<'f>>> {
        let inner = self
            .body
            .ops()
            .take_while(|&op| op != root)
            .filter(|op| op.operand_count() > 0);
        let values = Vec::from_iter(inner.flat_map(Op::results));
        // Uses do not depend on the type, so the narrow ones are enough.
        let is_narrow = |value: &Value| {
            Kind::of(value.type_ref())
                .is_ok_and(|it| matches!(it.sort, Sort::Bits(..=8) | Sort::Float(Element::F16)))
        };
        let are_used = match self.is_drawn() {
            true => self.choices.once_in(6),
            false => values.iter().any(is_narrow) && self.choices.pick(&[false, true])?,
        };
        if !are_used {
            return Some(Vec::new());
        }
        // A zero that `nsz` frees would have to have one sign for both uses, which no compiler promises.
        let is_fast_math =
            |(_, knob): &mut (Op, Knob)| knob.slot.is_some_and(|slot| slot.name == "fastmath");
        for (op, knob) in self.knobs.extract_if(.., is_fast_math) {
            // Its first setting has no flag.
            knob.set(&self.builder, op, 0)?;
        }
        Some(values)
    }

    pub fn is_drawn(&self) -> bool {
        matches!(self.plan.style, Style::Drawn { .. })
    }

    fn wants_neighbour(&mut self) -> bool {
        let has_room = self.special_leaves < MOST_SPECIAL_LEAVES;
        matches!(
            self.plan.style,
            Style::Drawn {
                has_neighbours: true
            }
        ) && has_room
            && self.choices.once_in(2)
    }

    /// Whether `node` has to be built, and is not a leaf that can take any type.
    pub fn is_settled(&self, node: &Node) -> bool {
        matches!(node.form, Form::Op(..)) || self.named.iter().any(|it| node.names.contains(&it.0))
    }

    /// A value that `node` matches, of the type `wanted` if that is given.
    pub fn value(&mut self, node: &Node, wanted: Option<TypeRef<'f>>) -> Option<Value<'f>> {
        let value = match (
            self.named.iter().find(|it| node.names.contains(&it.0)),
            &node.form,
        ) {
            (Some(&(_, value)), _) => value,
            (None, Form::Any) => self.leaf(node, wanted)?,
            (None, _) => *self
                .results(node, wanted.filter(|_| node.result == 0))?
                .get(node.result)?,
        };
        self.named
            .extend(node.names.iter().map(|&name| (name, value)));
        Some(value).filter(|it| wanted.is_none_or(|wanted| wanted == it.type_ref()))
    }

    fn leaf(&mut self, node: &Node, wanted: Option<TypeRef<'f>>) -> Option<Value<'f>> {
        let inspected = self.plan.premises.inspected;
        let is_inspected =
            inspected.is_none_or(|names| node.names.iter().any(|it| names.contains(it)));
        let leaf = match is_inspected && self.special_leaves < MOST_SPECIAL_LEAVES {
            _ if self.wants_neighbour() => Leaf::Neighbour,
            true if !self.is_drawn() || self.choices.once_in(4) => {
                self.choices
                    .pick(&[Leaf::Argument, Leaf::Constant, Leaf::Repeat])?
            }
            _ => Leaf::Argument,
        };
        self.special_leaves += usize::from(!matches!(leaf, Leaf::Argument));
        match leaf {
            Leaf::Argument => {
                let of = self.type_or(wanted)?;
                self.builder.add_argument(self.body, of).ok()
            }
            Leaf::Constant => self.constant(None, wanted),
            Leaf::Repeat => self.choices.pick(&Vec::from_iter(self.body.arguments())),
            Leaf::Neighbour => {
                let maker = Node::op(self.choices.pick(self.plan.vocabulary)?, Vec::new());
                self.results(&maker, wanted)?.first().copied()
            }
        }
    }

    /// `wanted`, or else any type of the plan's style.
    pub fn type_or(&mut self, wanted: Option<TypeRef<'f>>) -> Option<TypeRef<'f>> {
        match (wanted, self.plan.style) {
            (Some(wanted), _) => Some(wanted),
            (None, Style::Listed(types)) => self.builder.parse_type(self.choices.pick(types)?).ok(),
            (None, Style::Drawn { .. }) => {
                if self.choices.once_in(4) {
                    self.shape =
                        shapes::related(&mut self.choices.source, &self.shape, &self.shape);
                }
                let element = self.element_like(self.element)?;
                self.builder
                    .tensor_type(self.shape.iter().copied(), element, None)
                    .ok()
            }
        }
    }

    /// Most often `usual`.
    pub fn element_like(&mut self, usual: TypeRef<'f>) -> Option<TypeRef<'f>> {
        if !self.choices.once_in(self.mixing) {
            Some(usual)
        } else if self.choices.once_in(4) {
            self.builder
                .parse_type(self.choices.source.choice(ELEMENTS)?)
                .ok()
        } else {
            Some(if usual == self.element {
                self.other_element
            } else {
                self.element
            })
        }
    }

    /// An `arith.constant` whose number `pattern` matches.
    fn constant(
        &mut self,
        pattern: Option<&Node>,
        wanted: Option<TypeRef<'f>>,
    ) -> Option<Value<'f>> {
        if let Some(&(_, earlier)) = self
            .named
            .iter()
            .find(|it| pattern.is_some_and(|node| node.names.contains(&it.0)))
        {
            return Some(earlier);
        }
        let (of, written) = (self.type_or(wanted)?, self.plan.premises.numbers);
        let sort = Kind::of(of).ok().filter(|it| !it.is_complex)?.sort;
        let value = self.builder.constant(Constant::Integer(0), of).ok()?;
        match self.is_drawn()
            && pattern.is_none_or(|it| matches!(it.form, Form::Any))
            && self.choices.once_in(3)
        {
            true => self
                .builder
                .set_attribute(
                    value.definition()?,
                    "value",
                    dense(&self.builder, &mut self.choices.source, of, written)?,
                )
                .ok()?,
            false => self.knobs.push((
                value.definition()?,
                Knob::numbers(None, sort, pattern, written),
            )),
        }
        self.named.extend(
            pattern
                .into_iter()
                .flat_map(|it| &it.names)
                .map(|&name| (name, value)),
        );
        Some(value)
    }

    /// Builds the op of `node`. Its first result is to have the type `wanted`.
    fn results(&mut self, node: &Node, wanted: Option<TypeRef<'f>>) -> Option<Vec<Value<'f>>> {
        let Form::Op(description, parts) = &node.form else {
            return None;
        };
        match description.has_member {
            _ if description.traits.has(Traits::LINALG_FORM)
                || description.name == "linalg.generic" =>
            {
                self.linalg(description, parts).map(|it| vec![it])
            }
            Some(has_member) => {
                let member = self
                    .choices
                    .pick(&self.plan.members.of(description, self.plan.vocabulary))?;
                let results = self.results(
                    &Node::op(member, self.parts_of_member(description, member, parts)),
                    wanted,
                )?;
                let is_member = results.first()?.definition().is_some_and(has_member);
                // A list that shrank would upset the order of the listing.
                if !is_member && self.is_drawn() {
                    self.plan.members.strike(description, member);
                }
                is_member.then_some(results)
            }
            None if description.name == ScalarOp::Constant.name() => self
                .constant(parts.first().map(|it| &it.1), wanted)
                .map(|it| vec![it]),
            None if description.formula.is_some() => self.formula(description, parts),
            None => self.described(description, parts, wanted),
        }
    }

    /// What a pattern says of a class, restated for one of its members.
    fn parts_of_member(
        &self,
        class: &Description,
        member: &Description,
        parts: &[(Slot, Node)],
    ) -> Vec<(Slot, Node)> {
        let mut operands = Vec::new();
        for (position, port) in class.operands.iter().enumerate() {
            let node =
                super::pattern::part(parts, port.name, Some([position, class.operands.len()]))
                    .cloned()
                    .unwrap_or_default();
            match node.form {
                Form::List(items, _) => operands.extend(items),
                _ if port.count == opsmith_builder::dialect::Count::Variadic => {}
                _ => operands.push(node),
            }
        }
        let is_attribute =
            |part: &&(Slot, Node)| matches!(part.0, Slot::Name(name) if member.has_attribute(name));
        (0..)
            .map(Slot::Position)
            .zip(operands)
            .chain(parts.iter().filter(is_attribute).cloned())
            .collect()
    }
}
