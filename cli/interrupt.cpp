#include "cli/interrupt.hpp"

#include <boost/asio/io_context.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "cli/verb.hpp"

namespace pgwhatif::cli {

class Interrupt::Watcher {
 public:
  explicit Watcher(std::stop_source& stop) {
    // Asio's handler would otherwise make a blocked read or write fail.
    for (const int signal : {SIGINT, SIGTERM}) {
      signals_.add(signal);
      struct sigaction action{};
      sigaction(signal, nullptr, &action);
      action.sa_flags |= SA_RESTART;
      sigaction(signal, &action, nullptr);
    }
    signals_.async_wait([this, &stop](auto, int) {
      stop.request_stop();
      grace_.expires_after(std::chrono::seconds(1));
      grace_.async_wait([](auto) { std::_Exit(static_cast<int>(ExitStatus::interrupted)); });
    });
    thread_ = std::jthread([this] { context_.run(); });
  }

  ~Watcher() { context_.stop(); }

 private:
  boost::asio::io_context context_;
  boost::asio::signal_set signals_{context_};
  boost::asio::steady_timer grace_{context_};
  std::jthread thread_;
};

Interrupt::Interrupt() : watcher_(std::make_unique<Watcher>(stop_)) {}
Interrupt::~Interrupt() = default;

}  // namespace pgwhatif::cli
