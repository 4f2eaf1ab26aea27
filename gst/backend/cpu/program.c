/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "program.h"

#include "edges.h"
#include "networks.h"
#include "pairs.h"
#include "registers.h"
#include "running-sums.h"
#include "widths.h"

#define NO_ARGUMENT ((Argument){ -1 })
#define NOT_YET (-1)
#define ANY_TYPE GST_CUDA_OPS_N_SAMPLE_TYPES
#define CHUNK GST_CUDA_OPS_CHUNK
#define N_ARGS 3

typedef GstCudaOpsStepFamily Family;
typedef GstCudaOpsMember Member;
typedef GstCudaOpsArgument Argument;

typedef struct {
  gint as[ANY_TYPE + 1]; /* the instructions that give it in each type, and as it is */
  gboolean waits; /* for the pass of its network */
  gboolean spread; /* it is read in every cell */
} Source;

typedef struct {
  GstCudaOpsFamilies families;
  GArray *loops;
  GstCudaOpsEnds *ends;
  Source *sources; /* by family */
  GArray *steps, *instructions;
  GArray *waiting; /* those families */
  guint most_extra_chunks, n_spills;
} Assembler;

static const GstCudaOpsLoop *
loop_of (const Assembler *self, guint family)
{
  return &g_array_index (self->loops, GstCudaOpsLoop, family);
}

static guint
count_extra_chunks (const Family *family)
{
  return (family->high - family->low + CHUNK - 1) / CHUNK;
}

/* A load takes only the first cell of a coordinate that is level, a chain that of a weight, and a
 * choice that of such a condition. */
static void
find_spread (Assembler *self)
{
  for (guint i = self->families.count; i-- > 0;) {
    const Family *family = &self->families.all[i];
    const GstCudaOpsLoop *loop = loop_of (self, i);
    const gboolean takes_one =
        loop->terms || gst_cuda_ops_family_chooses_row (self->families.all, family);

    self->sources[i].spread |= !family->level || family->steady || family->kept;
    self->most_extra_chunks = MAX (self->most_extra_chunks, count_extra_chunks (family));
    for (guint j = 0; family->step.kind == GST_CUDA_OPS_STEP_OP && j < loop->args->len; j++) {
      const guint arg = g_array_index (loop->args, Member, j).family;

      if (arg != GST_CUDA_OPS_NO_FAMILY && !loop->absorbed && !(takes_one && j % N_ARGS == 0))
        self->sources[arg].spread |= self->sources[i].spread;
    }
  }
}

/* Instructions */

static GstCudaOpsSampleType
type_of (const Assembler *self, guint value)
{
  return g_array_index (self->steps, GstCudaOpsStep, value).type;
}

/* It takes the arguments of @instruction. */
static guint
append (Assembler *self, const GstCudaOpsStep *step, GstCudaOpsInstruction instruction)
{
  instruction.type = step->type;
  g_array_append_vals (self->steps, step, 1);
  g_array_append_val (self->instructions, instruction);
  return self->steps->len - 1;
}

/* One that stands for no step. */
static guint
append_plain (Assembler *self, GstCudaOpsInstruction instruction, GstCudaOpsSampleType type,
    Argument first, Argument second)
{
  instruction.n_args = N_ARGS;
  instruction.args = g_new (Argument, N_ARGS);
  instruction.args[0] = first;
  instruction.args[1] = second;
  instruction.args[2] = NO_ARGUMENT;
  return append (
      self, &(GstCudaOpsStep){ .kind = GST_CUDA_OPS_STEP_OP, .type = type }, instruction);
}

static guint
extra_chunks_of (const Assembler *self, const Family *family)
{
  return family->level ? self->most_extra_chunks : count_extra_chunks (family);
}

static guint
append_cast (Assembler *self, guint index, GstCudaOpsSampleType type)
{
  const Family *family = &self->families.all[index];

  return append_plain (self,
      (GstCudaOpsInstruction){ GST_CUDA_OPS_INSTRUCTION_CAST, family->fraction_bits,
          .extra_chunks = extra_chunks_of (self, family) },
      type, (Argument){ self->sources[index].as[ANY_TYPE] }, NO_ARGUMENT);
}

