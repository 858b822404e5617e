// The statistics count statements, but do not say which of them share a transaction.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "core/text.hpp"
#include "importers/draft.hpp"
#include "importers/snapshot/snapshot.hpp"

namespace pgwhatif::importers {
namespace {

using Group = std::vector<Statement*>;
using enum OperationKind;

constexpr double kNoise =
    0.01;  // Groups that end closer than this share are taken to end together.
constexpr std::size_t kMostCandidates = 16;

double calls_of(const Group& group) { return group.front()->calls; }

bool draws_a_key(const Statement& statement) {
  const OperationKind kind = statement.operation.kind;
  return statement.operation.rows == 1 &&
         (kind == lookup || kind == update || kind == upsert || kind == delete_);
}

bool writes(const Group& group) {
  return std::ranges::any_of(group, [](const Statement* statement) {
    const OperationKind kind = statement->operation.kind;
    return kind == update || kind == upsert || kind == insert || kind == delete_;
  });
}

/// Large tables first, as their locks are seldom wanted; on one table, what misses most is first.
bool runs_before(const Statement* left, const Statement* right) {
  if (left->table != right->table) return std::less<>()(left->table, right->table);
  return left->misses > right->misses;
}

/// A statement that finds in the cache what an earlier one had to read has used the same key.
void mark_reused_keys(const Group& group) {
  const Statement* first = nullptr;
  for (Statement* statement : group) {
    if (!draws_a_key(*statement)) continue;
    if (first == nullptr || first->table != statement->table) {
      first = statement;
    } else if (first->misses > 0 && statement->misses >= 0) {
      statement->operation.same_key = statement->misses < 0.25 * first->misses;
    }
  }
}

/// The groups whose statements add up best to the commits that had no BEGIN.
std::vector<bool> find_autocommitted(const std::vector<Group>& groups, double wanted) {
  const auto statements = [&](std::size_t at) {
    return calls_of(groups[at]) * static_cast<double>(groups[at].size());
  };
  const std::size_t candidates = std::min(groups.size(), kMostCandidates);
  unsigned best = 0;
  double best_error = wanted;
  for (unsigned subset = 1; subset < 1U << candidates; ++subset) {
    double sum = 0;
    double doubt = 0;
    for (std::size_t at = 0; at < candidates; ++at) {
      if ((subset >> at & 1U) == 0) continue;
      sum += statements(at);
      doubt += groups[at].size() > 1 ? 0.05 * statements(at) : 0;
    }
    if (const double error = std::abs(sum - wanted) + doubt; error < best_error) {
      best = subset;
      best_error = error;
    }
  }
  std::vector<bool> chosen(groups.size());
  for (std::size_t at = 0; at < candidates; ++at) chosen[at] = (best >> at & 1U) != 0;
  return chosen;
}

TransactionOptions transaction_of(Group statements, double share, bool autocommit) {
  std::ranges::stable_sort(statements, runs_before);
  TransactionOptions transaction{.weight = significant(100 * share)};
  if (!autocommit && statements.size() == 1) transaction.operations.push_back({.kind = begin});
  for (const Statement* statement : statements) {
    transaction.operations.push_back(statement->operation);
    if (transaction.name.empty()) transaction.name = statement->operation.table;
  }
  if (transaction.operations.front().kind == begin) {
    transaction.autocommit = true;
    transaction.operations.push_back({.kind = commit});
  }
  transaction.name = (writes(statements) ? "write " : "read ") + transaction.name;
  return transaction;
}

/// Lays the groups end to end around a circle of `begins` transactions. Groups that exclude each
/// other come out as transactions of their own, and one that goes all round is in every one.
void add_explicit(std::vector<Group> groups, double begins, double commits,
                  std::vector<TransactionOptions>& transactions) {
  std::ranges::stable_partition(groups, writes);
  std::vector<double> ends = {0};
  std::set<double> cuts = {0, 1};
  for (const Group& group : groups) {
    const double turns = std::min(calls_of(group) / begins, 1000.0);
    const double end = ends.back() + turns;
    const double part = end - std::floor(end);
    const auto near = std::ranges::find_if(
        cuts, [&](double cut) { return std::abs(cut - part) < std::min(kNoise, turns / 20); });
    ends.push_back(std::floor(end) + *cuts.insert(near == cuts.end() ? part : *near).first);
  }
  for (auto cut = cuts.begin(); *cut < 1; ++cut) {
    const double width = *std::next(cut) - *cut;
    const double middle = *cut + width / 2;
    Group statements;
    for (std::size_t at = 0; at < groups.size(); ++at) {
      const auto copies =
          std::lround(std::ceil(ends[at + 1] - middle) - std::ceil(ends[at] - middle));
      for (long copy = 0; copy < copies; ++copy) {
        statements.insert(statements.end(), groups[at].begin(), groups[at].end());
      }
    }
    if (statements.empty() || width * begins < 1) continue;
    transactions.push_back(transaction_of(statements, width * begins / commits, false));
  }
}

}  // namespace

std::vector<Group> group_statements(std::vector<Statement>& statements, double slack) {
  std::ranges::stable_sort(statements, std::greater(), &Statement::calls);
  std::vector<Group> groups;
  for (Statement& statement : statements) {
    if (groups.empty() ||
        calls_of(groups.back()) - statement.calls > std::min(slack, 0.05 * statement.calls)) {
      groups.emplace_back();
    }
    groups.back().push_back(&statement);
  }
  for (Group& group : groups) {
    std::ranges::stable_sort(group, runs_before);
    mark_reused_keys(group);
  }
  return groups;
}

std::vector<TransactionOptions> build_transactions(const std::vector<Group>& groups, double commits,
                                                   double begins) {
  double calls = 0;
  for (const Group& group : groups) calls += calls_of(group) * static_cast<double>(group.size());
  // More statements than commits, and no BEGIN: it was prepared, or they are parts of one call.
  if (begins <= 0) begins = calls > 1.1 * commits ? commits : 0;
  const std::vector<bool> alone =
      begins == 0 ? std::vector(groups.size(), true) : find_autocommitted(groups, commits - begins);
  std::vector<TransactionOptions> transactions;
  std::vector<Group> others;
  for (std::size_t at = 0; at < groups.size(); ++at) {
    if (!alone[at]) {
      others.push_back(groups[at]);
      continue;
    }
    for (Statement* statement : groups[at]) {
      transactions.push_back(transaction_of({statement}, statement->calls / commits, true));
      transactions.back().operations[0].same_key = false;
    }
  }
  if (!others.empty()) add_explicit(others, begins, commits, transactions);
  std::ranges::stable_sort(transactions, std::greater(), &TransactionOptions::weight);
  for (std::size_t at = 0; at < transactions.size(); ++at) {
    transactions[at].name = fmt::format("{} {}", at + 1, trim(transactions[at].name));
  }
  return transactions;
}

}  // namespace pgwhatif::importers
