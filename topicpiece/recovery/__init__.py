"""From topics over pieces to topics over words, and how well topics account for each document.

A word's score comes from its pieces (`means`) or from its documents (`attribution`).
"""