/* For a reader whose own values start at the shift @low. */
static Argument
argument_for (Assembler *self, Member member, gint low, GstCudaOpsSampleType type)
{
  const Family *family;
  gint *value;

  if (member.family == GST_CUDA_OPS_NO_FAMILY)
    return NO_ARGUMENT;
  family = &self->families.all[member.family];
  value = &self->sources[member.family].as[type];
  if (*value == NOT_YET)
    *value = (gint) append_cast (self, member.family, type);
  return (Argument){ *value,
    family->level
        ? 0
        : (low + member.shift - family->low) * gst_cuda_ops_samples[type_of (self, *value)].size };
}

static Argument
argument_as_planned (Assembler *self, Member member, gint low)
{
  return member.family == GST_CUDA_OPS_NO_FAMILY
      ? NO_ARGUMENT
      : argument_for (self, member, low, self->families.all[member.family].step.type);
}

static GstCudaOpsInstructionKind
kind_of (const Assembler *self, guint index)
{
  const Family *family = &self->families.all[index];
  const GstCudaOpsLoop *loop = loop_of (self, index);

  if (family->step.kind == GST_CUDA_OPS_STEP_LOAD)
    return GST_CUDA_OPS_INSTRUCTION_LOAD;
  if (family->step.kind != GST_CUDA_OPS_STEP_OP)
    return GST_CUDA_OPS_INSTRUCTION_STEP;
  if (gst_cuda_ops_step_is_cast (&family->step))
    return GST_CUDA_OPS_INSTRUCTION_CAST;
  if (gst_cuda_ops_family_chooses_row (self->families.all, family))
    return GST_CUDA_OPS_INSTRUCTION_CHOOSE;
  return loop->terms ? GST_CUDA_OPS_INSTRUCTION_CHAIN : GST_CUDA_OPS_INSTRUCTION_APPLY;
}

static void
add_arguments (
    Assembler *self, guint index, GstCudaOpsInstruction *instruction, GstCudaOpsStep *step)
{
  const Family *family = &self->families.all[index];
  const GstCudaOpsLoop *loop = loop_of (self, index);
  const GstCudaOpsSampleType type = family->type == GST_CUDA_OPS_UINT8 ? family->type : ANY_TYPE;

  instruction->n_args = loop->args->len;
  instruction->args = g_new (Argument, loop->args->len);
  for (guint i = 0; i < instruction->n_args; i++) {
    const Member member = g_array_index (loop->args, Member, i);

    instruction->args[i] =
        loop->reads_floats || (i == 0 && instruction->kind == GST_CUDA_OPS_INSTRUCTION_CHOOSE)
        ? argument_as_planned (self, member, family->low)
        : argument_for (self, member, family->low, type);
    if (step->kind != GST_CUDA_OPS_STEP_OP && member.family != GST_CUDA_OPS_NO_FAMILY) {
      step->at[i].value = instruction->args[i].value;
      instruction->level_args |= self->families.all[member.family].level << i;
    }
  }
  if (loop->terms)
    instruction->terms = g_new (GstCudaOpsChainTerm, loop->terms->len);
  for (guint i = 0; loop->terms && i < loop->terms->len; i++)
    instruction->terms[i] = g_array_index (loop->terms, GstCudaOpsChainTerm, i);
}

static GstCudaOpsInstruction
instruction_for (const Assembler *self, guint index, GstCudaOpsInstructionKind kind, guint routine)
{
  const Family *family = &self->families.all[index];
  const GstCudaOpsEnds *ends = &self->ends[index];

  return (GstCudaOpsInstruction){ kind, routine, .extra_chunks = extra_chunks_of (self, family),
    family->low, ends->low, ends->high, .single = !self->sources[index].spread,
    .mends = ends->matter && kind != GST_CUDA_OPS_INSTRUCTION_LOAD ? ends->column_places : 0 };
}

/* Notes that the instruction @value gives the family at @index, and casts that for its readers. */
static void
provide (Assembler *self, guint index, guint value)
{
  gint *as = self->sources[index].as;

  for (guint type = 0; type < ANY_TYPE; type++)
    as[type] = NOT_YET;
  as[ANY_TYPE] = as[type_of (self, value)] = (gint) value;
  GST_CUDA_OPS_FOR_EACH_BIT (type, self->families.all[index].read_as)
    argument_for (self, (Member){ index }, 0, type);
}

