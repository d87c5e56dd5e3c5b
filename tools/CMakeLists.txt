add_subdirectory(amp-opt)
if(AMP_ENABLE_RUNTIME)
  add_subdirectory(amp-run)
endif()
