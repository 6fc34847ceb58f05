// What MLIR's C API lacks. Each function only forwards: the decisions are made in Rust.
#include "mlir/Bytecode/BytecodeImplementation.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Pass.h"
#include "mlir/CAPI/Rewrite.h"
#include "mlir/CAPI/Support.h"
#include "mlir/CAPI/Utils.h"
#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/ExtensibleDialect.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassInstrumentation.h"
#include "mlir/Transforms/InliningUtils.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Support/ThreadPool.h"
#include "llvm/TargetParser/AArch64TargetParser.h"

using namespace mlir;

// An op's custom syntax while it is read.
struct Parse {
  OpAsmParser &parser;
  OperationState &state;
  SmallVector<OpAsmParser::UnresolvedOperand> operands;
};

// A reference to a Rust trait object, which only Rust can read.
struct Hooks {
  const void *words[2];
};

using EffectList = SmallVectorImpl<MemoryEffects::EffectInstance>;

// Implemented in dialect/callbacks.rs.
extern "C" {
bool opsmithTraitHook(const Hooks *, MlirStringRef);
bool opsmithVerifyHook(const Hooks *, MlirOperation);
void opsmithEffectsHook(const Hooks *, MlirOperation, EffectList *);
bool opsmithInlineOpHook(MlirOperation);
bool opsmithInlineRegionHook();
bool opsmithFoldHook(const Hooks *, MlirOperation, MlirValue *, MlirAttribute *);
MlirOperation opsmithConstantHook(MlirAttribute, MlirType, MlirLocation);
bool opsmithParseHook(const Hooks *, MlirContext, Parse *);
void opsmithPrintHook(const Hooks *, MlirOperation, OpAsmPrinter *);
bool opsmithParametersHook(const void *, MlirAttribute);
MlirStringRef opsmithAliasHook(const Hooks *, MlirAttribute);
}

namespace {

// The properties of a declared op are one dictionary, which may be null.
DictionaryAttr &dictionary(OpaqueProperties storage) { return *storage.as<DictionaryAttr *>(); }
DictionaryAttr &dictionary(Operation *op) { return dictionary(op->getPropertiesStorage()); }

void store(DictionaryAttr &properties, NamedAttrList list, MLIRContext *context) {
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
#undef ASK
  }

  LogicalResult foldHook(Operation *op, ArrayRef<Attribute>, SmallVectorImpl<OpFoldResult> &results) final {
    MlirValue value{};
    MlirAttribute constant{};
    if (!opsmithFoldHook(&hooks, wrap(op), &value, &constant))
      return failure();
    results.push_back(value.ptr ? OpFoldResult(unwrap(value)) : OpFoldResult(unwrap(constant)));
    return success();
  }
  void getCanonicalizationPatterns(RewritePatternSet &, MLIRContext *) final {}
  bool hasTrait(TypeID id) final { return llvm::is_contained(traits, id); }
  OperationName::ParseAssemblyFn getParseAssemblyFn() final {
    return [this](OpAsmParser &parser, OperationState &state) {
      Parse parse{parser, state, {}};
      return success(opsmithParseHook(&hooks, wrap(parser.getContext()), &parse));
    };
  }
  void printAssembly(Operation *op, OpAsmPrinter &printer, StringRef) final { opsmithPrintHook(&hooks, wrap(op), &printer); }
  LogicalResult verifyInvariants(Operation *) final { return success(); }
  // After the ops inside it, so that Rust's verifiers can rely on those.
  LogicalResult verifyRegionInvariants(Operation *op) final {
    bool isolated = !hasTrait(TypeID::get<OpTrait::IsIsolatedFromAbove>()) || succeeded(OpTrait::impl::verifyIsIsolatedFromAbove(op));
    bool symbols = !hasTrait(TypeID::get<OpTrait::SymbolTable>()) || succeeded(detail::verifySymbolTable(op));
    return success(isolated && symbols && opsmithVerifyHook(&hooks, wrap(op)));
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

const DeclaredOp &declared(OperationName name) {
  return *static_cast<DeclaredOp *>(static_cast<OperationName::Impl *>(name.getAsOpaquePointer()));
}
const DeclaredOp &declared(Operation *op) { return declared(op->getName()); }

struct Effects : MemoryEffectOpInterface::FallbackModel<Effects> {
  void getEffects(Operation *op, EffectList &effects) const { opsmithEffectsHook(&declared(op).hooks, wrap(op), &effects); }
};

struct Bytecode : BytecodeOpInterface::FallbackModel<Bytecode> {
  static LogicalResult readProperties(DialectBytecodeReader &reader, OperationState &state) {
    return reader.readOptionalAttribute(state.propertiesAttr);
  }
  void writeProperties(Operation *op, DialectBytecodeWriter &writer) const { writer.writeOptionalAttribute(dictionary(op)); }
};

struct Inliner : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;
  bool isLegalToInline(Operation *op, Region *, bool, IRMapping &) const final { return opsmithInlineOpHook(wrap(op)); }
  bool isLegalToInline(Region *, Region *, bool, IRMapping &) const final { return opsmithInlineRegionHook(); }
};

// Tells a declared dialect from the others, and holds what Rust registered it with.
struct Declaration : DialectInterface::Base<Declaration> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Declaration)
  Declaration(Dialect *dialect, Hooks hooks) : Base(dialect), hooks(hooks) {}
  Hooks hooks;
};

