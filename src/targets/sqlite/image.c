#include "targets/sqlite/image.h"

#include <assert.h>
#include <endian.h>
#include <math.h>

#include "base/limits.h"
#include "base/memory.h"

#define FILE_HEADER_SIZE 100
#define LEAF_HEADER_SIZE 8
#define INTERIOR_HEADER_SIZE 12
#define MAX_RECORD_SIZE (IMAGE_PAGE_SIZE - 35) /* a longer one overflows */
#define MAX_VARINT_SIZE 3
#define VARINT_LIMIT ((size_t)1 << 7 * MAX_VARINT_SIZE) /* every number here is below it */

/* So many stay in the nearest cache between their making and their use. */
#define CELLS_AT_ONCE 1024

/* An entry of the root is a pointer to its cell, a page number and a rowid. */
static_assert(INTERIOR_HEADER_SIZE + IMAGE_MAX_PAGES * (2 + 4 + MAX_VARINT_SIZE) <= IMAGE_PAGE_SIZE,
              "the root has room for every leaf");

enum { PAGE_INTERIOR = 5, PAGE_LEAF = 13 };
enum { SERIAL_NULL = 0, SERIAL_REAL = 7, SERIAL_ZERO = 8, SERIAL_BLOB = 12, SERIAL_TEXT = 13 };

/* Stores 8 bytes, of which the first `size` count. */
static inline uint8_t *put_loosely(uint8_t *out, uint64_t number, size_t size)
{
    number = htobe64(number << (64 - 8 * size));
    memcpy(out, &number, sizeof number);
    return out + size;
}

static inline void put_number(uint8_t *out, size_t number, size_t size)
{
    for (; size--; number >>= 8)
        out[size] = (uint8_t)number;
}

static inline size_t varint_size(size_t number)
{
    return number < 1 << 7 ? 1 : number < 1 << 14 ? 2 : 3;
}

static inline uint8_t *put_varint(uint8_t *out, size_t number)
{
    if (number >= 1 << 14)
        *out++ = (uint8_t)(number >> 14 | 0x80);
    if (number >= 1 << 7)
        *out++ = (uint8_t)(number >> 7 | 0x80);
    *out++ = number & 0x7F;
    return out;
}

/* Most texts are so short that a call would cost more than two moves that overlap. */
static inline uint8_t *put_bytes(uint8_t *out, const char *bytes, size_t length)
{
    if (length == 1) {
        *out = (uint8_t)*bytes;
    } else if (length >= 8 && length <= 16) {
        memcpy(out, bytes, 8);
        memcpy(out + length - 8, bytes + length - 8, 8);
    } else {
        memcpy(out, bytes, length);
    }
    return out + length;
}

/* The two halves of a row, before they join in a page. */
struct record {
    size_t types_size, values_size;
    uint8_t types[(MAX_COLUMNS + 1) * MAX_VARINT_SIZE];
    uint8_t values[MAX_RECORD_SIZE + (MAX_COLUMNS + 1) * sizeof(uint64_t)];
};

/* Returns its serial type. */
static inline uint8_t put_integer(uint8_t **out, int64_t integer)
{
    static const uint8_t sizes[] = { 1, 2, 3, 4, 6, 6, 8, 8 }, types[] = { 1, 2, 3, 4, 5, 5, 6, 6 };
    const int last_byte = (63 - __builtin_clrsbll(integer)) / 8;

    if ((uint64_t)integer <= 1)
        return (uint8_t)(SERIAL_ZERO + integer);
    *out = put_loosely(*out, (uint64_t)integer, sizes[last_byte]);
    return types[last_byte];
}

/* A REAL column may hold a whole number in the shorter form of an integer. */
static inline bool is_short_whole(double real)
{
    return fabs(real) < 0x1p47 && real == (double)(int64_t)real;
}

static bool record_fill(struct record *record, const struct cell *cells, size_t width)
{
    uint8_t *type = record->types, *value = record->values;

    for (const struct cell *cell = cells; cell < cells + width; cell++) {
        if (cell->kind == CELL_INTEGER) {
            *type++ = put_integer(&value, cell->integer);
        } else if (cell->kind == CELL_REAL && is_short_whole(cell->real)) {
            *type++ = put_integer(&value, (int64_t)cell->real);
        } else if (cell->kind == CELL_REAL) {
            *type++ = SERIAL_REAL;
            value = put_loosely(value, (uint64_t)cell->integer, sizeof cell->real);
        } else if (cell->kind == CELL_NULL) {
            *type++ = SERIAL_NULL;
        } else {
            const size_t length = (size_t)cell->length;

            if ((size_t)(value - record->values) + length > MAX_RECORD_SIZE)
                return false;
            type = put_varint(type,
                              2 * length + (cell->kind == CELL_TEXT ? SERIAL_TEXT : SERIAL_BLOB));
            value = put_bytes(value, cell->bytes, length);
        }
    }
    record->types_size = (size_t)(type - record->types);
    record->values_size = (size_t)(value - record->values);
    assert(record->types_size <= sizeof record->types);
    assert(record->values_size + sizeof(uint64_t) <= sizeof record->values); /* put_loosely() */
    return true;
}

/* Pointers to cells grow from the header, and the cells towards them from the end. */
struct page {
    uint8_t *bytes, *header, *pointer, *content;
    size_t cell_count;
};

