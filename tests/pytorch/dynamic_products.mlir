#map = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
module {
  func.func @main(%arg0: tensor<?x?x?xf32>, %arg1: tensor<?x?x?xf32>) -> tensor<?x?x?xf32> {
    %c1_i64 = arith.constant 1 : i64
    %c0_i64 = arith.constant 0 : i64
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %cst = arith.constant 0.000000e+00 : f32
    %dim = tensor.dim %arg0, %c0 : tensor<?x?x?xf32>
    %0 = arith.index_cast %dim : index to i64
    %dim_0 = tensor.dim %arg0, %c1 : tensor<?x?x?xf32>
    %1 = arith.index_cast %dim_0 : index to i64
    %dim_1 = tensor.dim %arg1, %c1 : tensor<?x?x?xf32>
    %2 = arith.index_cast %dim_1 : index to i64
    %dim_2 = tensor.dim %arg1, %c2 : tensor<?x?x?xf32>
    %3 = arith.index_cast %dim_2 : index to i64
    %4 = arith.cmpi sge, %0, %c0_i64 : i64
    cf.assert %4, "unimplemented: dynamic negative broadcast sizes"
    %5 = arith.cmpi sge, %1, %c0_i64 : i64
    cf.assert %5, "unimplemented: dynamic negative broadcast sizes"
    %6 = arith.cmpi sge, %2, %c0_i64 : i64
    cf.assert %6, "unimplemented: dynamic negative broadcast sizes"
    %7 = tensor.empty(%dim, %dim_0, %dim_1) : tensor<?x?x?xf32>
    %8 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel", "parallel", "parallel"]} outs(%7 : tensor<?x?x?xf32>) {
    ^bb0(%out: f32):
      %65 = linalg.index 0 : index
      %66 = linalg.index 1 : index
      %67 = linalg.index 2 : index
      %68 = arith.cmpi eq, %dim, %c1 : index
      %69 = arith.select %68, %c0, %65 : index
      %70 = arith.cmpi eq, %dim_0, %c1 : index
      %71 = arith.select %70, %c0, %66 : index
      %dim_7 = tensor.dim %arg0, %c2 : tensor<?x?x?xf32>
      %72 = arith.cmpi eq, %dim_7, %c1 : index
      %73 = arith.select %72, %c0, %67 : index
      %extracted = tensor.extract %arg0[%69, %71, %73] : tensor<?x?x?xf32>
      linalg.yield %extracted : f32
    } -> tensor<?x?x?xf32>
    %9 = arith.cmpi slt, %0, %c0_i64 : i64
    %10 = arith.select %9, %c1_i64, %0 : i64
    %11 = arith.extui %9 : i1 to i64
    %12 = arith.muli %10, %1 : i64
    %13 = arith.addi %11, %c1_i64 : i64
    %14 = arith.cmpi slt, %1, %c0_i64 : i64
    %15 = arith.select %14, %10, %12 : i64
    %16 = arith.select %14, %13, %11 : i64
    %17 = arith.muli %15, %2 : i64
    %18 = arith.addi %16, %c1_i64 : i64
    %19 = arith.cmpi slt, %2, %c0_i64 : i64
    %20 = arith.select %19, %15, %17 : i64
    %21 = arith.select %19, %18, %16 : i64
    %22 = arith.cmpi sle, %21, %c1_i64 : i64
    cf.assert %22, "must have at most one inferred (negative) dimension"
    %23 = arith.muli %0, %1 : i64
    %24 = arith.muli %23, %2 : i64
    %25 = arith.divsi %24, %20 : i64
    %26 = arith.select %9, %25, %0 : i64
    %27 = arith.select %14, %25, %1 : i64
    %28 = arith.select %19, %25, %2 : i64
    %from_elements = tensor.from_elements %26, %27, %28 : tensor<3xi64>
    %reshape = tensor.reshape %8(%from_elements) : (tensor<?x?x?xf32>, tensor<3xi64>) -> tensor<?x?x?xf32>
    cf.assert %4, "unimplemented: dynamic negative broadcast sizes"
    cf.assert %6, "unimplemented: dynamic negative broadcast sizes"
    %29 = arith.cmpi sge, %3, %c0_i64 : i64
    cf.assert %29, "unimplemented: dynamic negative broadcast sizes"
    %30 = tensor.empty(%dim, %dim_1, %dim_2) : tensor<?x?x?xf32>
    %31 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel", "parallel", "parallel"]} outs(%30 : tensor<?x?x?xf32>) {
    ^bb0(%out: f32):
      %65 = linalg.index 0 : index
      %66 = linalg.index 1 : index
      %67 = linalg.index 2 : index
      %dim_7 = tensor.dim %arg1, %c0 : tensor<?x?x?xf32>
      %68 = arith.cmpi eq, %dim_7, %c1 : index
      %69 = arith.select %68, %c0, %65 : index
      %70 = arith.cmpi eq, %dim_1, %c1 : index
      %71 = arith.select %70, %c0, %66 : index
      %72 = arith.cmpi eq, %dim_2, %c1 : index
      %73 = arith.select %72, %c0, %67 : index
      %extracted = tensor.extract %arg1[%69, %71, %73] : tensor<?x?x?xf32>
      linalg.yield %extracted : f32
    } -> tensor<?x?x?xf32>
    %32 = arith.muli %10, %2 : i64
    %33 = arith.select %19, %10, %32 : i64
    %34 = arith.select %19, %13, %11 : i64
    %35 = arith.muli %33, %3 : i64
    %36 = arith.addi %34, %c1_i64 : i64
    %37 = arith.cmpi slt, %3, %c0_i64 : i64
    %38 = arith.select %37, %33, %35 : i64
    %39 = arith.select %37, %36, %34 : i64
    %40 = arith.cmpi sle, %39, %c1_i64 : i64
    cf.assert %40, "must have at most one inferred (negative) dimension"
    %41 = arith.muli %0, %2 : i64
    %42 = arith.muli %41, %3 : i64
    %43 = arith.divsi %42, %38 : i64
    %44 = arith.select %9, %43, %0 : i64
    %45 = arith.select %19, %43, %2 : i64
    %46 = arith.select %37, %43, %3 : i64
    %from_elements_3 = tensor.from_elements %44, %45, %46 : tensor<3xi64>
    %reshape_4 = tensor.reshape %31(%from_elements_3) : (tensor<?x?x?xf32>, tensor<3xi64>) -> tensor<?x?x?xf32>
    %47 = arith.index_cast %26 : i64 to index
    %48 = arith.index_cast %27 : i64 to index
    %49 = arith.index_cast %46 : i64 to index
    %50 = arith.cmpi eq, %26, %44 : i64
    cf.assert %50, "mismatching contracting dimension"
    %51 = arith.cmpi eq, %28, %45 : i64
    cf.assert %51, "mismatching contracting dimension"
    %52 = tensor.empty(%47, %48, %49) : tensor<?x?x?xf32>
    %53 = linalg.fill ins(%cst : f32) outs(%52 : tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
    %54 = linalg.batch_matmul ins(%reshape, %reshape_4 : tensor<?x?x?xf32>, tensor<?x?x?xf32>) outs(%53 : tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
    %55 = arith.muli %15, %3 : i64
    %56 = arith.select %37, %15, %55 : i64
    %57 = arith.select %37, %18, %16 : i64
    %58 = arith.cmpi sle, %57, %c1_i64 : i64
    cf.assert %58, "must have at most one inferred (negative) dimension"
    %59 = arith.muli %26, %27 : i64
    %60 = arith.muli %59, %46 : i64
    %61 = arith.divsi %60, %56 : i64
    %62 = arith.select %9, %61, %0 : i64
    %63 = arith.select %14, %61, %1 : i64
    %64 = arith.select %37, %61, %3 : i64
    %from_elements_5 = tensor.from_elements %62, %63, %64 : tensor<3xi64>
    %reshape_6 = tensor.reshape %54(%from_elements_5) : (tensor<?x?x?xf32>, tensor<3xi64>) -> tensor<?x?x?xf32>
    return %reshape_6 : tensor<?x?x?xf32>
  }
}
