/* A model's whole life, step by step, for tests that put it under strain. */
#ifndef TENON_TESTS_RELIABILITY_SESSION_H
#define TENON_TESTS_RELIABILITY_SESSION_H

#include "tests/support/support.h"

enum { MOST_INPUTS = 8 };

typedef struct Model {
    const char *path;
    const char *data_path; /* or NULL */
} Model;

extern const Model models[];
extern const size_t model_count;

typedef struct Session {
    TnRegistry *registry;
    TnProgram *program;
    TnInstance *instance;
    TnValue inputs[MOST_INPUTS];
    size_t input_count;
} Session;

const TnMethod *first_method(const Session *session);

/* Gives the first method inputs from the fixture: the same each time, and valid as indices. */
void make_inputs(Session *session);

/* A hash of the bytes of the instance's outputs. It asserts nothing, so threads may call it. */
uint64_t hash_outputs(const TnMethod *method, const TnInstance *instance);

/*
 * Takes the steps that remain of registering, loading, instantiating and running. After a failure
 * it can be called again, and carries on with the objects that it has.
 */
bool continue_session(TnKernelContext *context, Session *session, const Model *model, bool passes);

void end_session(Session *session);

#endif
