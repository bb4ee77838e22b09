"""Conditions under which a path runs or a value arises.

A guard is a conjunction. It maps a subject, which is the key of an unknown value, to what is known
of it: pairs of a constant and whether the subject equals it. Guards are never changed in place.
A disjunction keeps only what its sides share, so a guard can be weaker than the truth but not
stronger.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

Claims = frozenset[tuple[object, bool]]
Guard = dict[int, Claims]

ALWAYS: Guard = {}
TRUTHY = ("truthy",)
"""In place of a constant: the subject is true in a test."""
OPT_IN = 1
"""A subject whose claims name settings that have to be changed from their defaults."""
UNSURE = 2
"""A subject that is present after a test on plain data, while a stream's replacement is tried."""
SHIELD = 3
"""A subject that is present when the SDK keeps a write off the wire."""
SHIELDED: Guard = {SHIELD: frozenset({(TRUTHY, True)})}
DOUBT: Guard = {UNSURE: frozenset({(TRUTHY, True)})}


def claim(subject: int, const: object, holds: bool, opt_in: str = "") -> Guard:
    guard = {subject: frozenset({(const, holds)})}
    if opt_in:
        guard[OPT_IN] = frozenset({(opt_in, True)})
    return guard


def implied(claims: Claims, const: object) -> bool | None:
    """Tell whether a subject equals `const`, if its claims settle that."""
    if (const, True) in claims:
        return True
    if (const, False) in claims:
        return False
    for known, holds in claims:
        if known is TRUTHY:
            if const is not TRUTHY and bool(const) != holds:
                return False
        elif holds:
            return bool(known) if const is TRUTHY else False
    return None


def conjoin(left: Guard, right: Guard) -> Guard:
    if not right or left is right:
        return left
    if not left:
        return right
    both = left | right
    if len(both) < len(left) + len(right):
        for subject in left.keys() & right.keys():
            both[subject] = left[subject] | right[subject]
    return both


@lru_cache(maxsize=4096)
def _following(claims: Claims, others: Claims) -> Claims:
    """Give those of `others` that follow from `claims`, apart from the ones that they share.

    A long switch makes many claims of inequality, from which nothing else follows.
    """
    telling = frozenset(pair for pair in claims if pair[1] or pair[0] is TRUTHY)
    rest = others - claims if telling else ()
    return frozenset(pair for pair in rest if implied(telling, pair[0]) is pair[1])


def common(guards: Sequence[Guard]) -> Guard:
    """Give what holds whichever of the guards does."""
    kept_so_far = guards[0]
    for other in guards[1:]:
        if not kept_so_far or not other:
            return ALWAYS
        if other is kept_so_far:
            continue
        shared: Guard = {}
        for subject, ours in kept_so_far.items():
            theirs = other.get(subject)
            if theirs is None:
                continue
            if theirs is ours or subject == OPT_IN or theirs == ours:
                shared[subject] = ours
            elif kept := ours & theirs | _following(ours, theirs) | _following(theirs, ours):
                shared[subject] = kept
        kept_so_far = shared
    return kept_so_far


def contradicts(known: Guard, guard: Guard) -> bool:
    for subject, claims in guard.items():
        others = known.get(subject)
        if others is not None and others is not claims and subject > SHIELD:
            for const, holds in claims:
                if implied(others, const) is (not holds):
                    return True
    return False


def impossible(guard: Guard) -> bool:
    return any(
        implied(claims - {pair}, pair[0]) is (not pair[1])
        for subject, claims in guard.items()
        if subject > SHIELD and len(claims) > 1
        for pair in claims
    )


def since(base: Guard, guard: Guard) -> Guard:
    """Give what `guard` adds to `base`."""
    if guard is base:
        return ALWAYS
    if not base:
        return guard
    return {subject: c for subject, c in guard.items() if base.get(subject) is not c}


def weaken(guard: Guard, size: int = 4) -> Guard:
    """Weaken a guard to its marks and its first and last few subjects."""
    subjects = list(guard)
    kept = {OPT_IN, UNSURE, SHIELD, *subjects[: size // 2], *subjects[-size // 2 :]}
    return {subject: guard[subject] for subject in subjects if subject in kept}


def without(guard: Guard, *subjects: int) -> Guard:
    return {subject: claims for subject, claims in guard.items() if subject not in subjects}


def only_opt_in(guard: Guard) -> Guard:
    return {OPT_IN: guard[OPT_IN]} if OPT_IN in guard else ALWAYS


def opt_ins(guard: Guard) -> list[str]:
    return sorted(str(name) for name, _ in guard.get(OPT_IN, ()))


def subject_of(*identity: object) -> int:
    """Name an unknown by where it comes from, the same way in every walk of one process."""
    return abs(hash(identity)) | 4
