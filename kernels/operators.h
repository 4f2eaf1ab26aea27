/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The one operator table. It drives the parser, the CPU evaluator, the CUDA kernels and the
 * reference page, so it is plain preprocessor text that C, nvcc and NVRTC all read. */

#pragma once

#include "words.h"

/* NaN propagates, and -0 orders below +0. A back end may define a faster pair first. */
#ifndef GST_CUDA_OPS_MIN
#define GST_CUDA_OPS_MIN(a, b) \
  (((a) < (b)) | ((a) != (a)) | (((a) == (b)) & (FN (copysign) ((W) 1, a) < 0)) ? (a) : (b))
#define GST_CUDA_OPS_MAX(a, b) \
  (((a) > (b)) | ((a) != (a)) | (((a) == (b)) & (FN (copysign) ((W) 1, a) > 0)) ? (a) : (b))
#endif

/* NaN and -0 give +0. A back end may define a faster one first. */
#ifndef GST_CUDA_OPS_LIMIT
#define GST_CUDA_OPS_LIMIT(a, b) ((a) > 0 ? (a) < (b) ? (a) : (b) : (W) 0)
#endif

/* A back end may define faster and rougher ones first. */
#ifndef GST_CUDA_OPS_DECAY
#define GST_CUDA_OPS_DECAY(a) FN (exp2) (a)
#endif
#ifndef GST_CUDA_OPS_RAISE
#define GST_CUDA_OPS_RAISE(a, b) FN (exp) (FN (log) (a) * (b))
#endif

/* A choice whose sides may both be constants. A back end may define its own first. */
#ifndef GST_CUDA_OPS_CHOOSE
#define GST_CUDA_OPS_CHOOSE(condition, a, b) ((condition) ? (a) : (b))
#endif
#define GST_CUDA_OPS_TRUTH(condition) GST_CUDA_OPS_CHOOSE (condition, (W) 1, (W) 0)

/* Moves the remainder @m of a truncating division to the sign of the divisor. */
#define GST_CUDA_OPS_FLOOR_MOD(m, b) \
  ((m) == 0 ? FN (copysign) ((W) 0, b) : ((m) < 0) != ((b) < 0) ? (m) + (b) : (m))

/* As steps, these are only for whole numbers that an int holds. No step is a shift or a ~. */
#define GST_CUDA_OPS_BITS(a, op, b) \
  (sizeof (W) == 4 ? (W) ((int) (a) op (int) (b)) : (W) ((long long) (a) op (long long) (b)))
#define GST_CUDA_OPS_SHIFT_COUNT(b) ((b) >= 0 && (b) < 64 ? (int) (b) : 64)

/* X (id, spelling, form, arity, precedence, ulp, value, description)
 *
 * form        PREFIX, INFIX, CHOICE or CALL; HIDDEN for one that only plans and the library use
 * precedence  higher binds tighter; 0 for a call
 * ulp         the largest distance from the correctly rounded result, on any back end; 0 is exact,
 *             with the same bits everywhere
 * value       a C expression of a, b and c in the working type W. Whoever expands it defines W,
 *             and FN (name) as the <math.h> function of that name for W.
 */
