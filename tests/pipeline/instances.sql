-- What each instance must hold, on either database: one query for each table of each LU.
SELECT 'Customer' AS _lu, 'customer' AS _table, id AS _iid, customer.* FROM customer;

SELECT 'Customer' AS _lu, 'orders' AS _table, customer.id AS _iid, orders.*
FROM customer JOIN orders ON orders.customer_id = customer.id;

SELECT 'Customer' AS _lu, 'order_line' AS _table, customer.id AS _iid, order_line.*
FROM customer JOIN orders ON orders.customer_id = customer.id
JOIN order_line ON order_line.order_id = orders.id;

SELECT 'Customer' AS _lu, 'product' AS _table, bought.customer_id AS _iid, product.*
FROM product JOIN (
    SELECT DISTINCT customer.id AS customer_id, order_line.product_id
    FROM customer JOIN orders ON orders.customer_id = customer.id
    JOIN order_line ON order_line.order_id = orders.id
) AS bought ON bought.product_id = product.id;

SELECT 'Customer' AS _lu, 'ticket' AS _table, customer.id AS _iid, ticket.*
FROM customer JOIN ticket ON ticket.customer_id = customer.id;

SELECT 'Product' AS _lu, 'product' AS _table, id AS _iid, product.* FROM product;

SELECT 'Product' AS _lu, 'order_line' AS _table, product.id AS _iid, order_line.*
FROM product JOIN order_line ON order_line.product_id = product.id;

SELECT 'Checkpoint' AS _lu, 'checkpoint' AS _table, id AS _iid, checkpoint.* FROM checkpoint;
