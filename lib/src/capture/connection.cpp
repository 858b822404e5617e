#include "capture/connection.hpp"

#include <fmt/core.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "core/text.hpp"
#include "importers/snapshot/snapshot_sql.hpp"

namespace pgwhatif::recording {
namespace {

/// Past the server's own time-out, after which the network is taken to have failed.
constexpr std::chrono::seconds kNetworkGrace{10};
constexpr std::chrono::seconds kWaitOnceStopped{2};
constexpr int kPollMs = 100;

}  // namespace

std::string Rows::text(int row, int column) const {
  if (row >= size()) throw QueryError("the server gave no row", "02000");
  return PQgetvalue(get(), row, column);
}

std::int64_t Rows::integer(int row, int column) const {
  return std::strtoll(text(row, column).c_str(), nullptr, 10);
}

void Connection::open() {
  // The user's string overrides what comes before it.
  const std::array<const char*, 5> keys{"connect_timeout", "fallback_application_name", "dbname",
                                        "client_encoding", nullptr};
  const std::array<const char*, 5> values{"10", "pgwhatif", conninfo_.c_str(), "UTF8", nullptr};
  handle_.reset(PQconnectdbParams(keys.data(), values.data(), 1));
  if (PQstatus(handle_.get()) != CONNECTION_OK) lose(PQerrorMessage(handle_.get()));
  PQsetNoticeProcessor(handle_.get(), [](void*, const char*) {}, nullptr);
}

Rows Connection::select(const std::string& query, const QueryLimits& limits) {
  const std::string memory =
      limits.work_mem_kb == 0
          ? ""
          : fmt::format(", pg_catalog.set_config('work_mem', '{}', true)", limits.work_mem_kb);
  const std::string message = fmt::format(
      R"sql(SELECT {0} pg_catalog.set_config('transaction_read_only', 'on', true),
  pg_catalog.set_config('statement_timeout', '{1}s', true),
  pg_catalog.set_config('lock_timeout', '1s', true),
  pg_catalog.set_config('search_path', 'pg_catalog', true),
  pg_catalog.set_config('standard_conforming_strings', 'on', true),
  pg_catalog.set_config('jit', 'off', true){2};
SELECT {0} * FROM ({3}) own)sql",
      importers::kOwnStatementMark, limits.time.count(), memory, query);
  Rows rows = finish(PQsendQuery(handle_.get(), message.c_str()), limits.time);
  ++commits_;
  return rows;
}

Rows Connection::run(const std::string& statements) {
  return finish(PQsendQuery(handle_.get(), statements.c_str()), QueryLimits{}.time);
}

void Connection::run_single(const std::string& statement) {
  finish(
      PQsendQueryParams(handle_.get(), statement.c_str(), 0, nullptr, nullptr, nullptr, nullptr, 0),
      QueryLimits{}.time);
}

Rows Connection::finish(int sent, std::chrono::seconds limit) {
  if (sent == 0) lose(PQerrorMessage(handle_.get()));
  Clock::time_point deadline = Clock::now() + limit + kNetworkGrace;
  Rows last;
  while (true) {
    await_result(deadline);
    Rows next(PQgetResult(handle_.get()));
    if (next.get() == nullptr) break;
    last = std::move(next);
  }
  if (PQstatus(handle_.get()) != CONNECTION_OK) lose(PQerrorMessage(handle_.get()));
  // An error ends the message, so it is always the last result.
  if (PQresultStatus(last.get()) == PGRES_FATAL_ERROR) {
    const char* state = PQresultErrorField(last.get(), PG_DIAG_SQLSTATE);
    throw QueryError(std::string(trim(PQresultErrorMessage(last.get()))),
                     state == nullptr ? "" : state);
  }
  return last;
}

void Connection::await_result(Clock::time_point& deadline) {
  while (PQisBusy(handle_.get()) != 0) {
    if (stop_.stop_requested()) deadline = std::min(deadline, Clock::now() + kWaitOnceStopped);
    if (Clock::now() > deadline) lose("the server did not answer");
    pollfd socket{.fd = PQsocket(handle_.get()), .events = POLLIN, .revents = 0};
    poll(&socket, 1, kPollMs);
    if (PQconsumeInput(handle_.get()) == 0) lose(PQerrorMessage(handle_.get()));
  }
}

void Connection::lose(const std::string& cause) {
  handle_.reset();
  throw QueryError(std::string(trim(cause)), "08006");
}

}  // namespace pgwhatif::recording
