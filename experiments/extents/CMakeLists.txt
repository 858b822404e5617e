# Built on demand, by ./measure_error.
add_executable(run_with_extents EXCLUDE_FROM_ALL run_with_extents.cpp)
target_link_libraries(run_with_extents PRIVATE pgwhatif pgwhatif_internals)
