\set id random_exponential(1, 2000000, 3)
BEGIN;
SELECT total FROM orders WHERE id = :id;
UPDATE orders SET total = total + 1 WHERE id = :id;
COMMIT;
