#include "formats/xlsx/package.h"

#include "codecs/archive.h"
#include "formats/content.h"

#define ZIP_MAGIC TEXT("PK\x03\x04")
#define COMPOUND_FILE_MAGIC TEXT("\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1")
#define ZIP_FAULT "the zip archive is damaged or cut short: "
#define MOST_PARTS 100000
/* The parts are read out of order, which would cost a remote file a request for each step. */
#define MOST_BYTES_KEPT (4 * MiB)
#define LOCK_FILE_BYTES 165

struct package {
    struct stream borrowed; /* the file, for each walk to take over */
    struct stored_file file;
    struct stream *copy; /* of a small file, in the arena */
    struct arena arena;
    struct names parts; /* in the order of the zip */
    struct archive_walk *walk;
    size_t parts_walked;
};

static bool read_at(const struct stored_file *file, uint64_t offset, char *room, size_t size,
                    struct text *out, struct lade_error *err)
{
    *out = (struct text){ room, 0 };
    if (offset >= file->size)
        return true;
    return file->stream->methods->seek(file->stream, offset, err) &&
           stream_fill(file->stream, room, size, &out->length, err);
}

static bool holds_utf16(struct text bytes, const char *word)
{
    char wide[64] = { 0 };

    for (size_t i = 0; word[i]; i++)
        wide[2 * i] = word[i];
    return memmem(bytes.bytes, bytes.length, wide, 2 * strlen(word)) != NULL;
}

/* An xls file is one, and so is an encrypted xlsx. The names in its directory tell which. */
static bool refuse_compound_file(const struct stored_file *file, struct text head,
                                 struct lade_error *err)
{
    const unsigned char *header = (const unsigned char *)head.bytes;
    char room[CONTENT_HEAD_BYTES];
    struct text directory;
    uint64_t sector = 0;

    for (size_t i = 0; i < 4; i++)
        sector |= (uint64_t)header[48 + i] << 8 * i;
    if (!read_at(file, (sector + 1) << (header[30] & 15), room, sizeof room, &directory, err))
        return false;
    if (holds_utf16(directory, "Encrypt") || holds_utf16(directory, "DataSpaces")) {
        error_set(err, ERROR_UNSUPPORTED, "the workbook is encrypted, which lade does not read");
        return error_hint(err, "Save it without its password or its sensitivity label.");
    }
    error_set(err, ERROR_UNSUPPORTED,
              "the file is in Excel's old format (xls), which lade does not read");
    return error_hint(err, SAVE_AS_XLSX);
}

static bool refuse_other_file(const struct stored_file *file, struct text head,
                              struct lade_error *err)
{
    const struct content *content = content_identify(head);

    if (!head.length)
        return error_damaged_workbook(err, NULL, "the file is empty");
    if (head.length >= 512 && text_starts_with(head, COMPOUND_FILE_MAGIC))
        return refuse_compound_file(file, head, err);
    if (content) {
        error_set(err, ERROR_DATA, "the file is %s, and not an xlsx workbook", content->name);
        return content_hint(content, err);
    }
    if (content_is_text(head)) {
        error_set(err, ERROR_DATA, "the file is text, and not an xlsx workbook");
        return error_hint(err, "If it is CSV, read it with the format \"csv_by_name\".");
    }
    error_set(err, ERROR_DATA, "the file is not an xlsx workbook");
    if (file->size != LOCK_FILE_BYTES)
        return error_hint(err, "Check the path, or fetch the file again.");
    return error_hint(err, "A file whose name starts with ~$ is Excel's mark that a workbook is "
                           "open. A pattern like [!~]*.xlsx leaves it out.");
}

static bool check_is_zip(const struct stored_file *file, struct lade_error *err)
{
    char room[CONTENT_HEAD_BYTES];
    struct text head;

    if (!read_at(file, 0, room, sizeof room, &head, err))
        return false;
    return text_starts_with(head, ZIP_MAGIC) || refuse_other_file(file, head, err);
}

