"""Each feature through each interface that has it, on a small and a large input, beside its floor or peer.

Run it alone on the machine. The large catalog is kept, so only the first run spends two minutes on filling it.
"""

from benchmarks.common import options
from benchmarks.speed import asking, building, calling, starting, table

SECTIONS = {"asking": asking, "calling": calling, "building": building, "starting": starting}


def main(data):
    table.heading()
    for name in options.only or SECTIONS:
        SECTIONS[name].main(data)
