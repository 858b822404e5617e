find_package(Boost 1.74 REQUIRED CONFIG COMPONENTS program_options)
find_package(fmt REQUIRED CONFIG)

# A library, because the Python package ships the command too.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(pgwhatif_command STATIC ${sources})
set_target_properties(pgwhatif_command PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(pgwhatif_command PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_options(pgwhatif_command PRIVATE -O0)
target_link_libraries(pgwhatif_command PRIVATE pgwhatif fmt::fmt Boost::program_options)

add_executable(pgwhatif_cli main.cpp)
set_target_properties(pgwhatif_cli PROPERTIES OUTPUT_NAME pgwhatif)
target_link_libraries(pgwhatif_cli PRIVATE pgwhatif_command)
