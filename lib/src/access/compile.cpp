// From operations to nodes. TOAST and foreign keys become nodes of their own here.
#include <algorithm>
#include <map>

#include "access/mix.hpp"
#include "access/operation.hpp"
#include "core/text.hpp"

namespace pgwhatif::sim {
namespace {

using Operations = std::vector<Operation>;

bool ends_block(const Operation& operation) {
  return operation.kind == OperationKind::commit || operation.kind == OperationKind::rollback;
}

Operations with_begin_and_commit(const TransactionOptions& transaction) {
  Operations operations = transaction.operations;
  if (transaction.autocommit ||
      std::ranges::count(operations, StepLink::statement, &Operation::step) < 2) {
    return operations;
  }
  if (operations.front().kind != OperationKind::begin) {
    operations.insert(operations.begin(), {.kind = OperationKind::begin});
  }
  if (!ends_block(operations.back())) operations.push_back({.kind = OperationKind::commit});
  return operations;
}

RowChange change_of(const Operation& operation) {
  if (operation.kind == OperationKind::update) return RowChange::update;
  if (operation.kind == OperationKind::upsert) return RowChange::upsert;
  if (operation.kind == OperationKind::delete_) return RowChange::remove;
  if (operation.lock == RowLock::none) return RowChange::none;
  return operation.lock == RowLock::update ? RowChange::lock : RowChange::share_lock;
}

class TransactionCompiler {
 public:
  TransactionCompiler(const TransactionOptions& transaction, const TableShapes& tables)
      : operations_(with_begin_and_commit(transaction)), tables_(tables) {}

  std::vector<Statement> compile() {
    std::vector<Statement> statements;
    for (at_ = operations_.begin(); at_ != operations_.end();) statements.push_back(statement());
    return statements;
  }

 private:
  struct EarlierUse {
    Keys keys;
    bool deleted = false;
  };

  [[nodiscard]] bool goes_on_with(StepLink link) const {
    return at_ != operations_.end() && at_->step == link;
  }

  Statement statement() {
    using enum OperationKind;
    if (!is_step(at_->kind)) {
      const Operation& operation = *at_++;
      if (operation.kind == sleep) return {Statement::Role::sleep, operation.time};
      const auto end = std::find_if(at_, operations_.cend(), ends_block);
      undone_ = operation.kind == begin && end != operations_.end() && end->kind == rollback;
      return {operation.kind == begin    ? Statement::Role::begin
              : operation.kind == commit ? Statement::Role::commit
                                         : Statement::Role::rollback,
              operation.time};
    }
    Statement query;
    const auto first = at_;
    do {
      query.nodes.push_back(step(nullptr));
    } while (goes_on_with(StepLink::next));
    for (auto each = first; each != at_; ++each) {
      query.tables_planned += touches_table(each->kind) ? 1 : 0;
      query.changes_rows |= changes_rows(each->kind);
    }
    return query;
  }

  /// The operation at hand, with the loops inside it.
  Node step(const Node* outer) {
    const Operation& operation = *at_++;
    Node node{.access = Compute{}, .times = operation.times, .cpu = operation.time};
    const RowCount rows{operation.rows, operation.mean_rows};
    if (needs_work_area(operation.kind)) {
      node.access = WorkArea{operation.kind == OperationKind::sort, rows, operation.width.count,
                             operation.probe_size.count};
    } else if (touches_table(operation.kind)) {
      node.table = table_named(tables_, operation.table);
      choose_keys(node, operation, outer);
      set_access(node, operation, rows);
      if (operation.kind != OperationKind::sequential_scan) {
        earlier_[node.table] = {node.keys, operation.kind == OperationKind::delete_};
      }
      add_toast(node, operation);
      if (adds_rows(operation.kind) || operation.kind == OperationKind::upsert) add_checks(node);
    }
    if (goes_on_with(StepLink::each_row)) node.each_row.push_back(step(&node));
    return node;
  }

  void choose_keys(Node& node, const Operation& operation, const Node* outer) const {
    const TableShape& table = tables_[node.table];
    node.keys = keys_on(table, operation.keys, change_of(operation) != RowChange::none);
    node.source = KeySource::drawn;
    const auto earlier = earlier_.find(node.table);
    if (operation.same_key && outer != nullptr) {
      const std::int64_t outer_rows = tables_[outer->table].options.rows;
      node.source = KeySource::outer_place;
      node.keys = outer->keys;
      if (outer_rows > 0) node.key_scale = static_cast<double>(table.options.rows) / outer_rows;
    } else if (operation.same_key && earlier != earlier_.end()) {
      node.source = KeySource::earlier;
      node.keys = earlier->second.keys;
    }
  }

  static Keys keys_on(const TableShape& table, const KeyOptions& keys, bool writes) {
    return {keys, table.options.rows, Heat(table.options.heat, writes, table.heap_pages())};
  }

