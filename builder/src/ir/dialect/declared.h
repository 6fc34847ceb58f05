// What the C++ of declared dialects shares: the callbacks into Rust, and the class of a declared op.
#pragma once

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include <atomic>

namespace opsmith {
using namespace mlir;

// Custom syntax while it is read. That of a type or an attribute has no state.
struct Parse {
  AsmParser &parser;
  OperationState *state;
  SmallVector<OpAsmParser::UnresolvedOperand> operands;

  OpAsmParser &op() { return static_cast<OpAsmParser &>(parser); }
};

// A reference to a Rust trait object, which only Rust can read.
struct Hooks {
  const void *words[2];
};

// Some operands of an op, and their number in `operandSegmentSizes` if it has that.
struct Segment {
  size_t start, length;
  intptr_t number;
};

using EffectList = SmallVectorImpl<MemoryEffects::EffectInstance>;

// Implemented in callbacks.rs and interfaces.rs.
extern "C" {
bool opsmithTraitHook(const Hooks *, MlirStringRef);
bool opsmithVerifyHook(const Hooks *, MlirOperation);
void opsmithEffectsHook(const Hooks *, MlirOperation, EffectList *);
bool opsmithInlineOpHook(MlirOperation);
bool opsmithInlineCallHook(MlirOperation, MlirOperation);
bool opsmithInlineRegionHook(MlirOperation, bool);
bool opsmithFoldHook(const Hooks *, MlirOperation, const Attribute *, size_t, MlirValue *, MlirAttribute *);
MlirOperation opsmithConstantHook(const Hooks *, MlirAttribute, MlirType, MlirLocation);
MlirOperation opsmithCastHook(const Hooks *, MlirValue, MlirType, MlirLocation);
MlirStringRef opsmithCalleeHook(const Hooks *);
bool opsmithVerifyCallHook(const Hooks *, MlirOperation, MlirOperation);
Segment opsmithSuccessorOperandsHook(const Hooks *, MlirOperation, size_t);
intptr_t opsmithChoiceHook(const Hooks *, MlirOperation, const Attribute *, size_t);
size_t opsmithCarriedHook(const Hooks *, MlirOperation);
void opsmithFlowHook(const Hooks *, MlirOperation, bool, const Attribute *, size_t, void *);
bool opsmithParseHook(const Hooks *, MlirContext, Parse *);
void opsmithPrintHook(const Hooks *, MlirOperation, AsmPrinter *);
MlirAttribute opsmithParametersHook(const void *, MlirAttribute);
MlirAttribute opsmithParseParametersHook(const void *, MlirContext, Parse *);
void opsmithPrintParametersHook(const void *, MlirAttribute, AsmPrinter *);
MlirStringRef opsmithAliasHook(const Hooks *, MlirAttribute);
}

// Implemented in buffers.cpp.
void addBufferization(detail::InterfaceMap &);
void addRepetition(detail::InterfaceMap &);

// Implemented in interfaces.cpp.
void addInterfaces(const Hooks &, detail::InterfaceMap &);
LogicalResult verifyInterfaces(Operation *);

// The properties of a declared op are one dictionary, which may be null.
inline DictionaryAttr &dictionary(OpaqueProperties storage) { return *storage.as<DictionaryAttr *>(); }
inline DictionaryAttr &dictionary(Operation *op) { return dictionary(op->getPropertiesStorage()); }

inline void store(DictionaryAttr &properties, NamedAttrList list, MLIRContext *context) {
  properties = list.empty() ? DictionaryAttr() : list.getDictionary(context);
}

struct DeclaredOp final : SelfOwningTypeID, OperationName::Impl {
  Hooks hooks;
  SmallVector<TypeID> traits;
  DictionaryAttr defaults;
  std::atomic<bool> hasBeenMade{false};

  DeclaredOp(StringRef name, Dialect *dialect, Hooks hooks)
      : Impl(StringAttr::get(dialect->getContext(), name), dialect, SelfOwningTypeID::getTypeID(), {}), hooks(hooks) {
    // MLIR knows a trait only by its address, so Rust is asked by name, once.
#define ASK(Trait) traits.append(opsmithTraitHook(&hooks, wrap(StringRef(#Trait))), TypeID::get<OpTrait::Trait>())
    ASK(IsTerminator), ASK(IsCommutative), ASK(IsIsolatedFromAbove);
    ASK(NoTerminator), ASK(HasRecursiveMemoryEffects), ASK(SymbolTable);
    ASK(ConstantLike), ASK(ReturnLike), ASK(AutomaticAllocationScope), ASK(AffineScope);
#undef ASK
  }

