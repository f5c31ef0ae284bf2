#include "base/iid.h"

#include "base/key.h"
#include "base/number.h"

void iid_write(struct buffer *out, const struct value *values, size_t count)
{
    for (size_t index = 0; index < count; index++) {
        const struct value *value = &values[index];
        if (index > 0)
            buffer_add_byte(out, ':');
        if (count == 1 || !value_has_bytes(value) || value->kind == VALUE_BLOB) {
            value_write_text(out, value);
            continue;
        }
        for (struct slice rest = value_bytes(value); rest.size;) {
            if (*rest.data == ':' || *rest.data == '\\')
                buffer_add_byte(out, '\\');
            buffer_add_byte(out, take_byte(&rest));
        }
    }
}

bool iid_split(struct slice iid, struct value *values, size_t count, struct arena *arena)
{
    for (size_t index = 0; index < count; index++) {
        if (index > 0 && take_byte(&iid) != ':')
            return false;
        char *part = arena_bytes(arena, iid.size);
        size_t size = 0;
        while (iid.size && (count == 1 || *iid.data != ':')) {
            unsigned byte = take_byte(&iid);
            part[size++] = (char)(byte == '\\' && count > 1 ? take_byte(&iid) : byte);
        }
        values[index] = value_of_bytes(VALUE_TEXT, (struct slice){part, size});
        number_make_canonical(&values[index], arena);
    }
    return iid.size == 0;
}

struct slice iid_as_key(struct buffer *key, struct slice iid)
{
    struct value text = value_of_bytes(VALUE_TEXT, iid);
    key->size = 0;
    key_add(key, &text);
    return buffer_slice(key);
}
