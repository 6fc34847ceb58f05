// What MLIR's C API lacks. Each function only forwards: the decisions are made in Rust.
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Pass.h"
#include "mlir/CAPI/Rewrite.h"
#include "mlir/CAPI/Support.h"
#include "mlir/CAPI/Utils.h"
#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassInstrumentation.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Support/ThreadPool.h"
#include "llvm/TargetParser/AArch64TargetParser.h"

using namespace mlir;

namespace {

template <typename T> ArrayRef<T> list(const void *items, size_t count) { return {static_cast<const T *>(items), count}; }

const PassRegistryEntry *stockPass(MlirStringRef name) {
  const PassRegistryEntry *pipeline = PassPipelineInfo::lookup(unwrap(name));
  return pipeline ? pipeline : PassInfo::lookup(unwrap(name));
}

struct FailureWatcher : PassInstrumentation {
  MlirStringCallback write;
  void *data;
  FailureWatcher(MlirStringCallback write, void *data) : write(write), data(data) {}
  void runAfterPassFailed(Pass *pass, Operation *) final { detail::CallbackOstream(write, data) << pass->getArgument() << " "; }
};

using Condition = bool (*)(const void *, MlirOperation);

// A stock pattern that applies only where Rust agrees.
struct Conditional final : RewritePattern {
  std::unique_ptr<RewritePattern> pattern;
  Condition holds;
  const void *data;
  Conditional(std::unique_ptr<RewritePattern> &pattern, Condition holds, const void *data)
      : RewritePattern(*pattern), pattern(std::move(pattern)), holds(holds), data(data) {}
  LogicalResult matchAndRewrite(Operation *op, PatternRewriter &rewriter) const final {
    return holds(data, wrap(op)) ? pattern->matchAndRewrite(op, rewriter) : failure();
  }
};

} // namespace

extern "C" {

void opsmithInitializeTargets() {
  llvm::InitializeAllTargetInfos();
  llvm::InitializeAllTargets();
  llvm::InitializeAllTargetMCs();
  llvm::InitializeAllAsmPrinters();
  llvm::InitializeAllAsmParsers();
}

// Lists the CPUs of `triple`, and what `cpu` with `features` can do. An empty `cpu` is none.
void opsmithDescribeCpu(const llvm::Target *target, const char *triple, const char *cpu, const char *features,
                        MlirStringCallback add, void *cpus, void *enabled) {
  std::unique_ptr<llvm::MCSubtargetInfo> info(target->createMCSubtargetInfo(llvm::Triple(triple), "", ""));
  for (auto &each : info->getAllProcessorDescriptions())
    add(wrap(StringRef(each.Key)), cpus);
  if (info->getTargetTriple().isAArch64())
    for (auto &alias : llvm::AArch64::CpuAliases)
      add(wrap(alias.AltName), cpus);
  info->setDefaultFeatures(llvm::AArch64::resolveCPUAlias(cpu), /*TuneCPU=*/"",
                           (info->getFeatureString() + "," + features).str());
  for (auto &each : info->getEnabledProcessorFeatures())
    add(wrap(StringRef(each.Key)), enabled);
}

MlirStringRef opsmithElementBytes(MlirAttribute attribute) {
  ArrayRef<char> bytes;
  if (auto dense = dyn_cast<DenseIntOrFPElementsAttr>(unwrap(attribute)))
    bytes = dense.getRawData();
  else if (auto resource = dyn_cast<DenseResourceElementsAttr>(unwrap(attribute)))
    bytes = resource.getData();
  return {bytes.data(), bytes.size()};
}

bool opsmithIsThreaded(MlirContext context) { return unwrap(context)->isMultithreadingEnabled(); }

MlirLlvmThreadPool opsmithCreateThreadPool(void (*beforeEachTask)()) {
  struct Pool : llvm::ThreadPoolInterface {
    void (*before)();
    llvm::DefaultThreadPool inner;
    explicit Pool(void (*before)()) : before(before) {}
    void wait() override { inner.wait(); }
    void wait(llvm::ThreadPoolTaskGroup &group) override { inner.wait(group); }
    unsigned getMaxConcurrency() const override { return inner.getMaxConcurrency(); }
    void asyncEnqueue(llvm::unique_function<void()> task, llvm::ThreadPoolTaskGroup *group) override {
      auto both = [this, task = std::move(task)]() mutable { before(), task(); };
      group ? inner.async(*group, std::move(both)) : inner.async(std::move(both));
    }
  };
  return wrap(static_cast<llvm::ThreadPoolInterface *>(new Pool(beforeEachTask)));
}

MlirModule opsmithParseModule(MlirContext context, MlirStringRef source, MlirStringRef name) {
  ParserConfig config(unwrap(context), /*verifyAfterParse=*/false);
  return wrap(parseSourceString<ModuleOp>(unwrap(source), config, unwrap(name)).release());
}

// The reader copies no resource out of a source that has a shared owner.
MlirModule opsmithReadInPlace(MlirContext context, MlirStringRef bytecode, MlirStringRef name) {
  auto owner = std::make_shared<llvm::SourceMgr>();
  owner->AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(unwrap(bytecode), unwrap(name), /*RequiresNullTerminator=*/false), {});
  return wrap(parseSourceFile<ModuleOp>(owner, ParserConfig(unwrap(context), /*verifyAfterParse=*/false)).release());
}

