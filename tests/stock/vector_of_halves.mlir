// A sum of a vector of `bf16` stalls at 256, and its `fma` rounds twice.
// Right: 512, 1.1328125
func.func @main() -> (f32, f32) {
  %ones = arith.constant dense<1.0> : vector<512xbf16>
  %sum = vector.reduction <add>, %ones : vector<512xbf16> into bf16
  %factor = arith.constant dense<1.0625> : vector<2xbf16>
  %term = arith.constant dense<1.0e-20> : vector<2xbf16>
  %both = vector.fma %factor, %factor, %term : vector<2xbf16>
  %first = vector.extract %both[0] : bf16 from vector<2xbf16>
  %wide_sum = arith.extf %sum : bf16 to f32
  %wide_first = arith.extf %first : bf16 to f32
  return %wide_sum, %wide_first : f32, f32
}
