"""Replays the seeds and kept inputs of the checkpoint file's fuzz target."""

import runpy
from pathlib import Path

FUZZ = Path(__file__).parent.parent / "fuzz"


def test_each_input_is_read_or_refused(tmp_path):
    read_checkpoint = runpy.run_path(FUZZ / "checkpoint.py")["read_checkpoint"]
    runpy.run_path(FUZZ / "seeds.py")["write_seeds"]("checkpoint", tmp_path / "seeds")
    inputs = [*FUZZ.glob("Inputs/checkpoint/*"), *tmp_path.glob("seeds/*")]
    accepted = [read_checkpoint(path.read_bytes(), tmp_path / "file") for path in inputs]
    assert set(accepted) == {True, False}
