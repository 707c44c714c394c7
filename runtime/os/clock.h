/* The system's clock. */
#ifndef TENON_RUNTIME_OS_CLOCK_H
#define TENON_RUNTIME_OS_CLOCK_H

#include "tenon/base.h"

/* Since some fixed moment. It never goes back. */
int64_t tn_nanoseconds(void);

#endif
