"""Compiled kernels. Nothing here is public.

Vector kernels are built once per instruction set, each set into a folder of its own. The chosen
folder joins this package's search path, so that they import like any other module.
"""

import os
from importlib.util import find_spec

if find_spec(f"{__name__}.runtime") is None:
    raise ImportError(
        f"roughcore's kernels are not built in {os.path.dirname(__path__[0])}. "
        "Run `pip install -e .` in the checkout to build them there. If you installed roughcore "
        "with `pip install .`, start Python from another folder."
    )

from roughcore._kernels import runtime

AVAILABLE_VARIANTS = [
    variant
    for variant in runtime.supported_variants()
    if os.path.isdir(os.path.join(__path__[0], variant))
]
VARIANT = os.environ.get("ROUGHCORE_SIMD", "").lower() or AVAILABLE_VARIANTS[-1]
if VARIANT not in AVAILABLE_VARIANTS:
    raise ImportError(
        f"ROUGHCORE_SIMD={VARIANT} cannot run here. Unset it, or choose from: "
        + ", ".join(AVAILABLE_VARIANTS)
    )
__path__.append(os.path.join(__path__[0], VARIANT))
