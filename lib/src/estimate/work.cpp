#include "estimate/work.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "access/server_rules.hpp"
#include "access/spill.hpp"
#include "access/wal_sizes.hpp"
#include "core/time.hpp"

namespace pgwhatif::estimation {
namespace {

using namespace sim;

double fanout_of(const IndexShape& index) {
  return std::max(
      3, PageGeometry::leaf(index.options.key_width.count, kInnerFillfactor).items_when_loaded());
}

class WorkBuilder {
 public:
  WorkBuilder(const Scenario& scenario, const Database& database,
              const std::vector<Updates>& updates)
      : postgres_(scenario.postgres),
        costs_(scenario.host.cpu),
        database_(database),
        updates_(updates) {
    work_.tables.resize(database.tables.size());
  }

  Work build(const TransactionType& type, const WorkloadOptions& clients) {
    using Role = Statement::Role;
    bool in_block = false;
    const auto count = static_cast<double>(type.statements.size());
    for (double left = count; const Statement& statement : type.statements) {
      held_share_ = --left / count;
      if (statement.role == Role::sleep) {
        wait_for_client({}, statement.time);
      } else {
        wait_for_client(clients.client_cpu, clients.round_trip);
        charge(cost_to_start(statement, costs_, clients.protocol), 1);
        if (statement.role != Role::query) in_block = statement.role == Role::begin;
      }
      for (const NodeDemand& demand : demands_of(statement, database_.tables)) add(demand);
      if (statement.role == Role::rollback) logged_rows_ = 0;
      if (!in_block || left == 0) commit();
    }
    work_.share = type.share;
    return std::move(work_);
  }

 private:
  void charge(Duration cost, double times) { work_.cpu_s += to_seconds(cost) * times; }

  void wait_for_client(Duration cpu, Duration delay) {
    work_.client_cpu_s += to_seconds(cpu);
    work_.client_s += to_seconds(delay);
    if (cpu + delay > Duration{}) ++work_.client_waits;
  }

  void log(const TableShape& table, double records, double bytes_each) {
    if (table.options.unlogged) return;
    work_.wal_records += records;
    work_.wal_bytes += records * bytes_each;
    logged_rows_ += records;
  }

  void commit() {
    const double chance = std::min(1.0, std::exchange(logged_rows_, 0));
    charge(costs_.commit, chance);
    work_.wal_records += chance;
    work_.wal_bytes += chance * wal_size::kTransactionEnd;
    if (postgres_.synchronous_commit != SynchronousCommit::off) work_.commits += chance;
  }

  void pin(double pages) {
    work_.buffer_pins += pages;
    charge(costs_.buffer_hit, pages);
  }

  /// `share` of the visit follows `keys` over pages that are in the keys' order, or are not.
  void visit(Visit model, double share, const Keys& keys, double rows, bool in_order) {
    if (share <= 0 || model.pins <= 0) return;
    const double pages = database_.relations[model.relation].pages;
    const bool by_row = !in_order || (keys.scattered() && !keys.follows_heat());
    model.bands = keys.bands();
    if (by_row) model.bands = scatter(model.bands, std::max(rows, 1.0), pages);
    if (!in_order) model.run_pages = 1;
    model.scattered = !in_order || keys.scattered();
    for (double* part : {&model.uses, &model.pins, &model.changes}) *part *= share;
    work_.visits.push_back(std::move(model));
  }

  void add(const NodeDemand& demand) {
    charge(demand.node->cpu, demand.runs);
    if (demand.area != nullptr) return add_work_area(*demand.area, demand.runs);
    const double found = demand.rows - demand.new_rows;
    if (demand.search != nullptr || demand.order == HeapOrder::sequential) {
      charge(costs_.row_read, found);
      find_rows(demand);
    }
    if (demand.write != nullptr && demand.write->change != RowChange::none) write(demand, found);
    if (demand.new_rows > 0) insert(demand);
  }

  void add_work_area(const WorkArea& area, double runs) {
    const double rows = area.rows.mean();
    charge(costs_.row_read, runs * rows);
    if (area.sorts && rows > 1) charge(costs_.comparison, runs * rows * std::log2(rows));
    const Spill spill = spill_of(area, nearest(rows), postgres_);
    const double pages = runs * static_cast<double>(spill.pages) * spill.passes;
    work_.temp_pages += pages;
    charge(costs_.page_write + costs_.page_read, pages);
  }

