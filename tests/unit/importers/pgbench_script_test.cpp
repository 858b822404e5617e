#include "importers/script/pgbench_script.hpp"

#include <gtest/gtest.h>

#include "pgwhatif/errors.hpp"

namespace pgwhatif {
namespace {

using enum OperationKind;

std::vector<Operation> read(std::string_view script, const std::string& define = "") {
  const auto table = [](const char* name, std::int64_t rows, const char* key) {
    return TableOptions{.name = name, .rows = rows, .indexes = {{.name = "key", .column = key}}};
  };
  std::vector<TableOptions> tables = {
      table("t", 1000, "id"), table("pgbench_accounts", 1'000'000, "aid"),
      table("pgbench_tellers", 100, "tid"), table("pgbench_branches", 10, "bid"),
      TableOptions{.name = "pgbench_history"}};
  tables[0].indexes.push_back({.name = "by_owner", .column = "owner"});
  tables[0].indexes.push_back({.name = "by_state", .column = "state, due"});
  tables.push_back(table("stock", 50'000, "shop, item"));
  tables.push_back(table("lines", 50'000, "shop"));
  tables.back().foreign_keys = {{.table = "t", .column = "t_id"}};
  return read_pgbench_script(script, "work.sql",
                             {.tables = tables, .scale = 10, .clients = 8, .define = define})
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

TEST(PgbenchScript, ReversedDrawsFavourTheNewestRows) {
  EXPECT_TRUE(keys("1001 - random_exponential(1, 1000, 6)").reversed);
  EXPECT_TRUE(keys("1001 + -1 * random_zipfian(1, 1000, 1.1)").reversed);
  EXPECT_TRUE(
      keys("CASE WHEN random(1, 10) < 9 THEN random(901, 1000) ELSE random(1, 900) END").reversed);
  EXPECT_FALSE(keys("1001 - (1001 - random_exponential(1, 1000, 6))").reversed);
  EXPECT_FALSE(keys("1001 - random(1, 1000)").reversed);
  const Operation upsert = read(R"(\set k 2001 - random_exponential(1, 2000, 6)
    INSERT INTO t VALUES (:k) ON CONFLICT (id) DO UPDATE SET v = 1)")
                               .at(0);
  EXPECT_NEAR(upsert.new_share, 0.953, 0.001);
}

TEST(PgbenchScript, AFunctionOfOneDrawKeepsItsDistribution) {
  const std::vector<Operation> operations = read(R"(
    \set n random_exponential(1, 500, 4)
    \set m random_exponential(1, 500, 4)
    SELECT * FROM t WHERE id = md5('t' || :n)::uuid;
    UPDATE t SET v = 1 WHERE id = md5('t' || :n)::uuid;
    SELECT * FROM t WHERE id = md5(:m || '.' || :n)::uuid;)");
  EXPECT_EQ(operations[0].keys.parameter, 4);
  EXPECT_EQ(operations[0].keys.last, 0.5);
  EXPECT_TRUE(operations[1].same_key);
  EXPECT_EQ(operations[2].keys.distribution, KeyDistribution::uniform);
  EXPECT_FALSE(operations[2].same_key);
  EXPECT_EQ(statement("SELECT * FROM t WHERE owner = 'user' || :j").rows, 1);
}

TEST(PgbenchScript, CompositeKeysCoverTheProductOfTheirColumns) {
  for (const std::string table : {"stock", "lines"}) {
    const Operation row = statement("UPDATE " + table + " SET v = 1 WHERE item = :k AND shop = :j");
    EXPECT_EQ(row.rows, 1);
    EXPECT_EQ(row.keys.last, 1) << table;
  }
  const KeyOptions one_shop = statement("SELECT * FROM stock WHERE shop = 2 AND item = :k").keys;
  EXPECT_DOUBLE_EQ(one_shop.first, 0.02);
  EXPECT_DOUBLE_EQ(one_shop.last, 0.04);
  EXPECT_EQ(statement("SELECT * FROM stock WHERE shop = :j").rows, 1000);
  EXPECT_EQ(statement("SELECT * FROM stock WHERE shop = :j ORDER BY item LIMIT 5").rows, 5);
  EXPECT_EQ(statement("SELECT * FROM stock WHERE shop = :j AND item BETWEEN :k AND :k + 9").rows,
            10);
  // Another condition does not make a key composite unless the two make up the table.
  EXPECT_DOUBLE_EQ(statement("SELECT * FROM t WHERE id = :j AND v = :k").keys.last, 0.05);
  EXPECT_DOUBLE_EQ(statement("SELECT * FROM t WHERE id = 5 AND v = :k").keys.last, 0.005);
}

TEST(PgbenchScript, TakesDefinedVariables) {
  const std::string script = "SELECT * FROM t WHERE id = random_gaussian(1, :top, 3) AND v = :name";
  EXPECT_DOUBLE_EQ(read(script, "top=250, name=abc").at(0).keys.last, 0.25);
  EXPECT_THROW(read(script, "top=250 name=abc"), InputError);
}

TEST(PgbenchScript, LocksQueuesAndRollbacks) {
  EXPECT_EQ(statement("SELECT 1 FROM t WHERE id = :k FOR NO KEY UPDATE").lock, RowLock::update);
  EXPECT_EQ(statement("SELECT 1 FROM t WHERE id = :k FOR KEY SHARE").lock, RowLock::key_share);
  const std::vector<Operation> operations = read(R"(BEGIN;
    SELECT id FROM t WHERE state = 'new' ORDER BY due LIMIT 1 FOR UPDATE SKIP LOCKED \gset
    UPDATE t SET owner = 1, due = now() WHERE id = :id;
    ROLLBACK;)");
  EXPECT_EQ(operations[1].keys.distribution, KeyDistribution::oldest);
  EXPECT_EQ(operations[1].index, "by_state");
  EXPECT_TRUE(operations[2].same_key);
  EXPECT_EQ(operations[2].changes_index, "by_owner, by_state");
  EXPECT_EQ(operations[3].kind, rollback);
}

TEST(PgbenchScript, InsertsRestoreKeysLockParentsAndCopy) {
  const std::vector<Operation> operations = read(R"(
    \set k random_zipfian(1, 1000, 1.1)
    DELETE FROM t WHERE id = :k;
    INSERT INTO t (v, id) VALUES (1, :k);
    INSERT INTO t (v, id) VALUES (1, :k);
    INSERT INTO lines (t_id) VALUES (:k);
    \set copy_rows 300
    COPY t FROM PROGRAM 'seq 300';)");
  ASSERT_EQ(operations.size(), 6);
  EXPECT_TRUE(operations[1].same_key);
  EXPECT_FALSE(operations[2].same_key);
  EXPECT_EQ(operations[4].step, StepLink::each_row);
  EXPECT_EQ(operations[4].lock, RowLock::key_share);
  EXPECT_EQ(operations[4].keys.distribution, KeyDistribution::zipfian);
  EXPECT_EQ(operations[5].kind, copy);
  EXPECT_EQ(operations[5].rows, 300);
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
      {"SELECT (SELECT 1) FROM t", "as work.plan"},
      {"CREATE TABLE scratch_:client_id (id int)", "CREATE"},
      {"SELECT * FROM t_:j", ":j as a part of a name"},
      {"COPY t FROM STDIN", "pgbench cannot"},
      {"COPY t FROM 'rows.csv'", "copy_rows"},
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
