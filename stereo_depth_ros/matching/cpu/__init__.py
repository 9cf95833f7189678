"""Census SGM on the processor, in explicit SIMD vectors."""
