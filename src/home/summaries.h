/*
 * The part of state.db's second format that keeps the cost of a look at the history from growing
 * with it. Triggers keep it true, since a load can end in many ways. Only home.c includes this.
 * history_mark_undone() takes rows out again.
 *
 *   load_tables    The loads of each table.
 *   loaded_tables  When each table last got rows, and its last load with rejects.
 *   volumes        Running sums by the quarter of an hour, which is where any zone's days start.
 *                  Those of a period are the difference of two rows.
 *   failures       The last failed load of each label or job, until one finishes.
 *   totals         Sums over all time, which never go down.
 *
 * In the first three, the name '' stands for the whole database.
 */
#ifndef LADE_SUMMARIES_H
#define LADE_SUMMARIES_H
#include "home/state.h"

#define NEW_QUARTER "new.ended_at / " QUARTER_MICROS
#define SHARE_LOADED "ifnull(json_extract(value, '$[0]'), 0)"
#define SHARE_FILTERED "ifnull(json_extract(value, '$[1]'), 0)"
#define NEW_SERIES "database = new.database AND name IN (SELECT key FROM json_each(new.shares))"
#define OLD_SUBJECT "ifnull('job ' || old.job, old.label)"
/* No retry has a label that lade made up, which is a UUID of version 8. So the table stands in. */
#define NEW_PUSHES "'push ' || lower(new.table_name)"
#define NEW_SUBJECT                                                                                \
    "coalesce('job ' || new.job, iif(new.label LIKE "                                              \
    "'________-____-8___-____-____________', " NEW_PUSHES ", NULL), new.label)"

/* `shares` has the loaded and filtered rows by table. `tables` is NULL unless there are several. */
#define SUMMARY_COLUMNS                                                                            \
    "ALTER TABLE loads ADD COLUMN job TEXT;"                                                       \
    "ALTER TABLE loads ADD COLUMN step INTEGER;"                                                   \
    "ALTER TABLE loads ADD COLUMN tables TEXT;"                                                    \
    "ALTER TABLE loads ADD COLUMN shares TEXT AS (json_patch(ifnull(tables,"                       \
    " json_object(ifnull(table_name, ''), json_array(loaded, filtered))), json_object('',"         \
    " json_array(loaded, filtered))));"                                                            \
    "ALTER TABLE loads ADD COLUMN word TEXT AS (CASE state WHEN 'PENDING' THEN 'queued' WHEN"      \
    " 'LOADING' THEN 'running' WHEN 'CANCELLED' THEN iif(error_type IS NOT 'USER_CANCEL',"         \
    " 'failed', iif(error = '" UNDONE "', 'undone', 'cancelled')) ELSE lower(state) END);"         \
    "ALTER TABLE jobs ADD COLUMN succeeded_at INTEGER;"                                            \
    "ALTER TABLE jobs ADD COLUMN filtered INTEGER DEFAULT 0;"                                      \
    "ALTER TABLE routines ADD COLUMN succeeded_at INTEGER;"

#define SUMMARY_TABLES                                                                             \
    "CREATE TABLE load_tables (database TEXT, name TEXT COLLATE NOCASE, id INTEGER, PRIMARY KEY"   \
    " (database, name, id)) STRICT, WITHOUT ROWID;"                                                \
    "CREATE TABLE loaded_tables (database TEXT, name TEXT COLLATE NOCASE, loaded_at INTEGER,"      \
    " last_with_rejects INTEGER, PRIMARY KEY (database, name)) STRICT, WITHOUT ROWID;"             \
    "CREATE TABLE volumes (database TEXT, name TEXT COLLATE NOCASE, quarter INTEGER, loads"        \
    " INTEGER, failed INTEGER, loaded INTEGER, filtered INTEGER, rejects INTEGER, first_id"        \
    " INTEGER, last_id INTEGER, PRIMARY KEY (database, name, quarter)) STRICT, WITHOUT ROWID;"     \
    "CREATE TABLE failures (id INTEGER PRIMARY KEY, database TEXT, subject TEXT, user TEXT,"       \
    " ended_at INTEGER, count INTEGER, UNIQUE (database, subject, user)) STRICT;"                  \
    "CREATE INDEX failures_by_end ON failures (ended_at);"                                         \
    "CREATE INDEX failures_by_database ON failures (database, ended_at);"                          \
    "CREATE INDEX failures_by_user ON failures (user, ended_at);"                                  \
    "CREATE INDEX replays ON loads (database, ended_at) WHERE " LOAD_IS_REPLAY ";"                 \
    "CREATE INDEX loads_by_user ON loads (user);"                                                  \
    "CREATE INDEX loads_by_job ON loads (job) WHERE job IS NOT NULL;"                              \
    "CREATE INDEX cancelled_loads ON loads (word) WHERE state = 'CANCELLED';"

