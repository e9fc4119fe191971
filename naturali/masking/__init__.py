"""Card numbers, credentials and the like are stored as stand-ins, and put back for those who need the real text.

`detector` finds them, `stand_ins` writes what takes their place, and a `Masker` does both and remembers which is which.
"""
