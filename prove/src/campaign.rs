//! Proves one rule: runs it on each instance, and asks the solver about many of those at once.

mod tally;

use crate::Prover;
use crate::claim::{Change, Claim, Lemmas};
use crate::corners::WHOLE_BITS;
use crate::counterexample::Counterexample;
use crate::execute::{entry, lower};
use crate::proof::{Coverage, Proof, Verdict, add};
use crate::search::{Among, FUNCTION, Order, Search, Skeleton, search};
use crate::settle::{Finding, settle};
use crate::solver::{Floats, Solver};
use opsmith_builder::model::logic::{Logic, Operator, Sort, Term};
use opsmith_builder::rewrite::{Premises, RuleSet};
use opsmith_builder::{Builder, Context, Module, Result};
use opsmith_transforms::stock::ops::erase_dead;
use std::time::{Duration, Instant};
use tally::{Extent, Progress, State, label};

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

/// They are left out if a query takes more than one part in this many of the time of its rule, and more than [`QUICK`].
const SHARE_FOR_PRODUCTS: u32 = 100;

/// Why the instances of a function were not all proved.
enum Stop {
    Refuted(Counterexample),
    TimedOut { is_too_wide: bool },
    Unknown(String),
}

struct Campaign<'a, 'l> {
    rules: &'a RuleSet,
    position: usize,
    premises: Premises,
    logic: &'l Logic,
    solver: Solver,
    lemmas: Lemmas<'l>,
    search_deadline: Instant,
    deadline: Instant,
    /// What limits the proof.
    conditions: Vec<String>,
    /// Why an instance was passed over.
    obstacle: Option<String>,
}

pub fn prove(prover: &Prover, rules: &RuleSet, position: usize) -> Result<Proof> {
    let (context, logic) = (Context::new(), Logic::default());
    let rule = rules.rules()[position].clone();
    let deadline = Instant::now() + prover.time_limit;
    let mut campaign = Campaign {
        rules,
        position,
        premises: rule.proof_premises(),
        logic: &logic,
        solver: Solver::start()?,
        lemmas: Lemmas::default(),
        search_deadline: deadline - prover.time_limit / 2,
        deadline,
        conditions: Vec::new(),
        obstacle: None,
    };
    let search = search(&context, rules, position, campaign.search_deadline);
    let (verdict, coverage) = match campaign.run(prover, &search.skeletons) {
        Ok(progress) => campaign.conclude(&search, &progress),
        Err((skeleton, counterexample)) => (
            Verdict::Refuted(counterexample),
            Coverage {
                types: vec![label(skeleton)],
                ..Coverage::default()
            },
        ),
    };
    Ok(Proof {
        rule,
        verdict,
        coverage,
    })
}

type Refutation<'s, 'c> = (&'s Skeleton<'c>, Counterexample);

