//! How exactly an output must be kept depends on the ops that make it, so this traces them.

use opsmith_builder::ir::Block;
use opsmith_builder::model::{Constant, Element, ScalarOp};
use opsmith_builder::{Module, Op, Value};
use opsmith_transforms::stock::ops::callee;
use rustc_hash::FxHashMap;
use std::collections::HashMap;

/// A set of a function's arguments. Those from the last bit on count as one.
#[derive(Clone, Copy, Default)]
pub struct Arguments(u128);

impl Arguments {
    const ALL: Self = Self(u128::MAX);

    fn only(position: usize) -> Self {
        Self(1 << position.min(127))
    }

    pub fn has(self, position: usize) -> bool {
        self.0 & Self::only(position).0 != 0
    }
}

/// What has gone into a value.
#[derive(Clone, Copy, Default)]
pub struct Flow {
    /// Those whose elements it depends on.
    arguments: Arguments,
    /// The most sums, products and quotients of floats in a row.
    steps: u8,
    /// Roughly the most floats that a loop has added or multiplied into one accumulator.
    pub terms: usize,
    /// The products and quotients of floats, if it were written out as one expression.
    pub products: usize,
    /// Likewise, the sums and differences with a constant zero, but for the start of an accumulator.
    pub added_zeros: usize,
    /// It is a constant zero, or is filled with one.
    is_zero: bool,
    /// An op may have given either zero.
    pub has_loose_zeros: bool,
    /// An op promises that it meets no overflow, infinity or the like.
    pub has_promises: bool,
}

impl Flow {
    pub fn is_reduced(self) -> bool {
        self.terms > 0
    }

    /// Whether there are enough steps for a pass to regroup.
    pub fn is_chained(self) -> bool {
        self.steps >= 2
    }

    fn join(self, other: Self) -> Self {
        Self {
            arguments: Arguments(self.arguments.0 | other.arguments.0),
            steps: self.steps.max(other.steps),
            terms: self.terms.max(other.terms),
            products: self.products.max(other.products),
            added_zeros: self.added_zeros.max(other.added_zeros),
            is_zero: false,
            has_loose_zeros: self.has_loose_zeros || other.has_loose_zeros,
            has_promises: self.has_promises || other.has_promises,
        }
    }

    /// It and `other`, as two parts of one expression.
    fn plus(self, other: Self) -> Self {
        Self {
            products: self.products.saturating_add(other.products),
            added_zeros: self.added_zeros.saturating_add(other.added_zeros),
            ..self.join(other)
        }
    }

    /// It, after the work of `next`.
    fn then(self, next: Self) -> Self {
        Self {
            arguments: self.arguments,
            steps: self.steps.saturating_add(next.steps),
            is_zero: next.is_zero,
            ..self.plus(next)
        }
    }
}

/// The flows of one function.
#[derive(Clone, Default)]
pub struct Summary {
    pub results: Vec<Flow>,
    /// That of whatever is in any memref.
    pub memory: Flow,
    /// The arguments that may decide a size or a trip count, and so must stay small.
    pub steering: Arguments,
}

impl Summary {
    /// All that a call of the function does.
    fn whole(&self) -> Flow {
        self.results.iter().copied().fold(self.memory, Flow::join)
    }
}

/// The summary of each function. Each comes after those that it calls.
pub fn summaries(module: &Module) -> HashMap<String, Summary> {
    module.read(|body| {
        let functions = body.ops().filter(|op| op.name() == "func.func");
        let mut unseen: HashMap<_, _> = functions
            .filter_map(|op| Some((op.symbol()?.into_owned(), op)))
            .collect();
        let mut pending = Vec::from_iter(unseen.keys().map(|name| (name.clone(), None)));
        let mut summaries = HashMap::new();
        while let Some((name, ready)) = pending.pop() {
            if let Some(function) = ready {
                summaries.insert(name, Tracer::summarize(function, &summaries));
            } else if let Some(function) = unseen.remove(&name) {
                pending.push((name, Some(function)));
                let callees = function.walk().into_iter().filter_map(callee);
                pending.extend(callees.map(|name| (name.into_owned(), None)));
            }
        }
        summaries
    })
}

