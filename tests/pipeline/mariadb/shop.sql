-- The binary log omits what a foreign key does. staging.xml repeats ON DELETE. Nothing can repeat
-- ON UPDATE, so here the application updates the children of a key that it changes.
CREATE TABLE customer (
    id integer PRIMARY KEY,
    name text NOT NULL,
    tier varchar(20) DEFAULT 'basic',
    active boolean,
    born date,
    joined datetime(6),
    seen timestamp(6) NULL,
    calls_at time(6),
    balance decimal(65, 30),
    profile json,
    notes text,
    photo blob
) CHARACTER SET utf8mb4;
CREATE TABLE product (
    id integer PRIMARY KEY,
    name text NOT NULL,
    price decimal(10, 2),
    weight double,
    size enum('small', 'medium', 'large'),
    launched year,
    stock integer unsigned
) CHARACTER SET utf8mb4;
CREATE TABLE orders (
    id bigint PRIMARY KEY,
    customer_id integer NOT NULL,
    total decimal(12, 2),
    rate decimal(38, 10),
    placed datetime(3),
    notes text,
    FOREIGN KEY (customer_id) REFERENCES customer (id) ON DELETE CASCADE
) CHARACTER SET utf8mb4;
CREATE TABLE order_line (
    order_id bigint,
    line_no integer,
    product_id integer,
    quantity integer DEFAULT 1,
    PRIMARY KEY (order_id, line_no),
    FOREIGN KEY (order_id) REFERENCES orders (id) ON DELETE CASCADE,
    FOREIGN KEY (product_id) REFERENCES product (id) ON DELETE SET NULL
) CHARACTER SET utf8mb4;
CREATE TABLE ticket (
    id uuid PRIMARY KEY,
    customer_id integer,
    notes text,
    FOREIGN KEY (customer_id) REFERENCES customer (id) ON DELETE SET NULL
) CHARACTER SET utf8mb4;
CREATE TABLE checkpoint (id integer PRIMARY KEY);
