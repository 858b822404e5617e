find_package(GTest REQUIRED CONFIG)
include(GoogleTest)
add_compile_options(-O0)

# One program for each folder of unit/ and validation/. Tests run in this folder, to find data/.
file(GLOB suites CONFIGURE_DEPENDS LIST_DIRECTORIES true unit/* validation)
foreach(suite IN LISTS suites)
  cmake_path(GET suite FILENAME name)
  file(GLOB sources CONFIGURE_DEPENDS ${suite}/*.cpp)
  if(NOT sources)
    continue()
  endif()
  add_executable(test_${name} ${sources})
  target_include_directories(test_${name} PRIVATE .)
  target_link_libraries(test_${name} PRIVATE pgwhatif pgwhatif_internals GTest::gtest_main)
  gtest_discover_tests(
    test_${name} DISCOVERY_MODE PRE_TEST WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
endforeach()

add_subdirectory(compatibility)
add_subdirectory(fuzz)
