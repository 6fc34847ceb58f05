//! A function whose types are settled, and whose constants, flags and other attributes still vary.

use super::knobs::{Among, Knob};
use crate::claim::Change;
use crate::execute::{entry, unsupported};
use opsmith_builder::ir::Block;
use opsmith_builder::rewrite::{Assumption, RuleSet, Side};
use opsmith_builder::{Builder, Module, Op, Result, Value};

pub const FUNCTION: &str = "f";

/// A large prime. Its multiples reach each combination of settings once, and spread over all knobs.
const STRIDE: u128 = 2_654_435_761;

/// The order of the combinations of settings.
#[derive(Clone, Copy)]
pub enum Order {
    Listed,
    /// Any first few are spread over all of them.
    Spread,
}

/// Where a value is in the function.
#[derive(Clone, Copy)]
pub struct Spot {
    /// The position of its op, unless it is an argument.
    pub op: Option<usize>,
    pub position: usize,
}

pub struct Skeleton<'c> {
    pub(super) module: Module<'c>,
    /// The position of the op that the rule is tried at.
    pub(super) root: usize,
    /// Each with the position of its op. Those of numbers come first.
    pub(super) knobs: Vec<(usize, Knob)>,
    pub(super) names: Vec<(&'static str, Spot)>,
    /// The types of its values, each once.
    pub types: Vec<String>,
    /// The same as shapes and elements.
    pub tensors: Vec<(Vec<usize>, String)>,
    /// The bits of its widest element.
    pub widest: u32,
    pub is_drawn: bool,
    /// Settings that the rule is known to rewrite.
    pub witness: Option<Vec<usize>>,
}

/// Makes `body` return `results`.
pub fn end_function<'f>(
    builder: &Builder<'f>,
    body: Block<'f>,
    results: &[Value<'f>],
) -> Result<()> {
    builder
        .at_end(body)
        .op("func.return")
        .operands(results)
        .build()?;
    let inputs = Vec::from_iter(body.arguments().map(Value::type_ref));
    let signature = builder.function_type(
        &inputs,
        &Vec::from_iter(results.iter().map(|it| it.type_ref())),
    );
    body.parent().map_or(Ok(()), |function| {
        builder.set_attribute(function, "function_type", builder.type_attribute(signature))
    })
}

impl<'c> Skeleton<'c> {
    /// What tells it from another.
    pub(super) fn key(&self) -> String {
        let knobs: String = self
            .knobs
            .iter()
            .map(|(op, knob)| format!("{op}:{} ", knob.settings.len()))
            .collect();
        knobs + &self.module.to_string()
    }

    fn sizes(&self, among: Among) -> impl Iterator<Item = usize> {
        self.knobs.iter().map(move |(_, knob)| knob.count(among))
    }

    /// How many combinations of settings there are.
    pub fn count(&self, among: Among) -> usize {
        self.sizes(among).fold(1, usize::saturating_mul)
    }

    /// Combinations of settings.
    pub fn settings(&self, among: Among, order: Order) -> impl Iterator<Item = Vec<usize>> {
        let count = self.count(among);
        let stride = match order {
            Order::Listed => 1,
            Order::Spread => STRIDE,
        };
        (0..count).map(move |number| {
            let mut rest = (number as u128 * stride % count as u128) as usize;
            let digit = |size| {
                let digit = rest % size;
                rest /= size;
                digit
            };
            self.sizes(among).map(digit).collect()
        })
    }

    /// Whether any constant or number varies.
    pub fn has_numbers(&self) -> bool {
        self.knobs
            .iter()
            .any(|it| it.1.is_number && it.1.settings.len() > 1)
    }

    /// Whether its settings hold every value of each number.
    pub fn is_whole(&self) -> bool {
        self.knobs.iter().all(|it| it.1.is_whole)
    }

    /// The function with `settings`, if that verifies.
    pub fn instance(&self, settings: &[usize]) -> Option<Module<'c>> {
        let mut module = self.module.clone();
        let set = |builder: &Builder| {
            let ops = Vec::from_iter(entry(builder.block().ok()?, FUNCTION).ok()?.ops());
            for ((op, knob), &setting) in self.knobs.iter().zip(settings) {
                knob.set(builder, ops[*op], setting)?;
            }
            self.knobs
                .iter()
                .all(|(op, knob)| knob.is_harmless() || ops[*op].verify().is_ok())
                .then_some(())
        };
        module.edit(set).map(|()| module)
    }

    /// Tries the rule at `position` of `rules` on an instance.
    pub fn rewrite(&self, instance: &mut Module, rules: &RuleSet, position: usize) -> Result<bool> {
        instance.edit(
            |builder| match entry(builder.block()?, FUNCTION)?.ops().nth(self.root) {
                Some(root) => rules.try_rule(position, builder, root),
                None => Ok(false),
            },
        )
    }

    /// It, if the rule rewrites one of its first `probes` instances.
    pub(super) fn if_rewritten(
        self,
        rules: &RuleSet,
        position: usize,
        probes: usize,
    ) -> Option<Self> {
        let is_rewritten = |settings: &Vec<usize>| {
            self.instance(settings)
                .is_some_and(|mut it| self.rewrite(&mut it, rules, position).unwrap_or(false))
        };
        let witness = self
            .settings(Among::Corners, Order::Spread)
            .take(probes)
            .find(is_rewritten)?;
        Some(Self {
            witness: Some(witness),
            ..self
        })
    }

    /// The change from an instance to what a rule has made of it.
    pub fn change(
        &self,
        mut before: Module<'c>,
        after: Module<'c>,
        assumptions: &'static [Assumption],
    ) -> Result<Change<'static, 'c>> {
        if !assumptions.is_empty() {
            before.edit(|builder| self.return_assumed(builder, assumptions))?;
        }
        Ok(Change {
            function: FUNCTION,
            before,
            after,
            assumptions,
        })
    }

    fn return_assumed(&self, builder: &Builder, assumptions: &[Assumption]) -> Result<()> {
        let body = entry(builder.block()?, FUNCTION)?;
        let (ops, mut results) = (
            Vec::from_iter(body.ops()),
            Vec::from_iter(body.last().into_iter().flat_map(Op::operands)),
        );
        for side in assumptions.iter().flat_map(|it| it.sides) {
            let Side::Name(name) = side else { continue };
            let value = self
                .names
                .iter()
                .find(|it| it.0 == *name)
                .and_then(|(_, spot)| match spot.op {
                    Some(op) => ops[op].results().nth(spot.position),
                    None => body.arguments().nth(spot.position),
                });
            results.push(value.map_or_else(
                || {
                    unsupported(format!(
                        "it assumes something of `{name}`, which is no single value"
                    ))
                },
                Ok,
            )?);
        }
        builder.erase(ops[ops.len() - 1])?;
        end_function(builder, body, &results)
    }
}
