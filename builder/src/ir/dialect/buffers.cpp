// Lets stock bufferization turn a declared op on tensors into the same op on memrefs.
// Rust says which buffer each result gets, and builds its sizes.
#include "declared.h"

#include "mlir/Dialect/Bufferization/IR/BufferizableOpInterface.h"

using namespace opsmith;
using namespace mlir::bufferization;

namespace {

// Implemented in buffers.rs.
struct Output {
  size_t position;
  bool isPassed;
};
extern "C" void opsmithOutputsHook(const Hooks *, MlirOperation, Output *);
extern "C" bool opsmithSizesHook(const Hooks *, MlirOperation, SmallVectorImpl<Value> *);

struct Buffers : View<Buffers, BufferizableOpInterface::Trait> {
  using View::View;

  SmallVector<Output> outputs() {
    SmallVector<Output> all((*this)->getNumResults());
    opsmithOutputsHook(hooks(), raw(), all.data());
    return all;
  }

  AliasingValueList getAliasingValues(OpOperand &operand, const AnalysisState &) {
    AliasingValueList aliases;
    for (auto [result, found] : llvm::zip((*this)->getResults(), outputs()))
      if (found.isPassed && found.position == operand.getOperandNumber())
        aliases.addAlias({result, BufferRelation::Equivalent});
    return aliases;
  }
  AliasingOpOperandList getAliasingOpOperands(Value value, const AnalysisState &) {
    AliasingOpOperandList aliases;
    if (auto result = dyn_cast<OpResult>(value))
      if (Output found = outputs()[result.getResultNumber()]; found.isPassed && found.position < (*this)->getNumOperands())
        aliases.addAlias({&(*this)->getOpOperand(found.position), BufferRelation::Equivalent});
    return aliases;
  }
  bool bufferizesToMemoryRead(OpOperand &, const AnalysisState &) { return true; }
  bool bufferizesToMemoryWrite(OpOperand &operand, const AnalysisState &state) { return getAliasingValues(operand, state).getNumAliases(); }
  bool bufferizesToAllocation(Value value) { return isa<OpResult>(value) && !outputs()[cast<OpResult>(value).getResultNumber()].isPassed; }
  bool isRepetitiveRegion(unsigned) { return true; }

  FailureOr<BufferLikeType> getBufferType(Value value, const BufferizationOptions &options, const BufferizationState &state, SmallVector<Value> &stack) {
    if (!bufferizesToAllocation(value))
      return bufferization::detail::defaultGetBufferType(value, options, state, stack);
    auto type = cast<TensorType>(value.getType());
    return cast<BufferLikeType>(getMemRefTypeWithStaticIdentityLayout(type, options.defaultMemorySpaceFn(type).value_or(Attribute())));
  }

  LogicalResult bufferize(RewriterBase &rewriter, const BufferizationOptions &options, BufferizationState &state) {
    Operation *op = getOperation(), *mark = op->getPrevNode();
    SmallVector<Value> sizes, operands, buffers, stack;
    if (!opsmithSizesHook(hooks(), raw(), &sizes))
      return failure();
    for (Operation *added = op->getPrevNode(); added != mark && rewriter.getListener(); added = added->getPrevNode())
      rewriter.getListener()->notifyOperationInserted(added, {});
    for (Value operand : op->getOperands()) {
      FailureOr<Value> buffer = isa<TensorType>(operand.getType()) ? getBuffer(rewriter, operand, options, state) : operand;
      if (failed(buffer))
        return failure();
      operands.push_back(*buffer);
    }
    SmallVector<Value> passed(operands);
    ArrayRef<Value> unused(sizes);
    for (auto [result, found] : llvm::zip(op->getResults(), outputs())) {
      if (found.isPassed) {
        buffers.push_back(passed[found.position]);
        continue;
      }
      auto type = cast<MemRefType>(*getBufferType(result, options, state, stack));
      FailureOr<Value> buffer = options.createAlloc(rewriter, op->getLoc(), type, unused.take_front(type.getNumDynamicDims()));
      if (failed(buffer))
        return failure();
      unused = unused.drop_front(type.getNumDynamicDims());
      operands.insert(operands.begin() + found.position, buffers.emplace_back(*buffer));
    }
    OperationState draft(op->getLoc(), op->getName(), operands, {}, op->getAttrDictionary().getValue());
    for (Region &region : op->getRegions())
      draft.addRegion()->takeBody(region);
    rewriter.create(draft);
    replaceOpWithBufferizedValues(rewriter, op, buffers);
    return success();
  }
};

// It stays as an unknown op does, but its regions may run many times, so they cannot write an outer tensor in place.
struct Repeats : View<Repeats, BufferizableOpInterface::Trait> {
  using View::View;
  bool isRepetitiveRegion(unsigned) { return true; }
  bool bufferizesToMemoryRead(OpOperand &, const AnalysisState &) { return true; }
  bool bufferizesToMemoryWrite(OpOperand &, const AnalysisState &) { return true; }
  bool isWritable(Value, const AnalysisState &) { return false; }
  AliasingValueList getAliasingValues(OpOperand &operand, const AnalysisState &) { return bufferization::detail::unknownGetAliasingValues(operand); }
  AliasingOpOperandList getAliasingOpOperands(Value value, const AnalysisState &) { return bufferization::detail::unknownGetAliasingOpOperands(value); }
  LogicalResult bufferize(RewriterBase &, const BufferizationOptions &, BufferizationState &) { return success(); }
};

} // namespace

void opsmith::addBufferization(mlir::detail::InterfaceMap &map) { map.insertModels<BufferizableOpInterface::Model<Buffers>>(); }
void opsmith::addRepetition(mlir::detail::InterfaceMap &map) { map.insertModels<BufferizableOpInterface::Model<Repeats>>(); }

extern "C" void opsmithAddSize(SmallVectorImpl<Value> *sizes, MlirValue size) { sizes->push_back(unwrap(size)); }
