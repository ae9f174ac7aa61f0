"""`slicer.i18n`, with no translations."""


def translate(context: str, text: str) -> str:
    return text


def tr(text: str) -> str:
    return text
