//! An element of a plan and an element of the IR, each as an expression that unfolds on demand.
//!
//! Subscripts on both sides are in terms of one set of loop variables.

use crate::ir::{Op, Value};
use crate::{Access, Generic};
use itertools::Itertools;
use opsmith_model::plan::{self, InstructionKind, Plan, PlannedOp};
use opsmith_model::quantity::Quantity;
use opsmith_model::{Constant, Element, ScalarOp};
use std::rc::Rc;

/// A generic of the plan at some point of its loops.
pub struct PlanPoint<'p> {
    pub step: usize,
    pub generic: &'p plan::Generic,
    pub loops: Vec<Quantity>,
}

/// An op of the IR at some point of its loops.
pub struct IrPoint<'f> {
    pub generic: Generic<'f>,
    pub loops: Vec<Quantity>,
    /// Whether its outputs' arguments are the accumulators of a reduction that is being compared.
    pub accumulates: bool,
}

/// What the plan computes.
#[derive(Clone)]
pub enum Wanted<'p> {
    Constant(Constant, Element),
    /// An element of an operand.
    Operand(usize, Vec<Quantity>),
    /// An instruction that is not a block argument or a constant.
    Instruction(Rc<PlanPoint<'p>>, usize),
    /// An element of an output of the reduction at this step.
    Reduction(usize, &'p plan::Generic, usize, Vec<Quantity>),
    Accumulator(Rc<PlanPoint<'p>>, usize),
}

/// What the IR computes.
#[derive(Clone)]
pub enum Seen<'f> {
    /// A scalar, and the op whose body uses it.
    Scalar(Value<'f>, Option<Rc<IrPoint<'f>>>),
    Element(Value<'f>, Vec<Quantity>),
    Accumulator(Rc<IrPoint<'f>>, usize),
}

pub fn at(subscripts: &[Quantity], loops: &[Quantity]) -> Vec<Quantity> {
    subscripts
        .iter()
        .map(|subscript| subscript.at(loops))
        .collect()
}

/// The loops of `generic` at which its outputs' element `subscripts` is written.
pub fn loops_at(generic: &plan::Generic, subscripts: &[Quantity]) -> Vec<Quantity> {
    let mut loops = vec![Quantity::default(); generic.loops.len()];
    for (written, at) in generic.outputs[0].subscripts.iter().zip(subscripts) {
        if let Some(index) = written.as_index() {
            loops[index] = at.clone();
        }
    }
    loops
}

impl<'p> Wanted<'p> {
    /// An element of `array` as it is before the step `before`.
    pub fn element(plan: &'p Plan, array: usize, before: usize, subscripts: Vec<Quantity>) -> Self {
        for (step, each) in plan.steps[..before].iter().enumerate().rev() {
            match each {
                PlannedOp::Fill(filled, value) if *filled == array => {
                    return Self::Constant(*value, plan.arrays[array].element);
                }
                PlannedOp::Generic(generic)
                    if let Some(output) = generic
                        .outputs
                        .iter()
                        .position(|output| output.array == array) =>
                {
                    if generic.loops.iter().any(|each| each.reduces) {
                        return Self::Reduction(step, generic, output, subscripts);
                    }
                    let stage = Rc::new(PlanPoint {
                        step,
                        generic,
                        loops: loops_at(generic, &subscripts),
                    });
                    return Self::slot(plan, &stage, generic.body.block.yields[output]);
                }
                _ => {}
            }
        }
        Self::Operand(array, subscripts)
    }

    pub fn slot(plan: &'p Plan, stage: &Rc<PlanPoint<'p>>, slot: usize) -> Self {
        let (generic, instruction) = (stage.generic, &stage.generic.body.instructions[slot]);
        let read = |access: &plan::Access| {
            let place = at(&access.subscripts, &stage.loops);
            Self::element(plan, access.array, stage.step, place)
        };
        match instruction.kind {
            InstructionKind::Constant(value) => Self::Constant(value, instruction.element),
            InstructionKind::Input(input) => read(&generic.inputs[input]),
            InstructionKind::Output(output) if generic.loops.iter().any(|each| each.reduces) => {
                Self::Accumulator(stage.clone(), output)
            }
            InstructionKind::Output(output) => read(&generic.outputs[output]),
            _ => Self::Instruction(stage.clone(), slot),
        }
    }
}

/// Whether its iterator kinds are what its outputs' maps imply, and its body only computes and checks.
pub fn is_plain(generic: &Generic) -> bool {
    let is_regular = |written: &Access| {
        written.is_projection()
            && generic.reduces.iter().enumerate().all(|(index, &reduces)| {
                written.has_loop(index) != reduces
                    || !reduces && generic.static_extent(index) == Some(1)
            })
    };
    let is_harmless = |op: Op| match op.name() {
        "cf.assert" | "scf.if" => true,
        // An op on tensors stands for its value anywhere, even after the buffer has changed.
        "memref.load" => generic.op.results().len() == 0,
        _ => op.is_effect_free(),
    };
    generic.outputs.iter().all(is_regular) && generic.body.ops().flat_map(Op::walk).all(is_harmless)
}

/// Whether it rounds as the ops of a formula do.
pub fn rounds_plainly(op: Op) -> bool {
    op.attribute("roundingmode")
        .is_none_or(|mode| mode.as_integer() == Some(0))
}

impl<'f> Seen<'f> {
    /// `value` as the body of `point` sees it.
    pub fn scalar(value: Value<'f>, point: Option<&Rc<IrPoint<'f>>>) -> Self {
        let holder = value.block().and_then(|block| block.parent());
        let is_inside = |op| holder.is_some_and(|it| it.ancestors().contains(&op));
        let Some(point) = point.filter(|point| is_inside(point.generic.op)) else {
            return Self::Scalar(value, None);
        };
        let access =
            point.generic.accesses().nth(value.position()).filter(|_| {
                value.definition().is_none() && value.block() == Some(point.generic.body)
            });
        match (
            access,
            value.position().checked_sub(point.generic.inputs.len()),
        ) {
            (None, _) => Self::Scalar(value, Some(point.clone())),
            (Some(_), Some(output)) if point.accumulates => {
                Self::Accumulator(point.clone(), output)
            }
            (Some(access), _)
                if access.value.type_ref().element_type() == access.value.type_ref() =>
            {
                Self::Scalar(access.value, None)
            }
            (Some(access), _) => Self::Element(access.value, at(&access.subscripts, &point.loops)),
        }
    }

    /// The element that `generic`, which has no reduction, gives an output at `subscripts`.
    pub fn yielded(generic: Generic<'f>, output: usize, subscripts: &[Quantity]) -> Option<Self> {
        if generic.reduces.contains(&true) || !is_plain(&generic) {
            return None;
        }
        let value = *generic.yields().get(output)?;
        let point = Rc::new(IrPoint {
            loops: generic.loops_at(output, subscripts),
            generic,
            accumulates: false,
        });
        Some(Self::scalar(value, Some(&point)))
    }

    /// Looks through the op that gives an element. Returns that op too.
    pub fn unfold(&self) -> Option<(Self, Op<'f>)> {
        let Self::Element(value, subscripts) = self else {
            return None;
        };
        let op = value
            .definition()
            .filter(|_| value.type_ref().is_tensor())?;
        let integers = |name| {
            op.attribute(name)?
                .as_integers()
                .filter(|items| !items.contains(&i64::MIN) && items.len() == subscripts.len())
        };
        if op.scalar() == Some(ScalarOp::Constant) {
            return Some((Self::Scalar(*value, None), op));
        }
        let source = match op.name() {
            "tensor.cast" => subscripts.clone(),
            "tensor.extract_slice" => {
                let steps = integers("static_offsets")?
                    .into_iter()
                    .zip(integers("static_strides")?);
                subscripts
                    .iter()
                    .zip(steps)
                    .map(|(subscript, (first, step))| {
                        subscript.clone() * i128::from(step).into() + i128::from(first).into()
                    })
                    .collect()
            }
            "tensor.expand_shape" => {
                let shape = value.shape();
                let flat = |group: Vec<usize>| {
                    let mut axes = group.into_iter();
                    let first = axes
                        .next()
                        .map(|axis| subscripts[axis].clone())
                        .unwrap_or_default();
                    axes.try_fold(first, |flat, axis| {
                        Some(flat * (shape[axis]? as i128).into() + subscripts[axis].clone())
                    })
                };
                reshaped_groups(op, *value)?
                    .into_iter()
                    .map(flat)
                    .collect::<Option<_>>()?
            }
            "tensor.collapse_shape" => {
                let expanded = op.operand(0)?;
                let mut source = vec![Quantity::default(); expanded.shape().len()];
                for (group, subscript) in reshaped_groups(op, expanded)?.into_iter().zip(subscripts)
                {
                    match group[..] {
                        [] => {}
                        [axis] => source[axis] = subscript.clone(),
                        _ => return None,
                    }
                }
                source
            }
            _ => {
                let seen = Self::yielded(Generic::read(op)?, value.position(), subscripts)?;
                return Some((seen, op));
            }
        };
        let whole = op.operand(0).filter(|whole| whole.type_ref().is_tensor())?;
        Some((Self::Element(whole, source), op))
    }

    /// Its value, if it is a constant or a conversion of one.
    pub fn constant(&self) -> Option<Constant> {
        let Self::Scalar(value, point) = self else {
            return self.unfold()?.0.constant();
        };
        use ScalarOp::{ComplexConstant, ExtF, ExtSI, IndexCast, SIToFP, TruncF, TruncI};
        let op = value.definition().filter(|&op| rounds_plainly(op))?;
        let element = value.type_ref().element()?;
        match op.scalar()? {
            ScalarOp::Constant => value.stored_constant(),
            ComplexConstant => match op.attribute("value")?.as_list()?[..] {
                [real, imaginary] if imaginary.as_constant()? == Constant::Float(0.0) => {
                    real.as_constant()
                }
                _ => None,
            },
            ExtF | TruncF | SIToFP | IndexCast | ExtSI | TruncI => {
                let operand = op
                    .operand(0)
                    .filter(|it| it.type_ref().element() != Some(Element::Bool))?;
                let number = Self::scalar(operand, point.as_ref()).constant()?;
                Some(rounded(number, element))
            }
            _ => None,
        }
    }
}

/// For each dimension on the collapsed side of a reshape, those of `expanded` that are not of size one.
pub fn reshaped_groups(op: Op, expanded: Value) -> Option<Vec<Vec<usize>>> {
    let shape = expanded.shape();
    let axes = |group: Vec<i64>| {
        group
            .into_iter()
            .map(|axis| axis as usize)
            .filter(|&axis| shape.get(axis) != Some(&Some(1)))
            .collect()
    };
    let groups = op.attribute("reassociation")?.as_list()?;
    groups
        .into_iter()
        .map(|group| group.as_integers().map(axes))
        .collect()
}

/// `value` as the IR would hold it in an `element`.
pub fn rounded(value: Constant, element: Element) -> Constant {
    crate::ir::rounded(value, element.with_sign(true))
}
