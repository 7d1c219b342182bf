/*
 * The first line has a letter for each column: i, r, t or b for INTEGER, REAL, TEXT or BLOB. The
 * second is the number of rows. The further lines are values, which fill the rows in turn and over
 * again. SQLite must find the image sound, and read those rows from it.
 */
#include "targets/sqlite/image.h"

#include <math.h>

#include "base/limits.h"
#include "tests/fuzz/fuzz.h"

#define MAX_CELLS 20000
#define MAX_TEXT_LENGTH (IMAGE_PAGE_SIZE + 100)
#define MAX_BYTES (2 * MiB)

struct lines {
    struct text *items;
    size_t count;
};

static const struct type *type_of_letter(char letter)
{
    return type_of(letter == 'i'   ? TYPE_BIGINT
                   : letter == 'r' ? TYPE_DOUBLE
                   : letter == 'b' ? TYPE_VARBINARY
                                   : TYPE_STRING);
}

/* A line such as "*300" stands for that many bytes, so that a short input can fill pages. */
static struct text expand(struct text line, struct arena *arena)
{
    if (line.bytes[0] != '*')
        return line;

    const size_t length = strtoul(line.bytes + 1, NULL, 10) % MAX_TEXT_LENGTH;
    char *bytes = arena_alloc(arena, length + 1);

    for (size_t i = 0; i < length; i++)
        bytes[i] = (char)('a' + (i + length) % 26);
    bytes[length] = '\0';
    return (struct text){ bytes, length };
}

/* The line "-" is NULL. Integers grow with the row, so that no two pages are alike. */
static struct value value_of_line(struct text line, enum storage storage, size_t row)
{
    if (text_equal(line, TEXT("-")))
        return (struct value){ 0 };
    if (storage == STORE_INTEGER)
        return (struct value){ .integer = (int64_t)(strtoull(line.bytes, NULL, 0) + row),
                               .valid = true };
    if (storage == STORE_REAL)
        return (struct value){ .real = strtod(line.bytes, NULL), .valid = true };
    return (struct value){ .text = line, .valid = true };
}

static sqlite3 *open_image(const uint8_t *schema, const struct image *image, struct arena *arena)
{
    const size_t size = (1 + image->count) * IMAGE_PAGE_SIZE;
    uint8_t *file = memcpy(arena_alloc(arena, size), schema, IMAGE_PAGE_SIZE);
    sqlite3 *db;

    for (size_t i = 0; i < image->count; i++)
        memcpy(file + (1 + i) * IMAGE_PAGE_SIZE, image->items[i], IMAGE_PAGE_SIZE);
    REQUIRE(sqlite3_open(":memory:", &db) == SQLITE_OK);
    REQUIRE(sqlite3_deserialize(db, "main", file, (sqlite3_int64)size, (sqlite3_int64)size,
                                SQLITE_DESERIALIZE_READONLY) == SQLITE_OK);
    return db;
}

static void check_integrity(sqlite3 *db)
{
    sqlite3_stmt *check;

    REQUIRE(sqlite3_prepare_v2(db, "PRAGMA integrity_check", -1, &check, NULL) == SQLITE_OK);
    REQUIRE(sqlite3_step(check) == SQLITE_ROW);
    REQUIRE(strcmp((const char *)sqlite3_column_text(check, 0), "ok") == 0);
    sqlite3_finalize(check);
}

static void check_value(sqlite3_stmt *select, int place, enum storage storage, struct value value)
{
    const int kind = sqlite3_column_type(select, place);

    if (!value.valid) {
        REQUIRE(kind == SQLITE_NULL);
    } else if (storage == STORE_INTEGER) {
        REQUIRE(kind == SQLITE_INTEGER && sqlite3_column_int64(select, place) == value.integer);
    } else if (storage == STORE_REAL && !isnan(value.real)) {
        REQUIRE(kind == SQLITE_FLOAT && sqlite3_column_double(select, place) == value.real);
    } else {
        const char *bytes = sqlite3_column_blob(select, place);
        struct text stored = { bytes ? bytes : "", (size_t)sqlite3_column_bytes(select, place) };

        REQUIRE(kind == (storage == STORE_BLOB ? SQLITE_BLOB : SQLITE_TEXT));
        REQUIRE(text_equal(stored, storage == STORE_REAL ? TEXT("NaN") : value.text));
    }
}

static void check_rows(sqlite3 *db, const enum storage *storages, const struct column *columns,
                       size_t width, size_t rows)
{
    sqlite3_stmt *select;

    REQUIRE(sqlite3_prepare_v2(db, "SELECT * FROM t", -1, &select, NULL) == SQLITE_OK);
    for (size_t row = 0; row < rows; row++) {
        REQUIRE(sqlite3_step(select) == SQLITE_ROW);
        for (size_t i = 0; i < width; i++)
            check_value(select, (int)i, storages[i], column_get(&columns[i], row));
    }
    REQUIRE(sqlite3_step(select) == SQLITE_DONE);
    sqlite3_finalize(select);
}

void fuzz(struct text input, struct arena *arena)
{
    const struct text letters = take_line(&input, arena);
    const size_t width = MIN(letters.length, MAX_COLUMNS);
    size_t rows = strtoul(take_line(&input, arena).bytes, NULL, 10), longest = 1;
    struct lines lines = { 0 };

    while (input.length) {
        struct text line = expand(take_line(&input, arena), arena);

        *LIST_PUSH(arena, &lines) = line;
        longest = MAX(longest, line.length);
    }
    if (!width || !lines.count)
        return;
    rows = MIN(rows, MIN(MAX_CELLS, MAX_BYTES / longest) / width);

    enum storage *storages = ARENA_ARRAY(arena, enum storage, width);
    struct column *columns = ARENA_ARRAY(arena, struct column, width);
    struct buffer sql = { 0 };

    for (size_t i = 0; i < width; i++) {
        columns[i] = column_new(arena, type_of_letter(letters.bytes[i]), rows);
        storages[i] = storage_of_type(columns[i].type);
        buffer_printf(&sql, "%sc%zu %s", i ? ", " : "CREATE TABLE t (", i,
                      storage_declaration(storages[i]));
        for (size_t row = 0; row < rows; row++) {
            struct text line = lines.items[(row * width + i) % lines.count];
            struct value value = value_of_line(line, storages[i], row);

            column_set(&columns[i], row, &value);
        }
    }
    buffer_add_char(&sql, ')');

    const uint8_t *schema = image_of_schema(arena, "t", buffer_finish(&sql, arena).bytes);
    const struct image image = image_of_rows(arena, storages, columns, width, rows);

    if (!schema || !image.count)
        return;

    sqlite3 *db = open_image(schema, &image, arena);

    check_integrity(db);
    check_rows(db, storages, columns, width, rows);
    REQUIRE(sqlite3_close(db) == SQLITE_OK);
}
