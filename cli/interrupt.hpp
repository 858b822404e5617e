#pragma once

#include <memory>
#include <stop_token>

namespace pgwhatif::cli {

/// While it lives, SIGINT and SIGTERM request a stop. Work that cannot notice the request, such as
/// reading from a terminal, is ended by force a second later.
class Interrupt {
 public:
  Interrupt();
  ~Interrupt();

  std::stop_token token() const { return stop_.get_token(); }

 private:
  class Watcher;
  std::stop_source stop_;
  std::unique_ptr<Watcher> watcher_;
};

}  // namespace pgwhatif::cli
