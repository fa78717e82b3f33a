"""The `cache` commands."""

from __future__ import annotations

from argparse import Namespace
from datetime import date

from topicpiece.support import cache_space
from topicpiece.support.cache_space import KINDS, LIMIT, size_text
from topicpiece.support.errors import InputError
from topicpiece.support.files import cache_root


def cache_list(options: Namespace) -> None:
    limit, total = cache_space.limit(), 0
    print(f"{'kind':<11}{'entries':>8}{'size':>10}  {'last used':<12}holds")
    for kind, holds in KINDS.items():
        entries = cache_space.entries([kind])
        size = sum(entry.size for entry in entries)
        total += size
        used = date.fromtimestamp(entries[-1].used).isoformat() if entries else ""
        print(f"{kind:<11}{len(entries):>8,}{size_text(size):>10}  {used:<12}{holds}")
    print(f"\n{size_text(total)} in {cache_root()}. The limit is {limit / 1e9:g} GB ({LIMIT}).")


def cache_clear(options: Namespace) -> None:
    if unknown := [kind for kind in options.kinds if kind not in KINDS]:
        raise InputError(f"The cache has no {unknown[0]!r}. Its kinds are {', '.join(KINDS)}.")
    kinds = options.kinds or KINDS
    print(f"Removed {size_text(cache_space.clear(kinds))} from {cache_root()}")
    if left := cache_space.entries(kinds):
        print(f"{size_text(sum(entry.size for entry in left))} is in use or protected, and stays")
