// A rounding mode on a term leaves the total to be kept in `f32`.
// Right: 99840
func.func @main() -> tensor<bf16> {
 %x = arith.constant dense<1.0> : tensor<100000xf32>
 %o = arith.constant dense<0.0> : tensor<bf16>
 %r = linalg.generic {indexing_maps=[affine_map<(i)->(i)>, affine_map<(i)->()>], iterator_types=["reduction"]} ins(%x: tensor<100000xf32>) outs(%o: tensor<bf16>) {
 ^bb0(%a: f32, %b: bf16):
  %t = arith.truncf %a to_nearest_even : f32 to bf16
  %s = arith.addf %t, %b : bf16
  linalg.yield %s : bf16 } -> tensor<bf16>
 return %r : tensor<bf16>
}
