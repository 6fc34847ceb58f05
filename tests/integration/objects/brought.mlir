// Ops for which an object brings a function of its own. A wide integer travels as two words.

func.func private @join(%words: memref<2xi64>) -> i128 {
  %c0 = arith.constant 0 : index
  %vector = vector.load %words[%c0] : memref<2xi64>, vector<2xi64>
  %one = vector.bitcast %vector : vector<2xi64> to vector<1xi128>
  %wide = vector.extract %one[0] : i128 from vector<1xi128>
  return %wide : i128
}

func.func private @split(%wide: i128) -> (i64, i64) {
  %c64 = arith.constant 64 : i128
  %shifted = arith.shrui %wide, %c64 : i128
  %low = arith.trunci %wide : i128 to i64
  %high = arith.trunci %shifted : i128 to i64
  return %low, %high : i64, i64
}

func.func @divide(%left: memref<2xi64>, %right: memref<2xi64>, %which: index) -> (i64, i64) {
  %a = call @join(%left) : (memref<2xi64>) -> i128
  %b = call @join(%right) : (memref<2xi64>) -> i128
  %0 = arith.divsi %a, %b : i128
  %1 = arith.divui %a, %b : i128
  %2 = arith.remsi %a, %b : i128
  %as = vector.from_elements %b, %a : vector<2xi128>
  %bs = vector.broadcast %b : i128 to vector<2xi128>
  %lanes = arith.remui %as, %bs : vector<2xi128>
  %3 = vector.extract %lanes[1] : i128 from vector<2xi128>
  %all = vector.from_elements %0, %1, %2, %3 : vector<4xi128>
  %chosen = vector.extract %all[%which] : i128 from vector<4xi128>
  %low, %high = call @split(%chosen) : (i128) -> (i64, i64)
  return %low, %high : i64, i64
}

func.func @to_floats(%words: memref<2xi64>) -> (f32, f32, f64, f64) {
  %a = call @join(%words) : (memref<2xi64>) -> i128
  %0 = arith.sitofp %a : i128 to f32
  %1 = arith.uitofp %a : i128 to f32
  %2 = arith.sitofp %a : i128 to f64
  %3 = arith.uitofp %a : i128 to f64
  return %0, %1, %2, %3 : f32, f32, f64, f64
}

func.func @from_float(%x: f64) -> (i64, i64) {
  %wide = arith.fptosi %x : f64 to i128
  %low, %high = call @split(%wide) : (i128) -> (i64, i64)
  return %low, %high : i64, i64
}

func.func @round(%single: f32, %double: f64) -> (f32, f64) {
  %0 = math.roundeven %single : f32
  %1 = math.roundeven %double : f64
  return %0, %1 : f32, f64
}
