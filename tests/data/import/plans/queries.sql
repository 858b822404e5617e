-- psql -Xq -v format=TEXT -f queries.sql
\set explain 'EXPLAIN (ANALYZE, BUFFERS, FORMAT ' :format ')'
SET random_page_cost = 1.1;
BEGIN;
:explain SELECT t.subject, u.name FROM tickets t JOIN users u ON u.id = t.requester_id
  WHERE t.tenant_id = 5 ORDER BY t.created_at DESC LIMIT 10;
:explain SELECT at FROM readings WHERE device_id = 7
  AND at >= timestamptz '2025-03-04 00:00Z' + interval '0 h'
  AND at < timestamptz '2025-03-06 00:00Z' + interval '0 h';
:explain WITH due AS (SELECT id FROM devices ORDER BY id LIMIT 3 FOR UPDATE SKIP LOCKED)
  UPDATE devices SET site = 0 FROM due WHERE due.id = devices.id;
:explain SELECT (SELECT count(*) FROM tickets t WHERE t.tenant_id = n.id AND status = 'open')
  FROM tenants n WHERE id IN (1, 100);
:explain INSERT INTO latest SELECT n, now(), 0 FROM generate_series(3993, 4002) n
  ON CONFLICT (device_id) DO UPDATE SET at = excluded.at;
ROLLBACK;
