/* A plugin as the next version of the headers would build it. */
#include "tenon/plugin.h"

enum { NEXT_ABI_VERSION = TN_ABI_VERSION + 1 };

#undef TN_ABI_VERSION
#define TN_ABI_VERSION NEXT_ABI_VERSION

TN_PLUGIN_KERNELS(NULL, 1)
