// A weighted mix of transactions, with its names resolved against one host's tables.
#pragma once

#include <cstdint>
#include <vector>

#include "pgwhatif/options/workload.hpp"
#include "postgres/host.hpp"
#include "workload/keys.hpp"

namespace pgwhatif::sim {

/// One statement, ready to run.
struct Step {
  Operation operation;
  Keys keys;
  Table* table = nullptr;
  RowAccess access{};
  int key_from = -1;     ///< The earlier step whose key it reuses.
  Duration base_cost{};  ///< CPU time before any page is touched.

  [[nodiscard]] bool draws_key() const {
    return table != nullptr && key_from < 0 && operation.kind != OperationKind::insert &&
           operation.kind != OperationKind::sequential_scan;
  }
  /// Whether it reaches its rows by one descent of an index.
  [[nodiscard]] bool one_range() const {
    return operation.rows == 1 || operation.adjacent || operation.kind == OperationKind::range_scan;
  }
  /// The first key of a range of `rows`.
  std::int64_t draw_key(Random& random, std::int64_t rows) const {
    const std::int64_t count = table->heap().key_count();
    return std::max<std::int64_t>(0, std::min(keys.draw(random, count), count - rows));
  }
};

struct TransactionType {
  double share = 0;
  std::vector<Step> steps;
};

class Mix {
 public:
  Mix(Host& host, const std::vector<TransactionOptions>& transactions, Protocol protocol);

  [[nodiscard]] const std::vector<TransactionType>& types() const { return types_; }
  [[nodiscard]] int draw(Random& random) const;

 private:
  std::vector<TransactionType> types_;
};

bool changes_rows(OperationKind kind);

}  // namespace pgwhatif::sim
