\set customer random(1, 1200000)
SELECT id, state, created_at FROM jobs WHERE customer_id = :customer ORDER BY id DESC LIMIT 10;
