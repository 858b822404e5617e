\set id 1 + permute(random_exponential(0, 159999, 7), 160000, 1)
SELECT title, body FROM articles WHERE id = :id;
