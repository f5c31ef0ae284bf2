#include "harness.h"

#include "base/iid.h"
#include "base/key.h"
#include "store/db.h"

static struct arena arena;

static struct value random_value(void)
{
    if (random_below(2)) {
        uint64_t magnitude = ((uint64_t)1 << random_below(64)) - (uint64_t)random_below(3);
        return value_of_integer((int64_t)(random_below(2) ? magnitude : -magnitude));
    }
    size_t size = (size_t)random_below(4);
    char *bytes = arena_bytes(&arena, size);
    for (size_t index = 0; index < size; index++)
        bytes[index] = "\0\1\2a\xff"[random_below(5)];
    return value_of_bytes(random_below(2) ? VALUE_TEXT : VALUE_BLOB, (struct slice){bytes, size});
}

static struct slice key_of(const struct value *values)
{
    struct buffer key = {0};
    key_add(&key, &values[0]);
    key_add(&key, &values[1]);
    struct slice kept = arena_copy(&arena, buffer_slice(&key));
    buffer_free(&key);
    return kept;
}

/* A cursor skips seeks on the strength of this. */
TEST(keys_sort_as_sqlite_sorts_their_columns_and_read_back)
{
    struct db db = {0};
    db_open(&db, ":memory:", true);
    random_seed(1);
    for (int round = 0; round < 20000; round++) {
        struct value values[4] = {random_value(), random_value(), random_value(), random_value()};
        if (random_below(2))
            values[2] = values[0];
        sqlite3_stmt *query =
            db_query(&db, "SELECT ((?1, ?2) > (?3, ?4)) - ((?1, ?2) < (?3, ?4))", "");
        for (int place = 0; place < 4; place++)
            db_bind(&db, query, place + 1, &values[place]);
        struct slice key = key_of(values);
        int order = slice_compare(key, key_of(values + 2));
        assert_int_equal((order > 0) - (order < 0), db_integer(&db, query));
        for (int place = 0; place < 2; place++) {
            struct value taken = key_take(&key, &arena);
            assert_true(value_equal(&taken, &values[place]));
        }
        assert_int_equal(key.size, 0);
    }
    assert_int_equal(db.error.status, STATUS_OK);
    db_close(&db);
}

TEST(a_composite_iid_splits_into_the_values_that_made_it)
{
    const struct value values[] = {value_of_bytes(VALUE_TEXT, slice_of("a:b\\")),
                                   value_of_integer(-7)};
    struct buffer iid = {0};
    iid_write(&iid, values, 2);
    assert_string_equal(buffer_text(&iid), "a\\:b\\\\:-7");
    struct value parts[3];
    assert_false(iid_split(buffer_slice(&iid), parts, 3, &arena));
    assert_true(iid_split(buffer_slice(&iid), parts, 2, &arena));
    assert_true(value_equal(&parts[0], &values[0]) && value_equal(&parts[1], &values[1]));
    buffer_free(&iid);
}
