"""Cutting UTF-8 texts into passages, and a digest of each. Runs store these digests."""

from __future__ import annotations

import numpy as np
from numba import njit

_EMPTY, _PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)  # of FNV-1a
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_LABEL_WORDS, _WRAPPED_BYTES = 3, 40
_NEWLINE, _SPACE = 10, 32
_STOPS, _WIDE_STOPS = tuple(b".!?"), tuple(int.from_bytes(c.encode()) for c in "。！？")
_DOT, _COLON, _DASH = b".:-"
_BRACKETS, _OF_ADDRESS = tuple(b"[<"), tuple(b"@/")


@njit(cache=True, nogil=True)
def cut(data: np.ndarray, bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each passage's end, digest and number of words. Text `t` is `data[bounds[t]:bounds[t + 1]]`.

    A passage is a sentence, a line or a label ("Methods:"), with the white space after it. Its
    digest ignores ASCII case, digits, addresses and most punctuation. Two Han characters count as
    a word.
    """
    most = (bounds[-1] - bounds[0]) // 2 + len(bounds)
    ends, digests = np.empty(most, np.int64), np.empty(most, np.uint64)
    sizes, count = np.empty(most, np.int32), 0
    for text in range(len(bounds) - 1):
        at, end = bounds[text], bounds[text + 1]
        line, digest, halves = at, _EMPTY, 0
        while at < end:
            start, longer, letters, wide = at, digest, 0, 0
            is_address = stops = False
            while at < end and data[at] > _SPACE and not stops:
                byte = data[at]
                at += 1
                if 97 <= (byte | 32) <= 122:
                    longer, letters = (longer ^ np.uint64(byte | 32)) * _PRIME, letters + 1
                elif byte >= 128:
                    longer, letters = (longer ^ np.uint64(byte)) * _PRIME, letters + 1
                    wide += 0xE3 <= byte <= 0xE9
                    if at - start >= 3:
                        last = np.int64(data[at - 3]) << 16 | np.int64(data[at - 2]) << 8 | byte
                        stops = last in _WIDE_STOPS
                elif byte in _BRACKETS or (byte == _COLON and letters > 0):
                    longer = (longer ^ np.uint64(byte)) * _PRIME
                elif byte in _OF_ADDRESS:
                    is_address = True
            if letters and (wide or not is_address):
                digest, halves = longer, halves + max(wide, 2)
            if at > start:
                mark, size = data[at - 1], at - start
                is_initial = size >= 2 and 65 <= data[at - 2] <= 90 and letters <= 3
                is_title = size == 3 and 65 <= data[start] <= 90
                stops |= mark in _STOPS and not (mark == _DOT and (is_initial or is_title))
                if mark == _COLON or (mark == _DASH and size <= 2 and not letters):
                    stops |= 0 < halves <= 2 * _LABEL_WORDS
            breaks, width = 0, at - line
            while at < end and data[at] <= _SPACE:
                breaks += data[at] == _NEWLINE
                at += 1
            if breaks:
                is_wrapped = width > _WRAPPED_BYTES and at < end and 97 <= data[at] <= 122
                stops |= breaks > 1 or not is_wrapped
                line = at
            if at == end or (stops and at > start + 1):
                ends[count], digests[count], sizes[count] = at, digest, (halves + 1) // 2
                count, digest, halves = count + 1, _EMPTY, 0
    return ends[:count].copy(), digests[:count].copy(), sizes[:count].copy()


@njit(cache=True, nogil=True)
def whole(data: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """A digest of all the bytes of each text that is not blank."""
    digests, count = np.empty(len(bounds) - 1, np.uint64), 0
    for text in range(len(bounds) - 1):
        own = data[bounds[text] : bounds[text + 1]]
        first = 0
        while first < len(own) and own[first] <= _SPACE:
            first += 1
        if first == len(own):
            continue
        digest, even = np.uint64(len(own)), len(own) // 8 * 8
        for eight in np.frombuffer(own[:even], np.uint64):
            digest = (digest ^ (digest >> np.uint64(32)) ^ eight) * _MIXER
        for byte in own[even:]:
            digest = (digest ^ (digest >> np.uint64(32)) ^ np.uint64(byte)) * _MIXER
        digests[count], count = digest, count + 1
    return digests[:count]
