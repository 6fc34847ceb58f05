// The interfaces through which stock passes see into a declared op. Each method only forwards.
#include "declared.h"

#include "mlir/Interfaces/CastInterfaces.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace opsmith;

namespace {

template <typename Self, template <typename> class... Traits> struct WithSignature : View<Self, ArgAndResultAttrsOpInterface::Trait, Traits...> {
  using View<Self, ArgAndResultAttrsOpInterface::Trait, Traits...>::View;
  ArrayAttr getArgAttrsAttr() { return dyn_cast_or_null<ArrayAttr>((*this)->getAttr("arg_attrs")); }
  ArrayAttr getResAttrsAttr() { return dyn_cast_or_null<ArrayAttr>((*this)->getAttr("res_attrs")); }
  void setArgAttrsAttr(ArrayAttr list) { (*this)->setAttr("arg_attrs", list); }
  void setResAttrsAttr(ArrayAttr list) { (*this)->setAttr("res_attrs", list); }
  Attribute removeArgAttrsAttr() { return (*this)->removeAttr("arg_attrs"); }
  Attribute removeResAttrsAttr() { return (*this)->removeAttr("res_attrs"); }
};

struct Effects : MemoryEffectOpInterface::FallbackModel<Effects> {
  void getEffects(Operation *op, EffectList &effects) const { opsmithEffectsHook(&declared(op).hooks, wrap(op), &effects); }
};

struct Pure : ConditionallySpeculatable::FallbackModel<Pure> {
  Speculation::Speculatability getSpeculatability(Operation *) const { return Speculation::RecursivelySpeculatable; }
};

struct Cast : CastOpInterface::FallbackModel<Cast> {
  static bool areCastCompatible(TypeRange, TypeRange) { return true; }
};

struct Function : WithSignature<Function, SymbolOpInterface::Trait, CallableOpInterface::Trait, FunctionOpInterface::Trait> {
  using WithSignature::WithSignature;
  FunctionType getFunctionType() { return cast<FunctionType>((*this)->getAttrOfType<TypeAttr>("function_type").getValue()); }
  void setFunctionTypeAttr(TypeAttr type) { (*this)->setAttr("function_type", type); }
  ArrayRef<Type> getArgumentTypes() { return getFunctionType().getInputs(); }
  ArrayRef<Type> getResultTypes() { return getFunctionType().getResults(); }
  Region *getCallableRegion() { return isExternal() ? nullptr : &getFunctionBody(); }
  bool isDeclaration() { return isExternal(); }
};

struct Call : WithSignature<Call, CallOpInterface::Trait, SymbolUserOpInterface::Trait> {
  using WithSignature::WithSignature;
  StringRef name() { return unwrap(opsmithCalleeHook(hooks())); }
  CallInterfaceCallable getCallableForCallee() { return (*this)->getAttrOfType<SymbolRefAttr>(name()); }
  void setCalleeFromCallable(CallInterfaceCallable callee) { (*this)->setAttr(name(), cast<SymbolRefAttr>(callee)); }
  OperandRange getArgOperands() { return (*this)->getOperands(); }
  MutableOperandRange getArgOperandsMutable() { return MutableOperandRange(getOperation()); }
  LogicalResult verifySymbolUses(SymbolTableCollection &symbols) {
    return success(opsmithVerifyCallHook(hooks(), raw(), wrap(resolveCallableInTable(&symbols))));
  }
};

struct Branch : View<Branch, BranchOpInterface::Trait> {
  using View::View;
  SuccessorOperands getSuccessorOperands(unsigned successor) {
    Segment segment = opsmithSuccessorOperandsHook(hooks(), raw(), successor);
    SmallVector<MutableOperandRange::OperandSegment, 1> sizes;
    if (segment.number >= 0)
      sizes.emplace_back(segment.number, NamedAttribute("operandSegmentSizes", (*this)->getAttr("operandSegmentSizes")));
    return SuccessorOperands(MutableOperandRange(getOperation(), segment.start, segment.length, sizes));
  }
  Block *getSuccessorForOperands(ArrayRef<Attribute> constants) {
    intptr_t chosen = opsmithChoiceHook(hooks(), raw(), constants.data(), constants.size());
    return chosen < 0 ? nullptr : (*this)->getSuccessor(chosen);
  }
};

struct Regions : View<Regions, RegionBranchOpInterface::Trait> {
  using View::View;
  using RegionBranchOpInterface::Trait<Regions>::getSuccessorRegions;
  OperandRange getEntrySuccessorOperands(RegionSuccessor) { return (*this)->getOperands().take_back(opsmithCarriedHook(hooks(), raw())); }
  void getEntrySuccessorRegions(ArrayRef<Attribute> constants, SmallVectorImpl<RegionSuccessor> &next) {
    opsmithFlowHook(hooks(), raw(), /*isEntry=*/true, constants.data(), constants.size(), &next);
  }
  void getSuccessorRegions(RegionBranchPoint from, SmallVectorImpl<RegionSuccessor> &next) {
    opsmithFlowHook(hooks(), raw(), from.isParent(), nullptr, 0, &next);
  }
  void getRegionInvocationBounds(ArrayRef<Attribute>, SmallVectorImpl<InvocationBounds> &bounds) {
    bool repeats = isa<LoopLikeOpInterface>(getOperation());
    bounds.append((*this)->getNumRegions(), repeats ? InvocationBounds::getUnknown() : InvocationBounds(0, 1));
  }
};

struct Loop : View<Loop, LoopLikeOpInterface::Trait> {
  using View::View;
  SmallVector<Region *> getLoopRegions() { return {&(*this)->getRegion(0)}; }
};

struct Return : View<Return, RegionBranchTerminatorOpInterface::Trait> {
  using View::View;
  MutableOperandRange getMutableSuccessorOperands(RegionSuccessor) { return MutableOperandRange(getOperation()); }
};

} // namespace

