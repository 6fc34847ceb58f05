// Two rows of a view whose first step is zero are the same memory.
// Right: 63
func.func @main() -> i32 {
 %m = memref.alloc() : memref<2x65xi32>
 %c0 = arith.constant 0 : index
 %c63 = arith.constant 63 : index
 %z = arith.constant 0 : i32
 %one = arith.constant 1 : i32
 linalg.fill ins(%z: i32) outs(%m: memref<2x65xi32>)
 %w = memref.subview %m[0,0][2,65][%c0,1] : memref<2x65xi32> to memref<2x65xi32, strided<[?,1]>>
 %a = memref.subview %w[0,0][1,64][1,1] : memref<2x65xi32, strided<[?,1]>> to memref<64xi32, strided<[1]>>
 %b = memref.subview %w[1,1][1,64][1,1] : memref<2x65xi32, strided<[?,1]>> to memref<64xi32, strided<[1], offset: ?>>
 linalg.generic {indexing_maps=[affine_map<(i)->(i)>, affine_map<(i)->(i)>], iterator_types=["parallel"]} ins(%a: memref<64xi32, strided<[1]>>) outs(%b: memref<64xi32, strided<[1], offset: ?>>) {
 ^bb0(%x: i32, %y: i32):
  %s = arith.addi %x, %one : i32
  linalg.yield %s : i32 }
 %v = memref.load %m[%c0,%c63] : memref<2x65xi32>
 return %v : i32
}
