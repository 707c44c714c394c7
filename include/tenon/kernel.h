/* Everything that a kernel or a shape function needs. Generated headers include this. */
#ifndef TENON_KERNEL_H
#define TENON_KERNEL_H

#include <inttypes.h>

#include "tenon/broadcast.h"
#include "tenon/schema.h"
#include "tenon/threads.h"
#include "tenon/view.h"

#endif
