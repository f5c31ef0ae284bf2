-- A first customer, for either database.
INSERT INTO customer (id, name, born) VALUES (1, 'Ada', '1985-12-10');
INSERT INTO product (id, name, price) VALUES (7, 'Kettle', 24.50);
INSERT INTO orders (id, customer_id, total) VALUES (101, 1, 49.00);
INSERT INTO order_line (order_id, line_no, product_id, quantity) VALUES (101, 1, 7, 2);
