"""Settings of the whole process, which only a command that owns it may change."""

import atexit
import ctypes
import gc
import platform

_USUAL_THRESHOLDS = gc.get_threshold()
# glibc's M_TRIM_THRESHOLD, M_TOP_PAD and M_MMAP_THRESHOLD.
_ALLOCATOR = {-1: 128 << 20, -2: 64 << 20, -3: 32 << 20}


def collect_seldom() -> None:
    """Loading makes a million objects that live for good. Looking for garbage among them only slows the start."""
    gc.set_threshold(500_000)
    # Python would look once more as it exits.
    atexit.register(gc.freeze)


def collect_as_usual() -> None:
    gc.freeze()
    gc.set_threshold(*_USUAL_THRESHOLDS)


def keep_freed_memory() -> None:
    """Each pass of a fit frees arrays that the next one needs. Asking the system again costs a fifth more."""
    if platform.libc_ver()[0] == "glibc":
        for option, size in _ALLOCATOR.items():
            ctypes.CDLL(None).mallopt(option, size)
