# Links neither LLVM nor the compiler, so that it cannot share their mistakes.
add_library(KernelSimulator STATIC
  Driver/Contexts.cpp
  Driver/Copies.cpp
  Driver/Modules.cpp
  Driver/State.cpp
  Driver/Streams.cpp
  Driver/TensorMaps.cpp
  Instructions/AsyncCopy.cpp
  Instructions/Atomic.cpp
  Instructions/Barrier.cpp
  Instructions/Bits.cpp
  Instructions/Cluster.cpp
  Instructions/Collective.cpp
  Instructions/Compare.cpp
  Instructions/Control.cpp
  Instructions/Convert.cpp
  Instructions/Families.cpp
  Instructions/Fence.cpp
  Instructions/Float.cpp
  Instructions/Floats.cpp
  Instructions/Integer.cpp
  Instructions/LoadStore.cpp
  Instructions/Matrix.cpp
  Instructions/Mbarrier.cpp
  Instructions/Mma.cpp
  Instructions/Move.cpp
  Instructions/TensorCopy.cpp
  Instructions/TensorMaps.cpp
  Instructions/Warpgroup.cpp
  Instructions/Wgmma.cpp
  Instructions/WgmmaProduct.cpp
  Instructions/Wmma.cpp
  Machine/Access.cpp
  Machine/AsyncAccess.cpp
  Machine/Block.cpp
  Machine/Cluster.cpp
  Machine/Launch.cpp
  Machine/Mbarrier.cpp
  Machine/Memory.cpp
  Machine/Ordering.cpp
  Machine/Paths.cpp
  Machine/Races.cpp
  Machine/RegisterWatch.cpp
  Machine/Shadow.cpp
  Machine/TensorMap.cpp
  Machine/View.cpp
  Machine/Warp.cpp
  PTX/Decoder.cpp
  PTX/Lexer.cpp
  PTX/Names.cpp
  PTX/Parser.cpp
  PTX/Program.cpp
  PTX/Ranks.cpp
)
target_include_directories(KernelSimulator PRIVATE ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(KernelSimulator PUBLIC KernelcHeaders)
# A register is read as whatever type an instruction names, and each operation
# rounds by itself.
target_compile_options(KernelSimulator PRIVATE
  -fno-strict-aliasing -ffp-contract=off -fno-math-errno)
target_precompile_headers(KernelSimulator PRIVATE
  <algorithm> <cmath> <functional> <map> <memory> <optional> <string>
  <unordered_map> <variant> <vector>)
kernelc_optimize(KernelSimulator)
