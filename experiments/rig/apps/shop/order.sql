\set store random(1, 40)
\set buyer random_gaussian(1, 1200000, 4)
\set item random_exponential(1, 79990, 5)
\set other random_exponential(1, 79990, 5)
BEGIN;
INSERT INTO orders (buyer_id, placed_at) VALUES (:buyer, now()) RETURNING id \gset
UPDATE stock SET quantity = quantity - 1 WHERE store_id = :store AND item IN (:item, :other);
INSERT INTO lines SELECT :id, n, :item + n, 100, md5(random()::text) FROM generate_series(0, 3) n;
COMMIT;
