\set id random(1, 160000)
SELECT a.title FROM links l JOIN articles a ON a.id = l.source WHERE l.target = :id ORDER BY l.source LIMIT 10;
