add_library(fuzz_targets OBJECT targets.cpp)
target_link_libraries(fuzz_targets PUBLIC pgwhatif pgwhatif_internals)

add_executable(test_fuzz_inputs inputs_test.cpp)
target_link_libraries(test_fuzz_inputs PRIVATE fuzz_targets GTest::gtest_main)
gtest_discover_tests(
  test_fuzz_inputs DISCOVERY_MODE PRE_TEST WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/tests)

# Compiled in every build, so that it is checked, though only clang can link it.
add_library(fuzz_entry OBJECT fuzzer.cpp)
target_link_libraries(fuzz_entry PRIVATE pgwhatif)
if(PGWHATIF_BUILD_FUZZERS)
  add_executable(fuzzer)
  target_link_libraries(fuzzer PRIVATE fuzz_entry fuzz_targets)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()
