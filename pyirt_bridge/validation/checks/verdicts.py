"""What a check concludes."""

import dataclasses

PASS, FAIL, FINDING = "pass", "FAIL", "finding"


@dataclasses.dataclass(frozen=True)
class Verdict:
    check: str
    outcome: str
    detail: str


def judge(check: str, holds: object, detail: str) -> Verdict:
    return Verdict(check, PASS if holds else FAIL, detail)


def finding(check: str, is_as_known: object, detail: str) -> Verdict:
    """A paper disagrees with itself. Any other disagreement than the known one is our failure."""
    return Verdict(check, FINDING if is_as_known else FAIL, detail)
