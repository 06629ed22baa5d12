"""English for a column's label, which may be a noun, a verb, an adjective, a clause or a code."""

import re
from typing import NamedTuple

from epidash.core.wording import quoted
from epidash.present.text import mid_sentence


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _pairs(text: str) -> dict[str, str]:
    return dict(pair.strip().split(":") for pair in text.split(","))


_ACRONYMS = _words("bmi bp chd copd crp cvd dbp ecg hdl hiv hpv icu ihd ldl mi sbp tb uti")
_VAGUE = _words("arm category class code end event flag group outcome result state status type")
_ATTRIBUTES = _VAGUE | _words("area centre clinic ethnicity gender grade race region sex site")
_IRREGULAR = _pairs(
    "ate:eat, became:become, bought:buy, came:come, caught:catch, drank:drink, drove:drive, "
    "fell:fall, felt:feel, gave:give, got:get, had:have, kept:keep, met:meet, quit:quit, "
    "rode:ride, saw:see, slept:sleep, sought:seek, spent:spend, swam:swim, took:take, "
    "underwent:undergo, went:go, wore:wear"
)
_REGULAR = _words(
    "attend complete consume develop die drop exercise fail handle improve live miss need play "
    "progress receive recover relapse report respond return share smoke start stay stop survive "
    "test touch travel use visit vomit walk wash work"
)
_DOUBLED = _words("drop get quit stop swim travel")
_PRESENT = _pairs(
    "drinks:drink, eats:eat, has:have, lives:live, smokes:smoke, takes:take, uses:use, "
    "wears:wear, works:work"
)
_SMOKED_FOODS = _words("bacon cheese chicken fish ham mackerel meat salmon trout turkey")
_STATES = _words(
    "absent active alive anaemic anemic asthmatic black dead diabetic elderly female frail "
    "homeless hypertensive ill immune inactive male negative obese old overweight poor positive "
    "pregnant premature preterm rural seropositive sick symptomatic underweight unwell urban "
    "well white young"
)
_PEOPLE = _words("carrier case drinker migrant patient resident smoker user vegetarian worker")
_PREPOSITIONS = _words("against at by for from in on to with")
_NOUNS = _pairs(
    "admitted:admission, alive:survival, dead:death, deceased:death, depressed:depression, "
    "diabetic:diabetes, died:death, drinker:drinking, exposed:exposure, frail:frailty, "
    "hospitalised:hospital admission, hospitalized:hospital admission, ill:illness, "
    "hypertensive:hypertension, infected:infection, injured:injury, obese:obesity, "
    "pregnant:pregnancy, readmitted:readmission, recovered:recovery, relapsed:relapse, "
    "rural:rural residence, sick:illness, smoker:smoking, survived:survival, treated:treatment, "
    "urban:urban residence, vaccinated:vaccination"
)
_STEMS = _pairs("smoke:smokes, treat:treated")
_CODE = re.compile(
    r"[^\W\d_]|[a-z]{2}|low|high|[a-z]+\d+[a-z\d]*|[b-df-hj-np-tv-xz]{2,}|\w*\d\w*([._]\w+)+"
)
_JOINED = re.compile(r"[^\W_]+([._][^\W\d_][^\W_]*)+|[^\W_]+(_[^\W_]+)+")
_CLAUSE = re.compile(r"(.+?) (was|were|is|are) (.+)")


class Wording(NamedTuple):
    """For a column of yes and no."""

    noun: str
    """`death`, `eating chicken`."""
    yes: str
    no: str
    """The two groups of people, as in `those who did not eat chicken`."""


def is_code(label: str) -> bool:
    """Whether it was written for a computer, as `chd69`, `ui` and `low` were."""
    return label.casefold() not in _ACRONYMS and _CODE.fullmatch(label) is not None


def is_raw(label: str) -> bool:
    """Whether a reader would be better served by other words."""
    return is_code(label) or is_vague(label)


def is_vague(label: str) -> bool:
    """`status` says nothing of what was recorded."""
    return label.casefold() in _VAGUE


def names_attribute(label: str) -> bool:
    """Whether everybody has one, as with `sex`, so that 0 and 1 cannot mean no and yes."""
    return plain(label).split(" ")[-1].casefold() in _ATTRIBUTES


def plain(label: str) -> str:
    """For the middle of a sentence, with no change of its words."""
    if is_code(label):
        return quoted(label)
    text = re.sub(r"[._]", " ", label) if _JOINED.fullmatch(label) else label
    words = (word.upper() if word.casefold() in _ACRONYMS else word for word in text.split(" "))
    return mid_sentence(" ".join(words)) if text else text


