/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The states by which one kind of hang is told from another. */

#pragma once

#include <gst/gst.h>

G_BEGIN_DECLS

/* Reads them without their locks, which a hang may hold. */
void print_states (GstElement *pipeline, GstElement *sink);

G_END_DECLS
