//===- DebugOps.td - Prints, asserts and traces ------------*- tablegen -*-===//

// Writes to this resource order reports among themselves and keep them alive,
// without standing in the way of loads and stores.
def Kernel_ReportResource : Resource<"::mlir::kernel::ReportResource">;

// `point` stays empty in what users write. A pass that reshapes a grid first
// records there the coordinates that the report must carry.
class Kernel_ReportOp<string mnemonic, list<Trait> traits = []>
    : Kernel_Op<mnemonic, traits # [
        MemoryEffects<[MemWrite<Kernel_ReportResource>]>,
        Kernel_ReportOpInterface]>;

def Kernel_PrintOp : Kernel_ReportOp<"print", [AttrSizedOperandSegments]> {
  let summary = "Prints one line";
  let description = [{
    Each `{}` takes the next value, a scalar or a tile, and `{u}` takes an
    integer one as unsigned. `{{` and `}}` stand for braces. Lines come back in
    grid order.

    Here and in the other reports, `at [...]` is internal: passes record the
    original grid point there.

    ```mlir
    kernel.print "row {} holds {}", %i, %row : index, tensor<16xf32>
    ```
  }];
  let arguments = (ins StrAttr:$format, Variadic<Kernel_Value>:$values,
                       Variadic<Index>:$point);
  let assemblyFormat = [{
    $format (`,` $values^ `:` type($values))? (`at` ` ` `[` $point^ `]`)? attr-dict
  }];
  let hasVerifier = 1;
}

def Kernel_AssertOp : Kernel_ReportOp<"assert"> {
  let summary = "Fails the launch unless a condition holds";
  let description = [{
    Every element of a tile must be true. A failure does not trap: it cancels
    later grids, and the launch reports the first failure in grid order with
    its location. The outputs are then unspecified.

    ```mlir
    kernel.assert %live, "a position is out of range" : tensor<16xi1>
    ```
  }];
  let arguments = (ins Kernel_Bools:$condition, StrAttr:$message,
                       Variadic<Index>:$point);
  let assemblyFormat = [{
    $condition `,` $message `:` type($condition) (`at` ` ` `[` $point^ `]`)? attr-dict
  }];
  let hasCanonicalizeMethod = 1;
}

def Kernel_TraceValueOp : Kernel_ReportOp<"trace_value"> {
  let summary = "Records a labelled scalar in the launch's trace";
  let description = [{
    Values come back in grid order. With tracing off the op leaves no
    instruction.

    ```mlir
    kernel.trace_value "scale", %x : f32
    ```
  }];
  let arguments = (ins StrAttr:$label, Kernel_Scalar:$value,
                       Variadic<Index>:$point);
  let assemblyFormat = [{
    $label `,` $value `:` type($value) (`at` ` ` `[` $point^ `]`)? attr-dict
  }];
}
