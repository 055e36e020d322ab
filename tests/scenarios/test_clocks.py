"""Programs that see another time than cuprof does."""

import subprocess

import pytest
from machine import CUPROF, SCENARIO, WORK, Run

pytestmark = pytest.mark.standin

PROGRAM = [SCENARIO, "init", "work", "sync", "status"]
AN_HOUR_AHEAD = ["unshare", "--user", "--map-root-user", "--time", "--monotonic=3600", "--fork"]


@pytest.fixture
def time_namespace():
    if subprocess.run([*AN_HOUR_AHEAD, "true"], check=False, capture_output=True).returncode != 0:
        pytest.skip("time namespaces are not allowed")
    return AN_HOUR_AHEAD


def assert_refused(run):
    assert (run.exit_code, run.stdout) == (0, "status 0\n")
    assert (list(run.notices), run.events, run.losses) == (["other-clock"], [], {})
    assert "in flight" not in run.report


def assert_whole(run):
    assert (run.counts("kernels"), run.notices, run.losses) == ({WORK: 1}, {}, {})


@pytest.mark.parametrize("shift", ["-3d", "+1h"])
def test_a_faked_monotonic_clock_is_named_as_the_cause(machine, shift):
    env = {"FAKETIME_DONT_FAKE_MONOTONIC": "0"}
    assert_refused(machine.record(["faketime", "-f", shift, *PROGRAM], env=env))


def test_a_faked_date_alone_is_recorded(machine):
    env = {"FAKETIME_DONT_FAKE_MONOTONIC": "1"}
    assert_whole(machine.record(["faketime", "-f", "-3d", *PROGRAM], env=env))


def test_a_time_namespace_is_named_as_the_cause(machine, time_namespace):
    assert_refused(machine.record([*time_namespace, *PROGRAM]))


def test_a_time_namespace_is_recorded_from_inside(machine, time_namespace):
    path = machine.folder / "inside.cuprof"
    process = machine.spawn([*time_namespace, CUPROF, "-o", path, *PROGRAM])
    assert_whole(Run(machine, path, process).finish())
