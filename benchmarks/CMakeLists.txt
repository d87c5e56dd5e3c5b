add_amp_executable(amp-count-casts CountCasts.cpp LINK_LIBS AmpPipelines)

find_package(OpenMP REQUIRED COMPONENTS CXX)
add_executable(amp-peak Peak.cpp)
target_link_libraries(amp-peak PRIVATE DNNL::dnnl OpenMP::OpenMP_CXX)
set_target_properties(amp-peak PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
