/* A model: the optimised graph and its schedule, immutable and shared by its sessions. */
#ifndef CR_EXEC_MODEL_H
#define CR_EXEC_MODEL_H

#include "exec/schedule.h"
#include "load/load.h"

#include <stdatomic.h>

struct coracle_model {
    atomic_int references;
    cr_graph graph;
    cr_description description;
    cr_names inputs_by_name, outputs_by_name;
    cr_target target;
    cr_compilation compilation;
    cr_schedule schedule;
    const cr_kernels *kernels;
    cr_instruction_set instruction_set; /* without its integer GEMMs, unless they are to be used */
    const char *precision;              /* as coracle_model_precision says it */
    bool reference_only, runnable;
    int threads;
    int64_t memory_limit;
};

/* `options` is complete and valid. `passes` is a set of CR_PASS_ flags; with none, only reference versions run. */
cr_status cr_model_open(const cr_model_location *location, const coracle_options *options, int passes,
                        coracle_model **model, cr_error *err);
/* The same for arguments as a user gave them. `more_passes` join those of the level, unless that has none. */
cr_status cr_model_open_checked(const cr_model_location *location, const coracle_options *given, int more_passes,
                                coracle_model **model, cr_error *err);
void cr_model_retain(coracle_model *model);
void cr_model_release(coracle_model *model);

/* Whether CR_PASS_TOP_CLASS has replaced the first output's probabilities by the best class and its own. */
bool cr_model_gives_top_class(const coracle_model *model);

cr_status cr_find_input(const coracle_model *model, const char *name, int *index, cr_error *err);

#endif
