/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "options.h"

#include <stdio.h>
#include <string.h>

#define HELP_WIDTH 80

#define SUMMARY \
  "Computes FORMULA for each value, pixel or sample of the inputs, which it calls a to h.\n" \
  "An input is a .npy or raw file, a picture, sound, video, a camera, a URI, or - for\n" \
  "standard input.\n\n" \
  "  cudaops \"a + b\" x.npy y.npy -o z.npy\n" \
  "  cudaops \"a + 2 * (a - blur(a, 2))\" in.mp4 -o out.mp4\n" \
  "  cudaops --report \"worst = max(abs(a - b))\" old.npy new.npy"

typedef struct {
  CudaOpsOptions *options;
  GOptionContext *context;
  GArray *entries; /* of every group */
  GStringChunk *texts;
  gboolean help, version;
} Parser;

/* Properties */

/* Those of GStreamer's base classes are left out. */
static gboolean
is_option (const GParamSpec *spec)
{
  return spec && (spec->flags & G_PARAM_WRITABLE) &&
      g_str_has_prefix (g_type_name (spec->owner_type), "GstCudaOps");
}

static GParamSpec *
find_in_class (GObjectClass *klass, const gchar *name)
{
  GParamSpec *spec = g_object_class_find_property (klass, name);

  return is_option (spec) ? spec : NULL;
}

/* @input is -1 for a property of the element. That of a pad with no letter is the first input's. */
static GParamSpec *
find_property (const CudaOpsOptions *self, const gchar *option, gint *input)
{
  const gchar *name = option + strspn (option, "-");
  GParamSpec *spec;

  if (g_str_equal (option, "-f") || g_str_equal (option, "-r"))
    name = *name == 'f' ? "location" : "report";
  *input = -1;
  spec = find_in_class (self->element_class, name);
  if (spec)
    return spec;

  *input = 0;
  if (*name >= 'a' && *name < 'a' + CUDAOPS_MAX_INPUTS && name[1] == '-') {
    *input = *name - 'a';
    name += 2;
  }
  return find_in_class (self->pad_class, name);
}

static gchar *
describe_values (const GParamSpec *spec)
{
  GString *text;

  if (G_IS_PARAM_SPEC_BOOLEAN (spec))
    return g_strdup ("true, false");
  if (G_IS_PARAM_SPEC_INT (spec)) {
    return g_strdup_printf (
        "%d to %d", G_PARAM_SPEC_INT (spec)->minimum, G_PARAM_SPEC_INT (spec)->maximum);
  }
  if (G_IS_PARAM_SPEC_UINT (spec)) {
    return g_strdup_printf (
        "%u to %u", G_PARAM_SPEC_UINT (spec)->minimum, G_PARAM_SPEC_UINT (spec)->maximum);
  }
  if (G_IS_PARAM_SPEC_DOUBLE (spec) && G_PARAM_SPEC_DOUBLE (spec)->maximum < G_MAXDOUBLE) {
    return g_strdup_printf (
        "%g to %g", G_PARAM_SPEC_DOUBLE (spec)->minimum, G_PARAM_SPEC_DOUBLE (spec)->maximum);
  }
  if (!G_IS_PARAM_SPEC_ENUM (spec))
    return g_strdup ("a number");

  text = g_string_new (NULL);
  for (const GEnumValue *value = G_PARAM_SPEC_ENUM (spec)->enum_class->values; value->value_nick;
       value++)
    g_string_append_printf (text, "%s%s", text->len ? ", " : "", value->value_nick);
  return g_string_free (text, FALSE);
}

static gboolean
is_valid (GParamSpec *spec, const gchar *text)
{
  g_auto (GValue) value = G_VALUE_INIT;

  g_value_init (&value, spec->value_type);
  return G_IS_PARAM_SPEC_STRING (spec) ||
      (*text && gst_value_deserialize (&value, text) && !g_param_value_validate (spec, &value));
}

static gboolean
take_property (const gchar *option, const gchar *value, gpointer data, GError **error)
{
  CudaOpsOptions *self = data;
  gint input;
  GParamSpec *spec = find_property (self, option, &input);

  if (!is_valid (spec, value)) {
    g_autofree gchar *values = describe_values (spec);

    g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, "%s takes %s; not '%s'.", option,
        values, value);
    return FALSE;
  }
  g_hash_table_insert (input < 0 ? self->properties : self->inputs[input].properties,
      (gpointer) spec->name, g_strdup (value));
  return TRUE;
}

/* Entries */

static const gchar *
keep (Parser *parser, gchar *text)
{
  const gchar *kept = g_string_chunk_insert (parser->texts, text);

  g_free (text);
  return kept;
}

