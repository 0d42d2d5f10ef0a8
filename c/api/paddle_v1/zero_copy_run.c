/* The way of PD_ZeroCopyTensors into and out of a run: by copy, or bound.
 *
 * A binding is the address of the caller's struct, and nothing more. Each run reads the struct afresh, lends its memory
 * to the session, and takes that back before it returns. So between runs the caller may resize or free the buffers. */
#include "api/paddle_v1/paddle_v1.h"

static cr_port *output_port(PD_Predictor *predictor, size_t index)
{
    return &predictor->ports[predictor->input_count + index];
}

static coracle_lod_level lod_of(const PD_ZeroCopyTensor *tensor)
{
    return (coracle_lod_level){tensor->lod.data, tensor->lod.length / sizeof(size_t)};
}

/* Describes the tensor without its LoD. Data beyond what the shape needs is left out. */
static cr_status view_input(const PD_ZeroCopyTensor *tensor, coracle_tensor *input, cr_error *err)
{
    const size_t rank = tensor->shape.length / sizeof(int);
    if (rank > CORACLE_MAX_RANK || (rank > 0 && !tensor->shape.data))
        return CR_FAIL(err, CORACLE_BAD_INPUT, "input \"%s\": its shape is NULL, or has over 9 dimensions",
                       cr_text_or_empty(tensor->name));
    *input = (coracle_tensor){tensor->name, cr_legacy_dtype(tensor->dtype), (int32_t)rank, .data = tensor->data.data};
    for (size_t i = 0; i < rank; i++)
        input->shape[i] = ((const int *)tensor->shape.data)[i];
    input->size = CR_MIN(cr_compat_size(input), tensor->data.length);
    return CORACLE_OK;
}

/* ---- Inputs by copy ---- */

static cr_status copy_input(cr_predictor *core, const PD_ZeroCopyTensor *tensor, size_t *index)
{
    if (!tensor)
        return CR_FAIL(&core->error, CORACLE_INVALID_ARGUMENT, "the tensor is NULL");
    coracle_tensor input;
    CR_TRY(view_input(tensor, &input, &core->error));
    if (tensor->data.length == 0) /* clients that leave it 0 are believed, as far as any capacity goes */
        input.size = CR_MIN(cr_compat_size(&input), tensor->data.capacity ? tensor->data.capacity : SIZE_MAX);
    const void *elements = input.data;
    input.data = elements ? core : NULL; /* they are copied, so their alignment is of no account */
    CR_TRY(coracle_model_check_input(core->model, &input, index, &core->error));
    const coracle_lod_level lod = lod_of(tensor);
    CR_TRY(cr_predictor_set_lod(core, *index, &lod, tensor->lod.length > 0));
    CR_TRY(cr_predictor_reserve(core, *index, input.size));
    if (elements)
        memcpy(core->memory[*index].data, elements, input.size);
    core->inputs[*index].rank = input.rank;
    memcpy(core->inputs[*index].shape, input.shape, sizeof input.shape);
    return CORACLE_OK;
}

/* A name that is no input's may have been meant for any, so the failure stands until each has been set. */
static void keep_failure(PD_Predictor *predictor, const char *name, cr_status status)
{
    for (size_t i = 0; name && i < predictor->input_count; i++) {
        if (cr_equal(predictor->ports[i].name, name)) {
            cr_predictor_note_set(&predictor->core, i, CR_INPUT_DATA, status);
            return;
        }
    }
    for (size_t i = 0; i < predictor->input_count; i++)
        cr_predictor_note_set(&predictor->core, i, CR_INPUT_DATA, status);
}

cr_status cr_legacy_set_input(PD_Predictor *predictor, const PD_ZeroCopyTensor *tensor)
{
    size_t index;
    const cr_status status = copy_input(&predictor->core, tensor, &index);
    if (status != CORACLE_OK) {
        keep_failure(predictor, tensor ? tensor->name : NULL, status);
        return status;
    }
    predictor->ports[index].bound = NULL;
    return cr_predictor_note_set(&predictor->core, index, CR_INPUT_DATA, CORACLE_OK);
}

void PD_SetZeroCopyInput(PD_Predictor *predictor, const PD_ZeroCopyTensor *tensor)
{
    if (predictor)
        cr_predictor_finish(&predictor->core, cr_legacy_set_input(predictor, tensor), __func__);
    else
        cr_complain(__func__, "the predictor is NULL");
}

/* ---- Outputs by copy ---- */