//===-- Stock passes --===//

// Only the parser of a command-line option can list the registry, and only while it has no name.
void opsmithListPasses(MlirStringCallback write, void *data) {
  PassNameCLParser parser("opsmith-passes", "");
  llvm::cl::Option *option = llvm::cl::getRegisteredOptions()["opsmith-passes"];
  option->removeArgument();
  option->ArgStr = "";
  SmallVector<StringRef> names;
  option->getExtraOptionNames(names);
  for (StringRef name : names)
    detail::CallbackOstream(write, data) << name << " " << stockPass(wrap(name))->getPassDescription() << '\0';
}

// Unlike a textual pipeline, it nests the pass under the op that it runs on.
bool opsmithAddPass(MlirPassManager manager, MlirStringRef name, MlirStringRef options, MlirStringCallback write, void *data) {
  unwrap(manager)->setNesting(OpPassManager::Nesting::Implicit);
  auto complain = [&](const Twine &problem) { return detail::CallbackOstream(write, data) << problem, failure(); };
  return stockPass(name) && succeeded(stockPass(name)->addToPipeline(*unwrap(manager), unwrap(options), complain));
}

// The C API prints around every pass or none.
void opsmithPrintIR(MlirPassManager manager, bool (*includes)(const void *, MlirStringRef), const void *before, const void *after,
                    bool wholeModule, bool onlyOnChange, bool onlyOnFailure, MlirOpPrintingFlags flags) {
  auto among = [=](const void *passes) { return [=](Pass *pass, Operation *) { return includes(passes, wrap(pass->getArgument())); }; };
  unwrap(manager)->enableIRPrinting(among(before), among(after), wholeModule, onlyOnChange, onlyOnFailure, llvm::errs(), *unwrap(flags));
}

void opsmithListDialects(MlirContext context, MlirStringCallback write, void *data) {
  for (StringRef name : unwrap(context)->getAvailableDialects())
    detail::CallbackOstream(write, data) << name << " ";
}

void opsmithWatchFailures(MlirPassManager manager, MlirStringCallback write, void *data) {
  unwrap(manager)->addInstrumentation(std::make_unique<FailureWatcher>(write, data));
}

// The canonicalizations for whose root and name `choose` gives data. The caller owns the set.
MlirFrozenRewritePatternSet opsmithChoosePatterns(MlirContext wrapped, const void *(*choose)(void *, MlirStringRef, MlirStringRef),
                                                  void *chooser, Condition holds) {
  MLIRContext *context = unwrap(wrapped);
  RewritePatternSet all(context), chosen(context);
  for (Dialect *dialect : context->getLoadedDialects())
    dialect->getCanonicalizationPatterns(all);
  for (RegisteredOperationName op : context->getRegisteredOperations())
    op.getCanonicalizationPatterns(all, context);
  for (auto &pattern : all.getNativePatterns()) {
    StringRef root = pattern->getRootKind() ? pattern->getRootKind()->getStringRef() : "";
    if (const void *data = choose(chooser, wrap(root), wrap(pattern->getDebugName())))
      chosen.add(std::make_unique<Conditional>(pattern, holds, data));
  }
  return wrap(new FrozenRewritePatternSet(std::move(chosen)));
}

//===-- Ops --===//

// Null unless the op is registered or its dialect is open.
const void *opsmithLookUpOp(MlirContext context, MlirStringRef name) {
  Dialect *dialect = unwrap(context)->getOrLoadDialect(unwrap(name).split('.').first);
  OperationName found(unwrap(name), unwrap(context));
  return found.isRegistered() || (dialect && dialect->allowsUnknownOperations()) ? found.getAsOpaquePointer() : nullptr;
}

// Unlike `mlirOperationCreate`, it looks up no name and makes no dictionary.
MlirOperation opsmithCreateOp(const void *name, MlirLocation location, const MlirValue *operands, size_t operandCount,
                              const MlirType *results, size_t resultCount, const MlirBlock *successors, size_t successorCount,
                              unsigned regions, MlirAttribute noAttributes) {
  return wrap(Operation::create(unwrap(location), OperationName::getFromOpaquePointer(name), list<Type>(results, resultCount),
                                list<Value>(operands, operandCount), cast<DictionaryAttr>(unwrap(noAttributes)), nullptr,
                                list<Block *>(successors, successorCount), regions));
}

