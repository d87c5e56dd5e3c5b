find_package(GTest REQUIRED)

add_subdirectory(Runtime)
add_subdirectory(Precision)
add_subdirectory(Support)
