/* Loading and checking the programs that export_programs.py wrote. */
#ifndef TENON_TESTS_INTERPRETER_MODELS_H
#define TENON_TESTS_INTERPRETER_MODELS_H

#include "tests/support/support.h"

#define PROGRAMS "tests/interpreter/programs/"

typedef struct Model {
    TnProgram *program;
    const TnMethod *method; /* "forward" */
    TnInstance *instance;
} Model;

/* The bytes of a file under PROGRAMS, which the fixture owns. */
TnBytes read_program_file(const char *name);

/* Makes an instance of a program that has just been loaded, or not. Close it either way. */
bool start_model(TnKernelContext *context, TnProgram *program, Model *model);

/* These fail the test if the model does not load. */
Model open_model(const char *name, bool passes);
Model load_model(TnBytes bytes, bool passes);

void close_model(Model *model);

/* Copies of the values that the constant method "KIND<call>" gives. Returns how many, or 0. */
enum { MOST_VALUES = 4 };
size_t recorded(const TnProgram *program, const char *kind, int call, TnValue values[MOST_VALUES]);

/* Makes each recorded call in turn, and expects PyTorch's answers. */
void expect_recorded_answers(const Model *model);

/* Runs the passes over the graph of a method that was loaded without them, verifying it after each.
 */
bool verify_passes(const TnMethod *method);

/* The built-ins, but for those whose names start with `absent`. The caller destroys it. */
TnRegistry *registry_without(const char *absent);

/* How many of the method's steps have `text` in them. */
int count_steps(const TnMethod *method, const char *text);

#endif
