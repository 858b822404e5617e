// Usage: run_with_extents PAGES_PER_EXTENT SEED < SCENARIO. Prints the result as JSON.
#include <exception>
#include <iostream>
#include <iterator>
#include <string>

#include "simulation/run_once.hpp"

int main(int count, char** arguments) try {
  if (count != 3) return 2;
  const std::string toml(std::istreambuf_iterator<char>(std::cin), {});
  const pgwhatif::Scenario scenario =
      pgwhatif::replace(pgwhatif::from_toml(toml), {{"seed", arguments[2]}});
  std::cout << to_json(
      pgwhatif::sim::run_once(scenario, {}, {.pages_per_extent = std::stoll(arguments[1])}));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
