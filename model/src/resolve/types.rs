//! Inference and checking of element types.
//!
//! As in Rust, a literal takes the type that its place needs, and a generic formula must hold for
//! every type in its bounds.

use crate::declaration::Name;
use crate::error::{Result, fail};
use crate::formula::{ElementType, TypeSlot};
use crate::{Constant, Element, Elements, Origin};

pub struct Types<'d> {
    generics: &'d [(Name, Elements)],
    slots: Vec<Slot>,
    /// Checks wait until the end, when every literal has its type.
    checks: Vec<(TypeSlot, Origin, Check)>,
}

#[derive(Clone, Copy)]
enum Slot {
    Known(ElementType),
    /// Not yet known, with the type that it takes if nothing decides.
    Open(Option<Element>),
    /// Decided by a callee that cannot be seen.
    Unseen,
    SameAs(TypeSlot),
}

enum Check {
    Domain(Elements, String),
    Literal(Constant),
}

impl<'d> Types<'d> {
    pub fn new(generics: &'d [(Name, Elements)]) -> Self {
        Self {
            generics,
            slots: Vec::new(),
            checks: Vec::new(),
        }
    }

    fn push(&mut self, slot: Slot) -> TypeSlot {
        self.slots.push(slot);
        TypeSlot(self.slots.len() - 1)
    }

    pub fn fixed(&mut self, element: Element) -> TypeSlot {
        self.push(Slot::Known(ElementType::Fixed(element)))
    }

    pub fn generic(&mut self, position: usize) -> TypeSlot {
        self.push(Slot::Known(ElementType::Generic(position)))
    }

    pub fn open(&mut self, default: Option<Element>) -> TypeSlot {
        self.push(Slot::Open(default))
    }

    pub fn unseen(&mut self) -> TypeSlot {
        self.push(Slot::Unseen)
    }

    pub fn literal(&mut self, value: Constant, origin: Origin) -> TypeSlot {
        let slot = self.open(Some(match value {
            Constant::Integer(_) => Element::I64,
            Constant::Float(_) => Element::F64,
        }));
        self.checks.push((slot, origin, Check::Literal(value)));
        slot
    }

    /// The type of the parts of a complex number.
    pub fn part(&mut self, complex: TypeSlot) -> TypeSlot {
        match self.slots[self.root(complex).0] {
            Slot::Known(ElementType::Generic(generic)) => {
                self.push(Slot::Known(ElementType::PartOf(generic)))
            }
            Slot::Known(ElementType::Fixed(element)) | Slot::Open(Some(element)) => {
                self.fixed(element.part())
            }
            _ => self.unseen(),
        }
    }

    /// `T::Wide`, where `narrow` is `T`. `None` if nothing has decided `T` yet.
    pub fn wide(&mut self, narrow: TypeSlot) -> Option<TypeSlot> {
        Some(match self.slots[self.root(narrow).0] {
            Slot::Known(ElementType::Generic(generic)) => {
                self.push(Slot::Known(ElementType::WideOf(generic)))
            }
            Slot::Known(ElementType::Fixed(element)) => self.fixed(element.wide()),
            Slot::Open(_) => return None,
            _ => narrow,
        })
    }

    fn root(&self, mut slot: TypeSlot) -> TypeSlot {
        while let Slot::SameAs(other) = self.slots[slot.0] {
            slot = other;
        }
        slot
    }

    fn known(&self, slot: TypeSlot) -> Option<ElementType> {
        match self.slots[self.root(slot).0] {
            Slot::Known(known) => Some(known),
            _ => None,
        }
    }

    /// Every element type that `slot` can be, if it is known.
    pub fn elements(&self, slot: TypeSlot) -> Option<Elements> {
        Some(match self.known(slot)? {
            ElementType::Fixed(element) => Elements::only(element),
            ElementType::Generic(generic) => self.generics[generic].1,
            ElementType::PartOf(_) => Elements::only(Element::F32).or(Elements::only(Element::F64)),
            ElementType::WideOf(generic) => self.generics[generic]
                .1
                .iter()
                .map(|element| Elements::only(element.wide()))
                .reduce(Elements::or)?,
        })
    }

    fn name(&self, known: ElementType) -> String {
        match known {
            ElementType::Fixed(element) => format!("`{element}`"),
            ElementType::Generic(generic) => format!("`{}`", self.generics[generic].0),
            ElementType::WideOf(generic) => format!("`{}::Wide`", self.generics[generic].0),
            ElementType::PartOf(generic) => {
                format!("the real type of `{}`", self.generics[generic].0)
            }
        }
    }

