/* Runs the passes, in order, over each method. */
#include "interpreter/passes/optimise.h"

TnProgram *tn_optimise(TnKernelContext *ctx, TnProgram *program, TnReleasePages *release_pages) {
    (void)ctx;
    (void)release_pages;
    return program;
}

TnProgram *tn_program_load(TnKernelContext *ctx, const TnRegistry *registry, TnBytes model,
                           const TnBytes *data, size_t data_count, const TnLoadOptions *options) {
    TnProgram *program = tn_program_load_plain(ctx, registry, model, data, data_count, options);
    return program ? tn_optimise(ctx, program, NULL) : NULL;
}