struct Tracer<'a, 'f> {
    callees: &'a HashMap<String, Summary>,
    flows: FxHashMap<Value<'f>, Flow>,
    summary: Summary,
}

impl<'a, 'f> Tracer<'a, 'f> {
    fn summarize(function: Op<'f>, callees: &'a HashMap<String, Summary>) -> Summary {
        let mut tracer = Self {
            callees,
            flows: FxHashMap::default(),
            summary: Summary::default(),
        };
        for argument in function.body(0).into_iter().flat_map(Block::arguments) {
            let flow = tracer.flows.entry(argument).or_default();
            flow.arguments = Arguments::only(argument.position());
        }
        for block in function.blocks() {
            // A branch carries its values as if through memory.
            let memory = tracer.summary.memory;
            for argument in block.arguments() {
                tracer.flows.entry(argument).or_insert(memory);
            }
            for op in block.ops() {
                tracer.visit(op);
            }
        }
        tracer.summary
    }

    fn flow(&self, value: Value<'f>) -> Flow {
        let own = self.flows.get(&value).copied().unwrap_or_default();
        if value.type_ref().is_memref() {
            return own.join(self.summary.memory);
        }
        own
    }

    fn joined(&self, values: impl IntoIterator<Item = Value<'f>>) -> Flow {
        let flows = values.into_iter().map(|value| self.flow(value));
        flows.fold(Flow::default(), Flow::join)
    }

    /// Notes the flow of the results of `op`, and gives it.
    fn visit(&mut self, op: Op<'f>) -> Flow {
        if op.name().ends_with(".dim") {
            return Flow::default();
        }
        let operands = op.operands();
        let callee = callee(op).and_then(|name| self.callees.get(&*name));
        self.summary.steering.0 |= self.steering(op, callee).0;
        let flows = Vec::from_iter(operands.iter().map(|&value| self.flow(value)));
        let mut flow = flows.iter().copied().fold(Flow::default(), Flow::plus);
        for block in op.blocks() {
            self.enter(op, block);
            let mut last = Flow::default();
            for inner in block.ops() {
                last = self.visit(inner);
            }
            flow = flow.join(last);
        }
        let work = match callee {
            Some(callee) => callee.whole(),
            None => work_of(op, &flows),
        };
        flow = flow.then(work);
        let has_memref = operands.iter().any(|value| value.type_ref().is_memref());
        if has_memref && !op.name().ends_with(".load") || op.successors().next().is_some() {
            self.summary.memory = self.summary.memory.join(flow);
        }
        if op.name() == "func.return" {
            self.summary.results.resize(operands.len(), Flow::default());
            for (position, &value) in operands.iter().enumerate() {
                self.summary.results[position] =
                    self.summary.results[position].join(self.flow(value));
            }
        }
        self.flows.extend(op.results().map(|result| (result, flow)));
        flow
    }

    fn enter(&mut self, op: Op<'f>, block: Block<'f>) {
        // A later round of a loop may see whatever its body uses.
        let arguments = self.joined(op.used_values()).arguments;
        let carried = Flow {
            arguments,
            ..self.joined(op.operands())
        };
        let is_structured = op.name().starts_with("linalg.");
        if !is_structured {
            self.summary.memory.arguments.0 |= arguments.0;
        }
        for argument in block.arguments() {
            let flow = match op.operand(argument.position()) {
                Some(operand) if is_structured => self.flow(operand),
                _ if op.name().ends_with(".for") && argument.position() == 0 => Flow::default(),
                _ => carried,
            };
            self.flows.insert(argument, flow);
        }
    }

