//===- Types.td - Layouts and buffers ----------------------*- tablegen -*-===//

#ifndef KERNELC_DIALECT_KERNELGPU_IR_TYPES_TD
#define KERNELC_DIALECT_KERNELGPU_IR_TYPES_TD

include "Dialect/Kernel/IR/Types.td"

def KernelGPU_Dialect : Dialect {
  let name = "kernel_gpu";
  let cppNamespace = "::mlir::kernel::gpu";
  let summary = "The decisions of the GPU back end, made readable";
  let description = [{
    A program runs on one block of threads. These ops say which thread holds
    which element, what goes through shared memory, and where threads wait for
    each other. They are internal: passes make them, and their syntax may change.
  }];
  let dependentDialects = ["::mlir::kernel::KernelDialect"];
  let useDefaultAttributePrinterParser = 1;
  let useDefaultTypePrinterParser = 1;
}

// A linear map, as the coordinates that each bit of its argument gives.
class KernelGPU_LinearMap<string name, string attrMnemonic>
    : AttrDef<KernelGPU_Dialect, name> {
  let mnemonic = attrMnemonic;
  let parameters = (ins "int64_t":$rank, ArrayRefParameter<"int64_t">:$bases);
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
  let builders = [AttrBuilder<(ins "const " # name # " &":$value)>];
  let extraClassDeclaration = name # " getValue() const;";
}

def KernelGPU_LayoutAttr : KernelGPU_LinearMap<"Layout", "layout"> {
  let summary = "How a tile is spread over the threads; see Layout.h";
}

def KernelGPU_SwizzleAttr : KernelGPU_LinearMap<"Swizzle", "swizzle"> {
  let summary = "How a tile lies in a buffer; see Swizzle.h";
}

def KernelGPU_BufferType : TypeDef<KernelGPU_Dialect, "Buffer"> {
  let mnemonic = "buffer";
  let summary = "memory through which threads exchange a tile";
  let description = [{
    The shape is whole atoms of the swizzle. It has room for the dead positions
    of every layout in which it is written or read, so no access is checked.
  }];
  let parameters = (ins ArrayRefParameter<"int64_t">:$shape,
                        "::mlir::Type":$elementType, "SwizzleAttr":$swizzle);
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    int64_t getBytes() const;
    /// The width of its panels, if the swizzle is one of Panels.h.
    std::optional<int64_t> getPanelBytes() const;
    /// Whether there is room for a tile of `shape` in `layout`.
    bool holds(const Layout &layout, ArrayRef<int64_t> shape) const;
  }];
}

def KernelGPU_ChannelType : TypeDef<KernelGPU_Dialect, "Channel"> {
  let mnemonic = "channel";
  let summary = "a queue whose entries are these buffers";
  let parameters = (ins ArrayRefParameter<"BufferType">:$buffers);
  let assemblyFormat = "`<` $buffers `>`";
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    /// Where a buffer starts in its entry. The one past the last gives the size.
    int64_t getOffset(size_t buffer) const;
    int64_t getBytes() const { return getOffset(getBuffers().size()); }
  }];
}

def KernelGPU_Tile : Type<
    And<[Kernel_Tile.predicate, CPred<"::mlir::kernel::gpu::hasLayout($_self)">]>,
    "a tile with a layout", "::mlir::RankedTensorType">;

#endif // KERNELC_DIALECT_KERNELGPU_IR_TYPES_TD
