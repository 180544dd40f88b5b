"""The report's formats, diffs and gates, through the command line."""

import csv
import html
import io
import json
import os
import re
import shutil
import subprocess

import pytest

APP = """#include <cstdio>
namespace {
__global__ void scale(const float4* in, float4* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float4 v = in[i];  // </script><b id="injected">
  out[i] = make_float4(v.x * 2 + 1, v.y * 2 + 1, v.z * 2 + 1, v.w * 2 + 1);
}
}
__global__ void columns(float* x) {
  __shared__ float tile[32][32];
  tile[threadIdx.y][threadIdx.x] = x[threadIdx.x];
  __syncthreads();
  x[threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}
int main() {
  float4* x;
  cudaMalloc(&x, 2 * 262144 * sizeof(float4));
  for (int repeat = 0; repeat < 3; ++repeat) scale<<<1024, 256>>>(x, x + 262144);
  columns<<<1, dim3(32, 32)>>>((float*)x);
  std::puts("done");
}
"""
NARROWED = APP.replace("float4 v = in[i];", "auto* p = (const float*)(in + i); float4 v = {p[0], p[1], p[2], p[3]};")
BROWSER = shutil.which("chromium") or shutil.which("google-chrome")


@pytest.fixture(scope="module")
def checkouts(tmp_path_factory, lanewise):
    """Two checkouts with an app.cu and a saved report. In the second, a wide load has become four."""
    folders = []
    for source in (APP, NARROWED):
        folder = tmp_path_factory.mktemp("checkout")
        (folder / "app.cu").write_text(source)
        (folder / "saved").mkdir()
        lanewise("profile", "-o", "saved/report.json", "app.cu", cwd=folder)
        folders.append(folder)
    return folders


@pytest.fixture(scope="module")
def profile(lanewise, checkouts):
    return lambda *options, **how: lanewise("profile", *options, "app.cu", cwd=checkouts[0], **how)


def test_text_groups_repeats_and_states_the_counting_rule(profile):
    text = profile().stdout
    assert text.count("(anonymous namespace)::scale(") == 1
    assert re.search(r"Launches +3,", text)
    assert re.search(r"CGMA +4 FLOPs per global access, 0.25 per byte", text)
    assert "an FMA as two" in " ".join(text.split())
    assert "\x1b" not in text
    assert "\x1b[1m" in profile("--color", "always").stdout


def test_text_breaks_a_launch_down(profile):
    assert re.search(r"app.cu:13 .* 1,024 / 32 ", profile("--detail", "lines").stdout)
    assert re.search(r"131,072 / 131,072 .*LDG.E.128", profile("--detail", "instructions").stdout)


def test_lines_and_instructions_add_up_to_the_launch(checkouts):
    report = json.loads((checkouts[0] / "saved/report.json").read_text())
    assert len(report["listings"]) == 2
    assert all(report["provenance"].values())
    for launch in report["launches"]:
        breakdown = report["breakdowns"][launch["breakdown"]]
        for name, total in launch["totals"].items():
            assert sum(own.get(name, 0) for own in breakdown["instructions"]) == total
            assert sum(line["figures"].get(name, 0) for line in breakdown["lines"]) == total


def test_csv_has_the_shape_of_ncus_raw_page(profile):
    text = profile("--csv", "--metrics", "gpu__time_duration,smsp__inst_executed.sum").stdout
    units, *rows = csv.DictReader(io.StringIO(text))
    assert list(units)[:5] == ["ID", "Process ID", "Process Name", "Host Name", "Kernel Name"]
    assert list(units.items())[-2:] == [("gpu__time_duration.sum", "ns"), ("smsp__inst_executed.sum", "inst")]
    assert [row["ID"] for row in rows] == ["0", "1", "2", "3"]
    assert (rows[3]["Kernel Name"], rows[3]["Block Size"], rows[3]["CC"]) == ("columns(float*)", "(32, 32, 1)", "9.0")


def test_sarif_points_into_the_checkout(profile):
    log = profile("--format", "sarif").json
    (run,) = log["runs"]
    (result,) = (own for own in run["results"] if own["ruleId"] == "bank-conflict")
    assert log["version"] == "2.1.0"
    assert "bank-conflict" in [rule["id"] for rule in run["tool"]["driver"]["rules"]]
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "app.cu", "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": 13},
    }


