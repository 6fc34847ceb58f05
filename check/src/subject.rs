//! To notice a change in a function, this keeps its inputs and what it gave for them at first.

use crate::ValueCheck;
use crate::agreement::{self, Agreement, NOISE_SCALE};
use crate::edges::Reach;
use crate::flow::{self, Flow, Summary};
use crate::inputs::Inputs;
use crate::plain::Plain;
use crate::planting::Planted;
use crate::values::{self, Data, Number};
use fastrand::Rng;
use opsmith_builder::model::{Constant, Container};
use opsmith_builder::{Error, Place, Result};
use opsmith_codegen::{Output, Program, Target};
use std::collections::HashMap;
use std::rc::Rc;

/// How many inputs are tried for each that is wanted, since the function may fail on most.
const ATTEMPTS_FOR_EACH_TRIAL: usize = 16;

/// The most calls that are spent on finding out whether rounding explains a difference.
const NUDGES: u64 = 16;

/// One module, before the passes or after one.
pub struct Compiled {
    pub program: Program,
    pub summaries: HashMap<String, Summary>,
}

impl Compiled {
    pub fn new(plain: &Plain) -> Result<Self> {
        Ok(Self {
            program: Program::compile(&plain.module, &Target::host().plain_loops())?,
            summaries: flow::summaries(&plain.module),
        })
    }
}

/// A public function of the original module.
pub struct Subject {
    /// The position of the module that holds it.
    unit: usize,
    original: Rc<Compiled>,
    pub name: String,
    pub place: Option<Place>,
    /// The positions of its memref arguments. Its outputs are those, and then its results.
    buffers: Vec<usize>,
    pub trials: Vec<Trial>,
    tolerance: f64,
    /// One for each output.
    scales: Vec<f64>,
    /// The size of its least float constant. Results that small matter at edges.
    least_constant: f64,
}

pub struct Trial {
    pub inputs: Vec<Data>,
    expected: Vec<Data>,
    /// Nothing for ordinary inputs.
    planted: Option<Planted>,
}

impl Subject {
    /// Picks inputs for a function of `original`, and notes what it gives.
    pub fn new(
        check: &ValueCheck,
        unit: usize,
        original: &Rc<Compiled>,
        inputs: &Inputs,
    ) -> Result<Self> {
        let signature = inputs.signature;
        let is_buffer =
            |&position: &usize| signature.arguments[position].r#type.container == Container::MemRef;
        let size = |constant: &Constant| match *constant {
            Constant::Float(float) if float != 0.0 => float.abs(),
            _ => f64::INFINITY,
        };
        let constant_sizes = inputs.own.constants.iter().map(size);
        let mut subject = Self {
            unit,
            original: Rc::clone(original),
            name: signature.name.clone(),
            place: inputs.own.place.clone(),
            buffers: (0..signature.arguments.len()).filter(is_buffer).collect(),
            trials: Vec::new(),
            tolerance: check.tolerance.unwrap_or(inputs.survey.tolerance),
            scales: Vec::new(),
            least_constant: constant_sizes.fold(f64::INFINITY, f64::min),
        };
        let mut random = Rng::with_seed(check.seed);
        let takes_any = !signature.arguments.is_empty();
        let wanted = if takes_any { check.trials } else { 1 };
        subject.add_ordinary_trials(inputs, wanted, &mut random)?;
        for output in 0..subject.trials[0].expected.len() {
            let samples = subject.trials.iter().map(|trial| &trial.expected[output]);
            subject.scales.push(agreement::scale(samples)?);
        }
        if subject.scales.iter().any(|&scale| scale < NOISE_SCALE) {
            subject.allow_for_noise()?;
        }
        if takes_any {
            subject.add_edge_trials(inputs, check.trials, random.clone())?;
            for size in inputs.edge_sizes() {
                subject.add_trial(inputs.sized(0, &mut random, |_| size)?, None)?;
            }
        }
        Ok(subject)
    }

    /// Raises the scales of the outputs that are small only by cancellation.
    fn allow_for_noise(&mut self) -> Result<()> {
        for (nudge, trial) in (0..).zip(&self.trials) {
            let nudged = self.call(&self.original.program, self.nudged(trial, nudge)?);
            let pairs = trial.expected.iter().zip(nudged.iter().flatten());
            for (scale, (expected, nudged)) in self.scales.iter_mut().zip(pairs) {
                *scale = scale.max(agreement::noise_scale(expected, nudged, self.tolerance));
            }
        }
        Ok(())
    }

