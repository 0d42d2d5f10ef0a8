/* PD_Tensor: a handle to one of a predictor's inputs or outputs. */
#include "api/paddle_v2/paddle_v2.h"

#include <stdlib.h>

#define REFUSE(tensor, format, ...)                                                                                    \
    CR_FAIL(&(tensor)->predictor->core.error, CORACLE_BAD_INPUT, "\"%s\" " format, contents_of(tensor).name,           \
            __VA_ARGS__)

/* Before it has any, the shape is [0] and the type the declared one. */
static coracle_tensor contents_of(const PD_Tensor *tensor)
{
    const cr_predictor *core = &tensor->predictor->core;
    const coracle_tensor *now =
        tensor->output ? cr_predictor_output(core, tensor->index) : &core->inputs[tensor->index];
    if (now && now->rank >= 0)
        return *now;
    now = now ? now : coracle_model_output(core->model, tensor->index);
    return (coracle_tensor){now->name, now->dtype, 1, .lod = now->lod, .lod_levels = now->lod_levels};
}

static bool finish_on(PD_Tensor *tensor, cr_status status, const char *function)
{
    return cr_predictor_finish(&tensor->predictor->core, status, function);
}

static bool finish_setting(PD_Tensor *tensor, cr_input_part part, cr_status status, const char *function)
{
    if (!tensor->output)
        cr_predictor_note_set(&tensor->predictor->core, tensor->index, part, status);
    return finish_on(tensor, status, function);
}

static cr_status writable_input(PD_Tensor *tensor, coracle_tensor **input)
{
    if (tensor->output)
        return REFUSE(tensor, "is %s, and cannot be set", "an output");
    *input = &tensor->predictor->core.inputs[tensor->index];
    return CORACLE_OK;
}

void PD_TensorDestroy(PD_Tensor *tensor)
{
    if (tensor)
        PD_PredictorDestroy(tensor->predictor);
    free(tensor);
}

const char *PD_TensorGetName(PD_Tensor *tensor)
{
    return tensor ? contents_of(tensor).name : NULL;
}

PD_DataType PD_TensorGetDataType(PD_Tensor *tensor)
{
    return tensor ? cr_current_dtype(contents_of(tensor).dtype) : PD_DATA_UNK;
}

static cr_status reshape_input(PD_Tensor *tensor, size_t rank, const int32_t *shape)
{
    coracle_tensor *input;
    CR_TRY(writable_input(tensor, &input));
    if (rank > CORACLE_MAX_RANK || (rank > 0 && !shape))
        return REFUSE(tensor, "needs a shape of up to %d dimensions", CORACLE_MAX_RANK);
    coracle_tensor shaped = *input;
    shaped.rank = (int32_t)rank;
    for (size_t i = 0; i < rank; i++)
        if ((shaped.shape[i] = shape[i]) < 0)
            return REFUSE(tensor, "cannot have the dimension %d", (int)shape[i]);
    const cr_input_memory *memory = &tensor->predictor->core.memory[tensor->index];
    bool fits = memory->data && cr_compat_size(&shaped) <= memory->capacity;
    shaped.data = fits ? memory->data : NULL;
    shaped.size = fits ? cr_compat_size(&shaped) : 0;
    *input = shaped;
    return CORACLE_OK;
}

void PD_TensorReshape(PD_Tensor *tensor, size_t rank, int32_t *shape)
{
    if (tensor)
        finish_setting(tensor, CR_INPUT_SHAPE, reshape_input(tensor, rank, shape), __func__);
}

PD_OneDimArrayInt32 *PD_TensorGetShape(PD_Tensor *tensor)
{
    if (!tensor)
        return NULL;
    int32_t shape[CORACLE_MAX_RANK];
    coracle_tensor contents = contents_of(tensor);
    if (cr_compat_shape(&contents, shape))
        return cr_current_made(tensor->predictor, cr_new_int32s(shape, (size_t)contents.rank), __func__);
    finish_on(tensor, REFUSE(tensor, "has a dimension over %d", INT32_MAX), __func__);
    return NULL;
}

static cr_status set_input_lod(PD_Tensor *tensor, const PD_TwoDimArraySize *lod)
{
    enum { MOST_LEVELS = 16 };
    coracle_tensor *input;
    coracle_lod_level levels[MOST_LEVELS];
    size_t count = lod ? lod->size : 0;
    CR_TRY(writable_input(tensor, &input));
    for (size_t i = 0; i < count; i++) {
        if (i == MOST_LEVELS || !lod->data || !lod->data[i])
            return REFUSE(tensor, "needs a LoD of up to %d levels, none of them NULL", MOST_LEVELS);
        levels[i] = (coracle_lod_level){lod->data[i]->data, lod->data[i]->size};
    }
    return cr_predictor_set_lod(&tensor->predictor->core, tensor->index, count ? levels : NULL, count);
}

void PD_TensorSetLod(PD_Tensor *tensor, PD_TwoDimArraySize *lod)
{
    if (tensor)
        finish_setting(tensor, CR_INPUT_LOD, set_input_lod(tensor, lod), __func__);
}

