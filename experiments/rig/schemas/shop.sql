-- A small shop. At :scale 15 it takes 1.3 GB.
CREATE EXTENSION pg_stat_statements;
SELECT setseed(0);

CREATE TABLE products (id int NOT NULL, name text, price numeric(10, 2), stock int)
  WITH (fillfactor = 80);
INSERT INTO products
  SELECT n, repeat(md5(n::text), 2), n % 500, 1000000 FROM generate_series(1, 20000) n;

CREATE TABLE customers (id bigint NOT NULL, email text, address text, orders int, seen timestamptz)
  WITH (fillfactor = 95);
INSERT INTO customers
  SELECT n, md5(n::text), repeat(md5((-n)::text), 4), 3, now()
  FROM generate_series(1, 100000 * :scale) n;

CREATE TABLE orders (
  id bigserial, customer_id bigint, product_id int, quantity int, placed timestamptz, note text);
INSERT INTO orders
  SELECT n, 1 + floor(random() * 100000 * :scale), 1 + n % 20000, 1, now(), repeat(md5(n::text), 3)
  FROM generate_series(1, 300000 * :scale) n;
SELECT setval('orders_id_seq', 300000 * :scale);

ALTER TABLE products ADD PRIMARY KEY (id);
ALTER TABLE customers ADD PRIMARY KEY (id);
ALTER TABLE orders ADD PRIMARY KEY (id);
CREATE INDEX ON orders (customer_id);
VACUUM (FREEZE, ANALYZE);