  LogicalResult foldHook(Operation *op, ArrayRef<Attribute> constants, SmallVectorImpl<OpFoldResult> &results) final {
    MlirValue value{};
    MlirAttribute constant{};
    if (!opsmithFoldHook(&hooks, wrap(op), constants.data(), constants.size(), &value, &constant))
      return failure();
    results.push_back(value.ptr ? OpFoldResult(unwrap(value)) : OpFoldResult(unwrap(constant)));
    return success();
  }
  void getCanonicalizationPatterns(RewritePatternSet &, MLIRContext *) final {}
  bool hasTrait(TypeID id) final { return llvm::is_contained(traits, id); }
  OperationName::ParseAssemblyFn getParseAssemblyFn() final {
    return [this](OpAsmParser &parser, OperationState &state) {
      Parse parse{parser, &state, {}};
      return success(opsmithParseHook(&hooks, wrap(parser.getContext()), &parse));
    };
  }
  void printAssembly(Operation *op, OpAsmPrinter &printer, StringRef) final { opsmithPrintHook(&hooks, wrap(op), &printer); }
  LogicalResult verifyInvariants(Operation *) final { return success(); }
  // After the ops inside it, so that Rust's verifiers can rely on those.
  LogicalResult verifyRegionInvariants(Operation *op) final {
    bool isolated = !hasTrait(TypeID::get<OpTrait::IsIsolatedFromAbove>()) || succeeded(OpTrait::impl::verifyIsIsolatedFromAbove(op));
    bool symbols = !hasTrait(TypeID::get<OpTrait::SymbolTable>()) || succeeded(detail::verifySymbolTable(op));
    return success(isolated && symbols && opsmithVerifyHook(&hooks, wrap(op)) && succeeded(verifyInterfaces(op)));
  }

  std::optional<Attribute> getInherentAttr(Operation *op, StringRef name) final {
    Attribute found = dictionary(op) ? dictionary(op).get(name) : Attribute();
    return found || llvm::is_contained(getAttributeNames(), name) ? std::optional(found) : std::nullopt;
  }
  void setInherentAttr(Operation *op, StringAttr name, Attribute value) final {
    NamedAttrList list(dictionary(op));
    value ? list.set(name, value) : list.erase(name);
    store(dictionary(op), list, op->getContext());
  }
  void populateInherentAttrs(Operation *op, NamedAttrList &list) final { list.append(NamedAttrList(dictionary(op))); }
  LogicalResult setPropertiesFromAttr(OperationName, OpaqueProperties storage, Attribute given,
                                      function_ref<InFlightDiagnostic()> emitError) final {
    if (!isa<DictionaryAttr>(given))
      return emitError() << "expected a dictionary of properties";
    NamedAttrList list(dictionary(storage));
    for (NamedAttribute entry : cast<DictionaryAttr>(given))
      list.set(entry.getName(), entry.getValue());
    store(dictionary(storage), list, given.getContext());
    return success();
  }
  void initProperties(OperationName, OpaqueProperties storage, OpaqueProperties init) final {
    hasBeenMade.store(true, std::memory_order_relaxed);
    dictionary(storage) = init ? dictionary(init) : defaults;
  }
  Attribute getPropertiesAsAttr(Operation *op) final { return dictionary(op); }
  int getOpPropertyByteSize() final { return sizeof(DictionaryAttr); }
  void copyProperties(OpaqueProperties to, OpaqueProperties from) final { dictionary(to) = dictionary(from); }
  bool compareProperties(OpaqueProperties left, OpaqueProperties right) final { return dictionary(left) == dictionary(right); }
  llvm::hash_code hashProperties(OpaqueProperties storage) final { return hash_value(dictionary(storage)); }
  void deleteProperties(OpaqueProperties) final {}
  void populateDefaultAttrs(const OperationName &, NamedAttrList &) final {}
  void populateDefaultProperties(OperationName, OpaqueProperties) final {}
  LogicalResult verifyInherentAttrs(OperationName, NamedAttrList &, function_ref<InFlightDiagnostic()>) final { return success(); }
};

inline const DeclaredOp &declared(OperationName name) {
  return *static_cast<DeclaredOp *>(static_cast<OperationName::Impl *>(name.getAsOpaquePointer()));
}
inline const DeclaredOp &declared(Operation *op) { return declared(op->getName()); }

// A class for any declared op, so that an interface lends it its default methods.
template <typename Self, template <typename> class... Traits> struct View : Op<Self, Traits...> {
  using Op<Self, Traits...>::Op;
  static bool classof(Operation *) { return true; }
  const Hooks *hooks() { return &declared(this->getOperation()).hooks; }
  MlirOperation raw() { return wrap(this->getOperation()); }
};

} // namespace opsmith
