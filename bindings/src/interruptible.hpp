#pragma once

#include <atomic>
#include <future>

#include "module.hpp"
#include "pgwhatif/simulate.hpp"

namespace pgwhatif::python {

/// Returns `work(control)`, which runs on a thread of its own and must touch no Python object.
/// Meanwhile this thread takes the GIL only to run signal handlers and call `progress(share)`.
/// If either raises, the work is stopped and the exception passed on.
template <class Work>
auto run_interruptibly(const py::function& progress, const Work& work) {
  constexpr std::chrono::milliseconds kPollInterval{50};
  std::atomic<double> share = 0;
  const auto report = [&](double done) { share = done; };
  std::packaged_task task([&](const std::stop_token& stop) {
    return work(RunControl{.progress = report, .stop = stop});
  });
  auto outcome = task.get_future();

  const py::gil_scoped_release release;
  const std::jthread worker(std::move(task));
  while (outcome.wait_for(kPollInterval) != std::future_status::ready) {
    const py::gil_scoped_acquire acquire;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    progress(share.load());
  }
  return outcome.get();
}

}  // namespace pgwhatif::python
