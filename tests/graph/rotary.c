/* The pass that fuses rotary embedding, beside patterns that only look the same. */
#include "tests/graph/graphs.h"

typedef enum Flaw {
    FLAWLESS,
    TURNS_BACK,        /* the subtraction is on the wrong side */
    SWAPS_PARTS,       /* the two parts of the input change places */
    HAS_OTHER_INPUT,   /* one part is of another tensor */
    HAS_OTHER_SINE,    /* the two parts have different angles */
    BROADCASTS_ANGLES, /* a whole line has one angle */
    JOINS_ELSEWHERE,   /* the `cat` is not along the last dimension */
    KEEPS_A_TERM,      /* something else uses a product */
    FLAW_COUNT
} Flaw;

static TnVar *part_of(TnVar *x, int64_t start, int64_t end) {
    return OP(SLICE_COPY_TENSOR, x, INT(-1), INT(start), INT(end));
}

static TnVar *component(TnVar *x, int64_t which, bool selects) {
    return selects ? OP(SELECT_COPY_INT, x, INT(-1), INT(which))
                   : OP(SQUEEZE_COPY_DIMS, part_of(x, which, which + 1), INTS(-1));
}

/* [T, 2, P, 2], where only T varies if `dynamic`. */
static TnVar *pairs_input(bool dynamic) {
    return dynamic ? OP(VIEW_COPY, DYNAMIC_INPUT(3, 8), INTS(-1, 2, 2, 2)) : INPUT(3, 2, 2, 2);
}

static bool was_fused(const char *name, TnVar *out, TnVar *other) {
    apply(tn_fuse_rotary, (TnVarList){(TnVar *[]){out, other}, other ? 2 : 1});
    const char *outline = take_outline();
    ck_assert_msg(!strstr(outline, name) || !strstr(outline, "mul"), "%s", outline);
    return strstr(outline, name);
}

static bool fuses_pairs(Flaw flaw, bool dynamic, bool selects) {
    TnVar *x = pairs_input(dynamic), *cosine = WEIGHT(3, 1, flaw == BROADCASTS_ANGLES ? 1 : 2);
    TnVar *sine = WEIGHT(3, 1, 2), *a = component(x, flaw == SWAPS_PARTS, selects);
    TnVar *b =
        component(flaw == HAS_OTHER_INPUT ? pairs_input(dynamic) : x, flaw != SWAPS_PARTS, selects);
    TnVar *term = OP(MUL, cosine, b), *other_sine = flaw == HAS_OTHER_SINE ? WEIGHT(3, 1, 2) : sine;
    TnVar *parts[] = {OP(SUB, OP(MUL, a, cosine), OP(MUL, b, sine)),
                      OP(ADD, term, OP(MUL, a, other_sine))};
    const int64_t dim = flaw == JOINS_ELSEWHERE ? 2 : 3;
    TnVar *stacked = TENSORS(OP(UNSQUEEZE_COPY, parts[flaw == TURNS_BACK], INT(dim)),
                             OP(UNSQUEEZE_COPY, parts[flaw != TURNS_BACK], INT(dim)));
    return was_fused("tenon::rotate_pairs", OP(CAT, stacked, INT(dim)),
                     flaw == KEEPS_A_TERM ? term : NULL);
}

static bool fuses_halves(Flaw flaw) {
    TnVar *x = INPUT(2, 4, 4), *cosine = WEIGHT(4, flaw == BROADCASTS_ANGLES ? 1 : 4);
    TnVar *halves[] = {part_of(x, 0, 2), part_of(x, 2, INT64_MAX)};
    TnVar *a = halves[flaw == SWAPS_PARTS], *b = halves[flaw != SWAPS_PARTS];
    TnVar *parts = flaw == TURNS_BACK ? TENSORS(b, OP(NEG, a)) : TENSORS(OP(NEG, b), a);
    TnVar *swapped = flaw == JOINS_ELSEWHERE ? OP(VIEW_COPY, OP(CAT, parts, INT(1)), INTS(2, 4, 4))
                                             : OP(CAT, parts, INT(-1));
    TnVar *term = OP(MUL, flaw == HAS_OTHER_INPUT ? INPUT(2, 4, 4) : x, cosine);
    return was_fused("tenon::rotate_halves", OP(ADD, term, OP(MUL, swapped, WEIGHT(4, 4))),
                     flaw == KEEPS_A_TERM ? term : NULL);
}

START_TEST(pairs_of_neighbours) {
    for (int flaw = FLAWLESS; flaw < FLAW_COUNT; flaw++)
        for (int form = 0; form < 4; form++)
            ck_assert_msg(fuses_pairs((Flaw)flaw, form & 1, form & 2) == (flaw == FLAWLESS),
                          "flaw %d, form %d", flaw, form);
}
END_TEST

/* This form has one sine anyway. */
START_TEST(halves_of_a_line) {
    for (int flaw = FLAWLESS; flaw < FLAW_COUNT; flaw++)
        ck_assert_msg(fuses_halves((Flaw)flaw) == (flaw == FLAWLESS || flaw == HAS_OTHER_SINE),
                      "flaw %d", flaw);
}
END_TEST

START_TEST(a_bound_is_not_taken_for_the_length_of_a_line) {
    TnVar *x = DYNAMIC_INPUT(3, 4);
    TnVar *swapped = OP(CAT, TENSORS(OP(NEG, part_of(x, 2, 4)), part_of(x, 0, 2)), INT(-1));
    TnVar *out = OP(ADD, OP(MUL, x, DYNAMIC_INPUT(4)), OP(MUL, swapped, DYNAMIC_INPUT(4)));
    ck_assert(!was_fused("tenon::rotate_halves", out, NULL));
}
END_TEST

TN_SUITE(pairs_of_neighbours, halves_of_a_line, a_bound_is_not_taken_for_the_length_of_a_line)
