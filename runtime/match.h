/* Leaving a predicate early. */
#ifndef TENON_RUNTIME_MATCH_H
#define TENON_RUNTIME_MATCH_H

#include <stdbool.h>

/*
 * Returns false from the enclosing function unless `condition` holds. That means "no", or "this
 * does not apply", and nothing has gone wrong. To pass a failure on, use TN_TRY.
 */
#define TN_ONLY_IF(condition)                                                                      \
    do {                                                                                           \
        if (!(condition))                                                                          \
            return false;                                                                          \
    } while (0)

#endif
