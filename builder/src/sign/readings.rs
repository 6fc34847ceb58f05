//! The ways in which one op can be read. Linalg that only adds, say, is both signed and unsigned.

use super::Tie;
use super::marks::sign_of_uses;
use crate::ir::Value;
use itertools::Itertools;
use opsmith_model::Definition;
use opsmith_model::declaration::Role;

/// The choices of signs with which an op computes what it does.
#[derive(Clone, Default)]
pub struct Readings<'f> {
    /// Its integer operands and results, each with the parameter that it is.
    values: Vec<(Value<'f>, usize)>,
    /// For each choice, whether each parameter is signed.
    choices: Vec<Vec<bool>>,
}

impl<'f> Readings<'f> {
    /// A structured op with no choice yet. Its `operands` are in declared order, and each of
    /// `results` has its position in that order.
    pub fn new(
        definition: &Definition,
        operands: &[Option<Value<'f>>],
        results: impl IntoIterator<Item = (Value<'f>, usize)>,
    ) -> Self {
        let declared = &definition.declaration().operands;
        let has_data = |&(value, parameter): &(Value, usize)| {
            declared[parameter].role != Role::Shape
                && (definition.reads(parameter) || value.type_ref().is_memref())
        };
        let operands = (operands.iter().enumerate())
            .filter_map(|(parameter, value)| Some(((*value)?, parameter)))
            .filter(has_data);
        let values = operands.chain(results);
        Self {
            values: values.filter(|(value, _)| value.holds_integers()).collect(),
            choices: Vec::new(),
        }
    }

    pub fn add(&mut self, choice: Vec<bool>) {
        if !self.has(&choice) {
            self.choices.push(choice);
        }
    }

    pub fn has(&self, choice: &[bool]) -> bool {
        self.choices.iter().any(|known| known == choice)
    }

    pub fn is_possible(&self) -> bool {
        !self.choices.is_empty()
    }

    pub fn has_integers(&self) -> bool {
        !self.values.is_empty()
    }

    /// Keeps the choices in which `value` has this sign.
    pub fn require(&mut self, value: Value<'f>, signed: bool) {
        for &(_, parameter) in self.values.iter().filter(|(own, _)| *own == value) {
            self.choices.retain(|choice| choice[parameter] == signed);
        }
    }

    /// The sign that `parameter` has in every choice.
    pub fn sign(&self, parameter: usize) -> Option<bool> {
        let signs = self.choices.iter().map(|choice| choice[parameter]);
        signs.dedup().exactly_one().ok()
    }

    /// Each value, with its sign if every choice agrees.
    pub fn signs(&self) -> impl Iterator<Item = (Value<'f>, Option<bool>)> {
        (self.values.iter()).map(|&(value, parameter)| (value, self.sign(parameter)))
    }

    /// Keeps one choice, which agrees with the IR around the op as far as any does.
    pub fn settle(&mut self) {
        for (value, _) in self.values.clone() {
            if let Some(signed) = value.is_signed().or_else(|| sign_of_uses(value)) {
                let mut narrowed = self.clone();
                narrowed.require(value, signed);
                if narrowed.is_possible() {
                    *self = narrowed;
                }
            }
        }
        self.choices.truncate(1);
    }

    /// Gives `operands`, in declared order, the signs that are certain.
    pub fn label(&self, definition: &Definition, operands: &mut [Option<Value<'f>>]) {
        let declared = &definition.declaration().operands;
        for (parameter, operand) in operands.iter_mut().enumerate() {
            if let Some(value) = operand
                && value.holds_integers()
                && declared[parameter].role != Role::Shape
            {
                *value = value.with_known_sign(self.sign(parameter));
            }
        }
    }
}

impl<'f> From<Tie<'f>> for Readings<'f> {
    fn from(tie: Tie<'f>) -> Self {
        let signs = [true, false].into_iter();
        let signs = signs.filter(|&signed| tie.sign.is_none_or(|own| own == signed));
        Self {
            values: tie.values.iter().map(|&value| (value, 0)).collect(),
            choices: signs.map(|signed| vec![signed]).collect(),
        }
    }
}
