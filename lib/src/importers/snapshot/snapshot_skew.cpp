// Fits the keys' popularity by Che's approximation. A heap and its index hold different numbers of
// rows a page, so their misses are two points on that curve.
#include <algorithm>
#include <cmath>
#include <utility>

#include "analytic/cache.hpp"
#include "importers/draft.hpp"
#include "importers/script/script_value.hpp"
#include "importers/snapshot/snapshot.hpp"

namespace pgwhatif::importers {
namespace {

using enum OperationKind;

/// A relation's pages, and how often they were used between the snapshots.
struct Stream {
  double pages = 0;
  double keyed = 0;      ///< Uses that follow the table's keys.
  double scattered = 0;  ///< Uses that fall anywhere.
  double repeated = 0;   ///< Uses of a page that the transaction has just used.
  double misses = 0;
};

/// `lifetime` is in units of the time between the snapshots.
analytic::Cached in_cache(const Stream& stream, const KeyOptions& keys, double lifetime) {
  const double pages = std::max(std::ceil(stream.pages), 1.0);
  const ScriptValue page = ScriptValue::random(1, pages, keys, 1);
  // Each repeated use lets a page outlast a further turn of the clock sweep.
  lifetime *= 1 + std::min(stream.repeated / std::max(stream.keyed, 1.0), 4.0) / 1.5;
  const auto uses = [&](double first, double last) {
    return stream.keyed * (page.share_up_to(last) - page.share_up_to(first)) +
           stream.scattered * (last - first) / pages;
  };
  return analytic::cached_by_rank(pages, uses, lifetime);
}

struct TableStreams {
  std::vector<Stream> relations{};  ///< The heap, then each index.
  double new_pages = 0;
  KeyOptions keys{};
};

void add_statement(TableStreams& streams, const Statement& statement) {
  const Operation& operation = statement.operation;
  const TableOptions& table = statement.table->options;
  Stream& heap = streams.relations[0];
  const double rows = statement.calls * static_cast<double>(operation.rows);
  const auto pages_of = [&](const Stream& stream, double count) {
    return count * stream.pages / static_cast<double>(table.rows);
  };
  const double inserted = operation.kind == insert ? rows : rows * operation.new_share;
  streams.new_pages += pages_of(heap, inserted);
  for (std::size_t at = 0; at < table.indexes.size(); ++at) {
    if (table.indexes[at].order == IndexOrder::random)
      streams.relations[at + 1].scattered += inserted;
  }
  if (operation.kind == sequential_scan) heap.scattered += statement.calls * heap.pages;
  if (operation.kind == insert || operation.kind == sequential_scan) return;

  const IndexOptions& index = table.indexes[statement.index];
  Stream& leaves = streams.relations[statement.index + 1];
  if (operation.same_key) {
    heap.repeated += rows;
    leaves.repeated += rows;
    return;
  }
  const bool in_a_row = operation.kind == range_scan || operation.adjacent;
  const auto pages_used = [&](const Stream& stream, bool together) {
    return together ? statement.calls + pages_of(stream, rows - statement.calls) : rows - inserted;
  };
  heap.keyed += pages_used(heap, in_a_row && index.order == IndexOrder::sequential);
  // An index in the heap's order shares the skew of the keys; any other scatters it.
  (index.order == IndexOrder::sequential ? leaves.keyed : leaves.scattered) +=
      pages_used(leaves, in_a_row);
}

TableStreams streams_of(const ObservedTable& table, const std::vector<Statement>& statements) {
  const Counters& counters = table.counters;
  TableStreams streams;
  streams.relations.push_back(
      {.pages = counters.pages(), .misses = counters.rise("heap_blks_read")});
  for (const Counters& index : table.indexes) {
    streams.relations.push_back({.pages = index.pages(), .misses = index.rise("idx_blks_read")});
  }
  for (const Statement& statement : statements) {
    if (statement.table == &table) add_statement(streams, statement);
  }
  // An update that is not HOT adds an entry to every index, also to those that did not find it.
  const double moved = counters.rise("n_tup_upd") - counters.rise("n_tup_hot_upd");
  for (std::size_t at = 0; at < table.indexes.size(); ++at) {
    const bool finds_updates = std::ranges::any_of(statements, [&](const Statement& statement) {
      return statement.table == &table && statement.index == at &&
             (statement.operation.kind == update || statement.operation.kind == upsert);
    });
    if (!finds_updates && table.options.indexes[at].order == IndexOrder::random) {
      streams.relations[at + 1].scattered += moved;
    }
  }
  return streams;
}

/// Each with what it must gain over a simpler one to be chosen.
std::vector<std::pair<KeyOptions, double>> candidates() {
  std::vector<std::pair<KeyOptions, double>> list = {{{}, 0}};
  for (int step = 0; step < 110; ++step) {
    const double parameter = significant(2 * std::pow(1.06, step), 3);
    list.push_back({{.distribution = KeyDistribution::exponential, .parameter = parameter}, 0.02});
  }
  for (int step = 0; step < 40; ++step) {
    for (const double share : {0.3, 0.4, 0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.93, 0.95, 0.97,
                               0.98, 0.99, 0.997, 1.0}) {
      const double rows = significant(0.5 * std::pow(0.8, step), 2);
      if (rows >= share) continue;
      list.push_back(
          {{.distribution = KeyDistribution::hot_set, .hot_rows = rows, .hot_share = share},
           0.05 + 0.0005 * step});
    }
  }
  return list;
}

/// `floor` is a count of misses too small to tell anything: vacuum and free-space maps cause as
/// many.
double misfit(const Stream& stream, const KeyOptions& keys, double lifetime, double floor) {
  const double predicted = in_cache(stream, keys, lifetime).misses;
  return std::pow(std::log((predicted + floor) / (std::max(stream.misses, 0.0) + floor)), 2);
}

double misfit(const TableStreams& streams, const KeyOptions& keys, double lifetime) {
  double sum = 0;
  for (const Stream& stream : streams.relations) {
    if (stream.keyed <= stream.scattered) continue;
    // The heap's uses are counted more surely than an index's.
    const double weight = &stream == streams.relations.data() ? 4 : 0.4;
    sum += weight * misfit(stream, keys, lifetime, 0.01 * stream.keyed + 20);
  }
  return sum;
}

/// New entries that all go to a few pages cause no misses, whatever the column's type suggests.
void correct_index_orders(ObservedTable& table, const std::vector<Statement>& statements,
                          double lifetime) {
  const double inserted = table.counters.rise("n_tup_ins");
  for (std::size_t at = 0; at < table.indexes.size(); ++at) {
    if (inserted <= table.indexes[at].rise("idx_scan")) continue;
    IndexOrder& order = table.options.indexes[at].order;
    const auto misfit_as = [&](IndexOrder tried) {
      const IndexOrder kept = std::exchange(order, tried);
      const Stream leaves = streams_of(table, statements).relations[at + 1];
      order = kept;
      return misfit(leaves, {}, lifetime, 0.05 * inserted + 20);
    };
    const IndexOrder other =
        order == IndexOrder::random ? IndexOrder::sequential : IndexOrder::random;
    if (misfit_as(other) + 1 < misfit_as(order)) order = other;
  }
}

/// Sets the keys that fit best, and returns their misfit.
double choose_keys(TableStreams& streams, double lifetime) {
  static const auto choices = candidates();
  double best = HUGE_VAL;
  for (const auto& [keys, penalty] : choices) {
    if (penalty >= best) break;
    if (const double loss = misfit(streams, keys, lifetime) + penalty; loss < best) {
      best = loss;
      streams.keys = keys;
    }
  }
  return best;
}

/// A batch that misses few pages has either popular keys or consecutive ones.
void find_adjacent_batches(const ObservedTable& table, std::vector<Statement>& statements,
                           double lifetime) {
  const auto loss = [&] {
    TableStreams streams = streams_of(table, statements);
    return choose_keys(streams, lifetime);
  };
  for (Statement& statement : statements) {
    Operation& operation = statement.operation;
    if (statement.table != &table || operation.rows < 2 || operation.adjacent ||
        operation.kind == insert || operation.kind == range_scan) {
      continue;
    }
    const double scattered = loss();
    operation.adjacent = true;
    // Updates move rows out of order, so consecutive keys may miss half as much again.
    operation.adjacent = scattered > 0.02 && loss() < scattered + 0.6;
  }
}

/// A scan of an index in random order takes its rows from all over the heap, so it needs far fewer
/// popular keys to keep as small a part of the heap hot.
KeyOptions keys_for(const Statement& statement, const KeyOptions& keys) {
  const TableOptions& table = statement.table->options;
  const Operation& operation = statement.operation;
  if (operation.kind != range_scan || operation.rows < 2 ||
      table.indexes[statement.index].order == IndexOrder::sequential) {
    return keys;
  }
  const bool exponential = keys.distribution == KeyDistribution::exponential;
  if (keys.distribution == KeyDistribution::uniform || (exponential && keys.parameter < 4))
    return {};
  const double hot_pages =
      statement.table->counters.pages() * (exponential ? 2 / keys.parameter : keys.hot_rows);
  const double hot_rows =
      hot_pages / static_cast<double>(operation.rows) / static_cast<double>(table.rows);
  return {.distribution = KeyDistribution::hot_set,
          .hot_rows = significant(std::clamp(hot_rows, 1e-9, 1.0), 2),
          .hot_share = exponential ? 0.9 : keys.hot_share};
}

}  // namespace

void fit_skew(std::vector<Statement>& statements, std::vector<ObservedTable>& tables,
              double buffer_pages) {
  std::vector<TableStreams> all(tables.size());
  const auto find_lifetime = [&] {
    return analytic::lifetime_for(buffer_pages, [&](double lifetime) {
      double pages = 0;
      for (const TableStreams& streams : all) {
        pages += streams.new_pages * lifetime;
        for (const Stream& stream : streams.relations) {
          pages += in_cache(stream, streams.keys, lifetime).pages;
        }
      }
      return pages;
    });
  };
  // Whatever the keys, a page stays until about as many others as the cache holds have been read.
  double misses = 1;
  for (const ObservedTable& table : tables) {
    misses += table.counters.rise("heap_blks_read") + table.counters.rise("idx_blks_read");
  }
  for (std::size_t at = 0; at < tables.size(); ++at) {
    correct_index_orders(tables[at], statements, buffer_pages / misses);
    find_adjacent_batches(tables[at], statements, buffer_pages / misses);
    all[at] = streams_of(tables[at], statements);
  }
  for (int round = 0; round < 4; ++round) {
    const double lifetime = find_lifetime();
    for (TableStreams& streams : all) choose_keys(streams, lifetime);
  }
  for (Statement& statement : statements) {
    const Operation& operation = statement.operation;
    if (statement.table == nullptr || operation.kind == insert ||
        operation.kind == sequential_scan || operation.same_key) {
      continue;
    }
    statement.operation.keys = keys_for(statement, all[statement.table - tables.data()].keys);
  }
}

double draws_to_cover(const KeyOptions& keys, double pages, double probability) {
  return analytic::lifetime_for(probability, [&](double draws) {
    return 1 - in_cache({.pages = pages, .keyed = 1}, keys, draws).misses;
  });
}

}  // namespace pgwhatif::importers
