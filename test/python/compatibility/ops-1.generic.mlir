#map = affine_map<()[s0, s1] -> (s0, s1)>
#map1 = affine_map<()[s0, s1] -> (2)>
#map2 = affine_map<()[s0, s1] -> (s0)>
#map3 = affine_map<()[s0, s1] -> (2, s1 * 2 - s1 floordiv 2 + s1 mod 3 + s1 ceildiv 4)>
#map4 = affine_map<()[s0, s1] -> (4, 4)>
#map5 = affine_map<() -> (4, 8)>
#map6 = affine_map<() -> (3)>
#map7 = affine_map<() -> (8)>
#map8 = affine_map<() -> (2, 4)>
#map9 = affine_map<() -> (10, 8)>
#map10 = affine_map<() -> (2, 8)>
#map11 = affine_map<() -> (8, 8)>
#map12 = affine_map<() -> (4, 4)>
#map13 = affine_map<() -> (16)>
#map14 = affine_map<() -> (2, 2, 4)>
#map15 = affine_map<() -> (2, 8, 8)>
"builtin.module"() ({
  "kernel.func"() <{parameters = [#kernel.parameter<"x", in, #map, i32>, #kernel.parameter<"order", in, #map1, ui8>, #kernel.parameter<"sums", out, #map2, i32>, #kernel.parameter<"windows", out, #map3, i32>, #kernel.parameter<"counts", inout, #map4, i32>], size_names = ["M", "N"], sym_name = "structure"}> ({
  ^bb0(%arg59: !kernel.ref<?x?xi32>, %arg60: !kernel.ref<2xi8>, %arg61: !kernel.ref<?xi32>, %arg62: !kernel.ref<2x?xi32>, %arg63: !kernel.ref<4x4xi32>):
    %140 = "kernel.size"() <{size_name = "M"}> : () -> index
    %141 = "kernel.dim"(%arg59) <{dim = 1 : i64}> : (!kernel.ref<?x?xi32>) -> index
    %142 = "arith.constant"() <{value = 0 : index}> : () -> index
    %143 = "arith.constant"() <{value = 4 : index}> : () -> index
    %144 = "arith.ceildivsi"(%140, %143) : (index, index) -> index
    %145 = "arith.ceildivsi"(%141, %143) : (index, index) -> index
    %146 = "kernel.temporary"(%140) : (index) -> !kernel.ref<?xi32>
    %147 = "kernel.block_spec"(%arg59) <{dims = [#kernel.block_dim<blocked, 4, 0, 0>, #kernel.block_dim<blocked, 4, 0, 0>]}> ({
    ^bb0(%arg80: index, %arg81: index):
      "kernel.yield"(%arg80, %arg81) : (index, index) -> ()
    }) : (!kernel.ref<?x?xi32>) -> !kernel.spec<4x4xi32>
    %148 = "kernel.block_spec"(%146) <{dims = [#kernel.block_dim<blocked, 4, 0, 0>]}> ({
    ^bb0(%arg78: index, %arg79: index):
      "kernel.yield"(%arg78) : (index) -> ()
    }) : (!kernel.ref<?xi32>) -> !kernel.spec<4xi32>
    "kernel.grid"(%144, %145, %147, %148) <{axis_kinds = [#kernel.axis<parallel>, #kernel.axis<sequential>], operandSegmentSizes = array<i32: 2, 2>}> ({
    ^bb0(%arg71: index, %arg72: index, %arg73: !kernel.ref<4x4xi32>, %arg74: !kernel.ref<4xi32>, %arg75: !kernel.ref<4xi32>):
      %163 = "arith.cmpi"(%arg72, %142) <{predicate = 0 : i64}> : (index, index) -> i1
      "scf.if"(%163) ({
        %169 = "arith.constant"() <{value = dense<0> : tensor<4xi32>}> : () -> tensor<4xi32>
        "kernel.store"(%169, %arg75) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>}> : (tensor<4xi32>, !kernel.ref<4xi32>) -> ()
        "scf.yield"() : () -> ()
      }, {
      }) : (i1) -> ()
      %164 = "kernel.load"(%arg73) <{operandSegmentSizes = array<i32: 1, 0, 0, 0>}> : (!kernel.ref<4x4xi32>) -> tensor<4x4xi32>
      %165 = "kernel.reduce"(%164) <{dims = array<i64: 1>}> ({
      ^bb0(%arg76: i32, %arg77: i32):
        %168 = "arith.addi"(%arg76, %arg77) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
        "kernel.yield"(%168) : (i32) -> ()
      }) : (tensor<4x4xi32>) -> tensor<4xi32>
      %166 = "kernel.load"(%arg75) <{operandSegmentSizes = array<i32: 1, 0, 0, 0>}> : (!kernel.ref<4xi32>) -> tensor<4xi32>
      %167 = "arith.addi"(%166, %165) <{overflowFlags = #arith.overflow<none>}> : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
      "kernel.store"(%167, %arg75) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>}> : (tensor<4xi32>, !kernel.ref<4xi32>) -> ()
      "kernel.store"(%167, %arg74) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>}> : (tensor<4xi32>, !kernel.ref<4xi32>) -> ()
    }) : (index, index, !kernel.spec<4x4xi32>, !kernel.spec<4xi32>) -> ()
    "kernel.grid"() <{axis_kinds = [], operandSegmentSizes = array<i32: 0, 0>}> ({
      "kernel.copy"(%146, %arg61) : (!kernel.ref<?xi32>, !kernel.ref<?xi32>) -> ()
    }) : () -> ()
    %149 = "kernel.block_spec"(%arg59) <{dims = [#kernel.block_dim<squeezed, 1, 0, 0>, #kernel.block_dim<element, 16, 1, 15>]}> ({
    ^bb0(%arg70: index):
      %161 = "kernel.load"(%arg60, %arg70) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>}> : (!kernel.ref<2xi8>, index) -> i8
      %162 = "arith.index_castui"(%161) : (i8) -> index
      "kernel.yield"(%162, %arg70) : (index, index) -> ()
    }) : (!kernel.ref<?x?xi32>) -> !kernel.spec<16xi32>
    %150 = "kernel.block_spec"(%arg62) <{dims = [#kernel.block_dim<squeezed, 1, 0, 0>, #kernel.block_dim<blocked, 16, 0, 0>]}> ({
    ^bb0(%arg69: index):
      %160 = "arith.constant"() <{value = 0 : index}> : () -> index
      "kernel.yield"(%arg69, %160) : (index, index) -> ()
    }) : (!kernel.ref<2x?xi32>) -> !kernel.spec<16xi32>
    %151 = "arith.constant"() <{value = 2 : index}> : () -> index
    "kernel.grid"(%151, %149, %150) <{axis_kinds = [#kernel.axis<undeclared>], operandSegmentSizes = array<i32: 1, 2>}> ({
    ^bb0(%arg66: index, %arg67: !kernel.ref<16xi32>, %arg68: !kernel.ref<16xi32>):
      %159 = "kernel.load"(%arg67) <{operandSegmentSizes = array<i32: 1, 0, 0, 0>}> : (!kernel.ref<16xi32>) -> tensor<16xi32>
      "kernel.store"(%159, %arg68) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>}> : (tensor<16xi32>, !kernel.ref<16xi32>) -> ()
    }) : (index, !kernel.spec<16xi32>, !kernel.spec<16xi32>) -> ()
    %152 = "arith.constant"() <{value = 4 : index}> : () -> index
    %153 = "arith.constant"() <{value = 4 : index}> : () -> index
    "kernel.grid"(%152, %153) <{axis_kinds = [#kernel.axis<parallel>, #kernel.axis<parallel>], operandSegmentSizes = array<i32: 2, 0>, order = #kernel.snake<minor 1, width 2>, persistent}> ({
    ^bb0(%arg64: index, %arg65: index):
      %154 = "arith.muli"(%arg64, %arg65) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %155:2 = "kernel.planar_snake"(%154, %143, %141) <{minor = 0 : i64, width = 3 : i64}> : (index, index, index) -> (index, index)
      %156 = "kernel.load"(%arg59, %155#0, %155#1) <{operandSegmentSizes = array<i32: 1, 2, 0, 0>}> : (!kernel.ref<?x?xi32>, index, index) -> i32
      %157 = "kernel.load"(%arg63, %arg64, %arg65) <{operandSegmentSizes = array<i32: 1, 2, 0, 0>}> : (!kernel.ref<4x4xi32>, index, index) -> i32
      %158 = "arith.addi"(%157, %156) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      "kernel.store"(%158, %arg63, %arg64, %arg65) <{operandSegmentSizes = array<i32: 1, 1, 2, 0>}> : (i32, !kernel.ref<4x4xi32>, index, index) -> ()
    }) : (index, index) -> ()
  }) : () -> ()
  "kernel.func"() <{parameters = [#kernel.parameter<"x", in, #map5, i32>, #kernel.parameter<"copy", out, #map5, i32>, #kernel.parameter<"walk", out, #map6, i64>], size_names = [], sym_name = "schedules"}> ({
  ^bb0(%arg45: !kernel.ref<4x8xi32>, %arg46: !kernel.ref<4x8xi32>, %arg47: !kernel.ref<3xi64>):
    %125 = "arith.constant"() <{value = 0 : index}> : () -> index
    %126 = "arith.constant"() <{value = 1 : index}> : () -> index
    %127 = "arith.constant"() <{value = 3 : index}> : () -> index
    %128 = "arith.constant"() <{value = 4 : index}> : () -> index
    %129 = "arith.constant"() <{value = 8 : index}> : () -> index
    %130 = "kernel.num_workers"() : () -> index
    "kernel.grid"(%130) <{axis_kinds = [#kernel.axis<parallel>], operandSegmentSizes = array<i32: 1, 0>}> ({
    ^bb0(%arg54: index):
      "kernel.nd_loop"(%128, %129, %arg54, %130) <{operandSegmentSizes = array<i32: 2, 1, 1, 0>}> ({
      ^bb0(%arg55: index, %arg56: index, %arg57: index, %arg58: index):
        %139 = "kernel.load"(%arg45, %arg55, %arg56) <{operandSegmentSizes = array<i32: 1, 2, 0, 0>}> : (!kernel.ref<4x8xi32>, index, index) -> i32
        "kernel.store"(%139, %arg46, %arg55, %arg56) <{operandSegmentSizes = array<i32: 1, 1, 2, 0>}> : (i32, !kernel.ref<4x8xi32>, index, index) -> ()
        "kernel.yield"() : () -> ()
      }) : (index, index, index, index) -> ()
    }) : (index) -> ()
    %131 = "arith.constant"() <{value = 3 : index}> : () -> index
    "kernel.grid"(%131) <{axis_kinds = [#kernel.axis<undeclared>], operandSegmentSizes = array<i32: 1, 0>}> ({
    ^bb0(%arg48: index):
      %132 = "kernel.nd_loop"(%128, %129, %arg48, %127, %125) <{operandSegmentSizes = array<i32: 2, 1, 1, 1>, tiling = array<i64: 2, 4>}> ({
      ^bb0(%arg49: index, %arg50: index, %arg51: index, %arg52: index, %arg53: index):
        %134 = "arith.muli"(%arg53, %127) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
        %135 = "arith.muli"(%arg49, %arg52) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
        %136 = "arith.xori"(%arg50, %arg51) : (index, index) -> index
        %137 = "arith.addi"(%135, %136) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
        %138 = "arith.addi"(%134, %137) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
        "kernel.yield"(%138) : (index) -> ()
      }) : (index, index, index, index, index) -> index
      %133 = "arith.index_cast"(%132) : (index) -> i64
      "kernel.store"(%133, %arg47, %arg48) <{operandSegmentSizes = array<i32: 1, 1, 1, 0>}> : (i64, !kernel.ref<3xi64>, index) -> ()
    }) : (index) -> ()
  }) : () -> ()
  "kernel.func"() <{parameters = [#kernel.parameter<"x", in, #map5, i32>, #kernel.parameter<"gathered", out, #map7, i32>, #kernel.parameter<"edge", out, #map8, i32>, #kernel.parameter<"scattered", inout, #map7, i32>, #kernel.parameter<"cells", inout, #map9, i32>, #kernel.parameter<"before", out, #map10, i32>], size_names = [], sym_name = "memory"}> ({
  ^bb0(%arg38: !kernel.ref<4x8xi32>, %arg39: !kernel.ref<8xi32>, %arg40: !kernel.ref<2x4xi32>, %arg41: !kernel.ref<8xi32>, %arg42: !kernel.ref<10x8xi32>, %arg43: !kernel.ref<2x8xi32>):
    %89 = "arith.constant"() <{value = 1 : index}> : () -> index
    "kernel.grid"(%89) <{axis_kinds = [#kernel.axis<undeclared>], operandSegmentSizes = array<i32: 1, 0>}> ({
    ^bb0(%arg44: index):
      %90 = "kernel.iota"() <{dim = 0 : i64}> : () -> tensor<8xi32>
      %91 = "arith.constant"() <{value = dense<5> : tensor<8xi32>}> : () -> tensor<8xi32>
      %92 = "arith.constant"() <{value = dense<7> : tensor<8xi32>}> : () -> tensor<8xi32>
      %93 = "arith.subi"(%92, %90) <{overflowFlags = #arith.overflow<none>}> : (tensor<8xi32>, tensor<8xi32>) -> tensor<8xi32>
      %94 = "arith.cmpi"(%90, %91) <{predicate = 2 : i64}> : (tensor<8xi32>, tensor<8xi32>) -> tensor<8xi1>
      %95 = "arith.constant"() <{value = 1 : index}> : () -> index
      %96 = "kernel.load"(%arg38, %95, %93, %94, %92) <{operandSegmentSizes = array<i32: 1, 2, 1, 1>}> : (!kernel.ref<4x8xi32>, index, tensor<8xi32>, tensor<8xi1>, tensor<8xi32>) -> tensor<8xi32>
      %97 = "kernel.scratch"() : () -> !kernel.ref<8xi32>
      "kernel.store"(%96, %97) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>}> : (tensor<8xi32>, !kernel.ref<8xi32>) -> ()
      "kernel.copy"(%97, %arg39) : (!kernel.ref<8xi32>, !kernel.ref<8xi32>) -> ()
      "kernel.store"(%96, %arg41, %93, %94) <{operandSegmentSizes = array<i32: 1, 1, 1, 1>}> : (tensor<8xi32>, !kernel.ref<8xi32>, tensor<8xi32>, tensor<8xi1>) -> ()
      %98 = "kernel.dim"(%arg40) <{dim = 1 : i64}> : (!kernel.ref<2x4xi32>) -> index
      %99 = "kernel.view"(%arg38, %arg44, %98) <{dropped = array<i1: false, false>, operandSegmentSizes = array<i32: 1, 1, 1>, padded, static_offsets = array<i64: -9223372036854775808, 3>, steps = array<i64: 3, 2>}> : (!kernel.ref<4x8xi32>, index, index) -> !kernel.ref<2x?xi32>
      "kernel.copy"(%99, %arg40) : (!kernel.ref<2x?xi32>, !kernel.ref<2x4xi32>) -> ()
      %100 = "arith.constant"() <{value = 0 : index}> : () -> index
      %101 = "kernel.atomic"(%96, %arg42, %100, %90, %94) <{kind = #kernel<atomic_kind add>, operandSegmentSizes = array<i32: 1, 1, 2, 1>}> : (tensor<8xi32>, !kernel.ref<10x8xi32>, index, tensor<8xi32>, tensor<8xi1>) -> tensor<8xi32>
      %102 = "arith.constant"() <{value = 1 : index}> : () -> index
      %103 = "kernel.atomic"(%96, %arg42, %102, %90) <{kind = #kernel<atomic_kind min>, operandSegmentSizes = array<i32: 1, 1, 2, 0>}> : (tensor<8xi32>, !kernel.ref<10x8xi32>, index, tensor<8xi32>) -> tensor<8xi32>
      %104 = "arith.constant"() <{value = 2 : index}> : () -> index
      %105 = "kernel.atomic"(%96, %arg42, %104, %90) <{kind = #kernel<atomic_kind max>, operandSegmentSizes = array<i32: 1, 1, 2, 0>}> : (tensor<8xi32>, !kernel.ref<10x8xi32>, index, tensor<8xi32>) -> tensor<8xi32>
      %106 = "arith.constant"() <{value = 3 : index}> : () -> index
      %107 = "kernel.atomic"(%96, %arg42, %106, %90) <{kind = #kernel<atomic_kind umin>, operandSegmentSizes = array<i32: 1, 1, 2, 0>}> : (tensor<8xi32>, !kernel.ref<10x8xi32>, index, tensor<8xi32>) -> tensor<8xi32>
      %108 = "arith.constant"() <{value = 4 : index}> : () -> index
      %109 = "kernel.atomic"(%96, %arg42, %108, %90) <{kind = #kernel<atomic_kind umax>, operandSegmentSizes = array<i32: 1, 1, 2, 0>}> : (tensor<8xi32>, !kernel.ref<10x8xi32>, index, tensor<8xi32>) -> tensor<8xi32>
      %110 = "arith.constant"() <{value = 5 : index}> : () -> index
      %111 = "kernel.atomic"(%96, %arg42, %110, %90) <{kind = #kernel<atomic_kind and>, operandSegmentSizes = array<i32: 1, 1, 2, 0>}> : (tensor<8xi32>, !kernel.ref<10x8xi32>, index, tensor<8xi32>) -> tensor<8xi32>
      %112 = "arith.constant"() <{value = 6 : index}> : () -> index
      %113 = "kernel.atomic"(%96, %arg42, %112, %90) <{kind = #kernel<atomic_kind or>, operandSegmentSizes = array<i32: 1, 1, 2, 0>}> : (tensor<8xi32>, !kernel.ref<10x8xi32>, index, tensor<8xi32>) -> tensor<8xi32>
      %114 = "arith.constant"() <{value = 7 : index}> : () -> index
      %115 = "kernel.atomic"(%96, %arg42, %114, %90) <{kind = #kernel<atomic_kind xor>, operandSegmentSizes = array<i32: 1, 1, 2, 0>}> : (tensor<8xi32>, !kernel.ref<10x8xi32>, index, tensor<8xi32>) -> tensor<8xi32>
      %116 = "arith.constant"() <{value = 8 : index}> : () -> index
      %117 = "kernel.atomic"(%96, %arg42, %116, %90) <{kind = #kernel<atomic_kind exchange>, operandSegmentSizes = array<i32: 1, 1, 2, 0>}> : (tensor<8xi32>, !kernel.ref<10x8xi32>, index, tensor<8xi32>) -> tensor<8xi32>
      %118 = "arith.constant"() <{value = 9 : index}> : () -> index
      %119 = "kernel.load"(%arg42, %118, %90) <{operandSegmentSizes = array<i32: 1, 2, 0, 0>}> : (!kernel.ref<10x8xi32>, index, tensor<8xi32>) -> tensor<8xi32>
      %120 = "arith.select"(%94, %119, %92) : (tensor<8xi1>, tensor<8xi32>, tensor<8xi32>) -> tensor<8xi32>
      %121 = "arith.constant"() <{value = 9 : index}> : () -> index
      %122 = "kernel.atomic_cas"(%120, %96, %arg42, %121, %90) <{operandSegmentSizes = array<i32: 1, 1, 1, 2, 0>}> : (tensor<8xi32>, tensor<8xi32>, !kernel.ref<10x8xi32>, index, tensor<8xi32>) -> tensor<8xi32>
      %123 = "kernel.view"(%arg43) <{dropped = array<i1: true, false>, operandSegmentSizes = array<i32: 1, 0, 0>, static_offsets = array<i64: 0, 0>, steps = array<i64: 1, 1>}> : (!kernel.ref<2x8xi32>) -> !kernel.ref<8xi32>
      "kernel.store"(%101, %123) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>}> : (tensor<8xi32>, !kernel.ref<8xi32>) -> ()
      %124 = "arith.constant"() <{value = 1 : index}> : () -> index
      "kernel.store"(%122, %arg43, %124, %90) <{operandSegmentSizes = array<i32: 1, 1, 2, 0>}> : (tensor<8xi32>, !kernel.ref<2x8xi32>, index, tensor<8xi32>) -> ()
    }) : (index) -> ()
  }) : () -> ()
  "kernel.func"() <{parameters = [#kernel.parameter<"x", in, #map5, i16>, #kernel.parameter<"joined", out, #map11, i16>, #kernel.parameter<"picked", out, #map7, i16>], size_names = [], sym_name = "shapes"}> ({
  ^bb0(%arg34: !kernel.ref<4x8xi16>, %arg35: !kernel.ref<8x8xi16>, %arg36: !kernel.ref<8xi16>):
    %71 = "arith.constant"() <{value = 1 : index}> : () -> index
    "kernel.grid"(%71) <{axis_kinds = [#kernel.axis<undeclared>], operandSegmentSizes = array<i32: 1, 0>}> ({
    ^bb0(%arg37: index):
      %72 = "kernel.load"(%arg34) <{operandSegmentSizes = array<i32: 1, 0, 0, 0>}> : (!kernel.ref<4x8xi16>) -> tensor<4x8xi16>
      %73 = "kernel.transpose"(%72) <{permutation = array<i64: 1, 0>}> : (tensor<4x8xi16>) -> tensor<8x4xi16>
      %74 = "kernel.reshape"(%73) : (tensor<8x4xi16>) -> tensor<4x8xi16>
      %75 = "arith.constant"() <{value = 1 : index}> : () -> index
      %76 = "kernel.slice"(%72, %arg37, %75) <{steps = array<i64: 1, 2>}> : (tensor<4x8xi16>, index, index) -> tensor<2x4xi16>
      %77 = "arith.constant"() <{value = 1 : index}> : () -> index
      %78 = "arith.constant"() <{value = 9 : index}> : () -> index
      %79 = "kernel.update_slice"(%76, %74, %77, %78) : (tensor<2x4xi16>, tensor<4x8xi16>, index, index) -> tensor<4x8xi16>
      %80 = "kernel.iota"() <{dim = 0 : i64}> : () -> tensor<8xi16>
      %81 = "kernel.broadcast"(%80) <{dims = array<i64: 1>}> : (tensor<8xi16>) -> tensor<4x8xi16>
      %82 = "arith.constant"() <{value = 2 : index}> : () -> index
      %83 = "arith.constant"() <{value = 3 : index}> : () -> index
      %84 = "kernel.gather"(%72, %82, %83) : (tensor<4x8xi16>, index, index) -> i16
      %85 = "kernel.broadcast"(%84) <{dims = array<i64>}> : (i16) -> tensor<4x8xi16>
      %86 = "arith.addi"(%81, %85) <{overflowFlags = #arith.overflow<none>}> : (tensor<4x8xi16>, tensor<4x8xi16>) -> tensor<4x8xi16>
      %87 = "kernel.concatenate"(%79, %86) <{dim = 0 : i64}> : (tensor<4x8xi16>, tensor<4x8xi16>) -> tensor<8x8xi16>
      "kernel.store"(%87, %arg35) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>}> : (tensor<8x8xi16>, !kernel.ref<8x8xi16>) -> ()
      %88 = "kernel.gather"(%72, %80, %80) : (tensor<4x8xi16>, tensor<8xi16>, tensor<8xi16>) -> tensor<8xi16>
      "kernel.store"(%88, %arg36) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>}> : (tensor<8xi16>, !kernel.ref<8xi16>) -> ()
    }) : (index) -> ()
  }) : () -> ()
  "kernel.func"() <{parameters = [#kernel.parameter<"x", in, #map5, f32>, #kernel.parameter<"bytes", in, #map5, i8>, #kernel.parameter<"floats", out, #map11, f32>, #kernel.parameter<"integers", out, #map12, i32>, #kernel.parameter<"extremes", out, #map7, f64>, #kernel.parameter<"running", out, #map5, f16>, #kernel.parameter<"places", out, #map13, i32>, #kernel.parameter<"mapped", out, #map5, i8>], size_names = [], sym_name = "compute"}> ({
  ^bb0(%arg15: !kernel.ref<4x8xf32>, %arg16: !kernel.ref<4x8xi8>, %arg17: !kernel.ref<8x8xf32>, %arg18: !kernel.ref<4x4xi32>, %arg19: !kernel.ref<8xf64>, %arg20: !kernel.ref<4x8xf16>, %arg21: !kernel.ref<16xi32>, %arg22: !kernel.ref<4x8xi8>):
    "kernel.grid"() <{axis_kinds = [], operandSegmentSizes = array<i32: 0, 0>}> ({
      %44 = "kernel.load"(%arg15) <{operandSegmentSizes = array<i32: 1, 0, 0, 0>}> : (!kernel.ref<4x8xf32>) -> tensor<4x8xf32>
      %45 = "kernel.load"(%arg16) <{operandSegmentSizes = array<i32: 1, 0, 0, 0>}> : (!kernel.ref<4x8xi8>) -> tensor<4x8xi8>
      %46 = "arith.constant"() <{value = dense<1.000000e+00> : tensor<8x8xf32>}> : () -> tensor<8x8xf32>
      %47 = "kernel.dot"(%44, %44, %46) <{lhs_transposed, tf32}> : (tensor<4x8xf32>, tensor<4x8xf32>, tensor<8x8xf32>) -> tensor<8x8xf32>
      "kernel.store"(%47, %arg17) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>}> : (tensor<8x8xf32>, !kernel.ref<8x8xf32>) -> ()
      %48 = "kernel.dot"(%45, %45) <{lhs_unsigned, rhs_transposed}> : (tensor<4x8xi8>, tensor<4x8xi8>) -> tensor<4x4xi32>
      %49 = "kernel.dot"(%45, %45, %48) <{lhs_unsigned, rhs_transposed, rhs_unsigned}> : (tensor<4x8xi8>, tensor<4x8xi8>, tensor<4x4xi32>) -> tensor<4x4xi32>
      "kernel.store"(%49, %arg18) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>}> : (tensor<4x4xi32>, !kernel.ref<4x4xi32>) -> ()
      %50:2 = "kernel.reduce"(%44, %44) <{dims = array<i64: 0>}> ({
      ^bb0(%arg30: f32, %arg31: f32, %arg32: f32, %arg33: f32):
        %69 = "arith.minimumf"(%arg30, %arg32) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
        %70 = "arith.maximumf"(%arg31, %arg33) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
        "kernel.yield"(%69, %70) : (f32, f32) -> ()
      }) : (tensor<4x8xf32>, tensor<4x8xf32>) -> (tensor<8xf32>, tensor<8xf32>)
      %51 = "arith.subf"(%50#1, %50#0) <{fastmath = #arith.fastmath<none>}> : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32>
      %52 = "arith.extf"(%51) : (tensor<8xf32>) -> tensor<8xf64>
      "kernel.store"(%52, %arg19) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>}> : (tensor<8xf64>, !kernel.ref<8xf64>) -> ()
      %53 = "kernel.scan"(%44) <{dim = 1 : i64, reverse}> ({
      ^bb0(%arg28: f32, %arg29: f32):
        %68 = "arith.addf"(%arg28, %arg29) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
        "kernel.yield"(%68) : (f32) -> ()
      }) : (tensor<4x8xf32>) -> tensor<4x8xf32>
      %54 = "math.absf"(%53) <{fastmath = #arith.fastmath<none>}> : (tensor<4x8xf32>) -> tensor<4x8xf32>
      %55 = "arith.truncf"(%54) : (tensor<4x8xf32>) -> tensor<4x8xf16>
      "kernel.store"(%55, %arg20) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>}> : (tensor<4x8xf16>, !kernel.ref<4x8xf16>) -> ()
      %56 = "kernel.argmax"(%44) <{dim = 1 : i64}> : (tensor<4x8xf32>) -> tensor<4xi32>
      %57 = "kernel.argmin"(%45) <{dim = 1 : i64}> : (tensor<4x8xi8>) -> tensor<4xi32>
      %58 = "kernel.argmax"(%45) <{dim = 1 : i64, is_unsigned}> : (tensor<4x8xi8>) -> tensor<4xi32>
      %59 = "kernel.argmin"(%45) <{dim = 1 : i64, is_unsigned}> : (tensor<4x8xi8>) -> tensor<4xi32>
      %60 = "kernel.concatenate"(%56, %57, %58, %59) <{dim = 0 : i64}> : (tensor<4xi32>, tensor<4xi32>, tensor<4xi32>, tensor<4xi32>) -> tensor<16xi32>
      "kernel.store"(%60, %arg21) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>}> : (tensor<16xi32>, !kernel.ref<16xi32>) -> ()
      %61 = "arith.constant"() <{value = 0 : i8}> : () -> i8
      %62 = "arith.constant"() <{value = 1 : i8}> : () -> i8
      %63 = "kernel.map"(%45) ({
      ^bb0(%arg23: i8):
        %64:2 = "scf.while"(%arg23, %61) ({
        ^bb0(%arg26: i8, %arg27: i8):
          %67 = "arith.cmpi"(%arg26, %61) <{predicate = 1 : i64}> : (i8, i8) -> i1
          "scf.condition"(%67, %arg26, %arg27) : (i1, i8, i8) -> ()
        }, {
        ^bb0(%arg24: i8, %arg25: i8):
          %65 = "arith.shrui"(%arg24, %62) : (i8, i8) -> i8
          %66 = "arith.addi"(%arg25, %62) <{overflowFlags = #arith.overflow<none>}> : (i8, i8) -> i8
          "scf.yield"(%65, %66) : (i8, i8) -> ()
        }) : (i8, i8) -> (i8, i8)
        "kernel.yield"(%64#1) : (i8) -> ()
      }) : (tensor<4x8xi8>) -> tensor<4x8xi8>
      "kernel.store"(%63, %arg22) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>}> : (tensor<4x8xi8>, !kernel.ref<4x8xi8>) -> ()
    }) : () -> ()
  }) : () -> ()
  "kernel.func"() <{parameters = [#kernel.parameter<"allowed", in, #map11, i1>, #kernel.parameter<"ids", in, #map7, i32>, #kernel.parameter<"kinds", out, #map14, i32>, #kernel.parameter<"by_row", inout, #map15, i32>, #kernel.parameter<"by_column", inout, #map15, i32>], size_names = [], sym_name = "masks"}> ({
  ^bb0(%arg2: !kernel.ref<8x8xi1>, %arg3: !kernel.ref<8xi32>, %arg4: !kernel.ref<2x2x4xi32>, %arg5: !kernel.ref<2x8x8xi32>, %arg6: !kernel.ref<2x8x8xi32>):
    %7 = "arith.constant"() <{value = 0 : index}> : () -> index
    %8 = "arith.constant"() <{value = 1 : index}> : () -> index
    %9 = "arith.constant"() <{value = 2 : index}> : () -> index
    %10 = "arith.constant"() <{value = 4 : index}> : () -> index
    %11 = "arith.constant"() <{value = 7 : index}> : () -> index
    %12 = "arith.constant"() <{value = 8 : index}> : () -> index
    %13 = "arith.constant"() <{value = -1 : i32}> : () -> i32
    %14 = "kernel.mask.full"() : () -> !kernel.mask
    %15 = "kernel.mask.causal"(%8) : (index) -> !kernel.mask
    %16 = "kernel.mask.local"(%9, %7, %8) <{operandSegmentSizes = array<i32: 1, 1, 1>}> : (index, index, index) -> !kernel.mask
    %17 = "kernel.mask.chunked_causal"(%10) : (index) -> !kernel.mask
    %18 = "kernel.mask.dense"(%arg2) : (!kernel.ref<8x8xi1>) -> !kernel.mask
    %19 = "kernel.mask.segments"(%arg3, %arg3) : (!kernel.ref<8xi32>, !kernel.ref<8xi32>) -> !kernel.mask
    %20 = "kernel.mask.and"(%14, %15) : (!kernel.mask, !kernel.mask) -> !kernel.mask
    %21 = "kernel.mask.or"(%16, %17) : (!kernel.mask, !kernel.mask) -> !kernel.mask
    %22 = "kernel.mask.and"(%18, %19) : (!kernel.mask, !kernel.mask) -> !kernel.mask
    %23 = "kernel.mask.or"(%21, %22) : (!kernel.mask, !kernel.mask) -> !kernel.mask
    %24 = "kernel.mask.per_head"(%20, %23) : (!kernel.mask, !kernel.mask) -> !kernel.mask
    %25 = "kernel.mask.plan"(%24, %11, %12) <{key_block = 2 : i64, query_block = 4 : i64}> : (!kernel.mask, index, index) -> !kernel.plan
    %26 = "arith.constant"() <{value = 2 : index}> : () -> index
    %27 = "arith.constant"() <{value = 2 : index}> : () -> index
    "kernel.grid"(%26, %27) <{axis_kinds = [#kernel.axis<parallel>, #kernel.axis<parallel>], operandSegmentSizes = array<i32: 2, 0>}> ({
    ^bb0(%arg10: index, %arg11: index):
      "scf.for"(%7, %10, %8) ({
      ^bb0(%arg14: index):
        %43 = "kernel.mask.classify"(%25, %arg10, %arg11, %arg14) : (!kernel.plan, index, index, index) -> i32
        "kernel.store"(%43, %arg4, %arg10, %arg11, %arg14) <{operandSegmentSizes = array<i32: 1, 1, 3, 0>}> : (i32, !kernel.ref<2x2x4xi32>, index, index, index) -> ()
        "scf.yield"() : () -> ()
      }) : (index, index, index) -> ()
      %35 = "arith.muli"(%arg11, %10) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %36 = "kernel.mask.for_each"(%25, %arg10, %arg11, %7) <{operandSegmentSizes = array<i32: 1, 1, 1, 1>}> ({
      ^bb0(%arg12: index, %arg13: index):
        %37 = "arith.index_cast"(%arg13) : (index) -> i32
        %38 = "kernel.broadcast"(%37) <{dims = array<i64>}> : (i32) -> tensor<4x2xi32>
        %39 = "kernel.mask.apply"(%25, %arg10, %arg11, %arg12, %38, %13) : (!kernel.plan, index, index, index, tensor<4x2xi32>, i32) -> tensor<4x2xi32>
        %40 = "arith.muli"(%arg12, %9) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
        %41 = "kernel.view"(%arg5, %arg10, %35, %40) <{dropped = array<i1: true, false, false>, operandSegmentSizes = array<i32: 1, 3, 0>, static_offsets = array<i64: -9223372036854775808, -9223372036854775808, -9223372036854775808>, steps = array<i64: 1, 1, 1>}> : (!kernel.ref<2x8x8xi32>, index, index, index) -> !kernel.ref<4x2xi32>
        "kernel.store"(%39, %41) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>}> : (tensor<4x2xi32>, !kernel.ref<4x2xi32>) -> ()
        %42 = "arith.addi"(%arg13, %8) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
        "kernel.yield"(%42) : (index) -> ()
      }) : (!kernel.plan, index, index, index) -> index
    }) : (index, index) -> ()
    %28 = "arith.constant"() <{value = 2 : index}> : () -> index
    %29 = "arith.constant"() <{value = 4 : index}> : () -> index
    "kernel.grid"(%28, %29) <{axis_kinds = [#kernel.axis<parallel>, #kernel.axis<parallel>], operandSegmentSizes = array<i32: 2, 0>}> ({
    ^bb0(%arg7: index, %arg8: index):
      %30 = "arith.muli"(%arg8, %9) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      "kernel.mask.for_each"(%25, %arg7, %arg8) <{by_column, operandSegmentSizes = array<i32: 1, 1, 1, 0>}> ({
      ^bb0(%arg9: index):
        %31 = "kernel.iota"() <{dim = 1 : i64}> : () -> tensor<2x4xi32>
        %32 = "kernel.mask.apply"(%25, %arg7, %arg9, %arg8, %31, %13) <{transposed}> : (!kernel.plan, index, index, index, tensor<2x4xi32>, i32) -> tensor<2x4xi32>
        %33 = "arith.muli"(%arg9, %10) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
        %34 = "kernel.view"(%arg6, %arg7, %30, %33) <{dropped = array<i1: true, false, false>, operandSegmentSizes = array<i32: 1, 3, 0>, static_offsets = array<i64: -9223372036854775808, -9223372036854775808, -9223372036854775808>, steps = array<i64: 1, 1, 1>}> : (!kernel.ref<2x8x8xi32>, index, index, index) -> !kernel.ref<2x4xi32>
        "kernel.store"(%32, %34) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>}> : (tensor<2x4xi32>, !kernel.ref<2x4xi32>) -> ()
        "kernel.yield"() : () -> ()
      }) : (!kernel.plan, index, index) -> ()
    }) : (index, index) -> ()
  }) : () -> ()
  "kernel.func"() <{parameters = [#kernel.parameter<"x", in, #map5, i32>], size_names = [], sym_name = "reports"}> ({
  ^bb0(%arg0: !kernel.ref<4x8xi32>):
    %0 = "arith.constant"() <{value = 2 : index}> : () -> index
    "kernel.grid"(%0) <{axis_kinds = [#kernel.axis<parallel>], operandSegmentSizes = array<i32: 1, 0>}> ({
    ^bb0(%arg1: index):
      %1 = "kernel.view"(%arg0, %arg1) <{dropped = array<i1: true, false>, operandSegmentSizes = array<i32: 1, 1, 0>, static_offsets = array<i64: -9223372036854775808, 0>, steps = array<i64: 1, 1>}> : (!kernel.ref<4x8xi32>, index) -> !kernel.ref<3xi32>
      %2 = "kernel.load"(%1) <{operandSegmentSizes = array<i32: 1, 0, 0, 0>}> : (!kernel.ref<3xi32>) -> tensor<3xi32>
      %3 = "arith.constant"() <{value = 0 : index}> : () -> index
      %4 = "kernel.gather"(%2, %3) : (tensor<3xi32>, index) -> i32
      %5 = "arith.constant"() <{value = dense<1000> : tensor<3xi32>}> : () -> tensor<3xi32>
      %6 = "arith.cmpi"(%2, %5) <{predicate = 2 : i64}> : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi1>
      "kernel.assert"(%6) <{message = "a value is too large"}> : (tensor<3xi1>) -> ()
      "kernel.print"(%arg1, %2, %4) <{format = "{{row {}}} is {}, or {u}", operandSegmentSizes = array<i32: 3, 0>}> : (index, tensor<3xi32>, i32) -> ()
      "kernel.trace_value"(%4) <{label = "first"}> : (i32) -> ()
    }) : (index) -> ()
  }) : () -> ()
}) : () -> ()

