/* Predictors. One serves one thread at a time; different ones run at once. The caller destroys what is returned. */
#ifndef PD_PREDICTOR_H
#define PD_PREDICTOR_H

#include "pd_config.h"
#include "pd_tensor.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct PD_Predictor PD_Predictor;

/* Marks the config invalid, and neither frees it nor keeps a pointer into it. */
PADDLE_CAPI_EXPORT PD_Predictor *PD_PredictorCreate(PD_Config *config);
/* Shares the weights, and has empty inputs and outputs of its own. The source may be running. */
PADDLE_CAPI_EXPORT PD_Predictor *PD_PredictorClone(PD_Predictor *predictor);
PADDLE_CAPI_EXPORT void PD_PredictorDestroy(PD_Predictor *predictor);

PADDLE_CAPI_EXPORT size_t PD_PredictorGetInputNum(PD_Predictor *predictor);
PADDLE_CAPI_EXPORT size_t PD_PredictorGetOutputNum(PD_Predictor *predictor);
PADDLE_CAPI_EXPORT PD_OneDimArrayCstr *PD_PredictorGetInputNames(PD_Predictor *predictor);
PADDLE_CAPI_EXPORT PD_OneDimArrayCstr *PD_PredictorGetOutputNames(PD_Predictor *predictor);
/* As declared, with -1 for a free dimension. */
PADDLE_CAPI_EXPORT PD_IOInfos *PD_PredictorGetInputInfos(PD_Predictor *predictor);
PADDLE_CAPI_EXPORT PD_IOInfos *PD_PredictorGetOutputInfos(PD_Predictor *predictor);
PADDLE_CAPI_EXPORT PD_Tensor *PD_PredictorGetInputHandle(PD_Predictor *predictor, const char *name);
PADDLE_CAPI_EXPORT PD_Tensor *PD_PredictorGetOutputHandle(PD_Predictor *predictor, const char *name);

/* Inputs stay set from run to run. After a failure the outputs are empty. */
PADDLE_CAPI_EXPORT PD_Bool PD_PredictorRun(PD_Predictor *predictor);
/* Coracle's addition: NULL if the last call on the predictor or one of its handles worked, else the reason, which the
 * predictor owns. Given NULL, it tells why this thread's last attempt to create or clone a predictor failed. */
PADDLE_CAPI_EXPORT const char *PD_PredictorGetLastError(const PD_Predictor *predictor);

/* Does nothing: intermediate tensors never outlive their step. */
PADDLE_CAPI_EXPORT void PD_PredictorClearIntermediateTensor(PD_Predictor *predictor);
/* Returns the working memory and the outputs to the system, and says how many bytes that was. */
PADDLE_CAPI_EXPORT uint64_t PD_PredictorTryShrinkMemory(PD_Predictor *predictor);

/* Three lines of static text. The first has the version of Paddle whose PADDLE_CAPI_EXPORT this is; the last has
 * Coracle's. */
PADDLE_CAPI_EXPORT const char *PD_GetVersion(void);

#ifdef __cplusplus
}
#endif

#endif
