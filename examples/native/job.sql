-- Loads payments without their card numbers. Build cards.so first, as cards.c says.
CREATE DATABASE IF NOT EXISTS billing;
USE billing;

CREATE FUNCTION IF NOT EXISTS card_is_valid(STRING) RETURNS BOOLEAN
PROPERTIES ("object_file" = "cards.so", "symbol" = "card_is_valid");
CREATE FUNCTION IF NOT EXISTS card_mask(STRING, INT) RETURNS STRING
PROPERTIES ("object_file" = "cards.so", "symbol" = "card_mask");

CREATE TABLE IF NOT EXISTS payments (id INT, card VARCHAR(19), is_valid BOOLEAN);

LOAD LABEL first_payments (
    DATA INFILE("payments.csv") INTO TABLE payments
    COLUMNS TERMINATED BY ","
    (id, number)
    SET (card = card_mask(number, 4), is_valid = card_is_valid(number))
);

SELECT * FROM payments ORDER BY id;
