/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "rounds.h"

#include "dots.h"

#define MAX_HELD_BYTES 384

typedef struct {
  const GstCudaOpsVectorisation *vectorisation;
  GstCudaOpsRounds *rounds;
  GHashTable *rows; /* from the offset of a row to its round */
} Search;

/* Puts the step at @index no earlier than @operand. Rows take their turns as they are first used.
 */
static void
follow (Search *self, guint index, const GstCudaOpsStep *operand)
{
  const gpointer row = GINT_TO_POINTER (operand->at[1].offset);
  guint *of_steps = self->rounds->of_steps;
  guint *round = &of_steps[operand - self->vectorisation->stage->steps];

  if (gst_cuda_ops_vectorisation_covers (self->vectorisation, operand)) {
    if (!g_hash_table_contains (self->rows, row))
      g_hash_table_insert (self->rows, row, GUINT_TO_POINTER (g_hash_table_size (self->rows)));
    *round = GPOINTER_TO_UINT (g_hash_table_lookup (self->rows, row));
  }
  of_steps[index] = MAX (of_steps[index], *round);
}

GstCudaOpsRounds *
gst_cuda_ops_rounds_new (const GstCudaOpsVectorisation *vectorisation)
{
  const GstCudaOpsStage *stage = vectorisation->stage;
  g_autoptr (GHashTable) rows = g_hash_table_new (NULL, NULL);
  Search search = { vectorisation,
    g_malloc0 (sizeof (GstCudaOpsRounds) + stage->n_steps * sizeof (guint)), rows };
  const gboolean is_tall = (vectorisation->dots || vectorisation->pairings) &&
      vectorisation->luts->n_tables == 0 &&
      gst_cuda_ops_vectorisation_held_bytes (vectorisation) > MAX_HELD_BYTES;

  for (guint i = 0; is_tall && i < stage->n_steps; i++) {
    const GstCudaOpsStep *step = &stage->steps[i];
    const GstCudaOpsDot *dot = gst_cuda_ops_dot_at (vectorisation, i);

    for (guint j = 0; dot && j < dot->n_terms; j++)
      follow (&search, i, dot->terms[j].load);
    for (guint j = 0; !dot && j < G_N_ELEMENTS (step->args); j++) {
      if (vectorisation->luts->fates[i].computed && step->args[j] != GST_CUDA_OPS_NO_STEP)
        follow (&search, i, &stage->steps[step->args[j]]);
    }
  }
  search.rounds->count = MAX (g_hash_table_size (rows), 1);
  return search.rounds;
}