void opsmith::addInterfaces(const Hooks &hooks, detail::InterfaceMap &map) {
  auto has = [&](StringRef name) { return opsmithTraitHook(&hooks, wrap(name)); };
  map.insertModels<Effects>();
  if (has("ConditionallySpeculatable"))
    map.insertModels<Pure>();
  if (has("BufferizableOpInterface"))
    addBufferization(map);
  else if (has("RepetitiveRegions"))
    addRepetition(map);
  if (has("CastOpInterface"))
    map.insertModels<Cast>();
  if (has("FunctionOpInterface"))
    map.insertModels<SymbolOpInterface::Model<Function>, ArgAndResultAttrsOpInterface::Model<Function>,
                     CallableOpInterface::Model<Function>, FunctionOpInterface::Model<Function>>();
  if (has("CallOpInterface"))
    map.insertModels<ArgAndResultAttrsOpInterface::Model<Call>, CallOpInterface::Model<Call>, SymbolUserOpInterface::Model<Call>>();
  if (has("BranchOpInterface"))
    map.insertModels<BranchOpInterface::Model<Branch>>();
  if (has("RegionBranchOpInterface") || has("LoopLikeOpInterface"))
    map.insertModels<RegionBranchOpInterface::Model<Regions>>();
  if (has("LoopLikeOpInterface"))
    map.insertModels<LoopLikeOpInterface::Model<Loop>>();
  if (has("ReturnLike"))
    map.insertModels<RegionBranchTerminatorOpInterface::Model<Return>>();
}

LogicalResult opsmith::verifyInterfaces(Operation *op) {
  if (op->getName().hasInterface<FunctionOpInterface>())
    return success(succeeded(SymbolOpInterface::Trait<Function>::verifyTrait(op)) && succeeded(FunctionOpInterface::Trait<Function>::verifyTrait(op)));
  if (isa<BranchOpInterface>(op))
    return BranchOpInterface::Trait<Branch>::verifyTrait(op);
  return isa<RegionBranchOpInterface>(op) ? detail::verifyRegionBranchOpInterface(op) : success();
}

extern "C" {

// A negative `operand` stands for all memory.
void opsmithAddAccess(EffectList *effects, MlirOperation op, intptr_t operand, bool writes) {
  auto *effect = writes ? static_cast<MemoryEffects::Effect *>(MemoryEffects::Write::get()) : MemoryEffects::Read::get();
  operand < 0 ? effects->emplace_back(effect) : effects->emplace_back(effect, &unwrap(op)->getOpOperand(operand));
}

void opsmithAddAllocation(EffectList *effects, MlirValue result) {
  effects->emplace_back(MemoryEffects::Allocate::get(), cast<OpResult>(unwrap(result)));
}

void opsmithFlowIntoRegion(SmallVectorImpl<RegionSuccessor> *next, MlirRegion region, size_t carried) {
  next->emplace_back(unwrap(region), unwrap(region)->getArguments().take_back(carried));
}

void opsmithFlowOut(SmallVectorImpl<RegionSuccessor> *next, MlirOperation op) { next->emplace_back(unwrap(op), unwrap(op)->getResults()); }
}
