"""Tuning results that earlier builds stored are still found. See README.md."""

import hashlib
import json
from pathlib import Path

import numpy as np

import tools
from kernelc import masks, ops

WINNERS = Path(__file__).with_name("winners-1.json")
IR = """// blocks: 4:8
kernel.func @idle(%x: in [3] f32) {
  kernel.grid (%i in 4 parallel) {
  }
}
"""


def tune_file(folder):
    (folder / "idle.mlir").write_text(IR)
    _, done = tools.launch(
        folder / "idle.mlir", [np.ones(3, "f4")], 0, folder, "--tune"
    )
    return done.stderr


def tune_library():
    x, weight = np.ones((16, 16), np.float32), np.ones(16, np.float32)
    with ops.autotune():
        ops.matmul(x, x)
        ops.softmax(x)
        ops.layer_norm(x, weight, weight)
        ops.rms_norm(x, weight)
        ops.attention(*[x[None, None]] * 3, masks.causal())
        ops.calculate_cdf(np.ones((1, 4, 16), np.uint8), 8)


def read_notes(cache):
    return [
        json.loads(path.read_text().partition("\n")[2]) for path in cache.glob("*.note")
    ]


def hash_text(text):
    return hashlib.sha256(text.encode()).hexdigest()


def test_stored_winners_need_no_tuning(tmp_path, monkeypatch, capfd):
    cache = tmp_path / "cache"
    monkeypatch.setenv("KERNELC_CACHE", "1")
    monkeypatch.setenv("KERNELC_CACHE_DIR", str(cache))
    assert "winner: " in tune_file(tmp_path)
    [own] = read_notes(cache)

    for note in json.loads(WINNERS.read_text()):
        text = json.dumps(note | {"hardware": own["hardware"]})
        key = f"winners 1\n{own['hardware']}\n{note['problem']}"
        path = cache / f"{hash_text(key)}.note"
        path.write_text(f"{hash_text(text)}\n{text}")
        path.chmod(0o600)

    assert tune_file(tmp_path) == f"{tmp_path}/idle.mlir: using the blocks 4=8\n"
    tune_library()
    assert capfd.readouterr().err == ""
