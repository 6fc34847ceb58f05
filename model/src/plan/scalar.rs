//! The meaning of each scalar function, in ops of `arith`, `math` and `complex`. None yields poison.

use super::body::{FloatPredicate, InstructionKind, IntegerPredicate};
use super::body_builder::{BodyBuilder, Scalar};
use crate::derivative::Mark;
use crate::error::{Result, fail};
use crate::{Constant, Element, Function, Limit, ScalarOp};

impl BodyBuilder {
    /// Applies `function`, which an attribute may have picked, so its types are checked again.
    pub fn checked_apply(
        &mut self,
        function: Function,
        arguments: &[Scalar],
        result: Element,
    ) -> Result<Scalar> {
        let (name, first) = (function.spelling(), arguments[0].element);
        let operands = if function == Function::Select {
            result
        } else {
            first
        };
        if !function.domain().contains(operands) {
            fail!("`{name}` needs {}, not `{operands}`", function.domain());
        }
        match function {
            Function::Select if first != Element::Bool => {
                fail!("the condition of `select` needs `bool`, not `{first}`")
            }
            Function::MulAdd | Function::Clamp | Function::WithDerivative if first != result => {
                fail!("`{name}` needs one type, not `{first}` and `{result}`")
            }
            Function::Bitcast
                if first.bits() != result.bits() || !function.domain().contains(result) =>
            {
                fail!("`bitcast` needs real types of one width, not `{first}` and `{result}`")
            }
            Function::Complex => {
                let parts = [0, 1].map(|part| self.cast(arguments[part], result.part()));
                Ok(self.operation(ScalarOp::ComplexCreate, &parts, result))
            }
            _ if function.is_cast() => Ok(self.convert(function, arguments[0], result)),
            _ => Ok(self.apply(function, arguments)),
        }
    }

    /// Applies a function whose arguments decide its type.
    pub fn apply(&mut self, function: Function, arguments: &[Scalar]) -> Scalar {
        use Function::*;
        if let Some(folded) = self.fold(function, arguments) {
            return folded;
        }
        let (x, y) = (arguments[0], arguments[arguments.len().min(2) - 1]);
        let element = x.element;
        let whole = !element.part().is_float();
        match function {
            Div if element == Element::Index => self.apply(DivFloor, arguments),
            Rem if element == Element::Index => self.apply(RemEuclid, arguments),
            Div | Rem | DivFloor | DivCeil | DivUnsigned | RemEuclid
                if whole && function.op(element).is_some() =>
            {
                self.check_division(x, y, function != DivUnsigned && !element.is_unsigned());
                self.direct(function, arguments, element)
            }
            RemEuclid => {
                if whole {
                    self.check_division(x, y, true);
                }
                let (remainder, zero) = (
                    self.direct(Rem, arguments, element),
                    self.integer(0, element),
                );
                let (negative, size) = (self.apply(Lt, &[remainder, zero]), self.apply(Abs, &[y]));
                let raised = self.apply(Add, &[remainder, size]);
                self.apply(Select, &[negative, raised, remainder])
            }
            Shl | Shr => {
                let (amount, mask) = (
                    self.cast(y, element),
                    self.integer(i128::from(element.bits()) - 1, element),
                );
                let amount = self.apply(And, &[amount, mask]);
                self.direct(function, &[x, amount], element)
            }
            Powi => {
                let exponent = if y.element.is_unsigned() || y.element == Element::Index {
                    self.cast(y, Element::I64)
                } else {
                    y
                };
                self.direct(function, &[x, exponent], element)
            }
            Pow => {
                let zero = self.integer(0, element);
                let allowed = self.apply(Ge, &[y, zero]);
                self.check(allowed, "an integer is raised to a negative power");
                self.direct(function, arguments, element)
            }
            SaturatingAdd | SaturatingSub => self.saturating_sum(function == SaturatingSub, x, y),
            SaturatingMul => self.saturating_product(x, y),
            SaturatingNeg | SaturatingAbs => {
                let raised = self.with_number(Max, -element.range().1, x);
                self.apply(if function == SaturatingNeg { Neg } else { Abs }, &[raised])
            }
            Neg if whole => self.with_number(Sub, 0, x),
            Not => self.with_number(Xor, -1, x),
            Recip => self.with_number(Div, 1, x),
            Square => self.apply(Mul, &[x, x]),
            Clamp => {
                let raised = self.apply(Max, &[x, y]);
                self.apply(Min, &[raised, arguments[2]])
            }
            Signum if whole => {
                let raised = self.with_number(Max, -1, x);
                self.with_number(Min, 1, raised)
            }
            Signum => {
                let (sign, is_nan) = (self.with_number(Copysign, 1, x), self.apply(IsNan, &[x]));
                self.apply(Select, &[is_nan, x, sign])
            }
            StopGradient => self.push(InstructionKind::Marked(Mark::Stop), &[x, x], element),
            WithDerivative => {
                let pair = self.apply(Copysign, &arguments[1..]);
                let holder = self.apply(Copysign, &[x, pair]);
                self.push(InstructionKind::Marked(Mark::Slope), &[holder, x], element)
            }
            IsNan => self.compare_floats(FloatPredicate::Uno, x, x),
            IsInfinite => self.compare_size(Eq, x, Limit::Infinity),
            IsFinite => self.compare_size(Lt, x, Limit::Infinity),
            IsNormal => {
                let tests = [
                    self.compare_size(Ge, x, Limit::MinPositive),
                    self.apply(IsFinite, &[x]),
                ];
                self.apply(And, &tests)
            }
            Eq | Ne if element.is_complex() => self.direct(function, arguments, Element::Bool),
            _ if function.is_comparison() => self.compare(function, x, y),
            Select => self.direct(function, arguments, y.element),
            Re | Im | Norm | Arg => self.direct(function, arguments, element.part()),
            _ => self.direct(function, arguments, element),
        }
    }