    /// Makes `found`, the type of the value at `origin`, the same as `expected`.
    pub fn unify(&mut self, expected: TypeSlot, found: TypeSlot, origin: Origin) -> Result<()> {
        let (expected, found) = (self.root(expected), self.root(found));
        let strength = |slot: TypeSlot| match self.slots[slot.0] {
            Slot::Known(_) => 4,
            Slot::Unseen => 3,
            Slot::Open(Some(default)) => 1 + u8::from(default.part().is_float()),
            _ => 0,
        };
        match (self.known(expected), self.known(found)) {
            (Some(expected), Some(found)) if expected != found => {
                let index = ElementType::Fixed(Element::Index);
                let remedy = match (expected, found) {
                    (ElementType::Fixed(Element::Bool), _) => "compare it, as in `x != 0`".into(),
                    (ElementType::PartOf(_), _) => format!(
                        "convert the other with `as {}`",
                        self.name(found).trim_matches('`')
                    ),
                    _ if expected == index => format!(
                        "convert the index with `as {}`",
                        self.name(found).trim_matches('`')
                    ),
                    _ => format!(
                        "convert it with `as {}`",
                        self.name(expected).trim_matches('`')
                    ),
                };
                fail!(
                    origin,
                    "mismatched types: expected {}, found {}; {remedy}",
                    self.name(expected),
                    self.name(found)
                )
            }
            _ if expected == found => {}
            _ if strength(expected) >= strength(found) => {
                self.slots[found.0] = Slot::SameAs(expected)
            }
            _ => self.slots[expected.0] = Slot::SameAs(found),
        }
        Ok(())
    }

    /// Notes that `user` takes only the types in `domain`.
    pub fn require(&mut self, slot: TypeSlot, domain: Elements, user: String, origin: Origin) {
        self.checks
            .push((slot, origin, Check::Domain(domain, user)));
    }

    /// Gives each open slot its default, runs the checks, and returns the type of each slot.
    pub fn finish(&mut self) -> Result<Vec<ElementType>> {
        for slot in &mut self.slots {
            if let Slot::Open(Some(default)) = *slot {
                *slot = Slot::Known(ElementType::Fixed(default));
            }
        }
        for (slot, origin, check) in &self.checks {
            match (self.known(*slot).zip(self.elements(*slot)), check) {
                (Some((known, elements)), Check::Domain(domain, user)) => {
                    self.check_domain(known, elements, *domain, user, *origin)?
                }
                (Some((known, elements)), Check::Literal(value)) => {
                    self.check_literal(known, elements, *value, *origin)?
                }
                (None, Check::Domain(_, user))
                    if matches!(self.slots[self.root(*slot).0], Slot::Open(_)) =>
                {
                    fail!(
                        *origin,
                        "nothing decides the type of {user}; assign the result to an output of the type that you want"
                    )
                }
                (None, _) => {}
            }
        }
        let unseen = ElementType::Fixed(Element::F64);
        Ok((0..self.slots.len())
            .map(|slot| self.known(TypeSlot(slot)).unwrap_or(unseen))
            .collect())
    }

    fn check_domain(
        &self,
        known: ElementType,
        elements: Elements,
        domain: Elements,
        user: &str,
        origin: Origin,
    ) -> Result<()> {
        let Some(odd) = elements.iter().find(|&element| !domain.contains(element)) else {
            return Ok(());
        };
        let name = self.name(known);
        let narrower = Elements::BOUNDS
            .iter()
            .filter(|(_, bound)| domain.and(elements).includes(*bound));
        let narrower = narrower.max_by_key(|(_, bound)| bound.bits().count_ones());
        let remedy = match (known, narrower) {
            (ElementType::Generic(generic), Some((bound, _))) => format!(
                "declare `{}: {bound}`, or convert it with `as`",
                self.generics[generic].0
            ),
            _ if odd == Element::Bool => {
                "use `any`, `all`, `&&` or `||`, or convert it with `as`".into()
            }
            _ if domain == Elements::BOOL => "compare it, as in `x != 0`".into(),
            _ => "convert it with `as`".into(),
        };
        match known {
            ElementType::Fixed(_) => fail!(origin, "{user} needs {domain}, not {name}; {remedy}"),
            _ => fail!(
                origin,
                "{user} needs {domain}, but {name} may be `{odd}`; {remedy}"
            ),
        }
    }

    fn check_literal(
        &self,
        known: ElementType,
        elements: Elements,
        value: Constant,
        origin: Origin,
    ) -> Result<()> {
        let name = self.name(known);
        let may_be_float = !elements
            .and(Elements::FLOAT.or(Elements::COMPLEX))
            .is_empty();
        match (value, known) {
            _ if elements.contains(Element::Bool) => {
                fail!(
                    origin,
                    "a number cannot be {name}, which may be `bool`; write `true` or `false`, or convert it with `as`"
                )
            }
            // `0.0` can stand for zero in a formula over both floats and integers.
            (Constant::Float(value), _) if may_be_float && value.fract() == 0.0 => Ok(()),
            (Constant::Float(value), _)
                if !Elements::FLOAT.or(Elements::COMPLEX).includes(elements) =>
            {
                let verb = if may_be_float { "may be" } else { "is" };
                fail!(
                    origin,
                    "`{value:?}` is a float, but {name} {verb} an integer; convert one side with `as`"
                )
            }
            (Constant::Integer(number), ElementType::Fixed(element))
                if !may_be_float && Constant::of(number, element) != value =>
            {
                fail!(
                    origin,
                    "`{number}` is out of range for {name}; convert the other side to a wider type with `as`"
                )
            }
            _ => Ok(()),
        }
    }
}