struct Aliases : OpAsmDialectInterface {
  Aliases(Dialect *dialect, Hooks hooks) : OpAsmDialectInterface(dialect), hooks(hooks) {}
  Hooks hooks;
  AliasResult getAlias(Attribute attribute, raw_ostream &stream) const final {
    StringRef alias = unwrap(opsmithAliasHook(&hooks, wrap(attribute)));
    stream << alias;
    return alias.empty() ? AliasResult::NoAlias : AliasResult::FinalAlias;
  }
};

struct DeclaredDialect final : ExtensibleDialect {
  std::unique_ptr<SelfOwningTypeID> id;

  DeclaredDialect(StringRef name, MLIRContext *context, std::unique_ptr<SelfOwningTypeID> &id, Hooks hooks, bool open)
      : ExtensibleDialect(name, context, *id), id(std::move(id)) {
    allowUnknownOperations(open);
    allowUnknownTypes(open);
    addInterface<Inliner>();
    addInterface<Aliases>(hooks);
    addInterface<Declaration>(hooks);
  }

  template <typename Opaque, typename Result, typename Known, typename... Rest>
  Result parse(DialectAsmParser &parser, Known known, Rest... rest) const {
    StringRef keyword;
    Result result;
    if (succeeded(parser.parseOptionalKeyword(&keyword)) && (this->*known)(keyword, parser, result).has_value())
      return result;
    if (allowsUnknownTypes())
      return Opaque::get(StringAttr::get(getContext(), getNamespace()), parser.getFullSymbolSpec(), rest...);
    parser.emitError(parser.getNameLoc()) << "the dialect `" << getNamespace() << "` does not declare `" << keyword << "`";
    return {};
  }
  Type parseType(DialectAsmParser &parser) const final {
    return parse<OpaqueType, Type>(parser, &DeclaredDialect::parseOptionalDynamicType);
  }
  Attribute parseAttribute(DialectAsmParser &parser, Type type) const final {
    return parse<OpaqueAttr, Attribute>(parser, &DeclaredDialect::parseOptionalDynamicAttr, type ? type : NoneType::get(getContext()));
  }
  void printType(Type type, DialectAsmPrinter &printer) const final { (void)printIfDynamicType(type, printer); }
  void printAttribute(Attribute attribute, DialectAsmPrinter &printer) const final { (void)printIfDynamicAttr(attribute, printer); }
  Operation *materializeConstant(OpBuilder &builder, Attribute value, Type type, Location location) final {
    Operation *op = unwrap(opsmithConstantHook(wrap(value), wrap(type), wrap(location)));
    return op ? builder.insert(op) : nullptr;
  }
};

// What a piece of custom syntax gave: an error, nothing, or something.
int outcome(OptionalParseResult result) { return !result.has_value() ? 0 : succeeded(*result) ? 1 : -1; }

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

//===-- Declared dialects --===//

// `name` must last as long as the context.
MlirDialect opsmithAddDialect(MlirContext context, MlirStringRef name, const Hooks *hooks, bool open) {
  auto id = std::make_unique<SelfOwningTypeID>();
  return wrap(unwrap(context)->getOrLoadDialect(unwrap(name), *id, [&] {
    return std::make_unique<DeclaredDialect>(unwrap(name), unwrap(context), id, *hooks, open);
  }));
}

const Hooks *opsmithDialectHooks(MlirDialect dialect) {
  auto *found = unwrap(dialect)->getRegisteredInterface<Declaration>();
  return found ? &found->hooks : nullptr;
}

