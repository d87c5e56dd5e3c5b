//===- Reason.cpp - Why an op is narrow, or is not ------------------------===//

#include "Precision/Reason.h"

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/ErrorHandling.h"

using namespace mlir;

StringRef mlir::amp::getReasonName(Reason reason) {
  switch (reason) {
  case Reason::Allowed:
    return "allowed";
  case Reason::Cheaper:
    return "cheaper";
  case Reason::Pinned:
    return "pinned";
  case Reason::UnknownOp:
    return "unknown-op";
  case Reason::Denied:
    return "denied";
  case Reason::OutOfRange:
    return "out-of-range";
  case Reason::Integer:
    return "integer";
  case Reason::Angle:
    return "angle";
  case Reason::Index:
    return "index";
  case Reason::Normalization:
    return "normalization";
  case Reason::LoopAccumulator:
    return "loop-accumulator";
  case Reason::MayOverflow:
    return "may-overflow";
  case Reason::Residual:
    return "residual";
  case Reason::ExactReader:
    return "exact-reader";
  case Reason::Parameter:
    return "parameter";
  case Reason::WideReader:
    return "wide-reader";
  case Reason::Kept:
    return "kept";
  case Reason::NoAllowedOp:
    return "no-allowed-op";
  case Reason::NotCheaper:
    return "not-cheaper";
  case Reason::FixedType:
    return "fixed-type";
  case Reason::None:
    return "none";
  }
  llvm_unreachable("unknown reason");
}