static void
emit (Assembler *self, guint index)
{
  const Family *family = &self->families.all[index];
  const GstCudaOpsEnds *ends = &self->ends[index];
  GstCudaOpsStep step = family->step;
  GstCudaOpsInstruction instruction =
      instruction_for (self, index, kind_of (self, index), loop_of (self, index)->routine);

  add_arguments (self, index, &instruction, &step);
  if (step.kind == GST_CUDA_OPS_STEP_LOAD) {
    /* Whole chunks of a shift reach further, and may be read from the frame. */
    instruction.extra_chunks += family->high > family->low;
    instruction.overruns = ends->column_places > 0 && !ends->matter;
    step.at[0].offset += family->low * (gint) step.at[0].scale;
  }
  /* A chain rounds its own result. */
  step.type = family->ends_as_bytes && instruction.terms ? GST_CUDA_OPS_UINT8 : family->type;
  provide (self, index, append (self, &step, instruction));
}

/* Networks */

/* The last result is the instruction that runs it. */
static void
emit_network (Assembler *self, const guint *members, guint count)
{
  g_auto (GstCudaOpsNetwork) network = gst_cuda_ops_network_of (&self->families, members, count);
  const GstCudaOpsStep step = { .kind = GST_CUDA_OPS_STEP_OP,
    .type = self->families.all[*members].type };
  const guint n_inputs = network.inputs->len, n_results = network.results->len;
  const guint *results = (gconstpointer) network.results->data;
  GstCudaOpsInstruction pass = instruction_for (
      self, results[n_results - 1], GST_CUDA_OPS_INSTRUCTION_NETWORK, n_results - 1);
  guint first;

  pass.n_args = n_inputs;
  pass.args = g_new (Argument, n_inputs);
  for (guint i = 0; i < n_inputs; i++)
    pass.args[i] = argument_for (self, g_array_index (network.inputs, Member, i), 0, step.type);
  first = self->steps->len;
  pass.n_moves = network.moves->len;
  pass.moves = g_new (GstCudaOpsMove, pass.n_moves);
  for (guint i = 0; i < pass.n_moves; i++) {
    const GstCudaOpsMove move = g_array_index (network.moves, GstCudaOpsMove, i);
    const Argument place = move.value < 0 ? (Argument){ move.value, move.bytes }
        : (guint) move.value < n_inputs   ? pass.args[move.value]
                                          : (Argument){ (gint) (first + move.value - n_inputs) };

    pass.moves[i] = (GstCudaOpsMove){ move.code, place.value, place.bytes };
  }
  for (guint i = 0; i + 1 < n_results; i++)
    append (self, &step, instruction_for (self, results[i], GST_CUDA_OPS_INSTRUCTION_RESERVE, 0));
  append (self, &step, pass);
  for (guint i = 0; i < n_results; i++)
    provide (self, results[i], first + i);
  self->n_spills = MAX (self->n_spills, network.n_spills);
}

/* Comparisons of one rank share a pass, and read none of a lower rank: what is read covers the
 * places of its reader, and its ends are mended before they count. */
static gint
rank_of (const Assembler *self, guint index)
{
  const Family *family = &self->families.all[index];

  return (2 * (family->high - family->low) + (self->ends[index].column_places > 0)) * ANY_TYPE +
      (gint) family->type;
}

static gint
compare_ranks (gconstpointer a, gconstpointer b, gpointer self)
{
  return rank_of (self, *(const guint *) b) - rank_of (self, *(const guint *) a);
}

static void
emit_waiting (Assembler *self)
{
  const guint *waiting = (gconstpointer) self->waiting->data;

  g_array_sort_with_data (self->waiting, compare_ranks, self);
  for (guint first = 0, end = 0; first < self->waiting->len; first = end) {
    while (end < self->waiting->len && compare_ranks (waiting + first, waiting + end, self) == 0)
      self->sources[waiting[end++]].waits = FALSE;
    emit_network (self, waiting + first, end - first);
  }
  g_array_set_size (self->waiting, 0);
}

/* Comparisons wait for each other until something else reads one. */
static void
emit_or_wait (Assembler *self, guint index)
{
  const GArray *args = loop_of (self, index)->args;

  if (gst_cuda_ops_family_compares (&self->families.all[index])) {
    self->sources[index].waits = TRUE;
    g_array_append_val (self->waiting, index);
    return;
  }
  for (guint i = 0; i < args->len; i++) {
    const guint arg = g_array_index (args, Member, i).family;

    if (arg != GST_CUDA_OPS_NO_FAMILY && self->sources[arg].waits)
      emit_waiting (self);
  }
  emit (self, index);
}

