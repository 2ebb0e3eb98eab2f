"""Model-written words that labels are measured against, by whichever encoder is at hand."""

SUBJECTS = (
    *("archaeology", "biology", "architecture", "agriculture", "theology", "transport"),
    *("warfare", "literature", "economics", "games", "engineering", "wildlife", "geology", "law"),
    *("surgery", "television"),
)
# These say what a text does or how it sounds, and nothing of its subject.
GENERALITIES = (
    *("good", "bad", "request", "opinion", "mood", "statement", "problem", "type", "important"),
    *("answer", "wrong", "meaning", "message", "other"),
)
EVERYDAY_WORDS = (
    *SUBJECTS,
    *(
        "bridge",
        "holiday",
        "purchase",
        "dream",
        "kitchen",
        "meeting",
        "promise",
        "winter",
        "engine",
    ),
    *("neighbour", "ticket", "garden", "lesson", "accident", "furniture", "island", "salary"),
    *("wedding", "machine", "newspaper", "uniform", "river", "election", "guitar", "childhood"),
    *("factory", "argument", "museum", "parcel", "screen", "team", "poem", "hospital", "tomorrow"),
    *("careful", "repair", "crowd", "bottle", "journey", "custom", "signal", "metal", "prison"),
    *("breakfast", "surprise", "measure", "committee", "shoes"),
)
