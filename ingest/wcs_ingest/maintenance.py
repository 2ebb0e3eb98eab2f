"""Telling the categories that editors keep house with from those that name a topic."""

import re
from functools import lru_cache

_ENGLISH = r"""
    ^(All\ )?(Wikipedia\ )?([Aa]rticles|[Pp]ages)\ (?!of\ [A-Z])[a-z]
  | ^(All\ )?Wikipedia\ .*\b(articles|pages)\b | ^All\ .*\b(articles|pages|disputes)\b
  | ^(CS1|Webarchive|Use\ .*(dates|English)|Commons\ category|Short\ description)\b
  | \bWikidata$ | \ stubs$ | ^(Good|Featured|Spoken)\ articles$
  | ^\d.*\ (births|deaths)$ | ^(Possibly\ l|L)iving\ people$
  | ^(Year|Date|Place)\ of\ (birth|death)\ (missing|unknown|uncertain)
"""
_MAINTENANCE = re.compile(_ENGLISH, re.VERBOSE)


@lru_cache(maxsize=1 << 16)
def is_maintenance(category: str) -> bool:
    return _MAINTENANCE.search(category) is not None
