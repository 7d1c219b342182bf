-- Apply both files, with a database of its own for each home:
--
--   export SHOP_URL=sqlite:dev.sqlite
--   lade apply examples/pipeline/*.sql --set drop=drop
--   lade run -e "RUN JOB customers FROM '2026-01-30' TO '2026-01-31'"

CREATE DATABASE shop PROPERTIES ("target" = "${env:SHOP_URL}");

-- The customers as the latest file has them.
CREATE TABLE shop.customers (id INT NOT NULL, name VARCHAR(80), tier VARCHAR(10)) UNIQUE KEY (id);

-- Each version of a customer, from its first day up to the day on which it was gone.
CREATE TABLE shop.customer_history (
    id INT NOT NULL,
    valid_from DATE NOT NULL,
    valid_to DATE,
    name VARCHAR(80),
    tier VARCHAR(10)
) UNIQUE KEY (id, valid_from);

CREATE TABLE shop.orders (
    id BIGINT NOT NULL,
    day DATE NOT NULL,
    customer INT NOT NULL,
    amount DECIMAL(12, 2) NOT NULL
) UNIQUE KEY (id);

CREATE TABLE shop.sales_by_tier (
    day DATE NOT NULL,
    tier VARCHAR(10),
    orders BIGINT,
    amount DECIMAL(18, 2)
);
