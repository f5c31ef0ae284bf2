CREATE TABLE customer (
    id integer PRIMARY KEY,
    name text NOT NULL,
    tier varchar(20) DEFAULT 'basic',
    active boolean,
    born date,
    joined timestamp(6),
    seen timestamptz,
    calls_at time(6),
    balance numeric,
    profile jsonb,
    notes text,
    photo bytea
);
CREATE TABLE product (
    id integer PRIMARY KEY,
    name text NOT NULL,
    price numeric(10, 2),
    weight double precision,
    tags text[],
    sizes integer[],
    makers uuid[],
    sale_days date[]
);
CREATE TABLE orders (
    id bigint PRIMARY KEY,
    customer_id integer NOT NULL REFERENCES customer ON UPDATE CASCADE ON DELETE CASCADE,
    total numeric(12, 2),
    rate numeric(38, 10),
    placed timestamp(3),
    notes text
);
CREATE TABLE order_line (
    order_id bigint REFERENCES orders ON UPDATE CASCADE ON DELETE CASCADE,
    line_no integer,
    product_id integer REFERENCES product ON UPDATE CASCADE ON DELETE SET NULL,
    quantity integer DEFAULT 1,
    PRIMARY KEY (order_id, line_no)
);
CREATE TABLE ticket (
    id uuid PRIMARY KEY,
    customer_id integer REFERENCES customer ON UPDATE CASCADE ON DELETE SET NULL,
    notes text,
    refunds numeric(10, 2)[]
);
CREATE TABLE checkpoint (id integer PRIMARY KEY);

CREATE INDEX ON orders (customer_id);
CREATE INDEX ON order_line (product_id);
CREATE INDEX ON ticket (customer_id);

-- Long values go out of line, uncompressed, so that an update which leaves them omits them.
ALTER TABLE customer ALTER notes SET STORAGE EXTERNAL, ALTER photo SET STORAGE EXTERNAL,
    ALTER profile SET STORAGE EXTERNAL;
ALTER TABLE product ALTER tags SET STORAGE EXTERNAL, ALTER sizes SET STORAGE EXTERNAL,
    ALTER makers SET STORAGE EXTERNAL, ALTER sale_days SET STORAGE EXTERNAL;
ALTER TABLE orders ALTER notes SET STORAGE EXTERNAL;
ALTER TABLE ticket ALTER notes SET STORAGE EXTERNAL, ALTER refunds SET STORAGE EXTERNAL;

-- Otherwise Debezium sends NULL for a long numeric[] that an update leaves.
ALTER TABLE ticket REPLICA IDENTITY FULL;
