/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Random formulas from all of the language. */

#pragma once

#include "scene.h"
#include "tree.h"

/* A formula that is right for @scene, uses every input but perhaps the first, and gives the scene's
 * channels. At most one function in it is inexact, and no sample of the output depends on more
 * than one value of that function, so that its error can be bounded. */
Tree *tree_new_random (const Scene *scene, GRand *random);
