//! Builds scalar code, sharing equal values and dropping those that nothing needs.

use super::body::{Block, Body, Instruction, InstructionKind};
use crate::formula::NodeId;
use crate::{Constant, Element, Function, ScalarOp};
use std::collections::HashMap;

/// A value, with the sign that the formula gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Scalar {
    pub slot: usize,
    pub element: Element,
}

/// A block under construction.
#[derive(Default)]
pub(super) struct Scope {
    order: Vec<usize>,
    instructions: HashMap<Instruction, usize>,
    nodes: HashMap<NodeId, Scalar>,
    /// Whether it must run only when its branch is taken.
    can_fail: bool,
}

pub(super) struct BodyBuilder {
    instructions: Vec<Instruction>,
    current: Scope,
    outer: Vec<Scope>,
    /// Begins the message of each assertion. `None` leaves divisions unchecked, as stock ops do.
    pub checked_for: Option<String>,
}

impl InstructionKind {
    fn is_invariant(&self) -> bool {
        matches!(self, Self::Constant(_) | Self::Extent(_) | Self::Scalar(_))
    }

    /// Whether it is defined outside the block's list of ops.
    fn is_ambient(&self) -> bool {
        self.is_invariant() || matches!(self, Self::Input(_) | Self::Output(_) | Self::Loop(_))
    }
}

impl BodyBuilder {
    pub fn new(checked_for: Option<String>) -> Self {
        Self {
            instructions: Vec::new(),
            current: Scope::default(),
            outer: Vec::new(),
            checked_for,
        }
    }

    fn scopes(&self) -> impl Iterator<Item = &Scope> {
        self.outer.iter().chain([&self.current])
    }

    pub fn push(&mut self, kind: InstructionKind, operands: &[Scalar], element: Element) -> Scalar {
        let instruction = Instruction {
            kind,
            operands: operands.iter().map(|operand| operand.slot).collect(),
            element,
        };
        if let Some(&slot) = self
            .scopes()
            .find_map(|scope| scope.instructions.get(&instruction))
        {
            return Scalar { slot, element };
        }
        let slot = self.instructions.len();
        let scope = match self.outer.first_mut() {
            Some(root) if instruction.kind.is_ambient() => root,
            _ => &mut self.current,
        };
        scope.can_fail |= matches!(
            instruction.kind,
            InstructionKind::Load(_) | InstructionKind::Assert(_) | InstructionKind::If(..)
        );
        scope.order.push(slot);
        scope.instructions.insert(instruction.clone(), slot);
        self.instructions.push(instruction);
        Scalar { slot, element }
    }

    pub fn operation(&mut self, op: ScalarOp, operands: &[Scalar], element: Element) -> Scalar {
        self.push(InstructionKind::Operation(op), operands, element)
    }

    pub fn constant(&mut self, value: Constant, element: Element) -> Scalar {
        let value = match value {
            Constant::Integer(value) if element.part() == Element::F32 => {
                Constant::Float((value as f32).into())
            }
            Constant::Float(value) if element.part() == Element::F32 => {
                Constant::Float((value as f32).into())
            }
            Constant::Float(value) if !element.part().is_float() => {
                Constant::of(value as i128, element)
            }
            Constant::Integer(value) => Constant::of(value, element),
            other => other,
        };
        self.push(InstructionKind::Constant(value), &[], element)
    }

    pub fn integer(&mut self, value: i128, element: Element) -> Scalar {
        self.constant(Constant::Integer(value), element)
    }

    /// The value of `scalar`, if it is a constant.
    pub fn known(&self, scalar: Scalar) -> Option<Constant> {
        match self.instructions[scalar.slot].kind {
            InstructionKind::Constant(Constant::Integer(value)) => {
                Some(Constant::of(value, scalar.element))
            }
            InstructionKind::Constant(value) => Some(value),
            _ => None,
        }
    }

