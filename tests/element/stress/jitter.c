/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* For LD_PRELOAD: holds up threads at random as they take a lock, in the plugin and in GStreamer
 * alike, so that a narrow race is lost far more often. */

#include <dlfcn.h>
#include <glib.h>
#include <stdlib.h>

#define ONE_IN 300
#define LONGEST_LOG2_MICROSECONDS 11

void
g_mutex_lock (GMutex *mutex)
{
  /* GLib's own generators and once-guards would take a lock. */
  static _Thread_local void (*lock) (GMutex *);
  static _Thread_local guint seed;

  if (!lock) {
    lock = dlsym (RTLD_NEXT, "g_mutex_lock");
    seed = (guint) g_get_monotonic_time ();
  }
  if (rand_r (&seed) % ONE_IN == 0)
    g_usleep (1UL << rand_r (&seed) % (LONGEST_LOG2_MICROSECONDS + 1));
  lock (mutex);
}
