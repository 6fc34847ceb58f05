#map = affine_map<(d0, d1, d2) -> (d0, d1)>
#map1 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map2 = affine_map<(d0) -> (d0)>
#map3 = affine_map<(d0, d1) -> (d0, d1)>
#map4 = affine_map<(d0, d1, d2, d3) -> (0, 0, 0, 0)>
#map5 = affine_map<(d0, d1, d2, d3) -> (0, 0, d2, 0)>
#map6 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
#map7 = affine_map<(d0, d1, d2, d3) -> (0, 0, 0, d3)>
#map8 = affine_map<(d0, d1, d2, d3) -> (d0, d1, 0, d3)>
#map9 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, 0)>
#map10 = affine_map<(d0, d1, d2, d3) -> ()>
#map11 = affine_map<(d0, d1, d2) -> (d0, d1, 0)>
#map12 = affine_map<(d0, d1, d2) -> (d2)>
#map13 = affine_map<(d0, d1, d2, d3) -> (d0, 0, d2, d3)>
#map14 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2)>
module {
  func.func @main(%arg0: tensor<1x6xi64>) -> tensor<1x6x16xf32> {
    %c0_i64 = arith.constant 0 : i64
    %c2_i64 = arith.constant 2 : i64
    %c1_i64 = arith.constant 1 : i64
    %c6_i64 = arith.constant 6 : i64
    %c16 = arith.constant 16 : index
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant 0xFF800000 : f32
    %true = arith.constant true
    %cst_1 = arith.constant 1.000000e+00 : f32
    %cst_2 = arith.constant dense<0.000000e+00> : tensor<1x2x6x6xf32>
    %cst_3 = arith.constant dense<0.000000e+00> : tensor<f32>
    %cst_4 = arith.constant dense<0xFF800000> : tensor<f32>
    %cst_5 = arith.constant dense<true> : tensor<i1>
    %cst_6 = arith.constant dense_resource<torch_tensor_16_8_torch.float32_1> : tensor<16x8xf32>
    %cst_7 = arith.constant dense_resource<torch_tensor_8_torch.float32_2> : tensor<8xf32>
    %cst_8 = arith.constant dense_resource<torch_tensor_8_12_torch.float32> : tensor<8x12xf32>
    %cst_9 = arith.constant dense_resource<torch_tensor_12_8_torch.float32_1> : tensor<12x8xf32>
    %cst_10 = arith.constant dense_resource<torch_tensor_12_8_torch.float32> : tensor<12x8xf32>
    %cst_11 = arith.constant dense_resource<torch_tensor_8_torch.float32_1> : tensor<8xf32>
    %cst_12 = arith.constant dense_resource<torch_tensor_8_8_torch.float32_3> : tensor<8x8xf32>
    %cst_13 = arith.constant 0.70710678118654757 : f64
    %cst_14 = arith.constant 0xFFF0000000000000 : f64
    %cst_15 = arith.constant dense_resource<torch_tensor_8_8_torch.float32_2> : tensor<8x8xf32>
    %cst_16 = arith.constant dense_resource<torch_tensor_8_8_torch.float32_1> : tensor<8x8xf32>
    %cst_17 = arith.constant dense_resource<torch_tensor_8_8_torch.float32> : tensor<8x8xf32>
    %cst_18 = arith.constant dense_resource<torch_tensor_8_torch.float32> : tensor<8xf32>
    %cst_19 = arith.constant 9.9999999999999995E-7 : f64
    %cst_20 = arith.constant dense_resource<torch_tensor_2_torch.float32> : tensor<2xf32>
    %cst_21 = arith.constant dense_resource<torch_tensor_16_8_torch.float32> : tensor<16x8xf32>
    %cst_22 = arith.constant 8.000000e+00 : f32
    %0 = tensor.empty() : tensor<1x6x8xf32>
    %1 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%arg0 : tensor<1x6xi64>) outs(%0 : tensor<1x6x8xf32>) {
    ^bb0(%in: i64, %out: f32):
      %121 = arith.index_cast %in : i64 to index
      %122 = linalg.index 2 : index
      %123 = arith.cmpi slt, %121, %c16 : index
      cf.assert %123, "index must be smaller than dim size"
      %124 = arith.cmpi sge, %in, %c0_i64 : i64
      cf.assert %124, "index must be larger or equal to 0"
      %extracted = tensor.extract %cst_21[%121, %122] : tensor<16x8xf32>
      linalg.yield %extracted : f32
    } -> tensor<1x6x8xf32>
    %2 = tensor.empty() : tensor<6xi64>
    %3 = linalg.generic {indexing_maps = [#map2], iterator_types = ["parallel"]} outs(%2 : tensor<6xi64>) {
    ^bb0(%out: i64):
      %121 = linalg.index 0 : index
      %122 = arith.index_cast %121 : index to i64
      linalg.yield %122 : i64
    } -> tensor<6xi64>
    %expanded = tensor.expand_shape %3 [[0, 1]] output_shape [1, 6] : tensor<6xi64> into tensor<1x6xi64>
    %extracted_slice = tensor.extract_slice %expanded[0, 0] [1, 1] [1, 1] : tensor<1x6xi64> to tensor<1x1xi64>
    %4 = tensor.empty() : tensor<1x1xi64>
    %5 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel"]} ins(%extracted_slice : tensor<1x1xi64>) outs(%4 : tensor<1x1xi64>) {
    ^bb0(%in: i64, %out: i64):
      %121 = arith.subi %in, %c1_i64 : i64
      linalg.yield %121 : i64
    } -> tensor<1x1xi64>
    %concat = tensor.concat dim(1) %5, %expanded : (tensor<1x1xi64>, tensor<1x6xi64>) -> tensor<1x7xi64>
    %extracted_slice_23 = tensor.extract_slice %concat[0, 0] [1, 6] [1, 1] : tensor<1x7xi64> to tensor<1x6xi64>
    %extracted_slice_24 = tensor.extract_slice %concat[0, 1] [1, 6] [1, 1] : tensor<1x7xi64> to tensor<1x6xi64>
    %6 = tensor.empty() : tensor<1x6xi64>
    %7 = linalg.generic {indexing_maps = [#map3, #map3, #map3], iterator_types = ["parallel", "parallel"]} ins(%extracted_slice_24, %extracted_slice_23 : tensor<1x6xi64>, tensor<1x6xi64>) outs(%6 : tensor<1x6xi64>) {
    ^bb0(%in: i64, %in_69: i64, %out: i64):
      %121 = arith.subi %in, %in_69 : i64
      linalg.yield %121 : i64
    } -> tensor<1x6xi64>
    %8 = tensor.empty() : tensor<1x6xi1>
    %9 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel"]} ins(%7 : tensor<1x6xi64>) outs(%8 : tensor<1x6xi1>) {
    ^bb0(%in: i64, %out: i1):
      %121 = arith.cmpi ne, %in, %c1_i64 : i64
      linalg.yield %121 : i1
    } -> tensor<1x6xi1>
    %10 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel"]} ins(%9 : tensor<1x6xi1>) outs(%6 : tensor<1x6xi64>) {
    ^bb0(%in: i1, %out: i64):
      %121 = arith.extui %in : i1 to i64
      linalg.yield %121 : i64
    } -> tensor<1x6xi64>
    %11 = linalg.fill ins(%c0_i64 : i64) outs(%6 : tensor<1x6xi64>) -> tensor<1x6xi64>
    %12 = tensor.empty() : tensor<1xi64>
    %13 = linalg.fill ins(%c0_i64 : i64) outs(%12 : tensor<1xi64>) -> tensor<1xi64>
    %14:2 = tm_tensor.scan dimension(1) inclusive(true) ins(%10 : tensor<1x6xi64>) outs(%11, %13 : tensor<1x6xi64>, tensor<1xi64>) {
    ^bb0(%arg1: i64, %arg2: i64):
      %121 = arith.addi %arg1, %arg2 : i64
      tm_tensor.yield %121 : i64
    } -> tensor<1x6xi64>, tensor<1xi64>
    %15 = linalg.generic {indexing_maps = [#map2], iterator_types = ["parallel"]} outs(%12 : tensor<1xi64>) {
    ^bb0(%out: i64):
      linalg.yield %c0_i64 : i64
    } -> tensor<1xi64>
    %expanded_25 = tensor.expand_shape %15 [[0, 1, 2, 3]] output_shape [1, 1, 1, 1] : tensor<1xi64> into tensor<1x1x1x1xi64>
    %expanded_26 = tensor.expand_shape %3 [[0, 1, 2, 3]] output_shape [1, 1, 6, 1] : tensor<6xi64> into tensor<1x1x6x1xi64>
    %expanded_27 = tensor.expand_shape %3 [[0, 1, 2, 3]] output_shape [1, 1, 1, 6] : tensor<6xi64> into tensor<1x1x1x6xi64>
    %16 = tensor.empty() : tensor<1x1x6x1xi64>
    %17 = linalg.generic {indexing_maps = [#map4, #map5, #map6], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded_25, %expanded_26 : tensor<1x1x1x1xi64>, tensor<1x1x6x1xi64>) outs(%16 : tensor<1x1x6x1xi64>) {
    ^bb0(%in: i64, %in_69: i64, %out: i64):
      %121 = arith.cmpi slt, %in, %c0_i64 : i64
      %122 = arith.addi %in, %c1_i64 : i64
      %123 = arith.select %121, %122, %in : i64
      %124 = arith.index_cast %123 : i64 to index
      %125 = arith.cmpi slt, %in_69, %c0_i64 : i64
      %126 = arith.addi %in_69, %c6_i64 : i64
      %127 = arith.select %125, %126, %in_69 : i64
      %128 = arith.index_cast %127 : i64 to index
      %extracted = tensor.extract %expanded[%124, %128] : tensor<1x6xi64>
      linalg.yield %extracted : i64
    } -> tensor<1x1x6x1xi64>
    %18 = tensor.empty() : tensor<1x1x1x6xi64>
    %19 = linalg.generic {indexing_maps = [#map4, #map7, #map6], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded_25, %expanded_27 : tensor<1x1x1x1xi64>, tensor<1x1x1x6xi64>) outs(%18 : tensor<1x1x1x6xi64>) {
    ^bb0(%in: i64, %in_69: i64, %out: i64):
      %121 = arith.cmpi slt, %in, %c0_i64 : i64
      %122 = arith.addi %in, %c1_i64 : i64
      %123 = arith.select %121, %122, %in : i64
      %124 = arith.index_cast %123 : i64 to index
      %125 = arith.cmpi slt, %in_69, %c0_i64 : i64
      %126 = arith.addi %in_69, %c6_i64 : i64
      %127 = arith.select %125, %126, %in_69 : i64
      %128 = arith.index_cast %127 : i64 to index
      %extracted = tensor.extract %expanded[%124, %128] : tensor<1x6xi64>
      linalg.yield %extracted : i64
    } -> tensor<1x1x1x6xi64>
    %20 = tensor.empty() : tensor<1x1x6x6xi1>
    %21 = linalg.generic {indexing_maps = [#map8, #map9, #map6], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%19, %17 : tensor<1x1x1x6xi64>, tensor<1x1x6x1xi64>) outs(%20 : tensor<1x1x6x6xi1>) {
    ^bb0(%in: i64, %in_69: i64, %out: i1):
      %121 = arith.cmpi sle, %in, %in_69 : i64
      linalg.yield %121 : i1
    } -> tensor<1x1x6x6xi1>
    %22 = linalg.generic {indexing_maps = [#map10, #map6, #map6], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%cst_5, %21 : tensor<i1>, tensor<1x1x6x6xi1>) outs(%20 : tensor<1x1x6x6xi1>) {
    ^bb0(%in: i1, %in_69: i1, %out: i1):
      %121 = arith.andi %in, %in_69 : i1
      linalg.yield %121 : i1
    } -> tensor<1x1x6x6xi1>
    %23 = linalg.generic {indexing_maps = [#map4, #map5, #map6], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded_25, %expanded_26 : tensor<1x1x1x1xi64>, tensor<1x1x6x1xi64>) outs(%16 : tensor<1x1x6x1xi64>) {
    ^bb0(%in: i64, %in_69: i64, %out: i64):
      %121 = arith.cmpi slt, %in, %c0_i64 : i64
      %122 = arith.addi %in, %c1_i64 : i64
      %123 = arith.select %121, %122, %in : i64
      %124 = arith.index_cast %123 : i64 to index
      %125 = arith.cmpi slt, %in_69, %c0_i64 : i64
      %126 = arith.addi %in_69, %c6_i64 : i64
      %127 = arith.select %125, %126, %in_69 : i64
      %128 = arith.index_cast %127 : i64 to index
      %extracted = tensor.extract %14#0[%124, %128] : tensor<1x6xi64>
      linalg.yield %extracted : i64
    } -> tensor<1x1x6x1xi64>
    %24 = linalg.generic {indexing_maps = [#map4, #map7, #map6], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded_25, %expanded_27 : tensor<1x1x1x1xi64>, tensor<1x1x1x6xi64>) outs(%18 : tensor<1x1x1x6xi64>) {
    ^bb0(%in: i64, %in_69: i64, %out: i64):
      %121 = arith.cmpi slt, %in, %c0_i64 : i64
      %122 = arith.addi %in, %c1_i64 : i64
      %123 = arith.select %121, %122, %in : i64
      %124 = arith.index_cast %123 : i64 to index
      %125 = arith.cmpi slt, %in_69, %c0_i64 : i64
      %126 = arith.addi %in_69, %c6_i64 : i64
      %127 = arith.select %125, %126, %in_69 : i64
      %128 = arith.index_cast %127 : i64 to index
      %extracted = tensor.extract %14#0[%124, %128] : tensor<1x6xi64>
      linalg.yield %extracted : i64
    } -> tensor<1x1x1x6xi64>
    %25 = linalg.generic {indexing_maps = [#map9, #map8, #map6], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%23, %24 : tensor<1x1x6x1xi64>, tensor<1x1x1x6xi64>) outs(%20 : tensor<1x1x6x6xi1>) {
    ^bb0(%in: i64, %in_69: i64, %out: i1):
      %121 = arith.cmpi eq, %in, %in_69 : i64
      linalg.yield %121 : i1
    } -> tensor<1x1x6x6xi1>
    %26 = linalg.generic {indexing_maps = [#map6, #map6, #map6], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%22, %25 : tensor<1x1x6x6xi1>, tensor<1x1x6x6xi1>) outs(%20 : tensor<1x1x6x6xi1>) {
    ^bb0(%in: i1, %in_69: i1, %out: i1):
      %121 = arith.andi %in, %in_69 : i1
      linalg.yield %121 : i1
    } -> tensor<1x1x6x6xi1>
    %expanded_28 = tensor.expand_shape %3 [[0, 1, 2]] output_shape [1, 6, 1] : tensor<6xi64> into tensor<1x6x1xi64>
    %27 = tensor.empty() : tensor<1x6x1xf32>
    %28 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%expanded_28 : tensor<1x6x1xi64>) outs(%27 : tensor<1x6x1xf32>) {
    ^bb0(%in: i64, %out: f32):
      %121 = arith.sitofp %in : i64 to f32
      linalg.yield %121 : f32
    } -> tensor<1x6x1xf32>
    %29 = tensor.empty() : tensor<1x6x2xf32>
    %30 = linalg.generic {indexing_maps = [#map11, #map12, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%28, %cst_20 : tensor<1x6x1xf32>, tensor<2xf32>) outs(%29 : tensor<1x6x2xf32>) {
    ^bb0(%in: f32, %in_69: f32, %out: f32):
      %121 = arith.mulf %in, %in_69 : f32
      linalg.yield %121 : f32
    } -> tensor<1x6x2xf32>
    %concat_29 = tensor.concat dim(2) %30, %30 : (tensor<1x6x2xf32>, tensor<1x6x2xf32>) -> tensor<1x6x4xf32>
    %31 = tensor.empty() : tensor<1x6x4xf32>
    %32 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%concat_29 : tensor<1x6x4xf32>) outs(%31 : tensor<1x6x4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %121 = math.cos %in : f32
      linalg.yield %121 : f32
    } -> tensor<1x6x4xf32>
    %33 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%concat_29 : tensor<1x6x4xf32>) outs(%31 : tensor<1x6x4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %121 = math.sin %in : f32
      linalg.yield %121 : f32
    } -> tensor<1x6x4xf32>
    %34 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%1 : tensor<1x6x8xf32>) outs(%0 : tensor<1x6x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %121 = math.fpowi %in, %c2_i64 : f32, i64
      linalg.yield %121 : f32
    } -> tensor<1x6x8xf32>
    %35 = linalg.fill ins(%cst : f32) outs(%27 : tensor<1x6x1xf32>) -> tensor<1x6x1xf32>
    %36 = linalg.generic {indexing_maps = [#map1, #map11], iterator_types = ["parallel", "parallel", "reduction"]} ins(%34 : tensor<1x6x8xf32>) outs(%35 : tensor<1x6x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %121 = arith.addf %in, %out : f32
      linalg.yield %121 : f32
    } -> tensor<1x6x1xf32>
    %37 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%36 : tensor<1x6x1xf32>) outs(%27 : tensor<1x6x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %121 = arith.divf %in, %cst_22 : f32
      linalg.yield %121 : f32
    } -> tensor<1x6x1xf32>
    %38 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%37 : tensor<1x6x1xf32>) outs(%27 : tensor<1x6x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %121 = arith.truncf %cst_19 : f64 to f32
      %122 = arith.addf %in, %121 : f32
      linalg.yield %122 : f32
    } -> tensor<1x6x1xf32>
    %39 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%38 : tensor<1x6x1xf32>) outs(%27 : tensor<1x6x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %121 = math.rsqrt %in : f32
      linalg.yield %121 : f32
    } -> tensor<1x6x1xf32>
    %40 = linalg.generic {indexing_maps = [#map1, #map11, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%1, %39 : tensor<1x6x8xf32>, tensor<1x6x1xf32>) outs(%0 : tensor<1x6x8xf32>) {
    ^bb0(%in: f32, %in_69: f32, %out: f32):
      %121 = arith.mulf %in, %in_69 : f32
      linalg.yield %121 : f32
    } -> tensor<1x6x8xf32>
    %41 = linalg.generic {indexing_maps = [#map12, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%cst_18, %40 : tensor<8xf32>, tensor<1x6x8xf32>) outs(%0 : tensor<1x6x8xf32>) {
    ^bb0(%in: f32, %in_69: f32, %out: f32):
      %121 = arith.mulf %in, %in_69 : f32
      linalg.yield %121 : f32
    } -> tensor<1x6x8xf32>
    %42 = tensor.empty() : tensor<8x8xf32>
    %transposed = linalg.transpose ins(%cst_17 : tensor<8x8xf32>) outs(%42 : tensor<8x8xf32>) permutation = [1, 0] 
    %collapsed = tensor.collapse_shape %41 [[0, 1], [2]] : tensor<1x6x8xf32> into tensor<6x8xf32>
    %43 = tensor.empty() : tensor<6x8xf32>
    %44 = linalg.fill ins(%cst : f32) outs(%43 : tensor<6x8xf32>) -> tensor<6x8xf32>
    %45 = linalg.matmul ins(%collapsed, %transposed : tensor<6x8xf32>, tensor<8x8xf32>) outs(%44 : tensor<6x8xf32>) -> tensor<6x8xf32>
    %expanded_30 = tensor.expand_shape %45 [[0, 1], [2, 3]] output_shape [1, 6, 2, 4] : tensor<6x8xf32> into tensor<1x6x2x4xf32>
    %46 = tensor.empty() : tensor<1x2x6x4xf32>
    %transposed_31 = linalg.transpose ins(%expanded_30 : tensor<1x6x2x4xf32>) outs(%46 : tensor<1x2x6x4xf32>) permutation = [0, 2, 1, 3] 
    %transposed_32 = linalg.transpose ins(%cst_16 : tensor<8x8xf32>) outs(%42 : tensor<8x8xf32>) permutation = [1, 0] 
    %47 = linalg.matmul ins(%collapsed, %transposed_32 : tensor<6x8xf32>, tensor<8x8xf32>) outs(%44 : tensor<6x8xf32>) -> tensor<6x8xf32>
    %expanded_33 = tensor.expand_shape %47 [[0, 1], [2, 3]] output_shape [1, 6, 2, 4] : tensor<6x8xf32> into tensor<1x6x2x4xf32>
    %transposed_34 = linalg.transpose ins(%expanded_33 : tensor<1x6x2x4xf32>) outs(%46 : tensor<1x2x6x4xf32>) permutation = [0, 2, 1, 3] 
    %transposed_35 = linalg.transpose ins(%cst_15 : tensor<8x8xf32>) outs(%42 : tensor<8x8xf32>) permutation = [1, 0] 
    %48 = linalg.matmul ins(%collapsed, %transposed_35 : tensor<6x8xf32>, tensor<8x8xf32>) outs(%44 : tensor<6x8xf32>) -> tensor<6x8xf32>
    %expanded_36 = tensor.expand_shape %48 [[0, 1], [2, 3]] output_shape [1, 6, 2, 4] : tensor<6x8xf32> into tensor<1x6x2x4xf32>
    %transposed_37 = linalg.transpose ins(%expanded_36 : tensor<1x6x2x4xf32>) outs(%46 : tensor<1x2x6x4xf32>) permutation = [0, 2, 1, 3] 
    %expanded_38 = tensor.expand_shape %32 [[0], [1, 2], [3]] output_shape [1, 1, 6, 4] : tensor<1x6x4xf32> into tensor<1x1x6x4xf32>
    %expanded_39 = tensor.expand_shape %33 [[0], [1, 2], [3]] output_shape [1, 1, 6, 4] : tensor<1x6x4xf32> into tensor<1x1x6x4xf32>
    %49 = linalg.generic {indexing_maps = [#map6, #map13, #map6], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%transposed_31, %expanded_38 : tensor<1x2x6x4xf32>, tensor<1x1x6x4xf32>) outs(%46 : tensor<1x2x6x4xf32>) {
    ^bb0(%in: f32, %in_69: f32, %out: f32):
      %121 = arith.mulf %in, %in_69 : f32
      linalg.yield %121 : f32
    } -> tensor<1x2x6x4xf32>
    %extracted_slice_40 = tensor.extract_slice %transposed_31[0, 0, 0, 0] [1, 2, 6, 2] [1, 1, 1, 1] : tensor<1x2x6x4xf32> to tensor<1x2x6x2xf32>
    %extracted_slice_41 = tensor.extract_slice %transposed_31[0, 0, 0, 2] [1, 2, 6, 2] [1, 1, 1, 1] : tensor<1x2x6x4xf32> to tensor<1x2x6x2xf32>
    %50 = tensor.empty() : tensor<1x2x6x2xf32>
    %51 = linalg.generic {indexing_maps = [#map6, #map6], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%extracted_slice_41 : tensor<1x2x6x2xf32>) outs(%50 : tensor<1x2x6x2xf32>) {
    ^bb0(%in: f32, %out: f32):
      %121 = arith.negf %in : f32
      linalg.yield %121 : f32
    } -> tensor<1x2x6x2xf32>
    %concat_42 = tensor.concat dim(3) %51, %extracted_slice_40 : (tensor<1x2x6x2xf32>, tensor<1x2x6x2xf32>) -> tensor<1x2x6x4xf32>
    %52 = linalg.generic {indexing_maps = [#map6, #map13, #map6], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%concat_42, %expanded_39 : tensor<1x2x6x4xf32>, tensor<1x1x6x4xf32>) outs(%46 : tensor<1x2x6x4xf32>) {
    ^bb0(%in: f32, %in_69: f32, %out: f32):
      %121 = arith.mulf %in, %in_69 : f32
      linalg.yield %121 : f32
    } -> tensor<1x2x6x4xf32>
    %53 = linalg.generic {indexing_maps = [#map6, #map6, #map6], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%49, %52 : tensor<1x2x6x4xf32>, tensor<1x2x6x4xf32>) outs(%46 : tensor<1x2x6x4xf32>) {
    ^bb0(%in: f32, %in_69: f32, %out: f32):
      %121 = arith.addf %in, %in_69 : f32
      linalg.yield %121 : f32
    } -> tensor<1x2x6x4xf32>
    %54 = linalg.generic {indexing_maps = [#map6, #map13, #map6], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%transposed_34, %expanded_38 : tensor<1x2x6x4xf32>, tensor<1x1x6x4xf32>) outs(%46 : tensor<1x2x6x4xf32>) {
    ^bb0(%in: f32, %in_69: f32, %out: f32):
      %121 = arith.mulf %in, %in_69 : f32
      linalg.yield %121 : f32
    } -> tensor<1x2x6x4xf32>
    %extracted_slice_43 = tensor.extract_slice %transposed_34[0, 0, 0, 0] [1, 2, 6, 2] [1, 1, 1, 1] : tensor<1x2x6x4xf32> to tensor<1x2x6x2xf32>
    %extracted_slice_44 = tensor.extract_slice %transposed_34[0, 0, 0, 2] [1, 2, 6, 2] [1, 1, 1, 1] : tensor<1x2x6x4xf32> to tensor<1x2x6x2xf32>
    %55 = linalg.generic {indexing_maps = [#map6, #map6], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%extracted_slice_44 : tensor<1x2x6x2xf32>) outs(%50 : tensor<1x2x6x2xf32>) {
    ^bb0(%in: f32, %out: f32):
      %121 = arith.negf %in : f32
      linalg.yield %121 : f32
    } -> tensor<1x2x6x2xf32>
    %concat_45 = tensor.concat dim(3) %55, %extracted_slice_43 : (tensor<1x2x6x2xf32>, tensor<1x2x6x2xf32>) -> tensor<1x2x6x4xf32>
    %56 = linalg.generic {indexing_maps = [#map6, #map13, #map6], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%concat_45, %expanded_39 : tensor<1x2x6x4xf32>, tensor<1x1x6x4xf32>) outs(%46 : tensor<1x2x6x4xf32>) {
    ^bb0(%in: f32, %in_69: f32, %out: f32):
      %121 = arith.mulf %in, %in_69 : f32
      linalg.yield %121 : f32
    } -> tensor<1x2x6x4xf32>
    %57 = linalg.generic {indexing_maps = [#map6, #map6, #map6], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%54, %56 : tensor<1x2x6x4xf32>, tensor<1x2x6x4xf32>) outs(%46 : tensor<1x2x6x4xf32>) {
    ^bb0(%in: f32, %in_69: f32, %out: f32):
      %121 = arith.addf %in, %in_69 : f32
      linalg.yield %121 : f32
    } -> tensor<1x2x6x4xf32>
    %58 = tensor.empty() : tensor<1x1x6x6xf32>
    %59 = linalg.generic {indexing_maps = [#map6, #map10, #map10, #map6], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%26, %cst_3, %cst_4 : tensor<1x1x6x6xi1>, tensor<f32>, tensor<f32>) outs(%58 : tensor<1x1x6x6xf32>) {
    ^bb0(%in: i1, %in_69: f32, %in_70: f32, %out: f32):
      %121 = arith.select %in, %in_69, %in_70 : f32
      linalg.yield %121 : f32
    } -> tensor<1x1x6x6xf32>
    %60 = linalg.generic {indexing_maps = [#map6, #map6], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%53 : tensor<1x2x6x4xf32>) outs(%46 : tensor<1x2x6x4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %121 = arith.truncf %cst_13 : f64 to f32
      %122 = arith.mulf %in, %121 : f32
      linalg.yield %122 : f32
    } -> tensor<1x2x6x4xf32>
    %61 = tensor.empty() : tensor<1x2x4x6xf32>
    %transposed_46 = linalg.transpose ins(%57 : tensor<1x2x6x4xf32>) outs(%61 : tensor<1x2x4x6xf32>) permutation = [0, 1, 3, 2] 
    %62 = linalg.generic {indexing_maps = [#map6, #map6], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%transposed_46 : tensor<1x2x4x6xf32>) outs(%61 : tensor<1x2x4x6xf32>) {
    ^bb0(%in: f32, %out: f32):
      %121 = arith.truncf %cst_13 : f64 to f32
      %122 = arith.mulf %in, %121 : f32
      linalg.yield %122 : f32
    } -> tensor<1x2x4x6xf32>
    %collapsed_47 = tensor.collapse_shape %60 [[0, 1], [2], [3]] : tensor<1x2x6x4xf32> into tensor<2x6x4xf32>
    %collapsed_48 = tensor.collapse_shape %62 [[0, 1], [2], [3]] : tensor<1x2x4x6xf32> into tensor<2x4x6xf32>
    %63 = tensor.empty() : tensor<2x6x6xf32>
    %64 = linalg.fill ins(%cst : f32) outs(%63 : tensor<2x6x6xf32>) -> tensor<2x6x6xf32>
    %65 = linalg.batch_matmul ins(%collapsed_47, %collapsed_48 : tensor<2x6x4xf32>, tensor<2x4x6xf32>) outs(%64 : tensor<2x6x6xf32>) -> tensor<2x6x6xf32>
    %expanded_49 = tensor.expand_shape %65 [[0, 1], [2], [3]] output_shape [1, 2, 6, 6] : tensor<2x6x6xf32> into tensor<1x2x6x6xf32>
    %66 = tensor.empty() : tensor<1x2x6x6xf32>
    %67 = linalg.generic {indexing_maps = [#map6, #map13, #map6], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded_49, %59 : tensor<1x2x6x6xf32>, tensor<1x1x6x6xf32>) outs(%66 : tensor<1x2x6x6xf32>) {
    ^bb0(%in: f32, %in_69: f32, %out: f32):
      %121 = arith.addf %in, %in_69 : f32
      linalg.yield %121 : f32
    } -> tensor<1x2x6x6xf32>
    %68 = tensor.empty() : tensor<1x2x6xi64>
    %69 = linalg.fill ins(%c0_i64 : i64) outs(%68 : tensor<1x2x6xi64>) -> tensor<1x2x6xi64>
    %70 = tensor.empty() : tensor<1x2x6xf32>
    %71 = linalg.fill ins(%cst_0 : f32) outs(%70 : tensor<1x2x6xf32>) -> tensor<1x2x6xf32>
    %72:2 = linalg.generic {indexing_maps = [#map6, #map14, #map14], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%67 : tensor<1x2x6x6xf32>) outs(%71, %69 : tensor<1x2x6xf32>, tensor<1x2x6xi64>) {
    ^bb0(%in: f32, %out: f32, %out_69: i64):
      %121 = linalg.index 3 : index
      %122 = arith.index_cast %121 : index to i64
      %123 = arith.maximumf %in, %out : f32
      %124 = arith.cmpf ogt, %in, %out : f32
      %125 = arith.select %124, %122, %out_69 : i64
      linalg.yield %123, %125 : f32, i64
    } -> (tensor<1x2x6xf32>, tensor<1x2x6xi64>)
    %expanded_50 = tensor.expand_shape %72#0 [[0], [1], [2, 3]] output_shape [1, 2, 6, 1] : tensor<1x2x6xf32> into tensor<1x2x6x1xf32>
    %73 = linalg.generic {indexing_maps = [#map6, #map9, #map6], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%67, %expanded_50 : tensor<1x2x6x6xf32>, tensor<1x2x6x1xf32>) outs(%66 : tensor<1x2x6x6xf32>) {
    ^bb0(%in: f32, %in_69: f32, %out: f32):
      %121 = arith.subf %in, %in_69 : f32
      linalg.yield %121 : f32
    } -> tensor<1x2x6x6xf32>
    %74 = linalg.generic {indexing_maps = [#map6, #map6], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%73 : tensor<1x2x6x6xf32>) outs(%66 : tensor<1x2x6x6xf32>) {
    ^bb0(%in: f32, %out: f32):
      %121 = math.exp %in : f32
      linalg.yield %121 : f32
    } -> tensor<1x2x6x6xf32>
    %75 = tensor.empty() : tensor<1x2x6x1xf32>
    %76 = linalg.fill ins(%cst : f32) outs(%75 : tensor<1x2x6x1xf32>) -> tensor<1x2x6x1xf32>
    %77 = linalg.generic {indexing_maps = [#map6, #map9], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%74 : tensor<1x2x6x6xf32>) outs(%76 : tensor<1x2x6x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %121 = arith.addf %in, %out : f32
      linalg.yield %121 : f32
    } -> tensor<1x2x6x1xf32>
    %78 = linalg.generic {indexing_maps = [#map6, #map9, #map6], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%74, %77 : tensor<1x2x6x6xf32>, tensor<1x2x6x1xf32>) outs(%66 : tensor<1x2x6x6xf32>) {
    ^bb0(%in: f32, %in_69: f32, %out: f32):
      %121 = arith.divf %in, %in_69 : f32
      linalg.yield %121 : f32
    } -> tensor<1x2x6x6xf32>
    %79 = tensor.empty() : tensor<1x2x6x6xi1>
    %80 = linalg.generic {indexing_maps = [#map6, #map6], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%67 : tensor<1x2x6x6xf32>) outs(%79 : tensor<1x2x6x6xi1>) {
    ^bb0(%in: f32, %out: i1):
      %121 = arith.extf %in : f32 to f64
      %122 = arith.cmpf oeq, %121, %cst_14 : f64
      linalg.yield %122 : i1
    } -> tensor<1x2x6x6xi1>
    %81 = tensor.empty() : tensor<1x2x6x1xi1>
    %82 = linalg.fill ins(%true : i1) outs(%81 : tensor<1x2x6x1xi1>) -> tensor<1x2x6x1xi1>
    %83 = linalg.generic {indexing_maps = [#map6, #map9], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%80 : tensor<1x2x6x6xi1>) outs(%82 : tensor<1x2x6x1xi1>) {
    ^bb0(%in: i1, %out: i1):
      %121 = arith.andi %in, %out : i1
      linalg.yield %121 : i1
    } -> tensor<1x2x6x1xi1>
    %84 = linalg.generic {indexing_maps = [#map9, #map6, #map6, #map6], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%83, %cst_2, %78 : tensor<1x2x6x1xi1>, tensor<1x2x6x6xf32>, tensor<1x2x6x6xf32>) outs(%66 : tensor<1x2x6x6xf32>) {
    ^bb0(%in: i1, %in_69: f32, %in_70: f32, %out: f32):
      %121 = arith.select %in, %in_69, %in_70 : f32
      linalg.yield %121 : f32
    } -> tensor<1x2x6x6xf32>
    %collapsed_51 = tensor.collapse_shape %84 [[0, 1], [2], [3]] : tensor<1x2x6x6xf32> into tensor<2x6x6xf32>
    %collapsed_52 = tensor.collapse_shape %transposed_37 [[0, 1], [2], [3]] : tensor<1x2x6x4xf32> into tensor<2x6x4xf32>
    %85 = tensor.empty() : tensor<2x6x4xf32>
    %86 = linalg.fill ins(%cst : f32) outs(%85 : tensor<2x6x4xf32>) -> tensor<2x6x4xf32>
    %87 = linalg.batch_matmul ins(%collapsed_51, %collapsed_52 : tensor<2x6x6xf32>, tensor<2x6x4xf32>) outs(%86 : tensor<2x6x4xf32>) -> tensor<2x6x4xf32>
    %expanded_53 = tensor.expand_shape %87 [[0, 1], [2], [3]] output_shape [1, 2, 6, 4] : tensor<2x6x4xf32> into tensor<1x2x6x4xf32>
    %88 = tensor.empty() : tensor<1x6x2x4xf32>
    %transposed_54 = linalg.transpose ins(%expanded_53 : tensor<1x2x6x4xf32>) outs(%88 : tensor<1x6x2x4xf32>) permutation = [0, 2, 1, 3] 
    %transposed_55 = linalg.transpose ins(%cst_12 : tensor<8x8xf32>) outs(%42 : tensor<8x8xf32>) permutation = [1, 0] 
    %collapsed_56 = tensor.collapse_shape %transposed_54 [[0, 1], [2, 3]] : tensor<1x6x2x4xf32> into tensor<6x8xf32>
    %89 = linalg.matmul ins(%collapsed_56, %transposed_55 : tensor<6x8xf32>, tensor<8x8xf32>) outs(%44 : tensor<6x8xf32>) -> tensor<6x8xf32>
    %expanded_57 = tensor.expand_shape %89 [[0, 1], [2]] output_shape [1, 6, 8] : tensor<6x8xf32> into tensor<1x6x8xf32>
    %90 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%1, %expanded_57 : tensor<1x6x8xf32>, tensor<1x6x8xf32>) outs(%0 : tensor<1x6x8xf32>) {
    ^bb0(%in: f32, %in_69: f32, %out: f32):
      %121 = arith.addf %in, %in_69 : f32
      linalg.yield %121 : f32
    } -> tensor<1x6x8xf32>
    %91 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%90 : tensor<1x6x8xf32>) outs(%0 : tensor<1x6x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %121 = math.fpowi %in, %c2_i64 : f32, i64
      linalg.yield %121 : f32
    } -> tensor<1x6x8xf32>
    %92 = linalg.generic {indexing_maps = [#map1, #map11], iterator_types = ["parallel", "parallel", "reduction"]} ins(%91 : tensor<1x6x8xf32>) outs(%35 : tensor<1x6x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %121 = arith.addf %in, %out : f32
      linalg.yield %121 : f32
    } -> tensor<1x6x1xf32>
    %93 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%92 : tensor<1x6x1xf32>) outs(%27 : tensor<1x6x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %121 = arith.divf %in, %cst_22 : f32
      linalg.yield %121 : f32
    } -> tensor<1x6x1xf32>
    %94 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%93 : tensor<1x6x1xf32>) outs(%27 : tensor<1x6x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %121 = arith.truncf %cst_19 : f64 to f32
      %122 = arith.addf %in, %121 : f32
      linalg.yield %122 : f32
    } -> tensor<1x6x1xf32>
    %95 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%94 : tensor<1x6x1xf32>) outs(%27 : tensor<1x6x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %121 = math.rsqrt %in : f32
      linalg.yield %121 : f32
    } -> tensor<1x6x1xf32>
    %96 = linalg.generic {indexing_maps = [#map1, #map11, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%90, %95 : tensor<1x6x8xf32>, tensor<1x6x1xf32>) outs(%0 : tensor<1x6x8xf32>) {
    ^bb0(%in: f32, %in_69: f32, %out: f32):
      %121 = arith.mulf %in, %in_69 : f32
      linalg.yield %121 : f32
    } -> tensor<1x6x8xf32>
    %97 = linalg.generic {indexing_maps = [#map12, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%cst_11, %96 : tensor<8xf32>, tensor<1x6x8xf32>) outs(%0 : tensor<1x6x8xf32>) {
    ^bb0(%in: f32, %in_69: f32, %out: f32):
      %121 = arith.mulf %in, %in_69 : f32
      linalg.yield %121 : f32
    } -> tensor<1x6x8xf32>
    %98 = tensor.empty() : tensor<8x12xf32>
    %transposed_58 = linalg.transpose ins(%cst_10 : tensor<12x8xf32>) outs(%98 : tensor<8x12xf32>) permutation = [1, 0] 
    %collapsed_59 = tensor.collapse_shape %97 [[0, 1], [2]] : tensor<1x6x8xf32> into tensor<6x8xf32>
    %99 = tensor.empty() : tensor<6x12xf32>
    %100 = linalg.fill ins(%cst : f32) outs(%99 : tensor<6x12xf32>) -> tensor<6x12xf32>
    %101 = linalg.matmul ins(%collapsed_59, %transposed_58 : tensor<6x8xf32>, tensor<8x12xf32>) outs(%100 : tensor<6x12xf32>) -> tensor<6x12xf32>
    %expanded_60 = tensor.expand_shape %101 [[0, 1], [2]] output_shape [1, 6, 12] : tensor<6x12xf32> into tensor<1x6x12xf32>
    %102 = tensor.empty() : tensor<1x6x12xf32>
    %103 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%expanded_60 : tensor<1x6x12xf32>) outs(%102 : tensor<1x6x12xf32>) {
    ^bb0(%in: f32, %out: f32):
      %121 = arith.negf %in : f32
      %122 = math.exp %121 : f32
      %123 = arith.addf %122, %cst_1 : f32
      %124 = arith.divf %cst_1, %123 : f32
      linalg.yield %124 : f32
    } -> tensor<1x6x12xf32>
    %104 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%expanded_60, %103 : tensor<1x6x12xf32>, tensor<1x6x12xf32>) outs(%102 : tensor<1x6x12xf32>) {
    ^bb0(%in: f32, %in_69: f32, %out: f32):
      %121 = arith.mulf %in, %in_69 : f32
      linalg.yield %121 : f32
    } -> tensor<1x6x12xf32>
    %transposed_61 = linalg.transpose ins(%cst_9 : tensor<12x8xf32>) outs(%98 : tensor<8x12xf32>) permutation = [1, 0] 
    %105 = linalg.matmul ins(%collapsed_59, %transposed_61 : tensor<6x8xf32>, tensor<8x12xf32>) outs(%100 : tensor<6x12xf32>) -> tensor<6x12xf32>
    %expanded_62 = tensor.expand_shape %105 [[0, 1], [2]] output_shape [1, 6, 12] : tensor<6x12xf32> into tensor<1x6x12xf32>
    %106 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%104, %expanded_62 : tensor<1x6x12xf32>, tensor<1x6x12xf32>) outs(%102 : tensor<1x6x12xf32>) {
    ^bb0(%in: f32, %in_69: f32, %out: f32):
      %121 = arith.mulf %in, %in_69 : f32
      linalg.yield %121 : f32
    } -> tensor<1x6x12xf32>
    %107 = tensor.empty() : tensor<12x8xf32>
    %transposed_63 = linalg.transpose ins(%cst_8 : tensor<8x12xf32>) outs(%107 : tensor<12x8xf32>) permutation = [1, 0] 
    %collapsed_64 = tensor.collapse_shape %106 [[0, 1], [2]] : tensor<1x6x12xf32> into tensor<6x12xf32>
    %108 = linalg.matmul ins(%collapsed_64, %transposed_63 : tensor<6x12xf32>, tensor<12x8xf32>) outs(%44 : tensor<6x8xf32>) -> tensor<6x8xf32>
    %expanded_65 = tensor.expand_shape %108 [[0, 1], [2]] output_shape [1, 6, 8] : tensor<6x8xf32> into tensor<1x6x8xf32>
    %109 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%90, %expanded_65 : tensor<1x6x8xf32>, tensor<1x6x8xf32>) outs(%0 : tensor<1x6x8xf32>) {
    ^bb0(%in: f32, %in_69: f32, %out: f32):
      %121 = arith.addf %in, %in_69 : f32
      linalg.yield %121 : f32
    } -> tensor<1x6x8xf32>
    %110 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%109 : tensor<1x6x8xf32>) outs(%0 : tensor<1x6x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %121 = math.fpowi %in, %c2_i64 : f32, i64
      linalg.yield %121 : f32
    } -> tensor<1x6x8xf32>
    %111 = linalg.generic {indexing_maps = [#map1, #map11], iterator_types = ["parallel", "parallel", "reduction"]} ins(%110 : tensor<1x6x8xf32>) outs(%35 : tensor<1x6x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %121 = arith.addf %in, %out : f32
      linalg.yield %121 : f32
    } -> tensor<1x6x1xf32>
    %112 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%111 : tensor<1x6x1xf32>) outs(%27 : tensor<1x6x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %121 = arith.divf %in, %cst_22 : f32
      linalg.yield %121 : f32
    } -> tensor<1x6x1xf32>
    %113 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%112 : tensor<1x6x1xf32>) outs(%27 : tensor<1x6x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %121 = arith.truncf %cst_19 : f64 to f32
      %122 = arith.addf %in, %121 : f32
      linalg.yield %122 : f32
    } -> tensor<1x6x1xf32>
    %114 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%113 : tensor<1x6x1xf32>) outs(%27 : tensor<1x6x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %121 = math.rsqrt %in : f32
      linalg.yield %121 : f32
    } -> tensor<1x6x1xf32>
    %115 = linalg.generic {indexing_maps = [#map1, #map11, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%109, %114 : tensor<1x6x8xf32>, tensor<1x6x1xf32>) outs(%0 : tensor<1x6x8xf32>) {
    ^bb0(%in: f32, %in_69: f32, %out: f32):
      %121 = arith.mulf %in, %in_69 : f32
      linalg.yield %121 : f32
    } -> tensor<1x6x8xf32>
    %116 = linalg.generic {indexing_maps = [#map12, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%cst_7, %115 : tensor<8xf32>, tensor<1x6x8xf32>) outs(%0 : tensor<1x6x8xf32>) {
    ^bb0(%in: f32, %in_69: f32, %out: f32):
      %121 = arith.mulf %in, %in_69 : f32
      linalg.yield %121 : f32
    } -> tensor<1x6x8xf32>
    %117 = tensor.empty() : tensor<8x16xf32>
    %transposed_66 = linalg.transpose ins(%cst_6 : tensor<16x8xf32>) outs(%117 : tensor<8x16xf32>) permutation = [1, 0] 
    %collapsed_67 = tensor.collapse_shape %116 [[0, 1], [2]] : tensor<1x6x8xf32> into tensor<6x8xf32>
    %118 = tensor.empty() : tensor<6x16xf32>
    %119 = linalg.fill ins(%cst : f32) outs(%118 : tensor<6x16xf32>) -> tensor<6x16xf32>
    %120 = linalg.matmul ins(%collapsed_67, %transposed_66 : tensor<6x8xf32>, tensor<8x16xf32>) outs(%119 : tensor<6x16xf32>) -> tensor<6x16xf32>
    %expanded_68 = tensor.expand_shape %120 [[0, 1], [2]] output_shape [1, 6, 16] : tensor<6x16xf32> into tensor<1x6x16xf32>
    return %expanded_68 : tensor<1x6x16xf32>
  }
}

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_16_8_torch.float32_1: "0x040000007E864D3E8D26373F914B003D995DB93F2B051A3E59A7B73C1B6771BF64A62E3F0183C73EA56F37BF208A6D3FFA146DBE6B94E23DAF1DC7BE39502E3E2EF49C3EBF02EB3E14C104BE2A9418BF8EE010BEC08C79BE258BB93E338BC43E75C79B3E200E35BF813CD5BEF940353CFF20E1BE56FFDC3E9BF6A23E8181343F167FED3E576E60BEEE6B383ED408013FFD9221BE4076C93EFF54043FE0B587BFD7F415BF7633523DBC2C22BFB4BC643EC73BFEBC59283FBF6B0A40BF4AAAD2BE37E81F3ED77816BF3C8E243FB1C74ABD8C1EE3BD6D2285BF4BC6923D97C999BF95BBDC3EC851F1BE917C6BBE0887123F307087BF2F2AF33E9FC3AE3E99386E3E5D9458BE11BC46BF2362A7BE13379DBF8B852DBF3A038EBF1271A83FF49BE6BE8587843F60BEC73E7B1D35BE67FD00BE2843F0BC10488D3E2FB4B43ED14E01BEEC638CBE43782ABF0F59333D2CEEC93E7EA1E7BEB68D2D3F7F4E11BE3B561F3EDF4FE8BC5F70A3BE584807BE8BE30ABFE05E843E3E1E7EBECC48D93CB2AE243F594B8DBEF32E7E3DC43557BEAFC2613F4621023FFA3932BF342A043F2D141BBC007D913F30A21A3FBA61DCBD69308B3EE427A9BFF92402BF7CBAA0BD5A8F51BE2C7C253E1AEA123EA015073EE828B3BED0B9A9BECEEDABBE02D0B7BB9D7E76BE879F9D3ED1A9863F031B3ABEFEC92DBEA84546BF00B603BEEAC3343F9DEC153FEF8209BF",
      torch_tensor_8_torch.float32_2: "0x040000000000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F",
      torch_tensor_8_12_torch.float32: "0x0400000084EDFBBD1938A9BE0CC3863DBF04AE3FC54E8F3E7F040BBE6AB1A0BDF04ACFBEDABA093FBD069C3E3A44303F06A4A4BE1355E0BED5F81C3F4AFA9B3DA01113BF14F041BF21EDA0BDC59D1B3F044D1EBF3DA8E23EDFB5A6BECD1C13BDAB1BC2BE2B25BF3D15A3C43ECE91F9BEB9C1663E33A1423FD566203EA1CE9E3EB0CF373F5F6E3DBE997D57BF1407873F019C4C3E927866BFD74D353F15A3F33D43F5EEBE6CCDE0BDAF7E29BF13AD0ABFD316E6BCFF0029BE18D908BE6A37CE3E1A694BBC7ACC483ECB5CAF3EC215153F20530BBCB81194BD1A27FDBE0605C9BE71C55DBE5360AC3D6DC43E3F5D5DB0BE5F95A93E063F76BE1908DCBDA5CD373E49B8B7BE96F22A3FC53C38BD749720BFF03F883E88D8993E7B780F3F4EEE86BE4AF36EBE674546BFCE963A3F7D1ED13DCDE5863FF1170CBFC59BCA3E8D74BA3FBC2510BEF3888D3E7729153FE56A5E3F87D32A3E1B0ACE3D79782CBED39D7BBFA8B94D3E085DA83ED970813E52256BBF353533BD1744963EC60733BE16E1783F29D02ABF",
      torch_tensor_12_8_torch.float32_1: "0x0400000080701F3FE34B433F2C42653DC688BF3E6481963E09F5E4BEFE2AECBD30E62FBCBABF82BFEAAA4F3DF36B32BFCEEDE1BE7CBD05BFB6E722BF30E72BBD0D72B6BD8B0DC63EA7A817BF32B17A3EB53D41BF1F48113FFCB31A3FC10A2B3E583EF63EF3634E3F9FB2DCBD40E0FFBD8D6303BFAD0194BE614C2ABFA96C7F3EF15279BD85381BBFE2EE31BF68A0093F8CAF02BFC0B59CBE8FB869BDBD39133FEEC867BECC76B1BD15D6603FDE14D0BE703CAD3DEC178CBF72ED83BE89CF28BE2D6FF5BED548E2BB5B22EDBC751FB83DF3E0023D6E34BEBC39D20A3F69C3763FA6E88D3E0D5FDEBC696A563E2E929DBD530E80BD572655BEBBE659BEF048703F5E95113E5A33B13EFAF9C23EAEB3A73E40C1393F34AFFDBE518D03BF0F58A6BE6AA9C9BF4767123E7CA20F3FEEDE92BF379019BF857F09BF6346E73CF248023EA4E72EBF58A29FBE5CB1B13F66BCEFBF4B0DA9BED317463FF096693EFEB50B3E18A219BF349F5A3E59C84FBFF722D4BE1D438B3E835B153F95F2DDBEB6A470BE1D5B91BE",
      torch_tensor_12_8_torch.float32: "0x0400000024CCD3BEBE84853E8B78DA3ED4DA043E3361BFBDF402883E6D06BA3E0C649EBE63FBD6BE3BC6243EBDC0A1BDF7D8CD3E9BE7C7BE1FC7CF3EBAFE0F3F4B661D3E3E77683E0BC5A4BDC308AF3E3B7081BE5D6AECBDD306873F463914BF8D19BC3E4A1487BE255FEE3E17F8623ED563CCBE13C25D3E114685BF592A273F1579783EA28C7B3E99AF2C3F0990893EBFA5D0BE396C693E9918333FD52DB1BED43981BE07F58CBF76D80B3E75B92C3F6DAABB3E3E483A3D8923683ECE91F43EB5E02D3EA08C773F371141BEC767063FD7F94FBE58B687BD01DB3C3E484D28BEC8EB24BEFB238A3EC36F4ABFE264973F1570333F20B624BF0490F23E2601C2BE2AB4E73C48F2F2BD62240FBE41D56CBF26C539BEC557B8BD27EBC8BD9FC14D3E4944FC3EE35B2BBFE520BFBE1B2CC23EAC42F9BD45F6BFBD78E9853F0B9D60BE2182A7BFD70A373D0E01373F0BD2043F3BC3C13E4D87573E9AC143BE5CD9D3BD30E0363EB7BD1CBFA43F89BDD238113EF70F633E3FBC03BE19A0C43E7883E6B910FDD7BE",
      torch_tensor_8_torch.float32_1: "0x040000000000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F",
      torch_tensor_8_8_torch.float32_3: "0x0400000033FD243EEAEE6D3E47E6833ECFE9223E63049CBE277D29BFB7BD733FA9DC6DBE441590BF8520783DFDA81DBFB59C723F0782E73E5CCC23BFD75DE33EA3E3CE3CEC10173E0C4CE8BD81D6323E6B394ABDABDBF83EF67AF4BE0776313F16CB9CBE0412D63E704B39BF5736093F420D143ED38B423ACBE2E63EF12D033F772528BE0982313EEA3216BF3C4D453EED649B3FB4AB23BE5997DA3EEDCAD53E451AC23E1F0C89BF5A420B3FDE63A23D446AA33DF9592CBD098F333DE89D433F316939BFF51CAD3E3BB0453E171D663EC65125BF88AD7E3F86FB26BF132A2A3F9BF628BEB538CD3E794D39BF871E9D3D44DB003ED077373F32EC15BE59402C3DD4EE8FBE",
      torch_tensor_8_8_torch.float32_2: "0x0400000012BA95BEC612FD3E17753ABF5EBAD33E9F4D91BF539B0EBEC9A7A93E517F0DBE874D9DBC0FF2D3BECE04ECBE0C6735BEEF7386BE2B32993F003A23BFDFDA70BE8C565CBF5825A73CC08FC63D52EA413F35512F3F25FA67BFE17B4C3E27702EBE2B12B03DE14BAB3E103270BE925712BF59019CBE0514DBBE0BFC723DD461B73EFCECBA3E53B1A7BE3FE6AA3D54B099BDEF2588BFC94AB7BE9D9780BFD9FFD7BE586C163FCF3EB13E1B44493FA885F1BE09079A3EF29F8DBF5012A6BFD0A81B3F7022103FAC1642BED9BE203F24C879BE05C9173FC451903E579950BFB9472C3E673AA5BECF69FA3E3FD75EBE36323A3E476F87BD7F1E7EBF6AB25D3E4ACC8DBE",
      torch_tensor_8_8_torch.float32_1: "0x040000009D6EEFBE54B36F3E5C1481BFC7F6273FA285453EF11F6D3EDA70923D20A03F3E9891713D1834B9BD7DEC083F4CFAA23E7BC41D3FCBC515BFA3605ABF14C78CBE9B5104BE6D6B26BE507529BEF9481E3F3789413E0B44AD3F13D8CABE0A9EA1BE205AD8BE1A12B83EA3814B3D456F99BB234DECBEBFB1663C69C477BDE73F00BD58229E3FB0D4F6BD50A4283FE0FE84BD61DF5E3D37744B3EE01EC1BD5512073FD2895ABF31C0123E7901203F7D62933CD47F133DCB0DA2BEC7963CBD3A7F48BE822A433F36760FBF1EC19FBE2850EC3E3F1F173EF4314D3DE9264F3F4CD7EDBE9E4F50BE7AF600BFAC9E2CBFD3679ABFDB7D92BE5248A6BE3CD0263F0ACA18BF",
      torch_tensor_8_8_torch.float32: "0x0400000008AD99BD45C3123EB3786C3B6341D8BEA9DC34BFBFE1F8BD1489E5BE63AC1D3F9139E63DC648983E5CD21EBF65199DBF9141B4BF87448EBF6665E73EC0962CBFA5ECC5BE70D1893EADA17DBFADE5383FE5EF2F3E833911BFEEC38EBF3C0618BF94C744BFEF8E9CBEBAF32DBE943161BE5809143F3F1F383E7B4794BE8F37D1BD1A9B3BBE26A1433F097CAEBE238FC2BE72C08B3D2997D8BE6A4BABBED8529DBE6F6B4CBEFF3B92BF8C10B43D35E26ABF239CD53E521D26BFD66CFC3DE7CF883E0780983EF1E9D93ED3DCC1BD6877CCBE6614533E3D640B3EB16059BF1E696FBF52C6453F384118BE6751A1BEEC767FBE8F4A4E3F1BACB03FF08F64BFDCEE883E",
      torch_tensor_8_torch.float32: "0x040000000000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F",
      torch_tensor_2_torch.float32: "0x040000000000803F0AD7233C",
      torch_tensor_16_8_torch.float32: "0x0400000009DAA6BE7E97DCBE38CBBEBECBD5963F2B2D15BE07434CBE0967D0BE9189C8BE8E9A92BD87E83DBE3EA6123E57FF4BBE7D032FBF3EF623BEFA05643FCDF9B0BE55DC6CBEA1A28CBE31613B3F361866BDDAE6C33ED8E679BEECF5003F9A84EDBD51320FBEF04FB33E29A7CFBEC10CE93CECD9DD3E2BB3B83E2ECE2BBF22029ABEDD1B7DBE0CF413BEE09228BFE03C03BFD7C38B3E3849D5BD0A4B51BFCC2E833F781B233F3FFF663F72DBCABEA2CD1C3EACDD79BE5EC6B93B05EA9E3D0DAA6B3E7890313F059C023F878D31BF3FB2673FAF863B3F88C00C3EC6F8C83CFE0BF8BDA94F5FBE03E697BEEBA7103CAC065ABB2E0E97BE89C112BFC1450EBF28CEB6BE574E453E7093ADBC442AA9BD8470C1BE72AD333FFF5C8A3EA6B5263FE08F3A3F28D1F4BEA59821BF47048BBF16B9B53EE25B4FBEA735BBBE9887E1BD440B003FCA0ECBBE131349BE4BB5F1BC421DC93EB7DBA93D06662BBFFB53F1BE0F31AEBD716D493D93739B3D484C203FB0CD743F692690BE2C05653E6D40AD3E4EEBCF3DC97747BE7F13B3BE55BDA73EEBD1013F38F214BF18A51A3ED187C73DB8F9C63EE736FF3E94E0A3BE17CB89BDE4331B3F7BE0DB3C5D1F87BDF429BB3E1B17A43E356F25BF32EB85BDA266AC3DEFC6323F98436E3DB7F56D3E95665F3FD01D7DBE5276943EDB8014BFADB9133FC93D183F5C033D3E86D9763EC786D73EBA330F3E"
    }
  }
#-}
