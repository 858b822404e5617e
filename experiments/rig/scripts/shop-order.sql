\set customer random(1, 100000 * :scale)
\set product random(1, 20000)
BEGIN;
UPDATE customers SET orders = orders + 1, seen = now() WHERE id = :customer;
INSERT INTO orders (customer_id, product_id, quantity, placed, note) VALUES (:customer, :product, 1, now(), repeat(md5(random()::text), 3));
UPDATE products SET stock = stock - 1 WHERE id = :product;
COMMIT;
