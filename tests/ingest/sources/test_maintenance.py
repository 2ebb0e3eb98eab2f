import pytest

from wcs_ingest.sources.maintenance import is_maintenance

MAINTENANCE = """Articles with short description; 1958 births; 4th-century BC deaths; Living people
CS1 maint: others; Webarchive template wayback links; Use dmy dates from July 2013; Physics stubs
Year of birth missing (living people); Coordinates on Wikidata; All stub articles; Good articles
Wikipedia semi-protected pages; Italy articles missing geocoordinate data; Geboren 1958; Mann
Wikipedia:Exzellent; Naissance en mai 1958; Nacidos en 1958; Родившиеся в 1958 году; 1958年生"""

TOPICAL = """Articles of Confederation; Signers of the Articles of Confederation; Pages of Honour
All Boys footballers; AC Milan players; Cancer deaths; Missing people; Ticket stubs; Wikis
Page description languages; Word-sense disambiguation; History of Wikipedia; Magazine articles
1958 films; Software maintenance; Mannheim; Naissance à Paris; Software using the MIT license"""


def names(text):
    return text.replace("\n", "; ").split("; ")


@pytest.mark.parametrize("name", names(MAINTENANCE))
def test_housekeeping_is_marked(name):
    assert is_maintenance(name)


@pytest.mark.parametrize("name", names(TOPICAL))
def test_a_topic_is_not_marked(name):
    assert not is_maintenance(name)