    pub fn direct(&mut self, function: Function, arguments: &[Scalar], result: Element) -> Scalar {
        let op = function
            .op(arguments[0].element)
            .expect("a function has an op or a composition for each type in its domain");
        self.operation(op, arguments, result)
    }

    /// `function(number, x)`
    pub fn with_number(&mut self, function: Function, number: i128, x: Scalar) -> Scalar {
        let number = self.integer(number, x.element);
        self.apply(function, &[number, x])
    }

    /// Compares the magnitude of `x` with a limit of its type.
    fn compare_size(&mut self, comparison: Function, x: Scalar, limit: Limit) -> Scalar {
        let sides = [
            self.apply(Function::Abs, &[x]),
            self.constant(limit.value(x.element), x.element),
        ];
        self.apply(comparison, &sides)
    }

    pub fn compare_floats(&mut self, predicate: FloatPredicate, x: Scalar, y: Scalar) -> Scalar {
        self.push(
            InstructionKind::CompareFloats(predicate),
            &[x, y],
            Element::Bool,
        )
    }

    pub fn compare_integers(
        &mut self,
        predicate: IntegerPredicate,
        x: Scalar,
        y: Scalar,
    ) -> Scalar {
        self.push(
            InstructionKind::CompareIntegers(predicate),
            &[x, y],
            Element::Bool,
        )
    }

    fn compare(&mut self, comparison: Function, x: Scalar, y: Scalar) -> Scalar {
        use {FloatPredicate as F, IntegerPredicate as I};
        let (float, signed, unsigned) = match comparison {
            Function::Eq => (F::Oeq, I::Eq, I::Eq),
            Function::Ne => (F::Une, I::Ne, I::Ne),
            Function::Lt => (F::Olt, I::Slt, I::Ult),
            Function::Le => (F::Ole, I::Sle, I::Ule),
            Function::Gt => (F::Ogt, I::Sgt, I::Ugt),
            _ => (F::Oge, I::Sge, I::Uge),
        };
        match x.element {
            element if element.is_float() => self.compare_floats(float, x, y),
            element => self.compare_integers(
                if element.is_unsigned() {
                    unsigned
                } else {
                    signed
                },
                x,
                y,
            ),
        }
    }

    fn check(&mut self, condition: Scalar, fault: &str) {
        match self.checked_for.clone() {
            Some(op) => self.assert(condition, format!("`{op}`: {fault}")),
            None => self.mark_fallible(),
        }
    }

    fn check_division(&mut self, dividend: Scalar, divisor: Scalar, signed: bool) {
        let nonzero = self.with_number(Function::Ne, 0, divisor);
        self.check(nonzero, "integer division by zero");
        if signed {
            let tests = [
                self.with_number(Function::Ne, -1, divisor),
                self.with_number(Function::Ne, dividend.element.range().0, dividend),
            ];
            let fits = self.apply(Function::Or, &tests);
            self.check(
                fits,
                "integer division overflows: the least value is divided by -1",
            );
        }
    }

    /// Works out what integer constants decide, so that attributes leave no trace in the IR.
    fn fold(&mut self, function: Function, arguments: &[Scalar]) -> Option<Scalar> {
        use Function::*;
        let element = arguments[0].element;
        let known: Vec<_> = arguments
            .iter()
            .map(|&argument| self.known_integer(argument))
            .collect();
        let value = match (function, &known[..]) {
            (Select, [Some(condition), ..]) => {
                return Some(arguments[if *condition == 1 { 1 } else { 2 }]);
            }
            (And | Or, [Some(value), None] | [None, Some(value)]) if element == Element::Bool => {
                let is_identity = function.identity(element) == Some(Constant::Integer(*value));
                return Some(arguments[usize::from(is_identity == known[0].is_some())]);
            }
            (Abs, [Some(x)]) => x.abs(),
            (_, &[Some(x), Some(y)]) => match function {
                Add => x + y,
                Sub => x - y,
                Mul => x.wrapping_mul(y),
                And => x & y,
                Or => x | y,
                Xor => x ^ y,
                Eq => (x == y).into(),
                Ne => (x != y).into(),
                Lt => (x < y).into(),
                Le => (x <= y).into(),
                Gt => (x > y).into(),
                Ge => (x >= y).into(),
                _ => return None,
            },
            _ => return None,
        };
        Some(self.integer(
            value,
            if function.is_comparison() {
                Element::Bool
            } else {
                element
            },
        ))
    }
}
