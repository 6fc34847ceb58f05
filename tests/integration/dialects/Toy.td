// A dialect as a C++ project would declare it.
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Toy_Dialect : Dialect {
  let name = "toy";
}

def Toy_Rounding : I32EnumAttr<"Rounding", "how to round", [
  I32EnumAttrCase<"none", 0>, I32EnumAttrCase<"to_even", 2>
]>;

def Toy_AddOp : Op<Toy_Dialect, "add", [Pure, Commutative, AllTypesMatch<["lhs", "rhs", "sum"]>]> {
  let arguments = (ins AnyFloat:$lhs, AnyFloat:$rhs, Toy_Rounding:$rounding,
                       DefaultValuedAttr<I64Attr, "2">:$digits);
  let results = (outs AnyFloat:$sum);
  let assemblyFormat = "$rounding $lhs `,` $rhs attr-dict `:` type($lhs)";
}

def Toy_PrintOp : Op<Toy_Dialect, "io.print", [AttrSizedOperandSegments]> {
  let arguments = (ins Variadic<AnyType>:$values, Optional<I32>:$stream,
                       OptionalAttr<StrAttr>:$linePrefix, UnitAttr:$flush);
  let assemblyFormat = "custom<Values>($values, type($values), $stream) attr-dict";
}
