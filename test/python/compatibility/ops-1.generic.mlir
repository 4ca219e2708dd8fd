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
#map16 = affine_map<() -> (2)>
"builtin.module"() ({
  "kernel.func"() <{parameters = [#kernel.parameter<"x", in, #map, i32>, #kernel.parameter<"order", in, #map1, ui8>, #kernel.parameter<"sums", out, #map2, i32>, #kernel.parameter<"windows", out, #map3, i32>, #kernel.parameter<"counts", inout, #map4, i32>], size_names = ["M", "N"], sym_name = "structure"}> ({
  ^bb0(%arg72: !kernel.ref<?x?xi32>, %arg73: !kernel.ref<2xi8>, %arg74: !kernel.ref<?xi32>, %arg75: !kernel.ref<2x?xi32>, %arg76: !kernel.ref<4x4xi32>):
    %179 = "kernel.size"() <{size_name = "M"}> : () -> index
    %180 = "kernel.dim"(%arg72) <{dim = 1 : i64}> : (!kernel.ref<?x?xi32>) -> index
    %181 = "arith.constant"() <{value = 0 : index}> : () -> index
    %182 = "arith.constant"() <{value = 4 : index}> : () -> index
    %183 = "arith.ceildivsi"(%179, %182) : (index, index) -> index
    %184 = "arith.ceildivsi"(%180, %182) : (index, index) -> index
    %185 = "kernel.temporary"(%179) : (index) -> !kernel.ref<?xi32>
    %186 = "kernel.block_spec"(%arg72) <{dims = [#kernel.block_dim<blocked, 4, 0, 0>, #kernel.block_dim<blocked, 4, 0, 0>]}> ({
    ^bb0(%arg93: index, %arg94: index):
      "kernel.yield"(%arg93, %arg94) : (index, index) -> ()
    }) : (!kernel.ref<?x?xi32>) -> !kernel.spec<4x4xi32>
    %187 = "kernel.block_spec"(%185) <{dims = [#kernel.block_dim<blocked, 4, 0, 0>]}> ({
    ^bb0(%arg91: index, %arg92: index):
      "kernel.yield"(%arg91) : (index) -> ()
    }) : (!kernel.ref<?xi32>) -> !kernel.spec<4xi32>
    "kernel.grid"(%183, %184, %186, %187) <{axis_kinds = [#kernel.axis<parallel>, #kernel.axis<sequential>], operandSegmentSizes = array<i32: 2, 2>}> ({
    ^bb0(%arg84: index, %arg85: index, %arg86: !kernel.ref<4x4xi32>, %arg87: !kernel.ref<4xi32>, %arg88: !kernel.ref<4xi32>):
      %202 = "arith.cmpi"(%arg85, %181) <{predicate = 0 : i64}> : (index, index) -> i1
      "scf.if"(%202) ({
        %208 = "arith.constant"() <{value = dense<0> : tensor<4xi32>}> : () -> tensor<4xi32>
        "kernel.store"(%208, %arg88) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>}> : (tensor<4xi32>, !kernel.ref<4xi32>) -> ()
        "scf.yield"() : () -> ()
      }, {
      }) : (i1) -> ()
      %203 = "kernel.load"(%arg86) <{operandSegmentSizes = array<i32: 1, 0, 0, 0>}> : (!kernel.ref<4x4xi32>) -> tensor<4x4xi32>
      %204 = "kernel.reduce"(%203) <{dims = array<i64: 1>}> ({
      ^bb0(%arg89: i32, %arg90: i32):
        %207 = "arith.addi"(%arg89, %arg90) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
        "kernel.yield"(%207) : (i32) -> ()
      }) : (tensor<4x4xi32>) -> tensor<4xi32>
      %205 = "kernel.load"(%arg88) <{operandSegmentSizes = array<i32: 1, 0, 0, 0>}> : (!kernel.ref<4xi32>) -> tensor<4xi32>
      %206 = "arith.addi"(%205, %204) <{overflowFlags = #arith.overflow<none>}> : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
      "kernel.store"(%206, %arg88) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>}> : (tensor<4xi32>, !kernel.ref<4xi32>) -> ()
      "kernel.store"(%206, %arg87) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>}> : (tensor<4xi32>, !kernel.ref<4xi32>) -> ()
    }) : (index, index, !kernel.spec<4x4xi32>, !kernel.spec<4xi32>) -> ()
    "kernel.grid"() <{axis_kinds = [], operandSegmentSizes = array<i32: 0, 0>}> ({
      "kernel.copy"(%185, %arg74) : (!kernel.ref<?xi32>, !kernel.ref<?xi32>) -> ()
    }) : () -> ()
    %188 = "kernel.block_spec"(%arg72) <{dims = [#kernel.block_dim<squeezed, 1, 0, 0>, #kernel.block_dim<element, 16, 1, 15>]}> ({
    ^bb0(%arg83: index):
      %200 = "kernel.load"(%arg73, %arg83) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>}> : (!kernel.ref<2xi8>, index) -> i8
      %201 = "arith.index_castui"(%200) : (i8) -> index
      "kernel.yield"(%201, %arg83) : (index, index) -> ()
    }) : (!kernel.ref<?x?xi32>) -> !kernel.spec<16xi32>
    %189 = "kernel.block_spec"(%arg75) <{dims = [#kernel.block_dim<squeezed, 1, 0, 0>, #kernel.block_dim<blocked, 16, 0, 0>]}> ({
    ^bb0(%arg82: index):
      %199 = "arith.constant"() <{value = 0 : index}> : () -> index
      "kernel.yield"(%arg82, %199) : (index, index) -> ()
    }) : (!kernel.ref<2x?xi32>) -> !kernel.spec<16xi32>
    %190 = "arith.constant"() <{value = 2 : index}> : () -> index
    "kernel.grid"(%190, %188, %189) <{axis_kinds = [#kernel.axis<undeclared>], operandSegmentSizes = array<i32: 1, 2>}> ({
    ^bb0(%arg79: index, %arg80: !kernel.ref<16xi32>, %arg81: !kernel.ref<16xi32>):
      %198 = "kernel.load"(%arg80) <{operandSegmentSizes = array<i32: 1, 0, 0, 0>}> : (!kernel.ref<16xi32>) -> tensor<16xi32>
      "kernel.store"(%198, %arg81) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>}> : (tensor<16xi32>, !kernel.ref<16xi32>) -> ()
    }) : (index, !kernel.spec<16xi32>, !kernel.spec<16xi32>) -> ()
    %191 = "arith.constant"() <{value = 4 : index}> : () -> index
    %192 = "arith.constant"() <{value = 4 : index}> : () -> index
    "kernel.grid"(%191, %192) <{axis_kinds = [#kernel.axis<parallel>, #kernel.axis<parallel>], operandSegmentSizes = array<i32: 2, 0>, order = #kernel.snake<minor 1, width 2>, persistent}> ({
    ^bb0(%arg77: index, %arg78: index):
      %193 = "arith.muli"(%arg77, %arg78) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %194:2 = "kernel.planar_snake"(%193, %182, %180) <{minor = 0 : i64, width = 3 : i64}> : (index, index, index) -> (index, index)
      %195 = "kernel.load"(%arg72, %194#0, %194#1) <{operandSegmentSizes = array<i32: 1, 2, 0, 0>}> : (!kernel.ref<?x?xi32>, index, index) -> i32
      %196 = "kernel.load"(%arg76, %arg77, %arg78) <{operandSegmentSizes = array<i32: 1, 2, 0, 0>}> : (!kernel.ref<4x4xi32>, index, index) -> i32
      %197 = "arith.addi"(%196, %195) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      "kernel.store"(%197, %arg76, %arg77, %arg78) <{operandSegmentSizes = array<i32: 1, 1, 2, 0>}> : (i32, !kernel.ref<4x4xi32>, index, index) -> ()
    }) : (index, index) -> ()
  }) : () -> ()
  "kernel.func"() <{parameters = [#kernel.parameter<"x", in, #map5, i32>, #kernel.parameter<"copy", out, #map5, i32>, #kernel.parameter<"walk", out, #map6, i64>], size_names = [], sym_name = "schedules"}> ({
  ^bb0(%arg58: !kernel.ref<4x8xi32>, %arg59: !kernel.ref<4x8xi32>, %arg60: !kernel.ref<3xi64>):
    %164 = "arith.constant"() <{value = 0 : index}> : () -> index
    %165 = "arith.constant"() <{value = 1 : index}> : () -> index
    %166 = "arith.constant"() <{value = 3 : index}> : () -> index
    %167 = "arith.constant"() <{value = 4 : index}> : () -> index
    %168 = "arith.constant"() <{value = 8 : index}> : () -> index
    %169 = "kernel.num_workers"() : () -> index
    "kernel.grid"(%169) <{axis_kinds = [#kernel.axis<parallel>], operandSegmentSizes = array<i32: 1, 0>}> ({
    ^bb0(%arg67: index):
      "kernel.nd_loop"(%167, %168, %arg67, %169) <{operandSegmentSizes = array<i32: 2, 1, 1, 0>}> ({
      ^bb0(%arg68: index, %arg69: index, %arg70: index, %arg71: index):
        %178 = "kernel.load"(%arg58, %arg68, %arg69) <{operandSegmentSizes = array<i32: 1, 2, 0, 0>}> : (!kernel.ref<4x8xi32>, index, index) -> i32
        "kernel.store"(%178, %arg59, %arg68, %arg69) <{operandSegmentSizes = array<i32: 1, 1, 2, 0>}> : (i32, !kernel.ref<4x8xi32>, index, index) -> ()
        "kernel.yield"() : () -> ()
      }) : (index, index, index, index) -> ()
    }) : (index) -> ()
    %170 = "arith.constant"() <{value = 3 : index}> : () -> index
    "kernel.grid"(%170) <{axis_kinds = [#kernel.axis<undeclared>], operandSegmentSizes = array<i32: 1, 0>}> ({
    ^bb0(%arg61: index):
      %171 = "kernel.nd_loop"(%167, %168, %arg61, %166, %164) <{operandSegmentSizes = array<i32: 2, 1, 1, 1>, tiling = array<i64: 2, 4>}> ({
      ^bb0(%arg62: index, %arg63: index, %arg64: index, %arg65: index, %arg66: index):
        %173 = "arith.muli"(%arg66, %166) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
        %174 = "arith.muli"(%arg62, %arg65) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
        %175 = "arith.xori"(%arg63, %arg64) : (index, index) -> index
        %176 = "arith.addi"(%174, %175) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
        %177 = "arith.addi"(%173, %176) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
        "kernel.yield"(%177) : (index) -> ()
      }) : (index, index, index, index, index) -> index
      %172 = "arith.index_cast"(%171) : (index) -> i64
      "kernel.store"(%172, %arg60, %arg61) <{operandSegmentSizes = array<i32: 1, 1, 1, 0>}> : (i64, !kernel.ref<3xi64>, index) -> ()
    }) : (index) -> ()
  }) : () -> ()
  "kernel.func"() <{parameters = [#kernel.parameter<"x", in, #map5, i32>, #kernel.parameter<"gathered", out, #map7, i32>, #kernel.parameter<"edge", out, #map8, i32>, #kernel.parameter<"scattered", inout, #map7, i32>, #kernel.parameter<"cells", inout, #map9, i32>, #kernel.parameter<"before", out, #map10, i32>], size_names = [], sym_name = "memory"}> ({
  ^bb0(%arg51: !kernel.ref<4x8xi32>, %arg52: !kernel.ref<8xi32>, %arg53: !kernel.ref<2x4xi32>, %arg54: !kernel.ref<8xi32>, %arg55: !kernel.ref<10x8xi32>, %arg56: !kernel.ref<2x8xi32>):
    %128 = "arith.constant"() <{value = 1 : index}> : () -> index
    "kernel.grid"(%128) <{axis_kinds = [#kernel.axis<undeclared>], operandSegmentSizes = array<i32: 1, 0>}> ({
    ^bb0(%arg57: index):
      %129 = "kernel.iota"() <{dim = 0 : i64}> : () -> tensor<8xi32>
      %130 = "arith.constant"() <{value = dense<5> : tensor<8xi32>}> : () -> tensor<8xi32>
      %131 = "arith.constant"() <{value = dense<7> : tensor<8xi32>}> : () -> tensor<8xi32>
      %132 = "arith.subi"(%131, %129) <{overflowFlags = #arith.overflow<none>}> : (tensor<8xi32>, tensor<8xi32>) -> tensor<8xi32>
      %133 = "arith.cmpi"(%129, %130) <{predicate = 2 : i64}> : (tensor<8xi32>, tensor<8xi32>) -> tensor<8xi1>
      %134 = "arith.constant"() <{value = 1 : index}> : () -> index
      %135 = "kernel.load"(%arg51, %134, %132, %133, %131) <{operandSegmentSizes = array<i32: 1, 2, 1, 1>}> : (!kernel.ref<4x8xi32>, index, tensor<8xi32>, tensor<8xi1>, tensor<8xi32>) -> tensor<8xi32>
      %136 = "kernel.scratch"() : () -> !kernel.ref<8xi32>
      "kernel.store"(%135, %136) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>}> : (tensor<8xi32>, !kernel.ref<8xi32>) -> ()
      "kernel.copy"(%136, %arg52) : (!kernel.ref<8xi32>, !kernel.ref<8xi32>) -> ()
      "kernel.store"(%135, %arg54, %132, %133) <{operandSegmentSizes = array<i32: 1, 1, 1, 1>}> : (tensor<8xi32>, !kernel.ref<8xi32>, tensor<8xi32>, tensor<8xi1>) -> ()
      %137 = "kernel.dim"(%arg53) <{dim = 1 : i64}> : (!kernel.ref<2x4xi32>) -> index
      %138 = "kernel.view"(%arg51, %arg57, %137) <{dropped = array<i1: false, false>, operandSegmentSizes = array<i32: 1, 1, 1>, padded, static_offsets = array<i64: -9223372036854775808, 3>, steps = array<i64: 3, 2>}> : (!kernel.ref<4x8xi32>, index, index) -> !kernel.ref<2x?xi32>
      "kernel.copy"(%138, %arg53) : (!kernel.ref<2x?xi32>, !kernel.ref<2x4xi32>) -> ()
      %139 = "arith.constant"() <{value = 0 : index}> : () -> index
      %140 = "kernel.atomic"(%135, %arg55, %139, %129, %133) <{kind = #kernel.atomic_kind<add>, operandSegmentSizes = array<i32: 1, 1, 2, 1>}> : (tensor<8xi32>, !kernel.ref<10x8xi32>, index, tensor<8xi32>, tensor<8xi1>) -> tensor<8xi32>
      %141 = "arith.constant"() <{value = 1 : index}> : () -> index
      %142 = "kernel.atomic"(%135, %arg55, %141, %129) <{kind = #kernel.atomic_kind<min>, operandSegmentSizes = array<i32: 1, 1, 2, 0>}> : (tensor<8xi32>, !kernel.ref<10x8xi32>, index, tensor<8xi32>) -> tensor<8xi32>
      %143 = "arith.constant"() <{value = 2 : index}> : () -> index
      %144 = "kernel.atomic"(%135, %arg55, %143, %129) <{kind = #kernel.atomic_kind<max>, operandSegmentSizes = array<i32: 1, 1, 2, 0>}> : (tensor<8xi32>, !kernel.ref<10x8xi32>, index, tensor<8xi32>) -> tensor<8xi32>
      %145 = "arith.constant"() <{value = 3 : index}> : () -> index
      %146 = "kernel.atomic"(%135, %arg55, %145, %129) <{kind = #kernel.atomic_kind<umin>, operandSegmentSizes = array<i32: 1, 1, 2, 0>}> : (tensor<8xi32>, !kernel.ref<10x8xi32>, index, tensor<8xi32>) -> tensor<8xi32>
      %147 = "arith.constant"() <{value = 4 : index}> : () -> index
      %148 = "kernel.atomic"(%135, %arg55, %147, %129) <{kind = #kernel.atomic_kind<umax>, operandSegmentSizes = array<i32: 1, 1, 2, 0>}> : (tensor<8xi32>, !kernel.ref<10x8xi32>, index, tensor<8xi32>) -> tensor<8xi32>
      %149 = "arith.constant"() <{value = 5 : index}> : () -> index
      %150 = "kernel.atomic"(%135, %arg55, %149, %129) <{kind = #kernel.atomic_kind<and>, operandSegmentSizes = array<i32: 1, 1, 2, 0>}> : (tensor<8xi32>, !kernel.ref<10x8xi32>, index, tensor<8xi32>) -> tensor<8xi32>
      %151 = "arith.constant"() <{value = 6 : index}> : () -> index
      %152 = "kernel.atomic"(%135, %arg55, %151, %129) <{kind = #kernel.atomic_kind<or>, operandSegmentSizes = array<i32: 1, 1, 2, 0>}> : (tensor<8xi32>, !kernel.ref<10x8xi32>, index, tensor<8xi32>) -> tensor<8xi32>
      %153 = "arith.constant"() <{value = 7 : index}> : () -> index
      %154 = "kernel.atomic"(%135, %arg55, %153, %129) <{kind = #kernel.atomic_kind<xor>, operandSegmentSizes = array<i32: 1, 1, 2, 0>}> : (tensor<8xi32>, !kernel.ref<10x8xi32>, index, tensor<8xi32>) -> tensor<8xi32>
      %155 = "arith.constant"() <{value = 8 : index}> : () -> index
      %156 = "kernel.atomic"(%135, %arg55, %155, %129) <{kind = #kernel.atomic_kind<exchange>, operandSegmentSizes = array<i32: 1, 1, 2, 0>}> : (tensor<8xi32>, !kernel.ref<10x8xi32>, index, tensor<8xi32>) -> tensor<8xi32>
      %157 = "arith.constant"() <{value = 9 : index}> : () -> index
      %158 = "kernel.load"(%arg55, %157, %129) <{operandSegmentSizes = array<i32: 1, 2, 0, 0>}> : (!kernel.ref<10x8xi32>, index, tensor<8xi32>) -> tensor<8xi32>
      %159 = "arith.select"(%133, %158, %131) : (tensor<8xi1>, tensor<8xi32>, tensor<8xi32>) -> tensor<8xi32>
      %160 = "arith.constant"() <{value = 9 : index}> : () -> index
      %161 = "kernel.atomic_cas"(%159, %135, %arg55, %160, %129) <{operandSegmentSizes = array<i32: 1, 1, 1, 2, 0>}> : (tensor<8xi32>, tensor<8xi32>, !kernel.ref<10x8xi32>, index, tensor<8xi32>) -> tensor<8xi32>
      %162 = "kernel.view"(%arg56) <{dropped = array<i1: true, false>, operandSegmentSizes = array<i32: 1, 0, 0>, static_offsets = array<i64: 0, 0>, steps = array<i64: 1, 1>}> : (!kernel.ref<2x8xi32>) -> !kernel.ref<8xi32>
      "kernel.store"(%140, %162) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>}> : (tensor<8xi32>, !kernel.ref<8xi32>) -> ()
      %163 = "arith.constant"() <{value = 1 : index}> : () -> index
      "kernel.store"(%161, %arg56, %163, %129) <{operandSegmentSizes = array<i32: 1, 1, 2, 0>}> : (tensor<8xi32>, !kernel.ref<2x8xi32>, index, tensor<8xi32>) -> ()
    }) : (index) -> ()
  }) : () -> ()
  "kernel.func"() <{parameters = [#kernel.parameter<"x", in, #map5, i16>, #kernel.parameter<"joined", out, #map11, i16>, #kernel.parameter<"picked", out, #map7, i16>], size_names = [], sym_name = "shapes"}> ({
  ^bb0(%arg47: !kernel.ref<4x8xi16>, %arg48: !kernel.ref<8x8xi16>, %arg49: !kernel.ref<8xi16>):
    %110 = "arith.constant"() <{value = 1 : index}> : () -> index
    "kernel.grid"(%110) <{axis_kinds = [#kernel.axis<undeclared>], operandSegmentSizes = array<i32: 1, 0>}> ({
    ^bb0(%arg50: index):
      %111 = "kernel.load"(%arg47) <{operandSegmentSizes = array<i32: 1, 0, 0, 0>}> : (!kernel.ref<4x8xi16>) -> tensor<4x8xi16>
      %112 = "kernel.transpose"(%111) <{permutation = array<i64: 1, 0>}> : (tensor<4x8xi16>) -> tensor<8x4xi16>
      %113 = "kernel.reshape"(%112) : (tensor<8x4xi16>) -> tensor<4x8xi16>
      %114 = "arith.constant"() <{value = 1 : index}> : () -> index
      %115 = "kernel.slice"(%111, %arg50, %114) <{steps = array<i64: 1, 2>}> : (tensor<4x8xi16>, index, index) -> tensor<2x4xi16>
      %116 = "arith.constant"() <{value = 1 : index}> : () -> index
      %117 = "arith.constant"() <{value = 9 : index}> : () -> index
      %118 = "kernel.update_slice"(%115, %113, %116, %117) : (tensor<2x4xi16>, tensor<4x8xi16>, index, index) -> tensor<4x8xi16>
      %119 = "kernel.iota"() <{dim = 0 : i64}> : () -> tensor<8xi16>
      %120 = "kernel.broadcast"(%119) <{dims = array<i64: 1>}> : (tensor<8xi16>) -> tensor<4x8xi16>
      %121 = "arith.constant"() <{value = 2 : index}> : () -> index
      %122 = "arith.constant"() <{value = 3 : index}> : () -> index
      %123 = "kernel.gather"(%111, %121, %122) : (tensor<4x8xi16>, index, index) -> i16
      %124 = "kernel.broadcast"(%123) <{dims = array<i64>}> : (i16) -> tensor<4x8xi16>
      %125 = "arith.addi"(%120, %124) <{overflowFlags = #arith.overflow<none>}> : (tensor<4x8xi16>, tensor<4x8xi16>) -> tensor<4x8xi16>
      %126 = "kernel.concatenate"(%118, %125) <{dim = 0 : i64}> : (tensor<4x8xi16>, tensor<4x8xi16>) -> tensor<8x8xi16>
      "kernel.store"(%126, %arg48) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>}> : (tensor<8x8xi16>, !kernel.ref<8x8xi16>) -> ()
      %127 = "kernel.gather"(%111, %119, %119) : (tensor<4x8xi16>, tensor<8xi16>, tensor<8xi16>) -> tensor<8xi16>
      "kernel.store"(%127, %arg49) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>}> : (tensor<8xi16>, !kernel.ref<8xi16>) -> ()
    }) : (index) -> ()
  }) : () -> ()
  "kernel.func"() <{parameters = [#kernel.parameter<"x", in, #map5, f32>, #kernel.parameter<"bytes", in, #map5, i8>, #kernel.parameter<"floats", out, #map11, f32>, #kernel.parameter<"integers", out, #map12, i32>, #kernel.parameter<"extremes", out, #map7, f64>, #kernel.parameter<"running", out, #map5, f16>, #kernel.parameter<"places", out, #map13, i32>, #kernel.parameter<"mapped", out, #map5, i8>], size_names = [], sym_name = "compute"}> ({
  ^bb0(%arg28: !kernel.ref<4x8xf32>, %arg29: !kernel.ref<4x8xi8>, %arg30: !kernel.ref<8x8xf32>, %arg31: !kernel.ref<4x4xi32>, %arg32: !kernel.ref<8xf64>, %arg33: !kernel.ref<4x8xf16>, %arg34: !kernel.ref<16xi32>, %arg35: !kernel.ref<4x8xi8>):
    "kernel.grid"() <{axis_kinds = [], operandSegmentSizes = array<i32: 0, 0>}> ({
      %83 = "kernel.load"(%arg28) <{operandSegmentSizes = array<i32: 1, 0, 0, 0>}> : (!kernel.ref<4x8xf32>) -> tensor<4x8xf32>
      %84 = "kernel.load"(%arg29) <{operandSegmentSizes = array<i32: 1, 0, 0, 0>}> : (!kernel.ref<4x8xi8>) -> tensor<4x8xi8>
      %85 = "arith.constant"() <{value = dense<1.000000e+00> : tensor<8x8xf32>}> : () -> tensor<8x8xf32>
      %86 = "kernel.dot"(%83, %83, %85) <{lhs_transposed, tf32}> : (tensor<4x8xf32>, tensor<4x8xf32>, tensor<8x8xf32>) -> tensor<8x8xf32>
      "kernel.store"(%86, %arg30) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>}> : (tensor<8x8xf32>, !kernel.ref<8x8xf32>) -> ()
      %87 = "kernel.dot"(%84, %84) <{lhs_unsigned, rhs_transposed}> : (tensor<4x8xi8>, tensor<4x8xi8>) -> tensor<4x4xi32>
      %88 = "kernel.dot"(%84, %84, %87) <{lhs_unsigned, rhs_transposed, rhs_unsigned}> : (tensor<4x8xi8>, tensor<4x8xi8>, tensor<4x4xi32>) -> tensor<4x4xi32>
      "kernel.store"(%88, %arg31) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>}> : (tensor<4x4xi32>, !kernel.ref<4x4xi32>) -> ()
      %89:2 = "kernel.reduce"(%83, %83) <{dims = array<i64: 0>}> ({
      ^bb0(%arg43: f32, %arg44: f32, %arg45: f32, %arg46: f32):
        %108 = "arith.minimumf"(%arg43, %arg45) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
        %109 = "arith.maximumf"(%arg44, %arg46) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
        "kernel.yield"(%108, %109) : (f32, f32) -> ()
      }) : (tensor<4x8xf32>, tensor<4x8xf32>) -> (tensor<8xf32>, tensor<8xf32>)
      %90 = "arith.subf"(%89#1, %89#0) <{fastmath = #arith.fastmath<none>}> : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32>
      %91 = "arith.extf"(%90) : (tensor<8xf32>) -> tensor<8xf64>
      "kernel.store"(%91, %arg32) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>}> : (tensor<8xf64>, !kernel.ref<8xf64>) -> ()
      %92 = "kernel.scan"(%83) <{dim = 1 : i64, reverse}> ({
      ^bb0(%arg41: f32, %arg42: f32):
        %107 = "arith.addf"(%arg41, %arg42) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
        "kernel.yield"(%107) : (f32) -> ()
      }) : (tensor<4x8xf32>) -> tensor<4x8xf32>
      %93 = "math.absf"(%92) <{fastmath = #arith.fastmath<none>}> : (tensor<4x8xf32>) -> tensor<4x8xf32>
      %94 = "arith.truncf"(%93) : (tensor<4x8xf32>) -> tensor<4x8xf16>
      "kernel.store"(%94, %arg33) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>}> : (tensor<4x8xf16>, !kernel.ref<4x8xf16>) -> ()
      %95 = "kernel.argmax"(%83) <{dim = 1 : i64}> : (tensor<4x8xf32>) -> tensor<4xi32>
      %96 = "kernel.argmin"(%84) <{dim = 1 : i64}> : (tensor<4x8xi8>) -> tensor<4xi32>
      %97 = "kernel.argmax"(%84) <{dim = 1 : i64, is_unsigned}> : (tensor<4x8xi8>) -> tensor<4xi32>
      %98 = "kernel.argmin"(%84) <{dim = 1 : i64, is_unsigned}> : (tensor<4x8xi8>) -> tensor<4xi32>
      %99 = "kernel.concatenate"(%95, %96, %97, %98) <{dim = 0 : i64}> : (tensor<4xi32>, tensor<4xi32>, tensor<4xi32>, tensor<4xi32>) -> tensor<16xi32>
      "kernel.store"(%99, %arg34) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>}> : (tensor<16xi32>, !kernel.ref<16xi32>) -> ()
      %100 = "arith.constant"() <{value = 0 : i8}> : () -> i8
      %101 = "arith.constant"() <{value = 1 : i8}> : () -> i8
      %102 = "kernel.map"(%84) ({
      ^bb0(%arg36: i8):
        %103:2 = "scf.while"(%arg36, %100) ({
        ^bb0(%arg39: i8, %arg40: i8):
          %106 = "arith.cmpi"(%arg39, %100) <{predicate = 1 : i64}> : (i8, i8) -> i1
          "scf.condition"(%106, %arg39, %arg40) : (i1, i8, i8) -> ()
        }, {
        ^bb0(%arg37: i8, %arg38: i8):
          %104 = "arith.shrui"(%arg37, %101) : (i8, i8) -> i8
          %105 = "arith.addi"(%arg38, %101) <{overflowFlags = #arith.overflow<none>}> : (i8, i8) -> i8
          "scf.yield"(%104, %105) : (i8, i8) -> ()
        }) : (i8, i8) -> (i8, i8)
        "kernel.yield"(%103#1) : (i8) -> ()
      }) : (tensor<4x8xi8>) -> tensor<4x8xi8>
      "kernel.store"(%102, %arg35) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>}> : (tensor<4x8xi8>, !kernel.ref<4x8xi8>) -> ()
    }) : () -> ()
  }) : () -> ()
  "kernel.func"() <{parameters = [#kernel.parameter<"allowed", in, #map11, i1>, #kernel.parameter<"ids", in, #map7, i32>, #kernel.parameter<"kinds", out, #map14, i32>, #kernel.parameter<"by_row", inout, #map15, i32>, #kernel.parameter<"by_column", inout, #map15, i32>], size_names = [], sym_name = "masks"}> ({
  ^bb0(%arg15: !kernel.ref<8x8xi1>, %arg16: !kernel.ref<8xi32>, %arg17: !kernel.ref<2x2x4xi32>, %arg18: !kernel.ref<2x8x8xi32>, %arg19: !kernel.ref<2x8x8xi32>):
    %46 = "arith.constant"() <{value = 0 : index}> : () -> index
    %47 = "arith.constant"() <{value = 1 : index}> : () -> index
    %48 = "arith.constant"() <{value = 2 : index}> : () -> index
    %49 = "arith.constant"() <{value = 4 : index}> : () -> index
    %50 = "arith.constant"() <{value = 7 : index}> : () -> index
    %51 = "arith.constant"() <{value = 8 : index}> : () -> index
    %52 = "arith.constant"() <{value = -1 : i32}> : () -> i32
    %53 = "kernel.mask.full"() : () -> !kernel.mask
    %54 = "kernel.mask.causal"(%47) : (index) -> !kernel.mask
    %55 = "kernel.mask.local"(%48, %46, %47) <{operandSegmentSizes = array<i32: 1, 1, 1>}> : (index, index, index) -> !kernel.mask
    %56 = "kernel.mask.chunked_causal"(%49) : (index) -> !kernel.mask
    %57 = "kernel.mask.dense"(%arg15) : (!kernel.ref<8x8xi1>) -> !kernel.mask
    %58 = "kernel.mask.segments"(%arg16, %arg16) : (!kernel.ref<8xi32>, !kernel.ref<8xi32>) -> !kernel.mask
    %59 = "kernel.mask.and"(%53, %54) : (!kernel.mask, !kernel.mask) -> !kernel.mask
    %60 = "kernel.mask.or"(%55, %56) : (!kernel.mask, !kernel.mask) -> !kernel.mask
    %61 = "kernel.mask.and"(%57, %58) : (!kernel.mask, !kernel.mask) -> !kernel.mask
    %62 = "kernel.mask.or"(%60, %61) : (!kernel.mask, !kernel.mask) -> !kernel.mask
    %63 = "kernel.mask.per_head"(%59, %62) : (!kernel.mask, !kernel.mask) -> !kernel.mask
    %64 = "kernel.mask.plan"(%63, %50, %51) <{key_block = 2 : i64, query_block = 4 : i64}> : (!kernel.mask, index, index) -> !kernel.plan
    %65 = "arith.constant"() <{value = 2 : index}> : () -> index
    %66 = "arith.constant"() <{value = 2 : index}> : () -> index
    "kernel.grid"(%65, %66) <{axis_kinds = [#kernel.axis<parallel>, #kernel.axis<parallel>], operandSegmentSizes = array<i32: 2, 0>}> ({
    ^bb0(%arg23: index, %arg24: index):
      "scf.for"(%46, %49, %47) ({
      ^bb0(%arg27: index):
        %82 = "kernel.mask.classify"(%64, %arg23, %arg24, %arg27) : (!kernel.plan, index, index, index) -> i32
        "kernel.store"(%82, %arg17, %arg23, %arg24, %arg27) <{operandSegmentSizes = array<i32: 1, 1, 3, 0>}> : (i32, !kernel.ref<2x2x4xi32>, index, index, index) -> ()
        "scf.yield"() : () -> ()
      }) : (index, index, index) -> ()
      %74 = "arith.muli"(%arg24, %49) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      %75 = "kernel.mask.for_each"(%64, %arg23, %arg24, %46) <{operandSegmentSizes = array<i32: 1, 1, 1, 1>}> ({
      ^bb0(%arg25: index, %arg26: index):
        %76 = "arith.index_cast"(%arg26) : (index) -> i32
        %77 = "kernel.broadcast"(%76) <{dims = array<i64>}> : (i32) -> tensor<4x2xi32>
        %78 = "kernel.mask.apply"(%64, %arg23, %arg24, %arg25, %77, %52) : (!kernel.plan, index, index, index, tensor<4x2xi32>, i32) -> tensor<4x2xi32>
        %79 = "arith.muli"(%arg25, %48) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
        %80 = "kernel.view"(%arg18, %arg23, %74, %79) <{dropped = array<i1: true, false, false>, operandSegmentSizes = array<i32: 1, 3, 0>, static_offsets = array<i64: -9223372036854775808, -9223372036854775808, -9223372036854775808>, steps = array<i64: 1, 1, 1>}> : (!kernel.ref<2x8x8xi32>, index, index, index) -> !kernel.ref<4x2xi32>
        "kernel.store"(%78, %80) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>}> : (tensor<4x2xi32>, !kernel.ref<4x2xi32>) -> ()
        %81 = "arith.addi"(%arg26, %47) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
        "kernel.yield"(%81) : (index) -> ()
      }) : (!kernel.plan, index, index, index) -> index
    }) : (index, index) -> ()
    %67 = "arith.constant"() <{value = 2 : index}> : () -> index
    %68 = "arith.constant"() <{value = 4 : index}> : () -> index
    "kernel.grid"(%67, %68) <{axis_kinds = [#kernel.axis<parallel>, #kernel.axis<parallel>], operandSegmentSizes = array<i32: 2, 0>}> ({
    ^bb0(%arg20: index, %arg21: index):
      %69 = "arith.muli"(%arg21, %48) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      "kernel.mask.for_each"(%64, %arg20, %arg21) <{by_column, operandSegmentSizes = array<i32: 1, 1, 1, 0>}> ({
      ^bb0(%arg22: index):
        %70 = "kernel.iota"() <{dim = 1 : i64}> : () -> tensor<2x4xi32>
        %71 = "kernel.mask.apply"(%64, %arg20, %arg22, %arg21, %70, %52) <{transposed}> : (!kernel.plan, index, index, index, tensor<2x4xi32>, i32) -> tensor<2x4xi32>
        %72 = "arith.muli"(%arg22, %49) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
        %73 = "kernel.view"(%arg19, %arg20, %69, %72) <{dropped = array<i1: true, false, false>, operandSegmentSizes = array<i32: 1, 3, 0>, static_offsets = array<i64: -9223372036854775808, -9223372036854775808, -9223372036854775808>, steps = array<i64: 1, 1, 1>}> : (!kernel.ref<2x8x8xi32>, index, index, index) -> !kernel.ref<2x4xi32>
        "kernel.store"(%71, %73) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>}> : (tensor<2x4xi32>, !kernel.ref<2x4xi32>) -> ()
        "kernel.yield"() : () -> ()
      }) : (!kernel.plan, index, index) -> ()
    }) : (index, index) -> ()
  }) : () -> ()
  "kernel.func"() <{parameters = [#kernel.parameter<"x", in, #map5, i32>], size_names = [], sym_name = "reports"}> ({
  ^bb0(%arg13: !kernel.ref<4x8xi32>):
    %39 = "arith.constant"() <{value = 2 : index}> : () -> index
    "kernel.grid"(%39) <{axis_kinds = [#kernel.axis<parallel>], operandSegmentSizes = array<i32: 1, 0>}> ({
    ^bb0(%arg14: index):
      %40 = "kernel.view"(%arg13, %arg14) <{dropped = array<i1: true, false>, operandSegmentSizes = array<i32: 1, 1, 0>, static_offsets = array<i64: -9223372036854775808, 0>, steps = array<i64: 1, 1>}> : (!kernel.ref<4x8xi32>, index) -> !kernel.ref<3xi32>
      %41 = "kernel.load"(%40) <{operandSegmentSizes = array<i32: 1, 0, 0, 0>}> : (!kernel.ref<3xi32>) -> tensor<3xi32>
      %42 = "arith.constant"() <{value = 0 : index}> : () -> index
      %43 = "kernel.gather"(%41, %42) : (tensor<3xi32>, index) -> i32
      %44 = "arith.constant"() <{value = dense<1000> : tensor<3xi32>}> : () -> tensor<3xi32>
      %45 = "arith.cmpi"(%41, %44) <{predicate = 2 : i64}> : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi1>
      "kernel.assert"(%45) <{message = "a value is too large"}> : (tensor<3xi1>) -> ()
      "kernel.print"(%arg14, %41, %43) <{format = "{{row {}}} is {}, or {u}", operandSegmentSizes = array<i32: 3, 0>}> : (index, tensor<3xi32>, i32) -> ()
      "kernel.trace_value"(%43) <{label = "first"}> : (i32) -> ()
    }) : (index) -> ()
  }) : () -> ()
  "kernel.func"() <{parameters = [#kernel.parameter<"i1", inout, #map16, i1>, #kernel.parameter<"i8", inout, #map16, i8>, #kernel.parameter<"i16", inout, #map16, i16>, #kernel.parameter<"i32", inout, #map16, i32>, #kernel.parameter<"i64", inout, #map16, i64>, #kernel.parameter<"ui8", inout, #map16, ui8>, #kernel.parameter<"ui16", inout, #map16, ui16>, #kernel.parameter<"ui32", inout, #map16, ui32>, #kernel.parameter<"ui64", inout, #map16, ui64>, #kernel.parameter<"f16", inout, #map16, f16>, #kernel.parameter<"bf16", inout, #map16, bf16>, #kernel.parameter<"f32", inout, #map16, f32>, #kernel.parameter<"f64", inout, #map16, f64>], size_names = [], sym_name = "types"}> ({
  ^bb0(%arg0: !kernel.ref<2xi1>, %arg1: !kernel.ref<2xi8>, %arg2: !kernel.ref<2xi16>, %arg3: !kernel.ref<2xi32>, %arg4: !kernel.ref<2xi64>, %arg5: !kernel.ref<2xi8>, %arg6: !kernel.ref<2xi16>, %arg7: !kernel.ref<2xi32>, %arg8: !kernel.ref<2xi64>, %arg9: !kernel.ref<2xf16>, %arg10: !kernel.ref<2xbf16>, %arg11: !kernel.ref<2xf32>, %arg12: !kernel.ref<2xf64>):
    "kernel.grid"() <{axis_kinds = [], operandSegmentSizes = array<i32: 0, 0>}> ({
      %0 = "arith.constant"() <{value = 0 : index}> : () -> index
      %1 = "kernel.load"(%arg0, %0) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>}> : (!kernel.ref<2xi1>, index) -> i1
      %2 = "arith.constant"() <{value = 1 : index}> : () -> index
      "kernel.store"(%1, %arg0, %2) <{operandSegmentSizes = array<i32: 1, 1, 1, 0>}> : (i1, !kernel.ref<2xi1>, index) -> ()
      %3 = "arith.constant"() <{value = 0 : index}> : () -> index
      %4 = "kernel.load"(%arg1, %3) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>}> : (!kernel.ref<2xi8>, index) -> i8
      %5 = "arith.constant"() <{value = 1 : index}> : () -> index
      "kernel.store"(%4, %arg1, %5) <{operandSegmentSizes = array<i32: 1, 1, 1, 0>}> : (i8, !kernel.ref<2xi8>, index) -> ()
      %6 = "arith.constant"() <{value = 0 : index}> : () -> index
      %7 = "kernel.load"(%arg2, %6) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>}> : (!kernel.ref<2xi16>, index) -> i16
      %8 = "arith.constant"() <{value = 1 : index}> : () -> index
      "kernel.store"(%7, %arg2, %8) <{operandSegmentSizes = array<i32: 1, 1, 1, 0>}> : (i16, !kernel.ref<2xi16>, index) -> ()
      %9 = "arith.constant"() <{value = 0 : index}> : () -> index
      %10 = "kernel.load"(%arg3, %9) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>}> : (!kernel.ref<2xi32>, index) -> i32
      %11 = "arith.constant"() <{value = 1 : index}> : () -> index
      "kernel.store"(%10, %arg3, %11) <{operandSegmentSizes = array<i32: 1, 1, 1, 0>}> : (i32, !kernel.ref<2xi32>, index) -> ()
      %12 = "arith.constant"() <{value = 0 : index}> : () -> index
      %13 = "kernel.load"(%arg4, %12) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>}> : (!kernel.ref<2xi64>, index) -> i64
      %14 = "arith.constant"() <{value = 1 : index}> : () -> index
      "kernel.store"(%13, %arg4, %14) <{operandSegmentSizes = array<i32: 1, 1, 1, 0>}> : (i64, !kernel.ref<2xi64>, index) -> ()
      %15 = "arith.constant"() <{value = 0 : index}> : () -> index
      %16 = "kernel.load"(%arg5, %15) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>}> : (!kernel.ref<2xi8>, index) -> i8
      %17 = "arith.constant"() <{value = 1 : index}> : () -> index
      "kernel.store"(%16, %arg5, %17) <{operandSegmentSizes = array<i32: 1, 1, 1, 0>}> : (i8, !kernel.ref<2xi8>, index) -> ()
      %18 = "arith.constant"() <{value = 0 : index}> : () -> index
      %19 = "kernel.load"(%arg6, %18) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>}> : (!kernel.ref<2xi16>, index) -> i16
      %20 = "arith.constant"() <{value = 1 : index}> : () -> index
      "kernel.store"(%19, %arg6, %20) <{operandSegmentSizes = array<i32: 1, 1, 1, 0>}> : (i16, !kernel.ref<2xi16>, index) -> ()
      %21 = "arith.constant"() <{value = 0 : index}> : () -> index
      %22 = "kernel.load"(%arg7, %21) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>}> : (!kernel.ref<2xi32>, index) -> i32
      %23 = "arith.constant"() <{value = 1 : index}> : () -> index
      "kernel.store"(%22, %arg7, %23) <{operandSegmentSizes = array<i32: 1, 1, 1, 0>}> : (i32, !kernel.ref<2xi32>, index) -> ()
      %24 = "arith.constant"() <{value = 0 : index}> : () -> index
      %25 = "kernel.load"(%arg8, %24) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>}> : (!kernel.ref<2xi64>, index) -> i64
      %26 = "arith.constant"() <{value = 1 : index}> : () -> index
      "kernel.store"(%25, %arg8, %26) <{operandSegmentSizes = array<i32: 1, 1, 1, 0>}> : (i64, !kernel.ref<2xi64>, index) -> ()
      %27 = "arith.constant"() <{value = 0 : index}> : () -> index
      %28 = "kernel.load"(%arg9, %27) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>}> : (!kernel.ref<2xf16>, index) -> f16
      %29 = "arith.constant"() <{value = 1 : index}> : () -> index
      "kernel.store"(%28, %arg9, %29) <{operandSegmentSizes = array<i32: 1, 1, 1, 0>}> : (f16, !kernel.ref<2xf16>, index) -> ()
      %30 = "arith.constant"() <{value = 0 : index}> : () -> index
      %31 = "kernel.load"(%arg10, %30) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>}> : (!kernel.ref<2xbf16>, index) -> bf16
      %32 = "arith.constant"() <{value = 1 : index}> : () -> index
      "kernel.store"(%31, %arg10, %32) <{operandSegmentSizes = array<i32: 1, 1, 1, 0>}> : (bf16, !kernel.ref<2xbf16>, index) -> ()
      %33 = "arith.constant"() <{value = 0 : index}> : () -> index
      %34 = "kernel.load"(%arg11, %33) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>}> : (!kernel.ref<2xf32>, index) -> f32
      %35 = "arith.constant"() <{value = 1 : index}> : () -> index
      "kernel.store"(%34, %arg11, %35) <{operandSegmentSizes = array<i32: 1, 1, 1, 0>}> : (f32, !kernel.ref<2xf32>, index) -> ()
      %36 = "arith.constant"() <{value = 0 : index}> : () -> index
      %37 = "kernel.load"(%arg12, %36) <{operandSegmentSizes = array<i32: 1, 1, 0, 0>}> : (!kernel.ref<2xf64>, index) -> f64
      %38 = "arith.constant"() <{value = 1 : index}> : () -> index
      "kernel.store"(%37, %arg12, %38) <{operandSegmentSizes = array<i32: 1, 1, 1, 0>}> : (f64, !kernel.ref<2xf64>, index) -> ()
    }) : () -> ()
  }) : () -> ()
}) : () -> ()

