// RUN: kernel-translate %s --cpu-arch=x86_64 --cpu-isa=avx2 --emit=llvm -o - | FileCheck %s
// RUN: kernel-translate %s --cpu-arch=x86_64 --cpu-isa=avx512 --emit=llvm -o - \
// RUN:   | FileCheck %s --check-prefix=NATIVE

// AVX2 cannot mask bytes, so a full mask goes round the branch for each lane.
// CHECK:      %[[PLAIN:.*]] = load <8 x i8>
// CHECK:      %[[MASKED:.*]] = {{.*}}call <8 x i8> @llvm.masked.load
// CHECK:      phi <8 x i8> [ %[[PLAIN]], %{{.*}} ], [ %[[MASKED]],
// CHECK:      store <8 x i8>
// CHECK:      call void @llvm.masked.store.v8i8

// NATIVE-NOT: load <16 x i8>
// NATIVE:     call <16 x i8> @llvm.masked.load
// NATIVE-NOT: store <16 x i8>
kernel.func @copy_some(%wanted: in [64] i32, %x: in [64] i8, %y: inout [64] i8) {
  kernel.grid () {
    %zero = arith.constant 0 : i32
    %flags = kernel.load %wanted : !kernel.ref<64xi32>
    %positions = kernel.iota 0 : tensor<64xindex>
    kernel.map (%flag = %flags, %i = %positions) : tensor<64xi32>, tensor<64xindex> {
      %is_wanted = arith.cmpi ne, %flag, %zero : i32
      scf.if %is_wanted {
        %byte = kernel.load %x[%i] : !kernel.ref<64xi8>
        kernel.store %byte, %y[%i] : !kernel.ref<64xi8>
      }
      kernel.yield
    }
  }
}
