/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "npy.h"

#include <string.h>

#define NATIVE_ORDER (G_BYTE_ORDER == G_LITTLE_ENDIAN ? '<' : '>')
#define FOREIGN_ORDER (G_BYTE_ORDER == G_LITTLE_ENDIAN ? '>' : '<')

/* NumPy keeps room for this many digits in the axis that grows, and aligns the data. */
#define GROWTH_DIGITS 21
#define ALIGNMENT 64
#define VERSION_1_TEXT_OFFSET 10

enum {
  KEY_DESCR = 1 << 0,
  KEY_ORDER = 1 << 1,
  KEY_SHAPE = 1 << 2,
};

static gboolean
refuse (GError **error, const gchar *reason)
{
  g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT, "got a .npy file %s.", reason);
  return FALSE;
}

static gboolean
refuse_damage (GError **error)
{
  return refuse (error, "whose header is damaged. Write it again with np.save()");
}

static gboolean
refuse_shape (GError **error)
{
  return refuse (error,
      "whose shape is past the limits of " G_STRINGIFY (
          GST_CUDA_OPS_MAX_RANK) " axes and 1 PiB. "
                                 "Save x.ravel(), or a part of it");
}

gsize
gst_cuda_ops_npy_header_size (const guint8 prefix[GST_CUDA_OPS_NPY_PREFIX_SIZE], GError **error)
{
  guint version = prefix[GST_CUDA_OPS_NPY_MAGIC_SIZE];
  guint64 size = version == 1
      ? (guint64) VERSION_1_TEXT_OFFSET + GST_READ_UINT16_LE (prefix + 8)
      : (guint64) GST_CUDA_OPS_NPY_PREFIX_SIZE + GST_READ_UINT32_LE (prefix + 8);

  if (memcmp (prefix, GST_CUDA_OPS_NPY_MAGIC, GST_CUDA_OPS_NPY_MAGIC_SIZE) != 0 ||
      size <= GST_CUDA_OPS_NPY_PREFIX_SIZE)
    return refuse_damage (error);
  if (version < 1 || version > 3)
    return refuse (error, "of a version other than 1, 2 or 3. Write it again with np.save()");
  if (size > GST_CUDA_OPS_NPY_MAX_HEADER_SIZE)
    return refuse (error, "whose header is over 64 KiB. Write a plain array with np.save()");
  return size;
}

/* The header is a Python literal. These skip spaces, and step over what they find at @text. */

static gboolean
take (const gchar **text, const gchar *word)
{
  *text += strspn (*text, " \t\r\n");
  if (!g_str_has_prefix (*text, word))
    return FALSE;
  *text += strlen (word);
  return TRUE;
}

static gchar *
take_string (const gchar **text)
{
  const gchar *start, *end;

  if (!take (text, "'") && !take (text, "\""))
    return NULL;
  start = *text;
  end = strchr (start, start[-1]);
  if (!end)
    return NULL;
  *text = end + 1;
  return g_strndup (start, end - start);
}

/* One that is too large gives G_MAXUINT64. Python 2 wrote an L after it. */
static gboolean
take_number (const gchar **text, guint64 *number)
{
  gchar *end;

  take (text, "");
  if (!g_ascii_isdigit (**text))
    return FALSE;
  *number = g_ascii_strtoull (*text, &end, 10);
  *text = end + (*end == 'L');
  return TRUE;
}

#define TYPE_CODE_SIZE sizeof "c16"

static void
print_type_code (GstCudaOpsSampleType type, gchar code[TYPE_CODE_SIZE])
{
  const GstCudaOpsSampleInfo *info = &gst_cuda_ops_samples[type];

  g_snprintf (code, TYPE_CODE_SIZE, "%c%u", info->name[0], info->size);
}

/* NumPy writes "f4", but it also reads what other writers put for that: "f" and "float32". */
static const gchar *
usual_code (const gchar *code)
{
  static const gchar *const spellings[][3] = { { "b1", "?", "bool" }, { "i1", "b", "int8" },
    { "u1", "B", "uint8" }, { "i2", "h", "int16" }, { "u2", "H", "uint16" }, { "i4", "i", "int32" },
    { "u4", "I", "uint32" }, { "i8", "q", "int64" }, { "u8", "Q", "uint64" },
    { "f2", "e", "float16" }, { "f4", "f", "float32" }, { "f8", "d", "float64" },
    { "c8", "F", "complex64" }, { "c16", "D", "complex128" } };

  for (guint i = 0; i < G_N_ELEMENTS (spellings); i++) {
    if (g_str_equal (code, spellings[i][1]) || g_str_equal (code, spellings[i][2]))
      return spellings[i][0];
  }
  return code;
}

