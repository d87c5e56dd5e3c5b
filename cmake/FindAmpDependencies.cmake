# Finds MLIR and oneDNN, or says how to get them.

find_package(MLIR QUIET CONFIG)
if(NOT MLIR_FOUND)
  message(FATAL_ERROR "amp-mlir needs MLIR 21 or 22, and found none. Install "
    "conda-forge's mlir and llvmdev, or Debian's libmlir-22-dev, mlir-22-tools "
    "and llvm-22-dev. Then name their prefix in CMAKE_PREFIX_PATH, or pass "
    "-DMLIR_DIR=<prefix>/lib/cmake/mlir. In a checkout, ./dev build does all this.")
endif()
if(LLVM_VERSION_MAJOR LESS 21 OR LLVM_VERSION_MAJOR GREATER 22)
  message(FATAL_ERROR "amp-mlir needs MLIR 21 or 22, but ${MLIR_DIR} has "
    "${LLVM_PACKAGE_VERSION}. Pass -DMLIR_DIR=<prefix>/lib/cmake/mlir to choose another.")
endif()
if(NOT TARGET MLIR OR NOT TARGET LLVM)
  message(FATAL_ERROR "amp-mlir needs the shared MLIR and LLVM libraries: "
    "build LLVM with -DLLVM_BUILD_LLVM_DYLIB=ON")
endif()

if(AMP_ENABLE_RUNTIME)
  find_package(dnnl 3 QUIET CONFIG)
  if(NOT dnnl_FOUND)
    message(FATAL_ERROR "amp-mlir's runtime needs oneDNN 3, and found none. "
      "Install conda-forge's onednn and name its prefix in CMAKE_PREFIX_PATH, or "
      "pass -Ddnnl_DIR=<prefix>/lib/cmake/dnnl. For the passes alone, which need "
      "no oneDNN, pass -DAMP_ENABLE_RUNTIME=OFF.")
  endif()
elseif(AMP_ENABLE_PYTHON OR AMP_ENABLE_TESTS)
  message(FATAL_ERROR "The Python package and the tests run models, so "
    "AMP_ENABLE_PYTHON and AMP_ENABLE_TESTS need -DAMP_ENABLE_RUNTIME=ON.")
endif()
