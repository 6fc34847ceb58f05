//! Runs a function on terms in place of numbers. Sizes and the bounds of loops must come out as constants.

mod array;
mod control;
mod licence;
mod scalars;
mod tensors;

pub use array::{Array, Kind};
pub use licence::{Arithmetic, Licence};

use opsmith_builder::ir::Block;
use opsmith_builder::model::logic::{Logic, Term};
use opsmith_builder::model::meaning::Settings;
use opsmith_builder::{Error, ErrorKind, Generic, Module, Op, Result, Value};
use opsmith_transforms::linalg::stock_to_linalg;
use opsmith_transforms::stock::index;
use opsmith_transforms::stock::ops::all_ops;
use opsmith_transforms::workarounds::lower_affine;
use rustc_hash::{FxHashMap, FxHashSet};

/// A solver would not finish a function that runs more scalar ops.
const MOST_STEPS: usize = 200_000;

/// A condition, and what it means to the user if it holds.
pub type Reason<'l> = (String, Term<'l>);

/// What a function does.
pub struct Outcome<'l> {
    pub results: Vec<Array<'l>>,
    /// Each way in which it is undefined, or fails.
    pub faults: Vec<Reason<'l>>,
    /// Each way in which it makes poison.
    pub poisons: Vec<Reason<'l>>,
    /// The values of ops that have a freedom which `results` leave out, each with when they have it.
    pub freedoms: Vec<(Term<'l>, Term<'l>)>,
    /// The values of ops whose fast-math flags allow another.
    pub licences: FxHashMap<Term<'l>, Licence>,
    /// The results whose zero may have either sign.
    pub zeros: FxHashSet<Term<'l>>,
}

/// Which side of a claim a function is on.
#[derive(Clone, Copy)]
pub enum Side<'a, 'l> {
    /// It must be right for each choice that its ops have.
    After,
    /// Any one choice will do. It makes those of this outcome, where it has the same.
    Before(Option<&'a Outcome<'l>>),
}

struct Machine<'l, 'f> {
    logic: &'l Logic,
    module: Block<'f>,
    arithmetic: Arithmetic,
    /// The only zeros that it may choose, unless it may choose all.
    chosen: Option<FxHashSet<Term<'l>>>,
    values: FxHashMap<Value<'f>, Array<'l>>,
    settings: FxHashMap<Op<'f>, (Settings, Licence)>,
    /// Whether the current op runs.
    reach: Term<'l>,
    /// The loops of the structured op that is running.
    point: Vec<usize>,
    steps: usize,
    depth: usize,
    outcome: Outcome<'l>,
}

pub fn unsupported<T>(problem: impl Into<String>) -> Result<T> {
    Err(Error::new(ErrorKind::Unsupported, problem))
}

/// Replaces the ops that have a formula or a lowering. No pass that folds runs on plain arithmetic or linalg.
pub fn lower(module: &mut Module) -> Result<()> {
    if module.has_any(|op| op.description().is_some()) {
        opsmith_builder::dialect::lower_to_linalg(module)?;
    }
    let is_compound = |op: Op| {
        let name = op.name();
        name.starts_with("tosa.")
            || matches!(
                name,
                "linalg.softmax" | "linalg.pack" | "linalg.unpack" | "scf.forall"
            )
    };
    if module.has_any(is_compound) {
        stock_to_linalg(module)?;
    }
    if module.has_any(|op| op.name().starts_with("affine.")) {
        lower_affine(module)?;
    }
    if module.has_any(|op| op.name().starts_with("index.")) {
        module.edit(|builder| {
            all_ops(builder)?
                .into_iter()
                .try_for_each(|op| index::restate(&builder.at(op), op))
        })?;
    }
    Ok(())
}

