find_package(PkgConfig REQUIRED)
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# With SIMDe, the AVX-512 kernels are also compiled for an AVX2 processor, so that any machine can check them.
option(CORACLE_EMULATE_AVX512 "Test the AVX-512 kernels through SIMDe" OFF)
if(CORACLE_EMULATE_AVX512)
  target_compile_definitions(coracle_engine PRIVATE CR_EMULATE_AVX512)
  set_source_files_properties(../c/kernels/isa_avx512.c TARGET_DIRECTORY coracle_engine PROPERTIES
    COMPILE_OPTIONS "-mavx2;-mfma;-Wno-psabi;-include;${CMAKE_CURRENT_SOURCE_DIR}/support/emulated_avx512.h")
endif()

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC .)
target_compile_definitions(test_support PUBLIC FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
target_link_libraries(test_support PUBLIC coracle_engine PkgConfig::CMOCKA Threads::Threads m)

# A test sees the engine's insides, unless it is of a public library, which it links as a user would.
file(GLOB test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.c)
foreach(source ${test_sources})
  string(REGEX REPLACE "^(.*)/(.*)_test.c$" "\\1_\\2" name ${source})
  add_executable(${name} ${source})
  if(name MATCHES "^api_")
    target_sources(${name} PRIVATE support/program.c support/numbers.c)
    target_include_directories(${name} PRIVATE . ../c)
    target_compile_definitions(${name} PRIVATE _GNU_SOURCE FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
    target_link_libraries(${name} PRIVATE coracle PkgConfig::CMOCKA Threads::Threads m)
  else()
    target_link_libraries(${name} PRIVATE test_support)
  endif()
  add_test(NAME ${name} COMMAND ${name})
endforeach()
target_link_libraries(api_legacy PRIVATE paddle_fluid_c)
target_link_libraries(api_current PRIVATE paddle_inference_c)
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  foreach(name coracle paddle_fluid_c paddle_inference_c)
    add_test(NAME exports_of_${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/api/check_exports.sh ${name} $<TARGET_FILE:${name}>)
  endforeach()
endif()

add_executable(operator_docs ../scripts/operator_docs.c)
target_link_libraries(operator_docs PRIVATE coracle_engine Threads::Threads m)
add_test(NAME operator_docs_are_current COMMAND sh -c
  "${CMAKE_CROSSCOMPILING_EMULATOR} '$<TARGET_FILE:operator_docs>' | diff '${PROJECT_SOURCE_DIR}/docs/operators.md' -")
