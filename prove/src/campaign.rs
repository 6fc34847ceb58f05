//! Proves one rule: runs it on each instance, and asks the solver about many of those at once.

use crate::Prover;
use crate::claim::{Change, Claim, Lemmas};
use crate::corners::WHOLE_BITS;
use crate::counterexample::Counterexample;
use crate::execute::{entry, lower};
use crate::proof::{Coverage, Proof, Verdict, add};
use crate::search::{FUNCTION, Skeleton, skeletons};
use crate::settle::{Finding, settle};
use crate::solver::{Floats, Solver};
use opsmith_builder::model::logic::{Logic, Operator, Sort, Term};
use opsmith_builder::rewrite::{Premises, RuleSet};
use opsmith_builder::{Builder, Context, Module, Result};
use opsmith_transforms::stock::ops::erase_dead;
use std::time::{Duration, Instant};

/// The corners that all the functions of a rule share, and the fewest that each gets.
const CORNERS: usize = 32_000;
const FEWEST_CORNERS: usize = 64;

/// Each instance on tensors is lowered, and has many elements.
const CORNERS_OF_DRAWN: usize = 12;

/// All settings are tried if there are no more than these: of 8 bits, and of wider types.
const ALL_NARROW: usize = 4096;
const ALL_WIDE: usize = 512;

/// How many instances go into one query. It starts small, since most wrong rules are wrong at once.
const FIRST_BATCH: usize = 4;
const LARGEST_BATCH: usize = 128;

/// The time of a batch, and at first of any query, so that a hard instance hides no wrong one.
const QUICK: Duration = Duration::from_millis(300);

/// Products and quotients of wider integers may be left out.
const WIDEST_PRODUCT: u32 = 16;

/// Why the instances of a function were not all proved.
enum Stop {
    Refuted(Counterexample),
    TimedOut { is_too_wide: bool },
    Unknown(String),
}

/// How far one function has come.
#[derive(Clone, Default)]
struct Progress {
    tried: usize,
    proved: usize,
    is_complete: bool,
}

struct Campaign<'a, 'l> {
    rules: &'a RuleSet,
    position: usize,
    premises: Premises,
    logic: &'l Logic,
    solver: Solver,
    lemmas: Lemmas<'l>,
    deadline: Instant,
    coverage: Coverage,
    /// Whether some inputs meet the assumptions.
    is_possible: bool,
    /// Why an instance was passed over.
    obstacle: Option<String>,
}

pub fn prove(prover: &Prover, rules: &RuleSet, position: usize) -> Result<Proof> {
    let (context, logic, rule) = (
        Context::new(),
        Logic::default(),
        rules.rules()[position].clone(),
    );
    let (premises, deadline) = (*rule.for_proof().2, Instant::now() + prover.time_limit);
    let (solver, is_possible) = (Solver::start()?, premises.assumptions.is_empty());
    let (lemmas, coverage) = Default::default();
    let mut campaign = Campaign {
        rules,
        position,
        premises,
        logic: &logic,
        solver,
        lemmas,
        deadline,
        coverage,
        is_possible,
        obstacle: None,
    };
    let verdict = campaign.run(
        prover,
        &skeletons(&context, rules, position, deadline - prover.time_limit / 2),
    );
    Ok(Proof {
        rule,
        verdict,
        coverage: campaign.coverage,
    })
}

