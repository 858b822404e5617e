\set id 1 + permute(random_exponential(0, 159999, 7), 160000, 1)
BEGIN;
UPDATE articles SET body = md5(random()::text) || substr(body, 33), edits = edits + 1 WHERE id = :id;
INSERT INTO revisions (article_id, summary, at) VALUES (:id, repeat(md5(random()::text), 3), now());
COMMIT;
