// LLVM's integers and floats of any width, for number.rs. Each function only forwards.
#include "mlir/CAPI/IR.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"

using namespace mlir;

// Rust has these two as well.
enum class Step : uint8_t { Add, Sub, Mul, Div, Neg, Not, And, Or, Xor, Shl, ShrS, ShrU, DivS, DivU, RemS, RemU };
struct Format {
  bool hasZero, hasSign, hasInfinity, hasNan;
};

static APInt integer(MlirAttribute number) { return cast<IntegerAttr>(unwrap(number)).getValue(); }
static APFloat real(MlirAttribute number) { return cast<FloatAttr>(unwrap(number)).getValue(); }
static Type typeOf(MlirAttribute number) { return cast<TypedAttr>(unwrap(number)).getType(); }
static MlirAttribute make(Type type, const APInt &value) { return wrap(Attribute(IntegerAttr::get(type, value))); }
static MlirAttribute make(Type type, const APFloat &value) { return wrap(Attribute(FloatAttr::get(type, value))); }
static const llvm::fltSemantics &semantics(MlirType type) { return cast<FloatType>(unwrap(type)).getFloatSemantics(); }

extern "C" {

MlirAttribute opsmithNumberFromWords(MlirType type, unsigned bits, uint64_t low, uint64_t high) {
  return make(unwrap(type), APInt(128, {low, high}).sextOrTrunc(bits));
}

// Gives the low 128 bits, and returns how many a signed integer needs for the value.
unsigned opsmithNumberToWords(MlirAttribute number, bool isSigned, uint64_t *words) {
  APInt value = integer(number), low = isSigned ? value.sextOrTrunc(128) : value.zextOrTrunc(128);
  std::copy_n(low.getRawData(), 2, words);
  return isSigned ? value.getSignificantBits() : value.getActiveBits() + 1;
}

MlirAttribute opsmithNumberResize(MlirAttribute number, MlirType type, unsigned bits, bool isSigned) {
  return make(unwrap(type), isSigned ? integer(number).sextOrTrunc(bits) : integer(number).zextOrTrunc(bits));
}

// Null if the step is none of an integer's, or if a signed quotient overflows.
MlirAttribute opsmithNumberIntegerStep(Step step, MlirAttribute left, MlirAttribute right) {
  APInt a = integer(left), b = integer(right);
  bool fails = false;
  switch (step) {
  case Step::Add: a += b; break;
  case Step::Sub: a -= b; break;
  case Step::Mul: a *= b; break;
  case Step::Neg: a.negate(); break;
  case Step::Not: a.flipAllBits(); break;
  case Step::And: a &= b; break;
  case Step::Or: a |= b; break;
  case Step::Xor: a ^= b; break;
  case Step::Shl: a = a.shl(b); break;
  case Step::ShrS: a = a.ashr(b); break;
  case Step::ShrU: a = a.lshr(b); break;
  case Step::DivS: a = a.sdiv_ov(b, fails); break;
  case Step::DivU: a = a.udiv(b); break;
  case Step::RemS: a = a.srem(b); break;
  case Step::RemU: a = a.urem(b); break;
  default: fails = true;
  }
  return fails ? MlirAttribute{} : make(typeOf(left), a);
}

// Null if the step is none of a float's.
MlirAttribute opsmithNumberFloatStep(Step step, MlirAttribute left, MlirAttribute right) {
  APFloat a = real(left), b = real(right);
  switch (step) {
  case Step::Add: return make(typeOf(left), a + b);
  case Step::Sub: return make(typeOf(left), a - b);
  case Step::Mul: return make(typeOf(left), a * b);
  case Step::Div: return make(typeOf(left), a / b);
  case Step::Neg: return make(typeOf(left), -a);
  default: return {};
  }
}

bool opsmithNumberIsLess(MlirAttribute left, MlirAttribute right, bool isSigned) {
  return isSigned ? integer(left).slt(integer(right)) : integer(left).ult(integer(right));
}

// Less, equal, greater or unordered, from 0.
int opsmithNumberCompareFloats(MlirAttribute left, MlirAttribute right) { return real(left).compare(real(right)); }

MlirAttribute opsmithNumberRound(MlirAttribute number, MlirType type, bool *losesInformation) {
  APFloat value = real(number);
  value.convert(semantics(type), APFloat::rmNearestTiesToEven, losesInformation);
  return make(unwrap(type), value);
}

void opsmithNumberFormat(MlirType type, Format *format) {
  const llvm::fltSemantics &of = semantics(type);
  *format = {APFloat::semanticsHasZero(of), APFloat::semanticsHasSignedRepr(of), APFloat::semanticsHasInf(of),
             APFloat::semanticsHasNaN(of)};
}
}
