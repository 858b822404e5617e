#include "workload/clients.hpp"

#include <algorithm>
#include <limits>

#include "workload/executor.hpp"
#include "workload/walk.hpp"

namespace pgwhatif::sim {

Histogram TransactionLog::all() const {
  Histogram sum;
  for (const Histogram& type : by_type) sum.add(type);
  return sum;
}

struct Clients::Client : Session {
  Client(Host& host, Random stream)
      : Session(host.machine().cpu()),
        random(stream),
        executor(host, *this),
        walk(host, executor, random) {}

  Random random;
  Executor executor;
  Walk<Executor> walk;
  int type = 0;                    // Of its next transaction,
  std::vector<std::int64_t> keys;  // and the key of each statement's first node.
  Time began = kNever;
  Times at_last_end{};
  Times unlogged{};  // The part of that which no transaction in the log accounts for.
};

namespace {

void add_difference(Thread::Times& sum, const Thread::Times& later, const Thread::Times& earlier) {
  for (int state = 0; state < Thread::kStates; ++state) sum[state] += later[state] - earlier[state];
}

/// The scan that a statement begins with, if its key can be drawn ahead.
const IndexScan* first_scan(const Statement& statement) {
  if (statement.nodes.empty()) return nullptr;
  const Node& node = statement.nodes.front();
  return node.source == KeySource::drawn ? std::get_if<IndexScan>(&node.access) : nullptr;
}

}  // namespace

Clients::Clients(Host& host, const WorkloadOptions& options, Arrivals& arrivals,
                 TransactionLog& log, const Random& random)
    : host_(host),
      options_(options),
      mix_(compile(options.transactions, host.shapes())),
      arrivals_(arrivals),
      log_(log),
      left_to_start_(options.total_transactions > 0 ? options.total_transactions
                                                    : std::numeric_limits<std::int64_t>::max()),
      running_(options.clients) {
  for (int number = 0; number < options.clients; ++number) {
    Client& client =
        *clients_.emplace_back(std::make_unique<Client>(host, random.fork("client", number)));
    host.connect(client);
    client.start([this, &client] { return run(client); });
  }
}

Clients::~Clients() = default;

/// Choosing keys before the last transaction's final wait hides the simulator's own cache misses.
void Clients::plan_next(Client& self) {
  self.type = mix_.draw(self.random);
  const std::vector<Statement>& statements = mix_.types[self.type].statements;
  self.keys.resize(statements.size());
  for (std::size_t index = 0; index < statements.size(); ++index) {
    if (statements[index].nodes.empty()) continue;
    const Node& node = statements[index].nodes.front();
    self.keys[index] = self.walk.draw_key(node);
    if (const IndexScan* scan = first_scan(statements[index])) {
      self.walk.table_of(node).prefetch(*scan, self.keys[index]);
    }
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
    self.began = self.now();
    const Outcome outcome = co_await run_transaction(self);
    const int type = self.type;
    plan_next(self);
    co_await self.compute();
    self.began = kNever;
    if (outcome == Outcome::deadlocked)
      add_difference(self.unlogged, self.times(), self.at_last_end);
    self.at_last_end = self.times();
    if (outcome == Outcome::deadlocked) {
      ++log_.deadlocks;
      continue;
    }
    log_.by_type[type].record(self.now() - start);
    log_.recent.record(self.now() - start);
    if (arrivals_.open_loop()) log_.backlog.record(backlog);
    ++log_.committed;
    if (outcome == Outcome::rolled_back) ++log_.rollbacks;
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

Task<Clients::Outcome> Clients::run_transaction(Client& self) {
  using Role = Statement::Role;
  Transactions& transactions = host_.transactions();
  const std::vector<Statement>& statements = mix_.types[self.type].statements;
  Outcome outcome = Outcome::committed;
  bool in_block = false;
  for (std::size_t index = 0; index < statements.size(); ++index) {
    const Statement& statement = statements[index];
    if (const IndexScan* scan = first_scan(statement)) {
      self.walk.table_of(statement.nodes.front()).prefetch_buffers(self, *scan, self.keys[index]);
    }
    if (statement.role == Role::sleep) {
      co_await wait_for_client(self, {}, std::max(statement.time, Duration(1us)));
    } else {
      if (options_.client_cpu + options_.round_trip > Duration{}) {
        co_await wait_for_client(self, options_.client_cpu, options_.round_trip);
      }
      self.charge(cost_to_start(statement, self.costs(), options_.protocol));
      if (statement.role != Role::query) in_block = statement.role == Role::begin;
    }
    if (host_.table_lock().stops(statement)) co_await host_.table_lock().wait(self);
    if (statement.tables_planned > 0 && !self.in_transaction) transactions.begin(self);
    for (const Node& node : statement.nodes) {
      const std::int64_t key =
          &node == statement.nodes.data() ? self.keys[index] : self.walk.draw_key(node);
      co_await self.walk.run(node, key);
      if (std::exchange(self.deadlocked, false)) {
        transactions.abort(self);
        co_return Outcome::deadlocked;
      }
    }
    if (statement.role == Role::rollback) {
      outcome = Outcome::rolled_back;
      if (self.in_transaction) transactions.abort(self);
    } else if (self.in_transaction && (!in_block || index + 1 == statements.size())) {
      co_await transactions.commit(self);
    }
  }
  co_return outcome;
}

Thread::Times Clients::times() const {
  Thread::Times sum{};
  for (const auto& client : clients_) add_difference(sum, client->times(), {});
  return sum;
}

Thread::Times Clients::times_of_finished() const {
  Thread::Times sum{};
  for (const auto& client : clients_) add_difference(sum, client->at_last_end, client->unlogged);
  return sum;
}

std::vector<Time> Clients::running_since() const {
  std::vector<Time> starts;
  for (const auto& client : clients_) {
    if (client->began != kNever) starts.push_back(client->began);
  }
  return starts;
}

Usage Clients::usage() const {
  Usage sum;
  for (const auto& client : clients_) sum += client->usage;
  return sum;
}

void Clients::reset_statistics() {
  for (const auto& client : clients_) {
    add_difference(client->at_last_end, {}, client->times());
    client->unlogged = client->at_last_end;
    client->reset_statistics();
  }
}

}  // namespace pgwhatif::sim
