// Bufferization loses sight of a tensor that a loop both starts from and yields.
// Right: 7
func.func @main() -> tensor<i32> {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %cell = memref.alloca() : memref<index>
  memref.store %one, %cell[] : memref<index>
  %n = memref.load %cell[] : memref<index>
  %a = arith.index_cast %n : index to i32
  %b = arith.constant 3 : i32
  %x = tensor.from_elements %a, %b : tensor<2xi32>
  %same = scf.for %i = %zero to %n step %one iter_args(%v = %x) -> tensor<2xi32> {
    scf.yield %x : tensor<2xi32>
  }
  %last = tensor.extract_slice %x[1] [1] [1] : tensor<2xi32> to tensor<i32>
  %sum = linalg.reduce { arith.addi } ins(%same : tensor<2xi32>) outs(%last : tensor<i32>) dimensions = [0]
  return %sum : tensor<i32>
}