  void set_access(Node& node, const Operation& operation, const RowCount& rows) const {
    const TableShape& table = tables_[node.table];
    const std::int64_t partitions = std::min(operation.partitions, table.partitions.count());
    if (operation.kind == OperationKind::sequential_scan) {
      const bool limited = operation.rows > 1 || operation.mean_rows > 0;
      node.access = TableScan{limited ? std::optional(rows) : std::nullopt, partitions};
      if (partitions == 0) node.source = KeySource::none;
      return;
    }
    if (adds_rows(operation.kind)) {
      const bool restores = node.source == KeySource::earlier && earlier_.at(node.table).deleted;
      node.access = Insert{rows, operation.kind == OperationKind::copy, restores, undone_};
      if (!restores) node.source = KeySource::none;
      return;
    }
    const bool one_range = operation.adjacent || operation.kind == OperationKind::range_scan ||
                           node.keys.oldest() || (operation.rows == 1 && operation.mean_rows <= 1);
    const bool batch = !one_range || operation.kind == OperationKind::upsert;
    const IndexSearch search{table.index_named(operation.index), batch ? RowCount{} : rows,
                             std::max<std::int64_t>(partitions, 1)};
    if (node.source == KeySource::drawn)
      node.keys.group_by(table.indexes[search.index].keys_per_value());
    const IndexMethod method = table.indexes[search.index].options.method;
    const IndexScan scan{search, operation.fetch == RowFetch::index_only,
                         write_of(operation, table)};
    if (method == IndexMethod::brin) {
      node.access = BlockRangeScan{{search.index, rows, search.partitions}};
    } else if (method == IndexMethod::gin || operation.fetch == RowFetch::bitmap) {
      node.access = BitmapScan{search, batch ? rows : RowCount{}};
    } else if (batch) {
      const double new_share = operation.kind == OperationKind::upsert ? operation.new_share : 0;
      node.access = KeyBatch{scan, rows, operation.adjacent, new_share};
    } else {
      node.access = scan;
    }
  }

  [[nodiscard]] RowWrite write_of(const Operation& operation, const TableShape& table) const {
    RowWrite write{.change = change_of(operation),
                   .changes_share = operation.changes_share,
                   .changed_bytes = static_cast<int>(operation.changed_bytes.count),
                   .undone = undone_};
    for (const std::string& name : changed_indexes(operation, table.options)) {
      write.changed_indexes.push_back(table.index_named(name));
    }
    return write;
  }

  /// A value is never changed in place: an update deletes its chunks and inserts others.
  void add_toast(Node& node, const Operation& operation) const {
    const TableShape& table = tables_[node.table];
    if (table.toast == TableShape::kNone) return;
    const RowCount chunks{chunks_per_value(table.options.toast)};
    const auto on_toast = [&](Access access) {
      return Node{.access = std::move(access),
                  .table = table.toast,
                  .source = KeySource::outer_place,
                  .key_scale = table.options.toast.share * chunks.mean(),
                  .key_unit = chunks.exact,
                  .times = table.options.toast.share};
    };
    const bool replaces = updates_rows(operation.kind) && operation.toast;
    const bool removes = replaces || operation.kind == OperationKind::delete_;
    if (removes || operation.toast) {
      const RowWrite write{.change = removes ? RowChange::remove : RowChange::none,
                           .undone = undone_};
      node.each_old_row.push_back(on_toast(IndexScan{.search = {.rows = chunks}, .write = write}));
    }
    if (replaces) node.each_old_row.push_back(on_toast(Insert{chunks, false, true, undone_}));
    const auto* insert = std::get_if<Insert>(&node.access);
    if (insert != nullptr || operation.kind == OperationKind::upsert) {
      const bool restores = insert != nullptr && insert->restores;
      node.each_new_row.push_back(on_toast(Insert{chunks, false, restores, undone_}));
    }
  }

  /// The foreign keys that the statement does not check by a step of its own.
  void add_checks(Node& node) {
    const auto end = std::find_if(at_, operations_.cend(), [](const Operation& each) {
      return each.step == StepLink::statement;
    });
    for (const ForeignKeyOptions& key : tables_[node.table].options.foreign_keys) {
      const auto checks = [&](const Operation& each) {
        return each.table == key.table && each.lock == RowLock::key_share;
      };
      if (std::any_of(at_, end, checks)) continue;
      const int parent = table_named(tables_, key.table);
      const IndexScan lock{.search = {.index = tables_[parent].index_named(key.index)},
                           .write = {.change = RowChange::share_lock}};
      const Keys keys = keys_on(tables_[parent], key.keys, true);
      node.each_new_row.push_back(
          {.access = lock, .table = parent, .source = KeySource::drawn, .keys = keys});
      earlier_[parent] = {keys};
    }
  }

  Operations operations_;
  const TableShapes& tables_;
  Operations::const_iterator at_;
  std::map<int, EarlierUse> earlier_;  // By table.
  bool undone_ = false;
};

}  // namespace

std::vector<std::string> changed_indexes(const Operation& operation, const TableOptions& table) {
  const std::string& given = operation.changes_index;
  if (given.empty()) return {};
  if (std::ranges::count(table.indexes, given, &IndexOptions::name) > 0) return {given};
  std::vector<std::string> names;
  for (const std::string_view name : split(given, ',')) names.emplace_back(trim(name));
  return names;
}

Mix compile(const std::vector<TransactionOptions>& transactions, const TableShapes& tables) {
  double total = 0;
  for (const TransactionOptions& transaction : transactions) total += transaction.weight;
  Mix mix;
  for (const TransactionOptions& transaction : transactions) {
    mix.types.push_back(
        {transaction.weight / total, TransactionCompiler(transaction, tables).compile()});
  }
  return mix;
}

}  // namespace pgwhatif::sim
