\set visitor random(1, 1000000)
INSERT INTO sessions VALUES (md5((:visitor)::text)::uuid, now(), repeat(md5(random()::text), 6)) ON CONFLICT (token) DO UPDATE SET seen_at = now();