/* clang-format off */
#define GST_CUDA_OPS_OPERATORS(X) \
  X (SELECT, "?:",    CHOICE, 3, 1, 0, GST_CUDA_OPS_CHOOSE (a != 0, b, c), "`b` where `a` is not 0, else `c`") \
  X (OR,     "||",    INFIX,  2, 2, 0, GST_CUDA_OPS_TRUTH ((a != 0) | (b != 0)), "1 if either is not 0") \
  X (AND,    "&&",    INFIX,  2, 3, 0, GST_CUDA_OPS_TRUTH ((a != 0) & (b != 0)), "1 if neither is 0") \
  X (EQ,     "==",    INFIX,  2, 4, 0, GST_CUDA_OPS_TRUTH (a == b), "equal") \
  X (NE,     "!=",    INFIX,  2, 4, 0, GST_CUDA_OPS_TRUTH (a != b), "not equal") \
  X (LT,     "<",     INFIX,  2, 4, 0, GST_CUDA_OPS_TRUTH (a < b), "less") \
  X (LE,     "<=",    INFIX,  2, 4, 0, GST_CUDA_OPS_TRUTH (a <= b), "less or equal") \
  X (GT,     ">",     INFIX,  2, 4, 0, GST_CUDA_OPS_TRUTH (a > b), "greater") \
  X (GE,     ">=",    INFIX,  2, 4, 0, GST_CUDA_OPS_TRUTH (a >= b), "greater or equal") \
  X (BIT_OR, "|",     INFIX,  2, 5, 0, GST_CUDA_OPS_BITS (a, |, b), "the [bits](#integers) that either has") \
  X (BIT_AND, "&",    INFIX,  2, 6, 0, GST_CUDA_OPS_BITS (a, &, b), "the bits that both have") \
  X (SHIFT_LEFT, "<<", INFIX, 2, 7, 0, FN (ldexp) (a, GST_CUDA_OPS_SHIFT_COUNT (b)), "`a * 2 ** b`") \
  X (SHIFT_RIGHT, ">>", INFIX, 2, 7, 0, FN (floor) (FN (ldexp) (a, -GST_CUDA_OPS_SHIFT_COUNT (b))), "`floor(a / 2 ** b)`") \
  X (ADD,    "+",     INFIX,  2, 8, 0, a + b, "sum") \
  X (SUB,    "-",     INFIX,  2, 8, 0, a - b, "difference") \
  X (MUL,    "*",     INFIX,  2, 9, 0, a * b, "product") \
  X (DIV,    "/",     INFIX,  2, 9, 0, a / b, "quotient") \
  X (MOD,    "%",     INFIX,  2, 9, 0, GST_CUDA_OPS_FLOOR_MOD (FN (fmod) (a, b), b), "remainder with the sign of `b`, as NumPy's `mod`") \
  X (NEG,    "-",     PREFIX, 1, 10, 0, -a, "negation") \
  X (NOT,    "!",     PREFIX, 1, 10, 0, GST_CUDA_OPS_TRUTH (a == 0), "1 if `a` is 0") \
  X (BIT_NOT, "~",    PREFIX, 1, 10, 0, -1 - a, "every bit of `a`'s type turned over") \
  X (POWER,  "**",    INFIX,  2, 11, 9, FN (pow) (a, b), "power") \
  X (ABS,    "abs",   CALL,   1, 0, 0, FN (fabs) (a), "magnitude") \
  X (MIN,    "min",   CALL,   2, 0, 0, GST_CUDA_OPS_MIN (a, b), "the smaller; NaN propagates, -0 is below +0") \
  X (MAX,    "max",   CALL,   2, 0, 0, GST_CUDA_OPS_MAX (a, b), "the larger; NaN propagates, -0 is below +0") \
  X (CLAMP,  "clamp", CALL,   3, 0, 0, GST_CUDA_OPS_MIN (GST_CUDA_OPS_MAX (a, b), c), "`min(max(a, b), c)`") \
  X (MIX,    "mix",   CALL,   3, 0, 0, a * (1 - c) + b * c, "`a*(1-c) + b*c`") \
  X (SQRT,   "sqrt",  CALL,   1, 0, 0, FN (sqrt) (a), "square root") \
  X (EXP,    "exp",   CALL,   1, 0, 4, FN (exp) (a), "natural exponential") \
  X (LOG,    "log",   CALL,   1, 0, 4, FN (log) (a), "natural logarithm") \
  X (LOG2,   "log2",  CALL,   1, 0, 4, FN (log2) (a), "logarithm to base 2") \
  X (LOG10,  "log10", CALL,   1, 0, 4, FN (log10) (a), "logarithm to base 10") \
  X (POW,    "pow",   CALL,   2, 0, 9, FN (pow) (a, b), "`a ** b`") \
  X (SIN,    "sin",   CALL,   1, 0, 4, FN (sin) (a), "sine, of radians") \
  X (COS,    "cos",   CALL,   1, 0, 4, FN (cos) (a), "cosine, of radians") \
  X (TAN,    "tan",   CALL,   1, 0, 4, FN (tan) (a), "tangent, of radians") \
  X (TANH,   "tanh",  CALL,   1, 0, 4, FN (tanh) (a), "hyperbolic tangent") \
  X (ATAN2,  "atan2", CALL,   2, 0, 4, FN (atan2) (a, b), "angle of the point (`b`, `a`)") \
  X (HYPOT,  "hypot", CALL,   2, 0, 4, FN (hypot) (a, b), "`sqrt(a*a + b*b)` without overflow") \
  X (FLOOR,  "floor", CALL,   1, 0, 0, FN (floor) (a), "round down") \
  X (CEIL,   "ceil",  CALL,   1, 0, 0, FN (ceil) (a), "round up") \
  X (ROUND,  "round", CALL,   1, 0, 0, FN (rint) (a), "round to nearest, half to even") \
  X (SIGN,   "sign",  CALL,   1, 0, 0, a != a ? a : GST_CUDA_OPS_TRUTH (a > 0) - GST_CUDA_OPS_TRUTH (a < 0), "-1, 0 or 1; NaN stays") \
  X (ASIN,   "asin",  CALL,   1, 0, 4, FN (asin) (a), "arc sine") \
  X (ACOS,   "acos",  CALL,   1, 0, 4, FN (acos) (a), "arc cosine") \
  X (ATAN,   "atan",  CALL,   1, 0, 4, FN (atan) (a), "arc tangent") \
  X (ISNAN,  "isnan", CALL,   1, 0, 0, GST_CUDA_OPS_TRUTH (a != a), "1 if `a` is NaN") \
  X (FMA,    "fma",   CALL,   3, 0, 0, FN (fma) (a, b, c), "`a*b + c`, rounded once") \
  X (XOR,    "xor",   CALL,   2, 0, 0, GST_CUDA_OPS_BITS (a, ^, b), "the bits that just one has") \
  X (CAST,   "_cast", HIDDEN, 1, 0, 0, a, "the value of a step of another type, as a store and a load would give it") \
  X (RAISE,  "_raise", HIDDEN, 2, 0, 1024, GST_CUDA_OPS_RAISE (a, b), "`a ** b` for `b` from -4 to 4, where both that and `a` are normal; 0 or NaN where `a` is not above 0 and `b` is") \
  X (DECAY,  "_decay", HIDDEN, 1, 0, 1024, GST_CUDA_OPS_DECAY (a), "`2 ** a` for `a` that is not above 0, or 0 where that is not normal") \
  X (LIMIT,  "_limit", HIDDEN, 2, 0, 0, GST_CUDA_OPS_LIMIT (a, b), "`a` within 0 and `b`, or 0 for NaN")

