\set draw random(0, 1000000)
\set customer 1 + int(pow(:draw / 1000000.0, 3) * 1199999)
INSERT INTO jobs (customer_id, state, payload, created_at) VALUES (:customer, 'waiting', repeat(md5(random()::text), 9), now());
