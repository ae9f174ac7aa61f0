"""The value inside a `<property>` element of a .ui file."""

import functools
import operator
from typing import Any
from xml.etree.ElementTree import Element

from ..pythonqt.proxy import class_named


def enum_value(text: str) -> int:
    """`Qt::AlignLeft|Qt::AlignTop`. Qt 5 cannot read the longer names that Qt 6 Designer writes."""
    values = []
    for name in text.split("|"):
        parts = name.strip().split("::")
        if len(parts) != 2:
            raise ValueError(f"Write {name} as Class::Value")
        values.append(getattr(class_named(parts[0]), parts[1]))
    return functools.reduce(operator.or_, values)


def _size_policy(element: Element) -> Any:
    cls: Any = class_named("QSizePolicy")
    policy = cls(*(getattr(cls, element.attrib[key]) for key in ("hsizetype", "vsizetype")))
    policy.setHorizontalStretch(int(element.findtext("horstretch", "0")))
    policy.setVerticalStretch(int(element.findtext("verstretch", "0")))
    return policy


def _font(element: Element) -> Any:
    font: Any = class_named("QFont")()
    font.setBold(element.findtext("bold") == "true")
    font.setItalic(element.findtext("italic") == "true")
    if size := element.findtext("pointsize"):
        font.setPointSize(int(size))
    return font


def value_of(property_element: Element) -> Any:
    (element,) = property_element
    text = element.text or ""
    match element.tag:
        case "string" | "cstring":
            return text
        case "bool":
            return {"true": True, "false": False}[text]
        case "number":
            return int(text)
        case "double":
            return float(text)
        case "stringlist":
            return [item.text or "" for item in element]
        case "enum" | "set":
            return enum_value(text)
        case "size" | "rect":
            sides = (int(element.findtext(side, "")) for side in ("width", "height"))
            return class_named("QSize")(*sides)
        case "sizepolicy":
            return _size_policy(element)
        case "font":
            return _font(element)
    raise ValueError(f"The test host cannot read <{element.tag}>")
