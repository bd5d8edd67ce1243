"""A bag of words and word pairs, weighted by how rare they are."""

from oyer.datasets.declaration import Part
from oyer.encoders.bow import Bag

PAIRS = 20_000


class Tfidf(Bag):
    about = "words and pairs of words, weighted by how rare they are"
    uses_idf = True
    has_margins = True

    @classmethod
    def completed(cls, part: Part) -> Part:
        return part.model_copy(update={"pairs": PAIRS}) if part.pairs is None else part


ENCODER = Tfidf
