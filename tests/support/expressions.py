# SPDX-License-Identifier: LGPL-2.1-or-later
"""Random formulas between arrays, with the type that NumPy gives them and their values.

NumPy works out the floats. Integers are Python's, since no step wraps. Numbers are small and arrays
have an axis, so that NumPy 1 promotes them as NumPy 2 does.
"""

import operator
import re
from collections import namedtuple

from launch import np

DTYPES = "f2 f4 f4 >f4 f8 u1 i1 u2 i2 u4 >i4 u8 i8 i8 >i8 ? c8 c16".split()

# The dtype of a number is None. ulp is that of the last operation, which alone may be inexact.
Term = namedtuple("Term", "text dtype values ulp")


class Unsuitable(Exception):
    """NumPy refuses it, or the manual lets the two differ."""


def each(function, n_args):
    return np.frompyfunc(function, n_args, 1)


def count(b):
    return b if 0 <= b <= 64 else 64


# What is written, the kinds that it takes, and its function on floats and on integers.
OPERATORS = [
    ("({} + {})", "iufc", np.add, operator.add),
    ("({} - {})", "iufc", np.subtract, operator.sub),
    ("({} * {})", "iufc", np.multiply, operator.mul),
] * 3 + [
    ("({} / {})", "iufc", np.true_divide, None),
    ("({} % {})", "iuf", np.mod, lambda u, v: u % v if v else 0),
    ("min({}, {})", "iuf", np.minimum, min),
    ("max({}, {})", "iuf", np.maximum, max),
    ("({} & {})", "biu", None, operator.and_),
    ("({} | {})", "biu", None, operator.or_),
    ("xor({}, {})", "biu", None, operator.xor),
    ("({} << {})", "iu", None, lambda u, v: u << count(v)),
    ("({} >> {})", "iu", None, lambda u, v: u >> count(v)),
]
COMPARISONS = {"<": operator.lt, ">=": operator.ge, "==": operator.eq, "!=": operator.ne}
FUNCTIONS = {"sin": np.sin, "tanh": np.tanh, "atan": np.arctan, "sqrt": np.sqrt, "abs": np.abs}


def samples(choose, shape, dtype):
    """Integers of every magnitude, with the ends of the type among them."""
    random, dtype = np.random.RandomState(choose.getrandbits(32)), np.dtype(dtype)
    size = int(np.prod(shape))
    if dtype.kind in "iu":
        values = np.frombuffer(random.bytes(size * dtype.itemsize), dtype)
        info, bits = np.iinfo(dtype), 8 * dtype.itemsize
        values = values >> random.randint(choose.choice([0, bits - 7]), bits, size).astype(dtype)
        if choose.random() < 0.5:
            values[::7], values[3::11] = info.max, info.min
    else:
        real, imaginary = random.uniform(-9, 9, (2, size))
        values = {"b": real > 0, "f": real, "c": real + 1j * imaginary}[dtype.kind]
    return values.astype(dtype).reshape(shape)


def kind_of(term):
    return np.asarray(term.values).dtype.kind if term.dtype is None else term.dtype.kind


def common_type(*terms):
    if any(term.ulp for term in terms):
        raise Unsuitable
    if any(t.dtype is None for t in terms) and any(kind_of(t) == "b" for t in terms):
        raise Unsuitable
    return np.result_type(*(t.values if t.dtype is None else np.ones(1, t.dtype) for t in terms))


def check_integers(dtype, *terms):
    """NumPy rounds uint64 beside a signed type to floats, where a formula stays exact."""
    if dtype.kind == "f" and all(kind_of(term) in "biu" for term in terms):
        raise Unsuitable


def as_type(term, dtype):
    """A step on float16 is one in float32."""
    if dtype.kind in "biu":
        return term.values
    values = np.array(term.values, dtype if term.dtype is None else None, ndmin=1)
    if values.dtype == object:
        if values.size and abs(values).max() >= (2**63 if dtype == "f8" else 2**53):
            raise Unsuitable
        values = values.astype("f8")
    if dtype.kind == "c" and not np.isfinite(values).all():
        raise Unsuitable
    return values.astype(np.result_type(dtype, "f4"))


def leaf(name, array):
    array = np.atleast_1d(array)
    dtype = array.dtype.newbyteorder("=")
    if dtype.kind in "biu":
        return Term(name, dtype, each(int, 1)(array), 0)
    return Term(name, dtype, array.astype(np.result_type(dtype, "f4")), 0)


def number(choose):
    text = choose.choice("0 1 3 7 12 100 0.1 2.5 3.0 2j".split())
    return Term(text, None, eval(text), 0)


