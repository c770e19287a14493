"""Fits a transformer's flat parameters into a kernel object, by what /v1/kernels says."""

from collections.abc import Mapping, Sequence
from typing import Any

from graphkin.errors import InputError
from graphkin.wire import Json


def check_names(given: Mapping[str, Any], kernels: Sequence[Json]) -> None:
    """A name that no kernel takes is a mistake, and not part of a grid over several kernels."""
    types = {name: it["type"] for kernel in kernels for name, it in kernel["parameters"].items()}
    for name in given:
        *bases, last = name.split("__")
        if last not in types or any(types.get(base) != "kernel" for base in bases):
            raise InputError(
                f"No kernel has the parameter {name!r}. They have {', '.join(sorted(types))}."
            )


def with_parameters(kernel: Any, given: Mapping[str, Any], kernels: Sequence[Json]) -> Any:
    """The kernel with those of the parameters that it takes. `base__h` is the `h` of its `base`."""
    whole = dict(kernel) if isinstance(kernel, Mapping) else {"name": kernel}
    for described in kernels:
        if whole.get("name") not in (described["name"], *described["aliases"]):
            continue
        for name in described["parameters"]:
            if name in given:
                whole[name] = given[name]
            prefix = f"{name}__"
            nested = {key[len(prefix) :]: given[key] for key in given if key.startswith(prefix)}
            if nested:
                base = whole.get(name) or described["defaults"].get(name, {}).get("name")
                whole[name] = base and with_parameters(base, nested, kernels)
    return whole
