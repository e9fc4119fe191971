"""The English word classes that the guard reads. Any other word is simply content."""

from functools import cache
from importlib.resources import files


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


ARTICLES = _words("a an the")
COPULAS = _words("am is are was were be been being 're 'm")
HAVE = _words("has have had 've")
# Dropping these never changes who did what. Prepositions with a direction (to, from, by) are not among them.
GLUE = ARTICLES | COPULAS | HAVE | _words("'s of in at and that which who whose do does did")
FILLERS = _words("also currently now still really very just actually presently located situated")
PREPOSITIONS = _words(
    "in at on to from by for with of about over under near after before until since than as"
)
PRONOUNS = _words("i we you he she it they my our your his her its their this these those there someone")
NEGATIONS = _words("not no never n't")
MODALS = _words("can could may might must shall should will would")
PAST = _words(
    """was were had did went bought paid sent got made took left came gave met saw spent said told won lost
    wrote ran flew sold broke found began chose kept built drove ate"""
)

# Adding one of these changes whether, when or how often the rest holds.
QUALIFIERS = _words(
    """former formerly ex previous previously old once used stopped quit longer anymore almost rarely seldom
    hardly sometimes may might could would should will must can if unless except only or but without non
    free anti fake false want wish plan hope try next last future first second other alternate backup by
    off out less more least most"""
)

# Adding one of these says the same more firmly.
INTENSIFIERS = _words("severely highly strongly extremely deeply strictly definitely always")

# Someone other than the subject: a fact about Ana's brother is not a fact about Ana.
RELATIONS = _words(
    """mother father mom mum dad parent son daughter child children kid baby brother sister sibling twin wife
    husband spouse partner boyfriend girlfriend aunt uncle cousin niece nephew grandmother grandfather law
    step friend neighbour neighbor colleague coworker boss manager assistant dog cat pet"""
)

# Subjects that are capitalised only because they open the sentence.
ROLES = _words("customer user client caller guest member patient")

# A person can do these to many things at once, so another object is another fact and no contradiction.
MANY_VALUED = _words(
    """like love enjoy dislike hate own use speak know visit buy bought order purchase read watch listen play
    collect want need ask request mention attend subscribe follow support study learn travel try avoid
    allergic interested afraid fan good also often sometimes eat drink cook grow return report donate"""
)

# These take one amount or date at a time, so another value replaces the stored one.
SINGLE_VALUED = _words("renew expire due cost weigh earn measure start end begin total")

# After a more exact word these add nothing: "email address", "phone number", "blue colour".
CLASSIFIERS = _words("address number colour color city language person brand")

# Small words inside a name: "Bank of Ireland", "Ludwig van Beethoven".
NAME_LINKS = _words("of & de da del der di du la van von")

# There are many of these, told apart by their numbers.
NUMBERED = _words(
    "order ticket invoice case booking reservation tracking shipment parcel claim reference serial"
)

_COUNTING = "zero one two three four five six seven eight nine ten eleven twelve"
NUMBER_WORDS = {word: str(value) for value, word in enumerate(_COUNTING.split())}
CALENDAR = _words(
    """january february march april may june july august september october november december
    monday tuesday wednesday thursday friday saturday sunday"""
)


@cache
def synonyms() -> dict[str, str]:
    """Each word mapped to the first of the words that usually mean the same."""
    lines = files(__package__).joinpath("synonyms.txt").read_text(encoding="utf-8").splitlines()
    groups = (line.split() for line in lines if not line.startswith("#"))
    return {word: group[0] for group in groups for word in group}
