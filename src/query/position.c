#include "query/position.h"

#include <inttypes.h>

/* The 32 bits of the position from that bit up. */
static uint32_t bits_at(const uint64_t *position, unsigned bit)
{
    unsigned shift = bit % 64;
    uint64_t bits = position[bit / 64] >> shift;
    if (shift > 32)
        bits |= position[bit / 64 + 1] << (64 - shift);
    return (uint32_t)bits;
}

static void write_log_sequence(struct buffer *out, const char *name, const uint64_t *position,
                               unsigned bit)
{
    buffer_format(out, "%s %08" PRIx32 ":%08" PRIx32 ":%04" PRIx32 ", ", name,
                  bits_at(position, bit + 48), bits_at(position, bit + 16),
                  bits_at(position, bit) & UINT16_MAX);
}

void position_write(struct buffer *out, const struct stamp *stamp)
{
    const uint64_t *position = stamp->position;
    switch (stamp->form) {
    case POSITION_LSN: /* as Debezium writes it, and as PostgreSQL does */
        buffer_format(out, "lsn %" PRIu64 " (%" PRIX32 "/%" PRIX32 ")", position[0],
                      bits_at(position, 32), bits_at(position, 0));
        break;
    case POSITION_SCN:
        buffer_format(out, "scn %" PRIu64, position[0]);
        break;
    case POSITION_BINLOG: /* only the number in the file's name is kept */
        buffer_format(out, "binlog %06" PRIu64 ":%" PRIu64, position[2], position[1]);
        if (position[0])
            buffer_format(out, ", row %" PRIu64, position[0]);
        break;
    case POSITION_COMMIT_LSN:
        write_log_sequence(out, "commit_lsn", position, 112);
        write_log_sequence(out, "change_lsn", position, 32);
        buffer_format(out, "event_serial_no %" PRIu32, bits_at(position, 0));
        break;
    default:
        buffer_format(out, "pos %" PRIu64 "%019" PRIu64, position[1], position[0]);
    }
}
