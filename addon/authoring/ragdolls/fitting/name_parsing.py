"""What the name of a bone or a mesh says about it, in any spelling."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


PELVIS = "hips pelvis hip 下半身"
NECK = "neck 首"
HEAD = "head 頭 skull"

_SIDES = dict.fromkeys(_set("l left lf lft lt 左"), "l")
_SIDES |= dict.fromkeys(_set("r right rt rgt 右"), "r")
_HELPERS = _set(
    "ik fk pole target ctrl ctl control mch tweak twist roll end nub leaf tip top site socket "
    "slot handslot attach share corrective helper vis wgt 捩 先 キャンセル"
)
_DETAILS = _set(
    "finger fingers thumb index ring pinky little palm metacarpal toe toes eye eyes eyelid lid "
    "brow eyebrow ear lip lips jaw teeth tongue nose cheek chin face facial forehead temple "
    "whisker breast bust pectoral heel"
)
_WEAPONS = _set(
    "weapon sword shield axe bow crossbow gun rifle pistol staff spear dagger knife wand quiver "
    "scabbard sheath prop item handslot"
)
_CLOTHS = _set("cape cloak mantle skirt scarf ribbon hair ponytail braid 髪 スカート マント")
_ROOTS = _set("root master world origin reference armature trajectory 全ての親 センター")
_JAPANESE = re.compile(
    "全ての親|センター|キャンセル|スカート|マント|[上下]半身|[手足]首|つま先|ひじ|ひざ|[^\x00-\x7f]"
)
_LATIN = re.compile("[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


@dataclass(frozen=True)
class Name:
    words: tuple[str, ...]
    """In lower case, without the namespace, the side and numbers."""
    side: str | None

    def says(self, word: str) -> bool:
        """Whether one word is this, or two in a row are: `ForeArm` says "forearm"."""
        pairs = map("".join, zip(self.words, self.words[1:], strict=False))
        return word in self.words or word in pairs

    def rank(self, words: str) -> int | None:
        """The place of the first of some words that the name says."""
        return next((place for place, word in enumerate(words.split()) if self.says(word)), None)

    @property
    def is_helper(self) -> bool:
        # Character Creator's neck is called NeckTwist01.
        return not _HELPERS.isdisjoint(self.words) and not self.says("necktwist")

    @property
    def is_detail(self) -> bool:
        return not _DETAILS.isdisjoint(self.words)

    @property
    def is_weapon(self) -> bool:
        return not _WEAPONS.isdisjoint(self.words)

    @property
    def is_prop(self) -> bool:
        return self.is_weapon or not _CLOTHS.isdisjoint(self.words)

    @property
    def is_root(self) -> bool:
        return not _ROOTS.isdisjoint(self.words)


def read_names(texts: list[str]) -> list[Name]:
    """Without the words that nearly all of them share, which only name the character."""
    names = [read_name(text) for text in texts]
    counts = Counter(word for name in names for word in set(name.words))
    shared = {word for word, count in counts.items() if count >= max(0.9 * len(names), 2)}
    return [Name(tuple(w for w in name.words if w not in shared), name.side) for name in names]


@lru_cache(maxsize=4096)
def read_name(text: str) -> Name:
    text = re.split("[:|]", unicodedata.normalize("NFKC", text))[-1]
    words, side = [], None
    for word in [*map(str.lower, _LATIN.findall(text)), *_JAPANESE.findall(text)]:
        if word in _SIDES:
            side = _SIDES[word]
        elif joined := re.fullmatch("(left|right)(.+)|(.{3,})(left|right)", word):
            side = _SIDES[joined[1] or joined[4]]
            words.append(joined[2] or joined[3])
        else:
            words.append(word)
    return Name(tuple(words), side)