    /// Gives the error of the original, if that fails on `inputs`. They then prove nothing.
    fn add_trial(&mut self, inputs: Vec<Data>, planted: Option<Planted>) -> Result<Option<Error>> {
        let expected = match self.call(&self.original.program, values::duplicates(&inputs)?) {
            Ok(expected) => expected,
            Err(error) => return Ok(Some(error)),
        };
        self.trials.push(Trial {
            inputs,
            expected,
            planted,
        });
        Ok(None)
    }

    fn add_ordinary_trials(
        &mut self,
        inputs: &Inputs,
        wanted: usize,
        random: &mut Rng,
    ) -> Result<()> {
        let mut failure = None;
        for attempt in 0..wanted.saturating_mul(ATTEMPTS_FOR_EACH_TRIAL) {
            failure = failure.or(self.add_trial(inputs.ordinary(attempt, random)?, None)?);
            if self.trials.len() == wanted {
                break;
            }
        }
        if self.trials.is_empty()
            && let Some(error) = failure
        {
            let problem = format!("`{}` fails on every input that was tried", self.name);
            return Err(error.prefixed(&problem));
        }
        Ok(())
    }

    /// Each starts from an ordinary trial, whose sizes and indices the function is known to accept.
    fn add_edge_trials(&mut self, inputs: &Inputs, least: usize, mut random: Rng) -> Result<()> {
        let ordinary = self.trials.len();
        let summary = &self.original.summaries[&self.name];
        let is_all_reduced =
            (0..self.scales.len()).all(|output| self.flow(summary, output).is_reduced());
        let limit = if is_all_reduced {
            Reach::Large
        } else {
            Reach::Extreme
        };
        let mut planter = inputs.planter(limit, random.fork());
        let mut elements = 0;
        for trial in &self.trials {
            let arrays = trial.inputs.iter().chain(&trial.expected);
            elements += arrays.map(|data| data.count()).sum::<usize>();
        }
        for number in 0..inputs.edge_trials(&planter, elements / ordinary, least) {
            let base = random.usize(..ordinary);
            let mut edged = values::duplicates(&self.trials[base].inputs)?;
            let planted = Some(planter.plant(number, &mut edged));
            // An edge seldom suits as an index, so the floats get a second chance alone.
            let is_float = |data: &Data| data.element().part().is_float();
            let is_mixed = edged.iter().any(is_float) && !edged.iter().all(is_float);
            let mut second = Vec::new();
            if is_mixed {
                for (new, old) in edged.iter().zip(&self.trials[base].inputs) {
                    let chosen = if is_float(new) { new } else { old };
                    second.push(chosen.duplicate()?);
                }
            }
            if self.add_trial(edged, planted)?.is_some() && is_mixed {
                self.add_trial(second, planted)?;
            }
        }
        Ok(())
    }

    fn call(&self, program: &Program, mut inputs: Vec<Data>) -> Result<Vec<Data>> {
        let arguments: Vec<_> = inputs.iter_mut().map(|input| input.argument()).collect();
        let results: Vec<Output> = program.call(&self.name, arguments)?;
        let mut outputs = values::picked(inputs, &self.buffers);
        for result in results {
            outputs.push(values::from_output(result)?);
        }
        Ok(outputs)
    }

    fn flow(&self, summary: &Summary, output: usize) -> Flow {
        let result = output.checked_sub(self.buffers.len());
        let flow = result.and_then(|result| summary.results.get(result));
        flow.copied().unwrap_or(summary.memory)
    }

    /// How `output` is compared with that of `changed` in `trial`, if it is.
    fn agreement(&self, changed: &Compiled, trial: &Trial, output: usize) -> Option<Agreement> {
        let mut scale = self.scales[output];
        let old = self.flow(&self.original.summaries[&self.name], output);
        let Some(planted) = trial.planted else {
            return Some(Agreement::ordinary(self.tolerance, scale, old));
        };
        let new = self.flow(changed.summaries.get(&self.name)?, output);
        let length = trial.inputs.iter().map(|input| input.count()).max()?;
        // Only where both are chains can nudges tell cancellation from a change.
        if !old.is_reduced() && !new.is_reduced() && old.is_chained() == new.is_chained() {
            scale = scale.min(self.least_constant);
        }
        Agreement::at_edges(self.tolerance, scale, [old, new], planted, length)
    }

