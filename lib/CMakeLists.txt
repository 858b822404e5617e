find_package(Boost 1.74 REQUIRED CONFIG)
find_package(Eigen3 REQUIRED CONFIG)
find_package(fmt REQUIRED CONFIG)
find_package(HDF5 REQUIRED COMPONENTS C)
find_package(nlohmann_json REQUIRED CONFIG)
find_package(Threads REQUIRED)
find_package(tomlplusplus REQUIRED CONFIG)
find_library(PG_QUERY_LIBRARY pg_query REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
add_library(pgwhatif STATIC ${sources})
add_library(pgwhatif::pgwhatif ALIAS pgwhatif)
target_compile_features(pgwhatif PUBLIC cxx_std_20)
target_include_directories(pgwhatif PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)

# What the library's own sources, the command, the bindings and the tests compile against.
add_library(pgwhatif_internals INTERFACE)
target_include_directories(pgwhatif_internals INTERFACE src)
target_link_libraries(
  pgwhatif_internals
  INTERFACE Boost::headers Eigen3::Eigen fmt::fmt HDF5::HDF5 nlohmann_json::nlohmann_json
            Threads::Threads tomlplusplus::tomlplusplus ${PG_QUERY_LIBRARY})
target_link_libraries(pgwhatif PRIVATE $<BUILD_INTERFACE:pgwhatif_internals>)

# The inner loop is one unit, so that the compiler can inline across its layers.
set(loop ${sources})
list(FILTER loop INCLUDE REGEX
     "/src/(core/(histogram|random)|engine/|hardware/|kernel/|postgres/|workload/|simulation/cache_start)")
set_source_files_properties(${loop} PROPERTIES UNITY_GROUP loop)
set_target_properties(pgwhatif PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)

list(FILTER sources INCLUDE REGEX "/src/(scenario|results|importers|studies)/")
set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS "${PGWHATIF_LIGHT_OPTIMISATION}")
set_source_files_properties(
  src/core/version.cpp PROPERTIES COMPILE_DEFINITIONS PGWHATIF_VERSION="${PROJECT_VERSION}")

# models/ is compiled in, so that no path has to be found at run time.
file(GLOB_RECURSE models CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/models/*.toml)
set(embed_script ${PROJECT_SOURCE_DIR}/cmake/EmbedModels.cmake)
add_custom_command(
  OUTPUT embedded_models.cpp
  COMMAND ${CMAKE_COMMAND} -DMODELS=${PROJECT_SOURCE_DIR}/models -DOUTPUT=embedded_models.cpp
          -P ${embed_script}
  DEPENDS ${models} ${embed_script}
  VERBATIM)
target_sources(pgwhatif PRIVATE embedded_models.cpp)

if(PGWHATIF_BUILD_FUZZERS)
  # Only the readers report their coverage, which would slow the model's tests.
  get_target_property(readers pgwhatif SOURCES)
  list(FILTER readers INCLUDE REGEX "/src/(core/(text|units)|scenario/|results/|importers/|studies/sweep)")
  set_property(SOURCE ${readers} APPEND PROPERTY COMPILE_OPTIONS -fsanitize=fuzzer-no-link)
endif()
