cmake_minimum_required(VERSION 3.22)

# As make does, pip first installs the compiler and libraries that are missing.
if(SKBUILD AND NOT CMAKE_TOOLCHAIN_FILE)
  execute_process(COMMAND "${CMAKE_CURRENT_LIST_DIR}/scripts/setup" pip COMMAND_ERROR_IS_FATAL ANY)
endif()

project(cuprof VERSION 0.1.0 DESCRIPTION "A profiler for CUDA programs" LANGUAGES C CXX)

option(CUPROF_TESTS "Build the tests" ON)
option(CUPROF_PYTHON "Build the Python module" OFF)
option(CUPROF_UNITY "Compile each folder's files together: faster from nothing, slower after an edit" ON)
option(CUPROF_WERROR "Treat compiler warnings as errors" OFF)
set(CUPROF_SANITIZE "" CACHE STRING "Sanitizers to build with: address,undefined or thread")

include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)
include(cmake/CudaHeaders.cmake)
include(cmake/Module.cmake)
if(CUPROF_TESTS)
  enable_testing()
  include(cmake/Test.cmake)
endif()

set(folders src/wire src/trace src/formats src/inject src/record src/analysis src/report src/serve
            src/cli bench examples/demo)
if(CUPROF_PYTHON)
  list(APPEND folders src/python)
endif()
if(CUPROF_TESTS)
  list(APPEND folders tests)
endif()
foreach(folder IN LISTS folders)
  add_subdirectory(${folder})
endforeach()
