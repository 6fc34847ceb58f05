//! The meaning of each scalar op: its value, when that is poison, and when the op is undefined.

use super::ScalarOp::{self, *};
use crate::logic::Sign::{Signed, Unsigned};
use crate::logic::{Logic, Operator, Rounding, Sign, Sort, Term};

/// The highest constant power that is spelt out, where that is exact.
const HIGHEST_POWER: i128 = 8;

/// A number in a program.
#[derive(Clone, Copy, PartialEq)]
pub struct Scalar<'l> {
    /// Its value, or its real part.
    pub value: Term<'l>,
    /// Its imaginary part, if it is complex.
    pub imaginary: Option<Term<'l>>,
    /// Whether it is poison.
    pub poison: Term<'l>,
    /// Whether a zero could as well have had the other sign.
    pub is_loose: Term<'l>,
}

impl<'l> Scalar<'l> {
    /// `value`, which is no poison.
    pub fn new(value: Term<'l>) -> Self {
        let never = value.logic().truth(false);
        Self {
            value,
            imaginary: None,
            poison: never,
            is_loose: never,
        }
    }

    /// Its one or two parts.
    pub fn parts(self) -> impl Iterator<Item = Term<'l>> {
        [self.value].into_iter().chain(self.imaginary)
    }

    /// It if `test` holds, and else `other`.
    pub fn or_else(self, test: Term<'l>, other: Self) -> Self {
        Self {
            value: test.choose(self.value, other.value),
            imaginary: self
                .imaginary
                .zip(other.imaginary)
                .map(|(own, other)| test.choose(own, other)),
            poison: test.choose(self.poison, other.poison),
            is_loose: test.choose(self.is_loose, other.is_loose),
        }
    }
}

/// Why a result is poison although no operand is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The op has this flag, and breaks its promise.
    Flag(Flag),
    /// It shifts by the width or more, or converts a float that does not fit.
    Range,
}

/// A promise that an op makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "they are MLIR's")]
pub enum Flag {
    Nsw,
    Nuw,
    Exact,
    Nnan,
    Ninf,
    Nsz,
}

/// What the attributes of an op say.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// Its flags.
    pub flags: Vec<Flag>,
    /// MLIR's number for the predicate of a comparison.
    pub predicate: i64,
    /// How it narrows a float.
    pub rounding: Rounding,
    /// Whether floats stand for real numbers. What is no real number is then poison.
    pub is_real: bool,
}

/// What one use of an op gives.
pub struct Meaning<'l> {
    /// Its results.
    pub results: Vec<Scalar<'l>>,
    /// Whether it is undefined.
    pub undefined: Term<'l>,
    /// Each way in which it makes poison, and whether it does.
    pub causes: Vec<(Cause, Term<'l>)>,
    /// Whether it has a freedom that `results` leave out, so that no counterexample may rest on it.
    pub is_free: Term<'l>,
}

/// One use of an op, while its entry is read.
struct Use<'a, 'l> {
    op: ScalarOp,
    operands: &'a [Scalar<'l>],
    settings: &'a Settings,
    logic: &'l Logic,
    /// The sort of its first result, or of each part of that.
    sort: Sort,
    meaning: Meaning<'l>,
    is_loose: Term<'l>,
}

impl ScalarOp {
    /// What it gives for `operands`, if the table has an entry. Its first result, or each part of that, is a `sort`.
    ///
    /// Where a result may be either zero, `flips` says whether it is the opposite of the one that it is given.
    pub fn meaning<'l>(
        self,
        operands: &[Scalar<'l>],
        sort: Sort,
        settings: &Settings,
        flips: impl FnMut(Term<'l>) -> Term<'l>,
    ) -> Option<Meaning<'l>> {
        let mut operands = operands.to_vec();
        if self.is_commutative() {
            operands.sort_by_key(|it| it.value.id());
        }
        let logic = operands.first()?.value.logic();
        let never = logic.truth(false);
        let mut meaning = Meaning {
            results: Vec::new(),
            undefined: never,
            causes: Vec::new(),
            is_free: never,
        };
        if let (Select, &[test, then, otherwise]) = (self, &operands[..]) {
            let chosen = then.or_else(test.value.is(1), otherwise);
            meaning.results.push(Scalar {
                poison: test.poison | chosen.poison,
                ..chosen
            });
            return Some(meaning);
        }
        let mut this = Use {
            op: self,
            operands: &operands,
            settings,
            logic,
            sort,
            meaning,
            is_loose: never,
        };
        let parts = this.entry()?;
        Some(this.finish(parts, flips))
    }
}