/// The body of the function `name`.
pub fn entry<'f>(module: Block<'f>, name: &str) -> Result<Block<'f>> {
    let function = module
        .ops()
        .find(|op| op.name() == "func.func" && op.symbol().as_deref() == Some(name));
    function.and_then(|it| it.body(0)).map_or_else(
        || unsupported(format!("there is no function `@{name}` with a body")),
        Ok,
    )
}

/// What the function `name` of a lowered module does with `arguments`.
pub fn execute<'l>(
    logic: &'l Logic,
    module: &Module,
    name: &str,
    arguments: &[Array<'l>],
    arithmetic: &Arithmetic,
    side: Side<'_, 'l>,
) -> Result<Outcome<'l>> {
    module.read(|module| {
        let outcome = Outcome {
            results: Vec::new(),
            faults: Vec::new(),
            poisons: Vec::new(),
            freedoms: Vec::new(),
            licences: FxHashMap::default(),
            zeros: FxHashSet::default(),
        };
        let chosen = match side {
            Side::After => None,
            Side::Before(after) => Some(after.map(|it| it.zeros.clone()).unwrap_or_default()),
        };
        let mut machine = Machine {
            logic,
            module,
            arithmetic: arithmetic.clone(),
            chosen,
            values: FxHashMap::default(),
            settings: FxHashMap::default(),
            reach: logic.truth(true),
            point: Vec::new(),
            steps: 0,
            depth: 0,
            outcome,
        };
        let results = machine.region(entry(module, name)?, arguments.to_vec())?;
        Ok(Outcome {
            results,
            ..machine.outcome
        })
    })
}

impl<'l, 'f> Machine<'l, 'f> {
    fn get(&self, value: Value<'f>) -> Result<Array<'l>> {
        self.values
            .get(&value)
            .cloned()
            .map_or_else(|| unsupported("a value is used before its definition"), Ok)
    }

    fn operands(&self, op: Op<'f>) -> Result<Vec<Array<'l>>> {
        op.operands().into_iter().map(|it| self.get(it)).collect()
    }

    fn spend(&mut self, steps: usize) -> Result<()> {
        self.steps = self.steps.saturating_add(steps);
        if self.steps > MOST_STEPS {
            return unsupported(format!("it takes more than {MOST_STEPS} scalar steps"));
        }
        Ok(())
    }

    /// Notes that `op` is undefined if it runs and `holds`.
    fn fault(&mut self, op: Op, what: &str, holds: Term<'l>) {
        let holds = self.reach & holds;
        if holds.as_truth() != Some(false) {
            self.outcome
                .faults
                .push((format!("`{}` {what}", op.name()), holds));
        }
    }

    /// Runs all of `block` but its terminator, and returns that.
    fn block(&mut self, block: Block<'f>, arguments: Vec<Array<'l>>) -> Result<Op<'f>> {
        self.values.extend(block.arguments().zip(arguments));
        for op in block.ops() {
            self.spend(1)?;
            if op.next().is_none() {
                return Ok(op);
            }
            let results = self.op(op)?;
            self.values.extend(op.results().zip(results));
        }
        unsupported("a block is empty")
    }

    fn op(&mut self, op: Op<'f>) -> Result<Vec<Array<'l>>> {
        if op
            .operands()
            .into_iter()
            .chain(op.results())
            .any(|it| it.type_ref().is_any_memref())
        {
            return unsupported(format!("`{}` uses memory", op.name()));
        }
        match op.name().split('.').next() {
            Some("arith" | "math" | "complex" | "ub") => self.scalar(op),
            Some("scf" | "cf" | "func") => self.control(op),
            Some("tensor") => Ok(vec![self.tensor(op)?]),
            _ if let Some(position) = op.loop_index() => {
                Ok(vec![Array::index(self.logic, self.point[position])])
            }
            _ if let Some(generic) = Generic::read(op) => self.structured(&generic),
            _ => meaningless(op),
        }
    }
}

fn meaningless<T>(op: Op) -> Result<T> {
    unsupported(format!("`{}` has no known meaning", op.name()))
}
