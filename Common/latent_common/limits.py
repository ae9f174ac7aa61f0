"""How large an input may be. Each limit is checked on a header, before memory is spent."""

from latent_common.errors import InputError

MOST_PIXELS = 175_000_000
MOST_VOXELS = 2**29
MOST_DEFLATED_TAG_BYTES = 10_000_000
MOST_TABLE_BYTES = 100_000_000
MOST_TABLE_CELLS = 10_000_000
MOST_MODEL_BYTES = 500_000_000
MOST_MODEL_PIXELS = 2**22


class TooLarge(InputError):
    """The input is past a limit."""


def refuse_above(limit: int, count: int, subject: str, units: str) -> None:
    if count > limit:
        raise TooLarge(f"{subject} has {count:,} {units}, and the limit is {limit:,}.")