    fn steering(&self, op: Op<'f>, callee: Option<&Summary>) -> Arguments {
        let is_count = |&(position, value): &(usize, Value)| match op.name() {
            "scf.for" => position < 3,
            "tensor.reshape" => position == 1,
            "affine.for" | "affine.parallel" | "scf.forall" | "scf.parallel" | "memref.alloc"
            | "memref.alloca" | "tensor.empty" | "tensor.generate" | "tensor.pad"
            | "tensor.splat" => value.element() == Some(Element::Index),
            _ => callee.is_some_and(|callee| callee.steering.has(position)),
        };
        match op.name() {
            "scf.while" => self.joined(op.used_values()).arguments,
            "cf.cond_br" | "cf.switch" => Arguments::ALL,
            _ => {
                let counts = op.operands().into_iter().enumerate().filter(is_count);
                self.joined(counts.map(|(_, value)| value)).arguments
            }
        }
    }
}

/// What `op` itself adds to the flows of its `operands`.
fn work_of(op: Op, operands: &[Flow]) -> Flow {
    use ScalarOp::{AddF, ComplexAdd, ComplexDiv, ComplexMul, ComplexSub, DivF, Fma, MulF, SubF};
    let (steps, adds) = match op.scalar() {
        Some(AddF | SubF | ComplexAdd | ComplexSub) => (1, true),
        Some(MulF | DivF) => (1, false),
        Some(Fma | ComplexMul | ComplexDiv) => (2, false),
        _ => (0, false),
    };
    let has_flags = |name| {
        op.attribute(name)
            .is_some_and(|flags| !flags.to_string().ends_with("<none>"))
    };
    // These show no body, and may hold a sum.
    let is_opaque = op.name() == "linalg.softmax" || op.name().starts_with("tosa.");
    let is_sum = steps > 0 && op.operands().iter().any(|&each| accumulates(op, each));
    let has_promises = has_flags("fastmath") || has_flags("overflowFlags");
    let constant = op.attribute("value").and_then(|value| value.as_constant());
    let is_zero = match op.name() {
        "linalg.fill" | "linalg.broadcast" | "tensor.splat" => operands[0].is_zero,
        _ => constant == Some(Constant::Float(0.0)),
    };
    Flow {
        arguments: Arguments::default(),
        steps,
        products: usize::from(steps > 0 && !adds),
        added_zeros: usize::from(adds && !is_sum && operands.iter().any(|flow| flow.is_zero)),
        is_zero,
        terms: if is_opaque || is_sum { terms(op) } else { 0 },
        has_loose_zeros: has_promises
            || matches!(op.scalar(), Some(ScalarOp::MaxNumF | ScalarOp::MinNumF)),
        has_promises,
    }
}

/// How many times more elements the op around `step` reads than it writes. It is at least one.
fn terms(step: Op) -> usize {
    let count = |value: Value| {
        let sizes = value.shape().into_iter().flatten();
        sizes.fold(1, usize::saturating_mul)
    };
    let counts = Vec::from_iter(step.parent().into_iter().flat_map(Op::operands).map(count));
    let ends = counts.iter().max().zip(counts.last());
    ends.and_then(|(read, &written)| read.checked_div(written))
        .map_or(1, |terms| terms.max(1))
}

/// Whether `operand` may be what `op` gave in an earlier round of a loop.
fn accumulates<'f>(op: Op<'f>, operand: Value<'f>) -> bool {
    let Some(source) = operand.definition() else {
        let block = operand.block();
        return block.is_some_and(|block| is_carried(block, operand.position()));
    };
    if source.scalar() == Some(ScalarOp::ExtF) {
        return accumulates(op, source.operands()[0]);
    }
    if !["memref.load", "affine.load", "tensor.extract"].contains(&source.name()) {
        return false;
    }
    let place = source.operands();
    let mut uses = op.results().flat_map(Value::uses);
    let is_stored_back = uses.any(|(user, _)| user.operand(1) == Some(place[0]));
    let loops = op.ancestors().filter(|op| op.name().ends_with(".for"));
    let counters = place[1..].iter().filter(|at| at.definition().is_none());
    is_stored_back && loops.count() > counters.count()
}

fn is_carried(block: Block, position: usize) -> bool {
    match block.parent() {
        Some(owner) if owner.name() == "func.func" => owner.body(0) != Some(block),
        Some(owner) if owner.name().starts_with("linalg.") => {
            let outputs = block.last().map_or(0, Op::operand_count);
            position + outputs >= block.arguments().len()
        }
        _ => true,
    }
}
