#include "importers/script/pgbench_script.hpp"

#include <gtest/gtest.h>

#include "pgwhatif/errors.hpp"

namespace pgwhatif {
namespace {

using enum OperationKind;

std::vector<Operation> read(std::string_view script) {
  const auto table = [](const char* name, std::int64_t rows, const char* key) {
    return TableOptions{.name = name, .rows = rows, .indexes = {{.name = "key", .column = key}}};
  };
  std::vector<TableOptions> tables = {
      table("t", 1000, "id"), table("pgbench_accounts", 1'000'000, "aid"),
      table("pgbench_tellers", 100, "tid"), table("pgbench_branches", 10, "bid"),
      TableOptions{.name = "pgbench_history"}};
  tables[0].indexes.push_back({.name = "by_owner", .column = "owner"});
  return read_pgbench_script(script, "work.sql", {.tables = tables, .scale = 10, .clients = 8})
      .operations;
}

KeyOptions keys(const std::string& expression) {
  return read("\\set k " + expression + "\nSELECT * FROM t WHERE id = :k;").at(0).keys;
}

Operation statement(const std::string& sql) {
  return read("\\set k random(1, 1000)\n\\set j random(1, 50)\n" + sql).at(0);
}

TEST(PgbenchScript, TpcbLikeReusesItsAccountAndCoversEachTable) {
  const std::vector<Operation> operations = read(*builtin_pgbench_script("tpcb-like"));
  std::vector<OperationKind> kinds;
  for (const Operation& operation : operations) {
    kinds.push_back(operation.kind);
    EXPECT_EQ(operation.same_key, operation.kind == lookup);
    EXPECT_EQ(operation.keys.first, 0);
    EXPECT_EQ(operation.keys.last, 1);
  }
  EXPECT_EQ(kinds, (std::vector{begin, update, lookup, update, update, insert, commit}));
  EXPECT_EQ(read(*builtin_pgbench_script("simple-update")).size(), 5);
  EXPECT_EQ(read(*builtin_pgbench_script("select-only")).size(), 1);
  EXPECT_FALSE(builtin_pgbench_script("other"));
}

TEST(PgbenchScript, KeyRangesBecomeSharesOfTheTable) {
  const KeyOptions range = keys("random(-99, 20 * :scale) + \\\n int(sqrt(40000.0)) -- comment");
  EXPECT_DOUBLE_EQ(range.first, 0.1);
  EXPECT_DOUBLE_EQ(range.last, 0.4);
  EXPECT_DOUBLE_EQ(keys(":client_id * 100 + random(1, 100)").last, 0.8);
  EXPECT_DOUBLE_EQ(keys("least(random(1, 5000), 500)").last, 0.5);
}

TEST(PgbenchScript, KeepsDistributionsThroughArithmetic) {
  EXPECT_EQ(keys("random_exponential(1, 1000, 10.0)").parameter, 10);
  EXPECT_EQ(keys("random_gaussian(1, 1000, 2.5)").distribution, KeyDistribution::gaussian);
  for (const char* expression : {"1 + permute(random_zipfian(0, 999, 1.1), 1000)",
                                 "abs(hash(random_zipfian(1, 100000, 1.1))) % 1000 + 1"}) {
    const KeyOptions scattered = keys(expression);
    EXPECT_EQ(scattered.distribution, KeyDistribution::zipfian);
    EXPECT_TRUE(scattered.permuted);
    EXPECT_EQ(scattered.last, 1);
  }
}

TEST(PgbenchScript, FindsHotSets) {
  const KeyOptions chosen =
      keys("CASE WHEN random(1, 100) <= 80 THEN random(1, 50) ELSE random(51, 1000) END");
  EXPECT_EQ(chosen.distribution, KeyDistribution::hot_set);
  EXPECT_DOUBLE_EQ(chosen.hot_rows, 0.05);
  EXPECT_DOUBLE_EQ(chosen.hot_share, 0.8);
  EXPECT_NEAR(keys("random(1, 100) * 10").hot_rows, 0.1, 0.002);
}

TEST(PgbenchScript, RangesAndBatches) {
  const std::tuple<const char*, OperationKind, int, bool> cases[] = {
      {"SELECT sum(v) FROM t WHERE id BETWEEN :k AND :k + 19", range_scan, 20, false},
      {"SELECT * FROM t WHERE id >= :k AND :k + 10 > id", range_scan, 10, false},
      {"SELECT * FROM t WHERE id > :k ORDER BY id LIMIT 7", range_scan, 7, false},
      {"SELECT * FROM t WHERE owner = :j", range_scan, 20, false},
      {"SELECT * FROM t WHERE id IN (:k, :j)", lookup, 2, false},
      {"SELECT * FROM t WHERE id = ':k'::int", lookup, 1, false},
      {"SELECT count(*) FROM t WHERE v = ';'", sequential_scan, 1, false},
      {"UPDATE t SET v = 1 WHERE id = ANY(ARRAY[:k, :k + 1])", update, 2, true},
      {"DELETE FROM t WHERE id BETWEEN :k AND :k + :j", delete_, 27, true},
      {"INSERT INTO t VALUES (1), (2), (3)", insert, 3, false},
      {"INSERT INTO t SELECT g FROM generate_series(1, 40) g", insert, 40, false},
      {"INSERT INTO t SELECT g FROM generate_series(:k, :k + 4) g ON CONFLICT (id) "
       "DO UPDATE SET v = 1",
       upsert, 5, true},
      {"SELECT now()", compute, 1, false}};
  for (const auto& [sql, kind, rows, adjacent] : cases) {
    const Operation operation = statement(sql);
    EXPECT_EQ(operation.kind, kind) << sql;
    EXPECT_EQ(operation.rows, rows) << sql;
    EXPECT_EQ(operation.adjacent, adjacent) << sql;
  }
}

TEST(PgbenchScript, UpdatesAndUpserts) {
  EXPECT_EQ(statement("UPDATE t SET owner = :j WHERE id = :k").changes_index, "by_owner");
  EXPECT_EQ(statement("UPDATE t SET v = :j WHERE id = :k").changes_index, "");
  const std::string conflict = " ON CONFLICT (id) DO UPDATE SET v = 1";
  EXPECT_EQ(statement("INSERT INTO t VALUES (:k, 1)" + conflict).new_share, 0);
  EXPECT_DOUBLE_EQ(statement("INSERT INTO t (v, id) VALUES (1, :k + 250)" + conflict).new_share,
                   0.25);
  EXPECT_EQ(statement("INSERT INTO t (v) VALUES (1) ON CONFLICT DO NOTHING").kind, insert);
}

TEST(PgbenchScript, Commands) {
  const std::vector<Operation> operations = read(R"(
    SELECT max(id) AS top
      FROM t /* ; */ \gset t_
    \SETRANDOM k 1 :t_top gaussian 3
    \if :scale > 100
      TRUNCATE t;
    \elif true
      \sleep 5ms
    \else
      \sleep 1
    \endif
    BEGIN; SELECT v FROM t WHERE id = :k FOR UPDATE; UPDATE t SET v = 0 WHERE id = :k; END;)");
  ASSERT_EQ(operations.size(), 6);
  EXPECT_EQ(operations[1].time, std::chrono::milliseconds(5));
  EXPECT_EQ(operations[3].keys.distribution, KeyDistribution::gaussian);
  EXPECT_EQ(operations[3].keys.last, 1);
  EXPECT_TRUE(operations[4].same_key);
}

TEST(PgbenchScript, RefusalsNameTheLineAndTheCause) {
  std::string chain = "SELECT 1";
  for (int term = 0; term < 1900; ++term) chain += "+1";
  const std::pair<std::string, const char*> cases[] = {
      {"SELECT * FROM t JOIN pgbench_accounts ON aid = id", "several tables"},
      {"SELECT * FROM missing", "no table missing"},
      {"SELECT transfer(:k)", "transfer()"},
      {"SELECT * FROM t WHERE id = :other", ":other is not set"},
      {"SELECT * FROM t WHERE id = :k * 5", "t has 1000 rows"},
      {"SELECT * FROM t WHERE id = :k OR id = :j", "condition on id"},
      {"SELECT * FROM t WHERE v = :k FOR UPDATE", "FOR UPDATE"},
      {"UPDATE t SET v = 1 WHERE v = 2", "no index"},
      {"UPDATE t SET v = 1 WHERE id = :client_id + 1", "each client"},
      {"SELEC 1", "syntax error"},
      {"VACUUM t", "this statement"},
      {"BEGIN", "no COMMIT"},
      {"\\if :k > 5", "varies"},
      {"\\shell ls", "\\shell"},
      {"\\set x 1 / 0", "division by zero"},
      {chain, "nested"}};
  for (const auto& [sql, cause] : cases) {
    try {
      statement(sql);
      ADD_FAILURE() << sql;
    } catch (const InputError& error) {
      const std::string message = error.what();
      EXPECT_TRUE(message.starts_with("work.sql, line 3: ")) << message;
      EXPECT_NE(message.find(cause), std::string::npos) << message;
    }
  }
}

}  // namespace
}  // namespace pgwhatif
