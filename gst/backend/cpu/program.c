/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "program.h"

#include "edges.h"
#include "pairs.h"
#include "registers.h"
#include "running-sums.h"
#include "widths.h"

#define NO_ARGUMENT ((Argument){ -1 })
#define NOT_YET G_MAXUINT
#define CHUNK GST_CUDA_OPS_CHUNK
#define N_ARGS 3

typedef GstCudaOpsStepFamily Family;
typedef GstCudaOpsMember Member;
typedef GstCudaOpsArgument Argument;

typedef struct {
  guint own, floats, bytes; /* the instructions that give it as it is, and in those types */
  gboolean spread; /* it is read in every cell */
} Source;

typedef enum {
  AS_IT_IS,
  AS_FLOATS,
  AS_BYTES
} Form;

typedef struct {
  GstCudaOpsFamilies families;
  GArray *loops;
  GstCudaOpsEnds *ends;
  Source *sources; /* by family */
  GArray *steps, *instructions;
  guint most_extra_chunks;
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
      type, (Argument){ (gint) self->sources[index].own }, NO_ARGUMENT);
}

/* For a reader whose own values start at the shift @low. */
static Argument
argument_for (Assembler *self, Member member, gint low, Form form)
{
  const Family *family;
  Source *source;
  guint value;

  if (member.family == GST_CUDA_OPS_NO_FAMILY)
    return NO_ARGUMENT;
  family = &self->families.all[member.family];
  source = &self->sources[member.family];
  if (form == AS_FLOATS && source->floats == NOT_YET)
    source->floats = append_cast (self, member.family, family->step.type);
  value = form == AS_FLOATS ? source->floats : form == AS_BYTES ? source->bytes : source->own;
  return (Argument){ (gint) value,
    family->level
        ? 0
        : (low + member.shift - family->low) * gst_cuda_ops_samples[type_of (self, value)].size };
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
  if (loop->follower || loop->follows)
    return loop->follows ? GST_CUDA_OPS_INSTRUCTION_FOLLOW : GST_CUDA_OPS_INSTRUCTION_EXCHANGE;
  return loop->terms ? GST_CUDA_OPS_INSTRUCTION_CHAIN : GST_CUDA_OPS_INSTRUCTION_APPLY;
}

