"""One fit in several processes: who they are, how they start, and what they send each other."""