static gchar *
wrap (const gchar *text, guint indent)
{
  g_auto (GStrv) words = g_strsplit (text, " ", -1);
  GString *lines = g_string_new (NULL);
  gsize column = indent;

  for (gchar **word = words; *word; word++) {
    if (word > words && column + 1 + strlen (*word) > HELP_WIDTH) {
      g_string_append_printf (lines, "\n%*s", indent, "");
      column = indent;
    } else if (word > words) {
      g_string_append_c (lines, ' ');
      column++;
    }
    g_string_append (lines, *word);
    column += strlen (*word);
  }
  return g_string_free (lines, FALSE);
}

/* GOption puts all descriptions in one column, which the longest option would push to the edge. */
static const gchar *
describe (Parser *parser, const gchar *text)
{
  g_autofree gchar *wrapped = wrap (text, 8);

  return keep (parser, g_strdup_printf ("\n%8s%s", "", wrapped));
}

static void
add_entry (Parser *parser, GOptionGroup *group, GOptionEntry entry)
{
  if (entry.description)
    entry.description = describe (parser, entry.description);
  g_option_group_add_entries (group, (GOptionEntry[]){ entry, { NULL } });
  g_array_append_val (parser->entries, entry);
}

static GOptionEntry
property_entry (Parser *parser, GParamSpec *spec)
{
  const gboolean is_file = g_str_equal (spec->name, "location");
  g_autofree gchar *values = describe_values (spec);
  GOptionEntry entry = { spec->name,
    is_file                                  ? 'f'
        : g_str_equal (spec->name, "report") ? 'r'
                                             : 0,
    G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, take_property, g_param_spec_get_blurb (spec) };

  if (G_IS_PARAM_SPEC_ENUM (spec)) {
    entry.arg_description = "NAME";
    entry.description = keep (parser, g_strdup_printf ("%s (%s)", entry.description, values));
  } else if (G_IS_PARAM_SPEC_STRING (spec)) {
    entry.arg_description = is_file ? "FILE" : "TEXT";
  } else if (!G_IS_PARAM_SPEC_BOOLEAN (spec)) {
    entry.arg_description = "NUMBER";
  } else if (G_PARAM_SPEC_BOOLEAN (spec)->default_value) {
    entry.arg_description = "false";
  }
  return entry;
}

/* Adds --a-NAME to --h-NAME, and --NAME unless the element has that. */
static void
add_input_entries (Parser *parser, GOptionGroup *group, const GOptionEntry *model)
{
  const gsize stride = model->arg == G_OPTION_ARG_CALLBACK ? 0 : sizeof (CudaOpsInputOptions);
  GOptionEntry entry = *model;

  entry.flags |= G_OPTION_FLAG_HIDDEN;
  if (!find_in_class (parser->options->element_class, model->long_name))
    add_entry (parser, group, entry);
  for (guint i = 0; i < CUDAOPS_MAX_INPUTS; i++) {
    entry.long_name = keep (parser, g_strdup_printf ("%c-%s", 'a' + i, model->long_name));
    entry.flags = model->flags | (i > 0 ? G_OPTION_FLAG_HIDDEN : 0);
    entry.arg_data = (gchar *) model->arg_data + i * stride;
    add_entry (parser, group, entry);
  }
}

static GOptionGroup *
add_group (Parser *parser, const gchar *name, const gchar *heading, GObjectClass *klass)
{
  GOptionGroup *group = g_option_group_new (name, heading, name, parser->options, NULL);
  guint count;
  g_autofree GParamSpec **specs = g_object_class_list_properties (klass, &count);

  for (guint i = 0; i < count; i++) {
    if (!is_option (specs[i]))
      continue;
    if (klass == parser->options->pad_class)
      add_input_entries (parser, group, (GOptionEntry[]){ property_entry (parser, specs[i]) });
    else
      add_entry (parser, group, property_entry (parser, specs[i]));
  }
  g_option_context_add_group (parser->context, group);
  return group;
}

