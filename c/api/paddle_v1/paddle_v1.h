/* The insides of paddle_c_api.h's handles. */
#ifndef CR_API_PADDLE_V1_PADDLE_V1_H
#define CR_API_PADDLE_V1_PADDLE_V1_H

#include "api/common/common.h"
#include "paddle_c_api.h"

#include <pthread.h>

struct PD_AnalysisConfig {
    cr_settings settings;
    bool specify_names, no_feed_fetch, memory_optim, mkldnn, quantizer, bfloat16;
    atomic_bool invalid;
    pthread_mutex_t lock;    /* over `predictor` */
    PD_Predictor *predictor; /* of the one-call runs */
};

struct PD_Predictor {
    cr_predictor core;
    const char *names[]; /* interned: the inputs', then the outputs' */
};

struct PD_PaddleBuf {
    void *data;
    size_t length;
    bool borrowed;
};

struct PD_Tensor {
    PD_ZeroCopyTensor fields; /* with a name of its own, and no data */
    PD_PaddleBuf data;
};

coracle_dtype cr_legacy_dtype(PD_DataType dtype);
/* A copy that lasts for the life of the process, one for each distinct text. NULL if memory runs out. */
const char *cr_intern(const char *text);
/* Replaces the buffer's contents, in place if they fit. */
bool cr_buffer_assign(PD_Buffer *buffer, const void *bytes, size_t size);

/* Gives the config's own predictor for the length of a one-call run with this many inputs, or NULL. */
PD_Predictor *cr_one_call_begin(const PD_AnalysisConfig *config, int inputs, const char *function);
void cr_one_call_end(const PD_AnalysisConfig *config);

#endif
