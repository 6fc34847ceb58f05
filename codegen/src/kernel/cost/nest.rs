//! An op as a nest of loops over flat memory, in which each operand has an offset.

use super::{LoopId, OperandId, PerLoop, PerOperand};
use opsmith_builder::model::Element;
use opsmith_builder::model::plan::Loop;
use opsmith_builder::model::quantity::{Quantity, Variable};

#[derive(Clone, Default)]
pub struct Nest {
    /// A loop that was merged into another stays in the list, with an extent of one. So does a last,
    /// spare one, which fills a single lane when no other can.
    pub loops: PerLoop<Loop>,
    /// What `linalg.index` adds to each loop.
    pub shifts: PerLoop<Quantity>,
    /// The inputs, and then the outputs.
    pub operands: PerOperand<NestOperand>,
    pub body: Body,
    /// How many sizes and strides are known only at run time.
    pub symbols: usize,
    /// For each loop that was cut: the symbol for the extent of its block, and the most that it can be.
    pub cuts: Vec<(Variable, Quantity)>,
}

#[derive(Clone)]
pub struct NestOperand {
    pub role: Role,
    pub element: Element,
    pub subscripts: Vec<Quantity>,
    /// The loop of its last dimension that has more than one element.
    pub innermost: Option<LoopId>,
    /// Where its element is in its buffer. That of a scalar is zero.
    pub offset: Quantity,
    /// The operand that has its first contents: itself, unless it is an output that an input starts.
    pub start: OperandId,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Input,
    /// An input whose elements the body does not read.
    Ignored,
    Output,
    /// An output that can take its terms in any order.
    CombinedOutput,
}

/// What the costs depend on of the ops that run at each point.
#[derive(Clone, Default)]
pub struct Body {
    /// Roughly its instructions.
    pub cost: usize,
    pub has_floats: bool,
    /// The most bytes that a result takes.
    pub widest: usize,
    pub multiplies: bool,
    /// Whether it reads a memref by itself.
    pub looks_up: bool,
    /// The loops whose indices it reads.
    pub counted: Vec<LoopId>,
}

/// Where the element at `subscripts` is, if the dimensions have these `steps`.
pub fn offset(subscripts: &[Quantity], steps: &[Quantity]) -> Quantity {
    let terms = subscripts.iter().zip(steps);
    terms.fold(Quantity::default(), |sum, (subscript, step)| {
        sum + subscript.clone() * step.clone()
    })
}

impl Nest {
    pub fn add_loop(&mut self, extent: Quantity, reduces: bool) {
        self.loops.push(Loop { extent, reduces });
        self.shifts.push(Quantity::default());
    }

    pub fn is_output(&self, operand: OperandId) -> bool {
        let role = self.operands[operand].role;
        matches!(role, Role::Output | Role::CombinedOutput)
    }

    pub fn outputs(&self) -> impl Iterator<Item = OperandId> {
        self.used().filter(|&operand| self.is_output(operand))
    }

    pub fn first_output(&self) -> OperandId {
        self.outputs().next().expect("a nest has an output")
    }

    /// The inputs whose elements are read.
    pub fn inputs(&self) -> impl Iterator<Item = OperandId> {
        self.used().filter(|&operand| !self.is_output(operand))
    }

    /// The operands whose elements are read or written.
    pub fn used(&self) -> impl Iterator<Item = OperandId> {
        let all = self.operands.keys();
        all.filter(|&operand| self.operands[operand].role != Role::Ignored)
    }

    /// The outputs that gather many points in each element. The others store each point at once.
    pub fn accumulated(&self) -> impl Iterator<Item = OperandId> {
        let gathers = |&output: &_| self.reductions().any(|index| !self.depends(output, index));
        self.outputs().filter(gathers)
    }

    /// Whether the order of its reductions is free.
    pub fn is_reorderable(&self) -> bool {
        self.accumulated()
            .all(|output| self.operands[output].role == Role::CombinedOutput)
    }

    pub fn extent(&self, index: LoopId) -> Quantity {
        self.loops[index].extent.clone()
    }

    pub fn static_extent(&self, index: LoopId) -> Option<i128> {
        self.loops[index].extent.as_constant()
    }

