\set id 1 + permute(random_exponential(0, 7999, 6), 8000, 1)
UPDATE documents SET body = repeat('y', 12000) WHERE id = :id;