/* X (id, element, title): the operators that are also elements, with kernels built in. */
#define GST_CUDA_OPS_FOLDS(X) \
  X (ADD, "cudaadd", "sum") \
  X (SUB, "cudasub", "difference") \
  X (MUL, "cudamul", "product") \
  X (DIV, "cudadiv", "quotient") \
  X (MIN, "cudamin", "minimum") \
  X (MAX, "cudamax", "maximum")

/* X (id, name, bytes, is_float, lowest, highest): the sample types, with the integers' ranges. The
 * built-in kernels take those that float64 holds. The others' highest is rounded up. */
#define GST_CUDA_OPS_SAMPLE_TYPES(X) \
  GST_CUDA_OPS_FLAT_SAMPLE_TYPES (X) \
  X (UINT64,  uint64,  8, 0, 0, 18446744073709551616.0) \
  X (INT64,   int64,   8, 0, -9223372036854775808.0, 9223372036854775808.0)
#define GST_CUDA_OPS_FLAT_SAMPLE_TYPES(X) \
  X (FLOAT32, float32, 4, 1, 0, 0) \
  X (FLOAT64, float64, 8, 1, 0, 0) \
  X (FLOAT16, float16, 2, 1, 0, 0) \
  X (UINT8,   uint8,   1, 0, 0, 255) \
  X (INT8,    int8,    1, 0, -128, 127) \
  X (UINT16,  uint16,  2, 0, 0, 65535) \
  X (INT16,   int16,   2, 0, -32768, 32767) \
  X (UINT32,  uint32,  4, 0, 0, 4294967295.0) \
  X (INT32,   int32,   4, 0, -2147483648.0, 2147483647)
/* clang-format on */

#define GST_CUDA_OPS_OP_ID(id, ...) GST_CUDA_OPS_OP_##id,
typedef enum {
  GST_CUDA_OPS_OPERATORS (GST_CUDA_OPS_OP_ID)
  GST_CUDA_OPS_WORD_OPERATORS (GST_CUDA_OPS_OP_ID) GST_CUDA_OPS_N_OPS
} GstCudaOpsOp;
#undef GST_CUDA_OPS_OP_ID
