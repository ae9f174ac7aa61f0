"""Connections with PythonQt's rules for choosing overloads and passing arguments."""

import inspect
import sys
from collections.abc import Callable
from typing import Any

from .. import problems
from . import binding, convert
from .proxy import Proxy, unwrap, wrap

Slot = Callable[..., Any]


def call_slot(slot: Slot, args: tuple[Any, ...] = ()) -> None:
    """Only plain functions and methods have surplus arguments dropped."""
    function = slot.__func__ if inspect.ismethod(slot) else slot
    if inspect.isfunction(function) and not function.__code__.co_flags & inspect.CO_VARARGS:
        args = args[: function.__code__.co_argcount - inspect.ismethod(slot)]
    try:
        slot(*wrap(args))
    except Exception:
        problems.report_exception(*sys.exc_info())


def _deliver(slots: list[Slot], args: tuple[Any, ...]) -> None:
    for slot in slots.copy():
        if slot in slots:  # An earlier slot may have disconnected it.
            call_slot(slot, args)


def _is_qt_signal(native: Any, signature: str) -> bool:
    return native.metaObject().indexOfSignal(signature) >= 0


def slots_of(native: Any, signature: str) -> list[Slot]:
    connections = vars(native).setdefault("_connections", {})
    if signature not in connections:
        slots = connections[signature] = []
        if _is_qt_signal(native, signature):
            binding.connect(native, signature, lambda *args: _deliver(slots, args))
    return connections[signature]


def emit(native: Any, signature: str, *args: Any) -> None:
    if _is_qt_signal(native, signature):
        getattr(native, signature.partition("(")[0]).emit(*args)
    elif not native.signalsBlocked():
        _deliver(slots_of(native, signature), args)


def _declared(proxy: Proxy, signature: str) -> str | None:
    normal = bytes(binding.QtCore.QMetaObject.normalizedSignature(signature).data()).decode()
    if normal in proxy._signals:
        return normal
    problems.report(f"{type(proxy).__name__} has no signal {signature}")
    return None


def connect(proxy: Proxy, signature: str, slot: Slot) -> bool:
    if (declared := _declared(proxy, signature)) is None:
        return False
    slots_of(unwrap(proxy), declared).append(slot)
    return True


def disconnect(proxy: Proxy, signature: str, slot: Slot | None = None) -> bool:
    declared = _declared(proxy, signature)
    slots = slots_of(unwrap(proxy), declared) if declared else []
    before = len(slots)
    if slot is None:
        slots.clear()
    elif slot in slots:
        slots.remove(slot)
    return len(slots) < before


class BoundSignal:
    """The short form, as in `button.clicked.connect(slot)`. Calling it emits."""

    def __init__(self, proxy: Proxy, signature: str) -> None:
        self._proxy = proxy
        self._signature = signature

    def connect(self, slot: Slot, /) -> bool:
        return connect(self._proxy, self._signature, convert.match(("(callable)",), (slot,), {})[0])

    def disconnect(self, slot: Slot | None = None, /) -> bool:
        return disconnect(self._proxy, self._signature, slot)

    def __call__(self, *args: Any) -> None:
        emit(unwrap(self._proxy), self._signature, *convert.match((self._signature,), args, {}))
