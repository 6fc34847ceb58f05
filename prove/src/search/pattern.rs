//! A pattern in one form, whether the macro wrote it or a program put it together.

use opsmith_builder::dialect::{Count, Description, Traits};
use opsmith_builder::model::ScalarOp;
use opsmith_builder::rewrite::{LeftSide, Pattern, Rule, Shape, Slot};
use opsmith_dialects::{linalg, stock_computations};
use rustc_hash::FxHashMap;
use std::cell::RefCell;

#[derive(Clone, Default)]
pub struct Node {
    pub names: Vec<&'static str>,
    /// Which result of its op it is.
    pub result: usize,
    pub form: Form,
}

#[derive(Clone, Default)]
pub enum Form {
    #[default]
    Any,
    Op(&'static Description, Vec<(Slot, Node)>),
    /// An op of which nothing is known but its name.
    Unknown,
    Number(f64),
    Word(&'static str),
    /// These items, and whether there may be more.
    List(Vec<Node>, bool),
}

pub fn stock(name: &str) -> Option<&'static Description> {
    stock_computations()
        .chain([linalg::generic::DESCRIPTION])
        .find(|op| op.name == name)
}

fn is_arithmetic(op: &Description) -> bool {
    ScalarOp::from_name(op.name).is_some() || op.name.starts_with("index.")
}

/// The ops that may be in each class. Only a whole op can tell whether it is, so one is struck off once it is found not to be.
#[derive(Default)]
pub struct Members(RefCell<FxHashMap<&'static str, Vec<&'static Description>>>);

impl Members {
    pub fn of(
        &self,
        class: &'static Description,
        vocabulary: &[&'static Description],
    ) -> Vec<&'static Description> {
        self.0
            .borrow_mut()
            .entry(class.name)
            .or_insert_with(|| candidates(class, vocabulary))
            .clone()
    }

    pub fn strike(&self, class: &Description, member: &Description) {
        if let Some(members) = self.0.borrow_mut().get_mut(class.name) {
            members.retain(|op| op.name != member.name);
        }
    }
}

fn candidates(
    class: &'static Description,
    vocabulary: &[&'static Description],
) -> Vec<&'static Description> {
    let own = class.dialect.map_or(&[][..], |dialect| dialect().ops);
    let mut members = Vec::from_iter(
        own.iter()
            .copied()
            .filter(|op| op.classes.iter().any(|&it| std::ptr::eq(it, class))),
    );
    if members.is_empty() && class.dialect.is_some() {
        members.extend(own);
    } else if members.is_empty() {
        members.extend(stock_computations().filter(|op| is_arithmetic(op)));
        members.extend(
            vocabulary
                .iter()
                .filter(|op| !is_arithmetic(op) && op.has_member.is_none()),
        );
    }
    let is_fixed = |op: &Description| op.operands.iter().all(|port| port.count == Count::One);
    members.retain(|op| {
        !is_fixed(class) || !is_fixed(op) || op.operands.len() == class.operands.len()
    });
    members
}

impl Node {
    /// The alternatives of `rule`.
    pub fn of(rule: &Rule) -> Vec<Self> {
        match rule.left_side() {
            Some(left) => vec![Self::from(left)],
            None => rule.alternatives().iter().map(Self::from).collect(),
        }
    }

    pub fn op(description: &'static Description, parts: Vec<(Slot, Self)>) -> Self {
        Self {
            form: Form::Op(description, parts),
            ..Self::default()
        }
    }

    /// Gives each op that it names to `visit`.
    pub fn visit(&self, visit: &mut impl FnMut(&'static Description)) {
        match &self.form {
            Form::Op(description, parts) => {
                visit(description);
                parts.iter().for_each(|part| part.1.visit(visit));
            }
            Form::List(items, _) => items.iter().for_each(|item| item.visit(visit)),
            _ => {}
        }
    }

    /// Whether all its ops compute on scalars, or in the same way on each element.
    pub fn is_arithmetic(&self) -> bool {
        let mut all = matches!(self.form, Form::Op(..));
        self.visit(&mut |op| all &= is_arithmetic(op));
        all
    }

    pub fn member_count(&self, vocabulary: &[&'static Description]) -> usize {
        let mut count = 0;
        self.visit(&mut |op| {
            if op.has_member.is_some() && !op.traits.has(Traits::LINALG_FORM) {
                count = count.max(candidates(op, vocabulary).len());
            }
        });
        count
    }
}

impl From<&Shape> for Node {
    fn from(shape: &Shape) -> Self {
        let form = match *shape {
            Shape::Bind(name, inner) => {
                let mut node = Self::from(inner);
                node.names.push(name);
                return node;
            }
            Shape::Result(result, inner) => {
                return Self {
                    result,
                    ..inner.into()
                };
            }
            Shape::Op(description, parts) => Form::Op(
                description,
                parts
                    .iter()
                    .map(|(slot, part)| (*slot, part.into()))
                    .collect(),
            ),
            Shape::Named(name) => stock(name).map_or(Form::Unknown, |description| {
                Form::Op(description, Vec::new())
            }),
            Shape::Number(number) => Form::Number(number),
            Shape::Word(word) => Form::Word(word),
            Shape::List(items, has_rest) => {
                Form::List(items.iter().map(Self::from).collect(), has_rest)
            }
            _ => Form::Any,
        };
        Self {
            form,
            ..Self::default()
        }
    }
}

impl From<&LeftSide> for Node {
    fn from(left: &LeftSide) -> Self {
        let (shape, operands) = left.parts();
        let mut node = Self::from(&shape);
        if let Form::Op(description, parts) = &mut node.form {
            let operands = operands.iter().map(Self::from);
            *parts = match description.operands {
                [only] if only.count == Count::Variadic => vec![(
                    Slot::Position(0),
                    Self {
                        form: Form::List(operands.collect(), true),
                        ..Self::default()
                    },
                )],
                _ => (0..).map(Slot::Position).zip(operands).collect(),
            };
        }
        node
    }
}

/// What `parts` say of the operand or the attribute `name`. An operand is also at `position` among `count`.
pub fn part<'a>(
    parts: &'a [(Slot, Node)],
    name: &str,
    place: Option<[usize; 2]>,
) -> Option<&'a Node> {
    let fits = |slot: Slot| match (slot, place) {
        (Slot::Name(own), _) => own == name,
        (Slot::Position(own), Some([position, _])) => own == position,
        (Slot::FromEnd(own), Some([position, count])) => own + position == count,
        _ => false,
    };
    parts.iter().find(|it| fits(it.0)).map(|it| &it.1)
}
