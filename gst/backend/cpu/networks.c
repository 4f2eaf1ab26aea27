/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "networks.h"

#define N_SETS GST_CUDA_OPS_NETWORK_SETS
#define NO_SET N_SETS

typedef GstCudaOpsStepFamily Family;
typedef GstCudaOpsMember Member;
typedef GstCudaOpsMove Move;

/* An input, or what a comparison gives. */
typedef struct Wire Wire;
struct Wire {
  Wire *args[2];
  Wire *partner; /* the other extreme of those, or NULL */
  gboolean is_max, is_done, is_result;
  guint n_reads; /* that are still to come */
  guint set;
  gboolean in_memory;
  Move place; /* there */
};

typedef struct {
  GstCudaOpsNetwork network;
  Wire *sets[N_SETS];
  guint ages[N_SETS]; /* the number of moves when each was last filled */
  GArray *free_spills;
} Router;

/* Wires */

static gint64
key_of (guint32 high, guint32 low)
{
  return (gint64) ((guint64) high << 32 | low);
}

/* What @table has for @key. If nothing, it now has @wire. */
static Wire *
intern (GHashTable *table, gint64 key, Wire *wire)
{
  Wire *known = g_hash_table_lookup (table, &key);
  gint64 *copy;

  if (known)
    return known;
  copy = g_new (gint64, 1);
  *copy = key;
  g_hash_table_insert (table, copy, wire);
  return wire;
}

/* The first @count of @wires become those of @members, and the inputs follow. */
static void
connect_wires (
    GstCudaOpsNetwork *network, const Family *all, const guint *members, guint count, Wire *wires)
{
  g_autoptr (GHashTable) by_place =
      g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, NULL);
  g_autoptr (GHashTable) by_args =
      g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, NULL);

  for (Wire *wire = wires; wire < wires + count; wire++) {
    const Family *family = &all[members[wire - wires]];
    Wire *other;

    *wire = (Wire){ .is_max = family->step.op == GST_CUDA_OPS_OP_MAX, .set = NO_SET };
    for (guint i = 0; i < 2; i++) {
      const Member arg =
          gst_cuda_ops_member_argument (all, (Member){ family - all, family->low }, i);
      Wire *input = wires + count + network->inputs->len;

      wire->args[i] = intern (by_place, key_of (arg.family, arg.shift), input);
      if (wire->args[i] == input) {
        *input =
            (Wire){ .set = NO_SET, .in_memory = TRUE, .place.value = (gint) network->inputs->len };
        g_array_append_val (network->inputs, arg);
      }
      wire->args[i]->n_reads++;
    }
    intern (by_place, key_of (family - all, family->low), wire);
    other = intern (by_args, key_of (wire->args[0] - wires, wire->args[1] - wires), wire);
    if (other->is_max != wire->is_max && !other->partner && wire->args[0] != wire->args[1])
      other->partner = wire;
  }
}

/* Registers */

static void
add_move (Router *self, GstCudaOpsMoveKind kind, guint set, guint other, Move place)
{
  place.code = GST_CUDA_OPS_MOVE_CODE (kind, set, other);
  g_array_append_val (self->network.moves, place);
}

static void
store (Router *self, Wire *wire, Move place)
{
  wire->in_memory = TRUE;
  wire->place = place;
  add_move (self, GST_CUDA_OPS_MOVE_STORE, wire->set, wire->set, place);
}

static guint
take_spill (Router *self)
{
  GArray *spare = self->free_spills;
  const guint spill =
      spare->len > 0 ? g_array_index (spare, guint, spare->len - 1) : self->network.n_spills++;

  g_array_set_size (spare, MAX (spare->len, 1) - 1);
  return spill;
}

/* Empties @set, and keeps what it had if that is read again. */
static void
vacate (Router *self, guint set)
{
  Wire *wire = g_steal_pointer (&self->sets[set]);

  if (wire && wire->n_reads > 0 && !wire->in_memory) {
    store (self, wire,
        (Move){ .value = GST_CUDA_OPS_SPILLED, take_spill (self) * GST_CUDA_OPS_SPILL_BYTES });
  }
  if (wire)
    wire->set = NO_SET;
}

static void
occupy (Router *self, guint set, Wire *wire)
{
  self->sets[set] = wire;
  self->ages[set] = self->network.moves->len;
  wire->set = set;
}

