\set folder random(0, 498)
SELECT id, title FROM documents WHERE folder = :folder;
