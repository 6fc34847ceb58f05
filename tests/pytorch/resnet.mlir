#map = affine_map<(d0) -> (d0)>
#map1 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
#map2 = affine_map<(d0, d1, d2, d3) -> (d1, 0, 0)>
#map3 = affine_map<(d0, d1, d2, d3) -> (d0, d1, 0, 0)>
#map4 = affine_map<(d0, d1) -> (d1)>
#map5 = affine_map<(d0, d1) -> (d0, d1)>
module {
  func.func @main(%arg0: tensor<2x3x21x17xf32>) -> tensor<2x5xf32> {
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant 0xFF800000 : f32
    %cst_1 = arith.constant dense<1.000000e+00> : tensor<1x1x1xf32>
    %cst_2 = arith.constant dense<0.000000e+00> : tensor<1x1x1xf32>
    %cst_3 = arith.constant dense<1.000010e+00> : tensor<1xf32>
    %cst_4 = arith.constant dense_resource<torch_tensor_5_torch.float32> : tensor<5xf32>
    %cst_5 = arith.constant dense_resource<torch_tensor_5_8_torch.float32> : tensor<5x8xf32>
    %cst_6 = arith.constant dense_resource<torch_tensor_8_torch.float32_7> : tensor<8xf32>
    %cst_7 = arith.constant dense_resource<torch_tensor_8_torch.float32_6> : tensor<8xf32>
    %cst_8 = arith.constant dense_resource<torch_tensor_8_torch.float32_5> : tensor<8xf32>
    %cst_9 = arith.constant dense_resource<torch_tensor_8_torch.float32_4> : tensor<8xf32>
    %cst_10 = arith.constant dense_resource<torch_tensor_8_4_1_1_torch.float32> : tensor<8x4x1x1xf32>
    %cst_11 = arith.constant dense_resource<torch_tensor_8_torch.float32_3> : tensor<8xf32>
    %cst_12 = arith.constant dense_resource<torch_tensor_8_torch.float32_2> : tensor<8xf32>
    %cst_13 = arith.constant dense_resource<torch_tensor_8_torch.float32_1> : tensor<8xf32>
    %cst_14 = arith.constant dense_resource<torch_tensor_8_torch.float32> : tensor<8xf32>
    %cst_15 = arith.constant dense_resource<torch_tensor_8_2_1_1_torch.float32> : tensor<8x2x1x1xf32>
    %cst_16 = arith.constant dense_resource<torch_tensor_2_torch.float32_11> : tensor<2xf32>
    %cst_17 = arith.constant dense_resource<torch_tensor_2_torch.float32_10> : tensor<2xf32>
    %cst_18 = arith.constant dense_resource<torch_tensor_2_torch.float32_9> : tensor<2xf32>
    %cst_19 = arith.constant dense_resource<torch_tensor_2_torch.float32_8> : tensor<2xf32>
    %cst_20 = arith.constant dense_resource<torch_tensor_2_2_3_3_torch.float32> : tensor<2x2x3x3xf32>
    %cst_21 = arith.constant dense_resource<torch_tensor_2_torch.float32_7> : tensor<2xf32>
    %cst_22 = arith.constant dense_resource<torch_tensor_2_torch.float32_6> : tensor<2xf32>
    %cst_23 = arith.constant dense_resource<torch_tensor_2_torch.float32_5> : tensor<2xf32>
    %cst_24 = arith.constant dense_resource<torch_tensor_2_torch.float32_4> : tensor<2xf32>
    %cst_25 = arith.constant dense_resource<torch_tensor_2_4_1_1_torch.float32> : tensor<2x4x1x1xf32>
    %cst_26 = arith.constant dense_resource<torch_tensor_4_torch.float32_7> : tensor<4xf32>
    %cst_27 = arith.constant dense_resource<torch_tensor_4_torch.float32_6> : tensor<4xf32>
    %cst_28 = arith.constant dense_resource<torch_tensor_4_torch.float32_5> : tensor<4xf32>
    %cst_29 = arith.constant dense_resource<torch_tensor_4_torch.float32_4> : tensor<4xf32>
    %cst_30 = arith.constant dense_resource<torch_tensor_4_2_1_1_torch.float32> : tensor<4x2x1x1xf32>
    %cst_31 = arith.constant dense_resource<torch_tensor_4_torch.float32_3> : tensor<4xf32>
    %cst_32 = arith.constant dense_resource<torch_tensor_4_torch.float32_2> : tensor<4xf32>
    %cst_33 = arith.constant dense_resource<torch_tensor_4_torch.float32_1> : tensor<4xf32>
    %cst_34 = arith.constant dense_resource<torch_tensor_4_torch.float32> : tensor<4xf32>
    %cst_35 = arith.constant dense_resource<torch_tensor_4_1_1_1_torch.float32> : tensor<4x1x1x1xf32>
    %cst_36 = arith.constant dense_resource<torch_tensor_1_1_3_3_torch.float32> : tensor<1x1x3x3xf32>
    %cst_37 = arith.constant dense_resource<torch_tensor_1_2_1_1_torch.float32> : tensor<1x2x1x1xf32>
    %cst_38 = arith.constant dense_resource<torch_tensor_2_torch.float32_3> : tensor<2xf32>
    %cst_39 = arith.constant dense_resource<torch_tensor_2_torch.float32_2> : tensor<2xf32>
    %cst_40 = arith.constant 1.000000e-05 : f64
    %cst_41 = arith.constant dense_resource<torch_tensor_2_torch.float32_1> : tensor<2xf32>
    %cst_42 = arith.constant dense_resource<torch_tensor_2_torch.float32> : tensor<2xf32>
    %cst_43 = arith.constant dense_resource<torch_tensor_2_3_7_7_torch.float32> : tensor<2x3x7x7xf32>
    %cst_44 = arith.constant 9.000000e+00 : f32
    %padded = tensor.pad %arg0 low[0, 0, 3, 3] high[0, 0, 3, 3] {
    ^bb0(%arg1: index, %arg2: index, %arg3: index, %arg4: index):
      tensor.yield %cst : f32
    } : tensor<2x3x21x17xf32> to tensor<2x3x27x23xf32>
    %0 = tensor.empty() : tensor<2x2x11x9xf32>
    %1 = linalg.fill ins(%cst : f32) outs(%0 : tensor<2x2x11x9xf32>) -> tensor<2x2x11x9xf32>
    %2 = linalg.conv_2d_nchw_fchw {dilations = dense<1> : vector<2xi64>, strides = dense<2> : vector<2xi64>} ins(%padded, %cst_43 : tensor<2x3x27x23xf32>, tensor<2x3x7x7xf32>) outs(%1 : tensor<2x2x11x9xf32>) -> tensor<2x2x11x9xf32>
    %3 = tensor.empty() : tensor<2xf32>
    %4 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%cst_41 : tensor<2xf32>) outs(%3 : tensor<2xf32>) {
    ^bb0(%in: f32, %out: f32):
      %98 = arith.truncf %cst_40 : f64 to f32
      %99 = arith.addf %in, %98 : f32
      linalg.yield %99 : f32
    } -> tensor<2xf32>
    %5 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%4 : tensor<2xf32>) outs(%3 : tensor<2xf32>) {
    ^bb0(%in: f32, %out: f32):
      %98 = math.rsqrt %in : f32
      linalg.yield %98 : f32
    } -> tensor<2xf32>
    %expanded = tensor.expand_shape %cst_42 [[0, 1, 2]] output_shape [2, 1, 1] : tensor<2xf32> into tensor<2x1x1xf32>
    %expanded_45 = tensor.expand_shape %5 [[0, 1, 2]] output_shape [2, 1, 1] : tensor<2xf32> into tensor<2x1x1xf32>
    %6 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%2, %expanded : tensor<2x2x11x9xf32>, tensor<2x1x1xf32>) outs(%0 : tensor<2x2x11x9xf32>) {
    ^bb0(%in: f32, %in_76: f32, %out: f32):
      %98 = arith.subf %in, %in_76 : f32
      linalg.yield %98 : f32
    } -> tensor<2x2x11x9xf32>
    %7 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%6, %expanded_45 : tensor<2x2x11x9xf32>, tensor<2x1x1xf32>) outs(%0 : tensor<2x2x11x9xf32>) {
    ^bb0(%in: f32, %in_76: f32, %out: f32):
      %98 = arith.mulf %in, %in_76 : f32
      linalg.yield %98 : f32
    } -> tensor<2x2x11x9xf32>
    %expanded_46 = tensor.expand_shape %cst_39 [[0, 1, 2]] output_shape [2, 1, 1] : tensor<2xf32> into tensor<2x1x1xf32>
    %8 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%7, %expanded_46 : tensor<2x2x11x9xf32>, tensor<2x1x1xf32>) outs(%0 : tensor<2x2x11x9xf32>) {
    ^bb0(%in: f32, %in_76: f32, %out: f32):
      %98 = arith.mulf %in, %in_76 : f32
      linalg.yield %98 : f32
    } -> tensor<2x2x11x9xf32>
    %expanded_47 = tensor.expand_shape %cst_38 [[0, 1, 2]] output_shape [2, 1, 1] : tensor<2xf32> into tensor<2x1x1xf32>
    %9 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%8, %expanded_47 : tensor<2x2x11x9xf32>, tensor<2x1x1xf32>) outs(%0 : tensor<2x2x11x9xf32>) {
    ^bb0(%in: f32, %in_76: f32, %out: f32):
      %98 = arith.addf %in, %in_76 : f32
      linalg.yield %98 : f32
    } -> tensor<2x2x11x9xf32>
    %10 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%9 : tensor<2x2x11x9xf32>) outs(%0 : tensor<2x2x11x9xf32>) {
    ^bb0(%in: f32, %out: f32):
      %98 = arith.cmpf ugt, %in, %cst : f32
      %99 = arith.select %98, %in, %cst : f32
      linalg.yield %99 : f32
    } -> tensor<2x2x11x9xf32>
    %padded_48 = tensor.pad %10 low[0, 0, 1, 1] high[0, 0, 1, 1] {
    ^bb0(%arg1: index, %arg2: index, %arg3: index, %arg4: index):
      tensor.yield %cst_0 : f32
    } : tensor<2x2x11x9xf32> to tensor<2x2x13x11xf32>
    %11 = tensor.empty() : tensor<2x2x6x5xf32>
    %12 = linalg.fill ins(%cst_0 : f32) outs(%11 : tensor<2x2x6x5xf32>) -> tensor<2x2x6x5xf32>
    %13 = tensor.empty() : tensor<3x3xf32>
    %14 = linalg.pooling_nchw_max {dilations = dense<1> : vector<2xi64>, strides = dense<2> : vector<2xi64>} ins(%padded_48, %13 : tensor<2x2x13x11xf32>, tensor<3x3xf32>) outs(%12 : tensor<2x2x6x5xf32>) -> tensor<2x2x6x5xf32>
    %15 = tensor.empty() : tensor<2x1x6x5xf32>
    %16 = linalg.fill ins(%cst : f32) outs(%15 : tensor<2x1x6x5xf32>) -> tensor<2x1x6x5xf32>
    %17 = linalg.conv_2d_nchw_fchw {dilations = dense<1> : vector<2xi64>, strides = dense<1> : vector<2xi64>} ins(%14, %cst_37 : tensor<2x2x6x5xf32>, tensor<1x2x1x1xf32>) outs(%16 : tensor<2x1x6x5xf32>) -> tensor<2x1x6x5xf32>
    %18 = tensor.empty() : tensor<1xf32>
    %19 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%cst_3 : tensor<1xf32>) outs(%18 : tensor<1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %98 = math.rsqrt %in : f32
      linalg.yield %98 : f32
    } -> tensor<1xf32>
    %expanded_49 = tensor.expand_shape %19 [[0, 1, 2]] output_shape [1, 1, 1] : tensor<1xf32> into tensor<1x1x1xf32>
    %20 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%17, %cst_2 : tensor<2x1x6x5xf32>, tensor<1x1x1xf32>) outs(%15 : tensor<2x1x6x5xf32>) {
    ^bb0(%in: f32, %in_76: f32, %out: f32):
      %98 = arith.subf %in, %in_76 : f32
      linalg.yield %98 : f32
    } -> tensor<2x1x6x5xf32>
    %21 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%20, %expanded_49 : tensor<2x1x6x5xf32>, tensor<1x1x1xf32>) outs(%15 : tensor<2x1x6x5xf32>) {
    ^bb0(%in: f32, %in_76: f32, %out: f32):
      %98 = arith.mulf %in, %in_76 : f32
      linalg.yield %98 : f32
    } -> tensor<2x1x6x5xf32>
    %22 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%21, %cst_1 : tensor<2x1x6x5xf32>, tensor<1x1x1xf32>) outs(%15 : tensor<2x1x6x5xf32>) {
    ^bb0(%in: f32, %in_76: f32, %out: f32):
      %98 = arith.mulf %in, %in_76 : f32
      linalg.yield %98 : f32
    } -> tensor<2x1x6x5xf32>
    %23 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%22, %cst_2 : tensor<2x1x6x5xf32>, tensor<1x1x1xf32>) outs(%15 : tensor<2x1x6x5xf32>) {
    ^bb0(%in: f32, %in_76: f32, %out: f32):
      %98 = arith.addf %in, %in_76 : f32
      linalg.yield %98 : f32
    } -> tensor<2x1x6x5xf32>
    %24 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%23 : tensor<2x1x6x5xf32>) outs(%15 : tensor<2x1x6x5xf32>) {
    ^bb0(%in: f32, %out: f32):
      %98 = arith.cmpf ugt, %in, %cst : f32
      %99 = arith.select %98, %in, %cst : f32
      linalg.yield %99 : f32
    } -> tensor<2x1x6x5xf32>
    %padded_50 = tensor.pad %24 low[0, 0, 1, 1] high[0, 0, 1, 1] {
    ^bb0(%arg1: index, %arg2: index, %arg3: index, %arg4: index):
      tensor.yield %cst : f32
    } : tensor<2x1x6x5xf32> to tensor<2x1x8x7xf32>
    %25 = linalg.conv_2d_nchw_fchw {dilations = dense<1> : vector<2xi64>, strides = dense<1> : vector<2xi64>} ins(%padded_50, %cst_36 : tensor<2x1x8x7xf32>, tensor<1x1x3x3xf32>) outs(%16 : tensor<2x1x6x5xf32>) -> tensor<2x1x6x5xf32>
    %26 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%25, %cst_2 : tensor<2x1x6x5xf32>, tensor<1x1x1xf32>) outs(%15 : tensor<2x1x6x5xf32>) {
    ^bb0(%in: f32, %in_76: f32, %out: f32):
      %98 = arith.subf %in, %in_76 : f32
      linalg.yield %98 : f32
    } -> tensor<2x1x6x5xf32>
    %27 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%26, %expanded_49 : tensor<2x1x6x5xf32>, tensor<1x1x1xf32>) outs(%15 : tensor<2x1x6x5xf32>) {
    ^bb0(%in: f32, %in_76: f32, %out: f32):
      %98 = arith.mulf %in, %in_76 : f32
      linalg.yield %98 : f32
    } -> tensor<2x1x6x5xf32>
    %28 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%27, %cst_1 : tensor<2x1x6x5xf32>, tensor<1x1x1xf32>) outs(%15 : tensor<2x1x6x5xf32>) {
    ^bb0(%in: f32, %in_76: f32, %out: f32):
      %98 = arith.mulf %in, %in_76 : f32
      linalg.yield %98 : f32
    } -> tensor<2x1x6x5xf32>
    %29 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%28, %cst_2 : tensor<2x1x6x5xf32>, tensor<1x1x1xf32>) outs(%15 : tensor<2x1x6x5xf32>) {
    ^bb0(%in: f32, %in_76: f32, %out: f32):
      %98 = arith.addf %in, %in_76 : f32
      linalg.yield %98 : f32
    } -> tensor<2x1x6x5xf32>
    %30 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%29 : tensor<2x1x6x5xf32>) outs(%15 : tensor<2x1x6x5xf32>) {
    ^bb0(%in: f32, %out: f32):
      %98 = arith.cmpf ugt, %in, %cst : f32
      %99 = arith.select %98, %in, %cst : f32
      linalg.yield %99 : f32
    } -> tensor<2x1x6x5xf32>
    %31 = tensor.empty() : tensor<2x4x6x5xf32>
    %32 = linalg.fill ins(%cst : f32) outs(%31 : tensor<2x4x6x5xf32>) -> tensor<2x4x6x5xf32>
    %33 = linalg.conv_2d_nchw_fchw {dilations = dense<1> : vector<2xi64>, strides = dense<1> : vector<2xi64>} ins(%30, %cst_35 : tensor<2x1x6x5xf32>, tensor<4x1x1x1xf32>) outs(%32 : tensor<2x4x6x5xf32>) -> tensor<2x4x6x5xf32>
    %34 = tensor.empty() : tensor<4xf32>
    %35 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%cst_33 : tensor<4xf32>) outs(%34 : tensor<4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %98 = arith.truncf %cst_40 : f64 to f32
      %99 = arith.addf %in, %98 : f32
      linalg.yield %99 : f32
    } -> tensor<4xf32>
    %36 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%35 : tensor<4xf32>) outs(%34 : tensor<4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %98 = math.rsqrt %in : f32
      linalg.yield %98 : f32
    } -> tensor<4xf32>
    %expanded_51 = tensor.expand_shape %cst_34 [[0, 1, 2]] output_shape [4, 1, 1] : tensor<4xf32> into tensor<4x1x1xf32>
    %expanded_52 = tensor.expand_shape %36 [[0, 1, 2]] output_shape [4, 1, 1] : tensor<4xf32> into tensor<4x1x1xf32>
    %37 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%33, %expanded_51 : tensor<2x4x6x5xf32>, tensor<4x1x1xf32>) outs(%31 : tensor<2x4x6x5xf32>) {
    ^bb0(%in: f32, %in_76: f32, %out: f32):
      %98 = arith.subf %in, %in_76 : f32
      linalg.yield %98 : f32
    } -> tensor<2x4x6x5xf32>
    %38 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%37, %expanded_52 : tensor<2x4x6x5xf32>, tensor<4x1x1xf32>) outs(%31 : tensor<2x4x6x5xf32>) {
    ^bb0(%in: f32, %in_76: f32, %out: f32):
      %98 = arith.mulf %in, %in_76 : f32
      linalg.yield %98 : f32
    } -> tensor<2x4x6x5xf32>
    %expanded_53 = tensor.expand_shape %cst_32 [[0, 1, 2]] output_shape [4, 1, 1] : tensor<4xf32> into tensor<4x1x1xf32>
    %39 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%38, %expanded_53 : tensor<2x4x6x5xf32>, tensor<4x1x1xf32>) outs(%31 : tensor<2x4x6x5xf32>) {
    ^bb0(%in: f32, %in_76: f32, %out: f32):
      %98 = arith.mulf %in, %in_76 : f32
      linalg.yield %98 : f32
    } -> tensor<2x4x6x5xf32>
    %expanded_54 = tensor.expand_shape %cst_31 [[0, 1, 2]] output_shape [4, 1, 1] : tensor<4xf32> into tensor<4x1x1xf32>
    %40 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%39, %expanded_54 : tensor<2x4x6x5xf32>, tensor<4x1x1xf32>) outs(%31 : tensor<2x4x6x5xf32>) {
    ^bb0(%in: f32, %in_76: f32, %out: f32):
      %98 = arith.addf %in, %in_76 : f32
      linalg.yield %98 : f32
    } -> tensor<2x4x6x5xf32>
    %41 = linalg.conv_2d_nchw_fchw {dilations = dense<1> : vector<2xi64>, strides = dense<1> : vector<2xi64>} ins(%14, %cst_30 : tensor<2x2x6x5xf32>, tensor<4x2x1x1xf32>) outs(%32 : tensor<2x4x6x5xf32>) -> tensor<2x4x6x5xf32>
    %42 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%cst_28 : tensor<4xf32>) outs(%34 : tensor<4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %98 = arith.truncf %cst_40 : f64 to f32
      %99 = arith.addf %in, %98 : f32
      linalg.yield %99 : f32
    } -> tensor<4xf32>
    %43 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%42 : tensor<4xf32>) outs(%34 : tensor<4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %98 = math.rsqrt %in : f32
      linalg.yield %98 : f32
    } -> tensor<4xf32>
    %expanded_55 = tensor.expand_shape %cst_29 [[0, 1, 2]] output_shape [4, 1, 1] : tensor<4xf32> into tensor<4x1x1xf32>
    %expanded_56 = tensor.expand_shape %43 [[0, 1, 2]] output_shape [4, 1, 1] : tensor<4xf32> into tensor<4x1x1xf32>
    %44 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%41, %expanded_55 : tensor<2x4x6x5xf32>, tensor<4x1x1xf32>) outs(%31 : tensor<2x4x6x5xf32>) {
    ^bb0(%in: f32, %in_76: f32, %out: f32):
      %98 = arith.subf %in, %in_76 : f32
      linalg.yield %98 : f32
    } -> tensor<2x4x6x5xf32>
    %45 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%44, %expanded_56 : tensor<2x4x6x5xf32>, tensor<4x1x1xf32>) outs(%31 : tensor<2x4x6x5xf32>) {
    ^bb0(%in: f32, %in_76: f32, %out: f32):
      %98 = arith.mulf %in, %in_76 : f32
      linalg.yield %98 : f32
    } -> tensor<2x4x6x5xf32>
    %expanded_57 = tensor.expand_shape %cst_27 [[0, 1, 2]] output_shape [4, 1, 1] : tensor<4xf32> into tensor<4x1x1xf32>
    %46 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%45, %expanded_57 : tensor<2x4x6x5xf32>, tensor<4x1x1xf32>) outs(%31 : tensor<2x4x6x5xf32>) {
    ^bb0(%in: f32, %in_76: f32, %out: f32):
      %98 = arith.mulf %in, %in_76 : f32
      linalg.yield %98 : f32
    } -> tensor<2x4x6x5xf32>
    %expanded_58 = tensor.expand_shape %cst_26 [[0, 1, 2]] output_shape [4, 1, 1] : tensor<4xf32> into tensor<4x1x1xf32>
    %47 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%46, %expanded_58 : tensor<2x4x6x5xf32>, tensor<4x1x1xf32>) outs(%31 : tensor<2x4x6x5xf32>) {
    ^bb0(%in: f32, %in_76: f32, %out: f32):
      %98 = arith.addf %in, %in_76 : f32
      linalg.yield %98 : f32
    } -> tensor<2x4x6x5xf32>
    %48 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%40, %47 : tensor<2x4x6x5xf32>, tensor<2x4x6x5xf32>) outs(%31 : tensor<2x4x6x5xf32>) {
    ^bb0(%in: f32, %in_76: f32, %out: f32):
      %98 = arith.addf %in, %in_76 : f32
      linalg.yield %98 : f32
    } -> tensor<2x4x6x5xf32>
    %49 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%48 : tensor<2x4x6x5xf32>) outs(%31 : tensor<2x4x6x5xf32>) {
    ^bb0(%in: f32, %out: f32):
      %98 = arith.cmpf ugt, %in, %cst : f32
      %99 = arith.select %98, %in, %cst : f32
      linalg.yield %99 : f32
    } -> tensor<2x4x6x5xf32>
    %50 = linalg.fill ins(%cst : f32) outs(%11 : tensor<2x2x6x5xf32>) -> tensor<2x2x6x5xf32>
    %51 = linalg.conv_2d_nchw_fchw {dilations = dense<1> : vector<2xi64>, strides = dense<1> : vector<2xi64>} ins(%49, %cst_25 : tensor<2x4x6x5xf32>, tensor<2x4x1x1xf32>) outs(%50 : tensor<2x2x6x5xf32>) -> tensor<2x2x6x5xf32>
    %52 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%cst_23 : tensor<2xf32>) outs(%3 : tensor<2xf32>) {
    ^bb0(%in: f32, %out: f32):
      %98 = arith.truncf %cst_40 : f64 to f32
      %99 = arith.addf %in, %98 : f32
      linalg.yield %99 : f32
    } -> tensor<2xf32>
    %53 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%52 : tensor<2xf32>) outs(%3 : tensor<2xf32>) {
    ^bb0(%in: f32, %out: f32):
      %98 = math.rsqrt %in : f32
      linalg.yield %98 : f32
    } -> tensor<2xf32>
    %expanded_59 = tensor.expand_shape %cst_24 [[0, 1, 2]] output_shape [2, 1, 1] : tensor<2xf32> into tensor<2x1x1xf32>
    %expanded_60 = tensor.expand_shape %53 [[0, 1, 2]] output_shape [2, 1, 1] : tensor<2xf32> into tensor<2x1x1xf32>
    %54 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%51, %expanded_59 : tensor<2x2x6x5xf32>, tensor<2x1x1xf32>) outs(%11 : tensor<2x2x6x5xf32>) {
    ^bb0(%in: f32, %in_76: f32, %out: f32):
      %98 = arith.subf %in, %in_76 : f32
      linalg.yield %98 : f32
    } -> tensor<2x2x6x5xf32>
    %55 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%54, %expanded_60 : tensor<2x2x6x5xf32>, tensor<2x1x1xf32>) outs(%11 : tensor<2x2x6x5xf32>) {
    ^bb0(%in: f32, %in_76: f32, %out: f32):
      %98 = arith.mulf %in, %in_76 : f32
      linalg.yield %98 : f32
    } -> tensor<2x2x6x5xf32>
    %expanded_61 = tensor.expand_shape %cst_22 [[0, 1, 2]] output_shape [2, 1, 1] : tensor<2xf32> into tensor<2x1x1xf32>
    %56 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%55, %expanded_61 : tensor<2x2x6x5xf32>, tensor<2x1x1xf32>) outs(%11 : tensor<2x2x6x5xf32>) {
    ^bb0(%in: f32, %in_76: f32, %out: f32):
      %98 = arith.mulf %in, %in_76 : f32
      linalg.yield %98 : f32
    } -> tensor<2x2x6x5xf32>
    %expanded_62 = tensor.expand_shape %cst_21 [[0, 1, 2]] output_shape [2, 1, 1] : tensor<2xf32> into tensor<2x1x1xf32>
    %57 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%56, %expanded_62 : tensor<2x2x6x5xf32>, tensor<2x1x1xf32>) outs(%11 : tensor<2x2x6x5xf32>) {
    ^bb0(%in: f32, %in_76: f32, %out: f32):
      %98 = arith.addf %in, %in_76 : f32
      linalg.yield %98 : f32
    } -> tensor<2x2x6x5xf32>
    %58 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%57 : tensor<2x2x6x5xf32>) outs(%11 : tensor<2x2x6x5xf32>) {
    ^bb0(%in: f32, %out: f32):
      %98 = arith.cmpf ugt, %in, %cst : f32
      %99 = arith.select %98, %in, %cst : f32
      linalg.yield %99 : f32
    } -> tensor<2x2x6x5xf32>
    %padded_63 = tensor.pad %58 low[0, 0, 1, 1] high[0, 0, 1, 1] {
    ^bb0(%arg1: index, %arg2: index, %arg3: index, %arg4: index):
      tensor.yield %cst : f32
    } : tensor<2x2x6x5xf32> to tensor<2x2x8x7xf32>
    %59 = tensor.empty() : tensor<2x2x3x3xf32>
    %60 = linalg.fill ins(%cst : f32) outs(%59 : tensor<2x2x3x3xf32>) -> tensor<2x2x3x3xf32>
    %61 = linalg.conv_2d_nchw_fchw {dilations = dense<1> : vector<2xi64>, strides = dense<2> : vector<2xi64>} ins(%padded_63, %cst_20 : tensor<2x2x8x7xf32>, tensor<2x2x3x3xf32>) outs(%60 : tensor<2x2x3x3xf32>) -> tensor<2x2x3x3xf32>
    %62 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%cst_18 : tensor<2xf32>) outs(%3 : tensor<2xf32>) {
    ^bb0(%in: f32, %out: f32):
      %98 = arith.truncf %cst_40 : f64 to f32
      %99 = arith.addf %in, %98 : f32
      linalg.yield %99 : f32
    } -> tensor<2xf32>
    %63 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%62 : tensor<2xf32>) outs(%3 : tensor<2xf32>) {
    ^bb0(%in: f32, %out: f32):
      %98 = math.rsqrt %in : f32
      linalg.yield %98 : f32
    } -> tensor<2xf32>
    %expanded_64 = tensor.expand_shape %cst_19 [[0, 1, 2]] output_shape [2, 1, 1] : tensor<2xf32> into tensor<2x1x1xf32>
    %expanded_65 = tensor.expand_shape %63 [[0, 1, 2]] output_shape [2, 1, 1] : tensor<2xf32> into tensor<2x1x1xf32>
    %64 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%61, %expanded_64 : tensor<2x2x3x3xf32>, tensor<2x1x1xf32>) outs(%59 : tensor<2x2x3x3xf32>) {
    ^bb0(%in: f32, %in_76: f32, %out: f32):
      %98 = arith.subf %in, %in_76 : f32
      linalg.yield %98 : f32
    } -> tensor<2x2x3x3xf32>
    %65 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%64, %expanded_65 : tensor<2x2x3x3xf32>, tensor<2x1x1xf32>) outs(%59 : tensor<2x2x3x3xf32>) {
    ^bb0(%in: f32, %in_76: f32, %out: f32):
      %98 = arith.mulf %in, %in_76 : f32
      linalg.yield %98 : f32
    } -> tensor<2x2x3x3xf32>
    %expanded_66 = tensor.expand_shape %cst_17 [[0, 1, 2]] output_shape [2, 1, 1] : tensor<2xf32> into tensor<2x1x1xf32>
    %66 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%65, %expanded_66 : tensor<2x2x3x3xf32>, tensor<2x1x1xf32>) outs(%59 : tensor<2x2x3x3xf32>) {
    ^bb0(%in: f32, %in_76: f32, %out: f32):
      %98 = arith.mulf %in, %in_76 : f32
      linalg.yield %98 : f32
    } -> tensor<2x2x3x3xf32>
    %expanded_67 = tensor.expand_shape %cst_16 [[0, 1, 2]] output_shape [2, 1, 1] : tensor<2xf32> into tensor<2x1x1xf32>
    %67 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%66, %expanded_67 : tensor<2x2x3x3xf32>, tensor<2x1x1xf32>) outs(%59 : tensor<2x2x3x3xf32>) {
    ^bb0(%in: f32, %in_76: f32, %out: f32):
      %98 = arith.addf %in, %in_76 : f32
      linalg.yield %98 : f32
    } -> tensor<2x2x3x3xf32>
    %68 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%67 : tensor<2x2x3x3xf32>) outs(%59 : tensor<2x2x3x3xf32>) {
    ^bb0(%in: f32, %out: f32):
      %98 = arith.cmpf ugt, %in, %cst : f32
      %99 = arith.select %98, %in, %cst : f32
      linalg.yield %99 : f32
    } -> tensor<2x2x3x3xf32>
    %69 = tensor.empty() : tensor<2x8x3x3xf32>
    %70 = linalg.fill ins(%cst : f32) outs(%69 : tensor<2x8x3x3xf32>) -> tensor<2x8x3x3xf32>
    %71 = linalg.conv_2d_nchw_fchw {dilations = dense<1> : vector<2xi64>, strides = dense<1> : vector<2xi64>} ins(%68, %cst_15 : tensor<2x2x3x3xf32>, tensor<8x2x1x1xf32>) outs(%70 : tensor<2x8x3x3xf32>) -> tensor<2x8x3x3xf32>
    %72 = tensor.empty() : tensor<8xf32>
    %73 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%cst_13 : tensor<8xf32>) outs(%72 : tensor<8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %98 = arith.truncf %cst_40 : f64 to f32
      %99 = arith.addf %in, %98 : f32
      linalg.yield %99 : f32
    } -> tensor<8xf32>
    %74 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%73 : tensor<8xf32>) outs(%72 : tensor<8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %98 = math.rsqrt %in : f32
      linalg.yield %98 : f32
    } -> tensor<8xf32>
    %expanded_68 = tensor.expand_shape %cst_14 [[0, 1, 2]] output_shape [8, 1, 1] : tensor<8xf32> into tensor<8x1x1xf32>
    %expanded_69 = tensor.expand_shape %74 [[0, 1, 2]] output_shape [8, 1, 1] : tensor<8xf32> into tensor<8x1x1xf32>
    %75 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%71, %expanded_68 : tensor<2x8x3x3xf32>, tensor<8x1x1xf32>) outs(%69 : tensor<2x8x3x3xf32>) {
    ^bb0(%in: f32, %in_76: f32, %out: f32):
      %98 = arith.subf %in, %in_76 : f32
      linalg.yield %98 : f32
    } -> tensor<2x8x3x3xf32>
    %76 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%75, %expanded_69 : tensor<2x8x3x3xf32>, tensor<8x1x1xf32>) outs(%69 : tensor<2x8x3x3xf32>) {
    ^bb0(%in: f32, %in_76: f32, %out: f32):
      %98 = arith.mulf %in, %in_76 : f32
      linalg.yield %98 : f32
    } -> tensor<2x8x3x3xf32>
    %expanded_70 = tensor.expand_shape %cst_12 [[0, 1, 2]] output_shape [8, 1, 1] : tensor<8xf32> into tensor<8x1x1xf32>
    %77 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%76, %expanded_70 : tensor<2x8x3x3xf32>, tensor<8x1x1xf32>) outs(%69 : tensor<2x8x3x3xf32>) {
    ^bb0(%in: f32, %in_76: f32, %out: f32):
      %98 = arith.mulf %in, %in_76 : f32
      linalg.yield %98 : f32
    } -> tensor<2x8x3x3xf32>
    %expanded_71 = tensor.expand_shape %cst_11 [[0, 1, 2]] output_shape [8, 1, 1] : tensor<8xf32> into tensor<8x1x1xf32>
    %78 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%77, %expanded_71 : tensor<2x8x3x3xf32>, tensor<8x1x1xf32>) outs(%69 : tensor<2x8x3x3xf32>) {
    ^bb0(%in: f32, %in_76: f32, %out: f32):
      %98 = arith.addf %in, %in_76 : f32
      linalg.yield %98 : f32
    } -> tensor<2x8x3x3xf32>
    %79 = linalg.conv_2d_nchw_fchw {dilations = dense<1> : vector<2xi64>, strides = dense<2> : vector<2xi64>} ins(%49, %cst_10 : tensor<2x4x6x5xf32>, tensor<8x4x1x1xf32>) outs(%70 : tensor<2x8x3x3xf32>) -> tensor<2x8x3x3xf32>
    %80 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%cst_8 : tensor<8xf32>) outs(%72 : tensor<8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %98 = arith.truncf %cst_40 : f64 to f32
      %99 = arith.addf %in, %98 : f32
      linalg.yield %99 : f32
    } -> tensor<8xf32>
    %81 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%80 : tensor<8xf32>) outs(%72 : tensor<8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %98 = math.rsqrt %in : f32
      linalg.yield %98 : f32
    } -> tensor<8xf32>
    %expanded_72 = tensor.expand_shape %cst_9 [[0, 1, 2]] output_shape [8, 1, 1] : tensor<8xf32> into tensor<8x1x1xf32>
    %expanded_73 = tensor.expand_shape %81 [[0, 1, 2]] output_shape [8, 1, 1] : tensor<8xf32> into tensor<8x1x1xf32>
    %82 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%79, %expanded_72 : tensor<2x8x3x3xf32>, tensor<8x1x1xf32>) outs(%69 : tensor<2x8x3x3xf32>) {
    ^bb0(%in: f32, %in_76: f32, %out: f32):
      %98 = arith.subf %in, %in_76 : f32
      linalg.yield %98 : f32
    } -> tensor<2x8x3x3xf32>
    %83 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%82, %expanded_73 : tensor<2x8x3x3xf32>, tensor<8x1x1xf32>) outs(%69 : tensor<2x8x3x3xf32>) {
    ^bb0(%in: f32, %in_76: f32, %out: f32):
      %98 = arith.mulf %in, %in_76 : f32
      linalg.yield %98 : f32
    } -> tensor<2x8x3x3xf32>
    %expanded_74 = tensor.expand_shape %cst_7 [[0, 1, 2]] output_shape [8, 1, 1] : tensor<8xf32> into tensor<8x1x1xf32>
    %84 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%83, %expanded_74 : tensor<2x8x3x3xf32>, tensor<8x1x1xf32>) outs(%69 : tensor<2x8x3x3xf32>) {
    ^bb0(%in: f32, %in_76: f32, %out: f32):
      %98 = arith.mulf %in, %in_76 : f32
      linalg.yield %98 : f32
    } -> tensor<2x8x3x3xf32>
    %expanded_75 = tensor.expand_shape %cst_6 [[0, 1, 2]] output_shape [8, 1, 1] : tensor<8xf32> into tensor<8x1x1xf32>
    %85 = linalg.generic {indexing_maps = [#map1, #map2, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%84, %expanded_75 : tensor<2x8x3x3xf32>, tensor<8x1x1xf32>) outs(%69 : tensor<2x8x3x3xf32>) {
    ^bb0(%in: f32, %in_76: f32, %out: f32):
      %98 = arith.addf %in, %in_76 : f32
      linalg.yield %98 : f32
    } -> tensor<2x8x3x3xf32>
    %86 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%78, %85 : tensor<2x8x3x3xf32>, tensor<2x8x3x3xf32>) outs(%69 : tensor<2x8x3x3xf32>) {
    ^bb0(%in: f32, %in_76: f32, %out: f32):
      %98 = arith.addf %in, %in_76 : f32
      linalg.yield %98 : f32
    } -> tensor<2x8x3x3xf32>
    %87 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%86 : tensor<2x8x3x3xf32>) outs(%69 : tensor<2x8x3x3xf32>) {
    ^bb0(%in: f32, %out: f32):
      %98 = arith.cmpf ugt, %in, %cst : f32
      %99 = arith.select %98, %in, %cst : f32
      linalg.yield %99 : f32
    } -> tensor<2x8x3x3xf32>
    %88 = tensor.empty() : tensor<2x8x1x1xf32>
    %89 = linalg.fill ins(%cst : f32) outs(%88 : tensor<2x8x1x1xf32>) -> tensor<2x8x1x1xf32>
    %90 = linalg.generic {indexing_maps = [#map1, #map3], iterator_types = ["parallel", "parallel", "reduction", "reduction"]} ins(%87 : tensor<2x8x3x3xf32>) outs(%89 : tensor<2x8x1x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %98 = arith.addf %in, %out : f32
      linalg.yield %98 : f32
    } -> tensor<2x8x1x1xf32>
    %91 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%90 : tensor<2x8x1x1xf32>) outs(%88 : tensor<2x8x1x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %98 = arith.divf %in, %cst_44 : f32
      linalg.yield %98 : f32
    } -> tensor<2x8x1x1xf32>
    %collapsed = tensor.collapse_shape %91 [[0], [1, 2, 3]] : tensor<2x8x1x1xf32> into tensor<2x8xf32>
    %92 = tensor.empty() : tensor<8x5xf32>
    %transposed = linalg.transpose ins(%cst_5 : tensor<5x8xf32>) outs(%92 : tensor<8x5xf32>) permutation = [1, 0] 
    %93 = tensor.empty() : tensor<2x5xf32>
    %94 = linalg.fill ins(%cst : f32) outs(%93 : tensor<2x5xf32>) -> tensor<2x5xf32>
    %95 = linalg.matmul ins(%collapsed, %transposed : tensor<2x8xf32>, tensor<8x5xf32>) outs(%94 : tensor<2x5xf32>) -> tensor<2x5xf32>
    %96 = linalg.generic {indexing_maps = [#map4, #map5], iterator_types = ["parallel", "parallel"]} ins(%cst_4 : tensor<5xf32>) outs(%93 : tensor<2x5xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<2x5xf32>
    %97 = linalg.generic {indexing_maps = [#map5, #map5, #map5], iterator_types = ["parallel", "parallel"]} ins(%95, %96 : tensor<2x5xf32>, tensor<2x5xf32>) outs(%93 : tensor<2x5xf32>) {
    ^bb0(%in: f32, %in_76: f32, %out: f32):
      %98 = arith.addf %in, %in_76 : f32
      linalg.yield %98 : f32
    } -> tensor<2x5xf32>
    return %97 : tensor<2x5xf32>
  }
}

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_5_torch.float32: "0x04000000B87C6B3E2FCD81BEF8373139A3A4FABB24922C3E",
      torch_tensor_5_8_torch.float32: "0x04000000605108BEEFB5873E7FD90C3D88DFF93DFE079EBECF081BBEF16C13BC7FF617BD041B673EF883DABD0914973ECD0A8CBD86D00C3EA7E27EBEDBCC753D817BB0BE02509BBEE6B467BEE1B5CA3DFB7BE03CAD280C3D53691EBDF719983E9953B13EEFC0193EDEF48F3E38248FBCD01805BE70C48C3DAA0D6E3E8DD05FBD0EFE8ABECB1DEF3D2594B8BD70462EBEF7AB643E469D44BC44F34EBE43A258BE117AAA3E",
      torch_tensor_8_torch.float32_7: "0x040000000000000000000000000000000000000000000000000000000000000000000000",
      torch_tensor_8_torch.float32_6: "0x040000000000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F",
      torch_tensor_8_torch.float32_5: "0x040000000000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F",
      torch_tensor_8_torch.float32_4: "0x040000000000000000000000000000000000000000000000000000000000000000000000",
      torch_tensor_8_4_1_1_torch.float32: "0x04000000EB30F03EE788263FFC462FBE205636BE9C2210BFC44A363E1A2155BE6AD4163FCFCA10BF1A237FBEF2FFA9BDA83A41BF60111B3FCB2A12BFC208193F01C9B93EAB894DBF68432DBFD30F1CBF3067313FFFAD1CBF0C71823ED244AE3DBAE9B83E56B60B3E0687B1BE094BA13E81EBC13E288040BE442433BF2177463F9644A9BC",
      torch_tensor_8_torch.float32_3: "0x040000000000000000000000000000000000000000000000000000000000000000000000",
      torch_tensor_8_torch.float32_2: "0x040000000000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F",
      torch_tensor_8_torch.float32_1: "0x040000000000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F",
      torch_tensor_8_torch.float32: "0x040000000000000000000000000000000000000000000000000000000000000000000000",
      torch_tensor_8_2_1_1_torch.float32: "0x04000000E8DE1FBEF1C5A23E0FE7F13DE33A413EE38709BE3F35AC3D0835B5BEC7F3DABE3C0880BF2C4D913E9F26AD3E9F0253BE477EB33E3CFCB43FB5FD1B3EF443523E",
      torch_tensor_2_torch.float32_11: "0x040000000000000000000000",
      torch_tensor_2_torch.float32_10: "0x040000000000803F0000803F",
      torch_tensor_2_torch.float32_9: "0x040000000000803F0000803F",
      torch_tensor_2_torch.float32_8: "0x040000000000000000000000",
      torch_tensor_2_2_3_3_torch.float32: "0x0400000040D4223EEF8EB5B8A531043E10F623BEBA89E0BCF5968CBDEF1C59BD2CD3D1BCC58C1ABFB8F37A3E5365D5BE8BF692BEBE34473F6ADA9E3D6FCF2F3E814D0CBE108C8FBE600F163ED353D33ECB5B8BBDC4F1913CEECF19BE1883E23EEF21B6BE9C9599BEFA82283DC3B6E8BCA2B9E4BE16175EBC597B16BF4D24A53D962EDD3EB09FFC3D9EB00BBF5CD0903DFA035EBE",
      torch_tensor_2_torch.float32_7: "0x040000000000000000000000",
      torch_tensor_2_torch.float32_6: "0x040000000000803F0000803F",
      torch_tensor_2_torch.float32_5: "0x040000000000803F0000803F",
      torch_tensor_2_torch.float32_4: "0x040000000000000000000000",
      torch_tensor_2_4_1_1_torch.float32: "0x0400000025D9154017598A3F054C5E3E9FB35FBE1B73343DB14A5F3FB462893FCE8CB13E",
      torch_tensor_4_torch.float32_7: "0x0400000000000000000000000000000000000000",
      torch_tensor_4_torch.float32_6: "0x040000000000803F0000803F0000803F0000803F",
      torch_tensor_4_torch.float32_5: "0x040000000000803F0000803F0000803F0000803F",
      torch_tensor_4_torch.float32_4: "0x0400000000000000000000000000000000000000",
      torch_tensor_4_2_1_1_torch.float32: "0x04000000835E713EB17A72BE81DD143DF48ADA3F1257383F325B7F3E94A88C3E70BF763E",
      torch_tensor_4_torch.float32_3: "0x0400000000000000000000000000000000000000",
      torch_tensor_4_torch.float32_2: "0x040000000000803F0000803F0000803F0000803F",
      torch_tensor_4_torch.float32_1: "0x040000000000803F0000803F0000803F0000803F",
      torch_tensor_4_torch.float32: "0x0400000000000000000000000000000000000000",
      torch_tensor_4_1_1_1_torch.float32: "0x04000000050339BFDCF4CE3EE51C273FFDB89F3B",
      torch_tensor_1_1_3_3_torch.float32: "0x040000002445023FF7E981BEFBD7183F8159393FEB4DD9BD6972EFBEC5CA393E0ED5483FFAE25C3F",
      torch_tensor_1_2_1_1_torch.float32: "0x04000000686A1ABE0A84A03F",
      torch_tensor_2_torch.float32_3: "0x040000000000000000000000",
      torch_tensor_2_torch.float32_2: "0x040000000000803F0000803F",
      torch_tensor_2_torch.float32_1: "0x040000000000803F0000803F",
      torch_tensor_2_torch.float32: "0x040000000000000000000000",
      torch_tensor_2_3_7_7_torch.float32: "0x04000000E4A9133E7115433DF0F20E3E60B6FA3CA2D5543D83DA45BE8B670FBEECA84FBD25CE683E7975653DEA776E3EB65513BE93EAB13C9CC3A73B71943D3EF99A80BE9002AA3D2621B8BDFCDF923D1F97A43EA5751EBEFA69A93D732B05BEC7201ABD8751323E3D24733D3F3F343E6DE52BBEE669DDBD5C1D91BD9A6CE73D3AF68F3CFFFA133E92911EBD2A74BF3D07B90D3BA83891BEF6F8A3BD3BB409BC3C80983C38280E3E6834023E264FB2BD6FD4A0BC8C78903D16DBAFBE5BD73BBC9EA602BEDB4669BDA4CE87BD900F8EBCE25FA53D612ADABDE7FF823CA7ED023D1214E83DB5D5FFBCBB304A3EACC4E6BC706F0ABD07C7813DCF6E1F3EBC56443CA473033E36F90ABDB6908CBD9C8FC73D1E190B3DC28F34BEEA819C3E3B4CB03E6ACA8F3D9C21C43DF4E600BDD694943DAC6E7ABEF923E53D92842F3E3ADDAA3E63EBD43DC6CD463E422F033D3A03993E2EA94F3DA9794D3DCDF5A53D1B3B7BBD51A1C63DD5BA793D88B696BED5BF643D96B0003E725BACBD980CA83D41896ABD34DAC7BD65BF6A3EE00E74BD28D51DBC0EEE64BED60E26BE053C06BD8550FBBD937E473EFFBAC5BE45E86CBE46430BBE0290E8BDA1D3D33CD38602BE05C7ECBD167AD93C9E4F3D3E22E5DABD453EECBC2D6E503E106D683DEFE8B2BD1F778DBC757074BD735214BD041031BD54C3CDBDB41BA93D0FF33DBE6A0F2CBE8CB7E1BD5B0F65BEFF3DD83D9A3407BEB6F1A8BE1E303A3E3874A03D924958BE6E05FEBE823237BECBAEB23D9394BCBD46AF783ED18662BEF5F21E3C747660BEDED3953C820439BDF633B7BD815A05BD4AFE833DBADA693D6AB7E6BDA45FD63D56BC213EAD210DBE3755853E27462BBE9C31B83B383DA2BD196E303D80AB17BE0A211CBE54E844BDFBEF6ABD01F1863D92B58A3E4653813E5D8F6EBDB5811CBC52E4FCBDDA89113E9E224EBEE7FC99BD7C20A33D1E41A7BCF1F10CBE663061BE4E06D5BD3F9787BE956BB1BE76A01EBE874851BD7EB2B23E3253453D11E8053DACB9DE3DF419953C08B81EBE138DFD3C897B0F3D4CF1BEBDABFE09BE8F56D8BD7A3571BE94837D3E963747BEEAF23FBDB4C2C0BD462DFEBBB219ED3A871435BC5E81BC3DBAC138BE672EB6BA4791D1BCA402703E5A39333C1764433BFB9D2E3C1AA3783ECCE674BC5D979ABE7D29B6BCDBE381BDFA8A98BD5120AC3DEFB6193EFB9D2EBD2F01A0BE4104BA390EE4673D7D45693E1470E1BBBD4FAC3D42CBF73DBA513D3E9D0DCFBCE76536BD429964BDEF3E863EA34B5BBE6DD3CCBD731D543CBEB3D0BA3EDE8C3DC65894BD9F2FA83D3F34D33DEE9A973E3F61AD3DCE455ABD3C51FB3D6E6458BE9499183E7772BE3B6358D3BCE916D2BE357A023EFA4B823EFC7E9AB9CFDAA63CB403E23D6EA7173E67C1243D5DAE473E38EB95BD2BE2813D7C76D9BD398335BC1F1F2C3E2A412ABD83E4FD3D31F847BCC2B169BE8E7DCB3D2264F53D4219963DEE548E3CEDA6A8BD6C79F43D61BB4A3E71D9F13B5460B2BDDB3232BD8520AD3D3312AABE0BC7583EBCCB21BEC24C163E7FFC07BD8C8D5D3E18F6F43DD661A3BE144855BE9BF6523E84A18EBDBD88B03DA72242BD4D5C31BE362690BEB194D93DC0EA66BDDEF85EBE71107EBE5B3AB3BDB9FFC0BCCD5982BD"
    }
  }
#-}
