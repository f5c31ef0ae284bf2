#include "shop.h"

#include <err.h>
#include <stdbool.h>
#include <stdlib.h>

enum {
    MOST_LINES = 5,
    WORD_COUNT = 12,
    STATUS_COUNT = 5
};

static const char *const words[WORD_COUNT] = {"amber", "birch",   "cedar",   "delta",
                                              "ember", "fjord",   "grove",   "harbor",
                                              "iris",  "juniper", "kestrel", "linden"};
static const char *const statuses[STATUS_COUNT] = {"new", "paid", "packed", "shipped", "delivered"};

struct customer {
    int64_t created_sequence, updated_ms;
    uint8_t name[2], tier;
    bool live;
};

struct address {
    int64_t customer;
    uint8_t street[3], city;
};

struct line {
    int32_t cents;
    uint16_t product;
    uint8_t quantity;
    bool live;
};

/* An order has one payment, with the same id. Its lines and payment outlive it, as orphans. */
struct order {
    int64_t customer, updated_ms, settled_ms;
    int32_t cents, paid_cents;
    struct line lines[MOST_LINES];
    uint8_t status;
    bool live;
};

/* Rows by id; ids start at 1. */
struct rows {
    void *items;
    int64_t last, capacity;
};

struct shop {
    struct rows customers, addresses, orders;
    uint64_t random;
    int64_t messages;
    bool in_snapshot;
    shop_listener *listener;
    void *context;
};

struct key {
    enum table table;
    int64_t id;
    int line;
};

static int64_t rows_add(struct rows *rows, size_t size)
{
    if (++rows->last >= rows->capacity) {
        rows->capacity = 2 * rows->last;
        void *items = reallocarray(rows->items, (size_t)rows->capacity, size);
        if (!items)
            err(1, "cannot hold the shop's rows");
        rows->items = items;
    }
    return rows->last;
}

static struct customer *customer_at(const struct shop *shop, int64_t id)
{
    return (struct customer *)shop->customers.items + id;
}

static struct address *address_at(const struct shop *shop, int64_t id)
{
    return (struct address *)shop->addresses.items + id;
}

static struct order *order_at(const struct shop *shop, int64_t id)
{
    return (struct order *)shop->orders.items + id;
}

