//! Writes terms as SMT-LIB. Each term is bound once, so the text is linear in their number.

use super::{Floats, reals};
use opsmith_builder::model::Element;
use opsmith_builder::model::logic::Operator::{self, *};
use opsmith_builder::model::logic::Sign::{Signed, Unsigned};
use opsmith_builder::model::logic::{Rounding, Sort, Term};
use std::collections::BTreeSet;

const FOR_BITS: &str = "(then simplify propagate-values solve-eqs (using-params simplify :som true :pull_cheap_ite true :flat true :bv_sort_ac true) max-bv-sharing bit-blast sat)";
const FOR_FLOATS: &str = "(then simplify propagate-values solve-eqs simplify fpa2bv simplify ackermannize_bv simplify bit-blast (if is-propositional sat smt))";
const FOR_REALS: &str = "(then simplify solve-eqs (if is-qfnra qfnra smt))";

pub struct Query {
    pub declarations: BTreeSet<String>,
    pub assertion: String,
    pub tactic: &'static str,
}

pub fn name(term: Term) -> String {
    format!("t{}", term.id())
}

/// The constant that is declared for an input.
pub fn input_name(term: Term, floats: Floats) -> String {
    name(
        term.under(FromBits)
            .filter(|_| floats == Floats::Ieee)
            .unwrap_or(term),
    )
}

/// `(head operands..)`
pub fn call(head: &str, term: Term) -> String {
    let operands: String = term.operands().map(|it| format!(" {}", name(it))).collect();
    format!("({head}{operands})")
}

impl Query {
    pub fn new(condition: Term, wanted: &[Term], floats: Floats) -> Self {
        let is_input = |term: Term| match term.operator() {
            Variable(_) | Choice(_) => true,
            FromBits => {
                floats != Floats::Ieee
                    && term
                        .operands()
                        .all(|it| matches!(it.operator(), Variable(_)))
            }
            _ => false,
        };
        let mut query = Self {
            declarations: BTreeSet::new(),
            assertion: "(assert ".into(),
            tactic: FOR_BITS,
        };
        let (parts, mut depth) = (condition.parts(|it| !is_input(it)), 1);
        for input in wanted
            .iter()
            .flat_map(|it| it.parts(|it| !is_input(it)))
            .chain(parts.iter().copied())
            .filter(|&it| is_input(it))
        {
            query.declarations.insert(format!(
                "(declare-const {} {})",
                name(input),
                sort(input.sort(), floats)
            ));
        }
        let has_floats = |term: Term| {
            term.operands()
                .chain([term])
                .any(|it| matches!(it.sort(), Sort::Float(_)))
        };
        for &term in parts.iter().filter(|&&it| !is_input(it)) {
            let known = match term.operator() {
                Function(..) => None,
                Same | If => on_integers(term),
                _ if !has_floats(term) => on_integers(term),
                _ if floats != Floats::Ieee => reals::text(term),
                _ => query.on_floats(term),
            };
            if known.is_none() || has_floats(term) {
                query.tactic = if floats != Floats::Ieee {
                    FOR_REALS
                } else {
                    FOR_FLOATS
                };
            }
            let text = known.unwrap_or_else(|| query.uninterpreted(term, floats));
            query.assertion += &format!("(let (({} {text})) ", name(term));
            depth += 1;
        }
        let laws = if floats != Floats::Ieee {
            reals::laws(&parts, &mut query)
        } else {
            String::new()
        };
        query.assertion += &format!("(and true {}{laws}){}", name(condition), ")".repeat(depth));
        query
    }

    fn uninterpreted(&mut self, term: Term, floats: Floats) -> String {
        let operands = Vec::from_iter(term.operands().map(Term::sort));
        let function = self.function(term.operator(), &operands, term.sort(), floats);
        if operands.is_empty() {
            function
        } else {
            call(&function, term)
        }
    }

    /// Declares a function of which nothing is known, and gives its name.
    pub fn function(
        &mut self,
        operator: Operator,
        operands: &[Sort],
        result: Sort,
        floats: Floats,
    ) -> String {
        let operands = Vec::from_iter(operands.iter().map(|&it| sort(it, floats))).join(" ");
        let signature = format!("({operands}) {}", sort(result, floats));
        let function =
            format!("{operator:?}{signature}").replace(|it: char| !it.is_alphanumeric(), "_");
        self.declarations
            .insert(format!("(declare-fun {function} {signature})"));
        function
    }

