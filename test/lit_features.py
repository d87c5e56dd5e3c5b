"""Prints the lit features of this CPU, as the given runtime library sees it."""

import ctypes
import sys

# The enumerators of amp/Runtime/Runtime.h.
CONVOLUTION, MATMUL = 0, 1
FLOAT_TYPES = {"bf16": 1, "f16": 2}
NATIVE = 2

query = ctypes.CDLL(sys.argv[1]).ampQuerySupport
for name, float_type in FLOAT_TYPES.items():
    if all(query(kind, float_type) == NATIVE for kind in (CONVOLUTION, MATMUL)):
        print(f"native-{name}")