const Hooks *opsmithOpHooks(MlirOperation op) {
  bool isDeclared = unwrap(op)->isRegistered() && opsmithDialectHooks(wrap(unwrap(op)->getDialect()));
  return isDeclared ? &declared(unwrap(op)).hooks : nullptr;
}

void opsmithAddRead(EffectList *effects) { effects->emplace_back(MemoryEffects::Read::get()); }
void opsmithAddWrite(EffectList *effects) { effects->emplace_back(MemoryEffects::Write::get()); }

void opsmithAddAllocation(EffectList *effects, MlirValue result) {
  effects->emplace_back(MemoryEffects::Allocate::get(), cast<OpResult>(unwrap(result)));
}

// False only for a declared op of which the context has made none.
bool opsmithMayHaveOp(MlirContext context, MlirStringRef name) {
  auto found = RegisteredOperationName::lookup(unwrap(name), unwrap(context));
  return !found || !opsmithDialectHooks(wrap(&found->getDialect())) || declared(*found).hasBeenMade.load(std::memory_order_relaxed);
}

void opsmithAddOp(MlirDialect dialect, MlirStringRef name, const Hooks *hooks, const MlirStringRef *attributes,
                  size_t attributeCount, MlirAttribute defaults) {
  auto op = std::make_unique<DeclaredOp>(unwrap(name), unwrap(dialect), *hooks);
  store(op->defaults, cast<DictionaryAttr>(unwrap(defaults)), unwrap(dialect)->getContext());
  op->getInterfaceMap().insertModels<Effects, Bytecode>();
  RegisteredOperationName::insert(std::move(op), list<StringRef>(attributes, attributeCount));
}

// Adds a type or an attribute. The one parameter of an enum is written as a keyword.
void opsmithAddParametric(MlirDialect wrapped, MlirStringRef name, const void *data, bool isType, bool isEnum) {
  auto *dialect = static_cast<DeclaredDialect *>(unwrap(wrapped));
  auto verify = [=](function_ref<InFlightDiagnostic()> emitError, ArrayRef<Attribute> parameters) -> LogicalResult {
    if (opsmithParametersHook(data, wrap(ArrayAttr::get(dialect->getContext(), parameters))))
      return success();
    return emitError() << "these are not the parameters of `" << dialect->getNamespace() << "." << unwrap(name) << "`";
  };
  if (isType)
    return dialect->registerDynamicType(DynamicTypeDefinition::get(unwrap(name), dialect, verify));
  auto definition = DynamicAttrDefinition::get(unwrap(name), dialect, verify);
  if (isEnum) {
    definition->setParseFn([](AsmParser &parser, SmallVectorImpl<Attribute> &parameters) {
      StringRef keyword;
      bool failed = parser.parseLess() || parser.parseKeyword(&keyword) || parser.parseGreater();
      parameters.push_back(StringAttr::get(parser.getContext(), keyword));
      return failure(failed);
    });
    definition->setPrintFn([](AsmPrinter &printer, ArrayRef<Attribute> parameters) {
      printer << "<" << cast<StringAttr>(parameters[0]).getValue() << ">";
    });
  }
  dialect->registerDynamicAttr(std::move(definition));
}

// The declared type or attribute `name`, as an attribute.
MlirAttribute opsmithMakeParametric(MlirDialect wrapped, MlirStringRef name, bool isType, MlirAttribute parameters) {
  auto *dialect = static_cast<DeclaredDialect *>(unwrap(wrapped));
  ArrayRef<Attribute> items = cast<ArrayAttr>(unwrap(parameters)).getValue();
  if (isType)
    return wrap(TypeAttr::get(DynamicType::get(dialect->lookupTypeDefinition(unwrap(name)), items)));
  return wrap(DynamicAttr::get(dialect->lookupAttrDefinition(unwrap(name)), items));
}

// The parameters of a declared attribute, or of a declared type that an attribute holds. Else null.
MlirAttribute opsmithParameters(MlirAttribute wrapped, MlirStringRef *dialect, MlirStringRef *name) {
  auto read = [&](auto *definition, ArrayRef<Attribute> parameters) {
    *dialect = wrap(definition->getDialect()->getNamespace());
    *name = wrap(definition->getName());
    return wrap(ArrayAttr::get(&definition->getContext(), parameters));
  };
  if (auto attribute = dyn_cast<DynamicAttr>(unwrap(wrapped)))
    return read(attribute.getAttrDef(), attribute.getParams());
  if (auto holder = dyn_cast<TypeAttr>(unwrap(wrapped)))
    if (auto type = dyn_cast<DynamicType>(holder.getValue()))
      return read(type.getTypeDef(), type.getParams());
  return {};
}

