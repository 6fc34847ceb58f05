// `scatter` must become loops before the rest becomes linalg.
// Right: [[[5, 6], [1, 2]]], [[[1, 2], [8, 9], [5, 6]]]
func.func private @hide1(%a: tensor<1x3x2xf32>) -> tensor<1x3x2xf32> {
  func.return %a : tensor<1x3x2xf32>
}
func.func private @hide3(%a: tensor<1x2xi32>) -> tensor<1x2xi32> {
  func.return %a : tensor<1x2xi32>
}
func.func private @hide6(%a: tensor<1x1xi32>) -> tensor<1x1xi32> {
  func.return %a : tensor<1x1xi32>
}
func.func private @hide8(%a: tensor<1x1x2xf32>) -> tensor<1x1x2xf32> {
  func.return %a : tensor<1x1x2xf32>
}
func.func @main() -> (tensor<1x2x2xf32>, tensor<1x3x2xf32>) {
  %v0 = arith.constant dense<[[[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]]]> : tensor<1x3x2xf32>
  %v1 = func.call @hide1(%v0) : (tensor<1x3x2xf32>) -> tensor<1x3x2xf32>
  %v2 = arith.constant dense<[[2, 0]]> : tensor<1x2xi32>
  %v3 = func.call @hide3(%v2) : (tensor<1x2xi32>) -> tensor<1x2xi32>
  %v4 = tosa.gather %v1, %v3 : (tensor<1x3x2xf32>, tensor<1x2xi32>) -> tensor<1x2x2xf32>
  %v5 = arith.constant dense<[[1]]> : tensor<1x1xi32>
  %v6 = func.call @hide6(%v5) : (tensor<1x1xi32>) -> tensor<1x1xi32>
  %v7 = arith.constant dense<[[[8.0, 9.0]]]> : tensor<1x1x2xf32>
  %v8 = func.call @hide8(%v7) : (tensor<1x1x2xf32>) -> tensor<1x1x2xf32>
  %v9 = tosa.scatter %v1, %v6, %v8 : (tensor<1x3x2xf32>, tensor<1x1xi32>, tensor<1x1x2xf32>) -> tensor<1x3x2xf32>
  return %v4, %v9 : tensor<1x2x2xf32>, tensor<1x3x2xf32>
}
