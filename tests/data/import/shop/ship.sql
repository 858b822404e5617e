\set o random(1, 599000)
BEGIN;
UPDATE orders SET status = status + 1 WHERE id = :o;
SELECT count(note) FROM orders WHERE id BETWEEN :o AND :o + 199;
COMMIT;
