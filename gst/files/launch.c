/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "launch.h"

#include <string.h>

#include "packages.h"

#define PAD_SEPARATOR "::"

typedef struct {
  gchar *element, *property, *value;
} Assignment;

struct _CudaOpsLaunch {
  GString *description; /* for the parser, without the assignments */
  GString *line;
  GArray *assignments;
};

static void
assignment_clear (gpointer data)
{
  Assignment *self = data;

  g_free (self->element);
  g_free (self->property);
  g_free (self->value);
}

CudaOpsLaunch *
cudaops_launch_new (void)
{
  CudaOpsLaunch *self = g_new (CudaOpsLaunch, 1);

  *self = (CudaOpsLaunch){ g_string_new (NULL), g_string_new (NULL),
    g_array_new (FALSE, FALSE, sizeof (Assignment)) };
  g_array_set_clear_func (self->assignments, assignment_clear);
  return self;
}

void
cudaops_launch_free (CudaOpsLaunch *self)
{
  g_string_free (self->description, TRUE);
  g_string_free (self->line, TRUE);
  g_array_unref (self->assignments);
  g_free (self);
}

gchar *
cudaops_shell_quote (const gchar *word)
{
  const gsize plain = strspn (word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "%+,-./:=@_");

  return (*word && !word[plain]) || g_str_equal (word, "!") ? g_strdup (word)
                                                            : g_shell_quote (word);
}

void
cudaops_launch_add (CudaOpsLaunch *self, const gchar *format, ...)
{
  g_autofree gchar *text = NULL;
  g_auto (GStrv) words = NULL;
  va_list args;

  va_start (args, format);
  text = g_strdup_vprintf (format, args);
  va_end (args);

  g_string_append_printf (self->description, " %s", text);
  words = g_strsplit (text, " ", -1);
  for (gchar **word = words; *word; word++) {
    g_autofree gchar *quoted = cudaops_shell_quote (*word);

    g_string_append_printf (self->line, " %s", quoted);
  }
}

/* gst-launch-1.0 protects spaces itself. All else passes its lexer, which removes one level of
 * backslashes, and then gst_value_deserialize(), which removes another between quotes.
 * There, version 1.14 takes few other characters. */
static gchar *
escape_for_parser (const gchar *value)
{
  gboolean is_plain = *value && !strchr ("' ", *value) && !g_str_equal (value, "NULL");
  GString *text;

  for (const gchar *at = value; *at; at++)
    is_plain &= !g_ascii_iscntrl (*at) && !strchr ("\"\\", *at);
  if (is_plain)
    return g_strdup (value);

  text = g_string_new ("\\\"");
  for (const gchar *at = value; *at; at++) {
    if (g_ascii_isalnum (*at) || strchr ("_-+/:.", *at))
      g_string_append_c (text, *at);
    else
      g_string_append_printf (text, "\\\\%03o", (guchar) *at);
  }
  return g_string_free (g_string_append (text, "\\\""), FALSE);
}

void
cudaops_launch_set (
    CudaOpsLaunch *self, const gchar *element, const gchar *property, const gchar *value)
{
  const Assignment assignment = { g_strdup (element), g_strdup (property), g_strdup (value) };
  g_autofree gchar *escaped = escape_for_parser (value);
  g_autofree gchar *quoted = cudaops_shell_quote (escaped);

  g_array_append_val (self->assignments, assignment);
  g_string_append_printf (self->line, " %s=%s", property, quoted);
}

const gchar *
cudaops_launch_get_description (const CudaOpsLaunch *self)
{
  return self->description->str;
}

const gchar *
cudaops_launch_get_line (const CudaOpsLaunch *self, GError **error)
{
  for (guint i = 0; i < self->assignments->len; i++) {
    const gchar *value = g_array_index (self->assignments, Assignment, i).value;

    if (!g_utf8_validate (value, -1, NULL)) {
      g_set_error (error, G_CONVERT_ERROR, G_CONVERT_ERROR_ILLEGAL_SEQUENCE,
          "gst-launch-1.0 takes only UTF-8, which '%s' is not.", value);
      return NULL;
    }
  }
  return self->line->str;
}

gboolean
cudaops_launch_check (const CudaOpsLaunch *self, GError **error)
{
  g_auto (GStrv) words = g_strsplit (self->description->str, " ", -1);

  for (gchar **word = words; *word; word++) {
    const gboolean is_element = **word && !(*word)[strspn (*word, G_CSET_a_2_z G_CSET_DIGITS "_")];

    if (is_element && !cudaops_require_element (*word, error))
      return FALSE;
  }
  return TRUE;
}

/* A pad that waits for a decoder has not been requested yet. */
static GstPad *
get_input_pad (GstElement *element, const gchar *name)
{
  GstPad *pad = gst_element_get_static_pad (element, name);

  return pad ? pad
             : gst_element_request_pad (
                   element, gst_element_get_pad_template (element, "sink_%u"), name, NULL);
}

static void
set_property (gpointer object, const gchar *name, const gchar *value)
{
  if (G_IS_PARAM_SPEC_STRING (g_object_class_find_property (G_OBJECT_GET_CLASS (object), name)))
    g_object_set (object, name, value, NULL);
  else
    gst_util_set_object_arg (object, name, value);
}

static void
assign (GstBin *pipeline, const Assignment *assignment)
{
  g_autoptr (GstElement) element = gst_bin_get_by_name (pipeline, assignment->element);
  g_auto (GStrv) path = g_strsplit (assignment->property, PAD_SEPARATOR, 2);
  g_autoptr (GstPad) pad = path[1] ? get_input_pad (element, path[0]) : NULL;

  if (pad)
    set_property (pad, path[1], assignment->value);
  else
    set_property (element, path[0], assignment->value);
}

GstElement *
cudaops_launch_build (const CudaOpsLaunch *self, GError **error)
{
  GstElement *pipeline = cudaops_launch_check (self, error)
      ? gst_parse_launch_full (self->description->str, NULL, GST_PARSE_FLAG_FATAL_ERRORS, error)
      : NULL;

  if (!pipeline)
    return NULL;
  gst_object_ref_sink (pipeline);
  if (!GST_IS_PIPELINE (pipeline)) {
    g_autoptr (GstElement) only = pipeline;

    pipeline = gst_object_ref_sink (gst_pipeline_new (NULL));
    gst_bin_add (GST_BIN (pipeline), only);
  }
  for (guint i = 0; i < self->assignments->len; i++)
    assign (GST_BIN (pipeline), &g_array_index (self->assignments, Assignment, i));
  return pipeline;
}
