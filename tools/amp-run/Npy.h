//===- Npy.h - Arrays in NumPy's file format --------------------*- C++ -*-===//

#ifndef TOOLS_AMP_RUN_NPY_H
#define TOOLS_AMP_RUN_NPY_H

#include "Engine/Array.h"
#include "NpyHeader.h"

#include "llvm/Support/Error.h"

namespace mlir::amp {

/// Checks that a file with `header` has `size` bytes of data, in elements that
/// convert to `declared`, and returns their width. An error is a phrase that
/// goes after the file's name: "is truncated".
llvm::Expected<int64_t> checkNpyData(const NpyHeader &header, size_t size,
                                     ElementType declared);

/// Checks that `declared` allows the file's shape. The error is a phrase too.
llvm::Error checkNpyShape(const NpyHeader &header, const ArrayType &declared);

/// Reads the data of a .npy file as a value of `declared`. Floats are rounded
/// to the declared float type, and integers are converted to the declared
/// integer type if none changes. Errors are phrases too.
llvm::Expected<Array> readNpyData(const NpyHeader &header, StringRef data,
                                  const ArrayType &declared);

/// Writes `array` in its own type, but bf16, which NumPy lacks, as f32.
void writeNpy(raw_ostream &stream, const Array &array);

} // namespace mlir::amp

#endif // TOOLS_AMP_RUN_NPY_H
