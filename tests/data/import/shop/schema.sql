CREATE TABLE customers (id bigint PRIMARY KEY, name text, balance numeric, tier int);
CREATE TABLE orders (
  id bigserial PRIMARY KEY, customer_id bigint, status int, placed timestamptz, note text);
CREATE TABLE events (
  id uuid PRIMARY KEY DEFAULT gen_random_uuid(), at timestamptz DEFAULT now(), payload text);
INSERT INTO customers SELECT g, repeat('n', 120), 0, 1 FROM generate_series(1, 200000) g;
INSERT INTO orders (customer_id, status, placed, note)
  SELECT 1 + (random() * 199999)::int, 0, now(), repeat('x', 80) FROM generate_series(1, 600000);
INSERT INTO events (payload) SELECT repeat('p', 60) FROM generate_series(1, 100000);
CREATE INDEX ON orders (customer_id);
CREATE INDEX ON orders (status);
VACUUM ANALYZE;
CHECKPOINT;
