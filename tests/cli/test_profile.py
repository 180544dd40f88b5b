"""`lanewise profile`: kinds of program, Nsight Compute's options, and runs that end badly."""

import json
import os
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

SCENARIOS = "tests/runtime/scenarios.cu"


@pytest.fixture(scope="module")
def link(nvcc):
    compiled = nvcc(SCENARIOS, "-c", "-arch=sm_90", "-lineinfo", name="scenarios.o")
    return lambda *flags: nvcc(compiled, "-arch=sm_90", *flags)


@pytest.fixture(scope="module")
def app(link):
    return link()


@pytest.fixture
def profile(lanewise):
    return lambda *arguments, **options: lanewise("profile", "--format", "json", *arguments, **options)


def threads(run):
    """The launches of the scenario `sequence` differ in their block sizes."""
    return [launch["block"][0] for launch in run.json["launches"]]


def rules(run):
    return {finding["rule"] for launch in run.json["launches"] for finding in launch["findings"]}


@pytest.mark.parametrize("flags", [(), ("-cudart=shared",), ("-Xcompiler=-no-pie",)])
def test_static_and_shared_runtimes_are_replaced(profile, link, flags):
    run = profile(link(*flags), "sequence")
    assert threads(run) == [32, 2, 3, 4, 3]
    assert run.stderr == "result 23\n"


def test_text_report_follows_the_programs_output(lanewise, app):
    assert lanewise("profile", app, "speak").stdout.startswith("host\nthread 0\nthread 1\nresult 1\n")


def test_plain_nvcc_output_runs_from_its_ptx_with_per_thread_streams(lanewise, nvcc):
    run = lanewise("profile", nvcc(SCENARIOS, "--default-stream=per-thread"))
    assert "result 1" in run.stdout and "H100" in run.stdout and "-lineinfo" in run.stdout


def test_code_for_another_card_picks_that_card_or_is_refused(profile, nvcc):
    program = nvcc(SCENARIOS, "-gencode=arch=compute_80,code=sm_80")
    assert profile(program).json["provenance"]["gpu"] == "a100"
    refusal = profile("--gpu", "h100", program, status=3).stderr
    assert "sm_80" in refusal and "-arch=sm_90" in refusal


def test_kernels_in_a_library_with_its_own_static_runtime(profile, nvcc, app, tmp_path):
    library = nvcc("tests/runtime/library.cu", "-arch=sm_90", "-shared", "-Xcompiler=-fPIC", name="libkernels.so")
    assert profile(app, "library", library).stderr == "result 101\n"

    for name, cause in [("libstripped.so", "stripped library"), ("libcublas.so", "run in libcublas.so, a closed")]:
        subprocess.run(["strip", library, "-o", tmp_path / name], check=True)
        run = profile(app, "library", tmp_path / name, status=3)
        assert cause in run.stderr and threads(run) == [32]


def test_sources_that_call_each_other_are_compiled_separately(profile):
    run = profile("-DSEPARATE", "tests/runtime/library.cu", "tests/runtime/separate.cu")
    assert run.stderr == "called\nresult 21\n"


def test_linked_ptx_runs_and_a_launch_from_the_device_is_named(profile):
    run = profile("--nvcc-flag=-lcuda", "tests/runtime/linker.cu", "--", "tests/load/kernels.ptx", status=3)
    assert run.stderr.startswith("result 0\n") and "parent uses dynamic parallelism" in run.stderr


def test_launch_from_the_destructor_of_a_global_is_whole(profile, app):
    early, late = profile(app, "exit", env={"MALLOC_PERTURB_": "85"}).json["launches"]
    assert early["metrics"].keys() == late["metrics"].keys()


def test_memory_that_a_graph_allocates_serves_each_launch(profile, app):
    assert profile(app, "graph").stderr == "result 16\n"


def test_each_card_of_a_list_runs_the_program(profile, nvcc):
    run = profile("--gpu", "h100,a100", nvcc(SCENARIOS, "--default-stream=per-thread"))
    assert [report["provenance"]["gpu"] for report in [run.json, *run.json["other_gpus"]]] == ["h100", "a100"]


def test_csv_takes_standard_output_and_holds_the_chosen_metrics(lanewise, app):
    run = lanewise("profile", "--csv", "--metrics", "smsp__inst_executed.sum", app)
    assert run.stdout.splitlines()[0].endswith('"smsp__inst_executed.sum"') and run.stderr == "result 1\n"


