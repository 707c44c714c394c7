/*
 * The gated delta rule, a linear attention. For each token in turn:
 *
 *     state *= decay;  state += outer(key, beta * (value - key @ state));  out = query @ state
 */
#include "kernels/common/split.h"
#include "kernels/llama/delta_rule_loops.h"
#include "runtime/walk.h"
#include "tenon/ops.h"
#include "tenon/ops_names.h"

TN_SINGLE_LOOPS(TnDeltaRuleLoop, delta_rule);

enum { BATCH, HEAD, TOKEN, FEATURE, RANK };

typedef struct Job {
    TnDeltaRuleLoop *loop;
    TnDeltaHead first;
} Job;

static bool check_sizes(TnKernelContext *ctx, const TnValue *args, const TnPlan *plan, int index,
                        TnIntList sizes) {
    TN_CHECK(ctx, tn_has_sizes(args[index].tensor, sizes), "expected '%s' %s, found %s",
             plan->schema->args[index].name, tn_ints_text(sizes).chars,
             TN_SIZES_TEXT(args[index].tensor));
    return true;
}

bool tn_gated_delta_rule_shape(TnKernelContext *ctx, const TnValue *args, TnPlan *plan) {
    const TnTensor *query = args[LLAMA_GATED_DELTA_RULE_QUERY].tensor;
    const TnTensor *value = args[LLAMA_GATED_DELTA_RULE_VALUE].tensor;
    const int64_t *q = query->sizes, *v = value->sizes;
    TN_CHECK(ctx,
             query->rank == RANK && value->rank == RANK && v[BATCH] == q[BATCH] &&
                 v[TOKEN] == q[TOKEN] && v[HEAD] > 0 && q[HEAD] % v[HEAD] == 0,
             "expected 'query' [B, H, T, K] and 'value' [B, G, T, V], where G divides H, found %s "
             "and %s",
             TN_SIZES_TEXT(query), TN_SIZES_TEXT(value));
    const TnIntList keys = TN_INTS(v[BATCH], v[HEAD], v[TOKEN], q[FEATURE]);
    const TnIntList tokens = {keys.items, FEATURE};
    const TnIntList state = TN_INTS(v[BATCH], v[HEAD], q[FEATURE], v[FEATURE]);
    const bool is_channelwise = args[LLAMA_GATED_DELTA_RULE_DECAY].tensor->rank == RANK;
    TN_TRY(check_sizes(ctx, args, plan, LLAMA_GATED_DELTA_RULE_KEY, keys) &&
           check_sizes(ctx, args, plan, LLAMA_GATED_DELTA_RULE_DECAY,
                       is_channelwise ? keys : tokens) &&
           check_sizes(ctx, args, plan, LLAMA_GATED_DELTA_RULE_BETA, tokens) &&
           check_sizes(ctx, args, plan, LLAMA_GATED_DELTA_RULE_INITIAL_STATE, state));
    tn_plan_out(plan, 0, TN_FLOAT32, tn_sizes(query))->shape.sizes[FEATURE] = v[FEATURE];
    tn_plan_out(plan, 1, TN_FLOAT32, state);
    return true;
}

static void run_heads(void *argument, int64_t begin, int64_t end, int worker) {
    const Job *job = argument;
    (void)worker;
    for (int64_t index = begin; index < end; index++) {
        TnDeltaHead head = job->first;
        const int64_t token = index * head.tokens;
        if (head.sharing > 0) {
            head.queries += token * head.sharing * head.depth;
            head.out += token * head.sharing * head.features;
        }
        head.keys += token * head.depth;
        head.values += token * head.features;
        head.decays += token * (head.is_channelwise ? head.depth : 1);
        head.betas += token;
        head.state += index * head.depth * head.features;
        job->loop(&head);
    }
}

bool tn_gated_delta_rule_kernel(TnKernelContext *ctx, const TnTensor *query, const TnTensor *key,
                                const TnTensor *value, const TnTensor *decay, const TnTensor *beta,
                                const TnTensor *initial_state, TnTensor *out,
                                TnTensor *final_state_out) {
    tn_copy(ctx, final_state_out, initial_state);
    if (tn_numel(key) == 0 || tn_numel(value) == 0)
        return tn_tensor_fill(ctx, out, tn_int(0));
    Job job = {TN_PICK(delta_rule_loops, ctx->isa, TN_FLOAT32),
               {query->sizes[HEAD] / key->sizes[HEAD], key->sizes[TOKEN], key->sizes[FEATURE],
                value->sizes[FEATURE], query->data, key->data, value->data, decay->data, beta->data,
                decay->rank == RANK, final_state_out->data, out->data}};
    const int64_t heads = tn_size_between(key, 0, TOKEN);
    const double products =
        (double)tn_numel(key) * (double)job.first.features * (double)(3 + job.first.sharing);
    tn_parallel_for(ctx, heads, heads / tn_workers_for(products, tn_thread_count(ctx)), run_heads,
                    &job);
    return true;
}