static void
add_groups (Parser *parser)
{
  CudaOpsOptions *self = parser->options;
  const GOptionEntry own[] = {
    { "output", 'o', 0, G_OPTION_ARG_FILENAME, &self->output,
        "Write to this file, whose ending gives its format, or with - to standard output. Without "
        "it, an array is printed, video is shown and sound is played.",
        "FILE" },
    { "format", 0, 0, G_OPTION_ARG_STRING, &self->format,
        "The output's format, whatever its name: npy, raw, png, mp4, wav and so on", "ENDING" },
    { "audio", 0, 0, G_OPTION_ARG_NONE, &self->audio,
        "Compute on the sound of a film, as for an output that holds only sound" },
    { "mute", 0, 0, G_OPTION_ARG_NONE, &self->mute,
        "Leave out the sound beside a film's pictures" },
    { "json", 0, 0, G_OPTION_ARG_NONE, &self->json,
        "Print reports as JSON lines, and an array as one JSON list" },
    { "print-pipeline", 0, 0, G_OPTION_ARG_NONE, &self->print_pipeline,
        "Run nothing, but print the gst-launch-1.0 line that does the same" },
    { "quiet", 'q', 0, G_OPTION_ARG_NONE, &self->quiet, "Show no progress and no warnings" },
    { "verbose", 'v', 0, G_OPTION_ARG_NONE, &self->verbose,
        "Say which back end ran, and give the details of an error" },
    { "version", 0, 0, G_OPTION_ARG_NONE, &parser->version, "Print the version" },
    { "help", 'h', 0, G_OPTION_ARG_NONE, &parser->help, "Print this text" },
  };
  const GOptionEntry of_inputs[] = {
    { "caps", 0, 0, G_OPTION_ARG_STRING, &self->inputs[0].caps,
        "What a raw file holds or a camera is asked for, such as "
        "video/x-raw,format=NV12,width=640,height=480,framerate=30/1",
        "CAPS" },
    { "blocksize", 0, 0, G_OPTION_ARG_INT, &self->inputs[0].blocksize,
        "The size of a frame in a raw file of Bayer, packed grey or tensors that holds several",
        "BYTES" },
  };
  GOptionGroup *group = g_option_group_new ("own", "Options:", "own", NULL, NULL);

  for (guint i = 0; i < G_N_ELEMENTS (own); i++)
    add_entry (parser, group, own[i]);
  g_option_context_add_group (parser->context, group);
  add_group (parser, "element", "Properties of the element cudaexpr:", self->element_class);
  group = add_group (parser, "input",
      "For input a, which is sink_0; the others have --b-... to --h-...:", self->pad_class);
  for (guint i = 0; i < G_N_ELEMENTS (of_inputs); i++)
    add_input_entries (parser, group, &of_inputs[i]);
}

static void
print_help (Parser *parser, GstElementFactory *factory)
{
  g_autofree gchar *language = wrap (gst_element_factory_get_metadata (factory, "formulas"), 2);
  g_autofree gchar *ending = g_strdup_printf ("Formulas:\n  %s.\n\nMore: man cudaops\n", language);
  g_autofree gchar *help = NULL;
  g_autoptr (GRegex) padding = g_regex_new (" +$", G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
  g_autofree gchar *trimmed = NULL;

  g_option_context_set_summary (parser->context, SUMMARY);
  g_option_context_set_description (parser->context, ending);
  help = g_option_context_get_help (parser->context, FALSE, NULL);
  trimmed = g_regex_replace_literal (padding, help, -1, 0, "", 0, NULL);
  fputs (trimmed, stdout);
}

/* Arguments */

static const GOptionEntry *
find_entry (const Parser *parser, const gchar *argument)
{
  for (guint i = 0; argument[0] == '-' && argument[1] && i < parser->entries->len; i++) {
    const GOptionEntry *entry = &g_array_index (parser->entries, GOptionEntry, i);

    if (argument[1] == '-' ? g_str_equal (argument + 2, entry->long_name)
                           : argument[1] == entry->short_name && !argument[2])
      return entry;
  }
  return NULL;
}

/* GOption would take the formula -log(a) for the options -l and -o, and could not let a switch go
 * without its =true. */
static void
sort_arguments (Parser *parser, gchar **argv, GPtrArray *options, GPtrArray *operands)
{
  g_ptr_array_add (options, *argv++);
  for (; *argv && !g_str_equal (*argv, "--"); argv++) {
    const GOptionEntry *entry = find_entry (parser, *argv);
    gint input;

    if (entry && entry->arg == G_OPTION_ARG_CALLBACK &&
        G_IS_PARAM_SPEC_BOOLEAN (find_property (parser->options, *argv, &input))) {
      g_ptr_array_add (options, (gpointer) keep (parser, g_strconcat (*argv, "=true", NULL)));
      continue;
    }
    g_ptr_array_add (entry || g_str_has_prefix (*argv, "--") ? options : operands, *argv);
    if (entry && entry->arg != G_OPTION_ARG_NONE && argv[1])
      g_ptr_array_add (options, *++argv);
  }
  while (*argv && *++argv)
    g_ptr_array_add (operands, *argv);
}

static gboolean
refuse (GError **error, const gchar *message)
{
  g_set_error_literal (error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED, message);
  return FALSE;
}

static gboolean
names_input (const gchar *operand)
{
  return g_str_equal (operand, "-") || gst_uri_is_valid (operand) ||
      g_file_test (operand, G_FILE_TEST_EXISTS);
}

/* A report needs no formula beside it. */
static gboolean
starts_with_formula (const CudaOpsOptions *self, const GPtrArray *operands)
{
  if (operands->len == 0 || cudaops_options_get (self, "expr") ||
      cudaops_options_get (self, "location"))
    return FALSE;
  return !cudaops_options_get (self, "report") ||
      (self->output && operands->len > 1 && !names_input (operands->pdata[0]));
}

static gboolean
take_operands (CudaOpsOptions *self, GPtrArray *operands, GError **error)
{
  if (cudaops_options_get (self, "expr") && cudaops_options_get (self, "location"))
    return refuse (error, "Give the formula either as text or as a file.");
  if (starts_with_formula (self, operands)) {
    g_hash_table_insert (self->properties, "expr", g_strdup (operands->pdata[0]));
    g_ptr_array_remove_index (operands, 0);
  } else if (self->output && !cudaops_options_get (self, "location") &&
      !cudaops_options_get (self, "expr")) {
    g_hash_table_insert (self->properties, "expr", g_strdup ("a"));
  }
  if (operands->len == 0)
    return refuse (error, "Give a formula and an input, as in: cudaops \"a * 2\" x.npy");
  if (operands->len > CUDAOPS_MAX_INPUTS)
    return refuse (error, "A formula has at most 8 inputs, a to h. Is it in quotes?");

  for (; self->n_inputs < operands->len; self->n_inputs++)
    self->inputs[self->n_inputs].name = operands->pdata[self->n_inputs];
  for (guint i = self->n_inputs; i < CUDAOPS_MAX_INPUTS; i++) {
    const CudaOpsInputOptions *input = &self->inputs[i];

    if (input->caps || input->blocksize || g_hash_table_size (input->properties) > 0) {
      g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED,
          "There is an option for input %c, but no such input.", 'a' + i);
      return FALSE;
    }
  }
  return TRUE;
}

