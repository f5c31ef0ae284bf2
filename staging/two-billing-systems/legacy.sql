CREATE TABLE bill (bill_no TEXT PRIMARY KEY, account INTEGER, amount INTEGER);
INSERT INTO bill VALUES ('L-1', 1, 1990), ('L-2', 2, 750);
