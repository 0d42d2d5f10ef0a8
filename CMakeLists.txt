cmake_minimum_required(VERSION 3.21)
file(STRINGS c/include/coracle.h version_line REGEX "^#define CORACLE_VERSION ")
string(REGEX MATCH "[0-9.]+" coracle_version "${version_line}")
project(Coracle VERSION ${coracle_version} DESCRIPTION "An inference engine for PaddlePaddle models" LANGUAGES C)

option(CORACLE_TESTS "Build the tests, which need cmocka" OFF)
option(CORACLE_WERROR "Treat warnings as errors" OFF)
set(CORACLE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release)
endif()

include(GNUInstallDirs)
find_package(Threads REQUIRED)
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_FLAGS_RELEASE "-O2") # as the Go build has it; the asserts are cheap and stay on
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES) # under add_subdirectory: unoptimised kernels are useless
  add_compile_options(-O2)
endif()

add_compile_options(-Wall -Wextra $<$<BOOL:${CORACLE_WERROR}>:-Werror>)
if(CORACLE_SANITIZE)
  add_compile_options(-fsanitize=${CORACLE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -g)
  if(CORACLE_SANITIZE MATCHES fuzzer) # tracing comparisons took a quarter of the time
    add_compile_options(-fno-sanitize-coverage=trace-cmp)
  endif()
  add_compile_definitions(CR_SANITIZED)
  add_link_options(-fsanitize=${CORACLE_SANITIZE})
endif()

# Compiles the C files in and below the given folders of c/ once, for every library that holds them.
function(coracle_objects name)
  list(TRANSFORM ARGN REPLACE "^(.+)$" "${PROJECT_SOURCE_DIR}/c/\\1/*.c" OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  add_library(${name} OBJECT ${sources})
  target_include_directories(${name} PUBLIC c c/include)
  target_compile_definitions(${name} PUBLIC _GNU_SOURCE PRIVATE PADDLE_DLL_INFERENCE)
endfunction()

coracle_objects(coracle_engine base tensor buffer graph kernels ops plugin fused load partition backends passes exec image ocr
  api/native api/plugin)
target_compile_definitions(coracle_engine PRIVATE CORACLE_BUILDING_SHARED)
coracle_objects(coracle_compat api/common)
coracle_objects(coracle_legacy api/paddle_v1)
coracle_objects(coracle_current api/paddle_v2)
# What the two PD_ libraries use of base/, which libcoracle does not export.
add_library(coracle_base OBJECT c/base/error.c c/base/footprint.c c/base/cgroup.c c/base/system_posix.c c/base/system_windows.c)
target_link_libraries(coracle_base PRIVATE coracle_compat)

# Makes Coracle::NAME and Coracle::NAME_static from object libraries.
function(coracle_library name)
  list(TRANSFORM ARGN REPLACE "^(.+)$" "$<TARGET_OBJECTS:\\1>" OUTPUT_VARIABLE objects)
  add_library(${name} SHARED ${objects})
  add_library(${name}_static STATIC ${objects})
  foreach(suffix "" _static)
    add_library(Coracle::${name}${suffix} ALIAS ${name}${suffix})
    target_include_directories(${name}${suffix} PUBLIC
      $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/c/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    target_link_libraries(${name}${suffix} PRIVATE Threads::Threads m ${CMAKE_DL_LIBS})
    if(NOT name STREQUAL coracle)
      target_link_libraries(${name}${suffix} PRIVATE coracle${suffix})
    endif()
  endforeach()
  set_target_properties(${name}_static PROPERTIES OUTPUT_NAME ${name})
  set_target_properties(${name} PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0 BUILD_RPATH_USE_ORIGIN ON
    INSTALL_RPATH "$<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>")
  if(WIN32) # clients load paddle_inference_c.dll by that name, and should need no other runtime
    set_target_properties(${name} PROPERTIES PREFIX "")
    target_link_options(${name} PRIVATE -static)
  elseif(NOT APPLE) # the pool's threads and its fork handlers must not lose their code
    target_link_options(${name} PRIVATE LINKER:-z,nodelete)
  endif()
endfunction()

coracle_library(coracle coracle_engine)
coracle_library(paddle_fluid_c coracle_legacy coracle_compat coracle_base)
coracle_library(paddle_inference_c coracle_current coracle_compat coracle_base)

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Install.cmake)
  add_executable(run_model examples/c/run_model.c)
  target_link_libraries(run_model PRIVATE coracle)
  foreach(name cancel memory overhead zero_copy)
    add_executable(bench_${name} EXCLUDE_FROM_ALL bench/${name}.c)
    target_link_libraries(bench_${name} PRIVATE coracle Threads::Threads)
  endforeach()
  target_link_libraries(bench_zero_copy PRIVATE paddle_fluid_c)
  target_compile_definitions(bench_zero_copy PRIVATE _GNU_SOURCE)
endif()

if(CORACLE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