static bool read_borrowed(struct stream *stream, void *bytes, size_t capacity, size_t *got,
                          struct lade_error *err)
{
    struct stream *file = ((struct package *)stream)->file.stream;

    return file->methods->read(file, bytes, capacity, got, err);
}

static bool seek_borrowed(struct stream *stream, uint64_t offset, struct lade_error *err)
{
    struct stream *file = ((struct package *)stream)->file.stream;

    return file->methods->seek(file, offset, err);
}

static void close_borrowed(struct stream *stream)
{
    (void)stream;
}

/* Few users know that a workbook is a zip. Returns false. */
static bool reword_zip_fault(struct lade_error *err)
{
    const struct lade_error fault = *err;

    if (text_starts_with(text_of(fault.cause), TEXT(ZIP_FAULT)))
        error_damaged_workbook(err, NULL, fault.cause + strlen(ZIP_FAULT));
    return false;
}

static bool restart_walk(struct package *package, struct lade_error *err)
{
    archive_walk_close(package->walk);
    package->walk = NULL;
    package->parts_walked = 0;
    return seek_borrowed(&package->borrowed, 0, err) &&
           archive_walk_open(TEXT(".zip"), &package->borrowed, package->file.size,
                             package->file.cancel, &package->walk, err);
}

static bool list_parts(struct package *package, struct lade_error *err)
{
    struct archive_member member;

    if (!restart_walk(package, err))
        return false;
    while (package->parts.count < MOST_PARTS && package->arena.size < MOST_LISTED_BYTES) {
        if (!archive_walk_next(package->walk, &member, err))
            return false;
        package->parts_walked++;
        if (!member.name)
            return true;
        const char *name = arena_string(&package->arena, member.name);

        *LIST_PUSH(&package->arena, &package->parts) = name;
    }
    return error_set(err, ERROR_LIMIT, "the workbook has more than the limit of %d parts",
                     MOST_PARTS);
}

static bool keep_if_small(struct package *package, struct lade_error *err)
{
    struct stored_file *file = &package->file;
    struct text bytes;

    if (file->size > MOST_BYTES_KEPT)
        return true;
    /* The byte more has the stream reach its end, where it checks that the file is unchanged. */
    if (!read_at(file, 0, arena_alloc(&package->arena, file->size + 1), file->size + 1, &bytes,
                 err))
        return false;
    file->stream = package->copy = stream_of_text(bytes);
    file->size = bytes.length;
    return true;
}

static bool check_is_office_file(const struct package *package, struct lade_error *err)
{
    if (package_has(package, "_rels/.rels"))
        return true;
    if (package_has(package, "content.xml")) {
        error_set(err, ERROR_UNSUPPORTED,
                  "the file is an OpenDocument file (ods), which lade does not read");
        return error_hint(err, SAVE_AS_XLSX);
    }
    error_set(err, ERROR_DATA, "the file is a zip archive, and not an xlsx workbook");
    return error_hint(err, "If workbooks are in it, rename it to end in .zip, and name them, as in "
                           "'drop.zip!/*.xlsx'.");
}

bool package_open(const struct stored_file *file, struct package **out, struct lade_error *err)
{
    static const struct stream_methods borrowing = { read_borrowed, seek_borrowed, close_borrowed };
    struct package *package = memory_new(sizeof *package);

    package->borrowed.methods = &borrowing;
    package->file = *file;
    if (!keep_if_small(package, err) || !check_is_zip(&package->file, err) ||
        !list_parts(package, err) || !check_is_office_file(package, err)) {
        package_close(package);
        return reword_zip_fault(err);
    }
    *out = package;
    return true;
}

bool package_has(const struct package *package, const char *part)
{
    return names_find(&package->parts, part) != NOT_FOUND;
}

static bool find_part(const struct package *package, const char *part, size_t *index,
                      struct lade_error *err)
{
    const struct names *parts = &package->parts;

