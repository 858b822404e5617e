\set k CASE WHEN random(1, 10) < 9 THEN random(1, 99) ELSE random_exponential(1, 9999, 3) END
SELECT sum(abalance) FROM pgbench_accounts WHERE aid BETWEEN :k AND :k + 99;
SELECT * FROM pgbench_accounts WHERE aid >= :k ORDER BY aid LIMIT 10;
DELETE FROM pgbench_accounts WHERE aid IN (:k, :k + 1);
INSERT INTO pgbench_accounts SELECT g, 1, 0, '' FROM generate_series(:k, :k + 9) g
  ON CONFLICT (aid) DO UPDATE SET abalance = 1;
