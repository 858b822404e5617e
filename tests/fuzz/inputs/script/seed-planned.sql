\set a 100001 - random_exponential(1, 100000, 3)
SELECT * FROM pgbench_accounts a JOIN pgbench_branches b USING (bid) WHERE a.aid = :a;

Nested Loop (actual rows=1 loops=1)
  ->  Index Scan using pgbench_accounts_pkey on pgbench_accounts a (actual rows=1 loops=1)
        Index Cond: (aid = 7)
  ->  Index Scan using pgbench_branches_pkey on pgbench_branches b (actual rows=1 loops=1)
        Index Cond: (bid = a.bid)
