// With AVX-512, LLVM writes the untruncated element for a masked store of one lane.
// See llvm-project issue 179489.
// Right: 7
func.func @main() -> i32 {
  %zero = arith.constant 0 : index
  %sevens = arith.constant dense<7> : vector<8xi32>
  %narrow = memref.alloc() : memref<8xi32>
  vector.store %sevens, %narrow[%zero] : memref<8xi32>, vector<8xi32>
  %cell = memref.get_global @wide : memref<8xi64>
  %values = vector.load %cell[%zero] : memref<8xi64>, vector<8xi64>
  %cut = arith.trunci %values : vector<8xi64> to vector<8xi32>
  %mask = vector.constant_mask [1] : vector<8xi1>
  vector.maskedstore %narrow[%zero], %mask, %cut : memref<8xi32>, vector<8xi1>, vector<8xi32>
  %place = memref.get_global @place : memref<index>
  %next = memref.load %place[] : memref<index>
  %neighbour = memref.load %narrow[%next] : memref<8xi32>
  memref.dealloc %narrow : memref<8xi32>
  return %neighbour : i32
}
memref.global @wide : memref<8xi64> = dense<[1, 2, 3, 4, 5, 6, 7, 8]>
memref.global @place : memref<index> = dense<1>
