"""Runs the programs of tests/apps/capture, and Python programs that call C by ctypes.

Tests import this before pytest takes it as a plugin, hence PYTEST_DONT_REWRITE.
"""

from __future__ import annotations

import sys
import textwrap
from typing import Any

import pytest
from harness import Argument, Bench, Runtime, app

MIB = 1 << 20

PRELUDE = """\
import ctypes, os, signal, sys, threading
from ctypes import CDLL, RTLD_GLOBAL, RTLD_LOCAL, byref, c_size_t, c_uint64, c_void_p
c = CDLL(None)
"""


@pytest.fixture
def gpus(bench: Bench, runtime: Runtime) -> Bench:
    """A bench with two GPUs, on each runtime."""
    bench.use_gpu(runtime, gpus=2)
    return bench


def python(source: str, *arguments: Argument) -> list[Argument]:
    """In the source, `c` has the process's global symbols."""
    return [sys.executable, "-u", "-c", PRELUDE + textwrap.dedent(source), *arguments]


def trace_hip(bench: Bench, scene: str, count: int = 0, *flags: str) -> list[str]:
    """Returns the words that the scene printed."""
    program = bench.runtime.hip_app("capture/hip_calls")
    kernels = {"KERNELS": str(app("kernels.hsaco"))}
    return bench.trace(*flags, program, scene, count, env=kernels).stdout.split()


def trace_hsa(bench: Bench, scene: str, **options: Any) -> list[str]:
    """Returns the words that the scene printed."""
    app("capture/kernels.hsaco")
    command = bench.gpu_command(app("capture/hsa_work"), scene)
    return bench.trace(*command, **options).stdout.split()