def test_every_process_of_a_script_is_profiled(profile, app, tmp_path):
    script = tmp_path / "twice.sh"
    script.write_text('#!/bin/sh\n"$1" & "$1"\nwait\n')
    script.chmod(0o755)
    assert threads(profile(script, app)) == [32, 32]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("-k second", [2, 4]),
        ("-k regex:^f", [32, 3, 3]),
        ("-k fir", []),
        ("--kernel-name-base mangled -k regex:_Z6", [2, 4]),
        ("-s 1 -c 2", [2, 3]),
        ("-k first -s 1 -c 1", [3]),
        ("--launch-skip-before-match 2 -k second", [4]),
        ("--once", [32, 2]),
        ("--filter-mode per-launch-config -c 1", [32, 2, 3, 4]),
        ("--set full --target-processes all -f --cache-control none", [32, 2, 3, 4, 3]),
    ],
)
def test_options_choose_launches_and_leave_results_alone(profile, app, options, expected):
    run = profile(*options.split(), app, "sequence")
    assert (threads(run), run.stderr) == (expected, "result 23\n")


def test_kernel_name_that_matches_nothing_shows_the_names_there_are(profile, app):
    assert "first and second" in profile("-k", "third", app, "sequence").json["notes"][0]


def test_repeated_launch_is_reused_until_its_input_changes(profile, app):
    run = profile("-k", "doubled", app, "repeat")
    assert run.stderr == "0 " * 4 + "2020202 " * 4 + "0 " * 4 + "result 0\n"
    reused = [launch.get("reused", False) for launch in run.json["launches"]]
    assert reused[3] and not reused[0] and not reused[4] and not reused[8]


def test_profiler_start_and_stop_bound_the_launches(profile, app):
    assert threads(profile(app, "sequence", "marked")) == [32, 2, 3]
    assert threads(profile("--profile-from-start", "off", app, "sequence", "marked")) == [3]


@pytest.mark.parametrize("kill", [["--kill"], ["--kill", "yes"]])
def test_kill_ends_the_program_after_the_last_launch(profile, app, kill):
    run = profile("-c", 2, *kill, app, "sequence")
    assert (threads(run), run.stderr) == ([32, 2], "")


@pytest.mark.parametrize("dashes", [[], ["--"]])
def test_what_follows_the_program_is_its_own(profile, app, dashes):
    words = ["-k", "--kill", "yes", "two words", "$HOME"]
    assert profile(app, *dashes, "echo", *words).stderr.splitlines()[:-1] == words


def test_output_name_expands_and_gives_the_format(lanewise, app, tmp_path):
    for _ in range(2):
        lanewise("profile", "-o", tmp_path / "%q{RANK}-%i.json", app, env={"RANK": "a"})
    assert (tmp_path / "a-1.json").read_bytes() == (tmp_path / "a-2.json").read_bytes()
    assert json.loads((tmp_path / "a-2.json").read_text())["launches"]


@pytest.mark.parametrize(
    ("scenario", "status", "message"),
    [
        ("crash", 1, "Segmentation fault"),
        ("killed", 1, "signal 9"),
        ("fail", 1, "exited with status 7"),
        ("huge", 1, "exited with status 2"),
        ("unmodelled", 3, "cudaIpcGetMemHandle"),
    ],
)
def test_finished_launches_outlive_the_program(profile, app, scenario, status, message):
    run = profile(app, scenario, status=status)
    assert message in run.stderr and threads(run) == [32]


