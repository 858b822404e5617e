// A connection that keeps no state in its session, so that it works through a pooler.
#pragma once

#include <libpq-fe.h>

#include <chrono>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <utility>

namespace pgwhatif::recording {

using Clock = std::chrono::steady_clock;

/// Its message may name hosts and quote statements, so only `sqlstate` may be stored.
struct QueryError : std::runtime_error {
  QueryError(const std::string& message, std::string state)
      : std::runtime_error(message), sqlstate(std::move(state)) {}
  std::string sqlstate;
};

class Rows {
 public:
  explicit Rows(PGresult* result = nullptr) : result_(result, PQclear) {}

  [[nodiscard]] PGresult* get() const { return result_.get(); }
  [[nodiscard]] int size() const { return PQntuples(get()); }
  /// Null is "".
  [[nodiscard]] std::string text(int row, int column) const;
  [[nodiscard]] std::int64_t integer(int row, int column) const;

 private:
  std::unique_ptr<PGresult, void (*)(PGresult*)> result_;
};

struct QueryLimits {
  std::chrono::seconds time{5};
  std::int64_t work_mem_kb = 0;  ///< Zero leaves the setting alone.
};

/// Every method that talks to the server throws QueryError, and closes a connection that is lost.
class Connection {
 public:
  Connection(std::string conninfo, std::stop_token stop)
      : conninfo_(std::move(conninfo)), stop_(std::move(stop)) {}

  void open();
  [[nodiscard]] bool is_open() const { return handle_ != nullptr; }
  [[nodiscard]] int server_version() const { return PQserverVersion(handle_.get()); }

  /// One query, as a read-only transaction of one message: the server never waits for us in it.
  Rows select(const std::string& query, const QueryLimits& limits = {});
  /// Gives the result of the last of these statements.
  Rows run(const std::string& statements);
  /// The server refuses text that holds more than one statement.
  void run_single(const std::string& statement);

  /// Of select().
  [[nodiscard]] std::int64_t commits() const { return commits_; }

 private:
  Rows finish(int sent, std::chrono::seconds limit);
  void await_result(Clock::time_point& deadline);
  [[noreturn]] void lose(const std::string& cause);

  std::string conninfo_;
  std::stop_token stop_;
  std::unique_ptr<PGconn, void (*)(PGconn*)> handle_{nullptr, PQfinish};
  std::int64_t commits_ = 0;
};

}  // namespace pgwhatif::recording
