//! The attributes that vary without changing a type: numbers, flags and the cases of enums.

use super::pattern::{Form, Node};
use crate::corners::{self, Corners, WHOLE_BITS};
use opsmith_builder::dialect::{AttributeSlot, Property};
use opsmith_builder::ir::{Attribute, Number};
use opsmith_builder::model::logic::Sort;
use opsmith_builder::model::{Constant, Element};
use opsmith_builder::{Builder, Op};
use opsmith_transforms::stock::index;
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::RefCell;
use std::rc::Rc;

const OVERFLOW: [&str; 4] = [
    "#arith.overflow<none>",
    "#arith.overflow<nsw>",
    "#arith.overflow<nuw>",
    "#arith.overflow<nsw,nuw>",
];

/// The first five are the corners.
const FAST_MATH: [&str; 12] = [
    "#arith.fastmath<none>",
    "#arith.fastmath<nnan>",
    "#arith.fastmath<ninf>",
    "#arith.fastmath<nsz>",
    "#arith.fastmath<fast>",
    "#arith.fastmath<nnan,ninf>",
    "#arith.fastmath<nnan,nsz>",
    "#arith.fastmath<nnan,ninf,nsz>",
    "#arith.fastmath<reassoc>",
    "#arith.fastmath<contract>",
    "#arith.fastmath<arcp>",
    "#arith.fastmath<afn>",
];

/// Which settings of a knob are meant.
#[derive(Clone, Copy)]
pub enum Among {
    Corners,
    All,
}

#[derive(Clone)]
pub enum Setting {
    Absent,
    Unit,
    Truth(bool),
    Number(Constant),
    Word(&'static str),
    /// MLIR's text.
    Text(String),
}

#[derive(Clone)]
pub struct Knob {
    /// `None` is the value of an `arith.constant`.
    pub slot: Option<&'static AttributeSlot>,
    pub settings: Rc<Vec<Setting>>,
    /// The value that its op was built with, which then comes before the others.
    own: Option<Setting>,
    /// How many of the first settings are always tried.
    pub corners: usize,
    pub is_number: bool,
    /// Whether its settings are all that the pattern matches.
    pub is_whole: bool,
}

/// The knobs of one rule, by their slot and by the number or the word that the pattern has there.
type Known = FxHashMap<(*const AttributeSlot, Option<u64>, Option<&'static str>), Option<Knob>>;

/// Makes each knob of a rule once.
pub struct Knobs {
    written: &'static [Constant],
    known: RefCell<Known>,
}

impl Knobs {
    pub fn new(written: &'static [Constant]) -> Self {
        Self {
            written,
            known: RefCell::default(),
        }
    }

    pub fn of(
        &self,
        builder: &Builder,
        slot: &'static AttributeSlot,
        pattern: Option<&Node>,
    ) -> Option<Knob> {
        let (number, word) = match pattern.map(|it| &it.form) {
            Some(Form::Number(number)) => (Some(number.to_bits()), None),
            Some(&Form::Word(word)) => (None, Some(word)),
            _ => (None, None),
        };
        let mut known = self.known.borrow_mut();
        known
            .entry((slot, number, word))
            .or_insert_with(|| Knob::of(builder, slot, pattern, self.written))
            .clone()
    }
}

impl Setting {
    /// It as an attribute, which a slot has yet to bring into its own form.
    fn attribute<'f>(&self, builder: &Builder<'f>) -> Option<Attribute<'f>> {
        match self {
            Self::Absent => None,
            Self::Unit => Some(builder.unit_attribute()),
            Self::Truth(truth) => truth.write(builder).ok(),
            Self::Number(Constant::Integer(whole)) => (*whole as i64).write(builder).ok(),
            Self::Number(Constant::Float(float)) => float.write(builder).ok(),
            Self::Word(word) => Some(builder.string_attribute(word)),
            Self::Text(text) => builder.parse_attribute(text).ok(),
        }
    }

