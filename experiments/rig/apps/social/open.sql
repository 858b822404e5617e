\set post 4000001 - random_exponential(1, 4000000, 12)
SELECT body, likes FROM posts WHERE id = :post;
