/* PD_PredictorRun. It has a file of its own because pd_inference_api.h gives the symbol another meaning, and a Go
 * program, which holds both APIs, leaves this one out. */
#include "api/paddle_v1/paddle_v1.h"

static PD_Tensor *first_output(PD_Predictor *predictor)
{
    PD_Tensor *tensor = PD_NewPaddleTensor();
    PD_SetPaddleTensorName(tensor, (char *)PD_GetOutputName(predictor, 0));
    PD_GetZeroCopyOutput(predictor, tensor ? &tensor->fields : NULL);
    if (!tensor || PD_PredictorLastError(predictor)) {
        PD_DeletePaddleTensor(tensor);
        return NULL;
    }
    tensor->data = (PD_PaddleBuf){tensor->fields.data.data, tensor->fields.data.length, false};
    tensor->fields.data = (PD_Buffer){0};
    return tensor;
}

bool PD_PredictorRun(const PD_AnalysisConfig *config, PD_Tensor *inputs, int in_size, PD_Tensor **outputs,
                     int *out_size, int batch_size)
{
    (void)batch_size;
    if (!config || (in_size > 0 && !inputs) || !outputs || !out_size)
        return cr_complain(__func__, "an argument is NULL");
    *outputs = NULL;
    *out_size = 0;
    if (in_size > 1)
        return cr_complain(__func__, "an array of opaque tensors can hold only one; use PD_PredictorZeroCopyRun");
    PD_Predictor *predictor = cr_one_call_begin(config, in_size, __func__);
    if (!predictor)
        return false;
    if (in_size == 1) {
        PD_ZeroCopyTensor input = inputs->fields;
        input.data = (PD_Buffer){inputs->data.length ? inputs->data.data : NULL, inputs->data.length, 0};
        if (!config->specify_names)
            input.name = (char *)PD_GetInputName(predictor, 0);
        PD_SetZeroCopyInput(predictor, &input);
    }
    PD_ZeroCopyRun(predictor);
    if (!PD_PredictorLastError(predictor) && (*outputs = first_output(predictor)))
        *out_size = PD_GetOutputNum(predictor);
    cr_one_call_end(config);
    return *outputs != NULL;
}