    /// What `slot` holds for it, if it fits.
    pub fn fitted<'f>(&self, builder: &Builder<'f>, slot: &AttributeSlot) -> Option<Attribute<'f>> {
        (slot.normalize)(builder, self.attribute(builder)?)
    }
}

/// Whether the pattern's `Kind::FastPath` is the keyword `fast_path`.
fn names(written: &str, keyword: &str) -> bool {
    let letters = |text: &str| text.replace('_', "").to_lowercase();
    letters(written.rsplit("::").next().unwrap_or(written)) == letters(keyword)
}

impl Knob {
    fn listing(slot: &'static AttributeSlot, settings: Vec<Setting>) -> Self {
        Self {
            slot: Some(slot),
            corners: settings.len(),
            settings: Rc::new(settings),
            own: None,
            is_number: false,
            is_whole: true,
        }
    }

    /// The numbers of `sort` that `pattern` may match.
    pub fn numbers(
        slot: Option<&'static AttributeSlot>,
        sort: Sort,
        pattern: Option<&Node>,
        written: &[Constant],
    ) -> Self {
        let exactly = |first| {
            (
                Corners {
                    first: vec![first],
                    rest: Vec::new(),
                },
                true,
            )
        };
        let (Corners { first, rest }, is_whole) = match (pattern.map(|it| &it.form), sort) {
            (Some(&Form::Number(number)), Sort::Float(_)) => exactly(Constant::Float(number)),
            // An `f64` has lost the last digits of a long integer.
            (Some(&Form::Number(number)), _) => {
                let mut whole = written
                    .iter()
                    .filter_map(|it| {
                        if let Constant::Integer(whole) = *it {
                            Some([whole, -whole])
                        } else {
                            None
                        }
                    })
                    .flatten();
                exactly(Constant::Integer(
                    whole
                        .find(|&it| it as f64 == number)
                        .unwrap_or(number as i128),
                ))
            }
            _ => (corners::of(sort, written), sort.bits() <= WHOLE_BITS),
        };
        let (corners, settings) = (
            first.len(),
            first.into_iter().chain(rest).map(Setting::Number).collect(),
        );
        Self {
            slot,
            settings: Rc::new(settings),
            own: None,
            corners,
            is_number: true,
            is_whole,
        }
    }

    /// The knob of an attribute, unless it is a list or of an unknown kind.
    fn of(
        builder: &Builder,
        slot: &'static AttributeSlot,
        pattern: Option<&Node>,
        written: &[Constant],
    ) -> Option<Self> {
        let word = pattern.and_then(|it| {
            if let Form::Word(word) = it.form {
                Some(word)
            } else {
                None
            }
        });
        let takes = |setting: Setting| setting.fitted(builder, slot).is_some();
        let texts = |texts: &[&str]| texts.iter().map(|&it| Setting::Text(it.into())).collect();
        let mut knob = match slot.name {
            "overflowFlags" => return Some(Self::listing(slot, texts(&OVERFLOW))),
            "fastmath" => {
                return Some(Self {
                    corners: 5,
                    ..Self::listing(slot, texts(&FAST_MATH))
                });
            }
            "pred" if takes(Setting::Unit) => {
                Self::listing(slot, texts(&index::PREDICATES.map(|it| it.0)))
            }
            _ if word == Some("None") && !slot.required => {
                return Some(Self::listing(slot, vec![Setting::Absent]));
            }
            _ if !slot.keywords.is_empty() => {
                let named = slot
                    .keywords
                    .iter()
                    .find(|keyword| word.is_some_and(|it| names(it, keyword)));
                Self::listing(
                    slot,
                    named
                        .map_or(slot.keywords, std::slice::from_ref)
                        .iter()
                        .map(|&it| Setting::Word(it))
                        .collect(),
                )
            }
            // It takes any attribute.
            _ if takes(Setting::Unit) && takes(Setting::Word("")) => return None,
            _ if takes(Setting::Unit) => {
                return Some(Self::listing(slot, vec![Setting::Absent, Setting::Unit]));
            }
            _ if takes(Setting::Word("")) => {
                return Some(Self {
                    is_whole: word.is_some(),
                    ..Self::listing(slot, vec![Setting::Word(word?)])
                });
            }
            _ => Self::of_number(builder, slot, pattern, written)?,
        };
        if !slot.required && slot.default.is_none() {
            Rc::make_mut(&mut knob.settings).insert(0, Setting::Absent);
            knob.corners += 1;
        }
        Some(knob)
    }

