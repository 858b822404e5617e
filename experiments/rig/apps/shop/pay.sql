\set store random(1, 40)
\set buyer random_gaussian(1, 1200000, 4)
BEGIN;
UPDATE buyers SET balance = balance - 100 WHERE id = :buyer;
UPDATE stores SET takings = takings + 100 WHERE id = :store;
COMMIT;
