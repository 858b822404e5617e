#include "workload/clients.hpp"

#include <algorithm>
#include <limits>

namespace pgwhatif::sim {

Histogram TransactionLog::all() const {
  Histogram sum;
  for (const Histogram& type : by_type) sum.add(type);
  return sum;
}

Clients::Clients(Host& host, const WorkloadOptions& options, Arrivals& arrivals,
                 TransactionLog& log, const Random& random)
    : host_(host),
      options_(options),
      mix_(host, options.transactions, options.protocol),
      arrivals_(arrivals),
      log_(log),
      left_to_start_(options.total_transactions > 0 ? options.total_transactions
                                                    : std::numeric_limits<std::int64_t>::max()),
      running_(options.clients) {
  for (int number = 0; number < options.clients; ++number) {
    Client& client = clients_.emplace_back(host.machine().cpu(), random.fork("client", number));
    host.connect(client);
    client.start([this, &client] { return run(client); });
  }
}

/// Choosing keys before the last transaction's final wait hides the simulator's own cache misses.
void Clients::plan_next(Client& self) {
  Plan& plan = self.plan;
  plan.type = mix_.draw(self.random);
  const std::vector<Step>& steps = mix_.types()[plan.type].steps;
  plan.keys.resize(steps.size());
  for (std::size_t index = 0; index < steps.size(); ++index) {
    const Step& step = steps[index];
    if (!step.draws_key()) continue;
    plan.keys[index] = step.draw_key(self.random, step.one_range() ? step.operation.rows : 1);
    step.table->prefetch(step.access, plan.keys[index]);
  }
}

Task<> Clients::run(Client& self) {
  plan_next(self);
  while (left_to_start_ > 0) {
    --left_to_start_;
    Time start = self.now();
    if (arrivals_.open_loop() || options_.think_time > Duration{})
      start = co_await wait_for_turn(self);
    const Duration backlog = self.now() - start;
    const bool committed = co_await run_transaction(self);
    const int type = self.plan.type;
    plan_next(self);
    co_await self.compute();
    if (!committed) {
      ++log_.deadlocks;
      continue;
    }
    log_.by_type[type].record(self.now() - start);
    log_.recent.record(self.now() - start);
    log_.backlog_seconds += to_seconds(backlog);
    ++log_.committed;
  }
  host_.disconnect();
  const auto waiting = self.waiting_for(WaitEvent::idle);
  if (--running_ == 0) self.engine().pause();
  WaitQueue never;
  co_await never.wait(self);
}

/// Returns the time from which the next transaction's latency counts.
Task<Time> Clients::wait_for_turn(Client& self) {
  const auto waiting = self.waiting_for(WaitEvent::idle);
  co_await self.sleep(scaled(options_.think_time, self.random.exponential()));
  const Time scheduled = arrivals_.open_loop() ? arrivals_.claim() : self.now();
  co_await self.sleep_until(scheduled);
  co_return scheduled;
}

Task<> Clients::wait_for_client(Client& self, Duration client_cpu, Duration delay) {
  co_await self.compute();
  const auto waiting = self.waiting_for(WaitEvent::client);
  const Time ready = client_cpu > Duration{} ? self.cpu().run(client_cpu) : self.now();
  co_await self.sleep_until(ready + delay);
}

Task<bool> Clients::run_transaction(Client& self) {
  Transactions& transactions = host_.transactions();
  const std::vector<Step>& steps = mix_.types()[self.plan.type].steps;
  bool in_block = false;
  for (std::size_t index = 0; index < steps.size(); ++index) {
    const Step& step = steps[index];
    const OperationKind kind = step.operation.kind;
    if (step.draws_key()) step.table->prefetch_buffers(self, step.access, self.plan.keys[index]);
    if (kind == OperationKind::sleep) {
      co_await wait_for_client(self, {}, std::max(step.operation.time, Duration(1us)));
    } else {
      if (options_.client_cpu + options_.round_trip > Duration{}) {
        co_await wait_for_client(self, options_.client_cpu, options_.round_trip);
      }
      self.charge(step.base_cost);
    }
    if (kind == OperationKind::begin || kind == OperationKind::commit) {
      in_block = kind == OperationKind::begin;
    } else if (step.table != nullptr) {
      if (!self.in_transaction) transactions.begin(self);
      if (step.key_from >= 0) self.plan.keys[index] = self.plan.keys[step.key_from];
      const bool survived = co_await execute(self, step, self.plan.keys[index]);
      if (!survived) {
        transactions.abort(self);
        co_return false;
      }
    }
    if (self.in_transaction && (!in_block || index + 1 == steps.size())) {
      co_await transactions.commit(self);
    }
  }
  co_return true;
}

Task<bool> Clients::execute(Client& self, const Step& step, std::int64_t& key) {
  const Operation& operation = step.operation;
  const std::int64_t rows = std::min(operation.rows, step.table->heap().key_count() - key);
  if (operation.kind == OperationKind::insert || operation.kind == OperationKind::sequential_scan ||
      (operation.kind == OperationKind::upsert && (operation.new_share > 0 || rows <= 0)) ||
      !step.one_range()) {
    return execute_in_parts(self, step, key);
  }
  return step.table->access(self, step.access, key, rows);
}

/// Statements that are more than one walk along an index.
Task<bool> Clients::execute_in_parts(Client& self, const Step& step, std::int64_t& key) {
  const Operation& operation = step.operation;
  Table& table = *step.table;
  if (operation.kind == OperationKind::sequential_scan) {
    co_await table.scan(self);
    co_return true;
  }
  const bool upserts = operation.kind == OperationKind::upsert;
  const bool empty = table.heap().key_count() == 0;
  std::int64_t inserts = 0;
  self.batch.clear();
  for (std::int64_t row = 0; row < operation.rows; ++row) {
    if (operation.kind == OperationKind::insert ||
        (upserts && (empty || self.random.chance(operation.new_share)))) {
      ++inserts;
    } else if (!empty) {
      const bool follows = row == 0 || operation.adjacent;
      self.batch.push_back(follows ? std::min(key + row, table.heap().key_count() - 1)
                                   : step.draw_key(self.random, 1));
    }
  }
  // In key order, as an index scan takes them, so that batches do not deadlock with each other.
  std::sort(self.batch.begin(), self.batch.end());
  for (const std::int64_t row_key : self.batch) {
    const bool survived = co_await table.access(self, step.access, row_key, 1);
    if (!survived) co_return false;
    co_await self.compute_if_due();
  }
  for (; inserts > 0; --inserts) {
    co_await table.insert(self);
    key = table.heap().key_count() - 1;
    co_await self.compute_if_due();
  }
  co_return true;
}

Thread::Times Clients::times() const {
  Thread::Times sum{};
  for (const Client& client : clients_) {
    const Thread::Times times = client.times();
    for (int state = 0; state < Thread::kStates; ++state) sum[state] += times[state];
  }
  return sum;
}

Usage Clients::usage() const {
  Usage sum;
  for (const Client& client : clients_) {
    sum.buffer_hits += client.usage.buffer_hits;
    sum.buffer_reads += client.usage.buffer_reads;
    sum.buffers_dirtied += client.usage.buffers_dirtied;
  }
  return sum;
}

void Clients::reset_statistics() {
  for (Client& client : clients_) client.reset_statistics();
}

}  // namespace pgwhatif::sim
