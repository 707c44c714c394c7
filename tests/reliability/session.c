/* A model's whole life, step by step. */
#include "tests/reliability/session.h"

#define PROGRAMS "tests/interpreter/programs/"

const Model models[] = {
    {"examples/digits/digits.pte"}, {PROGRAMS "transformer.pte"},
    {PROGRAMS "convolutional.pte"}, {PROGRAMS "decoder.pte"},
    {PROGRAMS "dynamic.pte"},       {PROGRAMS "mapped.pte"},
    {PROGRAMS "unplanned.pte"},     {PROGRAMS "external.pte", PROGRAMS "external.ptd"},
    {PROGRAMS "shared.pte"},
};
const size_t model_count = TN_COUNT(models);

const TnMethod *first_method(const Session *session) {
    return tn_program_method_at(session->program, 0);
}

void make_inputs(Session *session) {
    fixture->random = 1;
    session->input_count = tn_method_input_count(first_method(session));
    ck_assert_uint_le(session->input_count, MOST_INPUTS);
    for (size_t i = 0; i < session->input_count; i++) {
        TnTensor like;
        session->inputs[i] = tn_method_input(first_method(session), i, &like);
        if (session->inputs[i].tag == TN_TAG_TENSOR)
            session->inputs[i].tensor = tn_test_random(fixture, like.dtype, tn_sizes(&like), 0, 2);
    }
}

uint64_t hash_outputs(const TnMethod *method, const TnInstance *instance) {
    uint64_t hash = 0;
    for (size_t i = 0; i < tn_method_output_count(method); i++) {
        const TnValue *output = tn_instance_output(instance, i);
        for (int64_t at = 0; output->tag == TN_TAG_TENSOR && at < tn_numel(output->tensor); at++) {
            TnScalar element = tn_float(tn_test_element(output->tensor, at));
            hash = (hash ^ hash >> 29 ^ (uint64_t)element.integer) * UINT64_C(0x9e3779b97f4a7c15);
        }
    }
    return hash;
}

bool continue_session(TnKernelContext *context, Session *session, const Model *model, bool passes) {
    if (!session->registry)
        TN_TRY(session->registry = tn_registry_create(context));
    if (!tn_registry_next(session->registry, NULL))
        TN_TRY(tn_register_ops(context, session->registry));
    if (!session->program) {
        TN_TRY(session->program = tn_program_open(context, session->registry, model->path,
                                                  &model->data_path, model->data_path != NULL,
                                                  &(TnLoadOptions){.no_passes = !passes}));
        make_inputs(session);
    }
    if (!session->instance)
        TN_TRY(session->instance = tn_instance_create(context, first_method(session)));
    tn_instance_reset(session->instance);
    return tn_run(context, session->instance, session->inputs, session->input_count);
}

void end_session(Session *session) {
    tn_instance_destroy(session->instance);
    tn_program_destroy(session->program);
    tn_registry_destroy(session->registry);
}
