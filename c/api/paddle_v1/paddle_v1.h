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

/* Where an output of the last run is, if that succeeded. */
typedef enum {
    CR_IN_SESSION,
    CR_IN_BOUND_TENSOR,
    CR_IN_UNBOUND_TENSOR /* so it is out of the predictor's reach */
} cr_output_place;

/* An input or an output. */
typedef struct {
    const char *name;         /* interned */
    PD_ZeroCopyTensor *bound; /* the caller's, or NULL */
    cr_output_place place;
} cr_port;

struct PD_Predictor {
    cr_predictor core;
    size_t input_count, output_count;
    cr_port ports[]; /* the inputs, then the outputs */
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
/* Makes room for `size` bytes and takes that as the length. If the buffer must grow, its contents are lost. */
bool cr_buffer_resize(PD_Buffer *buffer, size_t size);
/* Replaces the buffer's contents, in place if they fit. */
bool cr_buffer_assign(PD_Buffer *buffer, const void *bytes, size_t size);

/* PD_NewPredictor and PD_ClonePredictor, for Go too. `function` is as for cr_complain. */
PD_Predictor *cr_legacy_open(const PD_AnalysisConfig *config, const char *function);
PD_Predictor *cr_legacy_clone(const PD_Predictor *source, const char *function);

/* Go may not leave C with its pointers, so it keeps the bindings itself and builds a run from these. A failure is
 * written to `predictor->core.error`. */

cr_status cr_legacy_set_input(PD_Predictor *predictor, const PD_ZeroCopyTensor *tensor);
/* Makes the next run read the tensor's data and LoD where they are. That run reports any failure. */
void cr_legacy_lend_input(PD_Predictor *predictor, size_t index, const PD_ZeroCopyTensor *tensor);
/* An output of the last run that is in the session, or NULL if there is none or PD_ZeroCopyTensor cannot describe it.
 */
const coracle_tensor *cr_legacy_output(PD_Predictor *predictor, size_t index);

/* Gives the config's own predictor for the length of a one-call run with this many inputs, or NULL. */
PD_Predictor *cr_one_call_begin(const PD_AnalysisConfig *config, int inputs, const char *function);
void cr_one_call_end(const PD_AnalysisConfig *config);

#endif
