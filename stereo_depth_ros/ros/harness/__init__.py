"""A made-up camera and nodes around it, on a private graph: for the benchmark, the soak and the tests."""
