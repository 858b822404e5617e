\set owner random_exponential(1, 300000, 4)
BEGIN;
SELECT id FROM jobs WHERE state = 'waiting' ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED \gset
UPDATE owners SET done = done + 1 WHERE id = :owner;
UPDATE jobs SET state = 'done' WHERE id = :id;
COMMIT;
