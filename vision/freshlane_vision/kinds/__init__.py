"""The shipped list of kinds of produce, and matching a shop's names to it.

`lexicon` loads the list, `tokens` splits a name into words, and `spelling` finds what each word may
stand for. `parsing` chooses a name's kind, `qualifying` reads its other words, and `matching` does
both for a whole list.
"""
