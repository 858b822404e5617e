\set aid permute(random_zipfian(1, 100000 * :scale, 1.1), 100000 * :scale) + 1
\set n greatest(abs(random_gaussian(-5, 5, 2.5)) % 7, 1)
BEGIN; -- A comment.
SELECT abalance FROM pgbench_accounts WHERE aid = :aid FOR UPDATE \gset
UPDATE pgbench_accounts SET abalance = abalance + :n, filler = $$a;b$$ WHERE aid = :aid;
INSERT INTO pgbench_history VALUES (1, 1, :aid, 0, now());
END;
\sleep 2 ms
