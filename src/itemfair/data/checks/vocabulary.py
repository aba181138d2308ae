"""What value labels commonly mean."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache

from itemfair.data.names import fold

NOT_TAKEN = r"not (reached|administered|given|asked|presented)|(system )?missing( .*)?"
_NOT = r"(i )?(do|does|did|can|could) ?(n'?t|not|'t)"
_NO_ANSWER = "|".join([
    NOT_TAKEN,
    rf"{_NOT} (know|remember|recall|choose|say|tell|rate|judge|(want|wish) to (answer|say))\b.*",
    rf"{_NOT} apply( to me)?|(logically )?not (applicable|relevant|known)\b.*|inapplicable",
    r"(i )?(prefer|would rather) not\b.*|unable to (rate|judge|answer|say|assess)\b.*|no idea",
    r"dk|unknown|n/?a( .*)?|nap|iap|refus(ed|al)( to \w+)?|declined( to \w+)?|blank",
    r"no (answer|response|reply)|not (answered|stated|ascertained)|omitted( or invalid)?",
    r"invalid( response)?|(valid |legitimate )?skip(ped)?|multiple (responses?|answers|marks)",
    r"(ich )?weiss (es )?nicht|keine angabe|verweigert|(je )?ne sai[st] pas|nsp|refus|sans objet",
    r"non concerné|no (lo )?(sabe|sé|contesta|aplica|responde)|ns|nc|non s[ao]|não s(abe|ei)",
    r"weet (ik )?niet|n\.?v\.?t|vet (ikke|inte|ej)",
])  # fmt: skip
_MIDDLE_OR_NONE = r"(i am |i'm )?(not sure|unsure)|no opinion|undecided|other"
"""These are answers in the middle of a scale, and none at its end."""
_TOPICS = ("sure", "appl", "relevant", "know")
"""A scale from "not sure" to "very sure" is about being sure."""
_SCALES = (
    (r"(strongly|completely|totally) disagree|disagree (strongly|a lot)", "disagree",
     r"(somewhat|slightly) disagree|disagree a little", r"neutral|neither.*",
     r"(somewhat|slightly) agree|agree a little", "agree",
     r"(strongly|completely|totally) agree|agree (strongly|a lot)"),
    ("never", "rarely|seldom|hardly ever|almost never", "sometimes|occasionally",
     "often|frequently", "very often|almost always", "always"),
    ("not at all", "several days", "more than half the days", "nearly every day"),
    ("not at all", "a little( bit)?|slightly", "somewhat|moderately", "quite a bit",
     "very much|extremely"),
    ("very poor|very bad", "poor|bad", "fair", "good", "very good", "excellent"),
    ("none", "mild", "moderate", "severe", "very severe"),
)  # fmt: skip
"""Common answers from low to high. Programs that make codes from text number them by alphabet."""
NO_CREDIT = r"(incorrect|wrong|unacceptable|unsatisfactory|no (credit|comprehension))\b.*"
CREDIT = (
    r"(partially |fully )?correct\b.*|(full|partial) credit\b.*|acceptable response|"
    r"(complete|partial|extensive|satisfactory|minimal) comprehension"
)
OPTION = r"[a-h]\*?"


def says(label: str, pattern: str) -> bool:
    """Whether a label, less any number before it, is what `pattern` describes."""
    text = fold(re.sub("[\u00b4`]", "'", label))
    return bool(re.fullmatch(pattern, re.sub(r"^[(\[]?-?\d+[)\].:=\s-]+", "", text)))


def is_no_answer(label: str) -> bool:
    parts = [label, *re.split(r"[/,;()]| or ", label)]
    return any(says(part.strip(" .[]"), _NO_ANSWER) for part in parts)


@lru_cache(256)
def off_scale(labels: tuple[str, ...]) -> set[str]:
    """Those of an item's labels, in the order of their codes, that are no point of its scale."""
    inner = [label for label in labels if not is_no_answer(label)]
    off = {label for label in labels if label not in inner}
    off |= {label for label in (*inner[:1], *inner[-1:]) if says(label, _MIDDLE_OR_NONE)}
    topics = [t for t in _TOPICS if any(t in fold(label) for label in labels if label not in off)]
    off = {label for label in off if not any(topic in fold(label) for topic in topics)}
    # Whatever lies beyond both ends of agreement, or beyond never and always, is none either.
    for scale, ranks in zip(_SCALES[:2], rankings(labels), strict=False):
        ends = [k for k, rank in enumerate(ranks) if rank in (0, len(scale) - 1)]
        if len({ranks[k] for k in ends}) == 2:
            beyond = [k for k in range(len(labels)) if not ends[0] <= k <= ends[-1]]
            off |= {
                labels[k] for k in beyond if math.isnan(ranks[k]) and "agree" not in fold(labels[k])
            }
    return off


def rankings(labels: Sequence[str]) -> list[list[float]]:
    """For each common scale, each label's place on it, or NaN."""
    return [
        [
            next((k for k, step in enumerate(scale) if says(label, step)), math.nan)
            for label in labels
        ]
        for scale in _SCALES
    ]
