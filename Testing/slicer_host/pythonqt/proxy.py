"""The wrapper that module code holds in place of a Qt object."""

import weakref
from collections.abc import Callable
from typing import Any, ClassVar

from . import binding

proxy_classes: dict[type, type["Proxy"]] = {}
# Weak, so that an object with no parent dies with its last reference, as it does in PythonQt.
_proxies: weakref.WeakValueDictionary[int, "Proxy"] = weakref.WeakValueDictionary()


class Proxy:
    __slots__ = ("__weakref__", "_native")
    _native: Any
    _construct: ClassVar[Callable[..., Any]]
    _signals: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls, exposed: bool = False) -> None:
        if not exposed:
            raise TypeError("The test host cannot subclass Qt classes: hold one as a member")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        _attach(self, type(self)._construct(*args, **kwargs))

    def __getattr__(self, name: str) -> Any:
        if isinstance(self._native, binding.QtCore.QObject) and self:
            for child in self._native.children():
                if child.objectName() == name:
                    return wrap(child)
        raise AttributeError(
            f"{type(self).__name__} has no attribute named '{name}'. "
            "If desktop Slicer has it, declare it in the test host."
        )

    def __setattr__(self, name: str, value: Any) -> None:
        if not isinstance(getattr(type(self), name, None), property):
            raise AttributeError(f"'{name}' is not a property of {type(self).__name__}")
        object.__setattr__(self, name, value)

    def __bool__(self) -> bool:
        return binding.is_alive(self._native)


def _attach(proxy: Proxy, native: object) -> Proxy:
    object.__setattr__(proxy, "_native", native)
    _proxies[id(native)] = proxy
    return proxy


def proxy_class(native_class: type) -> type[Proxy] | None:
    """The proxy class of `native_class` or of its nearest exposed base."""
    return next((proxy_classes[c] for c in native_class.__mro__ if c in proxy_classes), None)


def class_named(name: str) -> type[Proxy]:
    for candidate in proxy_classes.values():
        if candidate.__name__ == name:
            return candidate
    raise AttributeError(f"The test host has no class {name}")


def wrap(value: Any) -> Any:
    """What PythonQt would hand to Python for `value`."""
    if binding.is_enum(value):
        return binding.enum_number(value)
    if isinstance(value, list | tuple):
        return tuple(wrap(item) for item in value)
    if isinstance(value, dict):
        return {key: wrap(item) for key, item in value.items()}
    if (existing := _proxies.get(id(value))) is not None:
        return existing
    cls = proxy_class(type(value))
    return value if cls is None else _attach(object.__new__(cls), value)


def unwrap(proxy: Proxy) -> Any:
    if not binding.is_alive(proxy._native):
        raise ValueError(f"Trying to use a destroyed {type(proxy).__name__} object")
    return proxy._native
