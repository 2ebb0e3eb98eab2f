from training.drafts import chance_of_the_truth, with_and_without
from wcs_retrieval import train
from wcs_retrieval.training.steps.kinds import LearnKinds, head_noun, plural

TOPICS = ["jazz", "opera", "football", "tennis", "chess", "painting", "theatre", "ballet"]
PAGES = [
    {"text": text.format(topic), "categories": categories}
    for text, categories in {
        "She is a renowned {} star, born in a small town.": ["Artists from Peru", "Women"],
        "It is a large hall built for {}, with 900 seats.": ["Buildings in Peru", "Venues"],
    }.items()
    for topic in TOPICS
]
# Each text is on the other label's topic.
CROSSED = {
    "Artist": ["He is a guitarist from Lima.", "She designed many towers and bridges."],
    "Building": ["The singers' arena opened in May.", "The painters' gallery has two floors."],
}


def test_head_nouns_and_plurals():
    assert head_noun("Danish pianists born in Oslo") == "pianists"
    assert head_noun("Moths described in 1900") == "moths"
    names = ("City", "Church", "Mode of travel")
    assert list(map(plural, names)) == ["cities", "churches", "modes of travel"]


def test_kinds_tell_people_from_places_on_one_topic(make_index):
    whole, shorter = with_and_without(LearnKinds, list(CROSSED), make_index(PAGES, 2000))
    assert chance_of_the_truth(whole, CROSSED) > 1.5 * chance_of_the_truth(shorter, CROSSED)


def test_topics_are_not_taken_for_kinds(large_index):
    scorers = train(["History", "Music", "Finance"], large_index, method="quick").scorers
    assert [scorer.kind for scorer in scorers] == ["names", "topics"]
