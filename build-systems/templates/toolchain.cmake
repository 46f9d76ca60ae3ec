# CMake's toolchain file for sandboxed @ARCH@ programs.

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR @ARCH@)

get_filename_component(_lfi_prefix "${CMAKE_CURRENT_LIST_FILE}" REALPATH)
get_filename_component(_lfi_prefix "${_lfi_prefix}/../../.." ABSOLUTE)
if(NOT CMAKE_C_COMPILER)
  set(CMAKE_C_COMPILER "${_lfi_prefix}/bin/@ARCH@-lfi-clang")
endif()
if(NOT CMAKE_CXX_COMPILER)
  set(CMAKE_CXX_COMPILER "${_lfi_prefix}/bin/@ARCH@-lfi-clang++")
endif()
# The host's binutils may not know the architecture, or bitcode.
foreach(_lfi_tool ar ranlib nm strip objcopy objdump)
  string(TOUPPER "CMAKE_${_lfi_tool}" _lfi_variable)
  find_program(${_lfi_variable} "llvm-${_lfi_tool}-19")
endforeach()

# Every library is static. The compiler makes an archive even for add_library(SHARED).
set(BUILD_SHARED_LIBS OFF)
set(CMAKE_SKIP_RPATH ON)

# Libraries are installed in, and found in, the guest's counterpart of /usr/local.
if("$ENV{LFI_HOME}" STREQUAL "")
  set(_lfi_installed "$ENV{HOME}/.lfi/@ARCH@")
else()
  set(_lfi_installed "$ENV{LFI_HOME}/@ARCH@")
endif()
set(CMAKE_INSTALL_PREFIX "${_lfi_installed}" CACHE PATH "Where the project is installed")
list(APPEND CMAKE_FIND_ROOT_PATH
  ${CMAKE_PREFIX_PATH} "${_lfi_installed}" "${_lfi_prefix}/lib/lfi/@ARCH@/full")
list(REMOVE_DUPLICATES CMAKE_FIND_ROOT_PATH)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
set(PKG_CONFIG_EXECUTABLE "${_lfi_prefix}/bin/@ARCH@-lfi-pkg-config" CACHE FILEPATH "pkg-config")
unset(ENV{PKG_CONFIG_PATH})

# Checks, generators and tests run in a sandbox.
set(LFI_RUN_OPTIONS "" CACHE STRING "More options for lfi-run, as a list")
get_property(_lfi_in_try_compile GLOBAL PROPERTY IN_TRY_COMPILE)
if(NOT _lfi_in_try_compile)
  set(_lfi_temporary "${CMAKE_BINARY_DIR}/CMakeFiles/lfi-tmp")
  file(MAKE_DIRECTORY "${_lfi_temporary}")
  set(CMAKE_CROSSCOMPILING_EMULATOR "${_lfi_prefix}/bin/lfi-run"
    --dir "${CMAKE_SOURCE_DIR}" --dir "${CMAKE_BINARY_DIR}" --dir "${_lfi_temporary}:/tmp"
    --dir /dev:ro --inherit-env --env TMPDIR=/tmp ${LFI_RUN_OPTIONS})
  if(NOT _lfi_announced)
    list(JOIN CMAKE_CROSSCOMPILING_EMULATOR " " _lfi_announced)
    message(STATUS "Programs will run with: ${_lfi_announced}")
  endif()
endif()
