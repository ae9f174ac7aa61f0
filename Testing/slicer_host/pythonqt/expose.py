"""Declare what Python may reach on a class."""

import operator
from collections.abc import Callable
from typing import Any, TypeVar

from . import convert
from .members import Method, Signal, make_property, qt_enum, qt_property
from .proxy import Proxy, proxy_class, proxy_classes

T = TypeVar("T", bound=type)


def _by_name(signatures: str) -> dict[str, tuple[str, ...]]:
    overloads: dict[str, tuple[str, ...]] = {}
    for signature in signatures.split():
        name = signature.partition("(")[0]
        overloads[name] = (*overloads.get(name, ()), signature)
    return overloads


def _property(native_class: type, declaration: str) -> dict[str, Any]:
    name, _, cpp_type = declaration.partition(":")
    if not cpp_type:
        return qt_property(native_class, name)
    write = None if cpp_type == "const" else lambda native, value: setattr(native, name, value)
    return {name: make_property(name, cpp_type, operator.attrgetter(name), write)}


def _forward(name: str) -> Callable[..., Any]:
    return lambda native, *args: getattr(native, name)(*args)


def expose(
    native_class: type,
    *,
    new: str = "",
    properties: str = "",
    methods: str = "",
    signals: str = "",
    enums: str = "",
    extra: dict[str, Any] | None = None,
    factory: Callable[..., Any] | None = None,
) -> type[Proxy]:
    """Make the proxy class of `native_class`. It inherits from that of the nearest exposed base.

    Each string is a list separated by white space.

    new, methods: signatures such as `addItem(QString,QVariant?)`, where ? marks an optional one.
    properties: `name` for a Qt property; `name:type` or `name:const` for a Python attribute.
    signals: signatures. The short form `object.name` stands for the first of that name.
    extra: members that are added as they are.
    """
    name = native_class.__name__
    base = proxy_class(native_class) or Proxy
    members: dict[str, Any] = {"__slots__": (), "_signals": (*base._signals, *signals.split())}
    for enum in enums.split():
        members |= qt_enum(f"{name}::{enum}")
    for declaration in properties.split():
        members |= _property(native_class, declaration)
    members |= {key: Method(found, _forward(key)) for key, found in _by_name(methods).items()}
    members |= {key: Signal(found[0]) for key, found in _by_name(signals).items()}
    members["_construct"] = staticmethod(
        lambda *args, **kwargs: (factory or native_class)(
            *convert.match(tuple(new.split()), args, kwargs)
        )
    )
    proxy_classes[native_class] = type(name, (base,), members | (extra or {}), exposed=True)
    return proxy_classes[native_class]


def exposed(**declarations: Any) -> Callable[[T], T]:
    """`expose` as a decorator, for the stand-ins of CTK's and Slicer's classes."""

    def decorate(native_class: T) -> T:
        expose(native_class, **declarations)
        return native_class

    return decorate


def static(signatures: str, function: Callable[..., Any]) -> Method:
    return Method(tuple(signatures.split()), function, static=True)


def method(signatures: str, function: Callable[..., Any]) -> Method:
    """A method whose body is `function(native, *args)`."""
    return Method(tuple(signatures.split()), function)
