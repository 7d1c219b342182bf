/* The files of this machine, and standard input. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "base/limits.h"
#include "brokers/local_file.h"
#include "brokers/local_move.h"
#include "brokers/url.h"
#include "brokers/walk.h"

/* From so many files on, it pays to count the matches before asking for the size of each. */
#define FILES_BEFORE_COUNT 20000

struct local {
    struct broker base;
    struct tree tree;
    const char *path; /* from the tree's root */
    bool is_standard_input;
};

static bool means_absent(int number)
{
    return number == ENOENT || number == ENOTDIR || number == ENAMETOOLONG;
}

static enum entry_kind kind_of(DIR *folder, const struct dirent *entry)
{
    unsigned type = entry->d_type;
    struct stat status;

    if (type == DT_UNKNOWN && !fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW))
        type = IFTODT(status.st_mode);
    return type == DT_DIR ? ENTRY_FOLDER : type == DT_LNK ? ENTRY_LINK : ENTRY_FILE;
}

static bool list_folder(struct broker *broker, const char *path, struct arena *arena,
                        struct folder_entries *entries, struct lade_error *err)
{
    DIR *folder = opendir(path);
    const struct dirent *entry;
    bool ok = true;

    if (!folder)
        return errno == ENOENT || errno == ENOTDIR ||
               error_errno(err, "cannot list the folder \"%s\"", path);
    while (ok && (errno = 0, entry = readdir(folder))) {
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            *LIST_PUSH(arena, entries) = (struct folder_entry){
                .name = arena_string(arena, entry->d_name),
                .kind = kind_of(folder, entry),
            };
        ok = cancel_check(broker->settings->cancel, err);
    }
    if (ok && errno)
        ok = error_errno(err, "cannot list the folder \"%s\"", path);
    closedir(folder);
    return ok;
}

/* One file has one URL. Only the file system knows where ".." leads, as links may precede it. */
static const char *without_parents(struct arena *arena, const char *path)
{
    const char *rest = NULL;
    char folder[PATH_MAX];

    for (const char *at = path; (at = strstr(at, "/../")); rest = at)
        at += strlen("/..");
    if (!rest ||
        !realpath(arena_text(arena, (struct text){ path, (size_t)(rest - path) }).bytes, folder))
        return path;
    return arena_printf(arena, "%s%s", folder[1] ? folder : "", rest);
}

static bool count_file(struct broker *broker, const char *path, const struct folder_entry *entry,
                       struct broker_listing *listing, struct lade_error *err)
{
    (void)broker, (void)path;
    listing->files->count += entry && entry->kind == ENTRY_FILE;
    return listing->files->count <= MAX_FILES ||
           broker_listing_add(listing, (struct file_entry){ 0 }, err);
}

static const char *path_to_list(const struct local *self)
{
    return self->base.aim ? self->base.path : self->path;
}

static bool check_count(struct local *self, struct lade_error *err)
{
    const struct tree counting = { &self->base, self->tree.root, list_folder, count_file };

    return tree_walk(&counting, path_to_list(self),
                     &(struct broker_listing){ .files = &(struct file_entries){ 0 } }, err);
}

static bool add_file(struct broker *broker, const char *path, const struct folder_entry *entry,
                     struct broker_listing *listing, struct lade_error *err)
{
    struct stat status;

    /* A name that was listed and cannot be followed is a broken link: its data is missing. */
    if (stat(path, &status) != 0)
        return (!entry && means_absent(errno)) || error_errno(err, "cannot read \"%s\"", path);
    /* A pipe or device is read only where it is named, as it might never end. */
    if (S_ISDIR(status.st_mode) || (entry && !S_ISREG(status.st_mode)))
        return true;
    struct local_version version = local_version_of(&status);
    struct file_entry file = { without_parents(&broker->arena, path), .size = SIZE_UNKNOWN };

    if (S_ISREG(status.st_mode)) {
        file.size = (uint64_t)status.st_size;
        file.version = version.string;
        file.written_at = status.st_mtim.tv_sec * MICROS_PER_SECOND + status.st_mtim.tv_nsec / 1000;
        file.touched_at = local_touched_at(&status);
    }
    return broker_listing_add(listing, file, err) && (listing->files->count != FILES_BEFORE_COUNT ||
                                                      check_count((struct local *)broker, err));
}

static bool check_properties(const struct properties *properties, struct lade_error *err)
{
    const char *const *const known[] = { broker_login_keys, NULL };

    if (properties_check_known(properties, known, err))
        return true;
    return error_hint(err, "A local path takes no storage properties. For a remote file, write a "
                           "URL such as s3://bucket/key.");
}

