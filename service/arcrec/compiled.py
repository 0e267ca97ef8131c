"""The one way in which a function becomes a numba kernel."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from platformdirs import user_cache_dir

Function = TypeVar("Function", bound=Callable[..., Any])

_SHARED = [Path(__file__), Path(__file__).with_name("lanes.py")]

# Options of kernels that a request calls. They allocate nothing, so numba's reference counting can
# go, which also makes an array three times cheaper to pass. Inner ones need no Python entry.
OUTER = {"_nrt": False, "no_cfunc_wrapper": True}
INNER = {**OUTER, "no_cpython_wrapper": True, "forceinline": True}
BRIEF = {**OUTER, "nogil": False}  # for work that takes less than letting go of the GIL would


def kernel(**options: Any) -> Callable[[Function], Function]:
    """`numba.njit` with `options`: free of the GIL, compiled at first call, cached on disk.

    A kernel may call only those of its own folder and of `lanes`: they key its cache.
    """

    def compile_lazily(function: Function) -> Function:
        dispatcher = numba.njit(**{"nogil": True, "error_model": "numpy", **options})(function)
        previous = numba.config.CACHE_DIR
        numba.config.CACHE_DIR = _cache_folder(Path(function.__code__.co_filename).parent)
        with suppress(RuntimeError):  # Nowhere to write: each process compiles for itself.
            dispatcher.enable_caching()
        numba.config.CACHE_DIR = previous
        return cast(Function, dispatcher)

    return compile_lazily


@cache
def _cache_folder(sources: Path) -> str:
    """numba misses an edited callee or type in another file, so the name depends on them all."""
    digest = hashlib.sha256()
    for path in [*_SHARED, *sorted(sources.glob("*.py"))]:
        digest.update(path.read_bytes())
    root = os.environ.get("NUMBA_CACHE_DIR") or user_cache_dir("arcrec")
    return str(Path(root, "kernels", digest.hexdigest()[:16]))


def unchecked(*examples: Any) -> Callable[[Function], Callable[[], Function]]:
    """For a kernel that a request calls: gives a function that gives its `entry_point`."""

    def compile_once(function: Function) -> Callable[[], Function]:
        return cache(lambda: cast(Function, entry_point(function, *examples)))

    return compile_once


def entry_point(function: Any, *examples: Any) -> Callable[..., Any]:
    """A kernel compiled for arguments like `examples`, without numba's check of types per call.

    That check costs more than a search. Without it, writable and read-only arrays also share one
    compilation, and the caller answers for every array's dtype, dimensions and layout.
    """
    return cast(Callable[..., Any], function.compile(tuple(map(numba_type, examples))))


def numba_type(example: Any) -> Any:
    """As `numba.typeof`, but every array counts as writable and contiguous."""
    if isinstance(example, tuple):
        return numba.types.BaseTuple.from_types(list(map(numba_type, example)), type(example))
    if isinstance(example, np.ndarray):
        return numba.types.Array(numba.from_dtype(example.dtype), example.ndim, "C")
    return numba.typeof(example)