    *index = names_find(parts, part);
    if (*index == NOT_FOUND)
        return error_damaged_workbook(err, part, "that part is missing");

    const struct names later = { parts->items + *index + 1, parts->count - *index - 1 };

    return names_find(&later, part) == NOT_FOUND ||
           error_damaged_workbook(err, part, "it has two parts of that name");
}

bool package_read(struct package *package, const char *part, struct stream **out,
                  struct lade_error *err)
{
    struct archive_member member;
    size_t index;

    if (!find_part(package, part, &index, err))
        return false;
    if ((!package->walk || package->parts_walked > index) && !restart_walk(package, err))
        return reword_zip_fault(err);
    for (; package->parts_walked <= index; package->parts_walked++) {
        if (!archive_walk_next(package->walk, &member, err))
            return reword_zip_fault(err);
        if (!member.name || strcmp(member.name, package->parts.items[package->parts_walked]) != 0)
            return error_damaged_workbook(err, NULL, "it changed while it was read");
    }
    *out = archive_walk_read(package->walk);
    return true;
}

bool package_parse(struct package *package, struct xml *xml)
{
    struct stream *stream;

    if (!package_read(package, xml->part, &stream, xml->err))
        return false;
    return xml_parse_stream(xml, stream) || reword_zip_fault(xml->err);
}

struct relationships_reader {
    struct xml xml;
    struct arena *arena;
    struct text folder; /* of the part that they start at, with its slash */
    struct relationships *out;
};

static struct text folder_of(struct text path)
{
    while (path.length && path.bytes[path.length - 1] != '/')
        path.length--;
    return path;
}

static const char *resolve(struct text folder, const char *target, struct arena *arena)
{
    if (*target == '/')
        return arena_string(arena, target + 1);
    for (; text_starts_with(text_of(target), TEXT("../")) && folder.length; target += 3)
        folder = folder_of(text_slice(folder, 0, folder.length - 1));
    if (text_starts_with(text_of(target), TEXT("./")))
        target += 2;
    return arena_printf(arena, "%.*s%s", TEXT_ARG(folder), target);
}

static void start_relationship(struct xml *xml, const char *name, const char **attributes)
{
    struct relationships_reader *self = (struct relationships_reader *)xml;
    const char *id = xml_attribute(attributes, "Id"), *type = xml_attribute(attributes, "Type"),
               *target = xml_attribute(attributes, "Target");

    if (strcmp(name, "Relationship") != 0 || !id || !type || !target)
        return;
    const struct relationship relationship = {
        arena_string(self->arena, id),
        arena_string(self->arena, type + folder_of(text_of(type)).length),
        resolve(self->folder, target, self->arena),
    };

    *LIST_PUSH(self->arena, self->out) = relationship;
    if (self->arena->size > MOST_LISTED_BYTES)
        xml_stop_damaged(xml, "it lists too many parts");
}

bool package_list_relationships(struct package *package, const char *part, struct arena *arena,
                                struct relationships *out, struct lade_error *err)
{
    static const struct xml_handlers handlers = { .start = start_relationship };
    const struct text folder = folder_of(text_of(part));
    const char *list =
        arena_printf(arena, "%.*s_rels/%s.rels", TEXT_ARG(folder), part + folder.length);
    struct relationships_reader reader = { .xml = { &handlers, list, err }, arena, folder, out };

    *out = (struct relationships){ 0 };
    return package_parse(package, &reader.xml);
}

const char *relationships_find_part(const struct relationships *relationships, const char *type)
{
    for (size_t i = 0; i < relationships->count; i++)
        if (strcmp(relationships->items[i].type, type) == 0)
            return relationships->items[i].part;
    return NULL;
}

void package_close(struct package *package)
{
    if (!package)
        return;
    archive_walk_close(package->walk);
    stream_close(package->copy);
    arena_free(&package->arena);
    free(package);
}