impl<'l> Campaign<'_, 'l> {
    fn run(&mut self, prover: &Prover, skeletons: &[Skeleton]) -> Verdict {
        let corners = FEWEST_CORNERS.max(CORNERS / skeletons.len().max(1));
        let (mut progress, mut doubt) = (vec![Progress::default(); skeletons.len()], None);
        let mut pending = Vec::from_iter(0..skeletons.len());
        for limit in [QUICK, prover.time_limit] {
            for number in std::mem::take(&mut pending) {
                let (skeleton, mut own) = (&skeletons[number], Progress::default());
                let (settings, is_complete) = required(skeleton, corners);
                match self.cover(skeleton, settings.into_iter(), limit, &mut own) {
                    Ok(()) => progress[number] = Progress { is_complete, ..own },
                    Err(Stop::Refuted(counterexample)) => {
                        return self.refuted(skeleton, counterexample);
                    }
                    Err(Stop::TimedOut { is_too_wide: true }) => {
                        add(&mut self.coverage.too_wide, &label(skeleton))
                    }
                    Err(Stop::TimedOut { .. }) => pending.push(number),
                    Err(Stop::Unknown(reason)) => {
                        doubt = doubt.or(Some(format!("at {}, {reason}", label(skeleton))))
                    }
                }
            }
        }
        let late = pending
            .first()
            .map(|&number| format!("it ran out of time at {}", label(&skeletons[number])));
        let doubt = doubt
            .or(late)
            .or((Instant::now() > self.deadline).then(|| "it ran out of time".into()));
        if doubt.is_none()
            && let Err((skeleton, stop)) = self.cover_more(skeletons, &mut progress, prover)
        {
            return match stop {
                Stop::Refuted(counterexample) => self.refuted(skeleton, counterexample),
                _ => self.verdict(skeletons, &progress, stop.reason()),
            };
        }
        self.verdict(skeletons, &progress, doubt)
    }

    /// Spends the extra time on the settings that are not corners. The narrow types get theirs first, and the most.
    fn cover_more<'s, 'c>(
        &mut self,
        skeletons: &'s [Skeleton<'c>],
        progress: &mut [Progress],
        prover: &Prover,
    ) -> Result<(), (&'s Skeleton<'c>, Stop)> {
        let is_open = |(skeleton, own): &(&Skeleton, &mut Progress)| {
            own.tried > 0 && !own.is_complete && skeleton.count(false) > own.tried
        };
        let open = Vec::from_iter(skeletons.iter().zip(progress).filter(is_open));
        let weight = |skeleton: &Skeleton| {
            if skeleton.is_whole() && !skeleton.is_drawn {
                16
            } else {
                1
            }
        };
        let (end, mut weights) = (
            Instant::now() + prover.extra_time,
            open.iter().map(|it| weight(it.0)).sum::<u32>(),
        );
        self.deadline = end + prover.time_limit;
        for (skeleton, own) in open {
            let until = Instant::now()
                + end.saturating_duration_since(Instant::now()) * weight(skeleton) / weights;
            weights -= weight(skeleton);
            let (settings, mut more) = (
                skeleton
                    .settings(false, false)
                    .take_while(|_| Instant::now() < until),
                Progress::default(),
            );
            match self.cover(skeleton, settings, QUICK, &mut more) {
                Ok(()) if more.tried == skeleton.count(false) => {
                    *own = Progress {
                        is_complete: true,
                        ..more
                    }
                }
                Ok(()) | Err(Stop::TimedOut { .. }) => own.proved = own.proved.max(more.proved),
                Err(stop) => return Err((skeleton, stop)),
            }
        }
        Ok(())
    }

    fn refuted(&mut self, skeleton: &Skeleton, counterexample: Counterexample) -> Verdict {
        self.coverage = Coverage {
            types: vec![label(skeleton)],
            ..Coverage::default()
        };
        Verdict::Refuted(counterexample)
    }

    fn verdict(
        &mut self,
        skeletons: &[Skeleton],
        progress: &[Progress],
        doubt: Option<String>,
    ) -> Verdict {
        let coverage = &mut self.coverage;
        for (skeleton, own) in skeletons.iter().zip(progress).filter(|it| it.1.proved > 0) {
            coverage.instances += own.proved;
            coverage.note(skeleton, own.is_complete && skeleton.is_whole());
        }
        let (partial, too_wide) = (coverage.some_constants.clone(), coverage.too_wide.clone());
        coverage.every_constant.retain(|it| !partial.contains(it));
        coverage.types.retain(|it| !too_wide.contains(it));
        coverage.some_constants.retain(|it| !too_wide.contains(it));
        if self.premises.is_real {
            coverage.conditions.push("only for real numbers".into());
        }
        coverage.conditions.extend(
            self.premises
                .assumptions
                .iter()
                .map(|it| format!("assuming `{}`", it.text)),
        );
        let is_empty = coverage.types.is_empty() && coverage.elements.is_empty();
        Verdict::Unknown(match (doubt, self.obstacle.take()) {
            (Some(doubt), _) => doubt,
            _ if is_empty && !too_wide.is_empty() => {
                format!("it ran out of time at {}", too_wide.join(", "))
            }
            (_, Some(obstacle)) if is_empty => {
                format!("no instance could be proved, since {obstacle}")
            }
            _ if skeletons.is_empty() => {
                "it never fired on the functions that could be built from its pattern".into()
            }
            _ if is_empty => "it never fired".into(),
            _ if !self.is_possible => {
                self.coverage = Coverage::default();
                "no inputs meet its assumptions".into()
            }
            _ => return Verdict::Proved,
        })
    }

    /// Proves the instances of `skeleton` that have `settings`, with `limit` for each query.
    fn cover(
        &mut self,
        skeleton: &Skeleton,
        mut settings: impl Iterator<Item = Vec<usize>>,
        limit: Duration,
        progress: &mut Progress,
    ) -> Result<(), Stop> {
        let (mut size, mut batch) = (FIRST_BATCH, Vec::new());
        loop {
            let next = settings.next();
            if Instant::now() > self.deadline {
                return Err(Stop::TimedOut { is_too_wide: false });
            }
            if let Some(setting) = &next {
                progress.tried += 1;
                batch.extend(
                    self.claim(skeleton, setting)
                        .map_err(|error| Stop::Unknown(error.message().to_owned()))?,
                );
            }
            if batch.len() == size || next.is_none() {
                progress.proved += self.decide_all(skeleton, &batch, limit)?;
                batch.clear();
                size = LARGEST_BATCH.min(4 * size);
            }
            if next.is_none() {
                return Ok(());
            }
        }
    }

    /// What the rule claims of one instance, if it rewrites that.
    fn claim<'c>(
        &mut self,
        skeleton: &Skeleton<'c>,
        setting: &[usize],
    ) -> Result<Option<Instance<'c, 'l>>> {
        let Some(mut after) = skeleton.instance(setting) else {
            return Ok(None);
        };
        let before = after.clone();
        match skeleton.rewrite(&mut after, self.rules, self.position) {
            Ok(true) => {}
            Ok(false) => return Ok(None),
            Err(error) => {
                self.obstacle.get_or_insert(format!(
                    "it fails at {}: {}",
                    label(skeleton),
                    error.message()
                ));
                return Ok(None);
            }
        }
        // What is left unused would count among the choices of the right side.
        after.edit(|builder| erase_dead(builder, entry(builder.block()?, FUNCTION)?))?;
        let mut change = skeleton.change(before, after, self.premises.assumptions)?;
        // An instance that has no meaning says nothing of the rule. What the rule makes of one that has must have one too.
        if let Err(error) = lower(&mut change.before) {
            self.obstacle.get_or_insert(error.message().to_owned());
            return Ok(None);
        }
        lower(&mut change.after)
            .map_err(|error| error.prefixed("its right side cannot be lowered"))?;
        let floats = if self.premises.is_real {
            Floats::Real
        } else {
            Floats::Ieee
        };
        let claim = match Claim::new(self.logic, &change, floats) {
            Ok(claim) => claim,
            Err(error) if Claim::is_meaningless(self.logic, &change) => {
                self.obstacle.get_or_insert(error.message().to_owned());
                return Ok(None);
            }
            Err(error) => return Err(error),
        };
        if !self.is_possible {
            self.is_possible = !self.solver.rules_out(
                claim.is_valid,
                floats,
                self.deadline.saturating_duration_since(Instant::now()),
            )?;
        }
        Ok(Some(Instance {
            setting: setting.to_vec(),
            change,
            claim,
        }))
    }

    /// Gives how many of `batch` hold. An instance that an earlier rule takes is neither right nor wrong.
    fn decide_all(
        &mut self,
        skeleton: &Skeleton,
        batch: &[Instance<'_, 'l>],
        limit: Duration,
    ) -> Result<usize, Stop> {
        let limit = limit.min(self.deadline.saturating_duration_since(Instant::now()));
        let broken = self
            .logic
            .any(batch.iter().map(|it| it.claim.is_broken(&self.lemmas)));
        let (Some(first), has_one) = (batch.first(), batch.len() == 1) else {
            return Ok(0);
        };
        if (!has_one || broken.as_truth() == Some(false))
            && self
                .solver
                .rules_out(broken, first.claim.floats, limit.min(QUICK))
                .unwrap_or(false)
        {
            self.lemmas
                .extend(batch.iter().flat_map(|it| it.claim.lemmas()));
            return Ok(batch.len());
        } else if !has_one {
            return batch
                .chunks(batch.len().div_ceil(8))
                .map(|part| self.decide_all(skeleton, part, limit))
                .sum();
        }
        let finding = settle(&mut self.solver, &first.change, &first.claim, limit);
        match finding {
            Finding::Holds(floats) if floats == first.claim.floats => {
                self.lemmas.extend(first.claim.lemmas())
            }
            Finding::Holds(_) => add(
                &mut self.coverage.conditions,
                "only for real numbers where fast-math flags allow that",
            ),
            _ if self.is_shadowed(skeleton, &first.setting) => {
                add(
                    &mut self.coverage.conditions,
                    "only where no earlier rule applies",
                );
                self.obstacle
                    .get_or_insert("an earlier rule takes its ops".into());
                return Ok(0);
            }
            Finding::Fails(found) => {
                return Err(Stop::Refuted(Counterexample {
                    module: self
                        .both_sides(skeleton, &first.setting)
                        .unwrap_or_default(),
                    ..found
                }));
            }
            Finding::TimedOut => {
                return Err(Stop::TimedOut {
                    is_too_wide: !skeleton.is_drawn && has_wide_product(broken, skeleton),
                });
            }
            Finding::Unknown(reason) => return Err(Stop::Unknown(reason)),
        }
        Ok(1)
    }

    fn is_shadowed(&self, skeleton: &Skeleton, setting: &[usize]) -> bool {
        let rewrites = |earlier| {
            skeleton.instance(setting).is_some_and(|mut it| {
                skeleton
                    .rewrite(&mut it, self.rules, earlier)
                    .unwrap_or(false)
            })
        };
        (0..self.position).any(rewrites)
    }

    /// The text of an instance as `@before`, and of what the rule makes of it as `@after`.
    fn both_sides(&self, skeleton: &Skeleton, setting: &[usize]) -> Option<String> {
        let [before, mut after]: [Module; 2] =
            [skeleton.instance(setting)?, skeleton.instance(setting)?];
        skeleton
            .rewrite(&mut after, self.rules, self.position)
            .ok()?;
        let print =
            |(mut module, name): (Module, &str)| module.edit(|builder| printed(builder, name)).ok();
        [(before, "before"), (after, "after")]
            .into_iter()
            .map(print)
            .collect()
    }
}