impl<'l> Campaign<'_, 'l> {
    fn run<'s, 'c>(
        &mut self,
        prover: &Prover,
        skeletons: &'s [Skeleton<'c>],
    ) -> Result<Vec<Progress>, Refutation<'s, 'c>> {
        let corners = FEWEST_CORNERS.max(CORNERS / skeletons.len().max(1));
        let mut progress = vec![Progress::default(); skeletons.len()];
        let for_products = prover.time_limit / SHARE_FOR_PRODUCTS;
        let between = Some(for_products).filter(|&it| it > QUICK);
        for limit in [Some(QUICK), between, Some(prover.time_limit)]
            .into_iter()
            .flatten()
        {
            for (skeleton, own) in skeletons
                .iter()
                .zip(&mut progress)
                .filter(|it| it.1.state == State::Late)
            {
                let (settings, extent) = required(skeleton, corners);
                *own = Progress {
                    extent,
                    ..Progress::default()
                };
                own.state = match self.cover(skeleton, settings.into_iter(), limit, own) {
                    Ok(()) => State::Done,
                    Err(Stop::Refuted(counterexample)) => return Err((skeleton, counterexample)),
                    Err(Stop::TimedOut { is_too_wide: true }) if limit >= for_products => {
                        State::TooWide
                    }
                    Err(Stop::TimedOut { .. }) => State::Late,
                    Err(Stop::Unknown(reason)) => State::Doubted(reason),
                };
            }
        }
        if progress
            .iter()
            .all(|it| matches!(it.state, State::Done | State::TooWide))
        {
            self.cover_more(skeletons, &mut progress, prover)?;
        }
        Ok(progress)
    }

    /// Spends the extra time on the settings that are not corners. The narrow types get theirs first, and the most.
    fn cover_more<'s, 'c>(
        &mut self,
        skeletons: &'s [Skeleton<'c>],
        progress: &mut [Progress],
        prover: &Prover,
    ) -> Result<(), Refutation<'s, 'c>> {
        let is_open = |(skeleton, own): &(&Skeleton, &mut Progress)| {
            own.state == State::Done && skeleton.count(Among::All) > own.tried
        };
        let open = Vec::from_iter(skeletons.iter().zip(progress).filter(is_open));
        let weight = |skeleton: &Skeleton| {
            if skeleton.is_whole() && !skeleton.is_drawn {
                16
            } else {
                1
            }
        };
        let end = Instant::now() + prover.extra_time;
        let mut weights: u32 = open.iter().map(|it| weight(it.0)).sum();
        self.deadline = end + prover.time_limit;
        for (skeleton, own) in open {
            let until = Instant::now()
                + end.saturating_duration_since(Instant::now()) * weight(skeleton) / weights;
            weights -= weight(skeleton);
            let settings = skeleton
                .settings(Among::All, Order::Spread)
                .take_while(|_| Instant::now() < until);
            let mut more = Progress {
                state: State::Done,
                extent: Extent::All,
                ..Progress::default()
            };
            match self.cover(skeleton, settings, QUICK, &mut more) {
                Ok(()) if more.tried == skeleton.count(Among::All) => *own = more,
                Ok(()) | Err(Stop::TimedOut { .. }) => {
                    own.proved = own.proved.max(more.proved);
                    own.is_possible |= more.is_possible;
                }
                Err(Stop::Refuted(counterexample)) => return Err((skeleton, counterexample)),
                Err(Stop::Unknown(reason)) => own.state = State::Doubted(reason),
            }
        }
        Ok(())
    }

    fn conclude(self, search: &Search, progress: &[Progress]) -> (Verdict, Coverage) {
        let mut coverage = tally::coverage(search, progress);
        coverage.conditions.extend(self.conditions);
        if self.premises.is_real {
            coverage.conditions.push("only for real numbers".into());
        }
        let assumptions = self.premises.assumptions.iter();
        coverage
            .conditions
            .extend(assumptions.map(|it| format!("assuming `{}`", it.text)));
        let doubt = match search.skeletons[..] {
            [] if Instant::now() > self.search_deadline => {
                Some("it ran out of time before it fired".into())
            }
            _ => tally::doubt(&search.skeletons, progress, &coverage, self.obstacle),
        };
        (doubt.map_or(Verdict::Proved, Verdict::Unknown), coverage)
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
                    self.claim(skeleton, setting, progress)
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
        progress: &mut Progress,
    ) -> Result<Option<Instance<'c, 'l>>> {
        let Some(mut after) = skeleton.instance(setting) else {
            return Ok(None);
        };
        let before = after.clone();
        match skeleton.rewrite(&mut after, self.rules, self.position) {
            Ok(true) => {}
            Err(error) if !self.is_shadowed(skeleton, setting) => {
                return Err(error.prefixed("it fails"));
            }
            _ => return Ok(None),
        }
        // What is left unused would count among the choices of the right side.
        after.edit(|builder| erase_dead(builder, entry(builder.block()?, FUNCTION)?))?;
        let mut change = skeleton.change(before, after, self.premises.assumptions)?;
        // An instance that has no meaning says nothing of the rule. What the rule makes of one that has must have one too.
        if let Err(error) = lower(&mut change.before) {
            self.obstacle.get_or_insert(error.message().to_owned());
            progress.meaningless += 1;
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
                progress.meaningless += 1;
                return Ok(None);
            }
            Err(error) => return Err(error),
        };
        let time_left = self.deadline.saturating_duration_since(Instant::now());
        progress.is_possible = progress.is_possible
            || self.premises.assumptions.is_empty()
            || !self.solver.rules_out(claim.is_valid, floats, time_left)?;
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
        let adds_flags = batch.iter().any(|it| it.claim.new_licence().is_some());
        if (!has_one || broken.as_truth() == Some(false))
            && !adds_flags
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
                &mut self.conditions,
                "only for real numbers where fast-math flags allow that",
            ),
            _ if self.is_shadowed(skeleton, &first.setting) => {
                add(&mut self.conditions, "only where no earlier rule applies");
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

/// The settings that must hold, and how much of all that is.
fn required(skeleton: &Skeleton, corners: usize) -> (Vec<Vec<usize>>, Extent) {
    let all = if skeleton.widest <= WHOLE_BITS {
        ALL_NARROW
    } else {
        ALL_WIDE
    };
    if !skeleton.is_drawn && skeleton.count(Among::All) <= all.min(8 * corners) {
        return (
            skeleton.settings(Among::All, Order::Listed).collect(),
            Extent::All,
        );
    }
    let most = if skeleton.is_drawn {
        CORNERS_OF_DRAWN
    } else {
        corners
    };
    let (order, extent) = match skeleton.count(Among::Corners) <= most {
        true => (Order::Listed, Extent::Corners),
        false => (Order::Spread, Extent::SomeCorners),
    };
    let settings = skeleton.settings(Among::Corners, order).take(most);
    let others = settings.filter(|it| Some(it) != skeleton.witness.as_ref());
    (
        skeleton.witness.iter().cloned().chain(others).collect(),
        extent,
    )
}

fn has_wide_product(broken: Term, skeleton: &Skeleton) -> bool {
    let is_product = |term: &Term| {
        matches!(
            (term.operator(), term.sort()),
            (
                Operator::Mul | Operator::Quotient(_) | Operator::Remainder(_),
                Sort::Bits(bits)
            ) if bits > WIDEST_PRODUCT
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
