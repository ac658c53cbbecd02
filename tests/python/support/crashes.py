"""Runs in a process of their own, which can be killed or stripped of root's right to write anywhere."""

import ctypes
import itertools
import multiprocessing
import os
import pkgutil
import signal
import sys

from dq_monitor.history.run_state import STEP_NAMES
from support.sandbox import dq

# Each child is forked from one that has imported dbt, which saves seconds.
_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload(
    ["support.sandbox", "dq_monitor.pipeline.runner", "dq_monitor.project.dbt", "dbt.adapters.duckdb.impl"]
)


def run_killed(project, step, method, *arguments):
    """It gets SIGKILL when `method`, written as module:Class.name, first returns in that step.

    After a space, `method` may go on with a text that the call's arguments must contain.
    """
    assert _in_a_process(_killed, project.folder, step, method, arguments)[0] == -signal.SIGKILL


def run_killed_after(project, times, method, *arguments):
    """It gets SIGKILL when `method` has returned so many times, in whichever step."""
    assert _in_a_process(_killed_after, project.folder, times, method, arguments)[0] == -signal.SIGKILL


def dq_unprivileged(project, *arguments):
    return _in_a_process(_unprivileged, project.folder, arguments)[1]


def _in_a_process(work, *arguments):
    ours, theirs = _PROCESSES.Pipe()
    process = _PROCESSES.Process(target=_with_variables, args=(dict(os.environ), work, theirs, *arguments))
    process.start()
    process.join()
    return process.exitcode, ours.recv() if ours.poll() else None


def _with_variables(variables, work, *arguments):
    # It was forked with those of whichever test came first.
    os.environ.clear()
    os.environ.update(variables)
    work(*arguments)


def _arm(method, times):
    method, _, text = method.partition(" ")
    owner, _, name = method.rpartition(".")
    owner, calls = pkgutil.resolve_name(owner), itertools.count(1)
    original = getattr(owner, name)

    def deadly(*given, **named):
        result = original(*given, **named)
        return (
            os.kill(os.getpid(), signal.SIGKILL)
            if text in (text and str(given)) and next(calls) == times
            else result
        )

    setattr(owner, name, deadly)


def _killed_after(_, folder, times, method, arguments):
    _arm(method, times)
    dq("run", "--project-dir", folder, *arguments)


def _killed(_, folder, step, method, arguments):
    from dq_monitor.pipeline.context import RunContext

    open_attempt = RunContext.open_attempt

    def armed(context, name):
        if name == step:
            _arm(method, 1)
        elif name in STEP_NAMES[STEP_NAMES.index(step) :]:
            sys.exit(f"{step} never called {method}")
        return open_attempt(context, name)

    RunContext.open_attempt = armed
    dq("run", "--project-dir", folder, *arguments)


def _unprivileged(answer, folder, arguments):
    if os.geteuid() == 0:
        version_3_for_this_thread, no_capabilities = (
            (ctypes.c_uint32 * 2)(0x20080522, 0),
            (ctypes.c_uint32 * 6)(),
        )
        assert ctypes.CDLL(None).capset(version_3_for_this_thread, no_capabilities) == 0
    answer.send(dq(*arguments, "--project-dir", folder))
