/* Choosing between two elements, which needs only their size. */
#include "kernels/elementwise/formula.h"

TN_INLINE Vec choose(Vec condition, Vec yes, Vec no) {
    return vec_select((Mask)condition, yes, no);
}

void TN_LOOP(map_where)(const TnMapWork *work) {
    map(work, (Formula){.inputs = 3, .ternary = choose, .has_condition = true});
}
