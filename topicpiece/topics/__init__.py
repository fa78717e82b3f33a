"""From a trained network to topics: shares, scores, matching, stability and their number."""
