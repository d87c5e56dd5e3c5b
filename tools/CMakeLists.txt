add_subdirectory(amp-opt)
add_subdirectory(amp-run)