    pub fn known_integer(&self, scalar: Scalar) -> Option<i128> {
        match self.known(scalar)? {
            Constant::Integer(value) => Some(value),
            Constant::Float(_) => None,
        }
    }

    pub fn assert(&mut self, condition: Scalar, message: String) {
        if self.known_integer(condition) != Some(1) {
            self.push(
                InstructionKind::Assert(message),
                &[condition],
                Element::Bool,
            );
        }
    }

    pub fn can_fail(&self) -> bool {
        self.current.can_fail
    }

    /// Keeps what follows inside its branch, even if nothing checks it.
    pub fn mark_fallible(&mut self) {
        self.current.can_fail = true;
    }

    pub fn recall(&self, node: NodeId) -> Option<Scalar> {
        self.scopes()
            .find_map(|scope| scope.nodes.get(&node))
            .copied()
    }

    pub fn remember(&mut self, node: NodeId, scalar: Scalar) {
        self.current.nodes.insert(node, scalar);
    }

    pub fn open_branch(&mut self) {
        self.outer.push(std::mem::take(&mut self.current));
    }

    pub fn close_branch(&mut self) -> Scope {
        std::mem::replace(&mut self.current, self.outer.pop().unwrap_or_default())
    }

    /// Joins two branches: with `scf.if` if either can fail, or else with a select.
    pub fn join(
        &mut self,
        condition: Scalar,
        then: (Scope, Scalar),
        otherwise: (Scope, Scalar),
    ) -> Scalar {
        let element = then.1.element;
        if then.0.can_fail || otherwise.0.can_fail {
            let block = |(scope, value): (Scope, Scalar)| Block {
                order: scope.order,
                yields: vec![value.slot],
            };
            return self.push(
                InstructionKind::If(block(then), block(otherwise)),
                &[condition],
                element,
            );
        }
        for scope in [then.0, otherwise.0] {
            self.current.order.extend(scope.order);
            self.current.instructions.extend(scope.instructions);
        }
        match (
            element,
            self.known_integer(then.1),
            self.known_integer(otherwise.1),
        ) {
            (Element::Bool, _, Some(0)) => self.apply(Function::And, &[condition, then.1]),
            (Element::Bool, Some(1), _) => self.apply(Function::Or, &[condition, otherwise.1]),
            _ => self.apply(Function::Select, &[condition, then.1, otherwise.1]),
        }
    }

    /// Drops what `yields` do not need, and renumbers the inputs with `input_position`.
    pub fn finish(mut self, yields: &[Scalar], input_position: &[usize]) -> Body {
        let mut block = Block {
            order: self.current.order,
            yields: yields.iter().map(|value| value.slot).collect(),
        };
        let mut live = vec![false; self.instructions.len()];
        prune(&mut block, &mut self.instructions, &mut live);
        for instruction in &mut self.instructions {
            if let InstructionKind::Input(input) = &mut instruction.kind {
                *input = input_position[*input];
            }
        }
        let invariants = block
            .order
            .extract_if(.., |slot| self.instructions[*slot].kind.is_invariant())
            .collect();
        Body {
            instructions: self.instructions,
            invariants,
            block,
        }
    }
}

fn prune(block: &mut Block, instructions: &mut [Instruction], live: &mut [bool]) {
    for &slot in &block.yields {
        live[slot] = true;
    }
    for &slot in block.order.iter().rev() {
        live[slot] |= matches!(instructions[slot].kind, InstructionKind::Assert(_));
        if !live[slot] {
            continue;
        }
        for &operand in &instructions[slot].operands {
            live[operand] = true;
        }
        if let InstructionKind::If(mut then, mut otherwise) = instructions[slot].kind.clone() {
            prune(&mut then, instructions, live);
            prune(&mut otherwise, instructions, live);
            instructions[slot].kind = InstructionKind::If(then, otherwise);
        }
    }
    block.order.retain(|&slot| live[slot]);
}
