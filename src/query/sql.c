#include "query/sql.h"

#include "base/iid.h"
#include "base/json.h"
#include "base/json_write.h"
#include "query/instances.h"
#include "query/sync_report.h"
#include "sql/compile.h"
#include "sql/locals.h"

static void write_rows(const struct result *rows, FILE *file)
{
    struct buffer line = {0};
    for (size_t row = 0; row < result_row_count(rows); row++) {
        line.size = 0;
        buffer_add_byte(&line, '{');
        for (size_t column = 0; column < rows->names.count; column++) {
            struct value value = result_row(rows, row)[column];
            if (value.kind == VALUE_TEXT && !json_is_utf8(value_bytes(&value)))
                value.kind = VALUE_BLOB;
            json_write_name(&line, slice_of(rows->names.items[column]));
            json_write_value(&line, &value);
        }
        buffer_add_text(&line, "}\n");
        fwrite(line.data, 1, line.size, file);
    }
    buffer_free(&line);
}

static void run(struct sandbox *sandbox, const struct routine *routine, const char *iid, FILE *file,
                struct error *error)
{
    struct locals *locals = locals_open(sandbox);
    struct sync_report report = {.store = sandbox->store};
    struct buffer key = {0};
    struct result rows = {0};
    sync_report_read(&report, sandbox->lu, iid);
    sandbox_enter(sandbox, slice_of(iid), iid_as_key(&key, slice_of(iid)), sandbox->lu->timeout_ms);
    sandbox->scope.first = !report.state.synced;
    sandbox->scope.changed = report.due;
    sync_state_restore_globals(&report.state, sandbox->staging, sandbox->scope.globals);
    if (locals_load(locals, &routine->reads) && sandbox_run(sandbox, routine, NULL, &rows))
        write_rows(&rows, file);
    else
        error_set(error, STATUS_FAILED, "%s", sandbox->problem);
    result_free(&rows);
    buffer_free(&key);
    sync_report_free(&report);
    locals_close(locals);
}

bool sql_query(struct store *store, const char *lu_name, const char *iid, const char *sql,
               FILE *file, struct error *error)
{
    const struct lu *lu = staging_find_lu(store->staging, lu_name, error);
    if (!lu)
        return false;
    store_begin_read(store);
    struct function function = {.name = "the query", .type = FUNCTION_LUDB, .sql = sql};
    struct routine routine = {.function = &function};
    struct sandbox *sandbox =
        instances_expect(store, lu, iid, error)
            ? sandbox_open(store->staging, lu, store, store->environment, error)
            : NULL;
    if (sandbox)
        compile_query(sandbox, &routine);
    if (routine.problem)
        error_set(error, STATUS_USAGE, "%s", routine.problem);
    else if (sandbox)
        run(sandbox, &routine, iid, file, error);
    compile_free(&routine);
    sandbox_close(sandbox);
    return db_commit(&store->db, error) && error->status == STATUS_OK;
}
