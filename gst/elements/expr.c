/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cudaexpr: any formula over up to eight inputs, as one kernel.
 *
 *   gst-launch-1.0 cudaexpr name=e expr="abs(a - prev(a)) * k0" k0=4 ! videoconvert ! autovideosink
 * \ videotestsrc pattern=ball ! video/x-raw,format=GRAY8 ! e.sink_0
 */

#include "base.h"
#include "elements.h"

enum {
  PROP_EXPR = 1,
  PROP_K0,
};

#define GST_TYPE_CUDA_OPS_EXPR (gst_cuda_ops_expr_get_type ())
G_DECLARE_FINAL_TYPE (GstCudaOpsExpr, gst_cuda_ops_expr, GST, CUDA_OPS_EXPR, GstCudaOpsBase)

struct _GstCudaOpsExpr {
  GstCudaOpsBase parent;

  /* Object lock. */
  gchar *text; /* of settings.formula, or before the start one that does not parse */
  gchar *running_text;
  GstCudaOpsFormula *running; /* the formula that last suited the stream */
};

G_DEFINE_TYPE (GstCudaOpsExpr, gst_cuda_ops_expr, GST_TYPE_CUDA_OPS_BASE)

static void
warn_refused (GstCudaOpsBase *base, const GError *error)
{
  gst_cuda_ops_base_post_warning (
      base, "The new expr is refused, and the old one goes on: %s", error->message);
}

static void
set_text (GstCudaOpsExpr *self, const gchar *text)
{
  GstCudaOpsBase *base = &self->parent;
  g_autoptr (GError) error = NULL;
  g_autoptr (GstCudaOpsFormula) formula = gst_cuda_ops_formula_parse (text, &error);
  gboolean refused;

  GST_OBJECT_LOCK (self);
  refused = !formula && base->running;
  if (!refused) {
    GstCudaOpsFormula *old = base->settings.formula;

    base->settings.formula = formula;
    base->settings.table_pads = formula ? formula->table_pads : 0;
    formula = old;
    g_free (self->text);
    self->text = g_strdup (text);
  }
  GST_OBJECT_UNLOCK (self);

  if (refused)
    warn_refused (base, error);
  else
    gst_cuda_ops_base_arm_watchdog (base);
}

static gboolean
check_formula (GstCudaOpsBase *base, GError **error)
{
  GstCudaOpsExpr *self = GST_CUDA_OPS_EXPR (base);
  gboolean ok;

  /* From here on, text that does not parse is refused when it is set. */
  GST_OBJECT_LOCK (self);
  g_clear_pointer (&self->running, gst_cuda_ops_formula_unref);
  base->running = ok = base->settings.formula != NULL;
  if (!ok)
    gst_cuda_ops_formula_parse (self->text, error);
  GST_OBJECT_UNLOCK (self);

  g_prefix_error (error, "expr is not a valid formula: ");
  return ok;
}

static gboolean
formula_tried (GstCudaOpsBase *base, GstCudaOpsFormula *formula, const GError *error)
{
  GstCudaOpsExpr *self = GST_CUDA_OPS_EXPR (base);
  gboolean current, restored;

  GST_OBJECT_LOCK (self);
  current = base->settings.formula == formula;
  restored = error && self->running;
  if (restored && current) {
    gst_cuda_ops_formula_unref (base->settings.formula);
    base->settings.formula = gst_cuda_ops_formula_ref (self->running);
    base->settings.table_pads = self->running->table_pads;
    g_free (self->text);
    self->text = g_strdup (self->running_text);
  } else if (!error && (current || !self->running)) {
    g_clear_pointer (&self->running, gst_cuda_ops_formula_unref);
    self->running = gst_cuda_ops_formula_ref (base->settings.formula);
    g_free (self->running_text);
    self->running_text = g_strdup (self->text);
  }
  GST_OBJECT_UNLOCK (self);

  if (restored) {
    warn_refused (base, error);
    gst_cuda_ops_base_changed (base);
    g_object_notify (G_OBJECT (self), "expr");
  }
  return restored;
}

static void
gst_cuda_ops_expr_set_property (GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  GstCudaOpsExpr *self = GST_CUDA_OPS_EXPR (object);

  if (id == PROP_EXPR) {
    set_text (self, g_value_get_string (value));
  } else {
    GST_OBJECT_LOCK (self);
    self->parent.settings.k[id - PROP_K0] = g_value_get_double (value);
    GST_OBJECT_UNLOCK (self);
  }
  gst_cuda_ops_base_changed (&self->parent);
}

static void
gst_cuda_ops_expr_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  GstCudaOpsExpr *self = GST_CUDA_OPS_EXPR (object);

  GST_OBJECT_LOCK (self);
  if (id == PROP_EXPR)
    g_value_set_string (value, self->text);
  else
    g_value_set_double (value, self->parent.settings.k[id - PROP_K0]);
  GST_OBJECT_UNLOCK (self);
}

static void
gst_cuda_ops_expr_finalize (GObject *object)
{
  GstCudaOpsExpr *self = GST_CUDA_OPS_EXPR (object);

  g_free (self->text);
  g_clear_pointer (&self->running, gst_cuda_ops_formula_unref);
  g_free (self->running_text);
  G_OBJECT_CLASS (gst_cuda_ops_expr_parent_class)->finalize (object);
}

static void
gst_cuda_ops_expr_class_init (GstCudaOpsExprClass *klass)
{
  static const gchar *const names[GST_CUDA_OPS_N_PARAMETERS] = { "k0", "k1", "k2", "k3", "k4", "k5",
    "k6", "k7" };
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GstCudaOpsBaseClass *base_class = &klass->parent_class;

  object_class->set_property = gst_cuda_ops_expr_set_property;
  object_class->get_property = gst_cuda_ops_expr_get_property;
  object_class->finalize = gst_cuda_ops_expr_finalize;
  base_class->check_formula = check_formula;
  base_class->formula_tried = formula_tried;
  gst_cuda_ops_base_class_describe (base_class, "CUDA formula",
      "Any element-wise formula of its inputs, as one kernel on an NVIDIA GPU",
      GST_CUDA_OPS_MAX_FORMULA_INPUTS);

  g_object_class_install_property (object_class, PROP_EXPR,
      g_param_spec_string ("expr", "Formula", "The formula, in which a to h are sink_0 to sink_7",
          NULL, GST_CUDA_OPS_PARAM_PLAYING));
  for (guint i = 0; i < G_N_ELEMENTS (names); i++) {
    g_object_class_install_property (object_class, PROP_K0 + i,
        g_param_spec_double (names[i], names[i],
            "A number for the formula; changing it compiles nothing", -G_MAXDOUBLE, G_MAXDOUBLE, 0,
            GST_CUDA_OPS_PARAM_PLAYING | GST_PARAM_CONTROLLABLE));
  }
}

static void
gst_cuda_ops_expr_init (GstCudaOpsExpr *self)
{
}

gboolean
gst_cuda_ops_register_expr (GstPlugin *plugin)
{
  return gst_element_register (plugin, "cudaexpr", GST_RANK_NONE, GST_TYPE_CUDA_OPS_EXPR);
}