//===-- Custom syntax. Each piece is optional. --===//

bool opsmithParseToken(Parse *parse, MlirStringRef token) {
  using P = AsmParser;
  auto punctuation = llvm::StringSwitch<ParseResult (P::*)()>(unwrap(token))
      .Case("->", &P::parseOptionalArrow).Case(":", &P::parseOptionalColon).Case(",", &P::parseOptionalComma)
      .Case("=", &P::parseOptionalEqual).Case("<", &P::parseOptionalLess).Case(">", &P::parseOptionalGreater)
      .Case("(", &P::parseOptionalLParen).Case(")", &P::parseOptionalRParen).Case("[", &P::parseOptionalLSquare)
      .Case("]", &P::parseOptionalRSquare).Case("{", &P::parseOptionalLBrace).Case("}", &P::parseOptionalRBrace)
      .Case("?", &P::parseOptionalQuestion).Case("+", &P::parseOptionalPlus).Case("*", &P::parseOptionalStar)
      .Case("...", &P::parseOptionalEllipsis).Default(nullptr);
  return succeeded(punctuation ? (parse->parser.*punctuation)() : parse->parser.parseOptionalKeyword(unwrap(token)));
}

int opsmithParseOperand(Parse *parse) {
  OpAsmParser::UnresolvedOperand operand;
  int result = outcome(parse->parser.parseOptionalOperand(operand));
  parse->operands.append(result == 1, operand);
  return result;
}

int opsmithParseType(Parse *parse, MlirType *type) { return outcome(parse->parser.parseOptionalType(*reinterpret_cast<Type *>(type))); }

int opsmithParseAttribute(Parse *parse, MlirType type, MlirAttribute *attribute) {
  return outcome(parse->parser.parseOptionalAttribute(*reinterpret_cast<Attribute *>(attribute), unwrap(type)));
}

int opsmithParseDictionary(Parse *parse) { return outcome(parse->parser.parseOptionalAttrDict(parse->state.attributes)); }

int opsmithParseRegion(Parse *parse, size_t region) {
  return outcome(parse->parser.parseOptionalRegion(*parse->state.regions[region]));
}

void opsmithParseAddRegion(Parse *parse) { parse->state.addRegion(); }
void opsmithParseAddResult(Parse *parse, MlirType type) { parse->state.addTypes(unwrap(type)); }

void opsmithParseAddAttribute(Parse *parse, MlirStringRef name, MlirAttribute value) {
  parse->state.attributes.set(unwrap(name), unwrap(value));
}

MlirAttribute opsmithParseAttributes(Parse *parse) { return wrap(parse->state.attributes.getDictionary(parse->parser.getContext())); }

bool opsmithParseAddOperand(Parse *parse, size_t operand, MlirType type) {
  return succeeded(parse->parser.resolveOperand(parse->operands[operand], unwrap(type), parse->state.operands));
}

void opsmithParseError(Parse *parse, MlirStringRef message, bool atName) {
  parse->parser.emitError(atName ? parse->parser.getNameLoc() : parse->parser.getCurrentLocation(), unwrap(message));
}

void opsmithPrintText(OpAsmPrinter *printer, MlirStringRef text) { *printer << unwrap(text); }
void opsmithPrintGeneric(OpAsmPrinter *printer, MlirOperation op) { printer->printGenericOp(unwrap(op)); }
void opsmithPrintNewline(OpAsmPrinter *printer) { printer->printNewline(); }
void opsmithPrintOperand(OpAsmPrinter *printer, MlirValue value) { printer->printOperand(unwrap(value)); }
void opsmithPrintType(OpAsmPrinter *printer, MlirType type) { printer->printType(unwrap(type)); }
void opsmithPrintRegion(OpAsmPrinter *printer, MlirRegion region) { printer->printRegion(*unwrap(region)); }

void opsmithPrintAttribute(OpAsmPrinter *printer, MlirAttribute attribute, bool withType) {
  withType ? printer->printAttribute(unwrap(attribute)) : printer->printAttributeWithoutType(unwrap(attribute));
}
}
