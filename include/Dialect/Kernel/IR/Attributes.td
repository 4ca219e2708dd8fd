//===- Attributes.td - Attributes of the kernel dialect ----*- tablegen -*-===//

#ifndef KERNELC_DIALECT_KERNEL_IR_ATTRIBUTES_TD
#define KERNELC_DIALECT_KERNEL_IR_ATTRIBUTES_TD

include "Dialect/Kernel/IR/Base.td"
include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"

class Kernel_Enum<string name, string summary, list<EnumCase> cases>
    : I32Enum<name, summary, cases> {
  let cppNamespace = "::mlir::kernel";
}

def Kernel_Access : Kernel_Enum<"Access", "how a kernel uses an array", [
  I32EnumCase<"In", 0, "in">,
  I32EnumCase<"Out", 1, "out">,
  I32EnumCase<"InOut", 2, "inout">,
]>;

def Kernel_AxisKind : Kernel_Enum<"AxisKind", "how a grid axis may run", [
  I32EnumCase<"Undeclared", 0, "undeclared">,
  I32EnumCase<"Parallel", 1, "parallel">,
  I32EnumCase<"Sequential", 2, "sequential">,
]>;
def Kernel_AxisKindAttr : EnumAttr<Kernel_Dialect, Kernel_AxisKind, "axis"> {
  let assemblyFormat = "`<` $value `>`";
}

def Kernel_BlockDimKind : Kernel_Enum<"BlockDimKind",
                                      "how a block covers a dimension", [
  I32EnumCase<"Blocked", 0, "blocked">,
  I32EnumCase<"Squeezed", 1, "squeezed">,
  I32EnumCase<"Element", 2, "element">,
]>;

def Kernel_AtomicKind : Kernel_Enum<"AtomicKind", "an atomic update", [
  I32EnumCase<"Add", 0, "add">,
  I32EnumCase<"Min", 1, "min">,
  I32EnumCase<"Max", 2, "max">,
  I32EnumCase<"UMin", 3, "umin">,
  I32EnumCase<"UMax", 4, "umax">,
  I32EnumCase<"And", 5, "and">,
  I32EnumCase<"Or", 6, "or">,
  I32EnumCase<"Xor", 7, "xor">,
  I32EnumCase<"Exchange", 8, "exchange">,
]>;
def Kernel_AtomicKindAttr
    : EnumAttr<Kernel_Dialect, Kernel_AtomicKind, "atomic_kind"> {
  let assemblyFormat = "`<` $value `>`";
}

class Kernel_Attr<string name, string attrMnemonic>
    : AttrDef<Kernel_Dialect, name> {
  let mnemonic = attrMnemonic;
}

def Kernel_ParameterAttr : Kernel_Attr<"Parameter", "parameter"> {
  let summary = "one array in the signature of a kernel";
  let description = [{
    `shape` has no dimensions, one symbol for each named size of the kernel,
    and one result for each extent. `elementType` may be unsigned.
  }];
  let parameters = (ins "StringAttr":$name, EnumParameter<Kernel_Access>:$access,
                        "AffineMapAttr":$shape, "Type":$elementType);
  let assemblyFormat = "`<` $name `,` $access `,` $shape `,` $elementType `>`";
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    /// The type that the body of the kernel sees.
    RefType getRefType() const;
  }];
}

def Kernel_BlockDimAttr : Kernel_Attr<"BlockDim", "block_dim"> {
  let summary = "one dimension of a block spec";
  let description = [{
    A squeezed dimension has size 1. Only an element dimension has padding.
  }];
  let parameters = (ins EnumParameter<Kernel_BlockDimKind>:$kind, "int64_t":$size,
                        "int64_t":$lowPadding, "int64_t":$highPadding);
  let assemblyFormat =
      "`<` $kind `,` $size `,` $lowPadding `,` $highPadding `>`";
  let genVerifyDecl = 1;
}

def Kernel_SnakeAttr : Kernel_Attr<"Snake", "snake"> {
  let summary = "the planar-snake order of a grid";
  let parameters = (ins "int64_t":$minor, "int64_t":$width);
  let assemblyFormat = "`<` `minor` $minor `,` `width` $width `>`";
  let genVerifyDecl = 1;
}

#endif // KERNELC_DIALECT_KERNEL_IR_ATTRIBUTES_TD
