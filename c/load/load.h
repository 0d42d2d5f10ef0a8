/* Bytes to graph. */
#ifndef CR_LOAD_LOAD_H
#define CR_LOAD_LOAD_H

#include "base/names.h"
#include "base/system.h"
#include "ops/op.h"

/* A load may allocate this many bytes, and this many times the size of its files. */
enum { CR_LOAD_ALLOWANCE = 256 << 20, CR_LOAD_GROWTH = 32 };

/* Where a model is: at `path`, perhaps with `weights_path`, or else in `files`. */
typedef struct {
    const char *path, *weights_path;
    const coracle_file *files;
    size_t file_count;
} cr_model_location;

typedef struct {
    coracle_operator_use use;
    const char *refusal; /* why it is not supported, or NULL */
} cr_operator_use;

/* What the program says about itself. It lives in the graph's arena. */
typedef struct {
    const char *format;
    coracle_tensor *inputs, *outputs;
    int input_count, output_count;
    cr_operator_use **operators;
    int operator_count;
} cr_description;

/* The state of one load. Start it zeroed, with `graph`, `err` and the jump of `temporary` set. Large weights are read
 * through it later, so it must last until they are packed or loaded. */
typedef struct {
    cr_graph *graph;
    cr_error *err;
    cr_arena temporary;
    cr_description description;

    /* The files (files.c). `weights` has no name if each weight has a file of its own in `folder`. */
    cr_model_location location;
    const char *folder;
    cr_listing listing;
    const char **names;
    int name_count;
    cr_source program, weights, single_weight;

    /* The graph so far (builder.c). */
    cr_names variables, operators_by_name;
    struct cr_rebinding *rebindings;
    struct cr_port *inputs, *outputs;
    cr_value **parameters;
    cr_names sparse_parameters; /* those that are stored as SelectedRows */
    int rebinding_count, input_count, output_count, parameter_count;
    cr_block *block;
    int depth, position, expected_operators;
    const char *written_name;
    bool met_unsupported, declares_reliably;

    cr_names operator_versions; /* of a protobuf program */
    int64_t paddle_version;     /* that wrote it, such as 2006002; 0 if it does not say */
    cr_names warnings;          /* that have been printed */
} cr_loader;

cr_status cr_load(cr_loader *loader, const cr_model_location *location, bool describe_only);
void cr_loader_close(cr_loader *loader);

/* Name `index` of those under which older files know the operator, or NULL. */
const char *cr_old_name(const cr_op *op, int index);

#endif
