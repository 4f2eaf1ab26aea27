/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An entry is a file that is named after its key, and has a digest and then the image. It appears
 * whole, by a rename, so there are no locks. Its time of modification is that of its last use. */

#include "disk-cache.h"

#include <glib/gstdio.h>
#include <gst/gst.h>
#include <string.h>
#include <unistd.h>
#include <utime.h>

GST_DEBUG_CATEGORY_STATIC (cache_debug);
#define GST_CAT_DEFAULT cache_debug

#define DEFAULT_MEBIBYTES 64
#define DIGEST_BYTES ((gsize) 32)

typedef struct {
  gchar *path;
  guint64 size;
  gint64 used; /* in nanoseconds */
} Entry;

static gpointer
init_debug (gpointer unused)
{
  GST_DEBUG_CATEGORY_INIT (cache_debug, "cudaopscache", 0, "cudaops kernels on disk");
  return NULL;
}

static void
ensure_debug (void)
{
  static GOnce once = G_ONCE_INIT;

  g_once (&once, init_debug, NULL);
}

static gpointer
make_default (gpointer unused)
{
  static GstCudaOpsDiskCache cache;
  const gchar *setting = g_getenv ("GST_CUDAOPS_CACHE_SIZE");
  guint64 mebibytes = DEFAULT_MEBIBYTES;

  ensure_debug ();
  if (setting && !g_ascii_string_to_unsigned (setting, 10, 0, G_MAXUINT32, &mebibytes, NULL)) {
    GST_WARNING ("GST_CUDAOPS_CACHE_SIZE is not a whole number of MiB: %s", setting);
    mebibytes = DEFAULT_MEBIBYTES;
  }
  cache.folder = g_build_filename (g_get_user_cache_dir (), "gst-cudaops", NULL);
  cache.limit = mebibytes << 20;
  return &cache;
}

const GstCudaOpsDiskCache *
gst_cuda_ops_disk_cache_get_default (void)
{
  static GOnce once = G_ONCE_INIT;

  return g_once (&once, make_default, NULL);
}

/* The driver trusts an image, so no damaged one may reach it, nor one from under another name. */
static void
compute_digest (const gchar *key, gconstpointer image, gsize size, guint8 *digest)
{
  g_autoptr (GChecksum) checksum = g_checksum_new (G_CHECKSUM_SHA256);
  gsize length = DIGEST_BYTES;

  g_checksum_update (checksum, (const guchar *) key, -1);
  g_checksum_update (checksum, image, (gssize) size);
  g_checksum_get_digest (checksum, digest, &length);
}

/* An image is code, so only the user's own files count. */
static GBytes *
read_entry (const GstCudaOpsDiskCache *self, const gchar *path)
{
  GStatBuf status;
  gchar *contents;
  gsize size;

  if (g_lstat (path, &status) != 0 || !S_ISREG (status.st_mode) || status.st_uid != geteuid () ||
      (guint64) status.st_size > self->limit || !g_file_get_contents (path, &contents, &size, NULL))
    return NULL;
  return g_bytes_new_take (contents, size);
}

GBytes *
gst_cuda_ops_disk_cache_load (const GstCudaOpsDiskCache *self, const gchar *key)
{
  g_autofree gchar *path = g_build_filename (self->folder, key, NULL);
  g_autoptr (GBytes) entry = self->limit > 0 ? read_entry (self, path) : NULL;
  gsize size = 0;
  const guint8 *data = entry ? g_bytes_get_data (entry, &size) : NULL;
  guint8 digest[DIGEST_BYTES];

  if (size <= DIGEST_BYTES)
    return NULL;

  ensure_debug ();
  compute_digest (key, data + DIGEST_BYTES, size - DIGEST_BYTES, digest);
  if (memcmp (digest, data, DIGEST_BYTES) != 0) {
    GST_WARNING ("%s is damaged", path);
    return NULL;
  }
  GST_DEBUG ("Loaded %s", path);
  g_utime (path, NULL);
  return g_bytes_new_from_bytes (entry, DIGEST_BYTES, size - DIGEST_BYTES);
}

static void
clear_entry (gpointer entry)
{
  g_free (((Entry *) entry)->path);
}

static gint
compare_newest_first (gconstpointer a, gconstpointer b)
{
  const gint64 first = ((const Entry *) a)->used, second = ((const Entry *) b)->used;

  return (first < second) - (first > second);
}

/* With the temporary files that a crash has left, whose names start with a key too. */
static GArray *
list_entries (const GstCudaOpsDiskCache *self)
{
  g_autoptr (GDir) dir = g_dir_open (self->folder, 0, NULL);
  GArray *entries = g_array_new (FALSE, FALSE, sizeof (Entry));
  const gchar *name;

  g_array_set_clear_func (entries, clear_entry);
  while (dir && (name = g_dir_read_name (dir))) {
    g_autofree gchar *path = g_build_filename (self->folder, name, NULL);
    GStatBuf status;

    if (strspn (name, "0123456789abcdef") == 2 * DIGEST_BYTES && g_lstat (path, &status) == 0) {
      const Entry entry = { g_steal_pointer (&path), status.st_size,
        GST_TIMESPEC_TO_TIME (status.st_mtim) };

      g_array_append_val (entries, entry);
    }
  }
  return entries;
}

static void
trim (const GstCudaOpsDiskCache *self)
{
  g_autoptr (GArray) entries = list_entries (self);
  guint64 total = 0;

  g_array_sort (entries, compare_newest_first);
  for (guint i = 0; i < entries->len; i++) {
    const Entry *entry = &g_array_index (entries, Entry, i);

    if (total + entry->size <= self->limit)
      total += entry->size;
    else if (g_unlink (entry->path) == 0)
      GST_DEBUG ("Removed %s", entry->path);
  }
}

void
gst_cuda_ops_disk_cache_store (const GstCudaOpsDiskCache *self, const gchar *key, GBytes *image)
{
  g_autofree gchar *path = g_build_filename (self->folder, key, NULL);
  g_autofree guint8 *contents = NULL;
  g_autoptr (GError) error = NULL;
  gsize size;
  gconstpointer data = g_bytes_get_data (image, &size);

  if (DIGEST_BYTES + size > self->limit)
    return;

  ensure_debug ();
  contents = g_malloc (DIGEST_BYTES + size);
  compute_digest (key, data, size, contents);
  memcpy (contents + DIGEST_BYTES, data, size);
  g_mkdir_with_parents (self->folder, 0700);
  if (g_file_set_contents (path, (const gchar *) contents, (gssize) (DIGEST_BYTES + size), &error))
    GST_DEBUG ("Stored %s", path);
  else
    GST_INFO ("The kernel is not kept: %s", error->message);
  trim (self);
}
