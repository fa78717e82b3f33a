"""The hot loops, and the sparse and ragged arrays that they work on.

Each has a plain dense twin in the tests. `choice` picks among torch's, the CPU's and Triton's.
"""
