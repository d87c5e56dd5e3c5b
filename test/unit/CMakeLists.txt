find_package(GTest REQUIRED)

add_subdirectory(Accuracy)
add_subdirectory(CAPI)
add_subdirectory(Runtime)
add_subdirectory(Precision)
add_subdirectory(Support)
