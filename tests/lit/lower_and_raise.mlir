// RUN: demo-opt %s --lower-to-linalg | FileCheck %s --check-prefix=LOWERED
// RUN: demo-opt %s --lower-to-linalg --raise-from-linalg="ops=demo.relu,demo.conv_1d" --check-values | FileCheck %s
// RUN: not demo-opt %s --raise-from-linalg="ops=demo.lost" 2>&1 | FileCheck %s --check-prefix=LOST

// LOWERED-NOT: demo.
// LOWERED-COUNT-2: linalg.generic
// CHECK: "demo.conv_1d"{{.*}}stride = 2
// CHECK-NEXT: "demo.relu"
// LOST: the pass `raise-from-linalg` failed: no dialect of this tool declares `demo.lost`
func.func @main(%s: tensor<7xf32>, %t: tensor<2xf32>) -> tensor<3xf32> {
  %o = "demo.conv_1d"(%s, %t) {stride = 2 : i64} : (tensor<7xf32>, tensor<2xf32>) -> tensor<3xf32>
  %y = "demo.relu"(%o) : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}
