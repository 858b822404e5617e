\set customer random(1, 100000 * :scale)
SELECT email FROM customers WHERE id = :customer;
SELECT id, product_id, placed FROM orders WHERE customer_id = :customer;
