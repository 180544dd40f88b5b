import ctypes
import json
import os
import signal
import threading
from pathlib import Path

import lanewise
import numpy as np
import pytest

SOURCE = Path(__file__).with_name("kernels.cu")


@pytest.fixture(scope="module")
def kernels():
    return lanewise.load(SOURCE)


def floats_at(byte_in_line, count):
    """An array that owns its memory, as far as anyone can tell, at a chosen alignment."""
    room = bytearray(4 * count + 256)
    start = (byte_in_line - ctypes.addressof(ctypes.c_char.from_buffer(room))) % 128
    return np.frombuffer(room, np.float32, count, start)


def test_runs_in_place_and_reports_by_line(kernels):
    x, y = np.arange(1024, dtype=np.float32), np.ones(1024, np.float32)
    launch = kernels["saxpy"](4, 256, y, x, 2, 1024)
    np.testing.assert_array_equal(y, 2 * x + 1)
    assert (launch.grid, launch.sectors_per_request, launch.totals.fp32_flops) == ((4, 1, 1), 4, 2048)
    assert launch.metrics["l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum"] == 64
    assert launch.nanoseconds == launch.metrics["gpu__time_duration.sum"] > 0
    assert [line.line for line in launch.lines if line.figures.global_requests] == [8]


def test_report_does_not_depend_on_where_numpy_put_the_array(kernels):
    reports = {kernels["saxpy"](4, 256, floats_at(at, 1024), floats_at(0, 1024), 2, 1024).json() for at in (0, 16, 80)}
    assert len(reports) == 1


def test_a_view_keeps_its_offset(kernels):
    whole = floats_at(16, 40)
    assert kernels["saxpy"](1, 32, whole[1:], whole[1:], 1, 32).sectors_per_request == 5


def test_findings_and_formats(kernels):
    y = np.zeros(8192, np.float32)
    launch = kernels["every_eighth"](1, 1024, y, 3)
    assert y[8] == 3
    assert ("uncoalesced-access", 11) in [(finding.rule, finding.line) for finding in launch.findings]
    assert "uncoalesced-access" in str(launch)
    assert json.loads(launch.json())["launches"][0]["kernel"] == "every_eighth"
    assert launch._repr_html_().startswith("<iframe ") and launch._repr_html_().count("<") == 2
    assert repr(launch.resources).startswith("Resources(registers=")


def test_templates_and_bfloat16(kernels):
    values = np.full(32, 0x3FC0, np.uint16)
    kernels["twice<__nv_bfloat16>"](1, 32, values)
    assert set(values) == {0x4040}
    with pytest.raises(KeyError, match="names 2 kernels"):
        kernels["twice"]


def test_struct_arguments(kernels):
    class Fill(ctypes.Structure):
        _fields_ = [("step", ctypes.c_byte), ("to", ctypes.c_void_p), ("count", ctypes.c_int)]

    out = np.zeros(4, np.int64)
    kernels["fill"](1, 32, (np.int8(3), out, 4))
    assert list(out) == [0, 3, 6, 9]
    kernels["fill"](1, 32, Fill(5, out.ctypes.data, 2), uses=[out])
    assert list(out) == [0, 5, 6, 9]
    table = np.zeros((3, 2), np.float32)
    kernels["number_rows"](1, 3, table.T)
    assert table.tolist() == [[0, 1]] * 3
    with pytest.raises(TypeError, match="holds int64"):
        kernels["number_rows"](1, 2, out.reshape(2, 2))


def test_dlpack_shared_memory_and_variables(kernels):
    values = np.arange(64, dtype=np.int32)

    class Producer:
        def __dlpack__(self, **options):
            return values.__dlpack__(**options)

    kernels.variable("offset").cast("i")[0] = 100
    kernels["reverse"](1, 64, Producer(), shared=60_000)
    assert list(values) == list(range(163, 99, -1))


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ((np.zeros(32), None, 1, 32), TypeError, r"argument 1 of saxpy \(float\* y\).*holds float64"),
        ((0, None, 1, 32), TypeError, "takes an array"),
        ((None, None, np.zeros(1), 32), TypeError, "takes a number"),
        ((None, None, 1, 1.5), TypeError, "argument 4"),
        ((None, None, 1, 2**31), ValueError, "does not fit in int32"),
        ((None, None, "1", 1), TypeError, "cannot take a str"),
        ((None,), TypeError, "takes 4 arguments"),
    ],
)
def test_wrong_arguments_are_named(kernels, arguments, error, message):
    with pytest.raises(error, match=message):
        kernels["saxpy"](1, 32, *arguments)


def test_faults_raise_and_harm_nothing(kernels, capsys):
    whole, ones = np.zeros(64, np.float32), np.ones(64, np.float32)
    with pytest.raises(lanewise.KernelError, match="kernels.cu:8: out-of-bounds"):
        kernels["saxpy"](1, 64, whole[:40], ones, 1, 64)
    assert not whole[40:].any()
    with pytest.raises(lanewise.KernelError, match="2048"):
        kernels["saxpy"](1, 2048, whole, ones, 1, 64)
    with pytest.raises(lanewise.KernelError, match="number > 0"):
        kernels["greet"](1, 1, 0)
    kernels["greet"](1, 1, 7)
    assert capsys.readouterr().out.endswith("hello 7\n")


def test_read_only_arrays_are_read_but_never_written(kernels):
    fixed, y = np.frombuffer(np.ones(32, np.float32).tobytes(), np.float32), np.zeros(32, np.float32)
    kernels["saxpy"](1, 32, y, fixed, 3, 32)
    with pytest.raises(ValueError, match="read-only"):
        kernels["saxpy"](1, 32, fixed, y, 1, 32)
    assert (set(y), set(fixed)) == ({3}, {1})


def once_it_runs(flag, action):
    def wait():
        while not flag[1]:
            pass
        action()

    threading.Thread(target=wait, daemon=True).start()


def test_other_threads_run_during_a_launch(kernels):
    flag = np.zeros(2, np.int32)
    once_it_runs(flag, lambda: flag.fill(1))
    assert kernels["wait_for"](1, 1, flag).totals.global_requests > 2


def test_ctrl_c_ends_a_launch(kernels):
    flag = np.zeros(2, np.int32)
    once_it_runs(flag, lambda: os.kill(os.getpid(), signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        kernels["wait_for"](1, 1, flag)


def test_bad_files_and_cards():
    with pytest.raises(lanewise.Error, match="no kernel"):
        lanewise.load(b"plain text")
    with pytest.raises(lanewise.UnsupportedError, match="analysed but not run"):
        lanewise.Gpu("mi300x")
