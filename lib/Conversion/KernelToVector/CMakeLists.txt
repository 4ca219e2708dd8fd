kernelc_add_mlir_library(KernelToVector
  Dots.cpp
  Entry.cpp
  Grids.cpp
  KernelLowering.cpp
  KernelToVector.cpp
  Lanes.cpp
  Memory.cpp
  Nests.cpp
  Packs.cpp
  Reductions.cpp
  Refs.cpp
  Remarks.cpp
  Reports.cpp
  Scans.cpp
  TileEvaluator.cpp
  LINK KernelConversionCommon KernelCPUAnalysis
)
