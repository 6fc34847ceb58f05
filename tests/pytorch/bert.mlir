#map = affine_map<(d0, d1) -> (d0, d1)>
#map1 = affine_map<(d0, d1) -> (d1)>
#map2 = affine_map<(d0, d1, d2) -> (d0, d1)>
#map3 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map4 = affine_map<(d0, d1, d2) -> (0, d1, d2)>
#map5 = affine_map<(d0, d1, d2) -> (d0, d1, 0)>
#map6 = affine_map<(d0, d1, d2) -> (d2)>
#map7 = affine_map<(d0) -> (d0)>
#map8 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
#map9 = affine_map<(d0, d1, d2, d3) -> ()>
#map10 = affine_map<(d0, d1, d2, d3) -> (d0, 0, 0, 0)>
#map11 = affine_map<(d0, d1, d2, d3) -> (0, 0, 0, d3)>
#map12 = affine_map<(d0, d1, d2, d3) -> (0, d1, d2, 0)>
#map13 = affine_map<(d0, d1, d2, d3) -> (d0, d1, 0, d3)>
#map14 = affine_map<(d0, d1, d2, d3) -> (d0, 0, d2, d3)>
#map15 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2)>
#map16 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, 0)>
#map17 = affine_map<(d0, d1, d2) -> (d1, d2)>
module {
  func.func @main(%arg0: tensor<2x5xf32>, %arg1: tensor<2x5xf32>) -> tensor<2x5x6xf32> {
    %c0_i64 = arith.constant 0 : i64
    %c2 = arith.constant 2 : index
    %c8 = arith.constant 8 : index
    %c15 = arith.constant 15 : index
    %cst = arith.constant 0.000000e+00 : f64
    %cst_0 = arith.constant 0.000000e+00 : f32
    %cst_1 = arith.constant 0xFF800000 : f32
    %true = arith.constant true
    %cst_2 = arith.constant 1.000000e+00 : f32
    %cst_3 = arith.constant 5.000000e-01 : f32
    %cst_4 = arith.constant dense<0.000000e+00> : tensor<2x3x5x5xf32>
    %cst_5 = arith.constant dense<0.000000e+00> : tensor<f32>
    %cst_6 = arith.constant dense<0xFF800000> : tensor<f32>
    %cst_7 = arith.constant dense<true> : tensor<i1>
    %cst_8 = arith.constant dense_resource<torch_tensor_6_torch.float32_10> : tensor<6xf32>
    %cst_9 = arith.constant dense_resource<torch_tensor_6_torch.float32_9> : tensor<6xf32>
    %cst_10 = arith.constant dense_resource<torch_tensor_6_torch.float32_8> : tensor<6xf32>
    %cst_11 = arith.constant dense_resource<torch_tensor_6_7_torch.float32> : tensor<6x7xf32>
    %cst_12 = arith.constant dense_resource<torch_tensor_7_torch.float32> : tensor<7xf32>
    %cst_13 = arith.constant dense_resource<torch_tensor_7_6_torch.float32> : tensor<7x6xf32>
    %cst_14 = arith.constant dense_resource<torch_tensor_6_torch.float32_7> : tensor<6xf32>
    %cst_15 = arith.constant dense_resource<torch_tensor_6_torch.float32_6> : tensor<6xf32>
    %cst_16 = arith.constant dense_resource<torch_tensor_6_torch.float32_5> : tensor<6xf32>
    %cst_17 = arith.constant dense_resource<torch_tensor_6_6_torch.float32_3> : tensor<6x6xf32>
    %cst_18 = arith.constant 0.84089641525371461 : f64
    %cst_19 = arith.constant 0xFFF0000000000000 : f64
    %cst_20 = arith.constant dense_resource<torch_tensor_6_torch.float32_4> : tensor<6xf32>
    %cst_21 = arith.constant dense_resource<torch_tensor_6_6_torch.float32_2> : tensor<6x6xf32>
    %cst_22 = arith.constant dense_resource<torch_tensor_6_torch.float32_3> : tensor<6xf32>
    %cst_23 = arith.constant dense_resource<torch_tensor_6_6_torch.float32_1> : tensor<6x6xf32>
    %cst_24 = arith.constant dense_resource<torch_tensor_6_torch.float32_2> : tensor<6xf32>
    %cst_25 = arith.constant dense_resource<torch_tensor_6_6_torch.float32> : tensor<6x6xf32>
    %cst_26 = arith.constant dense_resource<torch_tensor_6_torch.float32_1> : tensor<6xf32>
    %cst_27 = arith.constant dense_resource<torch_tensor_6_torch.float32> : tensor<6xf32>
    %cst_28 = arith.constant 9.9999999999999998E-13 : f64
    %cst_29 = arith.constant dense_resource<torch_tensor_8_6_torch.float32> : tensor<8x6xf32>
    %cst_30 = arith.constant dense_resource<torch_tensor_2_6_torch.float32> : tensor<2x6xf32>
    %cst_31 = arith.constant dense_resource<torch_tensor_15_6_torch.float32> : tensor<15x6xf32>
    %cst_32 = arith.constant 4.000000e+00 : f32
    %c0 = arith.constant 0 : index
    %cst_33 = arith.constant 6.000000e+00 : f64
    %cst_34 = arith.constant 6.000000e+00 : f32
    %cst_35 = arith.constant 1.41421354 : f32
    %c5_i64 = arith.constant 5 : i64
    %c2_i64 = arith.constant 2 : i64
    %cst_36 = arith.constant dense_resource<torch_tensor_1_8_torch.int64_1> : tensor<1x8xi64>
    %cst_37 = arith.constant dense_resource<torch_tensor_1_8_torch.int64> : tensor<1x8xi64>
    %0 = tensor.empty() : tensor<2x5xf32>
    %1 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%arg0 : tensor<2x5xf32>) outs(%0 : tensor<2x5xf32>) {
    ^bb0(%in: f32, %out: f32):
      %145 = math.absf %in : f32
      linalg.yield %145 : f32
    } -> tensor<2x5xf32>
    %2 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%1 : tensor<2x5xf32>) outs(%0 : tensor<2x5xf32>) {
    ^bb0(%in: f32, %out: f32):
      %145 = arith.mulf %in, %cst_32 : f32
      linalg.yield %145 : f32
    } -> tensor<2x5xf32>
    %3 = tensor.empty() : tensor<2x5xi64>
    %4 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%2 : tensor<2x5xf32>) outs(%3 : tensor<2x5xi64>) {
    ^bb0(%in: f32, %out: i64):
      %145 = arith.fptosi %in : f32 to i64
      linalg.yield %145 : i64
    } -> tensor<2x5xi64>
    %5 = tensor.empty() : tensor<2x5xi1>
    %6 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%arg1 : tensor<2x5xf32>) outs(%5 : tensor<2x5xi1>) {
    ^bb0(%in: f32, %out: i1):
      %145 = arith.cmpf ogt, %in, %cst_0 : f32
      linalg.yield %145 : i1
    } -> tensor<2x5xi1>
    %extracted_slice = tensor.extract_slice %cst_37[0, 0] [1, 5] [1, 1] : tensor<1x8xi64> to tensor<1x5xi64>
    %7 = tensor.empty() : tensor<1x5xi64>
    %8 = linalg.fill ins(%c0_i64 : i64) outs(%7 : tensor<1x5xi64>) -> tensor<1x5xi64>
    %9 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%extracted_slice : tensor<1x5xi64>) outs(%8 : tensor<1x5xi64>) {
    ^bb0(%in: i64, %out: i64):
      %145 = arith.index_cast %in : i64 to index
      %146 = arith.cmpi slt, %145, %c8 : index
      cf.assert %146, "index must be smaller than dim size"
      %147 = arith.cmpi sge, %in, %c0_i64 : i64
      cf.assert %147, "index must be larger or equal to 0"
      %extracted = tensor.extract %cst_36[%c0, %145] : tensor<1x8xi64>
      linalg.yield %extracted : i64
    } -> tensor<1x5xi64>
    %collapsed = tensor.collapse_shape %9 [[0, 1]] : tensor<1x5xi64> into tensor<5xi64>
    %10 = linalg.generic {indexing_maps = [#map1, #map], iterator_types = ["parallel", "parallel"]} ins(%collapsed : tensor<5xi64>) outs(%3 : tensor<2x5xi64>) {
    ^bb0(%in: i64, %out: i64):
      linalg.yield %in : i64
    } -> tensor<2x5xi64>
    %11 = tensor.empty() : tensor<2x5x6xf32>
    %12 = linalg.generic {indexing_maps = [#map2, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%4 : tensor<2x5xi64>) outs(%11 : tensor<2x5x6xf32>) {
    ^bb0(%in: i64, %out: f32):
      %145 = arith.index_cast %in : i64 to index
      %146 = linalg.index 2 : index
      %147 = arith.cmpi slt, %145, %c15 : index
      cf.assert %147, "index must be smaller than dim size"
      %148 = arith.cmpi sge, %in, %c0_i64 : i64
      cf.assert %148, "index must be larger or equal to 0"
      %extracted = tensor.extract %cst_31[%145, %146] : tensor<15x6xf32>
      linalg.yield %extracted : f32
    } -> tensor<2x5x6xf32>
    %13 = linalg.generic {indexing_maps = [#map2, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%10 : tensor<2x5xi64>) outs(%11 : tensor<2x5x6xf32>) {
    ^bb0(%in: i64, %out: f32):
      %145 = arith.index_cast %in : i64 to index
      %146 = linalg.index 2 : index
      %147 = arith.cmpi slt, %145, %c2 : index
      cf.assert %147, "index must be smaller than dim size"
      %148 = arith.cmpi sge, %in, %c0_i64 : i64
      cf.assert %148, "index must be larger or equal to 0"
      %extracted = tensor.extract %cst_30[%145, %146] : tensor<2x6xf32>
      linalg.yield %extracted : f32
    } -> tensor<2x5x6xf32>
    %14 = linalg.generic {indexing_maps = [#map3, #map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%12, %13 : tensor<2x5x6xf32>, tensor<2x5x6xf32>) outs(%11 : tensor<2x5x6xf32>) {
    ^bb0(%in: f32, %in_65: f32, %out: f32):
      %145 = arith.addf %in, %in_65 : f32
      linalg.yield %145 : f32
    } -> tensor<2x5x6xf32>
    %15 = tensor.empty() : tensor<1x5x6xf32>
    %16 = linalg.generic {indexing_maps = [#map2, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%extracted_slice : tensor<1x5xi64>) outs(%15 : tensor<1x5x6xf32>) {
    ^bb0(%in: i64, %out: f32):
      %145 = arith.index_cast %in : i64 to index
      %146 = linalg.index 2 : index
      %147 = arith.cmpi slt, %145, %c8 : index
      cf.assert %147, "index must be smaller than dim size"
      %148 = arith.cmpi sge, %in, %c0_i64 : i64
      cf.assert %148, "index must be larger or equal to 0"
      %extracted = tensor.extract %cst_29[%145, %146] : tensor<8x6xf32>
      linalg.yield %extracted : f32
    } -> tensor<1x5x6xf32>
    %17 = linalg.generic {indexing_maps = [#map3, #map4, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%14, %16 : tensor<2x5x6xf32>, tensor<1x5x6xf32>) outs(%11 : tensor<2x5x6xf32>) {
    ^bb0(%in: f32, %in_65: f32, %out: f32):
      %145 = arith.addf %in, %in_65 : f32
      linalg.yield %145 : f32
    } -> tensor<2x5x6xf32>
    %18 = tensor.empty() : tensor<2x5x6xf64>
    %19 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%17 : tensor<2x5x6xf32>) outs(%18 : tensor<2x5x6xf64>) {
    ^bb0(%in: f32, %out: f64):
      %145 = arith.extf %in : f32 to f64
      linalg.yield %145 : f64
    } -> tensor<2x5x6xf64>
    %20 = tensor.empty() : tensor<2x5x1xf64>
    %21 = linalg.fill ins(%cst : f64) outs(%20 : tensor<2x5x1xf64>) -> tensor<2x5x1xf64>
    %22 = linalg.generic {indexing_maps = [#map3, #map5], iterator_types = ["parallel", "parallel", "reduction"]} ins(%19 : tensor<2x5x6xf64>) outs(%21 : tensor<2x5x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %145 = arith.addf %in, %out : f64
      linalg.yield %145 : f64
    } -> tensor<2x5x1xf64>
    %23 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%22 : tensor<2x5x1xf64>) outs(%20 : tensor<2x5x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %145 = arith.divf %in, %cst_33 : f64
      linalg.yield %145 : f64
    } -> tensor<2x5x1xf64>
    %24 = linalg.generic {indexing_maps = [#map3, #map5, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%19, %23 : tensor<2x5x6xf64>, tensor<2x5x1xf64>) outs(%18 : tensor<2x5x6xf64>) {
    ^bb0(%in: f64, %in_65: f64, %out: f64):
      %145 = arith.subf %in, %in_65 : f64
      linalg.yield %145 : f64
    } -> tensor<2x5x6xf64>
    %25 = linalg.generic {indexing_maps = [#map3, #map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%24, %24 : tensor<2x5x6xf64>, tensor<2x5x6xf64>) outs(%18 : tensor<2x5x6xf64>) {
    ^bb0(%in: f64, %in_65: f64, %out: f64):
      %145 = arith.mulf %in, %in_65 : f64
      linalg.yield %145 : f64
    } -> tensor<2x5x6xf64>
    %26 = linalg.generic {indexing_maps = [#map3, #map5], iterator_types = ["parallel", "parallel", "reduction"]} ins(%25 : tensor<2x5x6xf64>) outs(%21 : tensor<2x5x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %145 = arith.addf %in, %out : f64
      linalg.yield %145 : f64
    } -> tensor<2x5x1xf64>
    %27 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%26 : tensor<2x5x1xf64>) outs(%20 : tensor<2x5x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %145 = arith.divf %in, %cst_33 : f64
      linalg.yield %145 : f64
    } -> tensor<2x5x1xf64>
    %28 = tensor.empty() : tensor<2x5x1xf32>
    %29 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%27 : tensor<2x5x1xf64>) outs(%28 : tensor<2x5x1xf32>) {
    ^bb0(%in: f64, %out: f32):
      %145 = arith.truncf %in : f64 to f32
      linalg.yield %145 : f32
    } -> tensor<2x5x1xf32>
    %30 = linalg.fill ins(%cst_0 : f32) outs(%28 : tensor<2x5x1xf32>) -> tensor<2x5x1xf32>
    %31 = linalg.generic {indexing_maps = [#map3, #map5], iterator_types = ["parallel", "parallel", "reduction"]} ins(%17 : tensor<2x5x6xf32>) outs(%30 : tensor<2x5x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %145 = arith.addf %in, %out : f32
      linalg.yield %145 : f32
    } -> tensor<2x5x1xf32>
    %32 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%31 : tensor<2x5x1xf32>) outs(%28 : tensor<2x5x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %145 = arith.divf %in, %cst_34 : f32
      linalg.yield %145 : f32
    } -> tensor<2x5x1xf32>
    %33 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%29 : tensor<2x5x1xf32>) outs(%28 : tensor<2x5x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %145 = arith.truncf %cst_28 : f64 to f32
      %146 = arith.addf %in, %145 : f32
      linalg.yield %146 : f32
    } -> tensor<2x5x1xf32>
    %34 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%33 : tensor<2x5x1xf32>) outs(%28 : tensor<2x5x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %145 = math.rsqrt %in : f32
      linalg.yield %145 : f32
    } -> tensor<2x5x1xf32>
    %35 = linalg.generic {indexing_maps = [#map3, #map5, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%17, %32 : tensor<2x5x6xf32>, tensor<2x5x1xf32>) outs(%11 : tensor<2x5x6xf32>) {
    ^bb0(%in: f32, %in_65: f32, %out: f32):
      %145 = arith.subf %in, %in_65 : f32
      linalg.yield %145 : f32
    } -> tensor<2x5x6xf32>
    %36 = linalg.generic {indexing_maps = [#map3, #map5, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%35, %34 : tensor<2x5x6xf32>, tensor<2x5x1xf32>) outs(%11 : tensor<2x5x6xf32>) {
    ^bb0(%in: f32, %in_65: f32, %out: f32):
      %145 = arith.mulf %in, %in_65 : f32
      linalg.yield %145 : f32
    } -> tensor<2x5x6xf32>
    %37 = linalg.generic {indexing_maps = [#map3, #map6, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%36, %cst_27 : tensor<2x5x6xf32>, tensor<6xf32>) outs(%11 : tensor<2x5x6xf32>) {
    ^bb0(%in: f32, %in_65: f32, %out: f32):
      %145 = arith.mulf %in, %in_65 : f32
      linalg.yield %145 : f32
    } -> tensor<2x5x6xf32>
    %38 = linalg.generic {indexing_maps = [#map3, #map6, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%37, %cst_26 : tensor<2x5x6xf32>, tensor<6xf32>) outs(%11 : tensor<2x5x6xf32>) {
    ^bb0(%in: f32, %in_65: f32, %out: f32):
      %145 = arith.addf %in, %in_65 : f32
      linalg.yield %145 : f32
    } -> tensor<2x5x6xf32>
    %39 = tensor.empty() : tensor<2xi64>
    %40 = linalg.generic {indexing_maps = [#map7], iterator_types = ["parallel"]} outs(%39 : tensor<2xi64>) {
    ^bb0(%out: i64):
      %145 = linalg.index 0 : index
      %146 = arith.index_cast %145 : index to i64
      linalg.yield %146 : i64
    } -> tensor<2xi64>
    %41 = tensor.empty() : tensor<5xi64>
    %42 = linalg.generic {indexing_maps = [#map7], iterator_types = ["parallel"]} outs(%41 : tensor<5xi64>) {
    ^bb0(%out: i64):
      %145 = linalg.index 0 : index
      %146 = arith.index_cast %145 : index to i64
      linalg.yield %146 : i64
    } -> tensor<5xi64>
    %expanded = tensor.expand_shape %40 [[0, 1, 2, 3]] output_shape [2, 1, 1, 1] : tensor<2xi64> into tensor<2x1x1x1xi64>
    %expanded_38 = tensor.expand_shape %42 [[0, 1, 2, 3]] output_shape [1, 1, 5, 1] : tensor<5xi64> into tensor<1x1x5x1xi64>
    %expanded_39 = tensor.expand_shape %42 [[0, 1, 2, 3]] output_shape [1, 1, 1, 5] : tensor<5xi64> into tensor<1x1x1x5xi64>
    %43 = tensor.empty() : tensor<1x1x5x1xi1>
    %44 = linalg.generic {indexing_maps = [#map8, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded_38 : tensor<1x1x5x1xi64>) outs(%43 : tensor<1x1x5x1xi1>) {
    ^bb0(%in: i64, %out: i1):
      %145 = arith.cmpi sge, %in, %c0_i64 : i64
      linalg.yield %145 : i1
    } -> tensor<1x1x5x1xi1>
    %45 = linalg.generic {indexing_maps = [#map9, #map8, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%cst_7, %44 : tensor<i1>, tensor<1x1x5x1xi1>) outs(%43 : tensor<1x1x5x1xi1>) {
    ^bb0(%in: i1, %in_65: i1, %out: i1):
      %145 = arith.andi %in, %in_65 : i1
      linalg.yield %145 : i1
    } -> tensor<1x1x5x1xi1>
    %46 = tensor.empty() : tensor<2x1x1x5xi1>
    %47 = linalg.generic {indexing_maps = [#map10, #map11, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded, %expanded_39 : tensor<2x1x1x1xi64>, tensor<1x1x1x5xi64>) outs(%46 : tensor<2x1x1x5xi1>) {
    ^bb0(%in: i64, %in_65: i64, %out: i1):
      %145 = arith.cmpi slt, %in, %c0_i64 : i64
      %146 = arith.addi %in, %c2_i64 : i64
      %147 = arith.select %145, %146, %in : i64
      %148 = arith.index_cast %147 : i64 to index
      %149 = arith.cmpi slt, %in_65, %c0_i64 : i64
      %150 = arith.addi %in_65, %c5_i64 : i64
      %151 = arith.select %149, %150, %in_65 : i64
      %152 = arith.index_cast %151 : i64 to index
      %extracted = tensor.extract %6[%148, %152] : tensor<2x5xi1>
      linalg.yield %extracted : i1
    } -> tensor<2x1x1x5xi1>
    %48 = tensor.empty() : tensor<2x1x5x5xi1>
    %49 = linalg.generic {indexing_maps = [#map12, #map13, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%45, %47 : tensor<1x1x5x1xi1>, tensor<2x1x1x5xi1>) outs(%48 : tensor<2x1x5x5xi1>) {
    ^bb0(%in: i1, %in_65: i1, %out: i1):
      %145 = arith.andi %in, %in_65 : i1
      linalg.yield %145 : i1
    } -> tensor<2x1x5x5xi1>
    %collapsed_40 = tensor.collapse_shape %38 [[0, 1], [2]] : tensor<2x5x6xf32> into tensor<10x6xf32>
    %50 = tensor.empty() : tensor<6x6xf32>
    %transposed = linalg.transpose ins(%cst_25 : tensor<6x6xf32>) outs(%50 : tensor<6x6xf32>) permutation = [1, 0] 
    %51 = tensor.empty() : tensor<10x6xf32>
    %52 = linalg.fill ins(%cst_0 : f32) outs(%51 : tensor<10x6xf32>) -> tensor<10x6xf32>
    %53 = linalg.matmul ins(%collapsed_40, %transposed : tensor<10x6xf32>, tensor<6x6xf32>) outs(%52 : tensor<10x6xf32>) -> tensor<10x6xf32>
    %54 = linalg.generic {indexing_maps = [#map1, #map], iterator_types = ["parallel", "parallel"]} ins(%cst_24 : tensor<6xf32>) outs(%51 : tensor<10x6xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<10x6xf32>
    %55 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%53, %54 : tensor<10x6xf32>, tensor<10x6xf32>) outs(%51 : tensor<10x6xf32>) {
    ^bb0(%in: f32, %in_65: f32, %out: f32):
      %145 = arith.addf %in, %in_65 : f32
      linalg.yield %145 : f32
    } -> tensor<10x6xf32>
    %expanded_41 = tensor.expand_shape %55 [[0, 1], [2, 3]] output_shape [2, 5, 3, 2] : tensor<10x6xf32> into tensor<2x5x3x2xf32>
    %56 = tensor.empty() : tensor<2x3x5x2xf32>
    %transposed_42 = linalg.transpose ins(%expanded_41 : tensor<2x5x3x2xf32>) outs(%56 : tensor<2x3x5x2xf32>) permutation = [0, 2, 1, 3] 
    %transposed_43 = linalg.transpose ins(%cst_23 : tensor<6x6xf32>) outs(%50 : tensor<6x6xf32>) permutation = [1, 0] 
    %57 = linalg.matmul ins(%collapsed_40, %transposed_43 : tensor<10x6xf32>, tensor<6x6xf32>) outs(%52 : tensor<10x6xf32>) -> tensor<10x6xf32>
    %58 = linalg.generic {indexing_maps = [#map1, #map], iterator_types = ["parallel", "parallel"]} ins(%cst_22 : tensor<6xf32>) outs(%51 : tensor<10x6xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<10x6xf32>
    %59 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%57, %58 : tensor<10x6xf32>, tensor<10x6xf32>) outs(%51 : tensor<10x6xf32>) {
    ^bb0(%in: f32, %in_65: f32, %out: f32):
      %145 = arith.addf %in, %in_65 : f32
      linalg.yield %145 : f32
    } -> tensor<10x6xf32>
    %expanded_44 = tensor.expand_shape %59 [[0, 1], [2, 3]] output_shape [2, 5, 3, 2] : tensor<10x6xf32> into tensor<2x5x3x2xf32>
    %transposed_45 = linalg.transpose ins(%cst_21 : tensor<6x6xf32>) outs(%50 : tensor<6x6xf32>) permutation = [1, 0] 
    %60 = linalg.matmul ins(%collapsed_40, %transposed_45 : tensor<10x6xf32>, tensor<6x6xf32>) outs(%52 : tensor<10x6xf32>) -> tensor<10x6xf32>
    %61 = linalg.generic {indexing_maps = [#map1, #map], iterator_types = ["parallel", "parallel"]} ins(%cst_20 : tensor<6xf32>) outs(%51 : tensor<10x6xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<10x6xf32>
    %62 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%60, %61 : tensor<10x6xf32>, tensor<10x6xf32>) outs(%51 : tensor<10x6xf32>) {
    ^bb0(%in: f32, %in_65: f32, %out: f32):
      %145 = arith.addf %in, %in_65 : f32
      linalg.yield %145 : f32
    } -> tensor<10x6xf32>
    %expanded_46 = tensor.expand_shape %62 [[0, 1], [2, 3]] output_shape [2, 5, 3, 2] : tensor<10x6xf32> into tensor<2x5x3x2xf32>
    %transposed_47 = linalg.transpose ins(%expanded_46 : tensor<2x5x3x2xf32>) outs(%56 : tensor<2x3x5x2xf32>) permutation = [0, 2, 1, 3] 
    %63 = tensor.empty() : tensor<2x1x5x5xf32>
    %64 = linalg.generic {indexing_maps = [#map8, #map9, #map9, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%49, %cst_5, %cst_6 : tensor<2x1x5x5xi1>, tensor<f32>, tensor<f32>) outs(%63 : tensor<2x1x5x5xf32>) {
    ^bb0(%in: i1, %in_65: f32, %in_66: f32, %out: f32):
      %145 = arith.select %in, %in_65, %in_66 : f32
      linalg.yield %145 : f32
    } -> tensor<2x1x5x5xf32>
    %65 = linalg.generic {indexing_maps = [#map8, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%transposed_42 : tensor<2x3x5x2xf32>) outs(%56 : tensor<2x3x5x2xf32>) {
    ^bb0(%in: f32, %out: f32):
      %145 = arith.truncf %cst_18 : f64 to f32
      %146 = arith.mulf %in, %145 : f32
      linalg.yield %146 : f32
    } -> tensor<2x3x5x2xf32>
    %66 = tensor.empty() : tensor<2x3x2x5xf32>
    %transposed_48 = linalg.transpose ins(%expanded_44 : tensor<2x5x3x2xf32>) outs(%66 : tensor<2x3x2x5xf32>) permutation = [0, 2, 3, 1] 
    %67 = linalg.generic {indexing_maps = [#map8, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%transposed_48 : tensor<2x3x2x5xf32>) outs(%66 : tensor<2x3x2x5xf32>) {
    ^bb0(%in: f32, %out: f32):
      %145 = arith.truncf %cst_18 : f64 to f32
      %146 = arith.mulf %in, %145 : f32
      linalg.yield %146 : f32
    } -> tensor<2x3x2x5xf32>
    %collapsed_49 = tensor.collapse_shape %65 [[0, 1], [2], [3]] : tensor<2x3x5x2xf32> into tensor<6x5x2xf32>
    %collapsed_50 = tensor.collapse_shape %67 [[0, 1], [2], [3]] : tensor<2x3x2x5xf32> into tensor<6x2x5xf32>
    %68 = tensor.empty() : tensor<6x5x5xf32>
    %69 = linalg.fill ins(%cst_0 : f32) outs(%68 : tensor<6x5x5xf32>) -> tensor<6x5x5xf32>
    %70 = linalg.batch_matmul ins(%collapsed_49, %collapsed_50 : tensor<6x5x2xf32>, tensor<6x2x5xf32>) outs(%69 : tensor<6x5x5xf32>) -> tensor<6x5x5xf32>
    %expanded_51 = tensor.expand_shape %70 [[0, 1], [2], [3]] output_shape [2, 3, 5, 5] : tensor<6x5x5xf32> into tensor<2x3x5x5xf32>
    %71 = tensor.empty() : tensor<2x3x5x5xf32>
    %72 = linalg.generic {indexing_maps = [#map8, #map14, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded_51, %64 : tensor<2x3x5x5xf32>, tensor<2x1x5x5xf32>) outs(%71 : tensor<2x3x5x5xf32>) {
    ^bb0(%in: f32, %in_65: f32, %out: f32):
      %145 = arith.addf %in, %in_65 : f32
      linalg.yield %145 : f32
    } -> tensor<2x3x5x5xf32>
    %73 = tensor.empty() : tensor<2x3x5xi64>
    %74 = linalg.fill ins(%c0_i64 : i64) outs(%73 : tensor<2x3x5xi64>) -> tensor<2x3x5xi64>
    %75 = tensor.empty() : tensor<2x3x5xf32>
    %76 = linalg.fill ins(%cst_1 : f32) outs(%75 : tensor<2x3x5xf32>) -> tensor<2x3x5xf32>
    %77:2 = linalg.generic {indexing_maps = [#map8, #map15, #map15], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%72 : tensor<2x3x5x5xf32>) outs(%76, %74 : tensor<2x3x5xf32>, tensor<2x3x5xi64>) {
    ^bb0(%in: f32, %out: f32, %out_65: i64):
      %145 = linalg.index 3 : index
      %146 = arith.index_cast %145 : index to i64
      %147 = arith.maximumf %in, %out : f32
      %148 = arith.cmpf ogt, %in, %out : f32
      %149 = arith.select %148, %146, %out_65 : i64
      linalg.yield %147, %149 : f32, i64
    } -> (tensor<2x3x5xf32>, tensor<2x3x5xi64>)
    %expanded_52 = tensor.expand_shape %77#0 [[0], [1], [2, 3]] output_shape [2, 3, 5, 1] : tensor<2x3x5xf32> into tensor<2x3x5x1xf32>
    %78 = linalg.generic {indexing_maps = [#map8, #map16, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%72, %expanded_52 : tensor<2x3x5x5xf32>, tensor<2x3x5x1xf32>) outs(%71 : tensor<2x3x5x5xf32>) {
    ^bb0(%in: f32, %in_65: f32, %out: f32):
      %145 = arith.subf %in, %in_65 : f32
      linalg.yield %145 : f32
    } -> tensor<2x3x5x5xf32>
    %79 = linalg.generic {indexing_maps = [#map8, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%78 : tensor<2x3x5x5xf32>) outs(%71 : tensor<2x3x5x5xf32>) {
    ^bb0(%in: f32, %out: f32):
      %145 = math.exp %in : f32
      linalg.yield %145 : f32
    } -> tensor<2x3x5x5xf32>
    %80 = tensor.empty() : tensor<2x3x5x1xf32>
    %81 = linalg.fill ins(%cst_0 : f32) outs(%80 : tensor<2x3x5x1xf32>) -> tensor<2x3x5x1xf32>
    %82 = linalg.generic {indexing_maps = [#map8, #map16], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%79 : tensor<2x3x5x5xf32>) outs(%81 : tensor<2x3x5x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %145 = arith.addf %in, %out : f32
      linalg.yield %145 : f32
    } -> tensor<2x3x5x1xf32>
    %83 = linalg.generic {indexing_maps = [#map8, #map16, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%79, %82 : tensor<2x3x5x5xf32>, tensor<2x3x5x1xf32>) outs(%71 : tensor<2x3x5x5xf32>) {
    ^bb0(%in: f32, %in_65: f32, %out: f32):
      %145 = arith.divf %in, %in_65 : f32
      linalg.yield %145 : f32
    } -> tensor<2x3x5x5xf32>
    %84 = tensor.empty() : tensor<2x3x5x5xi1>
    %85 = linalg.generic {indexing_maps = [#map8, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%72 : tensor<2x3x5x5xf32>) outs(%84 : tensor<2x3x5x5xi1>) {
    ^bb0(%in: f32, %out: i1):
      %145 = arith.extf %in : f32 to f64
      %146 = arith.cmpf oeq, %145, %cst_19 : f64
      linalg.yield %146 : i1
    } -> tensor<2x3x5x5xi1>
    %86 = tensor.empty() : tensor<2x3x5x1xi1>
    %87 = linalg.fill ins(%true : i1) outs(%86 : tensor<2x3x5x1xi1>) -> tensor<2x3x5x1xi1>
    %88 = linalg.generic {indexing_maps = [#map8, #map16], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%85 : tensor<2x3x5x5xi1>) outs(%87 : tensor<2x3x5x1xi1>) {
    ^bb0(%in: i1, %out: i1):
      %145 = arith.andi %in, %out : i1
      linalg.yield %145 : i1
    } -> tensor<2x3x5x1xi1>
    %89 = linalg.generic {indexing_maps = [#map16, #map8, #map8, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%88, %cst_4, %83 : tensor<2x3x5x1xi1>, tensor<2x3x5x5xf32>, tensor<2x3x5x5xf32>) outs(%71 : tensor<2x3x5x5xf32>) {
    ^bb0(%in: i1, %in_65: f32, %in_66: f32, %out: f32):
      %145 = arith.select %in, %in_65, %in_66 : f32
      linalg.yield %145 : f32
    } -> tensor<2x3x5x5xf32>
    %collapsed_53 = tensor.collapse_shape %89 [[0, 1], [2], [3]] : tensor<2x3x5x5xf32> into tensor<6x5x5xf32>
    %collapsed_54 = tensor.collapse_shape %transposed_47 [[0, 1], [2], [3]] : tensor<2x3x5x2xf32> into tensor<6x5x2xf32>
    %90 = tensor.empty() : tensor<6x5x2xf32>
    %91 = linalg.fill ins(%cst_0 : f32) outs(%90 : tensor<6x5x2xf32>) -> tensor<6x5x2xf32>
    %92 = linalg.batch_matmul ins(%collapsed_53, %collapsed_54 : tensor<6x5x5xf32>, tensor<6x5x2xf32>) outs(%91 : tensor<6x5x2xf32>) -> tensor<6x5x2xf32>
    %expanded_55 = tensor.expand_shape %92 [[0, 1], [2], [3]] output_shape [2, 3, 5, 2] : tensor<6x5x2xf32> into tensor<2x3x5x2xf32>
    %93 = tensor.empty() : tensor<2x5x3x2xf32>
    %transposed_56 = linalg.transpose ins(%expanded_55 : tensor<2x3x5x2xf32>) outs(%93 : tensor<2x5x3x2xf32>) permutation = [0, 2, 1, 3] 
    %collapsed_57 = tensor.collapse_shape %transposed_56 [[0], [1], [2, 3]] : tensor<2x5x3x2xf32> into tensor<2x5x6xf32>
    %transposed_58 = linalg.transpose ins(%cst_17 : tensor<6x6xf32>) outs(%50 : tensor<6x6xf32>) permutation = [1, 0] 
    %94 = tensor.empty() : tensor<2x6x6xf32>
    %95 = linalg.generic {indexing_maps = [#map17, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%transposed_58 : tensor<6x6xf32>) outs(%94 : tensor<2x6x6xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<2x6x6xf32>
    %96 = linalg.fill ins(%cst_0 : f32) outs(%11 : tensor<2x5x6xf32>) -> tensor<2x5x6xf32>
    %97 = linalg.batch_matmul ins(%collapsed_57, %95 : tensor<2x5x6xf32>, tensor<2x6x6xf32>) outs(%96 : tensor<2x5x6xf32>) -> tensor<2x5x6xf32>
    %98 = linalg.generic {indexing_maps = [#map3, #map6, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%97, %cst_16 : tensor<2x5x6xf32>, tensor<6xf32>) outs(%11 : tensor<2x5x6xf32>) {
    ^bb0(%in: f32, %in_65: f32, %out: f32):
      %145 = arith.addf %in, %in_65 : f32
      linalg.yield %145 : f32
    } -> tensor<2x5x6xf32>
    %99 = linalg.generic {indexing_maps = [#map3, #map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%98, %38 : tensor<2x5x6xf32>, tensor<2x5x6xf32>) outs(%11 : tensor<2x5x6xf32>) {
    ^bb0(%in: f32, %in_65: f32, %out: f32):
      %145 = arith.addf %in, %in_65 : f32
      linalg.yield %145 : f32
    } -> tensor<2x5x6xf32>
    %100 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%99 : tensor<2x5x6xf32>) outs(%18 : tensor<2x5x6xf64>) {
    ^bb0(%in: f32, %out: f64):
      %145 = arith.extf %in : f32 to f64
      linalg.yield %145 : f64
    } -> tensor<2x5x6xf64>
    %101 = linalg.generic {indexing_maps = [#map3, #map5], iterator_types = ["parallel", "parallel", "reduction"]} ins(%100 : tensor<2x5x6xf64>) outs(%21 : tensor<2x5x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %145 = arith.addf %in, %out : f64
      linalg.yield %145 : f64
    } -> tensor<2x5x1xf64>
    %102 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%101 : tensor<2x5x1xf64>) outs(%20 : tensor<2x5x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %145 = arith.divf %in, %cst_33 : f64
      linalg.yield %145 : f64
    } -> tensor<2x5x1xf64>
    %103 = linalg.generic {indexing_maps = [#map3, #map5, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%100, %102 : tensor<2x5x6xf64>, tensor<2x5x1xf64>) outs(%18 : tensor<2x5x6xf64>) {
    ^bb0(%in: f64, %in_65: f64, %out: f64):
      %145 = arith.subf %in, %in_65 : f64
      linalg.yield %145 : f64
    } -> tensor<2x5x6xf64>
    %104 = linalg.generic {indexing_maps = [#map3, #map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%103, %103 : tensor<2x5x6xf64>, tensor<2x5x6xf64>) outs(%18 : tensor<2x5x6xf64>) {
    ^bb0(%in: f64, %in_65: f64, %out: f64):
      %145 = arith.mulf %in, %in_65 : f64
      linalg.yield %145 : f64
    } -> tensor<2x5x6xf64>
    %105 = linalg.generic {indexing_maps = [#map3, #map5], iterator_types = ["parallel", "parallel", "reduction"]} ins(%104 : tensor<2x5x6xf64>) outs(%21 : tensor<2x5x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %145 = arith.addf %in, %out : f64
      linalg.yield %145 : f64
    } -> tensor<2x5x1xf64>
    %106 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%105 : tensor<2x5x1xf64>) outs(%20 : tensor<2x5x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %145 = arith.divf %in, %cst_33 : f64
      linalg.yield %145 : f64
    } -> tensor<2x5x1xf64>
    %107 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%106 : tensor<2x5x1xf64>) outs(%28 : tensor<2x5x1xf32>) {
    ^bb0(%in: f64, %out: f32):
      %145 = arith.truncf %in : f64 to f32
      linalg.yield %145 : f32
    } -> tensor<2x5x1xf32>
    %108 = linalg.generic {indexing_maps = [#map3, #map5], iterator_types = ["parallel", "parallel", "reduction"]} ins(%99 : tensor<2x5x6xf32>) outs(%30 : tensor<2x5x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %145 = arith.addf %in, %out : f32
      linalg.yield %145 : f32
    } -> tensor<2x5x1xf32>
    %109 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%108 : tensor<2x5x1xf32>) outs(%28 : tensor<2x5x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %145 = arith.divf %in, %cst_34 : f32
      linalg.yield %145 : f32
    } -> tensor<2x5x1xf32>
    %110 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%107 : tensor<2x5x1xf32>) outs(%28 : tensor<2x5x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %145 = arith.truncf %cst_28 : f64 to f32
      %146 = arith.addf %in, %145 : f32
      linalg.yield %146 : f32
    } -> tensor<2x5x1xf32>
    %111 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%110 : tensor<2x5x1xf32>) outs(%28 : tensor<2x5x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %145 = math.rsqrt %in : f32
      linalg.yield %145 : f32
    } -> tensor<2x5x1xf32>
    %112 = linalg.generic {indexing_maps = [#map3, #map5, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%99, %109 : tensor<2x5x6xf32>, tensor<2x5x1xf32>) outs(%11 : tensor<2x5x6xf32>) {
    ^bb0(%in: f32, %in_65: f32, %out: f32):
      %145 = arith.subf %in, %in_65 : f32
      linalg.yield %145 : f32
    } -> tensor<2x5x6xf32>
    %113 = linalg.generic {indexing_maps = [#map3, #map5, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%112, %111 : tensor<2x5x6xf32>, tensor<2x5x1xf32>) outs(%11 : tensor<2x5x6xf32>) {
    ^bb0(%in: f32, %in_65: f32, %out: f32):
      %145 = arith.mulf %in, %in_65 : f32
      linalg.yield %145 : f32
    } -> tensor<2x5x6xf32>
    %114 = linalg.generic {indexing_maps = [#map3, #map6, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%113, %cst_15 : tensor<2x5x6xf32>, tensor<6xf32>) outs(%11 : tensor<2x5x6xf32>) {
    ^bb0(%in: f32, %in_65: f32, %out: f32):
      %145 = arith.mulf %in, %in_65 : f32
      linalg.yield %145 : f32
    } -> tensor<2x5x6xf32>
    %115 = linalg.generic {indexing_maps = [#map3, #map6, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%114, %cst_14 : tensor<2x5x6xf32>, tensor<6xf32>) outs(%11 : tensor<2x5x6xf32>) {
    ^bb0(%in: f32, %in_65: f32, %out: f32):
      %145 = arith.addf %in, %in_65 : f32
      linalg.yield %145 : f32
    } -> tensor<2x5x6xf32>
    %collapsed_59 = tensor.collapse_shape %115 [[0, 1], [2]] : tensor<2x5x6xf32> into tensor<10x6xf32>
    %116 = tensor.empty() : tensor<6x7xf32>
    %transposed_60 = linalg.transpose ins(%cst_13 : tensor<7x6xf32>) outs(%116 : tensor<6x7xf32>) permutation = [1, 0] 
    %117 = tensor.empty() : tensor<10x7xf32>
    %118 = linalg.fill ins(%cst_0 : f32) outs(%117 : tensor<10x7xf32>) -> tensor<10x7xf32>
    %119 = linalg.matmul ins(%collapsed_59, %transposed_60 : tensor<10x6xf32>, tensor<6x7xf32>) outs(%118 : tensor<10x7xf32>) -> tensor<10x7xf32>
    %120 = linalg.generic {indexing_maps = [#map1, #map], iterator_types = ["parallel", "parallel"]} ins(%cst_12 : tensor<7xf32>) outs(%117 : tensor<10x7xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<10x7xf32>
    %121 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%119, %120 : tensor<10x7xf32>, tensor<10x7xf32>) outs(%117 : tensor<10x7xf32>) {
    ^bb0(%in: f32, %in_65: f32, %out: f32):
      %145 = arith.addf %in, %in_65 : f32
      linalg.yield %145 : f32
    } -> tensor<10x7xf32>
    %expanded_61 = tensor.expand_shape %121 [[0, 1], [2]] output_shape [2, 5, 7] : tensor<10x7xf32> into tensor<2x5x7xf32>
    %122 = tensor.empty() : tensor<2x5x7xf32>
    %123 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%expanded_61 : tensor<2x5x7xf32>) outs(%122 : tensor<2x5x7xf32>) {
    ^bb0(%in: f32, %out: f32):
      %145 = arith.divf %in, %cst_35 : f32
      %146 = math.erf %145 : f32
      %147 = arith.addf %146, %cst_2 : f32
      %148 = arith.mulf %147, %cst_3 : f32
      %149 = arith.mulf %in, %148 : f32
      linalg.yield %149 : f32
    } -> tensor<2x5x7xf32>
    %collapsed_62 = tensor.collapse_shape %123 [[0, 1], [2]] : tensor<2x5x7xf32> into tensor<10x7xf32>
    %124 = tensor.empty() : tensor<7x6xf32>
    %transposed_63 = linalg.transpose ins(%cst_11 : tensor<6x7xf32>) outs(%124 : tensor<7x6xf32>) permutation = [1, 0] 
    %125 = linalg.matmul ins(%collapsed_62, %transposed_63 : tensor<10x7xf32>, tensor<7x6xf32>) outs(%52 : tensor<10x6xf32>) -> tensor<10x6xf32>
    %126 = linalg.generic {indexing_maps = [#map1, #map], iterator_types = ["parallel", "parallel"]} ins(%cst_10 : tensor<6xf32>) outs(%51 : tensor<10x6xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<10x6xf32>
    %127 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%125, %126 : tensor<10x6xf32>, tensor<10x6xf32>) outs(%51 : tensor<10x6xf32>) {
    ^bb0(%in: f32, %in_65: f32, %out: f32):
      %145 = arith.addf %in, %in_65 : f32
      linalg.yield %145 : f32
    } -> tensor<10x6xf32>
    %expanded_64 = tensor.expand_shape %127 [[0, 1], [2]] output_shape [2, 5, 6] : tensor<10x6xf32> into tensor<2x5x6xf32>
    %128 = linalg.generic {indexing_maps = [#map3, #map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%expanded_64, %115 : tensor<2x5x6xf32>, tensor<2x5x6xf32>) outs(%11 : tensor<2x5x6xf32>) {
    ^bb0(%in: f32, %in_65: f32, %out: f32):
      %145 = arith.addf %in, %in_65 : f32
      linalg.yield %145 : f32
    } -> tensor<2x5x6xf32>
    %129 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%128 : tensor<2x5x6xf32>) outs(%18 : tensor<2x5x6xf64>) {
    ^bb0(%in: f32, %out: f64):
      %145 = arith.extf %in : f32 to f64
      linalg.yield %145 : f64
    } -> tensor<2x5x6xf64>
    %130 = linalg.generic {indexing_maps = [#map3, #map5], iterator_types = ["parallel", "parallel", "reduction"]} ins(%129 : tensor<2x5x6xf64>) outs(%21 : tensor<2x5x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %145 = arith.addf %in, %out : f64
      linalg.yield %145 : f64
    } -> tensor<2x5x1xf64>
    %131 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%130 : tensor<2x5x1xf64>) outs(%20 : tensor<2x5x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %145 = arith.divf %in, %cst_33 : f64
      linalg.yield %145 : f64
    } -> tensor<2x5x1xf64>
    %132 = linalg.generic {indexing_maps = [#map3, #map5, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%129, %131 : tensor<2x5x6xf64>, tensor<2x5x1xf64>) outs(%18 : tensor<2x5x6xf64>) {
    ^bb0(%in: f64, %in_65: f64, %out: f64):
      %145 = arith.subf %in, %in_65 : f64
      linalg.yield %145 : f64
    } -> tensor<2x5x6xf64>
    %133 = linalg.generic {indexing_maps = [#map3, #map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%132, %132 : tensor<2x5x6xf64>, tensor<2x5x6xf64>) outs(%18 : tensor<2x5x6xf64>) {
    ^bb0(%in: f64, %in_65: f64, %out: f64):
      %145 = arith.mulf %in, %in_65 : f64
      linalg.yield %145 : f64
    } -> tensor<2x5x6xf64>
    %134 = linalg.generic {indexing_maps = [#map3, #map5], iterator_types = ["parallel", "parallel", "reduction"]} ins(%133 : tensor<2x5x6xf64>) outs(%21 : tensor<2x5x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %145 = arith.addf %in, %out : f64
      linalg.yield %145 : f64
    } -> tensor<2x5x1xf64>
    %135 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%134 : tensor<2x5x1xf64>) outs(%20 : tensor<2x5x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %145 = arith.divf %in, %cst_33 : f64
      linalg.yield %145 : f64
    } -> tensor<2x5x1xf64>
    %136 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%135 : tensor<2x5x1xf64>) outs(%28 : tensor<2x5x1xf32>) {
    ^bb0(%in: f64, %out: f32):
      %145 = arith.truncf %in : f64 to f32
      linalg.yield %145 : f32
    } -> tensor<2x5x1xf32>
    %137 = linalg.generic {indexing_maps = [#map3, #map5], iterator_types = ["parallel", "parallel", "reduction"]} ins(%128 : tensor<2x5x6xf32>) outs(%30 : tensor<2x5x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %145 = arith.addf %in, %out : f32
      linalg.yield %145 : f32
    } -> tensor<2x5x1xf32>
    %138 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%137 : tensor<2x5x1xf32>) outs(%28 : tensor<2x5x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %145 = arith.divf %in, %cst_34 : f32
      linalg.yield %145 : f32
    } -> tensor<2x5x1xf32>
    %139 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%136 : tensor<2x5x1xf32>) outs(%28 : tensor<2x5x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %145 = arith.truncf %cst_28 : f64 to f32
      %146 = arith.addf %in, %145 : f32
      linalg.yield %146 : f32
    } -> tensor<2x5x1xf32>
    %140 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%139 : tensor<2x5x1xf32>) outs(%28 : tensor<2x5x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %145 = math.rsqrt %in : f32
      linalg.yield %145 : f32
    } -> tensor<2x5x1xf32>
    %141 = linalg.generic {indexing_maps = [#map3, #map5, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%128, %138 : tensor<2x5x6xf32>, tensor<2x5x1xf32>) outs(%11 : tensor<2x5x6xf32>) {
    ^bb0(%in: f32, %in_65: f32, %out: f32):
      %145 = arith.subf %in, %in_65 : f32
      linalg.yield %145 : f32
    } -> tensor<2x5x6xf32>
    %142 = linalg.generic {indexing_maps = [#map3, #map5, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%141, %140 : tensor<2x5x6xf32>, tensor<2x5x1xf32>) outs(%11 : tensor<2x5x6xf32>) {
    ^bb0(%in: f32, %in_65: f32, %out: f32):
      %145 = arith.mulf %in, %in_65 : f32
      linalg.yield %145 : f32
    } -> tensor<2x5x6xf32>
    %143 = linalg.generic {indexing_maps = [#map3, #map6, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%142, %cst_9 : tensor<2x5x6xf32>, tensor<6xf32>) outs(%11 : tensor<2x5x6xf32>) {
    ^bb0(%in: f32, %in_65: f32, %out: f32):
      %145 = arith.mulf %in, %in_65 : f32
      linalg.yield %145 : f32
    } -> tensor<2x5x6xf32>
    %144 = linalg.generic {indexing_maps = [#map3, #map6, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%143, %cst_8 : tensor<2x5x6xf32>, tensor<6xf32>) outs(%11 : tensor<2x5x6xf32>) {
    ^bb0(%in: f32, %in_65: f32, %out: f32):
      %145 = arith.addf %in, %in_65 : f32
      linalg.yield %145 : f32
    } -> tensor<2x5x6xf32>
    return %144 : tensor<2x5x6xf32>
  }
}

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_6_torch.float32_10: "0x04000000000000000000000000000000000000000000000000000000",
      torch_tensor_6_torch.float32_9: "0x040000000000803F0000803F0000803F0000803F0000803F0000803F",
      torch_tensor_6_torch.float32_8: "0x04000000000000000000000000000000000000000000000000000000",
      torch_tensor_6_7_torch.float32: "0x04000000275E06BF685F763F2A9303BDB7688F3EE3D6F4BEDCC3A6BD8DF9C3BD072F8DBFAAE04C3E60F3F53EDAF1643E146D96BD8B25CA3E9903D53EEA101BBF2E6CE7BE3DA912BE27C368BF7E355E3F869EAABC663FA0BEC2F7E2BE3F57E0BC170C423F9093CC3DE1BD24BF8D20613FA06D00BF99C163BE44F7F4BD0D703F3EFA4D333C93AE53BECC81783E90F622BDA9CA8BBCB9A2133FBB46B3BE2D868E3DE7219B3E6B7200BFB7E7FD3D",
      torch_tensor_7_torch.float32: "0x0400000000000000000000000000000000000000000000000000000000000000",
      torch_tensor_7_6_torch.float32: "0x0400000051C4383FD7E1E53D5A17DF3D47FDECBEAE83303E9B0B39BFAE7FEFBE68C45ABEC5420BBF5BCED83C1B66F9BD556940BF181E953EA46D31BFCA8D0F3F1ADC2A3F13688C3E6E89C7BEC8CE37BF2EA046BF8522EA3DABFC803D6E28083FAFEA1DBF0020F0BEF8E621BDB7F9913F199923BFE9B098BECCEAE63E15302FBE6C483DBECD7A5C3EE3BC1CBF38BB903E2450CBBD617FA13E208165BF3F339BBE8AE312BF736227BFAAEA043F",
      torch_tensor_6_torch.float32_7: "0x04000000000000000000000000000000000000000000000000000000",
      torch_tensor_6_torch.float32_6: "0x040000000000803F0000803F0000803F0000803F0000803F0000803F",
      torch_tensor_6_torch.float32_5: "0x04000000000000000000000000000000000000000000000000000000",
      torch_tensor_6_6_torch.float32_3: "0x0400000014F4A33F890787BF9C160A3FDDA7F63E395B04BF8BECC13D7A47D33EA68CB3BE6AE31FBF77DA43BEF902613F9BFB84BE861198BE52345BBFD835393EE6CE6CBE9E0E543EC433D1BE2B47C43D8B47C7BED5743BBF95FEA3BE927366BEC3D9C53E7612243F27A376BEE0C11C3FF70560BE7898583E390724BE1B6901BF988219BFF66BDA3D19D1653FF18B513E0AFE293F",
      torch_tensor_6_torch.float32_4: "0x04000000000000000000000000000000000000000000000000000000",
      torch_tensor_6_6_torch.float32_2: "0x040000007AEAAFBE1E77A53EBBDD8C3EA55D82BF13EF16BD60BFFE3DE4C04A3F42AF393D22FA813D83E1483F9446043ED5C4A7BE4A2A463F8B3417BE5E47213F5097DBBC76C44BBF5B6381BF6225CA3E02C6893E6B950B3FCF4492BFD9B55A3EEE0ED1BEE2B034BF8B210EBF0E3DDC3D010938BEF17D4F3F21BB953F37B94EBFE080B93F5E42B13D93C9C93C3715523E59057B3C",
      torch_tensor_6_torch.float32_3: "0x04000000000000000000000000000000000000000000000000000000",
      torch_tensor_6_6_torch.float32_1: "0x0400000041BBB33E95840ABDE24E0A3FAE2A8EBEA48334BF062C0F3FC33126BF379AC7BD4E8B9D3E4CFAE0BDC17E043C5F797D3F2EA5433F31021EBFE033743DEF57313F73A8283C42DE563EBCBBC6BE46791FBFB1CE0BBEC21684BE43788EBEBA4117BFB974FBBE0E9A35BF5811843E0C4CC0BE17A430BE3331913E6E687E3F404E85BE03F2EEBE37C3533E358FD53E29CB453E",
      torch_tensor_6_torch.float32_2: "0x04000000000000000000000000000000000000000000000000000000",
      torch_tensor_6_6_torch.float32: "0x04000000510CB3BEF879D13EBE25203F7A026ABEB4FB0ABF8776B03CBC8A7D3EB37FEFBEC2999F3E3B5F23BFF377AABE7DFDCABD7BD78B3F1FE1B7BC00B014BFC99397BECBBEF1BE1BEF17BF3173D2BE54E99A3EED4589BDDA24C33D323E343FB3B08F3E21C8D13E5B870EBCC7D143BE447E72BFEBEF22BF1A96313EFD29C3BD7D93003ECA552D3F1CC28A3FF456FB3C9A6E19BF",
      torch_tensor_6_torch.float32_1: "0x04000000000000000000000000000000000000000000000000000000",
      torch_tensor_6_torch.float32: "0x040000000000803F0000803F0000803F0000803F0000803F0000803F",
      torch_tensor_8_6_torch.float32: "0x04000000AFB7CA3EB4745FBEC94D1ABF9D9D51BF25512FBDB98F2EBEFCE0C43D991E6D3E845F5ABDE8E2263F0DF5A93CC811413F49C0CFBE3905E3BEFAFB6F3F425ED9BEA14E12BEBD880C3D2CF4B6BEB7B6DD3E8D70AABE95C249BF831EA2BE5F6C63BFAF200B3F67F8F63E8A03EA3E68575E3FCA89BEBFF23F78BE54D1153F8532963E1909D2BE07F24EBF01409A3F0F047B3E5F7E8FBE8B43CB3E5D3313BD480DDEBEE326D2BE9C1551BF4A83CFBD66E2033DE457343FC072283F5801443FA0759DBE",
      torch_tensor_2_6_torch.float32: "0x04000000B54821BF40CE803EDE6A983FDAB25B3ECDD7893E54E2B23ED624BF3EF4CF7A3FBDBAED3D6417F4BEAB5038BF510555BF",
      torch_tensor_15_6_torch.float32: "0x04000000000000000000000000000000000000000000000000000000A4BE783FB0C01ABF558B16BF722B943C12A057BF83FC4DBD4214F5BC0D57AC3D7178CF3EA97025BE420C54BF4488C43E9795A6BE5FC033BFC81588BE17CC0FBE4449303E692F6E3E3C6E37BDE39E5E3F6242033F8DA0B63E154C3DBF4B4600BE7B0823BDB17E97BDA7A64BBECCFF66BE7C0CB23EF992913F1D74E9BECAAD823E0D17883E998AF5BE4E727B3E8FD50A3F9CE10FBF733095BE38B6783DA827AE3E4B0D33BE7CB0623FE889933E3D2691BEDA0B1FBE4CE748BCFB0DA13EC6500DBE0B73AB3BE086143F16508B3E6A06A33AC7D2B53E36F774BEE31210BE8C087A3D1C35013F894E043F3B43AD3EDCF5373FC7DE293DEEE1BA3E31BEEDBE7876B23D3C78683D5B9231BFDC13FFBCCB94BE3C57A23DBF4DECBBBE5CC80A3F83A53D3ED14DD83ECE487C3E4F9F853E072A78BFC5EB96BEB4D5F43D1C8498BF2923683EA0E7303FA485FC3D75E42F3FE23CA2BD",
      torch_tensor_1_8_torch.int64_1: "0x0800000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000",
      torch_tensor_1_8_torch.int64: "0x0800000000000000000000000100000000000000020000000000000003000000000000000400000000000000050000000000000006000000000000000700000000000000"
    }
  }
#-}
