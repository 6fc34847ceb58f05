// What MLIR's C API lacks. Each function only forwards: the decisions are made in Rust.
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/TargetSelect.h"

using namespace mlir;

extern "C" {

void opsmithInitializeNativeTarget() {
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  llvm::InitializeNativeTargetAsmParser();
}

MlirModule opsmithParseModule(MlirContext context, MlirStringRef source, MlirStringRef name) {
  ParserConfig config(unwrap(context));
  return wrap(parseSourceString<ModuleOp>(unwrap(source), config, unwrap(name)).release());
}

MlirOperation opsmithPreviousOp(MlirOperation op) { return wrap(unwrap(op)->getPrevNode()); }

MlirOperation opsmithLastOp(MlirBlock block) {
  return wrap(unwrap(block)->empty() ? nullptr : &unwrap(block)->back());
}

bool opsmithIsTerminator(MlirOperation op) { return unwrap(op)->hasTrait<OpTrait::IsTerminator>(); }

}
