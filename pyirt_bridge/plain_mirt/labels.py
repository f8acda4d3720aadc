"""Labels of items and groups in R. One that is not a name there travels under a stand-in."""

import re
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field

from pyirt_bridge.data.cells import text

_NAME = re.compile(r"[^\W\d_][\w.]*")
# R's reserved words, and those that mean something else in mirt's tables or in `invariance`.
_TAKEN = re.compile(
    r"if|else|repeat|while|function|for|in|next|break|TRUE|FALSE|NULL|Inf|NaN|NA|GROUP|GroupPars"
    r"|slopes|intercepts|covariances|free_means|free_var"
)
_PREFIX = "label_"


def r_name(label: Hashable) -> str:
    """mirt takes "18-25" for a range and "3" for a position, and R would rewrite "item 1"."""
    if isinstance(label, str) and _NAME.fullmatch(label) and not _TAKEN.fullmatch(label):
        return label
    written = label if isinstance(label, str) else text(label)
    return _PREFIX + re.sub(r"[^A-Za-z0-9]", lambda found: f"_{ord(found[0]):x}_", written)


@dataclass
class Labels:
    """Those met in one call."""

    by_stand_in: dict[str, Hashable] = field(default_factory=dict)

    def add(self, labels: Iterable[Hashable]) -> list[str]:
        """Return their names in R."""
        pairs = [(r_name(label), label) for label in labels]
        self.by_stand_in |= {name: label for name, label in pairs if name != label}
        return [name for name, _ in pairs]

    def sent(self, value: Hashable) -> str:
        """Text that may be a label."""
        return name if (name := r_name(value)) in self.by_stand_in else str(value)

    def sent_syntax(self, syntax: str) -> str:
        """Groups stand in square brackets. Elsewhere a number is a position, never a label."""
        words = [x for x in self.by_stand_in.values() if re.search(r"[^\d\s,.-]", str(x))]
        for label in sorted(map(str, words), key=len, reverse=True):
            if not _TAKEN.fullmatch(label):
                alone = rf"(?<![\w.]){re.escape(label)}(?![\w.])"
                syntax = re.sub(alone, r_name(label), syntax)
        return re.sub(
            r"(?<=\[)[^]]+(?=])",
            lambda found: ",".join(r_name(group.strip()) for group in found[0].split(",")),
            syntax,
        )

    def restored(self, name: str) -> Hashable:
        return self.by_stand_in[name] if name in self.by_stand_in else self.restored_in(name)

    def restored_in(self, message: str) -> str:
        for name, label in self.shown().items() if _PREFIX in message else ():
            message = label.join(re.split(f"{name}(?![A-Za-z0-9])", message))
        return message

    def shown(self) -> dict[str, str]:
        """Each stand-in's label as text. The longest come first, since one may begin another."""
        names = sorted(self.by_stand_in, key=len, reverse=True)
        return {name: str(self.by_stand_in[name]) for name in names}
