// RUN: opsmith --ttir-predicate-type-alignment -o %t %s
// RUN: FileCheck %s --input-file=%t

func.func private @use(tensor<4xi1>)

func.func @f(%x: tensor<4xf32>, %at: index) -> i1 {
  // CHECK: %0 = "ttir.gt"(%arg0, %arg0) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %0 = "ttir.gt"(%x, %x) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
  // CHECK-NEXT: %1 = "ttir.typecast"(%0) {{.*}} -> tensor<4xi1>
  // CHECK-NEXT: call @use(%1)
  call @use(%0) : (tensor<4xi1>) -> ()
  // CHECK-NEXT: %2 = "ttir.typecast"(%0) {{.*}} -> tensor<4xi1>
  // CHECK-NEXT: tensor.extract %2
  %1 = tensor.extract %0[%at] : tensor<4xi1>
  return %1 : i1
}
