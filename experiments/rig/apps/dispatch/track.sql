\set id 4000001 - random_exponential(1, 3800000, 3)
SELECT j.state, j.payload, c.name FROM jobs j JOIN customers c ON c.id = j.customer_id WHERE j.id = :id;
