add_amp_library(AmpCAPI Accuracy.cpp Model.cpp LINK_LIBS AmpAccuracy)

# The same as a shared library, which a C program links without any C++ library.
file(CONFIGURE OUTPUT Empty.cpp CONTENT "")
add_library(AmpC SHARED ${CMAKE_CURRENT_BINARY_DIR}/Empty.cpp)
target_link_libraries(AmpC PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,AmpCAPI> PUBLIC AmpRuntime)
