"""Long work counts its pieces, and a terminal shows them as a bar."""

import io
from contextlib import redirect_stderr

import pytest

import dq_monitor
from dq_monitor.cli.terminal import Progress
from dq_monitor.common.progress import track, watched


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.quick
@pytest.mark.parametrize("is_terminal", [True, False])
def test_only_a_terminal_shows_the_bar(monkeypatch, is_terminal):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    counted = track(range(1500), "Counting [b]")
    with redirect_stderr(Terminal() if is_terminal else io.StringIO()) as err:
        # The count is still open when the line is drawn for the last time.
        assert Progress()("scan", lambda: [next(counted) for _ in range(3)]) == [0, 1, 2]
    if is_terminal:
        assert "Counting [b]" in err.getvalue() and "2 of 1,500" in err.getvalue()
    else:
        assert err.getvalue() == ""


def test_each_long_step_of_a_run_counts_to_its_end(shop):
    ended = []

    class Counts(list):
        def remove(self, count):
            ended.append(count)
            super().remove(count)

    with watched(Counts()):
        assert dq_monitor.run(shop.folder).status == "done"
    assert all(count.done == count.total for count in ended)
    shown = {count.activity for count in ended if count.total > 1}
    assert shown >= {"Loading", "Building", "Reading rules", "Scanning", "Writing files"}