/* The first format named no job in a load, so a run that is no longer kept is known by its label.
 */
#define SUMMARIES_OF_OLD_JOBS                                                                      \
    "UPDATE loads SET job = ifnull((SELECT name FROM tasks JOIN jobs ON jobs.id = tasks.job"       \
    " WHERE tasks.id = task), (SELECT name FROM jobs WHERE label GLOB '*_[0-9]*T[0-9]*Z' AND"      \
    " (substr(label, 1, length(label) - 17) = name OR statement = shown_sql))) WHERE task IS NOT"  \
    " NULL;"                                                                                       \
    "UPDATE loads SET job = (SELECT name FROM routines WHERE database = loads.database AND"        \
    " table_name = loads.table_name AND instr(label, name || '_') = 1 ORDER BY length(name)"       \
    " DESC) WHERE kind = '" ROUTINE_KIND "';"                                                      \
    "UPDATE jobs SET succeeded_at = (SELECT max(ended_at) FROM tasks WHERE job = jobs.id AND"      \
    " state = 'SUCCESS'), filtered = (SELECT ifnull(sum(filtered), 0) FROM loads WHERE job ="      \
    " jobs.name AND kind != '" ROUTINE_KIND "');"                                                  \
    "UPDATE routines SET succeeded_at = (SELECT max(ended_at) FROM loads WHERE job = name AND"     \
    " database = routines.database AND kind = '" ROUTINE_KIND "' AND state = 'FINISHED');"

/* Its totals by the hour go further back than its history. */
#define SUMMARIES_OF_OLD_LOADS                                                                     \
    "INSERT INTO load_tables SELECT database, key, loads.id FROM loads, json_each(shares);"        \
    "INSERT INTO loaded_tables SELECT database, name, max(iif(state = 'FINISHED', ended_at,"       \
    " NULL)), max(iif(state = 'FINISHED' AND filtered, id, NULL)) FROM load_tables JOIN loads"     \
    " USING (id, database) GROUP BY 1, 2;"                                                         \
    "INSERT OR IGNORE INTO loaded_tables (database, name) SELECT database, '' FROM totals;"        \
    "INSERT INTO volumes SELECT database, name, quarter, sum(sum(loads)) OVER w,"                  \
    " sum(sum(failed)) OVER w, sum(sum(loaded)) OVER w, sum(sum(filtered)) OVER w,"                \
    " sum(sum(rejects)) OVER w, min(id), max(id) FROM (SELECT database, name, ended_at /"          \
    " " QUARTER_MICROS " AS quarter, 1 AS loads, word = 'failed' AS failed, (word = 'finished')"   \
    " * ifnull(loaded, 0) AS loaded, ifnull(filtered, 0) AS filtered, (word = 'finished') *"       \
    " ifnull(filtered, 0) AS rejects, id FROM load_tables JOIN loads USING (id, database) WHERE"   \
    " ended_at IS NOT NULL UNION ALL SELECT database, '', 4 * hour, loads, (state = 'CANCELLED')"  \
    " * loads, loaded, filtered, 0, NULL FROM totals WHERE (hour < (SELECT min(ended_at) FROM"     \
    " loads) / 3600000000) IS NOT FALSE) GROUP BY 1, 2, 3 WINDOW w AS (PARTITION BY database,"     \
    " name ORDER BY quarter);"                                                                     \
    "INSERT INTO failures SELECT max(id), database, " OLD_SUBJECT ", user, ended_at, count(*)"     \
    " FROM loads AS old WHERE word = 'failed' AND ended_at > (strftime('%s') - 86400) * 1000000"   \
    " AND NOT EXISTS (SELECT 1 FROM loads WHERE label = old.label AND +database = old.database"    \
    " AND id > old.id AND word IN ('finished', 'undone')) AND NOT EXISTS (SELECT 1 FROM loads"     \
    " WHERE job = old.job AND id > old.id AND word = 'finished') GROUP BY 2, 3, 4;"                \
    "DROP TRIGGER add_to_totals;"                                                                  \
    "ALTER TABLE totals RENAME TO hourly_totals;"                                                  \
    "CREATE TABLE totals (database TEXT, state TEXT, loads INTEGER, loaded INTEGER, filtered"      \
    " INTEGER, unselected INTEGER, bytes INTEGER, PRIMARY KEY (database, state)) STRICT, WITHOUT"  \
    " ROWID;"                                                                                      \
    "INSERT INTO totals SELECT database, state, sum(loads), sum(loaded), sum(filtered),"           \
    " sum(unselected), sum(bytes) FROM hourly_totals GROUP BY 1, 2;"                               \
    "DROP TABLE hourly_totals;"