    /// The loops that run other than once.
    pub fn active(&self) -> impl Iterator<Item = LoopId> {
        let all = self.loops.keys();
        all.filter(|&index| self.static_extent(index) != Some(1))
    }

    pub fn reductions(&self) -> impl Iterator<Item = LoopId> {
        self.active().filter(|&index| self.loops[index].reduces)
    }

    pub fn is_parallel(&self, index: LoopId) -> bool {
        !self.loops[index].reduces && self.static_extent(index) != Some(1)
    }

    /// How far an operand moves with a loop, if it moves evenly.
    pub fn step(&self, operand: OperandId, index: LoopId) -> Option<Quantity> {
        index.step_in(&self.operands[operand].offset)
    }

    pub fn static_step(&self, operand: OperandId, index: LoopId) -> Option<i128> {
        self.step(operand, index)?.as_constant()
    }

    pub fn depends(&self, operand: OperandId, index: LoopId) -> bool {
        index.occurs_in(&self.operands[operand].offset)
    }

    fn replace_index(&mut self, index: LoopId, by: &Quantity) {
        let replacement = |variable| (variable == index.variable()).then(|| by.clone());
        for operand in &mut self.operands {
            operand.offset = operand.offset.substitute(replacement);
        }
    }

    /// Runs a part of a loop, whose start and extent are the next two symbols. Returns those.
    pub fn narrow(&mut self, index: LoopId, most: Quantity) -> [Quantity; 2] {
        let [start, extent] = [self.symbols, self.symbols + 1].map(Variable::Size);
        self.symbols += 2;
        self.cuts.push((extent, most));
        self.shifts[index] = start.into();
        self.replace_index(index, &(index.quantity() + start.into()));
        self.loops[index].extent = extent.into();
        [start.into(), extent.into()]
    }

    /// [Narrows](Self::narrow) a loop to a block of `width`, or to what is left.
    pub fn cut(&mut self, index: LoopId, whole: Option<i128>, width: usize) -> [Quantity; 2] {
        let block = self.narrow(index, (width as i128).into());
        if width == 1 || whole.is_some_and(|whole| whole % width as i128 == 0) {
            self.loops[index].extent = (width as i128).into();
        }
        block
    }

    /// Takes an operand to have these steps, and only the current block of each dimension that has a width.
    pub fn relocate(&mut self, operand: OperandId, steps: &[Quantity], widths: &[Option<usize>]) {
        let shift = |index: LoopId| index.quantity() + self.shifts[index].clone();
        let shifted: Vec<_> = self.loops.keys().map(shift).collect();
        let mut within = self.operands[operand].subscripts.clone();
        for (subscript, width) in within.iter_mut().zip(widths) {
            if width.is_none() {
                *subscript = subscript.at(&shifted);
            }
        }
        self.operands[operand].offset = offset(&within, steps);
    }

    fn pin(&mut self, index: LoopId) {
        self.loops[index].extent = 1.into();
        self.replace_index(index, &Quantity::default());
    }

    /// Joins two loops where every operand runs from one straight into the other.
    pub fn merged(mut self) -> Self {
        let active: Vec<_> = self.active().collect();
        for index in self.loops.keys().filter(|index| !active.contains(index)) {
            self.pin(index);
        }
        for &[outer, inner] in active.array_windows() {
            if self.can_merge(outer, inner) {
                self.loops[inner].extent = self.extent(outer) * self.extent(inner);
                self.pin(outer);
            }
        }
        self
    }

    fn can_merge(&self, outer: LoopId, inner: LoopId) -> bool {
        let continues = |operand| {
            let steps = self.step(operand, outer).zip(self.step(operand, inner));
            steps.is_some_and(|(long, short)| long == short * self.extent(inner))
        };
        // Sizes that only shapes lend are not bounded by memory, so their product could wrap.
        let bounds = |operand| self.depends(operand, outer);
        self.loops[outer].reduces == self.loops[inner].reduces
            && !self.body.counted.contains(&outer)
            && !self.body.counted.contains(&inner)
            && self.operands.keys().any(bounds)
            && self.operands.keys().all(continues)
    }
}
