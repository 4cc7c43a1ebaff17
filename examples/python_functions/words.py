from itertools import pairwise

from pig_util import outputSchema


@outputSchema("pairs:{(first:chararray, second:chararray)}")
def pairs(text: str) -> list[tuple[str, str]]:
    """Each word with the one after it."""
    return list(pairwise(text.lower().split()))
