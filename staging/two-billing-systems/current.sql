CREATE TABLE invoice (number TEXT PRIMARY KEY, customer_id INTEGER, cents INTEGER);
INSERT INTO invoice VALUES ('C-1', 1, 2490), ('C-2', 2, 520);
