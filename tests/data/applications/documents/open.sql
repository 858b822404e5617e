\set id 1 + permute(random_exponential(0, 7999, 6), 8000, 1)
SELECT title, body FROM documents WHERE id = :id;