/* Into an empty set, or else the oldest but for that of the @other. */
static void
load (Router *self, Wire *wire, const Wire *other)
{
  guint best = other->set == 0;

  if (wire->set != NO_SET)
    return;
  for (guint set = 0; set < N_SETS && self->sets[best]; set++) {
    if (set != other->set && (!self->sets[set] || self->ages[set] < self->ages[best]))
      best = set;
  }
  vacate (self, best);
  add_move (self, GST_CUDA_OPS_MOVE_LOAD, best, best, wire->place);
  occupy (self, best, wire);
}

/* Frees what @wire takes, if nothing reads it any more. */
static void
release (Router *self, Wire *wire)
{
  if (wire->n_reads > 0)
    return;
  if (wire->set != NO_SET)
    vacate (self, wire->set);
  if (wire->in_memory && wire->place.value == GST_CUDA_OPS_SPILLED)
    g_array_append_vals (
        self->free_spills, &(guint){ wire->place.bytes / GST_CUDA_OPS_SPILL_BYTES }, 1);
  wire->in_memory = FALSE;
}

static void
finish (Router *self, Wire *wire, guint set)
{
  occupy (self, set, wire);
  wire->is_done = TRUE;
  if (wire->is_result)
    store (self, wire, wire->place);
  release (self, wire);
}

/* It takes the set of an argument, and at best of one that is not read again. */
static void
compare (Router *self, Wire *wire)
{
  const gboolean swaps = wire->args[1]->set != NO_SET &&
      (wire->args[0]->set == NO_SET || wire->args[0]->n_reads > wire->args[1]->n_reads);
  Wire *a = wire->args[swaps], *b = wire->args[!swaps];
  guint set, other;

  load (self, a, b);
  set = a->set;
  other = b->set;
  a->n_reads--;
  b->n_reads--;
  vacate (self, set);
  if (other != set) {
    add_move (self, wire->is_max ? GST_CUDA_OPS_MOVE_MAX : GST_CUDA_OPS_MOVE_MIN, set,
        other == NO_SET ? set : other, other == NO_SET ? b->place : (Move){ .value = -1 });
  }
  release (self, a);
  release (self, b);
  finish (self, wire, set);
}

static void
exchange (Router *self, Wire *low, Wire *high)
{
  Wire *a = low->args[0], *b = low->args[1];
  guint first, second;

  load (self, a, b);
  load (self, b, a);
  first = MIN (a->set, b->set);
  second = MAX (a->set, b->set);
  a->n_reads -= 2;
  b->n_reads -= 2;
  vacate (self, first);
  vacate (self, second);
  add_move (self, GST_CUDA_OPS_MOVE_EXCHANGE, first, second, (Move){ .value = -1 });
  release (self, a);
  release (self, b);
  finish (self, low, first);
  finish (self, high, second);
}

GstCudaOpsNetwork
gst_cuda_ops_network_of (const GstCudaOpsFamilies *families, const guint *members, guint count)
{
  g_autofree Wire *wires = g_new (Wire, 3 * (gsize) count);
  g_autoptr (GArray) free_spills = g_array_new (FALSE, FALSE, sizeof (guint));
  Router self = { { g_array_new (FALSE, FALSE, sizeof (Move)),
                      g_array_new (FALSE, FALSE, sizeof (Member)),
                      g_array_new (FALSE, FALSE, sizeof (guint)) },
    .free_spills = free_spills };

  connect_wires (&self.network, families->all, members, count, wires);
  for (guint i = 0; i < count; i++) {
    const Family *family = &families->all[members[i]];

    wires[i].is_result = family->kept || family->n_readers > wires[i].n_reads;
    wires[i].place.value = (gint) (self.network.inputs->len + self.network.results->len);
    if (wires[i].is_result)
      g_array_append_val (self.network.results, members[i]);
  }
  for (Wire *wire = wires; wire < wires + count; wire++) {
    if (wire->partner)
      exchange (&self, wire->is_max ? wire->partner : wire, wire->is_max ? wire : wire->partner);
    else if (!wire->is_done)
      compare (&self, wire);
  }
  return self.network;
}

void
gst_cuda_ops_network_clear (GstCudaOpsNetwork *self)
{
  g_array_unref (self->moves);
  g_array_unref (self->inputs);
  g_array_unref (self->results);
}