/* Loads */

/* Of the rows of a window, all but the lowest are in the cache already. */
static gboolean
leads (const GstCudaOpsBlockProgram *program, guint index)
{
  const GstCudaOpsStep *steps = program->stage->steps, *load = &steps[program->loads[index]];

  if (!gst_cuda_ops_load_is_regular (load))
    return FALSE;
  for (guint i = 0; i < program->n_loads; i++) {
    const GstCudaOpsStep *other = &steps[program->loads[i]];
    const gint64 below = (gint64) other->at[1].offset - load->at[1].offset;

    if (other->index == load->index && other->at[2].offset == load->at[2].offset &&
        gst_cuda_ops_load_is_regular (other) &&
        (below >= MAX (load->at[1].scale, 1) || (below == 0 && i < index)))
      return FALSE;
  }
  return TRUE;
}

static void
list_loads (GstCudaOpsBlockProgram *self)
{
  self->loads = g_new0 (guint, self->stage->n_steps);
  for (guint i = 0; i < self->stage->n_steps; i++) {
    if (self->instructions[i].kind == GST_CUDA_OPS_INSTRUCTION_LOAD) {
      self->instructions[i].routine = self->n_loads;
      self->loads[self->n_loads++] = i;
    }
  }
  for (guint i = 0; i < self->n_loads; i++)
    self->instructions[self->loads[i]].leads = leads (self, i);
}

static gboolean
is_one_pass (const GstCudaOpsBlockProgram *self)
{
  const GstCudaOpsStage *stage = self->stage;
  gboolean is = stage->n_stores == 1 && stage->turns == 0 && self->n_steady == 0 &&
      self->n_loads + 1 == stage->n_steps &&
      self->instructions[self->n_loads].kind == GST_CUDA_OPS_INSTRUCTION_APPLY;

  for (guint i = 0; is && i < self->n_loads; i++)
    is = self->instructions[i].extra_chunks == 0;
  return is;
}

/* Results */

static guint
emit_result (Assembler *self, Argument result)
{
  return result.bytes == 0
      ? (guint) result.value
      : append_plain (self, (GstCudaOpsInstruction){ GST_CUDA_OPS_INSTRUCTION_ALIAS },
            type_of (self, result.value), result, NO_ARGUMENT);
}

/* For samples of @type in so many @lanes, of which some are @chosen. */
static guint8 *
make_mask (GstCudaOpsSampleType type, guint lanes, guint64 chosen)
{
  guint8 *mask = g_malloc (GST_CUDA_OPS_MASK_BYTES);

  for (guint i = 0; i < GST_CUDA_OPS_MASK_BYTES; i++)
    mask[i] = -(chosen >> i / gst_cuda_ops_samples[type].size % lanes & 1);
  return mask;
}

/* Makes one value of those of the lanes. */
static guint
emit_merged (Assembler *self, const Member *members, GstCudaOpsSampleType type)
{
  Argument result = argument_for (self, members[0], 0, type);
  guint64 done = 0;

  for (guint lane = 0; lane < self->families.lanes; lane++) {
    guint64 mask = 0;

    for (guint i = lane; i < self->families.lanes; i++)
      mask |= (guint64) gst_cuda_ops_member_equal (members[i], members[lane]) << i;
    if (lane > 0 && !(done >> lane & 1)) {
      const Argument other = argument_for (self, members[lane], 0, type);

      result = (Argument){ (gint) append_plain (self,
          (GstCudaOpsInstruction){ GST_CUDA_OPS_INSTRUCTION_MERGE,
              .mask = make_mask (type, self->families.lanes, mask) },
          type, result, other) };
    }
    done |= mask;
  }
  return emit_result (self, result);
}

static void
emit_store (Assembler *self, const GstCudaOpsStage *stage, GstCudaOpsStore *store)
{
  Member members[GST_CUDA_OPS_MAX_STORE_VALUES] = { { 0 } };
  const GstCudaOpsSampleType type = gst_cuda_ops_stored_type (&self->families, stage, store);

  for (guint i = 0; i < store->n_values; i++)
    members[i] = gst_cuda_ops_families_stored (&self->families, store, i);
  if (self->families.lanes > 1) {
    store->values[0] = emit_merged (self, members, type);
    store->n_values = 1;
    return;
  }
  for (guint i = 0; i < store->n_values; i++)
    store->values[i] = emit_result (self, argument_for (self, members[i], 0, type));
}