PD_TwoDimArraySize *PD_TensorGetLod(PD_Tensor *tensor)
{
    return tensor ? cr_current_made(tensor->predictor,
                                    cr_new_lod(contents_of(tensor).lod, contents_of(tensor).lod_levels), __func__)
                  : NULL;
}

static cr_status prepare_input(PD_Tensor *tensor, coracle_dtype dtype, PD_PlaceType place)
{
    coracle_tensor *input;
    CR_TRY(writable_input(tensor, &input));
    if (input->rank < 0 || place != PD_PLACE_CPU)
        return REFUSE(tensor, "%s",
                      input->rank < 0 ? "must be reshaped before it is filled" : "can only be on the CPU");
    input->dtype = dtype;
    return cr_predictor_reserve(&tensor->predictor->core, tensor->index, cr_compat_size(input));
}

static void *mutable_data(PD_Tensor *tensor, coracle_dtype dtype, PD_PlaceType place, const char *function)
{
    return tensor && finish_setting(tensor, CR_INPUT_DATA, prepare_input(tensor, dtype, place), function)
               ? tensor->predictor->core.memory[tensor->index].data
               : NULL;
}

static void copy_in(PD_Tensor *tensor, coracle_dtype dtype, const void *data, const char *function)
{
    void *memory = mutable_data(tensor, dtype, PD_PLACE_CPU, function);
    if (memory && data)
        memmove(memory, data, contents_of(tensor).size);
    else if (memory && contents_of(tensor).size > 0)
        finish_setting(tensor, CR_INPUT_DATA, REFUSE(tensor, "was given %s data", "NULL"), function);
}

static cr_status readable(PD_Tensor *tensor, coracle_dtype dtype, size_t most, coracle_tensor *contents)
{
    *contents = contents_of(tensor);
    if (contents->dtype != dtype && !(dtype == CORACLE_UINT8 && cr_current_dtype(contents->dtype) == PD_DATA_UNK))
        return REFUSE(tensor, "holds %s, not %s", coracle_dtype_name(contents->dtype), coracle_dtype_name(dtype));
    if (!contents->data && (tensor->output || cr_compat_size(contents) > 0))
        return REFUSE(tensor, "has no data until %s", tensor->output ? "a run has succeeded" : "it is filled");
    if (contents->size / coracle_dtype_size(dtype) > most)
        return REFUSE(tensor, "has %s", most ? "too many elements to count in 32 bits" : "nowhere to be copied to");
    return CORACLE_OK;
}

static void copy_out(PD_Tensor *tensor, coracle_dtype dtype, void *data, const char *function)
{
    coracle_tensor contents = {0};
    if (tensor && finish_on(tensor, readable(tensor, dtype, data ? SIZE_MAX : 0, &contents), function) && data &&
        contents.data)
        memcpy(data, contents.data, contents.size);
}

static void *borrowed_data(PD_Tensor *tensor, coracle_dtype dtype, PD_PlaceType *place, int32_t *size,
                           const char *function)
{
    coracle_tensor contents = {0};
    bool found = tensor && finish_on(tensor, readable(tensor, dtype, INT32_MAX, &contents), function);
    if (place)
        *place = found ? PD_PLACE_CPU : PD_PLACE_UNK;
    if (size)
        *size = found ? (int32_t)(contents.size / coracle_dtype_size(dtype)) : 0;
    return found ? (void *)contents.data : NULL;
}

#define TYPED_FUNCTIONS(suffix, type, dtype)                                                                           \
    void PD_TensorCopyFromCpu##suffix(PD_Tensor *tensor, const type *data)                                             \
    {                                                                                                                  \
        copy_in(tensor, dtype, data, __func__);                                                                        \
    }                                                                                                                  \
    void PD_TensorCopyToCpu##suffix(PD_Tensor *tensor, type *data)                                                     \
    {                                                                                                                  \
        copy_out(tensor, dtype, data, __func__);                                                                       \
    }                                                                                                                  \
    type *PD_TensorMutableData##suffix(PD_Tensor *tensor, PD_PlaceType place)                                          \
    {                                                                                                                  \
        return mutable_data(tensor, dtype, place, __func__);                                                           \
    }                                                                                                                  \
    type *PD_TensorData##suffix(PD_Tensor *tensor, PD_PlaceType *place, int32_t *size)                                 \
    {                                                                                                                  \
        return borrowed_data(tensor, dtype, place, size, __func__);                                                    \
    }
TYPED_FUNCTIONS(Float, float, CORACLE_FLOAT32)
TYPED_FUNCTIONS(Int64, int64_t, CORACLE_INT64)
TYPED_FUNCTIONS(Int32, int32_t, CORACLE_INT32)
TYPED_FUNCTIONS(Uint8, uint8_t, CORACLE_UINT8)
TYPED_FUNCTIONS(Int8, int8_t, CORACLE_INT8)
