/* What the two program readers share: variables, blocks, and adding nodes. Programs assign to variables, sometimes more
 * than once; the graph gets a new value each time. */
#ifndef CR_LOAD_BUILDER_H
#define CR_LOAD_BUILDER_H

#include "load/load.h"

#define CR_BAD_PROGRAM(loader, ...) CR_FAIL((loader)->err, CORACLE_BAD_MODEL, __VA_ARGS__)

typedef struct cr_variable {
    const char *name;
    int depth; /* of the block that declares it */
    cr_dtype dtype;
    cr_shape shape;
    cr_value *value;
    struct cr_variable **items; /* if it is a list of tensors */
    int item_count;
    bool is_list, carried;
    enum { CR_NO_LEVELS, CR_SIGNED_LEVELS, CR_UNSIGNED_LEVELS } levels; /* see old_onednn.h */
} cr_variable;

/* Finds the variable, or declares it in the current block. The name is borrowed. */
cr_variable *cr_variable_named(cr_loader *loader, const char *name);
cr_status cr_variable_read(cr_loader *loader, const cr_variable *variable, cr_value **value);
/* The value takes on the variable's declared type and shape. */
void cr_variable_write(cr_loader *loader, cr_variable *variable, cr_value *value);

/* `sparse` if it is stored as SelectedRows. */
void cr_add_parameter(cr_loader *loader, cr_variable *variable, const char *name, bool sparse);
void cr_add_input(cr_loader *loader, cr_variable *variable, const char *name, int64_t column);
cr_status cr_add_output(cr_loader *loader, const cr_variable *variable, const char *name, int64_t column);
/* Orders the inputs and outputs, and describes them. */
cr_status cr_finish_ports(cr_loader *loader);

/* Raises what the load may allocate, for this many bytes of a file. */
void cr_allow_for_bytes(cr_loader *loader, int64_t file_bytes);
/* Holds the program to its limit before a block is read. Inputs, outputs and lists count as operators. */
cr_status cr_expect_operators(cr_loader *loader, int count);

/* Counts an operator of the file, and makes it the one that new nodes are named after. */
void cr_meet_operator(cr_loader *loader, const char *written_name);
/* Marks that operator as not supported. Reading goes on, so that one error can list all such operators. */
void cr_refuse_operator(cr_loader *loader, const char *reason);
extern const char cr_unknown_operator[];
/* Prints on stderr, once for each model. */
void cr_warn(cr_loader *loader, const char *warning);

cr_node *cr_begin_node(cr_loader *loader, const cr_op *op);
/* A finished node with the given inputs, of which `b` may be NULL. Attributes may still be set on it. */
cr_node *cr_append_node(cr_loader *loader, const cr_op *op, cr_value *a, cr_value *b);
/* Stands for a value that nothing has written. */
cr_value *cr_empty_value(cr_loader *loader);

/* A nested block, and the outer variables that it assigned to with their last values. */
typedef struct {
    cr_block *block, *outer;
    int first_rebinding, changed_count;
    cr_variable **changed;
    cr_value **last_values;
} cr_scope;

cr_status cr_enter_block(cr_loader *loader, cr_scope *scope);
void cr_leave_block(cr_loader *loader, cr_scope *scope);
void cr_block_add_result(cr_loader *loader, cr_block *block, cr_value *value);
cr_value *cr_block_add_argument(cr_loader *loader, cr_block *block);
/* Finish a node whose blocks have been left, and pass what they changed through its operands, after any that it has. */
cr_status cr_finish_if(cr_loader *loader, cr_node *node, const cr_scope branches[2]);
cr_status cr_finish_while(cr_loader *loader, cr_node *node, const cr_scope *body);

/* The readers and their neighbours. */
cr_status cr_open_model_files(cr_loader *loader, bool with_weights);
cr_status cr_open_in_folder(cr_loader *loader, const char *name, cr_source *source);
void cr_close_source(cr_source *source);
cr_status cr_read_json_program(cr_loader *loader, char *text, size_t size);
cr_status cr_read_proto_program(cr_loader *loader, const unsigned char *bytes, size_t size);
cr_status cr_read_weights(cr_loader *loader);

#endif
