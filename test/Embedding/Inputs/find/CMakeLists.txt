cmake_minimum_required(VERSION 3.24)
project(Find LANGUAGES C CXX)

# REQUEST is a version or a component.
if(REQUEST MATCHES "^[0-9]")
  find_package(AmpMlir ${REQUEST} REQUIRED)
else()
  find_package(AmpMlir REQUIRED ${REQUEST})
  # A project may ask twice.
  find_package(AmpMlir REQUIRED ${REQUEST})
endif()