static gboolean
parse (Parser *parser, GstElementFactory *factory, gchar **argv, GError **error)
{
  g_autoptr (GPtrArray) options = g_ptr_array_new ();
  g_autoptr (GPtrArray) operands = g_ptr_array_new ();
  gint count;

  g_option_context_set_help_enabled (parser->context, FALSE);
  add_groups (parser);
  sort_arguments (parser, argv, options, operands);
  count = (gint) options->len;
  g_ptr_array_add (options, NULL);
  if (!g_option_context_parse (
          parser->context, &count, &(gchar **){ (gchar **) options->pdata }, error))
    return FALSE;

  if (parser->help)
    print_help (parser, factory);
  else if (parser->version)
    printf ("cudaops %s\n", VERSION);
  return parser->help || parser->version || take_operands (parser->options, operands, error);
}

static GHashTable *
new_properties (void)
{
  return g_hash_table_new_full (g_str_hash, g_str_equal, NULL, g_free);
}

gboolean
cudaops_options_parse (
    CudaOpsOptions *self, GstElementFactory *factory, gchar **argv, GError **error)
{
  g_autoptr (GOptionContext) context = g_option_context_new ("FORMULA INPUT... [-o OUTPUT]");
  g_autoptr (GArray) entries = g_array_new (FALSE, FALSE, sizeof (GOptionEntry));
  g_autoptr (GStringChunk) texts = g_string_chunk_new (4096);
  GstElementClass *element_class =
      g_type_class_ref (gst_element_factory_get_element_type (factory));

  *self = (CudaOpsOptions){ .properties = new_properties (),
    .element_class = G_OBJECT_CLASS (element_class),
    .pad_class = g_type_class_ref (
        GST_PAD_TEMPLATE_GTYPE (gst_element_class_get_pad_template (element_class, "sink_%u"))) };
  for (guint i = 0; i < CUDAOPS_MAX_INPUTS; i++)
    self->inputs[i].properties = new_properties ();
  return parse (&(Parser){ self, context, entries, texts }, factory, argv, error);
}

void
cudaops_options_clear (CudaOpsOptions *self)
{
  for (guint i = 0; i < CUDAOPS_MAX_INPUTS; i++) {
    g_clear_pointer (&self->inputs[i].properties, g_hash_table_unref);
    g_free (self->inputs[i].caps);
  }
  g_clear_pointer (&self->properties, g_hash_table_unref);
  g_clear_pointer (&self->element_class, g_type_class_unref);
  g_clear_pointer (&self->pad_class, g_type_class_unref);
  g_free (self->output);
  g_free (self->format);
}

const gchar *
cudaops_options_get (const CudaOpsOptions *self, const gchar *property)
{
  return g_hash_table_lookup (self->properties, property);
}

gchar *
cudaops_options_spell (const CudaOpsOptions *self, const gchar *property, guint input)
{
  const gboolean of_element = find_in_class (self->element_class, property) != NULL;

  if (find_in_class (self->pad_class, property) && (input > 0 || !of_element))
    return g_strdup_printf ("--%c-%s", 'a' + input, property);
  return of_element ? g_strconcat ("--", property, NULL) : NULL;
}
