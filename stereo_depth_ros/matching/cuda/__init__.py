"""An NVIDIA GPU as a device. Only `matching.backend` imports this package, and only once it has seen a driver."""