/* As add_file() spells URLs: without empty, "." and ".." steps. */
static void set_canonical_pattern(struct local *self)
{
    struct arena *arena = &self->base.arena;
    const char *root = self->tree.root;
    struct buffer path = { 0 };

    for (const char *step = self->path; *step; step += strspn(step, "/")) {
        struct text name = { step, strcspn(step, "/") };

        step += name.length;
        if (text_is(name, ".."))
            root = without_parents(
                arena, arena_printf(arena, "%s%s../", root, buffer_finish(&path, arena).bytes));
        else if (!text_is(name, "."))
            buffer_printf(&path, "%.*s%s", TEXT_ARG(name), *step ? "/" : "");
    }
    self->base.root = root;
    self->base.path = buffer_finish(&path, arena).bytes;
}

static bool open_local(struct broker *broker, struct lade_error *err)
{
    struct local *self = (struct local *)broker;
    struct url url = url_split(broker->pattern);
    const char *root = "/", *folder = broker->settings->folder;

    if (url.host.length && !text_is(url.host, "localhost")) {
        error_set(err, ERROR_REFUSED, "a file:// URL cannot name the host \"%s\"",
                  text_preview(url.host).string);
        return error_hint(err, "An absolute path makes three slashes: file:///data/a.csv.");
    }
    self->path = url.path.bytes;
    if (!*self->path)
        return error_set(err, ERROR_REFUSED, "the path is empty");
    if (*self->path != '/')
        root = arena_printf(&broker->arena, "%s%s", folder,
                            text_ends_with(text_of(folder), TEXT("/")) ? "" : "/");
    self->is_standard_input = !strcmp(self->path, "-") || !strcmp(self->path, STANDARD_INPUT);
    self->path += strspn(self->path, "/");
    self->tree = (struct tree){ broker, root, list_folder, add_file };
    set_canonical_pattern(self);
    return check_properties(&broker->settings->properties, err);
}

static bool list_local(struct broker *broker, struct broker_listing *listing,
                       struct lade_error *err)
{
    const struct local *self = (struct local *)broker;

    if (self->is_standard_input)
        return broker_listing_add(listing,
                                  (struct file_entry){ STANDARD_INPUT, .size = SIZE_UNKNOWN }, err);
    return tree_walk(&self->tree, path_to_list(self), listing, err);
}

static void hint_local(struct broker *broker, struct lade_error *err)
{
    const struct local *self = (struct local *)broker;

    tree_hint(&self->tree, self->path, err);
}

static bool read_local(struct broker *broker, const struct file_entry *file, struct stream **out,
                       struct lade_error *err)
{
    return local_file_read(file, broker->settings->cancel, out, err);
}

static bool sees_local_writing(struct broker *broker, const struct file_entry *file)
{
    (void)broker;
    return local_file_is_being_written(file);
}

static bool create_local(struct broker *broker, bool only_if_absent, struct output **out,
                         struct lade_error *err)
{
    const struct local *self = (struct local *)broker;

    if (self->is_standard_input)
        return error_set(err, ERROR_REFUSED, "cannot write to standard input");
    return local_file_create(
        broker->aim ? broker->aim
                    : arena_printf(&broker->arena, "%s%s", self->tree.root, self->path),
        only_if_absent, out, err);
}

static bool list_local_folders(struct broker *broker, struct arena *arena, struct names *out,
                               struct lade_error *err)
{
    struct folder_entries entries = { 0 };

    if (!list_folder(broker, broker->pattern, arena, &entries, err))
        return false;
    for (size_t i = 0; i < entries.count; i++)
        if (entries.items[i].kind != ENTRY_FILE)
            *LIST_PUSH(arena, out) = entries.items[i].name;
    return true;
}

static bool remove_local(struct broker *broker, struct lade_error *err)
{
    return unlink(broker->pattern) == 0 || errno == ENOENT ||
           error_errno(err, "cannot remove \"%s\"", broker->pattern);
}

const struct broker_methods local_broker = {
    .schemes = (const char *const[]){ "file", NULL },
    .is_local = true,
    .size = sizeof(struct local),
    .open = open_local,
    .list = list_local,
    .hint = hint_local,
    .read = read_local,
    .sees_writing = sees_local_writing,
    .create = create_local,
    .remove_version = local_remove_version,
    .move_version = local_move_version,
    .list_folders = list_local_folders,
    .remove = remove_local,
};
