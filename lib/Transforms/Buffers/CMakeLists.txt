target_sources(AmpTransforms PRIVATE ../../Support/TypeNames.cpp)
