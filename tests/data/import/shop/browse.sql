\set c random(1, 200000)
SELECT count(note) FROM orders WHERE customer_id = :c;
