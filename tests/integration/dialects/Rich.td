// Types, attributes, interfaces and effects, as a C++ project would declare them.
include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/CallInterfaces.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/FunctionInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Rich_Dialect : Dialect {
  let name = "rich";
}

def Rich_Ring : TypeDef<Rich_Dialect, "Ring"> {
  let mnemonic = "ring";
  let parameters = (ins "unsigned":$degreeBound, "::mlir::Type":$element, ArrayRefParameter<"int64_t">:$primes);
  let assemblyFormat = "`<` $degreeBound `,` $element `,` `[` $primes `]` `>`";
}

def Rich_Place : AttrDef<Rich_Dialect, "Place"> {
  let mnemonic = "place";
  let parameters = (ins StringRefParameter<>:$name, "int":$bank);
  let assemblyFormat = "`<` struct(params) `>`";
}

def Rich_SpeedCases : I32EnumAttr<"Speed", "how fast", [I32EnumAttrCase<"slow", 0>, I32EnumAttrCase<"very_fast", 1>]> {
  let genSpecializedAttr = 0;
}

def Rich_Speed : EnumAttr<Rich_Dialect, Rich_SpeedCases, "speed"> {
  let assemblyFormat = "`<` $value `>`";
}

def Rich_FuncOp : Op<Rich_Dialect, "func", [FunctionOpInterface, IsolatedFromAbove]> {
  let arguments = (ins SymbolNameAttr:$sym_name, TypeAttrOf<FunctionType>:$function_type);
  let regions = (region AnyRegion:$body);
  let hasCustomAssemblyFormat = 1;
}

def Rich_CallOp : Op<Rich_Dialect, "call", [DeclareOpInterfaceMethods<CallOpInterface>]> {
  let arguments = (ins FlatSymbolRefAttr:$callee, Variadic<AnyType>:$inputs);
  let results = (outs Variadic<AnyType>);
  let assemblyFormat = "$callee `(` $inputs `)` attr-dict `:` functional-type($inputs, results)";
}

def Rich_ReturnOp : Op<Rich_Dialect, "return", [Pure, Terminator, ReturnLike]> {
  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = "($values^ `:` type($values))? attr-dict";
}

def Rich_PeekOp : Op<Rich_Dialect, "peek"> {
  let arguments = (ins Arg<AnyMemRef, "what it reads", [MemRead]>:$from, Rich_Speed:$speed);
  let results = (outs I32:$value);
  let assemblyFormat = "$speed $from attr-dict `:` type($from)";
}

def Rich_UseOp : Op<Rich_Dialect, "use"> {
  let arguments = (ins Rich_Ring:$ring, I64Attr:$times);
  let assemblyFormat = "$ring custom<Times>($times) attr-dict `:` qualified(type($ring))";
}
