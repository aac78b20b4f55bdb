"""The rows of `bench_corners.py`: each module has the `CASES` of one part of the library."""