void opsmithCopyProperties(MlirOperation to, MlirOperation from) {
  if (unwrap(from)->getPropertiesStorageSize())
    unwrap(to)->copyProperties(unwrap(from)->getPropertiesStorage());
}

void opsmithSetAttribute(MlirOperation op, MlirAttribute name, MlirAttribute value) {
  unwrap(op)->setAttr(cast<StringAttr>(unwrap(name)), unwrap(value));
}

MlirOperation opsmithPreviousOp(MlirOperation op) { return wrap(unwrap(op)->getPrevNode()); }
MlirOperation opsmithLastOp(MlirBlock block) { return wrap(unwrap(block)->empty() ? nullptr : &unwrap(block)->back()); }
MlirAttribute opsmithProperties(MlirOperation op) { return wrap(unwrap(op)->getPropertiesAsAttribute()); }
bool opsmithHasDialect(MlirOperation op) { return unwrap(op)->getDialect(); }
bool opsmithIsTerminator(MlirOperation op) { return unwrap(op)->hasTrait<OpTrait::IsTerminator>(); }
bool opsmithIsElementwise(MlirOperation op) { return unwrap(op)->hasTrait<OpTrait::Elementwise>(); }
bool opsmithIsIsolated(MlirOperation op) { return unwrap(op)->hasTrait<OpTrait::IsIsolatedFromAbove>(); }
bool opsmithIsCallable(MlirOperation op) { return isa<CallableOpInterface>(unwrap(op)); }
bool opsmithIsFunction(MlirOperation op) { return isa<FunctionOpInterface>(unwrap(op)); }
bool opsmithIsReturnLike(MlirOperation op) { return unwrap(op)->hasTrait<OpTrait::ReturnLike>(); }

bool opsmithIsControlFlow(MlirOperation op) {
  return isa<BranchOpInterface, CallOpInterface, RegionBranchOpInterface, RegionBranchTerminatorOpInterface>(unwrap(op));
}

bool opsmithIsEffectFree(MlirOperation op) { return isMemoryEffectFree(unwrap(op)); }
bool opsmithWouldBeDead(MlirOperation op) { return wouldOpBeTriviallyDead(unwrap(op)); }

bool opsmithVerifyInvariants(MlirOperation wrapped) {
  Operation *op = unwrap(wrapped);
  return succeeded(op->getName().verifyInvariants(op)) && succeeded(op->getName().verifyRegionInvariants(op));
}

MlirBlock opsmithOutermostBlock(MlirBlock wrapped) {
  Block *block = unwrap(wrapped);
  while (block->getParentOp() && block->getParentOp()->getBlock())
    block = block->getParentOp()->getBlock();
  return wrap(block);
}

//===-- Blocks --===//

// Moves `first` and the ops after it to the end of `to`.
void opsmithMoveOps(MlirOperation first, MlirBlock to) {
  auto &ops = unwrap(first)->getBlock()->getOperations();
  unwrap(to)->getOperations().splice(unwrap(to)->end(), ops, unwrap(first)->getIterator(), ops.end());
}

void opsmithRedirectBranches(MlirBlock from, MlirBlock to) { unwrap(from)->replaceAllUsesWith(unwrap(to)); }

bool opsmithHasOtherPredecessor(MlirBlock block) {
  return llvm::any_of(unwrap(block)->getPredecessors(), [&](Block *other) { return other != unwrap(block); });
}

void opsmithCopyRegion(MlirRegion from, MlirRegion to) {
  IRMapping mapping;
  unwrap(from)->cloneInto(unwrap(to), mapping);
}

//===-- linalg --===//

// Gives the maps, and for each loop whether it is a reduction. Null for any other op.
MlirAttribute opsmithLinalgStructure(MlirOperation op, MlirAttribute *reduces, size_t *inputs) {
  auto linalg = dyn_cast<linalg::LinalgOp>(unwrap(op));
  if (!linalg)
    return {};
  auto isReduction = [](utils::IteratorType kind) -> int64_t { return kind == utils::IteratorType::reduction; };
  *reduces = wrap(DenseI64ArrayAttr::get(linalg.getContext(), llvm::map_to_vector(linalg.getIteratorTypesArray(), isReduction)));
  *inputs = linalg.getNumDpsInputs();
  return wrap(linalg.getIndexingMaps());
}

// Builds the body of a named op in `block`. Unlike the C API, it reports unsupported types.
bool opsmithLinalgBuildBody(MlirOperation op, MlirBlock block) {
  auto linalg = dyn_cast<linalg::LinalgOp>(unwrap(op));
  if (!linalg || !linalg.getRegionBuilder())
    return false;
  bool failed = false;
  auto builder = ImplicitLocOpBuilder::atBlockEnd(linalg.getLoc(), unwrap(block));
  linalg.getRegionBuilder()(builder, *unwrap(block), linalg->getAttrDictionary().getValue(), [&] {
    failed = true;
    return mlir::emitError(linalg.getLoc());
  });
  return !failed;
}
}
