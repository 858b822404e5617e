\set store random(1, 40)
\set item random_exponential(1, 79990, 5)
SELECT item, quantity, details FROM stock WHERE store_id = :store AND item BETWEEN :item AND :item + 9;
