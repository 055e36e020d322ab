# The libraries that cuprof builds on. scripts/setup installs them.

find_package(Threads REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(simdjson CONFIG REQUIRED)
find_package(ZLIB REQUIRED)
find_package(SQLite3 REQUIRED)
# Older versions of CMake know it only by a name that newer ones deprecate.
if(NOT TARGET SQLite3::SQLite3)
  add_library(SQLite3::SQLite3 ALIAS SQLite::SQLite3)
endif()

# Defines cuprof::<name> for a library whose CMake package is missing or differs between systems.
function(cuprof_external name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "HEADER;LIBRARY" "")
  add_library(cuprof::${name} INTERFACE IMPORTED)
  find_path(CUPROF_${name}_INCLUDE_DIR ${arg_HEADER} REQUIRED)
  target_include_directories(cuprof::${name} INTERFACE "${CUPROF_${name}_INCLUDE_DIR}")
  find_library(CUPROF_${name}_LIBRARY ${arg_LIBRARY} REQUIRED)
  target_link_libraries(cuprof::${name} INTERFACE "${CUPROF_${name}_LIBRARY}")
endfunction()

cuprof_external(dw HEADER elfutils/libdwfl.h LIBRARY dw)
cuprof_external(zstd HEADER zstd.h LIBRARY zstd)
cuprof_external(xxhash HEADER xxhash.h LIBRARY xxhash)

# conda-forge has no protozero. It is only headers, so every build takes the system's, through a
# folder of its own: the rest of /usr/include must stay out of the portable build.
find_path(CUPROF_protozero_INCLUDE_DIR protozero/pbf_writer.hpp PATHS /usr/include
          NO_CMAKE_FIND_ROOT_PATH REQUIRED)
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/external")
file(CREATE_LINK "${CUPROF_protozero_INCLUDE_DIR}/protozero"
     "${PROJECT_BINARY_DIR}/external/protozero" SYMBOLIC)
add_library(cuprof::protozero INTERFACE IMPORTED)
target_include_directories(cuprof::protozero INTERFACE "${PROJECT_BINARY_DIR}/external")

# Debian builds cpp-httplib as a library, with options that its users must repeat. Elsewhere it is
# one header, whose own CMake package would bring in OpenSSL.
find_library(CUPROF_httplib_LIBRARY cpp-httplib)
if(CUPROF_httplib_LIBRARY)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)
  add_library(cuprof::httplib ALIAS PkgConfig::httplib)
else()
  find_path(CUPROF_httplib_INCLUDE_DIR httplib.h REQUIRED)
  add_library(cuprof::httplib INTERFACE IMPORTED)
  target_include_directories(cuprof::httplib INTERFACE "${CUPROF_httplib_INCLUDE_DIR}")
endif()
