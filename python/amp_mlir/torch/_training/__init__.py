"""`TrainStep`, which compiles forward, backward and update as one function.

Each call takes a `view` of the model, finds the traced `backward` pass for its `batch` in
`traces`, and asks `optimizers` for a plan. The `pieces` for the passes and the `update` are
chained into a `program`. Between calls, the state lies in the user's model and optimizer, the
`scaler` and the `window` of accumulation; `checkpoint` and `checkpoint_file` store all of it.
"""

from .checkpoint import CheckpointError
from .result import StepResult
from .step import TrainStep

__all__ = ["CheckpointError", "StepResult", "TrainStep"]