struct Instance<'c, 'l> {
    setting: Vec<usize>,
    change: Change<'static, 'c>,
    claim: Claim<'l>,
}

impl Stop {
    fn reason(self) -> Option<String> {
        if let Self::Unknown(reason) = self {
            Some(reason)
        } else {
            None
        }
    }
}

impl Coverage {
    fn note(&mut self, skeleton: &Skeleton, has_every_constant: bool) {
        if !skeleton.is_drawn {
            add(&mut self.types, &label(skeleton));
            if skeleton.has_numbers() {
                add(
                    if has_every_constant {
                        &mut self.every_constant
                    } else {
                        &mut self.some_constants
                    },
                    &label(skeleton),
                );
            }
            return;
        }
        for of in &skeleton.types {
            let inner = of
                .strip_prefix("tensor<")
                .and_then(|it| it.strip_suffix('>'))
                .unwrap_or(of);
            let element = inner.trim_start_matches(|it: char| it.is_ascii_digit() || it == 'x');
            add(&mut self.elements, element);
            add(
                &mut self.shapes,
                &format!(
                    "[{}]",
                    inner[..inner.len() - element.len()].trim_end_matches('x')
                ),
            );
        }
    }
}

fn label(skeleton: &Skeleton) -> String {
    skeleton.types.join("/")
}

