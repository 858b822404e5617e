// What a capture asks of a server, in the words of its version.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "capture/connection.hpp"
#include "capture/heat.hpp"
#include "capture/json.hpp"

namespace pgwhatif::recording {

struct ServerFacts {
  int version = 0;  ///< As server_version_num.
  std::int64_t buffers = 0;
  bool sees_all_roles = false;
  std::string buffer_view{};     ///< Empty unless pg_buffercache can be read.
  std::string data_directory{};  ///< Empty if the role may not see it.
  int backend_pid = 0;
  std::string user{}, database{};
};

/// Its methods throw QueryError.
class Server {
 public:
  explicit Server(Connection connection) : connection_(std::move(connection)) {}

  /// Throws InputError if the server is too old.
  void connect();
  [[nodiscard]] const ServerFacts& facts() const { return facts_; }
  Connection& connection() { return connection_; }

  Json totals();
  Json shapeless_snapshot();
  /// By id, for those of these statements that pg_stat_statements still has.
  std::map<std::string, std::string> statement_texts(const std::vector<std::string>& ids);
  /// The processes that are not idle, with the columns that WaitSamples takes.
  Rows activity();
  /// The pages in shared buffers whose hash is below the threshold.
  std::vector<SampledPage> buffers(std::uint64_t threshold);

 private:
  Rows select(std::string query, const QueryLimits& limits = {});
  Json document(const std::string& query, const QueryLimits& limits);

  Connection connection_;
  ServerFacts facts_;
  Rows sources_;
};

}  // namespace pgwhatif::recording
