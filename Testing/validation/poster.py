"""Rebuilds both of the poster's tables on our data, with every variant.

python -m validation.poster DATA
"""

import sys

from validation import density, texture

if __name__ == "__main__":
    for title, table in (("Table I: density", density), ("Table II: texture", texture)):
        print(f"\n{title}\n")
        table.main(sys.argv[1:])