def binary(choose, u, v):
    pattern, kinds, on_floats, on_integers = choose.choice(OPERATORS)
    dtype, text = common_type(u, v), pattern.format(u.text, v.text)
    # The limits of a remainder and of a shift have tests of their own.
    if dtype.kind not in kinds or ("%" in pattern and "(" in v.text):
        raise Unsuitable
    if re.search("<<|>>", pattern) and not np.any((v.values >= 0) & (v.values <= 64)):
        raise Unsuitable
    check_integers(dtype, u, v)
    if dtype.kind in "biu" and on_integers:
        return Term(text, dtype, each(on_integers, 2)(u.values, v.values), 0)

    dtype = np.dtype("f8") if dtype.kind in "iu" else dtype
    inexact = dtype.kind == "c" and on_floats in (np.multiply, np.true_divide)
    values = on_floats(as_type(u, dtype), as_type(v, dtype))
    if dtype.kind == "c" and not np.isfinite(values).all():
        raise Unsuitable
    return Term(text, dtype, values, 8 if inexact else 0)


def comparison(choose, u, v):
    symbol, dtype = choose.choice(sorted(COMPARISONS)), common_type(u, v)
    if dtype.kind == "c" and symbol in ("<", ">="):
        raise Unsuitable
    if kind_of(u) in "biu" and kind_of(v) in "biu":
        dtype = np.dtype("i8")
    truths = COMPARISONS[symbol](as_type(u, dtype), as_type(v, dtype))
    return Term("({} {} {})".format(u.text, symbol, v.text), np.dtype("?"), each(int, 1)(truths), 0)


def choice(condition, u, v):
    dtype = common_type(u, v)
    check_integers(dtype, u, v)
    sides = [np.array(as_type(t, dtype), object if dtype.kind in "biu" else None) for t in (u, v)]
    text = "({} ? {} : {})".format(condition.text, u.text, v.text)
    return Term(text, dtype, np.where(condition.values != 0, *sides), 0)


def unary(choose, u):
    dtype, kind = common_type(u), kind_of(u)
    if kind in "biu" and (kind == "b" or choose.random() < 0.5):
        ones = 1 if kind == "b" else np.iinfo(dtype).max if kind == "u" else -1
        return Term("(~{})".format(u.text), dtype, ones - u.values, 0)
    if choose.random() < 0.5:
        return Term("(-{})".format(u.text), dtype, -u.values, 0)
    if kind == "c":
        return Term("conj({})".format(u.text), dtype, u.values.conj(), 0)
    return Term("abs({})".format(u.text), dtype, abs(u.values), 0)


def function(choose, u):
    """Of integers it gives at least float32."""
    name, dtype = choose.choice(sorted(FUNCTIONS)), common_type(u)
    if (dtype.kind == "c") != (name == "abs"):
        raise Unsuitable
    dtype = dtype if dtype.kind in "fc" else np.result_type(dtype, "f4")
    values = FUNCTIONS[name](as_type(u, dtype))
    return Term("{}({})".format(name, u.text), np.ones(1, dtype).real.dtype, values, 8)


def grow(choose, leaves):
    """It takes each of the leaves once."""
    if len(leaves) == 1:
        term = leaves[0]
    else:
        cut = choose.randint(1, len(leaves) - 1)
        u, v = grow(choose, leaves[:cut]), grow(choose, leaves[cut:])
        if choose.random() < 0.15:
            term = choice(comparison(choose, u, v), u, choose.choice([v, number(choose)]))
        else:
            term = (comparison if choose.random() < 0.1 else binary)(choose, u, v)
    if choose.random() < 0.25:
        term = binary(choose, *choose.sample([term, number(choose)], 2))
    return unary(choose, term) if choose.random() < 0.15 else term


def stored(term, shape):
    """A store saturates, and bool is uint8."""
    dtype, values = np.dtype("u1") if term.dtype == bool else term.dtype, term.values
    if dtype.kind in "iu":
        info = np.iinfo(dtype)
        values = each(lambda value: min(max(value, info.min), info.max), 1)(values)
    return values.astype(dtype).reshape(shape)


def random_formula(choose, arrays):
    """A formula of all the arrays, its result, and how many ulp that may be off."""
    leaves = [leaf(name, array) for name, array in zip("abcdefgh", arrays)]
    while True:
        try:
            with np.errstate(all="ignore"):
                some = leaves + choose.sample(leaves, choose.randint(0, 2))
                term = grow(choose, choose.sample(some, len(some)))
                term = function(choose, term) if choose.random() < 0.15 else term
                return term.text, stored(term, np.broadcast(*arrays).shape), term.ulp
        except Unsuitable:
            continue
