#include "cli/command.hpp"

int main(int count, char** arguments) {
  return pgwhatif::cli::run_command({arguments + 1, arguments + count});
}
