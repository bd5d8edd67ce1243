"""Synthetic sittings in the Proceedings' markup, and word vectors for their vocabulary. No trial here is real."""

import math
import random
from pathlib import Path

SITTINGS, TRIALS, DIMENSIONS = 30, 60, 16
VECTORS = "synthetic-vectors.txt"
WORDS = {
    1: "confessed found pocket seized stopped pawned marked identified dropped concealed ran constable searched",
    -1: "uncertain mistaken doubt alibi dark drunk unsworn absent respectable borrowed unable quarrel crowd",
    0: "the a i he she was in at on and of to my his her street house shop door morning evening night watch coat "
    "shilling master servant window counter yard market went came saw said took asked told left returned "
    "handkerchief spoon linen bread boots candle cart lane bridge river parish lodging kitchen stairs box",
}
OFFENCES = {
    ("theft", "grandLarceny"): 0.5,
    ("theft", "pocketpicking"): 1.0,
    ("theft", "burglary"): 0.2,
    ("deception", "fraud"): -0.3,
    ("royalOffences", "coiningOffences"): 1.6,
    ("breakingPeace", "wounding"): -1.0,
    ("kill", "manslaughter"): -1.8,
}
AGES_IN_WORDS = {11: "about 11 years age", 36: "thirty six", 40: "forty", 63: "sixty-three years of age"}


def write_sample(folder: Path) -> None:
    """The data is a fixture, the same for every `seed`."""
    chance = random.Random(1674)
    folder.mkdir(parents=True, exist_ok=True)
    for sitting in range(SITTINGS):
        name = f"synthetic-{sitting:02}"
        trials = "\n".join(_trial(f"{name}-{number}", chance) for number in range(TRIALS))
        markup = f'<TEI.2><text><body><div0 type="sessionsPaper" id="{name}">\n{trials}\n</div0></body></text></TEI.2>'
        (folder / f"{name}.xml").write_text(f"<!-- Synthetic: no trial here is real. -->\n{markup}\n", encoding="utf-8")
    lines = [
        " ".join([word, *(f"{chance.gauss(leaning * (axis < 4), 0.6):.4f}" for axis in range(DIMENSIONS))])
        for leaning, words in WORDS.items()
        for word in words.split()
    ]
    (folder / VECTORS).write_text("\n".join([f"{len(lines)} {DIMENSIONS}", *lines, ""]), encoding="utf-8")


def _interp(**attributes: str) -> str:
    return "".join(f'<interp type="{name}" value="{value}"/>' for name, value in attributes.items())


def _age(years: int, chance: random.Random) -> str:
    spellings = [str(years), AGES_IN_WORDS.get(years, f"{years} years"), f" ({years})", "not known", "Fourscore years"]
    return chance.choices([*spellings, "illegible"], [60, 25, 6, 8, 0.5, 0.5])[0]


def _trial(name: str, chance: random.Random) -> str:
    evidence = chance.gauss(0, 1)
    (category, subcategory), severity = chance.choice(list(OFFENCES.items()))
    gender, years = chance.choice(["male", "male", "female"]), chance.randint(11, 65)
    odds = 0.5 + 2.4 * evidence + 1.7 * severity + 0.6 * (gender == "male") - 0.03 * (years - 35)
    guilty = chance.random() < 1 / (1 + math.exp(-odds))
    leanings = chance.choices(
        [1, -1, 0], [math.exp(0.7 * evidence), math.exp(-0.7 * evidence), 9], k=chance.randint(30, 90)
    )
    testimony = " ".join(chance.choice(WORDS[leaning].split()) for leaning in leanings)
    victims = "".join(
        f'<persName type="victimName">a neighbour{_interp(gender=chance.choice(["male", "female"]))}</persName> '
        for _ in range(chance.choice([0, 1, 1, 1, 2]))
    )
    # As in the real papers, some ages are printed only after a conviction, and some verdicts have no tag.
    age, in_heading = _age(years, chance), chance.random() < 0.75
    tagged_age = _interp(age=age) if in_heading or guilty else ""
    verdict = "GUILTY" if guilty else "NOT GUILTY"
    untagged = f"{verdict}. " if chance.random() < 0.05 else ""
    plea = _interp(verdictSubcategory="pleadedGuilty") if guilty and chance.random() < 0.05 else ""
    sentence = f'Aged {years}. <rs type="punishmentDescription">Transported</rs>' if guilty else ""
    return (
        f'<div1 type="trialAccount" id="{name}"><p><persName type="defendantName">THE PRISONER'
        f"{f' ({age})' if in_heading else ''}{_interp(gender=gender)}{tagged_age}</persName> was indicted for "
        f'<rs type="offenceDescription">{_interp(offenceCategory=category, offenceSubcategory=subcategory)}'
        f"an offence against {victims}</rs></p> <p>{testimony}.</p> <p>{untagged}"
        f'<rs type="verdictDescription">{_interp(verdictCategory="guilty" if guilty else "notGuilty")}{plea}'
        f"{verdict}</rs>. {sentence}</p></div1>"
    )
