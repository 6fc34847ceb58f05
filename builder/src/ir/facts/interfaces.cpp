// MLIR's interfaces of control flow and calls, for facts/interfaces.rs. Each function only forwards.
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"

using namespace mlir;

// Some adjacent operands of an op.
struct Span {
  size_t start, count;
};

using TakeEdge = void (*)(void *, Span, MlirRegion, const MlirValue *, size_t);

static Span span(OperandRange operands) {
  return {operands.empty() ? 0 : operands.getBeginOperandIndex(), operands.size()};
}

extern "C" {

bool opsmithFlowIsBranch(MlirOperation op) { return isa<BranchOpInterface>(unwrap(op)); }
bool opsmithFlowIsRegionBranch(MlirOperation op) { return isa<RegionBranchOpInterface>(unwrap(op)); }
bool opsmithFlowIsRegionExit(MlirOperation op) { return isa<RegionBranchTerminatorOpInterface>(unwrap(op)); }
bool opsmithFlowIsReturn(MlirOperation op) { return unwrap(op)->hasTrait<OpTrait::ReturnLike>(); }
bool opsmithFlowIsCall(MlirOperation op) { return isa<CallOpInterface>(unwrap(op)); }
bool opsmithFlowIsCallable(MlirOperation op) { return isa<CallableOpInterface>(unwrap(op)); }
bool opsmithFlowIsSymbolTable(MlirOperation op) { return unwrap(op)->hasTrait<OpTrait::SymbolTable>(); }

bool opsmithFlowIsPrivate(MlirOperation op) {
  auto symbol = dyn_cast<SymbolOpInterface>(unwrap(op));
  return symbol && symbol.isPrivate();
}

Span opsmithFlowSuccessorOperands(MlirOperation op, unsigned successor, size_t *produced) {
  SuccessorOperands operands = cast<BranchOpInterface>(unwrap(op)).getSuccessorOperands(successor);
  *produced = operands.getProducedOperandCount();
  return span(operands.getForwardedOperands());
}

// `from` is `op` itself, or a terminator of one of its regions.
void opsmithFlowRegionEdges(MlirOperation op, MlirOperation from, TakeEdge take, void *data) {
  auto branch = cast<RegionBranchOpInterface>(unwrap(op));
  RegionBranchPoint point = RegionBranchPoint::parent();
  if (from.ptr != op.ptr)
    point = cast<RegionBranchTerminatorOpInterface>(unwrap(from));
  SmallVector<RegionSuccessor> successors;
  branch.getSuccessorRegions(point, successors);
  for (RegionSuccessor successor : successors) {
    SmallVector<MlirValue> inputs;
    for (Value input : successor.getSuccessorInputs())
      inputs.push_back(wrap(input));
    Region *region = successor.isParent() ? nullptr : successor.getSuccessor();
    take(data, span(branch.getSuccessorOperands(point, successor)), wrap(region), inputs.data(), inputs.size());
  }
}

MlirAttribute opsmithFlowCallee(MlirOperation op, Span *arguments) {
  auto call = cast<CallOpInterface>(unwrap(op));
  *arguments = span(call.getArgOperands());
  return wrap(Attribute(dyn_cast_if_present<SymbolRefAttr>(call.getCallableForCallee())));
}

MlirRegion opsmithFlowCallableRegion(MlirOperation op) {
  return wrap(cast<CallableOpInterface>(unwrap(op)).getCallableRegion());
}

// Gives the last name of each reference to a symbol, once for each attribute that holds it.
void opsmithFlowSymbolUses(MlirOperation raw, MlirStringCallback take, void *data) {
  Operation *op = unwrap(raw);
  auto visit = [&](Attribute attribute) {
    attribute.walk<WalkOrder::PreOrder>([&](SymbolRefAttr use) {
      take(wrap(use.getLeafReference().getValue()), data);
      return WalkResult::skip();
    });
  };
  for (NamedAttribute attribute : op->getAttrs())
    visit(attribute.getValue());
  if (Attribute properties = op->isRegistered() ? Attribute() : op->getPropertiesAsAttribute())
    visit(properties);
}
}
