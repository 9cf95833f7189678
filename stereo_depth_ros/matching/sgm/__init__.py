"""Census semi-global matching: what is the same on every device."""
