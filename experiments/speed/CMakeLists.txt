# Built on demand, by ./run.
add_executable(engine_models EXCLUDE_FROM_ALL engine_models.cpp)
target_link_libraries(engine_models PRIVATE pgwhatif pgwhatif_internals)

find_library(SIMGRID_LIBRARY simgrid)
if(SIMGRID_LIBRARY)
  add_executable(simgrid_models EXCLUDE_FROM_ALL simgrid_models.cpp)
  target_link_libraries(simgrid_models PRIVATE pgwhatif pgwhatif_internals ${SIMGRID_LIBRARY})
endif()
