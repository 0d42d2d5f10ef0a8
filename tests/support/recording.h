/* The inputs and outputs that Paddle recorded for a fixture model, in the format of fixtures/make/recorder.py. */
#ifndef TESTS_SUPPORT_RECORDING_H
#define TESTS_SUPPORT_RECORDING_H

#include "exec/model.h"
#include "support/test.h"

typedef struct {
    char folder[512];
    coracle_tensor *inputs, *outputs;
    int input_count, output_count;
    cr_arena arena;
} recording;

/* Calls `check` for each fixture in CORACLE_FIXTURES if that is set, else for each committed one. */
void each_recording(void (*check)(const recording *r, void *context), void *context);
/* Runs the model on the recording and closes it. Prints and counts the outputs that differ from Paddle's. */
int faults_against(const recording *r, coracle_model *model);
int faults_within(const recording *r, coracle_model *model, double tolerance);
/* Stops the test if it does not open. */
coracle_model *open_with(const cr_model_location *location, int passes, const char *instruction_set, int threads);

/* The same under reduced precision, with every pass. */
coracle_model *open_reduced(const cr_model_location *location, const char *instruction_set, int threads);

#endif