def test_kernel_errors_give_status_1(profile, app):
    overrun = profile("-c", 1, app, "overrun", status=1)
    assert "out-of-bounds" in rules(overrun) and "result 2" in overrun.stderr
    assert "invalid-launch" in rules(profile(app, "refused", status=1))
    assert "threadIdx.x < limit" in profile(app, "assert", status=1).stderr
    assert "--instruction-limit" in profile("--instruction-limit", 100000, app, "endless", status=1).stdout


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_ctrl_c_writes_the_report_so_far(binary, app, tmp_path, send):
    command = [binary, "profile", "-o", tmp_path / "report.json", app, "endless"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as run:
        assert run.stdout.readline() == b"started\n"
        send(run.pid, signal.SIGINT)
    report = json.loads((tmp_path / "report.json").read_text())
    assert (run.returncode, len(report["launches"])) == (1, 1) and "interrupted" in report["incomplete"]


def test_programs_that_cannot_run_say_why(profile, app, link, tmp_path):
    assert "-cudart=shared" in profile(link("-Xlinker=-s"), status=3).stderr
    assert "Python package" in profile("python3", "train.py", status=3).stderr
    assert "no such file" in profile("no-such-program", status=2).stderr
    assert "not a Linux program" in profile("LICENSE", status=2).stderr
    (tmp_path / "short").write_bytes(app.read_bytes()[:100000])
    assert "cut short" in profile(tmp_path / "short", status=2).stderr
    assert "no main function" in profile("tests/runtime/library.cu", status=2).stderr
    (tmp_path / "broken.cu").write_text("int main() { return missing; }")
    assert '"missing" is undefined' in profile(tmp_path / "broken.cu", status=2).stderr


@pytest.mark.parametrize("options", ["-c -1", "-k regex:(", "--kill", "--gpu none", "--format xml", "-o no/folder"])
def test_bad_options_are_refused_before_the_program_runs(lanewise, app, options):
    assert lanewise("profile", *options.split(), app, status=2).stdout == ""


def test_failed_write_leaves_the_old_report_and_no_draft(binary, lanewise, app, tmp_path):
    assert "No space left" in lanewise("profile", "-o", "/dev/full", app, status=2).stderr
    assert "overwrite an input" in lanewise("profile", "-o", app, app, status=2).stderr
    report = tmp_path / "report.json"
    report.write_text("old")
    limited = ["prlimit", "--fsize=3000", binary, "profile", "-o", report, "true", "x" * 5000]
    assert subprocess.run(limited, capture_output=True, check=False).returncode == 2
    assert report.read_text() == "old" and os.listdir(tmp_path) == ["report.json"]


def test_missing_or_failing_disassembler_is_named(profile, app, tmp_path):
    for tool, message in [(tmp_path / "none", "does not exist"), (shutil.which("false"), "older than")]:
        assert message in profile(app, env={"LANEWISE_NVDISASM": str(tool)}, status=2).stderr


def test_tools_beside_the_build_folder_serve_the_program_too(binary, app, tmp_path):
    (tmp_path / "a build/bin").mkdir(parents=True)
    moved = shutil.copy(binary, tmp_path / "a build/bin")
    shutil.copytree(binary.parent.parent / "lib/lanewise", tmp_path / "a build/lib/lanewise")
    tool = tmp_path / ".tools/nvidia/cu13/bin/nvdisasm"
    tool.parent.mkdir(parents=True)
    tool.write_text("#!/bin/sh\necho the local one >&2\nexit 1\n")
    tool.chmod(0o755)
    assert "the local one" in subprocess.run([moved, "profile", app], capture_output=True, text=True).stderr


def test_cache_may_be_shared_damaged_or_unwritable(profile, app, tmp_path):
    def report(cache):
        return profile(app, "sequence", env={"LANEWISE_CACHE": str(cache)}).stdout

    with ThreadPoolExecutor() as pool:
        first, second = pool.map(report, [tmp_path] * 2)
    entries = list(tmp_path.glob("*/*"))
    for entry in entries:
        entry.write_bytes(entry.read_bytes().replace(b"R2", b"R3"))
    assert entries and first == second == report(tmp_path) == report(entries[0] / "not-a-folder")


def test_odd_paths_work_and_a_changed_header_is_rebuilt(profile, tmp_path):
    folder = tmp_path / 'it\'s a "$(odd)", `name`'
    (folder / "include").mkdir(parents=True)
    source = folder / "my $app.cu"
    source.write_text(
        '#include <cstdio>\n#include "value.h"\n__global__ void store(int* to) { *to = 1; }\n'
        'int main() { store<<<1, 1>>>(nullptr); std::printf("%d %s\\n", VALUE, TEXT); }\n'
    )
    for value in "12":
        (folder / "include/value.h").write_text(f"#define VALUE {value}\n")
        run = profile("-I", folder / "include", '-DTEXT="$a,`b`"', source, status=1, cwd=folder)
        assert run.stderr == f"{value} $a,`b`\n"
    assert [finding["line"] for finding in run.json["launches"][0]["findings"] if finding["file"] == str(source)] == [3]
