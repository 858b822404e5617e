INSERT INTO jobs (state, payload) VALUES ('waiting', repeat('x', 150));
