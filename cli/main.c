/* The `tenon` command: sets up a context and a registry, and hands them to a subcommand. */
#include <signal.h>
#include <stdlib.h>

#include "cli/commands.h"
#include "cli/files.h"
#include "cli/text.h"
#include "tenon/tenon.h"

static bool dispatch(TnKernelContext *ctx, const TnRegistry *registry, const Options *options) {
    if (options->command == COMMAND_OPS)
        return ops_command(ctx, registry, options);
    if (options->isa != TN_ISA_COUNT)
        TN_TRY(tn_context_set_isa(ctx, options->isa));
    TnThreads *threads = tn_threads_create(ctx, options->threads);
    TN_TRY(threads);
    ctx->threads = threads;
    bool done = options->command == COMMAND_RUN ? run_command(ctx, registry, options)
                                                : inspect_command(ctx, registry, options);
    ctx->threads = NULL;
    tn_threads_destroy(threads);
    return done;
}

static void carry_out(TnKernelContext *ctx, const Options *options) {
    size_t plugin_count = options->plugins.count;
    TnPlugin **plugins = tn_allocate(ctx, plugin_count, sizeof(TnPlugin *));
    if (!plugins)
        return;
    TnRegistry *registry = tn_registry_create(ctx);
    tn_register_ops(ctx, registry);
    for (size_t i = 0; tn_ok(ctx) && i < plugin_count; i++)
        plugins[i] = tn_plugin_load(ctx, registry, options->plugins.items[i]);
    if (tn_ok(ctx))
        dispatch(ctx, registry, options);
    tn_registry_destroy(registry);
    for (size_t i = 0; i < plugin_count; i++)
        tn_plugin_unload(plugins[i]);
    tn_release(ctx->allocator, plugins);
}

int main(int argc, char **argv) {
    /* A limit on file size should fail the write, so that the unfinished file is removed. */
    signal(SIGXFSZ, SIG_IGN);
    TnKernelContext ctx;
    tn_context_init(&ctx, tn_heap_allocator());
    Options options;
    int status;
    if (parse_options(argc, argv, &options, &status)) {
        status = EXIT_SUCCESS;
        carry_out(&ctx, &options);
    }
    if (fflush(stdout) != 0 || ferror(stdout))
        fail_with_errno(&ctx, "standard output");
    if (!tn_ok(&ctx)) {
        print_failure(ctx.message);
        status = EXIT_FAILURE;
    }
    release_options(&options);
    tn_context_release(&ctx);
    return status;
}
