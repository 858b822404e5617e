\set member random(1, 600000)
SELECT p.id, p.body FROM follows f, LATERAL (SELECT id, body FROM posts WHERE author = f.author ORDER BY id DESC LIMIT 1) p WHERE f.follower = :member;
