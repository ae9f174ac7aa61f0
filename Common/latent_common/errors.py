"""The one exception whose text is written for users."""


class InputError(ValueError):
    """The input cannot be used. The message names the cause and, where there is one, the fix."""
