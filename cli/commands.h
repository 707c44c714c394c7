/* The commands of `tenon`. Each leaves the cause of a failure in the context. */
#ifndef TENON_CLI_COMMANDS_H
#define TENON_CLI_COMMANDS_H

#include "cli/options.h"

bool run_command(TnKernelContext *ctx, const TnRegistry *registry, const Options *options);
bool inspect_command(TnKernelContext *ctx, const TnRegistry *registry, const Options *options);
bool ops_command(TnKernelContext *ctx, const TnRegistry *registry, const Options *options);

#endif
