add_subdirectory(Amp)
add_subdirectory(Dnn)
