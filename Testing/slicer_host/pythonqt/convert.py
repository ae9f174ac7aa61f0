"""Python values to C++ parameter types, no more leniently than PythonQt."""

import math
import numbers
from collections.abc import Callable
from typing import Any

import numpy as np

from . import binding
from .proxy import Proxy, unwrap


class Mismatch(Exception):
    """The value does not fit the C++ type."""


def _require(condition: bool) -> None:
    if not condition:
        raise Mismatch


def _string(value: Any) -> str:
    _require(not isinstance(value, Proxy | bytes))
    return str(value)


def _double(value: Any) -> float:
    _require(isinstance(value, numbers.Real))
    return float(value)


def _int(value: Any) -> int:
    _require(-(2**31) <= _double(value) < 2**31)
    return math.floor(value)


def _string_list(value: Any) -> list[str]:
    _require(isinstance(value, list | tuple | np.ndarray))
    return [_string(item) for item in value]


def _variant_map(value: Any) -> dict[str, Any]:
    _require(isinstance(value, dict))
    return dict(value)


def _byte_array(value: Any) -> Any:
    return binding.QtCore.QByteArray(value) if type(value) is bytes else _qt("QByteArray", value)


def _c_string(value: Any) -> bytes:
    _require(type(value) is bytes and b"\0" not in value)
    return value


def _callable(value: Any) -> Any:
    _require(callable(value))
    return value


def _qt(class_name: str, value: Any) -> Any:
    _require(isinstance(value, Proxy) and isinstance(unwrap(value), binding.find(class_name)))
    return unwrap(value)


_CONVERTERS: dict[str, Callable[[Any], Any]] = {
    "bool": bool,
    "int": _int,
    "double": _double,
    "QString": _string,
    "QStringList": _string_list,
    "QVariant": lambda value: unwrap(value) if isinstance(value, Proxy) else value,
    "QVariantMap": _variant_map,
    "QByteArray": _byte_array,
    "QByteArray&": lambda value: _qt("QByteArray", value),
    "char*": _c_string,
    "callable": _callable,
}


def to_native(cpp_type: str, value: Any) -> Any:
    if cpp_type in _CONVERTERS:
        return _CONVERTERS[cpp_type](value)
    if "::" in cpp_type:
        return binding.find(cpp_type)(_int(value))
    if cpp_type.endswith("*") and value is None:
        return None
    if cpp_type.startswith("vtk"):
        _require(hasattr(value, "IsA") and value.IsA(cpp_type.rstrip("*")))
        return value
    return _qt(cpp_type.rstrip("*"), value)


def parameter_types(signature: str) -> list[str]:
    inside = signature[signature.index("(") + 1 : -1]
    return inside.split(",") if inside else []


def match(signatures: tuple[str, ...], args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[Any]:
    """Convert `args` for the first overload that takes them. A type ending in ? is optional."""
    if kwargs:
        raise ValueError(f"PythonQt takes no keyword arguments: {', '.join(kwargs)}")
    for signature in signatures:
        types = parameter_types(signature)
        if sum(not t.endswith("?") for t in types) <= len(args) <= len(types):
            try:
                return [to_native(t.rstrip("?"), arg) for t, arg in zip(types, args, strict=False)]
            except Mismatch:
                continue
    raise ValueError(f"No overload takes {args!r}. Available: {' '.join(signatures) or 'none'}")
