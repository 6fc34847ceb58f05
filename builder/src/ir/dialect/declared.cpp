// Adds dialects, ops, types and attributes at run time. Each function only forwards.
#include "declared.h"

#include "mlir/Bytecode/BytecodeImplementation.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/ExtensibleDialect.h"
#include "mlir/Transforms/InliningUtils.h"

using namespace opsmith;

namespace {

struct Bytecode : BytecodeOpInterface::FallbackModel<Bytecode> {
  static LogicalResult readProperties(DialectBytecodeReader &reader, OperationState &state) {
    return reader.readOptionalAttribute(state.propertiesAttr);
  }
  void writeProperties(Operation *op, DialectBytecodeWriter &writer) const { writer.writeOptionalAttribute(dictionary(op)); }
};

struct Inliner : DialectInlinerInterface {
  Inliner(Dialect *dialect, Hooks hooks) : DialectInlinerInterface(dialect), hooks(hooks) {}
  Hooks hooks;
  bool isLegalToInline(Operation *call, Operation *callee, bool) const final { return opsmithInlineCallHook(wrap(call), wrap(callee)); }
  bool isLegalToInline(Operation *op, Region *, bool, IRMapping &) const final { return opsmithInlineOpHook(wrap(op)); }
  bool isLegalToInline(Region *to, Region *from, bool, IRMapping &) const final { return opsmithInlineRegionHook(wrap(to->getParentOp()), from->hasOneBlock()); }
  void castOperands(Operation *op, TypeRange types) const {
    OpBuilder builder(op);
    for (auto [operand, type] : llvm::zip(op->getOpOperands(), types))
      if (Operation *cast = operand.get().getType() == type ? nullptr : materializeCallConversion(builder, operand.get(), type, op->getLoc()))
        operand.set(cast->getResult(0));
  }
  void handleTerminator(Operation *op, ValueRange results) const final {
    castOperands(op, results.getTypes());
    for (auto [result, returned] : llvm::zip(results, op->getOperands()))
      result.replaceAllUsesWith(returned);
  }
  void handleTerminator(Operation *op, Block *next) const final {
    if (!op->hasTrait<OpTrait::ReturnLike>())
      return;
    castOperands(op, next->getArgumentTypes());
    OpBuilder builder(op);
    builder.create(op->getLoc(), builder.getStringAttr("cf.br"), op->getOperands(), {}, {}, next);
    op->erase();
  }
  Operation *materializeCallConversion(OpBuilder &builder, Value value, Type type, Location location) const final {
    Operation *op = unwrap(opsmithCastHook(&hooks, wrap(value), wrap(type), wrap(location)));
    return op ? builder.insert(op) : nullptr;
  }
};

// Stands for the type that was added last. Only a class of types may give one an interface.
struct NewType : Type::TypeBase<NewType, Type, TypeStorage> {
  static inline thread_local TypeID id;
  static TypeID resolveTypeID() { return id; }
};

struct InMemRefs : MemRefElementTypeInterface::FallbackModel<InMemRefs> {};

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
  Hooks hooks;

  DeclaredDialect(StringRef name, MLIRContext *context, std::unique_ptr<SelfOwningTypeID> &id, Hooks hooks, bool open)
      : ExtensibleDialect(name, context, *id), id(std::move(id)), hooks(hooks) {
    allowUnknownOperations(open);
    allowUnknownTypes(open);
    addInterface<Inliner>(hooks);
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
    Operation *op = unwrap(opsmithConstantHook(&hooks, wrap(value), wrap(type), wrap(location)));
    return op ? builder.insert(op) : nullptr;
  }
};

} // namespace

extern "C" {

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

// False only for a declared op of which the context has made none.
bool opsmithMayHaveOp(MlirContext context, MlirStringRef name) {
  auto found = RegisteredOperationName::lookup(unwrap(name), unwrap(context));
  return !found || !opsmithDialectHooks(wrap(&found->getDialect())) || declared(*found).hasBeenMade.load(std::memory_order_relaxed);
}

void opsmithAddOp(MlirDialect dialect, MlirStringRef name, const Hooks *hooks, const MlirStringRef *attributes,
                  size_t attributeCount, MlirAttribute defaults) {
  auto op = std::make_unique<DeclaredOp>(unwrap(name), unwrap(dialect), *hooks);
  store(op->defaults, cast<DictionaryAttr>(unwrap(defaults)), unwrap(dialect)->getContext());
  op->getInterfaceMap().insertModels<Bytecode>();
  addInterfaces(*hooks, op->getInterfaceMap());
  RegisteredOperationName::insert(std::move(op), {reinterpret_cast<const StringRef *>(attributes), attributeCount});
}

// Adds a type or an attribute.
void opsmithAddParametric(MlirDialect wrapped, MlirStringRef name, const void *data, bool isType) {
  auto *dialect = static_cast<DeclaredDialect *>(unwrap(wrapped));
  MLIRContext *context = dialect->getContext();
  auto verify = [=](function_ref<InFlightDiagnostic()> emitError, ArrayRef<Attribute> parameters) -> LogicalResult {
    if (Attribute problem = unwrap(opsmithParametersHook(data, wrap(ArrayAttr::get(context, parameters)))))
      return emitError() << cast<StringAttr>(problem).getValue();
    return success();
  };
  auto read = [=](AsmParser &parser, SmallVectorImpl<Attribute> &parameters) -> ParseResult {
    Parse parse{parser, nullptr, {}};
    Attribute all = unwrap(opsmithParseParametersHook(data, wrap(context), &parse));
    return all ? (llvm::append_range(parameters, cast<ArrayAttr>(all)), success()) : failure();
  };
  auto write = [=](AsmPrinter &printer, ArrayRef<Attribute> parameters) {
    opsmithPrintParametersHook(data, wrap(ArrayAttr::get(context, parameters)), &printer);
  };
  if (!isType)
    return dialect->registerDynamicAttr(DynamicAttrDefinition::get(unwrap(name), dialect, verify, read, write));
  auto definition = DynamicTypeDefinition::get(unwrap(name), dialect, verify, read, write);
  NewType::id = definition->getTypeID();
  dialect->registerDynamicType(std::move(definition));
  NewType::attachInterface<InMemRefs>(*context);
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
}