static void
emit_reduced (Assembler *self, guint *steps, guint count)
{
  for (guint i = 0; i < count; i++)
    steps[i] = emit_result (self, argument_as_planned (self, self->families.of_steps[steps[i]], 0));
}

static GstCudaOpsStage *
emit_results (Assembler *self, const GstCudaOpsStage *stage)
{
  GstCudaOpsStage *own = g_new (GstCudaOpsStage, 1);

  *own = *stage;
  own->stores = g_new (GstCudaOpsStore, stage->n_stores);
  own->reductions = g_new (GstCudaOpsReduction, stage->n_reductions);
  for (guint i = 0; i < stage->n_stores; i++) {
    own->stores[i] = stage->stores[i];
    emit_store (self, stage, &own->stores[i]);
  }
  for (guint i = 0; i < stage->n_reductions; i++) {
    GstCudaOpsReduction *reduction = &own->reductions[i];

    *reduction = stage->reductions[i];
    emit_reduced (self, reduction->values, reduction->n_values);
    emit_reduced (self, &reduction->origin, reduction->origin != GST_CUDA_OPS_NO_STEP);
  }
  own->n_steps = self->steps->len;
  own->steps = (GstCudaOpsStep *) g_array_free (self->steps, FALSE);
  return own;
}

GstCudaOpsBlockProgram *
gst_cuda_ops_block_program_new (const GstCudaOpsStage *stage)
{
  GstCudaOpsBlockProgram *self = g_new0 (GstCudaOpsBlockProgram, 1);
  Assembler assembler = { .steps = g_array_new (FALSE, FALSE, sizeof (GstCudaOpsStep)),
    .instructions = g_array_new (FALSE, FALSE, sizeof (GstCudaOpsInstruction)),
    .waiting = g_array_new (FALSE, FALSE, sizeof (guint)) };

  gst_cuda_ops_families_init (&assembler.families, stage);
  gst_cuda_ops_choose_widths (&assembler.families, stage);
  assembler.loops = gst_cuda_ops_find_chains (&assembler.families);
  gst_cuda_ops_pair_loops (&assembler.families, assembler.loops);
  assembler.ends = gst_cuda_ops_find_ends (&assembler.families, assembler.loops, stage);
  assembler.sources = g_new0 (Source, assembler.families.count);
  find_spread (&assembler);

  for (gint steady = TRUE; steady >= FALSE; steady--) {
    self->n_steady = assembler.steps->len;
    for (guint i = 0; i < assembler.families.count; i++) {
      const Family *family = &assembler.families.all[i];

      if (family->steady == steady && (family->n_readers > 0 || family->kept) &&
          !loop_of (&assembler, i)->absorbed)
        emit_or_wait (&assembler, i);
    }
  }
  emit_waiting (&assembler);
  self->stage = emit_results (&assembler, stage);
  self->instructions = (GstCudaOpsInstruction *) g_array_free (assembler.instructions, FALSE);
  self->n_spills = assembler.n_spills;
  self->lanes = assembler.families.lanes;
  list_loads (self);
  self->is_one_pass = is_one_pass (self);
  gst_cuda_ops_find_running_sums (self);
  gst_cuda_ops_assign_registers (self, assembler.most_extra_chunks);

  gst_cuda_ops_families_clear (&assembler.families);
  g_array_unref (assembler.loops);
  g_array_unref (assembler.waiting);
  g_free (assembler.ends);
  g_free (assembler.sources);
  return self;
}

void
gst_cuda_ops_block_program_free (GstCudaOpsBlockProgram *self)
{
  for (guint i = 0; i < self->stage->n_steps; i++) {
    g_free (self->instructions[i].args);
    g_free (self->instructions[i].terms);
    g_free (self->instructions[i].moves);
    g_free (self->instructions[i].mask);
  }
  g_free (self->instructions);
  g_free (self->loads);
  g_free (self->stage->steps);
  g_free (self->stage->stores);
  g_free (self->stage->reductions);
  g_free (self->stage);
  g_free (self);
}