  /// A queue's head is at the same few pages for a long while.
  void find_rows(const NodeDemand& demand) {
    const Node& node = *demand.node;
    const TableShape& table = database_.tables[node.table];
    const bool again = node.source == KeySource::earlier;
    const bool changes = demand.write != nullptr && demand.write->change != RowChange::none;
    pin(demand.heap_pages);
    if (node.keys.oldest()) return;
    Visit heap{.relation = database_.heap_of(node.table),
               .uses = again ? 0 : demand.heap_pages,
               .pins = demand.heap_pages,
               .changes = changes ? demand.heap_pages : 0,
               .order = demand.order};
    if (demand.search == nullptr) return scan(heap, demand);

    const IndexShape& index = table.indexes[demand.search->index];
    const double entries = demand.search->rows.mean();
    const bool searched = again && searched_[node.table] == demand.search->index;
    searched_[node.table] = demand.search->index;
    const double leaves = index.options.method == IndexMethod::brin
                              ? static_cast<double>(index.leaves_in(0))
                              : 1 + std::max(entries - 1, 0.0) * index.leaves_per_entry;
    visit_index(node, demand.search->index,
                {.uses = searched ? 0 : demand.searches * leaves, .pins = demand.searches * leaves},
                demand.searches);

    const double pages_each = index.heap_pages_of(entries);
    const bool grouped = index.keys_per_value() > 1;
    const double ordered =
        grouped ? 0 : std::max(1.0, entries * index.correlation / table.rows_per_page);
    const double share =
        node.keys.follows_heat() || pages_each <= 0 ? 1 : std::min(1.0, ordered / pages_each);
    // A range seldom begins where a page does.
    if (index.correlation == 1 && entries > 1 && pages_each > 0) {
      heap.run_pages = 1 + (entries - 1) * table.pages_per_row;
      for (double* part : {&heap.uses, &heap.pins, &heap.changes})
        *part *= heap.run_pages / pages_each;
    }
    const auto rows = static_cast<double>(table.options.rows);
    // Rows that have left their page for want of room lie far from their neighbours.
    if (heap.run_pages > 1 && !again) {
      const double strays =
          demand.searches * entries * table.pages_per_row * left_share(node.table);
      visit({.relation = heap.relation, .uses = strays, .pins = strays}, 1, node.keys, rows, false);
    }
    visit(heap, index.correlation == 1 ? 1 : share, node.keys, rows, true);
    visit(heap, index.correlation == 1 ? 0 : 1 - share, node.keys, rows, false);
  }

  void scan(Visit heap, const NodeDemand& demand) {
    const Node& node = *demand.node;
    heap.run_pages = std::max(1.0, demand.heap_pages / std::max(demand.runs, 1e-12));
    if (node.source != KeySource::none) return visit(heap, 1, node.keys, 1, true);
    heap.bands = {{.to = std::min(1.0, heap.run_pages / database_.relations[heap.relation].pages)}};
    work_.visits.push_back(heap);
  }

  /// The leaves at which the node's keys lie, and the pages above them.
  void visit_index(const Node& node, int number, Visit leaf, double descents) {
    const TableShape& table = database_.tables[node.table];
    const IndexShape& index = table.indexes[number];
    const Keys by_heat({}, table.options.rows,
                       Heat(index.options.heat, leaf.changes > 0, index.leaves()));
    const Keys& keys = by_heat.follows_heat() ? by_heat : node.keys;
    const bool by_value = index.keys_per_value() > 1;
    const double values = static_cast<double>(table.options.rows) / index.keys_per_value();
    const double ordered = by_heat.follows_heat() || (by_value && values >= index.leaves() &&
                                                      index.options.value_span == 1)
                               ? 1
                               : index.correlation;
    leaf.relation = database_.leaves_of(node.table, number);
    const Visit inner{.relation = database_.inner_of(node.table, number),
                      .uses = std::min(descents, leaf.uses),
                      .pins = descents};
    for (const Visit& each : {leaf, inner}) {
      visit(each, ordered, keys, values, true);
      visit(each, 1 - ordered, keys, values, false);
    }
    pin(leaf.pins +
        descents * std::ceil(std::log(index.leaves_in(0)) / std::log(fanout_of(index))));
  }

