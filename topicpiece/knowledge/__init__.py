"""Knowledge sources: titled articles that give topics their names."""
