CREATE DATABASE IF NOT EXISTS shop;
USE shop;

CREATE TABLE IF NOT EXISTS orders (
    order_id BIGINT NOT NULL,
    placed   DATE,
    customer VARCHAR(40),
    total    DECIMAL(12, 2)
)
DUPLICATE KEY(order_id)
DISTRIBUTED BY HASH(order_id) BUCKETS 1;

-- The label commits with the rows, so a second run cannot load them again.
LOAD LABEL orders_2026_01 (
    DATA INFILE("orders-2026-01-*.csv")
    INTO TABLE orders
    COLUMNS TERMINATED BY ","
    FORMAT AS "csv_with_names"
    (order_id, placed, customer, status, quantity, price)
    PRECEDING FILTER status != "test"
    SET (total = quantity * price)
    WHERE total > 0
    PROPERTIES ("enclose" = "\"")
)
PROPERTIES ("strict_mode" = "true");

SELECT customer, count(*) AS orders, sum(total) AS revenue
FROM orders
GROUP BY customer
ORDER BY revenue DESC;
