/* The whole public API, apart from the helpers for tests. */
#ifndef TENON_TENON_H
#define TENON_TENON_H

#include "tenon/inspect.h"
#include "tenon/kernel.h"
#include "tenon/ops.h"
#include "tenon/plugin.h"
#include "tenon/program.h"
#include "tenon/registry.h"

#endif