const coracle_tensor *cr_legacy_output(PD_Predictor *predictor, size_t index)
{
    const coracle_tensor *output = cr_predictor_output(&predictor->core, index);
    const char *name = output_port(predictor, index)->name;
    int32_t shape[CORACLE_MAX_RANK];
    if (output && cr_compat_shape(output, shape))
        return output;
    if (output)
        cr_error_set(&predictor->core.error, CORACLE_UNSUPPORTED, "a dimension of output \"%s\" does not fit in an int",
                     name);
    else
        cr_error_set(&predictor->core.error, CORACLE_INVALID_ARGUMENT,
                     "there is no output \"%s\" until a run has succeeded", name);
    return NULL;
}

static void empty_tensor(PD_ZeroCopyTensor *tensor)
{
    tensor->data.length = tensor->shape.length = tensor->lod.length = 0;
}

/* Elements that are already in `to` stay where they are. */
static cr_status assign_output(PD_ZeroCopyTensor *to, const PD_ZeroCopyTensor *from, cr_error *err)
{
    to->dtype = from->dtype;
    if (cr_buffer_assign(&to->data, from->data.data, from->data.length) &&
        cr_buffer_assign(&to->shape, from->shape.data, from->shape.length) &&
        cr_buffer_assign(&to->lod, from->lod.data, from->lod.length))
        return CORACLE_OK;
    return CR_FAIL(err, CORACLE_OUT_OF_MEMORY, "the system refused memory for output \"%s\"",
                   cr_text_or_empty(from->name));
}

static cr_status fetch_from_session(PD_Predictor *predictor, size_t index, PD_ZeroCopyTensor *tensor)
{
    const coracle_tensor *output = cr_legacy_output(predictor, index);
    if (!output)
        return predictor->core.error.status;
    int32_t shape[CORACLE_MAX_RANK];
    cr_compat_shape(output, shape);
    const coracle_lod_level lod = output->lod_levels ? output->lod[0] : (coracle_lod_level){0};
    PD_ZeroCopyTensor view = {.data = {.data = (void *)output->data, .length = output->size},
                              .shape = {.data = shape, .length = (size_t)output->rank * sizeof(int)},
                              .lod = {.data = (void *)lod.offsets, .length = lod.count * sizeof(size_t)},
                              .name = (char *)output->name};
    while (view.dtype < PD_UNKDTYPE && cr_legacy_dtype(view.dtype) != output->dtype)
        view.dtype++;
    return assign_output(tensor, &view, &predictor->core.error);
}

static cr_status get_output(PD_Predictor *predictor, PD_ZeroCopyTensor *tensor)
{
    cr_error *err = &predictor->core.error;
    size_t index;
    if (!tensor)
        return CR_FAIL(err, CORACLE_INVALID_ARGUMENT, "the tensor is NULL");
    CR_TRY(cr_predictor_find(&predictor->core, tensor->name, true, &index));
    const cr_port *port = output_port(predictor, index);
    if (port->place == CR_IN_SESSION)
        return fetch_from_session(predictor, index, tensor);
    if (port->place == CR_IN_BOUND_TENSOR)
        return assign_output(tensor, port->bound, err);
    return CR_FAIL(err, CORACLE_INVALID_ARGUMENT, "output \"%s\" of the last run is in a tensor that has been unbound",
                   port->name);
}

void PD_GetZeroCopyOutput(PD_Predictor *predictor, PD_ZeroCopyTensor *tensor)
{
    bool done = predictor ? cr_predictor_finish(&predictor->core, get_output(predictor, tensor), __func__)
                          : cr_complain(__func__, "the predictor is NULL");
    if (!done && tensor)
        empty_tensor(tensor);
}

/* ---- Bindings ---- */

static void bind_port(cr_port *port, PD_ZeroCopyTensor *tensor)
{
    if (port->place == CR_IN_BOUND_TENSOR && port->bound != tensor)
        port->place = CR_IN_UNBOUND_TENSOR;
    port->bound = tensor;
}

static cr_status bind_input(PD_Predictor *predictor, const PD_ZeroCopyTensor *tensor)
{
    size_t index;
    if (!tensor)
        return CR_FAIL(&predictor->core.error, CORACLE_INVALID_ARGUMENT, "the tensor is NULL");
    CR_TRY(cr_predictor_find(&predictor->core, tensor->name, false, &index));
    cr_predictor_unset(&predictor->core, index);
    bind_port(&predictor->ports[index], (PD_ZeroCopyTensor *)tensor);
    return CORACLE_OK;
}

