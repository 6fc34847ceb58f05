func.func @main() -> tensor<2xf32> {
  %x = arith.constant dense<[-1.0, 2.5]> : tensor<2xf32>
  %y = "demo.relu"(%x) : (tensor<2xf32>) -> tensor<2xf32>
  %z = "demo.relu"(%y) : (tensor<2xf32>) -> tensor<2xf32>
  return %z : tensor<2xf32>
}
