"""Refit the confidence and sigma models, and rewrite the package's coefficients."""

import argparse
import json
from pathlib import Path

from ...matching.sgm.coefficients import FILE
from ...matching.sgm.plan import PRESETS
from .examples import examples
from .sgm import fit_preset


def main() -> None:
    """Run the command."""
    parser = argparse.ArgumentParser(prog=f"python -m {__package__}", description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with the Middlebury sets, in folders named middlebury*")
    parser.add_argument("--steps", type=int, default=20_000, help="training steps for each model")
    args = parser.parse_args()
    pairs = list(examples(args.data))
    lines = []
    for preset in PRESETS:
        print(f"Fitting {preset} on {len(pairs)} pairs")
        fitted = fit_preset(preset, pairs, args.steps)._asdict()
        rounded = {name: [float(f"{weight:.5g}") for weight in weights] for name, weights in fitted.items()}
        lines.append(f'"{preset}": {json.dumps(rounded)}')
    FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