  static bool loaded_full(const TableShape& table) {
    const double row = table.page.item_bytes + PageGeometry::kPointerBytes;
    return table.page.usable_bytes - table.rows_per_page * row < row;
  }

  /// The share of a table's pages that have lost a row to an update.
  [[nodiscard]] double left_share(int table) const {
    const double pages = database_.relations[database_.heap_of(table)].pages;
    const double updates = updates_[table].before + updates_[table].during / 2;
    return loaded_full(database_.tables[table]) ? -std::expm1(-updates / pages) : 0;
  }

  /// The share of the updates that find their page as full as it was loaded, and so leave it.
  [[nodiscard]] double moving_share(const Node& node) const {
    const TableShape& table = database_.tables[node.table];
    if (!loaded_full(table)) return 0;
    if (table.rows_per_page < 2) return 1;
    const double pages = database_.relations[database_.heap_of(node.table)].pages;
    const Updates& updates = updates_[node.table];
    Bands bands = node.keys.bands();
    if (node.keys.scattered())
      bands = scatter(bands, std::max<double>(table.options.rows, 1), pages);
    double share = 0;
    for (const Band& band : bands) {
      const double chance = band.share / std::max(1.0, (band.to - band.from) * pages);
      const double during = std::max(updates.during * chance, 1e-9);
      share -= band.share * std::exp(-updates.before * chance) * std::expm1(-during) / during;
    }
    return share;
  }

  void write(const NodeDemand& demand, double rows) {
    const Node& node = *demand.node;
    const RowWrite& write = *demand.write;
    const TableShape& table = database_.tables[node.table];
    charge(costs_.row_write, rows);
    if (write.change != RowChange::share_lock && !node.keys.oldest()) {
      work_.locks.push_back(
          {node.table, rows, collisions(node.keys.bands(), table.options.rows), held_share_});
    }
    if (write.change == RowChange::remove) {
      work_.tables[node.table].deleted += rows;
      return log(table, rows, wal_size::kDelete);
    }
    if (write.change != RowChange::update) log(table, rows, wal_size::kLock);
    if (!write.updates()) return;

    const auto width = static_cast<double>(table.options.row_width.count);
    const double moved = rows * moving_share(node);
    const double carried = postgres_.wal_level == WalLevel::logical
                               ? width
                               : std::min<double>(width, write.changed_bytes);
    log(table, rows - moved, wal_size::kUpdateInPlace + carried);
    log(table, moved, wal_size::kLock);
    log(table, moved, wal_size::kUpdate + width);
    add_heap_pages(table, moved);
    // A page is pruned once the new versions have used up its room.
    const double room = std::max(1.0, table.page.reserve_bytes / table.page.item_bytes);
    const double prunes = (rows - moved) / (table.options.fillfactor < 90 ? room : 1);
    log(table, prunes, wal_size::kPrune + 2);
    charge(costs_.row_write, prunes);

    const double rekeyed = write.changed_indexes.empty() ? 0 : rows * write.changes_share;
    const double unchained = rekeyed + moved * (1 - rekeyed / std::max(rows, 1e-12));
    work_.tables[node.table].updated += rows;
    work_.tables[node.table].unchained += unchained;
    for (int number = 0; number < std::ssize(table.indexes); ++number) {
      const IndexOptions& index = table.indexes[number].options;
      const double held = index.updated_share.value_or(index.row_share);
      const double changed = std::ranges::count(write.changed_indexes, number) > 0 ? rekeyed : 0;
      add_entries(node.table, number, changed * held, nullptr);
      add_entries(node.table, number, (unchained - changed) * held, &node);
    }
  }

  void add_heap_pages(const TableShape& table, double rows) {
    pin(rows);
    work_.new_pages += rows * table.pages_per_row;
    charge(costs_.page_write, rows * table.pages_per_row);
  }

  void insert(const NodeDemand& demand) {
    const Node& node = *demand.node;
    const TableShape& table = database_.tables[node.table];
    const double rows = demand.new_rows;
    const auto width = static_cast<double>(table.options.row_width.count);
    const double records = demand.copies ? demand.runs + rows * table.pages_per_row : rows;
    charge(costs_.row_write, records);
    log(table, records,
        demand.copies ? wal_size::kCopy + (width + wal_size::kCopiedRow) * rows / records
                      : wal_size::kInsert + width);
    add_heap_pages(table, rows);
    work_.tables[node.table].inserted += rows;
    const bool restores = demand.search == nullptr && node.source != KeySource::none;
    for (int number = 0; number < std::ssize(table.indexes); ++number) {
      const IndexOptions& index = table.indexes[number].options;
      add_entries(node.table, number, rows * index.inserted_share.value_or(index.row_share),
                  restores ? &node : nullptr);
    }
  }

