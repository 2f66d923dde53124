"""What a fitted model can tell beyond predictions."""

from typing import Any

from slabnet._estimator import Estimator


class Answers(Estimator):
    """The methods for the commands that question a model."""

    def columns(self) -> dict[str, Any]:
        """What `slabnet columns --json` prints: which columns matter, and how surely."""
        return self._fitted().columns()
