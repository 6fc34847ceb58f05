#map = affine_map<(d0, d1) -> (d0, d1)>
#map1 = affine_map<(d0, d1, d2) -> (d0, d1)>
#map2 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map3 = affine_map<(d0) -> (d0)>
#map4 = affine_map<(d0, d1, d2) -> (0, d1, d2)>
#map5 = affine_map<(d0, d1) -> (d1)>
#map6 = affine_map<(d0, d1, d2, d3) -> (d0, 0, 0, 0)>
#map7 = affine_map<(d0, d1, d2, d3) -> (0, 0, d2, 0)>
#map8 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
#map9 = affine_map<(d0, d1, d2, d3) -> (0, 0, 0, d3)>
#map10 = affine_map<(d0, d1, d2, d3) -> (d0, d1, 0, d3)>
#map11 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, 0)>
#map12 = affine_map<(d0, d1, d2, d3) -> ()>
#map13 = affine_map<(d0, d1, d2) -> (d0, d1, 0)>
#map14 = affine_map<(d0, d1, d2) -> (d2)>
#map15 = affine_map<(d0, d1, d2, d3) -> (d0, 0, d2, d3)>
#map16 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2)>
module {
  func.func @main(%arg0: tensor<2x5xf32>) -> tensor<2x5x6xf32> {
    %c0_i64 = arith.constant 0 : i64
    %c3_i64 = arith.constant 3 : i64
    %c2_i64 = arith.constant 2 : i64
    %c1_i64 = arith.constant 1 : i64
    %c5_i64 = arith.constant 5 : i64
    %c15 = arith.constant 15 : index
    %c8 = arith.constant 8 : index
    %cst = arith.constant 0.000000e+00 : f64
    %cst_0 = arith.constant 0.000000e+00 : f32
    %cst_1 = arith.constant 0xFF800000 : f32
    %cst_2 = arith.constant dense<-3.40282347E+38> : tensor<f32>
    %cst_3 = arith.constant dense<0.000000e+00> : tensor<f32>
    %cst_4 = arith.constant dense<true> : tensor<i1>
    %cst_5 = arith.constant dense_resource<torch_tensor_6_torch.float32_7> : tensor<6xf32>
    %cst_6 = arith.constant dense_resource<torch_tensor_6_torch.float32_6> : tensor<6xf32>
    %cst_7 = arith.constant dense_resource<torch_tensor_6_torch.float32_5> : tensor<6xf32>
    %cst_8 = arith.constant dense_resource<torch_tensor_24_6_torch.float32> : tensor<24x6xf32>
    %cst_9 = arith.constant 0.79788456080286541 : f64
    %cst_10 = arith.constant 4.471500e-02 : f64
    %cst_11 = arith.constant dense_resource<torch_tensor_24_torch.float32> : tensor<24xf32>
    %cst_12 = arith.constant dense_resource<torch_tensor_6_24_torch.float32> : tensor<6x24xf32>
    %cst_13 = arith.constant dense_resource<torch_tensor_6_torch.float32_4> : tensor<6xf32>
    %cst_14 = arith.constant dense_resource<torch_tensor_6_torch.float32_3> : tensor<6xf32>
    %cst_15 = arith.constant dense_resource<torch_tensor_6_torch.float32_2> : tensor<6xf32>
    %cst_16 = arith.constant dense_resource<torch_tensor_6_6_torch.float32> : tensor<6x6xf32>
    %cst_17 = arith.constant 0.70710678118654757 : f64
    %cst_18 = arith.constant dense_resource<torch_tensor_18_torch.float32> : tensor<18xf32>
    %cst_19 = arith.constant dense_resource<torch_tensor_6_18_torch.float32> : tensor<6x18xf32>
    %cst_20 = arith.constant dense_resource<torch_tensor_6_torch.float32_1> : tensor<6xf32>
    %cst_21 = arith.constant dense_resource<torch_tensor_6_torch.float32> : tensor<6xf32>
    %cst_22 = arith.constant 1.000000e-05 : f64
    %cst_23 = arith.constant dense_resource<torch_tensor_8_6_torch.float32> : tensor<8x6xf32>
    %cst_24 = arith.constant dense_resource<torch_tensor_15_6_torch.float32> : tensor<15x6xf32>
    %cst_25 = arith.constant 4.000000e+00 : f32
    %cst_26 = arith.constant 6.000000e+00 : f64
    %cst_27 = arith.constant 6.000000e+00 : f32
    %cst_28 = arith.constant 5.000000e-01 : f32
    %cst_29 = arith.constant 1.000000e+00 : f32
    %0 = tensor.empty() : tensor<2x5xf32>
    %1 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%arg0 : tensor<2x5xf32>) outs(%0 : tensor<2x5xf32>) {
    ^bb0(%in: f32, %out: f32):
      %142 = math.absf %in : f32
      linalg.yield %142 : f32
    } -> tensor<2x5xf32>
    %2 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%1 : tensor<2x5xf32>) outs(%0 : tensor<2x5xf32>) {
    ^bb0(%in: f32, %out: f32):
      %142 = arith.mulf %in, %cst_25 : f32
      linalg.yield %142 : f32
    } -> tensor<2x5xf32>
    %3 = tensor.empty() : tensor<2x5xi64>
    %4 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%2 : tensor<2x5xf32>) outs(%3 : tensor<2x5xi64>) {
    ^bb0(%in: f32, %out: i64):
      %142 = arith.fptosi %in : f32 to i64
      linalg.yield %142 : i64
    } -> tensor<2x5xi64>
    %5 = tensor.empty() : tensor<2x5x6xf32>
    %6 = linalg.generic {indexing_maps = [#map1, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%4 : tensor<2x5xi64>) outs(%5 : tensor<2x5x6xf32>) {
    ^bb0(%in: i64, %out: f32):
      %142 = arith.index_cast %in : i64 to index
      %143 = linalg.index 2 : index
      %144 = arith.cmpi slt, %142, %c15 : index
      cf.assert %144, "index must be smaller than dim size"
      %145 = arith.cmpi sge, %in, %c0_i64 : i64
      cf.assert %145, "index must be larger or equal to 0"
      %extracted = tensor.extract %cst_24[%142, %143] : tensor<15x6xf32>
      linalg.yield %extracted : f32
    } -> tensor<2x5x6xf32>
    %7 = tensor.empty() : tensor<5xi64>
    %8 = linalg.generic {indexing_maps = [#map3], iterator_types = ["parallel"]} outs(%7 : tensor<5xi64>) {
    ^bb0(%out: i64):
      %142 = linalg.index 0 : index
      %143 = arith.index_cast %142 : index to i64
      linalg.yield %143 : i64
    } -> tensor<5xi64>
    %expanded = tensor.expand_shape %8 [[0, 1]] output_shape [1, 5] : tensor<5xi64> into tensor<1x5xi64>
    %9 = tensor.empty() : tensor<1x5x6xf32>
    %10 = linalg.generic {indexing_maps = [#map1, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%expanded : tensor<1x5xi64>) outs(%9 : tensor<1x5x6xf32>) {
    ^bb0(%in: i64, %out: f32):
      %142 = arith.index_cast %in : i64 to index
      %143 = linalg.index 2 : index
      %144 = arith.cmpi slt, %142, %c8 : index
      cf.assert %144, "index must be smaller than dim size"
      %145 = arith.cmpi sge, %in, %c0_i64 : i64
      cf.assert %145, "index must be larger or equal to 0"
      %extracted = tensor.extract %cst_23[%142, %143] : tensor<8x6xf32>
      linalg.yield %extracted : f32
    } -> tensor<1x5x6xf32>
    %11 = linalg.generic {indexing_maps = [#map2, #map4, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%6, %10 : tensor<2x5x6xf32>, tensor<1x5x6xf32>) outs(%5 : tensor<2x5x6xf32>) {
    ^bb0(%in: f32, %in_58: f32, %out: f32):
      %142 = arith.addf %in, %in_58 : f32
      linalg.yield %142 : f32
    } -> tensor<2x5x6xf32>
    %12 = linalg.generic {indexing_maps = [#map5, #map], iterator_types = ["parallel", "parallel"]} ins(%8 : tensor<5xi64>) outs(%3 : tensor<2x5xi64>) {
    ^bb0(%in: i64, %out: i64):
      linalg.yield %in : i64
    } -> tensor<2x5xi64>
    %extracted_slice = tensor.extract_slice %12[0, 0] [2, 1] [1, 1] : tensor<2x5xi64> to tensor<2x1xi64>
    %13 = tensor.empty() : tensor<2x1xi64>
    %14 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%extracted_slice : tensor<2x1xi64>) outs(%13 : tensor<2x1xi64>) {
    ^bb0(%in: i64, %out: i64):
      %142 = arith.subi %in, %c1_i64 : i64
      linalg.yield %142 : i64
    } -> tensor<2x1xi64>
    %concat = tensor.concat dim(1) %14, %12 : (tensor<2x1xi64>, tensor<2x5xi64>) -> tensor<2x6xi64>
    %extracted_slice_30 = tensor.extract_slice %concat[0, 0] [2, 5] [1, 1] : tensor<2x6xi64> to tensor<2x5xi64>
    %extracted_slice_31 = tensor.extract_slice %concat[0, 1] [2, 5] [1, 1] : tensor<2x6xi64> to tensor<2x5xi64>
    %15 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%extracted_slice_31, %extracted_slice_30 : tensor<2x5xi64>, tensor<2x5xi64>) outs(%3 : tensor<2x5xi64>) {
    ^bb0(%in: i64, %in_58: i64, %out: i64):
      %142 = arith.subi %in, %in_58 : i64
      linalg.yield %142 : i64
    } -> tensor<2x5xi64>
    %16 = tensor.empty() : tensor<2x5xi1>
    %17 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%15 : tensor<2x5xi64>) outs(%16 : tensor<2x5xi1>) {
    ^bb0(%in: i64, %out: i1):
      %142 = arith.cmpi ne, %in, %c1_i64 : i64
      linalg.yield %142 : i1
    } -> tensor<2x5xi1>
    %18 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%17 : tensor<2x5xi1>) outs(%3 : tensor<2x5xi64>) {
    ^bb0(%in: i1, %out: i64):
      %142 = arith.extui %in : i1 to i64
      linalg.yield %142 : i64
    } -> tensor<2x5xi64>
    %19 = linalg.fill ins(%c0_i64 : i64) outs(%3 : tensor<2x5xi64>) -> tensor<2x5xi64>
    %20 = tensor.empty() : tensor<2xi64>
    %21 = linalg.fill ins(%c0_i64 : i64) outs(%20 : tensor<2xi64>) -> tensor<2xi64>
    %22:2 = tm_tensor.scan dimension(1) inclusive(true) ins(%18 : tensor<2x5xi64>) outs(%19, %21 : tensor<2x5xi64>, tensor<2xi64>) {
    ^bb0(%arg1: i64, %arg2: i64):
      %142 = arith.addi %arg1, %arg2 : i64
      tm_tensor.yield %142 : i64
    } -> tensor<2x5xi64>, tensor<2xi64>
    %23 = linalg.generic {indexing_maps = [#map3], iterator_types = ["parallel"]} outs(%20 : tensor<2xi64>) {
    ^bb0(%out: i64):
      %142 = linalg.index 0 : index
      %143 = arith.index_cast %142 : index to i64
      linalg.yield %143 : i64
    } -> tensor<2xi64>
    %expanded_32 = tensor.expand_shape %23 [[0, 1, 2, 3]] output_shape [2, 1, 1, 1] : tensor<2xi64> into tensor<2x1x1x1xi64>
    %expanded_33 = tensor.expand_shape %8 [[0, 1, 2, 3]] output_shape [1, 1, 5, 1] : tensor<5xi64> into tensor<1x1x5x1xi64>
    %expanded_34 = tensor.expand_shape %8 [[0, 1, 2, 3]] output_shape [1, 1, 1, 5] : tensor<5xi64> into tensor<1x1x1x5xi64>
    %24 = tensor.empty() : tensor<2x1x5x1xi64>
    %25 = linalg.generic {indexing_maps = [#map6, #map7, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded_32, %expanded_33 : tensor<2x1x1x1xi64>, tensor<1x1x5x1xi64>) outs(%24 : tensor<2x1x5x1xi64>) {
    ^bb0(%in: i64, %in_58: i64, %out: i64):
      %142 = arith.cmpi slt, %in, %c0_i64 : i64
      %143 = arith.addi %in, %c2_i64 : i64
      %144 = arith.select %142, %143, %in : i64
      %145 = arith.index_cast %144 : i64 to index
      %146 = arith.cmpi slt, %in_58, %c0_i64 : i64
      %147 = arith.addi %in_58, %c5_i64 : i64
      %148 = arith.select %146, %147, %in_58 : i64
      %149 = arith.index_cast %148 : i64 to index
      %extracted = tensor.extract %12[%145, %149] : tensor<2x5xi64>
      linalg.yield %extracted : i64
    } -> tensor<2x1x5x1xi64>
    %26 = tensor.empty() : tensor<2x1x1x5xi64>
    %27 = linalg.generic {indexing_maps = [#map6, #map9, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded_32, %expanded_34 : tensor<2x1x1x1xi64>, tensor<1x1x1x5xi64>) outs(%26 : tensor<2x1x1x5xi64>) {
    ^bb0(%in: i64, %in_58: i64, %out: i64):
      %142 = arith.cmpi slt, %in, %c0_i64 : i64
      %143 = arith.addi %in, %c2_i64 : i64
      %144 = arith.select %142, %143, %in : i64
      %145 = arith.index_cast %144 : i64 to index
      %146 = arith.cmpi slt, %in_58, %c0_i64 : i64
      %147 = arith.addi %in_58, %c5_i64 : i64
      %148 = arith.select %146, %147, %in_58 : i64
      %149 = arith.index_cast %148 : i64 to index
      %extracted = tensor.extract %12[%145, %149] : tensor<2x5xi64>
      linalg.yield %extracted : i64
    } -> tensor<2x1x1x5xi64>
    %28 = tensor.empty() : tensor<2x1x5x5xi1>
    %29 = linalg.generic {indexing_maps = [#map10, #map11, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%27, %25 : tensor<2x1x1x5xi64>, tensor<2x1x5x1xi64>) outs(%28 : tensor<2x1x5x5xi1>) {
    ^bb0(%in: i64, %in_58: i64, %out: i1):
      %142 = arith.cmpi sle, %in, %in_58 : i64
      linalg.yield %142 : i1
    } -> tensor<2x1x5x5xi1>
    %30 = linalg.generic {indexing_maps = [#map12, #map8, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%cst_4, %29 : tensor<i1>, tensor<2x1x5x5xi1>) outs(%28 : tensor<2x1x5x5xi1>) {
    ^bb0(%in: i1, %in_58: i1, %out: i1):
      %142 = arith.andi %in, %in_58 : i1
      linalg.yield %142 : i1
    } -> tensor<2x1x5x5xi1>
    %31 = linalg.generic {indexing_maps = [#map6, #map7, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded_32, %expanded_33 : tensor<2x1x1x1xi64>, tensor<1x1x5x1xi64>) outs(%24 : tensor<2x1x5x1xi64>) {
    ^bb0(%in: i64, %in_58: i64, %out: i64):
      %142 = arith.cmpi slt, %in, %c0_i64 : i64
      %143 = arith.addi %in, %c2_i64 : i64
      %144 = arith.select %142, %143, %in : i64
      %145 = arith.index_cast %144 : i64 to index
      %146 = arith.cmpi slt, %in_58, %c0_i64 : i64
      %147 = arith.addi %in_58, %c5_i64 : i64
      %148 = arith.select %146, %147, %in_58 : i64
      %149 = arith.index_cast %148 : i64 to index
      %extracted = tensor.extract %22#0[%145, %149] : tensor<2x5xi64>
      linalg.yield %extracted : i64
    } -> tensor<2x1x5x1xi64>
    %32 = linalg.generic {indexing_maps = [#map6, #map9, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded_32, %expanded_34 : tensor<2x1x1x1xi64>, tensor<1x1x1x5xi64>) outs(%26 : tensor<2x1x1x5xi64>) {
    ^bb0(%in: i64, %in_58: i64, %out: i64):
      %142 = arith.cmpi slt, %in, %c0_i64 : i64
      %143 = arith.addi %in, %c2_i64 : i64
      %144 = arith.select %142, %143, %in : i64
      %145 = arith.index_cast %144 : i64 to index
      %146 = arith.cmpi slt, %in_58, %c0_i64 : i64
      %147 = arith.addi %in_58, %c5_i64 : i64
      %148 = arith.select %146, %147, %in_58 : i64
      %149 = arith.index_cast %148 : i64 to index
      %extracted = tensor.extract %22#0[%145, %149] : tensor<2x5xi64>
      linalg.yield %extracted : i64
    } -> tensor<2x1x1x5xi64>
    %33 = linalg.generic {indexing_maps = [#map11, #map10, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%31, %32 : tensor<2x1x5x1xi64>, tensor<2x1x1x5xi64>) outs(%28 : tensor<2x1x5x5xi1>) {
    ^bb0(%in: i64, %in_58: i64, %out: i1):
      %142 = arith.cmpi eq, %in, %in_58 : i64
      linalg.yield %142 : i1
    } -> tensor<2x1x5x5xi1>
    %34 = linalg.generic {indexing_maps = [#map8, #map8, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%30, %33 : tensor<2x1x5x5xi1>, tensor<2x1x5x5xi1>) outs(%28 : tensor<2x1x5x5xi1>) {
    ^bb0(%in: i1, %in_58: i1, %out: i1):
      %142 = arith.andi %in, %in_58 : i1
      linalg.yield %142 : i1
    } -> tensor<2x1x5x5xi1>
    %35 = tensor.empty() : tensor<2x1x5x5xf32>
    %36 = linalg.generic {indexing_maps = [#map8, #map12, #map12, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%34, %cst_3, %cst_2 : tensor<2x1x5x5xi1>, tensor<f32>, tensor<f32>) outs(%35 : tensor<2x1x5x5xf32>) {
    ^bb0(%in: i1, %in_58: f32, %in_59: f32, %out: f32):
      %142 = arith.select %in, %in_58, %in_59 : f32
      linalg.yield %142 : f32
    } -> tensor<2x1x5x5xf32>
    %37 = tensor.empty() : tensor<2x5x6xf64>
    %38 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%11 : tensor<2x5x6xf32>) outs(%37 : tensor<2x5x6xf64>) {
    ^bb0(%in: f32, %out: f64):
      %142 = arith.extf %in : f32 to f64
      linalg.yield %142 : f64
    } -> tensor<2x5x6xf64>
    %39 = tensor.empty() : tensor<2x5x1xf64>
    %40 = linalg.fill ins(%cst : f64) outs(%39 : tensor<2x5x1xf64>) -> tensor<2x5x1xf64>
    %41 = linalg.generic {indexing_maps = [#map2, #map13], iterator_types = ["parallel", "parallel", "reduction"]} ins(%38 : tensor<2x5x6xf64>) outs(%40 : tensor<2x5x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %142 = arith.addf %in, %out : f64
      linalg.yield %142 : f64
    } -> tensor<2x5x1xf64>
    %42 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%41 : tensor<2x5x1xf64>) outs(%39 : tensor<2x5x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %142 = arith.divf %in, %cst_26 : f64
      linalg.yield %142 : f64
    } -> tensor<2x5x1xf64>
    %43 = linalg.generic {indexing_maps = [#map2, #map13, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%38, %42 : tensor<2x5x6xf64>, tensor<2x5x1xf64>) outs(%37 : tensor<2x5x6xf64>) {
    ^bb0(%in: f64, %in_58: f64, %out: f64):
      %142 = arith.subf %in, %in_58 : f64
      linalg.yield %142 : f64
    } -> tensor<2x5x6xf64>
    %44 = linalg.generic {indexing_maps = [#map2, #map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%43, %43 : tensor<2x5x6xf64>, tensor<2x5x6xf64>) outs(%37 : tensor<2x5x6xf64>) {
    ^bb0(%in: f64, %in_58: f64, %out: f64):
      %142 = arith.mulf %in, %in_58 : f64
      linalg.yield %142 : f64
    } -> tensor<2x5x6xf64>
    %45 = linalg.generic {indexing_maps = [#map2, #map13], iterator_types = ["parallel", "parallel", "reduction"]} ins(%44 : tensor<2x5x6xf64>) outs(%40 : tensor<2x5x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %142 = arith.addf %in, %out : f64
      linalg.yield %142 : f64
    } -> tensor<2x5x1xf64>
    %46 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%45 : tensor<2x5x1xf64>) outs(%39 : tensor<2x5x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %142 = arith.divf %in, %cst_26 : f64
      linalg.yield %142 : f64
    } -> tensor<2x5x1xf64>
    %47 = tensor.empty() : tensor<2x5x1xf32>
    %48 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%46 : tensor<2x5x1xf64>) outs(%47 : tensor<2x5x1xf32>) {
    ^bb0(%in: f64, %out: f32):
      %142 = arith.truncf %in : f64 to f32
      linalg.yield %142 : f32
    } -> tensor<2x5x1xf32>
    %49 = linalg.fill ins(%cst_0 : f32) outs(%47 : tensor<2x5x1xf32>) -> tensor<2x5x1xf32>
    %50 = linalg.generic {indexing_maps = [#map2, #map13], iterator_types = ["parallel", "parallel", "reduction"]} ins(%11 : tensor<2x5x6xf32>) outs(%49 : tensor<2x5x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %142 = arith.addf %in, %out : f32
      linalg.yield %142 : f32
    } -> tensor<2x5x1xf32>
    %51 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%50 : tensor<2x5x1xf32>) outs(%47 : tensor<2x5x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %142 = arith.divf %in, %cst_27 : f32
      linalg.yield %142 : f32
    } -> tensor<2x5x1xf32>
    %52 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%48 : tensor<2x5x1xf32>) outs(%47 : tensor<2x5x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %142 = arith.truncf %cst_22 : f64 to f32
      %143 = arith.addf %in, %142 : f32
      linalg.yield %143 : f32
    } -> tensor<2x5x1xf32>
    %53 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%52 : tensor<2x5x1xf32>) outs(%47 : tensor<2x5x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %142 = math.rsqrt %in : f32
      linalg.yield %142 : f32
    } -> tensor<2x5x1xf32>
    %54 = linalg.generic {indexing_maps = [#map2, #map13, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%11, %51 : tensor<2x5x6xf32>, tensor<2x5x1xf32>) outs(%5 : tensor<2x5x6xf32>) {
    ^bb0(%in: f32, %in_58: f32, %out: f32):
      %142 = arith.subf %in, %in_58 : f32
      linalg.yield %142 : f32
    } -> tensor<2x5x6xf32>
    %55 = linalg.generic {indexing_maps = [#map2, #map13, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%54, %53 : tensor<2x5x6xf32>, tensor<2x5x1xf32>) outs(%5 : tensor<2x5x6xf32>) {
    ^bb0(%in: f32, %in_58: f32, %out: f32):
      %142 = arith.mulf %in, %in_58 : f32
      linalg.yield %142 : f32
    } -> tensor<2x5x6xf32>
    %56 = linalg.generic {indexing_maps = [#map2, #map14, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%55, %cst_21 : tensor<2x5x6xf32>, tensor<6xf32>) outs(%5 : tensor<2x5x6xf32>) {
    ^bb0(%in: f32, %in_58: f32, %out: f32):
      %142 = arith.mulf %in, %in_58 : f32
      linalg.yield %142 : f32
    } -> tensor<2x5x6xf32>
    %57 = linalg.generic {indexing_maps = [#map2, #map14, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%56, %cst_20 : tensor<2x5x6xf32>, tensor<6xf32>) outs(%5 : tensor<2x5x6xf32>) {
    ^bb0(%in: f32, %in_58: f32, %out: f32):
      %142 = arith.addf %in, %in_58 : f32
      linalg.yield %142 : f32
    } -> tensor<2x5x6xf32>
    %collapsed = tensor.collapse_shape %57 [[0, 1], [2]] : tensor<2x5x6xf32> into tensor<10x6xf32>
    %58 = tensor.empty() : tensor<10x18xf32>
    %59 = linalg.fill ins(%cst_0 : f32) outs(%58 : tensor<10x18xf32>) -> tensor<10x18xf32>
    %60 = linalg.matmul ins(%collapsed, %cst_19 : tensor<10x6xf32>, tensor<6x18xf32>) outs(%59 : tensor<10x18xf32>) -> tensor<10x18xf32>
    %61 = linalg.generic {indexing_maps = [#map5, #map], iterator_types = ["parallel", "parallel"]} ins(%cst_18 : tensor<18xf32>) outs(%58 : tensor<10x18xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<10x18xf32>
    %62 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%60, %61 : tensor<10x18xf32>, tensor<10x18xf32>) outs(%58 : tensor<10x18xf32>) {
    ^bb0(%in: f32, %in_58: f32, %out: f32):
      %142 = arith.addf %in, %in_58 : f32
      linalg.yield %142 : f32
    } -> tensor<10x18xf32>
    %expanded_35 = tensor.expand_shape %62 [[0, 1], [2]] output_shape [2, 5, 18] : tensor<10x18xf32> into tensor<2x5x18xf32>
    %extracted_slice_36 = tensor.extract_slice %expanded_35[0, 0, 0] [2, 5, 6] [1, 1, 1] : tensor<2x5x18xf32> to tensor<2x5x6xf32>
    %extracted_slice_37 = tensor.extract_slice %expanded_35[0, 0, 6] [2, 5, 6] [1, 1, 1] : tensor<2x5x18xf32> to tensor<2x5x6xf32>
    %extracted_slice_38 = tensor.extract_slice %expanded_35[0, 0, 12] [2, 5, 6] [1, 1, 1] : tensor<2x5x18xf32> to tensor<2x5x6xf32>
    %expanded_39 = tensor.expand_shape %extracted_slice_37 [[0], [1], [2, 3]] output_shape [2, 5, 3, 2] : tensor<2x5x6xf32> into tensor<2x5x3x2xf32>
    %expanded_40 = tensor.expand_shape %extracted_slice_38 [[0], [1], [2, 3]] output_shape [2, 5, 3, 2] : tensor<2x5x6xf32> into tensor<2x5x3x2xf32>
    %63 = tensor.empty() : tensor<2x3x5x2xf32>
    %transposed = linalg.transpose ins(%expanded_40 : tensor<2x5x3x2xf32>) outs(%63 : tensor<2x3x5x2xf32>) permutation = [0, 2, 1, 3] 
    %expanded_41 = tensor.expand_shape %extracted_slice_36 [[0], [1], [2, 3]] output_shape [2, 5, 3, 2] : tensor<2x5x6xf32> into tensor<2x5x3x2xf32>
    %transposed_42 = linalg.transpose ins(%expanded_41 : tensor<2x5x3x2xf32>) outs(%63 : tensor<2x3x5x2xf32>) permutation = [0, 2, 1, 3] 
    %64 = tensor.empty() : tensor<2x3x2x5xf32>
    %transposed_43 = linalg.transpose ins(%expanded_39 : tensor<2x5x3x2xf32>) outs(%64 : tensor<2x3x2x5xf32>) permutation = [0, 2, 3, 1] 
    %collapsed_44 = tensor.collapse_shape %transposed_42 [[0, 1], [2], [3]] : tensor<2x3x5x2xf32> into tensor<6x5x2xf32>
    %collapsed_45 = tensor.collapse_shape %transposed_43 [[0, 1], [2], [3]] : tensor<2x3x2x5xf32> into tensor<6x2x5xf32>
    %65 = tensor.empty() : tensor<6x5x5xf32>
    %66 = linalg.fill ins(%cst_0 : f32) outs(%65 : tensor<6x5x5xf32>) -> tensor<6x5x5xf32>
    %67 = linalg.batch_matmul ins(%collapsed_44, %collapsed_45 : tensor<6x5x2xf32>, tensor<6x2x5xf32>) outs(%66 : tensor<6x5x5xf32>) -> tensor<6x5x5xf32>
    %expanded_46 = tensor.expand_shape %67 [[0, 1], [2], [3]] output_shape [2, 3, 5, 5] : tensor<6x5x5xf32> into tensor<2x3x5x5xf32>
    %68 = tensor.empty() : tensor<2x3x5x5xf32>
    %69 = linalg.generic {indexing_maps = [#map8, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded_46 : tensor<2x3x5x5xf32>) outs(%68 : tensor<2x3x5x5xf32>) {
    ^bb0(%in: f32, %out: f32):
      %142 = arith.truncf %cst_17 : f64 to f32
      %143 = arith.mulf %in, %142 : f32
      linalg.yield %143 : f32
    } -> tensor<2x3x5x5xf32>
    %70 = linalg.generic {indexing_maps = [#map8, #map15, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%69, %36 : tensor<2x3x5x5xf32>, tensor<2x1x5x5xf32>) outs(%68 : tensor<2x3x5x5xf32>) {
    ^bb0(%in: f32, %in_58: f32, %out: f32):
      %142 = arith.addf %in, %in_58 : f32
      linalg.yield %142 : f32
    } -> tensor<2x3x5x5xf32>
    %71 = tensor.empty() : tensor<2x3x5xi64>
    %72 = linalg.fill ins(%c0_i64 : i64) outs(%71 : tensor<2x3x5xi64>) -> tensor<2x3x5xi64>
    %73 = tensor.empty() : tensor<2x3x5xf32>
    %74 = linalg.fill ins(%cst_1 : f32) outs(%73 : tensor<2x3x5xf32>) -> tensor<2x3x5xf32>
    %75:2 = linalg.generic {indexing_maps = [#map8, #map16, #map16], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%70 : tensor<2x3x5x5xf32>) outs(%74, %72 : tensor<2x3x5xf32>, tensor<2x3x5xi64>) {
    ^bb0(%in: f32, %out: f32, %out_58: i64):
      %142 = linalg.index 3 : index
      %143 = arith.index_cast %142 : index to i64
      %144 = arith.maximumf %in, %out : f32
      %145 = arith.cmpf ogt, %in, %out : f32
      %146 = arith.select %145, %143, %out_58 : i64
      linalg.yield %144, %146 : f32, i64
    } -> (tensor<2x3x5xf32>, tensor<2x3x5xi64>)
    %expanded_47 = tensor.expand_shape %75#0 [[0], [1], [2, 3]] output_shape [2, 3, 5, 1] : tensor<2x3x5xf32> into tensor<2x3x5x1xf32>
    %76 = linalg.generic {indexing_maps = [#map8, #map11, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%70, %expanded_47 : tensor<2x3x5x5xf32>, tensor<2x3x5x1xf32>) outs(%68 : tensor<2x3x5x5xf32>) {
    ^bb0(%in: f32, %in_58: f32, %out: f32):
      %142 = arith.subf %in, %in_58 : f32
      linalg.yield %142 : f32
    } -> tensor<2x3x5x5xf32>
    %77 = linalg.generic {indexing_maps = [#map8, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%76 : tensor<2x3x5x5xf32>) outs(%68 : tensor<2x3x5x5xf32>) {
    ^bb0(%in: f32, %out: f32):
      %142 = math.exp %in : f32
      linalg.yield %142 : f32
    } -> tensor<2x3x5x5xf32>
    %78 = tensor.empty() : tensor<2x3x5x1xf32>
    %79 = linalg.fill ins(%cst_0 : f32) outs(%78 : tensor<2x3x5x1xf32>) -> tensor<2x3x5x1xf32>
    %80 = linalg.generic {indexing_maps = [#map8, #map11], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%77 : tensor<2x3x5x5xf32>) outs(%79 : tensor<2x3x5x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %142 = arith.addf %in, %out : f32
      linalg.yield %142 : f32
    } -> tensor<2x3x5x1xf32>
    %81 = linalg.generic {indexing_maps = [#map8, #map11, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%77, %80 : tensor<2x3x5x5xf32>, tensor<2x3x5x1xf32>) outs(%68 : tensor<2x3x5x5xf32>) {
    ^bb0(%in: f32, %in_58: f32, %out: f32):
      %142 = arith.divf %in, %in_58 : f32
      linalg.yield %142 : f32
    } -> tensor<2x3x5x5xf32>
    %collapsed_48 = tensor.collapse_shape %81 [[0, 1], [2], [3]] : tensor<2x3x5x5xf32> into tensor<6x5x5xf32>
    %collapsed_49 = tensor.collapse_shape %transposed [[0, 1], [2], [3]] : tensor<2x3x5x2xf32> into tensor<6x5x2xf32>
    %82 = tensor.empty() : tensor<6x5x2xf32>
    %83 = linalg.fill ins(%cst_0 : f32) outs(%82 : tensor<6x5x2xf32>) -> tensor<6x5x2xf32>
    %84 = linalg.batch_matmul ins(%collapsed_48, %collapsed_49 : tensor<6x5x5xf32>, tensor<6x5x2xf32>) outs(%83 : tensor<6x5x2xf32>) -> tensor<6x5x2xf32>
    %expanded_50 = tensor.expand_shape %84 [[0, 1], [2], [3]] output_shape [2, 3, 5, 2] : tensor<6x5x2xf32> into tensor<2x3x5x2xf32>
    %85 = tensor.empty() : tensor<2x5x3x2xf32>
    %transposed_51 = linalg.transpose ins(%expanded_50 : tensor<2x3x5x2xf32>) outs(%85 : tensor<2x5x3x2xf32>) permutation = [0, 2, 1, 3] 
    %collapsed_52 = tensor.collapse_shape %transposed_51 [[0, 1], [2, 3]] : tensor<2x5x3x2xf32> into tensor<10x6xf32>
    %86 = tensor.empty() : tensor<10x6xf32>
    %87 = linalg.fill ins(%cst_0 : f32) outs(%86 : tensor<10x6xf32>) -> tensor<10x6xf32>
    %88 = linalg.matmul ins(%collapsed_52, %cst_16 : tensor<10x6xf32>, tensor<6x6xf32>) outs(%87 : tensor<10x6xf32>) -> tensor<10x6xf32>
    %89 = linalg.generic {indexing_maps = [#map5, #map], iterator_types = ["parallel", "parallel"]} ins(%cst_15 : tensor<6xf32>) outs(%86 : tensor<10x6xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<10x6xf32>
    %90 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%88, %89 : tensor<10x6xf32>, tensor<10x6xf32>) outs(%86 : tensor<10x6xf32>) {
    ^bb0(%in: f32, %in_58: f32, %out: f32):
      %142 = arith.addf %in, %in_58 : f32
      linalg.yield %142 : f32
    } -> tensor<10x6xf32>
    %expanded_53 = tensor.expand_shape %90 [[0, 1], [2]] output_shape [2, 5, 6] : tensor<10x6xf32> into tensor<2x5x6xf32>
    %91 = linalg.generic {indexing_maps = [#map2, #map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%expanded_53, %11 : tensor<2x5x6xf32>, tensor<2x5x6xf32>) outs(%5 : tensor<2x5x6xf32>) {
    ^bb0(%in: f32, %in_58: f32, %out: f32):
      %142 = arith.addf %in, %in_58 : f32
      linalg.yield %142 : f32
    } -> tensor<2x5x6xf32>
    %92 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%91 : tensor<2x5x6xf32>) outs(%37 : tensor<2x5x6xf64>) {
    ^bb0(%in: f32, %out: f64):
      %142 = arith.extf %in : f32 to f64
      linalg.yield %142 : f64
    } -> tensor<2x5x6xf64>
    %93 = linalg.generic {indexing_maps = [#map2, #map13], iterator_types = ["parallel", "parallel", "reduction"]} ins(%92 : tensor<2x5x6xf64>) outs(%40 : tensor<2x5x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %142 = arith.addf %in, %out : f64
      linalg.yield %142 : f64
    } -> tensor<2x5x1xf64>
    %94 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%93 : tensor<2x5x1xf64>) outs(%39 : tensor<2x5x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %142 = arith.divf %in, %cst_26 : f64
      linalg.yield %142 : f64
    } -> tensor<2x5x1xf64>
    %95 = linalg.generic {indexing_maps = [#map2, #map13, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%92, %94 : tensor<2x5x6xf64>, tensor<2x5x1xf64>) outs(%37 : tensor<2x5x6xf64>) {
    ^bb0(%in: f64, %in_58: f64, %out: f64):
      %142 = arith.subf %in, %in_58 : f64
      linalg.yield %142 : f64
    } -> tensor<2x5x6xf64>
    %96 = linalg.generic {indexing_maps = [#map2, #map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%95, %95 : tensor<2x5x6xf64>, tensor<2x5x6xf64>) outs(%37 : tensor<2x5x6xf64>) {
    ^bb0(%in: f64, %in_58: f64, %out: f64):
      %142 = arith.mulf %in, %in_58 : f64
      linalg.yield %142 : f64
    } -> tensor<2x5x6xf64>
    %97 = linalg.generic {indexing_maps = [#map2, #map13], iterator_types = ["parallel", "parallel", "reduction"]} ins(%96 : tensor<2x5x6xf64>) outs(%40 : tensor<2x5x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %142 = arith.addf %in, %out : f64
      linalg.yield %142 : f64
    } -> tensor<2x5x1xf64>
    %98 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%97 : tensor<2x5x1xf64>) outs(%39 : tensor<2x5x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %142 = arith.divf %in, %cst_26 : f64
      linalg.yield %142 : f64
    } -> tensor<2x5x1xf64>
    %99 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%98 : tensor<2x5x1xf64>) outs(%47 : tensor<2x5x1xf32>) {
    ^bb0(%in: f64, %out: f32):
      %142 = arith.truncf %in : f64 to f32
      linalg.yield %142 : f32
    } -> tensor<2x5x1xf32>
    %100 = linalg.generic {indexing_maps = [#map2, #map13], iterator_types = ["parallel", "parallel", "reduction"]} ins(%91 : tensor<2x5x6xf32>) outs(%49 : tensor<2x5x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %142 = arith.addf %in, %out : f32
      linalg.yield %142 : f32
    } -> tensor<2x5x1xf32>
    %101 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%100 : tensor<2x5x1xf32>) outs(%47 : tensor<2x5x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %142 = arith.divf %in, %cst_27 : f32
      linalg.yield %142 : f32
    } -> tensor<2x5x1xf32>
    %102 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%99 : tensor<2x5x1xf32>) outs(%47 : tensor<2x5x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %142 = arith.truncf %cst_22 : f64 to f32
      %143 = arith.addf %in, %142 : f32
      linalg.yield %143 : f32
    } -> tensor<2x5x1xf32>
    %103 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%102 : tensor<2x5x1xf32>) outs(%47 : tensor<2x5x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %142 = math.rsqrt %in : f32
      linalg.yield %142 : f32
    } -> tensor<2x5x1xf32>
    %104 = linalg.generic {indexing_maps = [#map2, #map13, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%91, %101 : tensor<2x5x6xf32>, tensor<2x5x1xf32>) outs(%5 : tensor<2x5x6xf32>) {
    ^bb0(%in: f32, %in_58: f32, %out: f32):
      %142 = arith.subf %in, %in_58 : f32
      linalg.yield %142 : f32
    } -> tensor<2x5x6xf32>
    %105 = linalg.generic {indexing_maps = [#map2, #map13, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%104, %103 : tensor<2x5x6xf32>, tensor<2x5x1xf32>) outs(%5 : tensor<2x5x6xf32>) {
    ^bb0(%in: f32, %in_58: f32, %out: f32):
      %142 = arith.mulf %in, %in_58 : f32
      linalg.yield %142 : f32
    } -> tensor<2x5x6xf32>
    %106 = linalg.generic {indexing_maps = [#map2, #map14, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%105, %cst_14 : tensor<2x5x6xf32>, tensor<6xf32>) outs(%5 : tensor<2x5x6xf32>) {
    ^bb0(%in: f32, %in_58: f32, %out: f32):
      %142 = arith.mulf %in, %in_58 : f32
      linalg.yield %142 : f32
    } -> tensor<2x5x6xf32>
    %107 = linalg.generic {indexing_maps = [#map2, #map14, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%106, %cst_13 : tensor<2x5x6xf32>, tensor<6xf32>) outs(%5 : tensor<2x5x6xf32>) {
    ^bb0(%in: f32, %in_58: f32, %out: f32):
      %142 = arith.addf %in, %in_58 : f32
      linalg.yield %142 : f32
    } -> tensor<2x5x6xf32>
    %collapsed_54 = tensor.collapse_shape %107 [[0, 1], [2]] : tensor<2x5x6xf32> into tensor<10x6xf32>
    %108 = tensor.empty() : tensor<10x24xf32>
    %109 = linalg.fill ins(%cst_0 : f32) outs(%108 : tensor<10x24xf32>) -> tensor<10x24xf32>
    %110 = linalg.matmul ins(%collapsed_54, %cst_12 : tensor<10x6xf32>, tensor<6x24xf32>) outs(%109 : tensor<10x24xf32>) -> tensor<10x24xf32>
    %111 = linalg.generic {indexing_maps = [#map5, #map], iterator_types = ["parallel", "parallel"]} ins(%cst_11 : tensor<24xf32>) outs(%108 : tensor<10x24xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<10x24xf32>
    %112 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%110, %111 : tensor<10x24xf32>, tensor<10x24xf32>) outs(%108 : tensor<10x24xf32>) {
    ^bb0(%in: f32, %in_58: f32, %out: f32):
      %142 = arith.addf %in, %in_58 : f32
      linalg.yield %142 : f32
    } -> tensor<10x24xf32>
    %expanded_55 = tensor.expand_shape %112 [[0, 1], [2]] output_shape [2, 5, 24] : tensor<10x24xf32> into tensor<2x5x24xf32>
    %113 = tensor.empty() : tensor<2x5x24xf32>
    %114 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%expanded_55 : tensor<2x5x24xf32>) outs(%113 : tensor<2x5x24xf32>) {
    ^bb0(%in: f32, %out: f32):
      %142 = arith.mulf %in, %cst_28 : f32
      linalg.yield %142 : f32
    } -> tensor<2x5x24xf32>
    %115 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%expanded_55 : tensor<2x5x24xf32>) outs(%113 : tensor<2x5x24xf32>) {
    ^bb0(%in: f32, %out: f32):
      %142 = math.fpowi %in, %c3_i64 : f32, i64
      linalg.yield %142 : f32
    } -> tensor<2x5x24xf32>
    %116 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%115 : tensor<2x5x24xf32>) outs(%113 : tensor<2x5x24xf32>) {
    ^bb0(%in: f32, %out: f32):
      %142 = arith.truncf %cst_10 : f64 to f32
      %143 = arith.mulf %in, %142 : f32
      linalg.yield %143 : f32
    } -> tensor<2x5x24xf32>
    %117 = linalg.generic {indexing_maps = [#map2, #map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%expanded_55, %116 : tensor<2x5x24xf32>, tensor<2x5x24xf32>) outs(%113 : tensor<2x5x24xf32>) {
    ^bb0(%in: f32, %in_58: f32, %out: f32):
      %142 = arith.addf %in, %in_58 : f32
      linalg.yield %142 : f32
    } -> tensor<2x5x24xf32>
    %118 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%117 : tensor<2x5x24xf32>) outs(%113 : tensor<2x5x24xf32>) {
    ^bb0(%in: f32, %out: f32):
      %142 = arith.truncf %cst_9 : f64 to f32
      %143 = arith.mulf %in, %142 : f32
      linalg.yield %143 : f32
    } -> tensor<2x5x24xf32>
    %119 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%118 : tensor<2x5x24xf32>) outs(%113 : tensor<2x5x24xf32>) {
    ^bb0(%in: f32, %out: f32):
      %142 = math.tanh %in : f32
      linalg.yield %142 : f32
    } -> tensor<2x5x24xf32>
    %120 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%119 : tensor<2x5x24xf32>) outs(%113 : tensor<2x5x24xf32>) {
    ^bb0(%in: f32, %out: f32):
      %142 = arith.addf %in, %cst_29 : f32
      linalg.yield %142 : f32
    } -> tensor<2x5x24xf32>
    %121 = linalg.generic {indexing_maps = [#map2, #map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%114, %120 : tensor<2x5x24xf32>, tensor<2x5x24xf32>) outs(%113 : tensor<2x5x24xf32>) {
    ^bb0(%in: f32, %in_58: f32, %out: f32):
      %142 = arith.mulf %in, %in_58 : f32
      linalg.yield %142 : f32
    } -> tensor<2x5x24xf32>
    %collapsed_56 = tensor.collapse_shape %121 [[0, 1], [2]] : tensor<2x5x24xf32> into tensor<10x24xf32>
    %122 = linalg.matmul ins(%collapsed_56, %cst_8 : tensor<10x24xf32>, tensor<24x6xf32>) outs(%87 : tensor<10x6xf32>) -> tensor<10x6xf32>
    %123 = linalg.generic {indexing_maps = [#map5, #map], iterator_types = ["parallel", "parallel"]} ins(%cst_7 : tensor<6xf32>) outs(%86 : tensor<10x6xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<10x6xf32>
    %124 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%122, %123 : tensor<10x6xf32>, tensor<10x6xf32>) outs(%86 : tensor<10x6xf32>) {
    ^bb0(%in: f32, %in_58: f32, %out: f32):
      %142 = arith.addf %in, %in_58 : f32
      linalg.yield %142 : f32
    } -> tensor<10x6xf32>
    %expanded_57 = tensor.expand_shape %124 [[0, 1], [2]] output_shape [2, 5, 6] : tensor<10x6xf32> into tensor<2x5x6xf32>
    %125 = linalg.generic {indexing_maps = [#map2, #map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%91, %expanded_57 : tensor<2x5x6xf32>, tensor<2x5x6xf32>) outs(%5 : tensor<2x5x6xf32>) {
    ^bb0(%in: f32, %in_58: f32, %out: f32):
      %142 = arith.addf %in, %in_58 : f32
      linalg.yield %142 : f32
    } -> tensor<2x5x6xf32>
    %126 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%125 : tensor<2x5x6xf32>) outs(%37 : tensor<2x5x6xf64>) {
    ^bb0(%in: f32, %out: f64):
      %142 = arith.extf %in : f32 to f64
      linalg.yield %142 : f64
    } -> tensor<2x5x6xf64>
    %127 = linalg.generic {indexing_maps = [#map2, #map13], iterator_types = ["parallel", "parallel", "reduction"]} ins(%126 : tensor<2x5x6xf64>) outs(%40 : tensor<2x5x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %142 = arith.addf %in, %out : f64
      linalg.yield %142 : f64
    } -> tensor<2x5x1xf64>
    %128 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%127 : tensor<2x5x1xf64>) outs(%39 : tensor<2x5x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %142 = arith.divf %in, %cst_26 : f64
      linalg.yield %142 : f64
    } -> tensor<2x5x1xf64>
    %129 = linalg.generic {indexing_maps = [#map2, #map13, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%126, %128 : tensor<2x5x6xf64>, tensor<2x5x1xf64>) outs(%37 : tensor<2x5x6xf64>) {
    ^bb0(%in: f64, %in_58: f64, %out: f64):
      %142 = arith.subf %in, %in_58 : f64
      linalg.yield %142 : f64
    } -> tensor<2x5x6xf64>
    %130 = linalg.generic {indexing_maps = [#map2, #map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%129, %129 : tensor<2x5x6xf64>, tensor<2x5x6xf64>) outs(%37 : tensor<2x5x6xf64>) {
    ^bb0(%in: f64, %in_58: f64, %out: f64):
      %142 = arith.mulf %in, %in_58 : f64
      linalg.yield %142 : f64
    } -> tensor<2x5x6xf64>
    %131 = linalg.generic {indexing_maps = [#map2, #map13], iterator_types = ["parallel", "parallel", "reduction"]} ins(%130 : tensor<2x5x6xf64>) outs(%40 : tensor<2x5x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %142 = arith.addf %in, %out : f64
      linalg.yield %142 : f64
    } -> tensor<2x5x1xf64>
    %132 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%131 : tensor<2x5x1xf64>) outs(%39 : tensor<2x5x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %142 = arith.divf %in, %cst_26 : f64
      linalg.yield %142 : f64
    } -> tensor<2x5x1xf64>
    %133 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%132 : tensor<2x5x1xf64>) outs(%47 : tensor<2x5x1xf32>) {
    ^bb0(%in: f64, %out: f32):
      %142 = arith.truncf %in : f64 to f32
      linalg.yield %142 : f32
    } -> tensor<2x5x1xf32>
    %134 = linalg.generic {indexing_maps = [#map2, #map13], iterator_types = ["parallel", "parallel", "reduction"]} ins(%125 : tensor<2x5x6xf32>) outs(%49 : tensor<2x5x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %142 = arith.addf %in, %out : f32
      linalg.yield %142 : f32
    } -> tensor<2x5x1xf32>
    %135 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%134 : tensor<2x5x1xf32>) outs(%47 : tensor<2x5x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %142 = arith.divf %in, %cst_27 : f32
      linalg.yield %142 : f32
    } -> tensor<2x5x1xf32>
    %136 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%133 : tensor<2x5x1xf32>) outs(%47 : tensor<2x5x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %142 = arith.truncf %cst_22 : f64 to f32
      %143 = arith.addf %in, %142 : f32
      linalg.yield %143 : f32
    } -> tensor<2x5x1xf32>
    %137 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%136 : tensor<2x5x1xf32>) outs(%47 : tensor<2x5x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %142 = math.rsqrt %in : f32
      linalg.yield %142 : f32
    } -> tensor<2x5x1xf32>
    %138 = linalg.generic {indexing_maps = [#map2, #map13, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%125, %135 : tensor<2x5x6xf32>, tensor<2x5x1xf32>) outs(%5 : tensor<2x5x6xf32>) {
    ^bb0(%in: f32, %in_58: f32, %out: f32):
      %142 = arith.subf %in, %in_58 : f32
      linalg.yield %142 : f32
    } -> tensor<2x5x6xf32>
    %139 = linalg.generic {indexing_maps = [#map2, #map13, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%138, %137 : tensor<2x5x6xf32>, tensor<2x5x1xf32>) outs(%5 : tensor<2x5x6xf32>) {
    ^bb0(%in: f32, %in_58: f32, %out: f32):
      %142 = arith.mulf %in, %in_58 : f32
      linalg.yield %142 : f32
    } -> tensor<2x5x6xf32>
    %140 = linalg.generic {indexing_maps = [#map2, #map14, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%139, %cst_6 : tensor<2x5x6xf32>, tensor<6xf32>) outs(%5 : tensor<2x5x6xf32>) {
    ^bb0(%in: f32, %in_58: f32, %out: f32):
      %142 = arith.mulf %in, %in_58 : f32
      linalg.yield %142 : f32
    } -> tensor<2x5x6xf32>
    %141 = linalg.generic {indexing_maps = [#map2, #map14, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%140, %cst_5 : tensor<2x5x6xf32>, tensor<6xf32>) outs(%5 : tensor<2x5x6xf32>) {
    ^bb0(%in: f32, %in_58: f32, %out: f32):
      %142 = arith.addf %in, %in_58 : f32
      linalg.yield %142 : f32
    } -> tensor<2x5x6xf32>
    return %141 : tensor<2x5x6xf32>
  }
}

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_6_torch.float32_7: "0x04000000000000000000000000000000000000000000000000000000",
      torch_tensor_6_torch.float32_6: "0x040000000000803F0000803F0000803F0000803F0000803F0000803F",
      torch_tensor_6_torch.float32_5: "0x04000000000000000000000000000000000000000000000000000000",
      torch_tensor_24_6_torch.float32: "0x04000000842B03BE5B033DBD59B10A3F9A120C3F9A9496BE448FB6BEBE7D063C7816F83D1CD39FBE22F94A3E24C7CEBE7E94CA3E78AB0B3EB370C6BCB6B73FBE255DA9BD1D5B2BBF58C6BC3E76D923BE7F51A43DDE03EE3D8818843EA0E7333FC9BF87BE305EB63DE7A8DA3E994A6CBEDD8537BE889CA83B08F3B03E38BA3EBF4ACF79BE2D448CBEC464893DD62F63BE97AB3A3EB282833D1A2F41BEBD81A93B236016BE6A9B933E0611EF3E2D78983E24F5B13DE5E284BDD30F23BF2E13C33EDC1C8A3E087274BE769F59BE3618E83E0A4CD83E10CE61BE91F4FB3EC0D08FBDCDD9523FC3D1033F5E82633E1C9657BEEF868C3E6A9A50BD072268BDF2B4DB3E0031DCBD69470B3E8CAE673FBC29193E462BAC3DE06612BE9CBBDF3CAF6B33BD72543EBE284856BF7ED311BE7345B73EA5405EBF21DB7FBE220DA1BE46E609BFF0DCE33E6BE924BE3A41D5BE53946CBEACADF0BE346E9E3DC8B2263E539DD3BE03B32EBE33352BBD637122BFDD9BAC3DEE17E9BE96F325BB8D65A73E3EA0923D5428E03EBD513B3EDDE73F3FAA7AA53EC00B123E36EA0EBE3A6A3DBEAADC0E3BEA3167BF90B250BFBA8C9EBEC82E7FBEC87D8F3EA4823BBEC35E2C3F3AA2CABED031863EFD6D47BE6916053D3459BEBDC84CD0BE1F75933E5047D13EA5981E3FB6B194BE2183CBBEABDD4E3E52FC90BDE7ABB53E3985CABE712B2EBEF3028BBE103D29BD7007213F4A7A22BCD31E053E1FC70CBEAF9A05BD66F9263EB15C703E8C448EBEB196953C88C448BB28514FBEE007E7BEE356D53E495F2F3DB6EE263E7ECC84BC",
      torch_tensor_24_torch.float32: "0x04000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000",
      torch_tensor_6_24_torch.float32: "0x040000004AD3CBBE581621BE195101BF12173BBE644F363C80D0FC3EC6928FBE393C623D2580C43EBF923B3ED22C98BE8E03D7BDF07FFFBEC16A3B3FC273813D600F96BEC90291BFEFAE0C3FE7D8A73D211E57BEB52BD9BE96B8393E44048B3EC88837BF02C8813EA540C63DF906AB3E17DC2FBF664F443FC36D88BE15E956BE5D7FB4BEFE0B6D3EFD57E13EFE53C8BEA4611B3E06057CBC688CDFBE45FDF33D4B0E6EBEBE41013FA506FBBD845ED23E5AB2263FDC1680BE322E62BE4E9030BE385F60BF43B5A63D6965A3BE90E1E53E346E44BE3E8C183EDF9A673F67FA3ABD07DF0B3FD8D251BD18FF5CBFA52178BE034CB63EF8FF683F6E21DABEDECB2EBEC26B8DBD6210B3BB6716043EDCCF093FEC4CF93DE7CD433F5F183EBF0865153FA33705BF9B5BD4BE7093923EDEF216BDEBC60D3B192BD03D4E662E3F77CCC1BE655F2DBEF5C740BF1A3ED53D4732A3BE7CA67B3E154973BEC01ABA3EFBF681BE8AA6D2BE5C1E173E3D807C3EE6D62F3FB041F7BED1333D3F6DCC68BF3AD2403F8B26BD3E672BA23E6B1584BCFB2DE93EB8CAF93EC2B5A1BE204001BF46F3E3BD0F3C803F09C8013FFC8913BE4C8EBB3EA4F17B3E2724E7BED218BFBC7FE5863FFEC0E53D9793BFBE3211363FD6CA8D3D7AEDA9BD5629223F42087EBE7FDAA13D11517A3E3236543E3DCC563E3BB6F33DC0068EBC06F1EA3DA428F03DEA45243EFC31B43EB65F3DBF8C3B7DBE3C193F3EA475603FBB7627BF17F665BE54189B3D4204223CDDA8623EA0CF80BB357D30BE52EC303CB562183E1EFB9CBF1874F13EA4ECC53E",
      torch_tensor_6_torch.float32_4: "0x04000000000000000000000000000000000000000000000000000000",
      torch_tensor_6_torch.float32_3: "0x040000000000803F0000803F0000803F0000803F0000803F0000803F",
      torch_tensor_6_torch.float32_2: "0x04000000000000000000000000000000000000000000000000000000",
      torch_tensor_6_6_torch.float32: "0x040000009B6DFEBE40FC2C3D6BD4EFBD773098BE4CC1C53D03D801BE66D11B3F8368173F0E4F62BE21BD933EC8BF4EBE75FC2CBDFE5BF73DAC4DD0BD33EC33BE9CC0F93CD509D93C31B8553EF74A103E8C3766BE2AD1C3BE4E13EFBD44C6C43D4447C5BEBD2887BE169EAABED78EE2BE779B1CBF21C182BE5E6B3E3E49F11DBEE0D088BD44DB34BEB6F3073F7D7CA3BB6E25D83E",
      torch_tensor_18_torch.float32: "0x04000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000",
      torch_tensor_6_18_torch.float32: "0x0400000073F64F3F8AEA973E49DA5CBF6A3C9FBE7CB4973E46F2ACBDDC5292BF22F5CD3DEC4F943EFA8F4ABF8D7996BEB06F69BD4A6DDE3F2D40A73EE896BF3FCE12063C5C03853EA694C23E05BF03BF450D20BF28F46EBE05D223BEA5ADB33EA00E7D3EDC8E0D3F07170C3F6AFD913EEABFC63E16B5AABF7888303F9CF884BE823BAC3E8021C7BE3D20343F0D92BEBF8BA493BD3E115FBE58290D3F5CDBC4BE8E1D84BD5518E3BE57AB7F3F646459BF7E08ACBE9257213FD632A6BE0B29A53DDE87E1BE66D09ABF5DC3EABE96ABB33E9B8FC1BE806D00BF139A4FBEA3E4023FBE6A02BE69538CBF355E5FBDD4D348BF9EE08E3E346A27BE8C0BF43E47A8923E812DD3BE125D04BEF2059BBE96C2C0BDC8A8F53E470802BFA1C843BFFBE51BBF7E48DE3EAD9121BF0593963EF965E0BE988304BFB17297BD9D3C0ABF82FD8EBDA8F320BF8B9F0A3EC4EABA3EFBDA23BF496337BE6D45183F8DD4B7BDEC5F69BF6C55D2BCE7B5C7BE081248BCF2CBF1BE23D31B3D0D6BCCBE45560D3E5717493D98DA9E3FADAF19BFBDAE023F292146BEE403E9BCEE000CBE9713FABCF936883ECEADE5BEAA9C26BFBDB82FBF7970583F71A56CBE",
      torch_tensor_6_torch.float32_1: "0x04000000000000000000000000000000000000000000000000000000",
      torch_tensor_6_torch.float32: "0x040000000000803F0000803F0000803F0000803F0000803F0000803F",
      torch_tensor_8_6_torch.float32: "0x040000000DC886BE50802ABF13C7453F6F37513E55D353BF7C8D7C3E63739DBE32EB273FAAF2673E9D9848BE7EFB883FCB26D3BD6F2DB63E31FA8D3E3BBACEBE850E573F03FE60BEDB15ADBED1935E3F193AF1BEA6B3143F82C7813F155067BFEC9B8EBEC365A13DFE76033F18591D3F855120BA9C7112BFA7080CBF899F8BBE84E876BE585732BE7A8F1A3F1ED8A5BE54CA863E88F5F93E69620BBF0A5CA7BD1FE9913F1B15BDBE13E0533F1637853EE532EEBD0042E03E5D5F363FAB770BBED26CEF3E",
      torch_tensor_15_6_torch.float32: "0x04000000E308873F53DC0FBF85BDC23E94ABA8BF73138B3EC0715BBD5B7A83BE697E90BE6B41DCBEBF49A43EA344DE3DC700873E3F7C23BF206469BDEDD0C9BEFB96ADBD31BDD1BE1365F3BED1BF423EBCAC023E6A0E853D747F2C3F066F8A3E82A3F2BEEC5224BF3034DCBD4295C13E635590BC55227E3E7128D7BEFB2F4F3E16A4E43E27CF79BD666C39BEA6FB4ABF1D9067BEDAF70C3ECBF49B3E627B1FBF83C89F3FA78A5B3F6B45C1BEFFE24B3F70C03B3E24A01ABE0D36853EBD215DBEB42372BE1A8434BE4CC7473F8E8ED2BED50489BFA9E24B3DB58FB2BE4D53F43E00AABB3E454900BF159432BF8FE1543EF944093EC6649BBD5646CB3E4E7947BEBF88233F391929BE9E10503E85DCB23E4971723F49D200BF722D543EBAE2FB3EC302FF3EC78204BF6940073FB8DAC4BE18381CBF86B8923E90FEB23E83181B3E900ACC3D9739A7BF272A0D3E782B79BDF47232BF23A0E7BE858231BE265CD1BDD113D83D8229383F4616EE3E"
    }
  }
#-}
