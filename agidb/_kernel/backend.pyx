"""Choosing the instruction set, once, at run time."""

import os

from agidb.errors import InputError


cdef extern from "isa/dispatch.h":
    enum:
        AGIDB_MOST_BACKENDS
    size_t agidb_usable_backends(const Backend **found)


cdef const Backend *usable[AGIDB_MOST_BACKENDS]
cdef size_t usable_count = agidb_usable_backends(usable)
cdef const Backend *chosen = NULL


cdef const Backend *active() except NULL:
    if chosen == NULL:
        select(os.environ.get("AGIDB_KERNEL", "").strip().lower() or available()[0])
    return chosen


def available():
    """The back ends that this machine can run, fastest first."""
    return [usable[i].name.decode() for i in range(usable_count)]


def select(str wanted):
    global chosen
    names = available()
    if wanted not in names:
        raise InputError(
            f"this machine cannot run the {wanted!r} kernel; "
            f"unset AGIDB_KERNEL or set it to one of: {', '.join(names)}"
        )
    chosen = usable[<size_t>names.index(wanted)]


def name():
    return active().name.decode()
