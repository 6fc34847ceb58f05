//! The scalar code inside a `linalg.generic`.

use crate::derivative::Mark;
use crate::{Constant, Element, ScalarOp};

/// Scalar code in SSA form. An operand is the position of an earlier instruction.
#[derive(Debug, Default)]
pub struct Body {
    /// Every instruction, those of nested blocks too.
    pub instructions: Vec<Instruction>,
    /// The live instructions that do not depend on the loops, which go before the op.
    pub invariants: Vec<usize>,
    /// The region's block.
    pub block: Block,
}

impl Body {
    /// Whether the two differ only in what MLIR leaves out: the signs of types and constants.
    pub(super) fn has_same_code(&self, other: &Self) -> bool {
        let signless = |instruction: &Instruction| Instruction {
            kind: match instruction.kind {
                InstructionKind::Constant(value) => {
                    InstructionKind::Constant(value.signless(instruction.element))
                }
                ref kind => kind.clone(),
            },
            operands: instruction.operands.clone(),
            element: instruction.element.with_sign(true),
        };
        let [left, right] = [self, other].map(|body| body.instructions.iter().map(signless));
        self.block == other.block && left.eq(right)
    }
}

/// A run of instructions.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Block {
    /// The live instructions, in order.
    pub order: Vec<usize>,
    /// What it yields.
    pub yields: Vec<usize>,
}

/// One scalar op.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Instruction {
    /// What it does.
    pub kind: InstructionKind,
    /// What it uses.
    pub operands: Vec<usize>,
    /// The type of its result.
    pub element: Element,
}

/// The kinds of scalar op.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum InstructionKind {
    /// The block argument of this input.
    Input(usize),
    /// The block argument of this output.
    Output(usize),
    /// A constant.
    Constant(Constant),
    /// This extent of the plan.
    Extent(usize),
    /// This scalar of the plan.
    Scalar(usize),
    /// `linalg.index` of this loop.
    Loop(usize),
    /// An op that needs no attributes.
    Operation(ScalarOp),
    /// `math.copysign`, with a mark.
    Marked(Mark),
    /// `arith.cmpi`
    CompareIntegers(IntegerPredicate),
    /// `arith.cmpf`
    CompareFloats(FloatPredicate),
    /// The element of this array at the operands.
    Load(usize),
    /// `cf.assert`, with its message.
    Assert(String),
    /// `scf.if`
    If(Block, Block),
}

/// The predicates of `arith.cmpi`, with MLIR's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "they are MLIR's")]
pub enum IntegerPredicate {
    Eq,
    Ne,
    Slt,
    Sle,
    Sgt,
    Sge,
    Ult,
    Ule,
    Ugt,
    Uge,
}

/// The predicates of `arith.cmpf`, with MLIR's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "they are MLIR's")]
pub enum FloatPredicate {
    False,
    Oeq,
    Ogt,
    Oge,
    Olt,
    Ole,
    One,
    Ord,
    Ueq,
    Ugt,
    Uge,
    Ult,
    Ule,
    Une,
    Uno,
    True,
}
