"""How kernels are compiled and cached."""

import hashlib
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.extending import register_jitable

CACHE_MARGIN = 128
"""In bytes."""
# Sums may be reordered, so they vectorise. Infinite log weights stay meaningful.
_OPTIONS: dict[str, Any] = {"fastmath": {"reassoc", "contract", "nsz"}, "error_model": "numpy"}
_OPTIONS["no_cfunc_wrapper"] = True  # nothing is called from C, and the wrappers take time to compile


@cache
def source_hash(path: Path) -> str:
    """Hash a kernel module together with every sibling that it imports, directly or not."""
    source = path.read_bytes()
    siblings = re.findall(rb"^from \.(\w+) import", source, re.MULTILINE)
    imported = "".join(source_hash(path.with_name(f"{name.decode()}.py")) for name in siblings)
    return hashlib.sha256(source + imported.encode()).hexdigest()[:12]


class _Cache(FunctionCache):
    """What `cache=True` sets up, except that a full disk or quota does not end the run."""

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):
            super().save_overload(sig, data)


def kernel[Function: Callable[..., Any]](function: Function, nogil: bool = True) -> Function:
    """Compile a function that Python calls. It releases the GIL, and is cached where a folder is writable.

    numba notices changes to the function's own file only, so the name under which it caches the
    function carries the hash of all the code that it can call.
    """
    function.__qualname__ += f"_{source_hash(Path(function.__code__.co_filename))}"
    compiled = numba.njit(nogil=nogil, **_OPTIONS)(function)
    with suppress(RuntimeError):  # nowhere to write
        compiled._cache = _Cache(function)
    return compiled


def brief[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel that keeps the GIL, since it takes less time than handing that to another thread."""
    return kernel(function, nogil=False)


def step[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only kernels call. It cannot allocate, and so counts no references."""
    return register_jitable(_nrt=False, **_OPTIONS)(function)


def ordered_step[Function: Callable[..., Any]](function: Function) -> Function:
    """A step whose sums keep the order in which they are written."""
    return register_jitable(_nrt=False, **_OPTIONS | {"fastmath": {"contract"}})(function)


class Generator(np.random.Generator):
    """NumPy's, with its numba type stated. Otherwise each call of a kernel works that out in Python."""

    _numba_type_ = numba.typeof(np.random.default_rng(0))


def scratch(size: int, dtype: Any = float) -> np.ndarray:
    """A few zeros that share no cache line with whatever another chain's thread may write."""
    margin = -(-CACHE_MARGIN // np.dtype(dtype).itemsize)
    return np.zeros(size + 2 * margin, dtype)[margin:-margin]


def record(dtype: np.dtype, **values: float) -> Any:
    """Named scalars that a kernel can change in place; those not given start at zero."""
    scalars = scratch(1, dtype).view(np.recarray)[0]
    for name, value in values.items():
        scalars[name] = value
    return scalars
