// The pieces of custom syntax, most of which are optional. Each function only forwards.
#include "declared.h"

#include "mlir/Interfaces/FunctionImplementation.h"

using namespace opsmith;

namespace {

// What a piece of custom syntax gave: an error, nothing, or something.
int outcome(OptionalParseResult result) { return !result.has_value() ? 0 : succeeded(*result) ? 1 : -1; }

OpAsmPrinter *ofOp(AsmPrinter *printer) { return static_cast<OpAsmPrinter *>(printer); }

} // namespace

extern "C" {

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

int opsmithParseOperand(Parse *parse, bool mayHaveNumber) {
  OpAsmParser::UnresolvedOperand operand;
  int result = outcome(parse->op().parseOptionalOperand(operand, mayHaveNumber));
  parse->operands.append(result == 1, operand);
  return result;
}

int opsmithParseType(Parse *parse, MlirType *type) { return outcome(parse->parser.parseOptionalType(*reinterpret_cast<Type *>(type))); }

int opsmithParseAttribute(Parse *parse, MlirType type, bool isRequired, MlirAttribute *attribute) {
  auto &found = *reinterpret_cast<Attribute *>(attribute);
  return isRequired ? outcome(parse->parser.parseAttribute(found, unwrap(type))) : outcome(parse->parser.parseOptionalAttribute(found, unwrap(type)));
}

// The source ends with a zero.
bool opsmithParseIsNext(Parse *parse, MlirStringRef text) { return !strncmp(parse->parser.getCurrentLocation().getPointer(), text.data, text.length); }

int opsmithParseInteger(Parse *parse, int64_t *number) { return outcome(parse->parser.parseOptionalInteger(*number)); }

MlirAttribute opsmithParseKeyword(Parse *parse) {
  StringRef keyword;
  return failed(parse->parser.parseOptionalKeyword(&keyword)) ? MlirAttribute{} : wrap(Attribute(parse->parser.getBuilder().getStringAttr(keyword)));
}

MlirAttribute opsmithParseDimensions(Parse *parse, bool endsWithCross) {
  SmallVector<int64_t> sizes;
  return failed(parse->parser.parseDimensionList(sizes, /*allowDynamic=*/true, endsWithCross)) ? MlirAttribute{}
       : wrap(Attribute(parse->parser.getBuilder().getDenseI64ArrayAttr(sizes)));
}

int opsmithParseDictionary(Parse *parse) { return outcome(parse->parser.parseOptionalAttrDict(parse->state->attributes)); }

int opsmithParseRegion(Parse *parse, size_t region, const size_t *names, const MlirType *types, size_t count) {
  SmallVector<OpAsmParser::Argument> arguments(count);
  for (size_t position = 0; position < count; ++position)
    arguments[position] = {parse->operands[names[position]], unwrap(types[position]), {}, {}};
  return outcome(parse->op().parseOptionalRegion(*parse->state->regions[region], arguments));
}

bool opsmithParseSuccessor(Parse *parse) {
  Block *block;
  return succeeded(parse->op().parseSuccessor(block)) && (parse->state->addSuccessors(block), true);
}

bool opsmithParseFunction(Parse *parse) {
  auto name = [&](StringRef text) { return parse->parser.getBuilder().getStringAttr(text); };
  auto type = [](Builder &builder, auto inputs, auto results, auto, std::string &) -> Type { return builder.getFunctionType(inputs, results); };
  return succeeded(function_interface_impl::parseFunctionOp(parse->op(), *parse->state, /*allowVariadic=*/false, name("function_type"),
                                                            type, name("arg_attrs"), name("res_attrs")));
}

void opsmithParseAddRegion(Parse *parse) { parse->state->addRegion(); }
void opsmithParseAddResult(Parse *parse, MlirType type) { parse->state->addTypes(unwrap(type)); }

void opsmithParseAddAttribute(Parse *parse, MlirStringRef name, MlirAttribute value) {
  parse->state->attributes.set(unwrap(name), unwrap(value));
}

MlirAttribute opsmithParseAttributes(Parse *parse) { return wrap(parse->state->attributes.getDictionary(parse->parser.getContext())); }

bool opsmithParseAddOperand(Parse *parse, size_t operand, MlirType type) {
  return succeeded(parse->op().resolveOperand(parse->operands[operand], unwrap(type), parse->state->operands));
}

void opsmithParseError(Parse *parse, MlirStringRef message, bool atName) {
  parse->parser.emitError(atName ? parse->parser.getNameLoc() : parse->parser.getCurrentLocation(), unwrap(message));
}

void opsmithPrintText(AsmPrinter *printer, MlirStringRef text) { *printer << unwrap(text); }
void opsmithPrintGeneric(AsmPrinter *printer, MlirOperation op) { ofOp(printer)->printGenericOp(unwrap(op)); }
void opsmithPrintNewline(AsmPrinter *printer) { ofOp(printer)->printNewline(); }
void opsmithPrintOperand(AsmPrinter *printer, MlirValue value) { ofOp(printer)->printOperand(unwrap(value)); }
void opsmithPrintType(AsmPrinter *printer, MlirType type) { printer->printType(unwrap(type)); }
void opsmithPrintRegion(AsmPrinter *printer, MlirRegion region, bool withArguments) { ofOp(printer)->printRegion(*unwrap(region), withArguments); }
void opsmithPrintSuccessor(AsmPrinter *printer, MlirBlock block) { ofOp(printer)->printSuccessor(unwrap(block)); }

void opsmithPrintFunction(AsmPrinter *printer, MlirOperation op) {
  auto name = [&](StringRef text) { return StringAttr::get(unwrap(op)->getContext(), text); };
  function_interface_impl::printFunctionOp(*ofOp(printer), cast<FunctionOpInterface>(unwrap(op)), /*isVariadic=*/false, "function_type",
                                           name("arg_attrs"), name("res_attrs"));
}

void opsmithPrintAttribute(AsmPrinter *printer, MlirAttribute attribute, bool withType) {
  withType ? printer->printAttribute(unwrap(attribute)) : printer->printAttributeWithoutType(unwrap(attribute));
}
}
