//===- ToyOps.td - The toy dialect -------------------------*- tablegen -*-===//

include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Toy_Dialect : Dialect {
  let name = "toy";
  let cppNamespace = "::toy";
  let summary = "The layers of a small framework";
}

def Toy_Matrix : 2DTensorOf<[F32, BF16, F16]>;

class Toy_Op<string mnemonic, list<Trait> traits = []>
    : Op<Toy_Dialect, mnemonic, !listconcat([Pure], traits)> {
  let results = (outs Toy_Matrix:$result);
  let assemblyFormat = "operands attr-dict `:` functional-type(operands, results)";
}

def Toy_DenseOp : Toy_Op<"dense", [SameOperandsAndResultElementType]> {
  let summary = "A matrix product that accumulates in f32";
  let arguments = (ins Toy_Matrix:$input, Toy_Matrix:$weights);
}

def Toy_ReluOp : Toy_Op<"relu", [AllTypesMatch<["input", "result"]>]> {
  let summary = "Each element, or zero if that is greater";
  let arguments = (ins Toy_Matrix:$input);
}

def Toy_ExpOp : Toy_Op<"exp", [AllTypesMatch<["input", "result"]>]> {
  let summary = "The exponential of each element";
  let arguments = (ins Toy_Matrix:$input);
}

def Toy_CastOp : Toy_Op<"cast", [SameOperandsAndResultShape]> {
  let summary = "Each element, rounded to the result's type";
  let arguments = (ins Toy_Matrix:$input);
}