    /// What it does differently in `trial`, with one of `units` for each module.
    pub fn difference(&self, units: &[Compiled], trial: &Trial) -> Result<Option<String>> {
        let Some(changed) = units.get(self.unit) else {
            return Ok(Some("its module is gone".into()));
        };
        let agreement = |output| self.agreement(changed, trial, output);
        let agreements = Vec::from_iter((0..self.scales.len()).map(agreement));
        if !agreements.is_empty() && agreements.iter().all(Option::is_none) {
            return Ok(None);
        }
        // Too little memory for the copy is no fault of a pass.
        let found = match self.call(&changed.program, values::duplicates(&trial.inputs)?) {
            Ok(found) => found,
            Err(error) => return Ok(Some(format!("the call now fails: {}", error.message()))),
        };
        if found.len() != trial.expected.len() {
            return Ok(Some("it has another number of results".into()));
        }
        for (output, (agreement, found)) in agreements.into_iter().zip(&found).enumerate() {
            let Some(agreement) = agreement else { continue };
            if let Some(difference) = self.compare(trial, output, found, agreement)? {
                return Ok(Some(match self.buffers.get(output) {
                    Some(position) => format!("argument {position}{difference}"),
                    None => format!("result {}{difference}", output - self.buffers.len()),
                }));
            }
        }
        Ok(None)
    }

    /// The end of a sentence about the first difference, to follow the name of the output.
    fn compare(
        &self,
        trial: &Trial,
        output: usize,
        found: &Data,
        agreement: Agreement,
    ) -> Result<Option<String>> {
        let expected = &trial.expected[output];
        if expected.sizes() != found.sizes() {
            let (was, is) = (expected.sizes(), found.sizes());
            return Ok(Some(format!(" had the shape {was:?}, and now has {is:?}")));
        }
        let differs =
            |&position: &usize| !agreement.holds(expected.get(position), found.get(position));
        let mut positions = (0..found.count()).filter(differs);
        let first = if agreement.may_be_regrouped {
            self.unexplained(trial, output, found, positions.collect())?
        } else {
            positions.next()
        };
        Ok(first.and_then(|position| {
            let ((index, was), (_, is)) = (expected.show(position)?, found.show(position)?);
            Some(match index[..] {
                [] => format!(" was {was}, and is now {is}"),
                _ => format!(" at {index:?} was {was}, and is now {is}"),
            })
        }))
    }

    /// One of the `positions` at which `found` differs, unless rounding explains most of them.
    ///
    /// A regrouped sum is the exact sum of slightly other terms. So rounding explains as much as the
    /// original itself moves when its inputs are nudged.
    fn unexplained(
        &self,
        trial: &Trial,
        output: usize,
        found: &Data,
        mut positions: Vec<usize>,
    ) -> Result<Option<usize>> {
        let expected = &trial.expected[output];
        let tolerated = positions.len() / 2;
        for nudge in 0..NUDGES {
            if positions.len() <= tolerated {
                break;
            }
            if let Ok(nudged) = self.call(&self.original.program, self.nudged(trial, nudge)?)
                && let nudged = &nudged[output]
                && nudged.sizes() == expected.sizes()
            {
                positions.retain(|&at| {
                    !agreement::explains(expected.get(at), nudged.get(at), found.get(at))
                });
            }
        }
        Ok((positions.len() > tolerated).then(|| positions[0]))
    }

    /// The inputs of `trial`, with each float moved by up to the tolerance. Nudges come in opposite
    /// pairs, so that one of the two breaks a tie the other way.
    fn nudged(&self, trial: &Trial, nudge: u64) -> Result<Vec<Data>> {
        let mut inputs = values::duplicates(&trial.inputs)?;
        let mut random = Rng::with_seed(nudge / 2);
        let direction = if nudge.is_multiple_of(2) { 1.0 } else { -1.0 };
        let step = direction * self.tolerance;
        let pinned = trial.planted.and_then(|planted| planted.pinned);
        for input in &mut inputs {
            for position in 0..input.count() {
                if let number @ Number::Float(float) = input.get(position)
                    && Some(number) != pinned
                {
                    let factor = 1.0 + step * (2.0 * random.f64() - 1.0);
                    input.set(position, Number::Float(float * factor));
                }
            }
        }
        Ok(inputs)
    }
}
