//===- DnnInterfaces.td - Interfaces of dnn ops ------------*- tablegen -*-===//

#ifndef AMP_DIALECT_DNN_DNNINTERFACES_TD
#define AMP_DIALECT_DNN_DNNINTERFACES_TD

include "mlir/IR/OpBase.td"

def Dnn_ContractionOpInterface : OpInterface<"ContractionOpInterface"> {
  let cppNamespace = "::mlir::dnn";
  let description = [{
    A product of a source and weights, followed by a bias and post-ops.
  }];
  let methods = [
    InterfaceMethod<"", "::mlir::OpOperand &", "getSourceMutable">,
    InterfaceMethod<"", "::mlir::OpOperand &", "getWeightsMutable">,
    InterfaceMethod<"", "::mlir::MutableOperandRange", "getBiasMutable">,
    InterfaceMethod<"", "::mlir::OpOperand &", "getInitMutable">,
    InterfaceMethod<"Null if there is none.",
      "::mlir::TypedValue<::mlir::ShapedType>", "getBias">,
    InterfaceMethod<"The dimension of the result along which the bias runs.",
      "int64_t", "getBiasDimension">,
    InterfaceMethod<"", "::llvm::SmallVector<::mlir::dnn::PostOpAttr>",
      "getPostOpList", (ins), "", [{
        ::mlir::ArrayAttr list = $_op.getPostOpsAttr();
        if (!list)
          return {};
        return ::llvm::to_vector(list.getAsRange<::mlir::dnn::PostOpAttr>());
      }]>,
    InterfaceMethod<"", "void", "setPostOpList",
      (ins "::llvm::ArrayRef<::mlir::dnn::PostOpAttr>":$list), "", [{
        ::llvm::SmallVector<::mlir::Attribute> elements(list);
        $_op.setPostOpsAttr(
            list.empty() ? nullptr
                         : ::mlir::ArrayAttr::get($_op.getContext(), elements));
      }]>,
    InterfaceMethod<"Whether a `sum` post-op reads `outs`.", "bool", "hasSum",
      (ins), "", [{
        return ::llvm::any_of($_op.getPostOpList(), [](auto postOp) {
          return postOp.getKind() == ::mlir::dnn::PostOpKind::Sum;
        });
      }]>,
  ];
}

def Dnn_ImageOpInterface : OpInterface<"ImageOpInterface"> {
  let cppNamespace = "::mlir::dnn";
  let description = [{
    An op of training, some of whose operands are images in one layout.
  }];
  let methods = [
    InterfaceMethod<"", "::mlir::dnn::Layout", "getLayout">,
    InterfaceMethod<"", "void", "setLayout",
      (ins "::mlir::dnn::Layout":$layout)>,
    InterfaceMethod<"Whether the layout applies to `operand`.", "bool",
      "isImage", (ins "::mlir::OpOperand &":$operand)>,
  ];
}

#endif // AMP_DIALECT_DNN_DNNINTERFACES_TD
