\set buyer random_gaussian(1, 1200000, 4)
SELECT o.id, sum(l.price) FROM orders o JOIN lines l ON l.order_id = o.id WHERE o.buyer_id = :buyer GROUP BY o.id;
