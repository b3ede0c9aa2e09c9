"""sockeye-train, printing the target tokens of each update. It runs in sockeye's environment.

sockeye's own `tok/sec` will not do: it counts the source side with its padding, every 50 updates.
"""

from importlib import import_module
from typing import Any


def main() -> None:
    # By name, since sockeye is not installed where this file's types are checked.
    train = import_module("sockeye.train")
    trainer = import_module("sockeye.training").EarlyStoppingTrainer
    padding = import_module("sockeye.constants").PAD_ID
    plain_step = trainer._step

    def counted_step(self: Any, batch: Any) -> Any:
        updated = plain_step(self, batch)
        is_real = batch.labels["target_label"] != padding
        print(f"target tokens: {int(is_real.sum())}")
        return updated

    trainer._step = counted_step
    train.main()


if __name__ == "__main__":
    main()
