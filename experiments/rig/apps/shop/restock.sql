\set store random(1, 40)
\set item random(1, 79980)
UPDATE stock SET quantity = quantity + 50 WHERE store_id = :store AND item BETWEEN :item AND :item + 7;
