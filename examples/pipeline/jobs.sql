-- Each night a supplier leaves all its customers, the day's orders, and their control total.

CREATE JOB customers ON SCHEDULE CRON '0 6 * * *' TIME ZONE 'UTC' DO BEGIN
    LOAD LABEL shop.customers (
        DATA INFILE ("${drop}/customers_${date:%F}.csv") INTO TABLE customers FORMAT AS "csv_by_name"
        CHECK tier IN ('basic', 'gold')
        ASSERT count(*) > 0 COMMENT 'an empty file would end the history of every customer'
    ) PROPERTIES ("overwrite" = "true");

    ASSERT NOT EXISTS (SELECT 1 FROM shop.customer_history WHERE valid_from > '${date:%F}')
    COMMENT 'the days of a history must come in order';

    -- One statement ends the old versions and starts the new, so both happen or neither.
    INSERT INTO shop.customer_history
    WITH known AS (SELECT id, name, tier FROM shop.customer_history WHERE valid_to IS NULL),
         ended AS (SELECT * FROM known EXCEPT SELECT id, name, tier FROM shop.customers),
         started AS (SELECT id, name, tier FROM shop.customers EXCEPT SELECT * FROM known)
    SELECT id, valid_from, DATE '${date:%F}', name, tier FROM shop.customer_history
    WHERE valid_to IS NULL AND id IN (SELECT id FROM ended)
    UNION ALL
    SELECT id, DATE '${date:%F}', NULL, name, tier FROM started;
END;

CREATE JOB orders ON SCHEDULE AFTER JOB customers DO
LOAD LABEL shop.orders (
    DATA INFILE ("${drop}/orders_${date:%F}.csv") INTO TABLE orders FORMAT AS "csv_by_name"
    SET (day = '${date:%F}')
    CHECK amount > 0
    CHECK customer IN (SELECT id FROM shop.customers)
    ASSERT sum(amount) = (
        SELECT total FROM LOCAL("file_path" = "${drop}/orders_${date:%F}.total", "format" = "csv",
                                "csv_schema" = "total:decimal(18,2)")
    ) COMMENT 'the orders add up to the control total'
);

CREATE JOB sales ON SCHEDULE AFTER JOB orders DO BEGIN
    DELETE FROM shop.sales_by_tier WHERE day = '${date:%F}';

    INSERT INTO shop.sales_by_tier (day, tier, orders, amount)
    SELECT o.day, h.tier, count(*), sum(o.amount)
    FROM shop.orders o JOIN shop.customer_history h ON h.id = o.customer
    WHERE o.day = '${date:%F}' AND h.valid_from <= o.day AND (h.valid_to IS NULL OR o.day < h.valid_to)
    GROUP BY o.day, h.tier;

    ASSERT (SELECT sum(amount) FROM shop.sales_by_tier WHERE day = '${date:%F}')
         = (SELECT sum(amount) FROM shop.orders WHERE day = '${date:%F}')
    COMMENT 'the summary counts every order once';
END;
