"""The demo grammar."""

from pbdmt.corpus.demo.generate import generate
from pbdmt.corpus.demo.languages import CONCEPTS, INVENTED, LANGUAGES
from pbdmt.corpus.demo.meanings import Clause, Phrase
from pbdmt.study.settings.corpora import Generated


def test_demo_languages_differ_in_order_and_agree_in_class_and_number():
    dogs = Phrase("dog", "small", plural=True, definite=True)
    apple = Phrase("apple", None, plural=False, definite=False)
    clause = Clause(dogs, "taste", apple, None, past=True, negated=False)
    assert " ".join(LANGUAGES["en"].words(clause)) == "the small dogs tasted an apple"
    orders = {}
    for code, language in INVENTED.items():
        words = language.words(clause)
        stems = {concept: language.forms[concept] for concept in CONCEPTS}
        place = {
            c: next(i for i, w in enumerate(words) if stems[c] in w)
            for c in ("dog", "taste", "apple", "small")
        }
        orders[code] = " ".join(sorted(place, key=place.get))
        adjective, verb = (words[place[c]].replace(stems[c], "") for c in ("small", "taste"))
        assert adjective.endswith(language.forms["plural"])
        assert verb == language.forms["past"] + adjective
        assert len(set(stems.values())) == len(stems)
    assert len(set(orders.values())) == 4


def test_demo_lines_mean_the_same_in_each_language_and_domains_differ():
    corpus = Generated(lines=2000, seed=1)
    english = list(generate(corpus, "en"))
    for code in INVENTED:
        pairs = set(zip(english, generate(corpus, code), strict=True))
        assert len(pairs) == len(set(english)) == len({other for _, other in pairs}) > 1800
    harbour = " ".join(generate(corpus.with_changes({"domain": "harbour"}), "en"))
    assert "sailor" in harbour
    assert "farmer" not in harbour
