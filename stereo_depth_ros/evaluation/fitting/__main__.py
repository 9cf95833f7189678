"""Refit the confidence and sigma models, and rewrite the package's coefficients."""

import argparse
import json
from pathlib import Path
from typing import Any

import numpy as np

from ...matching.alternatives import rating
from ...matching.alternatives.costs import COSTS
from ...matching.alternatives.methods import METHODS
from ...matching.sgm import coefficients
from ...matching.sgm.plan import PRESETS
from ...settings import Settings
from .alternatives import fit_alternative
from .examples import examples
from .sgm import fit_preset

_ALTERNATIVES = [(matcher, cost) for matcher in METHODS for cost in COSTS if (matcher, cost) != ("sgm", "census")]


def main() -> None:
    """Run the command."""
    parser = argparse.ArgumentParser(prog=f"python -m {__package__}", description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with the Middlebury sets, in folders named middlebury*")
    parser.add_argument(
        "--steps", type=int, default=40_000, help="training steps for a preset; the others take a quarter"
    )
    parser.add_argument(
        "--only",
        nargs="+",
        choices=[*PRESETS, *METHODS, *COSTS],
        default=[*PRESETS, *METHODS],
        help="refit only these presets of census SGM, and the other models that use these matchers or costs",
    )
    args = parser.parse_args()
    pairs = list(examples(args.data))
    for preset in PRESETS:
        if preset in args.only:
            fitted = fit_preset(preset, pairs, args.steps)._asdict()
            _store(coefficients.FILE, preset, {name: _rounded(weights) for name, weights in fitted.items()})
    for matcher, cost in _ALTERNATIVES:
        if matcher in args.only or cost in args.only:
            weights = fit_alternative(Settings(matcher=matcher, cost=cost), pairs, args.steps)
            _store(rating.FILE, f"{matcher},{cost}", _rounded(weights))


def _rounded(weights: np.ndarray) -> list[float]:
    return [float(f"{weight:.5g}") for weight in weights]


def _store(file: Path, name: str, model: Any) -> None:
    """Replace one model, and keep the others. Each has a line of its own, so that a diff shows which changed."""
    models = json.loads(file.read_text(encoding="utf-8")) | {name: model}
    lines = ",\n".join(f'"{name}": {json.dumps(model)}' for name, model in models.items())
    file.write_text("{\n" + lines + "\n}\n", encoding="utf-8")
    print(f"Fitted {name}", flush=True)


if __name__ == "__main__":
    main()
