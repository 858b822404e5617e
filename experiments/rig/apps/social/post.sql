\set author random(1, 600000)
INSERT INTO posts (author, likes, body) VALUES (:author, 0, repeat(md5(random()::text), 8));
