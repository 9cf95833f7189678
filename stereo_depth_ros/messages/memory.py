"""Keeping the C allocator from returning each image's memory to the kernel."""

import ctypes
import platform

_TRIM_THRESHOLD, _MMAP_MAX, _ARENA_MAX = -1, -4, -8  # from glibc's malloc.h
_KEPT_BYTES = 512 * 2**20


def reuse_freed_memory() -> None:
    """For a process of our own that streams large messages; it is not for a library to decide.

    By default glibc maps and unmaps every copy of a cloud, and the page faults cost several times the copying.
    """
    if platform.libc_ver()[0] == "glibc":
        for option, value in ((_ARENA_MAX, 1), (_MMAP_MAX, 0), (_TRIM_THRESHOLD, _KEPT_BYTES)):
            ctypes.CDLL(None).mallopt(option, value)
