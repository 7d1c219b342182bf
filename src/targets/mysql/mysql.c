#include "targets/mysql/mysql.h"

#include "targets/mysql/binlog/log.h"
#include "targets/mysql/database.h"
#include "targets/mysql/login.h"
#include "targets/mysql/types.h"
#include "targets/mysql/writing.h"
#include "targets/sql/records.h"

static void close_target(struct target *target)
{
    struct my_database *self = (struct my_database *)target;

    my_end_snapshot(target);
    my_close(&self->link);
    arena_free(&self->arena);
    free(self);
}

static bool create_database(struct my_database *self, struct lade_error *err)
{
    struct arena *arena = &self->arena;
    struct my_link link = { my_server_address(self->link.address, arena),
                            .standing = self->link.standing };
    const bool ok = my_run(
        &link, arena_printf(arena, "CREATE DATABASE IF NOT EXISTS %s", my_name(arena, self->name)),
        err);

    my_close(&link);
    return ok;
}

static bool connect_to(struct my_database *self, bool create, struct lade_error *err)
{
    struct my_login login;

    if (!my_login_read(self->link.address, &self->arena, &login, err))
        return false;
    self->name = login.database;
    if (!my_connect(&self->link, err)) {
        if (!create || !login.creates_database || err->code != ERROR_NOT_FOUND)
            return false;
        if (!create_database(self, err) || !my_connect(&self->link, err))
            return false;
    }
    return my_look_for_records(self, err);
}

bool my_open(const char *address, bool create, const struct cancel *cancel, struct target **out,
             struct lade_error *err)
{
    static const struct target_methods target_methods = {
        .list_tables = my_list_tables,
        .list_views = my_list_views,
        .find_table = my_find_table,
        .declare_type = my_declare_type,
        .check_name = my_check_name,
        .widen_own_types = my_widen_own_types,
        .choose_type = my_choose_type,
        .list_referrers = my_list_referrers,
        .list_uncarried = my_list_uncarried,
        .check_alter = my_check_alter,
        .check_removal = my_check_removal,
        .scan = my_scan,
        .begin_snapshot = my_begin_snapshot,
        .end_snapshot = my_end_snapshot,
        .query = my_pass_query,
        .execute = my_pass_statement,
        .check_write = my_check_write,
        .check_delete = my_check_delete,
        .begin = my_begin_transaction,
        .close = close_target,
    };
    static const struct txn_methods txn_methods = {
        .hold_table = my_hold_table,
        .create_table = my_create_table,
        .alter_table = my_alter_table,
        .drop_table = my_drop_table,
        .truncate_table = my_truncate_table,
        .defer_foreign_keys = my_defer_foreign_keys,
        .check_foreign_keys = my_check_foreign_keys,
        .delete_rows = my_delete_rows,
        .write = my_write,
        .execute = my_pass_statement_within,
        .commit = my_commit,
        .close = my_end_transaction,
    };
    struct my_database *self = memory_new(sizeof *self);

    self->base.base.methods = &target_methods;
    self->base.base.records = &sql_record_methods;
    self->base.base.log = &binlog_methods;
    self->base.driver = &my_driver;
    self->txn = (struct txn){ &txn_methods, &self->base.base };
    self->link.standing = cancel;
    self->link.address = arena_string(&self->arena, address);
    if (!connect_to(self, create, err)) {
        close_target(&self->base.base);
        return false;
    }
    *out = &self->base.base;
    return true;
}
