// With AVX-512, LLVM writes past the last element of a narrowing kernel whose tail has one lane.
// See llvm-project issue 179489.
// Right: 7
func.func @main() -> i32 {
  %wide = memref.get_global @wide : memref<17xi64>
  %whole = memref.get_global @narrow : memref<20xi32>
  %narrow = memref.subview %whole[0] [17] [1] : memref<20xi32> to memref<17xi32, strided<[1]>>
  linalg.map { arith.trunci } ins(%wide : memref<17xi64>) outs(%narrow : memref<17xi32, strided<[1]>>)
  %cell = memref.get_global @place : memref<index>
  %place = memref.load %cell[] : memref<index>
  %neighbour = memref.load %whole[%place] : memref<20xi32>
  return %neighbour : i32
}
memref.global @wide : memref<17xi64> = dense<3>
memref.global @narrow : memref<20xi32> = dense<7>
memref.global @place : memref<index> = dense<17>