/* SplitMix64, so that a seed gives the same stream everywhere. */
static int64_t below(struct shop *shop, int64_t limit)
{
    uint64_t mixed = shop->random += UINT64_C(0x9e3779b97f4a7c15);
    mixed = (mixed ^ mixed >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
    return (int64_t)((mixed ^ mixed >> 31) % (uint64_t)limit);
}

static int64_t pick(struct shop *shop, const struct rows *rows)
{
    return 1 + below(shop, rows->last);
}

static int32_t pick_cents(struct shop *shop)
{
    return (int32_t)(100 + below(shop, 89900));
}

static void pick_words(struct shop *shop, uint8_t *picked, int count)
{
    for (int i = 0; i < count; i++)
        picked[i] = (uint8_t)below(shop, WORD_COUNT);
}

static void add_words(struct text *row, const char *lead, const uint8_t *picked, int count,
                      const char *separator)
{
    for (int i = 0; i < count; i++) {
        text_add(row, i ? separator : lead);
        text_add(row, words[picked[i]]);
    }
}

static void add_number(struct text *row, const char *lead, int64_t number)
{
    text_add(row, lead);
    text_add_number(row, number);
}

static bool customer_columns(struct text *row, const struct customer *customer)
{
    add_words(row, ",\"name\":\"", customer->name, 2, " ");
    add_words(row, "\",\"email\":\"", customer->name, 2, ".");
    text_add_number(row, customer->created_sequence);
    add_number(row, "@example.com\",\"tier\":", customer->tier);
    add_number(row, ",\"updated_at\":", customer->updated_ms);
    return customer->live;
}

static bool address_columns(struct text *row, const struct address *address)
{
    add_number(row, ",\"customer_id\":", address->customer);
    add_words(row, ",\"street\":\"", address->street, 3, " ");
    add_words(row, "\",\"city\":\"", &address->city, 1, " ");
    text_add(row, "\"");
    return true;
}

static bool order_columns(struct text *row, const struct order *order)
{
    add_number(row, ",\"customer_id\":", order->customer);
    text_add(row, ",\"status\":\"");
    text_add(row, statuses[order->status]);
    add_number(row, "\",\"cents\":", order->cents);
    add_number(row, ",\"updated_at\":", order->updated_ms);
    return order->live;
}

static bool line_columns(struct text *row, int index, const struct line *line)
{
    add_number(row, ",\"line_no\":", index + 1);
    text_add(row, ",\"sku\":\"SKU-");
    for (int power = 10000; power; power /= 10)
        text_add_number(row, line->product / power % 10);
    add_number(row, "\",\"qty\":", line->quantity);
    add_number(row, ",\"cents\":", line->cents);
    return line->live;
}

static bool payment_columns(struct text *row, int64_t id, const struct order *order)
{
    add_number(row, ",\"order_id\":", id);
    add_number(row, ",\"method\":\"card\",\"cents\":", order->paid_cents);
    add_number(row, ",\"settled\":", order->settled_ms);
    return true;
}

/* Writes the row as JSON. Returns it, or NULL if the row is deleted. */
static const struct text *image(const struct shop *shop, struct key key, struct text *row)
{
    bool live = false;
    row->length = 0;
    add_number(row, key.table == ORDER_LINE ? "{\"order_id\":" : "{\"id\":", key.id);
    if (key.table == CUSTOMER)
        live = customer_columns(row, customer_at(shop, key.id));
    else if (key.table == ADDRESS)
        live = address_columns(row, address_at(shop, key.id));
    else if (key.table == ORDERS)
        live = order_columns(row, order_at(shop, key.id));
    else if (key.table == ORDER_LINE)
        live = line_columns(row, key.line, &order_at(shop, key.id)->lines[key.line]);
    else
        live = payment_columns(row, key.id, order_at(shop, key.id));
    text_add(row, "}");
    return live ? row : NULL;
}

static void report(struct shop *shop, struct key key, const struct text *before)
{
    struct text row;
    struct text message;
    const struct text *after = image(shop, key, &row);
    const char *operation = shop->in_snapshot ? "r" : !after ? "d" : before ? "u" : "c";
    message_build(&message, ++shop->messages, key.table, *operation, before, after);
    shop->listener(shop->context, key.table, &message);
}

static void add_customer(struct shop *shop)
{
    int64_t id = rows_add(&shop->customers, sizeof(struct customer));
    struct customer *customer = customer_at(shop, id);
    *customer = (struct customer){.created_sequence = shop->messages,
                                  .updated_ms = message_time_ms(shop->messages),
                                  .tier = 1,
                                  .live = true};
    pick_words(shop, customer->name, 2);
    report(shop, (struct key){CUSTOMER, id, 0}, NULL);

    for (int64_t left = 1 + below(shop, 2); left; left--) {
        int64_t address_id = rows_add(&shop->addresses, sizeof(struct address));
        struct address *address = address_at(shop, address_id);
        address->customer = id;
        pick_words(shop, address->street, 3);
        pick_words(shop, &address->city, 1);
        report(shop, (struct key){ADDRESS, address_id, 0}, NULL);
    }
}

static void add_order(struct shop *shop)
{
    int64_t id = rows_add(&shop->orders, sizeof(struct order));
    struct order *order = order_at(shop, id);
    *order = (struct order){.updated_ms = message_time_ms(shop->messages), .live = true};
    order->customer = pick(shop, &shop->customers);
    order->cents = pick_cents(shop);
    order->paid_cents = pick_cents(shop);
    report(shop, (struct key){ORDERS, id, 0}, NULL);

    int64_t lines = 1 + below(shop, MOST_LINES);
    for (int i = 0; i < lines; i++) {
        order->lines[i] = (struct line){.cents = pick_cents(shop), .quantity = 1, .live = true};
        order->lines[i].product = (uint16_t)below(shop, 50000);
        report(shop, (struct key){ORDER_LINE, id, i}, NULL);
    }
    report(shop, (struct key){PAYMENT, id, 0}, NULL);
}

static void advance_order(struct shop *shop, int64_t id)
{
    order_at(shop, id)->status = (uint8_t)below(shop, STATUS_COUNT);
    order_at(shop, id)->updated_ms = message_time_ms(shop->messages);
}

static void change_quantity(struct shop *shop, int64_t id)
{
    order_at(shop, id)->lines[0].quantity = (uint8_t)(2 + below(shop, 8));
}

static void settle_payment(struct shop *shop, int64_t id)
{
    order_at(shop, id)->settled_ms = message_time_ms(shop->messages);
}

static void promote_customer(struct shop *shop, int64_t id)
{
    customer_at(shop, id)->tier = 2;
    customer_at(shop, id)->updated_ms = message_time_ms(shop->messages);
}

static void change_street(struct shop *shop, int64_t id)
{
    pick_words(shop, address_at(shop, id)->street, 3);
}

static void move_order(struct shop *shop, int64_t id)
{
    order_at(shop, id)->customer = pick(shop, &shop->customers);
    order_at(shop, id)->updated_ms = message_time_ms(shop->messages);
}

static void delete_line(struct shop *shop, int64_t id)
{
    order_at(shop, id)->lines[1].live = false;
}

static void delete_order(struct shop *shop, int64_t id)
{
    order_at(shop, id)->live = false;
}

static void delete_customer(struct shop *shop, int64_t id)
{
    customer_at(shop, id)->live = false;
}

/* Shares of a thousand changes. The 200 that are left are new orders. */
enum {
    NEW_CUSTOMER_SHARE = 20
};

static const struct edit {
    void (*apply)(struct shop *shop, int64_t id);
    int share;
    enum table table;
    int line;
} edits[] = {
    {advance_order, 300, ORDERS, 0},   {change_quantity, 150, ORDER_LINE, 0},
    {settle_payment, 120, PAYMENT, 0}, {promote_customer, 90, CUSTOMER, 0},
    {change_street, 40, ADDRESS, 0},   {move_order, 30, ORDERS, 0},
    {delete_line, 30, ORDER_LINE, 1},  {delete_order, 17, ORDERS, 0},
    {delete_customer, 3, CUSTOMER, 0},
};

static void edit_row(struct shop *shop, const struct edit *edit)
{
    const struct rows *rows = edit->table == CUSTOMER  ? &shop->customers
                              : edit->table == ADDRESS ? &shop->addresses
                                                       : &shop->orders;
    struct key key = {edit->table, pick(shop, rows), edit->line};
    struct text before;
    if (image(shop, key, &before)) {
        edit->apply(shop, key.id);
        report(shop, key, &before);
    }
}

void shop_change(struct shop *shop)
{
    int64_t roll = below(shop, 1000);
    for (size_t i = 0; i < sizeof edits / sizeof *edits; i++) {
        roll -= edits[i].share;
        if (roll < 0) {
            edit_row(shop, &edits[i]);
            return;
        }
    }
    if (roll < NEW_CUSTOMER_SHARE)
        add_customer(shop);
    else
        add_order(shop);
}

void shop_snapshot(struct shop *shop, int64_t customers)
{
    shop->in_snapshot = true;
    for (int64_t i = 0; i < customers; i++)
        add_customer(shop);
    for (int64_t i = 0; i < 2 * customers; i++)
        add_order(shop);
    shop->in_snapshot = false;
}

static void count(const struct shop *shop, struct tally *tally, int64_t customer)
{
    if (customer_at(shop, customer)->live) {
        tally->rows++;
        tally->iid_sum += customer;
    }
}

void shop_tally(const struct shop *shop, struct tally tallies[TABLE_COUNT])
{
    for (int table = 0; table < TABLE_COUNT; table++)
        tallies[table] = (struct tally){0};
    for (int64_t id = 1; id <= shop->customers.last; id++)
        count(shop, &tallies[CUSTOMER], id);
    for (int64_t id = 1; id <= shop->addresses.last; id++)
        count(shop, &tallies[ADDRESS], address_at(shop, id)->customer);
    for (int64_t id = 1; id <= shop->orders.last; id++) {
        const struct order *order = order_at(shop, id);
        if (!order->live)
            continue;
        count(shop, &tallies[ORDERS], order->customer);
        count(shop, &tallies[PAYMENT], order->customer);
        for (int i = 0; i < MOST_LINES; i++)
            if (order->lines[i].live)
                count(shop, &tallies[ORDER_LINE], order->customer);
    }
}

int64_t shop_messages(const struct shop *shop)
{
    return shop->messages;
}

struct shop *shop_new(uint64_t seed, shop_listener *listener, void *context)
{
    struct shop *shop = malloc(sizeof *shop);
    if (!shop)
        err(1, "cannot hold the shop");
    *shop = (struct shop){.random = seed, .listener = listener, .context = context};
    return shop;
}

void shop_free(struct shop *shop)
{
    free(shop->customers.items);
    free(shop->addresses.items);
    free(shop->orders.items);
    free(shop);
}
