#include "inputs/files/replay.h"

#include "brokers/glob.h"
#include "brokers/options.h"
#include "grammar/parser.h"
#include "inputs/files/input.h"

/* They are about the original files, or about the rows that the table held before those. */
static struct properties without_spent(const struct properties *properties, struct arena *arena)
{
    static const char *spent[] = { "overwrite",
                                   "allow_empty",
                                   "skip_loaded_files",
                                   "commit_per_file",
                                   "on_changed_file",
                                   "expect_new_within",
                                   "min_file_age",
                                   "compress_type",
                                   "encoding",
                                   "skip_footer",
                                   "record_length",
                                   "after_load",
                                   "sheet",
                                   "range" };
    struct properties kept = { 0 };

    for (size_t i = 0; i < properties->count; i++)
        if (names_find(&(struct names){ spent, COUNT(spent) }, properties->items[i].key) ==
            NOT_FOUND)
            *LIST_PUSH(arena, &kept) = properties->items[i];
    return kept;
}

bool plan_replay(const struct planner *planner, const struct replay *replay, struct load_plan **out,
                 struct lade_error *err)
{
    struct arena *arena = planner->arena;
    const struct format *format;
    struct script script;

    if (!format_find(replay->format, &format, err))
        return false;
    if (!parse_script(arena, "<the load's statement>", text_of(replay->statement), NULL, &script,
                      err))
        return false;
    struct ast_load *load = &script.items->load;
    struct ast_data *data = &load->data.items[replay->clause];

    load->data.items = data;
    load->data.count = 1;
    load->storage = (struct ast_storage){ 0 };
    load->properties = without_spent(&load->properties, arena);
    data->properties = without_spent(&data->properties, arena);
    /* The last of the rejects is no footer, whatever it looks like. */
    if (keys_hold(format->property_names, "skip_footer"))
        *LIST_PUSH(arena, &data->properties) = (struct property){ "skip_footer", .value = "0" };
    /* They were about all the rows of the original files. */
    data->assertions = (struct ast_assertions){ 0 };
    data->format = replay->format;
    data->compression = NULL;
    data->paths = (struct names){ 0 };
    *LIST_PUSH(arena, &data->paths) = glob_escape(arena, replay->path);
    if (!plan_load(planner, script.items, out, err))
        return false;
    struct clause_plan *clause = (*out)->clauses.items;
    struct file_set *files = arena_copy(arena, clause->input.files, sizeof *files);

    files->original = replay->original;
    clause->input.files = files;
    clause->number = replay->clause;
    return true;
}