/// The settings that must hold, and whether they are all that there are.
fn required(skeleton: &Skeleton, corners: usize) -> (Vec<Vec<usize>>, bool) {
    let all = if skeleton.widest <= WHOLE_BITS {
        ALL_NARROW
    } else {
        ALL_WIDE
    }
    .min(8 * corners);
    if !skeleton.is_drawn && skeleton.count(false) <= all {
        return (skeleton.settings(false, true).collect(), true);
    }
    let most = if skeleton.is_drawn {
        CORNERS_OF_DRAWN
    } else {
        corners
    };
    let settings = skeleton
        .settings(true, skeleton.count(true) <= most)
        .take(most)
        .filter(|it| Some(it) != skeleton.witness.as_ref());
    (
        skeleton.witness.iter().cloned().chain(settings).collect(),
        false,
    )
}

fn has_wide_product(broken: Term, skeleton: &Skeleton) -> bool {
    let is_product = |term: &Term| {
        matches!(
            (term.operator(), term.sort()),
            (
                Operator::Mul | Operator::Quotient(_) | Operator::Remainder(_),
                Sort::Bits(_)
            )
        )
    };
    skeleton.widest > WIDEST_PRODUCT && broken.parts(|_| true).iter().any(is_product)
}

fn printed(builder: &Builder, name: &str) -> Result<String> {
    let body = entry(builder.block()?, FUNCTION)?;
    erase_dead(builder, body)?;
    body.parent().map_or(Ok(()), |function| {
        builder.set_attribute(function, "sym_name", builder.string_attribute(name))
    })?;
    Ok(builder.block()?.ops().map(|op| format!("{op}\n")).collect())
}
