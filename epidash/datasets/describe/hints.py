"""What a column's name hints at. The values decide, so a hint alone never changes an answer."""

import re
from functools import lru_cache
from typing import Literal

Hint = Literal[
    "id",
    "person",
    "name",
    "set",
    "cluster",
    "people",
    "cases",
    "non_cases",
    "cumulative",
    "population",
    "person_time",
    "follow_up",
    "duration",
    "start",
    "stop",
    "visit",
    "weight",
    "mass_or_weight",
    "height",
    "strata",
    "psu",
    "survey_cluster",
    "death",
    "running_total",
    "day",
    "week",
    "month",
    "quarter",
    "year",
    "birth",
    "age",
    "place",
    "symptom",
]

_PERSON = (
    r"subject|subj|patient|pat|person|participant|child|case|record|study|individual|pt|respondent"
    r"|nhs|patienten|personen|teilnehmer|fall|paciente|persona|caso|paziente|sujet|cas|deelnemer"
)
_NUMBER = r"id|no|nr|num|number|key|nummer|numero|numéro|número"
_PERSONS_ID = (
    rf"(({_PERSON}) ?)?(id|identifier|identifiant)( ?({_NUMBER}))?|({_PERSON}) ?({_NUMBER})"
    rf"|({_NUMBER}) ?(de |du |del )?({_PERSON})|[epsu]id|u?subjid|seqn|mrn"
)
_CUMULATIVE = r"cum|cumul\w*|kumul\w*|acumul\w*|running|to date|ytd"
_TIME_UNIT = r"years?|yrs?|months?|weeks?|days?|time"
# Each pattern must match the whole name, as lower-case words with one space between them.
_PATTERNS: dict[Hint, str] = {
    # R and pandas write their row names in a first column with no header.
    "id": rf"(.+ )?(id|identifier|identifiant)|id .+|{_PERSONS_ID}|seq ?no|column 1",
    "person": rf"{_PERSONS_ID}|subject|patient|person|participant|child",
    "name": r"(.+ )?(name|names|surname|initials|nom|prénom|nombre|apellidos?|nome|naam|vorname"
    r"|nachname|address|e ?mail|phone|telephone|mobile)|(first|last|full|fore) ?name",
    "set": rf"((match(ed|ing)?|risk) ?)?(set|pair|match|stratum|paar|paire)( ?({_NUMBER}))?"
    r"|match(ed|ing)? ?(group|id)",
    "cluster": r"(.+ )?(?<!\bin )(id|cluster|subject|patient|participant|person|household|family"
    r"|clinic|hospital|ward|practice|site|centre|center|school|village|farm)(id)?",
    "people": r"n|counts?|freq|frequency|anzahl|effectif|aantal|frecuencia"
    r"|((n|no|number) (of )?)?(people|persons|patients|subjects|participants)",
    "cases": r"(.+ )?n?(cases?|deaths?|events?|admissions?|observed|obs|counts?|incidents?|ill|cas"
    r"|casos|casi|fälle|faelle|décès)( .+)?|d|n|number",
    "non_cases": r"(.+ )?n?(controls?|non ?cases|well|not ill|healthy|survivors|survived|alive"
    r"|failures|negative|témoins|kontrollen|controles)( .+)?",
    "population": r"(.+ )?(population|pop|popn|denominator|at risk|total|tested|trials|einwohner"
    r"|población|poblacion|inhabitants|residents)( .+)?|n",
    "person_time": rf"(.+ )?(p|person|patient|bed) ?({_TIME_UNIT})( .+)?|py|pys|pyar|expected"
    rf"|({_TIME_UNIT}) at risk",
    "follow_up": r"(time|(fu|surv|survival|event) ?time|follow ?up|fu|p(erson)? ?(years|time))"
    rf" ?(\d*|{_TIME_UNIT})",
    "duration": r"years|yrs|months|weeks|days|\w{1,2} ?time|(time|years|months|days) to .+|lex dur"
    rf"|(os|[a-z]{{1,2}}fs|dss|surv|(.+ )?survival|obs|observation) ?({_TIME_UNIT})( .+)?"
    rf"|({_TIME_UNIT}) (of |in )?(follow ?up|followed|fu|survival|survived|observed|study)",
    "start": r"(t|time)? ?(start|begin|entry|from|0)( time| day)?|(.+ )?(start|in|entry)"
    r"|(age|time)in|(start|entry) .+",
    "stop": r"(t|time)? ?(stop|end|exit|to|1)( time| day)?|(.+ )?(stop|end|out|exit)|(age|time)out"
    r"|(stop|end|exit) .+",
    "visit": r"(visit|wave|round|period|occasion|week|month|day|time)( ?(no|number|point))?",
    # NHANES, BRFSS, DHS and the European surveys, then the usual words.
    "weight": r"wt(mec|int|saf|dr)\w*( .+)?|(x )?(llcp|final) ?wt|[hm]?v ?005|wtfa( .+)?"
    r"|p?weights"
    r"|(p|pw|per|a|ds?p?|an) ?(wt|wght|weight)|pspwght|pw|(sampl(e|ing)|survey|design|final|person"
    r"|probability|analysis|svy|samp|pop|raked|cal) ?(weight|wt|wgt)s?"
    r"|pond[eé]ra(tion|dor|ción)|(expansion|grossing|weighting) factor",
    "mass_or_weight": r"(?!(.+ )?(birth|body|baby|kg|g|lbs?|loss|gain|change)( |$))"
    r"(.+ )?(weight|wt|wgt|wght|gewicht|poids|peso)\d*( .+)?|w",
    "height": r"(.+ )?(height|hgt|ht|bmi|größe|taille|talla)\d*( .+)?",
    "strata": r"sdmvstra|(x )?ststr|[hm]?v ?02[23]|p?strat(a|um)?(id)?( .+)?|(ve|var) ?str(at)?",
    "psu": r"sdmvpsu|x psu|(p|ve|var ?)?psu(id)?( .+)?|verep|[hm]?v ?021|primary sampling unit",
    # These name a PSU only beside a survey's weight.
    "survey_cluster": rf"(cluster|ea|enumeration area)( ?({_NUMBER}))?|[hm]?v ?001",
    "death": r"(.+ )?(death|died|dead|deceased|mortality|décès|deces|décédé|tod|verstorben|muerte"
    r"|fallecido|morte|overleden|vital status)( .+)?|dod",
    "cumulative": rf"(.+ )?({_CUMULATIVE})( .+)?",
    "running_total": rf"(.+ )?({_CUMULATIVE}|total)( .+)?",
    "day": r"(.+ )?day|day of .+|jour|tag|d[ií]a|giorno|dag",
    "week": r"(epi|iso|mmwr)? ?(week|wk)( no| number)?|semaine|woche|kw|semana|settimana",
    "month": r"month|mon|mm|mois|monat|mes|mês|mese|maand",
    "quarter": r"quarter|qtr|trimestre|quartal|kwartaal",
    "year": r"(.+ )?(year|yr|année|annee|jahr|año|anno|ano|jaar)( .+)?",
    "birth": r"(.+ )?(birth|born|dob|yob|birth ?(date|year)|naissance|geburts\w+)( .+)?",
    "age": r"(.+ )?(age|âge|alter|edad|età|idade|leeftijd|alters ?gruppe)"
    r"( ?(band|group|grp|gp|cat|class|range))?( .+)?",
    "place": r"(.+ )?(area|district|county|region|province|state|country|municipality|borough"
    r"|tract|authority|place|commune|département|(land)?kreis|gemeinde|municipio|fips)"
    r"( ?(code|name|id))?",
    "symptom": r"(.+ )?(nausea|vomit\w*|diarrh\w*|fever|cramps?|(abd\w*)? ?pain|headache|chills"
    r"|cough|rash|jaundice|myalgia|symptoms?|hospitali[sz]ed)( .+)?",
}
_COMPILED = {hint: re.compile(pattern) for hint, pattern in _PATTERNS.items()}


def words_of(name: str) -> list[str]:
    """`patientID`, `patient_id` and `Patient ID` all give `patient` and `id`."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[:200]).casefold())


@lru_cache(10_000)
def hints_of(name: str) -> frozenset[Hint]:
    words = " ".join(words_of(name))
    return frozenset(hint for hint, pattern in _COMPILED.items() if pattern.fullmatch(words))
