# The installed tree, in the components Runtime, Tools and Development. Nothing
# in it names its own place, so it may be moved.

include(CMakePackageConfigHelpers)

set(package_dir lib/cmake/AmpMlir)

# amp_export(<part> <component> <target>...) installs targets that
# find_package(AmpMlir COMPONENTS <part>) imports, AmpX as AmpMlir::X.
function(amp_export part component)
  foreach(target IN LISTS ARGN)
    string(REGEX REPLACE "^Amp" "" name ${target})
    set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  endforeach()
  install(TARGETS ${ARGN} EXPORT AmpMlir${part} COMPONENT ${component}
    DESTINATION lib INCLUDES DESTINATION include)
  install(EXPORT AmpMlir${part} NAMESPACE AmpMlir:: COMPONENT Development
    DESTINATION ${package_dir})
endfunction()

amp_export(Passes Development
  AmpConversion AmpDialect AmpDnnDialect AmpEmulation AmpFormats AmpPipelines
  AmpPrecision AmpSupport AmpTransforms)
install(DIRECTORY include/amp DESTINATION include COMPONENT Development
  FILES_MATCHING PATTERN *.h PATTERN *.td PATTERN Runtime EXCLUDE)
install(DIRECTORY ${PROJECT_BINARY_DIR}/include/amp DESTINATION include
  COMPONENT Development FILES_MATCHING PATTERN *.h.inc
  PATTERN Accuracy EXCLUDE PATTERN CMakeFiles EXCLUDE)
install(TARGETS AmpPlugin DESTINATION lib COMPONENT Development)

foreach(tool amp-compile amp-opt amp-run)
  if(TARGET ${tool})
    install(TARGETS ${tool} DESTINATION bin COMPONENT Tools)
  endif()
endforeach()

if(AMP_ENABLE_RUNTIME)
  amp_export(Runtime Runtime AmpRuntime)
  install(DIRECTORY include/amp/Runtime DESTINATION include/amp COMPONENT Runtime)
  amp_export(C Development AmpC)
  install(DIRECTORY include/amp-c DESTINATION include COMPONENT Development)
endif()

install(FILES LICENSE DESTINATION share/doc/AmpMlir COMPONENT Runtime)

configure_file(cmake/AmpMlirConfig.cmake.in cmake/AmpMlirConfig.cmake @ONLY)
write_basic_package_version_file(cmake/AmpMlirConfigVersion.cmake
  COMPATIBILITY SameMinorVersion)
install(FILES
  ${PROJECT_BINARY_DIR}/cmake/AmpMlirConfig.cmake
  ${PROJECT_BINARY_DIR}/cmake/AmpMlirConfigVersion.cmake
  DESTINATION ${package_dir} COMPONENT Development)
