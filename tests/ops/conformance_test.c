/* Every operator against what real Paddle gave: its reference version, on every instruction set, and with each pass
 * left out. */
#include "load/json_names.h"
#include "load/kernel_orders.h"
#include "load/old_names.h"
#include "ops/words.h"
#include "passes/passes.h"
#include "support/recording.h"

typedef struct {
    int passes;
    const char *instruction_set;
    int faults;
} trial;

static void compare_with_paddle(const recording *r, void *context)
{
    trial *t = context;
    t->faults +=
        faults_against(r, open_with(&(cr_model_location){.path = r->folder}, t->passes, t->instruction_set, 2));
}

static void assert_matches_paddle(int passes, const char *instruction_set)
{
    trial t = {passes, instruction_set, 0};
    each_recording(compare_with_paddle, &t);
    REQUIRE(t.faults == 0, "%d outputs differ from Paddle's with passes %#x on %s", t.faults, (unsigned)passes,
            instruction_set ? instruction_set : "the default kernels");
}

TEST(reference_versions_match_paddle)
{
    assert_matches_paddle(0, NULL);
}

TEST(every_instruction_set_matches_paddle)
{
    for (int i = 0; cr_kernels_available(i); i++)
        assert_matches_paddle(CR_PASSES_ALL, cr_kernels_available(i)->name);
}

static void compare_reduced_with_paddle(const recording *r, void *context)
{
    *(int *)context += faults_within(r, open_reduced(&(cr_model_location){.path = r->folder}, NULL, 2), 2e-3);
}

TEST(reduced_precision_stays_near_paddle)
{
    int faults = 0;
    each_recording(compare_reduced_with_paddle, &faults);
    assert_int_equal(faults, 0);
}

TEST(any_pass_can_be_left_out)
{
    for (int pass = 1; pass < CR_PASSES_ALL; pass *= 2)
        assert_matches_paddle(CR_PASSES_ALL - pass, NULL);
    assert_matches_paddle(CR_PASSES_UNFUSED, NULL);
}

/* Those that are expressed through others show only among the names that the file has. */
static bool names_operator(const coracle_model *model, const cr_op *op)
{
    const bool is_json = strstr(coracle_model_format(model), "JSON");
    const coracle_operator_use *use;
    for (size_t i = 0; op->expand && (use = coracle_model_operator(model, i)); i++)
        if ((is_json ? cr_find_json_operator(use->name).op : cr_find_translation(use->name).op) == op)
            return true;
    return false;
}

static void note_operators(const recording *r, void *context)
{
    bool *covered = context;
    const cr_model_location location = {.path = r->folder};
    coracle_model *models[] = {open_with(&location, 0, NULL, 1), open_with(&location, CR_PASSES_ALL, NULL, 1),
                               open_reduced(&location, NULL, 1)};
    for (size_t m = 0; m < CR_COUNT(models); m++) {
        coracle_model *model = models[m];
        const char *family;
        const cr_op *op;
        for (int i = 0; (op = cr_op_at(i, &family)); i++) {
            covered[i] |= m == 0 && names_operator(model, op);
            for (int step = 0; step < model->schedule.step_count; step++)
                covered[i] |= model->schedule.steps[step].node->op == op && (m == 0 || op->internal);
        }
        coracle_model_close(model);
    }
}

TEST(every_operator_has_a_recorded_case)
{
    /* Paddle has these for GPUs alone. gpu_operators_test.c holds them to operators that have cases. */
    const char *unrecordable = "rms_norm max_with_index min_with_index depthwise_conv2d_bias depthwise_conv3d_bias";
    bool covered[1024] = {false};
    char missing[1024] = "";
    each_recording(note_operators, covered);
    const char *family;
    for (int i = 0; cr_op_at(i, &family); i++)
        if (!covered[i] && !cr_has_word(unrecordable, cr_op_at(i, &family)->name))
            cr_append(missing, sizeof missing, " %s", cr_op_at(i, &family)->name);
    REQUIRE(!*missing, "no case for:%s", missing);
}

static bool has_operand_or_attribute(const cr_node *node, const char *name)
{
    for (int i = 0; i < cr_op_operand_count(node->op); i++)
        if (node->op->inputs[i].or_attribute && cr_equal(node->op->inputs[i].name, name))
            return true;
    return cr_attributes_find(&node->attributes, name) != NULL;
}

static void check_kernel_orders(const recording *r, void *context)
{
    coracle_model *model = open_with(&(cr_model_location){.path = r->folder}, 0, NULL, 1);
    for (int step = 0; step < model->schedule.step_count; step++) {
        const cr_node *node = model->schedule.steps[step].node;
        const bool as_written = strstr(r->folder, "-json") && cr_equal(node->written_name, node->op->name);
        if (!as_written || !cr_builtin_attribute_order(node->op))
            continue;
        const cr_order order = cr_parse_order(&model->graph.arena, cr_builtin_attribute_order(node->op));
        for (int i = 0; i < order.count; i++)
            if (!has_operand_or_attribute(node, order.entries[i].name))
                cr_append(context, 1024, " %s.%s", node->op->name, order.entries[i].name);
    }
    coracle_model_close(model);
}

TEST(the_orders_of_paddles_kernels_name_its_attributes)
{
    char unknown[1024] = "";
    each_recording(check_kernel_orders, unknown);
    REQUIRE(!*unknown, "Paddle 3 wrote no%s", unknown);
}

RUN_TESTS(T(the_orders_of_paddles_kernels_name_its_attributes), T(reference_versions_match_paddle),
          T(every_instruction_set_matches_paddle), T(any_pass_can_be_left_out), T(every_operator_has_a_recorded_case),
          T(reduced_precision_stays_near_paddle))