static gboolean
refuse_type (const gchar *code, GError **error)
{
  if (code[0] == 'c')
    return refuse (error, "of complex numbers above 128 bits. Save x.astype(np.complex128)");
  if (code[0] == 'M' || code[0] == 'm')
    return refuse (error, "of dates or durations. Save x.astype(np.int64)");
  if (code[0] == 'V')
    return refuse (
        error, "of a type that NumPy has no name for, such as bfloat16. Save x.astype(np.float32)");
  if (code[0] == 'O')
    return refuse (error, "of Python objects. Save x.astype(np.float64)");
  return refuse (error,
      "whose type is not bool, or a float or an integer of up to 64 bits. Save "
      "x.astype(np.float64)");
}

static gboolean
read_descr (GstCudaOpsNpyHeader *self, const gchar **text, GError **error)
{
  g_autofree gchar *descr = take_string (text);
  const gchar *code;

  if (!descr && take (text, "["))
    return refuse (error, "of records. Save one field, as x[x.dtype.names[0]]");
  if (!descr || !descr[0])
    return refuse_damage (error);

  code = usual_code (descr + (strchr ("<>|=", descr[0]) != NULL));
  for (GstCudaOpsSampleType type = 0; type < GST_CUDA_OPS_N_SAMPLE_TYPES; type++) {
    gchar own[TYPE_CODE_SIZE];

    print_type_code (type, own);
    if (g_str_equal (code, own) || (type == GST_CUDA_OPS_UINT8 && g_str_equal (code, "b1"))) {
      self->encoding = (GstCudaOpsEncoding){ type,
        .swapped = descr[0] == FOREIGN_ORDER && gst_cuda_ops_samples[type].size > 1,
        .is_bool = code[0] == 'b' };
      return TRUE;
    }
  }
  return refuse_type (code, error);
}

static gboolean
read_shape (GstCudaOpsNpyHeader *self, const gchar **text, GError **error)
{
  gboolean more = TRUE;

  if (!take (text, "("))
    return refuse_damage (error);
  for (self->rank = 0; !take (text, ")"); self->rank++) {
    if (!more || !take_number (text, &self->shape[self->rank]))
      return refuse_damage (error);
    if (self->rank == GST_CUDA_OPS_MAX_RANK)
      return refuse_shape (error);
    more = take (text, ",");
  }
  return TRUE;
}

static gboolean
read_entry (GstCudaOpsNpyHeader *self, const gchar **text, guint *keys, GError **error)
{
  g_autofree gchar *key = take_string (text);

  if (!key || !take (text, ":"))
    return refuse_damage (error);
  if (g_str_equal (key, "descr")) {
    *keys |= KEY_DESCR;
    return read_descr (self, text, error);
  }
  if (g_str_equal (key, "shape")) {
    *keys |= KEY_SHAPE;
    return read_shape (self, text, error);
  }
  *keys |= KEY_ORDER;
  self->fortran = take (text, "True");
  return (g_str_equal (key, "fortran_order") && (self->fortran || take (text, "False"))) ||
      refuse_damage (error);
}

gboolean
gst_cuda_ops_npy_header_has_order (const GstCudaOpsNpyHeader *self)
{
  guint long_axes = 0;

  for (guint i = 0; i < self->rank; i++)
    long_axes += self->shape[i] > 1;
  return long_axes > 1;
}

static gboolean
check_shape (GstCudaOpsNpyHeader *self, GError **error)
{
  guint64 bytes = gst_cuda_ops_encoding_size (&self->encoding);

  for (guint i = 0; i < self->rank; i++) {
    if (self->shape[i] > GST_CUDA_OPS_NPY_MAX_BYTES / bytes)
      return refuse_shape (error);
    bytes *= MAX (self->shape[i], 1);
  }
  self->fortran &= gst_cuda_ops_npy_header_has_order (self);
  return TRUE;
}

gboolean
gst_cuda_ops_npy_header_parse (
    GstCudaOpsNpyHeader *self, const guint8 *data, gsize size, GError **error)
{
  gsize offset =
      data[GST_CUDA_OPS_NPY_MAGIC_SIZE] == 1 ? VERSION_1_TEXT_OFFSET : GST_CUDA_OPS_NPY_PREFIX_SIZE;
  g_autofree gchar *copy = g_strndup ((const gchar *) data + offset, size - offset);
  const gchar *text = copy;
  gboolean more = TRUE;
  guint keys = 0;

  *self = (GstCudaOpsNpyHeader){ 0 };
  if (!take (&text, "{"))
    return refuse_damage (error);
  while (!take (&text, "}")) {
    if (!more)
      return refuse_damage (error);
    if (!read_entry (self, &text, &keys, error))
      return FALSE;
    more = take (&text, ",");
  }

  /* A length that lies would shift the data, so only spaces and a final newline may follow. */
  take (&text, "");
  if (keys != (KEY_DESCR | KEY_ORDER | KEY_SHAPE) || text != copy + (size - offset) ||
      text[-1] != '\n')
    return refuse_damage (error);
  return check_shape (self, error);
}

