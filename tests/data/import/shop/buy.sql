\set c random_exponential(1, 200000, 10)
BEGIN;
SELECT name FROM customers WHERE id = :c;
UPDATE customers SET balance = balance + 1 WHERE id = :c;
INSERT INTO orders(customer_id,status,placed,note) VALUES (:c,0,now(),repeat('secret',13));
INSERT INTO events(payload) SELECT repeat('p',60) FROM generate_series(1,4);
COMMIT;
