kernelc_add_mlir_library(KernelCPUTransforms
  BufferizeControlFlow.cpp
  BufferizeOps.cpp
  DotEdges.cpp
  Fuse.cpp
  MergeFusions.cpp
  PackDots.cpp
  PlanArena.cpp
  SharePacks.cpp
  SplitRows.cpp
  LINK KernelCPUAnalysis KernelExpr
)