def test_several_cards_are_compared(profile):
    assert re.search(r"Kernel +h100 +h200\n", profile("--gpu", "h100,h200").stdout)


def test_gates_on_one_run(profile):
    assert "bank-conflict at app.cu:13" in profile("--fail-on", "bank-conflict", status=4).stderr
    profile("--fail-on", "local-memory,error,registers>64")
    assert "--baseline" in profile("--fail-on", "time>5%", status=2).stderr
    assert "no kernel" in profile("--fail-on", "error", "-s", "100", status=4).stderr


@pytest.mark.parametrize("inputs", [["saved/report.json"], ["saved"], ["app.cu"], ["app.cu", "--run"]])
def test_diff_names_a_lost_wide_load(lanewise, checkouts, inputs):
    name, *options = inputs
    done = lanewise("diff", *options, *(own / name for own in checkouts), "--fail-on", "narrower-access", status=4)
    assert "1 of 2 kernels changed" in done.stdout
    assert "One 128-bit global load became four 32-bit global loads." in done.stdout
    assert ("done" in done.stderr) == ("--run" in options)


def test_diff_takes_two_kernels_of_one_file(lanewise, tmp_path):
    source = tmp_path / "pair.cu"
    source.write_text("".join(f"__global__ void by{n}(float* x) {{ *x = *x * {n} + 1; }}\n" for n in (2, 3)))
    assert "The constant 2 became 3" in lanewise("diff", source, "-k", "by2", "-k", "by3").stdout
    assert "no change in 2 kernels" in lanewise("diff", source, source, "--fail-on", "code").stdout


def test_the_documented_ci_job(root, binary, checkouts):
    """Runs each shell block of docs/ci.md, then the comparing job again in the checkout that has the flaw."""
    baseline, job, *others = re.findall(r"```sh\n(.*?)```", (root / "docs/ci.md").read_text(), re.DOTALL)
    environment = {**os.environ, "PATH": f"{binary.parent}:{os.environ['PATH']}"}

    def status_of(commands, folder):
        return subprocess.run(["sh", "-ec", commands], cwd=folder, env=environment, check=False).returncode

    before, after = checkouts
    assert [status_of(block, before) for block in (baseline, job, *others)] == [0] * (2 + len(others))
    shutil.copy(before / "baseline.json", after)
    assert status_of(job, after) == 4
    rules = {result["ruleId"] for result in json.loads((after / "review.sarif").read_text())["runs"][0]["results"]}
    assert {"narrow-access", "narrower-access"} <= rules


def shown(page, script=""):
    """The page's body as Chromium leaves it, after any script of the test's own."""
    page.write_text(page.read_text().replace("</html>", f"<script>{script}</script></html>"))
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking", "--dump-dom"]
    offline = "--host-resolver-rules=MAP * ~NOTFOUND"
    command = [BROWSER, *flags, offline, f"--user-data-dir={page.parent / 'profile'}", page.as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    return re.sub(r"<(script|style).*?</\1>", "", re.sub(r'title="[^"]*"', "", dom), flags=re.DOTALL)


@pytest.mark.skipif(BROWSER is None, reason="needs Chromium")
def test_the_page_draws_sorts_and_keeps_source_as_text(profile, tmp_path):
    page = tmp_path / "report.html"
    profile("-o", page)
    assert not re.search(r"(src|href)=", page.read_text())
    dom = shown(
        page,
        """const first = document.querySelector("main").cloneNode(true);
        document.querySelector("button[title=Block]").click();
        document.querySelector(".launches .list .row").click();
        document.body.append(first);""",
    )
    assert re.search(r'<h2>columns\(float\*\)</h2>.*class="banks".*<h2>\(anonymous', dom, re.DOTALL)
    assert all(f'class="{chart}"' in dom for chart in ("roofline", "memory", "sectors"))
    assert html.escape('</script><b id="injected">', quote=False) in dom
    assert "<b id=" not in dom


@pytest.mark.skipif(BROWSER is None, reason="needs Chromium")
def test_a_diff_has_its_page(lanewise, checkouts, tmp_path):
    page = tmp_path / "diff.html"
    lanewise("diff", *(own / "saved" for own in checkouts), "-o", page)
    dom = shown(page)
    assert "One 128-bit global load became four 32-bit global loads." in dom
    assert dom.count('class="row added"') == 3
