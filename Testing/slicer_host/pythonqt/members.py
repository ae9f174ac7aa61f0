"""Descriptors for the properties, methods and signals of a proxy class."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from . import binding, convert
from .proxy import Proxy, unwrap, wrap
from .signals import BoundSignal


@dataclass(frozen=True)
class Method:
    """Not a Python function, so that as a slot it gets every argument, like PythonQt's."""

    signatures: tuple[str, ...]
    function: Callable[..., Any]
    static: bool = False
    owner: Proxy | None = None

    def __get__(self, proxy: Proxy | None, cls: type) -> "Method":
        return self if self.static else replace(self, owner=proxy)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        converted = convert.match(self.signatures, args, kwargs)
        if self.static:
            return wrap(self.function(*converted))
        if self.owner is None:
            raise ValueError(f"{self.signatures[0]} needs an instance")
        return wrap(self.function(unwrap(self.owner), *converted))


@dataclass(frozen=True)
class Signal:
    signature: str

    def __get__(self, proxy: Proxy | None, cls: type) -> Any:
        return self if proxy is None else BoundSignal(proxy, self.signature)


def make_property(
    name: str,
    cpp_type: str,
    read: Callable[[Any], Any],
    write: Callable[[Any, Any], None] | None,
) -> property:
    def get(proxy: Proxy) -> Any:
        return wrap(read(unwrap(proxy)))

    def set_(proxy: Proxy, value: Any) -> None:
        if write is None:
            raise AttributeError(f"Property '{name}' of {type(proxy).__name__} is not writable")
        native = unwrap(proxy)
        try:
            converted = convert.to_native(cpp_type, value)
        except convert.Mismatch:
            raise AttributeError(f"Property '{name}' ({cpp_type}) rejects {value!r}") from None
        write(native, converted)

    return property(get, set_)


def qt_property(native_class: Any, name: str) -> dict[str, Any]:
    """A property of a real Qt class, with the setter and `is...` getter that PythonQt keeps."""
    meta_object = native_class.staticMetaObject
    meta = meta_object.property(meta_object.indexOfProperty(name))
    capital = name[0].upper() + name[1:]
    getters = (name, f"is{capital}", f"has{capital}", f"to{capital}")
    getter = next(candidate for candidate in getters if hasattr(native_class, candidate))
    read = getattr(native_class, getter)
    write = getattr(native_class, f"set{capital}", None) if meta.isWritable() else None
    cpp_type = meta.typeName()
    if meta.isEnumType():
        cpp_type = f"{meta.enumerator().scope()}::{meta.enumerator().enumName()}"
    descriptor = make_property(name, cpp_type, read, write)
    members: dict[str, Any] = {name: descriptor}
    if getter != name:
        members[getter] = Method((f"{getter}()",), read)
    if write is not None:
        members[f"set{capital}"] = Method((f"set{capital}({cpp_type})",), write)
    return members


def qt_enum(cpp_name: str) -> dict[str, Any]:
    """Plain integers, reachable both with and without the enum's name."""
    values = binding.enum_members(cpp_name)
    name = cpp_name.rpartition("::")[2]
    return {**values, name: type(name, (), values)}
