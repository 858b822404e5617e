\set post 4000001 - random_exponential(1, 4000000, 12)
\set member random(1, 600000)
BEGIN;
INSERT INTO likes VALUES (:post, :member, now()) ON CONFLICT DO NOTHING;
UPDATE posts SET likes = likes + 1 WHERE id = :post;
COMMIT;
