// RUN: opsmith -o %t %s
// RUN: FileCheck %s --input-file=%t

#l1 = #ttnn.buffer_type<l1>
#map = affine_map<(d0) -> (d0)>
!tile = !ttcore.tile<32x32,
  f32>
#l10 = #ttnn.buffer_type<dram>
#both = [#l1, // A comment with a ] in it.
  #map]
#layout = #ttnn.ttnn_layout<#both, memref<1x!tile, #l1>, "#l1", #l10>

// CHECK: #ttnn.ttnn_layout<[#ttnn.buffer_type<l1>, affine_map<(d0) -> (d0)>],
// CHECK-SAME: memref<1x!ttcore.tile<32x32, f32>, #ttnn.buffer_type<l1>>, "#l1", #ttnn.buffer_type<dram>>
// CHECK: note = #ttcore<space #ttnn.buffer_type<l1>>
func.func private @f(tensor<4xf32, #layout>) attributes {note = #ttcore<space #l1>}

#set = affine_set<(d0) : (d0 - 1 >= 0)>
// CHECK: note = #ttnn.guard<#set>
func.func private @g() attributes {note = #ttnn.guard<#set>}
