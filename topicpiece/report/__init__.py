"""The page: `content` gathers a run's values, and `page` joins them with `assets/`."""
