//! A verdict must claim no more than was proved. This adds up what became of each function.

use crate::proof::{Coverage, add};
use crate::search::{Search, Skeleton};

/// Fewer drawn functions than this say too little of a rule.
const FEWEST_DRAWN: usize = 8;

#[derive(Clone, Default, PartialEq)]
pub enum State {
    /// It has not been tried, or ran out of time.
    #[default]
    Late,
    Done,
    TooWide,
    Doubted(String),
}

/// Which combinations of its settings a function gets.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Extent {
    #[default]
    SomeCorners,
    Corners,
    All,
}

/// How far one function has come.
#[derive(Clone, Default)]
pub struct Progress {
    pub state: State,
    pub extent: Extent,
    pub tried: usize,
    pub proved: usize,
    /// How many instances the rule rewrites whose ops have no known meaning.
    pub meaningless: usize,
    /// Whether some inputs meet the assumptions.
    pub is_possible: bool,
}

impl Progress {
    fn counts(&self) -> bool {
        self.state == State::Done && self.proved > 0 && self.is_possible
    }
}

pub fn label(skeleton: &Skeleton) -> String {
    skeleton.types.join("/")
}

pub fn coverage(search: &Search, progress: &[Progress]) -> Coverage {
    let all = || search.skeletons.iter().zip(progress);
    let unfinished = Vec::from_iter(
        all()
            .filter(|it| it.1.state != State::Done)
            .map(|it| label(it.0)),
    );
    let mut coverage = Coverage::default();
    for (skeleton, own) in all() {
        let label = label(skeleton);
        if own.state == State::TooWide {
            add(&mut coverage.too_wide, &label);
        } else if own.counts() && !unfinished.contains(&label) {
            coverage.note(skeleton, own, &label);
        }
    }
    let is_partial =
        |label| coverage.some_constants.contains(label) || coverage.sampled.contains(label);
    coverage.every_constant = coverage
        .every_constant
        .iter()
        .filter(|it| !is_partial(it))
        .cloned()
        .collect();
    coverage
        .some_constants
        .retain(|it| !coverage.sampled.contains(it));
    if search.is_cut_short {
        coverage
            .conditions
            .push("not for every way to type its pattern".into());
    }
    let meaningless: usize = progress.iter().map(|it| it.meaningless).sum();
    if meaningless > 0 {
        coverage.conditions.push(format!(
            "not for {meaningless} instance(s) that have no known meaning"
        ));
    }
    coverage
}

impl Coverage {
    fn note(&mut self, skeleton: &Skeleton, own: &Progress, label: &str) {
        self.instances += own.proved;
        if skeleton.is_drawn {
            for (shape, element) in &skeleton.tensors {
                let sizes = Vec::from_iter(shape.iter().map(usize::to_string));
                add(&mut self.shapes, &format!("[{}]", sizes.join("x")));
                add(&mut self.elements, element);
            }
            return;
        }
        add(&mut self.types, label);
        let list = match own.extent {
            Extent::SomeCorners => &mut self.sampled,
            _ if !skeleton.has_numbers() => return,
            Extent::All if skeleton.is_whole() && own.meaningless == 0 => &mut self.every_constant,
            _ => &mut self.some_constants,
        };
        add(list, label);
    }
}

/// Why the rule is not proved. `obstacle` says why some instance was passed over.
pub fn doubt(
    skeletons: &[Skeleton],
    progress: &[Progress],
    coverage: &Coverage,
    obstacle: Option<String>,
) -> Option<String> {
    let all = || skeletons.iter().zip(progress);
    let doubted = all().find_map(|(skeleton, own)| match &own.state {
        State::Doubted(reason) => Some(format!("at {}, {reason}", label(skeleton))),
        _ => None,
    });
    let late = all().find(|it| it.1.state == State::Late);
    let drawn = Vec::from_iter(
        all()
            .filter(|it| it.0.is_drawn && it.1.counts())
            .map(|it| it.0),
    );
    let has_elements = |skeleton: &&Skeleton| {
        skeleton
            .tensors
            .iter()
            .any(|it| it.0.iter().product::<usize>() > 1)
    };
    let telling = drawn.iter().copied().filter(has_elements).count();
    Some(if let Some(reason) = doubted {
        reason
    } else if let Some((skeleton, _)) = late {
        format!("it ran out of time at {}", label(skeleton))
    } else if !coverage.types.is_empty() || telling >= FEWEST_DRAWN {
        return None;
    } else if coverage.instances > 0 {
        format!("it fired on only {telling} of the drawn functions with several elements")
    } else if !coverage.too_wide.is_empty() {
        format!("it ran out of time at {}", coverage.too_wide.join(", "))
    } else if progress.iter().any(|it| it.proved > 0) {
        "no inputs meet its assumptions".into()
    } else if let Some(obstacle) = obstacle {
        format!("no instance could be proved, since {obstacle}")
    } else {
        "it never fired on the functions that could be built from its pattern".into()
    })
}
