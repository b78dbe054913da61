"""Speed and scale, with each peer measured in the same run. See docs/benchmarks.md."""
