//! A function under check: its inputs, and what it gave for them at first.

use super::ValueCheck;
use super::inputs::Survey;
use super::values::{self, Data, Tolerance};
use crate::model::Container;
use crate::{Output, Place, Program, Result, Signature};

/// How many inputs are tried for each that is wanted, since the function may fail on most.
const ATTEMPTS_FOR_EACH_TRIAL: usize = 16;

/// A public function of the original module.
pub struct Subject {
    /// The position of the module that holds it.
    unit: usize,
    pub name: String,
    pub place: Option<Place>,
    /// The positions of its memref arguments. Its outputs are those, and then its results.
    buffers: Vec<usize>,
    pub trials: Vec<Trial>,
    /// One for each output.
    tolerances: Vec<Tolerance>,
}

pub struct Trial {
    pub inputs: Vec<Data>,
    expected: Vec<Data>,
}

impl Subject {
    /// Picks inputs for the function `signature` of `program`, and notes what it gives.
    pub fn new(
        check: &ValueCheck,
        unit: usize,
        program: &Program,
        signature: &Signature,
        survey: &Survey,
    ) -> Result<Self> {
        let mut random = fastrand::Rng::with_seed(check.seed);
        let mut subject = Self {
            unit,
            name: signature.name.clone(),
            place: survey.places.get(&signature.name).cloned(),
            buffers: (0..signature.arguments.len())
                .filter(|&position| {
                    signature.arguments[position].r#type.container == Container::MemRef
                })
                .collect(),
            trials: Vec::new(),
            tolerances: Vec::new(),
        };
        let wanted = if signature.arguments.is_empty() {
            1
        } else {
            check.trials
        };
        let mut failure = None;
        for attempt in 0..wanted.saturating_mul(ATTEMPTS_FOR_EACH_TRIAL) {
            let inputs = survey.inputs(signature, attempt, &mut random)?;
            // Inputs on which the original fails prove nothing.
            match subject.call(program, values::duplicates(&inputs)?) {
                Ok(expected) => subject.trials.push(Trial { inputs, expected }),
                Err(error) => failure = failure.or(Some(error)),
            }
            if subject.trials.len() == wanted {
                break;
            }
        }
        if let Some(error) = failure.filter(|_| subject.trials.is_empty()) {
            return Err(error.prefixed(&format!(
                "`{}` fails on every input that was tried",
                subject.name
            )));
        }
        let relative = check.tolerance.unwrap_or(survey.tolerance);
        let tolerance = |output| {
            Tolerance::new(
                relative,
                subject.trials.iter().map(|trial| &trial.expected[output]),
            )
        };
        subject.tolerances = (0..subject.trials[0].expected.len())
            .map(tolerance)
            .collect::<Result<_>>()?;
        Ok(subject)
    }

    fn call(&self, program: &Program, mut inputs: Vec<Data>) -> Result<Vec<Data>> {
        let arguments: Vec<_> = inputs.iter_mut().map(|input| input.argument()).collect();
        let results: Vec<Output> = program.call(&self.name, arguments)?;
        let buffers = values::picked(inputs, &self.buffers).into_iter().map(Ok);
        buffers
            .chain(results.into_iter().map(values::from_output))
            .collect()
    }

    /// What it does differently in `trial`, with one of `programs` for each module.
    pub fn difference(&self, programs: &[Program], trial: &Trial) -> Result<Option<String>> {
        // Too little memory for the copy is no fault of a pass.
        let inputs = values::duplicates(&trial.inputs)?;
        Ok(self.compare(programs, inputs, trial))
    }

    fn compare(&self, programs: &[Program], inputs: Vec<Data>, trial: &Trial) -> Option<String> {
        let Some(program) = programs.get(self.unit) else {
            return Some("its module is gone".into());
        };
        let found = match self.call(program, inputs) {
            Ok(found) => found,
            Err(error) => return Some(format!("the call now fails: {}", error.message())),
        };
        if found.len() != trial.expected.len() {
            return Some("it has another number of results".into());
        }
        (0..found.len()).find_map(|output| {
            let difference =
                self.tolerances[output].difference(&trial.expected[output], &found[output])?;
            Some(match self.buffers.get(output) {
                Some(position) => format!("argument {position}{difference}"),
                None => format!("result {}{difference}", output - self.buffers.len()),
            })
        })
    }
}
