BEGIN;
UPDATE jobs SET state = 'running' WHERE id = (SELECT id FROM jobs WHERE state = 'waiting' ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED) RETURNING id, customer_id \gset
UPDATE customers SET used = used + 1 WHERE id = :customer_id;
INSERT INTO attempts VALUES (:id, :client_id, repeat(md5(random()::text), 3), now());
UPDATE jobs SET state = 'done', finished_at = now() WHERE id = :id;
COMMIT;
