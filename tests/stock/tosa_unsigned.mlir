// The lowerings take unsigned integers for signed.
// Right: [44, 253, 255], [true, false, true], [100, 3, 127], [1], [20000, 750, 16256], [150, 20, 128], [200, 3, 128], [200, 3, 128], [0, 2, 201, 255]
// Stock passes: TOSA
// Stock outcome: failed to legalize operation 'tosa.greater'
func.func @main() -> (tensor<3xui8>, tensor<3xi1>, tensor<3xui8>, tensor<1xi32>, tensor<3xi32>, tensor<3xui8>, tensor<3xi32>, tensor<3xf32>, tensor<4xui8>) {
  %sum_a = arith.constant dense<[200, 3, 128]> : tensor<3xui8>
  %sum_b = arith.constant dense<[100, 250, 127]> : tensor<3xui8>
  %sum = tosa.add %sum_a, %sum_b : (tensor<3xui8>, tensor<3xui8>) -> tensor<3xui8>
  %above_a = arith.constant dense<[200, 3, 128]> : tensor<3xui8>
  %above_b = arith.constant dense<[100, 250, 127]> : tensor<3xui8>
  %above = tosa.greater %above_a, %above_b : (tensor<3xui8>, tensor<3xui8>) -> tensor<3xi1>
  %least_a = arith.constant dense<[200, 3, 128]> : tensor<3xui8>
  %least_b = arith.constant dense<[100, 250, 127]> : tensor<3xui8>
  %least = tosa.minimum %least_a, %least_b : (tensor<3xui8>, tensor<3xui8>) -> tensor<3xui8>
  %place_a = arith.constant dense<[[100, 250, 127]]> : tensor<1x3xui8>
  %place = tosa.argmax %place_a {axis = 1 : i32} : (tensor<1x3xui8>) -> tensor<1xi32>
  %product_a = arith.constant dense<[200, 3, 128]> : tensor<3xui8>
  %product_b = arith.constant dense<[100, 250, 127]> : tensor<3xui8>
  %product_c = "tosa.const"() {values = dense<[0]> : tensor<1xi8>} : () -> tensor<1xi8>
  %product = tosa.mul %product_a, %product_b, %product_c : (tensor<3xui8>, tensor<3xui8>, tensor<1xi8>) -> tensor<3xi32>
  %clamped_a = arith.constant dense<[200, 3, 128]> : tensor<3xui8>
  %clamped = tosa.clamp %clamped_a {min_val = 20 : ui8, max_val = 150 : ui8} : (tensor<3xui8>) -> tensor<3xui8>
  %wide_a = arith.constant dense<[200, 3, 128]> : tensor<3xui8>
  %wide = tosa.cast %wide_a : (tensor<3xui8>) -> tensor<3xi32>
  %float_a = arith.constant dense<[200, 3, 128]> : tensor<3xui8>
  %float = tosa.cast %float_a : (tensor<3xui8>) -> tensor<3xf32>
  %rounded_a = arith.constant dense<[-3.0, 2.5, 200.60000610351562, 300.0]> : tensor<4xf32>
  %rounded = tosa.cast %rounded_a : (tensor<4xf32>) -> tensor<4xui8>
  return %sum, %above, %least, %place, %product, %clamped, %wide, %float, %rounded : tensor<3xui8>, tensor<3xi1>, tensor<3xui8>, tensor<1xi32>, tensor<3xi32>, tensor<3xui8>, tensor<3xi32>, tensor<3xf32>, tensor<4xui8>
}
