/* The extents of a file's arena, beside a record of who wrote each byte. */
#include "frontends/pte/extents.h"

#include "tests/support/support.h"

enum { BYTES = 400, WRITES = 300 };

static TnExtent writes[WRITES];
static const TnExtent *writers[BYTES];

/* An extent is a whole stretch of one write's bytes, and has its variable if that is all of them.
 */
static bool agrees_at(const TnExtents *extents, size_t at) {
    const TnExtent *found = tn_find_extent(extents, at, at + 1), *writer = writers[at];
    if (!found || !writer)
        return !found && !writer;
    size_t begin = at, end = at;
    while (begin > 0 && writers[begin - 1] == writer)
        begin--;
    while (end < BYTES && writers[end] == writer)
        end++;
    bool is_whole = begin == writer->begin && end == writer->end;
    return found->begin == begin && found->end == end &&
           found->var == (is_whole ? writer->var : NULL);
}

START_TEST(each_byte_is_found_with_its_last_writer) {
    static TnVar vars[WRITES];
    static TnExtent items[2 * WRITES];
    TnExtents extents = {0};
    TnTensor *begins = tn_test_random(fixture, TN_INT32, TN_INTS(WRITES), 0, BYTES - 20);
    TnTensor *sizes = tn_test_random(fixture, TN_INT32, TN_INTS(WRITES), 1, 20);
    for (int i = 0; i < WRITES; i++) {
        size_t begin = (size_t)tn_test_element(begins, i);
        writes[i] = (TnExtent){begin, begin + (size_t)tn_test_element(sizes, i), &vars[i]};
        tn_write_extent(&extents, writes[i], &items[2 * i]);
        for (size_t at = begin; at < writes[i].end; at++)
            writers[at] = &writes[i];
        size_t at = 0;
        while (at < BYTES && agrees_at(&extents, at))
            at++;
        ck_assert_uint_eq(at, BYTES);
    }
}
END_TEST

TN_SUITE(each_byte_is_found_with_its_last_writer)
