"""Listings in every dialect, clean and as pasting leaves them."""

import html
import json
import re
from pathlib import Path

import pytest

FOLDER = Path(__file__).resolve().parent.parent / "listings"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())["files"]
COUNTS = ["instructions", "global_loads", "global_stores", "fp32_flops", "fp64_flops"]
CLEAN_SASS = [name for name in EXPECTED if "_sm" in name or "hopper" in name]
INSTRUCTION = re.compile(r"\b[A-Z][A-Z0-9.]+ +(U?[RP]\d|\[|desc)")


def counts(kernels):
    return [[kernel.get("static", kernel)[key] for key in COUNTS] for kernel in kernels]


def on_each_line(change):
    return lambda text: "\n".join(change(line) for line in text.split("\n"))


def after_some_instructions(addition):
    return lambda text: "\n".join(
        line + addition if number % 5 == 0 and INSTRUCTION.search(line) else line
        for number, line in enumerate(text.split("\n"))
    )


def quotation(text):
    lines = [match[0] + ";" for match in re.finditer(r'\b(LDG?|STG?|[FD]FMA)\b[^;"/}\n]*', text)][:3]
    return "\nThese are what matter\n\n" + "\n".join(lines) + "\n\nand FFMA R1 is what LDG feeds. EXIT ends it.\n"


DAMAGE = {
    "hash for at": lambda text: re.sub(r"@(!?U?P)", r"#\1", text),
    "prose after semicolon": lambda text: text.replace(";", "; unlike FFMA R1, R2, R3, R4 or LDG"),
    "notes": after_some_instructions("  # \u8bfb\u53d6 LDG R2, [R4];\n# FFMA R0, R1, R2, R3;"),
    "prose between": after_some_instructions("\n\nThen the LDG and FFMA come next, see R4:\n"),
    "source between": after_some_instructions("\n  y[i] = a * x[i] + y[i];\n  for (int i = 0; i < n; ++i)"),
    "quoted after": lambda text: text + quotation(text),
    "quoted before": lambda text: quotation(text) + text,
    "spaces collapsed": on_each_line(lambda line: " ".join(line.split())),
    "tabs": lambda text: re.sub(" +", "\t", text),
    "no encodings": lambda text: re.sub(r"/\* ?0x[0-9a-f]+ ?\*/", "", text),
    "no addresses": lambda text: re.sub(r"/\*[0-9a-f]{4}\*/", "", text),
    "no semicolons": lambda text: text.replace(";", ""),
    "no headings": on_each_line(lambda line: "" if re.search(r"Function|code for|Name|^\s*\.(?!L)", line) else line),
    "bare hexadecimal": lambda text: text.replace("/*", "").replace("*/", ""),
    "only encodings left": lambda text: re.sub(r"/\*[0-9a-f]{4}\*/|/\* ?0x| ?\*/", " ", text),
    "rendered as markdown": lambda text: text.replace("*", "").replace("`", ""),
    "html": lambda text: f"<pre><code>{html.escape(text)}</code></pre>",
    "bullets": on_each_line(lambda line: "- " + line),
    "hash margin": on_each_line(lambda line: "#" + line),
    "comment margin": on_each_line(lambda line: "// " + line),
    "quote marks": on_each_line(lambda line: "> > " + line),
    "table bars": on_each_line(lambda line: f"| {line} | |"),
    "line numbers": lambda text: "\n".join(f"{n}: {line}" for n, line in enumerate(text.split("\n"), 990)),
    "page furniture": lambda text: f"$ cuobjdump -sass a.out\n```\n{text}\n```\nShare\n2016\n1,080 11 silver badges",
    "direction marks": lambda text: text.replace("0x", "0\u202dx\u202c"),
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n").replace(" ", "\u00a0"),
}


@pytest.mark.parametrize("name", EXPECTED)
def test_counts_match_the_labels(lanewise, name):
    kernels = lanewise("analyze", FOLDER / name, "--format", "json").json["kernels"]
    assert counts(kernels) == counts(EXPECTED[name]["kernels"])


@pytest.mark.parametrize("name", CLEAN_SASS)
def test_architecture_is_stated_or_inferred(lanewise, name):
    kernels = lanewise("analyze", FOLDER / name, "--static", "--format", "json").json["kernels"]
    assert [kernel["arch"] for kernel in kernels] == [kernel["arch"] for kernel in EXPECTED[name]["kernels"]]


@pytest.mark.parametrize("name", CLEAN_SASS)
def test_every_whole_listing_runs(lanewise, name):
    for kernel in lanewise("analyze", FOLDER / name, "--format", "json").json["kernels"]:
        assert kernel["launch"]["totals"]["global_requests"] > 0


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_changes_no_count(lanewise, damage):
    for name in CLEAN_SASS:
        text = DAMAGE[damage]((FOLDER / name).read_text())
        kernels = lanewise("analyze", "-", "--static", "--format", "json", stdin=text).json["kernels"]
        assert counts(kernels) == counts(EXPECTED[name]["kernels"]), name


def test_device_function_is_counted_and_not_run(lanewise):
    text = "square(float):\n FMUL R4, R4, R4\n RET.ABS.NODEC R20 0x0\n"
    (kernel,) = lanewise("analyze", "-", "--format", "json", stdin=text).json["kernels"]
    assert kernel["static"]["fp32_flops"] == 1
    assert "not a kernel" in kernel["notes"][-1]


def test_lines_that_are_not_counted_are_named(lanewise):
    text = "/*0000*/ MOV R1, c[0x0][0x28];\n/*0010*/ LDG.E R0, [R\n/*0020*/ EXIT;\nNote this one\nEXIT;\n"
    unreadable, quoted = lanewise("analyze", "-", "--format", "json", stdin=text).json["notes"]
    assert "line 2 " in unreadable
    assert "line 5 " in quoted


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "no GPU code"), ("__global__ void k() {}", "save that alone as a .cu"), ("/*0010*/ LDG R0, [R", "line 1")],
)
def test_text_without_code_is_refused_with_its_cause(lanewise, text, cause):
    assert cause in lanewise("analyze", "-", stdin=text, status=2).stderr
