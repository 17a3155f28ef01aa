"""Each case is a request to `grad`, with answers from closed forms, PyTorch or JAX."""

import json
from pathlib import Path

CASES = [
    case
    for path in sorted(Path(__file__).parent.glob("*.json"))
    for case in json.loads(path.read_text(encoding="utf-8"))
]