impl<'l> Use<'_, 'l> {
    /// The results, or the two parts of a complex one.
    fn entry(&mut self) -> Option<Vec<Term<'l>>> {
        let parts = Vec::from_iter(self.operands.iter().flat_map(|it| it.parts()));
        let [a, b, c, d] = [0, 1, 2, 3].map(|position| parts[position.min(parts.len() - 1)]);
        let (sort, bits) = (self.sort, self.sort.bits());
        let sign = if self.op.is_signed() == Some(false) {
            Unsigned
        } else {
            Signed
        };
        let integral = |rounding| a.apply(Operator::ToIntegral(rounding), &[]);
        Some(vec![match self.op {
            AddI => self.wrapping(a, b, 1, |a, b| a + b),
            SubI => self.wrapping(a, b, 1, |a, b| a - b),
            MulI => self.wrapping(a, b, bits, |a, b| a * b),
            AndI => a & b,
            OrI => a | b,
            XorI => a ^ b,
            MaxSI | MaxUI => a.less(b, sign).choose(b, a),
            MinSI | MinUI => a.less(b, sign).choose(a, b),
            AbsI => a.less(a.like(0), Signed).choose(-a, a),
            CmpI => compare_integers(self.settings.predicate, a, b)?.to_bit(),
            ShlI | ShrSI | ShrUI => self.shift(a, b, sign),
            DivSI | DivUI | RemSI | RemUI | FloorDivSI | CeilDivSI | CeilDivUI => {
                self.divide(a, b, sign)
            }
            MulSIExtended | MulUIExtended => {
                let product = a.resize(2 * bits, sign) * b.resize(2 * bits, sign);
                let high = product.apply(Operator::ShiftRight(sign), &[product.like(bits.into())]);
                return Some(vec![a * b, high.resize(bits, sign)]);
            }
            AddUIExtended => return Some(vec![a + b, (a + b).less(a, Unsigned).to_bit()]),
            ExtSI | ExtUI | IndexCast | IndexCastUI => a.resize(bits, sign),
            TruncI => {
                self.unless_wrapped(|sign| a.resize(bits, sign).resize(a.bits(), sign).same(a));
                a.resize(bits, sign)
            }
            CtPop => (0..bits).fold(a.like(0), |count, at| {
                count + bit(a, at).resize(bits, Unsigned)
            }),
            CtLz => (0..bits).fold(a.like(bits.into()), |count, at| {
                bit(a, at)
                    .is(1)
                    .choose(a.like((bits - 1 - at).into()), count)
            }),
            CtTz => (0..bits).rfold(a.like(bits.into()), |count, at| {
                bit(a, at).is(1).choose(a.like(at.into()), count)
            }),
            IPowI => {
                self.meaning.undefined = a.is(0) & b.less(b.like(0), Signed);
                let known = b.as_signed().filter(|it| (0..=HIGHEST_POWER).contains(it));
                known.map_or_else(
                    || self.function(&parts, 0),
                    |count| (0..count).fold(a.like(1), |all, _| all * a),
                )
            }

            AddF => a + b,
            SubF => a + -b,
            MulF => a * b,
            DivF => self.within(!b.is(0), a / b),
            NegF => -a,
            AbsF => abs(a),
            Fma => a.apply(Operator::Fma, &[b, c]),
            Sqrt => self.within(!less(a, a.like(0)), sqrt(a)),
            CopySign => b.test(Operator::HasSignBit).choose(-abs(a), abs(a)),
            MaximumF => maximum(a, b),
            MinimumF => -maximum(-a, -b),
            MaxNumF => self.ignoring_nan(a, b, maximum(a, b)),
            MinNumF => self.ignoring_nan(a, b, -maximum(-a, -b)),
            ClampF => -maximum(-maximum(a, b), -c),
            CmpF => compare_floats(self.settings.predicate, a, b)?.to_bit(),
            IsNan => is_nan(a).to_bit(),
            IsInf => a.test(Operator::IsInfinite).to_bit(),
            IsFinite => is_finite(a).to_bit(),
            IsNormal => a.test(Operator::IsNormal).to_bit(),
            Floor => integral(Rounding::Downward),
            Ceil => integral(Rounding::Upward),
            Trunc => integral(Rounding::TowardZero),
            Round => integral(Rounding::NearestAway),
            RoundEven => integral(Rounding::NearestEven),
            ExtF | TruncF => a.to(Operator::Convert(self.settings.rounding), sort),
            SIToFP | UIToFP => a.to(Operator::FromInteger(sign), sort),
            FPToSI | FPToUI => self.integer_of(a, sign)?,
            Bitcast => from_bits(to_bits(a), sort),
            FPowI => self.power(a, b.as_signed(), &parts),
            PowF => self.power(
                a,
                b.as_float()
                    .filter(|it| it.fract() == 0.0)
                    .map(|it| it as i128),
                &parts,
            ),
            Rsqrt if self.settings.is_real => self.within(less(a.like(0), a), a.like(1) / sqrt(a)),
            Log | Log2 | Log10 => self.within(less(a.like(0), a), self.function(&parts, 0)),
            RemF | Rsqrt | Cbrt | Exp | Exp2 | ExpM1 | Log1p | Sin | Cos | Tan | Asin | Acos
            | Atan | Atan2 | Sinh | Cosh | Tanh | Asinh | Acosh | Atanh | Erf | Erfc
            | ComplexAbs | ComplexAngle => self.function(&parts, 0),
            SinCos => {
                return Some(
                    [Sin, Cos]
                        .map(|op| a.apply(Operator::Function(op, 0), &[]))
                        .into(),
                );
            }

            ComplexRe => a,
            ComplexIm => b,
            ComplexEq => (equal(a, c) & equal(b, d)).to_bit(),
            ComplexNeq => (!(equal(a, c) & equal(b, d))).to_bit(),
            ComplexCreate => return Some(vec![a, b]),
            ComplexNeg => return Some(vec![-a, -b]),
            ComplexConj => return Some(vec![a, -b]),
            ComplexAdd => return Some(vec![a + c, b + d]),
            ComplexSub => return Some(vec![a + -c, b + -d]),
            ComplexMul => return Some(vec![a * c + -(b * d), a * d + b * c]),
            ComplexDiv | ComplexPow | ComplexPowI | ComplexAtan2 | ComplexSign | ComplexSqrt
            | ComplexRsqrt | ComplexExp | ComplexExpM1 | ComplexLog | ComplexLog1p | ComplexSin
            | ComplexCos | ComplexTan | ComplexTanh => {
                return Some(vec![self.function(&parts, 0), self.function(&parts, 1)]);
            }
            _ => return None,
        }])
    }

    /// Applies the flags of floats, and passes on the poison of the operands.
    fn finish(
        mut self,
        mut parts: Vec<Term<'l>>,
        mut flips: impl FnMut(Term<'l>) -> Term<'l>,
    ) -> Meaning<'l> {
        let logic = self.logic;
        let mut floats = Vec::from_iter(
            self.operands
                .iter()
                .flat_map(|it| it.parts())
                .chain(parts.iter().copied()),
        );
        floats.retain(|it| matches!(it.sort(), Sort::Float(_)));
        for (flag, operator) in [
            (Flag::Nnan, Operator::IsNan),
            (Flag::Ninf, Operator::IsInfinite),
        ] {
            self.promise(flag, || {
                !logic.any(floats.iter().map(|it| it.test(operator)))
            });
        }
        if self.settings.flags.contains(&Flag::Nsz) {
            self.meaning.is_free = logic.any(floats.iter().map(|it| it.is(0)));
            self.is_loose = logic.truth(true);
        }
        let is_loose = if matches!(self.sort, Sort::Float(_)) && !self.settings.is_real {
            self.is_loose
        } else {
            logic.truth(false)
        };
        for part in parts
            .iter_mut()
            .filter(|_| is_loose.as_truth() != Some(false))
        {
            *part = (is_loose & part.is(0) & flips(*part)).choose(-*part, *part);
        }
        let inherited = self.operands.iter().map(|it| it.poison);
        let poison = logic.any(inherited.chain(self.meaning.causes.iter().map(|it| it.1)));
        let scalar = |value, imaginary| Scalar {
            value,
            imaginary,
            poison,
            is_loose,
        };
        self.meaning.results = match parts[..] {
            [real, imaginary] if self.op.results().len() == 1 => {
                vec![scalar(real, Some(imaginary))]
            }
            _ => parts.into_iter().map(|part| scalar(part, None)).collect(),
        };
        self.meaning
    }

    fn promise(&mut self, flag: Flag, holds: impl FnOnce() -> Term<'l>) {
        if self.settings.flags.contains(&flag) {
            self.meaning.causes.push((Cause::Flag(flag), !holds()));
        }
    }

    fn unless_wrapped(&mut self, fits: impl Fn(Sign) -> Term<'l>) {
        self.promise(Flag::Nsw, || fits(Signed));
        self.promise(Flag::Nuw, || fits(Unsigned));
    }

    /// `step`, whose exact result needs at most `more` more bits.
    fn wrapping(
        &mut self,
        a: Term<'l>,
        b: Term<'l>,
        more: u32,
        step: fn(Term<'l>, Term<'l>) -> Term<'l>,
    ) -> Term<'l> {
        let wide = |term: Term<'l>, sign| term.resize(a.bits() + more, sign);
        self.unless_wrapped(|sign| step(wide(a, sign), wide(b, sign)).same(wide(step(a, b), sign)));
        step(a, b)
    }

    fn shift(&mut self, a: Term<'l>, by: Term<'l>, sign: Sign) -> Term<'l> {
        let last = by.like((a.bits() - 1).into());
        self.meaning
            .causes
            .push((Cause::Range, last.less(by, Unsigned)));
        let left = |term: Term<'l>| term.apply(Operator::ShiftLeft, &[by]);
        let right = |term: Term<'l>, sign| term.apply(Operator::ShiftRight(sign), &[by]);
        if self.op == ShlI {
            self.unless_wrapped(|sign| right(left(a), sign).same(a));
            return left(a);
        }
        self.promise(Flag::Exact, || left(right(a, sign)).same(a));
        right(a, sign)
    }

    fn divide(&mut self, a: Term<'l>, b: Term<'l>, sign: Sign) -> Term<'l> {
        self.meaning.undefined = b.is(0) | self.operands[1].poison;
        let (quotient, rest) = (
            a.apply(Operator::Quotient(sign), &[b]),
            a.apply(Operator::Remainder(sign), &[b]),
        );
        if matches!(self.op, RemSI | RemUI) {
            return rest;
        } else if sign == Signed {
            let is_least = a.is(-1 << (a.bits() - 1)) | self.operands[0].poison;
            self.meaning.undefined = self.meaning.undefined | is_least & b.is(-1);
        }
        self.promise(Flag::Exact, || rest.is(0));
        let is_negative = (a ^ b).less(a.like(0), sign);
        match self.op {
            FloorDivSI => (!rest.is(0) & is_negative).choose(quotient - a.like(1), quotient),
            CeilDivSI => (!rest.is(0) & !is_negative).choose(quotient + a.like(1), quotient),
            CeilDivUI => rest.is(0).choose(quotient, quotient + a.like(1)),
            _ => quotient,
        }
    }

    /// Of two zeros with different signs it may give either.
    fn ignoring_nan(&mut self, a: Term<'l>, b: Term<'l>, extreme: Term<'l>) -> Term<'l> {
        self.is_loose = a.is(0) & b.is(0) & !a.same(b);
        self.meaning.is_free = self.is_loose;
        is_nan(a).choose(b, is_nan(b).choose(a, extreme))
    }

    fn integer_of(&mut self, a: Term<'l>, sign: Sign) -> Option<Term<'l>> {
        let Sort::Float(element) = a.sort() else {
            return None;
        };
        let (whole, span) = (
            a.apply(Operator::ToIntegral(Rounding::TowardZero), &[]),
            2f64.powi(self.sort.bits() as i32),
        );
        let bounds = if sign == Signed {
            [-span / 2.0, span / 2.0]
        } else {
            [0.0, span]
        };
        let [least, end] = bounds.map(|it| self.logic.float(it, element));
        self.meaning.causes.push((
            Cause::Range,
            !(is_finite(a) & !less(whole, least) & less(whole, end)),
        ));
        Some(a.to(Operator::ToInteger(sign), self.sort))
    }

    /// The powers from -1 to 2 take at most one step, so they are rounded once.
    fn power(&mut self, base: Term<'l>, exponent: Option<i128>, parts: &[Term<'l>]) -> Term<'l> {
        let exact = if self.settings.is_real {
            -HIGHEST_POWER..=HIGHEST_POWER
        } else {
            -1..=2
        };
        let product = |count: i128| (1..count.abs()).fold(base, |all, _| all * base);
        match exponent.filter(|it| exact.contains(it)) {
            Some(0) => base.like(1),
            Some(count @ 1..) => product(count),
            Some(count) => self.within(!base.is(0), base.like(1) / product(count)),
            None => self.function(parts, 0),
        }
    }

    /// `value`, which is a real number only if `is_in_domain`.
    fn within(&mut self, is_in_domain: Term<'l>, value: Term<'l>) -> Term<'l> {
        if self.settings.is_real {
            self.meaning.causes.push((Cause::Range, !is_in_domain));
        }
        value
    }

    fn function(&self, parts: &[Term<'l>], part: usize) -> Term<'l> {
        self.logic
            .make(Operator::Function(self.op, part), parts, self.sort)
    }
}

fn bit(term: Term<'_>, position: u32) -> Term<'_> {
    term.apply(
        Operator::ShiftRight(Unsigned),
        &[term.like(position.into())],
    )
    .resize(1, Unsigned)
}

fn to_bits(term: Term<'_>) -> Term<'_> {
    match term.sort() {
        Sort::Float(element) => term.to(Operator::ToBits, Sort::Bits(element.bits())),
        _ => term,
    }
}

/// `bits` as a number of `sort`.
pub fn from_bits(bits: Term<'_>, sort: Sort) -> Term<'_> {
    if bits.sort() == sort {
        bits
    } else {
        bits.to(Operator::FromBits, sort)
    }
}

fn abs(term: Term<'_>) -> Term<'_> {
    term.apply(Operator::Abs, &[])
}

fn sqrt(term: Term<'_>) -> Term<'_> {
    term.apply(Operator::Sqrt, &[])
}

fn is_nan(term: Term<'_>) -> Term<'_> {
    term.test(Operator::IsNan)
}

/// Whether a float is neither infinite nor NaN.
pub fn is_finite(term: Term<'_>) -> Term<'_> {
    !(is_nan(term) | term.test(Operator::IsInfinite))
}

fn less<'l>(a: Term<'l>, b: Term<'l>) -> Term<'l> {
    a.relate(Operator::FloatLess, b)
}

fn equal<'l>(a: Term<'l>, b: Term<'l>) -> Term<'l> {
    a.relate(Operator::FloatEqual, b)
}

/// It passes on a NaN, and takes the negative zero for the lesser.
fn maximum<'l>(a: Term<'l>, b: Term<'l>) -> Term<'l> {
    (is_nan(b) | less(a, b) | equal(a, b) & a.test(Operator::HasSignBit)).choose(b, a)
}

/// `predicate` is MLIR's number for one of `arith.cmpi`.
pub fn compare_integers<'l>(predicate: i64, a: Term<'l>, b: Term<'l>) -> Option<Term<'l>> {
    let sign = if predicate < 6 { Signed } else { Unsigned };
    Some(match predicate {
        0 => a.same(b),
        1 => !a.same(b),
        2 | 6 => a.less(b, sign),
        3 | 7 => !b.less(a, sign),
        4 | 8 => b.less(a, sign),
        5 | 9 => !a.less(b, sign),
        _ => return None,
    })
}

/// `predicate` is MLIR's number for one of `arith.cmpf`. Each from 8 on is the opposite of one before.
pub fn compare_floats<'l>(predicate: i64, a: Term<'l>, b: Term<'l>) -> Option<Term<'l>> {
    Some(match predicate {
        0 => a.logic().truth(false),
        1 => equal(a, b),
        2 => less(b, a),
        3 => less(b, a) | equal(a, b),
        4 => less(a, b),
        5 => less(a, b) | equal(a, b),
        6 => less(a, b) | less(b, a),
        7 => !(is_nan(a) | is_nan(b)),
        8..=14 => !compare_floats([6, 5, 4, 3, 2, 1, 7][predicate as usize - 8], a, b)?,
        15 => a.logic().truth(true),
        _ => return None,
    })
}
