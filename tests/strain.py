"""Runs each of the calls under one strain, and prints the outcomes as JSON.

These strains can end a process, so each call gets a child of its own.
"""

import functools
import json
import os
import resource
import signal
import sys
import tempfile
import traceback
from pathlib import Path

import numpy as np
from calls import CALLS, Inputs, frozen

from roughcore._common import threads

# In seconds of processor time, which a busy machine does not stretch.
SIGNAL_AFTER = 0.25
PATIENCE = 60 if "ASAN_OPTIONS" in os.environ else 5


def in_child(check, *arguments):
    """How the child ended: "passed", or its exit status and what it wrote."""
    with tempfile.TemporaryFile() as log:
        if os.fork() == 0:
            os.dup2(log.fileno(), 2)
            signal.alarm(120)
            try:
                check(*arguments)
                os._exit(0)
            finally:
                traceback.print_exc()
                os._exit(1)
        status = os.waitstatus_to_exitcode(os.wait()[1])
        log.seek(0)
        return f"status {status}: {log.read().decode()[:1500]}" if status else "passed"


def gives(call, inputs, expected):
    assert frozen(call(inputs)) == expected


def is_interrupted(call, inputs, small):
    threads._forked = False
    expected = frozen(call(small))
    resource.setrlimit(resource.RLIMIT_CPU, (PATIENCE, PATIENCE))
    signal.signal(signal.SIGPROF, signal.default_int_handler)  # Ctrl-C's own handler
    signal.setitimer(signal.ITIMER_PROF, SIGNAL_AFTER)
    try:
        while True:
            call(inputs)
    except KeyboardInterrupt:
        gives(call, small, expected)


def survives_caps(call, inputs, expected):
    threads._forked = False
    uncapped = resource.getrlimit(resource.RLIMIT_AS)

    def fits(room):
        used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + room, uncapped[1]))
        try:
            result = call(inputs)
        except MemoryError:
            return False
        finally:
            resource.setrlimit(resource.RLIMIT_AS, uncapped)
        assert frozen(result) == expected
        return True

    room = 2**14
    while not fits(room):
        room += room // 2
    assert fits(2**30)


def ctrl_c():
    threads._forked = True  # no threads here, so that each child can start its own
    small, large = Inputs(24, 3).complete(), functools.cache(Inputs)
    for name, (call, shape) in CALLS.items():
        if shape:
            call(small)
            yield name, in_child(is_interrupted, call, large(*shape).prepared(call), small)


def cap():
    np.setbufsize(16)  # NumPy crashes if it cannot allocate a buffer of the usual size
    threads._forked = True
    inputs = Inputs(1500, 8).complete()
    for name, (call, _) in CALLS.items():
        yield name, in_child(survives_caps, call, inputs, frozen(call(inputs)))


def fork():
    inputs = Inputs(1500, 8).complete()
    for name, (call, _) in CALLS.items():
        yield name, in_child(gives, call, inputs, frozen(call(inputs)))


if __name__ == "__main__":
    print(json.dumps(dict(globals()[sys.argv[1]]())))