def single_noun(label: str) -> str | None:
    """`death` for `died`, whatever the column holds."""
    return _NOUNS.get(label.casefold().removesuffix("?"))


def is_state(words: str) -> bool:
    """Whether it can follow "were", as `vaccinated`, `HIV positive` and `exposed to dust` can."""
    first, *rest = words.casefold().split(" ")
    if not rest:
        return first in _STATES or (_is_participle(first) and _base_form(first) is None)
    if first in ("not", "ever", "never") or first.endswith("ly"):
        return is_state(" ".join(rest))
    return rest[-1] in _STATES or (is_state(first) and rest[0] in _PREPOSITIONS)


def wording(label: str) -> Wording:
    text = plain(label.removesuffix("?").strip() or label)
    is_capitals = text.isupper() and (single_noun(text) or is_state(text) or _base_form(text))
    text = re.sub(r"^(?:is|was|were|are)(?: you)? ", "", text.lower() if is_capitals else text)
    text = _STEMS.get(text, text)
    found = _of_verb(text) or _of_clause(text) or _of_state(text) or _of_person(text)
    if found is None and label.endswith("?") and " " in text:
        answers = (f"those who answered {answer} to {quoted(label)}" for answer in ("yes", "no"))
        return Wording(f"answering yes to {quoted(label)}", *answers)
    found = found or Wording(text, f"those with {text}", f"those without {text}")
    return found._replace(noun=single_noun(text) or found.noun)


def _is_participle(word: str) -> bool:
    return re.fullmatch(r"[a-z]{2,}[a-df-z]ed", word) is not None


def _stem(base: str) -> str:
    return base + base[-1] if base in _DOUBLED else base.removesuffix("e")


def _past_form(base: str) -> str | None:
    irregular = next((past for past, found in _IRREGULAR.items() if found == base), None)
    return f"{_stem(base)}ed" if base in _REGULAR else irregular


def _base_form(past: str) -> str | None:
    past = past.casefold()
    regular = (base for base in _REGULAR if past in (_past_form(base), f"{base}ed"))
    return _IRREGULAR.get(past) or next(regular, None)


def _of_verb(text: str) -> Wording | None:
    if asked := re.fullmatch(r"(?:did|do) (?:you|they) (\w+)(.*)", text):
        text = (_past_form(asked[1]) or "") + asked[2]
    first, _, after = text.partition(" ")
    doing = [base for base in (*_REGULAR, *_IRREGULAR.values()) if first == f"{_stem(base)}ing"]
    if doing and (not after or after.split(" ")[0] in _PREPOSITIONS):
        text = f"{_past_form(doing[0])} {after}".strip()
    is_ever = text.startswith("ever ")
    verb, space, rest = text.removeprefix("ever ").partition(" ")
    is_present = verb in _PRESENT and (bool(rest) or verb == "smokes")
    base = _PRESENT[verb] if is_present else _base_form(verb)
    if base is None or (verb == "smoked" and rest in _SMOKED_FOODS):
        return None
    gerund = {"die": "dying", "see": "seeing"}.get(base, f"{_stem(base)}ing")
    noun, rest = rest if base == "have" and rest else gerund + space + rest, space + rest
    if is_ever:
        return Wording(noun, f"those who ever {verb}{rest}", f"those who never {verb}{rest}")
    if is_present:
        return Wording(noun, f"those who {base}{rest}", f"those who do not {base}{rest}")
    return Wording(noun, f"those who {verb}{rest}", f"those who did not {base}{rest}")


def _of_clause(text: str) -> Wording | None:
    if not (found := _CLAUSE.fullmatch(text)):
        return None
    subject, verb, rest = found.groups()
    whose = f"those whose {subject.removeprefix('the ')} {verb}"
    return Wording(f"{subject} being {rest}", f"{whose} {rest}", f"{whose} not {rest}")


def _of_state(text: str) -> Wording | None:
    if not is_state(text):
        return None
    opposite = f"not {text}".replace("not ever ", "never ").removeprefix("not not ")
    return Wording(f"being {text}", f"those who were {text}", f"those who were {opposite}")


def _of_person(text: str) -> Wording | None:
    text = text.removeprefix("a ")
    before, space, last = text.rpartition(" ")
    if last.removesuffix("s") not in _PEOPLE:
        return None
    one = text.removesuffix("s")
    noun = f"being {'an' if one[0] in 'aeio' else 'a'} {one}"
    if habit := single_noun(last.removesuffix("s")):
        noun = before + space + habit
    return Wording(noun, f"{one}s", f"those who were not {one}s" if before else f"non-{one}s")
