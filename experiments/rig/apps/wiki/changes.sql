\set id 1 + permute(random_exponential(0, 159999, 7), 160000, 1)
SELECT summary, at FROM revisions WHERE article_id = :id ORDER BY at DESC LIMIT 5;
