"""Quality and speed on real data. See docs/performance.md."""
