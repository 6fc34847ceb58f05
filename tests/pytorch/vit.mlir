#map = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map1 = affine_map<(d0) -> (d0)>
#map2 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
#map3 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2)>
#map4 = affine_map<(d0, d1, d2) -> (d0, d1, 0)>
#map5 = affine_map<(d0, d1, d2) -> (d2)>
#map6 = affine_map<(d0, d1) -> (d1)>
#map7 = affine_map<(d0, d1) -> (d0, d1)>
#map8 = affine_map<(d0, d1, d2, d3) -> ()>
#map9 = affine_map<(d0, d1, d2, d3) -> (d0, 0, d2, d3)>
#map10 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, 0)>
module {
  func.func @main(%arg0: tensor<1x3x6x6xf32>) -> tensor<1x5x6xf32> {
    %c0_i64 = arith.constant 0 : i64
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant 0.000000e+00 : f64
    %cst_1 = arith.constant 0xFF800000 : f32
    %true = arith.constant true
    %cst_2 = arith.constant 1.000000e+00 : f32
    %cst_3 = arith.constant 5.000000e-01 : f32
    %cst_4 = arith.constant dense<0.000000e+00> : tensor<1x3x5x5xf32>
    %cst_5 = arith.constant dense<0.000000e+00> : tensor<f32>
    %cst_6 = arith.constant dense<0xFF800000> : tensor<f32>
    %cst_7 = arith.constant dense_resource<torch_tensor_6_torch.float32_11> : tensor<6xf32>
    %cst_8 = arith.constant dense_resource<torch_tensor_6_torch.float32_10> : tensor<6xf32>
    %cst_9 = arith.constant dense_resource<torch_tensor_6_torch.float32_9> : tensor<6xf32>
    %cst_10 = arith.constant dense_resource<torch_tensor_6_7_torch.float32> : tensor<6x7xf32>
    %cst_11 = arith.constant dense_resource<torch_tensor_7_torch.float32> : tensor<7xf32>
    %cst_12 = arith.constant dense_resource<torch_tensor_7_6_torch.float32> : tensor<7x6xf32>
    %cst_13 = arith.constant dense_resource<torch_tensor_6_torch.float32_8> : tensor<6xf32>
    %cst_14 = arith.constant dense_resource<torch_tensor_6_torch.float32_7> : tensor<6xf32>
    %cst_15 = arith.constant dense_resource<torch_tensor_6_torch.float32_6> : tensor<6xf32>
    %cst_16 = arith.constant dense_resource<torch_tensor_6_6_torch.float32_3> : tensor<6x6xf32>
    %cst_17 = arith.constant 0.84089641525371461 : f64
    %cst_18 = arith.constant 0xFFF0000000000000 : f64
    %cst_19 = arith.constant dense_resource<torch_tensor_6_torch.float32_5> : tensor<6xf32>
    %cst_20 = arith.constant dense_resource<torch_tensor_6_6_torch.float32_2> : tensor<6x6xf32>
    %cst_21 = arith.constant dense_resource<torch_tensor_6_torch.float32_4> : tensor<6xf32>
    %cst_22 = arith.constant dense_resource<torch_tensor_6_6_torch.float32_1> : tensor<6x6xf32>
    %cst_23 = arith.constant dense_resource<torch_tensor_6_torch.float32_3> : tensor<6xf32>
    %cst_24 = arith.constant dense_resource<torch_tensor_6_6_torch.float32> : tensor<6x6xf32>
    %cst_25 = arith.constant dense_resource<torch_tensor_6_torch.float32_2> : tensor<6xf32>
    %cst_26 = arith.constant dense_resource<torch_tensor_6_torch.float32_1> : tensor<6xf32>
    %cst_27 = arith.constant 9.9999999999999998E-13 : f64
    %cst_28 = arith.constant dense_resource<torch_tensor_1_5_6_torch.float32> : tensor<1x5x6xf32>
    %cst_29 = arith.constant dense_resource<torch_tensor_6_3_3_3_torch.float32> : tensor<6x3x3x3xf32>
    %cst_30 = arith.constant dense_resource<torch_tensor_6_torch.float32> : tensor<6xf32>
    %cst_31 = arith.constant dense_resource<torch_tensor_1_1_6_torch.float32> : tensor<1x1x6xf32>
    %cst_32 = arith.constant 6.000000e+00 : f64
    %cst_33 = arith.constant 6.000000e+00 : f32
    %cst_34 = arith.constant 1.41421354 : f32
    %0 = tensor.empty() : tensor<1x6x2x2xf32>
    %broadcasted = linalg.broadcast ins(%cst_30 : tensor<6xf32>) outs(%0 : tensor<1x6x2x2xf32>) dimensions = [0, 2, 3] 
    %1 = linalg.conv_2d_nchw_fchw {dilations = dense<1> : vector<2xi64>, strides = dense<3> : vector<2xi64>} ins(%arg0, %cst_29 : tensor<1x3x6x6xf32>, tensor<6x3x3x3xf32>) outs(%broadcasted : tensor<1x6x2x2xf32>) -> tensor<1x6x2x2xf32>
    %collapsed = tensor.collapse_shape %1 [[0], [1], [2, 3]] : tensor<1x6x2x2xf32> into tensor<1x6x4xf32>
    %2 = tensor.empty() : tensor<1x4x6xf32>
    %transposed = linalg.transpose ins(%collapsed : tensor<1x6x4xf32>) outs(%2 : tensor<1x4x6xf32>) permutation = [0, 2, 1] 
    %concat = tensor.concat dim(1) %cst_31, %transposed : (tensor<1x1x6xf32>, tensor<1x4x6xf32>) -> tensor<1x5x6xf32>
    %3 = tensor.empty() : tensor<1x5x6xf32>
    %4 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%concat, %cst_28 : tensor<1x5x6xf32>, tensor<1x5x6xf32>) outs(%3 : tensor<1x5x6xf32>) {
    ^bb0(%in: f32, %in_63: f32, %out: f32):
      %125 = arith.addf %in, %in_63 : f32
      linalg.yield %125 : f32
    } -> tensor<1x5x6xf32>
    %5 = tensor.empty() : tensor<5xi64>
    %6 = linalg.generic {indexing_maps = [#map1], iterator_types = ["parallel"]} outs(%5 : tensor<5xi64>) {
    ^bb0(%out: i64):
      %125 = linalg.index 0 : index
      %126 = arith.index_cast %125 : index to i64
      linalg.yield %126 : i64
    } -> tensor<5xi64>
    %expanded = tensor.expand_shape %6 [[0, 1, 2, 3]] output_shape [1, 1, 5, 1] : tensor<5xi64> into tensor<1x1x5x1xi64>
    %7 = tensor.empty() : tensor<1x1x5x1xi1>
    %8 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded : tensor<1x1x5x1xi64>) outs(%7 : tensor<1x1x5x1xi1>) {
    ^bb0(%in: i64, %out: i1):
      %125 = arith.cmpi sge, %in, %c0_i64 : i64
      linalg.yield %125 : i1
    } -> tensor<1x1x5x1xi1>
    %9 = tensor.empty() : tensor<1x1x5x5xi1>
    %collapsed_35 = tensor.collapse_shape %8 [[0], [1], [2, 3]] : tensor<1x1x5x1xi1> into tensor<1x1x5xi1>
    %10 = linalg.generic {indexing_maps = [#map3, #map2], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%collapsed_35 : tensor<1x1x5xi1>) outs(%9 : tensor<1x1x5x5xi1>) {
    ^bb0(%in: i1, %out: i1):
      linalg.yield %in : i1
    } -> tensor<1x1x5x5xi1>
    %11 = tensor.empty() : tensor<1x5x6xf64>
    %12 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%4 : tensor<1x5x6xf32>) outs(%11 : tensor<1x5x6xf64>) {
    ^bb0(%in: f32, %out: f64):
      %125 = arith.extf %in : f32 to f64
      linalg.yield %125 : f64
    } -> tensor<1x5x6xf64>
    %13 = tensor.empty() : tensor<1x5x1xf64>
    %14 = linalg.fill ins(%cst_0 : f64) outs(%13 : tensor<1x5x1xf64>) -> tensor<1x5x1xf64>
    %15 = linalg.generic {indexing_maps = [#map, #map4], iterator_types = ["parallel", "parallel", "reduction"]} ins(%12 : tensor<1x5x6xf64>) outs(%14 : tensor<1x5x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %125 = arith.addf %in, %out : f64
      linalg.yield %125 : f64
    } -> tensor<1x5x1xf64>
    %16 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%15 : tensor<1x5x1xf64>) outs(%13 : tensor<1x5x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %125 = arith.divf %in, %cst_32 : f64
      linalg.yield %125 : f64
    } -> tensor<1x5x1xf64>
    %17 = linalg.generic {indexing_maps = [#map, #map4, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%12, %16 : tensor<1x5x6xf64>, tensor<1x5x1xf64>) outs(%11 : tensor<1x5x6xf64>) {
    ^bb0(%in: f64, %in_63: f64, %out: f64):
      %125 = arith.subf %in, %in_63 : f64
      linalg.yield %125 : f64
    } -> tensor<1x5x6xf64>
    %18 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%17, %17 : tensor<1x5x6xf64>, tensor<1x5x6xf64>) outs(%11 : tensor<1x5x6xf64>) {
    ^bb0(%in: f64, %in_63: f64, %out: f64):
      %125 = arith.mulf %in, %in_63 : f64
      linalg.yield %125 : f64
    } -> tensor<1x5x6xf64>
    %19 = linalg.generic {indexing_maps = [#map, #map4], iterator_types = ["parallel", "parallel", "reduction"]} ins(%18 : tensor<1x5x6xf64>) outs(%14 : tensor<1x5x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %125 = arith.addf %in, %out : f64
      linalg.yield %125 : f64
    } -> tensor<1x5x1xf64>
    %20 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%19 : tensor<1x5x1xf64>) outs(%13 : tensor<1x5x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %125 = arith.divf %in, %cst_32 : f64
      linalg.yield %125 : f64
    } -> tensor<1x5x1xf64>
    %21 = tensor.empty() : tensor<1x5x1xf32>
    %22 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%20 : tensor<1x5x1xf64>) outs(%21 : tensor<1x5x1xf32>) {
    ^bb0(%in: f64, %out: f32):
      %125 = arith.truncf %in : f64 to f32
      linalg.yield %125 : f32
    } -> tensor<1x5x1xf32>
    %23 = linalg.fill ins(%cst : f32) outs(%21 : tensor<1x5x1xf32>) -> tensor<1x5x1xf32>
    %24 = linalg.generic {indexing_maps = [#map, #map4], iterator_types = ["parallel", "parallel", "reduction"]} ins(%4 : tensor<1x5x6xf32>) outs(%23 : tensor<1x5x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %125 = arith.addf %in, %out : f32
      linalg.yield %125 : f32
    } -> tensor<1x5x1xf32>
    %25 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%24 : tensor<1x5x1xf32>) outs(%21 : tensor<1x5x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %125 = arith.divf %in, %cst_33 : f32
      linalg.yield %125 : f32
    } -> tensor<1x5x1xf32>
    %26 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%22 : tensor<1x5x1xf32>) outs(%21 : tensor<1x5x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %125 = arith.truncf %cst_27 : f64 to f32
      %126 = arith.addf %in, %125 : f32
      linalg.yield %126 : f32
    } -> tensor<1x5x1xf32>
    %27 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%26 : tensor<1x5x1xf32>) outs(%21 : tensor<1x5x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %125 = math.rsqrt %in : f32
      linalg.yield %125 : f32
    } -> tensor<1x5x1xf32>
    %28 = linalg.generic {indexing_maps = [#map, #map4, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%4, %25 : tensor<1x5x6xf32>, tensor<1x5x1xf32>) outs(%3 : tensor<1x5x6xf32>) {
    ^bb0(%in: f32, %in_63: f32, %out: f32):
      %125 = arith.subf %in, %in_63 : f32
      linalg.yield %125 : f32
    } -> tensor<1x5x6xf32>
    %29 = linalg.generic {indexing_maps = [#map, #map4, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%28, %27 : tensor<1x5x6xf32>, tensor<1x5x1xf32>) outs(%3 : tensor<1x5x6xf32>) {
    ^bb0(%in: f32, %in_63: f32, %out: f32):
      %125 = arith.mulf %in, %in_63 : f32
      linalg.yield %125 : f32
    } -> tensor<1x5x6xf32>
    %30 = linalg.generic {indexing_maps = [#map, #map5, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%29, %cst_26 : tensor<1x5x6xf32>, tensor<6xf32>) outs(%3 : tensor<1x5x6xf32>) {
    ^bb0(%in: f32, %in_63: f32, %out: f32):
      %125 = arith.mulf %in, %in_63 : f32
      linalg.yield %125 : f32
    } -> tensor<1x5x6xf32>
    %31 = linalg.generic {indexing_maps = [#map, #map5, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%30, %cst_25 : tensor<1x5x6xf32>, tensor<6xf32>) outs(%3 : tensor<1x5x6xf32>) {
    ^bb0(%in: f32, %in_63: f32, %out: f32):
      %125 = arith.addf %in, %in_63 : f32
      linalg.yield %125 : f32
    } -> tensor<1x5x6xf32>
    %collapsed_36 = tensor.collapse_shape %31 [[0, 1], [2]] : tensor<1x5x6xf32> into tensor<5x6xf32>
    %32 = tensor.empty() : tensor<6x6xf32>
    %transposed_37 = linalg.transpose ins(%cst_24 : tensor<6x6xf32>) outs(%32 : tensor<6x6xf32>) permutation = [1, 0] 
    %33 = tensor.empty() : tensor<5x6xf32>
    %34 = linalg.fill ins(%cst : f32) outs(%33 : tensor<5x6xf32>) -> tensor<5x6xf32>
    %35 = linalg.matmul ins(%collapsed_36, %transposed_37 : tensor<5x6xf32>, tensor<6x6xf32>) outs(%34 : tensor<5x6xf32>) -> tensor<5x6xf32>
    %36 = linalg.generic {indexing_maps = [#map6, #map7], iterator_types = ["parallel", "parallel"]} ins(%cst_23 : tensor<6xf32>) outs(%33 : tensor<5x6xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<5x6xf32>
    %37 = linalg.generic {indexing_maps = [#map7, #map7, #map7], iterator_types = ["parallel", "parallel"]} ins(%35, %36 : tensor<5x6xf32>, tensor<5x6xf32>) outs(%33 : tensor<5x6xf32>) {
    ^bb0(%in: f32, %in_63: f32, %out: f32):
      %125 = arith.addf %in, %in_63 : f32
      linalg.yield %125 : f32
    } -> tensor<5x6xf32>
    %expanded_38 = tensor.expand_shape %37 [[0, 1], [2, 3]] output_shape [1, 5, 3, 2] : tensor<5x6xf32> into tensor<1x5x3x2xf32>
    %38 = tensor.empty() : tensor<1x3x5x2xf32>
    %transposed_39 = linalg.transpose ins(%expanded_38 : tensor<1x5x3x2xf32>) outs(%38 : tensor<1x3x5x2xf32>) permutation = [0, 2, 1, 3] 
    %transposed_40 = linalg.transpose ins(%cst_22 : tensor<6x6xf32>) outs(%32 : tensor<6x6xf32>) permutation = [1, 0] 
    %39 = linalg.matmul ins(%collapsed_36, %transposed_40 : tensor<5x6xf32>, tensor<6x6xf32>) outs(%34 : tensor<5x6xf32>) -> tensor<5x6xf32>
    %40 = linalg.generic {indexing_maps = [#map6, #map7], iterator_types = ["parallel", "parallel"]} ins(%cst_21 : tensor<6xf32>) outs(%33 : tensor<5x6xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<5x6xf32>
    %41 = linalg.generic {indexing_maps = [#map7, #map7, #map7], iterator_types = ["parallel", "parallel"]} ins(%39, %40 : tensor<5x6xf32>, tensor<5x6xf32>) outs(%33 : tensor<5x6xf32>) {
    ^bb0(%in: f32, %in_63: f32, %out: f32):
      %125 = arith.addf %in, %in_63 : f32
      linalg.yield %125 : f32
    } -> tensor<5x6xf32>
    %expanded_41 = tensor.expand_shape %41 [[0, 1], [2, 3]] output_shape [1, 5, 3, 2] : tensor<5x6xf32> into tensor<1x5x3x2xf32>
    %transposed_42 = linalg.transpose ins(%cst_20 : tensor<6x6xf32>) outs(%32 : tensor<6x6xf32>) permutation = [1, 0] 
    %42 = linalg.matmul ins(%collapsed_36, %transposed_42 : tensor<5x6xf32>, tensor<6x6xf32>) outs(%34 : tensor<5x6xf32>) -> tensor<5x6xf32>
    %43 = linalg.generic {indexing_maps = [#map6, #map7], iterator_types = ["parallel", "parallel"]} ins(%cst_19 : tensor<6xf32>) outs(%33 : tensor<5x6xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<5x6xf32>
    %44 = linalg.generic {indexing_maps = [#map7, #map7, #map7], iterator_types = ["parallel", "parallel"]} ins(%42, %43 : tensor<5x6xf32>, tensor<5x6xf32>) outs(%33 : tensor<5x6xf32>) {
    ^bb0(%in: f32, %in_63: f32, %out: f32):
      %125 = arith.addf %in, %in_63 : f32
      linalg.yield %125 : f32
    } -> tensor<5x6xf32>
    %expanded_43 = tensor.expand_shape %44 [[0, 1], [2, 3]] output_shape [1, 5, 3, 2] : tensor<5x6xf32> into tensor<1x5x3x2xf32>
    %transposed_44 = linalg.transpose ins(%expanded_43 : tensor<1x5x3x2xf32>) outs(%38 : tensor<1x3x5x2xf32>) permutation = [0, 2, 1, 3] 
    %45 = tensor.empty() : tensor<1x1x5x5xf32>
    %46 = linalg.generic {indexing_maps = [#map2, #map8, #map8, #map2], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%10, %cst_5, %cst_6 : tensor<1x1x5x5xi1>, tensor<f32>, tensor<f32>) outs(%45 : tensor<1x1x5x5xf32>) {
    ^bb0(%in: i1, %in_63: f32, %in_64: f32, %out: f32):
      %125 = arith.select %in, %in_63, %in_64 : f32
      linalg.yield %125 : f32
    } -> tensor<1x1x5x5xf32>
    %47 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%transposed_39 : tensor<1x3x5x2xf32>) outs(%38 : tensor<1x3x5x2xf32>) {
    ^bb0(%in: f32, %out: f32):
      %125 = arith.truncf %cst_17 : f64 to f32
      %126 = arith.mulf %in, %125 : f32
      linalg.yield %126 : f32
    } -> tensor<1x3x5x2xf32>
    %48 = tensor.empty() : tensor<1x3x2x5xf32>
    %transposed_45 = linalg.transpose ins(%expanded_41 : tensor<1x5x3x2xf32>) outs(%48 : tensor<1x3x2x5xf32>) permutation = [0, 2, 3, 1] 
    %49 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%transposed_45 : tensor<1x3x2x5xf32>) outs(%48 : tensor<1x3x2x5xf32>) {
    ^bb0(%in: f32, %out: f32):
      %125 = arith.truncf %cst_17 : f64 to f32
      %126 = arith.mulf %in, %125 : f32
      linalg.yield %126 : f32
    } -> tensor<1x3x2x5xf32>
    %collapsed_46 = tensor.collapse_shape %47 [[0, 1], [2], [3]] : tensor<1x3x5x2xf32> into tensor<3x5x2xf32>
    %collapsed_47 = tensor.collapse_shape %49 [[0, 1], [2], [3]] : tensor<1x3x2x5xf32> into tensor<3x2x5xf32>
    %50 = tensor.empty() : tensor<3x5x5xf32>
    %51 = linalg.fill ins(%cst : f32) outs(%50 : tensor<3x5x5xf32>) -> tensor<3x5x5xf32>
    %52 = linalg.batch_matmul ins(%collapsed_46, %collapsed_47 : tensor<3x5x2xf32>, tensor<3x2x5xf32>) outs(%51 : tensor<3x5x5xf32>) -> tensor<3x5x5xf32>
    %expanded_48 = tensor.expand_shape %52 [[0, 1], [2], [3]] output_shape [1, 3, 5, 5] : tensor<3x5x5xf32> into tensor<1x3x5x5xf32>
    %53 = tensor.empty() : tensor<1x3x5x5xf32>
    %54 = linalg.generic {indexing_maps = [#map2, #map9, #map2], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded_48, %46 : tensor<1x3x5x5xf32>, tensor<1x1x5x5xf32>) outs(%53 : tensor<1x3x5x5xf32>) {
    ^bb0(%in: f32, %in_63: f32, %out: f32):
      %125 = arith.addf %in, %in_63 : f32
      linalg.yield %125 : f32
    } -> tensor<1x3x5x5xf32>
    %55 = tensor.empty() : tensor<1x3x5xi64>
    %56 = linalg.fill ins(%c0_i64 : i64) outs(%55 : tensor<1x3x5xi64>) -> tensor<1x3x5xi64>
    %57 = tensor.empty() : tensor<1x3x5xf32>
    %58 = linalg.fill ins(%cst_1 : f32) outs(%57 : tensor<1x3x5xf32>) -> tensor<1x3x5xf32>
    %59:2 = linalg.generic {indexing_maps = [#map2, #map3, #map3], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%54 : tensor<1x3x5x5xf32>) outs(%58, %56 : tensor<1x3x5xf32>, tensor<1x3x5xi64>) {
    ^bb0(%in: f32, %out: f32, %out_63: i64):
      %125 = linalg.index 3 : index
      %126 = arith.index_cast %125 : index to i64
      %127 = arith.maximumf %in, %out : f32
      %128 = arith.cmpf ogt, %in, %out : f32
      %129 = arith.select %128, %126, %out_63 : i64
      linalg.yield %127, %129 : f32, i64
    } -> (tensor<1x3x5xf32>, tensor<1x3x5xi64>)
    %expanded_49 = tensor.expand_shape %59#0 [[0], [1], [2, 3]] output_shape [1, 3, 5, 1] : tensor<1x3x5xf32> into tensor<1x3x5x1xf32>
    %60 = linalg.generic {indexing_maps = [#map2, #map10, #map2], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%54, %expanded_49 : tensor<1x3x5x5xf32>, tensor<1x3x5x1xf32>) outs(%53 : tensor<1x3x5x5xf32>) {
    ^bb0(%in: f32, %in_63: f32, %out: f32):
      %125 = arith.subf %in, %in_63 : f32
      linalg.yield %125 : f32
    } -> tensor<1x3x5x5xf32>
    %61 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%60 : tensor<1x3x5x5xf32>) outs(%53 : tensor<1x3x5x5xf32>) {
    ^bb0(%in: f32, %out: f32):
      %125 = math.exp %in : f32
      linalg.yield %125 : f32
    } -> tensor<1x3x5x5xf32>
    %62 = tensor.empty() : tensor<1x3x5x1xf32>
    %63 = linalg.fill ins(%cst : f32) outs(%62 : tensor<1x3x5x1xf32>) -> tensor<1x3x5x1xf32>
    %64 = linalg.generic {indexing_maps = [#map2, #map10], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%61 : tensor<1x3x5x5xf32>) outs(%63 : tensor<1x3x5x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %125 = arith.addf %in, %out : f32
      linalg.yield %125 : f32
    } -> tensor<1x3x5x1xf32>
    %65 = linalg.generic {indexing_maps = [#map2, #map10, #map2], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%61, %64 : tensor<1x3x5x5xf32>, tensor<1x3x5x1xf32>) outs(%53 : tensor<1x3x5x5xf32>) {
    ^bb0(%in: f32, %in_63: f32, %out: f32):
      %125 = arith.divf %in, %in_63 : f32
      linalg.yield %125 : f32
    } -> tensor<1x3x5x5xf32>
    %66 = tensor.empty() : tensor<1x3x5x5xi1>
    %67 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%54 : tensor<1x3x5x5xf32>) outs(%66 : tensor<1x3x5x5xi1>) {
    ^bb0(%in: f32, %out: i1):
      %125 = arith.extf %in : f32 to f64
      %126 = arith.cmpf oeq, %125, %cst_18 : f64
      linalg.yield %126 : i1
    } -> tensor<1x3x5x5xi1>
    %68 = tensor.empty() : tensor<1x3x5x1xi1>
    %69 = linalg.fill ins(%true : i1) outs(%68 : tensor<1x3x5x1xi1>) -> tensor<1x3x5x1xi1>
    %70 = linalg.generic {indexing_maps = [#map2, #map10], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%67 : tensor<1x3x5x5xi1>) outs(%69 : tensor<1x3x5x1xi1>) {
    ^bb0(%in: i1, %out: i1):
      %125 = arith.andi %in, %out : i1
      linalg.yield %125 : i1
    } -> tensor<1x3x5x1xi1>
    %71 = linalg.generic {indexing_maps = [#map10, #map2, #map2, #map2], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%70, %cst_4, %65 : tensor<1x3x5x1xi1>, tensor<1x3x5x5xf32>, tensor<1x3x5x5xf32>) outs(%53 : tensor<1x3x5x5xf32>) {
    ^bb0(%in: i1, %in_63: f32, %in_64: f32, %out: f32):
      %125 = arith.select %in, %in_63, %in_64 : f32
      linalg.yield %125 : f32
    } -> tensor<1x3x5x5xf32>
    %collapsed_50 = tensor.collapse_shape %71 [[0, 1], [2], [3]] : tensor<1x3x5x5xf32> into tensor<3x5x5xf32>
    %collapsed_51 = tensor.collapse_shape %transposed_44 [[0, 1], [2], [3]] : tensor<1x3x5x2xf32> into tensor<3x5x2xf32>
    %72 = tensor.empty() : tensor<3x5x2xf32>
    %73 = linalg.fill ins(%cst : f32) outs(%72 : tensor<3x5x2xf32>) -> tensor<3x5x2xf32>
    %74 = linalg.batch_matmul ins(%collapsed_50, %collapsed_51 : tensor<3x5x5xf32>, tensor<3x5x2xf32>) outs(%73 : tensor<3x5x2xf32>) -> tensor<3x5x2xf32>
    %expanded_52 = tensor.expand_shape %74 [[0, 1], [2], [3]] output_shape [1, 3, 5, 2] : tensor<3x5x2xf32> into tensor<1x3x5x2xf32>
    %75 = tensor.empty() : tensor<1x5x3x2xf32>
    %transposed_53 = linalg.transpose ins(%expanded_52 : tensor<1x3x5x2xf32>) outs(%75 : tensor<1x5x3x2xf32>) permutation = [0, 2, 1, 3] 
    %collapsed_54 = tensor.collapse_shape %transposed_53 [[0, 1], [2, 3]] : tensor<1x5x3x2xf32> into tensor<5x6xf32>
    %transposed_55 = linalg.transpose ins(%cst_16 : tensor<6x6xf32>) outs(%32 : tensor<6x6xf32>) permutation = [1, 0] 
    %76 = linalg.matmul ins(%collapsed_54, %transposed_55 : tensor<5x6xf32>, tensor<6x6xf32>) outs(%34 : tensor<5x6xf32>) -> tensor<5x6xf32>
    %77 = linalg.generic {indexing_maps = [#map6, #map7], iterator_types = ["parallel", "parallel"]} ins(%cst_15 : tensor<6xf32>) outs(%33 : tensor<5x6xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<5x6xf32>
    %78 = linalg.generic {indexing_maps = [#map7, #map7, #map7], iterator_types = ["parallel", "parallel"]} ins(%76, %77 : tensor<5x6xf32>, tensor<5x6xf32>) outs(%33 : tensor<5x6xf32>) {
    ^bb0(%in: f32, %in_63: f32, %out: f32):
      %125 = arith.addf %in, %in_63 : f32
      linalg.yield %125 : f32
    } -> tensor<5x6xf32>
    %expanded_56 = tensor.expand_shape %78 [[0, 1], [2]] output_shape [1, 5, 6] : tensor<5x6xf32> into tensor<1x5x6xf32>
    %79 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%expanded_56, %4 : tensor<1x5x6xf32>, tensor<1x5x6xf32>) outs(%3 : tensor<1x5x6xf32>) {
    ^bb0(%in: f32, %in_63: f32, %out: f32):
      %125 = arith.addf %in, %in_63 : f32
      linalg.yield %125 : f32
    } -> tensor<1x5x6xf32>
    %80 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%79 : tensor<1x5x6xf32>) outs(%11 : tensor<1x5x6xf64>) {
    ^bb0(%in: f32, %out: f64):
      %125 = arith.extf %in : f32 to f64
      linalg.yield %125 : f64
    } -> tensor<1x5x6xf64>
    %81 = linalg.generic {indexing_maps = [#map, #map4], iterator_types = ["parallel", "parallel", "reduction"]} ins(%80 : tensor<1x5x6xf64>) outs(%14 : tensor<1x5x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %125 = arith.addf %in, %out : f64
      linalg.yield %125 : f64
    } -> tensor<1x5x1xf64>
    %82 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%81 : tensor<1x5x1xf64>) outs(%13 : tensor<1x5x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %125 = arith.divf %in, %cst_32 : f64
      linalg.yield %125 : f64
    } -> tensor<1x5x1xf64>
    %83 = linalg.generic {indexing_maps = [#map, #map4, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%80, %82 : tensor<1x5x6xf64>, tensor<1x5x1xf64>) outs(%11 : tensor<1x5x6xf64>) {
    ^bb0(%in: f64, %in_63: f64, %out: f64):
      %125 = arith.subf %in, %in_63 : f64
      linalg.yield %125 : f64
    } -> tensor<1x5x6xf64>
    %84 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%83, %83 : tensor<1x5x6xf64>, tensor<1x5x6xf64>) outs(%11 : tensor<1x5x6xf64>) {
    ^bb0(%in: f64, %in_63: f64, %out: f64):
      %125 = arith.mulf %in, %in_63 : f64
      linalg.yield %125 : f64
    } -> tensor<1x5x6xf64>
    %85 = linalg.generic {indexing_maps = [#map, #map4], iterator_types = ["parallel", "parallel", "reduction"]} ins(%84 : tensor<1x5x6xf64>) outs(%14 : tensor<1x5x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %125 = arith.addf %in, %out : f64
      linalg.yield %125 : f64
    } -> tensor<1x5x1xf64>
    %86 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%85 : tensor<1x5x1xf64>) outs(%13 : tensor<1x5x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %125 = arith.divf %in, %cst_32 : f64
      linalg.yield %125 : f64
    } -> tensor<1x5x1xf64>
    %87 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%86 : tensor<1x5x1xf64>) outs(%21 : tensor<1x5x1xf32>) {
    ^bb0(%in: f64, %out: f32):
      %125 = arith.truncf %in : f64 to f32
      linalg.yield %125 : f32
    } -> tensor<1x5x1xf32>
    %88 = linalg.generic {indexing_maps = [#map, #map4], iterator_types = ["parallel", "parallel", "reduction"]} ins(%79 : tensor<1x5x6xf32>) outs(%23 : tensor<1x5x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %125 = arith.addf %in, %out : f32
      linalg.yield %125 : f32
    } -> tensor<1x5x1xf32>
    %89 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%88 : tensor<1x5x1xf32>) outs(%21 : tensor<1x5x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %125 = arith.divf %in, %cst_33 : f32
      linalg.yield %125 : f32
    } -> tensor<1x5x1xf32>
    %90 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%87 : tensor<1x5x1xf32>) outs(%21 : tensor<1x5x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %125 = arith.truncf %cst_27 : f64 to f32
      %126 = arith.addf %in, %125 : f32
      linalg.yield %126 : f32
    } -> tensor<1x5x1xf32>
    %91 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%90 : tensor<1x5x1xf32>) outs(%21 : tensor<1x5x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %125 = math.rsqrt %in : f32
      linalg.yield %125 : f32
    } -> tensor<1x5x1xf32>
    %92 = linalg.generic {indexing_maps = [#map, #map4, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%79, %89 : tensor<1x5x6xf32>, tensor<1x5x1xf32>) outs(%3 : tensor<1x5x6xf32>) {
    ^bb0(%in: f32, %in_63: f32, %out: f32):
      %125 = arith.subf %in, %in_63 : f32
      linalg.yield %125 : f32
    } -> tensor<1x5x6xf32>
    %93 = linalg.generic {indexing_maps = [#map, #map4, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%92, %91 : tensor<1x5x6xf32>, tensor<1x5x1xf32>) outs(%3 : tensor<1x5x6xf32>) {
    ^bb0(%in: f32, %in_63: f32, %out: f32):
      %125 = arith.mulf %in, %in_63 : f32
      linalg.yield %125 : f32
    } -> tensor<1x5x6xf32>
    %94 = linalg.generic {indexing_maps = [#map, #map5, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%93, %cst_14 : tensor<1x5x6xf32>, tensor<6xf32>) outs(%3 : tensor<1x5x6xf32>) {
    ^bb0(%in: f32, %in_63: f32, %out: f32):
      %125 = arith.mulf %in, %in_63 : f32
      linalg.yield %125 : f32
    } -> tensor<1x5x6xf32>
    %95 = linalg.generic {indexing_maps = [#map, #map5, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%94, %cst_13 : tensor<1x5x6xf32>, tensor<6xf32>) outs(%3 : tensor<1x5x6xf32>) {
    ^bb0(%in: f32, %in_63: f32, %out: f32):
      %125 = arith.addf %in, %in_63 : f32
      linalg.yield %125 : f32
    } -> tensor<1x5x6xf32>
    %collapsed_57 = tensor.collapse_shape %95 [[0, 1], [2]] : tensor<1x5x6xf32> into tensor<5x6xf32>
    %96 = tensor.empty() : tensor<6x7xf32>
    %transposed_58 = linalg.transpose ins(%cst_12 : tensor<7x6xf32>) outs(%96 : tensor<6x7xf32>) permutation = [1, 0] 
    %97 = tensor.empty() : tensor<5x7xf32>
    %98 = linalg.fill ins(%cst : f32) outs(%97 : tensor<5x7xf32>) -> tensor<5x7xf32>
    %99 = linalg.matmul ins(%collapsed_57, %transposed_58 : tensor<5x6xf32>, tensor<6x7xf32>) outs(%98 : tensor<5x7xf32>) -> tensor<5x7xf32>
    %100 = linalg.generic {indexing_maps = [#map6, #map7], iterator_types = ["parallel", "parallel"]} ins(%cst_11 : tensor<7xf32>) outs(%97 : tensor<5x7xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<5x7xf32>
    %101 = linalg.generic {indexing_maps = [#map7, #map7, #map7], iterator_types = ["parallel", "parallel"]} ins(%99, %100 : tensor<5x7xf32>, tensor<5x7xf32>) outs(%97 : tensor<5x7xf32>) {
    ^bb0(%in: f32, %in_63: f32, %out: f32):
      %125 = arith.addf %in, %in_63 : f32
      linalg.yield %125 : f32
    } -> tensor<5x7xf32>
    %expanded_59 = tensor.expand_shape %101 [[0, 1], [2]] output_shape [1, 5, 7] : tensor<5x7xf32> into tensor<1x5x7xf32>
    %102 = tensor.empty() : tensor<1x5x7xf32>
    %103 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%expanded_59 : tensor<1x5x7xf32>) outs(%102 : tensor<1x5x7xf32>) {
    ^bb0(%in: f32, %out: f32):
      %125 = arith.divf %in, %cst_34 : f32
      %126 = math.erf %125 : f32
      %127 = arith.addf %126, %cst_2 : f32
      %128 = arith.mulf %127, %cst_3 : f32
      %129 = arith.mulf %in, %128 : f32
      linalg.yield %129 : f32
    } -> tensor<1x5x7xf32>
    %collapsed_60 = tensor.collapse_shape %103 [[0, 1], [2]] : tensor<1x5x7xf32> into tensor<5x7xf32>
    %104 = tensor.empty() : tensor<7x6xf32>
    %transposed_61 = linalg.transpose ins(%cst_10 : tensor<6x7xf32>) outs(%104 : tensor<7x6xf32>) permutation = [1, 0] 
    %105 = linalg.matmul ins(%collapsed_60, %transposed_61 : tensor<5x7xf32>, tensor<7x6xf32>) outs(%34 : tensor<5x6xf32>) -> tensor<5x6xf32>
    %106 = linalg.generic {indexing_maps = [#map6, #map7], iterator_types = ["parallel", "parallel"]} ins(%cst_9 : tensor<6xf32>) outs(%33 : tensor<5x6xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<5x6xf32>
    %107 = linalg.generic {indexing_maps = [#map7, #map7, #map7], iterator_types = ["parallel", "parallel"]} ins(%105, %106 : tensor<5x6xf32>, tensor<5x6xf32>) outs(%33 : tensor<5x6xf32>) {
    ^bb0(%in: f32, %in_63: f32, %out: f32):
      %125 = arith.addf %in, %in_63 : f32
      linalg.yield %125 : f32
    } -> tensor<5x6xf32>
    %expanded_62 = tensor.expand_shape %107 [[0, 1], [2]] output_shape [1, 5, 6] : tensor<5x6xf32> into tensor<1x5x6xf32>
    %108 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%expanded_62, %79 : tensor<1x5x6xf32>, tensor<1x5x6xf32>) outs(%3 : tensor<1x5x6xf32>) {
    ^bb0(%in: f32, %in_63: f32, %out: f32):
      %125 = arith.addf %in, %in_63 : f32
      linalg.yield %125 : f32
    } -> tensor<1x5x6xf32>
    %109 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%108 : tensor<1x5x6xf32>) outs(%11 : tensor<1x5x6xf64>) {
    ^bb0(%in: f32, %out: f64):
      %125 = arith.extf %in : f32 to f64
      linalg.yield %125 : f64
    } -> tensor<1x5x6xf64>
    %110 = linalg.generic {indexing_maps = [#map, #map4], iterator_types = ["parallel", "parallel", "reduction"]} ins(%109 : tensor<1x5x6xf64>) outs(%14 : tensor<1x5x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %125 = arith.addf %in, %out : f64
      linalg.yield %125 : f64
    } -> tensor<1x5x1xf64>
    %111 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%110 : tensor<1x5x1xf64>) outs(%13 : tensor<1x5x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %125 = arith.divf %in, %cst_32 : f64
      linalg.yield %125 : f64
    } -> tensor<1x5x1xf64>
    %112 = linalg.generic {indexing_maps = [#map, #map4, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%109, %111 : tensor<1x5x6xf64>, tensor<1x5x1xf64>) outs(%11 : tensor<1x5x6xf64>) {
    ^bb0(%in: f64, %in_63: f64, %out: f64):
      %125 = arith.subf %in, %in_63 : f64
      linalg.yield %125 : f64
    } -> tensor<1x5x6xf64>
    %113 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%112, %112 : tensor<1x5x6xf64>, tensor<1x5x6xf64>) outs(%11 : tensor<1x5x6xf64>) {
    ^bb0(%in: f64, %in_63: f64, %out: f64):
      %125 = arith.mulf %in, %in_63 : f64
      linalg.yield %125 : f64
    } -> tensor<1x5x6xf64>
    %114 = linalg.generic {indexing_maps = [#map, #map4], iterator_types = ["parallel", "parallel", "reduction"]} ins(%113 : tensor<1x5x6xf64>) outs(%14 : tensor<1x5x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %125 = arith.addf %in, %out : f64
      linalg.yield %125 : f64
    } -> tensor<1x5x1xf64>
    %115 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%114 : tensor<1x5x1xf64>) outs(%13 : tensor<1x5x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %125 = arith.divf %in, %cst_32 : f64
      linalg.yield %125 : f64
    } -> tensor<1x5x1xf64>
    %116 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%115 : tensor<1x5x1xf64>) outs(%21 : tensor<1x5x1xf32>) {
    ^bb0(%in: f64, %out: f32):
      %125 = arith.truncf %in : f64 to f32
      linalg.yield %125 : f32
    } -> tensor<1x5x1xf32>
    %117 = linalg.generic {indexing_maps = [#map, #map4], iterator_types = ["parallel", "parallel", "reduction"]} ins(%108 : tensor<1x5x6xf32>) outs(%23 : tensor<1x5x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %125 = arith.addf %in, %out : f32
      linalg.yield %125 : f32
    } -> tensor<1x5x1xf32>
    %118 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%117 : tensor<1x5x1xf32>) outs(%21 : tensor<1x5x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %125 = arith.divf %in, %cst_33 : f32
      linalg.yield %125 : f32
    } -> tensor<1x5x1xf32>
    %119 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%116 : tensor<1x5x1xf32>) outs(%21 : tensor<1x5x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %125 = arith.truncf %cst_27 : f64 to f32
      %126 = arith.addf %in, %125 : f32
      linalg.yield %126 : f32
    } -> tensor<1x5x1xf32>
    %120 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%119 : tensor<1x5x1xf32>) outs(%21 : tensor<1x5x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %125 = math.rsqrt %in : f32
      linalg.yield %125 : f32
    } -> tensor<1x5x1xf32>
    %121 = linalg.generic {indexing_maps = [#map, #map4, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%108, %118 : tensor<1x5x6xf32>, tensor<1x5x1xf32>) outs(%3 : tensor<1x5x6xf32>) {
    ^bb0(%in: f32, %in_63: f32, %out: f32):
      %125 = arith.subf %in, %in_63 : f32
      linalg.yield %125 : f32
    } -> tensor<1x5x6xf32>
    %122 = linalg.generic {indexing_maps = [#map, #map4, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%121, %120 : tensor<1x5x6xf32>, tensor<1x5x1xf32>) outs(%3 : tensor<1x5x6xf32>) {
    ^bb0(%in: f32, %in_63: f32, %out: f32):
      %125 = arith.mulf %in, %in_63 : f32
      linalg.yield %125 : f32
    } -> tensor<1x5x6xf32>
    %123 = linalg.generic {indexing_maps = [#map, #map5, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%122, %cst_8 : tensor<1x5x6xf32>, tensor<6xf32>) outs(%3 : tensor<1x5x6xf32>) {
    ^bb0(%in: f32, %in_63: f32, %out: f32):
      %125 = arith.mulf %in, %in_63 : f32
      linalg.yield %125 : f32
    } -> tensor<1x5x6xf32>
    %124 = linalg.generic {indexing_maps = [#map, #map5, #map], iterator_types = ["parallel", "parallel", "parallel"]} ins(%123, %cst_7 : tensor<1x5x6xf32>, tensor<6xf32>) outs(%3 : tensor<1x5x6xf32>) {
    ^bb0(%in: f32, %in_63: f32, %out: f32):
      %125 = arith.addf %in, %in_63 : f32
      linalg.yield %125 : f32
    } -> tensor<1x5x6xf32>
    return %124 : tensor<1x5x6xf32>
  }
}

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_6_torch.float32_11: "0x04000000000000000000000000000000000000000000000000000000",
      torch_tensor_6_torch.float32_10: "0x040000000000803F0000803F0000803F0000803F0000803F0000803F",
      torch_tensor_6_torch.float32_9: "0x04000000000000000000000000000000000000000000000000000000",
      torch_tensor_6_7_torch.float32: "0x040000002B48BDBE08C267BF44C9E13E027D02BFB589BA3D8520F9BE66B1FA3E48F014BD6766A83E66A319BE34E6DC3EA94196BE19FD03BEAC15B2BE262790BD2E00B1BEEEEAC4BDB8F9BB3E960AA2BE35749BBC378D13BFBB95883F3327153F4A6208BE0C0C5D3EBF385B3E14E32F3F386EDF3E0CD0BD3E4A591C3F23361FBFD6BF0C3FA789183C1B03F53E5DEBD6BDEB38113F5A3C593FB2AA713C939DF5BD43FEE73D18BD783ECAE8F6BD",
      torch_tensor_7_torch.float32: "0x0400000000000000000000000000000000000000000000000000000000000000",
      torch_tensor_7_6_torch.float32: "0x04000000FD03A03D7476D1BE7D7D5CBD304E95BBC459BE3EFB9B0ABF8AFAEDBE9570433F073E9D3E1901893F74FC9C3E6F8DBC3DF2C34D3E9EBBCFBE58371A3F4106B93DD33E58BE4A5F413CB67AA0BED30A9EBDC98203BFC6C8F73ED9B63DBE53D6083FF768893E4DC8AA3E2426C03C40DF0EBF2C11CFBC6C60D3BEC1B79DBE1F9A2C3E5D9C3D3E953057BD9FDBF43E9246D43E7CE30FBF394BD03EF5D89F3E2D80953E6FE4B83DDB6A55BF",
      torch_tensor_6_torch.float32_8: "0x04000000000000000000000000000000000000000000000000000000",
      torch_tensor_6_torch.float32_7: "0x040000000000803F0000803F0000803F0000803F0000803F0000803F",
      torch_tensor_6_torch.float32_6: "0x04000000000000000000000000000000000000000000000000000000",
      torch_tensor_6_6_torch.float32_3: "0x04000000D62327BFC11EBF3DDED407BF74DF7E3FF1FD0CBF0E9D56BD1742503EFA52713A861CAEBDD76E3ABF6C0A6F3EC132A7BEF2D4B23EC58E20BD17D284BDAAFF44BD37E259BEEFD8A83CF0318BBE468AFD3EB791973E5FD8803F60456ABEB537DBBC263C58BFAFCA003D6ED75CBE37BE2BBD38BEB5BE4B8CF2BE9B39023FAA46553FCBFFFABEB3DF84BE597E58BE45D9033D",
      torch_tensor_6_torch.float32_5: "0x04000000000000000000000000000000000000000000000000000000",
      torch_tensor_6_6_torch.float32_2: "0x04000000152ABEBC198FBBBEFAA44ABE1756CE3B3A9CAEBDBEEFB4BE90D2DCBEEEB016BF66E2253E02A6FEBEC60321BFD17C5BBFC866223E2C5D10BF8A379C3EC2252ABF0B5FA7BE9A5C02BED0FF9F3D04878B3EAA4FDD3D688A703F32FCEB3D3C0BFBBEF726D23EDC070EBF7597113F6B40F3BE7A2932BFA6541ABF96B3823F811DD13EDB1A083EEDB9F9BE897438BFC909AA3E",
      torch_tensor_6_torch.float32_4: "0x04000000000000000000000000000000000000000000000000000000",
      torch_tensor_6_6_torch.float32_1: "0x04000000AB5504BF03DD2EBF3C4AEA3E3E58FA3DA0442ABE1620FB3E4485AC3A1A067DBF2FAEAB3E261C753C48E99B3F5938623FA01593BDFBCF99BE80B7213EC2CC9ABE18644FBFA51137BFC2C9583D8364A83FF9A6063D312A0F3E8F320ABF23451A3EF74A013F62BE73BD89B556BD11A8EA3EB2D885BE3675783E994C1CBF3FDD823F8379ABBE8073833D9AD2243DD4CF3E3E",
      torch_tensor_6_torch.float32_3: "0x04000000000000000000000000000000000000000000000000000000",
      torch_tensor_6_6_torch.float32: "0x04000000987A06BF9FE4FE3D8FBB0C3F418313BFE1BE4D3E54B4B53D0982CCBDCC3F1D3D33DD813E750BAABE069F18BFD4D3413FEA19383F26C5883C9C2D84BEC9AC72BFA60DFA3E395E13BD8116853E843C513EA1199E3E5AD4113F08A751BE2BA5153E9312B33C1112563E4F33A03ECF75A83F78708D3E072BA73E6D4BABBE98010E3F80BF09BFD5779E3F25A47CBE6DB106BE",
      torch_tensor_6_torch.float32_2: "0x04000000000000000000000000000000000000000000000000000000",
      torch_tensor_6_torch.float32_1: "0x040000000000803F0000803F0000803F0000803F0000803F0000803F",
      torch_tensor_1_5_6_torch.float32: "0x04000000A49948BEA6D9313F0770DB3E11AE383FE503F4BD533DD53E751E69BE26E3BBBE8C757CBE40979F3D2CE1CFBE188760BF31E9F8BE8320D7BE37CB063DFBF9803E3671503E42BB1CBFE08E263FE44F753EEB5A11BF759BCABE904D913EAF5EC2BE8197AABEEE628ABE511F903E25EB243F4E392EBFB96940BF",
      torch_tensor_6_3_3_3_torch.float32: "0x04000000470EA1BE7677753D13D9033FD3F4253F7DEAB53FE3DDA3BE705F96BED7A7103F2E32523F823627BEBDD53B3E0578B9BE495CABBB2578BD3EA6A65BBFAE9FA2BBABCD0BBFF14AF2BE8EE07339C4F3D5BE82CFDE3D883E76BE6EBF9D3E197416BE5356F4BE19DB1B3F132F42BF536DB1BC605F30BF6F598C3ED0FF8C3F1315C4BECE3819BE2C1A1CBE4619E83EAC2349BE737ACEBCC8568C3E05181EBF4FA273BE2AADA23EAC6B1D3E3AE51EBF62E689BE200CDD3EACCBCC3EB17338BDCE70C0BE0DBFF43E751171BDBAC18BBF070978BE238E0D3FC669A83D2482B83EAE13AC3DD909A8BED492623F147A8BBED4E02D3F414DFB3EB52F61BF78E486BE6A42293F5558983D3390243EBCF320BF307E44BECC8B87BF11951FBD79A3CABDBB498E3EC84442BF25B7353F494BE4BE0BA3573F582843BF8C9183BF058519BE8D15A5BE94725B3EDE285ABF5AFB203F2EF2E2BE686370BC6E025CBFF6AA16BE08D3443FAED2FCBE69F9DD3D42E6C33E259DEABDFE17903E8F9A6ABFB3C6E13ED7B22CBFE818CFBDCD8A693E259F3F3E50C42E3E4C43A7BE6269E4BEA0F9E4BDEC60603E546DF9BD3768D6BED45F213F1F351B3F5957863FBF88CFBDE87E4EBED6C56A3F6857BE3E4B11933E1C0BABBE98C135BE02CCB83FFD9997BE139CC33EF1CE61BE68F3CEBEC9D5DB3E2C469ABF3C7FCD3E9BB381BC6CE80FBE689C2B3E9D9007BE17BFDFBD0EFCB93DD5E01D3FDCD710BED3778FBEDD60133F164CF23D9484343F3CCC213FFB878EBB89378FBE98E7AEBFB95F293F19EDE43D25FBF93E9F077CBD66C8AB3DE4BD87BD0F58C93D7B54793E94CE27BE83624FBFFDB80ABE92990A3F063323BF26235CBC56F131BF42CDA73EC03C23BE7FDA90BE481C9CBE229C013DC891EFBDBF2CAFBE",
      torch_tensor_6_torch.float32: "0x04000000000000000000000000000000000000000000000000000000",
      torch_tensor_1_1_6_torch.float32: "0x0400000070AE8DBD5ECA0ABFD645CBBD235F32BF817D6C3F6E1062BE"
    }
  }
#-}