static void
add_arguments (
    Assembler *self, guint index, GstCudaOpsInstruction *instruction, GstCudaOpsStep *step)
{
  const Family *family = &self->families.all[index];
  const GstCudaOpsLoop *loop = loop_of (self, index);
  const Form form = family->type == GST_CUDA_OPS_UINT8 ? AS_BYTES
      : loop->reads_floats                             ? AS_FLOATS
                                                       : AS_IT_IS;

  instruction->n_args = loop->args->len;
  instruction->args = g_new (Argument, loop->args->len);
  for (guint i = 0; i < instruction->n_args; i++) {
    const Member member = g_array_index (loop->args, Member, i);

    instruction->args[i] = argument_for (self, member, family->low,
        i == 0 && instruction->kind == GST_CUDA_OPS_INSTRUCTION_CHOOSE ? AS_FLOATS : form);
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

static void
emit (Assembler *self, guint index)
{
  const Family *family = &self->families.all[index];
  const GstCudaOpsEnds *ends = &self->ends[index];
  Source *source = &self->sources[index];
  GstCudaOpsStep step = family->step;
  GstCudaOpsInstruction instruction = { kind_of (self, index), loop_of (self, index)->routine,
    .extra_chunks = extra_chunks_of (self, family), family->low, family->high,
    .single = !source->spread };

  add_arguments (self, index, &instruction, &step);
  if (step.kind == GST_CUDA_OPS_STEP_LOAD) {
    /* Whole chunks of a shift reach further, and may be read from the frame. */
    instruction.extra_chunks += family->high > family->low;
    instruction.overruns = ends->column_places > 0 && !ends->matter;
    step.at[0].offset += family->low * (gint) step.at[0].scale;
  } else if (ends->matter) {
    instruction.mends = ends->column_places;
  }
  /* A chain of floats rounds its own result. */
  step.type = family->ends_as_bytes && instruction.terms && family->type == step.type
      ? GST_CUDA_OPS_UINT8
      : family->type;
  source->own = source->bytes = append (self, &step, instruction);
  source->floats = family->type == family->step.type ? source->own : NOT_YET;
  if (family->read_as_bytes && step.type != GST_CUDA_OPS_UINT8)
    source->bytes = append_cast (self, index, GST_CUDA_OPS_UINT8);
  if (loop_of (self, index)->follower)
    emit (self, loop_of (self, index)->follower);
}

/* Of the rows of a window, all but the lowest are in the cache already. */
static void
find_leading_loads (GstCudaOpsBlockProgram *self)
{
  const GstCudaOpsStage *stage = self->stage;
  gint lowest[GST_CUDA_OPS_MAX_STAGE_VIEWS];

  for (guint i = 0; i < stage->n_views; i++)
    lowest[i] = G_MININT;
  for (const GstCudaOpsStep *step = stage->steps; step < stage->steps + stage->n_steps; step++) {
    if (step->kind == GST_CUDA_OPS_STEP_LOAD && gst_cuda_ops_load_is_regular (step))
      lowest[step->index] = MAX (lowest[step->index], step->at[1].offset);
  }
  for (guint i = 0; i < stage->n_steps; i++) {
    const GstCudaOpsStep *step = &stage->steps[i];

    self->instructions[i].leads = step->kind == GST_CUDA_OPS_STEP_LOAD && step->offset == 0 &&
        (step->at[0].offset == 0 || self->instructions[i].extra_chunks > 0) &&
        (gint64) step->at[1].offset + MAX (step->at[1].scale, 1) > lowest[step->index];
  }
}

static void
list_loads (GstCudaOpsBlockProgram *self)
{
  self->loads = g_new (guint, self->stage->n_steps);
  for (guint i = 0; i < self->stage->n_steps; i++) {
    if (self->instructions[i].kind == GST_CUDA_OPS_INSTRUCTION_LOAD) {
      self->instructions[i].routine = self->n_loads;
      self->loads[self->n_loads++] = i;
    }
  }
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

/* Makes one value of those of the lanes. */
static guint
emit_merged (Assembler *self, const Member *members, Form form)
{
  Argument result = argument_for (self, members[0], 0, form);
  guint64 done = 0;

  for (guint lane = 0; lane < self->families.lanes; lane++) {
    guint64 mask = 0;

    for (guint i = lane; i < self->families.lanes; i++)
      mask |= (guint64) gst_cuda_ops_member_equal (members[i], members[lane]) << i;
    if (lane > 0 && !(done >> lane & 1)) {
      const Argument other = argument_for (self, members[lane], 0, form);

      result = (Argument){ (gint) append_plain (self,
          (GstCudaOpsInstruction){ GST_CUDA_OPS_INSTRUCTION_MERGE, mask },
          type_of (self, other.value), result, other) };
    }
    done |= mask;
  }
  return emit_result (self, result);
}

static void
emit_store (Assembler *self, const GstCudaOpsStage *stage, GstCudaOpsStore *store)
{
  Member members[GST_CUDA_OPS_MAX_STORE_VALUES] = { { 0 } };
  const Form form = gst_cuda_ops_stores_bytes (stage, store) ? AS_BYTES : AS_FLOATS;

  for (guint i = 0; i < store->n_values; i++)
    members[i] = gst_cuda_ops_families_stored (&self->families, store, i);
  if (self->families.lanes > 1) {
    store->values[0] = emit_merged (self, members, form);
    store->n_values = 1;
    return;
  }
  for (guint i = 0; i < store->n_values; i++)
    store->values[i] = emit_result (self, argument_for (self, members[i], 0, form));
}

static void
emit_reduced (Assembler *self, guint *steps, guint count)
{
  for (guint i = 0; i < count; i++)
    steps[i] =
        emit_result (self, argument_for (self, self->families.of_steps[steps[i]], 0, AS_FLOATS));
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
    .instructions = g_array_new (FALSE, FALSE, sizeof (GstCudaOpsInstruction)) };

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
          !loop_of (&assembler, i)->absorbed && !loop_of (&assembler, i)->follows)
        emit (&assembler, i);
    }
  }
  self->stage = emit_results (&assembler, stage);
  self->instructions = (GstCudaOpsInstruction *) g_array_free (assembler.instructions, FALSE);
  self->lanes = assembler.families.lanes;
  list_loads (self);
  find_leading_loads (self);
  gst_cuda_ops_find_running_sums (self);
  gst_cuda_ops_assign_registers (self, assembler.most_extra_chunks);

  gst_cuda_ops_families_clear (&assembler.families);
  g_array_unref (assembler.loops);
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
  }
  g_free (self->instructions);
  g_free (self->loads);
  g_free (self->stage->steps);
  g_free (self->stage->stores);
  g_free (self->stage->reductions);
  g_free (self->stage);
  g_free (self);
}
