-- A shop's own database, with a few rows. This runs on SQLite and on PostgreSQL.

CREATE TABLE customers (
    id INTEGER PRIMARY KEY,
    name VARCHAR(200) NOT NULL,
    email VARCHAR(254) NOT NULL UNIQUE
);

CREATE TABLE orders (
    id INTEGER PRIMARY KEY,
    customer_id INTEGER NOT NULL REFERENCES customers,
    status TEXT NOT NULL CHECK (status IN ('new', 'paid', 'shipped', 'cancelled')),
    total_cents INTEGER NOT NULL,
    refunded_cents INTEGER NOT NULL DEFAULT 0,
    placed_at TIMESTAMPTZ NOT NULL DEFAULT CURRENT_TIMESTAMP,
    note VARCHAR(500),
    CONSTRAINT refund_within_total CHECK (refunded_cents <= total_cents),
    CONSTRAINT refund_only_if_paid CHECK (refunded_cents = 0 OR status IN ('paid', 'shipped'))
);

CREATE INDEX newest_orders ON orders (placed_at DESC, id);

CREATE TABLE refunds (
    order_id INTEGER NOT NULL REFERENCES orders,
    number INTEGER NOT NULL,
    cents INTEGER NOT NULL,
    reason TEXT NOT NULL,
    PRIMARY KEY (order_id, number)
);

INSERT INTO customers VALUES
    (1, 'Corner Bakery', 'bakery@example.com'),
    (2, 'Harbour Books', 'books@example.com');

INSERT INTO orders (id, customer_id, status, total_cents, placed_at, note) VALUES
    (1, 1, 'shipped', 4200, '2026-03-02 09:15:00', NULL),
    (2, 2, 'paid', 1850, '2026-03-04 14:00:00', 'Leave it at the back door.'),
    (3, 1, 'paid', 990, '2026-03-04 14:00:00', NULL),
    (4, 2, 'new', 12500, '2026-03-09 18:40:00', NULL);
