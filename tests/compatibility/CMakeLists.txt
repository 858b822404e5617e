# It sees only what a user's program does.
add_executable(compatibility_program cc780bd/program.cpp)
target_link_libraries(compatibility_program PRIVATE pgwhatif::pgwhatif)
add_test(NAME Compatibility.AProgramForTheFirstReleaseRuns
         COMMAND compatibility_program ${CMAKE_CURRENT_BINARY_DIR}/result.h5
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/cc780bd)