  /// They go beside the entries of `old` keys, or else wherever new keys belong.
  void add_entries(int table_number, int number, double rows, const Node* old) {
    const TableShape& table = database_.tables[table_number];
    const IndexShape& index = table.indexes[number];
    if (rows <= 0 || index.options.method == IndexMethod::brin) return;
    const double entries = rows * index.options.keys_per_row;
    charge(costs_.index_insert, entries);
    log(table, entries,
        wal_size::kEntryInsert + PageGeometry::leaf(index.options.key_width.count, 100).item_bytes);
    if (old != nullptr && !old->keys.oldest()) {
      // A full leaf checks the heap page of each dead entry that it drops.
      if (updates_[table_number].before > 0) {
        const double checks = entries * (1 - index.correlation);
        visit({.relation = database_.heap_of(table_number), .uses = checks, .pins = checks}, 1,
              Keys(), 1, true);
      }
      const bool searched = searched_.contains(table_number) && searched_[table_number] == number;
      return visit_index(*old, number,
                         {.uses = searched ? 0 : entries, .pins = entries, .changes = entries},
                         entries);
    }
    const double appended = index.options.heat.empty() ? entries * index.correlation : 0;
    const double elsewhere = entries - appended;
    pin(appended * std::ceil(1 + std::log(index.leaves_in(0)) / std::log(fanout_of(index))));
    work_.new_pages += appended * index.leaves_per_entry;
    // Only the last partition takes new rows.
    const auto partitions = static_cast<double>(table.partitions.count());
    const Node anywhere{.table = table_number,
                        .keys = Keys({.first = 1 - 1 / partitions}, table.options.rows)};
    const std::size_t first = work_.visits.size();
    visit_index(anywhere, number, {.uses = elsewhere, .pins = elsewhere, .changes = elsewhere},
                elsewhere);
    if (partitions == 1 || !index.options.heat.empty()) return;
    for (std::size_t at = first; at < work_.visits.size(); ++at) {
      const double reached =
          std::min(1 / partitions, work_.visits[at].bands.back().to / partitions);
      work_.visits[at].bands = {{1 - reached, 1}};
    }
  }

  const PostgresOptions& postgres_;
  const CpuCosts& costs_;
  const Database& database_;
  const std::vector<Updates>& updates_;
  Work work_;
  std::map<int, int> searched_;  // By table, the index that the transaction last used.
  double logged_rows_ = 0;       // Since the last commit.
  double held_share_ = 0;
};

}  // namespace

Database::Database(const Scenario& scenario) : tables(shapes_of(scenario.dataset.tables)) {
  const ImageCompression compression =
      image_compression(scenario.postgres.wal_compression, scenario.host.cpu);
  for (const TableShape& table : tables) {
    const auto add = [&](double pages, const PageGeometry& page, double lz4_ratio, bool heap) {
      const bool logged = !table.options.unlogged;
      const int image = wal_size::kImageHeader +
                        compression.shrink(int{kPageSize} - page.reserve_bytes, lz4_ratio);
      relations.push_back({std::max(pages, 1.0),
                           logged && scenario.postgres.full_page_writes ? image : 0.0, heap,
                           logged});
    };
    first_relation.push_back(static_cast<int>(relations.size()));
    add(table.heap_pages(), table.page, table.options.compression_ratio, true);
    for (const IndexShape& index : table.indexes) {
      add(index.leaves(), index.leaf, kLeafCompressionRatio, false);
      add(std::ceil(index.leaves() / fanout_of(index)), index.leaf, kLeafCompressionRatio, false);
    }
  }
}

double Database::pages() const {
  double sum = 0;
  for (const Relation& relation : relations) sum += relation.pages;
  return sum;
}

Work work_of(const TransactionType& type, const WorkloadOptions& clients, const Scenario& scenario,
             const Database& database, const std::vector<Updates>& updates) {
  return WorkBuilder(scenario, database, updates).build(type, clients);
}

}  // namespace pgwhatif::estimation
