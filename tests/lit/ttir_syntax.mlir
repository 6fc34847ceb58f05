// RUN: opsmith --canonicalize --ttir-element-type-normalization --ttir-to-ttir-decomposition -o %t %s
// RUN: FileCheck %s --input-file=%t

// CHECK: #ttnn_layout = #ttnn.ttnn_layout<anything>
// CHECK: ttcore.device_module attributes {note} {
// CHECK-NEXT: builtin.module @named {
ttcore.device_module attributes {note} {
  builtin.module @named {
    // CHECK-NEXT: func.func private @outside(tensor<?xsi32, #ttnn_layout>, i64) -> tensor<2x3xf32>
    func.func private @outside(tensor<?xi64, #ttnn.ttnn_layout<anything>>, i64) -> tensor<2x3xf64>

    // CHECK: func.func @caller(%arg0: tensor<?xsi32, #ttnn_layout>, %arg1: i64) -> tensor<3x2xbf16>
    func.func @caller(%x: tensor<?xi64, #ttnn.ttnn_layout<anything>>, %n: i64) -> tensor<3x2xf16> {
      // CHECK-NEXT: call @outside(%arg0, %arg1) : (tensor<?xsi32, #ttnn_layout>, i64) -> tensor<2x3xf32>
      %0 = call @outside(%x, %n) : (tensor<?xi64, #ttnn.ttnn_layout<anything>>, i64) -> tensor<2x3xf64>
      // CHECK-NEXT: "ttir.softmax"(%0) <{dimension = -1 : si32, numericStable = false}> {extra}
      %1 = "ttir.softmax"(%0) {extra, dimension = -1 : si32} : (tensor<2x3xf64>) -> tensor<2x3xf64>
      // CHECK-NEXT: "ttir.permute"(%1) <{permutation = array<i64: 1, 0>}>
      %2 = "ttir.transpose"(%1) <{dim0 = 0 : si32, dim1 = 1 : si32}> : (tensor<2x3xf64>) -> tensor<3x2xf64>
      // CHECK-NEXT: ttir.empty() {tag} : tensor<3x2xbf16>
      %3 = ttir.empty() {tag} : tensor<3x2xf16>
      // CHECK-NEXT: ttir.to_layout %2, %3 : tensor<3x2xf32> into tensor<3x2xbf16> hostInfo = #ttcore.host<1> {tag} -> tensor<3x2xbf16>
      %4 = ttir.to_layout %2, %3 : tensor<3x2xf64> into tensor<3x2xf16> hostInfo = #ttcore.host<1> {tag} -> tensor<3x2xf16>
      return %4 : tensor<3x2xf16>
    }
  }
}