gchar *
gst_cuda_ops_npy_header_print_shape (const GstCudaOpsNpyHeader *self)
{
  GString *text = g_string_new ("(");

  for (guint i = 0; i < self->rank; i++)
    g_string_append_printf (text, "%s%" G_GUINT64_FORMAT, i ? ", " : "", self->shape[i]);
  g_string_append (text, self->rank == 1 ? ",)" : ")");
  return g_string_free (text, FALSE);
}

gboolean
gst_cuda_ops_npy_refuse (
    GError **error, const GstCudaOpsNpyHeader *header, const gchar *format, ...)
{
  g_autofree gchar *shape = gst_cuda_ops_npy_header_print_shape (header);
  g_autofree gchar *reason = NULL;
  va_list args;

  va_start (args, format);
  reason = g_strdup_vprintf (format, args);
  va_end (args);
  g_set_error (error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT, "has a .npy array of shape %s%s.",
      shape, reason);
  return FALSE;
}

static guint
outermost_axis (const GstCudaOpsNpyHeader *self)
{
  return self->fortran ? self->rank - 1 : 0;
}

static gsize
padded_size (const GstCudaOpsNpyHeader *self, gsize text_size)
{
  gchar digits[GROWTH_DIGITS];
  gsize size = VERSION_1_TEXT_OFFSET + text_size + 1;

  if (self->rank > 0) {
    size += GROWTH_DIGITS -
        g_snprintf (
            digits, sizeof digits, "%" G_GUINT64_FORMAT, self->shape[outermost_axis (self)]);
  }
  return size + ALIGNMENT - size % ALIGNMENT;
}

GBytes *
gst_cuda_ops_npy_header_write (const GstCudaOpsNpyHeader *self, gsize size)
{
  g_autofree gchar *shape = gst_cuda_ops_npy_header_print_shape (self);
  g_autofree gchar *text = NULL;
  gint order = self->encoding.swapped ? FOREIGN_ORDER : NATIVE_ORDER;
  GString *header;
  gchar code[TYPE_CODE_SIZE];

  print_type_code (self->encoding.type, code);
  text = g_strdup_printf ("{'descr': '%c%s', 'fortran_order': %s, 'shape': %s, }",
      gst_cuda_ops_encoding_size (&self->encoding) == 1 ? '|' : order, code,
      self->fortran ? "True" : "False", shape);
  if (size == 0)
    size = padded_size (self, strlen (text));

  header = g_string_new_len (GST_CUDA_OPS_NPY_MAGIC "\1\0\0\0", VERSION_1_TEXT_OFFSET);
  GST_WRITE_UINT16_LE (header->str + 8, size - VERSION_1_TEXT_OFFSET);
  g_string_append_printf (header, "%-*s\n", (gint) (size - VERSION_1_TEXT_OFFSET - 1), text);
  return g_string_free_to_bytes (header);
}

guint64
gst_cuda_ops_npy_header_count (const GstCudaOpsNpyHeader *self)
{
  guint64 count = 1;

  for (guint i = 0; i < self->rank; i++)
    count *= self->shape[i];
  return count;
}

guint64
gst_cuda_ops_npy_header_row_count (const GstCudaOpsNpyHeader *self)
{
  GstCudaOpsNpyHeader row = *self;

  row.shape[outermost_axis (self)] = 1;
  return gst_cuda_ops_npy_header_count (&row);
}

void
gst_cuda_ops_npy_header_set_count (GstCudaOpsNpyHeader *self, guint64 count)
{
  const guint64 slice = gst_cuda_ops_npy_header_row_count (self);

  if (count == gst_cuda_ops_npy_header_count (self))
    return;

  if (self->rank > 0 && slice > 0 && count % slice == 0)
    self->shape[outermost_axis (self)] = count / slice;
  else
    *self = (GstCudaOpsNpyHeader){ self->encoding, .rank = 1, .shape = { count } };
}

void
gst_cuda_ops_npy_header_decimate (GstCudaOpsNpyHeader *self, gboolean in_rows, guint factor)
{
  const guint n_axes = self->rank - in_rows;
  guint64 samples = 1;
  guint axis = 0;

  for (guint i = 0; i < n_axes; i++) {
    samples *= self->shape[i];
    axis = self->shape[i] > self->shape[axis] ? i : axis;
  }
  if (factor <= 1 || n_axes == 0 || samples == 0)
    return;
  /* Several axes have become one signal. */
  if (self->shape[axis] < samples) {
    self->shape[1] = self->shape[self->rank - 1];
    self->rank = 1 + in_rows;
    axis = 0;
  }
  self->shape[axis] = (samples - 1) / factor + 1;
}

gboolean
gst_cuda_ops_npy_header_equal (const GstCudaOpsNpyHeader *a, const GstCudaOpsNpyHeader *b)
{
  return gst_cuda_ops_look_equal (&a->look, &b->look) &&
      gst_cuda_ops_encoding_equal (&a->encoding, &b->encoding) && a->fortran == b->fortran &&
      a->rank == b->rank && memcmp (a->shape, b->shape, a->rank * sizeof a->shape[0]) == 0;
}