static struct page page_start(uint8_t *bytes, size_t offset, uint8_t kind)
{
    size_t header_size = kind == PAGE_LEAF ? LEAF_HEADER_SIZE : INTERIOR_HEADER_SIZE;
    uint8_t *header = memset(bytes + offset, 0, header_size);

    header[0] = kind;
    return (struct page){ bytes, header, header + header_size, .content = bytes + IMAGE_PAGE_SIZE };
}

/* Room for one more cell, or NULL. */
static inline uint8_t *page_add(struct page *page, size_t size)
{
    if (size + 2 > (size_t)(page->content - page->pointer))
        return NULL;
    page->content -= size;
    put_number(page->pointer, (size_t)(page->content - page->bytes), 2);
    page->pointer += 2;
    page->cell_count++;
    return page->content;
}

static void page_finish(const struct page *page)
{
    assert(page->pointer <= page->content);
    put_number(page->header + 3, page->cell_count, 2);
    put_number(page->header + 5, (size_t)(page->content - page->bytes), 2);
    memset(page->pointer, 0, (size_t)(page->content - page->pointer));
}

static bool leaf_add(struct page *leaf, size_t rowid, const struct record *record)
{
    /* The header's size counts its own bytes. */
    const size_t header_size = record->types_size + varint_size(record->types_size + 1);
    const size_t size = header_size + record->values_size;
    uint8_t *out = size <= MAX_RECORD_SIZE
                       ? page_add(leaf, varint_size(size) + varint_size(rowid) + size)
                       : NULL;

    if (!out)
        return false;
    out = put_varint(put_varint(put_varint(out, size), rowid), header_size);
    memcpy(mempcpy(out, record->types, record->types_size), record->values, record->values_size);
    return true;
}

static struct page image_add_page(struct image *image, struct arena *arena, uint8_t kind)
{
    uint8_t *bytes = arena_alloc(arena, IMAGE_PAGE_SIZE);

    *LIST_PUSH(arena, image) = bytes;
    return page_start(bytes, 0, kind);
}

static size_t last_page_number(const struct image *image)
{
    return IMAGE_ROOT_PAGE + image->count - 1;
}

static void root_add(struct page *root, size_t leaf_number, size_t last_rowid)
{
    uint8_t *out = page_add(root, 4 + varint_size(last_rowid));

    assert(out);
    assert(leaf_number > IMAGE_ROOT_PAGE && leaf_number < IMAGE_MAX_PAGES);
    put_number(out, leaf_number, 4);
    put_varint(out + 4, last_rowid);
}

struct image image_of_rows(struct arena *arena, const enum storage *storages,
                           const struct column *columns, size_t width, size_t rows)
{
    assert(width > 0 && width <= MAX_COLUMNS);
    if (rows >= VARINT_LIMIT)
        return (struct image){ 0 };

    const size_t rows_at_once = MAX(CELLS_AT_ONCE / width, 16);
    struct cell *cells = arena_alloc(arena, rows_at_once * width * sizeof *cells);
    struct image image = { .rows = rows };
    struct page root = image_add_page(&image, arena, PAGE_INTERIOR);
    struct page leaf = image_add_page(&image, arena, PAGE_LEAF);
    struct record record;

    for (size_t row = 0, at = rows_at_once; row < rows; row++, at++) {
        if (at == rows_at_once) {
            cells_of_rows(arena, storages, columns, width, row, MIN(rows - row, at), cells);
            at = 0;
        }
        if (!record_fill(&record, &cells[at * width], width))
            return (struct image){ 0 };
        while (!leaf_add(&leaf, row + 1, &record)) {
            if (!leaf.cell_count || last_page_number(&image) == IMAGE_MAX_PAGES)
                return (struct image){ 0 };
            page_finish(&leaf);
            root_add(&root, last_page_number(&image), row);
            leaf = image_add_page(&image, arena, PAGE_LEAF);
        }
    }
    page_finish(&leaf);
    page_finish(&root);
    /* The last leaf has no cell in the root, whose header points to it. */
    assert(image.count == 1 + root.cell_count + 1);
    put_number(root.header + 8, last_page_number(&image), 4);
    return root.cell_count ? image : (struct image){ 0 };
}

static struct cell string_cell(const char *string)
{
    return (struct cell){ .bytes = string, (int)strlen(string), CELL_TEXT };
}

/* The count of pages stays zero, so that SQLite takes it from the file's size. */
static void write_file_header(uint8_t *out)
{
    static const uint8_t versions_and_fractions[] = { 1, 1, 0, 64, 32, 32 };

    memcpy(out, "SQLite format 3", 16);
    put_number(out + 16, IMAGE_PAGE_SIZE, 2);
    memcpy(out + 18, versions_and_fractions, sizeof versions_and_fractions);
    put_number(out + 44, 4, 4); /* the format of the schema */
    put_number(out + 56, SQLITE_UTF8, 4);
}

const uint8_t *image_of_schema(struct arena *arena, const char *name, const char *sql)
{
    const struct cell row[] = { string_cell("table"),
                                string_cell(name),
                                string_cell(name),
                                { .integer = IMAGE_ROOT_PAGE, .kind = CELL_INTEGER },
                                string_cell(sql) };
    struct page page =
        page_start(arena_zeroed(arena, IMAGE_PAGE_SIZE), FILE_HEADER_SIZE, PAGE_LEAF);
    struct record record;

    if (!record_fill(&record, row, COUNT(row)) || !leaf_add(&page, 1, &record))
        return NULL;
    write_file_header(page.bytes);
    page_finish(&page);
    return page.bytes;
}
