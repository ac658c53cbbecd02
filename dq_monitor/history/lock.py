"""Lets one run at a time work on a target."""

import os
import socket
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from datetime import datetime

from filelock import FileLock, Timeout

from dq_monitor.common.errors import BusyError, RunError, TransientFault
from dq_monitor.common.files import check_writable, nearest_folder
from dq_monitor.history import History
from dq_monitor.project import Project
from dq_monitor.warehouse import LeaseHolder, Warehouse

# A run always waits this long, since `dq status` holds the lock for a moment.
_LEAST_WAIT_SECONDS = 2
_LEASE_POLL_SECONDS = 30


@contextmanager
def reading(project: Project) -> Iterator[Warehouse]:
    """Opens the warehouse to read it. Raises BusyError during a run that a reader would block."""
    with closing(project.open_warehouse(read_only=True)) as warehouse:
        if project.target.is_single_process:
            with RunLock(project, warehouse).current_holder() as at_work:
                if at_work:
                    raise BusyError(f"A run is at work on the database ({at_work}). Wait for it to end.")
        yield warehouse


class RunLock:
    """A lock file, which the system frees however the process ends. A shared warehouse adds a lease."""

    def __init__(self, project: Project, warehouse: Warehouse) -> None:
        self._target, self._warehouse = project.target.name, warehouse
        self._lease = History(warehouse).lease
        self._path = project.output_dir / f".{self._target}.lock"
        self._notice = self._path.with_suffix(".holder")
        host, now = socket.gethostname(), datetime.now(project.settings.time_zone)
        description = f"process {os.getpid()} on {host}, since {now:%a %H:%M}"
        self._me = LeaseHolder(f"{host}:{self._path}", description)

    @contextmanager
    def held(self, wait_minutes: float = 0) -> Iterator[None]:
        """Holds the lock while the block runs. Raises BusyError if another run has it after the wait."""
        # The lock's own file may stay writable in a folder that is not.
        check_writable(nearest_folder(self._path.parent))
        deadline = time.monotonic() + wait_minutes * 60
        with ExitStack() as locks:
            try:
                locks.enter_context(self._lock_file(wait_minutes))
                self.announce()
                self._take_lease(locks, deadline)
            except BusyError as other:
                message = f"Another run is at work on target '{self._target}' ({other}). Wait for it to end."
                raise BusyError(message) from None
            yield

    def announce(self, step: str | None = None) -> None:
        """Writes down who has the lock, and in which step, for whoever finds it taken."""
        with suppress(OSError):
            self._notice.write_text(self._me.description + (f", in {step}" if step else ""), "utf-8")

    @contextmanager
    def current_holder(self, wait_minutes: float = 0) -> Iterator[str | None]:
        """Yields the run that is at work. If there is none, none starts here before the block ends."""
        with ExitStack() as locks:
            other = None
            try:
                # Someone who may not write the lock may still read the history.
                if self._notice.exists() and os.access(self._path.parent, os.W_OK):
                    locks.enter_context(self._lock_file(wait_minutes))
            except BusyError as busy:
                other = str(busy)
            yield other or self._warehouse.lease_holder(self._lease, self._me)

    def _lock_file(self, wait_minutes: float) -> AbstractContextManager[object]:
        try:
            return FileLock(self._path).acquire(timeout=max(wait_minutes * 60, _LEAST_WAIT_SECONDS))
        except Timeout:
            holder = self._notice.read_text("utf-8") if self._notice.exists() else "in this folder"
            raise BusyError(holder) from None
        except OSError as error:
            advice = "Make it writable, and run again."
            raise RunError(f"Cannot write to {self._path.parent}: {error.strerror}. {advice}") from None

    def _take_lease(self, locks: ExitStack, deadline: float) -> None:
        while True:
            try:
                return locks.enter_context(self._warehouse.lease(self._lease, self._me))
            except TransientFault:
                if time.monotonic() + _LEASE_POLL_SECONDS > deadline:
                    raise
                time.sleep(_LEASE_POLL_SECONDS)
