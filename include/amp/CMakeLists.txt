add_subdirectory(Conversion)
add_subdirectory(Dialect)
add_subdirectory(Precision)
add_subdirectory(Transforms)
