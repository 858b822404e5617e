find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
# The interpreter's own pybind11, if it has one, is the one that suits it.
execute_process(
  COMMAND ${Python_EXECUTABLE} -m pybind11 --cmakedir
  OUTPUT_VARIABLE pybind11_hint OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(pybind11 2.12 REQUIRED CONFIG HINTS ${pybind11_hint})

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
pybind11_add_module(pgwhatif_python NO_EXTRAS ${sources})
set_target_properties(pgwhatif_python PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(pgwhatif_python PRIVATE ${PGWHATIF_LIGHT_OPTIMISATION})
target_link_libraries(pgwhatif_python PRIVATE pgwhatif)
target_link_options(pgwhatif_python PRIVATE LINKER:--exclude-libs,ALL)

# With links to the Python sources beside the module, the build's python/ holds the whole package.
set(package ${PROJECT_BINARY_DIR}/python/pgwhatif)
set_target_properties(
  pgwhatif_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS LIST_DIRECTORIES false pgwhatif/*)
foreach(module IN LISTS modules)
  cmake_path(GET module FILENAME name)
  file(CREATE_LINK ${module} ${package}/${name} SYMBOLIC)
endforeach()

if(SKBUILD)
  install(TARGETS pgwhatif_python DESTINATION pgwhatif COMPONENT python)
  install(TARGETS pgwhatif_cli DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
endif()
