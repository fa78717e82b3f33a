"""The hot loops. Each has a plain dense twin in the tests."""
