!matrix = tensor<?x?xf32>
!view = memref<?x2xi32, strided<[?, 3], offset: 5>>

func.func private @product(%a: !matrix, %b: !matrix) -> !matrix {
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %rows = tensor.dim %a, %0 : !matrix
  %columns = tensor.dim %b, %1 : !matrix
  %start = tensor.splat %zero[%rows, %columns] : !matrix
  %product = linalg.matmul ins(%a, %b : !matrix, !matrix) outs(%start : !matrix) -> !matrix
  return %product : !matrix
}

func.func @layers(%x: !matrix, %w: !matrix) -> !matrix {
  %first = call @product(%x, %w) : (!matrix, !matrix) -> !matrix
  %hidden = math.tanh %first : !matrix
  %second = call @product(%hidden, %w) : (!matrix, !matrix) -> !matrix
  return %second : !matrix
}

// A wrong position fails inside a kernel, with a temporary and the result allocated.
func.func @pick(%x: tensor<?xf32>, %at: tensor<?xindex>) -> tensor<?xf32> {
  %0 = arith.constant 0 : index
  %table = math.exp %x : tensor<?xf32>
  %count = tensor.dim %at, %0 : tensor<?xindex>
  %empty = tensor.empty(%count) : tensor<?xf32>
  %picked = linalg.map ins(%at : tensor<?xindex>) outs(%empty : tensor<?xf32>) (%position: index, %old: f32) {
    %element = tensor.extract %table[%position] : tensor<?xf32>
    linalg.yield %element : f32
  }
  return %picked : tensor<?xf32>
}

func.func @halves(%x: tensor<?xf32>) -> (tensor<?xf16>, tensor<?xbf16>, tensor<?xf32>) {
  %half = arith.truncf %x : tensor<?xf32> to tensor<?xf16>
  %brain = arith.truncf %x : tensor<?xf32> to tensor<?xbf16>
  %back = arith.extf %half : tensor<?xf16> to tensor<?xf32>
  return %half, %brain, %back : tensor<?xf16>, tensor<?xbf16>, tensor<?xf32>
}

func.func @echo(%a: i1, %b: i8, %c: i16, %d: i32, %e: i64, %f: index, %g: f16, %h: bf16, %i: f32, %j: f64, %k: complex<f32>, %l: i8)
    -> (i1, i8, i16, i32, i64, index, f16, bf16, f32, f64, complex<f32>, i8) {
  return %a, %b, %c, %d, %e, %f, %g, %h, %i, %j, %k, %l : i1, i8, i16, i32, i64, index, f16, bf16, f32, f64, complex<f32>, i8
}

func.func @square(%view: !view) {
  linalg.mul ins(%view, %view : !view, !view) outs(%view : !view)
  return
}

func.func @constants() -> (tensor<2xi32>, tensor<0xf32>) {
  %pair = arith.constant dense<[7, -9]> : tensor<2xi32>
  %none = tensor.empty() : tensor<0xf32>
  return %pair, %none : tensor<2xi32>, tensor<0xf32>
}
