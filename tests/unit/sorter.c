#include "harness.h"

#include "base/sorter.h"

static int arrival_of(const struct sorter *sorter, size_t index)
{
    int arrival;
    memcpy(&arrival, sorter_payload(sorter, index).data, sizeof arrival);
    return arrival;
}

static void expect_stable_sort(int count, size_t shared_bytes, size_t random_bytes)
{
    struct sorter sorter = {0};
    char key[512] = "";
    for (int arrival = 0; arrival < count; arrival++) {
        for (size_t index = 0; index < random_bytes; index++)
            key[shared_bytes + index] = (char)(random_below(3) * 127);
        sorter_add(&sorter, (struct slice){key, shared_bytes + random_bytes},
                   (struct slice){(const char *)&arrival, sizeof arrival});
    }
    sorter_sort(&sorter, 0);
    int64_t total = arrival_of(&sorter, 0);
    for (size_t index = 1; index < sorter.entries.count; index++) {
        int order = slice_compare(sorter_key(&sorter, index - 1), sorter_key(&sorter, index));
        assert_true(order < 0 ||
                    (order == 0 && arrival_of(&sorter, index - 1) < arrival_of(&sorter, index)));
        total += arrival_of(&sorter, index);
    }
    assert_int_equal(total, (int64_t)count * (count - 1) / 2);
    sorter_free(&sorter);
}

TEST(equal_keys_keep_their_order_whatever_their_length_and_number)
{
    static const int counts[] = {1, 2, 32, 33, 5000};
    static const size_t shared[] = {0, 5, 8, 130, 400};
    static const size_t varied[] = {1, 3, 8, 12};
    random_seed(1);
    for (size_t count = 0; count < COUNT_OF(counts); count++)
        for (size_t start = 0; start < COUNT_OF(shared); start++)
            for (size_t end = 0; end < COUNT_OF(varied); end++)
                expect_stable_sort(counts[count], shared[start], varied[end]);
}
