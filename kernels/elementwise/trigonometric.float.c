/* The loops of the trigonometric functions and their inverses. */
#include "kernels/elementwise/formula.h"
#include "kernels/math/trigonometry.h"

/* The angle of a real number. */
TN_INLINE Vec real_angle(Vec x) {
    return vec_select(x < 0, vec_splat(PI_HIGH), vec_select(vec_is_nan(x), x, vec_splat(0)));
}

void TN_LOOP(map_sin)(const TnMapWork *work) {
    map_long_unary(work, sine);
}
void TN_LOOP(map_cos)(const TnMapWork *work) {
    map_long_unary(work, cosine);
}
void TN_LOOP(map_tan)(const TnMapWork *work) {
    map_long_unary(work, tangent);
}
void TN_LOOP(map_asin)(const TnMapWork *work) {
    map_long_unary(work, arcsine);
}
void TN_LOOP(map_acos)(const TnMapWork *work) {
    map_long_unary(work, arccosine);
}
void TN_LOOP(map_atan)(const TnMapWork *work) {
    map_long_unary(work, arctangent);
}
void TN_LOOP(map_atan2)(const TnMapWork *work) {
    map_long_binary(work, arctangent2);
}
void TN_LOOP(map_real_angle)(const TnMapWork *work) {
    map_unary(work, real_angle);
}
