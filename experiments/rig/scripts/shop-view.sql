\set customer random(1, 100000 * :scale)
\set product random(1, 20000)
SELECT email, address FROM customers WHERE id = :customer;
SELECT name, price FROM products WHERE id = :product;
