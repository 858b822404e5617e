#include "engine/engine.hpp"

#include <algorithm>
#include <utility>

namespace pgwhatif::sim {

void Engine::run_until(Time until) {
  until_ = until;
  while (!error_) {
    if (!ready_.empty()) {
      ready_.pop()->fire();
      continue;
    }
    const std::int64_t next = timers_.first_time();
    if (next > until_.count()) break;
    now_ = Time(next);
    timers_.pop()->fire();
  }
  if (error_) std::rethrow_exception(error_);
  now_ = std::max(now_, until_);
}

void Engine::fail(std::exception_ptr error) { error_ = std::move(error); }

}  // namespace pgwhatif::sim
