from enum import Enum

FIRST = "take"


class Step(str, Enum):
    TAKE = "take"
    PACK = "pack"
    SHIP = "ship"
    REFUND = "refund"


class Keys:
    ITEMS = "items"
    TOTAL = "totl"
