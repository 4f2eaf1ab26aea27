/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The reference's pictures in NVMM, and the kinds of NVMM that this machine has. */

#pragma once

#include "surfaces.h"
#include "tests/support/frames.h"

G_BEGIN_DECLS

#define MAX_SLOTS 16

#define SKIP_WITHOUT_NVMM() \
  G_STMT_START \
  { \
    if (!surfaces_available ()) { \
      test_skip ("there is no libnvbufsurface"); \
      return; \
    } \
  } \
  G_STMT_END

typedef struct {
  const gchar *name;
  SurfaceOptions options;
} NvmmKind;

#define N_NVMM_KINDS 6
extern const NvmmKind nvmm_kinds[N_NVMM_KINDS];

/* Whether the library makes such memory, and whether the CPU or the back end under test reads it.
 */
gboolean nvmm_exists (const SurfaceOptions *options);
gboolean nvmm_suits_cpu (const SurfaceOptions *options);
gboolean nvmm_suits_backend (const SurfaceOptions *options);
/* The kind that NVIDIA's elements would give to the back end under test. */
SurfaceOptions nvmm_usual (void);

/* A pool of four for pictures like @like. Free it with nvmm_pool_free(). */
typedef GstBufferPool NvmmPool;
NvmmPool *nvmm_pool_new (const Picture *like, const SurfaceOptions *options);
void nvmm_pool_free (NvmmPool *pool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (NvmmPool, nvmm_pool_free)

/* Waits for a buffer of @pool, or fails as starved, and fills @n of its slots. With @sources it
 * gets a batch meta. */
GstBuffer *nvmm_pack (NvmmPool *pool, Picture *const *pictures, const guint *sources, guint n);

/* Starts a stream of NVMM like @like at 25 frames/s. Its caps end with @fields. */
void nvmm_start (Feed *feed, const Picture *like, const gchar *fields);
/* Queues buffer @index of such a stream. */
void nvmm_feed (Feed *feed, GstBuffer *buffer, guint index);

/* Fails the test unless @slot of @buffer holds exactly @expected. */
void nvmm_assert_slot (const Picture *expected, GstBuffer *buffer, guint slot, const gchar *what);

G_END_DECLS
