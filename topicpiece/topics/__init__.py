"""From a trained network to topics: shares, scores, refits, their number, splits, updates."""
