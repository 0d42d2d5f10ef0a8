/* The insides of pd_inference_api.h's handles. */
#ifndef CR_API_PADDLE_V2_PADDLE_V2_H
#define CR_API_PADDLE_V2_PADDLE_V2_H

#include "api/common/common.h"
#include "pd_inference_api.h"

struct PD_Config {
    cr_settings settings;
    char *shape_range_path;
    PD_OneDimArrayCstr passes;
    bool invalid, memory_optim, no_fc_padding, bfloat16, int8, quantizer, new_ir, new_executor;
};

struct PD_Predictor {
    cr_predictor core;
    atomic_int references; /* the caller's, and one for each handle */
};

struct PD_Tensor {
    PD_Predictor *predictor;
    size_t index;
    bool output;
};

PD_DataType cr_current_dtype(coracle_dtype dtype);

/* structs.c: each copies its argument into a new struct, or gives NULL if memory runs out. */
PD_Cstr *cr_new_cstr(const char *text);
PD_OneDimArrayInt32 *cr_new_int32s(const int32_t *items, size_t count);
/* `text_at` gives string `index` of `source`. */
PD_OneDimArrayCstr *cr_new_cstrs(const void *source, size_t count,
                                 const char *(*text_at)(const void *source, size_t index));
PD_TwoDimArraySize *cr_new_lod(const coracle_lod_level *levels, size_t count);
PD_IOInfos *cr_new_infos(const coracle_model *model, size_t count,
                         const coracle_tensor *(*port)(const coracle_model *, size_t));

/* Ends a call that made `result` for the caller, which is NULL if memory ran out. */
void *cr_current_made(PD_Predictor *predictor, void *result, const char *function);

#endif