#define ON_LOAD_ADDED                                                                              \
    "CREATE TRIGGER load_added AFTER INSERT ON loads BEGIN"                                        \
    " INSERT OR IGNORE INTO load_tables SELECT new.database, key, new.id FROM"                     \
    " json_each(new.shares);"                                                                      \
    " INSERT OR IGNORE INTO loaded_tables (database, name) SELECT new.database, key FROM"          \
    " json_each(new.shares);"                                                                      \
    " END;"

#define ON_LOAD_REMOVED                                                                            \
    "CREATE TRIGGER load_removed AFTER DELETE ON loads BEGIN"                                      \
    " DELETE FROM load_tables WHERE database = old.database AND id = old.id AND name IN (SELECT"   \
    " key FROM json_each(old.shares));"                                                            \
    " DELETE FROM failures WHERE id = old.id;"                                                     \
    " END;"

/* A load that was recovered may have ended before others, whose running sums then include it. */
#define ON_LOAD_ENDED                                                                              \
    "CREATE TRIGGER load_ended AFTER UPDATE OF ended_at ON loads WHEN old.ended_at IS NULL AND"    \
    " new.ended_at IS NOT NULL BEGIN"                                                              \
    " INSERT INTO totals VALUES (new.database, new.state, 1, iif(new.state = 'FINISHED',"          \
    " ifnull(new.loaded, 0), 0), ifnull(new.filtered, 0), ifnull(new.unselected, 0),"              \
    " ifnull(new.bytes, 0)) ON CONFLICT DO UPDATE SET loads = loads + 1, loaded = loaded +"        \
    " excluded.loaded, filtered = filtered + excluded.filtered, unselected = unselected +"         \
    " excluded.unselected, bytes = bytes + excluded.bytes;"                                        \
    " INSERT INTO volumes SELECT new.database, key, " NEW_QUARTER ", ifnull(loads, 0),"            \
    " ifnull(failed, 0), ifnull(loaded, 0), ifnull(filtered, 0), ifnull(rejects, 0), new.id,"      \
    " new.id FROM json_each(new.shares) LEFT JOIN volumes ON database = new.database AND name ="   \
    " key AND quarter = (SELECT max(quarter) FROM volumes WHERE database = new.database AND name"  \
    " = key AND quarter < " NEW_QUARTER ") WHERE TRUE ON CONFLICT DO UPDATE SET first_id ="        \
    " min(ifnull(first_id, new.id), new.id), last_id = max(ifnull(last_id, 0), new.id);"           \
    " UPDATE volumes SET loads = loads + 1, failed = failed + (new.word = 'failed'), (loaded,"     \
    " filtered, rejects) = (SELECT loaded + (new.state = 'FINISHED') * " SHARE_LOADED ","          \
    " filtered + " SHARE_FILTERED ", rejects + (new.state = 'FINISHED') * " SHARE_FILTERED         \
    " FROM json_each(new.shares) WHERE name = key) WHERE " NEW_SERIES " AND quarter >="            \
    " " NEW_QUARTER ";"                                                                            \
    " UPDATE loaded_tables SET (loaded_at, last_with_rejects) = (SELECT iif(new.kind = 'DELETE',"  \
    " loaded_at, max(ifnull(loaded_at, 0), new.ended_at)), iif(" SHARE_FILTERED ", new.id,"        \
    " last_with_rejects) FROM json_each(new.shares) WHERE name = key) WHERE new.state ="           \
    " 'FINISHED' AND " NEW_SERIES ";"                                                              \
    " DELETE FROM failures WHERE new.state = 'FINISHED' AND database = new.database AND subject"   \
    " = ifnull('job ' || new.job, new.label);"                                                     \
    " DELETE FROM failures WHERE new.state = 'FINISHED' AND new.kind != 'DELETE' AND database ="   \
    " new.database AND subject = " NEW_PUSHES " AND user = new.user;"                              \
    " INSERT INTO failures SELECT new.id, new.database, " NEW_SUBJECT ", new.user, new.ended_at,"  \
    " 1 WHERE new.word = 'failed' ON CONFLICT DO UPDATE SET id = new.id, ended_at ="               \
    " new.ended_at, count = count + 1;"                                                            \
    " UPDATE jobs SET filtered = filtered + new.filtered WHERE new.filtered > 0 AND name ="        \
    " new.job AND new.kind != '" ROUTINE_KIND "';"                                                 \
    " UPDATE routines SET succeeded_at = new.ended_at WHERE new.kind = '" ROUTINE_KIND "' AND"     \
    " new.state = 'FINISHED' AND database = new.database AND name = new.job;"                      \
    " END;"

#define SUMMARIES                                                                                  \
    SUMMARY_COLUMNS SUMMARY_TABLES SUMMARIES_OF_OLD_JOBS SUMMARIES_OF_OLD_LOADS ON_LOAD_ADDED      \
        ON_LOAD_REMOVED ON_LOAD_ENDED
#endif