static cr_status bind_output(PD_Predictor *predictor, PD_ZeroCopyTensor *tensor)
{
    cr_error *err = &predictor->core.error;
    size_t index;
    if (!tensor)
        return CR_FAIL(err, CORACLE_INVALID_ARGUMENT, "the tensor is NULL");
    CR_TRY(cr_predictor_find(&predictor->core, tensor->name, true, &index));
    for (size_t i = 0; i < predictor->output_count; i++)
        if (i != index && output_port(predictor, i)->bound == tensor)
            return CR_FAIL(err, CORACLE_INVALID_ARGUMENT, "the tensor is already bound to output \"%s\"",
                           output_port(predictor, i)->name);
    bind_port(output_port(predictor, index), tensor);
    return CORACLE_OK;
}

bool PD_BindZeroCopyInput(PD_Predictor *predictor, const PD_ZeroCopyTensor *tensor)
{
    if (!predictor)
        return cr_complain(__func__, "the predictor is NULL");
    return cr_predictor_finish(&predictor->core, bind_input(predictor, tensor), __func__);
}

bool PD_BindZeroCopyOutput(PD_Predictor *predictor, PD_ZeroCopyTensor *tensor)
{
    if (!predictor)
        return cr_complain(__func__, "the predictor is NULL");
    return cr_predictor_finish(&predictor->core, bind_output(predictor, tensor), __func__);
}

void PD_UnbindZeroCopyTensor(PD_Predictor *predictor, const PD_ZeroCopyTensor *tensor)
{
    if (!predictor)
        return;
    for (size_t i = 0; i < predictor->input_count + predictor->output_count; i++)
        if (predictor->ports[i].bound == tensor)
            bind_port(&predictor->ports[i], NULL);
    cr_predictor_finish(&predictor->core, CORACLE_OK, __func__);
}

/* ---- Runs ---- */

void cr_legacy_lend_input(PD_Predictor *predictor, size_t index, const PD_ZeroCopyTensor *tensor)
{
    coracle_tensor input;
    cr_status status = view_input(tensor, &input, &predictor->core.error);
    if (tensor->shape.length == 0 && tensor->data.length == 0)
        status = CR_FAIL(&predictor->core.error, CORACLE_BAD_INPUT,
                         "input \"%s\" is bound to a tensor that has not been filled", predictor->ports[index].name);
    if (status == CORACLE_OK)
        cr_predictor_lend(&predictor->core, index, &input, lod_of(tensor));
    else
        cr_predictor_note_set(&predictor->core, index, CR_INPUT_DATA, status);
}

/* An output that does not fit stays in the session, and its tensor then grows to take it. */
static cr_status run_into_bound_tensors(PD_Predictor *predictor)
{
    cr_predictor *core = &predictor->core;
    for (size_t i = 0; i < predictor->output_count; i++) {
        const PD_ZeroCopyTensor *tensor = output_port(predictor, i)->bound;
        if (tensor)
            CR_TRY(coracle_session_bind_output(core->session, i, tensor->data.data, tensor->data.capacity,
                                               CORACLE_OVERFLOW_TO_SESSION, &core->error));
    }
    for (size_t i = 0; i < predictor->input_count; i++)
        if (predictor->ports[i].bound)
            cr_legacy_lend_input(predictor, i, predictor->ports[i].bound);
    CR_TRY(cr_predictor_run(core));
    for (size_t i = 0; i < predictor->output_count; i++)
        if (output_port(predictor, i)->bound)
            CR_TRY(fetch_from_session(predictor, i, output_port(predictor, i)->bound));
    return CORACLE_OK;
}

void PD_ZeroCopyRun(PD_Predictor *predictor)
{
    if (!predictor) {
        cr_complain(__func__, "the predictor is NULL");
        return;
    }
    const cr_status status = run_into_bound_tensors(predictor);
    const bool failed = status != CORACLE_OK;
    predictor->core.outputs_hidden = failed;
    for (size_t i = 0; i < predictor->output_count; i++) {
        cr_port *port = output_port(predictor, i);
        port->place = port->bound && !failed ? CR_IN_BOUND_TENSOR : CR_IN_SESSION;
        if (port->bound)
            coracle_session_bind_output(predictor->core.session, i, NULL, 0, CORACLE_OVERFLOW_TO_SESSION, NULL);
        if (port->bound && failed)
            empty_tensor(port->bound);
    }
    cr_predictor_finish(&predictor->core, status, __func__);
}
