/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An odd floating-point mode and an odd locale. */

#include "odd-settings.h"

#include <fenv.h>
#include <glib/gstdio.h>
#include <locale.h>

#include "testcase.h"

#if defined(__x86_64__)
#define FLUSH_BITS 0x8040u
#define get_control __builtin_ia32_stmxcsr
#define set_control __builtin_ia32_ldmxcsr
#elif defined(__aarch64__)
#include <fpu_control.h>
#define FLUSH_BITS (1u << 24)
#define get_control() \
  ({ \
    fpu_control_t control_; \
    _FPU_GETCW (control_); \
    control_; \
  })
#define set_control(value) _FPU_SETCW ((guint64) (value))
#else
#define FLUSH_BITS 0u
#define get_control() 0u
#define set_control(value) (void) (value)
#endif

void
set_odd_float_mode (gboolean odd)
{
  fesetround (odd ? FE_UPWARD : FE_TONEAREST);
  set_control (odd ? get_control () | FLUSH_BITS : get_control () & ~FLUSH_BITS);
}

gboolean
has_odd_float_mode (void)
{
  volatile gfloat one = 1, tiny = 1e-30f;

  return (get_control () & FLUSH_BITS) == FLUSH_BITS && one + tiny > one;
}

/* Build machines seldom have such a locale, so this is the compiled form of one, for glibc: the
 * magic number of LC_NUMERIC, and the offsets of its six items. */
typedef struct {
  guint32 magic, n_items, offsets[6];
  gchar point[4], separator[4], grouping[4];
  guint32 wide_point, wide_separator;
  gchar codeset[8];
} NumericLocale;

gboolean
use_decimal_comma (void)
{
  static const NumericLocale locale = { 0x20031114, 6, { 32, 36, 40, 44, 48, 52 }, ",", ".", "\3",
    ',', '.', "UTF-8" };
  g_autofree gchar *root = g_dir_make_tmp ("cudaops-locale-XXXXXX", NULL);
  g_autofree gchar *folder = g_build_filename (root, "comma", NULL);
  g_autofree gchar *file = g_build_filename (folder, "LC_NUMERIC", NULL);
  gboolean used;

  g_mkdir (folder, 0700);
  g_file_set_contents (file, (const gchar *) &locale, sizeof locale, NULL);
  g_setenv ("LOCPATH", root, TRUE);
  used = setlocale (LC_NUMERIC, "comma") && localeconv ()->decimal_point[0] == ',';
  g_unsetenv ("LOCPATH");
  g_remove (file);
  g_remove (folder);
  g_remove (root);

  if (!used)
    test_skip ("this C library does not take our locale with a decimal comma");
  return used;
}
