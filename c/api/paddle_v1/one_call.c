/* Runs that take a config and keep their predictor inside it. */
#include "api/paddle_v1/paddle_v1.h"

#include <stdlib.h>

PD_Predictor *cr_one_call_begin(const PD_AnalysisConfig *config, int inputs, const char *function)
{
    PD_AnalysisConfig *owner = (PD_AnalysisConfig *)config;
    pthread_mutex_lock(&owner->lock);
    if (!owner->predictor)
        owner->predictor = PD_NewPredictor(config);
    if (owner->predictor && inputs == PD_GetInputNum(owner->predictor))
        return owner->predictor;
    if (owner->predictor)
        cr_complain(function, "in_size is not the model's number of inputs");
    cr_one_call_end(config);
    return NULL;
}

void cr_one_call_end(const PD_AnalysisConfig *config)
{
    pthread_mutex_unlock(&((PD_AnalysisConfig *)config)->lock);
}

static bool copy_output(PD_Predictor *predictor, int index, PD_ZeroCopyData *output)
{
    PD_ZeroCopyTensor tensor = {.name = (char *)PD_GetOutputName(predictor, index)};
    PD_GetZeroCopyOutput(predictor, &tensor);
    free(tensor.lod.data);
    *output = (PD_ZeroCopyData){cr_duplicate(tensor.name, strlen(tensor.name)), tensor.data.data, tensor.dtype,
                                tensor.shape.data, (int)(tensor.shape.length / sizeof(int))};
    return output->name && !PD_PredictorLastError(predictor);
}

static PD_ZeroCopyData *copy_outputs(PD_Predictor *predictor, int count)
{
    PD_ZeroCopyData *outputs = calloc((size_t)count, sizeof *outputs);
    bool complete = outputs != NULL;
    for (int i = 0; complete && i < count; i++)
        complete = copy_output(predictor, i, &outputs[i]);
    if (complete)
        return outputs;
    for (int i = 0; outputs && i < count; i++) {
        free(outputs[i].name);
        free(outputs[i].data);
        free(outputs[i].shape);
    }
    free(outputs);
    return NULL;
}

bool PD_PredictorZeroCopyRun(const PD_AnalysisConfig *config, PD_ZeroCopyData *inputs, int in_size,
                             PD_ZeroCopyData **outputs, int *out_size)
{
    if (!config || (in_size > 0 && !inputs) || !outputs || !out_size)
        return cr_complain(__func__, "an argument is NULL");
    *outputs = NULL;
    *out_size = 0;
    PD_Predictor *predictor = cr_one_call_begin(config, in_size, __func__);
    if (!predictor)
        return false;
    for (int i = 0; i < in_size; i++) {
        predictor->core.inputs[i].rank = -1; /* so that a name given twice cannot leave another input as it was */
    }
    for (int i = 0; i < in_size; i++)
        PD_SetZeroCopyInput(predictor,
                            &(PD_ZeroCopyTensor){.data = {.data = inputs[i].data},
                                                 .dtype = inputs[i].dtype,
                                                 .name = inputs[i].name,
                                                 .shape = {.data = inputs[i].shape,
                                                           .length = (size_t)inputs[i].shape_size * sizeof(int)}});
    PD_ZeroCopyRun(predictor);
    if (!PD_PredictorLastError(predictor) && (*outputs = copy_outputs(predictor, PD_GetOutputNum(predictor))))
        *out_size = PD_GetOutputNum(predictor);
    cr_one_call_end(config);
    return *outputs != NULL;
}
