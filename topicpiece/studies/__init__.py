"""Human studies of topics: blind questionnaires, and the statistics of their answers."""
