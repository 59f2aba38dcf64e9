"""Flags that several commands share. Values stay text, for the suite model to validate."""

from typing import Annotated

from cyclopts import Parameter

Target = Annotated[
    str,
    Parameter(
        help="timm:NAME, torchvision:NAME, builtin:tcn, file.py:CALLABLE or a suite in YAML."
    ),
]
InputShape = Annotated[
    list[str] | None, Parameter(help="An input's shape, as in 1,10,5. Repeat it for each input.")
]
RandomWeights = Annotated[
    bool, Parameter(help="Build a timm or torchvision model without its pretrained weights.")
]
Store = Annotated[
    str | None, Parameter(help="The store's folder. Else MODELRACE_STORE, else ./modelrace-store.")
]
Json = Annotated[bool, Parameter(help="Print a JSON array of rows, and nothing else.")]
