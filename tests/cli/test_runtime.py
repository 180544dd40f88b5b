"""The stand-in runtime against transcripts of the same programs on an H100."""

import lzma

import numpy as np

# One card's place on its bus, and features that lanewise does not claim: virtual and shareable memory, sparse arrays,
# RDMA and the like. By attribute, and by offset in cudaDeviceProp.
OWN_ATTRIBUTES = [34, 44, 96, 102, 103, 107, 110, 112, 114, *range(116, 120), *range(121, 126), 127, 128, 129]
OWN_ATTRIBUTES += range(139, 146)
OWN_PROPERTIES = [572, 708, 716, *range(724, 748, 4), 752, 772, 776]
OWN_LINES = (*(f"attribute {number}:" for number in OWN_ATTRIBUTES), *(f"property at {at}:" for at in OWN_PROPERTIES))


def comparable(transcript):
    return [line for line in transcript.splitlines() if not line.startswith(OWN_LINES)]


def test_runtime_calls_answer_as_on_the_card(lanewise, root, tmp_path):
    run = lanewise("profile", "-o", tmp_path / "report", "--nvcc-flag=-arch=sm_90", "tests/runtime/calls.cu", status=1)
    assert comparable(run.stdout) == comparable((root / "tests/runtime/calls.h100.txt").read_text())


def test_driver_calls_answer_as_on_the_card(lanewise, root, tmp_path):
    run = lanewise("profile", "-o", tmp_path / "report", "tests/runtime/driver.cu", status=1)
    assert run.stdout == (root / "tests/runtime/driver.h100.txt").read_text()


def test_textures_and_surfaces_give_the_cards_values(lanewise, root, tmp_path):
    dump = tmp_path / "dump"
    run = lanewise("profile", "-c", 1, "-o", tmp_path / "report", "tests/runtime/textures.cu", "--", dump)
    assert run.stdout.endswith((root / "tests/runtime/textures.h100.txt").read_text())

    shape = (7, 10, 2, 8)  # format, shape, filter, mode
    want = np.frombuffer(lzma.open(root / "tests/runtime/textures.h100.xz").read(), np.float32).reshape(*shape, 8, 4)
    texel_words = 6144
    got = np.fromfile(dump, np.float32).reshape(7, -1)[:, texel_words:].reshape(*shape, 2, 512, 4)[..., 1, :8, :]
    same = got.view(np.uint32) == want.view(np.uint32)
    assert same[:, :, 0].all()
    assert same[:, :, 1].mean() > 0.98
    assert np.isclose(got[:, :, 1], want[:, :, 1], rtol=1e-3, atol=1e-4).mean() > 0.999