    fn of_number(
        builder: &Builder,
        slot: &'static AttributeSlot,
        pattern: Option<&Node>,
        written: &[Constant],
    ) -> Option<Self> {
        let takes = |setting: Setting| setting.fitted(builder, slot).is_some();
        let numbers = |sort| Self::numbers(Some(slot), sort, pattern, written);
        let float = || {
            numbers(Sort::Float(
                slot.element
                    .filter(|it| it.is_float())
                    .unwrap_or(Element::F32),
            ))
        };
        match [Constant::Integer(1), Constant::Float(0.5)].map(|it| takes(Setting::Number(it))) {
            [true, true] => Some(float().joined(numbers(Sort::Bits(32)))),
            [false, true] => Some(float()),
            // Most are a count or a dimension, which the corners of a wide type would miss.
            [true, false] => Some(
                numbers(Sort::Bits(slot.element.map_or(32, Element::bits))).with_small_numbers(),
            ),
            _ => takes(Setting::Truth(true))
                .then(|| Self::listing(slot, vec![Setting::Truth(false), Setting::Truth(true)])),
        }
    }

    fn joined(mut self, other: Self) -> Self {
        Rc::make_mut(&mut self.settings).splice(
            self.corners..self.corners,
            other.settings[..other.corners].iter().cloned(),
        );
        Self {
            corners: self.corners + other.corners,
            ..self
        }
    }

    fn with_small_numbers(mut self) -> Self {
        let number = |setting: &Setting| {
            if let Setting::Number(number) = *setting {
                Some(number)
            } else {
                None
            }
        };
        let known = FxHashSet::from_iter(self.settings.iter().filter_map(number));
        let more = (i8::MIN.into()..=u8::MAX.into())
            .map(Constant::Integer)
            .filter(|it| !self.is_whole && !known.contains(it));
        Rc::make_mut(&mut self.settings).extend(more.map(Setting::Number));
        self
    }

    /// It, with the value that `op` has as its first setting. Few others may fit the sizes of that op.
    pub fn starting_as(mut self, op: Op) -> Self {
        if self.settings.len() > 1 {
            let own = self.slot.and_then(|slot| op.attribute(slot.name));
            self.own = Some(own.map_or(Setting::Absent, |it| Setting::Text(it.to_string())));
        }
        self
    }

    /// How many settings it has.
    pub fn count(&self, among: Among) -> usize {
        let listed = match among {
            Among::Corners => self.corners,
            Among::All => self.settings.len(),
        };
        usize::from(self.own.is_some()) + listed
    }

    /// Whether each of its settings leaves an op valid.
    pub fn is_harmless(&self) -> bool {
        self.slot
            .is_none_or(|slot| matches!(slot.name, "overflowFlags" | "fastmath"))
    }

    /// `None` if the setting does not fit.
    pub fn set<'f>(&self, builder: &Builder<'f>, op: Op<'f>, position: usize) -> Option<()> {
        let (name, value) = match (
            self.slot,
            self.own.iter().chain(self.settings.iter()).nth(position)?,
        ) {
            (Some(slot), Setting::Absent) => (slot.name, None),
            (Some(slot), setting) => (slot.name, Some(setting.fitted(builder, slot)?)),
            (None, &Setting::Number(number)) => {
                let of = op.result().ok()?.type_ref();
                ("value", Some(Number::new(number, of).to_attribute(of)?))
            }
            (None, _) => return None,
        };
        builder.set_attribute(op, name, value).ok()
    }
}