    fn on_floats(&mut self, term: Term) -> Option<String> {
        let (first, to_float) = (term.operands().next().unwrap_or(term), || {
            format!("(_ to_fp {})", format(term.sort()))
        });
        let head = match term.operator() {
            Constant(bits) => {
                return Some(format!(
                    "({} RNE ((_ to_fp 11 53) #x{bits:016x}))",
                    to_float()
                ));
            }
            HasSignBit if let Some(bits) = first.under(FromBits) => {
                return Some(format!("(bvslt {} (_ bv0 {}))", name(bits), bits.bits()));
            }
            // A NaN that is computed may have either sign.
            HasSignBit => {
                self.declarations
                    .insert(format!("(declare-const s{} Bool)", term.id()));
                return Some(format!(
                    "(ite {} s{} {})",
                    call("fp.isNaN", term),
                    term.id(),
                    call("fp.isNegative", term)
                ));
            }
            Add => "fp.add RNE".into(),
            Mul => "fp.mul RNE".into(),
            Div => "fp.div RNE".into(),
            Fma => "fp.fma RNE".into(),
            Sqrt => "fp.sqrt RNE".into(),
            Neg => "fp.neg".into(),
            Abs => "fp.abs".into(),
            FloatLess => "fp.lt".into(),
            FloatEqual => "fp.eq".into(),
            IsNan => "fp.isNaN".into(),
            IsInfinite => "fp.isInfinite".into(),
            IsNormal => "fp.isNormal".into(),
            ToBits => "fp.to_ieee_bv".into(),
            FromBits => to_float(),
            ToIntegral(mode) => format!("fp.roundToIntegral {}", rounding(mode)),
            Convert(mode) => format!("{} {}", to_float(), rounding(mode)),
            FromInteger(Signed) => format!("{} RNE", to_float()),
            FromInteger(Unsigned) => format!("(_ to_fp_unsigned {}) RNE", format(term.sort())),
            ToInteger(Signed) => format!("(_ fp.to_sbv {}) RTZ", term.bits()),
            ToInteger(Unsigned) => format!("(_ fp.to_ubv {}) RTZ", term.bits()),
            _ => return None,
        };
        Some(call(&head, term))
    }
}

fn on_integers(term: Term) -> Option<String> {
    let (is_truth, bits) = (term.sort() == Sort::Truth, term.bits());
    let head = match term.operator() {
        Constant(value) if is_truth => return Some((value != 0).to_string()),
        Constant(value) => return Some(format!("(_ bv{value} {bits})")),
        Resize(sign) => {
            let head = match (bits.checked_sub(term.operands().next()?.bits()), sign) {
                (None, _) => format!("(_ extract {} 0)", bits - 1),
                (Some(more), Signed) => format!("(_ sign_extend {more})"),
                (Some(more), Unsigned) => format!("(_ zero_extend {more})"),
            };
            return Some(call(&head, term));
        }
        Same => "=",
        If => "ite",
        Not if is_truth => "not",
        And if is_truth => "and",
        Or if is_truth => "or",
        Xor if is_truth => "xor",
        Not => "bvnot",
        And => "bvand",
        Or => "bvor",
        Xor => "bvxor",
        Add => "bvadd",
        Sub => "bvsub",
        Mul => "bvmul",
        Quotient(Signed) => "bvsdiv",
        Quotient(Unsigned) => "bvudiv",
        Remainder(Signed) => "bvsrem",
        Remainder(Unsigned) => "bvurem",
        ShiftLeft => "bvshl",
        ShiftRight(Signed) => "bvashr",
        ShiftRight(Unsigned) => "bvlshr",
        Less(Signed) => "bvslt",
        Less(Unsigned) => "bvult",
        _ => return None,
    };
    Some(call(head, term))
}

fn sort(sort: Sort, floats: Floats) -> String {
    match sort {
        Sort::Truth => "Bool".into(),
        Sort::Bits(bits) => format!("(_ BitVec {bits})"),
        Sort::Float(_) if floats != Floats::Ieee => "Real".into(),
        Sort::Float(_) => format!("(_ FloatingPoint {})", format(sort)),
    }
}

/// The bits of the exponent, and of the significand.
fn format(sort: Sort) -> &'static str {
    match sort {
        Sort::Float(Element::F16) => "5 11",
        Sort::Float(Element::BF16) => "8 8",
        Sort::Float(Element::F32) => "8 24",
        _ => "11 53",
    }
}

fn rounding(mode: Rounding) -> &'static str {
    match mode {
        Rounding::NearestEven => "RNE",
        Rounding::Downward => "RTN",
        Rounding::Upward => "RTP",
        Rounding::TowardZero => "RTZ",
        Rounding::NearestAway => "RNA",
    }
}
